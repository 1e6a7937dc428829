"""The relationships that the nodes of an inventory file already have, and the capacity that these take."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Service, TemplateRequirement
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.potentials.filter_checks import allocated_amount
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.source.tree import Node
from tosca_potentials.values.scalars import Amount
from tosca_potentials.values.schemas import SCHEMAS


class ExistingRelationships:
    """The relationships of the instances that one inventory file has for certain.

    Where an assignment leaves a choice of targets, its sources count as spread evenly over them. A node that a plan
    takes from stock is not among the sources: it makes its relationships in that plan.
    """

    def __init__(self, service: Service, targets_of: Callable[[Assignment], TargetSet], evaluator: Evaluator) -> None:
        self._service = service
        self._targets_of = targets_of
        self._evaluator = evaluator
        self._counts = InstanceCounts()

    @cached_property
    def relationships(self) -> list[RelationshipAt]:
        """In file order, each with its source, its target and its number within the requirement."""
        return self.spread(
            (NodeAt(template, index), requirement)
            for template in self._service.nodes.values()
            if template.requirements
            for index in range(self._counts.of(template).lower)
            for requirement in template.requirements.values()
        )

    def spread(self, requirements: Iterable[tuple[NodeAt, TemplateRequirement]]) -> list[RelationshipAt]:
        """Returns the relationships for these requirements of these instances, which take their targets in turn."""
        turns: dict[TargetSet, _TargetTurns] = {}
        relationships: list[RelationshipAt] = []
        for source, requirement in requirements:
            relationships += self._relationships_of(source, requirement, turns)
        return relationships

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        """Returns how much of a property is taken on one instance or, with no index, on each instance of a template.

        Returns None if an amount is not known, or if the instances differ.
        """
        template, index = capability.node.template, capability.node.number
        loads = self._loads.get((template, capability.capability.name, name), {})
        if index is not None:
            return loads.get(index, 0)
        amounts = set(loads.values())
        if len(loads) != self._counts.of(template).upper:
            amounts.add(0)
        return amounts.pop() if len(amounts) == 1 else None

    def _relationships_of(
        self, source: NodeAt, requirement: TemplateRequirement, turns: dict[TargetSet, _TargetTurns]
    ) -> list[RelationshipAt]:
        made: list[RelationshipAt] = []
        for assignment in requirement.assignments:
            targets = self._targets_of(assignment)
            if not targets:
                continue
            if targets not in turns:
                turns[targets] = _TargetTurns(targets, self._counts)
            for _ in range(self._count(source, assignment, len(turns[targets]))):
                relationship = RelationshipAt(source, assignment.relationship, assignment, None, len(made))
                index = self._integer(assignment.index, relationship) if assignment.index else None
                target = turns[targets].next_target(source, index)
                if target is not None:
                    made.append(relationship._replace(target=target))
            if requirement.alternatives:
                break
        return made

    def _count(self, source: NodeAt, assignment: Assignment, available: int) -> int:
        """Returns how many relationships an assignment makes, given how many targets there are."""
        if assignment.to_every_target:
            return available - self._targets_of(assignment).count_on(source.template)
        if assignment.count_expression is None or isinstance(assignment.count, int):
            count = assignment.count
        else:
            relationship = RelationshipAt(source, assignment.relationship, assignment)
            count = self._integer(assignment.count_expression, relationship) or 0
        return min(count, available) if isinstance(count, int) else 0

    def _integer(self, expression: Node, relationship: RelationshipAt) -> int | None:
        value = self._evaluator.typed(expression, SCHEMAS["integer"], relationship, "the number")
        return value if isinstance(value, int) else None

    @cached_property
    def _loads(self) -> dict[tuple[NodeTemplate, str, str], dict[int | None, Amount | None]]:
        """By template, capability and property, the sum of the allocations on each instance. None if it is not known."""
        loads: dict[tuple[NodeTemplate, str, str], dict[int | None, Amount | None]] = {}
        for relationship in self.relationships:
            assert relationship.assignment is not None and relationship.target is not None
            target, capability = relationship.target
            for name, written in relationship.assignment.allocation.items():
                capacity = capability.properties.definitions.get(name)
                if capacity is None:
                    continue
                amount = amount_of(allocated_amount(self._evaluator, relationship, capacity, written))
                by_index = loads.setdefault((target.template, capability.name, name), {})
                total = by_index.get(target.number, 0)
                by_index[target.number] = None if total is None or amount is None else total + amount
        return loads


class _TargetTurns:
    """Hands out the instances of a target set in turn."""

    def __init__(self, targets: TargetSet, counts: InstanceCounts) -> None:
        self._counts = counts
        self._ends = [
            CapabilityAt(NodeAt(node, index), capability)
            for node, capability in targets
            for index in range(counts.of(node).lower or 1)
        ]
        self._turn = 0

    def __len__(self) -> int:
        return len(self._ends)

    def next_target(self, source: NodeAt, index: int | None) -> CapabilityAt | None:
        """Returns the next target other than the source itself. With `index`, it is that instance of its template."""
        for _ in self._ends:
            node, capability = self._ends[self._turn % len(self._ends)]
            self._turn += 1
            if index is not None:
                node = NodeAt(node.template, index)
            upper = self._counts.of(node.template).upper
            if node != source and (upper is None or (node.number or 0) < upper):
                return CapabilityAt(node, capability)
        return None
