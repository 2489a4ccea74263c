"""Makes pages due now, to be fetched without validators."""

import time

from crawlround.ids import text_id
from crawlround.state.commit import commit_work
from crawlround.state.writer import apply_events
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.commits import Commit, Kind
from crawlround.store.selection import Numbers, Wanted
from crawlround.web.urls import host_of
from crawlround.work.context import StageContext
from crawlround.work.plan import Plan
from crawlround.work.queries import among_hosts, filled_in

_MAY_BE_ASKED = "status <> 'skipped' AND held_cause IS DISTINCT FROM {Cause.OUT_OF_SCOPE}"
_PAGES = "SELECT *, {chosen} AS on_{Event.REFETCH} FROM touched"
_SOURCES = """
    SELECT {sources_except: due, etag, last_modified}, CASE WHEN {chosen} THEN {now} ELSE due END AS due,
        CASE WHEN NOT {chosen} THEN etag END AS etag, CASE WHEN NOT {chosen} THEN last_modified END AS last_modified
    FROM sources"""


def make_due(context: StageContext, urls: list[str], hosts: list[str], everything: bool) -> Commit | None:
    """Commits the change, unless no page, sitemap or feed that may be asked for was named."""
    base, now = context.base, time.time()
    context.plan = Plan(Kind.REFETCH, base.rounds, now, base.next_seq, base.applied)
    by_url = f"hash IN ({', '.join(str(text_id(url)) for url in urls)})" if urls else "false"
    named = f"(({everything} OR {by_url} OR {among_hosts(hosts)}) AND NOT {among_hosts(blocked_hosts(context.files))})"
    pages = f"({named} AND status <> 'source' AND {filled_in(_MAY_BE_ASKED, {})})"
    by_host = Numbers([text_id(host) for host in (*hosts, *map(host_of, urls))])
    context.look_up("touched", "state", Wanted(None if everything else by_host))
    counts = {
        name: context.rows(f"SELECT count(*) AS n FROM {table} WHERE {chosen}")[0]["n"]
        for name, table, chosen in (("pages", "touched", pages), ("sources", "sources", named))
    }
    if not any(counts.values()):
        return None
    apply_events(context, _PAGES, chosen=pages, now=now)
    context.write("next_sources", _SOURCES, chosen=named, now=now)
    context.figures["made_due"] = counts
    return commit_work(context)
