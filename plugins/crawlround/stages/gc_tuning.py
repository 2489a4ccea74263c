"""Python's search for cyclic garbage, made rarer."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from crawlround.engines.startup import keep_freed_memory

_OBJECTS_BETWEEN_SEARCHES = 50_000


@contextmanager
def collected_rarely() -> Iterator[None]:
    """A page makes thousands of objects that die with it. By default, every 700 of them would start a search."""
    keep_freed_memory()
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_SEARCHES)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
