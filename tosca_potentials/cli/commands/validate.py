"""The `validate` command."""

import os
import re
from typing import Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.declaring import command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.invocation import Invocation, origin
from tosca_potentials.cli.results import REPORT_FORMATS, write_report


@command(
    formats=REPORT_FORMATS,
    examples=["service.yaml", "--offline --strict templates/*.yaml", "package.csar --format json"],
)
def run(
    invocation: Invocation,
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...", help="YAML files, CSARs, folders that hold an unpacked CSAR, or - for standard input"
        ),
    ],
) -> int:
    """Check grammar, types and values, and that every requirement can be satisfied."""
    for file in files:
        if re.match(r"[\w.-]+=", file) and "inputs" in invocation.options and not os.path.exists(file):
            raise UsageError(f"there is no file '{file}'; each input needs its own -i")
    return write_report(invocation, tp.validate(*map(origin, files), **invocation.options))
