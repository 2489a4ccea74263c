"""Finds the dates in running text and in URLs. Month names are known in the commonest European languages."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

_MONTH_NAMES = (
    "january jan januar jänner janvier janv enero ene gennaio janeiro januari stycznia января ocak ledna",
    "february feb februar février févr febrero febbraio fevereiro fev februari lutego февраля şubat února",
    "march mar märz mär mrz mars marzo março maart marts maret marca марта mart března",
    "april apr avril avr abril abr aprile kwietnia апреля nisan dubna",
    "may mai mayo maggio maio mei maj maja мая mayıs května",
    "june jun juni juin junio giugno junho czerwca июня haziran června",
    "july jul juli juillet juil julio luglio julho lipca июля temmuz července",
    "august aug août agosto ago augustus augusti agustus sierpnia августа ağustos srpna",
    "september sep sept septembre septiembre settembre setembro września сентября eylül září",
    "october oct oktober okt octobre octubre ottobre outubro października октября ekim října",
    "november nov novembre noviembre novembro listopada ноября kasım listopadu",
    "december dec dezember dez décembre déc diciembre dic dicembre dezembro desember grudnia декабря aralık prosince",
)
_MONTHS = {name: number for number, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|º)?"
_NAME = r"(?P<month>[^\W\d]{3,12})"
# Each form is looked for only near a year, which is quick to find.
_A_YEAR = re.compile(r"(?:19|20)\d\d(?!\d)")
_ENDING_IN_A_YEAR = [
    re.compile(rf"(?<![\w.]){form}$")
    for form in (
        rf"{_DAY}[. -]{{1,2}}(?:de |of )?{_NAME}[., -]{{1,3}}(?:del? )?{_YEAR}",
        rf"{_NAME}[. ]{{1,2}}{_DAY}[, ]{{1,3}}{_YEAR}",
        rf"(?P<day>\d\d?)(?P<mark>[./-]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}",
    )
]
_YEAR_FIRST = re.compile(rf"{_YEAR} ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)(?!\d)")
_IN_A_URL = re.compile(rf"[/_-]{_YEAR}([/_-]?)(?P<month>\d\d|[a-z]{{3}})\2(?P<day>\d\d)(?![\da-z])")


def dates_in(text: str, month_first: bool = False) -> Iterator[tuple[int, date]]:
    """Each date with where it starts. `month_first` settles one like 3/4/2024."""
    for year in _A_YEAR.finditer(text):
        earliest = max(0, year.start() - 26)
        forms = (form.search(text, earliest, year.end()) for form in _ENDING_IN_A_YEAR)
        written = _YEAR_FIRST.match(text, year.start()) or next(filter(None, forms), None)
        if written and (day := _date(written, month_first)):
            yield written.start(), day


def date_in_url(url: str) -> date | None:
    written = _IN_A_URL.search(url.partition("?")[0])
    return _date(written, False) if written else None


def _date(written: re.Match[str], month_first: bool) -> date | None:
    day, name = int(written["day"]), written["month"].lower()
    month = int(name) if name.isdigit() else _MONTHS.get(name, 0)
    if written.groupdict().get("mark") in ("/", "-") and (month > 12 or (month_first and day <= 12)):
        day, month = month, day
    with suppress(ValueError):
        return date(int(written["year"]), month, day)
    return None
