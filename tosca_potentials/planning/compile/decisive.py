"""Finds the values and requirements that can make a difference to a plan. Instances are told apart only by those."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.planning.compile.values import waits_for
from tosca_potentials.policies.rules import Budget, Cost, DomainRule, Prefer, Reserve
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.topology.numbering import differs_by_index
from tosca_potentials.values.data import DECIDED_BY_A_PLAN, NODE_INDEX, DependencyKind, dependencies_of
from tosca_potentials.values.expressions import Constant, calls_in, children


def reads_the_plan(match: Match) -> bool:
    """Whether an assignment's filter reads something that only a plan can tell."""
    return bool(match.assignment.filters) and waits_for(match.dependencies, *DECIDED_BY_A_PLAN)


def words_in(expressions: Iterable[Node]) -> Iterator[str]:
    """Yields every word of some expressions. Any of them may name a value, or a requirement or template on a path."""
    waiting = list(expressions)
    for node in waiting:
        if isinstance(node, Scalar):
            yield node.text
        elif isinstance(node, Constant):
            yield str(node.value)
        else:
            waiting += children(node)


def computed_values(template: NodeTemplate) -> Iterator[tuple[Values, str]]:
    """Yields the properties and attributes of a node and its capabilities that are given by functions."""
    holders: list[NodeTemplate | Capability] = [template, *template.capabilities.values()]
    for holder in holders:
        for values in (holder.properties, holder.attributes):
            for name in values.computed:
                yield values, name


def indexed_values(template: NodeTemplate) -> list[tuple[Values, str]]:
    """Returns those that differ by index."""
    return [
        (values, name)
        for values, name in computed_values(template)
        if NODE_INDEX in dependencies_of(values.resolved.get(name))
    ]


@frozen
class JudgedFilters:
    """Says which filters are judged while planning, because a plan knows more than the design."""

    has_stored_values: bool
    has_selections: bool
    """An attribute that a selecting template leaves open may be stated by the node that it selects."""
    mapped_attributes: frozenset[str]
    """The names of those that an offer may give to the instance that it substitutes."""

    def include(self, match: Match) -> bool:
        assignment = match.assignment
        return bool(assignment.filters) and (
            reads_the_plan(match)
            or (self.has_stored_values and reads_attributes(assignment))
            or (waits_for(match.dependencies, DependencyKind.ATTRIBUTE) and self._may_know_attributes_of(assignment))
        )

    def _may_know_attributes_of(self, assignment: Assignment) -> bool:
        return self.has_selections or not self.mapped_attributes.isdisjoint(words_in(assignment.filters))


@frozen
class Decisive:
    """Names, from all the files that a plan may use."""

    allocated: Sequence[str]
    """The properties of capabilities that some assignment takes a share of."""
    values: frozenset[str]
    """Those, and what rules read."""
    filter_words: frozenset[str]
    """The words of the filters that are judged while planning, and of the values that these may read."""
    indirect_words: Sequence[str]
    """Those of the values alone."""
    followed: frozenset[str]
    """The requirements that some rule's `via` names."""
    judged_filters: JudgedFilters

    def tells_instances_apart(self, template: NodeTemplate) -> bool:
        """Whether a value that differs by index can matter."""
        return any(bool(self.filter_words) or name in self.values for _, name in indexed_values(template))


def find_decisive(analyses: Sequence[Analysis], has_stored_values: bool, mapped_attributes: frozenset[str]) -> Decisive:
    allocated: dict[str, None] = {}
    values = {"traits"}
    followed: set[str] = set()
    filters: list[Node] = []
    templates = (template for analysis in analyses for template in analysis.service.nodes.values())
    judged = JudgedFilters(
        has_stored_values, any("select" in template.directives for template in templates), mapped_attributes
    )
    for analysis in analyses:
        for assignment, match in analysis.matcher.matches.items():
            if assignment.tests_values:
                allocated.update(dict.fromkeys(assignment.allocation))
                if match.open or judged.include(match):
                    filters += assignment.filters
        for rule in analysis.rules.enforced:
            if isinstance(rule, Cost | Budget):
                values.update(_steps(rule.property))
            elif isinstance(rule, DomainRule):
                values.update(_steps(rule.domain.property))
                followed.update(rule.domain.via or ())
            elif isinstance(rule, Prefer | Reserve):
                followed.update(rule.via or ())
    undecided = [expression for analysis in analyses for expression in _undecided_values(analysis)] if filters else []
    if not mapped_attributes.isdisjoint(words_in(filters)):
        undecided += [expression for analysis in analyses for expression in _outputs_of_an_offer(analysis)]
    indirect = list(dict.fromkeys(words_in(undecided)))
    filter_words = frozenset(words_in(filters)).union(indirect)
    return Decisive(
        list(allocated), frozenset(values.union(allocated)), filter_words, indirect, frozenset(followed), judged
    )


def reads_attributes(assignment: Assignment) -> bool:
    return any(call.name == "get_attribute" for expression in assignment.filters for call in calls_in(expression))


def _steps(path: str | None) -> list[str]:
    return [] if path is None else [path, *path.split(".")]


def _undecided_values(analysis: Analysis) -> Iterator[Node]:
    """Yields the expressions of the values that depend on the plan, through which a filter may read further."""
    for template in analysis.service.nodes.values():
        for values, name in computed_values(template):
            dependencies = dependencies_of(values.resolved.get(name))
            if waits_for(dependencies, DependencyKind.CHOICE, DependencyKind.SELECTION) and (
                written := values.expression(name)
            ):
                yield written


def _outputs_of_an_offer(analysis: Analysis) -> Iterator[Node]:
    """Yields the expressions that may give attributes to a substituted node."""
    outputs = analysis.service.outputs
    if analysis.service.substitution is not None:
        yield from filter(None, map(outputs.expression, outputs.computed))


def told_apart_by_assignments(analysis: Analysis) -> set[NodeTemplate]:
    """Returns the templates whose assignments differ by index, and those that an assignment names by index."""
    templates: set[NodeTemplate] = set()
    evaluator = analysis.matcher.new_evaluator()
    for template in analysis.service.nodes.values():
        for assignment in template.assignments:
            match = analysis.matcher.matches[assignment]
            if assignment.index is not None:
                templates.update(
                    target.node for targets in (match.targets, match.conditional_targets) for target in targets
                )
            if _differs_by_source(evaluator, template, match):
                templates.add(template)
    return templates


def _differs_by_source(evaluator: Evaluator, source: NodeTemplate, match: Match) -> bool:
    """Whether an assignment's count, filter, index or allocation depends on the index of its source."""
    assignment = match.assignment
    if NODE_INDEX in dependencies_of(assignment.count):
        return True
    # The index that a match waits for may also be the target's.
    if NODE_INDEX in match.dependencies and differs_by_index(source):
        return True
    if match.dependencies and any(
        call.name == "node_index" for clause in assignment.filters for call in calls_in(clause)
    ):
        return True
    for written in (assignment.index, *assignment.allocation.values()):
        if written and type(written) is not Scalar:
            relationship = RelationshipAt(NodeAt(source), assignment.relationship, assignment)
            if NODE_INDEX in dependencies_of(evaluator.evaluate(written, relationship)):
                return True
    return False
