"""The user's proxy, and the hosts whose real address only it knows.

Such a host cannot be checked for being private. It is reached by https alone, where the certificate shows
that the server is the one of that public name.
"""

import re
from collections.abc import Sequence
from ipaddress import IPv4Network, ip_address
from urllib.request import getproxies, proxy_bypass

# Clash, sing-box and Surge answer every look-up from this block, and catch the connections to it.
_MADE_UP = IPv4Network("198.18.0.0/15")
_LOCAL_ENDINGS = {"localhost", "local", "localdomain", "lan", "home", "corp", "internal", "intranet", "arpa"}


def proxy_for(scheme: str, host: str) -> str | None:
    """From the environment or else the system. httpx would fail on any setting that it cannot use."""
    # A proxy cannot reach a server on this machine.
    proxies = {} if host in ("localhost", "127.0.0.1", "::1") else getproxies()
    if not (proxy := proxies.get(scheme) or proxies.get("all")) or proxy_bypass(host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def is_public_name(host: str) -> bool:
    """False for a local name, and for every spelling of an IP address."""
    ending = re.fullmatch(r"[\w.-]+\.([a-z][a-z0-9-]*)\.?", host.lower())
    return ending is not None and ending[1] not in _LOCAL_ENDINGS


def made_up(host: str, addresses: Sequence[str]) -> list[str]:
    """The IPv4 addresses, if a proxy made them all up. Its IPv6 ones follow no convention."""
    found = [each for each in addresses if ":" not in each]
    return found if is_public_name(host) and all(ip_address(each) in _MADE_UP for each in found) else []


def is_left_to_proxy(host: str, addresses: Sequence[str]) -> bool:
    """Whether the look-up here gave nothing, or the null address of a blocked name, and a proxy can try."""
    is_unknown = all(ip_address(each).is_unspecified for each in addresses)
    return is_unknown and is_public_name(host) and proxy_for("https", host) is not None
