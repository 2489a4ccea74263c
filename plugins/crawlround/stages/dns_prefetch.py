"""Resolves the hosts of the next round while this one fetches."""

import ipaddress
from dataclasses import asdict
from functools import partial

from crawlround.config.model import Network
from crawlround.stages.leases import Permit
from crawlround.store.parquet import count_rows, read_rows
from crawlround.work.context import StageContext
from crawlround.work.task_writer import TaskWriter


def dns_prefetch(context: StageContext) -> None:
    if paths := context.paths("coming_names"):
        permit = Permit.issue(context, "dns_prefetch")

        def resolve() -> None:
            try:
                context.run_tasks(partial(_resolve, context.settings.network, permit), [paths])
            except Exception as error:
                context.warnings.append(f"dns_prefetch failed, so the next round looks its hosts up itself: {error}")

        permit.watch(context, resolve, lambda: None)
    context.figures["dns_prefetched"] = count_rows(context.files, context.paths("prefetched"))


def _resolve(network: Network, permit: Permit, out: TaskWriter, paths: list[str]) -> None:
    if names := sorted({row["name"] for row in read_rows(out.files, paths) if not _is_address(row["name"])}):
        from crawlround.fetch.http.dns import resolve_all

        for entry in resolve_all(names, network, permit.is_revoked):
            out["prefetched"].add(asdict(entry))


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True
