"""A host name with and without `www.`, which are taken for one site."""

from typing import TypeVar

Entry = TypeVar("Entry")


def twin_of(host: str) -> str | None:
    """None for an IP address."""
    if host.startswith("[") or host.rpartition(".")[2].isdigit():
        return None
    return host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"


def with_twins(sites: dict[str, Entry]) -> dict[str, Entry]:
    """Each entry also under its host's twin, unless that has its own. The added names come last."""
    return sites | {twin: site for host, site in sites.items() if (twin := twin_of(host)) and twin not in sites}


def written_key(sites: dict[str, Entry], host: str) -> str:
    """The key under which the crawl file gives a host's entry, for messages."""
    twin = twin_of(host)
    if twin is None or host not in sites or sites.get(twin) != sites[host]:
        return host
    return next(name for name in sites if name in (host, twin))
