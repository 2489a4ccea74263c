"""The way out to the network: names, the address guard, transfers and cookies."""
