"""Reads a date from text such as "Stand: 3. März 2026". dateparser knows how each language writes them."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from dateparser.data.languages_info import language_locale_dict
from dateparser.date import DateDataParser

_LONGEST_TEXT = 200  # characters
_ALIASES = {"no": "nb", "iw": "he", "in": "id"}
# Nothing may be filled in from today's date, or the value would change from one visit to the next.
_SETTINGS: dict[str, Any] = {"PARSERS": ["absolute-time"], "STRICT_PARSING": True, "RETURN_TIME_AS_PERIOD": True}
_ISO = re.compile(
    r"(?<!\d)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?(?! ?[A-Za-z]))?(?!\d)"
)
_YEAR_FIRST = re.compile(r"(?<![\d./-])(\d{4}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d)[.日일]?")
_ALL_DIGITS = re.compile(r"(?<![\d./-])\d\d?([./-]) ?\d\d?\1 ?(?:\d{4}|\d\d)(?!\d|[./-]\d)")
_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
_TIME = re.compile(r"\d\d?(?:[:h]\d\d| ?[ap]\.?m\b).*", re.I)
_WORD = re.compile(r"[^\s()\[\]|·•]+")


@lru_cache(maxsize=4_096)
def read_date(text: str, language: str | None) -> str | None:
    """The first date in the text, in ISO 8601, with a time and a zone only where the text has them."""
    text = " ".join(text[:_LONGEST_TEXT].split())
    if re.fullmatch(r"[0-9]{10}|[0-9]{13}", text):
        return datetime.fromtimestamp(int(text[:10]), UTC).isoformat()
    with suppress(ValueError):
        if re.fullmatch(r"[0-9]{8}", text):
            return datetime.fromisoformat(text).date().isoformat()
        if (iso := _ISO.search(text)) and ":" not in text[iso.end() :]:
            return datetime.fromisoformat(iso[0]).isoformat(timespec="seconds") if ":" in iso[0] else _day(iso[0])
    locale = _locale(language or "en")
    if year_first := _YEAR_FIRST.search(text):
        text = "{}-{:0>2}-{:0>2} {}".format(*year_first.groups(), text[year_first.end() :])
        return _first_date(text, 0, [_parser(locale, "YMD")]) if int(year_first[2]) <= 12 else None
    if digits := _ALL_DIGITS.search(text):
        # Only a slash or a dash can follow the month. A day above 12 settles the order, whatever the language.
        first, second = map(int, re.findall(r"\d+", digits[0])[:2])
        order = "MDY" if second > 12 else "DMY" if first > 12 or digits[1] == "." else None
        return _first_date(text[digits.start() :], 0, [_parser(locale, order)])
    year = _YEAR.search(text)
    # Software often writes English month names on a page in another language.
    return _first_date(text, year.start(), [_parser(locale, None), _parser("en", None)]) if year else None


def _day(text: str) -> str:
    return datetime.fromisoformat(text).date().isoformat()


def _first_date(text: str, anchor: int, parsers: list[DateDataParser]) -> str | None:
    """Tries the runs of words around the place `anchor`, longest first, since other words may stand beside a date."""
    words = list(_WORD.finditer(text))
    middle = next(number for number, word in enumerate(words) if word.end() > anchor)
    starts, ends = range(max(0, middle - 5), middle + 1), range(middle + 1, min(len(words), middle + 6) + 1)
    runs = sorted(((start, end) for start in starts for end in ends), key=lambda run: run[0] - run[1])
    for parser in dict.fromkeys(parsers):
        for start, end in runs:
            run = " ".join(word[0] for word in words[start:end])
            # dateparser would take any other number beside a date for its day or its time.
            after = " ".join(word[0] for word in words[middle + 1 : end])
            if start < middle and after and not _TIME.search(after):
                continue
            if len(re.findall(r"\d+", _TIME.sub("", run))) > 3:
                continue
            with suppress(ValueError, OverflowError):
                found = parser.get_date_data(run)
                if found.date_obj and 1000 <= found.date_obj.year <= 2400:
                    return (found.date_obj if found.period == "time" else found.date_obj.date()).isoformat()
    return None


def _locale(language: str) -> str:
    code, *rest = language.split("-")
    code = _ALIASES.get(code, code)
    if code not in language_locale_dict:
        return "en"
    regional = [f"{code}-{part.upper()}" for part in rest]
    return next((name for name in regional if name in language_locale_dict[code]), code)


@lru_cache(maxsize=256)
def _parser(locale: str, order: str | None) -> DateDataParser:
    return DateDataParser(locales=[locale], settings=_SETTINGS | ({"DATE_ORDER": order} if order else {}))
