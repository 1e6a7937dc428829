"""The `explain` command."""

from typing import Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.declaring import File, checked, command, parse_seconds
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import FAILURE
from tosca_potentials.cli.invocation import Invocation, origin, show_diagnostics

_PLAN = "with a plan"


def _parse_limit(given: str | int) -> int | None:
    if given == "all":
        return None
    if not str(given).isdecimal():
        raise ValueError("it must be 0 or more, or 'all'")
    return int(given)


@command(
    formats=("text", "json"),
    examples=[
        "service.yaml database.host",
        "service.yaml database.host --target small_server",
        "service.yaml database.host --plan plan.json",
        "service.yaml database --limit all --format json",
    ],
)
def run(
    invocation: Invocation,
    file: File,
    subject: Annotated[
        str, typer.Argument(metavar="NODE[.REQUIREMENT]", help="one requirement, or all that a node assigns")
    ],
    target: Annotated[
        str | None,
        typer.Option("--target", metavar="NODE", help="judge only this candidate", rich_help_panel="what to show"),
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(
            "--limit",
            metavar="N",
            parser=checked(_parse_limit),
            help="how many ways to fail, and choices, are shown, or 'all'",
            rich_help_panel="what to show",
        ),
    ] = 10,
    plan: Annotated[
        str | None,
        typer.Option("--plan", metavar="PLAN", help="say what each potential is worth in it", rich_help_panel=_PLAN),
    ] = None,
    previous: Annotated[
        str | None,
        typer.Option("--previous", metavar="PLAN", help="count moves from this plan", rich_help_panel=_PLAN),
    ] = None,
    time_limit: Annotated[
        float,
        typer.Option(
            "--time-limit",
            metavar="SECONDS",
            parser=checked(parse_seconds),
            help="for weighing all the potentials",
            rich_help_panel=_PLAN,
        ),
    ] = 10,
) -> int:
    """Show who satisfies a requirement, and why each other candidate does not."""
    if previous and not plan:
        raise UsageError("--previous needs --plan")
    graph, status = invocation.load(file)
    if graph is None:
        return status
    try:
        explanation = tp.explain(
            graph,
            subject,
            target=target,
            limit=limit,
            plan=origin(plan) if plan else None,
            previous=origin(previous) if previous else None,
            time_limit=time_limit,
        )
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return FAILURE
    except tp.UnknownName as unknown:
        raise UsageError(str(unknown)) from None
    if invocation.format() == "json":
        invocation.write(tp.to_json(explanation))
    else:
        invocation.write(tp.to_text(explanation, colour=invocation.colour))
    return status
