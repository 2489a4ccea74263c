"""Sets up the processes that run stages and tasks."""

import ctypes
import sys
from importlib.abc import MetaPathFinder

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # options of glibc's mallopt


def keep_freed_memory() -> None:
    """glibc gives each page's tree back to the system, and the next page then faults a hundred times to regain it."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_TRIM_THRESHOLD, 64 * 2**20)
        mallopt(_MMAP_THRESHOLD, 16 * 2**20)


class _WithoutPandas(MetaPathFinder):
    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def keep_pandas_out() -> None:
    """pyarrow imports pandas, if it is installed, to ask whether a list is a Series: a third of a second, wasted.

    It asks once and remembers. It still imports pandas for any code that really converts to it.
    """
    import pyarrow as pa

    finder = _WithoutPandas()
    sys.meta_path.insert(0, finder)
    try:
        pa.array([])
    finally:
        sys.meta_path.remove(finder)
