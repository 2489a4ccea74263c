"""Checks, before any page is read, that Python, the kernel and the installed lexbor agree."""

from functools import cache, partial

from crawlround.parse.html import lexbor
from crawlround.parse.html import rule as r
from crawlround.parse.html import walker as w
from crawlround.parse.html.limits import parse
from crawlround.parse.html.rules import rule_for
from crawlround.parse.html.scoring.model import FORK
from crawlround.parse.native import layout
from crawlround.parse.text import marks

# The kernel's constants that Python takes from it. All others must be equal to their namesakes in rule.py.
_DERIVED = {"ELEMENT_NODE", "TEXT_NODE", "TAGS", "ATTRIBUTE_SLOTS", "MAX_NAME", "MAX_STRINGS"}
_COLUMN_OF = {
    "Block": w.COLUMNS,
    "Block.context": 0,
    "Block.kind": w.KIND,
    "Block.owner": w.OWNER,
    "Block.depth": w.DEPTH,
    "Block.last_character": w.LAST_CHARACTER,
    "Block.alike": w.ALIKE,
    "Block.twin": w.TWIN,
    "Block.sum": w.NAMES_SUM,
    "Block.least": w.NAMES_LEAST,
    "Block.most": w.NAMES_MOST,
    "Block.near": w.NAMES_NEAR,
    "Block.scopes": w.SCOPES.start,
    "Block.position": w.POSITION,
    "Block.count": w.COUNT,
    "Block.characters": w.CHARACTERS,
    "Block.linked": w.LINKED,
    "Block.stressed": w.STRESSED,
    "Block.tallies": w.TALLIES,
    "Place": 4,
    "Place.parent": w.PARENT,
    "Place.rule": w.RULE,
    "Place.first": w.FIRST,
    "Place.end": w.END,
    "Picture": 6,
    "Picture.context": 0,
    "Picture.next_block": 2 + w.NEXT_BLOCK,
    "Picture.element": 2 + w.ELEMENT,
    "Picture.first": 2 + w.FIRST,
    "Picture.end": 2 + w.END,
}
_KNOWN_PAGE = b"<h1 id=top>Tides</h1><x-y role=navigation>A <a href=/next title=''>link</a></x-y><!-- no text -->"
_KNOWN_READING = (["Tides", "A link"], "1p", ["\x1f#top", "\x1fa2,6,/next"], ["/next", "link", ""], [False, True])


@cache
def check_kernel() -> None:
    """Raises CrawlError where a mismatch would crash the process or garble pages."""
    own = {"RECORD": marks.RECORD, "FIELD": marks.FIELD, "ALT": marks.ALT, "TOO_LONG": r.TOO_LONG}
    expected = {name: getattr(r, name, -1) for name in layout.declared() if name.isupper() and name not in _DERIVED}
    expected |= {name: ord(character) for name, character in own.items()}
    expected |= {name: 4 * column for name, column in _COLUMN_OF.items()}
    expected |= {"TALLIES": w.COLUMNS - w.TALLIES, "SCOPES": (w.SCOPES.stop - w.SCOPES.start) // 2}
    expected |= {"Fork": FORK.itemsize} | {f"Fork.{name}": field[1] for name, field in (FORK.fields or {}).items()}
    layout.check(expected)

    tree = parse(_KNOWN_PAGE)
    assert tree.root is not None
    lexbor.check_nodes(tree.root)
    walk = w.Walker(partial(rule_for, weights={})).walk(tree.root)
    in_navigation = (walk.contexts & r.IN_NAVIGATION != 0).tolist()
    if (walk.blocks, walk.kinds, walk.marks, walk.links, in_navigation) != _KNOWN_READING:
        raise lexbor.mismatch("a known page is read wrongly")
