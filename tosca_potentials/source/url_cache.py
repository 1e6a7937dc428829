"""Keeps fetched imports on disk, so that a later run can revalidate them, or use them offline."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import platformdirs
from attrs import frozen

# Each header that identifies a version of a file, with the request header that asks whether it is still current.
VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@frozen
class Download:
    """A fetched file."""

    body: bytes
    address: str
    """Where redirects led, without the password or query of that URL. Relative imports start there."""
    validators: Mapping[str, str]
    url_digest: str
    """Identifies the whole URL that redirects led to. The validators hold for no other."""


def digest(text: str, body: bytes = b"") -> str:
    """Stands for a URL, which may hold a secret, and for a body that belongs to it."""
    return hashlib.sha256(text.encode(errors="replace") + body).hexdigest()


class UrlCache:
    """A folder with one file for each URL: a line of JSON, and then the body. No URL is stored with its secrets."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("TOSCA_POTENTIALS_CACHE") or platformdirs.user_cache_dir("tosca-potentials"))

    def get(self, url: str) -> Download | None:
        """The stored copy. One that is damaged, or that another user wrote, counts as absent."""
        entry = self._folder / digest(url)
        with suppress(OSError, ValueError, LookupError, TypeError):
            first_line, _, body = entry.read_bytes().partition(b"\n")
            header = json.loads(first_line)
            is_ours = not hasattr(os, "getuid") or entry.stat().st_uid in (os.getuid(), 0)
            if is_ours and header["sha256"] == digest(f"{url}{header['address']}\n", body):
                validators = {name: str(header[name]) for name in VALIDATORS if name in header}
                return Download(body, header["address"], validators, header.get("url_digest", ""))
        return None

    def put(self, url: str, download: Download) -> None:
        """Stores a copy. A cache that cannot be written only costs the next run a download."""
        header = {
            "sha256": digest(f"{url}{download.address}\n", download.body),
            "address": download.address,
            "url_digest": download.url_digest,
            **download.validators,
        }
        with suppress(OSError):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as stream:
                stream.write(json.dumps(header).encode() + b"\n" + download.body)
            os.replace(stream.name, self._folder / digest(url))

    def remove(self, url: str) -> None:
        with suppress(OSError):
            os.remove(self._folder / digest(url))
