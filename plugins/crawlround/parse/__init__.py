"""From response bytes to text, terms and links."""
