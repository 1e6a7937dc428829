"""Where results and messages go. Text is always UTF-8, whatever the locale."""

from __future__ import annotations

import os
import stat
import sys
from contextlib import suppress
from typing import TextIO

from tosca_potentials.cli.errors import OutputFailed, PipeClosed
from tosca_potentials.export.terminal import Paint, printable


def paint_for(stream: TextIO | None, path: str | None = None) -> Paint:
    is_terminal = path in (None, "-") and stream is not None and stream.isatty()
    return Paint(is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def _encoded(content: str | bytes) -> bytes:
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def say(message: str) -> None:
    """One line on standard error."""
    to_stderr(f"{printable(message)}\n")


def to_stderr(text: str) -> None:
    with suppress(OSError, AttributeError):
        sys.stderr.buffer.write(_encoded(text))
        sys.stderr.flush()


def write(content: str | bytes, path: str | None) -> None:
    """To standard output, or to a file that gets all of it or stays as it was."""
    try:
        if path in (None, "-"):
            sys.stdout.buffer.write(_encoded(content))
            sys.stdout.flush()
        elif path is not None:
            _replace(_encoded(content), path)
    except BrokenPipeError:
        raise PipeClosed from None
    except (OSError, AttributeError) as error:
        reason = getattr(error, "strerror", None) or "it is closed"
        raise OutputFailed(f"cannot write {f'{path!r}' if path else 'to standard output'}: {reason.lower()}") from None


def _replace(data: bytes, path: str) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:
            stream.write(data)
        return
    path = os.path.realpath(path)
    partial = os.path.join(os.path.dirname(path), f".{os.urandom(6).hex()}.partial")
    try:
        with open(partial, "xb") as stream:
            if os.path.exists(path):
                os.chmod(partial, stat.S_IMODE(os.stat(path).st_mode))
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(partial, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(partial)
