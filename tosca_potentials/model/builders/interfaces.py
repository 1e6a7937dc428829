"""Builds the interfaces and artifacts of a template from its type's definitions and its own (TOSCA 2.0 §11, §12)."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from types import MappingProxyType

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    ImplementationSyntax,
    Interfaces,
    InterfaceSyntax,
    OperationSyntax,
)
from tosca_potentials.grammar.templates import InterfaceAssignmentSyntax
from tosca_potentials.model.assigned_values import NO_PROPERTIES, Assigner, Definitions, Values
from tosca_potentials.model.templates.entities import Artifact, Interface, Operation
from tosca_potentials.model.types.definitions import (
    ArtifactDefinition,
    ImplementationDefinition,
    InterfaceDefinition,
    OperationDefinition,
)
from tosca_potentials.model.types.interfaces import artifact_definition, implementation_definition, undeclared_interface
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.schemas import ANY, EMPTY_MAP, Schema

_ARTIFACT_FIELDS = Definitions("keyname")
_UNDEFINED_OPERATION = OperationDefinition()
_UNREADABLE_ARTIFACT = Artifact(None, NO_PROPERTIES.defaults, NO_PROPERTIES.defaults)
_OPERATION_HOSTS = ("SELF", "HOST", "SOURCE", "TARGET", "ORCHESTRATOR")


class InterfaceAssigner:
    """Checks interface assignments and artifacts against their definitions."""

    def __init__(self, refiner: Refiner, assigner: Assigner) -> None:
        self._refiner = refiner
        self._assigner = assigner
        self._findings = refiner.findings
        self.output_mappings: list[tuple[Node, Schema]] = []
        """Each mapping of an output to an attribute, with the output's type. They are checked once their SELF exists."""

    def interfaces(self, defined: Mapping[str, InterfaceDefinition], written: Interfaces) -> Mapping[str, Interface]:
        """Returns all the interfaces of a template: those of its type, and those that only it has."""
        definitions = dict(defined)
        for name, syntax in written.items():
            if syntax is None or name in definitions:
                continue
            if isinstance(syntax, InterfaceAssignmentSyntax) and syntax.type is not None:
                definitions[name] = self._refiner.refer("interface", syntax.type).body.interface
            else:
                definitions[name] = undeclared_interface(self._refiner, name, syntax, definitions)
        return MappingProxyType(
            {name: self._interface(name, definitions[name], written.get(name)) for name in definitions}
        )

    def _interface(self, name: str, definition: InterfaceDefinition, syntax: InterfaceSyntax | None) -> Interface:
        inputs = syntax.inputs if syntax else EMPTY_MAP
        operations = syntax.operations if syntax else EMPTY_MAP
        notifications = syntax.notifications if syntax else EMPTY_MAP
        if definition.type is not None and definition.type.mistake:
            if syntax is not None:
                self._findings.keep(definition.type.mistake)
        elif definition.type is not None:
            self._report_undefined(name, "operation", definition.operations, operations)
            self._report_undefined(name, "notification", definition.notifications, notifications)
        return Interface(
            definition.type,
            self._assigner.assign_freely(definition.inputs, inputs, f"interface '{name}'"),
            self._operations(definition.operations, operations),
            self._operations(definition.notifications, notifications),
        )

    def _report_undefined(
        self, interface: str, noun: str, defined: Collection[str], written: Mapping[str, OperationSyntax | None]
    ) -> None:
        for name, syntax in written.items():
            if syntax and name not in defined:
                message = f"interface '{interface}' has no {noun} '{name}'"
                self._findings.unknown("unknown-operation", syntax.at, message, name, defined)

    def _operations(
        self, definitions: Mapping[str, OperationDefinition], written: Mapping[str, OperationSyntax | None]
    ) -> Mapping[str, Operation]:
        operations = {}
        for name in {**definitions, **written}:
            operations[name] = self._operation(name, definitions.get(name, _UNDEFINED_OPERATION), written.get(name))
        return MappingProxyType(operations)

    def _operation(self, name: str, definition: OperationDefinition, syntax: OperationSyntax | None) -> Operation:
        if syntax is not None and syntax.implementation is not None:
            implementation = build_implementation(self._refiner, syntax.implementation)
        else:
            implementation = definition.implementation
        outputs = self._outputs(definition, syntax)
        written_inputs = syntax.inputs if syntax else EMPTY_MAP
        inputs = self._assigner.assign_freely(definition.inputs, written_inputs, f"operation '{name}'")
        return Operation(implementation, inputs, MappingProxyType(outputs))

    def _outputs(self, definition: OperationDefinition, syntax: OperationSyntax | None) -> dict[str, Node | None]:
        """Returns the attribute that each output of an operation is mapped to."""
        mappings = {name: output.mapping for name, output in definition.outputs.items()}
        if syntax is not None:
            for name, written in syntax.outputs.items():
                if written and written.mapping and mappings.get(name) and self._refiner.module.dialect.fixes_parameters:
                    self._findings.add("fixed-value", written.at, f"output '{name}' is already mapped by the type")
                mappings[name] = written.mapping if written else None
        for name, mapping in mappings.items():
            if mapping:
                output = definition.outputs.get(name)
                self.output_mappings.append((mapping, output.schema if output else ANY))
        return mappings

    def artifacts(
        self, inherited: Mapping[str, ArtifactDefinition], written: Mapping[str, ArtifactSyntax | None]
    ) -> Mapping[str, Artifact]:
        """Returns all the artifacts of a template: its own, then those of its type."""
        definitions = dict(inherited)
        for name, syntax in written.items():
            if syntax is not None:
                definitions[name] = artifact_definition(self._refiner, syntax, inherited.get(name))
        artifacts = dict.fromkeys(written, _UNREADABLE_ARTIFACT)
        for name, definition in definitions.items():
            artifacts[name] = self._artifact(name, definition)
        return MappingProxyType(artifacts)

    def _artifact(self, name: str, definition: ArtifactDefinition) -> Artifact:
        syntax = definition.syntax
        owner = f"artifact type '{definition.type.name}'" if definition.type else f"artifact '{name}'"
        properties = self._artifact_properties(name, definition, owner)
        expressions = {"file": syntax.file, "deploy_path": syntax.deploy_path, "repository": syntax.repository}
        texts = {
            "artifact_version": syntax.artifact_version,
            "checksum": syntax.checksum,
            "checksum_algorithm": syntax.checksum_algorithm,
            "description": syntax.description,
        }
        fields = {keyname: expression for keyname, expression in expressions.items() if expression is not None}
        for keyname, text in texts.items():
            if text:
                fields[keyname] = Scalar(text, False, syntax.at, syntax.at)
        return Artifact(definition.type, self._assigner.assign_freely(_ARTIFACT_FIELDS, fields, owner), properties)

    def _artifact_properties(self, name: str, definition: ArtifactDefinition, owner: str) -> Values:
        syntax, artifact_type = definition.syntax, definition.type
        if artifact_type is None or artifact_type.mistake:
            return self._assigner.assign_freely(NO_PROPERTIES, syntax.properties, owner)
        definitions = artifact_type.body.properties
        if not definitions:
            if syntax.properties:
                message = f"{owner} defines no properties; these are kept as they are, unchecked"
                self._findings.add("vendor-form", syntax.at_of("properties"), message)
            return self._assigner.assign_freely(NO_PROPERTIES, syntax.properties, owner)
        # Before 1.3 an artifact could not assign properties at all, so none can be demanded.
        if definition.module.dialect.refinement_rules:
            for mandatory in definitions.mandatory:
                if mandatory not in syntax.properties:
                    message = f"artifact '{name}' lacks the required property '{mandatory}'"
                    self._findings.add("missing-property", syntax.at, message)
        return self._assigner.assign(definitions, syntax.properties, owner)


def build_implementation(refiner: Refiner, syntax: ImplementationSyntax | None) -> ImplementationDefinition | None:
    """Checks and builds an implementation that a template or a workflow writes."""
    if syntax is not None and syntax.operation_host not in (None, *_OPERATION_HOSTS):
        message = f"'operation_host' must be one of {quoted_list(_OPERATION_HOSTS)}; it is kept as it is"
        refiner.findings.add("vendor-form", syntax.at_of("operation_host"), message)
    return implementation_definition(refiner, syntax)
