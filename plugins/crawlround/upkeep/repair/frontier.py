"""Rebuilds `urls`, `hosts` and `state`, which no single file holds a second time."""

from crawlround.fetch.model import HostState
from crawlround.ids import text_id
from crawlround.stages.fetch.setup import host_row
from crawlround.state.transitions import recrawl_sql
from crawlround.state.writer import replace_state
from crawlround.store.parquet import count_rows, read_rows
from crawlround.store.schemas import STATE, URLS
from crawlround.web.urls import host_of
from crawlround.work.bundles import bundles
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles
from crawlround.work.task_writer import TaskWriter

_SQL = SqlFiles(__package__)
_OF_THE_LAST_ANSWER = ("etag", "last_modified", *(name for name in STATE.names if name.startswith("held_")))
_WITHOUT_HOST = """
    SELECT min(url) AS url FROM urls u WHERE NOT EXISTS (SELECT 1 FROM hosts h WHERE h.host = u.host) GROUP BY host"""


def rebuild_urls(context: StageContext) -> None:
    """Gathers their text from the other tables. They keep their order, and so their numbers if none is lost."""
    context.run_tasks(_list_targets, bundles(context.tables.get("links", {}).items()))
    rest = ", ".join(
        f"u.{name}" for name in URLS.names if name not in ("seq", "hash", "url", "host", "depth", "parent")
    )
    context.plan.next_seq = count_rows(context.files, context.write("next_urls", _SQL["urls"], rest=rest))
    context.fold_in()


def _list_targets(out: TaskWriter, paths: list[str]) -> None:
    seen: set[int] = set()
    for row in read_rows(out.files, paths, ["hash", "targets"]):
        for url in row["targets"]:
            if (key := text_id(url)) not in seen:
                seen.add(key)
                out["link_targets"].add({"hash": key, "url": url, "linked_from": row["hash"]})


def fill_hosts(context: StageContext) -> None:
    """A host that is missing starts as one that has never been asked."""
    context.add_rows("new_hosts", [host_row(HostState(host_of(row["url"]))) for row in context.rows(_WITHOUT_HOST)])
    context.fold_in()


def rebuild_state(context: StageContext, renumbered: bool) -> None:
    """`state` may be incomplete or out of date. The change feed says what the corpus is."""
    values: dict = recrawl_sql(context.settings)
    values["unless_outdated"] = ", ".join(
        f"CASE WHEN NOT coalesce(is_outdated, false) THEN {name} END AS {name}" for name in _OF_THE_LAST_ANSWER
    )
    replace_state(context, _SQL["state"], renumbered=renumbered, now=context.plan.started_at, **values)
