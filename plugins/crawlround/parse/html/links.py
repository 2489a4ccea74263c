"""A page's links, with their anchors."""

from collections.abc import Callable

from crawlround.parse.html.setup import MAX_ANCHOR
from crawlround.parse.model import ParsedPage

MAX_LINKS = 50_000
_MAX_CHARACTERS = 20_000_000  # of all addresses; a long base would multiply with every link


def set_links(parsed: ParsedPage, found: list[str], resolve: Callable[[str], str | None], cut: bool = False) -> None:
    """`found` is by threes, as in `Walk.links`. A link is nofollow only if it is so each time it appears."""
    anchors: dict[str, str] = {}
    followed = set()
    size = 0
    for href, anchor, nofollow in zip(found[::3], found[1::3], found[2::3], strict=True):
        if (target := resolve(href)) is None:
            continue
        if not anchors.get(target):
            size += len(target)
            if (len(anchors) == MAX_LINKS and target not in anchors) or size > _MAX_CHARACTERS:
                cut = True
                break
            anchors[target] = " ".join(anchor.split())[:MAX_ANCHOR]
        if not nofollow:
            followed.add(target)
    if cut:
        parsed.reason = parsed.reason or f"cut after {len(anchors):,} links"
    parsed.links, parsed.anchors = list(anchors), list(anchors.values())
    if len(followed) < len(anchors):
        parsed.nofollow = [index for index, target in enumerate(anchors) if target not in followed]
