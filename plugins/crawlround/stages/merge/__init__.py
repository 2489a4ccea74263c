"""Writes the next state, and commits."""
