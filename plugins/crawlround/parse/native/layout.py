"""The kernel's numbers and structures, as interface.h declares them and the compiler has laid them out."""

import ctypes
import struct
from collections.abc import Mapping
from functools import cache
from itertools import count
from typing import NamedTuple

from crawlround.errors import CrawlError
from crawlround.parse.native.library import kernel

_FORMATS = {1: "B", 4: "i", 8: "Q"}


class Declaration(NamedTuple):
    value: int  # of a constant; a structure's size; a member's offset
    width: int  # of one of a member's numbers, in bytes
    size: int  # of all of them


@cache
def declared() -> dict[str, Declaration]:
    """By names like `TEXT`, `Rule` and `Rule.flags`."""
    found = {}
    value, width, size = ctypes.c_int64(), ctypes.c_size_t(), ctypes.c_size_t()
    for index in count():
        if not (name := kernel().declaration(index, *map(ctypes.byref, (value, width, size)))):
            break
        found[name.decode()] = Declaration(value.value, width.value, size.value)
    return found


def members(structure: str) -> dict[str, Declaration]:
    """In the order in which they lie."""
    prefix = f"{structure}."
    return {name.removeprefix(prefix): each for name, each in declared().items() if name.startswith(prefix)}


def packing(structure: str, names: str) -> struct.Struct:
    """Packs or unpacks the named members, which must be in their order. An array takes a value for each item."""
    layout, end, known = "=", 0, members(structure)
    for name in names.split():
        if name not in known or known[name].value < end:
            raise mismatch(f"{structure}.{name} is missing or has moved")
        offset, width, size = known[name]
        layout += f"{offset - end}x{size // width}{_FORMATS[width]}"
        end = offset + size
    return struct.Struct(f"{layout}{declared()[structure].value - end}x")


def check(expected: Mapping[str, int]) -> None:
    """Raises CrawlError unless the kernel declares these values."""
    for name, value in expected.items():
        if name not in declared() or declared()[name].value != value:
            raise mismatch(f"{name} is not {value} there")


def mismatch(fault: str) -> CrawlError:
    return CrawlError(f"The compiled HTML reader does not fit this Python code: {fault}. Install crawlround again.")
