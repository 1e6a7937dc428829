"""The potentials graph, as the Python API gives it."""

from __future__ import annotations

import heapq
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple

from attrs import field, frozen

from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.model.templates.entities import (
    Artifact,
    Capability,
    Group,
    Interface,
    NodeTemplate,
    Policy,
    Service,
)
from tosca_potentials.model.types.definitions import RequirementDefinition, Type
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer, Substitute, substitutes_of
from tosca_potentials.potentials.matcher import Match, Matcher
from tosca_potentials.potentials.selection import Candidate
from tosca_potentials.values.data import Value


class Potential(NamedTuple):
    """A place where a relationship may be made."""

    node: Node
    capability: Capability
    conditional: bool


@frozen(eq=False)
class Requirement:
    source: Node = field(repr=False)
    definition: RequirementDefinition = field(repr=False)
    assignments: tuple[Match, ...] = field(repr=False)
    alternatives: bool

    @property
    def name(self) -> str:
        return self.definition.name

    @property
    def required(self) -> bool:
        return any(match.assignment.is_required for match in self.assignments)

    @property
    def open(self) -> bool:
        return any(match.open for match in self.assignments)

    @property
    def unsatisfied(self) -> bool:
        """A required assignment has no potentials and is not left open; among alternatives, none has any."""
        empty = [match for match in self.assignments if not match.size and not match.open]
        if self.alternatives and len(empty) < len(self.assignments):
            return False
        return any(match.assignment.is_required for match in empty)

    @property
    def potentials(self) -> Potentials:
        return Potentials(self)


class Potentials(Collection[Potential]):
    """The union over a requirement's assignments, in file order, worked out as it is iterated."""

    def __init__(self, requirement: Requirement) -> None:
        self._requirement = requirement

    def __iter__(self) -> Iterator[Potential]:
        source = self._requirement.source
        streams = [
            self._stream(match, conditional)
            for match in self._requirement.assignments
            for conditional in (False, True)
            if (match.conditional_targets if conditional else match.targets)
        ]
        if len(streams) == 1:
            yield from streams[0]
            return
        order = source.graph.order

        def place(potential: Potential) -> tuple[int, int, bool]:
            template = potential.node.template
            return order[template], list(template.capabilities).index(potential.capability.name), potential.conditional

        last = None
        for potential in heapq.merge(*streams, key=place):
            if potential[:2] != last:
                yield potential
            last = potential[:2]

    def _stream(self, match: Match, conditional: bool) -> Iterator[Potential]:
        source = self._requirement.source
        nodes, excluded = source.graph.nodes, source.template if match.excludes_self else None
        targets = match.conditional_targets if conditional else match.targets
        return (
            Potential(nodes[node.name], capability, conditional) for node, capability in targets if node is not excluded
        )

    def __len__(self) -> int:
        matches = self._requirement.assignments
        return matches[0].size if len(matches) == 1 else sum(1 for _ in self)

    def __bool__(self) -> bool:
        return any(match.size for match in self._requirement.assignments)

    def __contains__(self, potential: object) -> bool:
        return any(each == potential for each in self)


@frozen(eq=False, repr=False)
class Node:
    graph: Graph
    template: NodeTemplate
    matcher: Matcher

    @property
    def name(self) -> str:
        return self.template.name

    @property
    def type(self) -> Type:
        return self.template.type

    @property
    def type_name(self) -> str:
        """As the entry file would write it."""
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
        return substitutes_of(self.graph.analysis, self.template, self.graph.offers) if self.graph.offers else ()

    @cached_property
    def requirements(self) -> Mapping[str, Requirement]:
        """All that its type defines, assigned or not."""
        needs, matches = self.template.requirements, self.matcher.matches
        requirements = {}
        for name, definition in self.template.type.body.requirements.items():
            need = needs.get(name)
            assignments = tuple([matches[each] for each in need.assignments]) if need else ()
            requirements[name] = Requirement(self, definition, assignments, need.alternatives if need else False)
        return MappingProxyType(requirements)

    def __repr__(self) -> str:
        return f"<node {self.name}>"


@frozen(eq=False, repr=False)
class Graph:
    analysis: Analysis
    offers: Sequence[Offer] = ()
    """The catalog."""
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def service(self) -> Service:
        return self.analysis.service

    @property
    def name(self) -> str:
        """The entry file."""
        return self.service.module.location.name

    @cached_property
    def nodes(self) -> Mapping[str, Node]:
        """The templates in file order, then the nodes of the inventory."""
        matchers = self.analysis.matcher, *(self.analysis.matcher.inventory or ())
        return MappingProxyType(
            {node.name: Node(self, node, each) for each in matchers for node in each.service.nodes.values()}
        )

    @cached_property
    def order(self) -> Mapping[NodeTemplate, int]:
        return {node.template: position for position, node in enumerate(self.nodes.values())}

    @property
    def inputs(self) -> Mapping[str, Value]:
        """Those that have a value."""
        return self.service.inputs

    @property
    def outputs(self) -> Mapping[str, Value]:
        return self.service.outputs

    @property
    def groups(self) -> Mapping[str, Group]:
        return MappingProxyType(self.service.groups)

    @property
    def policies(self) -> tuple[Policy, ...]:
        return tuple(self.service.policies)

    @property
    def workflows(self) -> Mapping[str, Value]:
        return MappingProxyType(self.service.workflows)

    def type_name(self, type: Type) -> str:
        return self.service.module.name_of(type)

    def __repr__(self) -> str:
        return f"<graph of {self.name}>"
