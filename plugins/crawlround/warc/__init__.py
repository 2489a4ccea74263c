"""WARC files: one writer, one reader, and the CDXJ index."""
