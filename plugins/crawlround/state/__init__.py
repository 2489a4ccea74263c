"""The life of a URL: events, transitions and their writer, the rules that they follow, the queue, and the commit."""
