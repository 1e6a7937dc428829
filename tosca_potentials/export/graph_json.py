"""The document of `graph`. Its schema is schemas/graph.schema.json."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tosca_potentials.export.json_text import position_record
from tosca_potentials.export.set_names import SetNames
from tosca_potentials.export.type_records import TypeRecords, sparse
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.model.templates.entities import (
    Capability,
    Group,
    Interface,
    Operation,
    Policy,
    RelationshipTemplate,
    Substitution,
    ValueMapping,
)
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.source import tree
from tosca_potentials.values.data import Dependency, to_plain
from tosca_potentials.values.expressions import Call, expression_data

Record = dict[str, Any]


def graph_document(graph: Graph, expand: bool = False) -> Record:
    return _Writer(graph, expand).document()


def _expression(node: tree.Node | None) -> Any:
    return None if node is None else to_plain(expression_data(node))


def _waits(waits: tuple[Dependency, ...]) -> list[Record]:
    return [{"kind": wait.kind.value, "name": wait.name} for wait in dict.fromkeys(waits)]


class _Writer:
    def __init__(self, graph: Graph, expand: bool) -> None:
        self._graph = graph
        self._expand = expand
        self._sets = SetNames()
        self._types = TypeRecords(graph.service.module)
        self._selections: dict[int, tuple[str, list[Record]]] = {}
        # Templates share what they do not assign, so its record is made once.
        self._shared: dict[int, Any] = {}

    def document(self) -> Record:
        graph, service = self._graph, self._graph.service
        module, types = service.module, self._types
        files = [each.document.syntax for each in reversed(list(module.closure(prefixed=False)))]
        nodes = {name: self._node(node) for name, node in graph.nodes.items()}
        return {
            "format": "tosca-potentials/graph",
            "version": 1,
            "file": graph.name,
            "tosca_version": module.dialect.name,
            "description": service.description,
            "metadata": to_plain(dict(module.document.syntax.metadata)),
            "inputs": self._parameters(service.inputs),
            "nodes": nodes,
            "target_sets": {
                name: [[node.name, each.name] for node, each in targets] for name, targets in self._sets.sets.items()
            },
            "candidate_sets": dict(self._selections.values()),
            "relationship_templates": {
                name: self._relationship(each) for name, each in service.relationship_templates.items()
            },
            "groups": {name: self._group(group) for name, group in service.groups.items()},
            "policies": [self._policy(policy) for policy in service.policies],
            "workflows": to_plain(service.workflows),
            "outputs": self._parameters(service.outputs),
            "substitution_mappings": service.substitution and self._substitution(service.substitution),
            "repositories": {
                name: {"url": each.public_url, **sparse(description=each.description)}
                for file in files
                for name, each in file.repositories.items()
                if each
            },
            "functions": {
                name: _expression(each.written)
                for functions in (*(file.functions for file in files), service.functions)
                for name, each in functions.items()
                if each
            },
            "types": types.document(),
        }

    def _values(self, values: Values) -> Record:
        return {name: to_plain(value) for name, value in values.resolved.items()}

    def _parameters(self, values: Values) -> Record:
        return {
            name: self._types.definition(definition) | ({"value": to_plain(values[name])} if name in values else {})
            for name, definition in values.definitions.items()
        }

    def _node(self, node: Node) -> Record:
        template, counts = node.template, node.matcher.service.counts.get(node.template, ())
        record: Record = {
            "type": self._types.name(template.type),
            "position": position_record(template.at),
            "properties": self._values(template.properties),
            "attributes": self._values(template.attributes),
            "capabilities": {name: self._capability(each) for name, each in template.capabilities.items()},
            "requirements": {name: self._requirement(each) for name, each in node.requirements.items()},
        }
        record |= sparse(
            description=template.description,
            metadata=template.metadata and to_plain(dict(template.metadata)),
            directives=template.directives,
            existing=template.existing,
            instances=[
                {
                    "from": rule.origin,
                    "min": rule.lower,
                    "max": rule.upper,
                    **sparse(waits_for=_waits(rule.dependencies)),
                }
                for rule in counts
            ],
            node_filter=_expression(template.filter),
            interfaces=self._interfaces(template.interfaces),
            artifacts={
                name: {
                    "type": self._types.optional_name(each.type),
                    **self._values(each.fields),
                    "properties": self._values(each.properties),
                }
                for name, each in template.artifacts.items()
            },
            groups=[group.name for group in node.matcher.service.groups_by_member.get(template, ())],
        )
        if (candidates := node.candidates) is not None:
            if id(candidates) not in self._selections:
                listed = [
                    {"node": each.node.name, "penalty": float(each.penalty), "conditional": bool(each.dependencies)}
                    for each in candidates
                ]
                self._selections[id(candidates)] = f"c{len(self._selections)}", listed
            record["candidates"] = self._selections[id(candidates)][0]
        if (substitutes := node.substitutes) or "substitute" in template.directives:
            record["substitutions"] = [
                {"file": each.offer.name, "conditional": bool(each.dependencies)} for each in substitutes
            ]
            record["abstract"] = not substitutes
        return record

    def _capability(self, capability: Capability) -> Any:
        if id(capability) not in self._shared:
            self._shared[id(capability)] = {
                "type": self._types.name(capability.type),
                "properties": self._values(capability.properties),
            } | sparse(
                attributes=self._values(capability.attributes),
                directives=capability.directives,
                occurrences=capability.occurrences,
            )
        return self._shared[id(capability)]

    def _requirement(self, requirement: Requirement) -> Record:
        record: Record = {"required": False, "alternatives": False, "open": False, "assignments": []}
        if requirement.assignments:
            record.update(required=requirement.required, alternatives=requirement.alternatives, open=requirement.open)
            record["assignments"] = [self._assignment(match) for match in requirement.assignments]
            record |= sparse(unsatisfied=requirement.unsatisfied)
        if self._expand:
            record["potentials"] = [
                {"node": node.name, "capability": capability.name, "conditional": conditional}
                for node, capability, conditional in requirement.potentials
            ]
        return record

    def _assignment(self, match: Match) -> Record:
        assignment = match.assignment
        record = {
            "targets": self._sets.name(match.targets),
            "conditional_targets": self._sets.name(match.conditional_targets),
            "count": to_plain(assignment.count),
            "implicit": assignment.implicit,
            "excludes_self": match.excludes_self,
            "relationship": self._relationship(assignment.relationship),
        }
        return (
            record
            | sparse(
                node=assignment.target.name if assignment.target else self._types.optional_name(assignment.node_type),
                capability=assignment.capability_name or self._types.optional_name(assignment.capability_type),
                optional=not assignment.is_required,
                open=match.open,
                directives=assignment.directives,
                node_filters=[_expression(each) for each in assignment.filters],
                allocation={name: _expression(amount) for name, amount in assignment.allocation.items()},
                waits_for=_waits(match.dependencies) if match.conditional_targets else None,
            )
            | ({"index": _expression(assignment.index)} if assignment.index else {})
        )

    def _relationship(self, relationship: RelationshipTemplate) -> Any:
        if id(relationship) not in self._shared:
            self._shared[id(relationship)] = {
                "type": self._types.optional_name(relationship.type),
                "properties": self._values(relationship.properties),
            } | sparse(
                attributes=self._values(relationship.attributes),
                interfaces=self._interfaces(relationship.interfaces),
                template=relationship.template,
            )
        return self._shared[id(relationship)]

    def _interfaces(self, interfaces: Mapping[str, Interface]) -> Any:
        """Only what says something: an operation with no implementation, inputs or outputs is left to its type."""
        if id(interfaces) not in self._shared:
            records = {}
            for name, interface in interfaces.items():
                content = sparse(
                    inputs=self._values(interface.inputs),
                    operations=self._operations(interface.operations),
                    notifications=self._operations(interface.notifications),
                )
                if content:
                    records[name] = {"type": self._types.optional_name(interface.type)} | content
            self._shared[id(interfaces)] = records
        return self._shared[id(interfaces)]

    def _operations(self, operations: Mapping[str, Operation]) -> Record:
        records = {
            name: sparse(
                implementation=to_plain(each.implementation),
                inputs=self._values(each.inputs),
                outputs={
                    output: list(map(_expression, call.arguments))
                    for output, call in each.outputs.items()
                    if isinstance(call, Call)
                },
            )
            for name, each in operations.items()
        }
        return sparse(**records)

    def _group(self, group: Group) -> Record:
        return {
            "type": self._types.name(group.type),
            "position": position_record(group.at),
            "members": [member.name for member in group.members],
            "properties": self._values(group.properties),
        } | sparse(
            description=group.description,
            metadata=to_plain(dict(group.metadata)),
            attributes=self._values(group.attributes),
            interfaces=self._interfaces(group.interfaces),
        )

    def _policy(self, policy: Policy) -> Record:
        return {
            "name": policy.name,
            "type": self._types.name(policy.type),
            "position": position_record(policy.at),
            "targets": [target.name for target in policy.targets],
            "properties": self._values(policy.properties),
        } | sparse(
            description=policy.description,
            metadata=to_plain(dict(policy.metadata)),
            triggers=to_plain(dict(policy.triggers)),
        )

    def _substitution(self, mappings: Substitution) -> Record:
        def value_mapping(mapping: ValueMapping, parameter: str) -> Record:
            constant = {"value": _expression(mapping.constant)} if mapping.constant else {}
            return {"path": mapping.path, **sparse(**{parameter: mapping.parameter}, inner=mapping.inner), **constant}

        return {
            "node_type": self._types.name(mappings.node_type),
            "substitution_filter": _expression(mappings.filter),
            "properties": [value_mapping(each, "input") for each in mappings.properties],
            "attributes": [value_mapping(each, "output") for each in mappings.attributes],
            "capabilities": {name: [node.name, each.name] for name, (node, each) in mappings.capabilities.items()},
            "requirements": [
                {"name": each.name, "count": each.count, "targets": [[node.name, name] for node, name in each.targets]}
                for each in mappings.requirements
            ],
            "interfaces": to_plain(dict(mappings.interfaces)),
        }
