"""What an operator can do to a store: purge, refetch, rollback and repair."""
