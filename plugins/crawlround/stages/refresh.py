"""Brings the state in line with changed seeds and rules, before a round is chosen from it."""

from dataclasses import dataclass
from functools import partial

from crawlround.config.model import Traps
from crawlround.frontier.discovery import Discoveries, Parent, place_of
from crawlround.frontier.scope import Scope
from crawlround.frontier.traps import trap
from crawlround.stages.frontier_update import STALE_DEPTHS, depths_fell, number_new_urls, write_next_state
from crawlround.stages.link_writer import LinkWriter, followed
from crawlround.stages.pagerank import pagerank
from crawlround.stages.rules import Rules, among_hosts, recrawl_sql
from crawlround.stages.tables import FOUND, SCHEMAS, VERDICTS
from crawlround.stages.work import Places, Plan, Step, by_part
from crawlround.store.commits import Tables
from crawlround.store.parquet import TableWriter, read_rows, write_rows

_SEEDS_AT_A_TIME = 100_000
# Passing shorter paths on reads every link, so a large crawl with work to do does it only now and then.
_LARGE_CRAWL, _DEPTHS_EVERY = 20_000, 20  # URLs; rounds
# A seed that has just been added stays without a rank, which puts it first.
_RANKED = """
    SELECT {columns}, CASE WHEN NOT (s.seed AND s.rank IS NULL AND s.status = 'queued') THEN r.rank END AS rank
    FROM state s LEFT JOIN ranks r ON s.seq = r.seq
"""
_KNOWN = "SELECT s.hash, u.url, {depth} AS depth, s.seq >> 18 AS part FROM state s JOIN urls u ON s.seq = u.seq {join}"
_LIVE_LINKS = """
    SELECT l.*, s.seq, s.depth, s.seq >> 15 AS part
    FROM links l JOIN state s ON l.hash = s.hash AND l.version = s.version
    WHERE NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.hash = l.hash AND v.reason LIKE 'out of scope%')
"""
_RANK_LEFT = """(
    SELECT sum(rank) FROM state s
    WHERE NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.hash = s.hash AND v.reason LIKE 'out of scope%')
)"""


@dataclass
class _Job:
    places: Places
    scope: Scope
    traps: Traps
    judge_traps: bool


def refresh(step: Step, plan: Plan, rules: Rules) -> None:
    base = step.base
    changed = {name: base.applied.get(name) != value for name, value in rules.applied.items()}
    deepen = STALE_DEPTHS in base.applied
    if not (any(changed.values()) or rules.new_extra_seeds):
        if not deepen:
            return
        has_work = base.next_due is not None and base.next_due <= plan.started_at
        if has_work and base.next_seq > _LARGE_CRAWL and base.rounds % _DEPTHS_EVERY:
            plan.applied = base.applied
            return
    reshaped = deepen or changed["scope"] or changed["roots"]
    extra = [{"url": url} for url in rules.new_extra_seeds]
    path = step.places.path("new_added_seeds", "extra")
    step.put("new_added_seeds", write_rows(step.files, path, SCHEMAS["added_seeds"], extra))
    while _apply(step, plan, rules, changed, deepen):
        changed, deepen, reshaped = dict.fromkeys(changed, False), True, True
    if reshaped and step.paths("edges"):
        _rank_again(step)


def _rank_again(step: Step) -> None:
    pagerank(step)
    if step.paths("ranks"):
        columns = ", ".join(f"s.{name}" for name in SCHEMAS["state"].names if name != "rank")
        step.write("next_state", _RANKED, columns=columns)
    step.fold_in()
    for table in ("ranks", "outside"):
        step.put(table, {})


def _apply(step: Step, plan: Plan, rules: Rules, changed: dict[str, bool], deepen: bool) -> bool:
    """One pass. With `deepen`, it takes shorter paths one link further. Returns whether another is needed."""
    new_scope = changed["scope"] or changed["roots"]
    rescope = new_scope or deepen
    job = _Job(step.places, rules.scope, step.settings.traps, changed["traps"])
    if step.paths("state") and (rescope or changed["traps"]):
        join = "LEFT JOIN (SELECT hash AS seed_hash FROM seeds) n ON s.hash = n.seed_hash"
        depth = "CASE WHEN n.seed_hash IS NULL THEN s.depth ELSE 0 END"
        known = step.write("known", _KNOWN, split=True, depth=depth, join=join)
        step.add(step.engine.map(partial(_judge, job), list(by_part(known).items())))
    if step.paths("links") and rescope:
        links = step.write("live_links", _LIVE_LINKS, split=True)
        step.add(step.engine.map(partial(_follow_again, job), list(by_part(links).items())))
    if changed["seeds"] or new_scope:
        _offer_seeds(step, rules)
    plan.next_seq += number_new_urls(step, plan.next_seq)
    if step.paths("live_links"):
        step.write("next_edges", "edges", pages="SELECT hash, version FROM outlinks")

    flags = {f"{name}_changed": value for name, value in changed.items()} | {"scope_changed": rescope}
    values: dict = flags | recrawl_sql(step.settings) | {"blocked": among_hosts(rules.blocked), "now": plan.started_at}
    values["rank_left"] = _RANK_LEFT if step.paths("verdicts") else 1
    values["has_login"] = among_hosts([host for host, site in step.settings.sites.items() if site.login])
    write_next_state(step, "after_rules", "verdicts", round_number=step.base.rounds, **values)
    fell = depths_fell(step)
    if step.paths("arrivals") or changed["access"]:
        step.write("next_hosts", access_changed=changed["access"])
    if step.paths("sources"):
        read_again = changed["scope"] or changed["access"] or changed["sitemaps"]
        enabled, values["scope_changed"] = step.settings.sitemaps.enabled, new_scope
        step.write("next_sources", "sources_after_rules", read_again=read_again, enabled=enabled, **values)
    if changed["access"]:
        step.put("next_dns", {})
    if changed["sitemaps"]:
        step.put("next_robots", {})  # sitemaps are looked for when robots.txt is read
    step.figures["changes_files"] = step.figures.get("changes_files", []) + step.paths("new_changes")
    step.fold_in()
    for table in ("known", "verdicts", "live_links", "found", "outlinks", "mentions", "arrivals"):
        step.put(table, {})
    return fell


def _offer_seeds(step: Step, rules: Rules) -> None:
    with TableWriter(step.files, step.places.path("found", "seeds"), FOUND) as writer:
        for start in range(0, len(rules.seeds), _SEEDS_AT_A_TIME):
            found = Discoveries(rules.scope, step.settings.traps)
            admitted = []
            for url in rules.seeds[start : start + _SEEDS_AT_A_TIME]:
                if refusal := rules.scope.refusal(url, 0):
                    step.warnings.append(f"The seed {url} is {refusal}.")
                else:
                    found.vouch_for(url)
                    admitted.append(url)
            found.add(Parent(None, place_of(start // _SEEDS_AT_A_TIME), 0), admitted)
            for row in found.rows():
                writer.add(row)
    step.add([{"found": writer.written}])


def _judge(job: _Job, task: tuple[int, list[str]]) -> Tables:
    part, paths = task
    with TableWriter(job.places.files, job.places.path("verdicts", part), VERDICTS) as writer:
        for row in read_rows(job.places.files, paths):
            reason = job.scope.refusal(row["url"], row["depth"])
            if not reason and job.judge_traps and row["depth"]:
                reason = trap(row["url"], None, job.traps)
            if reason:
                writer.add((row["hash"], row["url"], reason))
    return {"verdicts": writer.written}


def _follow_again(job: _Job, task: tuple[int, list[str]]) -> Tables:
    part, paths = task
    with LinkWriter(job.places, part, job.scope, job.traps) as writer:
        for row in read_rows(
            job.places.files, paths, [name for name in SCHEMAS["live_links"].names if name != "anchors"]
        ):
            place = place_of(row["seq"] + 1024)  # after the seeds
            parent = Parent(row["source"], place, row["depth"] + (not row["redirect"]), is_redirect=row["redirect"])
            writer.page(row["hash"], row["version"], parent, followed(row["targets"], row["nofollow"]))
    return writer.written
