"""Keeps `--output` from replacing a file that the user gave as input."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

from tosca_potentials.cli.errors import UsageError

_VERSION_KEY = rb"""(?m)^(?:\xef\xbb\xbf)?[ \t{]*["']?tosca_definitions_version["']?[ \t]*:"""
_SEARCHED_BYTES = 2**20


def statuses_of(paths: Iterable[str]) -> list[os.stat_result]:
    """The status of each path that exists. It identifies a file under any name or link."""
    statuses = []
    for path in paths:
        with suppress(OSError, ValueError):
            statuses.append(os.stat(path))
    return statuses


def is_among(path: str, statuses: Iterable[os.stat_result]) -> bool:
    """Whether a path leads to a regular file that has one of these statuses."""
    if not os.path.isfile(path):
        return False
    own_status = os.stat(path)
    return any(os.path.samestat(own_status, status) for status in statuses)


def check_is_not_read(output: str, inputs: Iterable[os.stat_result]) -> None:
    """Raises UsageError if the output is one of the inputs."""
    if is_among(output, inputs):
        raise UsageError(f"--output would overwrite '{output}', which this command reads")


def check_is_not_tosca(output: str) -> None:
    """Raises UsageError if the output is a TOSCA file, which no result is.

    A run that stops at a mistake has not read all that it imports, so the files that were read are not enough to go by.
    """
    if not os.path.isfile(output):
        return
    with suppress(OSError), open(output, "rb") as stream:
        if re.search(_VERSION_KEY, stream.read(_SEARCHED_BYTES)):
            raise UsageError(f"--output would overwrite '{output}', which is a TOSCA file")
