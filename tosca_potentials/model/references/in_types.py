"""Finds the names in a file's imports and in its type definitions."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    Constrained,
    FunctionSyntax,
    ImplementationSyntax,
    Interfaces,
    InterfaceSyntax,
    OperationSyntax,
    Properties,
    RequirementSyntax,
    SchemaSyntax,
)
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.grammar.types import DataTypeSyntax, InterfaceTypeSyntax
from tosca_potentials.model.assigned_values import NO_PROPERTIES, Definitions
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.references.in_values import PathPosition, ValueReferences
from tosca_potentials.model.references.record import References
from tosca_potentials.model.types.bodies import LISTED_KINDS
from tosca_potentials.model.types.definitions import (
    InterfaceDefinition,
    OperationDefinition,
    RequirementDefinition,
    Type,
)
from tosca_potentials.source.tree import Scalar
from tosca_potentials.values.schemas import ANY, Schema


class TypeReferences:
    """Records the names in the definitions of one file. `position` is what SELF stands for in their values."""

    def __init__(self, references: References, module: Module, values: ValueReferences) -> None:
        self._references = references
        self._module = module
        self._values = values

    def record_file(self) -> None:
        """Records all that is outside the service template."""
        module, syntax = self._module, self._module.document.syntax
        for written, (imported, _) in zip(module.import_names, module.imports, strict=True):
            self._references.add(written.at, written.text, "import", Span(imported.document.source), imported)
        for import_syntax in filter(None, syntax.imports):
            self._repository(import_syntax.repository)
        for name, repository in syntax.repositories.items():
            if repository:
                self._references.add(repository.at, name, "repository", repository.at, repository)
        self.functions(syntax.functions)
        for own_type in module.own_types():
            self._type(own_type)

    def functions(self, written: Mapping[str, FunctionSyntax | None]) -> None:
        for name, function in written.items():
            if function is None:
                continue
            self._references.add(function.at, name, "function", function.at, function)
            for signature in function.signatures:
                for schema in filter(None, (*signature.arguments, *signature.optional_arguments, signature.result)):
                    self._schema(schema, ANY, PathPosition())
                self.implementation(signature.implementation, PathPosition())

    def _type(self, own_type: Type) -> None:
        """Records the name of a type, and the names in each of its definitions."""
        at = self._module.document.types[own_type.kind][own_type.name].key_at
        self._references.add(at, own_type.name, f"{own_type.kind} type", at, own_type)
        syntax, body = own_type.syntax, own_type.body
        if syntax is None:
            return
        position = PathPosition(body)
        self._values.type_name(syntax.derived_from, own_type.kind)
        self._valid_types(syntax)
        self.definitions(syntax.properties, body.properties, position)
        self.definitions(syntax.attributes, body.attributes, position)
        self._interfaces(syntax.interfaces, body.interfaces, position)
        for name, artifact in syntax.artifacts.items():
            if artifact:
                self._references.add(artifact.at, name, "artifact", artifact.at, body.artifacts[name])
                self.artifact(artifact, position)
        for name, written in syntax.capabilities.items():
            if written:
                capability = body.capabilities[name]
                self._references.add(written.at, name, "capability", capability.at, capability)
                self._values.type_name(written.type, "capability")
                self._valid_types(written)
                self.definitions(written.properties, capability.properties, position)
                self.definitions(written.attributes, capability.attributes, position)
        for name, requirement in syntax.requirements:
            if requirement:
                self._requirement(requirement, body.requirements[name], position)
        if isinstance(syntax, InterfaceTypeSyntax):
            self._interface(syntax, body.interface, position)
        if isinstance(syntax, DataTypeSyntax):
            self._values.type_name(syntax.data_type, "data")
            self._constraints(syntax, Schema(own_type), position)

    def _valid_types(self, syntax: Syntax) -> None:
        for keyname, kinds in LISTED_KINDS.items():
            for written in getattr(syntax, keyname, None) or ():
                self._values.type_name(written, *kinds)

    def _requirement(self, syntax: RequirementSyntax, definition: RequirementDefinition, node: PathPosition) -> None:
        self._references.add(syntax.at, definition.name, "requirement", definition.at, definition)
        relationship = node.along(definition)
        self._values.type_name(syntax.node, "node")
        self.capability_of_target(syntax.capability, relationship)
        self._values.value(syntax.node_filter, relationship)
        if written := syntax.relationship:
            self._values.type_name(written.type, "relationship")
            self.definitions(written.properties, definition.relationship.properties, relationship)
            self.definitions(written.attributes, definition.relationship.attributes, relationship)
            self._interfaces(written.interfaces, definition.relationship.interfaces, relationship)

    def capability_of_target(self, written: Scalar | None, relationship: PathPosition) -> None:
        """Records the `capability` of a requirement: the name of one that its target has, or else a type."""
        capabilities = relationship.target.body.capabilities if relationship.target else {}
        if written and written.text in capabilities:
            capability = capabilities[written.text]
            self._references.add(written.at, written.text, "capability", capability.at, capability)
        else:
            self._values.type_name(written, "capability")

    def definitions(self, written: Properties, built: Definitions, position: PathPosition) -> None:
        """Records property, attribute or parameter definitions."""
        for name, syntax in written.items():
            if syntax is None or name not in built:
                continue
            definition = built[name]
            self._references.add(syntax.at, name, built.noun, definition.at, definition)
            self._schema(syntax, definition.schema, position)
            self._values.value(syntax.value or syntax.default, position, definition.schema)
            self._values.value(syntax.mapping, position)

    def _schema(self, syntax: SchemaSyntax, schema: Schema, position: PathPosition) -> None:
        self._values.type_name(syntax.type, "data")
        self._constraints(syntax, schema, position)
        if syntax.refined_fields:
            self.definitions(syntax.refined_fields, Definitions("property", schema.type.shape.fields), position)

    def _constraints(self, syntax: Constrained, schema: Schema, position: PathPosition) -> None:
        for clause in syntax.clauses:
            self._values.value(clause, position)
        if syntax.key_schema:
            self._schema(syntax.key_schema, schema.keys or ANY, position)
        if syntax.entry_schema:
            self._schema(syntax.entry_schema, schema.entries, position)

    def _interfaces(
        self, written: Interfaces, built: Mapping[str, InterfaceDefinition], position: PathPosition
    ) -> None:
        for name, syntax in written.items():
            if syntax and name in built:
                self._references.add(syntax.at, name, "interface", syntax.at, built[name])
                self._values.type_name(getattr(syntax, "type", None), "interface")
                self._interface(syntax, built[name], position)

    def _interface(self, syntax: InterfaceSyntax, built: InterfaceDefinition, position: PathPosition) -> None:
        self.definitions(syntax.inputs, built.inputs, position)
        self._operations("operation", syntax.operations, built.operations, position)
        self._operations("notification", syntax.notifications, built.notifications, position)

    def _operations(
        self,
        noun: str,
        written: Mapping[str, OperationSyntax | None],
        built: Mapping[str, OperationDefinition],
        position: PathPosition,
    ) -> None:
        for name, syntax in written.items():
            if syntax:
                self._references.add(syntax.at, name, noun, syntax.at, built[name])
                self.definitions(syntax.inputs, built[name].inputs, position)
                self.definitions(syntax.outputs, built[name].outputs, position)
                self.implementation(syntax.implementation, position)

    def implementation(self, syntax: ImplementationSyntax | None, position: PathPosition) -> None:
        if syntax is None:
            return
        for artifact in filter(None, (syntax.primary, *syntax.dependencies)):
            self.artifact(artifact, position)
            if isinstance(artifact.file, Scalar):
                self._values.steps([artifact.file], position, "get_artifact")

    def artifact(self, syntax: ArtifactSyntax, position: PathPosition) -> None:
        artifact_type = self._values.type_name(syntax.type, "artifact")
        properties = artifact_type.body.properties if artifact_type else NO_PROPERTIES
        self._values.assignments(syntax.properties, position, properties)
        self._values.value(syntax.file, position)
        self._repository(syntax.repository)

    def _repository(self, written: Scalar | None) -> None:
        if written is not None:
            _, repository = self._module.repository(written.text) or (None, None)
            if repository:
                self._references.add(written.at, written.text, "repository", repository.at, repository)
