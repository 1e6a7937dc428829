"""The types that a graph document mentions, each with its parent and its own definitions."""

from __future__ import annotations

from typing import Any

from tosca_potentials.grammar.types import TypeSyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import Body, RequirementDefinition, Type
from tosca_potentials.values.data import to_plain
from tosca_potentials.values.expressions import expression_data
from tosca_potentials.values.schemas import ANY, Definition, Schema

Record = dict[str, Any]


def sparse(**fields: Any) -> Record:
    """Without the fields that are empty, false or null."""
    return {name: value for name, value in fields.items() if value}


class TypeRecords:
    def __init__(self, entry: Module) -> None:
        self._entry = entry
        self._names: dict[Type, str] = {}
        self._unwritten: list[Type] = []

    def name(self, mentioned: Type) -> str:
        name = self._names.get(mentioned)
        if name is None:
            name = self._names[mentioned] = self._entry.name_of(mentioned)
            self._unwritten.append(mentioned)
        return name

    def optional_name(self, mentioned: Type | None) -> str | None:
        return self.name(mentioned) if mentioned else None

    def document(self) -> Record:
        kinds: dict[str, Record] = {}
        for mentioned in self._unwritten:  # grows as records mention further types
            if mentioned.module is not None:
                kinds.setdefault(mentioned.kind, {}).setdefault(self._names[mentioned], self._record(mentioned))
        return {kind: dict(sorted(kinds[kind].items())) for kind in sorted(kinds)}

    def _record(self, written: Type) -> Record:
        body, syntax = written.body, written.syntax or TypeSyntax()
        base = written.parent.body if written.parent else Body()
        shape = body.shape
        return {"derived_from": self.optional_name(written.parent)} | sparse(
            description=syntax.description,
            version=syntax.version and str(syntax.version),
            metadata=to_plain(dict(syntax.metadata)),
            properties={name: self.definition(body.properties[name]) for name in syntax.properties},
            attributes={name: self.definition(body.attributes[name]) for name in syntax.attributes},
            capabilities={name: self.name(body.capabilities[name].type) for name in syntax.capabilities},
            requirements={name: self._requirement(body.requirements[name]) for name, _ in syntax.requirements},
            interfaces={name: self.optional_name(body.interfaces[name].type) for name in syntax.interfaces},
            operations=[name for name in body.interface.operations if name not in base.interface.operations],
            notifications=[name for name in body.interface.notifications if name not in base.interface.notifications],
            validation=[to_plain(expression_data(clause)) for clause in shape.clauses[len(base.shape.clauses) :]],
            key_schema=shape.key and self._schema(shape.key),
            entry_schema=shape.entry and self._schema(shape.entry),
            units=shape.units
            and {
                unit: factor if isinstance(factor, int) else float(factor)
                for unit, factor in shape.units.factors.items()
            },
            mime_type=body.mime_type,
            file_ext=body.file_ext,
            **{
                name: [self.name(each) for each in limit.types]
                for name, limit in body.limits.items()
                if limit is not base.limits.get(name)
            },
        )

    def _requirement(self, definition: RequirementDefinition) -> Record:
        return {"count_range": definition.count} | sparse(
            capability=definition.capability_name or self.optional_name(definition.capability_type),
            node=self.optional_name(definition.node_type),
            relationship=self.optional_name(definition.relationship.type),
        )

    def definition(self, definition: Definition) -> Record:
        default = (
            {"value" if definition.fixed else "default": to_plain(expression_data(definition.default))}
            if definition.default
            else {}
        )
        described = sparse(description=definition.description, metadata=to_plain(dict(definition.metadata)))
        return self._schema(definition.schema) | {"required": definition.required} | default | described

    def _schema(self, schema: Schema) -> Record:
        of_type = schema.type
        return {
            "type": self.name(of_type) if isinstance(of_type, Type) else None if of_type is ANY.type else of_type.name
        } | sparse(
            validation=[to_plain(expression_data(clause)) for clause in schema.clauses],
            key_schema=schema.key and self._schema(schema.key),
            entry_schema=schema.entry and self._schema(schema.entry),
        )
