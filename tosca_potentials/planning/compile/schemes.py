"""Says, for the solver, which links a rule's chains follow, and which label each variant has."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, cached_property

from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.values import waits_for
from tosca_potentials.planning.compile.variants import Form, PlannedService, Variant
from tosca_potentials.policies.rules import DomainKind, Rule, Via
from tosca_potentials.potentials.hosting_chains import follows
from tosca_potentials.potentials.parts import part_templates
from tosca_potentials.solver.constraints.acyclic import acyclic_constraints, ending_chain_constraints
from tosca_potentials.solver.elements import ITSELF, Demand, DomainScheme, PortList, SoleInstance, Template
from tosca_potentials.values.data import UNSET, DependencyKind, dependencies_of


class SchemeCompiler:
    """Rules that mean the same by a domain get the same scheme, so that the solver tracks it once."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._demands: dict[Via, frozenset[Demand]] = {}
        self._schemes: dict[Hashable, DomainScheme] = {}
        self._checked: dict[DomainScheme, set[Template | PortList]] = {}
        self._on_chains: dict[Via, dict[Demand, None]] = {}
        self._chain_starts: dict[Via, set[Template]] = {}
        self.stand_ins: dict[Template, Variant] = {}
        """Templates that are always present, each for an existing node that counts whether it is used or not."""

    def demands(self, via: Via) -> frozenset[Demand]:
        """Returns the demands that chains follow. A chain goes on from a selecting instance to the node that it selects."""
        if via not in self._demands:
            origins = self._compilation.demands.items()
            self._demands[via] = frozenset(
                demand
                for demand, origin in origins
                if demand.name == SELECTION or (origin.assignment and follows(origin.assignment, via))
            )
        return self._demands[via]

    def of_domains(self, service: PlannedService, kind: DomainKind) -> DomainScheme:
        """Returns the scheme of a rule that is stated in a service. The instances around that service do not count."""
        around = frozenset(owner for owner in service.owners() if self._own_label(owner, kind) is not None)

        def label_of(variant: Variant) -> Hashable:
            if variant.form is Form.SELECTED or (kind.property is None and kind.node_type is None):
                return None
            outwards = (outer for outer in (variant, *variant.service.owners()) if outer not in around)
            return next((label for outer in outwards if (label := self._own_label(outer, kind)) is not None), None)

        is_by_machine = kind.property is None and kind.node_type is None
        return self._scheme((kind, around), kind.noun(), kind.via, label_of, is_by_machine)

    def of_listed(self, via: Via, listed: Iterable[Variant]) -> DomainScheme:
        """Returns a scheme in which a chain has a domain exactly if it holds one of some variants."""
        variants = frozenset(listed)
        return self._scheme((via, variants), "node", via, lambda variant: True if variant in variants else None, False)

    def _scheme(
        self, key: Hashable, noun: str, via: Via, label_of: Callable[[Variant], Hashable], is_by_machine: bool
    ) -> DomainScheme:
        if key in self._schemes:
            return self._schemes[key]

        @cache
        def label_of_template(template: Template) -> Hashable:
            if template in self.stand_ins:
                return self._standing_label(self.stand_ins[template], self._schemes[key])
            variant = self._compilation.variants[template]
            if via is None or (variant.planned, variant.index) not in self._compilation.unused:
                return label_of(variant)
            return self._shared_label(variant, label_of, self._schemes[key])

        self._schemes[key] = DomainScheme(noun, self.demands(via), label_of_template, is_by_machine)
        return self._schemes[key]

    def _shared_label(
        self, variant: Variant, label_of: Callable[[Variant], Hashable], scheme: DomainScheme
    ) -> Hashable:
        """Returns the label of an existing node that has a variant for being used and one for not, which are one node."""
        used = next((own for own in variant.planned.variants if own.index == variant.index), variant)
        label = label_of(used)
        is_machine = label is None and scheme.is_by_machine and not self.has_host(variant, scheme)
        return used if label is ITSELF or is_machine else label

    def _own_label(self, variant: Variant, kind: DomainKind) -> Hashable:
        if kind.node_type is not None:
            if not variant.template.type.is_a(kind.node_type):
                return None
            return variant if variant.inner else ITSELF
        if kind.property is None:
            return None
        values = self._compilation.values
        value = values.property(variant, kind.property)
        if value is UNSET or waits_for(dependencies_of(value), DependencyKind.SELECTION):
            return None
        values.is_known(value, f"the '{kind.property}' of '{variant.planned.name}'", variant.template.at)
        return value

    def _standing_label(self, variant: Variant, scheme: DomainScheme) -> Hashable:
        """Returns the domain of an existing node, whose chain is known."""
        seen = set()
        while variant not in seen:
            seen.add(variant)
            label = scheme.label_of(variant.solver_template)
            if label is not None:
                return SoleInstance(variant.solver_template) if label is ITSELF else label
            demands = [demand for demand in _demands_of(variant) if demand in scheme.demands]
            if not demands:
                break
            variant = self._compilation.ports[next(demands[0].ends())[1]].variant
        return SoleInstance(variant.solver_template) if scheme.is_by_machine else None

    def lacks_only_unknown_domains(self, members: Iterable[Variant], kind: DomainKind, scheme: DomainScheme) -> bool:
        """Whether each chain that has no domain ends on a node that someone else is to select, and may have one there.

        Such a member breaks no rule: `check` only says that it cannot tell.
        """
        if kind.property is None or not self._has_unselected_nodes:
            return False
        reached = dict.fromkeys(members)
        waiting, has_unknown = list(reached), False
        for variant in waiting:
            if scheme.label_of(variant.solver_template) is not None:
                continue
            demands = [demand for demand in _demands_of(variant) if demand in scheme.demands]
            if variant.form is Form.UNSELECTED:
                has_unknown = True
            elif all(demand.is_optional for demand in demands):
                return False
            hosts = {self._compilation.ports[port].variant: None for demand in demands for _, port in demand.ends()}
            waiting += [host for host in hosts if host not in reached]
            reached.update(hosts)
        return has_unknown

    @cached_property
    def _has_unselected_nodes(self) -> bool:
        return any(variant.form is Form.UNSELECTED for variant in self._compilation.variants.values())

    def has_host(self, variant: Variant, scheme: DomainScheme) -> bool:
        """Whether the design says where an instance is."""
        return any(demand in scheme.demands for demand in _demands_of(variant))

    def nearest_parts(self, variant: Variant, scheme: DomainScheme, via: Via) -> list[Variant] | None:
        """Returns the variants that say where a substituted one is, or None if it has a host or a domain of its own."""
        inner = variant.inner
        if inner is None or scheme.label_of(variant.solver_template) is not None:
            return None
        templates = part_templates(variant.template, inner.analysis.service, via)
        return [part for template in templates for part in inner.templates[template].variants] if templates else None

    def check_chains(self, rule: Rule, via: Via, scheme: DomainScheme, members: Sequence[Template]) -> None:
        """Reports the instances on the members' chains that have two hosts, or whose labels are not known."""
        variants, seen = self._compilation.variants, self._checked.setdefault(scheme, set())
        on_chains = self._on_chains.setdefault(via, {})
        self._chain_starts.setdefault(via, set()).update(members)
        waiting: list[Template | PortList] = [member for member in members if member not in seen]
        seen.update(waiting)
        for step in waiting:
            if isinstance(step, PortList):
                following: Iterable[Template | PortList] = step.positions
            elif step in variants:
                scheme.label_of(step)
                demands = [demand for demand in _demands_of(variants[step]) if demand in scheme.demands]
                self._check_one_host(rule, variants[step], scheme)
                on_chains.update(dict.fromkeys(demands))
                following = [tier.port_list for demand in demands for tier in demand.targets.tiers]
            else:
                continue
            fresh = [other for other in dict.fromkeys(following) if other not in seen]
            seen.update(fresh)
            waiting += fresh

    def _check_one_host(self, rule: Rule, variant: Variant, scheme: DomainScheme) -> None:
        needs = (need for needs in variant.needs.values() for need in needs)
        hosts = sum(
            max((demand.count or 2 for demand in need.demands if demand in scheme.demands), default=0) for need in needs
        )
        if hosts > 1:
            message = f"cannot plan: policy '{rule.policy.name}' needs the one host of '{variant.planned.name}', but it has {hosts}"
            note = "name the requirement that leads to its machine in the policy's 'via'"
            self._compilation.values.findings.add("cannot-plan", variant.template.at, message, note)

    def forbid_cycles(self) -> None:
        """Hosting forms no cycle, and nor does the chain of a rule's member."""
        origins = self._compilation.demands.items()
        hosting = [
            demand
            for demand, origin in origins
            if origin.assignment and origin.assignment.is_hosting and not origin.is_standing
        ]
        self._compilation.constraints += acyclic_constraints(hosting)
        for via, demands in self._on_chains.items():
            if via is not None:
                self._compilation.constraints += ending_chain_constraints(demands, self._chain_starts[via])


def _demands_of(variant: Variant) -> list[Demand]:
    return [demand for needs in variant.needs.values() for need in needs for demand in need.demands]
