"""Ranks the link graph."""
