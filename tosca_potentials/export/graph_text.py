"""The potentials graph as text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from tosca_potentials.export.focus import View
from tosca_potentials.export.terminal import Paint
from tosca_potentials.export.wording import listed, many, node_remarks, requirement_remarks, waiting_for
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.graph import Node, Requirement
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.potentials.selection import Candidate
from tosca_potentials.values.data import Dependency

_SHOWN = 8


def graph_text(view: View, paint: Paint, expand: bool = False) -> str:
    """Long lists are cut short, unless `expand`."""
    return "".join([f"{line}\n" for line in _Writer(view, paint, expand).lines()])


class _Writer:
    def __init__(self, view: View, paint: Paint, expand: bool) -> None:
        self._view = view
        self._paint = paint
        self._most = None if expand else _SHOWN
        self._heads: dict[tuple[TargetSet, str], list[tuple[NodeTemplate, str]]] = {}
        self._selections: dict[int, list[str]] = {}

    def lines(self) -> Iterator[str]:
        view, paint = self._view, self._paint
        if not view.requirements:
            yield f"{paint(view.graph.name)} has no node templates"
            return
        existing: dict[str, list[str]] = {}
        for node, requirements in view.requirements.items():
            if node.existing and self._most and node.template not in (view.focused or ()):
                existing.setdefault(node.type_name, []).append(node.name)
            else:
                yield from self._node(node, requirements)
        for type_name, names in existing.items():
            yield f"{paint(listed(names, self._most), 'strong')} {paint(f'({type_name}, existing)', 'faint')}"
        if view.focused is None:
            yield from ("", paint(self._summary(), "faint"))

    def _summary(self) -> str:
        own = {node: each for node, each in self._view.requirements.items() if not node.existing}
        requirements = [each for requirements in own.values() for each in requirements]
        counts = {
            "open": sum([each.open for each in requirements]),
            "unsatisfied": sum([each.unsatisfied for each in requirements]),
        }
        states = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
        return f"{many(len(own), 'template')}, {many(len(requirements), 'requirement')}{states and f' ({states})'}"

    def _node(self, node: Node, requirements: Sequence[Requirement]) -> Iterator[str]:
        paint = self._paint
        yield f"{paint(node.name, 'strong')} {self._aside([node.type_name, *node_remarks(node)])}"
        if node.candidates is not None:
            yield from self._selection(node.candidates)
        if substitutes := node.substitutes:
            files = [paint(each.offer.name) + self._mark(each.dependencies) for each in substitutes]
            yield f"  {paint('substituted by', 'name')} {listed(files, self._most)}"
            yield from self._waits([wait for each in substitutes for wait in each.dependencies])
        for requirement in requirements:
            matches = requirement.assignments
            for together in [matches] if requirement.alternatives else [(match,) for match in matches]:
                yield from self._requirement(requirement, together)

    def _selection(self, candidates: tuple[Candidate, ...]) -> list[str]:
        paint = self._paint
        if id(candidates) not in self._selections:
            names = [
                paint(each.node.name)
                + self._mark(each.dependencies)
                + (paint(f" (penalty {float(each.penalty):g})", "faint") if each.penalty else "")
                for each in sorted(candidates, key=lambda each: each.penalty)[: self._most]
            ]
            self._selections[id(candidates)] = [
                f"  {paint('selected from', 'name')} {listed(names, None, len(candidates)) or paint('nothing', 'error')}",
                *self._waits([wait for each in candidates for wait in each.dependencies]),
            ]
        return self._selections[id(candidates)]

    def _requirement(self, requirement: Requirement, matches: Sequence[Match]) -> Iterator[str]:
        paint = self._paint
        targets = [self._targets(requirement.source.template, match) for match in matches if match.size]
        if any(match.open for match in matches):
            targets.append(paint("open", "warning"))
        if not targets:
            is_fault = requirement.unsatisfied and any(match.assignment.is_required for match in matches)
            targets.append(paint("unsatisfied", "error") if is_fault else "nothing")
        remarks = self._aside(requirement_remarks(requirement, [match.assignment for match in matches]))
        yield f"  {paint(requirement.name, 'name')} -> {' or '.join(targets)}{remarks and f'  {remarks}'}"
        yield from self._waits([wait for match in matches if match.conditional_targets for wait in match.dependencies])

    def _targets(self, source: NodeTemplate, match: Match) -> str:
        heads = self._head(match.targets, "")
        if match.conditional_targets:
            heads = heads + self._head(match.conditional_targets, self._paint("?", "warning"))
        excluded = source if match.excludes_self else None
        return listed([text for node, text in heads if node is not excluded], self._most, match.size)

    def _head(self, targets: TargetSet, mark: str) -> list[tuple[NodeTemplate, str]]:
        """The first members of a set, with some to spare for a source that is not its own target."""
        if (targets, mark) not in self._heads:
            self._heads[targets, mark] = [
                (node, self._paint(f"{node.name}.{capability.name}") + mark)
                for node, capability in islice(targets, self._most and self._most + 2)
            ]
        return self._heads[targets, mark]

    def _mark(self, waits: Sequence[Dependency]) -> str:
        return self._paint("?", "warning") if waits else ""

    def _waits(self, waits: Sequence[Dependency]) -> Iterator[str]:
        if waits:
            yield f"    {self._mark(waits)} {self._paint(f'conditional: {waiting_for(waits)}', 'faint')}"

    def _aside(self, remarks: Iterable[str]) -> str:
        text = ", ".join(remarks)
        return text and self._paint(f"({text})", "faint")
