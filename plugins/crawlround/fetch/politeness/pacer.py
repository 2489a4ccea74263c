"""Runs the scheduler on the event loop."""

import asyncio

from crawlround.fetch import clock
from crawlround.fetch.politeness.scheduler import Gate, Scheduler, Ticket


class Pacer:
    def __init__(self, connections: int) -> None:
        self._scheduler = Scheduler(connections)
        self._loop = asyncio.get_running_loop()
        self._timer: asyncio.TimerHandle | None = None
        self._timer_at = 0.0
        self._dispatching_soon = False
        self._waiting: set[Ticket] = set()

    async def enter(self, gates: tuple[Gate, ...], position: int, urgency: float) -> bool:
        """Waits for the request's turn, after which `leave` is owed. False if it was turned away."""
        if self._scheduler.start_at_once(gates, clock.now()):
            return True
        ticket = Ticket(gates, position, urgency, self._loop.create_future())
        self._scheduler.submit(ticket)
        self._waiting.add(ticket)
        self._dispatch_soon()
        try:
            return await ticket.holder
        finally:
            ticket.withdrawn = True
            self._waiting.discard(ticket)

    def leave(self, gates: tuple[Gate, ...]) -> None:
        self._scheduler.finish(gates, clock.now())
        if self._scheduler.has_work:
            self._dispatch_soon()

    def turn_away(self, gate: Gate | None = None) -> None:
        """Ends the wait of all who need this gate, or any gate."""
        for ticket in self._waiting:
            if (gate is None or gate in ticket.gates) and not ticket.holder.done():
                ticket.withdrawn = True
                ticket.holder.set_result(False)

    def _dispatch_soon(self) -> None:
        # Not at once: the host that has just left gets to ask again first, and so competes on its urgency.
        if not self._dispatching_soon:
            self._dispatching_soon = True
            self._loop.call_soon(self._dispatch)

    def _dispatch(self) -> None:
        self._dispatching_soon = False
        now = clock.now()
        for ticket in self._scheduler.due(now):
            if not ticket.holder.cancelled():
                ticket.holder.set_result(True)
        wakes_at = self._scheduler.wakes_at
        if wakes_at is not None and (self._timer is None or wakes_at < self._timer_at):
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_at = self._loop.call_later(wakes_at - now, self._ring), wakes_at

    def _ring(self) -> None:
        self._timer = None
        self._dispatch()
