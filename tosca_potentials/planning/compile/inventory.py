"""Makes variants for the nodes of the inventory, as they are asked for: most have nothing to do with one service."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.prices import PriceCompiler
from tosca_potentials.planning.compile.variants import Form, PlannedTemplate, Variant
from tosca_potentials.policies.rules import Avoid, Beside, Reserve
from tosca_potentials.policies.selectors import TemplateIndex
from tosca_potentials.solver.elements import Assumption, InstanceRange, Template

_MOST_SPREAD_OVER = 1000
"""So many free nodes of one template are all offered from the start, so that their guests are spread over them."""

ExistingNode = tuple[NodeTemplate, int]
"""A node of the inventory, and the index of one of its instances."""


def _existing_node(node: NodeAt | None) -> ExistingNode:
    assert node is not None
    return node.template, node.number or 0


class InventoryCompiler:
    """A node is present in a solution exactly when the plan uses it, unless nothing depends on whether it does.

    An instance that has relationships, either way, is a variant by itself. The others of a template are one variant.
    """

    def __init__(self, compilation: Compilation, prices: PriceCompiler) -> None:
        self._compilation = compilation
        self._history = compilation.history
        self._prices = prices
        self._counts = InstanceCounts()
        self._files = {file.analysis.service: file for file in compilation.inventory}
        self.without_needs: list[Variant] = []
        """The new variants that have requirements, until those are compiled."""
        self.relationships_from: dict[ExistingNode, list[RelationshipAt]] = {}
        self.relationships_into: Counter[tuple[ExistingNode, str]] = Counter()
        self._related: dict[NodeTemplate, set[int]] = {}
        self._singles: dict[ExistingNode, Variant] = {}
        for file in compilation.inventory:
            for relationship in file.analysis.matcher.existing.relationships:
                assert relationship.target is not None
                source, target = _existing_node(relationship.source), _existing_node(relationship.target.node)
                self.relationships_from.setdefault(source, []).append(relationship)
                self.relationships_into[target, relationship.target.capability.name] += 1
                for template, index in (source, target):
                    self._related.setdefault(template, set()).add(index)

    def planned(self, template: NodeTemplate) -> PlannedTemplate:
        file = self._files[template.service]
        if template not in file.templates:
            file.templates[template] = PlannedTemplate(file, template, template.name, self._counts.of(template))
            self._add_variants(file.templates[template])
        return file.templates[template]

    def single(self, node: NodeAt) -> Variant | None:
        """Returns the variant of an instance that has relationships, or None if it is taken out."""
        self.planned(node.template)
        return self._singles.get(_existing_node(node))

    def unused(self, node: NodeAt) -> Variant | None:
        """Returns a variant by which a chain or a filter can look at a node without using it.

        That is the node's own, unless it matters whether the plan uses it. Then it is one that is always present,
        costs nothing, and is covered by no rule.
        """
        compilation, planned = self._compilation, self.planned(node.template)
        key = template, index = _existing_node(node)
        own = self._singles.get(key)
        if index >= planned.count.lower or (own is not None and self._is_free(key)):
            return own
        if (planned, index) not in compilation.unused:
            variant = compilation.unused[planned, index] = Variant(planned, Form.EXISTING, (index,), None)
            variant.stored = None if own is None else own.stored
            variant.solver_template = Template(planned.name)
            compilation.variants[variant.solver_template] = variant
            compilation.ranges.append(InstanceRange(variant.solver_template, 1, 1))
            if template.requirements:
                self.without_needs.append(variant)
        return compilation.unused[planned, index]

    def _is_free(self, node: ExistingNode) -> bool:
        """Whether no rule counts a node, or any that it stands on."""
        return node[0] not in self._members and node not in self._on_members

    def add_others(self) -> None:
        """Makes the variants of the nodes that matter even if nothing may lead to them.

        These count among a rule's `others`, or the previous plan used them, so that leaving them is a move.
        """
        for file in self._compilation.inventory:
            for template in file.analysis.service.nodes.values():
                if template in self._others or self._history.previous_names(template.name):
                    self.planned(template)

    def is_certain(self, variant: Variant) -> bool:
        return (
            variant.form is Form.EXISTING and variant.index is not None and variant.index < variant.planned.count.lower
        )

    def _potentials_of(self, is_meant: Callable[[Assignment], bool]) -> set[NodeTemplate]:
        """Returns the templates that some assignments, in any file, may lead to."""
        matches = (match for analysis in self._compilation.analyses for match in analysis.matcher.matches.values())
        target_sets = {
            targets
            for match in matches
            if is_meant(match.assignment)
            for targets in (match.targets, match.conditional_targets)
        }
        return {target.node for targets in target_sets for target in targets}

    @cached_property
    def _named_by_index(self) -> set[NodeTemplate]:
        return self._potentials_of(lambda assignment: assignment.index is not None)

    @cached_property
    def _index(self) -> TemplateIndex[NodeTemplate]:
        index: TemplateIndex[NodeTemplate] = TemplateIndex()
        for file in self._compilation.inventory:
            for template in file.analysis.service.nodes.values():
                index.add(template, template)
        return index

    @cached_property
    def _others(self) -> set[NodeTemplate]:
        """The nodes that count whether they are used or not: as a rule's `others`, or as targets of `count: UNBOUNDED`."""
        rules = (rule for analysis in self._compilation.analyses for rule in analysis.rules.enforced)
        others = {
            node for rule in rules if isinstance(rule, Avoid | Beside) for node in self._index.covered(rule.others)
        }
        return others | self._potentials_of(lambda assignment: assignment.to_every_target)

    @cached_property
    def _members(self) -> set[NodeTemplate]:
        """The nodes for which it matters whether they are used, because a rule counts them."""
        rules = (rule for analysis in self._compilation.analyses for rule in analysis.rules.enforced)
        return {node for rule in rules if not isinstance(rule, Reserve) for node in self._index.covered(rule.members)}

    def _standing_on(self, found: set[ExistingNode]) -> set[ExistingNode]:
        """Returns some instances together with all that stand on them."""
        guests: dict[ExistingNode, list[ExistingNode]] = {}
        for source, relationships in self.relationships_from.items():
            for relationship in relationships:
                if relationship.assignment and relationship.assignment.is_hosting and relationship.target:
                    guests.setdefault(_existing_node(relationship.target.node), []).append(source)
        waiting = list(found)
        for node in waiting:
            above = [guest for guest in guests.get(node, ()) if guest not in found]
            found.update(above)
            waiting += above
        return found

    @cached_property
    def _taken_out(self) -> set[ExistingNode]:
        if not self._compilation.request.excluded:
            return set()
        history = self._history
        return self._standing_on(
            {
                (template, index)
                for template, indexes in self._related.items()
                for index in (
                    indexes if history.is_excluded(template.name) else indexes & history.excluded_indexes(template.name)
                )
            }
        )

    @cached_property
    def _on_members(self) -> set[ExistingNode]:
        related = ((template, index) for template, indexes in self._related.items() for index in indexes)
        return self._standing_on({node for node in related if node[0] in self._members})

    def _add_variants(self, planned: PlannedTemplate) -> None:
        template, count, history = planned.template, planned.count, self._history
        if history.is_excluded(template.name):
            return

        def exists(index: int) -> bool:
            return count.upper is None or index < count.upper

        previous = sorted(filter(exists, history.previous_names(template.name)))
        related = self._related.get(template, set())
        gone = {*filter(exists, history.excluded_indexes(template.name))}
        gone.update(index for index in related if (template, index) in self._taken_out)
        singles = related.union(self._indexes_told_apart(planned, previous))
        for index in sorted(singles - gone):
            is_free = index < count.lower and self._is_free((template, index))
            self._singles[template, index] = self._add_variant(planned, (index,), None, is_free, 1)
        left = None if count.upper is None else count.upper - len(singles | gone)
        if left != 0 and not planned.differs_by_index:
            is_free = not (template in self._members or template in self._others or template.requirements)
            is_free &= left is not None and left <= _MOST_SPREAD_OVER
            kept = [index for index in previous if index not in singles]
            self._add_variant(planned, kept, frozenset(singles | gone), is_free, left)

    def _indexes_told_apart(self, planned: PlannedTemplate, previous: Sequence[int]) -> Iterator[int]:
        compilation, template, count = self._compilation, planned.template, planned.count
        if template in self._named_by_index or compilation.decisive.tells_instances_apart(template):
            planned.differs_by_index = True
            tried = max(count.lower, len(previous)) + compilation.request.spare_indexes
            if count.upper is None or count.upper > tried:
                compilation.truncated.append(planned)
            yield from range(tried if count.upper is None else min(tried, count.upper))
            yield from previous
        elif template.requirements or template in self._others:
            yield from range(count.lower)
        names = compilation.decisive.values | compilation.decisive.filter_words if previous else ()
        yield from (index for index in previous if self._history.stored_values(template.name, index, names))

    def _add_variant(
        self,
        planned: PlannedTemplate,
        indexes: Sequence[int],
        skipped: frozenset[int] | None,
        is_free: bool,
        most: int | None,
    ) -> Variant:
        compilation = self._compilation
        variant = Variant(planned, Form.EXISTING, indexes, skipped)
        if skipped is None and self._history.previous is not None:
            names = compilation.decisive.values | compilation.decisive.filter_words
            variant.stored = self._history.stored_values(planned.name, indexes[0], names)
        self._prices.register(variant)
        rules = planned.count.rules
        assumption = Assumption("count", planned.name, rules[-1].at, "stock") if rules and skipped is not None else None
        compilation.ranges.append(
            InstanceRange(variant.solver_template, (most or 0) if is_free else 0, most, assumption)
        )
        if planned.template.requirements:
            self.without_needs.append(variant)
        return variant
