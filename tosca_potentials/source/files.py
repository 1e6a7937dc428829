"""Reads bytes within the limits of size, which hold for archives and URLs too, and records which files were read."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import IO

MAX_FILE_BYTES = 128 * 2**20
MAX_STREAMED_BYTES = 64 * 2**30
YAML_SUFFIXES = (".yaml", ".yml", ".tosca")

_files_read: ContextVar[list[os.stat_result] | None] = ContextVar("files_read", default=None)


class Unreadable(Exception):
    """A file cannot be read. The message says why, and does not name the file."""


def check_size(size: int) -> None:
    """Raises Unreadable for a file that is too large."""
    if size > MAX_FILE_BYTES:
        raise Unreadable(f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")


def join_limited(pieces: Iterable[bytes]) -> bytes:
    """Joins the pieces of a file, and stops as soon as it is too large."""
    kept = []
    size = 0
    for piece in pieces:
        size += len(piece)
        check_size(size)
        kept.append(piece)
    return b"".join(kept)


def read_limited(stream: IO[bytes]) -> bytes:
    """Reads a stream to its end. One read of the whole limit would reserve that much memory."""
    return join_limited(iter(lambda: stream.read(2**20), b""))


def pieces_of(stream: IO[bytes]) -> Iterator[bytes]:
    """Reads a file that need not fit in memory, such as a disk image. Raises Unreadable."""
    size = 0
    while piece := stream.read(2**20):
        size += len(piece)
        if size > MAX_STREAMED_BYTES:
            raise Unreadable(f"it is larger than the limit of {MAX_STREAMED_BYTES >> 30} GiB")
        yield piece


@contextmanager
def open_file(path: str) -> Iterator[IO[bytes]]:
    """Opens a file on disk, and records that it was read. Opening or reading it raises Unreadable."""
    try:
        with open(path, "rb") as stream:
            record_read(stream)
            yield stream
    except OSError as error:
        raise Unreadable((error.strerror or str(error)).lower()) from None


def read_file(path: str) -> bytes:
    """The content of a file on disk. Raises Unreadable."""
    try:
        with open_file(path) as stream:
            return read_limited(stream)
    except ValueError:
        raise Unreadable("that is not a possible file name") from None


def files_below(folder: str, suffixes: tuple[str, ...] = YAML_SUFFIXES) -> list[str]:
    """The files with these suffixes at any depth, in a fixed order, leaving out hidden files and folders."""
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            if name.endswith(suffixes) and not name.startswith("."):
                found.append(os.path.join(parent, name))
    return found


def record_read(stream: IO[bytes]) -> None:
    """Adds an open file to the list of the innermost `recording_reads`."""
    files_read = _files_read.get()
    if files_read is not None:
        files_read.append(os.fstat(stream.fileno()))


@contextmanager
def recording_reads() -> Iterator[list[os.stat_result]]:
    """Gives a list that gets the status of each file read in the block. An enclosing block does not get them."""
    files_read: list[os.stat_result] = []
    token = _files_read.set(files_read)
    try:
        yield files_read
    finally:
        _files_read.reset(token)
