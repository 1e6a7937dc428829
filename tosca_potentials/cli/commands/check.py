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
from tosca_potentials.source.packages import Origin


@command(
    formats=REPORT_FORMATS,
    examples=["service.yaml plan.json", "service.yaml state.json --inventory machines/ --format json"],
)
def run(
    invocation: Invocation,
    file: File,
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="a plan in JSON or YAML, or - for standard input")],
    previous: Annotated[
        str | None, typer.Option("--previous", metavar="PLAN", help="check the moves and changes against this plan too")
    ] = None,
) -> int:
    """Check that a run-time topology agrees with the design."""
    if [file, plan, previous].count("-") > 1:
        raise UsageError("only one of FILE, PLAN and --previous can be standard input")
    topology = origin(plan)
    try:
        graph = tp.load(origin(file), **invocation.options)
    except tp.InvalidTemplate as invalid:
        if invalid.graph is None or not _is_partial(topology):
            return write_report(invocation, tp.Report((tp.FileReport(file, invalid.diagnostics),)))
        # A partial plan leaves out the instances whose requirements nothing satisfies.
        graph = invalid.graph
    (checked,) = tp.check(graph, topology, previous=origin(previous) if previous else None).files
    of_design = tuple(evolve(diagnostic, severity="warning") for diagnostic in graph.diagnostics)
    diagnostics = of_design + without_ignored(checked.diagnostics, invocation.options)
    return write_report(invocation, tp.Report((evolve(checked, diagnostics=diagnostics),)))


def _is_partial(plan: Origin) -> bool:
    try:
        return bool(tp.read_plan(plan).unplaced)
    except tp.InvalidPlan:
        return False
