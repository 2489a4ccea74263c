"""Reads a number from text such as "ab 1.010,50 €". Babel knows how each language writes them."""

import unicodedata
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from crawlround.parse.html.fields import DECIMAL_POINT

_LONGEST_TEXT = 1_000  # characters
_MOST_DIGITS = 30
_FULL_WIDTH = str.maketrans("．，－", ".,-")
_DIRECTION_MARKS = regex.compile(r"\p{Cf}")
_NUMBER = regex.compile(
    r"(?P<minus>(?<![\w%])[-\u2212\u2013](?:\p{Lu}{0,3}\p{Sc} ?)?)?"
    r"(?P<digits>(?:\d{1,3}(?:[ '\u2019\u066c]\d{3}(?!\d))+|\d+|(?<![\w.,])(?=[.,]\d))(?:[.,\u066b]\d+)*)"
    r"(?:(?<=\d)[€$](?P<cents>\d\d)(?![\d.,])|[eE](?P<exponent>[-+]?\d\d?)\b| ?(?P<fraction>[¼-¾⅐-⅞]))?"
)
_GROUPED = regex.compile(r"(?!0)\d{1,3}(?:(?:,\d{3})+|(?:,\d\d)+,\d{3})")  # in thousands, or as in India
_CURRENCY_BEFORE, _CURRENCY_AFTER = regex.compile(r"(?<=\p{Sc} ?)"), regex.compile(r" ?\p{Sc}(?!\d)")


class _Style(NamedTuple):
    decimal: str
    scales: dict[str, int]  # as in "1.2K" and "3 Mio."
    scale: regex.Pattern[str]


def read_number(text: str, language: str | None) -> int | float | None:
    """The first amount of money in the text, or else its first number."""
    text = " ".join(_DIRECTION_MARKS.sub("", text[:_LONGEST_TEXT]).translate(_FULL_WIDTH).split())
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        return None
    found, style = next(filter(_is_money, numbers), numbers[0]), _style(language)
    plain = _without_groups(found["digits"], style.decimal)
    if plain is None or len(plain) > _MOST_DIGITS:
        return None
    value = Decimal(plain) + Decimal(found["cents"] or 0) / 100
    if found["fraction"]:
        value += Decimal(unicodedata.numeric(found["fraction"]))
    value = value.scaleb(int(found["exponent"] or 0))
    if scale := style.scale.match(text, found.end()):
        if text[scale.end() : scale.end() + 1].isdigit():  # a sum of parts, as in 1万2000
            rest = read_number(text[scale.end() :], language)
            value += Decimal(str(rest or 0)) / style.scales[scale[1]]
        value *= style.scales[scale[1]]
    value = -value if found["minus"] else value
    return int(value) if value == int(value) and abs(value) < 2**63 else float(value)


def _is_money(found: regex.Match[str]) -> bool:
    text, start = found.string, found.start("digits")
    return bool(found["cents"] or _CURRENCY_BEFORE.match(text, start) or _CURRENCY_AFTER.match(text, found.end()))


def _without_groups(digits: str, decimal: str) -> str | None:
    """The language settles only what could be read both ways, such as 1.010: sites often write as another does."""
    whole, *rest = regex.split(r"[.,\u066b]", regex.sub(r"[^\d.,\u066b]", "", digits))
    marks = regex.findall(r"[.,\u066b]", digits)
    if not marks:
        return whole
    is_spaced = bool(regex.search(r"[^\d.,\u066b]", digits))
    could_be_groups = len(set(marks)) == 1 and marks[0] != DECIMAL_POINT and not is_spaced
    if could_be_groups and _GROUPED.fullmatch(",".join([whole, *rest])) and (marks != [decimal]):
        return "".join([whole, *rest])
    *groups, fraction = rest
    if groups and not (len(set(marks[:-1]) - {marks[-1]}) == 1 == marks.count(marks[-1])):
        return None
    if groups and not _GROUPED.fullmatch(",".join([whole, *groups])):
        return None
    return f"{whole}{''.join(groups)}.{fraction}"


@lru_cache(maxsize=256)
def _style(language: str | None) -> _Style:
    locale = _locale(language or "en")
    scales = {"k": 1_000, "K": 1_000, "M": 1_000_000}
    for by_plural in locale.compact_decimal_formats.values():
        for patterns in by_plural.values():
            for size, pattern in patterns.items():
                if word := " ".join(pattern.suffix[0].replace("'", "").split()).rstrip("."):
                    scales[word] = int(size) // 10 ** (pattern.pattern.partition(";")[0].count("0") - 1)
    # A lone letter after a space is a unit, as in "3000 K". Chinese, Japanese and Korean have no spaces between words.
    words = "|".join(map(regex.escape, sorted(scales, key=len, reverse=True)))
    scale = regex.compile(rf"(?: (?![A-Za-z]\b))?({words})(?:(?<=[\p{{Han}}\p{{Hangul}}])|(?!\w))")
    return _Style(get_decimal_symbol(locale, numbering_system="latn"), scales, scale)


def _locale(language: str) -> Locale:
    for tag in (language, language.partition("-")[0]):
        try:
            return Locale.parse(tag, sep="-")
        except (ValueError, UnknownLocaleError):
            continue
    return Locale("en")
