"""Works out what each link of a demand takes of its target's capacity."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from tosca_potentials.model.evaluation.subjects import CapabilityAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.values import waits_for
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.filter_checks import allocated_amount
from tosca_potentials.solver.elements import Demand, Port
from tosca_potentials.solver.objective import Amount
from tosca_potentials.values.data import DependencyKind, Value, dependencies_of


def add_allocation(compilation: Compilation, demand: Demand, relationship: RelationshipAt) -> None:
    """Records the allocation of a demand's assignment, for each port where it depends on the target."""
    origin = compilation.demands[demand]
    assignment, values = origin.assignment, compilation.values
    assert assignment is not None
    evaluator = values.evaluator(origin.variant.service.analysis)
    allocation = {name: evaluator.evaluate(written, relationship) for name, written in assignment.allocation.items()}
    ports = (port for _, port in demand.ends())
    if not waits_for(dependencies_of(allocation), DependencyKind.CHOICE, DependencyKind.INDEX):
        origin.allocation = allocation
        if sample := next(ports, None):
            compilation.amounts[demand] = _amounts(compilation, demand, assignment, relationship, allocation, sample)
        return
    allocations, amounts = {}, {}
    for port in ports:
        end = compilation.end_of_path(port, origin.variant.service)
        assert end.capability is not None
        made = relationship._replace(target=CapabilityAt(values.node(end.variant), end.capability))
        allocations[port] = {name: evaluator.evaluate(written, made) for name, written in assignment.allocation.items()}
        amounts[port] = _amounts(compilation, demand, assignment, made, allocations[port], port)
    origin.allocation_by_port = allocations
    compilation.amounts_by_port[demand] = amounts
    least = {name: min((taken.get(name, 0) for taken in amounts.values()), default=0) for name in assignment.allocation}
    compilation.amounts[demand] = {name: amount for name, amount in least.items() if amount}


def _amounts(
    compilation: Compilation,
    demand: Demand,
    assignment: Assignment,
    relationship: RelationshipAt,
    allocation: Mapping[str, Value],
    port: Port,
) -> dict[Hashable, Amount]:
    """Returns exact amounts. Text such as `2 GB` is read by the type of the port's property."""
    values, capability = compilation.values, compilation.ports[port].capability
    amounts: dict[Hashable, Amount] = {}
    for name, value in allocation.items():
        written = assignment.allocation[name]
        if type(value) is not int:
            if not values.is_known(value, f"the allocation of '{name}'", written.at):
                continue
            if capability is not None and name in capability.properties.definitions:
                evaluator = values.evaluator(compilation.demands[demand].variant.service.analysis)
                value = allocated_amount(evaluator, relationship, capability.properties.definitions[name], written)
        amount = amount_of(value)
        if amount is not None and amount < 0:
            values.findings.add("invalid-allocation", written.at, f"the allocation of '{name}' must be 0 or more")
        elif amount:
            amounts[name] = amount
    return amounts
