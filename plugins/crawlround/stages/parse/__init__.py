"""Reads the round's responses into documents and links."""
