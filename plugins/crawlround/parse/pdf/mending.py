"""Mends what a PDF's way of drawing does to words: ligatures, loose accents, drop capitals and odd units."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import replace

from crawlround.parse.pdf.model import Word

_CLEAN: dict[int, str] = dict.fromkeys([*range(32), *range(0x7F, 0xA0), 0x200B, 0xFEFF, 0xFFFF], "")
_CLEAN |= {2: "-", 0xFFFE: "-", 0xAD: "-"} | dict.fromkeys(range(0xD800, 0xE000), "\ufffd")
_CLEAN |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}  # ligatures
_MARKED = re.compile("([⁰¹²³⁴-⁹]{1,3})([A-Z][a-z]+,?|)|(.*[.,;:)]|[a-z]{4,})([⁰¹²³⁴-⁹]{1,3})")
_ACCENTS = dict(zip("´`¨ˆ˜ˇ˘˚˝¸", "\u0301\u0300\u0308\u0302\u0303\u030c\u0306\u030a\u030b\u0327", strict=True))
_LOOSE_ACCENT = re.compile(r"([´¨ˆ˜ˇ˘˚˝¸]|(?<=[a-z])`(?=[aeiou]))([A-Za-zı])")  # old TeX draws it before its letter


def cleaned(text: str) -> str:
    if text.isascii() and text.isprintable() and "`" not in text:
        return text
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    text = _LOOSE_ACCENT.sub(lambda found: found[2].replace("ı", "i") + _ACCENTS[found[1]], text.translate(_CLEAN))
    return unicodedata.normalize("NFC", text)


def mended(words: list[Word]) -> list[Word]:
    _mend_sizes(words)
    whole = words[:1]
    for word in words[1:]:
        last = whole[-1]
        is_accent = last.text[-1] in _ACCENTS and word.x0 < last.x1 - 0.2 * word.size < word.x1
        if is_accent and abs(word.base - last.base) < word.size / 2:
            last.text, last.x1 = cleaned(last.text + word.text), word.x1
        elif len(last.text) == 1 and _is_drop_capital(last, word):
            word.text, word.x0, word.is_glued = last.text + word.text, last.x0, False
            whole[-1] = word
        else:
            whole.append(word)
    return [part for word in whole for part in ((word,) if word.text.isascii() else _with_mark_apart(word))]


def _with_mark_apart(word: Word) -> tuple[Word, ...]:
    """A bullet, or a footnote's mark. One that is raised by design becomes a small digit, as in other fonts."""
    if word.text[0] in "•▪◦●" and word.text.strip("•▪◦●"):
        edge = min(word.x0 + 0.35 * word.size, word.x1)
        return replace(word, text=word.text[0], x1=edge), replace(word, text=word.text[1:], x0=edge)
    found = _MARKED.fullmatch(word.text)
    if not found:
        return (word,)
    mark, width = unicodedata.normalize("NFKC", found[1] or found[4]), 0.3 * word.size
    raised = replace(word, text=mark, size=0.7 * word.size, base=word.base - 0.35 * word.size)
    if found[1]:
        edge = min(word.x0 + width, word.x1)
        rest = [replace(word, text=found[2], x0=edge, is_glued=True)] if found[2] else []
        return replace(raised, x1=edge if rest else word.x1), *rest
    edge = max(word.x1 - width, word.x0)
    return replace(word, text=found[3], x1=edge), replace(raised, x0=edge, is_glued=True)


def _is_drop_capital(letter: Word, word: Word) -> bool:
    is_beside = abs(word.x0 - letter.x1) < word.size and 0.5 * word.size < letter.base - word.base < letter.size
    return is_beside and letter.size > 1.8 * word.size and letter.text.isupper()


def _mend_sizes(words: list[Word]) -> None:
    """Bitmap fonts may have any unit, so their size is taken from the width of their letters."""
    by_size: dict[float, list[Word]] = defaultdict(list)
    for word in words:
        by_size[word.size].append(word)
    for size, some in by_size.items():
        letter = sum([word.x1 - word.x0 for word in some]) / sum([len(word.text) for word in some])
        if letter > 0.5 and not 0.1 < letter / size < 2:
            for word in some:
                word.size = float(round(2.1 * letter))
