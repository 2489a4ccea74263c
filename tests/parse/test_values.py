import random
from datetime import date, timedelta

import pytest
from babel.dates import format_date
from babel.numbers import format_currency, format_decimal

from crawlround.parse.values.dates import read_date
from crawlround.parse.values.numbers import read_number

LANGUAGES = "en en-GB en-IN de de-CH fr es it pt-BR nl sv nb da fi pl cs hu ru uk tr el ja zh ko hi id vi ar".split()  # noqa: SIM905


@pytest.mark.parametrize(
    ("text", "language", "number"),
    [
        ("€1.010,50", "de", 1010.5),
        ("1.010", "de", 1010),
        ("1.010", "en", 1.01),
        ("1,010", "de", 1.01),
        ("1,010", None, 1010),
        ("1,010", "xx-unknown", 1010),
        ("1.010,50", "en", 1010.5),
        ("$1,010.50", "de", 1010.5),
        ("19.90", "de", 19.9),
        ("0.125", "de", 0.125),
        ("1.234.567", "en", 1234567),
        ("1 010,500", "en", 1010.5),
        ("CHF 1'010.–", "de-CH", 1010),
        ("ab 19,- €", "de", 19),
        ("19€90", "fr", 19.9),
        ("Rs.1,23,456.50", "en-IN", 123456.5),
        ("١٬٠١٠٫٥", "ar", 1010.5),
        ("１，０１０円", "ja", 1010),
        ("−5 °C", "en", -5),
        ("-$5.25", "en", -5.25),
        ("SKU-123", "en", 123),
        ("Size - 5", "en", 5),
        ("$.99", "en", 0.99),
        ("4.5 out of 5.", "en", 4.5),
        ("2 for $15", "en", 15),
        ("2 $15", "en", 15),
        ("6 x 1,5 l: 3,99 €", "de", 3.99),
        ("1.2k stars", "en", 1200),
        ("$3 million", "en", 3_000_000),
        ("3,5 Mio. €", "de", 3_500_000),
        ("1万2000円", "ja", 12000),
        ("3000 K", "en", 3000),
        ("5MB", "en", 5),
        ("1½ cups", "en", 1.5),
        ("1.5e3", "en", 1500),
        ("Sold out", "en", None),
        ("1.2.3", "en", None),
        ("3.4.2026", "de", None),
        ("1,2,3.4", "en", None),
        ("9" * 400, "en", None),
    ],
)
def test_numbers(text, language, number):
    assert read_number(text, language) == number


@pytest.mark.parametrize(
    ("text", "language", "day"),
    [
        ("Stand: 3. März 2026", "de", "2026-03-03"),
        ("Posted on March 3rd, 2026 by Ann", "en", "2026-03-03"),
        ("12 replies · 3 Mar 2026 · 5 min read", "en", "2026-03-03"),
        ("March 3, 2026 at 5 pm", "en", "2026-03-03T17:00:00"),
        ("March 3, 2026", "de", "2026-03-03"),
        ("le 1er avril 2026 à 14h30", "fr", "2026-04-01T14:30:00"),
        ("3/4/2026", "en", "2026-03-04"),
        ("3/4/2026", "en-GB", "2026-04-03"),
        ("3/4/26", "fr", "2026-04-03"),
        ("13/4/2026", "en", "2026-04-13"),
        ("03.04.2026, 14:30 Uhr", "de", "2026-04-03T14:30:00"),
        ("03.04.2026 - 05.04.2026", "en", "2026-04-03"),
        ("2026-04-03", "de", "2026-04-03"),
        ("2026/4/3", "fr", "2026-04-03"),
        ("20260403", "de", "2026-04-03"),
        ("2026-04-03T14:30:00.5Z", "de", "2026-04-03T14:30:00+00:00"),
        ("2026-04-03 2:30 PM", "en", "2026-04-03T14:30:00"),
        ("Fri, 03 Apr 2026 14:30:00 +0200", "en", "2026-04-03T14:30:00+02:00"),
        ("1775226600", "en", "2026-04-03T14:30:00+00:00"),
        ("更新日：2026年4月3日(金)", "ja", "2026-04-03"),
        ("2 hours ago", "en", None),
        ("yesterday", "en", None),
        ("March 2026", "en", None),
        ("March 3", "en", None),
        ("2026", "en", None),
        ("31.02.2026", "de", None),
        ("2026-13-01", "en", None),
        ("2026-02-30", "en", None),
    ],
)
def test_dates(text, language, day):
    assert read_date(text, language) == day


@pytest.mark.parametrize("language", LANGUAGES)
def test_what_a_language_writes_is_read_back(language):
    chance, locale = random.Random(language), language.replace("-", "_")
    for _ in range(20):
        whole = chance.randrange(-(10 ** chance.randrange(1, 10)), 10 ** chance.randrange(1, 10))
        for number in (whole, whole / 100, whole / 1000):
            assert read_number(format_decimal(number, locale=locale), language) == number
        price = abs(whole) / 100
        assert read_number(format_currency(price, "EUR", locale=locale), language) == price
    for form in ("short", "medium", "long", "full"):
        day = date(2001, 1, 1) + timedelta(chance.randrange(12_000))
        written = format_date(day, form, locale=locale)
        assert read_date(written, language) == day.isoformat(), written
