"""Brings the state in line with changed seeds and rules, before a round is chosen from it."""

from functools import partial

from crawlround.config.model import Traps
from crawlround.frontier.admission import refusal
from crawlround.frontier.discovery import Parent, place_of
from crawlround.frontier.focus.examples import example_urls
from crawlround.frontier.scope import Scope
from crawlround.stages.pagerank.full import rank_graph
from crawlround.stages.parse.link_writer import LinkWriter
from crawlround.state.budgets import keep_budgets
from crawlround.state.content_rules import CONTENT, content_changed_sql
from crawlround.state.holds import scope_holds, withhold_refusals
from crawlround.state.queue import drop_queue
from crawlround.state.rules import FOCUS, Rules, per_site
from crawlround.state.transitions import recrawl_sql
from crawlround.state.update import (
    STALE_DEPTHS,
    apply_with_links,
    depths_fell,
    number_new_urls,
    write_changes,
    write_edges,
    write_next_hosts,
)
from crawlround.store.commits import Tables
from crawlround.store.parquet import read_rows
from crawlround.work.attempts import AttemptPaths
from crawlround.work.context import StageContext, by_part
from crawlround.work.plan import Plan
from crawlround.work.queries import SqlFiles, among_hosts
from crawlround.work.task_writer import TaskWriter

_SQL = SqlFiles(__package__)
_SEEDS_AT_A_TIME = 100_000
# Passing shorter paths on reads every link, so a large crawl with work to do does it only now and then.
_LARGE_CRAWL, _DEPTHS_EVERY = 20_000, 20  # URLs; rounds
_KNOWN = """
    SELECT s.hash, u.url, CASE WHEN n.seed_hash IS NULL THEN s.depth ELSE 0 END AS depth, shiftright(s.seq, 18) AS part
    FROM state s JOIN urls u ON s.seq = u.seq LEFT JOIN (SELECT hash AS seed_hash FROM seeds) n ON s.hash = n.seed_hash
"""
_LIVE_LINKS = """
    SELECT l.*, s.seq, s.depth, shiftright(s.seq, 15) AS part
    FROM links l JOIN state s ON l.hash = s.hash AND l.version = s.version
    WHERE NOT EXISTS (SELECT 1 FROM refusals v WHERE v.hash = l.hash AND v.cause = {Cause.OUT_OF_SCOPE})
"""


def refresh(context: StageContext, plan: Plan, rules: Rules) -> None:
    base = context.base
    changed = {name: base.applied.get(name) != value for name, value in rules.applied.items()}
    changed[FOCUS] = base.applied.get(FOCUS) != rules.applied.get(FOCUS)
    deepen = STALE_DEPTHS in base.applied
    held, released = scope_holds(context)
    changed[CONTENT] = content_changed_sql(base.applied, rules.applied) != "false"
    if not (any(changed.values()) or rules.seed_list.new_extra_seeds or released):
        if not deepen:
            return
        has_work = base.next_due is not None and base.next_due <= plan.started_at
        if has_work and base.next_seq > _LARGE_CRAWL and base.rounds % _DEPTHS_EVERY:
            plan.applied = base.applied
            return
    deepen = deepen or held > 0  # which has all URLs judged again, and so those on hold
    reshaped = deepen or changed["scope"] or changed["roots"]
    context.add_rows("new_added_seeds", [{"url": url} for url in rules.seed_list.new_extra_seeds])
    while _apply(context, plan, rules, changed, deepen):
        changed, deepen, reshaped = dict.fromkeys(changed, False), True, True
    if reshaped and context.paths("ranks"):
        drop_queue(context)
        rank_graph(context, plan.next_seq, but_new_seeds=True)
        context.fold_in()
    if FOCUS in base.applied | rules.applied:
        from crawlround.stages.focus.relevance import apply_focus  # other crawls need not load a stemmer

        apply_focus(context)


def _apply(context: StageContext, plan: Plan, rules: Rules, changed: dict[str, bool], deepen: bool) -> bool:
    """One pass. With `deepen`, it takes shorter paths one link further. Returns whether another is needed."""
    new_scope = changed["scope"] or changed["roots"]
    rescope = new_scope or deepen
    traps = context.settings.traps
    if context.paths("state") and (rescope or changed["traps"]):
        known = context.write("known", _KNOWN, split=True)
        context.run_tasks(partial(_judge, rules.scope, traps if changed["traps"] else None), by_part(known).values())
    if context.paths("links") and rescope:
        links = by_part(context.write("live_links", _LIVE_LINKS, split=True))
        context.add(
            context.engine.map(partial(_follow_again, context.attempt, rules.scope, traps), list(links.items()))
        )
    withhold_refusals(context, new_scope)
    if changed["seeds"] or new_scope:
        _offer_seeds(context, rules)
    plan.next_seq += number_new_urls(context, plan.next_seq, "state")
    if context.paths("live_links"):
        write_edges(context, "next_edges", "SELECT hash, version FROM outlinks", "state")

    flags = {f"{name}_changed": value for name, value in changed.items()} | {"scope_changed": rescope}
    values: dict = flags | {"blocked": among_hosts(rules.blocked), "now": plan.started_at}
    values["may_render"] = per_site(context.settings, lambda site: site.render.when != "never", "BOOLEAN")
    values["has_login"] = among_hosts([host for host, site in context.settings.sites.items() if site.login])
    values["content_changed"] = changed[CONTENT] and content_changed_sql(context.base.applied, rules.applied)
    apply_with_links(context, _SQL["rule_events"], "state", round_number=context.base.rounds, **values)
    if context.paths("refusals"):
        write_changes(context, "SELECT hash, url FROM refusals")
    fell = depths_fell(context)
    keep_budgets(context)
    if context.paths("discovered") or changed["access"]:
        write_next_hosts(context, access_changed=changed["access"])
    if context.paths("sources"):
        read_again = changed["scope"] or changed["access"] or changed["sitemaps"]
        values["after"] = recrawl_sql(context.settings)["after"]
        enabled, values["scope_changed"] = context.settings.sitemaps.enabled, new_scope
        context.write("next_sources", _SQL["sources_after_rules"], read_again=read_again, enabled=enabled, **values)
    if changed["access"]:
        context.put("next_dns", {})
    if changed["sitemaps"]:
        context.put("next_robots", {})  # sitemaps are looked for when robots.txt is read
    context.figures["changes_files"] = context.figures.get("changes_files", []) + context.paths("new_changes")
    context.fold_in()
    for table in ("known", "refusals", "withheld", "live_links", "found", "outlinks", "mentions", "discovered"):
        context.put(table, {})
    return fell


def _offer_seeds(context: StageContext, rules: Rules) -> None:
    with LinkWriter(context.attempt, "seeds", rules.scope, context.settings.traps) as out:
        for start in range(0, len(rules.seeds), _SEEDS_AT_A_TIME):
            admitted = []
            for url in rules.seeds[start : start + _SEEDS_AT_A_TIME]:
                if outside := rules.scope.refusal(url, 0):
                    context.warnings.append(f"The seed {url} is {outside}.")
                else:
                    out.found.vouch_for(url)
                    admitted.append(url)
            out.found.add(Parent(None, place_of(start // _SEEDS_AT_A_TIME), 0), admitted)
            out.flush()
        out.found.add(Parent(None, place_of(0), 0), example_urls(context.settings))
    context.add([out.written])


def _judge(scope: Scope, traps: Traps | None, out: TaskWriter, paths: list[str]) -> None:
    for row in read_rows(out.files, paths):
        if reason := refusal(row["url"], row["depth"], scope, traps):
            out["refusals"].add(
                {"hash": row["hash"], "url": row["url"], "cause": reason.cause, "reason": reason.message}
            )


def _follow_again(attempt: AttemptPaths, scope: Scope, traps: Traps, task: tuple[int, list[str]]) -> Tables:
    part, paths = task
    with LinkWriter(attempt, part, scope, traps) as writer:
        for row in read_rows(attempt.files, paths):
            place = place_of(row["seq"] + 1024)  # after the seeds
            parent = Parent(row["source"], place, row["depth"] + (not row["redirect"]), is_redirect=row["redirect"])
            writer.page(row["hash"], row["version"], parent, row["targets"], row["nofollow"])
    return writer.written
