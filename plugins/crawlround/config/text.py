"""Text files as editors and spreadsheets save them."""

import re
from pathlib import Path

import chardet

from crawlround.errors import UsageError

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOT_TEXT = (b"PK\x03\x04", b"%PDF", b"{\\rtf", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")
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
    if data.startswith(_NOT_TEXT) or "\0" in (text := _decoded(data)):
        raise UsageError(f"{path} is not plain text. Save it as text or CSV, uncompressed.")
    return _FENCE.sub("", _INVISIBLE.sub("", text).replace("\r\n", "\n").replace("\r", "\n"))


def _decoded(data: bytes) -> str:
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    return data.decode(encoding or "utf-8", "replace")


def quoted(value: object) -> str:
    """A user's value, fit for a message: short, printable and without a password."""
    text = _PASSWORD.sub("***", str(value)[:1000])
    return repr(text if len(text) <= 100 else text[:97] + "...").replace("\\\\", "\\")
