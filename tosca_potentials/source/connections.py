"""Sends one HTTP request, directly or through a proxy, to a host that imports may reach."""

from __future__ import annotations

import ipaddress
import socket
import urllib.request
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import unquote

import urllib3
from urllib3.exceptions import ConnectTimeoutError, LocationValueError, ProxyError
from urllib3.util import Url, make_headers, parse_url

from tosca_potentials.source.files import Unreadable

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Connector:
    """Refuses loopback, private and link-local addresses, except those of the allowed hosts."""

    def __init__(self, allowed_hosts: Iterable[str], seconds: float) -> None:
        self._allowed_hosts = {host.lower() for host in allowed_hosts}
        self._seconds = seconds

    @contextmanager
    def get(self, url: Url, headers: Mapping[str, str]) -> Iterator[urllib3.BaseHTTPResponse]:
        """The reply to a GET, with its body still unread. Redirects are not followed."""
        if url.scheme not in _DEFAULT_PORTS or not url.host:
            raise Unreadable("it does not lead to an http or https address")
        headers = {"User-Agent": "tosca-potentials", **_basic_authorization("Authorization", url), **headers}
        with ExitStack() as connections:
            if proxy := _proxy_for(url):
                reply = self._get_through(proxy, url, headers, connections)
            else:
                reply = self._get_directly(url, headers, connections)
            try:
                yield reply
            finally:
                reply.close()

    def _get_through(
        self, proxy: str, url: Url, headers: dict[str, str], connections: ExitStack
    ) -> urllib3.BaseHTTPResponse:
        # Behind a proxy, public names often do not resolve here at all.
        with suppress(socket.gaierror):
            self._permitted_addresses(url)
        try:
            proxy_url = parse_url(proxy if "://" in proxy else f"http://{proxy}")
            manager = urllib3.ProxyManager(
                proxy_url._replace(auth=None).url,
                proxy_headers=_basic_authorization("Proxy-Authorization", proxy_url),
                timeout=self._seconds,
                retries=False,
            )
        except LocationValueError:
            raise Unreadable(f"{str(url.scheme).upper()}_PROXY is not an http or https URL") from None
        connections.enter_context(manager)
        target = url._replace(auth=None, fragment=None).url
        try:
            return manager.urlopen("GET", target, headers=headers, redirect=False, preload_content=False)
        except ProxyError as error:
            raise Unreadable(f"the proxy {proxy_url.netloc} failed: {reason_of(error.original_error)}") from None

    def _get_directly(self, url: Url, headers: dict[str, str], connections: ExitStack) -> urllib3.BaseHTTPResponse:
        """Connects to the very addresses that were checked, since a second look-up of the name could give others."""
        addresses = self._permitted_addresses(url)
        timeout = urllib3.Timeout(connect=self._seconds / len(addresses), read=self._seconds)

        def get_from(address: str) -> urllib3.BaseHTTPResponse:
            pool: urllib3.HTTPConnectionPool
            if url.scheme == "https":
                pool = urllib3.HTTPSConnectionPool(address, _port(url), server_hostname=_bare_host(url))
            else:
                pool = urllib3.HTTPConnectionPool(address, _port(url))
            return connections.enter_context(pool).urlopen(
                "GET",
                url.request_uri,
                headers={"Host": str(url.netloc), **headers},
                timeout=timeout,
                retries=False,
                redirect=False,
                preload_content=False,
            )

        for address in addresses[:-1]:
            with suppress(ConnectTimeoutError):
                return get_from(address)
        return get_from(addresses[-1])

    def _permitted_addresses(self, url: Url) -> list[str]:
        """The addresses of the URL's host. Raises Unreadable if any of them is out of bounds."""
        host = _bare_host(url)
        addresses = [str(address[0]) for *_, address in socket.getaddrinfo(host, _port(url), type=socket.SOCK_STREAM)]
        if self._allowed_hosts.isdisjoint(_spellings_of_host(url)) and not all(map(_is_public, addresses)):
            raise Unreadable(f"{host} is a loopback, private or link-local address; --allow-host {host} permits it")
        return addresses


def reason_of(error: BaseException) -> str:
    """Says why a connection failed, in the words of the first cause. Those of urllib3 may repeat the URL."""
    while cause := error.__cause__ or next((part for part in error.args if isinstance(part, BaseException)), None):
        error = cause
    if isinstance(error, OSError):
        return getattr(error, "verify_message", None) or error.strerror or str(error)
    return "the reply is not valid HTTP"


def _is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address)
    return (getattr(parsed, "ipv4_mapped", None) or parsed).is_global


def _bare_host(url: Url) -> str:
    """The host, without the brackets of an IPv6 address."""
    return str(url.host).strip("[]")


def _port(url: Url) -> int:
    return url.port or _DEFAULT_PORTS[str(url.scheme)]


def _spellings_of_host(url: Url) -> list[str]:
    """The ways in which `--allow-host` and NO_PROXY may name the URL's host."""
    return [_bare_host(url), str(url.host), f"{url.host}:{_port(url)}"]


def _proxy_for(url: Url) -> str | None:
    """The proxy that the environment or the system names for this URL."""
    proxy = urllib.request.getproxies().get(str(url.scheme))
    if not proxy or any(urllib.request.proxy_bypass(spelling) for spelling in _spellings_of_host(url)):
        return None
    return proxy


def _basic_authorization(header: str, url: Url) -> dict[str, str]:
    """The header that carries the user and password of a URL, if it has them."""
    if url.auth is None:
        return {}
    user, _, password = url.auth.partition(":")
    # urllib3 encodes the pair as Latin-1, so decoding it that way keeps its bytes.
    pair = f"{unquote(user, 'latin-1')}:{unquote(password, 'latin-1')}"
    return {header: make_headers(basic_auth=pair)["authorization"]}
