"""Tells navigation, advertising and footers from content by their markup."""

import re
from enum import IntEnum
from functools import cached_property, lru_cache

from selectolax.lexbor import LexborNode

from crawlround.parse.html.elements import tag_ids
from crawlround.parse.model import ParsedPage
from crawlround.parse.text import kinds


class Sign(IntEnum):
    NONE = 0
    IF_LINKS = 1  # a "menu" may as well list dishes
    IF_OUTSIDE = 2  # a header inside the article holds its title
    NAMED = 3  # "sidebar-left" may be a sidebar, or a page that has one
    DECLARED = 4


def _names(words: str) -> frozenset[str]:
    return frozenset(words.split())


_NO_SIGN = Sign.NONE  # looking a member up on its class is slow
_TAG_SIGNS = dict.fromkeys(tag_ids("nav footer aside noscript dialog button"), Sign.DECLARED)
_TAG_SIGNS |= dict.fromkeys(tag_ids("header"), Sign.IF_OUTSIDE)
_SECTION = tag_ids("section")
_BOILERPLATE_ROLES = _names(
    "navigation banner contentinfo complementary search menu menubar toolbar dialog alertdialog"
)
_CONTENT_ROLES = _names("main note doc-footnote doc-endnotes")
_BOILERPLATE_NAMES = _names(
    "nav navbar navigation navheader navfooter topnav sidenav subnav navbox sidebar footer breadcrumb breadcrumbs ad "
    "ads adsbygoogle adslot advert adverts advertisement advertising pagination pager masthead editsection"
)
_WIDGET_NAMES = _names("cookie cookies consent gdpr newsletter share sharing")  # subjects too, when they stand alone
_WIDGET_PARTS = _names("banner bar notice popup modal consent signup buttons links tools overlay box")
_LINK_LIST_NAMES = _names("menu related social share sharing tags skip widget recommended toolbar sponsored promo")
_PLACES = _names("site page main global top bottom left right primary secondary wrap wrapper container area inner")
_DESCRIBE_THE_PAGE = _names("has with no without layout content body category tag free")
_NAME_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_A_SENTENCE_OR_TWO = 150  # characters
_MENU_SEPARATOR = re.compile(r"[|·»›>\t\n]")
_MAX_LANDMARKS = 100
_MAX_MEASURED = 10_000_000  # characters; wrappers within wrappers would have the page measured over and over


@lru_cache(maxsize=8192)
def _sign_of_names(names: str, is_id: bool = False) -> Sign:
    sign = Sign.NONE
    for name in names.split():
        parts = {part.lower() for part in _NAME_PART.findall(name)}
        telling = parts - _PLACES
        if parts & _DESCRIBE_THE_PAGE:
            continue
        if parts and parts <= _BOILERPLATE_NAMES | {"site"} and telling:
            return Sign.DECLARED
        # An id is often made from a heading, like "keyboard-navigation", so all of it must speak of boilerplate.
        if telling & _BOILERPLATE_NAMES and (not is_id or telling <= _BOILERPLATE_NAMES | _WIDGET_PARTS):
            return Sign.NAMED
        if len(telling) > 1 and telling & _WIDGET_NAMES and telling & _WIDGET_PARTS:
            return Sign.NAMED
        if telling == {"header"}:
            sign = Sign.IF_OUTSIDE
        elif telling & _LINK_LIST_NAMES:
            sign = max(sign, Sign.IF_LINKS)
    return sign


def is_hidden(attributes: dict[str, str | None]) -> bool:
    return "hidden" in attributes or ("style" in attributes and bool(_HIDDEN.search(attributes["style"] or "")))


def sign_of(tag: int, attributes: dict[str, str | None]) -> Sign:
    if tag not in _TAG_SIGNS:  # these two cases are by far the commonest
        if not attributes:
            return _NO_SIGN
        if len(attributes) == 1 and (names := attributes.get("class")):
            return _sign_of_names(names[:200])
    if role := attributes.get("role"):
        if role in _BOILERPLATE_ROLES:
            return Sign.DECLARED
        if role in _CONTENT_ROLES:
            return Sign.NONE
    if tag in _TAG_SIGNS:
        return _TAG_SIGNS[tag]
    if is_hidden(attributes):
        return Sign.NAMED
    sign = _sign_of_names((attributes.get("class") or "")[:200])
    if not sign and (name := attributes.get("id")) and tag not in _SECTION:
        return _sign_of_names(name[:200], True)
    return sign


class Landmarks:
    """Where a page's main content is, so that no element around it is taken for boilerplate."""

    def __init__(self, body: LexborNode, candidates: list[LexborNode]) -> None:
        self._body = body
        self._measured = 0
        self.main = _main(candidates[:_MAX_LANDMARKS])
        self.around_main: set[int] = set()
        node = self.main
        while node is not None:
            self.around_main.add(node.mem_id)
            node = node.parent

    def is_boilerplate(self, node: LexborNode, sign: Sign, in_main: bool) -> bool:
        if node.mem_id in self.around_main or (sign is Sign.IF_OUTSIDE and in_main):
            return False
        is_beside_main = self.main is not None and not in_main
        if is_beside_main and sign is Sign.DECLARED:
            return True
        if self._measured > _MAX_MEASURED:
            return False
        size = _size(node)
        self._measured += size
        if sign is Sign.IF_LINKS:
            return 2 * _size_of_links(node) > size
        if size < _A_SENTENCE_OR_TWO:
            return True
        has_headline = node.css_first("h1") is not None
        if is_beside_main and not (has_headline and size > self._main_size):
            return True
        rest = (self._main_size if in_main else self._body_size) - size
        needs_it_all = sign is Sign.DECLARED and not has_headline
        holds_the_page = rest < (min(size / 4, _A_SENTENCE_OR_TWO) if needs_it_all else size)
        return not holds_the_page or size - _size_of_links(node) < max(rest, _A_SENTENCE_OR_TWO)

    @cached_property
    def _body_size(self) -> int:
        """Without the menus, whose length says nothing of where the article is."""
        return _size(self._body) - sum(map(_size_of_links, self._body.css("nav:not(nav nav)")))

    @cached_property
    def _main_size(self) -> int:
        return _size(self.main or self._body)


def trim_menus(parsed: ParsedPage) -> None:
    """Drops the runs of links that open and close a page of prose. On an index, the links are the content."""
    blocks, block_kinds = parsed.blocks, parsed.block_kinds
    if block_kinds[:1].isascii() and block_kinds[-1:].isascii():
        return
    prose = [index for index, kind in enumerate(block_kinds) if not kinds.flag_of(kind)]
    size = sum(len(blocks[index]) for index in prose)
    if size < _A_SENTENCE_OR_TWO:
        return
    start, end = prose[0], prose[-1] + 1
    if not _is_menu(blocks[:start]):
        start = 0
    is_introduced = block_kinds[end - 1] in kinds.HEADINGS or blocks[end - 1][-1] not in ".!?。"
    if is_introduced or not _is_menu(blocks[end:]) or sum(map(len, blocks[end:])) > size:
        end = len(blocks)
    parsed.blocks, parsed.block_kinds = blocks[start:end], block_kinds[start:end]
    parsed.emphasis = [
        (index - start, weight, words) for index, weight, words in parsed.emphasis if start <= index < end
    ]


def _is_menu(links: list[str]) -> bool:
    return len(links) + len(_MENU_SEPARATOR.findall("".join(links))) >= 3


def _main(candidates: list[LexborNode]) -> LexborNode | None:
    """The longest <main>, else the longest <article> that is no teaser in a side column."""
    mains = [node for node in candidates if node.tag != "article"]
    for nodes in mains, [node for node in candidates if not _is_teaser(node)]:
        longest = nodes[0] if len(nodes) == 1 else max(nodes, key=_size, default=None)
        if longest is not None and any(text.is_text_node for text in longest.traverse(True, skip_empty=True)):
            return longest
    return None


def _is_teaser(article: LexborNode) -> bool:
    node = article
    for _ in range(4):
        node = node.parent or node
        if node.tag in ("aside", "nav", "footer"):
            return True
    return False


def _size(node: LexborNode) -> int:
    return len(node.text(strip=True))


def _size_of_links(node: LexborNode) -> int:
    return sum(map(_size, node.css("a[href]")))
