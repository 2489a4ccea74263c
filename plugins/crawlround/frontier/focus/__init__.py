"""How near a page or a link is to the topic of a focused crawl."""
