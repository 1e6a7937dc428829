"""The `eval` command."""

from typing import Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.declaring import File, command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import FAILURE, SUCCESS
from tosca_potentials.cli.invocation import Invocation, origin, show_diagnostics
from tosca_potentials.export.json_text import json_text, json_value
from tosca_potentials.values.data import to_plain


@command(
    formats=("json",),
    examples=[
        "service.yaml '{$get_property: [db, port]}'",
        "service.yaml '{$get_attribute: [SELF, address]}' --plan state.json --self web_1",
        "service.yaml --plan state.json --all-instances",
    ],
)
def run(
    invocation: Invocation,
    file: File,
    expression: Annotated[
        str | None, typer.Argument(metavar="[EXPRESSION]", help="in YAML, with functions of TOSCA 2.0 or 1.x")
    ] = None,
    plan: Annotated[
        str | None,
        typer.Option(
            "--plan", metavar="PLAN", help="the run-time topology that attributes and relationships are read from"
        ),
    ] = None,
    instance: Annotated[
        str | None,
        typer.Option(
            "--self", metavar="INSTANCE", help="the instance, or SOURCE:REQUIREMENT:TARGET, that SELF stands for"
        ),
    ] = None,
    all_instances: Annotated[
        bool, typer.Option("--all-instances", help="make each output that is a bare get_attribute a list")
    ] = False,
) -> int:
    """Give the value of an expression, or of all outputs."""
    if instance is not None and plan is None:
        raise UsageError("--self names an instance of a plan, so it needs --plan")
    graph, status = invocation.load(file)
    if graph is None or status:
        return status
    warnings: list[tp.Diagnostic] = []
    try:
        result = tp.evaluate(
            graph,
            expression,
            plan=None if plan is None else origin(plan),
            instance=instance,
            all_instances=all_instances,
            on_warning=warnings.append,
        )
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return FAILURE
    invocation.show_warnings(warnings)
    data = to_plain(result, reveal=True)
    is_map_of_outputs = expression is None and bool(data)
    invocation.write(json_text(data) if is_map_of_outputs else f"{json_value(data)}\n")
    return SUCCESS
