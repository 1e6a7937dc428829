"""Strengthens a pooled model with the contents that one host can have, where those are few enough to list.

This is the formulation of Gilmore and Gomory (1961). A content is tested by making its links in the state, so it
respects every constraint that can be violated, whatever its kind.
"""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.solver.cpsat.model import Arc, InstanceGroup, Model
from tosca_potentials.solver.cpsat.program import Linear, total
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.state import Link, State

_MOST_KINDS = 16
_MOST_TRIALS_FOR_ONE = 1500
_MOST_TRIALS = 12_000


@frozen
class Pattern:
    """A content to which nothing can be added, and how many instances of a group have it, or a part of it."""

    links: Sequence[tuple[Arc, int]]
    uses: Linear


def add_patterns(model: Model) -> dict[InstanceGroup, list[Pattern]]:
    """Returns the patterns of the groups that got some."""
    state, program = model.state, model.program
    into: dict[InstanceGroup, dict[object, Arc]] = {}
    for arc in model.arcs:
        is_limited = arc.demand in state.link_hooks or state.network.need_of[arc.demand] in state.decision_hooks
        if arc.target.single is None and is_limited and arc.source.template is not arc.target.template:
            into.setdefault(arc.target, {}).setdefault(arc.source.template, arc)
    patterns = {}
    trials = _MOST_TRIALS
    for group, by_source in into.items():
        arcs = [arc for arc in by_source.values() if arc.source.single is None or arc.source.most == 1]
        if len(arcs) > _MOST_KINDS or trials <= 0 or group.template.known:
            continue
        lister = _ContentLister(state, group, arcs)
        contents = lister.contents()
        trials -= lister.trials
        if contents is not None:
            patterns[group] = [
                Pattern(
                    [(arc, number) for arc, number in zip(arcs, content, strict=True) if number],
                    program.variable(0, group.most),
                )
                for content in contents
            ]
            program.at_most(total(pattern.uses for pattern in patterns[group]), group.count)
            for position, arc in enumerate(arcs):
                room = (
                    pattern.uses * content[position] for pattern, content in zip(patterns[group], contents, strict=True)
                )
                program.at_most(arc.flow, total(room))
    return patterns


class _ContentLister:
    """Lists the contents of one host by depth-first search, and leaves the state as it was."""

    def __init__(self, state: State, group: InstanceGroup, arcs: Sequence[Arc]) -> None:
        self._state = state
        self._group = group
        self._arcs = arcs
        self._found: set[tuple[int, ...]] = set()
        self.trials = 0

    def contents(self) -> list[tuple[int, ...]] | None:
        """Returns the contents that are in no other, or None if there are too many."""
        state = self._state
        mark = state.mark()
        host = self._instance(self._group, 0)
        if host is not None:
            self._extend(host, ())
        state.undo(mark)
        if self.trials > _MOST_TRIALS_FOR_ONE:
            return None
        return sorted(content for content in self._found if not self._is_in_another(content))

    def _is_in_another(self, content: tuple[int, ...]) -> bool:
        larger = ((*content[:place], number + 1, *content[place + 1 :]) for place, number in enumerate(content))
        return any(other in self._found for other in larger)

    def _extend(self, host: Instance, content: tuple[int, ...]) -> None:
        if len(content) == len(self._arcs):
            self._found.add(content)
            return
        state, arc = self._state, self._arcs[len(content)]
        mark, number = state.mark(), 0
        while self.trials <= _MOST_TRIALS_FOR_ONE:
            self._extend(host, (*content, number))
            self.trials += 1
            guest = self._instance(arc.source, number)
            if guest is None:
                break
            state.link(Link(guest, arc.demand, host, arc.port, arc.penalty))
            if state.violations:
                break
            number += 1
        state.undo(mark)

    def _instance(self, group: InstanceGroup, position: int) -> Instance | None:
        """Returns one of a group's instances, and creates it if it is new."""
        if position < len(group.present):
            return group.present[position]
        if position >= group.most:
            return None
        instance = self._state.next_instance(group.template)
        self._state.create(instance)
        return instance
