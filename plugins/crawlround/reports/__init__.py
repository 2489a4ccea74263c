"""Reads a store for people and programs. Nothing here changes a crawl."""
