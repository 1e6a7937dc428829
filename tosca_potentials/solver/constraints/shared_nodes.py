"""Avoid and Beside where a member and one of the others may be the same node, because one of them selects it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from attrs import Factory, define, field, frozen

from tosca_potentials.solver.constraints.avoid import AvoidConstraint
from tosca_potentials.solver.constraints.beside import BesideConstraint, BesideTracker
from tosca_potentials.solver.constraints.domain_rule import DomainTracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel, Place
from tosca_potentials.solver.cpsat.model import InstanceGroup
from tosca_potentials.solver.cpsat.program import ONE, ZERO, Linear, Program, total
from tosca_potentials.solver.domains import Domain, DomainMaps
from tosca_potentials.solver.elements import DomainScheme, Instance, SoleInstance, Template
from tosca_potentials.solver.objective import Score
from tosca_potentials.solver.state import State


@frozen(eq=False)
class AvoidOtherNodesConstraint(AvoidConstraint):
    """What is the same node as a member is none of the others."""

    nodes: DomainScheme = field(repr=False, kw_only=True)
    """Its domains are the nodes that instances stand for."""

    def track(self, state: State, domains: DomainMaps) -> _AvoidOtherNodesTracker:
        return _AvoidOtherNodesTracker(self, state, domains)


@frozen(eq=False)
class BesideOtherNodesConstraint(BesideConstraint):
    """What is the same node as a member is no company for it."""

    nodes: DomainScheme = field(repr=False, kw_only=True)
    """Its domains are the nodes that instances stand for."""

    def track(self, state: State, domains: DomainMaps) -> _BesideOtherNodesTracker:
        return _BesideOtherNodesTracker(self, state, domains)


@define
class _ModelledNode:
    """How many members and others will be one node, and where it will be."""

    places: dict[Place, Linear]
    members: Linear = ZERO
    others: Linear = ZERO


class _NodeMap:
    """Says which node each instance of a rule stands for, in a state and in its models."""

    def __init__(
        self, rule: AvoidOtherNodesConstraint | BesideOtherNodesConstraint, state: State, maps: DomainMaps
    ) -> None:
        self._rule = rule
        self._state = state
        self._domains = maps[rule.scheme]
        self._nodes = maps[rule.nodes]
        self._nodes.include(rule.observed)
        selectable = self._nodes.last_templates(rule.observed)
        state.individual.update(rule.observed, selectable)
        state.distinct.update(selectable)

    def of(self, instance: Instance) -> Domain:
        """Reads the links themselves, as the map of nodes may hear of a link later than the map of domains."""
        return self._nodes.of(self._nodes.chain(instance)[-1])

    def modelled(self, model: ChainModel) -> Iterable[_ModelledNode]:
        """Returns the nodes of all members and others, present or new. The model must not be pooled."""
        as_nodes, in_domains = model.arrivals(self._nodes), model.arrivals(self._domains)
        rule = self._rule
        members, others = frozenset(rule.members), frozenset(rule.others)
        nodes: dict[Place, _ModelledNode] = {}
        # A stand-in knows the domain of its node even where that is absent, so those that do not select come first.
        for template in sorted(rule.observed, key=lambda template: template in self._nodes.onward):
            present = map(model.group_of, self._state.instances(template))
            for group in dict.fromkeys([*present, *model.groups(template)]):
                for place, amount in as_nodes.of_single(group).items():
                    if place not in nodes or self._is_stand_in(template):
                        located = place if template in self._nodes.onward else group
                        assert isinstance(located, InstanceGroup)
                        places = in_domains.of_single(located)
                        nodes.setdefault(place, _ModelledNode(places)).places = places
                    if template in members:
                        nodes[place].members += amount
                    if template in others:
                        nodes[place].others += amount
        return nodes.values()

    def _is_stand_in(self, template: Template) -> bool:
        return isinstance(self._rule.nodes.label_of(template), SoleInstance)


def _only_if(program: Program, condition: Linear, amount: Linear) -> Linear:
    """Returns a variable that is at least the amount if a 0-1 condition holds."""
    return program.excess(amount - (ONE - condition) * max(program.upper(amount), 0))


def _by_place(nodes: Iterable[_ModelledNode]) -> dict[Place, list[tuple[_ModelledNode, Linear]]]:
    """Returns the nodes that may be in each place, each with whether it is."""
    held: dict[Place, list[tuple[_ModelledNode, Linear]]] = {}
    for node in nodes:
        for place, is_there in node.places.items():
            held.setdefault(place, []).append((node, is_there))
    return held


@define
class _NodesInDomain:
    """How many members and others each node of one domain is."""

    members: Counter[Domain] = Factory(Counter)
    others: Counter[Domain] = Factory(Counter)

    def beyond(self, limit: int) -> int:
        if not self.members:
            return 0
        return max(sum(number for node, number in self.others.items() if node not in self.members) - limit, 0)


class _AvoidOtherNodesTracker(DomainTracker):
    """A further member can mend a fault here, by selecting the node that is in the way."""

    def __init__(self, rule: AvoidOtherNodesConstraint, state: State, maps: DomainMaps) -> None:
        super().__init__(rule, state, maps[rule.scheme])
        self._limit = rule.limit
        self._member_templates = frozenset(rule.members)
        self._nodes = _NodeMap(rule, state, maps)
        self._entered_as: dict[Instance, Domain] = {}
        self._held: dict[Domain, _NodesInDomain] = {}
        self._domains.observe(rule.observed, self._count)

    def _count(self, instance: Instance, domain: Domain, sign: int) -> None:
        is_member = instance.template in self._member_templates
        if domain is None:
            if is_member:
                self._count_without_domain(sign)
            return
        if sign > 0:
            self._entered_as[instance] = self._nodes.of(instance)
        held = self._held.setdefault(domain, _NodesInDomain())
        before = held.beyond(self._limit)
        counts, node = held.members if is_member else held.others, self._entered_as[instance]
        counts[node] += sign
        if not counts[node]:
            del counts[node]
        self._add_shortfall(held.beyond(self._limit) - before)

    def bound(self) -> Score:
        return -self._weight * (self.faults - self._without_domain)

    def encode(self, model: ChainModel) -> None:
        program = model.program
        faults: list[Linear] = []
        for place, held in _by_place(() if model.extent.is_pooled else self._nodes.modelled(model)).items():
            members = total(_only_if(program, is_there, node.members) for node, is_there in held)
            if place is None:
                faults.append(members if self._rule.needs_domain else ZERO)
                continue
            others = total(
                _only_if(program, is_there, node.others - node.members * program.upper(node.others))
                for node, is_there in held
                if program.upper(node.others)
            )
            faults.append(_only_if(program, program.at_least_if_any(members), program.excess(others - self._limit)))
        model.replace_cost(self._weight, self.faults, total(faults))


class _BesideOtherNodesTracker(BesideTracker):
    """Counts as the plain rule does, with nodes in the place of instances."""

    def __init__(self, rule: BesideOtherNodesConstraint, state: State, maps: DomainMaps) -> None:
        super().__init__(rule, state, maps[rule.scheme])
        self._nodes = _NodeMap(rule, state, maps)

    def _node_of(self, instance: Instance) -> Domain:
        return self._nodes.of(instance)

    def encode(self, model: ChainModel) -> None:
        program = model.program
        faults: list[Linear] = []
        for place, held in _by_place(() if model.extent.is_pooled else self._nodes.modelled(model)).items():
            members = [_only_if(program, is_there, node.members) for node, is_there in held]
            if place is None:
                faults += members if self._rule.needs_domain else ()
                continue
            is_company = [program.variable(0, min(program.upper(node.others), 1)) for node, _ in held]
            company = program.variable(0, len(held))
            program.equal(company, total(is_company))
            for (node, is_there), own_members, own_company in zip(held, members, is_company, strict=True):
                program.at_most(own_company, is_there)
                program.at_most(own_company, node.others)
                faults.append(program.excess(own_members - (company - own_company) * program.upper(own_members)))
        model.replace_cost(self._weight, self.faults, total(faults))
