"""An instance's chain: itself, its host, that one's host, and so on to its machine."""

from __future__ import annotations

from collections.abc import Callable
from operator import attrgetter
from typing import Generic, TypeVar

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.policies.old_rules import Via
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import LiveLink, LiveNode
from tosca_potentials.values.data import UNSET, Value, dependencies_of

T = TypeVar("T")


class Tangled(Exception):
    """A chain forks, or returns to where it was."""

    def __init__(self, link: LiveLink, message: str) -> None:
        super().__init__(message)
        self.link = link


class Hosting:
    """Which relationships chains follow."""

    def __init__(self, via: Via) -> None:
        self._via = via
        self._follows: dict[Assignment | None, bool] = {None: False}

    def follows(self, link: LiveLink) -> bool:
        assignment = link.assignment
        if assignment not in self._follows and assignment is not None:
            is_listed = self._via is not None and assignment.definition.name in self._via
            self._follows[assignment] = assignment.is_hosting if self._via is None else is_listed
        return self._follows[assignment]

    def link_down(self, node: LiveNode) -> LiveLink | None:
        """A selected instance is where the node that it stands for is, unless it is given a host itself."""
        down = [link for links in node.links.values() for link in links if self.follows(link)]
        if not down:
            return None if node.real is node else self.link_down(node.real)
        if other := next((link for link in down if link.target.real is not down[0].target.real), None):
            raise Tangled(other, f"'{node.name}' has two hosts, '{down[0].target.name}' and '{other.target.name}'")
        return down[0]


class Fold(Generic[T]):
    """Something of each chain, worked out from the machine upwards, once for each instance."""

    def __init__(
        self,
        hosting: Hosting,
        step: Callable[[LiveNode, T | None], T],
        host_of: Callable[[LiveLink], LiveNode] = attrgetter("target"),
    ) -> None:
        self._host_of = host_of
        self._hosting = hosting
        self._step = step
        self._known: dict[LiveNode, T] = {}

    def of(self, member: LiveNode) -> T:
        known, path = self._known, dict[LiveNode, None]()
        node: LiveNode | None = member
        while node is not None and node not in known:
            path[node] = None
            link = self._hosting.link_down(node)
            node = self._host_of(link) if link else None
            if link is not None and node is not None and node in path:
                raise Tangled(link, f"the chain of '{member.name}' returns to '{node.name}'")
        below = None if node is None else known[node]
        for each in reversed(path):
            below = known[each] = self._step(each, below)
        return known[member]


class NodeValues:
    """Reads a value that rules go by, once for each template where it is the same for all its instances."""

    def __init__(self, topology: BoundPlan) -> None:
        self._topology = topology
        self._common: dict[tuple[NodeTemplate, str], Value] = {}

    def of(self, node: LiveNode, name: str) -> Value:
        value = self._own(node.real, name)
        return self._own(node, name) if value is UNSET and node.real is not node else value

    def _own(self, node: LiveNode, name: str) -> Value:
        wiring, key = self._topology.wiring(node.level), (node.template, name)
        if key not in self._common:
            self._common[key] = wiring.read(NodeAt(node.template), "get_property", name)
        value = self._common[key]
        if node.real is not node:
            return UNSET if dependencies_of(value) else value
        if name in node.record.attributes and (value is UNSET or node.template.existing):
            return wiring.read(node.at, "get_attribute", name)
        return wiring.read(node.at, "get_property", name) if dependencies_of(value) else value
