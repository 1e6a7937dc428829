"""The `diff` command."""

from typing import Annotated

import typer
from attrs import evolve

import tosca_potentials as tp
from tosca_potentials.cli.declaring import command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import FAILURE
from tosca_potentials.cli.invocation import Invocation, origin
from tosca_potentials.cli.previous_design import (
    PreviousCatalog,
    PreviousInputs,
    PreviousInputsFiles,
    PreviousInventory,
    previous_options,
)


@command(
    formats=("text", "json"),
    examples=["old.yaml new.yaml", "vnf-1.0.csar vnf-1.1.csar", "old.yaml new.yaml --exit-code --format json"],
)
def run(
    invocation: Invocation,
    old: Annotated[str, typer.Argument(metavar="OLD_FILE", help="a YAML file, a CSAR, or - for standard input")],
    new: Annotated[str, typer.Argument(metavar="NEW_FILE", help="the same, in its later version")],
    exit_code: Annotated[
        bool, typer.Option("--exit-code", help="exit with 1 if anything changed", rich_help_panel="output")
    ] = False,
    expand: Annotated[
        bool, typer.Option("--expand", help="cut no list or value short", rich_help_panel="what to show")
    ] = False,
    previous_inputs: PreviousInputs = None,
    previous_inputs_files: PreviousInputsFiles = None,
    previous_inventory: PreviousInventory = None,
    previous_catalog: PreviousCatalog = None,
) -> int:
    """Show what changed in meaning between two designs or packages."""
    if old == new == "-":
        raise UsageError("only one of the two files can be standard input")
    from tosca_potentials.api.describing import options_for_both

    different = previous_options(previous_inputs, previous_inputs_files, previous_inventory, previous_catalog)
    old_file, new_file = origin(old), origin(new)
    old_options, new_options = options_for_both(old_file, new_file, invocation.options, different)
    old_graph, old_status = evolve(invocation, options=old_options).load(old_file)
    new_graph, new_status = evolve(invocation, options=new_options).load(new_file)
    if old_graph is None or new_graph is None:
        return FAILURE
    difference = tp.diff(old_graph, new_graph)
    if invocation.format() == "json":
        invocation.write(tp.to_json(difference))
    else:
        invocation.write(tp.to_text(difference, expand=expand, colour=invocation.colour))
    return FAILURE if exit_code and difference else max(old_status, new_status)
