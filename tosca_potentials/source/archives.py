"""Zip files, tarballs and folders, read in place and one member at a time."""

from __future__ import annotations

import os
import posixpath
import stat
import unicodedata
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import IO, TYPE_CHECKING

from tosca_potentials.source.files import (
    YAML_SUFFIXES,
    Unreadable,
    check_size,
    open_file,
    pieces_of,
    read_limited,
)
from tosca_potentials.source.locations import Location

if TYPE_CHECKING:
    from tarfile import TarFile, TarInfo
    from zipfile import ZipFile, ZipInfo

# Bits of a zip member's flags.
_IS_ENCRYPTED = 0x1
_NAME_IS_UTF_8 = 0x800
_NOT_COMPRESSED = 0
_KEPT_TAR_BYTES = 64 * 2**20


class Archive(ABC):
    """A set of files under relative paths, which have forward slashes."""

    members: Collection[str]
    """In the order in which they are stored."""
    folders: Collection[str]
    """Those that are stored as entries of their own, which they need not be unless they are empty."""
    repeated: Collection[str] = ()
    """The members that are stored more than once. The last counts here, but other programs may take another."""
    separator = "!"
    """What stands between the archive's name and a member's in messages."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.key = os.path.realpath(name)

    @cached_property
    def all_folders(self) -> set[str]:
        """The folders that are stored, and those that the paths of members go through."""
        found: set[str] = set()
        for member in self.members:
            folder = member.rpartition("/")[0]
            while folder and folder not in found:
                found.add(folder)
                folder = folder.rpartition("/")[0]
        return found.union(self.folders)

    @abstractmethod
    def open(self, member: str) -> AbstractContextManager[IO[bytes]]:
        """A stream of a member of any size. Opening or reading it raises Unreadable."""

    @abstractmethod
    def size(self, member: str) -> int:
        """The number of bytes that a member has, or claims to have."""

    def read(self, member: str) -> bytes:
        """The content of a member that is within the limit of size. Raises Unreadable."""
        check_size(self.size(member))
        with self.open(member) as stream:
            return read_limited(stream)


class Folder(Archive):
    """An unpacked CSAR."""

    separator = "/"

    def __init__(self, name: str) -> None:
        super().__init__(name.rstrip("/") or name)
        walked = list(os.walk(name))
        paths = [os.path.join(parent, file) for parent, _, files in walked for file in files]
        self.folders = {_composed(os.path.relpath(parent, name).replace(os.sep, "/")) for parent, _, _ in walked}
        self._paths = {_composed(os.path.relpath(path, name).replace(os.sep, "/")): path for path in paths}
        self.members = self._paths

    def open(self, member: str) -> AbstractContextManager[IO[bytes]]:
        return open_file(self._real_path(member))

    def size(self, member: str) -> int:
        return os.path.getsize(self._real_path(member))

    def _real_path(self, member: str) -> str:
        path = os.path.realpath(self._paths[member])
        if not path.startswith(os.path.join(self.key, "")):
            raise Unreadable("it is a link that leads outside the CSAR")
        if not os.path.isfile(path):
            raise Unreadable("it is not a regular file")
        return path


class Zip(Archive):
    """A zip file."""

    def __init__(self, name: str, zip_file: ZipFile) -> None:
        super().__init__(name)
        self._zip = zip_file
        files = [info for info in zip_file.infolist() if not info.filename.endswith(("/", "\\"))]
        names = [_member_name(_zip_name(info)) for info in files]
        self._infos = dict(zip(names, files, strict=True))
        self.members = self._infos
        self.repeated = [name for name, times in Counter(names).items() if times > 1]
        self.folders = {
            _normalised(_zip_name(info).replace("\\", "/"))
            for info in zip_file.infolist()
            if info.filename.endswith(("/", "\\"))
        }

    @contextmanager
    def open(self, member: str) -> Iterator[IO[bytes]]:
        info = self._infos[member]
        if info.flag_bits & _IS_ENCRYPTED:
            raise Unreadable("it is encrypted")
        unix_mode = info.external_attr >> 16
        if stat.S_ISLNK(unix_mode):
            raise Unreadable("it is a link, and links in archives are not followed")
        with _damage_reported(), self._zip.open(info) as stream:
            yield stream

    def size(self, member: str) -> int:
        return self._infos[member].file_size

    def stored_member(self, member: str) -> tuple[IO[bytes], int] | None:
        """For a member that is neither compressed nor encrypted: the zip file's stream, and where its header is.

        Raises Unreadable.
        """
        info = self._infos[member]
        if info.compress_type != _NOT_COMPRESSED or info.flag_bits & _IS_ENCRYPTED or self._zip.fp is None:
            return None
        # Opening it checks that its header is there.
        with self.open(member):
            return self._zip.fp, info.header_offset


def _zip_name(info: ZipInfo) -> str:
    """A member's name. The format says that one with no flag is in code page 437, but `zip` writes UTF-8 there."""
    if info.flag_bits & _NAME_IS_UTF_8:
        return info.filename
    try:
        return info.filename.encode("cp437").decode("utf-8")
    except UnicodeError:
        return info.filename


class Tar(Archive):
    """A tarball, compressed or not."""

    def __init__(self, name: str, tar_file: TarFile) -> None:
        super().__init__(name)
        self._tar = tar_file
        self._infos: dict[str, TarInfo] = {}
        self._kept: dict[str, bytes] = {}
        self._folders: set[str] = set()
        self._repeated: set[str] = set()
        self.folders = self._folders
        self.repeated = self._repeated
        self.members = self._infos

    def scan(self) -> None:
        """Lists the members. It keeps definitions as they pass, since going back in a compressed stream restarts it."""
        bytes_left = _KEPT_TAR_BYTES
        for info in self._tar:
            if info.isdir():
                self._folders.add(_normalised(info.name))
                continue
            member = _member_name(info.name)
            if member in self._infos:
                self._repeated.add(member)
            self._infos[member] = info
            self._kept.pop(member, None)
            if info.isfile() and member.endswith((*YAML_SUFFIXES, ".meta", ".mf")) and info.size <= bytes_left:
                bytes_left -= info.size
                self._kept[member] = self.read(member)

    def read(self, member: str) -> bytes:
        return self._kept[member] if member in self._kept else super().read(member)

    @contextmanager
    def open(self, member: str) -> Iterator[IO[bytes]]:
        info = self._infos[member]
        if not info.isfile():
            raise Unreadable("it is a link or a device, and links in archives are not followed")
        with _damage_reported():
            stream = self._tar.extractfile(info)
            assert stream is not None
            yield stream

    def size(self, member: str) -> int:
        return self._infos[member].size


def open_archive(name: str, stream: IO[bytes]) -> Archive | None:
    """The archive in a stream, which must stay open, or None if it is not one. Raises Unreadable."""
    import tarfile
    import zipfile

    with _damage_reported():
        # A tarball comes first, since one that ends with a zip file would pass for that.
        if tarfile.is_tarfile(stream):
            stream.seek(0)
            tar = Tar(name, tarfile.open(fileobj=stream, encoding="utf-8"))  # noqa: SIM115 - the caller owns the stream
            tar.scan()
            return tar
        if zipfile.is_zipfile(stream):
            return Zip(name, zipfile.ZipFile(stream))
    return None


class Member(Location):
    """A file in an archive. `root` is the folder of the archive that holds the CSAR, with its slash."""

    def __init__(self, archive: Archive, root: str, path: str) -> None:
        self.archive = archive
        self.root = root
        self.path = path
        self.name = f"{archive.name}{archive.separator}{root}{path}"
        self.key = f"{archive.key}{archive.separator}{root}{path}"

    def exists(self) -> bool:
        return self.root + self.path in self.archive.members

    def read(self) -> bytes:
        if not self.exists():
            raise Unreadable("the CSAR has no such file")
        return self.archive.read(self.root + self.path)

    def pieces(self) -> Iterator[bytes]:
        if not self.exists():
            raise Unreadable("it is a folder" if self.is_folder() else "the CSAR has no such file")
        with self.archive.open(self.root + self.path) as stream:
            yield from pieces_of(stream)

    def size(self) -> int:
        return self.archive.size(self.root + self.path) if self.exists() else 0

    def is_folder(self) -> bool:
        return self.root + self.path in self.archive.all_folders

    def paths(self) -> list[str]:
        """Those of all the files of the CSAR, in the order in which they are stored."""
        return [name.removeprefix(self.root) for name in self.archive.members if name.startswith(self.root)]

    def resolve(self, path: str) -> Member:
        joined = posixpath.join(posixpath.dirname(self.path), path.replace("\\", "/"))
        normalised = _normalised(joined.lstrip("/"))
        if _leads_outside(normalised):
            raise Unreadable("it is outside the CSAR")
        return Member(self.archive, self.root, normalised)

    def yaml_files(self) -> list[Member]:
        """Every YAML file of the CSAR."""
        return [
            Member(self.archive, self.root, path)
            for path in sorted(self.paths())
            if path.endswith(YAML_SUFFIXES) and not is_hidden(path)
        ]

    def siblings(self) -> Iterable[Location]:
        """A CSAR is one package, so every YAML file in it counts. Those in this folder come first."""
        folder = posixpath.dirname(self.path)
        return sorted(self.yaml_files(), key=lambda other: posixpath.dirname(other.path) != folder)


def is_hidden(member: str) -> bool:
    """Whether a member is one of those that macOS and version control leave in an archive."""
    return any(part == "__MACOSX" or part.startswith(".") for part in member.split("/"))


def _member_name(written: str) -> str:
    name = _normalised(written.replace("\\", "/"))
    if _leads_outside(name):
        raise Unreadable(f"its member '{written}' has a path that leads outside it")
    return name


def _normalised(path: str) -> str:
    return posixpath.normpath(_composed(path))


def _composed(path: str) -> str:
    """Writes `é` as one character, as editors do. In file names, macOS writes it as two."""
    return unicodedata.normalize("NFC", path)


def _leads_outside(path: str) -> bool:
    return path.startswith(("/", "../")) or path == ".."


@contextmanager
def _damage_reported() -> Iterator[None]:
    """Turns the many errors that the libraries raise for a damaged archive into Unreadable."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
    try:
        yield
    except (*damage, NotImplementedError) as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise Unreadable(f"the archive is damaged or truncated ({reason})") from None
