"""Outlines a service: all that its graph's JSON has, but for potentials, substitutions, and what has no meaning.

Descriptions, metadata and positions have none. Nor does it matter whether something is written out or is a default.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from tosca_potentials.comparison.files import DesignFiles
from tosca_potentials.comparison.outline_nodes import Clauses, Expression, Outline, Section, Unordered, Whole
from tosca_potentials.comparison.type_outlines import TypeOutlines
from tosca_potentials.grammar.definitions import FunctionSyntax
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.builders.counts import SCALABLE
from tosca_potentials.model.templates.declarations import functions_of, repositories_of
from tosca_potentials.model.templates.entities import (
    Artifact,
    Assignment,
    Capability,
    Group,
    Interface,
    NodeTemplate,
    Operation,
    Policy,
    RelationshipTemplate,
    Service,
    Substitution,
    TemplateRequirement,
    ValueMapping,
)
from tosca_potentials.model.templates.instance_counts import InstanceCount, InstanceCounts
from tosca_potentials.model.templates.workflows import Workflow
from tosca_potentials.model.types.definitions import ArtifactDefinition, ImplementationDefinition
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.source import tree
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, expression_data


class ServiceOutliner:
    """Outlines the services of one design. A part that templates share is outlined once."""

    def __init__(self, types: TypeOutlines, files: DesignFiles) -> None:
        self._types = types
        self._files = files
        self._counts = InstanceCounts()
        self._shared_parts: dict[Capability | RelationshipTemplate, Section] = {}
        self._interfaces_by_id: dict[int, tuple[Mapping[str, Interface], Section]] = {}

    def service(self, graph: Graph) -> Section:
        service = graph.service
        return {
            "inputs": {**self._types.parameters(service.inputs.definitions)},
            "nodes": {name: self._node(node) for name, node in graph.nodes.items()},
            "groups": {name: self._group(group) for name, group in service.groups.items()},
            "policies": self._policies(service.policies),
            "workflows": {name: self._workflow(workflow) for name, workflow in service.workflows.items()},
            "outputs": self._outputs(service),
            "substitution_mappings": self._mappings(service.substitution) if service.substitution else None,
            "repositories": {
                name: {"url": repository.public_url} for name, repository in repositories_of(service).items()
            },
            "functions": {name: _signatures(function) for name, function in functions_of(service).items()},
        }

    def _outputs(self, service: Service) -> Section:
        """Outlines what gives each output, and not the result, which follows from other changes."""
        outputs = service.outputs
        return {
            name: {**definition, "default": None, "fixed": None, "value": _expression(outputs.expression(name))}
            for name, definition in self._types.parameters(outputs.definitions).items()
        }

    def _node(self, node: Node) -> Section:
        template = node.template
        return {
            "type": self._types.use(template.type),
            "directives": template.directives or None,
            "existing": template.existing or None,
            "instances": _instances(self._counts.of(template)),
            "properties": _values(template.properties),
            "attributes": _values(template.attributes),
            "capabilities": {name: self._capability(offered) for name, offered in template.capabilities.items()},
            "requirements": {name: self._requirement(assigned) for name, assigned in template.requirements.items()},
            "node_filter": _clauses(template.filters),
            "interfaces": self._interfaces(template.interfaces),
            "artifacts": {name: self._artifact(artifact, node.graph) for name, artifact in template.artifacts.items()},
        }

    def deployed_parts(self, template: NodeTemplate, graph: Graph) -> Section:
        """Outlines what an instance is made with. How many instances there are to be is no part of that."""
        capabilities = {name: _values(properties) for name, properties in offered_values(template).items()}
        groups = template.service.groups_of(template)
        return {
            "type": self._types.use(template.type),
            "properties": _values(template.properties),
            "capabilities": {name: properties for name, properties in capabilities.items() if properties},
            "interfaces": self._interfaces(template.interfaces),
            "groups": {group.name: self._interfaces(group.interfaces) for group in groups if _does_something(group)},
            "artifacts": {name: self._artifact(artifact, graph) for name, artifact in template.artifacts.items()},
        }

    def _capability(self, capability: Capability) -> Section:
        if capability not in self._shared_parts:
            occurrences = capability.occurrences
            self._shared_parts[capability] = {
                "type": self._types.name(capability.type),
                "properties": _values(capability.properties),
                "attributes": _values(capability.attributes),
                "directives": capability.directives or None,
                "occurrences": (occurrences.lower, occurrences.upper) if occurrences else None,
            }
        return self._shared_parts[capability]

    def _requirement(self, requirement: TemplateRequirement) -> Section:
        assignments = [self._assignment(assignment) for assignment in requirement.assignments]
        return {"alternatives": requirement.alternatives or None, "assignments": Unordered(assignments)}

    def _assignment(self, assignment: Assignment) -> Section:
        definition = assignment.definition
        node_type = self._types.optional_name(assignment.node_type or definition.node_type)
        capability_type = self._types.optional_name(assignment.capability_type or definition.capability_type)
        count: Outline = assignment.count
        if assignment.count_expression and not isinstance(count, int) and not assignment.to_every_target:
            count = _expression(assignment.count_expression)
        return {
            "node": assignment.target.name if assignment.target else node_type,
            "capability": assignment.capability_name or definition.capability_name or capability_type,
            "count": count,
            "index": _expression(assignment.index),
            "optional": not assignment.is_required or None,
            "directives": assignment.directives or None,
            "node_filters": _clauses(assignment.filters),
            "allocation": {name: _expression(amount) for name, amount in assignment.allocation.items()},
            "relationship": self.relationship(assignment.relationship),
        }

    def relationship(self, relationship: RelationshipTemplate) -> Section:
        if relationship not in self._shared_parts:
            self._shared_parts[relationship] = {
                "type": self._types.use(relationship.type),
                "properties": _values(relationship.properties),
                "attributes": _values(relationship.attributes),
                "interfaces": self._interfaces(relationship.interfaces),
            }
        return self._shared_parts[relationship]

    def _interfaces(self, interfaces: Mapping[str, Interface]) -> Section:
        if id(interfaces) not in self._interfaces_by_id:
            outline: Section = {
                name: {
                    "inputs": _values(interface.inputs),
                    "operations": self._operations(interface.operations),
                    "notifications": self._operations(interface.notifications),
                }
                for name, interface in interfaces.items()
            }
            self._interfaces_by_id[id(interfaces)] = interfaces, outline
        return self._interfaces_by_id[id(interfaces)][1]

    def _operations(self, operations: Mapping[str, Operation]) -> Section:
        """Outlines those that do something."""
        outlines: Section = {}
        for name, operation in operations.items():
            mappings = {output: call for output, call in operation.outputs.items() if isinstance(call, Call)}
            if operation.implementation or operation.inputs or mappings:
                outlines[name] = {
                    "implementation": self._implementation(operation.implementation),
                    "inputs": _values(operation.inputs),
                    "outputs": {
                        output: tuple(map(expression_data, call.arguments)) for output, call in mappings.items()
                    },
                }
        return outlines

    def _implementation(self, implementation: ImplementationDefinition | None) -> Section | None:
        if implementation is None:
            return None
        return {
            "primary": self._implementing_file(implementation.primary) if implementation.primary else None,
            "dependencies": Unordered([self._implementing_file(needed) for needed in implementation.dependencies]),
            "timeout": implementation.timeout,
            "operation_host": implementation.operation_host,
        }

    def _implementing_file(self, artifact: ArtifactDefinition) -> Outline:
        """Outlines a path or an artifact's name, or the whole definition that stands in its place."""
        syntax = artifact.syntax
        file: Outline = expression_data(syntax.file) if syntax.file else None
        if isinstance(file, str) and syntax.repository is None:
            file = self._files.reference(file, artifact.module.location)
        written = expression_data(syntax.written)
        if not isinstance(written, FrozenMap) or syntax.written is syntax.file:
            return file
        return {**_without_comments(written), "file": file, "type": self._types.optional_name(artifact.type)}

    def _artifact(self, artifact: Artifact, graph: Graph) -> Section:
        outline: Section = {"type": self._types.use(artifact.type), **_without_comments(artifact.fields)}
        file, written = artifact.fields.get("file"), artifact.fields.written.get("file")
        writer = graph.analysis.context.modules.get(written.at.source) if written else None
        if type(file) is str and writer and "repository" not in artifact.fields:
            outline["file"] = self._files.reference(file, writer.location)
        outline["properties"] = _values(artifact.properties)
        return outline

    def _group(self, group: Group) -> Section:
        return {
            "type": self._types.use(group.type),
            "members": Unordered([member.name for member in group.members]),
            "properties": _values(group.properties),
            "attributes": _values(group.attributes),
            "interfaces": self._interfaces(group.interfaces),
        }

    def _policies(self, policies: Iterable[Policy]) -> Section:
        """Outlines policies by their names. The second of one name is `name#2`."""
        outlines: Section = {}
        seen: Counter[str] = Counter()
        for policy in policies:
            seen[policy.name] += 1
            outlines[policy.name if seen[policy.name] == 1 else f"{policy.name}#{seen[policy.name]}"] = {
                "type": self._types.use(policy.type),
                "targets": Unordered([target.name for target in policy.targets]),
                "properties": _values(policy.properties),
                "triggers": {
                    name: Expression(_without_comments(trigger.as_data())) for name, trigger in policy.triggers.items()
                },
            }
        return outlines

    def _workflow(self, workflow: Workflow) -> Section:
        steps: Section = {}
        for name, step in workflow.steps.items():
            outline: Section = {keyname: Expression(part) for keyname, part in step.as_data().items()}
            steps[name] = outline | {"on_success": Unordered(step.on_success), "on_failure": Unordered(step.on_failure)}
        return {
            "inputs": {**self._types.parameters(workflow.inputs)},
            "outputs": {
                name: {"mapping": _expression(output.mapping or output.default)}
                for name, output in workflow.outputs.items()
            },
            "preconditions": Unordered([Expression(condition.as_data()) for condition in workflow.preconditions]),
            "implementation": self._implementation(workflow.implementation),
            "steps": steps,
        }

    def _mappings(self, mappings: Substitution) -> Section:
        requirements: dict[str, tuple[Value, ...]] = {}
        for mapping in mappings.requirements:
            targets = tuple((node.name, requirement) for node, requirement in mapping.targets)
            # The order among the mappings of one requirement decides which relationships each gets.
            entry = FrozenMap({"count": mapping.count, "targets": targets} if mapping.count else {"targets": targets})
            requirements[mapping.name] = (*requirements.get(mapping.name, ()), entry)
        return {
            "node_type": self._types.use(mappings.node_type),
            "substitution_filter": _clauses([mappings.filter] if mappings.filter else []),
            "properties": Unordered([_value_mapping(mapping, "input") for mapping in mappings.properties]),
            "attributes": Unordered([_value_mapping(mapping, "output") for mapping in mappings.attributes]),
            "capabilities": {
                name: (node.name, offered.name) for name, (node, offered) in mappings.capabilities.items()
            },
            "requirements": dict(requirements),
            "interfaces": dict(mappings.interfaces),
        }


def offered_values(template: NodeTemplate) -> dict[str, Values]:
    """Returns the properties of each capability, but for those that only say how many instances there are to be."""
    return {
        name: capability.properties
        for name, capability in template.capabilities.items()
        if not capability.type.is_standard(*SCALABLE)
    }


def _does_something(group: Group) -> bool:
    interfaces = group.interfaces.values()
    return any(operation.implementation for interface in interfaces for operation in interface.operations.values())


def _values(values: Values) -> Section:
    return dict(values.resolved)


def _expression(written: tree.Node | None) -> Expression | None:
    return None if written is None else Expression(expression_data(written))


def _clauses(written: Iterable[tree.Node]) -> Clauses | None:
    clauses = tuple(map(expression_data, written))
    return Clauses(clauses) if clauses else None


def _without_comments(data: Mapping[str, Value]) -> FrozenMap:
    return FrozenMap({key: value for key, value in data.items() if key not in ("description", "metadata")})


def _instances(count: InstanceCount) -> Whole:
    """Outlines the bounds that all the statements of a count come to."""
    bounds: dict[str, Value] = {"min": count.lower, "max": count.upper}
    if unknowns := {dependency.name for rule in count.rules for dependency in rule.dependencies}:
        bounds["waits_for"] = tuple(sorted(unknowns))
    return Whole(FrozenMap(bounds))


def _value_mapping(mapping: ValueMapping, parameter_key: str) -> Section:
    return {
        "path": mapping.path,
        parameter_key: mapping.parameter,
        "inner": mapping.inner or None,
        "value": _expression(mapping.constant),
    }


def _signatures(function: FunctionSyntax) -> Section:
    written = expression_data(function.written)
    signatures = written.get("signatures") if isinstance(written, FrozenMap) else None
    # Their order decides which one a call gets.
    return {"signatures": Expression(signatures)}
