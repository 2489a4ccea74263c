"""Numbers and times, for people."""

import math
import re
from datetime import datetime

from markupsafe import Markup, escape

from crawlround.reports.status import iso_time

NOTHING = "–"
_CODE = re.compile(r"`([^`\n]+)`")
_TIME = re.compile(r"(?<!\S)\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if value >= 100 or value == int(value) else f"{value:.3g}"


def percent(share: float | None) -> str:
    if share is None:
        return NOTHING
    decimals = 0 if share in (0, 1) else max(1, -1 - math.floor(math.log10(share)))  # at least two digits
    return f"{share:.{decimals}%}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{number(round(seconds / length, 1))} {unit}"
    return f"{number(round(seconds, 2 if seconds < 10 else 0))} s"


def moment(time: float | str | datetime | None) -> str:
    """From seconds since 1970, or from ISO 8601 or a datetime in UTC."""
    text = str(time) if isinstance(time, str | datetime) else iso_time(time)
    return f"{text[:10]} {text[11:16]} UTC" if text else NOTHING


def prose(text: str) -> Markup:
    """A message that was written for a terminal, with its commands as code and its times for people."""
    escaped = str(escape(_TIME.sub(lambda found: moment(found[0]), text)))
    return Markup(_CODE.sub(r"<code>\1</code>", escaped))
