"""Resolves the hosts of the next round while this one fetches."""

import ipaddress
from dataclasses import asdict
from functools import partial

from crawlround.config.model import Network
from crawlround.stages.leases import Permit
from crawlround.store.commits import Tables
from crawlround.store.parquet import count_rows, read_rows, write_rows
from crawlround.store.schemas import DNS
from crawlround.work.attempts import AttemptPaths
from crawlround.work.context import StageContext


def dns_prefetch(context: StageContext) -> None:
    if paths := context.paths("coming_names"):
        permit = Permit.issue(context, "dns_prefetch")

        def resolve() -> list[Tables]:
            try:
                return context.engine.map(partial(_resolve, context.attempt, context.settings.network, permit), [paths])
            except Exception as error:
                context.warnings.append(f"dns_prefetch failed, so the next round looks its hosts up itself: {error}")
                return []

        context.add(permit.watch(context, resolve, lambda: None))
    context.figures["dns_prefetched"] = count_rows(context.files, context.paths("prefetched"))


def _resolve(attempt: AttemptPaths, network: Network, permit: Permit, paths: list[str]) -> Tables:
    names = sorted({row["name"] for row in read_rows(attempt.files, paths) if not _is_address(row["name"])})
    if not names:
        return {}
    from crawlround.fetch.http.dns import resolve_all

    entries = [asdict(entry) for entry in resolve_all(names, network, permit.is_revoked)]
    return {"prefetched": write_rows(attempt.files, attempt.path("prefetched", 0), DNS, entries)}


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
