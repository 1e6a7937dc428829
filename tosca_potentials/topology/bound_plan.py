"""A plan together with its design: the topology that `check`, `eval` and `steps` work on."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.model.templates.entities import Assignment
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.assignments import AssignmentReader
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService
from tosca_potentials.topology.evaluator import TopologyEvaluator
from tosca_potentials.topology.inventory import BoundInventory
from tosca_potentials.topology.nesting import Nesting
from tosca_potentials.topology.plan_findings import PlanFindings
from tosca_potentials.topology.plans import Plan
from tosca_potentials.topology.state import StateHolder, StoredState
from tosca_potentials.topology.wiring import TopologyWiring
from tosca_potentials.values.data import Value, dependencies_of
from tosca_potentials.values.schemas import EMPTY_MAP


class BoundPlan:
    """The instances and relationships of a plan, bound to their templates and assignments. `bind_plan` fills it."""

    def __init__(self, graph: Graph, plan: Plan) -> None:
        self.graph = graph
        self.plan = plan
        self.is_deployed = False
        """If so, an attribute with no stated value has its default or is unset. If not, it is not known yet."""
        self.functions: Mapping[str, Callable[..., object]] = {}
        """The orchestrator's own functions, by name."""
        self.file_paths = FilePaths(graph.service.module.location, graph.analysis.context.modules)
        self.awaited: Collection[tuple[StateHolder, str]] | None = None
        """While steps are shown before they run: the attributes that they will store."""
        self.findings = PlanFindings(plan, graph.service.module.document.syntax.at)
        self.nesting = Nesting(plan, graph.offers)
        self.assignments = AssignmentReader()
        self.inventory = BoundInventory(graph.analysis.context.inventory or ())
        self.outermost = BoundService(graph.analysis)
        self.services = [self.outermost]
        """The outermost service, then those inside substituted instances, from the outside in."""
        self.instances: dict[str, BoundInstance] = {}
        """Those that the plan lists, by name."""
        self.state = StoredState(self.findings, self.evaluator)
        self._wirings: dict[BoundService, TopologyWiring] = {}
        self._evaluators: dict[BoundService, TopologyEvaluator] = {}
        self._fixed_allocations: dict[Assignment, Mapping[str, Value] | None] = {}

    def instance(self, name: str) -> BoundInstance | None:
        """Returns an instance of the plan, or an existing one, which a plan need not list."""
        return self.instances.get(name) or self.inventory.instance(name)

    def planned_instances(self) -> Iterator[BoundInstance]:
        """Yields the instances of all services, without the existing ones."""
        for service in self.services:
            yield from service.instances()

    def all_instances(self) -> list[BoundInstance]:
        """Returns the planned instances, and then the existing ones that have been named so far."""
        return [*self.planned_instances(), *self.inventory.instances.values()]

    def planned_relationships(self) -> Iterator[BoundRelationship]:
        """Yields the relationships that start from those instances."""
        for service in self.services:
            yield from service.relationships

    def evaluator(self, service: BoundService) -> TopologyEvaluator:
        """Returns the evaluator for expressions that are written in a service."""
        evaluator = self._evaluators.get(service)
        if evaluator is None:
            if service not in self._wirings:
                self._wirings[service] = TopologyWiring(self, service)
            evaluator = self._evaluators[service] = TopologyEvaluator(self, service, self._wirings[service])
        return evaluator

    def used_evaluators(self) -> list[Evaluator]:
        """Returns the evaluators that may hold findings."""
        return list(self._evaluators.values())

    def forget_computed_values(self) -> None:
        """Drops what the evaluators have worked out. Call it after changing a value in `state`."""
        self._evaluators = {}

    def forget_connections(self) -> None:
        """Drops what is known of how instances are connected, and all that was worked out from it."""
        self._wirings = {}
        self.forget_computed_values()

    def relationship(self, name: str) -> BoundRelationship | None:
        """Returns the relationship that has a name such as `web_0:database:db_0`."""
        return next((relationship for relationship in self.planned_relationships() if relationship.name == name), None)

    def allocation(self, relationship: BoundRelationship) -> Mapping[str, Value]:
        """Returns what a relationship takes of its capability. Those that take the same get the same object."""
        assignment = relationship.assignment
        if assignment is None or not assignment.allocation:
            return EMPTY_MAP
        if assignment not in self._fixed_allocations:
            source = relationship.source
            any_relationship = RelationshipAt(NodeAt(source.template), assignment.relationship, assignment)
            amounts = _allocation(self.assignments.evaluator(source), assignment, any_relationship)
            self._fixed_allocations[assignment] = None if dependencies_of(amounts) else amounts
        fixed = self._fixed_allocations[assignment]
        return fixed or _allocation(self.evaluator(relationship.source.service), assignment, relationship.subject())


def _allocation(evaluator: Evaluator, assignment: Assignment, subject: RelationshipAt) -> dict[str, Value]:
    return {name: evaluator.evaluate(amount, subject) for name, amount in assignment.allocation.items()}
