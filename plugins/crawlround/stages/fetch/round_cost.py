"""Estimates what one more round would cost, from this store's last round and from how this one began."""

import time

from crawlround.pipeline import FIRST, STAGES
from crawlround.stages.request import SMALL_ROUND
from crawlround.store.commits import Kind
from crawlround.work.context import StageContext

_LEAST = 0.3  # seconds
_IN_ONE_TASK = 1.0  # an embedded round of `more_rounds`
_WITH_A_LOGIN = 30.0  # each round fills in a login form anew, which a site should not see every few seconds
_LONGEST_START = 20.0  # a longer wait between two stages was an interruption, or a queue
_FIRST_STAGES_SHARE, _ITS_LEAST_SHARE = 1 / 3, 1 / 10  # of the cost; below the least, the engine has changed


def round_cost(context: StageContext) -> float:
    """Seconds between two fetches. Parsing is left out: the pages must be parsed however the rounds are cut."""
    settings, plan = context.settings, context.plan
    logs_in = any(site.login and site.login.form for site in settings.sites.values())
    # The rest of a DAG run's tasks must be paid for however long this fetch lasts.
    is_cheap = plan.run and plan.listed <= SMALL_ROUND and settings.has_embedded_small_rounds(plan.next_seq)
    return max(_WITH_A_LOGIN if logs_in else _LEAST, _IN_ONE_TASK if is_cheap else _measured(context))


def _measured(context: StageContext) -> float:
    planning = context.markers[FIRST.name].seconds
    counted = [stage.name for stage in STAGES.values() if not stage.sends_requests]
    earlier = _last_seconds(context)
    work = sum(earlier.get(name, 0.0) for name in counted if name != "parse") or planning / _FIRST_STAGES_SHARE
    # Under Airflow, each stage also waits for the scheduler and for its job to start, as this one has.
    start = min(max(time.time() - context.plan.started_at - planning, 0.0), _LONGEST_START)
    return min(work, planning / _ITS_LEAST_SHARE) + start * (len(counted) + 1)


def _last_seconds(context: StageContext) -> dict[str, float]:
    base = context.base
    commit = context.store.record(base.number - 1) if base.kind == Kind.COMPACTION else base
    return commit.figures["seconds"] if commit.kind == Kind.ROUND else {}
