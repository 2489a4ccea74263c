"""Gives the text that selectors picked the types that the crawl file asks for."""
