"""Finds the potentials that a strict `Reserve` or `Prefer` forbids, whatever else a plan chooses.

It errs only on the safe side: a potential that is not marked may still be impossible for other reasons.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Policy
from tosca_potentials.policies.properties import read_property
from tosca_potentials.policies.rule_sets import RuleType
from tosca_potentials.policies.rules import Prefer, Reserve, Via
from tosca_potentials.policies.selectors import Selector, index_templates
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer, substitutable_templates
from tosca_potentials.potentials.hosting_chains import HostingChains, follows
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.values.data import UNSET, Value, dependencies_of


class StrictRules:
    """The reservations and strict preferences of a service and of its inventory, by the templates that they bind."""

    def __init__(self, analysis: Analysis, offers: Sequence[Offer] = ()) -> None:
        self._analysis = analysis
        self._substituted = substitutable_templates(analysis.service, offers)
        self._chains: dict[Via, HostingChains] = {}
        self._may_reach: dict[Prefer, dict[NodeTemplate, bool]] = {}
        self._traits: dict[NodeTemplate, Value] = {}
        self._templates = index_templates(chain(analysis.service.nodes.values(), analysis.matcher.inventory_nodes))
        self.preferences_by_member = self._by_member(rule for rule in analysis.rules.of_type(Prefer) if rule.strict)
        self.reservations = analysis.rules.of_type(Reserve)
        # An inventory may admit the node that this service substitutes, and with it all that is inside.
        if analysis.service.substitution is None:
            for file in analysis.context.inventory or ():
                self.reservations += file.rules.of_type(Reserve)
        self._reservations_by_host = self._by_member(self.reservations)

    def _by_member(self, rules: Iterable[RuleType]) -> dict[NodeTemplate, list[RuleType]]:
        by_member: dict[NodeTemplate, list[RuleType]] = {}
        for rule in rules:
            for template in self.members(rule.members):
                by_member.setdefault(template, []).append(rule)
        return by_member

    def members(self, selector: Selector) -> list[NodeTemplate]:
        """Returns the templates that a selector covers. A type does not cover a template that may select."""
        covered = self._templates.covered(selector)
        return [template for template in covered if not template.may_be_selected or selector.names(template)]

    def chains(self, via: Via) -> HostingChains:
        if via not in self._chains:
            self._chains[via] = HostingChains(self._analysis.matcher, via, self._substituted)
        return self._chains[via]

    def may_rule_out(self, source: NodeTemplate, assignment: Assignment) -> bool:
        """Says quickly whether any rule bears on an assignment."""
        if any(follows(assignment, via) for via in self._reserved_vias):
            return True
        return any(follows(assignment, rule.via) for rule in self.preferences_by_member.get(source, ()))

    @cached_property
    def _reserved_vias(self) -> set[Via]:
        return {rule.via for rule in self.reservations}

    def ruled_out_by(self, source: NodeTemplate, assignment: Assignment, target: NodeTemplate) -> Policy | None:
        """Returns a policy that forbids every relationship of an assignment to a template, if there is one."""
        for reservation in self._reservations_by_host.get(target, ()):
            if follows(assignment, reservation.via) and self.is_kept_off(source, reservation):
                return reservation.policy
        for preference in self.preferences_by_member.get(source, ()):
            applies = follows(assignment, preference.via) and not source.existing
            if (
                applies
                and not self._may_be_listed(source, preference)
                and not self._may_lead_to_listed(target, preference)
            ):
                return preference.policy
        return None

    def is_kept_off(self, source: NodeTemplate, reservation: Reserve) -> bool:
        """Says whether a reservation certainly does not admit a template."""
        if source.existing or source in self._substituted:
            return False
        if reservation.admitted is not None and not reservation.admitted.covers(source):
            return True
        if not reservation.traits:
            return False
        if source not in self._traits:
            self._traits[source] = read_property(self._analysis.matcher.new_evaluator(), NodeAt(source), "traits")
        traits = self._traits[source]
        if traits is UNSET:
            return True
        return isinstance(traits, tuple) and not dependencies_of(traits) and not set(reservation.traits) <= set(traits)

    def _may_be_listed(self, template: NodeTemplate, preference: Prefer) -> bool:
        """Says whether a template is listed, or may be replaced by something that is."""
        if self.chains(preference.via).is_replaced(template):
            return True
        return any(listed.covers(template) for listed, _ in preference.ranks)

    def _may_lead_to_listed(self, start: NodeTemplate, preference: Prefer) -> bool:
        """Says whether some chain that starts at a template may hold a node that a preference lists."""
        known = self._may_reach.setdefault(preference, {})
        if start in known:
            return known[start]
        chains = self.chains(preference.via)
        visited = {start}
        visited_sets: set[TargetSet] = set()
        unvisited = [start]
        while unvisited:
            template = unvisited.pop()
            hosts = chains.hosts(template)
            if known.get(template) or hosts.is_unknown or self._may_be_listed(template, preference):
                known[start] = True
                return True
            for targets in hosts.target_sets:
                if targets not in visited_sets:
                    visited_sets.add(targets)
                    below = {target.node for target in targets if known.get(target.node, True)} - visited
                    visited |= below
                    unvisited += below
        known |= dict.fromkeys(visited, False)
        return False
