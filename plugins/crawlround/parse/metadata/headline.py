"""A page's own headline, without the name of its site."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from crawlround.web.urls import host_of

_LONGEST = 300
_SEPARATOR = re.compile(r"\s+(?:[-–—|•·»«›‹/~_]|::|--|>>?|//)\s+|\s*[|｜]\s*")
_SEPARATING = frozenset("-–—|•·»«›‹/~_:>｜")  # most titles have none, and need no search
_WORD = re.compile(r"\w+")


def headline_of(url: str, title: str | None, meta: Mapping[str, str], h1s: Sequence[str]) -> str | None:
    """The `<h1>` that the page's titles bear out, else the best part of a title."""
    titles = [tidy for stated in (meta.get("og:title"), meta.get("twitter:title"), title) if (tidy := _tidy(stated))]
    site_names = {_letters(meta.get("og:site_name") or ""), *_names_in(host_of(url))} - {""}
    own_titles = [_without_site(stated, site_names) for stated in titles]
    headings = [tidy for h1 in h1s[:20] if (tidy := _tidy(h1)) and len(tidy) <= _LONGEST]
    headings = [heading for heading in headings if _letters(heading) not in site_names]
    if headings and titles:
        is_doubtful = len(headings) > 1 or _is_site_part(headings[0], titles[-1])
        if is_doubtful or len(headings[0].split()) < len(own_titles[0].split()) - 1:
            headings = _borne_out(headings, own_titles)
    return next(iter(headings + own_titles), None)


def _borne_out(headings: list[str], titles: list[str]) -> list[str]:
    """The heading most like a title, if it is like one at all."""
    forms = [*titles, *(title.partition(" (")[0] for title in titles)]  # "List (Java SE 17)"
    title_words = [set(_WORD.findall(title.lower())) for title in forms]

    def likeness(heading: str) -> float:
        words = set(_WORD.findall(heading.lower()))
        return max(len(words & others) / (len(words | others) or 1) for others in title_words)

    best = max(headings, key=likeness)
    return [best] if likeness(best) >= 0.2 else []


def _is_site_part(heading: str, title: str) -> bool:
    """Many themes put the site's name in the `<h1>`, and at one end of the title."""
    parts = _SEPARATOR.split(title)
    return len(parts) > 1 and _letters(heading) == _letters(parts[-1])


def _without_site(title: str, site_names: set[str]) -> str:
    if _SEPARATING.isdisjoint(title):
        return title
    spans, start = [], 0
    for separator in _SEPARATOR.finditer(title):
        spans.append((start, separator.start()))
        start = separator.end()
    spans.append((start, len(title)))
    own = [span for span in spans if span[0] < span[1] and _letters(title[slice(*span)]) not in site_names]
    if not own:
        return title
    if len(own) == len(spans) > 1:  # no part is known to be the site's, and that usually comes last
        first, last = (span[1] - span[0] for span in (own[0], own[-1]))
        own = own[1:] if last > 2 * first + 20 else own[:-1]
    return title[own[0][0] : own[-1][1]]


@lru_cache(maxsize=1024)
def _names_in(host: str) -> list[str]:
    labels = host.removeprefix("www.").split(".")
    return [_letters(name) for name in ("".join(labels), *labels[:-1][-2:])]


def _letters(text: str) -> str:
    return "".join(_WORD.findall(text.lower())).removeprefix("www").removeprefix("the")


def _tidy(text: str | None) -> str:
    return " ".join((text or "").split())
