"""Noise is what differs from one request to the next although the page says the same."""
