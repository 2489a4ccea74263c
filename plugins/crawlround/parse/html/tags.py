"""Groups of tags, and what the kernel must know of each before it asks."""

from crawlround.parse.html import rule as r

_HEADINGS = "h1 h2 h3 h4 h5 h6"
_CODE = "pre xmp listing plaintext"
_UNREAD = "script style template select datalist textarea noembed noframes iframe video audio canvas rt rp title"
_BLOCKS = (
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form header hgroup hr legend li main menu nav noscript ol p search section summary table tbody td tfoot "
    f"th thead tr ul {_HEADINGS} {_CODE}"
)
HEADINGS, CODE, UNREAD, BLOCKS = (frozenset(names.split()) for names in (_HEADINGS, _CODE, _UNREAD, _BLOCKS))
LISTS = frozenset(["ul", "ol", "menu", "dir"])
LITERALS = frozenset(["code", "kbd", "samp", "tt"])

# The fewer attributes a rule may depend on, the more often it is used again.
ALWAYS_WATCHED = f"class role itemprop style hidden {r.PART}"
WATCHED = {
    "div aside ul form table td nav header footer template": "id",
    "aside": "aria-label",
    "div": f"{r.PAGE_NUMBER} aria-hidden aria-expanded",
    "div pre code figure": "data-lang data-language",
    "a area link": "href rel",
    "a": "name",
    "link": "hreflang",
    "link script input embed object": "type",
    "img": "src data-src alt width",
    "svg span i": "aria-label title",
    "button": "aria-expanded",
    "input": "checked",
    "font": "size",
    "td th": "colspan rowspan",
    "ol": "start reversed",
    "li": "value",
}
TRAITS = {
    r.UNREAD: _UNREAD.replace(" title", ""),  # a drawing's title is its label
    r.APART: f"{_BLOCKS} br",
    r.HAS_TABLE: "table",
    r.HAS_ROW: "tr",
    r.HAS_CELL: "td th",
    r.HAS_PICTURE: "img",
    r.HAS_LINK: "a",
    r.HAS_TITLE_CELL: "th thead",
    r.HAS_CODE: _CODE,
    r.HAS_HEADING: _HEADINGS,
    r.HAS_LAYOUT: "h1 main article nav footer",
    r.HAS_RAISED: "sup",
}
BYTE_TALLIES = {
    r.SPACES: b" \t\n",
    r.STOPS: b".!?",
    r.COMMAS: b",;",
    r.DIGITS: b"0123456789",
    r.CAPITALS: bytes(range(ord("A"), ord("Z") + 1)),
    r.PRICES: b"$%",
    r.DIVIDERS: b"|/:>()",
    r.IDEOGRAPHS: bytes(range(0xE3, 0xEE)),
}
