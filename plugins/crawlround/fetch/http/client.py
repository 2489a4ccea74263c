"""The one way out to the network. Every request passes the block list, the guard, politeness and the deadline."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from crawlround.causes import Cause, Reason
from crawlround.fetch import clock
from crawlround.fetch.http.dns import NO_SUCH_NAME, NameCache
from crawlround.fetch.http.guard import Guard, literal_address
from crawlround.fetch.http.headers import ConfiguredHeaders
from crawlround.fetch.http.transport import Quirks, Transport
from crawlround.fetch.model import ENDED_EARLY, OUT_OF_TIME, DnsEntry, FetchJob, Refusal
from crawlround.fetch.politeness.hosts import Host, Hosts
from crawlround.fetch.politeness.pacer import Pacer
from crawlround.fetch.politeness.scheduler import Gate
from crawlround.web.messages import BROKEN_HTTP2, LONG_HEAD, MALFORMED, NO_ISSUER, Request, Response
from crawlround.web.urls import host_of, normalise

if TYPE_CHECKING:
    from crawlround.fetch.http.chains import Chains

_GRACE = 2.0  # after the deadline, for transfers under way
_ADDRESSES_TRIED = 3
_CERTIFICATE_SIZE, _CERTIFICATE_REDIRECTS = 64 * 1024, 3


class Client:
    def __init__(self, job: FetchJob, folder: Path) -> None:
        clock.start()
        self._job, self._folder = job, folder
        self._proxy = job.settings.network.proxy
        self._guard = Guard(job.settings.network.allow_private)
        at_once, kept = _connection_limits(job.settings.fetch.max_connections)
        self._transport = Transport(job.settings, folder, kept)
        self._halfway = (clock.now() + job.deadline) / 2
        self.pacer = Pacer(at_once)
        self.hosts = Hosts(job, self.pacer)
        self.names = NameCache(job.settings.network, job.dns)
        self.headers = ConfiguredHeaders(job)
        self._quirks: dict[str, Quirks] = {}
        self.exempt: str | None = None  # a host that the guard lets through
        self.requests = 0
        self.is_ending = False

    async def open(self) -> None:
        """Looks the proxy up here, because libcurl would ask the machine's resolver."""
        if not self._proxy or not self._job.settings.network.dns:
            return
        proxy = urlsplit(self._proxy if "://" in self._proxy else f"http://{self._proxy}")
        if proxy.hostname and not literal_address(proxy.hostname):
            found = (await self.names.refresh(proxy.hostname)).addresses
            if not found:
                self.hosts.fault = Reason(Cause.PROXY_FAILED, "the proxy's name could not be resolved")
            port = proxy.port or (443 if proxy.scheme == "https" else 1080)
            listed = ",".join(f"[{address}]" if ":" in address else address for address in found)
            self._transport.proxy_pin = f"{proxy.hostname}:{port}:{listed}"

    def end_early(self) -> None:
        """Lets the transfers under way finish, and starts no other."""
        self.is_ending = True
        self.pacer.turn_away()

    async def close(self) -> None:
        self._transport.close()
        await self.names.close()

    async def send(self, host: Host, request: Request) -> Response:
        """Raises Refusal if the request may not be sent. A response may still carry a failure."""
        if host.addresses is None:
            await self.locate(host)
        request = self.headers.added_to(request, host)
        response = await self._exchange(host, request)
        if response.failure and await self._finds_a_way_round(host, response):
            response = await self._exchange(host, request)
        if response.failure and response.failure.unreached and not self._proxy:
            response = await self._try_other_addresses(host, response)
        if response.failure in (MALFORMED, LONG_HEAD) and request.form is None and not self._proxy:
            first_failure = response.failure
            response = await self._exchange(host, replace(request, lenient=True))
            if response.failure is MALFORMED:
                response.failure = first_failure
        if self._proxy:
            _check_proxy(host, response)
        return response

    async def locate(self, host: Host) -> None:
        self._check(host)
        if self.hosts.fault:
            host.give_up(self.hosts.fault)
        elif address := literal_address(host.name):
            self._adopt(host, DnsEntry(host.name, [address], 0, 0))
        else:
            entry = await self._in_time(self.names.get(host.name))
            if entry.addresses and not self._permitted(host, entry):
                entry = await self._in_time(self.names.refresh(host.name))
            self._adopt(host, entry)
        host.check()

    async def _in_time(self, lookup: Awaitable[DnsEntry]) -> DnsEntry:
        try:
            async with asyncio.timeout(self._job.deadline - clock.now()):
                return await lookup
        except TimeoutError:
            raise Refusal("deferred", OUT_OF_TIME) from None

    def _adopt(self, host: Host, entry: DnsEntry) -> None:
        if permitted := self._permitted(host, entry):
            self._use(host, permitted)
        elif entry.addresses:
            advice = f"private address {entry.addresses[0]}: add it to network.allow_private"
            host.stop("blocked", Reason(Cause.PRIVATE_ADDRESS, advice))
        elif self._proxy:
            host.addresses = []  # behind a proxy, outside names are often known to the proxy alone
        elif entry.error == NO_SUCH_NAME:
            host.stop("retry", Reason(Cause.NO_SUCH_HOST, NO_SUCH_NAME))
        else:
            host.give_up(Reason(Cause.DNS_FAILED, entry.error or NO_SUCH_NAME))

    def _permitted(self, host: Host, entry: DnsEntry) -> list[str]:
        permitted = [address for address in entry.addresses if host.name == self.exempt or self._guard.allows(address)]
        # A proxy picks the address itself, so all of them must pass.
        return [] if self._proxy and permitted != entry.addresses else permitted

    def _use(self, host: Host, addresses: list[str]) -> None:
        host.addresses = addresses
        host.address_gate = self.hosts.address_gate(host, addresses[0])

    def _quirks_of(self, host: Host) -> Quirks:
        if host.name not in self._quirks:
            # HTTP/2 that hangs looks like a host that is down, so every other try after a pause goes without it.
            self._quirks[host.name] = Quirks(http1=host.state.failures % 2 == 1)
        return self._quirks[host.name]

    async def _finds_a_way_round(self, host: Host, response: Response) -> bool:
        """Whether a failed request is worth sending again, now that the host's quirk is known."""
        quirks, request = self._quirks_of(host), response.request
        if response.failure is BROKEN_HTTP2:
            quirks.http1 = True
            return request.form is None
        if response.failure is NO_ISSUER and not quirks.has_sought_chain:
            quirks.has_sought_chain = True
            shown = await self._exchange(host, Request(request.url, 0, request.position, handshake_only=True))
            quirks.bundle = await self._chains.completed(shown.certificates or [])
        return response.failure is NO_ISSUER and quirks.bundle is not None

    @cached_property
    def _chains(self) -> "Chains":
        from crawlround.fetch.http.chains import Chains

        return Chains(Path(self._transport.trusted), self._folder, self._download_certificate)

    async def _download_certificate(self, url: str) -> bytes:
        with suppress(Refusal):
            for _ in range(_CERTIFICATE_REDIRECTS):
                request = Request(url, _CERTIFICATE_SIZE, 0, anonymous=True)
                response = await self.send(self.hosts[host_of(url)], request)
                if not response.location or not (target := normalise(response.location, url)):
                    return response.decoded(_CERTIFICATE_SIZE)[0]
                url = target
        return b""

    async def _try_other_addresses(self, host: Host, response: Response) -> Response:
        if literal_address(host.name):
            return response
        entry = await self._in_time(self.names.refresh(host.name))
        tried = [response.address]
        if not self._permitted(host, entry):
            self._adopt(host, entry)
            host.check()
        while response.failure and response.failure.unreached and len(tried) < _ADDRESSES_TRIED:
            untried = [address for address in self._permitted(host, entry) if address not in tried]
            if not untried:
                break
            # Addresses of one family tend to fail together, so the last try goes to the other end of the list.
            self._use(host, untried if len(tried) < _ADDRESSES_TRIED - 1 else untried[::-1])
            response = await self._exchange(host, response.request)
            tried.append(response.address)
        return response

    async def _exchange(self, host: Host, request: Request) -> Response:
        address = host.addresses[0] if host.addresses else None
        gates = (host.gate, host.address_gate) if host.address_gate else (host.gate,)
        await self._wait_for_turn(host, gates, request)
        usual = self._job.settings.fetch.timeout
        timeout = min(usual, self._job.deadline + _GRACE - clock.now())
        self.requests += 1
        began = clock.now()
        try:
            response = await self._transport.send(
                request, None if self._proxy else address, timeout, self._quirks_of(host)
            )
        finally:
            self.pacer.leave(gates)
            host.state.last_at, host.state.address = host.gate.last_at, address
            host.touch()
        # A transfer that had over half the round would not end in the next one either, so that one counts.
        if timeout < usual and response.failure and response.failure.timed_out and began > self._halfway:
            raise Refusal("deferred", OUT_OF_TIME)
        return response

    async def _wait_for_turn(self, host: Host, gates: tuple[Gate, ...], request: Request) -> None:
        while True:
            self._check(host)
            if self.is_ending and not request.is_owed:
                raise Refusal("deferred", ENDED_EARLY)
            if host.gate.opens_at >= self._job.deadline:
                self._leave_for_its_delay(host)
            # The hosts that need longest go first, so that the round ends early. Late on, the best URLs do.
            urgency = host.waiting_urls * host.gate.delay if clock.now() < self._halfway else 0.0
            if await self.pacer.enter(gates, request.position, urgency):
                if not host.stopped:
                    return
                self.pacer.leave(gates)

    def _check(self, host: Host) -> None:
        host.check()
        if clock.now() >= self._job.deadline:
            raise Refusal("deferred", OUT_OF_TIME)

    def _leave_for_its_delay(self, host: Host) -> None:
        if host.state.crawl_delay > host.politeness.delay:
            host.leave_until(host.gate.opens_at, _too_long("Crawl-delay"))
        elif host.gate.opens_at > self._job.deadline + _GRACE:
            host.leave_until(host.gate.opens_at, _too_long("politeness.delay"))
        host.check()
        raise Refusal("deferred", OUT_OF_TIME)


def _too_long(delay: str) -> Reason:
    return Reason(Cause.OUT_OF_TIME, f"{delay} is longer than the time left in the round")


def _check_proxy(host: Host, response: Response) -> None:
    """A fault of the proxy is not the URL's."""
    failure = response.failure
    if response.status == 407:
        host.give_up(Reason(Cause.PROXY_FAILED, "the proxy answered HTTP 407"))
    elif failure and failure.unreached:
        cause, message = failure.reason
        host.give_up(Reason(Cause.PROXY_FAILED, message + " (through the proxy)" * (cause != Cause.PROXY_FAILED)))
    else:
        return
    host.check()


def _connection_limits(wanted: int) -> tuple[int, int]:
    """Transfers at once, and connections kept open, within the process's limit on files."""
    import resource

    kept = max(2 * wanted, 1000)
    needed = kept + 2 * wanted + 256  # a transfer has a socket and perhaps a file
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return wanted, kept
    soft = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))
    return max(1, wanted * soft // needed), max(1, kept * soft // needed)
