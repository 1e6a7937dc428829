"""Writes a type as text, with a line for each thing that a template can assign; or lists the names of all types."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Mapping

from tosca_potentials.export.terminal import Paint, text_of_lines
from tosca_potentials.export.value_text import value_text
from tosca_potentials.export.wording import listed
from tosca_potentials.model.descriptions.records import (
    ArtifactDescription,
    CapabilityDescription,
    OperationDescription,
    PropertyDescription,
    Range,
    RequirementDescription,
    SchemaDescription,
    TypeDescription,
)
from tosca_potentials.model.descriptions.visible_types import VisibleTypes

_WIDTH = 116
_MAX_DERIVED_TYPES = 12


def type_names_text(types: VisibleTypes, paint: Paint) -> str:
    blocks = [
        text_of_lines([paint(f"{kind.capitalize()} types", "strong"), *(f"  {paint(name)}" for name in names)])
        for kind, names in types.names_by_kind.items()
        if names
    ]
    return "\n".join(blocks) or "there are no types\n"


def type_text(described: TypeDescription, paint: Paint, expand: bool = False) -> str:
    """Returns the text of a type. A long list of derived types is cut short, unless `expand`."""
    writer = _TypeTextWriter(described.name, paint)
    place = f"{described.position.file}:{described.position.line}"
    lines = [paint(described.name, "strong") + paint.aside([f"{described.kind} type", place], " ")]
    lines += writer.prose(described.description, "  ")
    lines += [f"  {paint(fact)}" for fact in type_facts(described, None if expand else _MAX_DERIVED_TYPES)]
    if described.mistake:
        lines.append(f"  {paint('incomplete', 'error')}: {paint(described.mistake)}")
    sections = {
        "Properties": writer.properties(described.properties, "  "),
        "Attributes": writer.properties(described.attributes, "  ", may_be_required=False),
        "Capabilities": writer.capabilities(described.capabilities),
        "Requirements": writer.requirements(described.requirements),
        "Operations": writer.operations(described.operations),
        "Notifications": writer.operations(described.notifications),
        "Artifacts": writer.artifacts(described.artifacts),
    }
    for heading, content in sections.items():
        if body := list(content):
            lines += ["", paint(heading, "strong"), *body]
    return text_of_lines(lines)


def type_facts(described: TypeDescription, limit: int | None) -> Iterator[str]:
    """Yields the lines about the type as a whole."""
    if described.type_version:
        yield f"version: {described.type_version}"
    if described.ancestors:
        yield f"derived from: {', '.join(described.ancestors)}"
    if described.derived_types:
        yield f"derived types: {listed(described.derived_types, limit)}"
    yield from _valid_types(described.valid_types)
    if described.key_schema:
        yield f"keys: {schema_type(described.key_schema)}"
    if described.entry_schema:
        yield f"entries: {schema_type(described.entry_schema)}"
    yield from clause_lines(SchemaDescription(None, described.validation, described.key_schema, described.entry_schema))
    if described.units:
        yield f"units: {', '.join(described.units)}"
    if described.mime_type:
        yield f"MIME type: {described.mime_type}"
    if described.file_ext:
        yield f"file extensions: {', '.join(described.file_ext)}"


class _TypeTextWriter:
    """Yields the lines of each section of one type."""

    def __init__(self, type_name: str, paint: Paint) -> None:
        self._type_name = type_name
        self._paint = paint

    def properties(
        self,
        properties: Mapping[str, PropertyDescription],
        indent: str,
        *,
        label: str = "",
        may_be_required: bool = True,
        usual_origin: str | None = None,
    ) -> Iterator[str]:
        for name, described in properties.items():
            facts = [schema_type(described)]
            if described.default is not None:
                facts.append(f"{'fixed as' if described.fixed else 'default'} {value_text(described.default)}")
            elif may_be_required:
                facts.append("required" if described.required else "optional")
            origin = None if described.origin == usual_origin else described.origin
            yield self._entry(indent, label + name, facts, origin)
            yield from self.prose(described.description, f"{indent}    ")
            yield from (f"{indent}    {self._paint(clause)}" for clause in clause_lines(described))
            yield from self.properties(described.refined_properties, f"{indent}  ", may_be_required=may_be_required)

    def capabilities(self, capabilities: Mapping[str, CapabilityDescription]) -> Iterator[str]:
        for name, capability in capabilities.items():
            facts = [capability.type]
            if capability.occurrences:
                facts.append(f"occurrences {_range_text(capability.occurrences)}")
            yield self._entry("  ", name, facts, capability.origin)
            yield from self.prose(capability.description, "      ")
            yield from (f"      {self._paint(line)}" for line in _valid_types(capability.valid_types))
            yield from self.properties(capability.properties, "    ", usual_origin=capability.type)
            yield from self.properties(
                capability.attributes, "    ", label="attribute ", may_be_required=False, usual_origin=capability.type
            )

    def requirements(self, requirements: Mapping[str, RequirementDescription]) -> Iterator[str]:
        for name, requirement in requirements.items():
            wanted = {
                "capability": requirement.capability,
                "node": requirement.node,
                "relationship": requirement.relationship,
                "count": _range_text(requirement.count_range),
            }
            facts = [f"{keyname} {text}" for keyname, text in wanted.items() if text]
            yield self._entry("  ", name, facts, requirement.origin)
            yield from self.prose(requirement.description, "      ")
            for node_filter in requirement.node_filters:
                yield self._paint(f"      filter: {value_text(node_filter)}")

    def operations(self, operations: Mapping[str, OperationDescription]) -> Iterator[str]:
        for name, operation in operations.items():
            implementation = operation.implementation
            if isinstance(implementation, dict) and list(implementation) == ["primary"]:
                implementation = implementation["primary"]
            yield self._entry("  ", name, [value_text(implementation)] if implementation else [], operation.origin)
            yield from self.prose(operation.description, "      ")
            yield from self.properties(operation.inputs, "    ", label="input ", usual_origin=operation.origin)
            yield from self.properties(
                operation.outputs, "    ", label="output ", may_be_required=False, usual_origin=operation.origin
            )

    def artifacts(self, artifacts: Mapping[str, ArtifactDescription]) -> Iterator[str]:
        for name, artifact in artifacts.items():
            facts = [value_text(artifact.file), artifact.type] if artifact.type else [value_text(artifact.file)]
            yield self._entry("  ", name, facts, artifact.origin)
            yield from self.prose(artifact.description, "      ")

    def prose(self, description: str | None, indent: str) -> Iterator[str]:
        for line in textwrap.wrap(" ".join((description or "").split()), _WIDTH - len(indent)):
            yield indent + self._paint(line, "faint")

    def _entry(self, indent: str, name: str, facts: list[str], origin: str | None) -> str:
        """Returns `port: integer, default 80  (from Service)`. What the type says itself gets no origin."""
        line = indent + self._paint(name, "name")
        if facts:
            line += f": {self._paint(', '.join(facts))}"
        return line if origin in (None, self._type_name) else line + self._paint.aside([f"from {origin}"])


def schema_type(schema: SchemaDescription) -> str:
    """Returns "integer", or "map of list of string"."""
    name = schema.type or "any type"
    return f"{name} of {schema_type(schema.entry_schema)}" if schema.entry_schema else name


def clause_lines(schema: SchemaDescription, subject: str = "validation") -> Iterator[str]:
    """Yields a line for each validation clause of a value, of its keys and of its entries."""
    for clause in schema.validation:
        yield f"{subject}: {value_text(clause)}"
    if schema.key_schema:
        yield from clause_lines(schema.key_schema, f"{subject} of keys")
    if schema.entry_schema:
        yield from clause_lines(schema.entry_schema, f"{subject} of entries")


def _valid_types(valid_types: Mapping[str, tuple[str, ...]]) -> Iterator[str]:
    return (f"{keyname.replace('_', ' ')}: {', '.join(names)}" for keyname, names in valid_types.items())


def _range_text(count: Range) -> str:
    lower, upper = count
    if upper is None:
        return f"{lower} or more"
    return str(lower) if lower == upper else f"{lower} to {upper}"
