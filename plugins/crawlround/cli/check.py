"""`check`, and what `run` checks before it starts."""

import ipaddress
from argparse import Namespace
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from crawlround.cli.terminal import counted, show, tell, warn
from crawlround.config.imports import import_object
from crawlround.config.loading import load
from crawlround.config.model import Settings
from crawlround.config.seeds import read_seeds
from crawlround.errors import UsageError
from crawlround.frontier.scope import Scope
from crawlround.frontier.strategies import strategy_named
from crawlround.web.urls import host_of

MAX_DOUBTS = 20


def check(arguments: Namespace) -> None:
    settings = load(arguments.crawl)
    check_references(settings)
    seeds = read_seeds(settings)
    for warning in [*seeds.warnings, *islice(_doubts(settings, seeds.urls), MAX_DOUBTS)]:
        warn(warning)
    if arguments.list_seeds:
        show("\n".join(seeds.urls))
    report = tell if arguments.list_seeds else show
    report(f"{arguments.crawl} is valid: {counted(len(seeds.urls), 'seed')}, stored in {settings.store}")


def check_references(settings: Settings) -> None:
    """The files and Python objects that a crawl file names, which loading leaves alone."""
    strategy_named(settings.strategy, settings.folder)
    paths = [("parse.parsers", path) for path in settings.parse.parsers.values()]
    for scope in (settings.scope, *(site.scope for site in settings.sites.values())):
        paths += [("scope.filters", path) for path in scope.filters]
    for key, path in paths:
        try:
            found = import_object(path, settings.folder)
        except UsageError as error:
            raise UsageError(f"{key}: {error}") from None
        if not callable(found):
            raise UsageError(f"{key}: {path} cannot be called. Name a function.")
    if settings.network.ca_file and not Path(settings.network.ca_file).is_file():
        raise UsageError(f"network.ca_file: there is no file {settings.network.ca_file}.")
    if "://" not in settings.store and Path(settings.store).is_file():
        raise UsageError(f"store: {settings.store} is a file. Name a folder.")


def private_address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    """The address of a host that can be seen to be private without a name server."""
    try:
        address = ipaddress.ip_address("127.0.0.1" if f".{host}".endswith(".localhost") else host.strip("[]"))
    except ValueError:
        return None
    return None if address.is_global else address


def _doubts(settings: Settings, seeds: list[str]) -> Iterator[str]:
    allowed = [ipaddress.ip_network(network) for network in settings.network.allow_private]
    hosts = dict.fromkeys(map(host_of, seeds))
    for host in hosts:
        if (address := private_address(host)) and not any(address in network for network in allowed):
            yield f"{host} is private. To crawl it, add {ipaddress.ip_network(address)} to network.allow_private."
    scope = Scope(settings, seeds)
    for seed in seeds:
        if refusal := scope.refusal(seed, 0):
            yield f"the seed {seed} is {refusal}."
    for host in settings.sites:
        twin = host.removeprefix("www.") if host.startswith("www.") else f"www.{host}"
        if host not in hosts and twin in hosts and twin not in settings.sites:
            yield f"sites.{host} does not apply to the seed's host {twin}, which needs an entry of its own."
