"""What the steps of compiling share: the request, and the problem as it grows."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from attrs import Factory, define, frozen

from tosca_potentials.model.templates.entities import Assignment, Capability
from tosca_potentials.planning.compile.decisive import Decisive, find_decisive
from tosca_potentials.planning.compile.history import History
from tosca_potentials.planning.compile.mapped_attributes import mapped_attribute_names
from tosca_potentials.planning.compile.values import ValueReader
from tosca_potentials.planning.compile.variants import PlannedService, PlannedTemplate, Variant
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.constraints.filters import LinkFilter
from tosca_potentials.solver.elements import Demand, InstanceRange, Need, Port, Template
from tosca_potentials.solver.objective import Amount, CriteriaOrder
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.data import Value
from tosca_potentials.values.schemas import EMPTY_MAP

SELECTION = "(selected)"
"""The name of the demand, and of the port, by which an instance of a `select` template stands for another node."""
FILTERED_OUT = "(filtered out)"
"""The name of the demand whose links lead to the targets that `count: UNBOUNDED` leaves out, as they fail its filter."""
RELATIONSHIPS = None
"""The resource of which each relationship takes one, where a capability has `occurrences`."""


@frozen
class CompileRequest:
    """A design, and the options with which it is to be planned."""

    graph: Graph
    objective: CriteriaOrder
    on_demand: bool = False
    previous: Plan | None = None
    excluded: tuple[str, ...] = ()
    is_partial: bool = False
    """Instances may be left out."""
    keeps_running: bool = False
    """Even so, none that still runs may be."""
    spare_indexes: int = 8
    """How many instances beyond the least count are tried, of a template whose instances must be told apart."""
    settles_offers: bool = False
    """The values that offers need from the plan are read from the previous one."""


@define(eq=False, repr=False)
class DemandOrigin:
    """What a demand is made for."""

    variant: Variant
    assignment: Assignment | None
    """None for a selection."""
    position: int = 0
    """Of the assignment among those of its requirement."""
    allocation: Mapping[str, Value] = EMPTY_MAP
    allocation_by_port: Mapping[Port, Mapping[str, Value]] | None = None
    """Where it depends on the target."""
    is_standing: bool = False
    """Its links are no relationships of a plan: they are the inventory's own, or only help to state a constraint."""
    leader: Need | None = None
    """The need of the substituted instance that hands its target down."""


@frozen
class PortOrigin:
    """What a port is made for."""

    variant: Variant
    capability: Capability | None
    """None where the instance itself is selected."""
    entered_through: Port | None = None
    """For the inner end of a mapped capability, the port of the substituted instance."""


@define(eq=False, repr=False, slots=False)
class Compilation:
    """The parts of a problem, each with the part of the design that it comes from."""

    request: CompileRequest
    history: History
    values: ValueReader = Factory(ValueReader)
    services: list[PlannedService] = Factory(list)
    """The outermost service, and then the inner ones from the outside in."""
    inventory: list[PlannedService] = Factory(list)
    unused: dict[tuple[PlannedTemplate, int | None], Variant] = Factory(dict)
    """The variants by which existing nodes are looked at without being used, by template and index."""
    variants: dict[Template, Variant] = Factory(dict)
    ports: dict[Port, PortOrigin] = Factory(dict)
    demands: dict[Demand, DemandOrigin] = Factory(dict)
    ranges: list[InstanceRange] = Factory(list)
    needs: list[Need] = Factory(list)
    constraints: list[Constraint] = Factory(list)
    amounts: dict[Demand, dict[Hashable, Amount]] = Factory(dict)
    amounts_by_port: dict[Demand, dict[Port, dict[Hashable, Amount]]] = Factory(dict)
    filters: dict[Demand, LinkFilter] = Factory(dict)
    previous_instances: dict[str, list[tuple[Variant, int]]] = Factory(dict)
    """By its name, what each instance of the previous plan may now be: variants, each with its number there."""
    truncated: list[PlannedTemplate] = Factory(list)
    """The templates that could have more instances than are tried."""
    has_unsettled_offers: bool = False
    """An instance is not expanded yet, as its offer needs values that the plan is to decide."""

    @property
    def graph(self) -> Graph:
        return self.request.graph

    @property
    def objective(self) -> CriteriaOrder:
        return self.request.objective

    @property
    def outermost(self) -> PlannedService:
        return self.services[0]

    @cached_property
    def analyses(self) -> Sequence[Analysis]:
        """The service, the files of its inventory, and its offers."""
        analysis = self.graph.analysis
        return [analysis, *(analysis.context.inventory or ()), *(offer.analysis for offer in self.graph.offers)]

    @cached_property
    def decisive(self) -> Decisive:
        previous = self.request.previous
        records = previous.instances.values() if previous else ()
        has_stored_values = any(record.attributes or record.capabilities for record in records)
        return find_decisive(self.analyses, has_stored_values, mapped_attribute_names(self.graph.offers))

    def planned_templates(self) -> Iterator[PlannedTemplate]:
        """Yields those of all services, and those of the inventory that something may lead to."""
        for service in (*self.services, *self.inventory):
            yield from service.templates.values()

    def port(self, variant: Variant, name: str) -> Port:
        """Returns the port for a capability of a variant, or for its being selected."""
        port = variant.ports.get(name)
        if port is None:
            port = variant.ports[name] = Port(variant.solver_template, name)
            self.ports[port] = PortOrigin(variant, variant.template.capabilities.get(name))
        return port

    def end_of_path(self, port: Port, service: PlannedService) -> PortOrigin:
        """Returns where a path from a service ends: on a substituted instance of that service, or else on the port."""
        end = outermost = self.ports[port]
        while outermost.entered_through is not None:
            outermost = self.ports[outermost.entered_through]
        return outermost if outermost.variant.service is service else end

    def all_amounts(self, demand: Demand) -> list[dict[Hashable, Amount]]:
        """Returns what a demand's links take, in general and at each port where that differs. They may be changed."""
        return [self.amounts.get(demand, {}), *self.amounts_by_port.get(demand, {}).values()]

    def add_need(self, variant: Variant, demands: Sequence[Demand]) -> Need:
        need = Need(tuple(demands))
        variant.needs.setdefault(need.name, []).append(need)
        self.needs.append(need)
        return need
