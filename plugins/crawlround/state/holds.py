"""Doubt before deletion: decides which removals wait for a second look, or for `confirm`.

Both kinds of hold write the table `withheld`, from which the next state takes its `held_` columns.
"""

from typing import Any

from crawlround.causes import Cause
from crawlround.config.safety import FEWEST_BY_RULES, FEWEST_OF_A_HOST
from crawlround.store.commits import Commit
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
_PAUSED = "LEFT JOIN (SELECT host AS paused FROM hosts WHERE paused_until > {now}) p ON host = paused"
_WAITS = "held_cause <> {Cause.OUT_OF_SCOPE} AND due > {now} AND paused IS NULL"
_DUE_NOW = "SELECT {state_except: due}, CASE WHEN {waits} THEN {now} ELSE due END AS due FROM state {join}"


def withhold_outcomes(context: StageContext) -> bool:
    """Takes doubtful removals out of what `parse` found, so that their pages stay as they were. True if any are."""
    plan, safety = context.plan, context.settings.safety
    if not (safety.hold and context.base.documents) or plan.confirmed is not None:
        return False
    values: dict[str, Any] = {"unit": "s.host", "fewest": FEWEST_OF_A_HOST}
    values["most"] = f"{literal(float(safety.max_removed))} * visited"
    if plan.kind == "replay":  # only a change of rules makes the archive read differently
        allowed = (safety.max_removed * context.base.documents - context.base.held) * (plan.share_reread or 1)
        values = {"unit": 0, "fewest": FEWEST_BY_RULES, "most": float(allowed)}
    values["replay"] = plan.kind == "replay"
    context.define("answered", _SQL["answered"], keep=True, any_held=context.base.held > 0, **values)
    if not context.rows("SELECT hash FROM answered LIMIT 1"):
        return False
    context.define(
        "compared", _SQL["compared"], keep=True, same_bits=_SAME_TEXT_BITS, unrelated_bits=_UNRELATED_BITS, **values
    )
    values |= {"recent": _RECENT_ANSWERS, "hold": float(safety.hold), "now": plan.started_at}
    if not context.write("withheld", _SQL["withheld"], **values):
        return False
    context.rewrite("page_outcomes", _SQL["outcomes_on_hold"])
    context.rewrite("new_edges", _WITHOUT_WITHHELD, source="new_edges", own="seq", key="source")
    context.rewrite("new_layouts", _WITHOUT_WITHHELD, source="new_layouts", own="hash", key="hash")
    return True


def count_notices(context: StageContext) -> int:
    """How many of a round's responses with status 200 were only an error or maintenance notice."""
    briefs = read_batches(context.files, context.paths("brief_pages"), ["is_error"])
    if context.paths("withheld") or any(batch["is_error"].true_count for batch in briefs):
        return int(context.rows(_SQL["notices"])[0]["n"])
    return 0


def has_held_answers(commit: Commit) -> bool:
    """Whether any page is held for what its site answered, so that another look could end the hold."""
    return commit.held > sum(hold["pages"] for hold in commit.holds if hold["cause"] == Cause.OUT_OF_SCOPE)


def make_held_pages_due(context: StageContext) -> None:
    if not has_held_answers(context.base):
        return
    now = context.plan.started_at
    paused = {"now": now, "join": filled_in(_PAUSED, {"now": now}), "waits": filled_in(_WAITS, {"now": now})}
    if context.rows("SELECT hash FROM state {join} WHERE {waits} LIMIT 1", **paused):
        context.rewrite("next_state", _DUE_NOW, **paused)
        context.fold_in()


def scope_holds(context: StageContext) -> tuple[int, int]:
    """How many pages a change of the scope has put on hold, and how many of those may now go."""
    if not context.base.held:
        return 0, 0
    query = "SELECT count(*) AS held, count_if({released}) AS free FROM state WHERE held_cause = {Cause.OUT_OF_SCOPE}"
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
        context.rewrite("refusals", _WITHOUT_WITHHELD, source="refusals", own="hash", key="hash")


def confirmed_sql(hosts: list[str] | None) -> str:
    """SQL for whether `confirm` was given for a row's host. An empty list stands for all of them."""
    return "true" if hosts == [] else among_hosts(hosts or [])


def _released(context: StageContext) -> str:
    plan, hold = context.plan, context.settings.safety.hold
    return filled_in(_RELEASED, {"hold": hold, "now": plan.started_at, "confirmed": confirmed_sql(plan.confirmed)})
