"""The options by which the earlier of two designs differs from the later one."""

from typing import Annotated

import typer

from tosca_potentials.api.options import Options, check_inputs_files, split_inputs
from tosca_potentials.cli.errors import UsageError

_PANEL = "what was different for the previous design"

PreviousInputs = Annotated[
    list[str] | None,
    typer.Option("--previous-input", metavar="NAME=VALUE", help="an input's earlier value", rich_help_panel=_PANEL),
]
PreviousInputsFiles = Annotated[
    list[str] | None,
    typer.Option("--previous-inputs", metavar="FILE", help="in place of --inputs", rich_help_panel=_PANEL),
]
PreviousInventory = Annotated[
    list[str] | None,
    typer.Option("--previous-inventory", metavar="PATH", help="in place of --inventory", rich_help_panel=_PANEL),
]
PreviousCatalog = Annotated[
    list[str] | None,
    typer.Option("--previous-catalog", metavar="PATH", help="in place of --catalog", rich_help_panel=_PANEL),
]


def previous_options(
    inputs: list[str] | None, inputs_files: list[str] | None, inventory: list[str] | None, catalog: list[str] | None
) -> Options:
    """Returns those of the four that are given, under the keywords of `load`. Raises UsageError."""
    options: Options = {}
    try:
        if inputs:
            options["inputs"] = split_inputs(inputs)
    except ValueError as error:
        raise UsageError(f"--previous-input: {error}") from None
    try:
        if inputs_files:
            options["inputs_files"] = check_inputs_files([*inputs_files])
    except ValueError:
        raise UsageError("--previous-inputs: there is no such file; give NAME=VALUE with --previous-input") from None
    if inventory:
        options["inventory"] = inventory
    if catalog:
        options["catalog"] = catalog
    return options
