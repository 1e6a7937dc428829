"""Writes a report, a graph or a plan in the format that was asked for."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.errors import OutputFailed, UsageError
from tosca_potentials.cli.exit_status import FAILURE, SUCCESS
from tosca_potentials.cli.invocation import Invocation
from tosca_potentials.export.terminal import Paint

if TYPE_CHECKING:
    from tosca_potentials import Graph, Plan, Report, Steps

REPORT_FORMATS = ("text", "json", "sarif", "github")
VIEW_FORMATS = ("text", "json", "dot", "mermaid", "svg", "png", "html")

Focus = Annotated[
    list[str] | None,
    typer.Option(
        "--focus",
        metavar="NODE",
        help="only this node, group or instance, and its neighbours",
        rich_help_panel="what to show",
    ),
]
Expand = Annotated[
    bool,
    typer.Option(
        "--expand", help="show everything one by one, with nothing shared or folded", rich_help_panel="what to show"
    ),
]


def write_report(invocation: Invocation, report: "Report") -> int:
    """Writes the result of `validate` or `check`, and gives the exit status."""
    match invocation.format():
        case "json":
            from tosca_potentials.export.json_text import json_text
            from tosca_potentials.export.report_json import report_document

            invocation.write(json_text(report_document(report)))
        case "sarif":
            invocation.write(tp.to_sarif(report))
        case "github":
            from tosca_potentials.export.report_ci import github_commands

            invocation.write(github_commands(report))
        case _:
            from tosca_potentials.export.report_text import report_text

            invocation.write(report_text(report, Paint(invocation.colour)))
    return SUCCESS if report.valid else FAILURE


def write_view(invocation: Invocation, result: "Graph | Plan | Steps", focus: list[str] | None, expand: bool) -> None:
    """Writes the result of `graph`, `plan` or `steps`."""
    chosen = invocation.format()
    if chosen == "png" and not invocation.writes_to_file and sys.stdout.isatty():
        raise UsageError("a PNG cannot be shown on a terminal; name a file with -o")
    if chosen == "json" and focus and not isinstance(result, tp.Graph):
        raise UsageError("--focus: the JSON of a plan or of steps is always whole, since programs read it back")
    try:
        if chosen == "text":
            content = tp.to_text(result, focus=focus, expand=expand, colour=invocation.colour)
        else:
            content = getattr(tp, f"to_{chosen}")(result, focus=focus, expand=expand)
    except tp.UnknownName as unknown:
        raise UsageError(f"--focus: {unknown}") from None
    except tp.CannotDraw as failure:
        raise OutputFailed(str(failure)) from None
    invocation.write(content)
