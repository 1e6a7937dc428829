"""Builds the records of a graph's JSON that need no potentials: parameters, capabilities, operations, policies, etc."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial

from tosca_potentials.export.json_text import Record, position_record, without_empty
from tosca_potentials.export.type_records import TypeRecords
from tosca_potentials.export.value_records import plain_expression, plain_values
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.model.templates.entities import (
    Artifact,
    Capability,
    Group,
    Interface,
    NodeTemplate,
    Operation,
    Policy,
    RelationshipTemplate,
    Substitution,
    ValueMapping,
)
from tosca_potentials.model.templates.workflows import PathResolver, implementation_data
from tosca_potentials.source.locations import Location
from tosca_potentials.values.data import to_plain
from tosca_potentials.values.expressions import Call


class TemplateRecords:
    """Builds the records of the parts of templates. That of a part which templates share is made once."""

    def __init__(self, types: TypeRecords, paths: FilePaths, entry: Location) -> None:
        self._types = types
        self._paths = paths
        self._entry = entry
        self._capabilities: dict[Capability, Record] = {}
        self._relationships: dict[RelationshipTemplate, Record] = {}
        self._interfaces_by_id: dict[tuple[int, frozenset[str]], Record] = {}

    def parameters(self, values: Values) -> Record:
        """Returns the definition of each input or output, with its value if it has one."""
        records: Record = {}
        for name, definition in values.definitions.items():
            records[name] = record = self._types.definition(definition)
            if name in values:
                record["value"] = to_plain(values[name])
        return records

    def capability(self, capability: Capability) -> Record:
        if capability not in self._capabilities:
            occurrences = capability.occurrences
            self._capabilities[capability] = {
                "type": self._types.name(capability.type),
                "properties": plain_values(capability.properties.resolved),
                **without_empty(
                    attributes=plain_values(capability.attributes.resolved),
                    directives=capability.directives,
                    occurrences=occurrences and [occurrences.lower, occurrences.upper],
                ),
            }
        return self._capabilities[capability]

    def relationship(self, relationship: RelationshipTemplate) -> Record:
        if relationship not in self._relationships:
            self._relationships[relationship] = {
                "type": self._types.optional_name(relationship.type),
                "properties": plain_values(relationship.properties.resolved),
                **without_empty(
                    attributes=plain_values(relationship.attributes.resolved),
                    interfaces=self.interfaces(relationship.interfaces),
                    template=relationship.template,
                ),
            }
        return self._relationships[relationship]

    def artifact(self, artifact: Artifact, template: NodeTemplate) -> Record:
        fields = dict(artifact.fields)
        if "file" in fields:
            fields["file"] = self._paths.of_artifact(artifact, template.service.module.location)
        return {
            "type": self._types.optional_name(artifact.type),
            **plain_values(fields),
            "properties": plain_values(artifact.properties),
        }

    def interfaces(self, interfaces: Mapping[str, Interface], template: NodeTemplate | None = None) -> Record:
        """Returns those that say something: an operation with no implementation, inputs or outputs is left out."""
        artifact_names = frozenset(template.artifacts if template else ())
        key = id(interfaces), artifact_names
        if key not in self._interfaces_by_id:
            service_file = template.service.module.location if template else self._entry
            path_of = partial(self._paths.of_definition, service_file=service_file, artifact_names=artifact_names)
            records: Record = {}
            for name, interface in interfaces.items():
                content = without_empty(
                    inputs=plain_values(interface.inputs),
                    operations=_operations(interface.operations, path_of),
                    notifications=_operations(interface.notifications, path_of),
                )
                if content:
                    records[name] = {"type": self._types.optional_name(interface.type), **content}
            self._interfaces_by_id[key] = records
        return self._interfaces_by_id[key]

    def group(self, group: Group) -> Record:
        return {
            "type": self._types.name(group.type),
            "position": position_record(group.at),
            "members": [member.name for member in group.members],
            "properties": plain_values(group.properties),
            **without_empty(
                description=group.description,
                metadata=plain_values(group.metadata),
                attributes=plain_values(group.attributes),
                interfaces=self.interfaces(group.interfaces),
            ),
        }

    def policy(self, policy: Policy) -> Record:
        return {
            "name": policy.name,
            "type": self._types.name(policy.type),
            "position": position_record(policy.at),
            "targets": [target.name for target in policy.targets] or [name.text for name in policy.target_names],
            "properties": plain_values(policy.properties),
            **without_empty(
                description=policy.description,
                metadata=plain_values(policy.metadata),
                triggers={name: to_plain(trigger.as_data()) for name, trigger in policy.triggers.items()},
            ),
        }

    def substitution_mappings(self, mappings: Substitution) -> Record:
        return {
            "node_type": self._types.name(mappings.node_type),
            "substitution_filter": plain_expression(mappings.filter),
            "properties": [_value_mapping(mapping, "input") for mapping in mappings.properties],
            "attributes": [_value_mapping(mapping, "output") for mapping in mappings.attributes],
            "capabilities": {
                name: [node.name, capability.name] for name, (node, capability) in mappings.capabilities.items()
            },
            "requirements": [
                {
                    "name": mapping.name,
                    "count": mapping.count,
                    "targets": [[node.name, requirement] for node, requirement in mapping.targets],
                }
                for mapping in mappings.requirements
            ],
            "interfaces": plain_values(mappings.interfaces),
        }


def _operations(operations: Mapping[str, Operation], path_of: PathResolver) -> Record:
    records: Record = {}
    for name, operation in operations.items():
        outputs = {
            output: [plain_expression(step) for step in mapping.arguments]
            for output, mapping in operation.outputs.items()
            if isinstance(mapping, Call)
        }
        record = without_empty(
            implementation=to_plain(implementation_data(operation.implementation, path_of)),
            inputs=plain_values(operation.inputs),
            outputs=outputs,
        )
        if record:
            records[name] = record
    return records


def _value_mapping(mapping: ValueMapping, parameter_key: str) -> Record:
    """Returns a property mapping, whose parameter is an "input", or an attribute mapping, whose is an "output"."""
    record: Record = {"path": mapping.path}
    if mapping.parameter:
        record[parameter_key] = mapping.parameter
    if mapping.inner:
        record["inner"] = mapping.inner
    if mapping.constant:
        record["value"] = plain_expression(mapping.constant)
    return record
