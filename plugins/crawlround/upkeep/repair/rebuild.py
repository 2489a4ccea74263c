"""The order in which tables are rebuilt, each from those before it."""

from collections import Counter
from collections.abc import Collection

from crawlround.housekeeping.upgrade import migrate_tables
from crawlround.state.content_rules import CONTENT
from crawlround.state.seed_list import read_seed_list
from crawlround.state.writer import replace_state
from crawlround.store.checksums import Listed
from crawlround.store.commits import Kind
from crawlround.store.parquet import count_rows, read_rows
from crawlround.store.schemas import CACHES, OUTCOMES
from crawlround.upkeep.repair import archive, frontier, tables
from crawlround.upkeep.repair.report import Report
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles

_SQL = SqlFiles(__package__)
# Without these in `applied`, the next run follows every stored link again, and judges every URL by today's rules.
_LINK_RULES = {"scope"}
_URL_RULES = {"scope", "roots", "seeds", "traps", "budget", "blocks"}
_UNLISTED = """
    SELECT round, count(DISTINCT warc) AS n FROM documents WHERE warc NOT IN (SELECT warc FROM warcs) GROUP BY round"""


def drop_files(context: StageContext, faulty: Collection[Listed]) -> None:
    """Leaves the context with sound files only, in today's format."""
    for table, sizes in context.base.without(file.path for file in faulty).tables.items():
        context.put(table, sizes)
    migrate_tables(context, context.base.format)


def mend_archive(context: StageContext, damaged: Collection[str], report: Report) -> None:
    """A damaged WARC file leaves the table `warcs`, and stays on disk for the records that can still be read."""
    rows = {row["warc"]: row for row in read_rows(context.files, context.paths("warcs"))}
    if "warcs" in damaged:
        rows = {row["warc"]: row for row in archive.on_disk(context.files, context.base.rounds)} | rows
    lost: Counter[int] = Counter()
    for fault in archive.check_warcs(context, {warc: row["size"] for warc, row in rows.items()}):
        report.found.append(fault.sentence)
        if fault.is_mended:
            report.mended.append(f"The index of {fault.warc} was written anew.")
        else:
            lost[rows.pop(fault.warc)["round"]] += 1
            report.lost.append(f"{fault.warc} cannot be rebuilt, and is no longer part of the archive.")
    if lost or "warcs" in damaged:
        context.add_rows("next_warcs", list(rows.values()))
        context.fold_in()
    if "history" in damaged:  # with it went the record of what retention has removed
        lost.update({row["round"]: row["n"] for row in context.rows(_UNLISTED)})
    if lost:
        context.figures["lost_warcs"] = [list(pair) for pair in sorted(lost.items())]


def rebuild_tables(context: StageContext, damaged: Collection[str], report: Report) -> None:
    """Ends by writing `round_outcomes`: the responses that must be parsed again."""
    tables.fill_from_older_commits(context, damaged, report)
    tables.fill_history(context)
    if "changes" in damaged:
        tables.fill_changes(context, report)
    read_seed_list(context.settings, context.files, context.paths("added_seeds"), []).hand_on(context)
    if "outcomes" in damaged:
        archive.write_archived_outcomes(context)
        rest = ", ".join(f"a.{name}" for name in OUTCOMES.names if name != "depth")
        if count := tables.add_missing(context, "outcomes", _SQL["outcomes"], rest=rest):
            report.mended.append(f"`outcomes` got {count:,} of its rows from the WARC files.")
    _rebuild_frontier(context, damaged, report)
    for table in sorted({*CACHES, "layouts", "sources"}.intersection(damaged)):
        report.mended.append(f"What `{table}` still lacks is learned again as the crawl goes on.")
    if "sources" in damaged:
        context.put("robots", {})  # sitemaps are looked for when robots.txt is read
    if "added_seeds" in damaged:
        report.lost.append("Seeds that were given to a single run may be lost. Those of the crawl file are not.")
    replace_state(
        context, _SQL["without_lost_pages"], now=context.plan.started_at, warcs_lost="lost_warcs" in context.figures
    )
    rest = ", ".join(name for name in OUTCOMES.names if name not in ("position", "depth"))
    context.write("round_outcomes", _SQL["to_parse"], split=True, rest=rest, links_lost="links" in damaged)


def _rebuild_frontier(context: StageContext, damaged: Collection[str], report: Report) -> None:
    base, plan = context.base, context.plan
    renumbered, forgotten = False, _LINK_RULES if "edges" in damaged else set()
    if base.kind == Kind.LOST or count_rows(context.files, context.paths("urls")) != base.next_seq:
        frontier.rebuild_urls(context)
        renumbered = base.kind == Kind.LOST or "state" in damaged or plan.next_seq != base.next_seq
        report.mended.append(f"`urls` was rebuilt from the other tables, with {plan.next_seq:,} URLs.")
    if renumbered:
        context.put("edges", {})
    if renumbered or "ranks" in damaged:  # without one of its files, outdated ranks would show
        context.put("ranks", {})
        report.mended.append("`ranks` is computed anew.")
    if renumbered or "state" in damaged:
        frontier.rebuild_state(context, renumbered)
        forgotten = _URL_RULES
        report.mended.append("`state` was rebuilt from the change feed and the recorded outcomes.")
    if renumbered or "edges" in damaged:
        report.mended.append("The next run follows the stored links again, for ranks and for URLs that still wait.")
    frontier.fill_hosts(context)
    plan.applied = {name: value for name, value in base.applied.items() if name not in forgotten}
    if "state" in damaged and base.to_reread:  # which pages those were is not known any more
        plan.applied[CONTENT] = 0
