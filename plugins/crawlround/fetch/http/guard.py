"""The private-address guard: a link on the web must not lead the crawler into its owner's network."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

# IPv6 ranges whose last 32 bits name the IPv4 address that is really reached: mapped, compatible, and NAT64.
_CARRY_IPV4 = [ip_network(prefix) for prefix in ("::ffff:0:0/96", "::ffff:0:0:0/96", "::/96", "64:ff9b::/96")]
# Private in effect, though some or all versions of Python call them global.
_LOCAL = [
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("161.26.0.0/16"),  # IBM Cloud's internal services
    ip_network("166.8.0.0/14"),  # IBM Cloud's private endpoints
    ip_network("64:ff9b:1::/48"),
    ip_network("fec0::/10"),
]
# Where a cloud tells a machine its credentials and configuration. A range that happens to hold one does not open it.
_HOST_AGENTS = {
    ip_address("169.254.169.254"),  # most clouds
    ip_address("169.254.170.2"),  # AWS ECS
    ip_address("169.254.170.23"),  # AWS EKS
    ip_address("169.254.0.23"),  # Tencent
    ip_address("168.63.129.16"),  # Azure
    ip_address("100.100.100.200"),  # Alibaba
    ip_address("192.0.0.192"),  # Oracle
    ip_address("fd00:ec2::254"),  # AWS
    ip_address("fd00:ec2::23"),  # AWS EKS
    ip_address("fd20:ce::254"),  # Google
}


class Guard:
    def __init__(self, allow_private: list[str]) -> None:
        self._allowed = [ip_network(prefix, strict=False) for prefix in allow_private]

    def allows(self, address: str) -> bool:
        reached = _reached(ip_address(address))
        if reached in _HOST_AGENTS:
            return ip_network(reached) in self._allowed
        if any(reached in network for network in self._allowed):
            return True
        return reached.is_global and not reached.is_multicast and not any(reached in network for network in _LOCAL)


def is_host_agent(address: IPv4Address | IPv6Address) -> bool:
    return _reached(address) in _HOST_AGENTS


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
