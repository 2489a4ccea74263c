"""Doubt before deletion: decides which removals wait for a second look, or for `confirm`.

Both kinds of hold write the table `withheld`, from which the next state takes its `held_` columns.
"""

from typing import Any

from crawlround.config.safety import FEWEST_BY_RULES, FEWEST_OF_A_HOST
from crawlround.state.conditions import HELD, IS_OR_WAS_KEPT, MAY_SHOW_A_NOTICE
from crawlround.state.update import revisits_kept_pages
from crawlround.state.writer import apply_events
from crawlround.store.commits import Commit, Kind
from crawlround.store.parquet import read_batches
from crawlround.work.context import StageContext
from crawlround.work.queries import SqlFiles, among_hosts, filled_in, literal

_SQL = SqlFiles(__package__)
_SAME_TEXT_BITS, _UNRELATED_BITS = 6, 10  # of SimHash; unrelated pages of one site differ in about 20
_RECENT_ANSWERS = 20  # a round that visits fewer of a host's pages is judged together with the answers before it

_WITHOUT_WITHHELD = "SELECT * FROM {source} t WHERE NOT EXISTS (SELECT 1 FROM withheld w WHERE w.{own} = t.{key})"
_RELEASED = "coalesce(held_cause = {Cause.OUT_OF_SCOPE} AND (held_since + {hold} <= {now} OR {confirmed}), false)"
_LEAVING_THE_SCOPE = """
    SELECT s.seq, s.hash, s.host, v.cause, v.reason, NULL AS round, NULL AS simhash, true AS kept
    FROM state s JOIN refusals v ON s.hash = v.hash
    WHERE s.kept AND v.cause = {Cause.OUT_OF_SCOPE} AND NOT {released} AND {chosen}"""
_HOSTS_WITH_HOLDS = "SELECT host FROM tallies WHERE held_cause IS NOT NULL GROUP BY host HAVING sum(urls) > 0"
_LOOK_AGAIN = """
    SELECT *, host NOT IN (SELECT host FROM hosts WHERE paused_until > {now}) AS on_{Event.LOOK_AGAIN}
    FROM held_state"""
_COMPARED_PAGES = """
    SELECT host, hash FROM answered WHERE differs
    UNION ALL
    SELECT host, hash FROM mentions
    WHERE url IN (SELECT location FROM round_outcomes WHERE http_status IN (301, 308))"""
_DOUBTED_HOSTS = (
    "SELECT DISTINCT host FROM compared WHERE (leaves OR may_be_notice OR is_surely_notice) AND visited < {recent}"
)
_HOSTS_WITH_ERRORS = "SELECT DISTINCT host FROM new_pages WHERE hash IN (SELECT hash FROM brief_pages WHERE is_error)"


def withhold_outcomes(context: StageContext) -> bool:
    """Takes doubtful removals out of what `parse` found, so that their pages stay as they were. True if any are."""
    plan, safety = context.plan, context.settings.safety
    if not (safety.hold and context.base.documents) or plan.confirmed is not None:
        return False
    if not (context.base.held or revisits_kept_pages(context)):
        return False
    values: dict[str, Any] = {"unit": "s.host", "fewest": FEWEST_OF_A_HOST}
    values["most"] = f"{literal(float(safety.max_removed))} * visited"
    if plan.kind == Kind.REPLAY:  # only a change of rules makes the archive read differently
        allowed = (safety.max_removed * context.base.documents - context.base.held) * (plan.share_reread or 1)
        values = {"unit": 0, "fewest": FEWEST_BY_RULES, "most": float(allowed)}
    values["replay"] = plan.kind == Kind.REPLAY
    if not context.write("answered", _SQL["answered"], any_held=context.base.held > 0, **values):
        return False
    context.write("some_urls", _COMPARED_PAGES)
    context.look_up("known_pages", "pages", context.keys_of("some_urls"))
    context.look_up("neighbours", "state", context.hosts_of("answered", condition=MAY_SHOW_A_NOTICE))
    context.define(
        "compared", _SQL["compared"], keep=True, same_bits=_SAME_TEXT_BITS, unrelated_bits=_UNRELATED_BITS, **values
    )
    context.write("some_hosts", _DOUBTED_HOSTS, recent=_RECENT_ANSWERS)
    context.look_up("neighbours", "state", context.hosts_of("some_hosts", condition=IS_OR_WAS_KEPT))
    values |= {"recent": _RECENT_ANSWERS, "hold": float(safety.hold), "now": plan.started_at}
    if not context.write("withheld", _SQL["withheld"], **values):
        return False
    context.write("page_outcomes", _SQL["outcomes_on_hold"])
    context.write("new_edges", _WITHOUT_WITHHELD, source="new_edges", own="seq", key="source")
    context.write("new_layouts", _WITHOUT_WITHHELD, source="new_layouts", own="hash", key="hash")
    return True


def count_notices(context: StageContext) -> int:
    """How many of a round's responses with status 200 were only an error or maintenance notice."""
    briefs = read_batches(context.files, context.paths("brief_pages"), ["is_error"])
    if context.paths("withheld") or any(batch["is_error"].true_count for batch in briefs):
        context.write("some_hosts", _HOSTS_WITH_ERRORS)
        context.look_up("neighbours", "state", context.hosts_of("some_hosts", condition=IS_OR_WAS_KEPT))
        return int(context.rows(_SQL["notices"])[0]["n"])
    return 0


def has_held_answers(commit: Commit) -> bool:
    """Whether any page is held for what its site answered, so that another look could end the hold."""
    return commit.held > sum(hold["pages"] for hold in commit.holds if hold.get("is_by_edit"))


def look_up_held(context: StageContext) -> None:
    """Writes `held_state`."""
    context.write("some_hosts", _HOSTS_WITH_HOLDS)
    context.look_up("held_state", "state", context.hosts_of("some_hosts", condition=HELD))


def make_held_pages_due(context: StageContext) -> None:
    if has_held_answers(context.base):
        look_up_held(context)
        apply_events(context, _LOOK_AGAIN, now=context.plan.started_at)


def scope_holds(context: StageContext) -> tuple[int, int]:
    """How many pages a change of the scope has put on hold, and how many of those may now go."""
    if not context.base.held:
        return 0, 0
    look_up_held(context)
    query = (
        "SELECT count(*) AS held, count_if({released}) AS free FROM held_state WHERE held_cause = {Cause.OUT_OF_SCOPE}"
    )
    row = context.rows(query, released=_released(context))[0]
    return row["held"], int(row["free"] or 0)


def withhold_refusals(context: StageContext, is_new_scope: bool) -> None:
    """Takes kept pages out of `refusals` if they are too many. Only a new scope has those on hold counted afresh."""
    if not (context.paths("refusals") and context.base.documents):
        return
    released = _released(context)
    leaving = context.rows(f"SELECT count(*) AS n FROM ({_LEAVING_THE_SCOPE}) l", released=released, chosen="true")
    if context.settings.safety.holds_rule_change(leaving[0]["n"], context.base.documents):
        chosen = "true"
    elif context.base.held and not is_new_scope:
        chosen = "held_cause = v.cause"
    else:
        return
    if context.write("withheld", _LEAVING_THE_SCOPE, released=released, chosen=chosen):
        context.write("refusals", _WITHOUT_WITHHELD, source="refusals", own="hash", key="hash")


def confirmed_sql(hosts: list[str] | None) -> str:
    """SQL for whether `confirm` was given for a row's host. An empty list stands for all of them."""
    return "true" if hosts == [] else among_hosts(hosts or [])


def _released(context: StageContext) -> str:
    plan, hold = context.plan, context.settings.safety.hold
    return filled_in(_RELEASED, {"hold": hold, "now": plan.started_at, "confirmed": confirmed_sql(plan.confirmed)})
