"""Answers requests for hover: what a name stands for, and the value of a function."""

from __future__ import annotations

from collections.abc import Iterator

from lsprotocol import types as lsp

from tosca_potentials.editor.hints import explanation, hinted_assignments
from tosca_potentials.editor.markdown import bullets, code, markup, prose
from tosca_potentials.editor.open_files import FileModel
from tosca_potentials.editor.positions import PositionMap
from tosca_potentials.export.description_text import clause_lines, schema_type, type_facts
from tosca_potentials.export.value_text import value_text
from tosca_potentials.export.wording import listed, shortened, waiting_for
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.descriptions.describer import Describer
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.definition_sites import DefinitionSite, definition_site
from tosca_potentials.model.references.record import Reference, WrittenCall
from tosca_potentials.model.templates.entities import Group, NodeTemplate, Policy
from tosca_potentials.model.types.definitions import (
    CapabilityDefinition,
    InterfaceDefinition,
    RequirementDefinition,
    Type,
)
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.values.data import UNSET, dependencies_of, is_invalid, secrecy_notes
from tosca_potentials.values.expressions import calls_in
from tosca_potentials.values.schemas import Definition

_MOST_LISTED = 12
_LONGEST_VALUE = 1000


def hover(model: FileModel, positions: PositionMap, position: lsp.Position) -> lsp.Hover | None:
    """Returns what there is to say of the name at a position."""
    line, column = positions.line_and_column(position)
    if reference := model.references.at(line, column):
        paragraphs = [*_potentials(reference, model), *_description(reference, model.module)]
        return lsp.Hover(markup(paragraphs), positions.range_of(reference.at))
    call = model.references.call_at(line, column)
    if call and model.analysis and (paragraphs := list(_value(call, model.analysis))):
        return lsp.Hover(markup(paragraphs), positions.range_of(call.at))
    return None


def _potentials(reference: Reference, model: FileModel) -> Iterator[str]:
    """Yields the explanations of the hints that belong to a name, since not every editor shows those of a hint."""
    if model.graph is None:
        return
    for hinted in hinted_assignments(model.graph, reference.at.line, reference.at.line):
        owner = hinted.match.assignment if hinted.is_written_there else hinted.requirement.source.template
        if owner.at.contains(*reference.at.start):
            yield from explanation(hinted)
            yield "---"


def _description(reference: Reference, module: Module) -> Iterator[str]:
    """Yields what a name is, its description, the facts about it, and where it is defined."""
    entity, definition = reference.entity, reference.definition
    if isinstance(entity, Module):
        yield f"{reference.kind} {code(entity.location.name)}"
        yield prose(entity.document.syntax.description or "")
        return
    site = definition_site(definition) if definition else DefinitionSite()
    name = module.name_of(entity) if isinstance(entity, Type) else reference.name
    yield f"{reference.kind} {code(name)}"
    yield prose(_inherited_description(entity) or site.description or "")
    yield bullets(_facts(reference, module))
    if definition is not None:
        place = code(f"{definition.source.name}:{definition.line + 1}")
        yield f"From {code(site.type_name)}, {place}" if site.type_name else f"From {place}"


def _inherited_description(entity: object) -> str | None:
    if isinstance(entity, Type):
        return entity.syntax.description if entity.syntax else None
    description = getattr(entity, "description", None)
    return description if isinstance(description, str) else None


def _facts(reference: Reference, module: Module) -> Iterator[str]:
    entity = reference.entity
    if isinstance(entity, Type):
        yield from _facts_of_type(entity, module)
    elif isinstance(entity, Definition):
        yield from _facts_of_definition(entity, reference.kind, module)
    elif isinstance(entity, RequirementDefinition):
        if entity.capability_name:
            yield f"capability: {code(entity.capability_name)}"
        wanted = {
            "capability": entity.capability_type,
            "node": entity.node_type,
            "relationship": entity.relationship.type,
        }
        yield from (f"{keyname}: {code(module.name_of(named))}" for keyname, named in wanted.items() if named)
        yield f"count: {code(str(entity.count))}"
    elif isinstance(entity, CapabilityDefinition | InterfaceDefinition | NodeTemplate | Group | Policy) and entity.type:
        yield f"type: {code(module.name_of(entity.type))}"
        if isinstance(entity, CapabilityDefinition) and entity.properties:
            yield _names("properties", list(entity.properties))
        if isinstance(entity, InterfaceDefinition) and entity.operations:
            yield _names("operations", list(entity.operations))


def _facts_of_type(described_type: Type, module: Module) -> Iterator[str]:
    if described_type.module is None:
        units = described_type.shape.units
        yield "built in"
        if units:
            yield prose(f"units: {', '.join(units.factors)}")
        return
    described = Describer(module.name_of).describe(described_type)
    yield from map(_fact, type_facts(described, _MOST_LISTED))
    sections = {
        "properties": list(described.properties),
        "capabilities": list(described.capabilities),
        "requirements": list(described.requirements),
    }
    yield from (_names(heading, names) for heading, names in sections.items() if names)


def _facts_of_definition(definition: Definition, noun: str, module: Module) -> Iterator[str]:
    """Yields what the files say of a property, attribute or parameter. The value given for an input is not among that."""
    described = Describer(module.name_of).definitions(Definitions(noun, {definition.name: definition}))[definition.name]
    yield f"type: {code(schema_type(described))}"
    if described.default is not None:
        yield f"{'value' if described.fixed or noun == 'output' else 'default'}: {code(shortened(value_text(described.default), _LONGEST_VALUE))}"
    elif noun in ("property", "input"):
        yield "required" if described.required else "optional"
    yield from map(_fact, clause_lines(described))
    if units := definition.schema.type.shape.units:
        yield prose(f"units: {', '.join(units.factors)}")


def _fact(line: str) -> str:
    """Returns `heading: content` with the content as code."""
    heading, _, content = line.partition(": ")
    return f"{heading}: {code(shortened(content, _LONGEST_VALUE))}"


def _names(heading: str, names: list[str]) -> str:
    return f"{heading}: {listed([code(name) for name in names], _MOST_LISTED)}"


def _value(written: WrittenCall, analysis: Analysis) -> Iterator[str]:
    """Yields the value of a call, or what it waits for. Nothing if it has a mistake, or no one value."""
    if any(call.name == "value" for call in calls_in(written.call)):
        return
    value = analysis.matcher.new_evaluator().evaluate(written.call, written.subject)
    if is_invalid(value):
        return
    name = code(written.call.name)
    if value is UNSET:
        yield f"{name} gives no value."
    elif dependencies := dependencies_of(value):
        yield f"{name} {prose(waiting_for(dependencies))}."
    else:
        yield f"{name} gives {code(shortened(value_text(value), _LONGEST_VALUE))}"
        yield from map(prose, secrecy_notes(value))
