"""Builds the JSON document of `graph`. Its schema is schemas/graph.schema.json."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tosca_potentials.export.graph_view import graph_view, target_sets_of
from tosca_potentials.export.json_text import (
    Record,
    dependency_records,
    position_record,
    restriction_records,
    without_empty,
)
from tosca_potentials.export.set_names import SetNames
from tosca_potentials.export.template_records import TemplateRecords
from tosca_potentials.export.type_records import TypeRecords
from tosca_potentials.export.value_records import plain_expression, plain_values
from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.model.templates.declarations import functions_of, repositories_of
from tosca_potentials.model.templates.entities import CountRule
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.inner_graphs import opened
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.values.data import to_plain

if TYPE_CHECKING:
    from tosca_potentials.potentials.selection import Candidate


def graph_document(graph: Graph, focus: Sequence[str] = (), expand: bool = False) -> Record:
    """Returns the document of a graph. Raises UnknownName.

    With a focus it has only the nodes around it, each of them whole, and the target sets that they use.
    With `expand`, each requirement also lists its potentials one by one. The templates inside a substituted node are
    there if the focus names it or them, and with `expand`.
    """
    graph = opened(graph, focus, unasked=expand)
    service, module = graph.service, graph.service.module
    types = TypeRecords(module)
    paths = FilePaths(module.location, graph.analysis.context.modules)
    parts = TemplateRecords(types, paths, module.location)
    node_records = _NodeRecords(types, parts, expand)
    # All nodes are gone through, so that sets have the same names with any focus.
    nodes = {name: node_records.node(node) for name, node in graph.nodes.items()}
    target_sets = node_records.set_names.members
    if focus:
        shown = graph_view(graph, focus).requirements
        nodes = {node.name: nodes[node.name] for node in shown}
        used = {node_records.set_names.name(targets) for targets in _target_sets_used_by(shown)}
        target_sets = {name: members for name, members in target_sets.items() if name in used}
    return {
        "format": "tosca-potentials/graph",
        "version": 1,
        "file": graph.name,
        "tosca_version": module.dialect.name,
        "description": service.description,
        "metadata": plain_values(module.document.syntax.metadata),
        "inputs": parts.parameters(service.inputs),
        "nodes": nodes,
        "target_sets": {
            name: [[node.name, capability.name] for node, capability in members]
            for name, members in target_sets.items()
        },
        "candidate_sets": node_records.candidate_sets,
        "relationship_templates": {
            name: parts.relationship(template) for name, template in service.relationship_templates.items()
        },
        "groups": {name: parts.group(group) for name, group in service.groups.items()},
        "policies": [parts.policy(policy) for policy in graph.policies],
        "workflows": {
            name: to_plain(workflow.as_data(paths.of_definition)) for name, workflow in service.workflows.items()
        },
        "outputs": parts.parameters(service.outputs),
        "substitution_mappings": service.substitution and parts.substitution_mappings(service.substitution),
        "repositories": {
            name: {"url": repository.public_url, **without_empty(description=repository.description)}
            for name, repository in repositories_of(service).items()
        },
        "functions": {name: plain_expression(function.written) for name, function in functions_of(service).items()},
        # This comes last, since all the above mention types.
        "types": types.by_kind(),
    }


def _target_sets_used_by(nodes: Iterable[Node]) -> set[TargetSet]:
    matches = [
        match for node in nodes for requirement in node.requirements.values() for match in requirement.assignments
    ]
    return {targets for match in matches for targets, _ in target_sets_of(match)}


class _NodeRecords:
    """Builds the records of nodes, and names the sets of targets and of candidates that they refer to."""

    def __init__(self, types: TypeRecords, parts: TemplateRecords, expand: bool) -> None:
        self.set_names = SetNames()
        self.candidate_sets: dict[str, list[Record]] = {}
        self._types = types
        self._parts = parts
        self._expand = expand
        self._candidate_set_names: dict[int, str] = {}

    def node(self, node: Node) -> Record:
        """Returns the record of a node, with its requirements, candidates and substitutes."""
        template, service, parts = node.template, node.matcher.service, self._parts
        record: Record = {
            "type": self._types.name(template.type),
            "position": position_record(template.at),
            "properties": plain_values(template.properties.resolved),
            "attributes": plain_values(template.attributes.resolved),
            "capabilities": {name: parts.capability(capability) for name, capability in template.capabilities.items()},
            "requirements": {name: self._requirement(requirement) for name, requirement in node.requirements.items()},
        }
        record |= without_empty(
            description=template.description,
            metadata=plain_values(template.metadata),
            directives=template.directives,
            existing=template.existing,
            instances=[_count_rule(rule) for rule in service.counts.get(template, ())],
            node_filter=plain_expression(template.filter),
            interfaces=parts.interfaces(template.interfaces, template),
            artifacts={name: parts.artifact(artifact, template) for name, artifact in template.artifacts.items()},
            groups=[group.name for group in service.groups_by_member.get(template, ())],
        )
        if (candidates := node.candidates) is not None:
            record["candidates"] = self._candidate_set_name(candidates)
        if (substitutes := node.substitutes) or "substitute" in template.directives:
            record["substitutions"] = [
                {"file": substitute.offer.name, "conditional": bool(substitute.dependencies)}
                for substitute in substitutes
            ]
            record["abstract"] = not substitutes
        return record

    def _candidate_set_name(self, candidates: Sequence[Candidate]) -> str:
        """Names a set of candidates. Templates that select alike share one object."""
        if id(candidates) not in self._candidate_set_names:
            name = self._candidate_set_names[id(candidates)] = f"c{len(self.candidate_sets)}"
            self.candidate_sets[name] = [
                {
                    "node": candidate.node.name,
                    "penalty": float(candidate.penalty),
                    "conditional": bool(candidate.dependencies),
                }
                for candidate in candidates
            ]
        return self._candidate_set_names[id(candidates)]

    def _requirement(self, requirement: Requirement) -> Record:
        record: Record = {"required": False, "alternatives": False, "open": False, "assignments": []}
        # Most requirements are not assigned, and asking them would take much of the time.
        if requirement.assignments:
            record.update(required=requirement.required, alternatives=requirement.alternatives, open=requirement.open)
            record["assignments"] = [self._assignment(match) for match in requirement.assignments]
            if requirement.unsatisfied:
                record["unsatisfied"] = True
        if self._expand:
            record["potentials"] = [
                {
                    "node": potential.node.name,
                    "capability": potential.capability.name,
                    "conditional": potential.conditional,
                    **restriction_records(potential.fallback, potential.ruled_out_by),
                }
                for potential in requirement.potentials
            ]
        return record

    def _assignment(self, match: Match) -> Record:
        """Returns the record of an assignment, which names its target sets."""
        assignment = match.assignment
        record: Record = {
            "targets": self._set_name(match.targets),
            "conditional_targets": self._set_name(match.conditional_targets),
            "count": to_plain(assignment.count),
            "implicit": assignment.implicit,
            "excludes_self": match.excludes_self,
            "relationship": self._parts.relationship(assignment.relationship),
        }
        record |= without_empty(
            node=assignment.target.name if assignment.target else self._types.optional_name(assignment.node_type),
            capability=assignment.capability_name or self._types.optional_name(assignment.capability_type),
            optional=not assignment.is_required,
            open=match.open,
            fallback=match.fallback,
            directives=assignment.directives,
            node_filters=[plain_expression(node_filter) for node_filter in assignment.filters],
            allocation={name: plain_expression(amount) for name, amount in assignment.allocation.items()},
            waits_for=dependency_records(match.dependencies) if match.conditional_targets else None,
        )
        if assignment.index:
            record["index"] = plain_expression(assignment.index)
        return record

    def _set_name(self, targets: TargetSet) -> str | None:
        return self.set_names.name(targets) if targets else None


def _count_rule(rule: CountRule) -> Record:
    record: Record = {"from": rule.origin, "min": rule.lower, "max": rule.upper}
    return record | without_empty(waits_for=dependency_records(rule.dependencies))
