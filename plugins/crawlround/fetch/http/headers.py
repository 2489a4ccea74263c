"""`fetch.headers`: which of them a request carries."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property

from crawlround.causes import Cause, Reason
from crawlround.config.seeds import read_seeds
from crawlround.config.twins import twin_of
from crawlround.errors import CrawlError
from crawlround.fetch.model import FetchJob, Refusal
from crawlround.fetch.politeness.hosts import Host
from crawlround.web.messages import Header, Request, as_header, overlaid
from crawlround.web.urls import host_of, origin_of


class ConfiguredHeaders:
    def __init__(self, job: FetchJob) -> None:
        self._job, self._usual, self._sites = job, job.settings.fetch.headers, job.settings.sites
        self._trusted: dict[str, frozenset[str]] = {}

    def added_to(self, request: Request, host: Host) -> Request:
        """Raises Refusal if a secret that the host needs is missing."""
        site = None if request.anonymous else self._sites.get(host.name)
        own = site.fetch.headers if site else {}
        if not (own or self._usual):
            return request
        headers: dict[str, Header] = {}
        secret = set(request.secret_headers)
        for is_own, configured in ((False, self._usual), (True, own)):
            for name, value in configured.items():
                if isinstance(value, str):
                    headers[name.lower()] = (name, as_header(value))
                elif self._may_know_secrets(request, host, is_own):
                    headers[name.lower()] = (name, self._password(value["connection"], host))
                    secret.add(name.lower())
        joined = overlaid(list(headers.values()), request.headers)
        return replace(request, headers=joined, secret_headers=frozenset(secret))

    def trusted_origins(self, first_url: str) -> set[str]:
        """Where a host's secrets may go: its https origin, and those of its seeds or else that of its first URL."""
        host = host_of(first_url)
        if host not in self._trusted:
            origins = self._seed_origins.get(host) or {origin_of(first_url)}
            twins = () if host in self._seed_origins else self._seed_origins.get(twin_of(host) or host, ())
            if twins and all(origin.startswith("https:") for origin in twins):  # a redirect must not shed TLS
                origins = {origin for origin in origins if origin.startswith("https:")}
            self._trusted[host] = frozenset({*origins, f"https://{host}"})
        return set(self._trusted[host])

    def _may_know_secrets(self, request: Request, host: Host, is_named: bool) -> bool:
        if request.anonymous or not (is_named or self._seed_origins.keys() & {host.name, twin_of(host.name)}):
            return False
        return origin_of(request.url) in self.trusted_origins(request.url)

    def _password(self, connection: str, host: Host) -> str:
        secret = self._job.secrets.get(connection)
        if secret is None or not secret.password:
            reason = Reason(Cause.LOGIN_FAILED, f"fetch.headers: connection {connection} has no password")
            host.give_up(reason)
            raise Refusal("deferred", reason)
        return as_header(secret.password)

    @cached_property
    def _seed_origins(self) -> dict[str, set[str]]:
        try:
            seeds = self._job.login_seeds or read_seeds(self._job.settings).urls
        except (CrawlError, OSError):  # the seed file need not exist on an executor
            seeds = []
        origins = defaultdict(set)
        for url in seeds:
            origins[host_of(url)].add(origin_of(url))
        return dict(origins)
