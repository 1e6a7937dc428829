"""The potentials graph, as the Python API gives it."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING

from attrs import field, frozen

from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.model.templates.entities import (
    Artifact,
    Assignment,
    Capability,
    Group,
    Interface,
    NodeTemplate,
    Policy,
    Service,
)
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.model.types.definitions import RequirementDefinition, Type
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer, Substitute, substitutes_of
from tosca_potentials.potentials.matcher import Match, Matcher
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.potentials.unsatisfied import needs_targets
from tosca_potentials.values.data import Value
from tosca_potentials.values.picklable import PickledWithDesign

if TYPE_CHECKING:
    from tosca_potentials.model.descriptions.records import PropertyDescription
    from tosca_potentials.model.descriptions.visible_types import VisibleTypes
    from tosca_potentials.model.templates.workflows import Workflow
    from tosca_potentials.potentials.ruled_out import StrictRules
    from tosca_potentials.potentials.selection import Candidate


@frozen
class Potential:
    """A place where a relationship may be made."""

    node: Node
    capability: Capability
    conditional: bool
    """Whether it passes the filter is not known yet."""
    fallback: bool = False
    """A plan uses it only where the other potentials cannot do."""
    ruled_out_by: Policy | None = None
    """A strict rule that forbids it, whatever else a plan chooses."""


@frozen(eq=False)
class Requirement(PickledWithDesign):
    """One requirement of one node, with the match of each of its assignments."""

    source: Node = field(repr=False)
    definition: RequirementDefinition = field(repr=False)
    assignments: tuple[Match, ...] = field(repr=False)
    alternatives: bool
    """Only one of the assignments is made."""

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def required(self) -> bool:
        return any(match.assignment.is_required for match in self.assignments)

    @property
    def open(self) -> bool:
        """Someone else is to fill one of its assignments."""
        return any(match.open for match in self.assignments)

    @property
    def unsatisfied(self) -> bool:
        """A required assignment has no potentials and is not open. Among alternatives, that holds for all."""
        empty = [match for match in self.assignments if not match.size and not match.open]
        if self.alternatives and len(empty) < len(self.assignments):
            return False
        if not any(match.assignment.is_required for match in empty):
            return False
        return needs_targets(self.source.template, InstanceCounts(), self.source.candidates)

    @property
    def potentials(self) -> Potentials:
        return Potentials(self)


class Potentials(Collection[Potential]):
    """The potentials of all the assignments of a requirement, in file order. They are worked out as they are iterated."""

    def __init__(self, requirement: Requirement) -> None:
        self._source = requirement.source
        self._matches = requirement.assignments

    def __iter__(self) -> Iterator[Potential]:
        streams = []
        for match in self._matches:
            if match.targets:
                streams.append(self._in_set(match, match.targets, conditional=False))
            if match.conditional_targets:
                streams.append(self._in_set(match, match.conditional_targets, conditional=True))
        return streams[0] if len(streams) == 1 else self._merged(streams)

    def _in_set(self, match: Match, targets: TargetSet, conditional: bool) -> Iterator[Potential]:
        source, graph = self._source.template, self._source.graph
        nodes, assignment = graph.nodes, match.assignment
        may_be_ruled_out = graph.may_be_ruled_out(source, assignment)
        for template, capability in targets:
            if template is not source or not match.excludes_self:
                is_fallback = match.fallback is not None and match.is_fallback(template)
                policy = graph.ruled_out_by(source, assignment, template) if may_be_ruled_out else None
                yield Potential(nodes[template.name], capability, conditional, is_fallback, policy)

    def _merged(self, streams: list[Iterator[Potential]]) -> Iterator[Potential]:
        """Merges streams that are each in file order. Of the potentials with one target, the most usable is kept."""
        order = self._source.graph.order

        def sort_key(potential: Potential) -> tuple[int, int, bool, bool, bool]:
            template = potential.node.template
            capability_position = list(template.capabilities).index(potential.capability.name)
            is_ruled_out = potential.ruled_out_by is not None
            return order[template], capability_position, is_ruled_out, potential.conditional, potential.fallback

        previous_target = None
        for potential in heapq.merge(*streams, key=sort_key):
            target = potential.node, potential.capability
            if target != previous_target:
                yield potential
            previous_target = target

    def __len__(self) -> int:
        return self._matches[0].size if len(self._matches) == 1 else sum(1 for _ in self)

    def __bool__(self) -> bool:
        return any(match.size for match in self._matches)

    def __contains__(self, wanted: object) -> bool:
        return any(potential == wanted for potential in self)


@frozen(eq=False, repr=False)
class Node(PickledWithDesign):
    """A node template of the service, or a node of the inventory."""

    graph: Graph
    template: NodeTemplate
    matcher: Matcher
    """That of the node's own file."""

    @property
    def name(self) -> str:
        return self.template.name

    @property
    def type(self) -> Type:
        return self.template.type

    @property
    def type_name(self) -> str:
        """The name of its type, as the entry file would write it."""
        return self.graph.type_name(self.template.type)

    @property
    def properties(self) -> Mapping[str, Value]:
        return self.template.properties

    @property
    def attributes(self) -> Mapping[str, Value]:
        return self.template.attributes

    @property
    def capabilities(self) -> Mapping[str, Capability]:
        return self.template.capabilities

    @property
    def interfaces(self) -> Mapping[str, Interface]:
        return self.template.interfaces

    @property
    def artifacts(self) -> Mapping[str, Artifact]:
        return self.template.artifacts

    @property
    def existing(self) -> bool:
        """It is a node of the inventory."""
        return self.template.existing

    @property
    def candidates(self) -> tuple[Candidate, ...] | None:
        """For a `select` template, the existing nodes that it may stand for. None without an inventory."""
        return self.graph.analysis.selections.get(self.template)

    @property
    def substitutes(self) -> tuple[Substitute, ...]:
        """The service templates that may take its place."""
        return substitutes_of(self.graph.analysis, self.template, self.graph.offers)

    @cached_property
    def requirements(self) -> Mapping[str, Requirement]:
        """All that its type defines, whether or not they are assigned."""
        matches = self.matcher.matches
        requirements = {}
        for name, definition in self.template.type.body.requirements.items():
            assigned = self.template.requirements.get(name)
            if assigned is None:
                requirements[name] = Requirement(self, definition, (), False)
            else:
                own_matches = tuple([matches[assignment] for assignment in assigned.assignments])
                requirements[name] = Requirement(self, definition, own_matches, assigned.alternatives)
        return MappingProxyType(requirements)

    def __repr__(self) -> str:
        return f"<node {self.name}>"


@frozen(eq=False, repr=False)
class Graph(PickledWithDesign):
    """A design: its node templates, and the potentials between them."""

    analysis: Analysis
    offers: Sequence[Offer] = ()
    """The service templates that may substitute its nodes."""
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def service(self) -> Service:
        return self.analysis.service

    @property
    def name(self) -> str:
        """The name of the entry file."""
        return self.service.module.location.name

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        """The templates in file order, then the nodes of the inventory."""
        nodes = {}
        for matcher in (self.analysis.matcher, *(self.analysis.matcher.inventory or ())):
            for template in matcher.service.nodes.values():
                nodes[template.name] = Node(self, template, matcher)
        return MappingProxyType(nodes)

    @cached_property
    def order(self) -> Mapping[NodeTemplate, int]:
        """The position of each template in `nodes`."""
        return {node.template: position for position, node in enumerate(self.nodes.values())}

    @property
    def inputs(self) -> Mapping[str, Value]:
        """The inputs that have a value."""
        return self.service.inputs

    @property
    def input_definitions(self) -> Mapping[str, PropertyDescription]:
        """The definition of each input, whether or not it has a value."""
        return self.types.parameters(self.service.inputs.definitions)

    @property
    def types(self) -> VisibleTypes:
        """Every type that the entry file can name, whether or not a template has it."""
        from tosca_potentials.model.descriptions.visible_types import VisibleTypes

        return VisibleTypes(self.service.module)

    @property
    def outputs(self) -> Mapping[str, Value]:
        return self.service.outputs

    @property
    def groups(self) -> Mapping[str, Group]:
        return MappingProxyType(self.service.groups)

    @property
    def policies(self) -> tuple[Policy, ...]:
        """Those of the service, and then those of the files of policies."""
        files = self.analysis.context.policy_files
        added = files.services if files is not None and files.entry is self.service.module else ()
        return tuple(policy for service in (self.service, *added) for policy in service.policies)

    @property
    def workflows(self) -> Mapping[str, Workflow]:
        return MappingProxyType(self.service.workflows)

    def may_be_ruled_out(self, source: NodeTemplate, assignment: Assignment) -> bool:
        """Says quickly whether `ruled_out_by` could give a policy for any target of an assignment."""
        return self._strict_rules is not None and self._strict_rules.may_rule_out(source, assignment)

    def ruled_out_by(self, source: NodeTemplate, assignment: Assignment, target: NodeTemplate) -> Policy | None:
        """Returns a strict `Reserve` or `Prefer` that forbids a potential whatever else is chosen, if there is one."""
        return None if self._strict_rules is None else self._strict_rules.ruled_out_by(source, assignment, target)

    @cached_property
    def _strict_rules(self) -> StrictRules | None:
        if not self.analysis.has_rules:
            return None
        from tosca_potentials.potentials.ruled_out import StrictRules

        return StrictRules(self.analysis, self.offers)

    def type_name(self, type: Type) -> str:
        """Returns the name of a type, as the entry file would write it."""
        return self.service.module.name_of(type)

    def __repr__(self) -> str:
        return f"<graph of {self.name}>"
