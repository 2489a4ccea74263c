"""The crawl file and seed lists."""
