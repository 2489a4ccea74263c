"""Keys of `sites` that match no host. Most are typing errors, which leave a site without its delay or its login."""

from collections.abc import Callable
from difflib import get_close_matches

from crawlround.config.model import Settings
from crawlround.config.twins import twin_of, written_key
from crawlround.store.commits import Commit, Store
from crawlround.store.parquet import read_rows
from crawlround.web.urls import host_of, registered_domain

_COMPARED = 2000  # hosts, for a suggestion


def unmatched_sites(settings: Settings, seeds: Callable[[], list[str]], store: Store | None) -> list[str]:
    """Warnings. A host that the scope would let in is missed only once the store shows that no link has led there."""
    if not settings.sites:
        return []
    commit = store.latest() if store else Commit()
    hosts = {row["name"] for row in read_rows(store.files, commit.paths("hosts"), ["name"])} if store else set()
    hosts |= {host_of(site.login.form.url) for site in settings.sites.values() if site.login and site.login.form}
    if not _unmatched(settings, hosts):  # a long list of seeds is slow to read
        return []
    seeded = set(map(host_of, seeds()))
    hosts |= seeded
    warnings, domains = [], set(map(registered_domain, seeded))
    for key in _unmatched(settings, hosts):
        follow = settings.site(key).scope.follow
        may_come = follow == "any" or (follow == "domain" and registered_domain(key) in domains)
        if not may_come or commit.rounds:
            warnings.append(f"sites.{key} matches no host of this crawl{' so far' * may_come}.{_hint(key, hosts)}")
    return warnings


def _unmatched(settings: Settings, hosts: set[str]) -> list[str]:
    written = (key for key in settings.sites if key == written_key(settings.sites, key))
    # An extended file may hold the rules for the sites of many crawls.
    return [
        key for key in written if hosts.isdisjoint((key, twin_of(key))) and f"sites.{key}" not in settings.inherited
    ]


def _hint(key: str, hosts: set[str]) -> str:
    if below := min((host for host in hosts if host.endswith(f".{key}")), default=None):
        return f" It does not cover {below}, which needs an entry of its own."
    return "".join(f" Did you mean {host}?" for host in get_close_matches(key, sorted(hosts)[:_COMPARED], 1, 0.8))
