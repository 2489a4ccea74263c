"""Users' own strategies."""

from contextlib import closing

import pytest

from crawlround.config.model import Settings
from crawlround.engines.embedded import EmbeddedEngine
from crawlround.errors import UsageError
from crawlround.frontier.strategies import COLUMNS, Strategy
from crawlround.rounds.strategy_check import check_strategy
from crawlround.store.fs.local import LocalFiles


class Own(Strategy):
    order = ""


def check(monkeypatch, order, **settings):
    monkeypatch.setattr(Own, "order", order)
    check_strategy(Settings(seeds=["http://a.test/"], strategy=f"{__name__}.Own", **settings))


@pytest.mark.parametrize(
    ("order", "said"),
    [
        ("rnak DESC", "'rnak', which is no column. It can use url"),
        ("coalesce(dated, found) DESC", "'found'"),
        ('url LIKE "%.pdf"', "'%.pdf', which is no column"),
        ("rank DESC depth", "no valid ORDER BY"),
        ("lenght(url)", "lenght"),
    ],
)
def test_a_faulty_order_is_refused(monkeypatch, order, said):
    with pytest.raises(UsageError, match=said):
        check(monkeypatch, order)


def test_sound_orders_pass(monkeypatch):
    check(monkeypatch, f"url LIKE '%rnak%' DESC NULLS LAST, shiftright(Seq, 2), {', '.join(COLUMNS)}")
    check(monkeypatch, "xxhash64(url)", engine="spark")


def test_duckdb_sorts_nulls_as_spark_does(tmp_path):
    with closing(EmbeddedEngine(LocalFiles(str(tmp_path)))) as engine:
        query = "SELECT n FROM (SELECT explode(array(2, NULL, 1)) AS n) t ORDER BY n {}"
        assert [[row["n"] for row in engine.rows(query.format(way))] for way in ("ASC", "DESC")] == [
            [None, 1, 2],
            [2, 1, None],
        ]
