"""Opens a delivery: a zip file that holds a CSAR beside its signature and the signer's certificate."""

from __future__ import annotations

import io
import struct
from contextlib import ExitStack
from typing import IO, TYPE_CHECKING

from attrs import frozen

from tosca_potentials.source.archives import Archive, Folder, Member, Zip, is_hidden, open_archive
from tosca_potentials.source.files import YAML_SUFFIXES, Unreadable

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_CSAR_SUFFIXES = (".csar", ".zip")
_SIGNATURE_SUFFIXES = (".cms", ".p7s", ".p7b", ".p7c", ".sig", ".sm")
_CERTIFICATE_SUFFIXES = (".cert", ".crt", ".cer", ".pem")
# The local header of a zip member ends with the lengths of the two fields that stand between it and the content.
_LOCAL_HEADER = struct.Struct("<26xHH")


@frozen
class Delivery:
    """The files of a delivery. It may lack a signature, and its certificate may be inside that."""

    csar: Member
    signatures: tuple[Member, ...]
    certificates: tuple[Member, ...]


def delivery_in(top: Member) -> Delivery | None:
    """The delivery that an archive with no TOSCA.meta is, if it has one CSAR and no YAML file in its root."""
    names = sorted(path for path in top.paths() if "/" not in path and not is_hidden(path))

    def ending_in(suffixes: tuple[str, ...]) -> tuple[Member, ...]:
        return tuple(top.resolve(name) for name in names if name.lower().endswith(suffixes))

    csars = ending_in(_CSAR_SUFFIXES)
    if len(csars) != 1 or ending_in(YAML_SUFFIXES):
        return None
    return Delivery(csars[0], ending_in(_SIGNATURE_SUFFIXES), ending_in(_CERTIFICATE_SUFFIXES))


def open_delivered(csar: Member, open_files: ExitStack) -> Archive:
    """Opens the CSAR of a delivery, which stays open until `open_files` is closed. Raises Unreadable."""
    archive = open_archive(csar.name, _seekable_stream(csar, open_files))
    if archive is None:
        raise Unreadable(f"'{csar.path}' is neither a zip file nor a tarball, or else it is damaged or truncated")
    return archive


def _seekable_stream(csar: Member, open_files: ExitStack) -> IO[bytes]:
    """Opens the CSAR of a delivery in place or, if it is compressed a second time, as a temporary copy."""
    outer, name = csar.archive, csar.root + csar.path
    if isinstance(outer, Folder):
        return open_files.enter_context(outer.open(name))
    if isinstance(outer, Zip) and (stored := outer.stored_member(name)):
        stream, header_offset = stored
        stream.seek(header_offset)
        header = stream.read(_LOCAL_HEADER.size)
        start = header_offset + len(header) + sum(_LOCAL_HEADER.unpack(header))
        return io.BufferedReader(_Section(stream, start, csar.size()))
    import tempfile

    try:
        copy = open_files.enter_context(tempfile.TemporaryFile())  # noqa: SIM115 - the stack closes it
        copy.writelines(csar.pieces())
        copy.seek(0)
    except OSError as error:
        raise Unreadable(f"'{csar.path}' cannot be copied to a temporary file ({error.strerror})") from None
    return copy


class _Section(io.RawIOBase):
    """A stretch of another stream, as a file of its own."""

    def __init__(self, stream: IO[bytes], start: int, size: int) -> None:
        self._stream = stream
        self._start = start
        self._size = size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = max(0, origins[whence] + offset)
        return self._position

    def readinto(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer)
        self._stream.seek(self._start + self._position)
        data = self._stream.read(max(0, min(len(view), self._size - self._position)))
        view[: len(data)] = data
        self._position += len(data)
        return len(data)
