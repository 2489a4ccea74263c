"""A small kernel in C for the loops that Python is too slow for. It holds no rules: those are handed to it."""
