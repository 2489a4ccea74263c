"""An attempt that fails gives its space back at once, or a full disk would only get fuller with each retry."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from crawlround.errors import CrawlError
from crawlround.stages.work import Places, work_folder


@contextmanager
def removed_on_failure(places: Places) -> Iterator[None]:
    """The block must neither publish a marker nor commit."""
    try:
        yield
    except Exception:
        files = places.files
        with suppress(OSError, CrawlError):
            for folder in [work_folder(places.commit), *(f"tables/{table}" for table in files.names("tables"))]:
                for name in files.names(folder):
                    if name.endswith(f"-{places.attempt}"):
                        files.remove(f"{folder}/{name}")
        raise
