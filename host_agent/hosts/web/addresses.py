"""Which addresses `web_fetch` may connect to, and by which way."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Network, ip_address

import anyio

from device_tools.support.proxies import is_left_to_proxy, made_up, proxy_for
from host_agent.core.errors import ToolError

_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
# Python before 3.11.10 counts most of this block as global.
_PROTOCOL_ASSIGNMENTS = IPv4Network("192.0.0.0/24")


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS
    if address in _NAT64:
        return is_public(str(IPv4Address(address.packed[-4:])))
    return address in _GLOBAL_UNICAST and address.is_global and not (address.sixtofour or address.teredo)


async def resolve(host: str) -> list[str]:
    return [str(each[4][0]) for each in await anyio.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


@dataclass(frozen=True)
class Route:
    """A way to reach a server: directly at one address, or by name through a proxy."""

    scheme: str
    address: str | None = None
    proxy: str | None = None


async def routes_to(scheme: str, host: str) -> list[Route]:
    """The routes to try, in order. Refuses the host if any one of its addresses is not public."""
    try:
        addresses = sorted(dict.fromkeys(await resolve(host)), key=lambda address: ":" in address)
    except (OSError, UnicodeError):
        addresses = []
    return await anyio.to_thread.run_sync(_routes, scheme, host, addresses, abandon_on_cancel=True)


def _routes(scheme: str, host: str, addresses: list[str]) -> list[Route]:
    proxy = proxy_for("https", host)
    proxied = [Route("https", proxy=proxy)] if proxy else []
    if is_left_to_proxy(host, addresses):
        return proxied
    if stand_ins := made_up(host, addresses):
        return proxied or [Route("https", stand_ins[0])]
    if not addresses:
        raise ToolError(f"Cannot find {host}. Check the name and the network.", "unavailable")
    for address in addresses:
        if not is_public(address):
            raise ToolError(
                f"Refused: {host} is at {address}, a private or loopback address. No setting allows that.",
                "refused",
            )
    direct = [Route(scheme, address) for address in addresses]
    if not proxied:
        return direct
    # A proxy looks the name up again, and without a certificate nothing would show where that led.
    return proxied if scheme == "https" else [direct[0], *proxied]
