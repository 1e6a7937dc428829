"""Fetches http(s) imports within limits of time and size, through a cache that is revalidated."""

from __future__ import annotations

import base64
import hashlib
import http.client
import ipaddress
import json
import os
import socket
import tempfile
import threading
import urllib.request
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import SplitResult, quote, unquote, urljoin, urlsplit

import platformdirs

from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.source.locations import MAX_FILE_BYTES, Unreadable, read_limited

_SECONDS = 20.0
_REDIRECTS = 8
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class _Copy(NamedTuple):
    body: bytes
    validators: dict[str, str]
    address: str
    """Where redirects led, without credentials. Relative imports start there."""


class Fetcher:
    def __init__(self, network: bool, allowed_hosts: Iterable[str]) -> None:
        self._network = network
        self._allowed_hosts = {host.lower().strip("[]") for host in allowed_hosts}
        self._cache = Path(os.environ.get("TOSCA_POTENTIALS_CACHE") or platformdirs.user_cache_dir("tosca-potentials"))
        self._seconds = _SECONDS
        with suppress(ValueError):
            self._seconds = float(os.environ.get("TOSCA_POTENTIALS_FETCH_SECONDS", ""))

    def fetch(self, url: str) -> tuple[bytes, str]:
        """The content, and the address that it came from."""
        if not url.lower().startswith(("http://", "https://")):
            raise Unreadable("only http and https URLs can be fetched; --map-url can name a local copy")
        entry = self._cache / hashlib.sha256(url.encode(errors="replace")).hexdigest()
        kept = _load(entry, url)
        if not self._network:
            if kept is None:
                raise Unreadable("the network is off and the cache has no copy; --map-url can name a local one")
            return kept.body, kept.address
        fresh = self._within_time_limit(url, kept)
        if fresh != kept:
            _store(entry, url, fresh)
        return fresh.body, fresh.address

    def _within_time_limit(self, url: str, kept: _Copy | None) -> _Copy:
        """A socket's timeout covers neither looking up a name nor a reply that trickles in, so a thread does the work."""
        outcome: list[_Copy | str] = []

        def download() -> None:
            try:
                outcome.append(self._download(url, kept))
            except TimeoutError:
                pass
            except (Unreadable, OSError, http.client.HTTPException, ValueError) as error:
                outcome.append(getattr(error, "strerror", None) or str(error) or "the reply is not HTTP")

        worker = threading.Thread(target=download, daemon=True)
        worker.start()
        worker.join(self._seconds)
        result = outcome[0] if outcome else f"the server did not finish answering in {self._seconds:g} s"
        if isinstance(result, str):
            raise Unreadable(result)
        return result

    def _download(self, url: str, kept: _Copy | None) -> _Copy:
        conditions = {_VALIDATORS[name]: value for name, value in kept.validators.items()} if kept else {}
        for _ in range(_REDIRECTS + 1):
            parts = urlsplit(url)
            connection, target, headers = self._connect(parts)
            try:
                connection.request("GET", target, headers=headers | conditions | _credentials(parts, "Authorization"))
                reply = connection.getresponse()
                if reply.status == 304 and kept:
                    return kept._replace(address=without_credentials(url))
                if reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
                    return _copy_of(reply, url)
                url = urljoin(url, reply.headers["Location"])
                if parts.scheme == "https" and urlsplit(url).scheme == "http":
                    raise Unreadable("it redirects from https to http")
            finally:
                connection.close()
        raise Unreadable(f"it redirects more than {_REDIRECTS} times")

    def _connect(self, parts: SplitResult) -> tuple[http.client.HTTPConnection, str, dict[str, str]]:
        """A connection, the target to ask it for, and the headers that it needs."""
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise Unreadable("it does not lead to an http or https address")
        secure = parts.scheme == "https"
        kind = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        host, port = parts.hostname, parts.port or (443 if secure else 80)
        target = quote(parts.path or "/", safe="/%:@!$&'()*+,;=~") + (f"?{parts.query}" if parts.query else "")
        headers = {"User-Agent": "tosca-potentials"}
        proxy_url = urllib.request.getproxies().get(parts.scheme)
        if proxy_url and not urllib.request.proxy_bypass(host):
            # Behind a proxy, public names often do not resolve here at all.
            with suppress(socket.gaierror):
                self._permitted_addresses(host, port)
            proxy = urlsplit(proxy_url if "//" in proxy_url else f"//{proxy_url}")
            connection = kind(proxy.hostname or "", proxy.port or 80, timeout=self._seconds)
            permit = _credentials(proxy, "Proxy-Authorization")
            if secure:
                connection.set_tunnel(host, port, permit)
                return connection, target, headers
            return connection, f"http://{parts.netloc.rpartition('@')[2]}{target}", headers | permit
        addresses = self._permitted_addresses(host, port)
        connection = kind(host, port, timeout=self._seconds)
        # Connect to the addresses that were checked: a second look-up could give others.
        connection._create_connection = lambda *_: self._open_socket(addresses, port)  # type: ignore[attr-defined]
        return connection, target, headers

    def _open_socket(self, addresses: list[str], port: int) -> socket.socket:
        for address in addresses[:-1]:
            with suppress(OSError):
                return socket.create_connection((address, port), self._seconds / len(addresses))
        return socket.create_connection((addresses[-1], port), self._seconds)

    def _permitted_addresses(self, host: str, port: int) -> list[str]:
        addresses = [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]
        if self._allowed_hosts.isdisjoint((host, f"{host}:{port}")):
            for text in addresses:
                address = ipaddress.ip_address(text)
                if not (getattr(address, "ipv4_mapped", None) or address).is_global:
                    raise Unreadable(
                        f"{host} is a loopback, private or link-local address; --allow-host {host} permits it"
                    )
        return addresses


def _credentials(parts: SplitResult, header: str) -> dict[str, str]:
    if parts.username is None:
        return {}
    pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
    return {header: f"Basic {base64.b64encode(pair.encode()).decode()}"}


def _copy_of(reply: http.client.HTTPResponse, url: str) -> _Copy:
    if reply.status != 200:
        raise Unreadable(f"the server answered {reply.status} {http.client.responses.get(reply.status, '')}".strip())
    if (reply.length or 0) > MAX_FILE_BYTES:
        raise Unreadable(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    body = read_limited(reply)
    if reply.length:
        raise Unreadable("the server closed the connection before the end of the file")
    return _Copy(
        body, {name: reply.headers[name] for name in _VALIDATORS if name in reply.headers}, without_credentials(url)
    )


def _digest(url: str, body: bytes) -> str:
    return hashlib.sha256(url.encode(errors="replace") + b"\n" + body).hexdigest()


def _load(entry: Path, url: str) -> _Copy | None:
    """An entry is a line of JSON and then the body. One that is damaged, or another user's, is not there."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        head, _, body = entry.read_bytes().partition(b"\n")
        facts = json.loads(head)
        ours = not hasattr(os, "getuid") or entry.stat().st_uid in (os.getuid(), 0)
        if ours and facts["sha256"] == _digest(url + facts["address"], body):
            return _Copy(body, {name: str(facts[name]) for name in _VALIDATORS if name in facts}, facts["address"])
    return None


def _store(entry: Path, url: str, copy: _Copy) -> None:
    """A cache that cannot be written only costs the next run a download."""
    with suppress(OSError):
        entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=entry.parent, delete=False) as stream:
            stream.write(
                json.dumps(
                    {"sha256": _digest(url + copy.address, copy.body), "address": copy.address, **copy.validators}
                ).encode()
                + b"\n"
                + copy.body
            )
        os.replace(stream.name, entry)
