"""Resolves the hosts of the next round while this one fetches."""

import ipaddress
from dataclasses import asdict
from functools import partial

from crawlround.config.model import Network
from crawlround.stages.lease import Permit
from crawlround.stages.work import Places, Step
from crawlround.store.commits import Tables
from crawlround.store.parquet import count_rows, read_rows, write_rows
from crawlround.store.schemas import DNS


def dns_prefetch(step: Step) -> None:
    if paths := step.paths("coming_names"):
        permit = Permit.issue(step, "dns_prefetch")
        step.add(permit.map(step, partial(_resolve, step.places, step.settings.network, permit), [paths]))
    step.figures["dns_prefetched"] = count_rows(step.files, step.paths("prefetched"))


def _resolve(places: Places, network: Network, permit: Permit, paths: list[str]) -> Tables:
    names = sorted({row["name"] for row in read_rows(places.files, paths) if not _is_address(row["name"])})
    if not names:
        return {}
    from crawlround.fetch.dns import resolve_all

    entries = [asdict(entry) for entry in resolve_all(names, network, permit.is_revoked)]
    return {"prefetched": write_rows(places.files, places.path("prefetched", 0), DNS, entries)}


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
