"""Applies `keep` and then `steps` to a page whose text is known."""

import re
from functools import cache

from crawlround.causes import Cause, Reason
from crawlround.config.model import Keep, Settings
from crawlround.parse.model import ParsedPage, Text
from crawlround.parse.own_steps import Edited, OwnSteps
from crawlround.parse.text.words import index_words
from crawlround.web.urls import host_of

_WORD = re.compile(r"\w\S*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30ff\u3400-\u9fff]")
_NORWEGIAN = {"nb": "no", "nn": "no"}


class Keeper:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._rules_of = cache(self._rules)

    def __call__(self, url: str, parsed: ParsedPage, text: Text) -> Edited | Reason:
        """The page as it is to be stored, or why it is left out. The steps change `parsed` too."""
        host = host_of(url) if self._settings.sites else ""
        keep, steps = self._rules_of(host if host in self._settings.sites else "")
        return _refusal(keep, parsed, text) or steps(url, parsed, text)

    def _rules(self, host: str) -> tuple[Keep, OwnSteps]:
        site = self._settings.site(host)
        return site.keep, OwnSteps(site.steps, self._settings.folder)


def _refusal(keep: Keep, parsed: ParsedPage, text: Text) -> Reason | None:
    if keep.languages and not any(_is_in(parsed.language, wanted) for wanted in keep.languages):
        found = f"it is in {parsed.language}" if parsed.language else "its language cannot be told"
        return Reason(Cause.OTHER_LANGUAGE, f"{found}, and keep.languages has only {', '.join(keep.languages)}")
    if keep.min_words and (words := _count_words(text.text)) < keep.min_words:
        has = f"it has {words:,} word{'s' * (words != 1)}"
        return Reason(Cause.TOO_SHORT, f"{has}, and keep.min_words is {keep.min_words:,}")
    if parsed.relevance is not None and parsed.relevance < keep.min_relevance:
        has = f"its relevance is {parsed.relevance:.3f}"
        return Reason(Cause.OFF_TOPIC, f"{has}, and keep.min_relevance is {keep.min_relevance:g}")
    return None


def _is_in(language: str | None, wanted: str) -> bool:
    """`pt` covers `pt-BR`. So does `pt-BR` cover a page that says only `pt`, but not one that says `pt-PT`."""
    own, asked = (language or "").split("-"), wanted.split("-")
    if "no" in (own[0], asked[0]):
        own[0], asked[0] = _NORWEGIAN.get(own[0], own[0]), _NORWEGIAN.get(asked[0], asked[0])
    return all(one == other for one, other in zip(own, asked, strict=False))


def _count_words(text: str) -> int:
    if not text.isascii() and _UNSPACED.search(text):
        return len(index_words([text]).sequence)
    return len(_WORD.findall(text))
