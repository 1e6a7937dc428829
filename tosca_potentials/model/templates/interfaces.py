"""The interfaces and artifacts of a template: its type's definitions with its own assignments (TOSCA 2.0 §11, §12)."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType

from tosca_potentials.grammar.definitions import ArtifactSyntax, ImplementationSyntax, Interfaces, OperationSyntax
from tosca_potentials.model.templates.assigned_values import NO_PROPERTIES, Assigner, Definitions
from tosca_potentials.model.templates.entities import Artifact, Interface, Operation
from tosca_potentials.model.types.definitions import ArtifactDefinition, InterfaceDefinition, OperationDefinition
from tosca_potentials.model.types.interfaces import artifact_definition, implementation_definition, undeclared_interface
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Map, Node, Scalar
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import expression_data
from tosca_potentials.values.schemas import ANY, EMPTY_MAP, Schema

_ARTIFACT_FIELDS = Definitions("keyname")
_ARTIFACT_TEXTS = ("artifact_version", "checksum", "checksum_algorithm", "description")
_BLANK = OperationDefinition()


class InterfaceAssigner:
    """Output mappings, each with the type of its output, are set aside in `mappings`, to be checked once their subject exists."""

    def __init__(self, refiner: Refiner, assigner: Assigner) -> None:
        self._refiner = refiner
        self._assigner = assigner
        self.mappings: list[tuple[Node, Schema]] = []

    def interfaces(
        self, definitions: Mapping[str, InterfaceDefinition], written: Interfaces
    ) -> Mapping[str, Interface]:
        definitions = dict(definitions)
        for name, syntax in written.items():
            if syntax is not None and name not in definitions:
                type_name = getattr(syntax, "type", None)
                if type_name is not None:
                    definitions[name] = self._refiner.refer("interface", type_name).body.interface
                else:
                    definitions[name] = undeclared_interface(self._refiner, name, syntax, definitions)
        interfaces = {}
        for name, definition in definitions.items():
            syntax = written.get(name)
            interfaces[name] = Interface(
                definition.type,
                self._assigner.assign_freely(
                    definition.inputs, syntax.inputs if syntax else EMPTY_MAP, f"interface '{name}'"
                ),
                self._operations(
                    name, definition, "operation", definition.operations, syntax.operations if syntax else EMPTY_MAP
                ),
                self._operations(
                    name,
                    definition,
                    "notification",
                    definition.notifications,
                    syntax.notifications if syntax else EMPTY_MAP,
                ),
            )
        return MappingProxyType(interfaces)

    def _operations(
        self,
        interface: str,
        owner: InterfaceDefinition,
        noun: str,
        definitions: Mapping[str, OperationDefinition],
        written: Mapping[str, OperationSyntax | None],
    ) -> Mapping[str, Operation]:
        for name, syntax in written.items():
            if syntax and name not in definitions and owner.type is not None and not owner.type.mistake:
                message = f"interface '{interface}' has no {noun} '{name}'"
                self._refiner.findings.unknown("unknown-operation", syntax.at, message, name, definitions)
        names = {**definitions, **written}
        return MappingProxyType(
            {name: self._operation(name, definitions.get(name, _BLANK), written.get(name)) for name in names}
        )

    def _operation(self, name: str, definition: OperationDefinition, syntax: OperationSyntax | None) -> Operation:
        outputs = {output: each.mapping for output, each in definition.outputs.items()}
        if syntax is not None:
            implementation_definition(self._refiner, syntax.implementation)
            for output, given in syntax.outputs.items():
                if given and given.mapping and outputs.get(output) and self._refiner.module.dialect.fixes_parameters:
                    self._refiner.findings.add(
                        "fixed-value", given.at, f"output '{output}' is already mapped by the type"
                    )
                outputs[output] = given.mapping if given else None
        for output, mapping in outputs.items():
            if mapping:
                declared = definition.outputs.get(output)
                self.mappings.append((mapping, declared.schema if declared else ANY))
        inputs = self._assigner.assign_freely(
            definition.inputs, syntax.inputs if syntax else EMPTY_MAP, f"operation '{name}'"
        )
        inherited = definition.implementation.syntax if definition.implementation else None
        implementation = implementation_data((syntax and syntax.implementation) or inherited)
        return Operation(implementation, inputs, MappingProxyType(outputs))

    def artifacts(
        self, inherited: Mapping[str, ArtifactDefinition], written: Mapping[str, ArtifactSyntax | None]
    ) -> Mapping[str, Artifact]:
        own = {
            name: artifact_definition(self._refiner, syntax, inherited.get(name))
            for name, syntax in written.items()
            if syntax
        }
        artifacts = {name: self._artifact(name, definition) for name, definition in {**inherited, **own}.items()}
        blank = Artifact(None, NO_PROPERTIES.defaults, NO_PROPERTIES.defaults)
        return MappingProxyType(dict.fromkeys(written, blank) | artifacts)

    def _artifact(self, name: str, definition: ArtifactDefinition) -> Artifact:
        syntax, of_type = definition.syntax, definition.type
        fields: dict[str, Node | None] = {
            "file": syntax.file,
            "deploy_path": syntax.deploy_path,
            "repository": syntax.repository,
        }
        fields |= {
            key: Scalar(text, False, syntax.at, syntax.at) for key in _ARTIFACT_TEXTS if (text := getattr(syntax, key))
        }
        owner = f"artifact type '{of_type.name}'" if of_type else f"artifact '{name}'"
        definitions = of_type.body.properties if of_type else NO_PROPERTIES
        if of_type is None or of_type.mistake or not definitions:
            if syntax.properties and of_type and not of_type.mistake:
                message = f"{owner} defines no properties; these are kept as they are, unchecked"
                self._refiner.findings.add("vendor-form", syntax.at_of("properties"), message)
            properties = self._assigner.assign_freely(NO_PROPERTIES, syntax.properties, owner)
        else:
            properties = self._assigner.assign(definitions, syntax.properties, owner)
            # Before 1.3 an artifact could not assign properties at all.
            for missing in definitions.mandatory if definition.module.dialect.refinement_rules else ():
                if missing not in syntax.properties:
                    self._refiner.findings.add(
                        "missing-property", syntax.at, f"artifact '{name}' lacks the required property '{missing}'"
                    )
        given = {key: node for key, node in fields.items() if node is not None}
        return Artifact(of_type, self._assigner.assign_freely(_ARTIFACT_FIELDS, given, owner), properties)


def implementation_data(syntax: ImplementationSyntax | None) -> Value:
    if syntax is None:
        return None
    data = {
        "primary": syntax.primary and _artifact_data(syntax.primary),
        "dependencies": tuple(map(_artifact_data, syntax.dependencies)),
        "timeout": syntax.timeout,
        "operation_host": syntax.operation_host,
    }
    return FrozenMap({key: value for key, value in data.items() if value})


def _artifact_data(syntax: ArtifactSyntax) -> Value:
    """An artifact's name or path, or the definition that stands in its place."""
    return expression_data(syntax.written if isinstance(syntax.written, Map) or syntax.file is None else syntax.file)
