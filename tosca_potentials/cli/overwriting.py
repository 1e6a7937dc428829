"""Keeps `--output` from replacing a file that the user gave as input."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress

from tosca_potentials.cli.errors import UsageError

# At the start of a line, or anywhere in the first line of a file of JSON.
_VERSION_KEY = r"""(?m)(?:^[ \t{]*|\A\{.*?,[ \t]*)["']?tosca_definitions_version["']?[ \t]*:"""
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
    """Raises UsageError if the output is a TOSCA file or an archive, which no result is.

    A run that stops at a mistake has not read all that it imports, so the files that were read are not enough to go by.
    """
    if not os.path.isfile(output):
        return
    import tarfile
    import zipfile

    with suppress(OSError, EOFError), open(output, "rb") as stream:
        start = stream.read(_SEARCHED_BYTES)
        if re.search(_VERSION_KEY, start.decode(json.detect_encoding(start), "replace")):
            raise UsageError(f"--output would overwrite '{output}', which is a TOSCA file")
        if zipfile.is_zipfile(output) or tarfile.is_tarfile(output):
            raise UsageError(f"--output would overwrite '{output}', which is an archive")
