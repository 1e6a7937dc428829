"""Zip files, tarballs and folders, read in place and one member at a time."""

from __future__ import annotations

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import IO

from tosca_potentials.source.locations import (
    MAX_FILE_BYTES,
    YAML_SUFFIXES,
    Location,
    Unreadable,
    read_file,
    read_limited,
)

_TOO_LARGE = f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB"


class Archive(ABC):
    members: Collection[str]
    separator = "!"

    def __init__(self, name: str) -> None:
        self.name = name
        self.key = os.path.realpath(name)

    @abstractmethod
    def read(self, member: str) -> bytes: ...


class Folder(Archive):
    separator = "/"

    def __init__(self, name: str) -> None:
        super().__init__(name.rstrip("/") or name)
        self.members = {
            os.path.relpath(os.path.join(parent, file), name).replace(os.sep, "/")
            for parent, _, files in os.walk(name)
            for file in files
        }

    def read(self, member: str) -> bytes:
        path = os.path.realpath(os.path.join(self.name, member))
        if os.path.commonpath((path, self.key)) != self.key:
            raise Unreadable("it is a link that leads outside the CSAR")
        if not os.path.isfile(path):
            raise Unreadable("it is not a regular file")
        return read_file(path)


class Zip(Archive):
    def __init__(self, name: str, stream: IO[bytes]) -> None:
        import zipfile

        super().__init__(name)
        with _damage_reported():
            self._zip = zipfile.ZipFile(stream)
        self.members = self._infos = {
            _member_name(info.filename): info
            for info in self._zip.infolist()
            if not info.filename.endswith(("/", "\\"))
        }

    def read(self, member: str) -> bytes:
        import stat

        info = self._infos[member]
        if info.flag_bits & 1:
            raise Unreadable("it is encrypted")
        if stat.S_ISLNK(info.external_attr >> 16):
            raise Unreadable("it is a link, and links in archives are not followed")
        if info.file_size > MAX_FILE_BYTES:
            raise Unreadable(_TOO_LARGE)
        with _damage_reported(), self._zip.open(info) as stream:
            return read_limited(stream)


class Tar(Archive):
    # Going back in a compressed stream starts it again, so definitions are kept as they pass.
    _KEPT_BYTES = 64 * 2**20

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        import tarfile

        super().__init__(name)
        self._infos: dict[str, tarfile.TarInfo] = {}
        self._kept: dict[str, bytes] = {}
        self.members = self._infos
        room = self._KEPT_BYTES
        with _damage_reported():
            self._tar = tarfile.open(fileobj=stream)  # noqa: SIM115 - the caller owns the stream
            for info in self._tar:
                if not info.isdir():
                    member = _member_name(info.name)
                    self._infos[member] = info
                    self._kept.pop(member, None)
                    if info.isfile() and member.endswith((*YAML_SUFFIXES, ".meta")) and info.size <= room:
                        room -= info.size
                        self._kept[member] = self.read(member)

    def read(self, member: str) -> bytes:
        if member in self._kept:
            return self._kept[member]
        info = self._infos[member]
        if not info.isfile():
            raise Unreadable("it is a link or a device, and links in archives are not followed")
        if info.size > MAX_FILE_BYTES:
            raise Unreadable(_TOO_LARGE)
        with _damage_reported():
            stream = self._tar.extractfile(info)
            assert stream is not None
            return read_limited(stream)


class Member(Location):
    """A file in an archive. `root` is the folder of the archive that holds the CSAR, with its slash."""

    def __init__(self, archive: Archive, root: str, path: str) -> None:
        self._archive = archive
        self._root = root
        self.path = path
        self.name = f"{archive.name}{archive.separator}{root}{path}"
        self.key = f"{archive.key}{archive.separator}{root}{path}"

    def exists(self) -> bool:
        return self._root + self.path in self._archive.members

    def read(self) -> bytes:
        if not self.exists():
            raise Unreadable("the CSAR has no such file")
        return self._archive.read(self._root + self.path)

    def resolve(self, path: str) -> Member:
        joined = posixpath.join(posixpath.dirname(self.path), path.replace("\\", "/"))
        return Member(self._archive, self._root, _inside(joined.lstrip("/"), "it is outside the CSAR"))

    def everything(self) -> list[Member]:
        """Every YAML file of the CSAR."""
        paths = (name.removeprefix(self._root) for name in self._archive.members if name.startswith(self._root))
        return [
            Member(self._archive, self._root, path)
            for path in sorted(paths)
            if path.endswith(YAML_SUFFIXES) and not is_litter(path)
        ]

    def siblings(self) -> Iterable[Location]:
        """A CSAR is one package, so a profile anywhere in it counts; the nearest come first."""
        folder = posixpath.dirname(self.path)
        return sorted(self.everything(), key=lambda other: posixpath.dirname(other.path) != folder)


def is_litter(member: str) -> bool:
    """What macOS and version control leave in an archive."""
    return any(part == "__MACOSX" or part.startswith(".") for part in member.split("/"))


def _member_name(written: str) -> str:
    return _inside(written.replace("\\", "/"), f"its member '{written}' has a path that leads outside it")


def _inside(path: str, complaint: str) -> str:
    path = posixpath.normpath(path)
    if path.startswith(("/", "../")) or path == "..":
        raise Unreadable(complaint)
    return path


@contextmanager
def _damage_reported() -> Iterator[None]:
    import lzma
    import tarfile
    import zipfile
    import zlib

    damage = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
    try:
        yield
    except (*damage, NotImplementedError) as error:
        raise Unreadable(f"the archive is damaged or truncated ({str(error).splitlines()[0].rstrip(':')})") from None
