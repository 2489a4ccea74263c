"""The steps of a round, each written once for both engines."""
