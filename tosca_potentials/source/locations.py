"""Where a file is, and what the imports in it lead to (TOSCA 2.0 §6.8.2.2)."""

from __future__ import annotations

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING
from urllib.parse import unquote, urljoin, urlsplit

from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.source.files import (
    YAML_SUFFIXES,
    Unreadable,
    open_file,
    pieces_of,
    read_file,
    recording_reads,
)

if TYPE_CHECKING:
    from tosca_potentials.source.url_cache import Download

_SMALL_BYTES = 2**16
# One letter before a colon is a drive of Windows.
_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):")


def scheme_of(reference: str) -> str | None:
    """The scheme of a URL in lower case, or None for a path."""
    match = _SCHEME.match(reference)
    return match[1].lower() if match else None


class Location(ABC):
    """A place where a file may be: on disk, in memory, in an archive or on the web."""

    name: str
    """As diagnostics show it."""
    key: str
    """The same for every route to one file. It may hold a secret, so it is never shown."""

    @abstractmethod
    def read(self) -> bytes:
        """The file's content. Raises Unreadable."""

    @abstractmethod
    def resolve(self, path: str) -> Location:
        """What a path in this file leads to. A leading slash starts at the root of the repository."""

    def peek(self) -> bytes:
        """The content, for a search among files. It does not make the file an input, which `--output` may not name."""
        with recording_reads():
            return self.read()

    def pieces(self) -> Iterator[bytes]:
        """The content, a little at a time, so that it may be larger than `read` allows. Raises Unreadable."""
        yield self.read()

    def size(self) -> int:
        """The number of bytes. Raises Unreadable."""
        return len(self.read())

    def is_folder(self) -> bool:
        return False

    def exists(self) -> bool:
        """False if the file is known to be absent."""
        return True

    def siblings(self) -> Iterable[Location]:
        """The files beside this one that may be TOSCA."""
        return ()

    def resolve_relative_url(self, url: str) -> Location:
        """What a URL with no scheme leads to. `%20` is a space, unless only a file with that very name exists."""
        decoded = self.resolve(unquote(url))
        if "%" in url and not decoded.exists() and (as_written := self.resolve(url)).exists():
            return as_written
        return decoded

    def resolve_file_url(self, url: str) -> Location:
        """What a `file:` URL leads to. In `file://types/a.yaml`, what stands for the host is taken as a folder."""
        parts = urlsplit(url)
        folder = "" if parts.netloc == "localhost" else parts.netloc
        path = unquote(folder + parts.path)
        starts_with_drive = re.match("/[A-Za-z]:[/\\\\]", path)
        return self.resolve(path[1:] if starts_with_drive else path)


class LocalFile(Location):
    """A file on disk. `root` is given for an imported one: the folder where paths with a leading slash start."""

    def __init__(self, path: str, root: str | None = None) -> None:
        self.name = path
        self.key = path if "\0" in path else os.path.realpath(path)
        self._folder = os.path.dirname(self.key if os.path.islink(path) else path)
        self._root = self._folder if root is None else root
        self._is_imported = root is not None

    def read(self) -> bytes:
        # A pipe is fine on the command line, but importing one would wait for ever.
        if self._is_imported and os.path.exists(self.key) and not self.exists():
            raise Unreadable("it is not a regular file")
        return read_file(self.name)

    def exists(self) -> bool:
        return os.path.isfile(self.key)

    def is_folder(self) -> bool:
        return os.path.isdir(self.key)

    def pieces(self) -> Iterator[bytes]:
        with open_file(self.name) as stream:
            yield from pieces_of(stream)

    def size(self) -> int:
        return os.path.getsize(self.key) if self.exists() else 0

    def resolve(self, path: str) -> Location:
        joined = os.path.join(self._folder, path)
        if path.startswith("/") and os.path.exists(below_root := os.path.join(self._root, path.lstrip("/"))):
            joined = below_root
        found = LocalFile(joined, self._root)
        shortened = os.path.normpath(joined)
        # Dropping `..` would change the meaning of a path through a symbolic link.
        if shortened != joined and os.path.realpath(shortened) == found.key:
            return LocalFile(shortened, self._root)
        return found

    def siblings(self) -> Iterable[Location]:
        try:
            with os.scandir(self._folder or ".") as entries:
                files = [entry for entry in entries if entry.is_file() and not entry.name.startswith(".")]
            yaml_names = sorted(file.name for file in files if file.name.endswith(YAML_SUFFIXES))
            # The OASIS suite has a profile in a file with no YAML suffix, so small files of any name count too.
            other_names = sorted(
                file.name
                for file in files
                if not file.name.endswith(YAML_SUFFIXES) and file.stat().st_size < _SMALL_BYTES
            )
        except OSError:
            return []
        return [self.resolve(name) for name in (*yaml_names, *other_names)]


class InMemory(LocalFile):
    """Text that is not on disk. Its imports are found as if it were saved under its name."""

    def __init__(self, name: str, data: bytes) -> None:
        super().__init__(name)
        self.key = f"memory:{name}:{hash(data)}"
        self._data = data

    def read(self) -> bytes:
        return self._data

    def pieces(self) -> Iterator[bytes]:
        yield self._data

    def size(self) -> int:
        return len(self._data)

    def exists(self) -> bool:
        return True


class Web:
    """Serves URLs from mapped folders, the cache or the network."""

    def __init__(self, url_map: Mapping[str, str], network: bool, allowed_hosts: Iterable[str]) -> None:
        self._folders_by_prefix = {prefix: url_map[prefix] for prefix in sorted(url_map, key=len, reverse=True)}
        self._network = network
        self._allowed_hosts = tuple(allowed_hosts)
        self._redirects: dict[str, str] = {}

    def local_copy(self, url: str) -> str | None:
        """The path that `--map-url` gives a URL. A query is part of the file's name only if there is such a file."""
        for prefix, folder in self._folders_by_prefix.items():
            if url.startswith(prefix):
                rest = url.removeprefix(prefix)
                with_query = _path_below(folder, rest)
                return with_query if os.path.exists(with_query) else _path_below(folder, rest.partition("?")[0])
        return None

    def fetch(self, url: str) -> bytes:
        """The content of a URL. Raises Unreadable."""
        download = self._download(url)
        if download.address != without_credentials(url.partition("?")[0]):
            self._redirects[url] = download.address
        return download.body

    def base_of(self, url: str) -> str:
        """The URL at which relative imports in a fetched file start: its own, or the one that redirects led to."""
        return self._redirects.get(url, url)

    def _download(self, url: str) -> Download:
        from tosca_potentials.source.url_cache import UrlCache

        if scheme_of(url) not in ("http", "https"):
            raise Unreadable("only http and https URLs can be fetched; --map-url can name a local copy")
        if self._network:
            from tosca_potentials.source.fetching import Fetcher

            return Fetcher(self._allowed_hosts).fetch(url, UrlCache())
        cached = UrlCache().get(url)
        if cached is None:
            raise Unreadable("the network is off and the cache has no copy; --map-url can name a local one")
        return cached


def _path_below(folder: str, url_path: str) -> str:
    path = unquote(url_path).lstrip("/")
    if ".." in re.split(r"[/\\]", path) or "\0" in path or os.path.splitdrive(path)[0]:
        raise Unreadable("it leads outside the folder that its URL is mapped to")
    return os.path.normpath(os.path.join(folder, path))


class Remote(Location):
    """A file that has a URL, though it may be read from a mapped folder."""

    def __init__(self, url: str, web: Web) -> None:
        self._url = url
        self._web = web
        self._copy = web.local_copy(url)
        self.name = without_credentials(self._copy or url)
        self.key = os.path.realpath(self._copy) if self._copy else url

    def read(self) -> bytes:
        if not self._copy:
            return self._web.fetch(self._url)
        try:
            return LocalFile(self._copy, root="").read()
        except Unreadable as error:
            raise Unreadable(f"it is mapped to '{self.name}': {error}") from None

    def resolve(self, path: str) -> Location:
        return Remote(urljoin(self._web.base_of(self._url), path), self._web)

    def resolve_relative_url(self, url: str) -> Location:
        return self.resolve(url)

    def resolve_file_url(self, url: str) -> Location:
        raise Unreadable("a fetched file may not import a local one")


def locate(reference: str, importer: Location, web: Web) -> Location:
    """The file that a path or URL in `importer` stands for. Raises Unreadable."""
    scheme = scheme_of(reference)
    try:
        if scheme is None:
            return importer.resolve_relative_url(reference)
        if scheme == "file":
            return importer.resolve_file_url(reference)
        return Remote(reference, web)
    except ValueError:
        # Python's own reason may quote a password.
        raise Unreadable("that is not a valid path or URL") from None


def bundled(name: str) -> Location:
    """A file of profiles/, which is inside the package once installed, and beside it in a checkout."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folder = os.path.join(package, "profiles")
    if not os.path.isdir(folder):
        folder = os.path.join(os.path.dirname(package), "profiles")
    return InMemory(f"<profiles>/{name}", read_file(os.path.join(folder, name)))
