"""Notices when stored pages must be read again from the archive."""

from crawlround.config.model import Settings
from crawlround.ids import rule_id
from crawlround.work.queries import among_hosts

CONTENT = "content"  # in `applied`: the rules for reading any page; with a host name after it, that host's own


def content_rules(settings: Settings) -> dict[str, int]:
    """Hashes of all that decides what is read from a response. A change has pages read again from the archive."""
    parse = settings.parse.model_dump(exclude_defaults=True, exclude={"tika_url", "tika_timeout"})
    own = {
        host: site.model_dump(include={"content", "fields"}, exclude_defaults=True)
        for host, site in settings.sites.items()
    }
    return {CONTENT: rule_id([parse, settings.fields])} | {
        f"{CONTENT} {host}": rule_id(rules) for host, rules in own.items() if rules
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
