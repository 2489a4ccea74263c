from datetime import datetime

import pytest

from crawlround.web.dates import iso_date, timestamp

FORMS = {
    "2024-03-05T14:30Z": [
        "2024-03-05T14:30:00.000Z",
        " 2024-03-05T15:30+01:00\n",
        "2024-03-05 14:30:00",
        "2024-03-05t14:30:00z",
        "2024-03-05 09:30:00 -0500",
        "2024-03-05 14:30:00 UTC",
        "2024/3/5 14:30",
        "20240305T143000Z",
        "Tue, 05 Mar 2024 14:30:00 GMT",
        "Tue, 5 Mar 24 09:30 EST",
        "Tuesday, 05-March-2024 20:00:00 +0530",
        "Tue, 05 Mar 2024 15:30:00 GMT+1",
        "Tue Mar  5 14:30:00 2024",
        "March 5th, 2024 2:30 PM",
        "05.03.2024 14:30",
        "1709649000",
        "1709649000000",
    ],
    "2024-03-01T00:00Z": ["2024-03-01", "2024-03", "2024-3-1", "1 Mar 2024", "Mar. 1, 2024"],
    "2024-01-01T00:00Z": ["2024"],
}


@pytest.mark.parametrize(("meant", "text"), [(meant, text) for meant, texts in FORMS.items() for text in texts])
def test_usual_forms(meant, text):
    assert timestamp(text) == datetime.fromisoformat(meant).timestamp()


@pytest.mark.parametrize(
    "text", ["", "soon", "0000-00-00", "0001-01-01T00:00:00", "1970-01-01", "2024-13-45", "5 Foo 24"]
)
def test_no_date(text):
    assert timestamp(text) is None


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("1953/4/25", "1953-04-25"),
        ("2024-03-01T00:00:00", "2024-03-01T00:00:00"),
        ("1 March 2024 09:30", "2024-03-01T09:30:00"),
        ("Fri, 01 Mar 2024 09:30:00 EST", "2024-03-01T09:30:00-05:00"),
        ("2024-03", None),
    ],
)
def test_an_iso_date_says_no_more_than_the_text(text, iso):
    assert iso_date(text) == iso
