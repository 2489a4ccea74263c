"""Keeps databases and search indexes in step with the corpus."""
