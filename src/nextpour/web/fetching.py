"""Fetching a menu's address for a visitor, who must not reach the server's own network by it."""

import re
import socket
from collections.abc import Callable
from ipaddress import IPv4Address, ip_address, ip_network

import httpx

from nextpour.errors import InputError

Resolver = Callable[[str], list[str]]

_LINK = re.compile(r"(?i)(?<!\S)(?:https?://\S+|www\.\S+|[a-z0-9.-]+\.[a-z]{2,}/\S*)")
_WORDS_AROUND_A_LINK = 20  # as in "Have a look at our taps: …", which an app adds on sharing
_IPV6_UNICAST = ip_network("2000::/3")


def link_in(text: str) -> str | None:
    """The address, if that is what was pasted or shared, and not a list that mentions one."""
    if len(text.split(maxsplit=_WORDS_AROUND_A_LINK)) > _WORDS_AROUND_A_LINK or "%" in _LINK.sub(
        "", text
    ):
        return None
    if len(links := set(_LINK.findall(text))) != 1 or len(text.strip().splitlines()) > 3:
        return None
    link: str = links.pop()
    return link if "://" in link else f"https://{link}"


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast
    # The rest of IPv6 includes several ways of wrapping an IPv4 address.
    return address.is_global and address in _IPV6_UNICAST and not address.sixtofour


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


class PublicOnly(httpx.BaseTransport):
    """Each request, redirects too, goes to the very address that was checked.

    To connect by name would look it up again, and the second answer could differ.
    """

    def __init__(
        self, resolver: Resolver = resolve, inner: httpx.BaseTransport | None = None
    ) -> None:
        self._resolve = resolver
        # A connection that is kept would serve the next name without checking its certificate.
        self._inner = inner or httpx.HTTPTransport(limits=httpx.Limits(max_keepalive_connections=0))

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode()
        try:
            addresses = self._resolve(host)
        except OSError:
            addresses = []
        # One message for both, or it would tell which names the server's network has.
        if not addresses or not all(map(is_public, addresses)):
            raise InputError(
                f"{request.url.host} was not found on the public internet.",
                "Check the link, or open it in a browser and paste its text.",
            )
        pinned = httpx.Request(
            request.method,
            request.url.copy_with(host=addresses[0]),
            headers=request.headers,
            extensions={**request.extensions, "sni_hostname": host},
        )
        return self._inner.handle_request(pinned)

    def close(self) -> None:
        self._inner.close()
