"""The words in an element's class and id. They match only as whole words: `anchorTargetStickyNavbar` is no `nav`."""

import re
from functools import lru_cache

from crawlround.parse.html.rule import Element

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def group(words: str) -> frozenset[str]:
    return frozenset(words.split())


@lru_cache(maxsize=20_000)
def words_of(names: str) -> frozenset[str]:
    """`site-footer`, `site_footer` and `siteFooter` all have the words "site" and "footer"."""
    return frozenset(" ".join(_WORD.findall(names)).lower().split())


def evidence_of(element: Element) -> frozenset[str]:
    """All that the model weighs of an element. The classes of the root tell of the page, not of a part of it."""
    attributes = element.attributes
    if element.tag in ("html", "body"):
        return frozenset()
    stated = [f"{name}={attributes[name].lower()}" for name in ("role", "itemprop") if name in attributes]
    names = f"{attributes.get('class', '')} {attributes.get('id', '')} {element.tag if '-' in element.tag else ''}"
    return words_of(names).union(stated, [f"<{element.tag}>"])
