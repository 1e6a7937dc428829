"""What can be asked of a plan: where a requirement leads, which node is selected, or which offer is taken."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator

from attrs import evolve, frozen

from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.constraints.base import Constraint
from tosca_potentials.solver.constraints.uses import UsesConstraint
from tosca_potentials.solver.elements import Demand, Port, Template
from tosca_potentials.solver.problem import Result
from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.topology.nesting import Nesting
from tosca_potentials.topology.plans import Plan


@frozen
class PotentialName:
    """A target template and its capability, a node that may be selected, or the file of an offer."""

    node: str
    capability: str | None = None


@frozen
class PlanQuestion(ABC):
    """Asks what the instances of one template choose."""

    source: str
    """The template, as a plan names it."""

    @abstractmethod
    def potentials(self, compilation: Compilation) -> Iterable[PotentialName]:
        """Returns those that the problem has. For a mapped requirement, they are the ones that may be handed down."""

    @abstractmethod
    def uses_in_plan(self, compilation: Compilation, plan: Plan) -> Iterator[tuple[str, PotentialName]]:
        """Yields each instance of the source with each potential that it uses."""

    @abstractmethod
    def used_in_result(self, compilation: Compilation, result: Result) -> set[PotentialName]:
        """Returns the potentials that a solution uses."""

    @abstractmethod
    def constraint(self, compilation: Compilation, potentials: Collection[PotentialName]) -> Constraint:
        """Returns the constraint that some instance of the source uses one of these potentials."""

    def reopened(self, plan: Plan) -> Plan:
        """Returns a plan without the choice of one instance, which a replan then has to make anew."""
        return plan


@frozen
class TargetQuestion(PlanQuestion):
    """Asks where a requirement leads or, for `SELECTION`, which nodes are selected."""

    requirement: str

    def potentials(self, compilation: Compilation) -> Iterable[PotentialName]:
        return dict.fromkeys(self._ends(compilation).values())

    def uses_in_plan(self, compilation: Compilation, plan: Plan) -> Iterator[tuple[str, PotentialName]]:
        by_end: dict[tuple[str, str], PotentialName] = {}
        for port, potential in self._ends(compilation).items():
            for passed in _way_in(compilation, port):
                by_end.setdefault((passed.template.name, passed.name), potential)
                # A topology from another tool need not name the capability.
                by_end.setdefault((passed.template.name, ""), potential)
        for source, target, capability in self._links(plan):
            template = _template_of(plan, target)
            yield source, by_end.get((template, capability)) or _potential_name(template, capability)

    def used_in_result(self, compilation: Compilation, result: Result) -> set[PotentialName]:
        demands, ends = set(self._demands(compilation)), self._ends(compilation)
        return {ends[link.port] for link in result.links if link.demand in demands}

    def constraint(self, compilation: Compilation, potentials: Collection[PotentialName]) -> Constraint:
        wanted = set(potentials)
        ports = [port for port, potential in self._ends(compilation).items() if potential in wanted]
        return UsesConstraint(self._demands(compilation), dict.fromkeys(ports))

    def reopened(self, plan: Plan) -> Plan:
        source = next((source for source, _, _ in self._links(plan)), None)
        kept = [link for link in plan.relationships if (link.source, link.requirement) != (source, self.requirement)]
        return evolve(plan, relationships=tuple(kept))

    def _demands(self, compilation: Compilation) -> list[Demand]:
        return [
            demand
            for demand, origin in compilation.demands.items()
            if demand.name == self.requirement and origin.variant.planned.name == self.source
        ]

    def _ends(self, compilation: Compilation) -> dict[Port, PotentialName]:
        """Returns each port where a link may end, with the potential that the source knows it as."""
        unlike = {(demand.targets, demand.excluded): demand for demand in self._demands(compilation)}
        ends = {}
        for port in dict.fromkeys(port for demand in unlike.values() for _, port in demand.ends()):
            *_, outermost = _way_in(compilation, port)
            ends[port] = _potential_name(outermost.template.name, outermost.name)
        return ends

    def _links(self, plan: Plan) -> Iterator[tuple[str, str, str]]:
        """Yields the source, the target and the capability of each relationship or selection that is asked about."""
        if self.requirement == SELECTION:
            for name, instance in plan.instances.items():
                if instance.template == self.source and instance.selected:
                    yield name, instance.selected, SELECTION
        for link in plan.relationships:
            if link.requirement == self.requirement and _template_of(plan, link.source) == self.source:
                yield link.source, link.target, link.capability


@frozen
class OfferQuestion(PlanQuestion):
    """Asks which offers the instances are substituted by."""

    def potentials(self, compilation: Compilation) -> Iterable[PotentialName]:
        return dict.fromkeys(self._offers(compilation).values())

    def uses_in_plan(self, compilation: Compilation, plan: Plan) -> Iterator[tuple[str, PotentialName]]:
        nesting = Nesting(plan, compilation.graph.offers)
        for name, instance in plan.instances.items():
            if instance.template == self.source and (offer := nesting.offer_of(name)):
                yield name, PotentialName(offer.name)

    def used_in_result(self, compilation: Compilation, result: Result) -> set[PotentialName]:
        offers = self._offers(compilation)
        return {offers[instance.template] for instance in result.instances if instance.template in offers}

    def constraint(self, compilation: Compilation, potentials: Collection[PotentialName]) -> Constraint:
        templates = [template for template, offer in self._offers(compilation).items() if offer in potentials]
        return AtLeastConstraint(templates, 1)

    def _offers(self, compilation: Compilation) -> dict[Template, PotentialName]:
        return {
            template: PotentialName(variant.offer.name)
            for template, variant in compilation.variants.items()
            if variant.offer is not None and variant.planned.name == self.source
        }


def _potential_name(template: str, port_name: str) -> PotentialName:
    return PotentialName(template, None if port_name == SELECTION else port_name)


def _way_in(compilation: Compilation, end: Port) -> Iterator[Port]:
    """Yields a port, and then those of the substituted instances that a link passes through to get there."""
    port: Port | None = end
    while port is not None:
        yield port
        port = compilation.ports[port].entered_through


def _template_of(plan: Plan, name: str) -> str:
    """Returns the template of an instance. A plan need not list the existing ones."""
    if name in plan.instances:
        return plan.instances[name].template
    identity = InstanceId.parse(name)
    return name if identity is None else identity.template
