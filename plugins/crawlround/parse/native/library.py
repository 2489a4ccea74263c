"""Loads the compiled kernel."""

import ctypes
import secrets
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from crawlround.cache import cache_folder
from crawlround.errors import CrawlError
from crawlround.parse.native import build

SEED = secrets.randbits(64)  # of the kernel's hashes, so that no page can be written to make them collide

_POINTER, _INT, _SIZE = ctypes.c_void_p, ctypes.c_int32, ctypes.c_size_t
_FUNCTIONS = {
    "new_walker": (_POINTER, [_POINTER]),
    "free_walker": (None, [_POINTER]),
    "forget_rules": (None, [_POINTER]),
    "walk": (_INT, [_POINTER, _POINTER, _INT, _INT]),
    "survey_tags": (_SIZE, [_POINTER, _SIZE, _POINTER, _SIZE, _POINTER, _POINTER]),
    "distinct_tags": (_SIZE, [_POINTER, _SIZE, _POINTER, ctypes.c_uint8, ctypes.c_uint64, _POINTER]),
    "hash_words": (None, [_POINTER, _SIZE, _POINTER, _INT, _INT, _POINTER]),
    "number_words": (_INT, [_POINTER, _SIZE, ctypes.c_uint64, *[_POINTER] * 4]),
    "count_words": (_SIZE, [_POINTER, _POINTER, _INT, _INT, *[_POINTER] * 4]),
    "sum_trees": (None, [_POINTER, _INT, _INT, _POINTER, _INT, _INT, _POINTER]),
}


def library_path() -> Path:
    """An installed package has the library. A copy of the sources, as in Airflow's plugins folder, builds it once."""
    name = build.library_name(build.own_target())
    if (installed := build.FOLDER / name).exists():
        return installed
    if (cached := cache_folder(name) / name).exists():
        return cached
    if not find_spec("ziglang"):
        raise CrawlError(
            f"{build.FOLDER} has no compiled HTML reader for {build.own_target()}. "
            "Install crawlround with pip, or `pip install ziglang` so that it can be built here."
        )
    return build.build(build.own_target(), cached.parent)


@cache
def kernel() -> ctypes.CDLL:
    """The library, with its functions declared."""
    library = ctypes.PyDLL(str(library_path()))
    for name, (result, arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library
