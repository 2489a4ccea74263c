"""The scheduler against a simulated clock, with an independent record of what each gate has seen."""

import heapq
import random

import pytest

from crawlround.fetch.politeness.scheduler import Gate, Scheduler, Ticket


class Simulation:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.connections = chance.choice([1, 2, 5, 50])
        self.scheduler = Scheduler(self.connections)
        addresses = [self.new_gate() for _ in range(chance.randint(1, 5))]
        self.routes = [(self.new_gate(), chance.choice(addresses)) for _ in range(chance.randint(1, 12))]
        self.last = {gate: gate.last_at for route in self.routes for gate in route}
        self.waiting, self.running, self.ended, self.withdrawn = [], [], 0, 0
        self.total = chance.randint(1, 120)
        self.events = sorted((chance.uniform(100, 130), n, None) for n in range(self.total))

    def new_gate(self):
        return Gate(self.chance.choice([0, 0.1, 1, 3]), self.chance.choice([1, 1, 3]), self.chance.uniform(97, 100))

    def may_start(self, ticket, now):
        return len(self.running) < self.connections and all(
            now >= max(self.last[gate] + gate.delay, gate.closed_until)
            and sum(gate in other.gates for other in self.running) < gate.connections
            for gate in ticket.gates
        )

    def start(self, ticket, now):
        assert self.may_start(ticket, now), "early"
        self.running.append(ticket)
        self.last |= dict.fromkeys(ticket.gates, now)
        heapq.heappush(self.events, (now + self.chance.choice([0, 0.05, 0.5, 8]), ticket.position, ticket))

    def arrive(self, number, now):
        ticket = Ticket(self.chance.choice(self.routes), number, self.chance.choice([0, 1, 9]))
        if self.scheduler.start_at_once(ticket.gates, now):
            self.start(ticket, now)
        else:
            self.scheduler.submit(ticket)
            self.waiting.append(ticket)

    def end(self, ticket, now):
        self.running.remove(ticket)
        self.ended += 1
        self.last |= dict.fromkeys(ticket.gates, now)
        self.scheduler.finish(ticket.gates, now)
        luck = self.chance.random()
        if luck < 0.1:  # Retry-After
            ticket.gates[0].closed_until = max(ticket.gates[0].closed_until, now + self.chance.uniform(0, 9))
        elif luck < 0.15:  # Crawl-delay
            ticket.gates[0].delay += 1
        elif luck < 0.25 and self.waiting:
            self.waiting.pop(self.chance.randrange(len(self.waiting))).withdrawn = True
            self.withdrawn += 1

    def run(self):
        while self.events or self.scheduler.wakes_at is not None:
            now = self.scheduler.wakes_at
            if now is None or (self.events and self.events[0][0] <= now):
                now, number, ticket = heapq.heappop(self.events)
                self.end(ticket, now) if ticket else self.arrive(number, now)
            for ticket in self.scheduler.due(now):
                self.waiting.remove(ticket)
                self.start(ticket, now)
            assert not any(self.may_start(ticket, now) for ticket in self.waiting), "left waiting for nothing"


@pytest.mark.parametrize("seeds", [range(start, start + 100) for start in (0, 100, 200)])
def test_never_early_never_idle_never_stuck(seeds):
    for seed in seeds:
        simulation = Simulation(seed)
        simulation.run()
        assert simulation.ended + simulation.withdrawn == simulation.total, seed


def test_a_scarce_connection_goes_to_the_most_urgent():
    scheduler = Scheduler(1)
    for position, urgency in enumerate([1, 50, 3]):
        scheduler.submit(Ticket((Gate(1, 1),), position, urgency))
    assert [ticket.position for ticket in scheduler.due(10)] == [1]
