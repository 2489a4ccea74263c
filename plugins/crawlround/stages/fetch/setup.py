"""What the tasks of `fetch` and `render` share: their job, what it knows of its hosts, and how they save their work."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from operator import itemgetter
from pathlib import Path
from typing import Any

import pyarrow as pa

from crawlround.config.model import Settings
from crawlround.fetch.model import DnsEntry, FetchJob, HostState, RobotsEntry, Secret
from crawlround.frontier.discovery import describe_host
from crawlround.frontier.scope import Scope
from crawlround.scratch import ScratchFolder
from crawlround.stages.leases import Lease, Permit, polled
from crawlround.store.fs.base import Files
from crawlround.store.parquet import read_rows, write_table
from crawlround.work.attempts import AttemptPaths, work_folder
from crawlround.work.plan import Plan


@dataclass
class FetchSetup:
    settings: Settings
    attempt: AttemptPaths
    plan: Plan
    scope: Scope
    permit: Permit
    deadline: float
    secrets: Mapping[str, Secret]
    login_seeds: list[str]
    round_cost: float

    @contextmanager
    def job(self, task: str, lease: Lease, **own: Any) -> Iterator[FetchJob]:
        """It stops once the lease or the permit is lost. `own` are its other fields."""
        files = self.attempt.files
        # Beside the store, a finished WARC file is moved in without being copied.
        with ScratchFolder("spool", inside=files.local and files.local / work_folder(self.attempt.commit)) as spool:
            yield FetchJob(
                self.settings,
                name=f"{self.settings.name}-{self.plan.round:06d}-{task}-{lease.token}",
                spool=Path(spool),
                deadline=self.deadline,
                should_stop=polled(files, lambda: self.permit.is_revoked() or not lease.is_current()),
                secrets=self.secrets,
                login_seeds=self.login_seeds,
                **own,
            )


def recall(job: FetchJob, files: Files, host_state: list[str], earlier: dict[str, list[str]]) -> None:
    """Gives the job what past rounds, and earlier attempts of this task, learned of its hosts."""
    hosts, dns, robots, address_last_at = {}, {}, {}, {}
    state_fields = [field.name for field in fields(HostState)]
    for row in read_rows(files, host_state):
        name = row["name"]
        hosts[name] = HostState(**{field: row[field] for field in state_fields})
        if row["address_last_at"]:
            address_last_at[row["address"]] = row["address_last_at"]
        if row["resolved_at"] is not None:
            dns[name] = DnsEntry(name, row["addresses"], row["resolved_at"], row["dns_expires_at"], row["dns_error"])
        if origin := row["origin"]:
            cached = row["http_status"], row["body"], row["fetched_at"], row["robots_expires_at"]
            robots[origin] = RobotsEntry(origin, name, *cached)
    for row in sorted(read_rows(files, earlier["hosts"], state_fields), key=itemgetter("last_at", "paused_until")):
        hosts[row["name"]] = HostState(**row)
    dns |= {row["name"]: DnsEntry(**row) for row in read_rows(files, earlier["dns"])}
    robots |= {row["origin"]: RobotsEntry(**row) for row in read_rows(files, earlier["robots"])}
    job.hosts, job.dns, job.robots, job.address_last_at = hosts, dns, robots, address_last_at


def host_row(host: HostState) -> dict[str, Any]:
    """For the table `hosts`."""
    return dict(zip(("host", "name", "domain"), describe_host(host.name), strict=True)) | asdict(host)


def save(files: Files, path: str, rows: pa.Table, about: Mapping[str, str] | None = None) -> None:
    """So that the file outlasts a power cut."""
    files.sync(list(write_table(files, path, rows, about)))
