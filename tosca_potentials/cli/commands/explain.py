"""The `explain` command."""

from typing import Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.declaring import File, checked, command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.invocation import Invocation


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
            help="how many ways to fail are shown, or 'all'",
            rich_help_panel="what to show",
        ),
    ] = 10,
) -> int:
    """Show who satisfies a requirement, and why each other candidate does not."""
    graph, status = invocation.load(file)
    if graph is None:
        return status
    try:
        explanation = tp.explain(graph, subject, target=target, limit=limit)
    except tp.UnknownName as unknown:
        raise UsageError(str(unknown)) from None
    if invocation.format() == "json":
        invocation.write(tp.to_json(explanation))
    else:
        invocation.write(tp.to_text(explanation, colour=invocation.colour))
    return status
