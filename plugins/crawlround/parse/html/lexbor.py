"""What the kernel needs of the lexbor inside selectolax, none of which is selectolax's public interface."""

import ctypes
from functools import cache

import selectolax
from selectolax import lexbor
from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawlround.errors import CrawlError
from crawlround.parse.native import layout

SUPPORTED = "selectolax>=0.4.12,<1.1"  # as in pyproject.toml
_SYMBOLS = {
    "first_attribute": "lxb_dom_element_first_attribute_noi",
    "next_attribute": "lxb_dom_element_next_attribute_noi",
    "attribute_name": "lxb_dom_attr_local_name_noi",
    "attribute_value": "lxb_dom_attr_value_noi",
    "tag_name": "lxb_dom_element_local_name",
}


def functions() -> dict[str, int]:
    """Their addresses, by the kernel's names for them."""
    library = ctypes.CDLL(lexbor.__file__)
    if missing := [symbol for symbol in _SYMBOLS.values() if not hasattr(library, symbol)]:
        raise mismatch(f"it lacks {', '.join(missing)}")
    return {name: ctypes.cast(library[symbol], ctypes.c_void_p).value or 0 for name, symbol in _SYMBOLS.items()}


@cache
def tag_ids(names: str, end: int) -> list[int]:
    """Only the tags that lexbor knows have fixed ids, which are below `end`."""
    tree = LexborHTMLParser("")
    return [tag for name in names.split() if (tag := tree.create_node(name).tag_id) < end]


def check_nodes(root: LexborNode) -> None:
    """Compares the memory of a tree's nodes with what selectolax says of them. It follows no unproven pointer."""
    members = layout.packing("Node", "tag next previous parent first_child type")
    text_members = layout.packing("TextNode", "text")
    for node in root.traverse(include_text=True):
        if not (node.is_element_node or node.is_text_node):
            continue
        neighbours = [each.mem_id if each else 0 for each in (node.next, node.prev, node.parent, node.first_child)]
        node_type = layout.declared()["TEXT_NODE" if node.is_text_node else "ELEMENT_NODE"].value
        if members.unpack(ctypes.string_at(node.mem_id, members.size)) != (node.tag_id, *neighbours, node_type):
            raise mismatch("its nodes are laid out differently")
        if node.is_text_node:
            text = (node.text_content or "").encode()
            address, size = text_members.unpack(ctypes.string_at(node.mem_id, text_members.size))
            if size != len(text) or ctypes.string_at(address, size) != text:
                raise mismatch("its text nodes are laid out differently")


def mismatch(fault: str) -> CrawlError:
    return CrawlError(
        f"crawlround cannot read HTML with selectolax {selectolax.__version__}: {fault}. "
        f"Run `pip install '{SUPPORTED}'`."
    )
