"""The constraints that TOSCA itself puts on relationships: different targets, loops, every target, and following a host."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from attrs import evolve

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.planning.compile.context import FILTERED_OUT, Compilation, DemandOrigin
from tosca_potentials.planning.compile.coverage import with_inner_variants
from tosca_potentials.planning.compile.filters import OppositeFilter
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.targets import TargetCompiler
from tosca_potentials.planning.compile.variants import PlannedService, PlannedTemplate, Variant
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.constraints.beside import BesideConstraint
from tosca_potentials.solver.constraints.colocate import ColocateConstraint
from tosca_potentials.solver.constraints.different_targets import DifferentTargetsConstraint
from tosca_potentials.solver.constraints.every_target import EveryTargetConstraint
from tosca_potentials.solver.constraints.loops import LoopConstraint
from tosca_potentials.solver.constraints.same_targets import SameTargetsConstraint
from tosca_potentials.solver.constraints.separate import SeparateConstraint
from tosca_potentials.solver.elements import ITSELF, Demand, DomainScheme, Need, Port, Targets, Template
from tosca_potentials.solver.objective import Criterion
from tosca_potentials.topology.assignments import distinctness_key

_NONE: frozenset[Template] = frozenset()


def same_target_constraint(
    leaders: Sequence[Demand], follower: Demand, wholes: Mapping[Template, Template]
) -> Constraint:
    """Has each link of a demand lead to the same node as the one instance that the leaders, as alternatives, start from.

    Templates that `wholes` maps to the same one count as one node.
    """
    if follower.is_unlimited:
        return SameTargetsConstraint(leaders[0], follower, wholes)
    members, substituted = [leaders[0].source, follower.source], set(wholes.values())

    def label_of(template: Template) -> Hashable:
        if template in members:
            return None
        whole = wholes.get(template, template)
        return whole if whole in substituted else ITSELF

    scheme = DomainScheme("target", frozenset([*leaders, follower]), label_of)
    return ColocateConstraint(members, scheme, none_is_a_domain=True)


class LinkRules:
    """Adds these constraints for the demands of one requirement at a time."""

    def __init__(self, compilation: Compilation, inventory: InventoryCompiler, targets: TargetCompiler) -> None:
        self._compilation = compilation
        self._inventory = inventory
        self._targets = targets
        self._wholes: dict[tuple[Targets, PlannedService], dict[Template, Template]] = {}

    def wholes(self, demand: Demand) -> dict[Template, Template]:
        """Returns the inner templates among a demand's targets, each with the substituted instance that its source sees."""
        compilation = self._compilation
        if len(compilation.services) == 1:
            return {}
        service = compilation.demands[demand].variant.service
        key = demand.targets, service
        if key not in self._wholes:
            ends = (compilation.ports[port] for tier in demand.targets.tiers for port in tier)
            inner = [end.variant for end in ends if end.entered_through]
            self._wholes[key] = {
                variant.solver_template: variant.seen_from(service).solver_template for variant in inner
            }
        return self._wholes[key]

    def own_templates(self, variant: Variant, match: Match) -> frozenset[Template]:
        """Returns the targets that are the source itself: its own template if that is no potential, and what is inside it."""
        if match.excludes_self:
            return frozenset(own.solver_template for own in with_inner_variants(variant.planned.variants))
        if variant.inner is None or self.may_loop(variant, match, 1):
            return _NONE
        return frozenset(inner.solver_template for inner in with_inner_variants([variant]))

    @staticmethod
    def may_loop(variant: Variant, match: Match, count: int) -> bool:
        """Whether a link may end on its own source: an index names that, or there may be too few other instances."""
        return match.may_lead_to_itself and (match.assignment.index is not None or variant.planned.count.lower <= count)

    def limit_loops(self, demand: Demand, count: int) -> None:
        """Allows a link to its own source only while the template has no more instances than the assignment's count."""
        origin = self._compilation.demands[demand]
        planned = origin.variant.planned
        may_have_more = planned.count.upper is None or planned.count.upper > count
        if may_have_more and origin.assignment is not None and origin.assignment.index is None:
            templates = [variant.solver_template for variant in planned.variants]
            self._compilation.constraints.append(LoopConstraint(demand, templates, count))

    def add_for_requirement(self, demands: Sequence[Demand]) -> None:
        """Adds the constraints among all the demands of one requirement, where those are no alternatives."""
        groups = self._by_distinctness(demands)
        self.keep_targets_apart(groups)
        for rivals in groups:
            for demand in rivals:
                if demand.is_unlimited:
                    self._link_to_every_target(demand, rivals, demands)

    def _by_distinctness(self, demands: Sequence[Demand]) -> list[list[Demand]]:
        """Groups the demands of one requirement whose targets must all differ."""
        if len(demands) < 2:
            return [list(demands)]
        keys: list[Hashable] = []
        groups: list[list[Demand]] = []
        by_name: dict[Hashable, list[Demand]] = {}
        for demand in demands:
            assignment = self._compilation.demands[demand].assignment
            assert assignment is not None
            if isinstance(assignment.target, NodeTemplate):
                by_name.setdefault(assignment, []).append(demand)
            elif (key := distinctness_key(assignment)) in keys:
                groups[keys.index(key)].append(demand)
            else:
                keys.append(key)
                groups.append([demand])
        return [*groups, *by_name.values()]

    def keep_targets_apart(self, groups: Sequence[Sequence[Demand]]) -> None:
        """Has the links of each group lead to different nodes. The instances inside one node count as that node."""
        for demands in groups:
            if len(demands) > 1 or (demands and demands[0].count != 1):
                wholes: dict[Template, Hashable] = {}
                for demand in demands:
                    wholes.update(self.wholes(demand))
                if len(demands) > 1 or wholes:
                    self._compilation.constraints.append(DifferentTargetsConstraint(demands, wholes))

    def _link_to_every_target(self, demand: Demand, rivals: Sequence[Demand], counted: Sequence[Demand]) -> None:
        """States `count: UNBOUNDED`, and that the targets of its `rivals`, among which it is, differ.

        `counted` are all the demands of its requirement.
        """
        compilation = self._compilation
        origin = compilation.demands[demand]
        assert origin.assignment is not None
        stand_ins = [rival for rival in rivals if rival is not demand]
        allowed, wholes = origin.assignment.definition.count, self.wholes(demand)
        if demand in compilation.filters:
            unused = self._unused_ports(demand)
            stand_ins.append(self._add_filtered_out(demand, unused))
            self.keep_targets_apart([[demand, *stand_ins]])
            wholes = wholes | {port.template: same.template for own, same in unused.items() for port in (own, same)}
        rule = EveryTargetConstraint(
            demand, stand_ins, counted, allowed.lower, allowed.upper, wholes, assumption=demand.assumption
        )
        compilation.constraints.append(rule)
        for template in rule.nodes:
            # An existing node that is there for certain is a target, whether anything else uses it or not.
            if self._inventory.is_certain(compilation.variants[template]):
                compilation.constraints.append(AtLeastConstraint([template], 1, [demand.source]))

    def _unused_ports(self, demand: Demand) -> dict[Port, Port]:
        """Returns the ports that take the place of those on existing nodes, so that a node which fails a filter is not used."""
        compilation, ports = self._compilation, {}
        for _, port in demand.ends():
            own = compilation.ports[port].variant
            unused = (
                self._inventory.unused(NodeAt(own.template, own.index)) if self._inventory.is_certain(own) else None
            )
            if unused is not None and unused is not own:
                ports[port] = compilation.port(unused, port.name)
        return ports

    def _add_filtered_out(self, demand: Demand, unused: Mapping[Port, Port]) -> Demand:
        """Adds a demand that may lead to just those targets of another that fail its filter."""
        compilation = self._compilation
        origin, link_filter = compilation.demands[demand], compilation.filters[demand]
        targets = demand.targets.without_penalties()
        if unused:
            targets = self._targets.of_ports((unused.get(port, port), 0) for _, port in demand.ends())
        filtered_out = evolve(demand, name=FILTERED_OUT, targets=targets)
        compilation.demands[filtered_out] = DemandOrigin(origin.variant, None, is_standing=True)
        compilation.filters[filtered_out] = OppositeFilter(demand, link_filter)
        compilation.needs.append(Need((filtered_out,)))
        return filtered_out

    def follow_host(self, planned: PlannedTemplate) -> None:
        """Gives a template one instance on each instance of the template that it follows."""
        compilation, assignment = self._compilation, planned.count.follows
        assert assignment is not None and isinstance(assignment.target, NodeTemplate)
        leader = planned.service.templates[assignment.target]
        needs = (need for variant in planned.variants for need in variant.needs.get(assignment.definition.name, ()))
        demands = frozenset(
            demand for need in needs for demand in need.demands if compilation.demands[demand].assignment is assignment
        )
        followers = [variant.solver_template for variant in planned.variants]
        labels: dict[Template, Hashable] = {}
        for variant in leader.variants:
            inside = with_inner_variants([variant])
            labels.update((inner.solver_template, variant if variant.inner else ITSELF) for inner in inside)
        scheme = DomainScheme(f"instance of '{leader.name}'", demands, labels.get)
        compilation.constraints.append(SeparateConstraint(followers, scheme, needs_domain=False))
        if compilation.request.is_partial:
            owner = planned.service.owner
            whenever = [owner.solver_template] if owner else None
            weight = compilation.objective.score(Criterion.UNPLACED, 1)
            hosts = [variant.solver_template for variant in planned.hosts_that_set_the_count()]
            compilation.constraints.append(AtLeastConstraint(followers, planned.count.lower, whenever, weight, hosts))
        elif leader.count.lower != leader.count.upper and not self._has_lost_instances(planned):
            hosts = [variant.solver_template for variant in leader.variants]
            compilation.constraints.append(BesideConstraint(hosts, scheme, followers, needs_domain=False))

    def _has_lost_instances(self, planned: PlannedTemplate) -> bool:
        """Whether exclusions have lowered a template's count. Within a range, an excluded instance is replaced."""
        history = self._compilation.history
        is_fixed = planned.count.lower == planned.count.upper
        return history.is_excluded(planned.name, planned.stem) or (
            is_fixed and bool(history.excluded_indexes(planned.stem))
        )
