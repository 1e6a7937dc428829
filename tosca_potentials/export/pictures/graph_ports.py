"""Works out what leaves each requirement of each template, as far as a picture of the graph shows it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from attrs import frozen

from tosca_potentials.export.graph_view import GraphView, target_sets_of
from tosca_potentials.export.set_names import SetNames
from tosca_potentials.export.wording import RequirementState, requirement_remarks, requirement_state
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.potentials.selection import Candidate

SELECTION_PORT = "(selects)"
"""The name of the port from which the candidates of a `select` template leave."""


@frozen(eq=False)
class DrawnTargets:
    """The members of a target set, or the candidates of a selection, that a picture shows. Ports share these."""

    members: Sequence[tuple[NodeTemplate, Capability | None]]
    """Each with the capability that is the target. A candidate of a selection has none."""
    conditional: bool


@frozen(cache_hash=True)
class SourcePort:
    """A requirement or the selection of one template, and the targets that it leads to."""

    name: str
    remarks: tuple[str, ...]
    state: RequirementState
    targets: tuple[DrawnTargets, ...]
    excludes_self: bool = False
    """The template may be among the targets, but gets no line to itself."""


def source_ports(view: GraphView) -> dict[Node, list[SourcePort]]:
    """Returns the ports of each node of a view."""
    builder = _SourcePortBuilder(view)
    return {node: builder.ports(node) for node in view.requirements}


def selection_state(node: Node) -> RequirementState:
    """Returns "unsatisfied" for a selection with no candidates and no other directive, and else "satisfied"."""
    return "unsatisfied" if not node.candidates and set(node.template.directives) == {"select"} else "satisfied"


class _SourcePortBuilder:
    """Builds ports so that those with the same targets share one `DrawnTargets`."""

    def __init__(self, view: GraphView) -> None:
        self._view = view
        self._set_names = SetNames()
        self._drawn: dict[Hashable, DrawnTargets] = {}

    def ports(self, node: Node) -> list[SourcePort]:
        ports = [self._requirement_port(requirement) for requirement in self._view.requirements[node]]
        if node.candidates is not None:
            ports.append(self._selection_port(node, node.candidates))
        return ports

    def _requirement_port(self, requirement: Requirement) -> SourcePort:
        source, matches = requirement.source, requirement.assignments
        drawn: dict[DrawnTargets, None] = {}
        for match in matches:
            for targets, conditional in target_sets_of(match):
                if match.size:
                    name = self._set_names.name(targets)
                    drawn[self._drawn_targets(source, name, self._set_names.members[name], conditional)] = None

        state = requirement_state(requirement)
        remarks = requirement_remarks(requirement, matches)
        if state != "satisfied":
            remarks.append(state)
        elif not drawn:
            remarks.append("no potentials")
        elif not self._view.is_in_focus(source.template):
            shown = sum(len(targets.members) for targets in drawn)
            if shown < sum(match.size for match in matches):
                remarks.append("has other potentials")
        excludes_self = any(match.excludes_self for match in matches)
        return SourcePort(requirement.name, tuple(remarks), state, tuple(drawn), excludes_self)

    def _selection_port(self, node: Node, candidates: Sequence[Candidate]) -> SourcePort:
        if not candidates:
            return SourcePort(SELECTION_PORT, ("no candidates",), selection_state(node), ())
        drawn = []
        for conditional in (False, True):
            members = (
                (candidate.node, None) for candidate in candidates if bool(candidate.dependencies) == conditional
            )
            drawn.append(self._drawn_targets(node, id(candidates), members, conditional))
        return SourcePort(SELECTION_PORT, (), "satisfied", tuple(targets for targets in drawn if targets.members))

    def _drawn_targets(
        self,
        source: Node,
        set_key: Hashable,
        members: Iterable[tuple[NodeTemplate, Capability | None]],
        conditional: bool,
    ) -> DrawnTargets:
        """Returns the part of a set that a source shows: all of it, or for a neighbour only what is in focus."""
        shows_all = self._view.is_in_focus(source.template)
        key = set_key, conditional, shows_all
        if key not in self._drawn:
            if not shows_all:
                members = ((node, capability) for node, capability in members if self._view.is_in_focus(node))
            self._drawn[key] = DrawnTargets(tuple(members), conditional)
        return self._drawn[key]
