"""The `steps` command."""

from typing import Annotated

import typer
from attrs import evolve

import tosca_potentials as tp
from tosca_potentials.api.options import Options, split_inputs
from tosca_potentials.cli.declaring import File, command
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import FAILURE, SUCCESS
from tosca_potentials.cli.invocation import Invocation, origin, show_diagnostics
from tosca_potentials.cli.output import to_stderr
from tosca_potentials.cli.previous_design import (
    PreviousCatalog,
    PreviousInputs,
    PreviousInputsFiles,
    PreviousInventory,
    previous_options,
)
from tosca_potentials.cli.results import Expand, Focus, write_view
from tosca_potentials.source.packages import Origin

_WHICH = "which steps"


@command(
    formats=("text", "json", "dot", "mermaid", "svg", "png"),
    examples=[
        "service.yaml plan.json",
        "service.yaml plan.json --undeploy -o steps.json",
        "service.yaml new.json --previous old.json --previous-file old.yaml",
        "service.yaml state.json --workflow backup",
    ],
)
def run(
    invocation: Invocation,
    file: File,
    plan: Annotated[str, typer.Argument(metavar="PLAN", help="a plan in JSON or YAML, or - for standard input")],
    undeploy: Annotated[bool, typer.Option("--undeploy", help="take the plan down", rich_help_panel=_WHICH)] = False,
    previous: Annotated[
        str | None,
        typer.Option(
            "--previous", metavar="PLAN", help="turn this plan's topology into the new one", rich_help_panel=_WHICH
        ),
    ] = None,
    previous_file: Annotated[
        str | None,
        typer.Option(
            "--previous-file",
            metavar="FILE",
            help="the design of --previous; what has changed since is replaced",
            rich_help_panel=_WHICH,
        ),
    ] = None,
    workflow: Annotated[
        str | None,
        typer.Option("--workflow", metavar="NAME", help="run this workflow of the service", rich_help_panel=_WHICH),
    ] = None,
    workflow_inputs: Annotated[
        list[str] | None,
        typer.Option("--workflow-input", metavar="NAME=VALUE", help="an input of the workflow", rich_help_panel=_WHICH),
    ] = None,
    start: Annotated[
        list[str] | None,
        typer.Option("--start", metavar="STEP", help="begin with this step of the workflow", rich_help_panel=_WHICH),
    ] = None,
    previous_inputs: PreviousInputs = None,
    previous_inputs_files: PreviousInputsFiles = None,
    previous_inventory: PreviousInventory = None,
    previous_catalog: PreviousCatalog = None,
    focus: Focus = None,
    expand: Expand = False,
) -> int:
    """List the operations that deploy a plan, and what each waits for."""
    if [file, plan, previous, previous_file].count("-") > 1:
        raise UsageError("only one of FILE, PLAN, --previous and --previous-file can be standard input")
    if [undeploy, previous is not None, workflow is not None].count(True) > 1:
        raise UsageError("--undeploy, --previous and --workflow exclude each other")
    if previous_file is not None and previous is None:
        raise UsageError("--previous-file is the design of the previous plan, so it needs --previous")
    different = previous_options(previous_inputs, previous_inputs_files, previous_inventory, previous_catalog)
    if different and previous is None:
        raise UsageError("the options that describe the previous design need --previous")
    try:
        inputs = split_inputs(workflow_inputs or [])
    except ValueError as error:
        raise UsageError(f"--workflow-input: {error}") from None
    try:
        topology = _topology(invocation, origin(file), origin(plan), previous, previous_file, different)
        has_own_workflow = previous is None and ("undeploy" if undeploy else "deploy") in topology.graph.workflows
        if (inputs or start) and workflow is None and not has_own_workflow:
            raise UsageError("--workflow-input and --start are for a workflow of the service, so they need --workflow")
        steps = topology.steps(undeploy=undeploy, workflow=workflow, inputs=inputs, start=start or ())
        write_view(invocation, steps, focus, expand)
        if previous is not None:
            _say_what_is_taken_to_be_the_same(invocation.options, previous_file, different)
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return FAILURE
    return SUCCESS


def _topology(
    invocation: Invocation,
    file: Origin,
    plan: Origin,
    previous: str | None,
    previous_file: str | None,
    different: Options,
) -> "tp.Topology":
    """Returns the topology of a plan, with that of the previous plan if one is named. Raises InvalidTemplate."""
    if previous is None or (previous_file is None and not different):
        return tp.Topology(*_design_and_plan(invocation, file, plan), previous=previous and origin(previous))
    from tosca_potentials.api.describing import options_for_both

    old_file = file if previous_file is None else origin(previous_file)
    old_options, new_options = options_for_both(old_file, file, invocation.options, different)
    old = tp.Topology(*_design_and_plan(evolve(invocation, options=old_options), old_file, origin(previous)))
    return tp.Topology(*_design_and_plan(evolve(invocation, options=new_options), file, plan), previous=old)


def _say_what_is_taken_to_be_the_same(options: Options, previous_file: str | None, different: Options) -> None:
    """A plan does not record what it was made from, so a change of that is seen only if the user names what it was."""
    assumed = []
    if previous_file is None:
        assumed.append("design (--previous-file)")
    if _has_inputs(options) and not _has_inputs(different):
        assumed.append("inputs (--previous-input, --previous-inputs)")
    if options.get("catalog") and "catalog" not in different:
        assumed.append("catalog (--previous-catalog)")
    if assumed:
        to_stderr(f"note: the previous plan is taken to have the same {', '.join(assumed)}\n")


def _has_inputs(options: Options) -> bool:
    return bool(options.get("inputs") or options.get("inputs_files"))


def _design_and_plan(invocation: Invocation, file: Origin, plan_file: Origin) -> "tuple[tp.Graph, tp.Plan]":
    """Loads a design and reads its plan. Raises InvalidTemplate.

    A partial plan leaves out the instances whose requirements nothing satisfies, so then those are no errors.
    """
    try:
        graph = tp.load(file, **invocation.options)
    except tp.InvalidTemplate as invalid:
        if invalid.graph is None or not (plan := tp.read_plan(plan_file)).unplaced:
            raise
        graph = invalid.graph
        show_diagnostics(evolve(diagnostic, severity="warning") for diagnostic in graph.diagnostics)
        return graph, plan
    show_diagnostics(graph.diagnostics)
    return graph, tp.read_plan(plan_file)
