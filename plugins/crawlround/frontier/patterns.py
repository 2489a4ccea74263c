"""The regular expressions of a crawl file, under a time limit."""

import regex

from crawlround.config.text import quoted
from crawlround.errors import CrawlError

TIME_LIMIT = 2  # seconds of processor time, for one pattern on one URL
_NOT_IN_RE = regex.compile(r"\\.(*SKIP)(*FAIL)|(?<=\[):(?=\^?[a-z]+:\])|\{(?![0-9]*,?[0-9]*\})(?<!\\N\{)")


class Patterns:
    """`key` is where the crawl file sets them."""

    def __init__(self, key: str, patterns: list[str]) -> None:
        self._key = key
        # To `re`, which checked them, "[[:digit:]]" is a set and a bracket, and "{e}" is three characters.
        self._compiled = [(pattern, regex.compile(_NOT_IN_RE.sub(r"\\\g<0>", pattern))) for pattern in patterns]

    def __bool__(self) -> bool:
        return bool(self._compiled)

    def first_match(self, url: str) -> str | None:
        """A pattern that takes too long stops the round, since either answer might be the wrong one."""
        for pattern, compiled in self._compiled:
            try:
                if compiled.search(url, timeout=TIME_LIMIT):
                    return pattern
            except TimeoutError:
                raise CrawlError(
                    f"{self._key}: the pattern {pattern} took more than {TIME_LIMIT} s on {quoted(url)}. "
                    "Write it without a repetition inside a repetition: [\\w-]+ for (\\w+-?)+"
                ) from None
        return None
