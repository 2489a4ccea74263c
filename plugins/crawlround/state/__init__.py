"""How a URL's state changes: rules, due times and newly found URLs."""
