import pytest

from crawlround.dashboard import formats
from crawlround.dashboard.charts import round_charts


def test_bars_are_stacked_under_a_round_ceiling():
    rounds = [
        {"round": 1, "committed_at": 0.0, "outcomes": {"ok": 100, "unchanged": 260}},
        {"round": 2, "committed_at": 0.0},
    ]
    charts = {chart.title: chart for chart in round_charts(rounds, 1)}
    pages = charts["Pages fetched"]
    assert (pages.ceiling, pages.latest) == ("400", "0")
    assert [column.bars for column in pages.columns] == [[("blue", 75, 25), ("teal", 10, 65)], []]
    assert charts["DNS hit rate"].latest == charts["Fetch rate"].latest == formats.NOTHING


@pytest.mark.parametrize(("requests", "seconds", "rate"), [(1, 0.08, "–"), (2, 2.0, "0.5"), (11, 20.0, "0.5")])
def test_the_fetch_rate_of_one_host_never_exceeds_its_delay(requests, seconds, rate):
    figures = {"round": 1, "committed_at": 0.0, "requests": requests, "seconds": {"fetch": seconds}}
    assert {chart.title: chart.latest for chart in round_charts([figures], 2)}["Fetch rate"] == rate


def test_the_share_on_topic_is_charted_only_with_a_focus():
    plain, focused = ({"round": 1, "committed_at": 0.0} | figures for figures in ({}, {"on_topic": 0.25}))
    assert "On topic" not in [chart.title for chart in round_charts([plain], 1)]
    assert {chart.title: chart.latest for chart in round_charts([plain, focused], 1)}["On topic"] == "25.0%"


def test_no_two_series_of_a_chart_share_a_colour():
    for chart in round_charts([{"round": 1, "committed_at": 0.0}], 1):
        assert len({colour for _, colour in chart.legend}) == len(chart.legend), chart.title


@pytest.mark.parametrize(
    ("format", "value", "text"),
    [
        (formats.number, 1234567, "1,234,567"),
        (formats.number, 12.345, "12.3"),
        (formats.percent, 1.0, "100%"),
        (formats.percent, 0.2197, "22.0%"),
        (formats.percent, 0.00000015, "0.000015%"),
        (formats.percent, None, formats.NOTHING),
        (formats.duration, 0.25, "0.25 s"),
        (formats.duration, 150, "2.5 min"),
        (formats.duration, 7 * 86400, "7 d"),
        (formats.prose, "Since 1970-01-01T00:01:30Z: `a <b>`", "Since 1970-01-01 00:01 UTC: <code>a &lt;b&gt;</code>"),
        (formats.moment, 90.0, "1970-01-01 00:01 UTC"),
    ],
)
def test_formats(format, value, text):
    assert format(value) == text
