"""Where a file is, and where its imports may lead."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import IO, TYPE_CHECKING

from tosca_potentials.diagnostics.wording import without_credentials

if TYPE_CHECKING:
    from tosca_potentials.source.fetching import Fetcher

MAX_FILE_BYTES = 128 * 2**20
YAML_SUFFIXES = (".yaml", ".yml", ".tosca")
_SMALL_BYTES = 2**16
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):")


class Unreadable(Exception):
    """The message says why, and does not name the file."""


def read_limited(stream: IO[bytes]) -> bytes:
    """In pieces, since one read would reserve the whole limit."""
    pieces = []
    size = 0
    while piece := stream.read(2**20):
        pieces.append(piece)
        size += len(piece)
        if size > MAX_FILE_BYTES:
            raise Unreadable(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
    return b"".join(pieces)


def read_file(path: str) -> bytes:
    try:
        with open(path, "rb") as stream:
            return read_limited(stream)
    except OSError as error:
        raise Unreadable((error.strerror or str(error)).lower()) from None
    except ValueError:
        raise Unreadable("that is not a possible file name") from None


def scheme_of(reference: str) -> str | None:
    match = _SCHEME.match(reference)
    return match[1].lower() if match else None


class Location(ABC):
    name: str
    """As diagnostics show it."""
    key: str
    """The same for every route to one file."""

    @abstractmethod
    def read(self) -> bytes: ...

    @abstractmethod
    def resolve(self, path: str) -> Location:
        """What an import of this path means here. A leading slash starts at the root of the repository."""

    def exists(self) -> bool:
        return True

    def siblings(self) -> Iterable[Location]:
        """The files beside this one that may be TOSCA."""
        return ()

    def resolve_file_url(self, url: str) -> Location:
        from urllib.parse import unquote, urlsplit

        parts = urlsplit(url)
        host = "" if parts.netloc in ("", "localhost") else parts.netloc
        return self.resolve(unquote(host + parts.path))


class LocalFile(Location):
    def __init__(self, path: str, root: str | None = None) -> None:
        self.name = path
        self.key = path if "\0" in path else os.path.realpath(path)
        self._folder = os.path.dirname(self.key if os.path.islink(path) else path)
        self._root = self._folder if root is None else root
        self._imported = root is not None

    def read(self) -> bytes:
        # A pipe is fine on the command line, but importing one would wait for ever.
        if self._imported and os.path.exists(self.key) and not self.exists():
            raise Unreadable("it is not a regular file")
        return read_file(self.name)

    def exists(self) -> bool:
        return os.path.isfile(self.key)

    def resolve(self, path: str) -> Location:
        joined = os.path.join(self._folder, path)
        if path.startswith("/") and os.path.exists(rooted := os.path.join(self._root, path.lstrip("/"))):
            joined = rooted
        # Dropping `..` would change the meaning of a path through a symbolic link.
        found, tidy = LocalFile(joined, self._root), os.path.normpath(joined)
        return LocalFile(tidy, self._root) if tidy != joined and os.path.realpath(tidy) == found.key else found

    def siblings(self) -> Iterable[Location]:
        try:
            with os.scandir(self._folder or ".") as entries:
                files = [each for each in entries if each.is_file() and not each.name.startswith(".")]
            # The OASIS suite has a profile in a file with no YAML suffix, so small files of any name count.
            names = [
                each.name for each in files if each.name.endswith(YAML_SUFFIXES) or each.stat().st_size < _SMALL_BYTES
            ]
        except OSError:
            return []
        return [self.resolve(name) for name in sorted(names, key=lambda name: (not name.endswith(YAML_SUFFIXES), name))]


class InMemory(LocalFile):
    """Text that is not on disk. Its imports are found as if it were saved under its name."""

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name)
        self.key = f"memory:{name}:{hash(data)}"
        self._data = data

    def read(self) -> bytes:
        return self._data

    def exists(self) -> bool:
        return True


class Web:
    """Serves URLs from mapped folders, the cache or the network."""

    def __init__(self, url_map: Mapping[str, str], network: bool, allowed_hosts: Iterable[str]) -> None:
        self._url_map = sorted(url_map.items(), key=lambda pair: -len(pair[0]))
        self._network = network
        self._allowed_hosts = tuple(allowed_hosts)
        self._fetcher: Fetcher | None = None
        self.addresses: dict[str, str] = {}
        """Where each fetched URL led."""

    def local_copy(self, url: str) -> str | None:
        from urllib.parse import unquote

        for prefix, folder in self._url_map:
            if url.startswith(prefix):
                rest = unquote(url[len(prefix) :]).lstrip("/")
                if ".." in re.split(r"[/\\]", rest) or "\0" in rest or os.path.splitdrive(rest)[0]:
                    raise Unreadable("it leads outside the folder that its URL is mapped to")
                return os.path.normpath(os.path.join(folder, rest))
        return None

    def fetch(self, url: str) -> tuple[bytes, str]:
        from tosca_potentials.source.fetching import Fetcher

        self._fetcher = self._fetcher or Fetcher(self._network, self._allowed_hosts)
        return self._fetcher.fetch(url)


class Remote(Location):
    def __init__(self, url: str, web: Web) -> None:
        self._url = url
        self._web = web
        self._copy = web.local_copy(url)
        self.name = self._copy or without_credentials(url)
        self.key = os.path.realpath(self._copy) if self._copy else url

    def read(self) -> bytes:
        if self._copy:
            try:
                return LocalFile(self._copy, root="").read()
            except Unreadable as error:
                raise Unreadable(f"it is mapped to '{self._copy}': {error}") from None
        content, self._web.addresses[self._url] = self._web.fetch(self._url)
        return content

    def resolve(self, path: str) -> Location:
        from urllib.parse import urljoin

        address = self._web.addresses.get(self._url, self.name)
        return Remote(urljoin(self._url if address == self.name else address, path), self._web)

    def resolve_file_url(self, url: str) -> Location:
        raise Unreadable("a fetched file may not import a local one")


def locate(reference: str, importer: Location, web: Web) -> Location:
    """The file that a path or URL in `importer` stands for."""
    scheme = scheme_of(reference)
    try:
        if scheme is None:
            return importer.resolve(reference)
        if scheme == "file":
            return importer.resolve_file_url(reference)
        return Remote(reference, web)
    except ValueError as error:
        raise Unreadable(f"that is not a valid path or URL ({error})") from None


def files_below(folder: str, suffixes: tuple[str, ...] = YAML_SUFFIXES) -> list[str]:
    """In a fixed order, leaving out hidden files and folders."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [os.path.join(parent, name) for name in sorted(names) if name.endswith(suffixes) and name[0] != "."]
    return found


def bundled(name: str) -> Location:
    """A file of profiles/, which is inside the package once installed, and beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folder = os.path.join(package, "profiles")
    if not os.path.isdir(folder):
        folder = os.path.join(os.path.dirname(package), "profiles")
    return InMemory(f"<profiles>/{name}", read_file(os.path.join(folder, name)))
