"""Gives each URL of a focused crawl its relevance. `parse`, `merge` and `generate` call on this."""
