"""What a destination must be able to do. Which rows to write, and in what order, is decided in sync.py."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

    from crawlround.config.connections import Connection
    from crawlround.config.outputs import SinkSettings

Row = dict[str, Any]


class Sink(ABC):
    """A table, index or collection of rows with an `id` each. One `sync` makes one instance.

    Its methods are called one at a time, though not all from one thread. No call needs to be atomic: whatever a
    killed `sync` left, the next one mends.
    """

    def __init__(self, settings: "SinkSettings", connection: "Connection | None") -> None:
        self.settings, self.connection = settings, connection

    def create(self, columns: "pa.Schema") -> None:  # noqa: B027 - not every destination has a schema
        """Makes the destination, or adds the columns that it lacks. Comes before anything is written."""

    @abstractmethod
    def drop(self) -> None:
        """Removes every row, before rows of another kind are written."""

    @abstractmethod
    def count(self) -> int:
        """The number of rows; 0 if the destination does not exist yet."""

    @abstractmethod
    def read(self, urls: list[str]) -> Iterable[Row]:
        """The rows with these `url`s. Only `id` is needed; with the other columns, less is written and embedded."""

    @abstractmethod
    def write(self, rows: list[Row], removed: list[str]) -> Mapping[str, str] | None:
        """Adds or replaces `rows`, and deletes the `removed` ids. Returns the reason for each id that was rejected."""

    @abstractmethod
    def read_cursor(self) -> str | None:
        """The text last given to `write_cursor`, if any."""

    @abstractmethod
    def write_cursor(self, cursor: str) -> None:
        """Keeps this text in the destination. Rows written before it must be safe by then."""

    def blames_rows(self, error: Exception) -> bool:
        """Whether `write` may have raised this because of a row or the batch's size. If so, the batch is split."""
        try:
            self.read_cursor()
            self.write([], [])
        except Exception:
            return False
        return True

    def beside(self) -> "Sink | None":
        """A second destination, always the same one, in which rows of another kind are built while this one is read.

        Without one, this one is dropped and filled again.
        """
        return None

    def swap(self, built: "Sink", outdated: list[str]) -> Mapping[str, str] | None:
        """Takes over the rows and the cursor of `built` in one step, and removes it and the `outdated` columns.

        Returns the reason for each URL whose rows were rejected.
        """
        raise NotImplementedError(f"{type(self).__name__} has `beside`, so it needs `swap` too")

    def close(self) -> None:  # noqa: B027
        """Comes last, however the `sync` ended."""
