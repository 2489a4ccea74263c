"""What the kernel is told before its first page: lexbor's functions, tables of tags and attributes, and limits."""

from collections.abc import Iterable

from crawlround.parse.html import lexbor, tags
from crawlround.parse.html import rule as r
from crawlround.parse.native import layout
from crawlround.parse.native.library import SEED

MAX_ANCHOR = 300  # characters
_MAX_LINK_ELEMENTS = 200_000
_MAX_VALUE = 2_500  # bytes of a span's address and alt text
_MAX_REPEATED = 100  # bytes of a cell that is repeated in the rows that it spans


def setup(ask: int) -> bytes:
    """`Setup` of native/interface.h. `ask` is the address of the function that gives rules."""
    tag_count, slots, name_size = (layout.declared()[name].value for name in ("TAGS", "ATTRIBUTE_SLOTS", "MAX_NAME"))
    watched, traits, tallies = [_mask(tags.ALWAYS_WATCHED)] * tag_count, [0] * tag_count, [0] * 256
    for group, attributes in tags.WATCHED.items():
        for tag in lexbor.tag_ids(group, tag_count):
            watched[tag] |= _mask(attributes)
    for trait, group in tags.TRAITS.items():
        for tag in lexbor.tag_ids(group, tag_count):
            traits[tag] |= trait
    for tally, members in tags.BYTE_TALLIES.items():
        for byte in members:
            tallies[byte] = tally
    names = ["", *r.ATTRIBUTES] + [""] * (slots - len(r.ATTRIBUTES) - 1)
    values: dict[str, Iterable[int]] = {
        **{name: [address] for name, address in lexbor.functions().items()},
        "ask": [ask],
        "seed": [SEED],
        "labels": [_mask("alt aria-label title")],
        "watched": watched,
        "traits": traits,
        "names": b"".join(name.encode().ljust(name_size) for name in names),
        "name_sizes": map(len, names),
        "first_limits": [r.ATTRIBUTES.get(name, (0, 0))[0] for name in names],
        "second_limits": [r.ATTRIBUTES.get(name, (0, 0))[1] for name in names],
        "tally_of_byte": tallies,
        "max_links": [_MAX_LINK_ELEMENTS],
        "max_anchor": [4 * MAX_ANCHOR],
        "max_value": [_MAX_VALUE],
        "max_repeated": [_MAX_REPEATED],
    }
    order = layout.members("Setup")
    return layout.packing("Setup", " ".join(order)).pack(*(number for name in order for number in values[name]))


def _mask(attributes: str) -> int:
    return sum(1 << r.INDEX[name] for name in attributes.split())
