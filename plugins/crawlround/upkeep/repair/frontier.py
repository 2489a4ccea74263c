"""Rebuilds `urls`, `hosts` and `state`, which no single file holds a second time."""

from functools import partial

from crawlround.frontier.discovery import describe_host
from crawlround.ids import text_id
from crawlround.state.transitions import recrawl_sql
from crawlround.state.writer import replace_state
from crawlround.store.commits import Tables
from crawlround.store.parquet import TableWriter, count_rows, read_rows
from crawlround.store.schemas import LONG, STATE, TEXT, URLS, columns
from crawlround.upkeep.repair.tables import add_rows
from crawlround.web.urls import host_of
from crawlround.work.attempts import AttemptPaths
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
_LINKED = columns(hash=LONG, url=TEXT, linked_from=LONG)
_OF_THE_LAST_ANSWER = ("etag", "last_modified", *(name for name in STATE.names if name.startswith("held_")))
_WITHOUT_HOST = """
    SELECT min(url) AS url FROM urls u WHERE NOT EXISTS (SELECT 1 FROM hosts h WHERE h.host = u.host) GROUP BY host"""


def rebuild_urls(context: StageContext) -> None:
    """Gathers their text from the other tables. They keep their order, and so their numbers if none is lost."""
    tasks = list(enumerate(bundles(context.tables.get("links", {}).items())))
    results = context.engine.map(partial(_list_targets, context.attempt), tasks)
    context.engine.table("linked", {p: size for tables in results for p, size in tables["linked"].items()}, _LINKED)
    rest = ", ".join(
        f"u.{name}" for name in URLS.names if name not in ("seq", "hash", "url", "host", "depth", "parent")
    )
    context.plan.next_seq = count_rows(context.files, context.write("next_urls", _SQL["urls"], rest=rest))
    context.fold_in()


def _list_targets(attempt: AttemptPaths, task: tuple[int, list[str]]) -> Tables:
    number, paths = task
    seen: set[int] = set()
    with TableWriter(attempt.files, attempt.path("linked", number), _LINKED) as writer:
        for row in read_rows(attempt.files, paths, ["hash", "targets"]):
            for url in row["targets"]:
                if (key := text_id(url)) not in seen:
                    seen.add(key)
                    writer.add({"hash": key, "url": url, "linked_from": row["hash"]})
    return {"linked": writer.written}


def fill_hosts(context: StageContext) -> None:
    """A host that is missing starts as one that has never been asked."""
    hosts = (describe_host(host_of(row["url"])) for row in context.rows(_WITHOUT_HOST))
    unasked = dict.fromkeys(("last_at", "paused_until", "failures", "crawl_delay"), 0)
    add_rows(context, "hosts", [dict(zip(("host", "name", "domain"), host, strict=True)) | unasked for host in hosts])


def rebuild_state(context: StageContext, renumbered: bool) -> None:
    """`state` may be incomplete or out of date. The change feed says what the corpus is."""
    values: dict = recrawl_sql(context.settings)
    values["unless_outdated"] = ", ".join(
        f"CASE WHEN NOT coalesce(is_outdated, false) THEN {name} END AS {name}" for name in _OF_THE_LAST_ANSWER
    )
    replace_state(context, _SQL["state"], renumbered=renumbered, now=context.plan.started_at, **values)
