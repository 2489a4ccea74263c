"""Endless URL spaces that show in a URL and its parent alone. A false alarm loses a page, so the rules are narrow."""

import re
import time
from collections import Counter

from crawlround.config.model import Traps
from crawlround.ids import text_id
from crawlround.web.urls import host_of, origin_of

MAX_URL_LENGTH = 4_096
MAX_PARAMETERS = 64
YEARS_AHEAD = 3
YEARS_BACK = 15

_NUMBER = re.compile(r"(%[0-9A-Fa-f]{2})|[0-9]+")
_ESCAPED_MOJIBAKE = "%C3%83%C2%83"  # a letter that was twice taken for Latin-1 and encoded again
_CHOICES = re.compile(r"[,|;~]|%2C|%7C|%3B", re.I)
_VALUE = re.compile(r"=[^&]*")
_CALENDAR = re.compile(r"[ck]alend|agenda|(?<![a-z])i?cal(?![a-z])", re.I).search
_DATED = re.compile(r"event|schedule|booking|(?:date|day|week|month)=", re.I).search
_YEAR = r"(?<![0-9])([12][0-9]{3})"
_MONTH = r"(?:0[1-9]|1[0-2])"
_ISO_DATE = re.compile(rf"{_YEAR}-{_MONTH}(?![0-9])").search
_YEAR_PARAMETER = re.compile(rf"[?&;][\w%\[\]-]{{0,40}}year(?:%5D|\])?={_YEAR}(?![0-9])", re.I).search
_FOLDER_DATE = re.compile(rf"{_YEAR}/{_MONTH}(?![0-9])").search
_LOOSE_DATE = re.compile(rf"{_YEAR}(?:[-/_.][01]?[0-9]|{_MONTH}(?:[0-3][0-9])?)(?![0-9])").search
_SHORT_YEAR_PARAMETER = re.compile(rf"[?&;](?:y|yr)={_YEAR}(?![0-9])", re.I).search
_FOUR_DIGITS = re.compile(r"[12][0-9]{3}").search


def trap(url: str, parent: str | None, settings: Traps) -> str | None:
    """Why a normalised URL, linked from `parent`, is a trap, if it is one."""
    if len(url) > MAX_URL_LENGTH:
        return f"trap: the URL is longer than {MAX_URL_LENGTH} characters"
    address, _, query = url.partition("?")
    limit = settings.max_repeats
    if address.count("/") - 2 > limit and _path_repeats(address, parent, limit):
        return f"trap: the path repeats itself more than traps.max_repeats ({limit}) times"
    if "%" in address and (f"%{'25' * limit}" in address or _ESCAPED_MOJIBAKE in address):
        return "trap: the path is escaped anew on each visit"
    if query and (reason := _query_trap(query, limit)):
        return reason
    if parent and _FOUR_DIGITS(url, url.find("/", 8)):
        return _calendar_trap(url, parent)
    return None


def _segments(address: str) -> list[str]:
    return address.removesuffix("/").split("/")[3:]


def _path_repeats(address: str, parent: str | None, limit: int) -> bool:
    segments = _segments(address)
    if len(segments) - len(set(segments)) < limit:
        return False
    above = _segments(parent.partition("?")[0]) if parent else []
    for segment, count in Counter(segments).items():
        has_grown = limit <= above.count(segment) < count
        if has_grown or count > 4 * limit:
            return True
    # Tiles, versions and hashed folders repeat numbers and letters honestly: /0/0/0/0.png.
    for length in range(1, min(len(segments) // (limit + 1), 16) + 1):
        for start in range(len(segments) - length * (limit + 1) + 1):
            run = segments[start : start + length]
            if segments[start : start + length * (limit + 1)] == run * (limit + 1) and any(map(_is_word, run)):
                return True
    return False


def _is_word(segment: str) -> bool:
    return len(segment) > 2 and not segment.isdigit()


def _query_trap(query: str, limit: int) -> str | None:
    if query.count("&") >= limit:
        pairs = [pair for pair in query.split("&") if pair]
        if len(pairs) > MAX_PARAMETERS:
            return f"trap: more than {MAX_PARAMETERS} query parameters"
        # Forms send parallel lists (qty[]=1&qty[]=1), which repeat honestly.
        counts = Counter(pair for pair in pairs if "[]=" not in pair and "%5B%5D=" not in pair)
        if max(counts.values(), default=0) > limit:
            return f"trap: a query parameter stands more than traps.max_repeats ({limit}) times"
    if "amp;" * (limit + 1) in query or "%" + "25" * (limit + 1) in query or query.count("?") > limit:
        return f"trap: the query is nested in itself more than traps.max_repeats ({limit}) times"
    return None


def _calendar_trap(url: str, parent: str) -> str | None:
    """A date out of range, one step from a page that differs only in numbers and query values."""
    rest, parent_rest = url[url.find("/", 8) :], parent[parent.find("/", 8) :]
    is_calendar = bool(_CALENDAR(rest))
    if is_calendar:
        finders = [_YEAR_PARAMETER, _SHORT_YEAR_PARAMETER, _LOOSE_DATE]
    elif _DATED(rest):
        finders = [_YEAR_PARAMETER, _ISO_DATE, _FOLDER_DATE]
    else:
        finders = [_ISO_DATE, _FOLDER_DATE]
    for find in finders:
        if (found := find(rest)) and (before := find(parent_rest)):
            break
    else:
        return None
    year, parent_year, now = int(found[1]), int(before[1]), time.gmtime().tm_year
    if year > now + YEARS_AHEAD:
        # With nothing to say that it is a date, /2045/11 may be a thread and its page. A calendar walks in from today.
        walked_in = parent_year <= now + YEARS_AHEAD and year - parent_year == 1
        reason = f"more than {YEARS_AHEAD} years ahead" if is_calendar or _DATED(rest) or walked_in else None
    else:
        # Archives have real pages for old dates, so only what calls itself a calendar is cut.
        reason = f"more than {YEARS_BACK} years back" if is_calendar and year < now - YEARS_BACK else None
    return f"trap: a calendar page {reason}" if reason and without_values(url) == without_values(parent) else None


def without_values(url: str) -> str:
    """The URL with its numbers and query values masked."""
    origin = origin_of(url)
    path, mark, query = url[len(origin) :].partition("?")
    return origin + _NUMBER.sub(_mask, path + mark + _VALUE.sub("=", query))


def _mask(match: re.Match[str]) -> str:
    return match[1] or "#"  # the digits of an escape are part of a letter


def family(url: str) -> int | None:
    """One id for all the queries on a host's path that combine three or more parameters, or values of one."""
    address, _, query = url.partition("?")
    if not query or sum(1 for pair in query.split("&") if pair) + len(_CHOICES.findall(query)) < 3:
        return None
    return text_id(host_of(url) + address[len(origin_of(url)) :])
