"""All that commands print goes through here, because much of it was written by crawled sites."""

import re
import shutil
import sys
from contextlib import suppress
from typing import TextIO

# Control codes but for tab and line feed, and the marks that reorder text.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_CLEAR_LINE = "\r\x1b[K"


def printable(text: str) -> str:
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


def show(text: str = "") -> None:
    """A result, on standard output."""
    _write(sys.stdout, printable(text) + "\n")


def show_field(name: str, *values: object) -> None:
    for value in values:
        if value is not None:
            show(f"{name:<12} {' '.join(str(value).splitlines())}")
            name = ""


def tell(text: str) -> None:
    """Progress or a warning, on standard error. A crawl goes on though nobody listens any more."""
    with suppress(OSError):
        _write(sys.stderr, (_CLEAR_LINE if sys.stderr.isatty() else "") + printable(text) + "\n")


def warn(text: str) -> None:
    tell(f"warning: {text}")


def tell_in_place(text: str) -> None:
    """A line that the next one replaces. Only for terminals."""
    with suppress(OSError):
        _write(sys.stderr, _CLEAR_LINE + printable(text)[: shutil.get_terminal_size().columns - 1])


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def tally(counts: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name}" for name, n in sorted(counts.items(), key=lambda pair: -pair[1]) if n) or "none"


def _write(stream: TextIO, text: str) -> None:
    encoding = stream.encoding or "utf-8"
    stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
    if stream is sys.stderr:
        stream.flush()
