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
    words = words_of(attributes.get("class", ""))
    if "id" in attributes or "-" in element.tag:
        words |= words_of(f"{attributes.get('id', '')} {element.tag if '-' in element.tag else ''}")
    stated = [f"<{element.tag}>"]
    for name in ("role", "itemprop"):
        if name in attributes:
            stated.append(f"{name}={attributes[name].lower()}")
    return words.union(stated)
