"""Writes the potentials graph as text: a line for each node, and under it a line for each requirement."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from tosca_potentials.export.graph_view import GraphView, target_sets_of
from tosca_potentials.export.terminal import Paint, text_of_lines
from tosca_potentials.export.wording import listed, node_remarks, number_of, requirement_remarks, waiting_for
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import Substitute
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.values.data import Dependency

if TYPE_CHECKING:
    from tosca_potentials.potentials.selection import Candidate

_MAX_NAMES = 8
# A source that is left out of its own targets may be among the first ones, with more than one capability.
_SPARE_TARGETS = 2


def graph_text(view: GraphView, paint: Paint, expand: bool = False) -> str:
    """Returns the text of a view. Long lists are cut short, unless `expand`."""
    return text_of_lines(_GraphTextWriter(view, paint, expand).lines())


class _GraphTextWriter:
    """Yields the lines of a graph. What many nodes share is worded once, and remembered."""

    def __init__(self, view: GraphView, paint: Paint, expand: bool) -> None:
        self._view = view
        self._paint = paint
        self._expand = expand
        self._limit = None if expand else _MAX_NAMES
        self._conditional_mark = paint("?", "warning")
        self._first_targets_of: dict[tuple[TargetSet, bool], list[tuple[NodeTemplate, str]]] = {}
        self._selection_lines: dict[int, list[str]] = {}

    def lines(self) -> Iterator[str]:
        view, paint = self._view, self._paint
        if not view.requirements:
            yield f"{paint(view.graph.name)} has no node templates"
            return
        existing_by_type: dict[str, list[str]] = {}
        for node, requirements in view.requirements.items():
            if node.existing and not self._expand and node.template not in (view.focused or ()):
                existing_by_type.setdefault(node.type_name, []).append(node.name)
            else:
                yield from self._node(node, requirements)
        for type_name, names in existing_by_type.items():
            yield paint(listed(names, self._limit), "strong") + paint.aside([type_name, "existing"], " ")
        if not view.focus:
            yield ""
            yield paint(self._summary(), "faint")

    def _summary(self) -> str:
        own_nodes = [node for node in self._view.requirements if not node.existing]
        requirements = [requirement for node in own_nodes for requirement in self._view.requirements[node]]
        states = []
        if open_count := sum([requirement.open for requirement in requirements]):
            states.append(f"{open_count:,} open")
        if unsatisfied_count := sum([requirement.unsatisfied for requirement in requirements]):
            states.append(f"{unsatisfied_count:,} unsatisfied")
        totals = f"{number_of(len(own_nodes), 'template')}, {number_of(len(requirements), 'requirement')}"
        return f"{totals} ({', '.join(states)})" if states else totals

    def _node(self, node: Node, requirements: Sequence[Requirement]) -> Iterator[str]:
        yield self._paint(node.name, "strong") + self._paint.aside([node.type_name, *node_remarks(node)], " ")
        if (candidates := node.candidates) is not None:
            if id(candidates) not in self._selection_lines:
                self._selection_lines[id(candidates)] = list(self._selection(candidates))
            yield from self._selection_lines[id(candidates)]
        if substitutes := node.substitutes:
            yield from self._substitution(substitutes)
        for requirement in requirements:
            if requirement.alternatives:
                yield from self._requirement(requirement, requirement.assignments)
            else:
                for match in requirement.assignments:
                    yield from self._requirement(requirement, [match])

    def _selection(self, candidates: Sequence[Candidate]) -> Iterator[str]:
        paint = self._paint
        names = []
        for candidate in sorted(candidates, key=lambda candidate: candidate.penalty)[: self._limit]:
            name = self._marked(candidate.node.name, bool(candidate.dependencies))
            if candidate.penalty:
                name += paint(f" (penalty {float(candidate.penalty):g})", "faint")
            names.append(name)
        yield f"  {paint('selected from', 'name')} {listed(names, None, len(candidates)) or paint('nothing', 'error')}"
        yield from self._conditions([dependency for candidate in candidates for dependency in candidate.dependencies])

    def _substitution(self, substitutes: Sequence[Substitute]) -> Iterator[str]:
        files = [self._marked(substitute.offer.name, bool(substitute.dependencies)) for substitute in substitutes]
        yield f"  {self._paint('substituted by', 'name')} {listed(files, self._limit)}"
        yield from self._conditions(
            [dependency for substitute in substitutes for dependency in substitute.dependencies]
        )

    def _requirement(self, requirement: Requirement, matches: Sequence[Match]) -> Iterator[str]:
        """Yields the line of one assignment, or of several that are alternatives."""
        paint = self._paint
        choices = [self._targets(requirement.source.template, match) for match in matches if match.size]
        if any(match.open for match in matches):
            choices.append(paint("open", "warning"))
        if not choices:
            is_error = requirement.unsatisfied and any(match.assignment.is_required for match in matches)
            choices.append(paint("unsatisfied", "error") if is_error else "nothing")
        remarks = paint.aside(requirement_remarks(requirement, matches))
        yield f"  {paint(requirement.name, 'name')} -> {' or '.join(choices)}{remarks}"
        conditional = [match for match in matches if match.conditional_targets]
        yield from self._conditions([dependency for match in conditional for dependency in match.dependencies])

    def _targets(self, source: NodeTemplate, match: Match) -> str:
        excluded = source if match.excludes_self else None
        is_restricted = match.fallback is not None or self._view.graph.may_be_ruled_out(source, match.assignment)
        names = [
            name + self._restrictions(source, match, node) if is_restricted else name
            for targets, conditional in target_sets_of(match)
            for node, name in self._first_targets(targets, conditional)
            if node is not excluded
        ]
        return listed(names, self._limit, match.size)

    def _restrictions(self, source: NodeTemplate, match: Match, target: NodeTemplate) -> str:
        """Returns a remark on a potential that is ruled out or a fallback, or else nothing."""
        if policy := self._view.graph.ruled_out_by(source, match.assignment, target):
            return self._paint.aside([f"ruled out by '{policy.name}'"], " ")
        return self._paint.aside(["fallback"], " ") if match.is_fallback(target) else ""

    def _first_targets(self, targets: TargetSet, conditional: bool) -> list[tuple[NodeTemplate, str]]:
        """Returns as many members of a set as a line can need, each with its text."""
        if (targets, conditional) not in self._first_targets_of:
            self._first_targets_of[targets, conditional] = [
                (target.node, self._marked(f"{target.node.name}.{target.capability.name}", conditional))
                for target in islice(targets, None if self._expand else _MAX_NAMES + _SPARE_TARGETS)
            ]
        return self._first_targets_of[targets, conditional]

    def _marked(self, name: str, conditional: bool) -> str:
        return self._paint(name) + self._conditional_mark if conditional else self._paint(name)

    def _conditions(self, dependencies: Sequence[Dependency]) -> Iterator[str]:
        """Yields the line that explains the question marks of the line above, if it has any."""
        if dependencies:
            yield f"    {self._conditional_mark} {self._paint(f'conditional: {waiting_for(dependencies)}', 'faint')}"
