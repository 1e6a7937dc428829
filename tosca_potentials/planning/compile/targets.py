"""Turns the potentials of an assignment into the solver's targets. All that have the same choice share them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence

from attrs import frozen

from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.planning.compile.context import SELECTION, Compilation, PortOrigin
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.prices import PriceCompiler
from tosca_potentials.planning.compile.values import report_unknown, waits_for
from tosca_potentials.planning.compile.variants import PlannedService, PlannedTemplate, Variant
from tosca_potentials.potentials.bit_sets import positions_of
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import Pool, Target, TargetSet
from tosca_potentials.potentials.selection import assess_candidate
from tosca_potentials.solver.elements import Port, PortList, Targets, Tier
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.values.data import DependencyKind

_MOST_LISTED = 64
"""A larger subset of a pool is a mask over the pool's list, so that memory never grows as sources times targets."""


@frozen
class _PoolSide:
    """The ports of those targets of a pool that are in the service, or of those in the inventory."""

    port_list: PortList
    runs: Sequence[tuple[int, int, int, int]]
    """Each is a first target, a number of targets, their first port, and how many ports each of them has."""

    def mask(self, bits: int) -> int:
        """Converts a set of targets into the set of their ports."""
        mask = 0
        for first, length, first_port, ports_each in self.runs:
            chosen = bits >> first & (1 << length) - 1
            mask |= (chosen if ports_each == 1 else chosen * ((1 << ports_each) - 1)) << first_port
        return mask


class TargetCompiler:
    """Lists the ports that a demand may end on, in tiers by what a link to them adds to the score."""

    def __init__(self, compilation: Compilation, inventory: InventoryCompiler, prices: PriceCompiler) -> None:
        self._compilation = compilation
        self._inventory = inventory
        self._prices = prices
        self._score = compilation.objective.score
        self._lists: dict[tuple[Port, ...], PortList] = {}
        self._sides: dict[tuple[Pool, PlannedService | None], _PoolSide] = {}
        self._targets: dict[Hashable, Targets] = {}
        self._fingerprints: dict[TargetSet, Hashable] = {}
        self._entries: dict[Port, list[Port]] = {}
        self._by_index: dict[Targets, dict[int | None, list[tuple[Port, Score]]]] = {}

    def planned(self, service: PlannedService, template: NodeTemplate) -> PlannedTemplate:
        return self._inventory.planned(template) if template.existing else service.templates[template]

    def of_match(self, service: PlannedService, match: Match, is_conditional: bool) -> Targets:
        """With `is_conditional`, a link to a conditional target adds to the score."""
        key = (
            service,
            self._fingerprint(match.targets),
            self._fingerprint(match.conditional_targets),
            is_conditional,
            match.fallback,
        )
        if key not in self._targets:
            sets = [(match.targets, 0), (match.conditional_targets, self._score(Criterion.CONDITIONAL, is_conditional))]
            if not is_conditional:
                sets = [(match.targets.union(match.conditional_targets), 0)]
            tiers = []
            for targets, penalty in sets:
                if not targets:
                    continue
                for side in ("service", "inventory"):
                    fallback = self._score(Criterion.FALLBACK, side == match.fallback)
                    tiers.append(self._tier(service, targets, side == "inventory", penalty + fallback))
            self._targets[key] = Targets(tuple(sorted(filter(None, tiers), key=lambda tier: tier.penalty)))
        return self._targets[key]

    def of_ports(self, penalties: Iterable[tuple[Port, Score]]) -> Targets:
        """Returns targets that are listed one by one, each with its penalty."""
        by_penalty: dict[Score, list[Port]] = {}
        for port, penalty in penalties:
            by_penalty.setdefault(penalty, []).append(port)
        return Targets(tuple(Tier(self._list(by_penalty[penalty]), penalty) for penalty in sorted(by_penalty)))

    def changed(self, targets: Targets, key: Hashable, penalty_of: Callable[[Port, Score], Score | None]) -> Targets:
        """Returns targets with other penalties, and without those that get None. Equal keys stand for equal functions."""
        if (targets, key) not in self._targets:
            changed = ((port, penalty_of(port, tier.penalty)) for tier in targets.tiers for port in tier)
            self._targets[targets, key] = self.of_ports(
                (port, penalty) for port, penalty in changed if penalty is not None
            )
        return self._targets[targets, key]

    def at_index(self, targets: Targets, index: int, service: PlannedService) -> Targets:
        """Returns the ports of the instances that have one index."""
        if targets not in self._by_index:
            by_index = self._by_index[targets] = {}
            for tier in targets.tiers:
                for port in tier:
                    variant = self._compilation.ports[port].variant.seen_from(service)
                    by_index.setdefault(variant.index, []).append((port, tier.penalty))
        if (targets, index) not in self._targets:
            self._targets[targets, index] = self.of_ports(self._by_index[targets].get(index, ()))
        return self._targets[targets, index]

    def to_select(self, variant: Variant) -> Targets:
        """Returns the existing nodes that a selecting variant may stand for."""
        compilation, template = self._compilation, variant.template
        analysis = variant.service.analysis
        candidates, costs = analysis.selections[template], self._prices.by_selected_node(variant)
        key = id(candidates), tuple(rule.property for rule in costs)
        if key in self._targets:
            return self._targets[key]
        penalties = []
        for candidate in candidates:
            for node in self._inventory.planned(candidate.node).variants:
                dependencies = candidate.dependencies
                if dependencies:
                    result, _ = assess_candidate(
                        analysis.matcher.filter_evaluator(), template, candidate.node, node.indexes(1)[0]
                    )
                    if result.misses:
                        continue
                    dependencies = result.dependencies
                if waits_for(dependencies, DependencyKind.INPUT):
                    label = f"the selection of '{variant.planned.name}'"
                    report_unknown(compilation.values.findings, label, template.at, dependencies)
                penalty = self._score(Criterion.CONDITIONAL, bool(dependencies))
                penalty += self._score(Criterion.PREFERENCE, candidate.penalty)
                penalty += self._score(Criterion.COST, self._prices.of_selecting(costs, node))
                penalties.append((compilation.port(node, SELECTION), penalty))
        self._targets[key] = self.of_ports(penalties)
        return self._targets[key]

    def ends(self, variant: Variant, capability: Capability) -> list[Port]:
        """Returns where a link to a capability ends: on the variant, or where its offer maps that capability."""
        found = []
        waiting = [self._compilation.port(variant, capability.name)]
        while waiting:
            port = waiting.pop()
            inner = self._inner_ports(port)
            if inner is None:
                found.append(port)
            else:
                waiting += reversed(inner)
        return found

    def _inner_ports(self, port: Port) -> list[Port] | None:
        compilation = self._compilation
        service = compilation.ports[port].variant.inner
        mapping = service.expansion.mappings.capabilities.get(port.name) if service and service.expansion else None
        if service is None or mapping is None:
            return None
        if port not in self._entries:
            template, capability = mapping
            self._entries[port] = []
            for variant in service.templates[template].variants:
                entry = Port(variant.solver_template, capability.name)
                compilation.ports[entry] = PortOrigin(variant, capability, entered_through=port)
                self._entries[port].append(entry)
        return self._entries[port]

    def _fingerprint(self, targets: TargetSet) -> Hashable:
        if targets not in self._fingerprints:
            self._fingerprints[targets] = targets.fingerprint()
        return self._fingerprints[targets]

    def _list(self, ports: Iterable[Port]) -> PortList:
        key = tuple(ports)
        if key not in self._lists:
            self._lists[key] = PortList(key)
        return self._lists[key]

    def _ports(self, service: PlannedService, target: Target) -> list[Port]:
        variants = self.planned(service, target.node).variants
        return [port for variant in variants for port in self.ends(variant, target.capability)]

    def _tier(self, service: PlannedService, targets: TargetSet, existing: bool, penalty: Score) -> Tier | None:
        """Returns the tier for the targets of a set that are in the inventory, or for those that are not."""
        if len(targets) <= _MOST_LISTED:
            ports = [
                port for target in targets if target.node.existing == existing for port in self._ports(service, target)
            ]
            return Tier(self._list(ports), penalty) if ports else None
        if not (targets.count_existing() if existing else len(targets) - targets.count_existing()):
            return None
        side = self._side(targets.pool, service, existing)
        mask, ports_in_all = side.mask(targets.bits()), side.port_list.ports
        if mask.bit_count() <= _MOST_LISTED:
            return (
                Tier(self._list(ports_in_all[position] for position in positions_of(mask)), penalty) if mask else None
            )
        return Tier(side.port_list, penalty, None if mask.bit_count() == len(ports_in_all) else mask)

    def _side(self, pool: Pool, service: PlannedService, existing: bool) -> _PoolSide:
        key = pool, None if existing else service
        if key not in self._sides:
            ports: list[Port] = []
            runs: list[tuple[int, int, int, int]] = []
            for position in range(pool.first_existing, len(pool.targets)) if existing else range(pool.first_existing):
                own = self._ports(service, pool.targets[position])
                if runs and len(own) == 1 == runs[-1][3]:
                    runs[-1] = runs[-1][0], runs[-1][1] + 1, runs[-1][2], 1
                else:
                    runs.append((position, 1, len(ports), len(own)))
                ports += own
            self._sides[key] = _PoolSide(self._list(ports), runs)
        return self._sides[key]
