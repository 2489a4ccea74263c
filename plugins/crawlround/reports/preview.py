"""What the next run would do to the corpus under today's crawl file. It changes nothing."""

from collections import Counter

from crawlround.config.model import Settings
from crawlround.state.content_rules import content_changed_sql
from crawlround.state.rules import FOCUS, Rules, read_rules
from crawlround.store.commits import Commit, Store
from crawlround.store.views import RAW_TABLES, connect, rows

_RULES_NAMED = 5


def preview(settings: Settings) -> list[str]:
    """Lines for the user; none if the store has no pages."""
    store = Store.of(settings)
    commit = store.latest()
    if not commit.documents:
        return []
    rules = read_rules(settings, store.files, commit.paths("added_seeds"), [])
    by_rule, examples = _leaving(store, commit, rules)
    removed = by_rule.total()
    lines = [f"Today's seeds and scope would remove {removed:,} of {commit.documents:,} pages."]
    lines += [f"  {count:,} × {rule}, such as {examples[rule]}" for rule, count in by_rule.most_common(_RULES_NAMED)]
    if settings.safety.holds_rule_change(removed, commit.documents):
        lines.append("So large a removal is held until `crawlround confirm`, or for as long as safety.hold says.")
    if (changed := content_changed_sql(commit.applied, rules.applied)) != "false":
        with connect(store, commit, query=RAW_TABLES) as database:
            count = rows(database, f"SELECT count(*) AS n FROM raw.state WHERE kept AND {changed}")[0]["n"]
        lines.append(f"New content rules would have {count:,} of the pages read again from the archive.")
    if changed != "false" or (settings.has_min_relevance and commit.applied.get(FOCUS) != rules.applied.get(FOCUS)):
        lines.append("What `keep` or `steps` would remove shows only in a run.")
    return lines


def _leaving(store: Store, commit: Commit, rules: Rules) -> tuple[Counter[str], dict[str, str]]:
    """How many kept pages each rule refuses, and the first of them."""
    by_rule: Counter[str] = Counter()
    examples: dict[str, str] = {}
    if commit.held or any(commit.applied.get(name) != rules.applied[name] for name in ("scope", "roots")):
        seeds = set(rules.seeds)
        with connect(store, commit, query=RAW_TABLES) as database:
            database.execute("SELECT url, s.depth FROM raw.state s JOIN raw.urls USING (seq) WHERE kept ORDER BY seq")
            while batch := database.fetchmany(10_000):
                for url, depth in batch:
                    if rule := rules.scope.refusal(url, 0 if url in seeds else depth):
                        by_rule[rule] += 1
                        examples.setdefault(rule, url)
    return by_rule, examples
