"""Keeps a store small and clean: compaction, expiry and purges."""
