"""Fetches http(s) imports within limits of time and size, through a cache that is revalidated."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException, responses
from urllib.parse import urljoin

import urllib3
from attrs import evolve, frozen
from urllib3.exceptions import DecodeError, HTTPError, LocationValueError, NewConnectionError, ProtocolError
from urllib3.util import Url, parse_url

from tosca_potentials.source.connections import Connector, reason_of
from tosca_potentials.source.files import Unreadable, check_size, join_limited
from tosca_potentials.source.url_cache import VALIDATORS, Download, UrlCache, digest

_DEFAULT_SECONDS = 20.0
_MAX_REDIRECTS = 8


@frozen
class _Fetched:
    """A download, and whether the server lets it be cached."""

    download: Download
    may_be_stored: bool


class Fetcher:
    """Downloads files and keeps the cache current. Its use of the network is what `--offline` turns off."""

    def __init__(self, allowed_hosts: Iterable[str]) -> None:
        self._seconds = _time_limit()
        self._connector = Connector(allowed_hosts, self._seconds)

    def fetch(self, url: str, cache: UrlCache) -> Download:
        """The current content of a URL. Raises Unreadable."""
        cached = cache.get(url)
        fetched = self._download_in_time(url, cached)
        if not fetched.may_be_stored:
            cache.remove(url)
        elif fetched.download != cached:
            cache.put(url, fetched.download)
        return fetched.download

    def _download_in_time(self, url: str, cached: Download | None) -> _Fetched:
        """Downloads in a thread, since a socket's timeout covers neither looking up a name nor a trickling reply."""
        outcome: Future[_Fetched] = Future()
        deadline = time.monotonic() + self._seconds

        def download() -> None:
            try:
                outcome.set_result(self._download(url, cached, deadline))
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=download, daemon=True).start()
        try:
            return outcome.result(self._seconds)
        except NewConnectionError as error:  # urllib3 counts this among its timeouts.
            raise Unreadable(reason_of(error)) from None
        except (TimeoutError, urllib3.exceptions.TimeoutError):
            raise Unreadable(f"the server did not finish answering in {self._seconds:g} s") from None
        except (LocationValueError, ValueError) as error:
            raise Unreadable(reason_of(error) if isinstance(error, OSError) else "that is not a valid URL") from None
        except (HTTPError, HTTPException, OSError) as error:
            raise Unreadable(reason_of(error)) from None

    def _download(self, first_url: str, cached: Download | None, deadline: float) -> _Fetched:
        """Follows redirects one at a time, so that each address is checked."""
        url = parse_url(first_url)
        for _ in range(_MAX_REDIRECTS + 1):
            known = cached if cached and cached.url_digest == digest(url.url) else None
            conditions = {VALIDATORS[name]: value for name, value in known.validators.items()} if known else {}
            with self._connector.get(url, conditions) as reply:
                location = reply.get_redirect_location()
                if not location:
                    return _read_reply(reply, url, known, deadline)
            target = parse_url(urljoin(url.url, location))
            if url.scheme == "https" and target.scheme == "http":
                raise Unreadable("it redirects from https to http")
            url = target
        raise Unreadable(f"it redirects more than {_MAX_REDIRECTS} times")


def _time_limit() -> float:
    with suppress(ValueError):
        seconds = float(os.environ.get("TOSCA_POTENTIALS_FETCH_SECONDS", ""))
        if seconds > 0:
            return min(seconds, 86_400)
    return _DEFAULT_SECONDS


def _read_reply(reply: urllib3.BaseHTTPResponse, url: Url, cached: Download | None, deadline: float) -> _Fetched:
    """Takes the file from a reply that is no redirect. `cached` is the copy that the request asked about."""
    directives = [directive.strip().lower() for directive in reply.headers.get("Cache-Control", "").split(",")]
    may_be_stored = "no-store" not in directives
    validators = {name: reply.headers[name] for name in VALIDATORS if name in reply.headers}
    if reply.status == HTTPStatus.NOT_MODIFIED and cached:
        return _Fetched(evolve(cached, validators={**cached.validators, **validators}), may_be_stored)
    if reply.status != HTTPStatus.OK:
        raise Unreadable(f"the server answered {reply.status} {responses.get(reply.status, '')}".strip())
    check_size(reply.length_remaining or 0)
    address = url._replace(auth=None, query=None, fragment=None).url
    body = join_limited(_pieces_of_body(reply, deadline))
    return _Fetched(Download(body, address, validators, digest(url.url)), may_be_stored)


def _pieces_of_body(reply: urllib3.BaseHTTPResponse, deadline: float) -> Iterator[bytes]:
    """Reads what has arrived, piece by piece, so that the thread ends soon after the time limit."""
    try:
        while piece := reply.read1(2**16, decode_content=True):
            if time.monotonic() > deadline:
                raise TimeoutError
            yield piece
    except ProtocolError:
        raise Unreadable("the server closed the connection before the end of the file") from None
    except DecodeError:
        raise Unreadable("the server compressed it, and the compressed data is damaged") from None
