"""Ends a fetch before its list is done, so that hosts which have run dry need not wait for the longest one.

Their next pages lie in what they have just fetched, and only a new round can list those.
"""

import math
from collections import Counter

from crawlround.fetch import clock
from crawlround.fetch.model import NextRound
from crawlround.fetch.politeness.hosts import Host
from crawlround.fetch.politeness.scheduler import Gate

# A fetch lasts as many times what a new round costs as there are busy hosts for each dry one, within these bounds.
# So busy hosts lose at most a sixth of their time, and far less to a few stragglers.
_LEAST_PATIENCE, _MOST_PATIENCE = 5, 15
# Most of a site lies a few links below its seed, so a crawl's first rounds build up to the lower bound.
_FIRST_ROUNDS = 12


class EarlyEnd:
    def __init__(self, next_round: NextRound | None) -> None:
        self._next_round = next_round
        self._began = clock.now()
        self._dry_hosts = 0
        self.busy: set[Host] = set()

    def host_finished(self, host: Host) -> None:
        self.busy.discard(host)
        if self._next_round and host.may_lead_on and not host.stopped:
            self._dry_hosts += 1
            if self._dry_hosts == 1:
                self._next_round.announce_dry_host()

    def is_due(self) -> bool:
        following, now = self._next_round, clock.now()
        if not following or not self.patient_until() <= now < following.until - following.cost:
            return False
        return bool(self._dry_hosts or following.is_dry_host_announced()) and self._waits_until() > now + following.cost

    def patient_until(self) -> float:
        if not self._next_round:
            return math.inf
        least = _LEAST_PATIENCE * min(self._next_round.number / _FIRST_ROUNDS, 1)
        patience = min(max(len(self.busy) / max(self._dry_hosts, 1), least), _MOST_PATIENCE)
        return self._began + patience * self._next_round.cost

    def _waits_until(self) -> float:
        """When the delays would let the list be finished. Without delays that is now, so the fetch goes on."""
        waiting: Counter[Gate] = Counter()
        for host in self.busy:
            for gate in (host.gate, host.address_gate):
                if gate and not host.stopped:
                    waiting[gate] += host.waiting_urls
        return max((gate.opens_at + urls * gate.delay for gate, urls in waiting.items()), default=0.0)
