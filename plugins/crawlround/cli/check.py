"""`check`."""

import ipaddress
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice

from crawlround.cli.terminal import counted, show, tell, warn
from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.config.seeds import read_seeds
from crawlround.errors import CrawlError, UsageError
from crawlround.fetch.http.guard import Guard
from crawlround.frontier.scope import Scope
from crawlround.reports.preview import preview
from crawlround.rounds.references import check_references
from crawlround.sinks.choice import connection_from_environment, embed_function, sink_class
from crawlround.stages.generate.unmatched_sites import unmatched_sites
from crawlround.store.commits import Store
from crawlround.web.urls import host_of

MAX_DOUBTS = 20


def check(arguments: Namespace) -> None:
    settings = load(arguments.crawl)
    check_references(settings)
    _check_sinks(settings)
    seeds = read_seeds(settings)
    doubts = islice(_doubts(settings, seeds.urls), MAX_DOUBTS)
    for warning in [*seeds.warnings, *doubts, *_unmatched_sites(settings, seeds.urls)]:
        warn(warning)
    if arguments.list_seeds:
        show("\n".join(seeds.urls))
    report = tell if arguments.list_seeds else show
    report(f"{arguments.crawl} is valid: {counted(len(seeds.urls), 'seed')}, stored in {settings.store}")
    try:
        for line in preview(settings):
            report(line)
    except (CrawlError, OSError) as error:
        warn(f"what these rules would remove is not known: {error}")


def _check_sinks(settings: Settings) -> None:
    for name in settings.sinks:
        sink_class(settings, name)
        embed_function(settings, name)
        try:
            connection_from_environment(settings, name)
        except UsageError as error:
            warn(f"{error} A DAG asks Airflow for it instead.")


def private_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address of a host that can be seen to be private without a name server."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if f".{host}".endswith(".localhost") else host.strip("[]"))
    except ValueError:
        return None
    return None if Guard([]).allows(str(address)) else address


def _doubts(settings: Settings, seeds: list[str]) -> Iterator[str]:
    guard = Guard(settings.network.allow_private)
    for host in dict.fromkeys(map(host_of, seeds)):
        if (address := private_address(host)) and not guard.allows(str(address)):
            yield f"{host} is private. To crawl it, add {ipaddress.ip_network(address)} to network.allow_private."
    scope = Scope(settings, seeds)
    for seed in seeds:
        if refusal := scope.refusal(seed, 0):
            yield f"the seed {seed} is {refusal}."


def _unmatched_sites(settings: Settings, seeds: list[str]) -> list[str]:
    try:
        return unmatched_sites(settings, lambda: seeds, Store.of(settings))
    except (CrawlError, OSError):  # the preview says why the store is out of reach
        return unmatched_sites(settings, lambda: seeds, None)
