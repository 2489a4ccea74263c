"""A name server for tests, whose answers can be slow, missing or changed."""

import asyncio
import time
from typing import Any

import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset


class NameServer(asyncio.DatagramProtocol):
    """Knows the names in `names` (one address or a list); no other name exists."""

    def __init__(self) -> None:
        self.names: dict[str, str | list[str]] = {}
        self.log: list[tuple[str, float]] = []  # name and time of each A query
        self.latency = 0.0
        self.slow: dict[str, float] = {}  # latency for single names
        self.down = False  # queries go unanswered
        self.failing: set[str] = set()  # names answered with SERVFAIL
        self.address = ""

    def connection_made(self, transport: Any) -> None:
        self._transport = transport
        host, port = transport.get_extra_info("sockname")
        self.address = f"{host}:{port}"

    def datagram_received(self, data: bytes, sender: Any) -> None:
        query = dns.message.from_wire(data)
        question = query.question[0]
        name = question.name.to_text(omit_final_dot=True).lower()
        if question.rdtype == dns.rdatatype.A:
            self.log.append((name, time.time()))
        if self.down:
            return
        reply = dns.message.make_response(query, recursion_available=True)
        if name in self.failing:
            reply.set_rcode(dns.rcode.SERVFAIL)
        elif name not in self.names:
            reply.set_rcode(dns.rcode.NXDOMAIN)
        elif addresses := self._addresses(name, six=question.rdtype == dns.rdatatype.AAAA):
            reply.answer.append(dns.rrset.from_text(question.name, 300, "IN", question.rdtype, *addresses))
        wait = self.slow.get(name, self.latency)
        asyncio.get_running_loop().call_later(wait, self._transport.sendto, reply.to_wire(), sender)

    def _addresses(self, name: str, six: bool) -> list[str]:
        known = self.names[name]
        return [address for address in ([known] if isinstance(known, str) else known) if (":" in address) == six]

    def lookups(self, name: str) -> int:
        return sum(asked == name for asked, _ in self.log)
