"""Dates as headers, pages, sitemaps, feeds and documents write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONES = {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_ZONES |= {"bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11}
_DATES = [
    re.compile(pattern, re.A)
    for pattern in (
        r"^(?P<year>\d{4})(?:[-/.:](?P<month>\d\d?)(?:[-/.:](?P<day>\d\d?))?|$)",
        r"^(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
        r"\b(?P<day>\d\d?)[ -]+(?P<month>[a-z]{3})[a-z]*[., -]+(?P<year>\d{4}|\d\d)\b",
        r"\b(?P<month>[a-z]{3})[a-z]*\.? +(?P<day>\d\d?)(?:st|nd|rd|th)?,? (?:[\d:]+ (?:[a-z]+ )?)?(?P<year>\d{4})",
    )
]
_TIME = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? *([ap]m)? *([a-z]*) *(?:([+-])(\d\d?):?(\d\d)?\b)?",
    re.A,
)


def timestamp(text: str, any_year: bool = False) -> float | None:
    """Seconds since 1970, or None. A time without a zone is UTC.

    Years up to 1970 and from 3000 on are what software writes for "unknown", so they count only with `any_year`.
    """
    moment = _read(text)
    if moment is None or not (any_year or 1970 < moment.year < 3000):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def iso_date(text: str) -> str | None:
    """In ISO 8601, with a time and a zone only where the text has them. None unless it names a day."""
    moment = _read(text) if len(text.strip()) >= len("20240301") else None
    if moment is None:
        return None
    return (moment if ":" in text or moment.time() != datetime.min.time() else moment.date()).isoformat()


def _read(text: str) -> datetime | None:
    """In whichever usual form it is written. It has a zone only if the text has one."""
    text = text.strip()[:80]
    if len(text) in (10, 13) and text.isascii() and text.isdigit():
        return datetime.fromtimestamp(int(text[:10]), UTC)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError, OverflowError):
        return _loosely(text.lower())
    return None


def _loosely(text: str) -> datetime | None:
    date = next(filter(None, (pattern.search(text) for pattern in _DATES)), None)
    if date is None:
        return None
    year, month = int(date["year"]), date["month"] or "1"
    if len(date["year"]) == 2:
        year += 2000 if year < 70 else 1900
    moment = datetime(year, int(month) if month.isdigit() else _MONTHS.index(month) + 1, int(date["day"] or 1))
    time = _TIME.search(text, date.end()) or _TIME.search(date[0].partition(" ")[2])
    if time is None:
        return moment
    hour, minute, second, half, zone, sign, zone_hours, zone_minutes = time.groups()
    hours = int(hour) % 12 + 12 * (half == "pm") if half else int(hour)
    offset = timedelta(hours=int(zone_hours or _ZONES.get(zone, 0)), minutes=int(zone_minutes or 0))
    moment += timedelta(hours=hours, minutes=int(minute), seconds=int(second or 0))
    return moment.replace(tzinfo=timezone(-offset if sign == "-" else offset)) if zone or sign else moment
