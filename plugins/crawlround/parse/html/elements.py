"""Finds, in one pass over a page's tree, the elements that matter wherever they stand."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborHTMLParser, LexborNode


def tag_ids(names: str) -> frozenset[int]:
    """Comparing ids is several times cheaper than comparing names. Only standard tags have fixed ones."""
    tree = LexborHTMLParser("")
    return frozenset(tree.create_node(name).tag_id for name in names.split())


@dataclass(slots=True)
class Elements:
    links: list[LexborNode] = field(default_factory=list)
    head: list[LexborNode] = field(default_factory=list)
    scripts: list[LexborNode] = field(default_factory=list)
    unread: list[LexborNode] = field(default_factory=list)  # their content is not text
    breaks: list[LexborNode] = field(default_factory=list)
    emphasised: list[LexborNode] = field(default_factory=list)
    landmarks: list[LexborNode] = field(default_factory=list)
    times: list[LexborNode] = field(default_factory=list)


_GROUPS = {
    "links": tag_ids("a area frame iframe"),
    "head": tag_ids("title meta link base"),
    "scripts": tag_ids("script"),
    "unread": tag_ids("style svg select datalist textarea noembed noframes video audio canvas rt rp"),
    "breaks": tag_ids("br"),
    "emphasised": tag_ids("b strong big font"),
    "landmarks": tag_ids("main article"),
    "times": tag_ids("time"),
}
_GROUP_OF = {tag: name for name, tags in _GROUPS.items() for tag in tags}


def find_elements(tree: LexborHTMLParser) -> Elements:
    found = Elements()
    # Half of a page's elements are of these few kinds, and it is cheaper to pass them over in C.
    for node in [node for node in tree.css(":not(span, code, p)") if node.tag_id in _GROUP_OF]:
        getattr(found, _GROUP_OF[node.tag_id]).append(node)
    return found
