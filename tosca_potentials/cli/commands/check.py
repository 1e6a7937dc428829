"""The `check` command."""

from typing import Annotated

import typer
from attrs import evolve

import tosca_potentials as tp
from tosca_potentials.api.options import without_ignored
from tosca_potentials.cli.declaring import File, command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.invocation import Invocation, origin
from tosca_potentials.cli.results import REPORT_FORMATS, write_report


@command(
    formats=REPORT_FORMATS,
    examples=["service.yaml plan.json", "service.yaml state.json --inventory machines/ --format json"],
)
def run(
    invocation: Invocation,
    file: File,
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="a plan in JSON or YAML, or - for standard input")],
) -> int:
    """Check that a run-time topology agrees with the design."""
    if file == plan == "-":
        raise UsageError("only one of FILE and PLAN can be standard input")
    try:
        graph = tp.load(origin(file), **invocation.options)
    except tp.InvalidTemplate as invalid:
        return write_report(invocation, tp.Report((tp.FileReport(file, invalid.diagnostics),)))
    (checked,) = tp.check(graph, origin(plan)).files
    diagnostics = graph.diagnostics + without_ignored(checked.diagnostics, invocation.options)
    return write_report(invocation, tp.Report((evolve(checked, diagnostics=diagnostics),)))
