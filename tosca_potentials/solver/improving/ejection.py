"""Makes a decision that is stuck by undoing the few that stand in its way, after Nagata and Bräysy (2009).

What stands in the way is found by trying, so this knows no kind of constraint.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from random import Random

from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision, Link

_SAMPLED_TARGETS = 24
_TRIED_TARGETS = 4
_MOST_SUSPECTS = 30


class Ejector:
    """`weigh` says how hard a decision has been to make, so that the easy ones are undone."""

    def __init__(self, solution: Solution, random: Random, weigh: Callable[[Decision], int]) -> None:
        self._solution = solution
        self._state = solution.state
        self._random = random
        self._weigh = weigh

    def force(self, decision: Decision, protected: Collection[Decision]) -> bool:
        """Makes one link for a decision, and leaves pending the others that had to give way. False if none can be made."""
        state, mark = self._state, self._state.mark()
        best: tuple[float, Link, list[Decision]] | None = None
        for link in self._candidates(decision):
            ejected = self._make_way(link, protected)
            state.undo(mark)
            if ejected is not None:
                weight = sum(map(self._weigh, ejected)) * (1 + self._random.random())
                if best is None or weight < best[0]:
                    best = weight, link, ejected
        if best is None:
            return False
        for other in best[2]:
            state.clear(other)
        state.link(best[1])
        return True

    def _candidates(self, decision: Decision) -> list[Link]:
        """Returns some links to present targets: if possible, those that no filter rules out."""
        state, random, source = self._state, self._random, decision.instance
        demand = random.choice(decision.demands)
        taken = {link.target for link in decision.links} | (set() if demand.may_loop else {source})
        screen = state.screens.get(demand)
        passing: list[Link] = []
        failing: list[Link] = []
        for tier in demand.targets.tiers:
            seats = self._solution.seats(tier.port_list)
            number = _SAMPLED_TARGETS * (4 if screen else 1)
            for target, port, position in random.sample(seats, min(len(seats), number)):
                is_offered = tier.has(position) and target not in taken and target.template not in demand.excluded
                if is_offered and len(passing) < _TRIED_TARGETS:
                    link = Link(source, demand, target, port, tier.penalty)
                    (passing if screen is None or screen(link) else failing).append(link)
        state.effort += 30
        return passing if passing and random.random() < 0.9 else [*passing, *failing][:_TRIED_TARGETS]

    def _make_way(self, link: Link, protected: Collection[Decision]) -> list[Decision] | None:
        """Makes a link, and clears decisions until it violates nothing. Returns them, or None if that fails."""
        state, allowed = self._state, self._state.violations
        ejected: list[Decision] = []
        gauge = state.gauges.get(link.demand)
        guests = [guest for guest in self._guests(link) if guest not in protected] if gauge else []
        while gauge is not None and gauge(link.target, link.port) is None:
            if not guests:
                return None
            ejected.append(guests.pop())
            state.clear(ejected[-1])
        state.link(link)
        if state.violations <= allowed:
            return ejected
        tried = {state.decision(link.source, link.demand), *protected}
        for suspect in self._suspects(link):
            if suspect not in tried and suspect.links:
                tried.add(suspect)
                mark, violations = state.mark(), state.violations
                state.clear(suspect)
                if state.violations < violations:
                    ejected.append(suspect)
                else:
                    state.undo(mark)
            if state.violations <= allowed or len(tried) > _MOST_SUSPECTS + len(protected):
                break
        return ejected if state.violations <= allowed else None

    def _guests(self, link: Link) -> list[Decision]:
        """Returns the decisions that have led to a link's port, roughly with the easiest last."""
        state, random = self._state, self._random
        arriving = [other for other in state.incoming(link.target) if other.port is link.port]
        decisions = [state.decision(other.source, other.demand) for other in arriving]
        state.effort += 2 * len(decisions)
        return sorted(decisions, key=lambda decision: -self._weigh(decision) * random.random())

    def _suspects(self, link: Link) -> Iterator[Decision]:
        """Yields the decisions that a link may be in conflict with, the likelier kinds first."""
        state, solution = self._state, self._solution
        decision = state.decision(link.source, link.demand)
        trackers = solution.trackers_about([link.source.template])
        for tracker in trackers:
            yield from tracker.tied_decisions(decision)
        ends = [link.target, link.source]
        self._random.shuffle(ends)
        yield from (other for end in ends for other in state.decisions(end) if other.need in state.decision_hooks)
        for domains in solution.domains.values():
            for guest in list(domains.guests(link.source)):
                for tracker in solution.trackers_about([guest.template]):
                    for member in tracker.rivals(guest):
                        yield from state.decisions(member)
        yield from self._guests(link)
