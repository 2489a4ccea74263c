"""Name lookups, many at once, and the cache that carries them from round to round."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping

import aiodns
import pycares
from pycares import errno

from crawlround.config.model import MINUTE, Network
from crawlround.fetch.http.guard import literal_address
from crawlround.fetch.model import CLOCK_SKEW, DnsEntry

NO_SUCH_NAME = "host name does not exist"
NO_ANSWER = "name server gave no answer"

LOOKUP_TIMEOUT = 8.0
_AT_ONCE = 128  # of two datagrams each; more would overflow a name server's default socket buffer
_FAILURE_LIFE = {NO_SUCH_NAME: 5 * MINUTE, NO_ANSWER: 10.0}
_JUST_RESOLVED = MINUTE
_MISSING = (errno.ARES_ENOTFOUND, errno.ARES_ENODATA, errno.ARES_EBADNAME, errno.ARES_ENONAME)
_AI_NOSORT = 1 << 7  # sorting would open a socket towards each address


def resolve_all(
    names: Iterable[str], network: Network, should_stop: Callable[[], bool] = lambda: False
) -> list[DnsEntry]:
    """One entry for each distinct name; none for addresses, or for names not resolved when `should_stop` fires."""
    wanted = [name for name in dict.fromkeys(names) if not literal_address(name)]
    return asyncio.run(_resolve_all(wanted, network, should_stop)) if wanted else []


async def _resolve_all(names: list[str], network: Network, should_stop: Callable[[], bool]) -> list[DnsEntry]:
    resolver, waiting = Resolver(network), iter(names)
    found: dict[str, DnsEntry] = {}

    async def work() -> None:
        for name in waiting:
            found[name] = await resolver.lookup(name)

    workers = asyncio.gather(*(work() for _ in range(min(_AT_ONCE, len(names)))))
    try:
        while not workers.done() and not should_stop():
            await asyncio.wait([workers], timeout=0.5)
        if workers.done():
            workers.result()
    finally:
        workers.cancel()
        await asyncio.gather(workers, return_exceptions=True)
        await resolver.close()
    return [found[name] for name in names if name in found]


class Resolver:
    def __init__(self, network: Network) -> None:
        self._network = network
        self._room = asyncio.Semaphore(_AT_ONCE)
        self._ares: aiodns.DNSResolver | None = None

    async def lookup(self, name: str) -> DnsEntry:
        async with self._room:
            found = await self._addresses(name)
        error = NO_ANSWER if found is None else None if found else NO_SUCH_NAME
        # A fixed order, so that hosts on the same machines are seen to share them. IPv4 works in more places.
        addresses = sorted(found or (), key=lambda address: (":" in address, address))
        now = time.time()
        life = _FAILURE_LIFE[error] if error else self._network.dns_max_age
        return DnsEntry(name, addresses, now, now + life, error)

    async def close(self) -> None:
        if self._ares:
            await self._ares.close()

    async def _addresses(self, name: str) -> set[str] | None:
        """Empty if there is no such name; None if there was no answer."""
        if self._ares is None:
            own = {"servers": self._network.dns, "flags": pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_EDNS}
            # c-ares shortens its timeout to suit a fast server, so it takes many tries to wait for a slow name.
            self._ares = aiodns.DNSResolver(None, None, timeout=1.0, tries=6, **(own if self._network.dns else {}))
        try:
            async with asyncio.timeout(LOOKUP_TIMEOUT):
                answer = await self._ares.getaddrinfo(name, flags=_AI_NOSORT)
        except TimeoutError:
            return None
        except aiodns.error.DNSError as error:
            return set() if error.args[0] in _MISSING else None
        except (ValueError, RuntimeError):  # too long, or not a name at all
            return set()
        return {raw.decode() if isinstance(raw := node.addr[0], bytes) else raw for node in answer.nodes}


class NameCache:
    """Earlier rounds' answers, and this task's own."""

    def __init__(self, network: Network, known: Mapping[str, DnsEntry]) -> None:
        self._resolver = Resolver(network)
        self._known = known
        self._own: dict[str, DnsEntry] = {}
        self._asked_at: dict[str, float] = {}
        self._max_age = network.dns_max_age
        self._changed: list[DnsEntry] = []
        self._hits = self._misses = 0

    async def get(self, name: str) -> DnsEntry:
        entry, now = self._known.get(name), time.time()
        if entry and entry.resolved_at - CLOCK_SKEW < now < min(entry.expires_at, entry.resolved_at + self._max_age):
            self._hits += 1
            return entry
        self._misses += 1
        return await self.refresh(name)

    async def refresh(self, name: str) -> DnsEntry:
        """Asks again, unless it just has. Old addresses are better than no answer."""
        if name in self._own and time.monotonic() - self._asked_at[name] < _JUST_RESOLVED:
            return self._own[name]
        old = self._own.get(name) or self._known.get(name)
        entry = await self._resolver.lookup(name)
        if entry.error == NO_ANSWER and old and old.addresses:
            entry = old
        else:
            self._changed.append(entry)
        self._own[name], self._asked_at[name] = entry, time.monotonic()
        return entry

    def take_news(self) -> tuple[list[DnsEntry], int, int]:
        """New entries, hits and misses since the last call."""
        news = self._changed, self._hits, self._misses
        self._changed, self._hits, self._misses = [], 0, 0
        return news

    async def close(self) -> None:
        await self._resolver.close()
