"""Gives each port its limits, and says which other ports bear what arrives there."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from attrs import frozen

from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt
from tosca_potentials.model.templates.entities import Capability
from tosca_potentials.planning.compile.context import RELATIONSHIPS, SELECTION, Compilation
from tosca_potentials.planning.compile.gathered_allocations import GatheredAllocations
from tosca_potentials.planning.compile.inventory import InventoryCompiler
from tosca_potentials.planning.compile.replaced_allocations import ReplacedAllocations
from tosca_potentials.planning.compile.variants import Form, Variant
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.solver.constraints.capacity import CapacityConstraint, Forward, Limit
from tosca_potentials.solver.elements import Assumption, Demand, Port, Targets, Template
from tosca_potentials.solver.objective import Amount
from tosca_potentials.values.data import UNSET, Value


@frozen
class Ban:
    """Some demands may not lead to some variants. It is stated as a resource of which those have nothing."""

    hosts: frozenset[Variant]
    guests: list[Demand]
    assumption: Assumption


class CapacityCompiler:
    """Reads the capacity of every port, less what the inventory takes, into the one constraint for all capacities."""

    def __init__(self, compilation: Compilation, inventory: InventoryCompiler) -> None:
        self._compilation = compilation
        self._inventory = inventory
        self._limits: dict[Port, dict[Hashable, Limit]] = {}
        self._forwards: dict[Port, tuple[Forward, ...]] = {}
        self._assumptions: dict[tuple[str, str, Hashable], Assumption] = {}
        self._selected_ports: dict[tuple[Targets, str], Mapping[Template, Port]] = {}
        self._bans_on: dict[Variant, list[Ban]] = {}
        self._has_occurrences = False
        self.written: dict[tuple[Assumption, Port], Value] = {}
        """Each capacity as it is written, before anything is taken."""

    def compile(self, bans: list[Ban]) -> CapacityConstraint:
        compilation = self._compilation
        for ban in bans:
            for host in ban.hosts:
                self._bans_on.setdefault(host, []).append(ban)
        done = 0
        while done < len(compilation.ports):
            ports = list(compilation.ports)[done:]
            done += len(ports)
            for port in ports:
                self._add_port(port)
        for ban in bans:
            for demand in ban.guests:
                self._take(demand, ban.assumption)
        if self._has_occurrences:
            for demand, origin in compilation.demands.items():
                if origin.assignment is not None and not origin.is_standing:
                    self._take(demand, RELATIONSHIPS)
        ReplacedAllocations(compilation).compile()
        GatheredAllocations(compilation).compile()
        amounts = {
            demand: taken
            for demand, taken in compilation.amounts.items()
            if taken or demand in compilation.amounts_by_port
        }
        return CapacityConstraint(self._limits, amounts, compilation.amounts_by_port, self._forwards)

    def _take(self, demand: Demand, resource: Hashable) -> None:
        self._compilation.amounts.setdefault(demand, {})
        for amounts in self._compilation.all_amounts(demand):
            amounts[resource] = 1

    def _add_port(self, port: Port) -> None:
        compilation = self._compilation
        origin = compilation.ports[port]
        variant, capability = origin.variant, origin.capability
        if capability is None:
            return
        if origin.entered_through is not None:
            own = Forward({port.template: compilation.port(variant, port.name)}, is_own=True)
            self._forwards[port] = own, Forward({origin.entered_through.template: origin.entered_through})
            return
        self._limits[port] = {ban.assumption: Limit(0, ban.assumption) for ban in self._bans_on.get(variant, ())}
        if variant.form is Form.SELECTED:
            demand = variant.needs[SELECTION][0].demands[0] if SELECTION in variant.needs else None
            if demand is not None:
                self._forwards[port] = (Forward(self._ports_of_selected(demand.targets, port.name), demand),)
        else:
            self._add_limits(port, variant, capability)

    def _ports_of_selected(self, targets: Targets, name: str) -> Mapping[Template, Port]:
        if (targets, name) not in self._selected_ports:
            compilation = self._compilation
            nodes = [compilation.ports[port].variant for tier in targets.tiers for port in tier]
            self._selected_ports[targets, name] = {node.solver_template: compilation.port(node, name) for node in nodes}
        return self._selected_ports[targets, name]

    def _add_limits(self, port: Port, variant: Variant, capability: Capability) -> None:
        compilation, template = self._compilation, variant.template
        is_existing = variant.form is Form.EXISTING and variant.index is not None
        if capability.occurrences is not None and capability.occurrences.upper is not None:
            self._has_occurrences = True
            used = self._inventory.relationships_into[(template, variant.index or 0), port.name] if is_existing else 0
            self._add_limit(port, RELATIONSHIPS, capability.occurrences.upper, used)
        for name in compilation.decisive.allocated:
            if name in capability.properties.definitions:
                capacity = compilation.values.capacity(variant, capability, name)
                if capacity is UNSET and (variant.form is Form.UNSELECTED or _is_mapped(variant, capability)):
                    continue
                allocated: Amount | None = 0
                if is_existing:
                    subject = CapabilityAt(NodeAt(template, variant.index), capability)
                    allocated = variant.service.analysis.matcher.existing.allocated(subject, name)
                self._add_limit(port, name, 0 if capacity is UNSET else capacity, allocated or 0)

    def _add_limit(self, port: Port, resource: str | None, capacity: Value, used: Amount) -> None:
        amount = amount_of(capacity)
        if amount is None:
            return
        origin = self._compilation.ports[port]
        planned, capability = origin.variant.planned, origin.capability
        assert capability is not None
        key = planned.name, port.name, resource
        if key not in self._assumptions:
            written = resource and (
                capability.attributes.written.get(resource) or capability.properties.written.get(resource)
            )
            at = written.key_at if written else planned.template.at if resource else capability.definition.at
            self._assumptions[key] = Assumption("capacity", ".".join(filter(None, key)), at, (port.name, resource))
        self._limits[port][resource] = Limit(max(amount - used, 0), self._assumptions[key])
        self.written[self._assumptions[key], port] = capacity


def _is_mapped(variant: Variant, capability: Capability) -> bool:
    """Whether a capability is the inner end of a mapping. It then need not repeat a limit that the outer one states."""
    expansion = variant.service.expansion
    return expansion is not None and (variant.template, capability) in expansion.mappings.capabilities.values()
