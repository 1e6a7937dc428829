"""Undoes a neighbourhood, and notes what a sub-solver needs to make it anew."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from random import Random

from attrs import frozen

from tosca_potentials.solver.domains import Domain, DomainMap
from tosca_potentials.solver.elements import Instance
from tosca_potentials.solver.improving.neighbourhoods import (
    Neighbourhood,
    is_seen_by_filters,
    undo_neighbourhood,
)
from tosca_potentials.solver.layers.packing_view import KeptDomains
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision


@frozen
class Undone:
    """A neighbourhood that has been undone."""

    decisions: Sequence[Decision]
    """Those that are to be made, in order."""
    ignored: Collection[Decision]
    """Those that were stuck before, and stay so."""
    nearby: Sequence[Instance]
    """The present targets that have lost a link, or are worth offering."""
    removed: Collection[Instance]
    domains: KeptDomains
    """Where each decision had led its instance."""
    appearances: dict[Decision, Hashable]
    """What filters had seen of the target of each decision."""
    score_before: Score
    was_stuck: bool


class Undoer:
    """`stuck_for` says how often each decision has stayed stuck, which moves it forward in the order."""

    def __init__(self, solution: Solution, outlook: Outlook, random: Random, stuck_for: Counter[Decision]) -> None:
        self._solution = solution
        self._state = solution.state
        self._outlook = outlook
        self._random = random
        self._stuck_for = stuck_for

    def undo(self, neighbourhood: Neighbourhood, keeps_domains: bool) -> Undone:
        """With `keeps_domains`, the sub-solver is to keep what rules and filters see, so nothing else need be undone."""
        state = self._state
        score, stuck = state.score, list(state.pending)
        domains = {decision: self._labelled_domains(decision) for decision in neighbourhood.decisions if decision.links}
        appearances = self._appearances(neighbourhood) if keeps_domains else {}
        undo_neighbourhood(self._solution, neighbourhood, with_ties=not keeps_domains and self._random.random() < 0.75)
        ignored = set(stuck).difference(neighbourhood.first)
        freed = self._in_some_order([decision for decision in state.pending if decision not in ignored], neighbourhood)
        targets = dict.fromkeys([*neighbourhood.nearby, *[link.target for link in state.links_since(0)]])
        nearby = [target for target in targets if state.is_present(target)]
        removed = {
            instance: None for instance in [*targets, *neighbourhood.instances] if not state.is_present(instance)
        }
        state.effort += 8 * len(freed)
        return Undone(freed, ignored, nearby, removed, domains, appearances, score, was_stuck=bool(stuck))

    def _in_some_order(self, decisions: list[Decision], neighbourhood: Neighbourhood) -> list[Decision]:
        """Sorts mostly as a construction does, but with chance in it, so that each try comes out differently."""
        random, bulk, depth = self._random, self._outlook.bulk, self._outlook.depth
        random.shuffle(decisions)
        noise = random.choice((0.0, 0.3, 1.0, 100.0))
        sizes = {decision: bulk.get(decision.need, 0) * (1 + noise * random.random()) for decision in decisions}
        direction = random.choice((1, 1, 1, -1))
        first = set(neighbourhood.first) if random.random() < 0.8 else set()

        def rank(decision: Decision) -> tuple[bool, bool, int, float]:
            level = direction * depth[decision.need.source]
            size = sizes[decision] * (1 + self._stuck_for[decision])
            return decision not in first, decision.need in self._state.filtered, level, -size

        return sorted(decisions, key=rank)

    def _appearances(self, neighbourhood: Neighbourhood) -> dict[Decision, Hashable]:
        seen = [decision for decision in neighbourhood.decisions if is_seen_by_filters(self._solution, decision)]
        kept = {decision: self._state.appearance(link.port) for decision in seen for link in decision.links}
        return kept | neighbourhood.appearances

    def _labelled_domains(self, decision: Decision) -> tuple[tuple[DomainMap, Domain], ...]:
        """Returns the domains, other than machines, that a decision has led its instance to."""
        instance, demand = decision.instance, decision.links[0].demand
        return tuple(
            (domains, domains.of(instance))
            for domains in self._solution.domains.values()
            if not domains.scheme.is_by_machine
            and demand in domains.onward.get(instance.template, ())
            and any(guest.template in domains.observers for guest in domains.guests(instance))
        )
