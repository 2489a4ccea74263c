"""Tells content from boilerplate: clear markup decides what it can, and a small model the rest."""
