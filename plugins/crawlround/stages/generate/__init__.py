"""Decides what a run does, and lists the URLs of a round."""
