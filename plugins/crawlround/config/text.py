"""Text files as editors and spreadsheets save them."""

import codecs
import re
from pathlib import Path

from crawlround.errors import UsageError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_PASSWORD = re.compile(r"(?<=:)(?!//)[^\s]+(?=@)")
_FENCE = re.compile(r"^```\w* *$", re.M)
_INVISIBLE = re.compile("[\ufeff\u200b\u200e\u200f\u202a-\u202e\u2060\x1a]")


def read_text(path: Path) -> str:
    """With \\n for line ends, and without the invisible characters and code fences that come with pasted text."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        raise UsageError(f"{path}: there is no such file.") from None
    except IsADirectoryError:
        raise UsageError(f"{path} is a folder. Name a file.") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path} cannot be read: {getattr(error, 'strerror', error)}.") from None
    text = _decode(data)
    if "\0" in text or data.startswith((b"PK\x03\x04", b"%PDF", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise UsageError(f"{path} is not plain text. Save it as text or CSV, uncompressed.")
    return _FENCE.sub("", _INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def _decode(data: bytes) -> str:
    for mark, codec in _MARKS.items():
        if data.startswith(mark):
            return data.decode(codec, "replace")
    start = data[:400]
    if start.count(0) > len(start) / 4:  # UTF-16 without a mark
        return data.decode("utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be", "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:  # line by line, since lists get joined from several files
        return "".join(map(_decode_line, data.removeprefix(codecs.BOM_UTF8).splitlines(keepends=True)))


def _decode_line(line: bytes) -> str:
    try:
        return line.decode("utf-8")
    except UnicodeDecodeError:
        return line.decode("cp1252", "replace")


def quoted(value: object) -> str:
    """A user's value, fit for a message: short, printable and without a password."""
    text = _PASSWORD.sub("***", str(value))
    return repr(text if len(text) <= 100 else text[:97] + "...").replace("\\\\", "\\")
