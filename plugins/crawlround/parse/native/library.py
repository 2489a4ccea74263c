"""Loads the compiled kernel."""

import ctypes
import secrets
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt

from crawlround.cache import cache_folder
from crawlround.errors import CrawlError
from crawlround.parse.native import build

SEED = secrets.randbits(64)  # of the kernel's hashes, so that no page can be written to make them collide

_POINTER, _INT, _LONG = ctypes.c_void_p, ctypes.c_int32, ctypes.c_int64
_SIZE, _BITS = ctypes.c_size_t, ctypes.c_uint64
_ARRAY = (_POINTER, _SIZE)  # see `lent`
_FUNCTIONS = {
    "declaration": (ctypes.c_char_p, [_SIZE, _POINTER, _POINTER, _POINTER]),
    "new_walker": (_POINTER, [*_ARRAY]),
    "free_walker": (None, [_POINTER]),
    "forget_rules": (None, [_POINTER]),
    "walk": (_LONG, [_POINTER, _POINTER, _BITS, _INT, *_ARRAY]),
    "survey_tags": (_LONG, [*_ARRAY * 2, _SIZE, *_ARRAY * 2]),
    "distinct_tags": (_LONG, [*_ARRAY * 2, ctypes.c_uint8, _BITS, *_ARRAY]),
    "hash_words": (_LONG, [*_ARRAY * 2, _SIZE, _INT, *_ARRAY]),
    "number_words": (_LONG, [*_ARRAY, _BITS, *_ARRAY * 4]),
    "count_words": (_LONG, [*_ARRAY * 2, _SIZE, *_ARRAY * 2]),
    "sum_trees": (_LONG, [*_ARRAY, _INT, *_ARRAY, _SIZE, *_ARRAY]),
}


def lent(data: bytes | np.ndarray, dtype: npt.DTypeLike = np.uint8) -> tuple[bytes | int, int]:
    """An array as the kernel takes it: its address and its number of items. The caller must keep it alive."""
    if isinstance(data, bytes):
        return data, len(data)
    if data.dtype != dtype or not data.flags.c_contiguous:
        raise ValueError(f"the kernel needs a contiguous array of {np.dtype(dtype)}")
    return data.ctypes.data, data.size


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
        if result is _LONG:
            function.errcheck = _unless_misfit
    return library


def _unless_misfit(result: Any, function: Any, _: object) -> Any:
    if result < 0:
        raise ValueError(f"the arguments of the kernel's {function.__name__} do not fit one another")
    return result
