"""The `describe` command."""

from typing import Annotated

import typer

import tosca_potentials as tp
from tosca_potentials.cli.declaring import File, checked, command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import FAILURE, SUCCESS
from tosca_potentials.cli.invocation import Invocation, origin, show_diagnostics
from tosca_potentials.cli.output import say


def _parse_kind(given: str) -> str:
    from tosca_potentials.model.descriptions.visible_types import KINDS

    if given not in KINDS:
        raise ValueError(f"it must be one of {', '.join(KINDS)}")
    return given


@command(
    formats=("text", "json"),
    examples=["service.yaml", "service.yaml Compute", "types.yaml Compute --kind capability --format json"],
)
def run(
    invocation: Invocation,
    file: File,
    type_name: Annotated[
        str | None, typer.Argument(metavar="[TYPE]", help="any type that the file can name; default: list them all")
    ] = None,
    kind: Annotated[
        str | None,
        typer.Option(
            "--kind",
            metavar="KIND",
            parser=checked(_parse_kind),
            help="only types of this kind, such as node, capability or data",
            rich_help_panel="what to show",
        ),
    ] = None,
    expand: Annotated[bool, typer.Option("--expand", help="cut no list short", rich_help_panel="what to show")] = False,
) -> int:
    """Show all that a type defines and inherits, or list the types."""
    types, status = _load_types(invocation, file)
    if types is None:
        return status
    result: tp.TypeDescription | tp.VisibleTypes = types.of_kind(kind) if kind else types
    if type_name is not None:
        try:
            result = tp.describe(types, type_name, kind=kind)
        except tp.UnknownName as unknown:
            raise UsageError(str(unknown)) from None
        if kind is None:
            for other_kind in types.kinds_of(type_name)[1:]:
                say(f"note: there is also a {other_kind} type of this name; --kind {other_kind} shows it")
    if invocation.format() == "json":
        invocation.write(tp.to_json(result))
    else:
        invocation.write(tp.to_text(result, expand=expand, colour=invocation.colour))
    return status


def _load_types(invocation: Invocation, file: str) -> tuple[tp.VisibleTypes | None, int]:
    """Returns the types and the exit status. An author needs them most while the templates still have errors."""
    try:
        graph = tp.load(origin(file), **invocation.options)
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return invalid.types, FAILURE
    show_diagnostics(graph.diagnostics)
    return graph.types, SUCCESS
