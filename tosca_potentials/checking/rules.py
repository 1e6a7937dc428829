"""The placement rules of the service, of what substitutes its nodes, and of the inventory."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, partial
from typing import cast

from tosca_potentials.checking.chains import Fold, Hosting, NodeValues, Tangled
from tosca_potentials.checking.objective import Objective, in_use
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import NodeTemplate, Policy, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies.old_rules import DomainRule, PreferRule, ReserveRule, Via, old_rules
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import Level, LiveLink, LiveNode
from tosca_potentials.values.data import UNSET, Pending, Value, dependencies_of, describe
from tosca_potentials.values.narrowing import (
    as_strings,
)


class RuleChecker:
    def __init__(self, topology: BoundPlan, objective: Objective) -> None:
        self._topology = topology
        self._objective = objective
        self._values = NodeValues(topology)
        self._hosting = cache(Hosting)
        self._domains = cache(self._domain_fold)
        links = (link for level in topology.levels for link in level.links if link.target.inner)
        self._inner_hosts = {link: ends[-1].node for link in links if (ends := topology.inner_ends(link))}
        self._used = cache(partial(in_use, topology))

    def check(self) -> None:
        for level in (*self._topology.levels, *self._topology.inventory.levels):
            rules = old_rules(level.analysis.rules)
            for policy in rules.waiting:
                names = quoted_list(wait.name for wait in dependencies_of(tuple(policy.properties.values())))
                message = f"policy '{policy.name}' is not checked, as it depends on {names}"
                self._topology.faults.add("unverified", policy.at, message)
            for reservation in rules.reservations:
                self._check_reservation(level, reservation)
            placements: list[DomainRule | PreferRule] = [*rules.domains, *rules.preferences]
            for rule in placements:
                members = self._instances(level, rule.members)
                try:
                    if isinstance(rule, DomainRule):
                        self._check_domains(rule, members)
                    else:
                        self._check_preference(rule, members)
                except Tangled as tangle:
                    message = f"policy '{rule.policy.name}' cannot be applied: {tangle}"
                    at = self._topology.link_at(tangle.link)
                    self._topology.faults.add("rule-broken", at, message, about=[tangle.link.source.name])

    def _instances(self, level: Level, templates: Iterable[NodeTemplate]) -> list[LiveNode]:
        """An inventory's rules are for those of its nodes that the plan uses."""
        nodes = [node for template in templates for node in level.nodes.get(template, ())]
        return nodes if level.service.prefix is None else [node for node in nodes if node in self._used()]

    def _broken(
        self, policy: Policy, strict: bool, members: list[LiveNode], message: str, also: Iterable[str] = ()
    ) -> None:
        users = [link.source.name for link in members[-1].incoming] if members[-1].template.existing else []
        self._topology.faults.add(
            "rule-broken" if strict else "soft-rule-broken",
            self._topology.node_at(members[-1]),
            f"policy '{policy.name}' {message}",
            f"the policy is at {where(policy.at)}",
            about=[*(each.name for each in members), *users, *also],
        )

    def _domain_fold(self, via: Via, name: str | None, node_type: Type | None, is_inside: bool) -> Fold[Hashable]:
        def nearest(node: LiveNode, below: Hashable) -> Hashable:
            if name is not None:
                value = self._values.of(node, name)
                return below if value is UNSET else value
            if node_type is not None:
                return node.real if node.real.template.type.is_a(node_type) else below
            return below or node.real

        return Fold(self._hosting(via), nearest, self._inner_host) if is_inside else Fold(self._hosting(via), nearest)

    def _inner_host(self, link: LiveLink) -> LiveNode:
        return self._inner_hosts.get(link, link.target)

    def _entered(self, via: Via, members: list[LiveNode]) -> Iterator[str]:
        """The instances inside substituted hosts that their chains lead to."""
        for member in members:
            link = self._hosting(via).link_down(member)
            while link is not None:
                if link in self._inner_hosts:
                    yield self._inner_hosts[link].name
                link = self._hosting(via).link_down(self._inner_host(link))

    def _check_domains(self, rule: DomainRule, members: list[LiveNode]) -> None:
        """A rule holds for substituted hosts taken as wholes, and also for the instances inside them."""
        if rule.scope is not None:
            members = [each for each in members if self._hosting(rule.via).link_down(each)]
        excess = self._excess(rule, members, is_inside=False)
        if self._inner_hosts and not (excess and rule.strict):
            excess = max(excess, self._excess(rule, members, is_inside=True))
        self._objective.broken_rules += 0 if rule.strict else excess

    def _excess(self, rule: DomainRule, members: list[LiveNode], is_inside: bool) -> int:
        def broken(culprits: list[LiveNode], message: str) -> None:
            self._broken(
                rule.policy, rule.strict, culprits, message, self._entered(rule.via, culprits) if is_inside else ()
            )

        fold = self._domains(rule.via, rule.property, rule.node_type, is_inside)
        domains: dict[Hashable, list[LiveNode]] = {}
        for member in members:
            domains.setdefault(fold.of(member), []).append(member)
        noun = rule.property or (rule.node_type.name if rule.node_type else "machine")
        homeless = domains.pop(None, [])
        if rule.scope is not None or is_inside:
            homeless = []
        elif homeless:
            broken(homeless, f"needs a {noun} for each member, but there is none for {_names(homeless)}")
        for unknown in [each for each in domains if isinstance(each, Pending)]:
            message = f"policy '{rule.policy.name}' is not checked in full, as a {noun} is not known"
            self._topology.faults.add("unverified", rule.policy.at, message)
            del domains[unknown]
        excess = len(homeless)
        if rule.together and len(domains) > 1:
            excess += len(domains) - 1
            (first, here), (second, there), *_ = domains.items()
            apart = f"'{here[0].name}' has {_shown(first)} and '{there[0].name}' has {_shown(second)}"
            broken([here[0], there[0]], f"wants its members in one {noun}, but {apart}")
        for domain, held in () if rule.together else domains.items():
            if len(held) > rule.max_per_domain:
                excess += len(held) - rule.max_per_domain
                most = counted(rule.max_per_domain, "member")
                broken(held, f"allows {most} in each {noun}, but {_shown(domain)} holds {_names(held)}")
        return excess

    def _check_preference(self, rule: PreferRule, members: list[LiveNode]) -> None:
        ranks, unlisted = rule.ranks, rule.unlisted_rank

        def best(node: LiveNode, below: int | None) -> int:
            return min(ranks.get(node.template, unlisted), ranks.get(node.real.template, unlisted), below or unlisted)

        fold = Fold(self._hosting(rule.via), best)
        for member in members:
            rank = fold.of(member)
            self._objective.preference += rank - 1
            if rule.strict and rank == unlisted:
                listed = quoted_list(each.name for each in ranks)
                self._broken(
                    rule.policy, True, [member], f"allows '{member.name}' only on {listed}, and it is elsewhere"
                )

    def _check_reservation(self, level: Level, rule: ReserveRule) -> None:
        hosting, hosts = self._hosting(rule.via), set(rule.hosts)
        for host in dict.fromkeys(node.real for template in rule.hosts for node in level.nodes.get(template, ())):
            for link in host.incoming:
                guest = link.source
                is_reserved = host.template in hosts or link.target.template in hosts
                if not is_reserved or guest.template.existing or not hosting.follows(link):
                    continue
                traits = self._values.of(guest, "traits") if rule.traits else ()
                lacking = [each for each in rule.traits if not isinstance(traits, tuple) or each not in traits]
                if not self._is_admitted(level, rule, guest):
                    reason = (
                        quoted_list(describe(each).strip("'") for each in as_strings(rule.policy.properties["for"]))
                        or "nobody"
                    )
                elif lacking and not dependencies_of(traits):
                    reason = f"instances with the traits {describe(rule.traits)}"
                else:
                    continue
                self._broken(
                    rule.policy, True, [guest], f"keeps '{host.name}' for {reason}, but it hosts '{guest.name}'"
                )

    def _is_admitted(self, level: Level, rule: ReserveRule, guest: LiveNode) -> bool:
        """What is inside an admitted instance is admitted. An inventory's rule may name what is in the service."""
        if rule.admitted is None:
            return True
        for node in (guest, *filter(None, (each.owner for each in guest.level.outwards()))):
            names = as_strings(rule.policy.properties["for"]) if level.service.prefix is not None else ()
            named = filter(None, map(node.level.service.named, names))
            if node.template in rule.admitted or any(node.template in nodes_of(each) for each in named):
                return True
        return False


def _names(nodes: list[LiveNode]) -> str:
    return quoted_list(each.name for each in nodes)


def _shown(domain: Hashable) -> str:
    return f"'{domain.name}'" if isinstance(domain, LiveNode) else describe(cast(Value, domain))
