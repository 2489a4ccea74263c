"""Errors whose message is written for the user, and shown without a traceback."""


class CrawlError(Exception):
    """The work could not be finished. Exit status 1."""


class UsageError(CrawlError):
    """The call or the crawl file is wrong. Exit status 2."""


class StoreBusyError(CrawlError):
    """Another run holds the store, or has taken it over."""
