"""The domains that the instances of a template could be in. It errs only on the wide side, so "none" is a proof."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.memo import Memo
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Policy
from tosca_potentials.policies.rules import DomainKind, Prefer, Reserve
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.lookup import read_value
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.values.data import UNSET, dependencies_of

# Reservations cost rules times templates. Past this they are left to the planner, which only widens the answer.
_MOST_RESERVATION_TESTS = 1_000_000


class DomainSet(NamedTuple):
    domains: frozenset[Hashable] | None
    """Values, or templates of which each instance is a domain. None if they could be any."""
    causes: frozenset[Policy] = frozenset()
    """The rules that narrowed it."""

    def within(self, other: DomainSet) -> DomainSet:
        if (
            other.domains is None
            or other.domains is self.domains
            or (self.domains is not None and self.domains <= other.domains)
        ):
            return self
        if self.domains is None:
            return other
        return DomainSet(self.domains & other.domains, self.causes | other.causes)


ANYWHERE = DomainSet(None)


def either(reaches: Iterable[DomainSet]) -> DomainSet:
    distinct = list({id(each): each for each in reaches}.values())
    if len(distinct) == 1:
        return distinct[0]
    if any(each.domains is None for each in distinct):
        return ANYWHERE
    domains = frozenset(domain for each in distinct for domain in each.domains or ())
    return DomainSet(domains, frozenset(policy for each in distinct for policy in each.causes))


class PossibleHosts(NamedTuple):
    """What a template may be hosted on."""

    hosts: tuple[TargetSet, ...]
    may_stand_alone: bool
    is_unknown: bool
    """Someone else gives it its host, or it stands for a node that is selected later."""


class PossibleDomains:
    def __init__(self, analysis: Analysis, kind: DomainKind, members: Iterable[NodeTemplate]) -> None:
        self._matcher = analysis.matcher
        self._kind = kind
        self.is_machine = kind.property is None and kind.node_type is None
        self._members = list(members)
        self._evaluator = analysis.matcher.new_evaluator()
        self._memo = Memo()
        self._pins: dict[NodeTemplate, list[Prefer]] = {}
        for rule in analysis.rules.of_type(Prefer):
            for node in (
                rule.members.templates
                if all(listed.is_local for listed, _ in rule.ranks) and rule.strict and rule.via == kind.via
                else ()
            ):
                self._pins.setdefault(node, []).append(rule)
        self._reservations = [rule for rule in analysis.rules.of_type(Reserve) if rule.via == kind.via]
        if len(self._reservations) * len(analysis.service.nodes) > _MOST_RESERVATION_TESTS:
            self._reservations = []

    def matcher_of(self, node: NodeTemplate) -> Matcher:
        return self._matcher.inventory_nodes.get(node, self._matcher)

    def footing(self, node: NodeTemplate) -> PossibleHosts:
        matches, hosts = self.matcher_of(node).matches, []
        is_hosted, is_unknown = False, "select" in node.directives
        for need in node.requirements.values():
            followed = [each for each in need.assignments if self._follows(each)]
            certain = [each for each in followed if each.is_required and isinstance(each.count, int)]
            is_hosted |= len(certain) == len(need.assignments) if need.alternatives else bool(certain)
            sets = [
                each for one in followed for each in (matches[one].targets, matches[one].conditional_targets) if each
            ]
            is_unknown |= any(matches[each].open for each in followed) or bool(certain and not sets)
            hosts += sets
        return PossibleHosts(tuple(hosts), not is_hosted, is_unknown)

    def _follows(self, assignment: Assignment) -> bool:
        via = self._kind.via
        return assignment.is_hosting if via is None else assignment.definition.name in via

    def own(self, node: NodeTemplate) -> DomainSet | None:
        """The domain that it gives to all above it that have none of their own."""
        name, node_type = self._kind.property, self._kind.node_type
        if "select" in node.directives:
            return ANYWHERE
        if name is None:
            return DomainSet(frozenset([node])) if node_type and node.type.is_a(node_type) else None
        evaluator = self.matcher_of(node).new_evaluator() if node.existing else self._evaluator
        value = read_value(evaluator, NodeAt(node), "get_property", name)
        if value is UNSET:
            return ANYWHERE if name in node.attributes.definitions and not node.existing else None
        return ANYWHERE if dependencies_of(value) else DomainSet(frozenset([value]))

    def of(self, node: NodeTemplate) -> DomainSet:
        return self._memo.get(node, lambda: self._of(node), lambda _: self._everywhere)

    def _of(self, node: NodeTemplate) -> DomainSet:
        if own := self.own(node):
            return own
        footing, barring = self.footing(node), self._barring(node)
        ways = [self._on(hosts, barring) for hosts in footing.hosts]
        reach = ANYWHERE if footing.is_unknown else either([*ways, *self._alone(node, footing)])
        for rule in self._pins.get(node, ()):
            if not any(listed.covers(node) for listed, _ in rule.ranks):
                reach = reach.within(self._pinned(rule))
        return reach

    def _alone(self, node: NodeTemplate, footing: PossibleHosts) -> list[DomainSet]:
        return [DomainSet(frozenset([node]))] if footing.may_stand_alone and self.is_machine else []

    def _barring(self, node: NodeTemplate) -> tuple[Reserve, ...]:
        if not self._reservations or node.existing:
            return ()
        traits = read_value(self._evaluator, NodeAt(node), "get_property", "traits")
        is_known = traits is UNSET or (isinstance(traits, tuple) and not dependencies_of(traits))
        return tuple(
            rule
            for rule in self._reservations
            if (rule.admitted is not None and not rule.admitted.covers(node))
            or (is_known and not set(rule.traits) <= set(traits if isinstance(traits, tuple) else ()))
        )

    def _on(self, hosts: TargetSet, barring: tuple[Reserve, ...]) -> DomainSet:
        def reach() -> DomainSet:
            barred = {host: rule.policy for rule in barring for host in rule.members.templates}
            causes = frozenset(barred[each.node] for each in hosts if each.node in barred)
            ways = [self.of(each.node) for each in hosts if each.node not in barred]
            return either([*ways, DomainSet(frozenset(), causes)] if causes else ways)

        return self._memo.get((hosts, *(rule.policy for rule in barring)), reach, lambda _: self._everywhere)

    def _pinned(self, rule: Prefer) -> DomainSet:
        """A chain through a listed node is in that node's domain, or in that of something above it."""

        def reach() -> DomainSet:
            return either(
                [
                    *(self.of(node) for listed, _ in rule.ranks for node in listed.templates),
                    self._hosted_domains,
                    DomainSet(frozenset(), frozenset([rule.policy])),
                ]
            )

        return self._memo.get(rule.policy, reach, lambda _: ANYWHERE)

    @cached_property
    def _in_chains(self) -> dict[NodeTemplate, PossibleHosts]:
        found: dict[NodeTemplate, PossibleHosts] = {}
        seen: set[TargetSet] = set()
        waiting = self._members.copy()
        while waiting:
            node = waiting.pop()
            if node not in found:
                found[node] = footing = self.footing(node)
                waiting += [each.node for hosts in footing.hosts if hosts not in seen for each in hosts]
                seen.update(footing.hosts)
        return found

    @cached_property
    def _hosted_domains(self) -> DomainSet:
        """Those given by templates that are themselves on something."""
        hosted = (node for node, footing in self._in_chains.items() if footing.hosts or footing.is_unknown)
        return either(filter(None, map(self.own, hosted)))

    @property
    def follows_machine(self) -> bool:
        """Whether instances on one machine are always in one domain."""
        return self._hosted_domains.domains == frozenset()

    @cached_property
    def _everywhere(self) -> DomainSet:
        """Stands in where templates may host each other in a circle."""
        ways = []
        for node, footing in self._in_chains.items():
            own = self.own(node) or (ANYWHERE if footing.is_unknown else None)
            ways += [own] if own else self._alone(node, footing)
        return either(ways)
