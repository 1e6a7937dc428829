"""Builds the records of the types that a graph's JSON mentions, each with its parent and its own definitions."""

from __future__ import annotations

from collections import deque

from tosca_potentials.export.json_text import Record, without_empty
from tosca_potentials.export.value_records import plain_expression, plain_values
from tosca_potentials.grammar.types import TypeSyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import Body, RequirementDefinition, Type
from tosca_potentials.values.schemas import ANY, Definition, Schema, Shape


class TypeRecords:
    """Names types as the entry file would, and remembers each one that it named."""

    def __init__(self, entry: Module) -> None:
        self._entry = entry
        self._names: dict[Type, str] = {}
        self._unwritten: deque[Type] = deque()

    def name(self, mentioned: Type) -> str:
        mentioned = mentioned.declared
        name = self._names.get(mentioned)
        if name is None:
            name = self._names[mentioned] = self._entry.name_of(mentioned)
            self._unwritten.append(mentioned)
        return name

    def optional_name(self, mentioned: Type | None) -> str | None:
        return self.name(mentioned) if mentioned else None

    def by_kind(self) -> dict[str, Record]:
        """Returns the record of each type that was named, and of each that those mention. Built-in types have none."""
        kinds: dict[str, Record] = {}
        while self._unwritten:
            mentioned = self._unwritten.popleft()
            if mentioned.module is not None:
                kinds.setdefault(mentioned.kind, {}).setdefault(self._names[mentioned], self._type(mentioned))
        return {kind: {name: kinds[kind][name] for name in sorted(kinds[kind])} for kind in sorted(kinds)}

    def definition(self, definition: Definition) -> Record:
        """Returns the record of a property, attribute or parameter definition."""
        record = self._schema(definition.schema)
        record["required"] = definition.required
        if definition.default:
            record["value" if definition.fixed else "default"] = plain_expression(definition.default)
        return record | without_empty(description=definition.description, metadata=plain_values(definition.metadata))

    def _type(self, written: Type) -> Record:
        """Returns what a type says itself, without what it only inherits."""
        body, syntax = written.body, written.syntax or TypeSyntax()
        inherited = written.parent.body if written.parent else Body()
        record: Record = {"derived_from": self.optional_name(written.parent)}
        record |= without_empty(
            description=syntax.description,
            version=syntax.version and str(syntax.version),
            metadata=plain_values(syntax.metadata),
            properties={name: self.definition(body.properties[name]) for name in syntax.properties},
            attributes={name: self.definition(body.attributes[name]) for name in syntax.attributes},
            capabilities={name: self.name(body.capabilities[name].type) for name in syntax.capabilities},
            requirements={name: self._requirement(body.requirements[name]) for name, _ in syntax.requirements},
            interfaces={name: self.optional_name(body.interfaces[name].type) for name in syntax.interfaces},
            operations=[name for name in body.interface.operations if name not in inherited.interface.operations],
            notifications=[
                name for name in body.interface.notifications if name not in inherited.interface.notifications
            ],
        )
        record |= self._data_type(body.shape, inherited.shape)
        record |= without_empty(mime_type=body.mime_type, file_ext=body.file_ext)
        for keyname, valid in body.limits.items():
            if valid.types and valid is not inherited.limits.get(keyname):
                record[keyname] = [self.name(valid_type) for valid_type in valid.types]
        return record

    def _data_type(self, shape: Shape, inherited: Shape) -> Record:
        own_clauses = shape.clauses[len(inherited.clauses) :]
        factors = shape.units.factors if shape.units else {}
        return without_empty(
            validation=[plain_expression(clause) for clause in own_clauses],
            key_schema=shape.key and self._schema(shape.key),
            entry_schema=shape.entry and self._schema(shape.entry),
            units={unit: factor if isinstance(factor, int) else float(factor) for unit, factor in factors.items()},
        )

    def _requirement(self, definition: RequirementDefinition) -> Record:
        return {
            "count_range": [definition.count.lower, definition.count.upper],
            **without_empty(
                capability=definition.capability_name or self.optional_name(definition.capability_type),
                node=self.optional_name(definition.node_type),
                relationship=self.optional_name(definition.relationship.type),
            ),
        }

    def _schema(self, schema: Schema) -> Record:
        return {
            "type": self._schema_type_name(schema),
            **without_empty(
                validation=[plain_expression(clause) for clause in schema.clauses],
                key_schema=schema.key and self._schema(schema.key),
                entry_schema=schema.entry and self._schema(schema.entry),
            ),
        }

    def _schema_type_name(self, schema: Schema) -> str | None:
        if isinstance(schema.type, Type):
            return self.name(schema.type)
        return None if schema.type is ANY.type else schema.type.name
