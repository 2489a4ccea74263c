"""Fetches the round's list into WARC files."""
