"""The characters of `ParsedPage.block_kinds` and `Text.outline`. Outlines lie in the store, so these never change."""

PARAGRAPH = "p"
HEADINGS = "123456"
QUOTE = "q"
CODE = "c"
BULLETS = "uvw"  # by depth
NUMBERED = "nmo"
FIRST_ROW = "t"  # cells have a tab between them
ROW = "r"
CONTINUED = "+"  # only in outlines: what follows a blank line inside a block

# In a draft, one of these may be added to a kind's code point.
MARGINAL = 128  # nothing but links, or outside the page's main content
LAST_RESORT = 256  # boilerplate by its markup, on a page that has nothing else
CHOSEN = 384  # picked by a site's rule, and so never boilerplate

_PLAIN = {code + flag: code for code in range(128) for flag in (0, MARGINAL, CHOSEN, LAST_RESORT)}


def plain(kinds: str) -> str:
    return kinds if kinds.isascii() else kinds.translate(_PLAIN)


def flag_of(kind: str) -> int:
    return ord(kind) - ord(kind) % MARGINAL


def flagged(kinds: str, flag: int) -> str:
    return "".join([chr(ord(kind) % MARGINAL + flag) for kind in kinds])
