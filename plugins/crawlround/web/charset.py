"""Picks a charset in a browser's order: byte-order mark, header, the document's own word, a guess."""

import codecs
import re
from functools import lru_cache

PRESCAN = 64 * 1024  # browsers read 1,024 bytes first, and start again if they meet a later <meta>
_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ANY_MARK = tuple(_MARKS)
# Where Python's codec of the same name is missing, or knows fewer characters than the web's.
_CODECS = {
    "big5": "big5hkscs",
    "euc-jp": "euc_jis_2004",
    "euc-kr": "cp949",
    "gbk": "gb18030",
    "iso-2022-jp": "iso2022_jp_ext",
    "iso-8859-8-i": "iso8859-8",
    "shift_jis": "cp932",
    "windows-874": "cp874",
    "x-mac-cyrillic": "mac-cyrillic",
    "x-user-defined": "cp1252",
}
_LABEL = re.compile(r"""charset\s*+=\s*+["']?\s*+([\w:.-]+)""", re.I)
_META = re.compile(rb"<!--.*?(?:-->|\Z)|<script\b.*?(?:</script|\Z)|<meta[\s/]([^<>]*+)", re.I | re.S)
_ATTRIBUTE = re.compile(r"""([^\s=/"']++)\s*+(?:=\s*+("[^"]*"|'[^']*'|\S*))?""")
_DECLARATION = re.compile(rb"""\s*+<\?xml[^>]*?encoding\s*=\s*["']([\w:.-]+)""")
_WESTERN_DOUBT = 0.04


def to_text(body: bytes, content_type: str = "", markup: bool = True) -> tuple[str, str]:
    """The text, and the Python codec that gave it. `markup`: the body may declare a charset of its own."""
    if body.startswith(_ANY_MARK):
        mark = next(mark for mark in _MARKS if body.startswith(mark))
        return body[len(mark) :].decode(_MARKS[mark], "replace"), _MARKS[mark]
    charset = utf16_of(body, content_type) or _narrow(_stated(content_type))
    if charset is None and markup:
        charset = _declared(body)
    if charset is None:
        if 0x1B in body and b"\x1b$B" in body and body.isascii():
            charset = _CODECS["iso-2022-jp"]
        else:
            try:
                return body.decode(), "utf-8"
            except UnicodeDecodeError:
                charset = _guess(body)
    return body.decode(charset, "replace"), charset


def utf16_of(body: bytes, content_type: str = "") -> str | None:
    """Which UTF-16 this is, if any. The label alone is not enough: text without a zero byte is wrongly labelled."""
    if body.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        return "utf-16-le"
    if body.startswith((codecs.BOM_UTF16_BE, b"\0<")):
        return "utf-16-be"
    stated = _stated(content_type)
    return stated if stated and stated.startswith("utf-16") and b"\0" in body else None


def _narrow(charset: str | None) -> str | None:
    return None if charset and charset.startswith("utf-16") else charset


@lru_cache(maxsize=256)
def _stated(content_type: str) -> str | None:
    found = _LABEL.search(content_type)
    return _codec(found[1]) if found else None


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    from webencodings.labels import LABELS

    label = label.strip("\"' \t\r\n/;").lower()
    name = LABELS.get(label)
    if name is None:
        # Names such as utf_8 and cp932 are not the web's, but their meaning is plain.
        spelled = {"cp932": "shift_jis", "cp936": "gbk", "cp949": "euc-kr", "cp950": "big5", "cp874": "windows-874"}
        name = spelled.get(label) or LABELS.get(label.replace("_", "-")) or LABELS.get(label.replace("-", ""))
    if name in (None, "replacement"):
        return None
    return codecs.lookup(_CODECS.get(name, name)).name


def _declared(body: bytes) -> str | None:
    # Looking for the word is ten times quicker than walking the tags of a page without it.
    mentioned = (
        body.find(b"harset", 0, PRESCAN) >= 0
        or body.find(b"HARSET", 0, PRESCAN) >= 0
        or b"charset" in body[:8192].lower()
    )
    for tag in _META.finditer(body, 0, PRESCAN if mentioned else 0):
        if not tag[1] or b"charset" not in tag[1].lower():
            continue
        source = tag[1].decode("latin-1").lower()
        attributes = dict(_ATTRIBUTE.findall(source))
        if "charset" in attributes:
            charset = _codec(attributes["charset"][:60])
        else:
            charset = _stated(source[:300]) if "content-type" in attributes.get("http-equiv", "") else None
        if charset:
            return _narrow(charset) or "utf-8"
    declaration = _DECLARATION.match(body, 0, 1024)
    return _narrow(_codec(declaration[1].decode())) if declaration else None


def _guess(body: bytes) -> str:
    """For a body that is not valid UTF-8."""
    first = re.search(rb"[\x80-\xff]", body)
    start = max(first.start() - 200, 0) if first else 0
    sample = body[start : start + PRESCAN]
    # UTF-8 that was cut within a character, or has a stray byte of something else, is still UTF-8.
    trial = codecs.getincrementaldecoder("utf-8")("replace").decode(sample)
    wrong = trial.count("\ufffd")
    beyond_ascii = len(trial) - len(trial.encode("ascii", "ignore"))
    if beyond_ascii > 4 * wrong:
        return "utf-8"

    import chardet

    # Markup is ASCII, and would drown the language that the detector goes by.
    words = b" ".join(piece for piece in re.split(rb"<[^<>]*+>", sample) if not piece.isascii()) or sample
    guesses = chardet.detect_all(words, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB)
    scores: dict[str, float] = {}
    for guess in guesses:
        if charset := _narrow(_codec(guess["encoding"] or "")):
            scores.setdefault(charset, guess["confidence"])
    best = next(iter(scores), "cp1252")
    # A few accents fit many code pages about equally; browsers then take the Western one.
    return "cp1252" if scores.get(best, 0) - scores.get("cp1252", -1) < _WESTERN_DOUBT else best
