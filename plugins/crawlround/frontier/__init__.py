"""Which URLs belong to a crawl, and in which order."""
