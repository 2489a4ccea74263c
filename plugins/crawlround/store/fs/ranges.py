"""A remote file as a seekable stream, in few requests."""

import io
import os
from collections.abc import Callable
from typing import Any, BinaryIO, cast

ReadRange = Callable[[int, int], bytes]  # offset, length

_LEAST, _MOST = 256 * 2**10, 8 * 2**20  # bytes read ahead


def ranged_stream(size: int, read_range: ReadRange) -> BinaryIO:
    """The longer its reader keeps moving forward, the further it reads ahead."""
    return cast(BinaryIO, io.BufferedReader(_Reader(size, read_range)))


class _Reader(io.RawIOBase):
    def __init__(self, size: int, read_range: ReadRange) -> None:
        self._size, self._read_range, self._position = size, read_range, 0
        self._start, self._held, self._ahead = 0, memoryview(b""), _LEAST

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("Cannot seek before the start of a file.")
        self._position = position
        return position

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self._take(self._size), b""))

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _take(self, most: int) -> memoryview:
        if self._position >= self._size:
            return memoryview(b"")
        past_end = self._position - self._start - len(self._held)
        if self._position < self._start or past_end >= 0:
            self._ahead = min(2 * self._ahead, _MOST) if 0 <= past_end < self._ahead else _LEAST
            length = min(max(most, self._ahead), self._size - self._position)
            self._start, self._held = self._position, memoryview(self._read_range(self._position, length))
        data = self._held[self._position - self._start :][:most]
        self._position += len(data)
        return data
