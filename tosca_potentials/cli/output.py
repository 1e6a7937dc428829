"""Where results and messages go. Text is always UTF-8, whatever the locale."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from contextlib import suppress
from functools import partial
from typing import TextIO

from tosca_potentials.cli.errors import OutputFailed, PipeClosed
from tosca_potentials.export.terminal import Paint, printable


def paint_for(stream: TextIO | None) -> Paint:
    """Colours text if the stream is a terminal on which the user wants colour."""
    is_terminal = stream is not None and stream.isatty()
    return Paint(is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def say(message: str) -> None:
    """Writes one line to standard error."""
    to_stderr(f"{printable(message)}\n")


def to_stderr(text: str) -> None:
    """Writes to standard error, unless that is closed."""
    if sys.stderr is not None:
        with suppress(OSError):
            sys.stderr.buffer.write(_encoded(text))
            sys.stderr.flush()


def write(content: str | bytes, path: str | None) -> None:
    """Writes a result to standard output, or to a file that gets all of it or stays as it was."""
    try:
        if path is not None and path != "-":
            _write_file(_encoded(content), path)
        elif sys.stdout is None:
            raise OutputFailed("cannot write to standard output: it is closed")
        else:
            sys.stdout.buffer.write(_encoded(content))
            sys.stdout.flush()
    except BrokenPipeError:
        raise PipeClosed from None
    except OSError as error:
        target = repr(path) if path else "to standard output"
        raise OutputFailed(f"cannot write {target}: {(error.strerror or str(error)).lower()}") from None


def _encoded(content: str | bytes) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def _write_file(data: bytes, path: str) -> None:
    """Writes a new file beside the old one, and renames it. A device or a pipe is written as it is."""
    exists = os.path.exists(path)
    if exists and not os.path.isfile(path):
        with open(path, "wb") as stream:
            stream.write(data)
        return
    path = os.path.realpath(path)
    new_path = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.partial")
    # Nobody else may open the replacement before it has the old file's permissions.
    create = partial(os.open, mode=0o600 if exists else 0o666)
    try:
        with open(new_path, "xb", opener=create) as stream:
            if exists:
                _copy_permissions(path, new_path)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(new_path, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(new_path)


def _copy_permissions(old_path: str, new_path: str) -> None:
    """Copies the group, the owner, the mode and any access control list, as far as this user may."""
    old = os.stat(old_path)
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new_path, -1, old.st_gid)
            os.chown(new_path, old.st_uid, -1)
    shutil.copystat(old_path, new_path)
    if os.stat(new_path).st_gid != old.st_gid:
        # What was granted to one group must not pass to another.
        os.chmod(new_path, stat.S_IMODE(old.st_mode) & ~stat.S_IRWXG)
