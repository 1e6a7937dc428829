"""The `validate` command."""

import json
import os
import re
from typing import Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.declaring import command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.invocation import Invocation, origin
from tosca_potentials.cli.reading_bar import reading_bar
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
    trust: Annotated[
        list[str] | None,
        typer.Option(
            "--trust",
            metavar="CERTIFICATE",
            help="demand a signature by this signer or issuer",
            rich_help_panel="strictness",
        ),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(
            "--baseline",
            metavar="REPORT",
            help="waive the diagnostics of this JSON report",
            rich_help_panel="strictness",
        ),
    ] = None,
    only_tosca: Annotated[
        bool, typer.Option("--only-tosca", help="skip YAML files that are not TOSCA", rich_help_panel="strictness")
    ] = False,
) -> int:
    """Check grammar, types and values, and that every requirement can be satisfied."""
    for file in files:
        if re.match(r"[\w.-]+=", file) and "inputs" in invocation.options and not os.path.exists(file):
            raise UsageError(f"there is no file '{file}'; each input needs its own -i")
    if only_tosca:
        files = [file for file in files if not _is_other_yaml(file)]
    with reading_bar() as progress:
        report = tp.validate(
            *map(origin, files), trust=trust or (), baseline=baseline, progress=progress, **invocation.options
        )
    return write_report(invocation, report)


def _is_other_yaml(file: str) -> bool:
    """Whether a file is YAML of another kind, such as a playbook. One that cannot be read is left for `validate` to report."""
    from tosca_potentials.grammar.versions import declares_tosca
    from tosca_potentials.source.files import Unreadable, read_file

    if not file.lower().endswith((".yaml", ".yml")):
        return False
    try:
        data = read_file(file)
    except Unreadable:
        return False
    return not declares_tosca(data.decode(json.detect_encoding(data), "replace"))
