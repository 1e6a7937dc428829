"""Describing the types of a design, and what changed between two designs."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from tosca_potentials.api.options import Options, option_items
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.workspace import Workspace
from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.export.errors import UnknownName
from tosca_potentials.model.builders.inputs import read_inputs_file
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.packages import Origin

if TYPE_CHECKING:
    from tosca_potentials.comparison.changes import Difference
    from tosca_potentials.model.descriptions.records import TypeDescription
    from tosca_potentials.model.descriptions.visible_types import VisibleTypes


def describe(design: Graph | VisibleTypes, type_name: str, *, kind: str | None = None) -> TypeDescription:
    """Returns a type with all that it inherits. Raises UnknownName.

    Where types of several kinds have the name, that is the node type, unless `kind` says otherwise.
    """
    types = design.types if isinstance(design, Graph) else design
    if kind is not None:
        types = types.of_kind(kind)
    with large_input_settings():
        if type_name not in types:
            noun = f"{kind} type" if kind else "type"
            raise UnknownName.among(f"there is no {noun} '{type_name}'", type_name, types.spellings)
        return types[type_name]


def diff(old: Graph, new: Graph) -> Difference:
    """Returns what changed in meaning. It reads the files that artifacts and operations name, to compare them too."""
    from tosca_potentials.comparison.designs import compare_designs

    with large_input_settings():
        return compare_designs(old, new)


def options_for_both(
    old_file: Origin, new_file: Origin, options: Options, previous: Options
) -> tuple[Options, Options]:
    """Returns the options for two versions of a design, each without the inputs that only the other declares.

    For the old one, those in `previous` take the place of the same options, and its single inputs go on top of the rest.
    """
    old: Options = {**options, **previous}
    try:
        new_inputs = _given_inputs(options)
        shared_inputs = options.get("inputs", {}) if "inputs_files" in previous else new_inputs
        old_inputs = {**shared_inputs, **_given_inputs(previous)}
    except FindingError:
        # Loading will report it.
        return old, options
    if not old_inputs and not new_inputs:
        return old, options
    old_names, new_names = set(_declared_inputs(old_file, old)), set(_declared_inputs(new_file, options))
    return _with_inputs(old, old_inputs, new_names - old_names), _with_inputs(
        options, new_inputs, old_names - new_names
    )


def _given_inputs(options: Options) -> dict[str, object]:
    """Raises FindingError."""
    inputs: dict[str, object] = {}
    for inputs_file in option_items(options, "inputs_files"):
        inputs.update(read_inputs_file(inputs_file))
    return inputs | dict(options.get("inputs", {}))


def _with_inputs(options: Options, inputs: Mapping[str, object], left_out: Collection[str]) -> Options:
    return {**options, "inputs_files": (), "inputs": {name: inputs[name] for name in inputs if name not in left_out}}


def _declared_inputs(file: Origin, options: Options) -> Collection[str]:
    analysis = Workspace({**options, "inputs_files": (), "inputs": {}}).analyse(file).analysis
    return analysis.service.inputs.definitions if analysis else ()
