"""The ways to choose which decisions of a solution are undone, so that a sub-solver can make them anew."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Sequence
from itertools import zip_longest
from random import Random
from typing import TypeVar

from attrs import Factory, define

from tosca_potentials.solver.constraints.base import Tracker
from tosca_potentials.solver.elements import Demand, Instance
from tosca_potentials.solver.greedy.pruning import take_out, take_out_unlinked
from tosca_potentials.solver.network import Seat
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision, Link

Item = TypeVar("Item")

_TOURNAMENT = 4
_MOST_TIED = 60
_MOST_LAYERS = 3
_MOST_SCREENED = 200


@define
class Neighbourhood:
    """What is to be undone."""

    first: list[Decision] = Factory(list)
    """Decisions that are made again before the others."""
    decisions: list[Decision] = Factory(list)
    instances: list[Instance] = Factory(list)
    """Are removed."""
    nearby: list[Instance] = Factory(list)
    """Targets that are worth offering, besides those that lose a link."""
    appearances: dict[Decision, Hashable] = Factory(dict)
    """For some stuck decisions, how a target must appear to the filters."""


class Sampler:
    """Draws neighbourhoods from one solution. Each method takes about how many decisions to undo."""

    def __init__(self, solution: Solution, random: Random) -> None:
        self._solution = solution
        self._state = solution.state
        self._random = random
        self._decisions: list[Decision] = []
        self._costly: list[Decision] = []
        self._broken: list[Tracker] = []
        self._removable: list[Instance] = []

    def refresh(self) -> None:
        """Lists again what can be drawn. Between calls, what has gone is passed over."""
        state = self._state
        self._decisions = [
            decision
            for decision in state.all_decisions()
            if decision.need in state.decision_hooks or _matters(decision, self._solution)
        ]
        self._costly = [decision for decision in self._decisions if self._is_costly(decision)]
        self._broken = [tracker for tracker in self._solution.trackers if tracker.faults]
        self._removable = [instance for instance in self._solution.variable_instances() if state.is_removable(instance)]
        state.effort += 3 * len(self._decisions) + len(self._solution.trackers)

    def _is_costly(self, decision: Decision) -> bool:
        if decision.is_closed and self._state.left_out(decision):
            return True
        return any(link.penalty > link.demand.targets.tiers[0].penalty for link in decision.links)

    def emptiest_hosts(self, size: int) -> Neighbourhood:
        """Empties some targets, with a bias for those that are least full, and so tries to do without one."""
        found = Neighbourhood()
        for _ in range(size):
            links = [
                link for _ in range(self._random.choice((1, _TOURNAMENT, _TOURNAMENT**2))) if (link := self._link())
            ]
            if not links or (len(found.decisions) >= size and len(found.nearby) > 1):
                break
            link = min(links, key=lambda drawn: self._state.fullness(drawn.target, drawn.port))
            if link.target not in found.nearby:
                found.nearby.append(link.target)
                self._free_guests(link.target, 2 * size, found)
        return found

    def whole_machines(self, size: int) -> Neighbourhood:
        """Takes everything off some of the lowest targets, through all the layers on them."""
        state, found = self._state, Neighbourhood()
        seen: set[Instance] = set()
        for _ in range(size):
            links = [self._lowest(link) for _ in range(self._random.choice((1, _TOURNAMENT))) if (link := self._link())]
            if not links or (len(found.decisions) >= size and len(found.nearby) > 1):
                break
            hosts = [min(links, key=lambda link: state.fullness(link.target, link.port)).target]
            for host in hosts:
                if host not in seen:
                    seen.add(host)
                    guests = [link for link in state.incoming(host) if link.demand in state.gauges]
                    found.nearby += [host] if guests else []
                    found.decisions += [state.decision(link.source, link.demand) for link in guests[: 2 * size]]
                    hosts += [link.source for link in guests[: 2 * size]]
        return found

    def _lowest(self, link: Link) -> Link:
        """Follows the links that take room downwards, for a few layers at most."""
        state = self._state
        for _ in range(_MOST_LAYERS):
            below = [lower for decision in state.decisions(link.target) for lower in decision.links]
            link = next((lower for lower in below if lower.demand in state.gauges), link)
        return link

    def scattered_guests(self, size: int) -> Neighbourhood:
        """Takes a few links off each of several targets, so that their sources can change places."""
        found = Neighbourhood()
        for _ in range(size):
            if len(found.decisions) < size and (link := self._link()):
                self._free_guests(link.target, self._random.randint(1, 3), found)
        return found

    def instances(self, size: int) -> Neighbourhood:
        """Removes some instances, so that others can take their place."""
        found = Neighbourhood()
        for instance in self._some(self._removable, max(size // 6, 1)):
            if self._state.is_present(instance):
                found.instances.append(instance)
                self._free_guests(instance, 4 * size, found)
        return found

    def trouble(self, size: int) -> Neighbourhood:
        """Takes decisions that are stuck or that add to the score, and makes room where they could go."""
        state, random = self._state, self._random
        found = Neighbourhood(first=self._troubled_decisions(size))
        for decision in found.first[:3]:
            suggested = [
                target
                for suggest in state.suggesters.get(decision.instance.template, ())
                for target in suggest(decision)
            ]
            targets = [target for target in suggested[:2] if state.is_present(target) and random.random() < 0.8]
            for _ in range(random.randint(1, 3)):
                targets += self.targets_for(random.choice(decision.need.demands), 1, random.choice((1, _TOURNAMENT)))
            for target in targets:
                found.nearby.append(target)
                self._free_guests(target, random.randint(1, max(size // 2, 1)), found)
                if random.random() < 0.4:
                    found.decisions += self._read_decisions(target)
            if random.random() < 0.4:
                found.decisions += self._read_decisions(decision.instance)
            if random.random() < 0.3:
                found.decisions += self._fellows(decision.instance, size)
            if random.random() < 0.2:
                found.instances += self._some([decision.instance, *self._some(self._removable, 2)], 2)
        return found

    def stuck_decision(self, size: int) -> Neighbourhood:
        return Neighbourhood(first=self._some(list(self._state.pending), size))

    def around_stuck(self, size: int) -> Neighbourhood:
        """Takes decisions that are stuck for lack of room, and empties many of the targets that they could have."""
        state = self._state
        stuck = [decision for decision in state.pending if decision.need.demands[0] in state.gauges]
        found = Neighbourhood(first=self._some(stuck, max(size // 30, 1)))
        if self._random.random() < 0.5:
            clear_tied(self._solution, found.first, ())
        choices = {decision: self._screened_seats(decision) for decision in found.first}
        for decision, seats in choices.items():
            if seats and is_seen_by_filters(self._solution, decision):
                found.appearances[decision] = appearance = state.appearance(seats[0][1])
                seats[:] = [seat for seat in seats if state.appearance(seat[1]) == appearance]
        for seat in (seat for seats in zip_longest(*choices.values()) for seat in seats if seat):
            if len(found.decisions) < size and seat[0] not in found.nearby:
                found.nearby.append(seat[0])
                for link in self._some([link for link in state.incoming(seat[0]) if link.port is seat[1]], size):
                    found.decisions.append(state.decision(link.source, link.demand))
        return found

    def _screened_seats(self, decision: Decision) -> list[Seat]:
        """Returns a sample of the seats that no filter rules out, with a bias for those that are least full."""
        state, demand = self._state, decision.need.demands[0]
        screen = state.screens.get(demand)
        seats = [
            (target, port, position)
            for tier in demand.targets.tiers
            for target, port, position in self._some(self._solution.seats(tier.port_list), _MOST_SCREENED)
            if tier.has(position) and (not screen or screen(Link(decision.instance, demand, target, port, 0)))
        ]
        state.effort += 4 * len(seats)
        return sorted(seats, key=lambda seat: state.fullness(seat[0], seat[1]) + self._random.random() / 2)

    def _troubled_decisions(self, size: int) -> list[Decision]:
        state, random = self._state, self._random
        if state.pending:
            return self._some(list(state.pending), 1)
        if random.randrange(len(self._broken) + len(self._costly) + 1) < len(self._costly):
            return [decision for decision in self._some(self._costly, 1) if state.is_present(decision.instance)]
        decisions = []
        for tracker in self._some(self._broken, 1):
            blamed = tracker.blamed()
            state.effort += len(blamed)
            instances = self._some(blamed, 2) if blamed else self._members(tracker, size)
            for instance in instances:
                own = state.decisions(instance)
                decisions += own
                if random.random() < 0.15:
                    decisions += [
                        lower for upper in own for link in upper.links for lower in state.decisions(link.target)
                    ]
        return decisions

    def _members(self, tracker: Tracker, size: int) -> list[Instance]:
        templates = self._some(tracker.members, size)
        instances = [
            instance for template in templates for instance in self._some(list(self._state.instances(template)), size)
        ]
        return self._some(instances, self._random.randint(1, size))

    def _fellows(self, instance: Instance, size: int) -> list[Decision]:
        """Returns decisions of instances that share a constraint with this one."""
        trackers = [tracker for tracker in self._solution.trackers_about([instance.template]) if tracker.members]
        members = [member for tracker in self._some(trackers, 1) for member in self._members(tracker, size)]
        return [decision for member in members for decision in self._state.decisions(member)]

    def _read_decisions(self, instance: Instance) -> list[Decision]:
        """Returns those decisions of an instance on which the links of others depend."""
        return [decision for decision in self._state.decisions(instance) if decision.need in self._state.decision_hooks]

    def targets_for(self, demand: Demand, number: int, tournament: int = 1) -> list[Instance]:
        """Returns present targets of a demand, each the least full of so many that are drawn."""
        found = []
        tiers = demand.targets.tiers
        for _ in range(number if tiers else 0):
            tier = tiers[min(int(self._random.expovariate(1)), len(tiers) - 1)]
            seats = [seat for seat in self._some(self._solution.seats(tier.port_list), tournament) if tier.has(seat[2])]
            if seats:
                found.append(min(seats, key=lambda seat: self._state.fullness(seat[0], seat[1]))[0])
        return found

    def _free_guests(self, target: Instance, most: int, found: Neighbourhood) -> None:
        state = self._state
        for link in self._some(list(state.incoming(target)), most):
            if state.is_removable(link.source) and self._random.random() < (0.5 if state.incoming(link.source) else 1):
                found.instances.append(link.source)
            found.decisions.append(state.decision(link.source, link.demand))

    def _link(self) -> Link | None:
        self._state.effort += 4
        links = self._random.choice(self._decisions).links if self._decisions else ()
        return self._random.choice(links) if links else None

    def _some(self, items: Sequence[Item], number: int) -> list[Item]:
        self._state.effort += 3 + min(number, len(items))
        return self._random.sample(items, min(number, len(items)))


Drawer = Callable[[Sampler, int], Neighbourhood]


def _matters(decision: Decision, solution: Solution) -> bool:
    """Whether another link for a decision could change the score, or make room."""
    state = solution.state
    demand = decision.need.demands[0]
    is_constrained = demand in state.link_hooks or len(decision.need.demands) > 1 or decision.is_closed
    return is_constrained or any(state.network.variable_in(tier.port_list) for tier in demand.targets.tiers)


def undo_neighbourhood(solution: Solution, neighbourhood: Neighbourhood, with_ties: bool) -> None:
    """Makes the decisions pending, removes the instances, and then those that nothing links to any more."""
    state = solution.state
    mark = state.mark()
    decisions = [*neighbourhood.first, *neighbourhood.decisions]
    if with_ties:
        decisions += _tied_decisions(solution, decisions)
    for decision in decisions:
        if state.is_present(decision.instance):
            state.clear(decision)
    take_out(solution, neighbourhood.instances)
    take_out_unlinked(solution, mark)


def is_seen_by_filters(solution: Solution, decision: Decision) -> bool:
    """Whether a filter judges a decision's links, or now reads them."""
    state = solution.state
    is_read = decision.need in state.read_by_filters and bool(_tied_decisions(solution, [decision]))
    return is_read or decision.need in state.filtered


def clear_tied(solution: Solution, decisions: Collection[Decision], protected: Collection[Decision]) -> None:
    """Makes those decisions pending that are likely to have to change with these."""
    for decision in _tied_decisions(solution, decisions):
        if decision not in protected:
            solution.state.clear(decision)


def _tied_decisions(solution: Solution, decisions: Collection[Decision]) -> Collection[Decision]:
    tied: dict[Decision, None] = {}
    for decision in decisions:
        for tracker in solution.trackers_about([decision.instance.template]):
            if len(tied) < _MOST_TIED:
                tied.update(dict.fromkeys(tracker.tied_decisions(decision)))
    solution.state.effort += 4 * len(decisions)
    return tied
