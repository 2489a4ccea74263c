"""Decides when each request may start. It has no clock and does no I/O, so that it can be tested exhaustively."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any


@dataclass(slots=True, eq=False)
class Gate:
    """The limit of one host or one address."""

    delay: float
    connections: int
    last_at: float = 0.0  # the latest start or end of a request
    closed_until: float = 0.0
    active: int = 0
    waiting: list[tuple[int, int, "Ticket"]] = field(default_factory=list)
    has_timer: bool = False

    @property
    def opens_at(self) -> float:
        return max(self.last_at + self.delay, self.closed_until)


@dataclass(slots=True, eq=False)
class Ticket:
    """One request's claim on its gates."""

    gates: tuple[Gate, ...]
    position: int  # at a gate, the lowest goes first
    urgency: float = 0.0  # when connections are scarce, the highest goes first
    holder: Any = None
    withdrawn: bool = False


class Scheduler:
    """A ticket waits at one gate that is shut to it, or among the ready ones. A gate that opens lets one go."""

    def __init__(self, connections: int) -> None:
        self._free = connections
        self._ready: list[tuple[float, int, int, Ticket]] = []
        self._timers: list[tuple[float, int, Gate]] = []
        self._count = itertools.count()

    def start_at_once(self, gates: tuple[Gate, ...], now: float) -> bool:
        """Starts a request without a ticket, if nothing is in its way and nobody is ahead of it."""
        if self._ready or not self._free:
            return False
        for gate in gates:
            if gate.waiting or gate.active >= gate.connections or gate.opens_at > now:
                return False
        self._start(gates, now)
        return True

    def submit(self, ticket: Ticket) -> None:
        heappush(self._ready, (-ticket.urgency, ticket.position, next(self._count), ticket))

    def finish(self, gates: tuple[Gate, ...], now: float) -> None:
        self._free += 1
        for gate in gates:
            gate.active -= 1
            gate.last_at = now
            self._stir(gate, now)

    def due(self, now: float) -> Iterator[Ticket]:
        """Starts every request that may start now. Call it after `submit`, after `finish`, and at `wakes_at`."""
        while self._timers and self._timers[0][0] <= now:
            gate = heappop(self._timers)[2]
            gate.has_timer = False
            self._stir(gate, now)
        while self._ready and self._free:
            ticket = heappop(self._ready)[3]
            shut = [gate for gate in ticket.gates if gate.active >= gate.connections or gate.opens_at > now]
            if shut and not ticket.withdrawn:
                # The last gate is the most widely shared: waiting there keeps its hosts in the list's order.
                heappush(shut[-1].waiting, (ticket.position, next(self._count), ticket))
            elif not ticket.withdrawn:
                self._start(ticket.gates, now)
                yield ticket
            for gate in ticket.gates:
                self._stir(gate, now)

    @property
    def wakes_at(self) -> float | None:
        return self._timers[0][0] if self._timers else None

    @property
    def has_work(self) -> bool:
        return bool(self._ready or self._timers)

    def _start(self, gates: tuple[Gate, ...], now: float) -> None:
        self._free -= 1
        for gate in gates:
            gate.active += 1
            gate.last_at = now

    def _stir(self, gate: Gate, now: float) -> None:
        if not gate.waiting or gate.active >= gate.connections:
            return
        if gate.opens_at <= now:
            self.submit(heappop(gate.waiting)[2])
        elif not gate.has_timer:
            gate.has_timer = True
            heappush(self._timers, (gate.opens_at, next(self._count), gate))
