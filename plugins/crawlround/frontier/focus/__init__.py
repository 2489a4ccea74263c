"""How near a page or a link is to the topic of a focused crawl."""

WORDS_VERSION = 1  # raise it when `words` or `meanings` change, so that stored pages are read again
