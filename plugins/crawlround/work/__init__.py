"""What all stages share: their context, attempts, leases and the commit."""
