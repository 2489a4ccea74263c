"""The private-address guard: a link on the web must not lead the crawler into its owner's network."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# IPv6 ranges whose last 32 bits name the IPv4 address that is really reached: mapped, compatible, and NAT64.
_CARRY_IPV4 = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "::ffff:0:0:0/96", "::/96", "64:ff9b::/96")]
# Private in effect, though some versions of Python call them global.
_LOCAL = [ip_network(prefix) for prefix in ("192.0.0.0/24", "64:ff9b:1::/48", "fec0::/10")]


class Guard:
    def __init__(self, allow_private: list[str]) -> None:
        self._allowed = [ip_network(prefix, strict=False) for prefix in allow_private]

    def allows(self, address: str) -> bool:
        reached = _reached(ip_address(address))
        if any(reached in network for network in self._allowed):
            return True
        return reached.is_global and not reached.is_multicast and not any(reached in network for network in _LOCAL)


def literal_address(host: str) -> str | None:
    """The address that a URL's host spells out, if it is no name."""
    if host[-1:] not in "0123456789]":
        return None
    try:
        return str(ip_address(host.strip("[]")))
    except ValueError:
        return None


def _reached(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address) or address.is_loopback:
        return address
    if any(address in network for network in _CARRY_IPV4):
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.sixtofour or address
