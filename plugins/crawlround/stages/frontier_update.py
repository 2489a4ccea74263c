"""Steps shared by a round and a change of rules: number the new URLs, and write the next state."""

from crawlround.frontier.discovery import walk_sql
from crawlround.stages.rules import budget_sql
from crawlround.stages.work import Step
from crawlround.store.parquet import count_rows


def number_new_urls(step: Step, next_seq: int) -> int:
    """From `found`, writes `mentions` (every URL in it, with its seq) and `arrivals` (the new ones). Counts those."""
    if not step.paths("found"):
        return 0
    step.write("mentions", next_seq=next_seq)
    traps = step.settings.traps
    step.write("arrivals", max_chain=traps.max_chain, max_variants=traps.max_variants)
    return count_rows(step.files, step.paths("arrivals"))


def write_next_state(step: Step, query: str, touched: str, *, round_number: int, now: float, **values: object) -> None:
    """`query` gives the next rows from `joined`. `touched` has the hash and url of all whose document can change."""
    step.define("joined", now=now, walk=walk_sql(round_number, "m.place"))
    step.define("drafted", query, now=now, **values)
    if budgets := budget_sql(step.settings):
        step.write("next_state", "within_budget", **budgets)  # type: ignore[arg-type]
    else:
        step.write("next_state", "SELECT * FROM drafted")
    if step.paths("arrivals"):
        step.write("new_urls", "SELECT * FROM arrivals")
    if step.paths(touched) or touched == "visits":
        step.write("new_changes", "changes", touched=touched)
