"""Rebuilds what is damaged, from older commits, the change feed and the WARC files."""
