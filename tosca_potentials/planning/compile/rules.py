"""Turns each rule of the service, of its offers and of the inventory into constraints."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from attrs import evolve

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.planning.compile.capacities import Ban
from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.coverage import VariantFinder, with_inner_variants
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.prices import PriceCompiler
from tosca_potentials.planning.compile.schemes import SchemeCompiler
from tosca_potentials.planning.compile.selected_nodes import SelectedNodes
from tosca_potentials.planning.compile.values import report_unknown
from tosca_potentials.planning.compile.variants import Form, PlannedService, Variant
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.rules import (
    Avoid,
    Beside,
    Budget,
    Colocate,
    ColocateParts,
    DomainRule,
    Prefer,
    Reserve,
    Rule,
    Separate,
    SeparateParts,
)
from tosca_potentials.policies.selectors import Selector
from tosca_potentials.potentials.parts import parts_of
from tosca_potentials.solver.constraints.at_most import AtMostConstraint
from tosca_potentials.solver.constraints.avoid import AvoidConstraint, AvoidOtherPartsConstraint
from tosca_potentials.solver.constraints.beside import BesideConstraint
from tosca_potentials.solver.constraints.colocate import ColocateConstraint
from tosca_potentials.solver.constraints.domain_rule import DomainConstraint
from tosca_potentials.solver.constraints.needed import NeededConstraint
from tosca_potentials.solver.constraints.prefer import PreferConstraint
from tosca_potentials.solver.constraints.separate import SeparateConstraint
from tosca_potentials.solver.constraints.shared_nodes import AvoidOtherNodesConstraint, BesideOtherNodesConstraint
from tosca_potentials.solver.elements import Assumption, Demand, DomainScheme, InstanceRange, PortList, Template
from tosca_potentials.solver.objective import Amount, Criterion
from tosca_potentials.values.data import UNSET, Value, dependencies_of, describe
from tosca_potentials.values.scalars import Quantity


def _templates(variants: Iterable[Variant]) -> list[Template]:
    return [variant.solver_template for variant in variants]


class RuleCompiler:
    """A new kind of rule gets a method here, and an entry in `_by_class`."""

    def __init__(self, compilation: Compilation, inventory: InventoryCompiler, prices: PriceCompiler) -> None:
        self._compilation = compilation
        self._inventory = inventory
        self._prices = prices
        self.schemes = SchemeCompiler(compilation)
        self._selected = SelectedNodes(compilation, self.schemes.stand_ins)
        self._finders: dict[PlannedService, VariantFinder] = {}
        self._stand_ins: dict[Variant, Template] = {}
        self._broken = compilation.objective.score(Criterion.BROKEN_RULES, 1)
        self.bans: list[Ban] = []
        self.rules: dict[Assumption, Rule] = {}
        self.units: dict[Assumption, Value] = {}
        """For a budget, a value in whose unit its amounts are told."""
        self.unhosted: list[tuple[DomainRule, list[Variant]]] = []
        """The rules that leave out members whose hosts the design does not have, with those members."""
        self._by_class: dict[type[Rule], Callable[[PlannedService, Any], None]] = {
            Separate: self._add_separate,
            Colocate: self._add_colocate,
            SeparateParts: self._add_separate_parts,
            ColocateParts: self._add_colocate_parts,
            Avoid: self._add_avoid,
            Beside: self._add_beside,
            Prefer: self._add_prefer,
            Reserve: self._add_reserve,
            Budget: self._add_budget,
        }

    def compile(self) -> None:
        compilation = self._compilation
        for file in (*compilation.services, *compilation.inventory):
            service = compilation.outermost if file.analysis.service.prefix is not None else file
            for policy in file.analysis.rules.waiting:
                dependencies = dependencies_of(tuple(policy.properties.values()))
                report_unknown(compilation.values.findings, f"policy '{policy.name}'", policy.at, dependencies)
            for rule in file.analysis.rules.enforced:
                if add := self._by_class.get(type(rule)):
                    add(service, rule)
        self.schemes.forbid_cycles()

    def _covered(self, service: PlannedService, selector: Selector) -> list[Variant]:
        if service not in self._finders:
            self._finders[service] = VariantFinder(self._compilation, service)
        return self._finders[service].covered(selector)

    def _assumption(self, rule: Rule) -> Assumption:
        assumption = Assumption("policy", rule.policy.name, rule.policy.at)
        self.rules[assumption] = rule
        return assumption

    def _nearest_parts(self, service: PlannedService, rule: DomainRule) -> Callable[[Variant], list[Variant] | None]:
        scheme = self.schemes.of_domains(service, rule.domain)
        return partial(self.schemes.nearest_parts, scheme=scheme, via=rule.domain.via)

    def _located(self, service: PlannedService, rule: DomainRule, selector: Selector) -> list[Variant]:
        """Returns what a selector covers, with its parts in the place of a substituted variant that has no host."""
        covered, inside = self._covered(service, selector), self._nearest_parts(service, rule)
        if rule.scope is not None:
            return covered
        return list(dict.fromkeys(part for variant in covered for part in parts_of(variant, inside)))

    def _add_domain_rule(
        self,
        service: PlannedService,
        rule: DomainRule,
        members: Sequence[Variant],
        constraint: type[DomainConstraint],
        **fields: Any,
    ) -> None:
        scheme = self.schemes.of_domains(service, rule.domain)
        if rule.scope is not None:
            hosted = [variant for variant in members if self.schemes.has_host(variant, scheme)]
            self.unhosted.append((rule, [variant for variant in members if variant not in hosted]))
            members = hosted
        if members:
            made = constraint(
                _templates(members),
                scheme,
                weight=None if rule.strict else self._broken,
                needs_domain=rule.scope is None
                and not self.schemes.lacks_only_unknown_domains(members, rule.domain, scheme),
                assumption=self._assumption(rule),
                **fields,
            )
            self.schemes.check_chains(rule, rule.domain.via, scheme, made.observed)
            self._compilation.constraints.append(made)

    def _add_separate(self, service: PlannedService, rule: Separate) -> None:
        members, inside = self._covered(service, rule.members), self._nearest_parts(service, rule)
        if rule.separates_parts:
            wholes = [member for member in members if inside(member) is not None]
            all_members, members = set(members), [member for member in members if inside(member) is None]
            parts = [_templates(parts_of(whole, inside, without=all_members)) for whole in wholes]
            self._keep_apart(service, rule, [templates for templates in parts if templates], _templates(members))
        self._add_domain_rule(service, rule, members, SeparateConstraint, limit=rule.max_per_domain)

    def _add_colocate(self, service: PlannedService, rule: Colocate) -> None:
        self._add_domain_rule(service, rule, self._located(service, rule, rule.members), ColocateConstraint)

    def _add_separate_parts(self, service: PlannedService, rule: SeparateParts) -> None:
        scheme = self.schemes.of_domains(service, rule.domain)
        self._keep_apart(service, rule, self._parts_of_members(service, rule, scheme), [])

    def _keep_apart(
        self, service: PlannedService, rule: DomainRule, wholes: Iterable[list[Template]], others: list[Template]
    ) -> None:
        """Keeps the parts of each whole out of the domains of the other wholes, and of `others`."""
        scheme = self.schemes.of_domains(service, rule.domain)
        for parts in wholes:
            self.schemes.check_chains(rule, rule.domain.via, scheme, parts)
            self._compilation.constraints.append(
                AvoidOtherPartsConstraint(parts, scheme, others, assumption=self._assumption(rule))
            )
            others = [*others, *parts]

    def _add_colocate_parts(self, service: PlannedService, rule: ColocateParts) -> None:
        scheme = self.schemes.of_domains(service, rule.domain)
        if parts := [part for parts in self._parts_of_members(service, rule, scheme) for part in parts]:
            self.schemes.check_chains(rule, rule.domain.via, scheme, parts)
            self._compilation.constraints.append(ColocateConstraint(parts, scheme, assumption=self._assumption(rule)))

    def _parts_of_members(
        self, service: PlannedService, rule: DomainRule, scheme: DomainScheme
    ) -> list[list[Template]]:
        """Returns the parts of each member that has some. The plan lists what the rule will need for the others."""
        with_parts, without_parts = [], []
        for member in self._covered(service, rule.members):
            inside = (variant for variant in with_inner_variants([member]) if variant is not member)
            if parts := [variant for variant in inside if self.schemes.has_host(variant, scheme)]:
                with_parts.append(_templates(parts))
            else:
                without_parts.append(member)
        self.unhosted.append((rule, without_parts))
        return with_parts

    def _add_avoid(self, service: PlannedService, rule: Avoid) -> None:
        members = self._located(service, rule, rule.members)
        own = set(members)
        others = [variant for variant in self._located(service, rule, rule.others) if variant not in own]
        add = partial(
            self._add_domain_rule, service, rule, members, others=self._as_others(others), limit=rule.max_per_domain
        )
        if self._selected.may_coincide(members, others):
            add(AvoidOtherNodesConstraint, nodes=self._selected.scheme)
        else:
            add(AvoidConstraint)

    def _add_beside(self, service: PlannedService, rule: Beside) -> None:
        members, others = self._located(service, rule, rule.members), self._located(service, rule, rule.others)
        add = partial(self._add_domain_rule, service, rule, members, others=self._as_others(others))
        is_own_stand_in = any(map(self._inventory.is_certain, set(members).intersection(others)))
        if is_own_stand_in or self._selected.may_coincide(members, others):
            add(BesideOtherNodesConstraint, nodes=self._selected.scheme)
        else:
            add(BesideConstraint)
        stock = [
            variant for variant in others if variant.form is Form.EXISTING and not self._inventory.is_certain(variant)
        ]
        if stock:
            # A rule takes no node from stock: only a relationship or a selection does.
            self._compilation.constraints.append(NeededConstraint(_templates(stock), accepts_optional=True))

    def _as_others(self, variants: Iterable[Variant]) -> list[Template]:
        """An existing node that is there for certain counts among the others whether the plan uses it or not."""
        return [
            self._stand_in(variant) if self._inventory.is_certain(variant) else variant.solver_template
            for variant in variants
        ]

    def _stand_in(self, variant: Variant) -> Template:
        if variant not in self._stand_ins:
            template = self._stand_ins[variant] = Template(variant.planned.name)
            self.schemes.stand_ins[template] = variant
            self._compilation.ranges.append(InstanceRange(template, 1, 1))
        return self._stand_ins[variant]

    def _add_prefer(self, service: PlannedService, rule: Prefer) -> None:
        """Adds a constraint for each rank: a member whose chain has nothing of that rank or a better one pays the step."""
        members = _templates(self._covered(service, rule.members))
        if not members:
            return
        objective, listed = self._compilation.objective, []
        ranks = sorted({1, *(rank for _, rank in rule.ranks), rule.unlisted_rank})
        steps: list[tuple[int, int | None]] = [(rank, worse - rank) for rank, worse in pairwise(ranks)]
        if rule.strict:
            # The last step, to a chain with nothing listed, is not paid for but forbidden.
            steps = [*steps[:-1], (rule.unlisted_rank - 1, None)]
        for rank, step in steps:
            selectors = [selector for selector, own in rule.ranks if own == rank]
            listed += with_inner_variants(
                variant for selector in selectors for variant in self._covered(service, selector)
            )
            scheme = self.schemes.of_listed(rule.via, listed)
            self.schemes.check_chains(rule, rule.via, scheme, members)
            names = quoted_list(name for selector, _ in rule.ranks for name in names_in(selector))
            weight = None if step is None else objective.score(Criterion.PREFERENCE, step)
            constraint = PreferConstraint(
                members, scheme, weight=weight, assumption=self._assumption(rule), preferred=names
            )
            self._compilation.constraints.append(constraint)

    def _add_reserve(self, service: PlannedService, rule: Reserve) -> None:
        compilation = self._compilation
        hosts = frozenset(with_inner_variants(self._covered(service, rule.members)))
        admitted = None if rule.admitted is None else set(with_inner_variants(self._covered(service, rule.admitted)))
        has_host: dict[PortList, bool] = {}

        def may_lead_to_a_host(demand: Demand) -> bool:
            for tier in demand.targets.tiers:
                if tier.port_list not in has_host:
                    variants = (compilation.variants[template] for template in tier.port_list.positions)
                    has_host[tier.port_list] = any(
                        variant in hosts or variant.form is Form.SELECTED for variant in variants
                    )
            return any(has_host[tier.port_list] for tier in demand.targets.tiers)

        def is_admitted(guest: Variant) -> bool:
            return (admitted is None or guest in admitted) and self._has_traits(guest, rule.traits)

        following = self.schemes.demands(rule.via)
        guests = [
            demand
            for demand, origin in compilation.demands.items()
            if demand in following and demand.name != SELECTION and origin.variant.form is not Form.EXISTING
            if may_lead_to_a_host(demand) and not is_admitted(origin.variant)
        ]
        self.bans.append(Ban(hosts, guests, self._assumption(rule)))

    def _has_traits(self, variant: Variant, wanted: Sequence[str]) -> bool:
        if not wanted:
            return True
        values = self._compilation.values
        traits = values.property(variant, "traits")
        values.is_known(traits, f"the 'traits' of '{variant.planned.name}'", variant.template.at)
        return isinstance(traits, tuple) and all(trait in traits for trait in wanted)

    def _add_budget(self, service: PlannedService, rule: Budget) -> None:
        """A member that selects counts with the amount of the selected node. No node counts twice."""
        compilation = self._compilation
        members = self._covered(compilation.outermost if rule.members.everything else service, rule.members)
        if rule.property is None:
            members = with_inner_variants(members)
        unit: list[Value] = []

        def amount(variant: Variant) -> Amount:
            if rule.property is None:
                return variant.cost
            value = (
                UNSET
                if variant.form in (Form.SELECTED, Form.UNSELECTED)
                else compilation.values.property(variant, rule.property)
            )
            if isinstance(value, Quantity):
                unit.append(value)
            is_excused = value is UNSET and (
                rule.members.everything or variant.form in (Form.SELECTED, Form.UNSELECTED)
            )
            return 0 if is_excused else self._prices.amount(rule, rule.property, variant)

        per_instance = {variant.solver_template: amount(variant) for variant in members}
        shared = self._selected.shared(members)
        per_node = {node.solver_template: amount(node) for node in shared if node.solver_template not in per_instance}
        per_link: dict[Demand, dict[Template, Amount]] = {}
        for variant in members:
            for demand in (need.demands[0] for need in variant.needs.get(SELECTION, ())):
                costs = self._prices.by_selected_node(variant) if rule.property is None else ()
                nodes = [compilation.ports[port].variant for _, port in demand.ends()]
                per_link[demand] = {
                    node.solver_template: self._prices.of_selecting(costs, node)
                    + (0 if node.solver_template in per_instance or node in shared else amount(node))
                    for node in nodes
                }
        if not any(any(amounts.values()) for amounts in (per_instance, per_node, *per_link.values())):
            what = f"'{rule.property}'" if rule.property else "cost"
            message = f"nothing that policy '{rule.policy.name}' covers has a {what} above 0, so it limits nothing"
            note = "an instance's host is not counted with it: target the hosts, or give no targets"
            compilation.values.findings.add(
                "unpriced", rule.policy.at, message, *([note] if rule.policy.target_names else [])
            )
        like = unit[0] if unit else None
        most = amount_of(rule.max, like)
        if most is None:
            if any(per_instance.values()):
                message = f"policy '{rule.policy.name}' cannot compare its max, {describe(rule.max)}, with the amounts of its members"
                compilation.values.findings.add("invalid-policy", rule.policy.at, message)
            return
        assumption = self._assumption(rule)
        self.units[assumption] = like
        paying = {template: paid for template, paid in per_instance.items() if paid}
        owner = service.owner.solver_template if service.owner else None
        limit = AtMostConstraint(paying, most, per_link, owner, assumption=assumption)
        if any(per_node.values()):
            selecting = _templates(variant for variant in members if SELECTION in variant.needs)
            limit = evolve(limit, per_target=per_node, sources=selecting, chains=self._selected.scheme)
        compilation.constraints.append(limit)


def names_in(selector: Selector) -> list[str]:
    """Returns the names that a selector was written with, with groups opened."""
    return [
        *(template.name for template in selector.templates),
        *selector.paths,
        *(kind.name for kind in selector.types),
    ]
