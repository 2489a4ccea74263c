"""The characters that name kinds of blocks and of spans. They lie in the store, so they never change."""

PARAGRAPH = "p"
HEADINGS = "123456"
QUOTE = "q"
CODE = "c"
TERM = "d"  # of a definition, or the label of a tab or a fold
TITLE = "h"  # of a note or a box, which starts no section
BULLETS = "uvw"  # by depth
NUMBERED = "nmo"
FIRST_ROW = "t"  # cells have a tab between them
ROW = "r"
PICTURE = "g"  # has no text, and so no place in an outline
CONTINUED = "+"  # only in outlines: what follows a blank line inside a block

# Spans
LINK = "a"  # its value is the address as the page wrote it
BOLD = "b"
ITALIC = "i"
LARGE = "l"
LITERAL = "c"  # inline code
STRUCK = "s"  # the text has "~~" at both ends too
FORMULA = "m"  # TeX
DISPLAYED_FORMULA = "d"
IMAGE = "g"  # its value is the address, `marks.ALT`, and the alt text
CHECKBOX = "x"  # "[x]" or "[ ]"

# In a ParsedPage, one of these may be added to a block kind's code point.
MARGINAL = 128  # nothing but links, or outside the page's main content
LAST_RESORT = 256  # boilerplate by its markup, on a page that has nothing else
CHOSEN = 384  # picked by a site's rule, and so never boilerplate
IN_MAIN = 512  # in the page's main part, where repetition is no fault

_PLAIN = {code + flag: code for code in range(128) for flag in (0, MARGINAL, CHOSEN, LAST_RESORT, IN_MAIN)}


def plain(kinds: str) -> str:
    return kinds if kinds.isascii() else kinds.translate(_PLAIN)


def flag_of(kind: str) -> int:
    return ord(kind) - ord(kind) % MARGINAL
