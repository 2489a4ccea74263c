import time

import pytest

from crawlround.config.model import Network
from crawlround.fetch.http import dns
from crawlround.fetch.http.guard import Guard
from crawlround.fetch.model import DnsEntry
from tests.support.ports import reserve_port


def cached(name, address, life=1000):
    return {"dns": {name: DnsEntry(name, [address], time.time() - 5000, time.time() + life)}}


@pytest.fixture
def name_server_down(web, monkeypatch):
    monkeypatch.setattr(dns, "LOOKUP_TIMEOUT", 0.3)
    monkeypatch.setattr(web.dns, "down", True)


def test_resolve_all_tells_answers_from_failures(web):
    web.dns.names["both.test"] = ["::1", "127.61.0.9"]
    web.dns.failing.add("broken.test")
    names = ["both.test", "absent.test", "broken.test", "x" * 70 + ".test", "127.61.0.9", "[::1]", "both.test"]
    entries = dns.resolve_all(names, Network(**web.network))
    assert [(entry.addresses, entry.error) for entry in entries] == [
        (["127.61.0.9", "::1"], None),
        ([], dns.NO_SUCH_NAME),
        ([], dns.NO_ANSWER),
        ([], dns.NO_SUCH_NAME),
    ]
    assert [round(entry.expires_at - entry.resolved_at) for entry in entries[:3]] == [7 * 86400, 300, 10]


def test_many_names_are_asked_before_any_is_answered(web, monkeypatch):
    monkeypatch.setattr(web.dns, "down", True)
    names = {f"many{n}.test" for n in range(50)}
    assert dns.resolve_all(names, Network(**web.network), lambda: names <= {name for name, _ in web.dns.log}) == []
    assert names <= {name for name, _ in web.dns.log}


def test_a_cached_address_is_used_and_a_slow_miss_holds_nobody_up(fetch, web):
    known, slow = web.site("known.test"), web.site("slow.test")
    web.dns.slow["slow.test"] = 4.0
    fetched = fetch([slow.url(), known.url()], job=cached("known.test", known.address))
    assert list(fetched.outcomes) == [known.url(), slow.url()]
    assert web.dns.lookups("known.test") == 0
    (segment,) = fetched.segments
    assert (segment.dns_hits, segment.dns_misses, [entry.name for entry in segment.dns]) == (1, 1, ["slow.test"])


@pytest.mark.parametrize("life", [1000, -1], ids=["connection fails", "entry is too old"])
def test_a_host_that_moved_is_found(fetch, web, life):
    site = web.site("moved-house.test", port=reserve_port())
    fetched = fetch([site.url()], job=cached(site.host, web.new_address(), life))
    assert site.asked == ["/"]
    assert fetched.memory["dns"][site.host].addresses == [fetched.hosts[site.host].address] == [site.address]


def test_a_second_address_is_tried(fetch, web):
    unused, site = web.new_address(), web.site("twofold.test", port=reserve_port())
    web.dns.names[site.host] = [unused, site.address]
    fetch([site.url()])
    assert site.asked == ["/"]


def test_a_name_that_does_not_exist_is_tried_in_a_later_round(fetch):
    assert fetch(["http://absent.test/"]).verdict("http://absent.test/") == ("retry", dns.NO_SUCH_NAME)


def test_without_a_name_server_old_addresses_serve_and_other_hosts_wait(fetch, web, name_server_down):
    old, new = web.site("old.test"), web.site("new.test")
    fetched = fetch([old.url(), new.url()], job=cached(old.host, old.address, -1))
    assert old.asked == ["/"]
    assert fetched.verdict(new.url()) == ("deferred", dns.NO_ANSWER)
    assert fetched.pause(new.host) > 0


def test_private_addresses_are_not_contacted(fetch, web):
    literal, named = web.site(), web.site("inner.test")
    fetched = fetch([literal.url(), named.url()], network={"allow_private": []})
    for site in (literal, named):
        reason = f"private address {site.address}: add it to network.allow_private"
        assert (fetched.verdict(site.url()), site.connections) == (("blocked", reason), 0)


def test_the_guard_also_judges_the_address_after_a_move(fetch, web):
    site, before = web.site("turncoat.test", port=reserve_port()), web.new_address()
    fetched = fetch([site.url()], network={"allow_private": [before]}, job=cached(site.host, before))
    assert (fetched.results([site.url()]), site.connections) == (["blocked"], 0)


def test_what_the_guard_calls_private():
    """A table of addresses; none is contacted."""
    guard = Guard(["10.1.0.0/16"])
    private = "0.0.0.0 127.0.0.1 10.2.0.1 172.16.0.1 192.168.1.1 169.254.7.7 100.64.0.1 224.0.0.1 255.255.255.255"
    private += " :: ::1 fe80::1 fd00::1 ff02::1 ::ffff:127.0.0.1 64:ff9b::a02:1 2002:a02:1::"
    assert [address for address in private.split() if guard.allows(address)] == []
    assert all(map(guard.allows, ["10.1.2.3", "::ffff:10.1.2.3", "93.184.216.34", "2606:2800::1"]))


@pytest.mark.parametrize("address", ["168.63.129.16", "::ffff:168.63.129.16", "100.100.100.200", "fd00:ec2::254"])
def test_a_clouds_host_agent_must_be_named_to_be_allowed(address):
    """Only the verdict; none is contacted."""
    ranges = [[], ["0.0.0.0/0", "::/0"], [address.removeprefix("::ffff:")]]
    assert [Guard(allowed).allows(address) for allowed in ranges] == [False, False, True]
