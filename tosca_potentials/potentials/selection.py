"""Which existing nodes a `select` template may stand for, and how well each meets its wishes."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.bit_sets import positions_of
from tosca_potentials.potentials.conditions import Binder, Column, cell_value, read_column
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.potentials.misses import CandidateResult, clause_misses, miss_notes, nearest
from tosca_potentials.potentials.pools import FilterIndex
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.source.tree import Node
from tosca_potentials.values.comparison import Incomparable, ordered, same
from tosca_potentials.values.data import UNSET, Dependency, Value, dependencies_of, describe
from tosca_potentials.values.expressions import Call
from tosca_potentials.values.narrowing import (
    as_integer,
    as_map,
    as_number,
)
from tosca_potentials.values.scalars import Amount, exact


@frozen
class Candidate:
    node: NodeTemplate
    penalty: Amount
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, it is conditional."""


class Wish(NamedTuple):
    name: str
    matches: str
    """The candidate's attribute or property."""
    wanted: Value
    penalty: Callable[[Value, Value], Amount | None]
    """Of the wanted and the actual value. None rules the candidate out."""
    written: Node


def _ranked(ranks: Value, actual: Value) -> Amount | None:
    return (
        None
        if actual is UNSET
        else next((as_integer(rank) - 1 for value, rank in as_map(ranks).items() if same(actual, value)), None)
    )


def _reaches(actual: Value, minimum: Value) -> bool:
    try:
        return minimum is None or (actual is not UNSET and ordered("greater_or_equal", actual, minimum))
    except Incomparable:
        return False


def _at_least(minimums: Value, actual: Value) -> Amount | None:
    return (
        int(not _reaches(actual, as_map(minimums).get("preferred_min")))
        if _reaches(actual, as_map(minimums).get("acceptable_min"))
        else None
    )


def _features(degrees: Value, actual: Value) -> Amount | None:
    present = actual if isinstance(actual, tuple | dict) else () if actual is UNSET else (actual,)
    missing = [
        exact(as_number(degree))
        for feature, degree in as_map(degrees).items()
        if not any(same(each, feature) for each in present)
    ]
    return None if 1 in missing else sum(missing)


_PENALTIES = {"Ranked": _ranked, "AtLeast": _at_least, "SizeAtLeast": _at_least, "Features": _features}


def wishes_of(node: NodeTemplate) -> list[Wish]:
    wishes = []
    for name, wanted in node.properties.items():
        definition, written = node.properties.definitions[name], node.properties.expression(name)
        matches, of_type = definition.metadata.get("matches"), definition.schema.type
        if isinstance(matches, str) and isinstance(of_type, Type) and written is not None:
            kinds = [penalty for kind, penalty in _PENALTIES.items() if of_type.is_standard(f"potentials/{kind}")]
            wishes += [Wish(name, matches, wanted, penalty, written) for penalty in kinds]
    return wishes


def assess_candidate(
    evaluator: Evaluator, template: NodeTemplate, node: NodeTemplate
) -> tuple[CandidateResult, Amount]:
    """One existing node, with the penalty of its wishes."""
    if not node.type.is_a(template.type):
        miss = Miss(
            "node-type",
            f"is of type {node.type.name}, not {template.type.name}",
            node.type.name,
            template.type.name,
            node.at,
            template.at,
        )
        return CandidateResult(node, None, (miss,)), 0
    misses, waits = clause_misses(evaluator, "filter", [template.filter] if template.filter else [], NodeAt(node))
    penalty, failed, waiting = _weigh(evaluator, wishes_of(template), node)
    return CandidateResult(node, None, (*misses, *failed), waits + waiting), penalty


def _weigh(
    evaluator: Evaluator, wishes: list[Wish], node: NodeTemplate
) -> tuple[Amount, list[Miss], tuple[Dependency, ...]]:
    total: Amount = 0
    misses = []
    waits: tuple[Dependency, ...] = ()
    for wish in wishes:
        at = wish.written.key_at
        actual = cell_value(
            read_column(
                evaluator,
                Column("get_attribute", ("SELF", wish.matches), at.source),
                Call("get_attribute", (), at),
                NodeAt(node),
            )
        )
        if waiting := dependencies_of((wish.wanted, actual)):
            waits += waiting
        elif (penalty := wish.penalty(wish.wanted, actual)) is not None:
            total += penalty
        else:
            fact = f"has no value for {wish.matches}" if actual is UNSET else f"has {wish.matches} {describe(actual)}"
            written = node.attributes.expression(wish.matches) or node.properties.expression(wish.matches)
            message = f"{fact}; the wish '{wish.name}' asks for {describe(wish.wanted, 120)} ({where(at)})"
            misses.append(
                Miss(
                    "wish",
                    message,
                    None if actual is UNSET else actual,
                    wish.wanted,
                    written.at if written else node.at,
                    at,
                )
            )
    return total, misses, waits


class Selector:
    def __init__(self, matcher: Matcher, findings: Findings, allow_dangling: bool) -> None:
        self._matcher = matcher
        self._findings = findings
        self._allow_dangling = allow_dangling
        self._sieves: dict[Type, tuple[list[NodeTemplate], FilterIndex]] = {}
        self._answers: dict[Hashable, tuple[Candidate, ...] | None] = {}

    def select_all(self) -> dict[NodeTemplate, tuple[Candidate, ...]]:
        """Without an inventory there is nothing to select from, and only the filters are checked."""
        substitution = self._matcher.service.substitution
        mapped = {
            node
            for mapping in (substitution.requirements if substitution else ())
            for node, name in mapping.targets
            if name is None
        }
        selections = {}
        for template in self._matcher.service.nodes.values():
            if "select" in template.directives and self._matcher.inventory is not None and template not in mapped:
                candidates = self._candidates(template)
                selections[template] = candidates or ()
                if candidates == () and set(template.directives) == {"select"}:
                    self._report(template)
            elif template.filter is not None:
                condition = Binder(self._matcher.evaluator, None, self._matcher.calls).bind(template.filter)
                self._matcher.checker.sift(
                    FilterIndex([NodeAt(template)]),
                    condition,
                    self._matcher.evaluator,
                    self._matcher.calls,
                    template.filter.at,
                )
        return selections

    def _candidates(self, template: NodeTemplate) -> tuple[Candidate, ...] | None:
        matcher, wishes = self._matcher, wishes_of(template)
        if template.type not in self._sieves:
            nodes = [node for node in matcher.inventory_nodes if node.type.is_a(template.type)]
            self._sieves[template.type] = nodes, FilterIndex([NodeAt(node) for node in nodes])
        nodes, sieve = self._sieves[template.type]
        condition = Binder(matcher.evaluator, None, matcher.calls).bind_all(
            [template.filter] if template.filter else []
        )
        question = template.type, condition, tuple(wish[:4] for wish in wishes)
        if question not in self._answers:
            outcome = matcher.checker.sift(
                sieve,
                condition,
                matcher.evaluator,
                matcher.calls,
                template.filter.at if template.filter else template.at,
            )
            candidates = []
            for position in positions_of(outcome.passed | outcome.unknown) if outcome else ():
                assert outcome is not None
                penalty, misses, waits = _weigh(matcher.evaluator, wishes, nodes[position])
                if not misses:
                    is_unknown = outcome.unknown and outcome.unknown >> position & 1
                    candidates.append(
                        Candidate(nodes[position], penalty, waits + (outcome.waits if is_unknown else ()))
                    )
            self._answers[question] = tuple(candidates) if outcome else None
        return self._answers[question]

    def _report(self, template: NodeTemplate) -> None:
        evaluator = self._matcher.new_evaluator()
        judgements = nearest(
            assess_candidate(evaluator, template, node)[0] for node in self._sieves[template.type][0][:200]
        )
        notes = tuple(miss_notes(judgements)) or (f"the inventory has no node of type {template.type.name}",)
        message = f"no existing node can be selected for '{template.name}'"
        self._findings.keep(Finding("unsatisfied-selection", template.at, message, notes, excused=self._allow_dangling))
