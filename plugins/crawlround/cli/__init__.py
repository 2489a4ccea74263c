"""The crawlround command."""
