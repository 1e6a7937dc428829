"""Finds the existing nodes that each `select` template may stand for (TOSCA 2.0 §7.2.1)."""

from __future__ import annotations

from itertools import islice

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies.properties import ambiguity_of, declarations_of
from tosca_potentials.potentials.bit_sets import positions_of
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.conditions import Condition
from tosca_potentials.potentials.filter_index import FilterIndex
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.misses import CandidateResult, miss_notes, nearest
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.potentials.wishes import Wish, weigh_wishes, wishes_of
from tosca_potentials.values.data import Dependency
from tosca_potentials.values.scalars import Amount

_MOST_CANDIDATES_EXPLAINED = 200


@frozen
class Candidate:
    """An existing node that a `select` template may stand for."""

    node: NodeTemplate
    penalty: Amount
    """How far it falls short of the template's wishes."""
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, it is conditional."""


def assess_candidate(
    evaluator: Evaluator, template: NodeTemplate, node: NodeTemplate, index: int | None = None
) -> tuple[CandidateResult, Amount]:
    """Tests one existing node, or the instance of it with `index`, for a `select` template.

    Returns the result, and the penalty of the wishes. The evaluator is the matcher's `filter_evaluator`.
    """
    if not node.type.is_a(template.type):
        actual, wanted = node.type.name, template.type.name
        miss = Miss("node-type", f"is of type {actual}, not {wanted}", actual, wanted, node.at, template.at)
        return CandidateResult(node, None, (miss,)), 0
    filter_misses, filter_dependencies = clause_misses(evaluator, "filter", template.filters, NodeAt(node, index))
    penalty, wish_misses, wish_dependencies = weigh_wishes(evaluator, wishes_of(template), node, index)
    return CandidateResult(node, None, (*filter_misses, *wish_misses), filter_dependencies + wish_dependencies), penalty


class CandidateFinder:
    """Finds the candidates of the `select` templates of one service. Templates that ask the same share an answer."""

    def __init__(self, matcher: Matcher, findings: Findings, allow_dangling: bool) -> None:
        self._matcher = matcher
        self._findings = findings
        self._allow_dangling = allow_dangling
        self._evaluator = matcher.filter_evaluator()
        self._by_type: dict[Type, tuple[list[NodeTemplate], FilterIndex]] = {}
        self._answers: dict[tuple[Type, Condition, tuple[Wish, ...]], tuple[Candidate, ...] | None] = {}

    def find_all(self) -> dict[NodeTemplate, tuple[Candidate, ...]]:
        """Returns the candidates of each template that selects from the inventory, and checks the other filters."""
        service = self._matcher.service
        given_from_outside = service.substitution.selected_templates if service.substitution else set()
        has_inventory = self._matcher.inventory is not None
        selections = {}
        for template in service.nodes.values():
            if has_inventory and "select" in template.directives and template not in given_from_outside:
                candidates = self._candidates(template)
                selections[template] = candidates or ()
                if candidates == () and not template.may_be_created:
                    self._report_no_candidate(template)
            elif template.filter is not None:
                condition = self._matcher.condition(template.filters, None)
                self._matcher.apply_filter(FilterIndex([NodeAt(template)]), condition, template.filter.at)
        return selections

    def _existing_of_type(self, node_type: Type) -> tuple[list[NodeTemplate], FilterIndex]:
        if node_type not in self._by_type:
            nodes = [node for node in self._matcher.inventory_nodes if node.type.is_a(node_type)]
            self._by_type[node_type] = nodes, FilterIndex([NodeAt(node) for node in nodes])
        return self._by_type[node_type]

    def _candidates(self, template: NodeTemplate) -> tuple[Candidate, ...] | None:
        """Returns the candidates of a template, or None after reporting a mistake in its filter or wishes."""
        condition, wishes = self._matcher.condition(template.filters, None), tuple(wishes_of(template))
        question = template.type, condition, wishes
        if question not in self._answers:
            self._answers[question] = self._answer(template, condition, wishes)
        return self._answers[question]

    def _answer(
        self, template: NodeTemplate, condition: Condition, wishes: tuple[Wish, ...]
    ) -> tuple[Candidate, ...] | None:
        nodes, index = self._existing_of_type(template.type)
        result = self._matcher.apply_filter(index, condition, template.filter.at if template.filter else template.at)
        if result is None or not self._check_wishes(template, wishes, nodes):
            return None
        undecided = set(positions_of(result.undecided))
        candidates = []
        for position in positions_of(result.passed | result.undecided):
            penalty, misses, dependencies = weigh_wishes(self._evaluator, wishes, nodes[position])
            if position in undecided:
                dependencies += result.dependencies
            if not misses:
                candidates.append(Candidate(nodes[position], penalty, dependencies))
        return tuple(candidates)

    def _check_wishes(self, template: NodeTemplate, wishes: tuple[Wish, ...], nodes: list[NodeTemplate]) -> bool:
        """Reports a wish whose `matches` is ambiguous on a candidate, or declared by none. Returns True if none is."""
        for wish in wishes:
            for node in nodes:
                if ambiguity := ambiguity_of(node, wish.matches):
                    self._findings.add("ambiguous-lookup", wish.at, f"the wish '{wish.name}' is ambiguous: {ambiguity}")
                    return False
            if nodes and not any(declarations_of(node, wish.matches) for node in (template, *nodes)):
                message = (
                    f"the wish '{wish.name}' matches '{wish.matches}', which no node of type {template.type.name} has"
                )
                names = JoinedNames(template.properties.definitions, template.attributes.definitions)
                self._findings.unknown("unknown-property", wish.at, message, wish.matches, names)
                return False
        return True

    def _report_no_candidate(self, template: NodeTemplate) -> None:
        if InstanceCounts().of(template).upper == 0:
            return
        nodes, _ = self._existing_of_type(template.type)
        results = []
        for node in islice(nodes, _MOST_CANDIDATES_EXPLAINED):
            result, _ = assess_candidate(self._evaluator, template, node)
            results.append(result)
        notes = miss_notes(nearest(results)) or [f"the inventory has no node of type {template.type.name}"]
        message = f"no existing node can be selected for '{template.name}'"
        excused = self._allow_dangling
        self._findings.keep(Finding("unsatisfied-selection", template.at, message, tuple(notes), excused=excused))
