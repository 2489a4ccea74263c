"""What a task knows about each host: its limits, its addresses, and whether to leave it alone."""

from dataclasses import dataclass, field, replace

from crawlround.causes import Cause, Reason
from crawlround.config.model import DAY, Politeness
from crawlround.fetch import clock
from crawlround.fetch.model import FetchJob, HostState, Refusal, Result
from crawlround.fetch.politeness.pacer import Pacer
from crawlround.fetch.politeness.scheduler import Gate

BLOCKED = Reason(Cause.BLOCKLISTED, "host blocked by the operator")
_FIRST_PAUSE, _PAUSE_GROWTH = 30.0, 4


@dataclass(slots=True)
class Changes:
    """The hosts whose state has yet to be saved."""

    hosts: set["Host"] = field(default_factory=set)
    are_urgent: bool = False  # a site has asked for a pause or a delay, which a crash must not lose


class Host:
    def __init__(
        self, state: HostState, politeness: Politeness, last_at: float, changes: Changes, pacer: Pacer
    ) -> None:
        self.name = state.name
        self.state = state
        self.politeness = politeness
        self.gate = Gate(politeness.delay, politeness.connections, last_at)
        self.addresses: list[str] | None = None  # that may be contacted, the one in use first; None until looked up
        self.address_gate: Gate | None = None
        self.waiting_urls = 0
        self.may_lead_on = False  # it has given a response that may hold new URLs
        self.stopped: tuple[Result, Reason] | None = None  # what all its remaining URLs get
        self._changes, self._pacer = changes, pacer
        self._gave_up = False
        self._keep_crawl_delay(state.crawl_delay)
        if state.paused_until > clock.now():
            self.stopped = (
                "deferred",
                Reason(Cause(state.cause or Cause.HOST_FAILING), state.error or "host is paused"),
            )

    def touch(self) -> None:
        self._changes.hosts.add(self)

    def check(self) -> None:
        if self.stopped:
            raise Refusal(*self.stopped)

    def set_crawl_delay(self, seconds: float) -> None:
        if seconds != self.state.crawl_delay:
            self.touch()
            self._changes.are_urgent |= seconds > self.politeness.delay
        self._keep_crawl_delay(seconds)

    def answered_well(self) -> None:
        state = self.state
        if (state.failures or state.error) and not self.stopped and state.paused_until <= clock.now():
            state.failures, state.cause, state.error = 0, None, None

    def hold(self, until: float, reason: Reason) -> None:
        """No request before this time, in this round or a later one."""
        self.state.paused_until = max(self.state.paused_until, until)
        self.gate.closed_until = self.state.paused_until
        self.state.cause, self.state.error = reason
        self._changes.are_urgent |= reason.cause == Cause.THROTTLED
        self.touch()

    def give_up(self, reason: Reason, at_least: float = 0.0) -> None:
        """Leaves the host for this round, and for longer with each round in a row that ends so."""
        if not self._gave_up:
            self._gave_up = True
            self.state.failures += 1
        backoff = min(DAY, _FIRST_PAUSE * _PAUSE_GROWTH ** min(max(self.state.failures - 1, 0), 10))
        self.leave_until(clock.now() + max(backoff, at_least), reason)

    def leave_until(self, until: float, reason: Reason) -> None:
        self.hold(until, reason)
        if not self.stopped:
            self.stop("deferred", reason)

    def stop(self, result: Result, reason: Reason) -> None:
        self.stopped = (result, reason)
        if self.addresses is not None:  # or nobody can be waiting
            self._pacer.turn_away(self.gate)

    def _keep_crawl_delay(self, seconds: float) -> None:
        self.state.crawl_delay = seconds
        self.gate.delay = max(self.politeness.delay, seconds)
        self.gate.connections = 1 if seconds else self.politeness.connections


class Hosts:
    def __init__(self, job: FetchJob, pacer: Pacer) -> None:
        self._job, self._pacer = job, pacer
        self._hosts: dict[str, Host] = {}
        self._addresses: dict[str, Gate] = {}
        self.changes = Changes()
        self.blocked: frozenset[str] = frozenset()
        self.fault: Reason | None = None  # why no host can be reached
        self._began = clock.now()

    def __getitem__(self, name: str) -> Host:
        if name not in self._hosts:
            settings, known = self._job.settings, self._job.hosts.get(name)
            state = replace(known) if known else HostState(name)
            politeness = settings.site(name).politeness if name in settings.sites else settings.politeness
            self._hosts[name] = Host(state, politeness, self._last_at(state.last_at), self.changes, self._pacer)
            if name in self.blocked:
                self._hosts[name].stopped = ("blocked", BLOCKED)
        return self._hosts[name]

    def address_gate(self, host: Host, address: str) -> Gate:
        """An address keeps the crawl's own limit, unless the `sites` entries of all its hosts loosen it."""
        usual, own = self._job.settings.politeness, host.politeness
        delay, connections = min(usual.delay, own.delay), max(usual.connections, own.connections)
        last_at = self._last_at(self._job.address_last_at.get(address, 0.0))
        gate = self._addresses.setdefault(address, Gate(delay, connections, last_at))
        gate.delay, gate.connections = max(gate.delay, delay), min(gate.connections, connections)
        return gate

    def block(self, names: frozenset[str]) -> None:
        for name in self._hosts.keys() & (names - self.blocked):
            self._hosts[name].stop("blocked", BLOCKED)
        self.blocked = names

    def take_changes(self) -> list[HostState]:
        states = [replace(host.state) for host in self.changes.hosts]
        self.changes.hosts.clear()
        self.changes.are_urgent = False
        return sorted(states, key=lambda state: state.name)

    def _last_at(self, recorded: float) -> float:
        # A time in the future comes from another machine's clock.
        return self._began if self._job.resumed else min(recorded, self._began)
