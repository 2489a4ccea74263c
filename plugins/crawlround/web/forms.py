"""The forms of a URL that people take for one.

They leave out the scheme, `www.`, a final slash or `index.html`, and give a query in another order.
"""

import re
from typing import NamedTuple

from crawlround.ids import text_id

_INDEX_PAGE = r"/(index|default)\.[a-z]{3,5}"
_ENDING = rf"({_INDEX_PAGE}|/)?"
_PARTS = re.compile(rf"https?://(?:www\.)?(?P<place>[^?#]*?){_ENDING}(?:\?(?P<query>[^#]*))?(?P<route>#.*)?", re.S)

# It matches every URL that is not among the `guesses` of its own form, and a few others.
HARD_TO_GUESS = rf"{_INDEX_PAGE}([?#]|$)|&|\?(#|$)"


class Form(NamedTuple):
    """What all forms of a URL have in common."""

    place: str
    parameters: tuple[str, ...]
    route: str

    @classmethod
    def of(cls, url: str) -> "Form":
        parts = _PARTS.fullmatch(url)
        assert parts
        return cls(parts["place"], tuple(sorted(filter(None, (parts["query"] or "").split("&")))), parts["route"] or "")

    @property
    def id(self) -> int:
        return text_id(self.place + self._tail)

    @property
    def pattern(self) -> str:
        """It matches every URL of this form, and a few others."""
        any_order = rf"\?[^#]*{re.escape(max(self.parameters, key=len))}[^#]*" if self.parameters else r"(\?&*)?"
        return rf"^https?://(www\.)?{re.escape(self.place)}{_ENDING}{any_order}{re.escape(self.route)}$"

    def guesses(self) -> list[str]:
        starts = ("https://", "https://www.", "http://", "http://www.")
        urls = (f"{start}{self.place}{slash}{self._tail}" for start in starts for slash in ("", "/"))
        return [url for url in urls if Form.of(url) == self]

    @property
    def _tail(self) -> str:
        return ("?" if self.parameters else "") + "&".join(self.parameters) + self.route
