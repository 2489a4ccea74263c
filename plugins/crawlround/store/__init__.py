"""The files of a crawl: tables, commits, the lock and readers."""
