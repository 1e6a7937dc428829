"""A state of one component together with the trackers of its constraints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import product

from tosca_potentials.solver.components import Component
from tosca_potentials.solver.constraints.base import Tracker
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Instance, PortList, Template
from tosca_potentials.solver.network import Seat
from tosca_potentials.solver.state import Link, RemedySource, State
from tosca_potentials.solver.work import Work


class Solution:
    """It starts with the instances that every solution has, and no links. It may be incomplete or infeasible."""

    def __init__(self, component: Component) -> None:
        self.component = component
        self.state = state = State(component.network, component.needs, component.variable)
        state.anchors = component.anchors
        self.domains = DomainMaps(state)
        self.trackers = [constraint.track(state, self.domains) for constraint in component.constraints]
        state.effort += 30 + 8 * len(self.trackers) + 3 * len(component.needs)
        state.begin()
        self._seats: dict[PortList, list[Seat]] = {}

    def charge(self, work: Work) -> None:
        """Counts the work done on the state since the last call. Raises CutShort."""
        effort, self.state.effort = self.state.effort, 0.0
        work.spend(effort)

    def links(self) -> Iterator[Link]:
        return (link for decision in self.state.all_decisions() for link in decision.links)

    def variable_instances(self) -> list[Instance]:
        return [instance for template in self.component.variable for instance in self.state.instances(template)]

    def trackers_about(self, templates: Iterable[Template]) -> list[Tracker]:
        """Returns the trackers that have one of these templates as a member, and those that are about any."""
        by_member = self._trackers_by_member
        return list(dict.fromkeys(tracker for key in (None, *templates) for tracker in by_member.get(key, ())))

    @cached_property
    def _trackers_by_member(self) -> dict[Template | None, list[Tracker]]:
        by_member: dict[Template | None, list[Tracker]] = {}
        for tracker in self.trackers:
            for member in tracker.members or (None,):
                by_member.setdefault(member, []).append(tracker)
        return by_member

    def carried_by(self, host: Instance) -> list[Instance]:
        """Returns the members of rules whose domains are looked for through another instance."""
        if not self.state.incoming(host):
            return []
        return [
            guest
            for domains in self.domains.values()
            for guest in domains.guests(host)
            if guest is not host and guest.template in domains.observers
        ]

    def seats(self, port_list: PortList) -> list[Seat]:
        """Returns the ports of a list on the instances that are present. The result follows later changes."""
        seats = self._seats.get(port_list)
        if seats is None:
            network = self.component.network
            seats = self._seats[port_list] = network.fixed_seats(port_list)
            if variable := network.variable_in(port_list):
                seats = self._seats[port_list] = list(seats)
                update = partial(_update_seats, port_list, seats, {})
                for template in variable:
                    self.state.instance_hooks.setdefault(template, []).append(update)
                    for instance in self.state.instances(template):
                        update(instance, 1)
        return seats

    @property
    def lacks_room(self) -> bool:
        """Whether a decision is pending whose links take room."""
        return any(decision.need.demands[0] in self.state.gauges for decision in self.state.pending)

    @property
    def has_previous_links(self) -> bool:
        if self._has_previous_choices:
            return True
        return any(True for tracker in self.trackers for _ in tracker.starting_links(only_forced=False))

    def keep_previous_links(self, only_forced: bool = False) -> bool:
        """Makes the links of the previous solution as far as they fit, and returns whether all did.

        Unless `only_forced`, it also brings back the previous instances that constraints lack: before the links, which
        are to lead to them, and again after, since links can call for instances.
        """
        restores = not only_forced and self._has_previous_choices
        if restores:
            self._restore_instances(list(self.state.unmet))
        made = [self.try_link(link) for tracker in self.trackers for link in tracker.starting_links(only_forced)]
        if restores:
            self._restore_instances(list(self.state.unmet))
        return all(made)

    @property
    def _has_previous_choices(self) -> bool:
        """Whether the previous solution had instances that this one may be without."""
        return any(template.known for template in self.state.variable)

    def _restore_instances(self, unmet: Iterable[RemedySource]) -> None:
        """Brings back previous instances that constraints lack, with their links, before new ones can take their room.

        Where not all are wanted, as after scaling in, those come first that can keep all their links.
        """
        state = self.state
        for remedies in unmet:
            remedy = next(iter(remedies()), None) if remedies in state.unmet else None
            templates = sorted(remedy.templates if remedy else (), key=lambda template: template.price)
            previous = [template.instance(number) for template in templates for number in range(template.known)]
            for must_be_whole, instance in product((True, False), previous):
                if remedies not in state.unmet:
                    break
                if not state.is_present(instance) and state.has_stock(instance.template):
                    self._try_to_restore(instance, must_be_whole)

    def _try_to_restore(self, instance: Instance, must_be_whole: bool) -> None:
        """Creates a previous instance with all that it led to and calls for, and keeps that if the score is lower."""
        state = self.state
        mark, score, violations = state.mark(), state.score, state.violations
        pending, unmet = len(state.pending), set(state.unmet)
        state.effort += 6 + len(unmet) / 20
        state.create(instance)
        if state.violations <= violations:
            self._restore_links(instance)
            self._restore_instances([remedies for remedies in state.unmet if remedies not in unmet])
        if state.violations > violations or state.score >= score or (must_be_whole and len(state.pending) > pending):
            state.undo(mark)

    def _restore_links(self, first: Instance) -> None:
        """Makes the previous links of an instance, and of each target that has to be created for them."""
        sources = [first]
        for source in sources:
            for tracker in self.trackers_about([source.template]):
                for link in tracker.starting_links_of(source):
                    is_new = not self.state.is_present(link.target)
                    if self.try_link(link) and is_new:
                        sources.append(link.target)

    def try_link(self, link: Link) -> bool:
        """Makes a link that another method has proposed, and creates its target, unless that breaks something."""
        state = self.state
        decision = state.decision(link.source, link.demand)
        is_wanted = decision.is_pending and link.demand in decision.demands
        if not is_wanted or (link.target is link.source and not link.demand.may_loop):
            return False
        if any(other.target is link.target for other in decision.links):
            return False
        mark, violations = state.mark(), state.violations
        if not state.is_present(link.target):
            if not state.has_stock(link.target.template):
                return False
            state.create(link.target)
        state.link(link)
        if state.violations > violations:
            state.undo(mark)
            return False
        return True


def restored_solution(component: Component, instances: Iterable[Instance], links: Iterable[Link]) -> Solution:
    """Returns the part of a finished solution that belongs to a component, so that it can be changed."""
    solution = Solution(component)
    state, variable = solution.state, set(component.variable)
    for instance in instances:
        if instance.template in variable and not state.is_present(instance):
            state.create(instance)
    demands = {demand for need in component.needs for demand in need.demands}
    for link in links:
        if link.demand in demands:
            state.link(link)
    for decision in list(state.pending):
        state.close(decision)
    state.commit()
    return solution


def _update_seats(
    port_list: PortList, seats: list[Seat], places: dict[Seat, int], instance: Instance, sign: int
) -> None:
    """Adds the seats of an instance that is created. Those of one that is removed give way to the last seats."""
    for position in port_list.positions[instance.template]:
        seat = instance, port_list.ports[position], position
        if sign > 0:
            places[seat] = len(seats)
            seats.append(seat)
            continue
        place, last = places.pop(seat), seats.pop()
        if place < len(seats):
            seats[place] = last
            places[last] = place
