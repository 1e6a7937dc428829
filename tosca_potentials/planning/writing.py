"""Writes a layout down as a plan, in the names of the design."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.planning.reading import Reading
from tosca_potentials.planning.search.chains import by_source, ties_named
from tosca_potentials.planning.search.problem import (
    SELECTION,
    Demand,
    Family,
    Layout,
    Level,
    Port,
    Replica,
    Resource,
    Tie,
    Verdict,
)
from tosca_potentials.planning.search.spans import Spans
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.instance_values import with_instance_values
from tosca_potentials.topology.plans import Instance, Load, Plan, Relationship
from tosca_potentials.topology.stages import stages
from tosca_potentials.values.data import Value
from tosca_potentials.values.scalars import Amount, Quantity, whole


def plain_number(amount: Amount) -> float:
    return number if isinstance(number := whole(amount), int) else float(amount)


def in_units_of(capacity: Value, amount: Amount) -> Value:
    return capacity.units.quantity(amount, capacity) if isinstance(capacity, Quantity) else plain_number(amount)


class Writer:
    def __init__(self, graph: Graph, reading: Reading, spans: Spans, layouts: Sequence[Layout]) -> None:
        self._graph = graph
        self._reading = reading
        self._design = design = reading.design
        self._ties = by_source(tie for layout in layouts for tie in layout.ties)
        used = {tie.target for ties in self._ties.values() for tie in ties if tie.target.kind.family.existing}
        self.replicas: dict[Family, list[Replica]] = {
            family: [] if family in spans.variable else list(spans.fixed_replicas(family).values())
            for family in design.counts.families.values()
        }
        for replica in (each for layout in layouts for each in layout.replicas if not each.kind.family.existing):
            self.replicas[replica.kind.family].append(replica)
        ordered = [each for listed in self.replicas.values() for each in sorted(listed, key=lambda one: one.index)]
        place = {
            template: position
            for position, template in enumerate(design.analysis.matcher.inventory_nodes if used else ())
        }
        ordered += sorted(used, key=lambda each: (place[design.template(each.kind.family)], each.index))
        names = design.history.names
        self._names = {each: names.get((each.kind.family.name, each.index)) or each.name for each in ordered}

    def plan(self, findings: Findings) -> Plan:
        design = self._design
        instances = {name: self._instance(replica, name) for replica, name in self._names.items()}
        relationships = tuple(self._relationships())
        staging = stages(instances, relationships)
        for cycle in staging.cycles:
            at = design.analysis.service.nodes[instances[cycle[0]].template].at
            message = f"{quoted_list(cycle)} depend on each other, so they share a stage"
            findings.add("relationship-cycle", at, message)
        plan = Plan(
            instances,
            relationships,
            stages=staging.stages,
            counts={family.name: len(replicas) for family, replicas in self.replicas.items()},
            loads=tuple(self._loads()),
            open=tuple(
                (name, each) for replica, name in self._names.items() for each in design.open.get(replica.kind, ())
            ),
            needs=tuple(self._needs()),
        )
        return with_instance_values(self._graph, evolve(plan, graph=self._graph), findings)

    def _instance(self, replica: Replica, name: str) -> Instance:
        family = replica.kind.family
        if replica.kind.selects:
            return Instance(name, family.name, replica.index, selected=self._names[self._real(replica)])
        return Instance(name, family.name, replica.index, existing=family.existing)

    def _real(self, replica: Replica) -> Replica:
        return ties_named(self._ties, replica, SELECTION)[0].target if replica.kind.selects else replica

    def _relationships(self) -> Iterator[Relationship]:
        design, names = self._design, self._names
        type_name = cache(self._graph.type_name)
        conditional_place = design.objective.place[Level.CONDITIONAL]
        outgoing = partial(ties_named, self._ties)

        @cache
        def place(demand: Demand) -> tuple[int, int]:
            order = [SELECTION, *design.template(demand.source.family).requirements]
            return order.index(demand.name), demand.assignment

        for replica, source in names.items():
            ties: Sequence[Tie] = self._ties.get(replica, ())
            for tie in sorted(ties, key=lambda each: place(each.demand)) if len(ties) > 1 else ties:
                _, demand, target, port = tie
                if demand.name == SELECTION:
                    continue
                assignment, allocation, allocation_at = design.origins[demand]
                of_type = assignment.relationship.type
                is_conditional = bool(demand.targets.penalties[port][conditional_place])
                if demand.filter:
                    is_conditional |= demand.filter.judge(tie, outgoing) is Verdict.CONDITIONAL
                yield Relationship(
                    source,
                    demand.name,
                    names[target],
                    port.name,
                    type_name(of_type) if of_type else None,
                    demand.assignment,
                    assignment.implicit,
                    is_conditional,
                    allocation_at[port] if allocation_at else allocation,
                )

    def _loads(self) -> Iterator[Load]:
        """Of every capacity that a relationship of the plan could take from."""
        arriving: dict[tuple[Replica, Port], Counter[tuple[Demand, Port]]] = {}
        for tie in (tie for ties in self._ties.values() for tie in ties):
            if tie.port.limits or tie.port.kind.selects:
                real = self._real(tie.target)
                arriving.setdefault((real, real.kind.ports[tie.port.name]), Counter())[tie.demand, tie.port] += 1
        for replica, name in self._names.items():
            for port in replica.kind.ports.values():
                for resource in port.limits:
                    takers = arriving.get((replica, port), {}).items()
                    used = sum(demand.amounts(end).get(resource, 0) * number for (demand, end), number in takers)
                    yield from self._load(name, replica, port, resource, used)

    def _load(self, name: str, replica: Replica, port: Port, resource: Resource, used: Amount) -> Iterator[Load]:
        before = self._design.existing.used_of(replica.kind.family.name, replica.index, port.name)
        capacity = self._design.capacity(port, resource)
        if isinstance(capacity, int | float | Quantity):
            yield Load(name, port.name, resource, in_units_of(capacity, used + before.get(resource, 0)), capacity)

    def _needs(self) -> Iterator[tuple[str, str]]:
        for policy, (rule, members) in self._reading.rules.unhosted.items():
            if number := sum(len(self.replicas.get(family, ())) for family in members):
                if rule.together:
                    yield policy.name, f"one {rule.scope} for {counted(number, 'instance')}"
                else:
                    yield policy.name, f"{number} different {rule.scope}"
