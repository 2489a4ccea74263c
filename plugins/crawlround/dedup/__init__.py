"""Fingerprints and the choice of originals."""
