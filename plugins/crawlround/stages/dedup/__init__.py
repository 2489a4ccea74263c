"""Finds the round's duplicates."""
