"""Search: the best passages for a question, by their words and, with an embedding model, their vectors."""
