"""Builds the description of a type from its flattened body, and finds the origin of each definition."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Literal, TypeVar

from attrs import frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.definitions import Described
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.descriptions.records import (
    ArtifactDescription,
    CapabilityDescription,
    OperationDescription,
    Position,
    PropertyDescription,
    RequirementDescription,
    SchemaDescription,
    TypeDescription,
)
from tosca_potentials.model.templates.workflows import PathResolver, implementation_data
from tosca_potentials.model.types.definitions import (
    CapabilityDefinition,
    InterfaceDefinition,
    OperationDefinition,
    RequirementDefinition,
    Type,
    ValidTypes,
)
from tosca_potentials.values.data import Value, dependencies_of, read_only
from tosca_potentials.values.expressions import expression_data
from tosca_potentials.values.schemas import ANY, Definition, Schema

Item = TypeVar("Item")
_Holders = Sequence[tuple[Type, Mapping[str, Item]]]
"""One section, such as `properties`, of a type and of each that it may inherit from, the nearest first."""


@frozen
class Describer:
    """Describes types, and the parameters of a service."""

    name_of: Callable[[Type], str]
    path_of: PathResolver | None = None

    def describe(self, described: Type, derived_types: Iterable[Type] = ()) -> TypeDescription:
        """Returns the description of a type, with all that it inherits."""
        body, shape, syntax = described.body, described.shape, described.syntax
        lineage = list(described.lineage())
        factors = shape.units.factors if shape.units else {}
        return TypeDescription(
            name=self.name_of(described),
            kind=described.kind,
            ancestors=tuple(self.name_of(ancestor) for ancestor in lineage[1:]),
            derived_types=tuple(sorted(map(self.name_of, derived_types))),
            description=syntax.description if syntax else None,
            type_version=str(syntax.version) if syntax and syntax.version else None,
            position=_position(_definition_span(described)),
            mistake=described.mistake.message if described.mistake else None,
            properties=self.definitions(body.properties, [(holder, holder.body.properties) for holder in lineage]),
            attributes=self.definitions(body.attributes, [(holder, holder.body.attributes) for holder in lineage]),
            capabilities=read_only(
                {name: self._capability(capability, lineage) for name, capability in body.capabilities.items()}
            ),
            requirements=read_only(
                {name: self._requirement(requirement, lineage) for name, requirement in body.requirements.items()}
            ),
            operations=self._all_operations(lineage, "operations"),
            notifications=self._all_operations(lineage, "notifications"),
            artifacts=read_only({name: self._artifact(name, lineage) for name in body.artifacts}),
            valid_types=self._valid_types(body.limits),
            validation=tuple(map(expression_data, shape.clauses)),
            key_schema=self._optional_schema(shape.key),
            entry_schema=self._optional_schema(shape.entry),
            units=read_only(
                {unit: factor if isinstance(factor, int) else float(factor) for unit, factor in factors.items()}
            ),
            mime_type=body.mime_type,
            file_ext=body.file_ext,
        )

    def definitions(
        self, definitions: Definitions, holders: _Holders[Definition] = ()
    ) -> Mapping[str, PropertyDescription]:
        """Describes properties, attributes or parameters. Those of a service have no `holders`."""
        described = {}
        for name, definition in definitions.items():
            schema = self._schema(definition.schema)
            described[name] = PropertyDescription(
                type=schema.type,
                validation=schema.validation,
                key_schema=schema.key_schema,
                entry_schema=schema.entry_schema,
                required=definition.required,
                default=_default(name, definitions),
                fixed=definition.fixed,
                refined_properties=self._refined_properties(definition.schema),
                description=definition.description,
                origin=self._origin(name, holders) if holders else None,
                position=_position(definition.at),
            )
        return read_only(described)

    def _refined_properties(self, schema: Schema) -> Mapping[str, PropertyDescription]:
        if not isinstance(schema.type, Type) or schema.type is schema.type.declared:
            return read_only({})
        fields, declared = schema.type.body.properties, schema.type.declared.body.properties
        refined = {name: field for name, field in fields.items() if field is not declared.get(name)}
        return self.definitions(Definitions(fields.noun, refined))

    def _origin(self, name: str, holders: _Holders[Item]) -> str:
        """Names the type that wrote a definition: the farthest one that holds the very same object as the first."""
        origin, definition = holders[0][0], holders[0][1][name]
        for holder, section in holders:
            if section.get(name) is definition:
                origin = holder
        return self.name_of(origin)

    def _schema(self, schema: Schema) -> SchemaDescription:
        type_name = self.name_of(schema.type.declared) if isinstance(schema.type, Type) else schema.type.name
        return SchemaDescription(
            type=None if schema.type is ANY.type else type_name,
            validation=tuple(map(expression_data, schema.all_clauses)),
            key_schema=self._optional_schema(schema.key),
            entry_schema=self._optional_schema(schema.entry),
        )

    def _optional_schema(self, schema: Schema | None) -> SchemaDescription | None:
        return self._schema(schema) if schema else None

    def _optional_name(self, mentioned: Type | None) -> str | None:
        return self.name_of(mentioned) if mentioned else None

    def _valid_types(self, limits: Mapping[str, ValidTypes]) -> Mapping[str, tuple[str, ...]]:
        return read_only({keyname: tuple(map(self.name_of, valid.types)) for keyname, valid in limits.items()})

    def _capability(self, capability: CapabilityDefinition, lineage: Sequence[Type]) -> CapabilityDescription:
        name, occurrences = capability.name, capability.occurrences
        in_nodes = [(node, node.body.capabilities[name]) for node in lineage if name in node.body.capabilities]
        in_types = [(holder, holder.body) for holder in capability.type.lineage()]
        property_holders = [(holder, part.properties) for holder, part in in_nodes]
        property_holders += [(holder, body.properties) for holder, body in in_types]
        attribute_holders = [(holder, part.attributes) for holder, part in in_nodes]
        attribute_holders += [(holder, body.attributes) for holder, body in in_types]
        return CapabilityDescription(
            type=self.name_of(capability.type),
            properties=self.definitions(capability.properties, property_holders),
            attributes=self.definitions(capability.attributes, attribute_holders),
            occurrences=(occurrences.lower, occurrences.upper) if occurrences else None,
            valid_types=self._valid_types({**capability.type.body.limits, **capability.limits}),
            description=_first_description(node.syntax.capabilities.get(name) for node in lineage if node.syntax),
            origin=self._origin(name, [(node, node.body.capabilities) for node in lineage]),
            position=_position(capability.at),
        )

    def _requirement(self, requirement: RequirementDefinition, lineage: Sequence[Type]) -> RequirementDescription:
        name = requirement.name
        return RequirementDescription(
            capability=requirement.capability_name or self._optional_name(requirement.capability_type),
            node=self._optional_name(requirement.node_type),
            relationship=self._optional_name(requirement.relationship.type),
            count_range=(requirement.count.lower, requirement.count.upper),
            node_filters=tuple(map(expression_data, requirement.filters)),
            description=_first_description(dict(node.syntax.requirements).get(name) for node in lineage if node.syntax),
            origin=self._origin(name, [(node, node.body.requirements) for node in lineage]),
            position=_position(requirement.at),
        )

    def _artifact(self, name: str, lineage: Sequence[Type]) -> ArtifactDescription:
        artifact = lineage[0].body.artifacts[name]
        path = self.path_of(artifact) if self.path_of else None
        return ArtifactDescription(
            type=self._optional_name(artifact.type),
            file=path or (expression_data(artifact.syntax.file) if artifact.syntax.file else None),
            description=artifact.syntax.description,
            origin=self._origin(name, [(holder, holder.body.artifacts) for holder in lineage]),
        )

    def _all_operations(
        self, lineage: Sequence[Type], section: Literal["operations", "notifications"]
    ) -> Mapping[str, OperationDescription]:
        """Describes the operations or notifications of an interface type, or of all the interfaces of another type."""
        described = {}
        for prefix, interfaces in _interfaces_by_prefix(lineage).items():
            holders = [
                (holder, interface.operations if section == "operations" else interface.notifications)
                for holder, interface in interfaces
            ]
            shared_inputs = self.definitions(
                interfaces[0][1].inputs, [(holder, interface.inputs) for holder, interface in interfaces]
            )
            for name in holders[0][1]:
                described[prefix + name] = self._operation(name, holders, shared_inputs)
        return read_only(described)

    def _operation(
        self, name: str, holders: _Holders[OperationDefinition], shared_inputs: Mapping[str, PropertyDescription]
    ) -> OperationDescription:
        versions = [(holder, operations[name]) for holder, operations in holders if name in operations]
        _, operation = versions[0]
        own_inputs = self.definitions(operation.inputs, [(holder, version.inputs) for holder, version in versions])
        return OperationDescription(
            implementation=implementation_data(operation.implementation, self.path_of),
            inputs=read_only({**shared_inputs, **own_inputs}),
            outputs=self.definitions(operation.outputs, [(holder, version.outputs) for holder, version in versions]),
            description=operation.description,
            origin=self._origin(name, holders),
        )


def _interfaces_by_prefix(lineage: Sequence[Type]) -> dict[str, list[tuple[Type, InterfaceDefinition]]]:
    """Returns each interface of a type, as it is in that type, in its ancestors, and in its interface type."""
    if lineage[0].kind == "interface":
        return {"": [(holder, holder.body.interface) for holder in lineage]}
    by_prefix = {}
    for name, interface in lineage[0].body.interfaces.items():
        versions = [(holder, holder.body.interfaces[name]) for holder in lineage if name in holder.body.interfaces]
        if interface.type:
            versions += [(holder, holder.body.interface) for holder in interface.type.lineage()]
        by_prefix[f"{name}."] = versions
    return by_prefix


def _default(name: str, definitions: Definitions) -> Value:
    """Returns a default as a value of its type, or as an expression if it depends on the template."""
    value, expression = definitions.defaults.get(name), definitions[name].default
    return expression_data(expression) if expression and dependencies_of(value) else value


def _first_description(definitions: Iterable[Described | None]) -> str | None:
    return next((definition.description for definition in definitions if definition and definition.description), None)


def _definition_span(described: Type) -> Span:
    assert described.module is not None
    return described.module.document.types[described.kind][described.name].key_at


def _position(at: Span) -> Position:
    return Position(at.source.name, at.line + 1, at.column + 1)
