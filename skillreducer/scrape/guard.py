"""Where a source may connect: the origin that the user named, and public addresses.

A host is resolved once and the connection goes to the address that was checked, so neither a
redirect nor a second DNS answer can lead anywhere else.
"""

import socket
import threading
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

import httpx2

from skillreducer.errors import SkillError

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # partly "global" before Python 3.11.10

_ssl_context = cache(httpx2.create_ssl_context)


def is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        if address in _NAT64:
            return is_public(str(IPv4Address(address.packed[-4:])))
        return address in _UNICAST and address.is_global and not (address.sixtofour or address.teredo)
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def origin_of(url: httpx2.URL) -> tuple[str, str, int]:
    return url.scheme, url.raw_host.decode(), url.port or (443 if url.scheme == "https" else 80)


class Guard(httpx2.BaseTransport):
    """The transport of one source. Every request passes through it, each redirect included."""

    def __init__(self, home: str, token: str | None) -> None:
        self._home = origin_of(httpx2.URL(home))
        self._token = token
        self._addresses: dict[tuple[str, str, int], list[str]] = {}
        # One pool for each name: a shared one would reuse a connection certified for another host.
        self._pools: dict[tuple[str, str, int], httpx2.HTTPTransport] = {}
        self._lock = threading.Lock()

    def is_home(self, url: httpx2.URL) -> bool:
        return origin_of(url) == self._home

    def addresses(self, url: httpx2.URL) -> list[str]:
        origin = scheme, host, port = origin_of(url)
        if scheme not in ("http", "https") or not host:
            raise SkillError(f"refused {url}: only http and https URLs are followed")
        if origin not in self._addresses:
            try:
                answers = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            except (OSError, UnicodeError, OverflowError) as error:
                raise SkillError(f"cannot resolve {host}: {error}") from None
            found = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
            if not self.is_home(url) and not all(map(is_public, found)):
                raise SkillError(f"refused {host}:{port}: an index or a redirect leads to a private address")
            self._addresses.setdefault(origin, found)
        return self._addresses[origin]

    def proxy(self, url: httpx2.URL) -> str | None:
        """A proxy resolves names out of our sight, so it serves only the origin that the user named."""
        if not self.is_home(url) or proxy_bypass(url.host):
            return None
        return getproxies().get(url.scheme) or getproxies().get("all")

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        response = self._send(request)
        if not response.has_redirect_location:
            return response
        response.close()  # the client would read a redirect's body without limit
        return httpx2.Response(response.status_code, headers={"location": response.headers["location"]})

    def _send(self, request: httpx2.Request) -> httpx2.Response:
        url, headers = request.url, request.headers.copy()
        if self._token and self.is_home(url):
            headers["authorization"] = f"Bearer {self._token}"
        proxy = self.proxy(url)
        *first, last = [url.host] if proxy else self.addresses(url)
        with self._lock:
            if origin_of(url) not in self._pools:
                try:
                    self._pools[origin_of(url)] = httpx2.HTTPTransport(verify=_ssl_context(), proxy=proxy)
                except (ImportError, ValueError, OSError) as error:
                    raise SkillError(f"the proxy or certificate variables cannot be used: {error}") from None
        extensions = {**request.extensions, "sni_hostname": url.raw_host.decode()}

        def send(host: str) -> httpx2.Response:
            pinned = httpx2.Request("GET", url.copy_with(host=host), headers=headers, extensions=extensions)
            return self._pools[origin_of(url)].handle_request(pinned)

        for address in first:
            try:
                return send(address)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
        return send(last)

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()
