# mypy: ignore-errors
"""Turns the policies of the service and of the inventory into prices, rules and reservations."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, partial

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, Policy, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.planning.reading.design import Design
from tosca_potentials.planning.reading.values import report_unknown
from tosca_potentials.planning.search.chains import leading, next_steps, reachable
from tosca_potentials.planning.search.problem import (
    ITSELF,
    ZERO,
    Cause,
    Family,
    Grouping,
    Kind,
    Level,
    Preference,
    Ranking,
    Reservation,
    Rule,
    Scope,
    Score,
    Targets,
    Via,
    total,
)
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.old_rules import CostRule, DomainRule, PreferRule, ReserveRule, old_rules
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.values.data import UNSET, DependencyKind, Value, dependencies_of, describe
from tosca_potentials.values.scalars import Amount


def _files(design: Design) -> list[Analysis]:
    return [design.analysis, *(design.analysis.context.inventory or ())]


class Prices:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._of = cache(design.objective.of)
        self._rules: dict[NodeTemplate, list[CostRule]] = {}
        for rule in (rule for file in _files(design) for rule in old_rules(file.rules).costs):
            for member in rule.members:
                self._rules.setdefault(member, []).append(rule)

    def set_all(self) -> None:
        price = cache(self._price)
        for family in self._design.all_families():
            rules = self._rules.get(self._design.template(family), ())
            for kind in family.kinds:
                is_created = not (family.existing or kind.selects or self._design.is_unselected(kind))
                own = [each for each in rules if not (kind.selects and each.property)]
                cost = sum(self._cost(rule, self._design.as_made(kind)) for rule in own)
                kind.price = price(cost, is_created, kind.selects != family.kinds[0].selects)

    def _price(self, cost: Amount, is_created: bool, is_fallback: bool) -> Score:
        shares = {Level.COST: cost, Level.INSTANCES: int(is_created), Level.FALLBACK: int(is_fallback)}
        return total(self._of(*share) for share in shares.items()) if any(shares.values()) else ZERO

    def selection_key(self, template: NodeTemplate) -> Hashable:
        """Equal for the templates that pay the same for selecting any one node."""
        names = [rule.property for rule in self._rules.get(template, ()) if rule.property]
        return tuple((name, template.properties.get(name)) for name in names)

    def of_selecting(self, template: NodeTemplate, node: NodeTemplate) -> Score:
        rules = [rule for rule in self._rules.get(template, ()) if rule.property]
        return self._of(Level.COST, sum(self._cost(rule, NodeAt(node), template) for rule in rules))

    def _cost(self, rule: CostRule, node: NodeAt, selecting: NodeTemplate | None = None) -> Amount:
        if rule.property is None:
            return rule.per_instance or 0
        values = self._design.values
        value = values.property(node, rule.property)
        if value is UNSET and selecting:
            value = selecting.properties.get(rule.property, UNSET)
        label = f"the cost of '{node.template.name}'"
        if value is UNSET or any(wait.kind is DependencyKind.SELECTION for wait in dependencies_of(value)):
            return 0
        amount = amount_of(value) if values.is_known(value, label, rule.policy.at) else 0
        if amount is None or amount < 0:
            message = (
                f"cannot plan: {label} is its '{rule.property}', {describe(value)}, which is not an amount of 0 or more"
            )
            values.findings.add("cannot-plan", rule.policy.at, message)
        return amount or 0


class RuleReader:
    def __init__(self, design: Design) -> None:
        self._design = design
        self._values = design.values
        self._scope = cache(self._new_scope)
        self._rankings: dict[Hashable, Ranking] = {}
        self._families: dict[NodeTemplate, list[Family]] = {}
        for family in design.all_families():
            self._families.setdefault(design.template(family), []).append(family)
        self.sources: dict[Cause, DomainRule | PreferRule | ReserveRule] = {}
        self.unhosted: dict[Policy, tuple[DomainRule, list[Family]]] = {}
        """ETSI's rules, with those of their members that they can say nothing about yet."""

    def read(self) -> list[Rule]:
        rules: list[Rule] = []
        for file in _files(self._design):
            for policy in file.rules.waiting:
                waits = dependencies_of(tuple(policy.properties.values()))
                report_unknown(self._values.findings, f"policy '{policy.name}'", policy.at, waits)
            rules += map(self._grouping, old_rules(file.rules).domains)
            rules += map(self._preference, old_rules(file.rules).preferences)
            for rule in old_rules(file.rules).reservations:
                self._reserve(rule, file)
        self._check_chains(rules)
        return [rule for rule in rules if rule.members]

    def _cause(self, rule: DomainRule | PreferRule | ReserveRule) -> Cause:
        cause = Cause("policy", rule.policy.name, rule.policy.at)
        self.sources[cause] = rule
        return cause

    def _members(self, templates: Iterable[NodeTemplate]) -> list[Family]:
        return [family for template in templates for family in self._families.get(template, ())]

    def _grouping(self, rule: DomainRule) -> Grouping:
        members, scope = self._members(rule.members), self._scope(rule.via, rule.property, rule.node_type)
        if rule.scope is not None:
            hosted = {each for each in members if any(_can_tell(scope, kind) for kind in each.kinds)}
            self.unhosted[rule.policy] = rule, [each for each in members if each not in hosted]
            members = [each for each in members if each in hosted]
        lenient = rule.scope is not None and rule.property is not None
        return Grouping(self._cause(rule), members, scope, rule.together, rule.strict, rule.max_per_domain, lenient)

    def _new_scope(self, via: Via, name: str | None, node_type: Type | None) -> Scope:
        if name is not None:
            return Scope(via, cache(partial(self._value_at, name)))
        return Scope(via, cache(partial(self._instance_of, node_type)) if node_type else None)

    def _value_at(self, name: str, kind: Kind) -> Value:
        node = self._design.as_made(kind)
        value = UNSET if kind.selects else self._values.property(node, name)
        if value is UNSET or any(wait.kind is DependencyKind.SELECTION for wait in dependencies_of(value)):
            return None
        self._values.is_known(value, f"the '{name}' of '{node.template.name}'", node.template.at)
        return value

    def _instance_of(self, node_type: Type, kind: Kind) -> Hashable:
        return ITSELF if not kind.selects and self._design.template(kind.family).type.is_a(node_type) else None

    def _preference(self, rule: PreferRule) -> Preference:
        key = rule.via, tuple(rule.ranks.items()), rule.unlisted_rank, rule.strict
        if key not in self._rankings:
            penalties = {family: rank - 1 for node, rank in rule.ranks.items() for family in self._members([node])}
            self._rankings[key] = Ranking(rule.via, penalties, rule.unlisted_rank - 1, rule.strict)
        return Preference(self._cause(rule), self._members(rule.members), self._rankings[key])

    def _reserve(self, rule: ReserveRule, file: Analysis) -> None:
        admitted = rule.admitted
        if admitted is not None and file is not self._design.analysis:
            named = filter(None, map(self._design.analysis.service.named, rule.policy.properties["for"]))
            admitted = admitted.union(*map(nodes_of, named))

        def admits(kind: Kind) -> bool:
            node = self._design.at(kind)
            if admitted is not None and node.template not in admitted:
                return False
            traits = self._values.property(self._design.as_made(kind), "traits") if rule.traits else ()
            self._values.is_known(traits, f"the 'traits' of '{node.template.name}'", node.template.at)
            return all(isinstance(traits, tuple) and each in traits for each in rule.traits)

        reservation = Reservation(self._cause(rule), rule.via, cache(admits))
        for kind in (kind for family in self._members(rule.hosts) for kind in family.kinds):
            kind.reservations += (reservation,)

    def _check_chains(self, rules: Iterable[Rule]) -> None:
        """Reports the members with two hosts, and the domains that are not known."""
        seen: set[Hashable] = set()
        for rule in rules:
            scope = rule.scope if isinstance(rule, Grouping) else None
            kinds = [kind for family in rule.members for kind in family.kinds]
            steps: dict[Kind | Targets, None] = {
                step: None
                for kind in kinds
                for step in next_steps(kind, rule.via)
                if (step, rule.via, scope) not in seen
            }
            seen.update((step, rule.via, scope) for step in steps)
            for kind in (*kinds, *reachable(steps, rule.via)):
                if scope and scope.domain_at:
                    scope.domain_at(kind)
                if kind.needs and (hosts := sum(_hosts(kind, rule.via))) > 1:
                    message = f"cannot plan: policy '{rule.cause.name}' needs the one host of '{kind.family.name}', but it has {hosts}"
                    note = "name the requirement that leads to its machine in the policy's 'via'"
                    self._values.findings.add("cannot-plan", self._design.at(kind).template.at, message, note)


def _hosts(kind: Kind, via: Via) -> Iterator[int]:
    for need in kind.needs:
        counts = [demand.count for demand in need.demands if demand.leads(via)]
        yield max(counts, default=0) if need.alternatives else sum(counts)


def _can_tell(scope: Scope, kind: Kind) -> bool:
    """Whether the design says where an instance is."""
    domain_at = scope.domain_at
    return bool(leading(kind, scope.via)) and (
        domain_at is None or any(domain_at(each) is not None for each in reachable([kind], scope.via))
    )
