"""The crawl file's rules, in the forms that stages need: a scope, SQL fragments, and hashes that show a change."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass

from pydantic import BaseModel

from crawlround.causes import Cause
from crawlround.config.model import DAY, HOUR, Settings, Site
from crawlround.frontier.scope import Scope
from crawlround.ids import text_id
from crawlround.java import has_java
from crawlround.render.program import has_browser
from crawlround.state.seed_list import SeedList, planned_roots, read_seed_list
from crawlround.store.blocklist import blocked_hosts
from crawlround.store.fs.base import Files
from crawlround.work.context import StageContext
from crawlround.work.queries import literal

# A page comes due a little early, so that `after: 1d` catches the next nightly run.
SLACK = 0.9
CONTENT = "content"  # in `applied`: the rules for reading any page; with a host name after it, that host's own


@dataclass
class Rules:
    seed_list: SeedList
    scope: Scope
    blocked: frozenset[str]
    applied: dict[str, int]

    @property
    def seeds(self) -> list[str]:
        return self.seed_list.urls


def read_rules(settings: Settings, files: Files, added_seeds: list[str], extra_seeds: list[str]) -> Rules:
    """`added_seeds` are the files of that table."""
    seed_list = read_seed_list(settings, files, added_seeds, extra_seeds)
    blocked = blocked_hosts(files)
    applied = {
        "seeds": seed_list.id,
        "roots": seed_list.roots.id,
        "blocks": blocks_id(blocked),
        "programs": _programs_id(settings),
        "access": _hashed([settings.agent, _set(settings.network), _by_site(settings, "login")]),
        **{name: _hashed(_set(getattr(settings, name))) for name in ("traps", "dedup", "sitemaps", "safety")},
        **_content_rules(settings),
        **{
            name: _hashed([_set(getattr(settings, name)), _by_site(settings, name)])
            for name in ("scope", "recrawl", "budget", "render")
        },
    }
    # These count only when they are set, so that a store from before they existed shows no change.
    if settings.fetch.skip_types:
        applied["scope"] = _hashed([applied["scope"], sorted(settings.fetch.skip_types)])
    if settings.fetch.headers or _by_site(settings, "fetch"):
        applied["access"] = _hashed([applied["access"], settings.fetch.headers, _by_site(settings, "fetch")])
    return Rules(seed_list, Scope(settings, seed_list.roots), blocked, applied)


def _programs_id(settings: Settings) -> int:
    """Changes when pages that wait for a program may have got it."""
    can_render = settings.may_render and has_browser(settings)
    return _hashed([bool(settings.parse.tika_url) or has_java(), "CRAWLROUND_TIKA_JAR" in os.environ, can_render])


def _content_rules(settings: Settings) -> dict[str, int]:
    """Hashes of all that decides what is read from a response. A change has pages read again from the archive."""
    parse = settings.parse.model_dump(exclude_defaults=True, exclude={"tika_url", "tika_timeout"})
    own = {
        host: site.model_dump(include={"content", "fields"}, exclude_defaults=True)
        for host, site in settings.sites.items()
    }
    return {CONTENT: _hashed([parse, settings.fields])} | {
        f"{CONTENT} {host}": _hashed(rules) for host, rules in own.items() if rules
    }


def content_changed_sql(before: dict[str, int], now: dict[str, int]) -> str:
    """SQL for whether a row's host has new content rules. A store that does not say which it had is left alone."""
    keys = _changed_content(before, now)
    return "true" if CONTENT in keys else among_hosts([key.partition(" ")[2] for key in keys])


def content_after_a_replay(before: dict[str, int], now: dict[str, int]) -> dict[str, int]:
    """`applied` once some pages have been read under new content rules: those of all pages are no longer known."""
    return before | dict.fromkeys(_changed_content(before, now), 0)


def _changed_content(before: dict[str, int], now: dict[str, int]) -> list[str]:
    keys = before.keys() | now.keys() if CONTENT in before else ()
    return [key for key in keys if key.startswith(CONTENT) and before.get(key) != now.get(key)]


def blocks_id(blocked: frozenset[str]) -> int:
    return _hashed(sorted(blocked))


def planned_scope(context: StageContext) -> Scope:
    """As `generate` read it."""
    return Scope(context.settings, planned_roots(context))


def _by_site(settings: Settings, section: str) -> dict[str, object]:
    dumped = {host: site.model_dump(include={section}, exclude_unset=True) for host, site in settings.sites.items()}
    return {host: own for host, own in dumped.items() if own}


def _set(section: BaseModel) -> dict[str, object]:
    """Without the defaults, so that a release which adds a setting does not look like a change of the rules."""
    return section.model_dump(exclude_defaults=True)


def _hashed(value: object) -> int:
    return text_id(json.dumps(value, sort_keys=True, default=str))


def per_site(settings: Settings, value_of: Callable[[Site], float | bool | None], kind: str = "DOUBLE") -> str:
    """SQL for a setting that `sites` can override, by the column `host`."""
    default = value_of(settings.site(""))
    hosts: dict[object, list[str]] = {}
    for name in settings.sites:
        if (value := value_of(settings.site(name))) != default:
            hosts.setdefault(value, []).append(str(text_id(name)))
    cases = "".join(f"WHEN host IN ({', '.join(ids)}) THEN {literal(value)} " for value, ids in hosts.items())
    return f"CAST({f'CASE {cases}ELSE {literal(default)} END' if cases else literal(default)} AS {kind})"


def among_hosts(names: frozenset[str] | list[str]) -> str:
    return f"host IN ({', '.join(str(text_id(name)) for name in sorted(names))})" if names else "false"


def recrawl_sql(settings: Settings) -> dict[str, str]:
    """`after`, `shortest`, `longest` and `adaptive` by host, and `due` for a row whose visit has settled it."""
    after = per_site(settings, lambda site: site.recrawl.after)
    seeds_after = per_site(settings, lambda site: site.recrawl.seeds_after)
    interval = f"coalesce(revisit, {after})"
    longest = f"greatest({after}, {per_site(settings, lambda site: site.recrawl.max)})"
    slack, hold_ends = literal(SLACK), f"held_since + {literal(settings.safety.hold)}"
    usual = f"""CASE
        WHEN {after} IS NULL THEN NULL
        WHEN seed THEN visited_at + {slack} * least({interval}, {seeds_after})
        WHEN status = 'duplicate' AND lapsed_at IS NULL AND NOT {settings.dedup.recrawl_duplicates}
            THEN visited_at + {slack} * {longest}
        WHEN status = 'blocked' THEN visited_at + least({interval}, {literal(DAY)})
        ELSE visited_at + {slack} * {interval}
    END"""
    second_look = f"""CASE
        WHEN {hold_ends} > visited_at THEN least(visited_at + {literal(SLACK * HOUR)}, {hold_ends})
        WHEN held_since IS NOT NULL AND status <> 'failed' THEN visited_at + {literal(SLACK * HOUR)}
        WHEN held_since IS NOT NULL THEN visited_at + {literal(SLACK * DAY)}
        WHEN lapsed_at >= visited_at THEN lapsed_at + {literal(SLACK * DAY)}
    END"""
    return {
        "after": after,
        "adaptive": per_site(settings, lambda site: site.recrawl.adaptive, "BOOLEAN"),
        "shortest": f"least({after}, {per_site(settings, lambda site: site.recrawl.min)})",
        "longest": longest,
        "seed_due": f"visited_at + {slack} * {seeds_after}",
        "due": f"""CASE
            WHEN status IN ('skipped', 'source') THEN NULL
            WHEN held_cause = '{Cause.OUT_OF_SCOPE}' THEN {hold_ends}
            ELSE least({usual}, {second_look})
        END""",
    }


def budget_sql(settings: Settings) -> dict[str, str] | None:
    """The budgets, or None if there are none."""
    if not (settings.budget.pages or settings.budget.per_site or any(s.budget.pages for s in settings.sites.values())):
        return None
    return {
        "site_budget": per_site(settings, lambda site: site.budget.pages or settings.budget.per_site, "BIGINT"),
        "crawl_budget": f"CAST({literal(settings.budget.pages)} AS BIGINT)",
        "is_spent": "(visited_at IS NOT NULL AND status NOT IN ('redirected', 'blocked', 'skipped', 'source'))",
    }
