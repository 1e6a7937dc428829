"""Answers "why not that one?": who satisfies a requirement, and which test each other candidate fails."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Literal

from attrs import evolve, field, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.catalog import Offer, substitution_clauses
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.misses import CandidateResult, CandidateTester, clause_misses, distance, shortfall
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.potentials.selection import assess_candidate
from tosca_potentials.values.data import Dependency
from tosca_potentials.values.scalars import Amount

DECIDED_BY_TYPE = ("node-type", "capability")


@frozen
class AcceptedCandidate:
    """A candidate that passes every test. In a substitution, `node` is the file of a service template."""

    node: str
    capability: str | None = None
    dependencies: tuple[Dependency, ...] = ()
    penalty: Amount = 0

    @property
    def conditional(self) -> bool:
        return bool(self.dependencies)


@frozen
class RejectedCandidate:
    """A candidate that does not, with its capability that came nearest."""

    node: str
    capability: str | None
    reasons: tuple[Miss, ...]


@frozen
class ExplanationAnswer:
    kind: Literal["requirement", "selection", "substitution"]
    requirement: Requirement | None
    at: Span
    potentials: tuple[AcceptedCandidate, ...]
    misses: tuple[RejectedCandidate, ...]
    """The nearest first, with those that fail alike next to each other."""
    omitted: int = 0
    """How many farther misses the limit leaves out."""


@frozen
class Explanation:
    node: Node
    answers: tuple[ExplanationAnswer, ...]
    target: str | None = None
    """The only candidate that was asked about."""
    limit: int | None = field(default=None, repr=False)

    @property
    def potentials(self) -> tuple[AcceptedCandidate, ...]:
        return tuple(each for answer in self.answers for each in answer.potentials)

    @property
    def misses(self) -> tuple[RejectedCandidate, ...]:
        return tuple(each for answer in self.answers for each in answer.misses)


def group_by_reasons(misfits: Iterable[RejectedCandidate]) -> list[list[RejectedCandidate]]:
    """Those that fail in the same words, together."""
    groups: dict[tuple[str, ...], list[RejectedCandidate]] = {}
    for each in misfits:
        groups.setdefault(tuple([reason.message for reason in each.reasons]), []).append(each)
    return list(groups.values())


class Explainer:
    """`limit` is how many different ways to fail an answer keeps. With `target`, it judges no other candidate."""

    def __init__(self, graph: Graph, limit: int | None, target: Node | None = None) -> None:
        self._graph = graph
        self._limit = limit
        self._target = target
        self._candidates = [each.template for each in ([target] if target else graph.nodes.values())]
        self._by_type: dict[Type, list[NodeTemplate]] = {}
        for candidate in self._candidates:
            self._by_type.setdefault(candidate.type, []).append(candidate)

    def explain(self, node: Node, requirement: Requirement | None) -> Explanation:
        if requirement:
            answers = [self._requirement(requirement)]
        else:
            answers = [self._requirement(each) for each in node.requirements.values() if each.assignments]
            if "select" in node.template.directives:
                answers.append(self._selection(node))
            if not self._target and (node.substitutes or "substitute" in node.template.directives):
                answers.append(self._substitution(node))
        return Explanation(node, tuple(answers), self._target.name if self._target else None, self._limit)

    def sample_misses(self, requirement: Requirement, effort: int) -> tuple[list[list[RejectedCandidate]], bool]:
        """The nearest among about `effort` candidates that are not potentials, and whether those were all."""
        panel, source = _Panel(requirement), requirement.source.template
        matched = {
            node
            for match in requirement.assignments
            for node, _ in (*match.targets, *match.conditional_targets)
            if not (match.excludes_self and node is source)
        }
        kinds = list(islice(self._by_type.values(), effort))
        near = dict.fromkeys(islice((node for node in panel.named if node not in matched), effort))
        far: list[NodeTemplate] = []
        for nodes in kinds:
            if panel.fails_by_type(nodes[0]):
                far += [node for node in nodes[:effort] if node is not source]
            else:
                near |= dict.fromkeys(islice((node for node in nodes if node not in matched), effort + 1 - len(near)))
        judged = dict.fromkeys([*near, *far[:effort]])
        misfits = [_misfit(each) for node in judged for each in panel.judge(node) if each.misses]
        return _ranked(misfits)[: self._limit], len({*judged, *matched, source}) >= len(self._candidates)

    def sample_rejected(self, node: Node, effort: int) -> tuple[list[list[RejectedCandidate]], bool]:
        """As `sample_misses`, for the existing nodes of its type that a `select` template cannot stand for."""
        evaluator, taken = node.matcher.new_evaluator(), {each.node for each in node.candidates or ()}
        others = (each for each in node.matcher.inventory_nodes if each not in taken and each.type.is_a(node.type))
        judgements = [assess_candidate(evaluator, node.template, each)[0] for each in islice(others, effort)]
        return _ranked([_misfit(each) for each in judgements if each.misses])[: self._limit], len(judgements) < effort

    def _requirement(self, requirement: Requirement) -> ExplanationAnswer:
        if not requirement.assignments:
            return ExplanationAnswer("requirement", requirement, requirement.definition.at, (), ())
        panel = _Panel(requirement)
        judgements = [each for candidate in self._candidates for each in panel.judge(candidate)]
        fits = [
            AcceptedCandidate(each.node.name, each.capability.name, each.dependencies)
            for each in judgements
            if each.capability and not each.misses
        ]
        # That the source is of the wrong type to satisfy itself is no news.
        source = None if self._target else requirement.source.template
        misfits = [
            _misfit(each)
            for each in judgements
            if each.misses and not (each.node is source and each.misses[0].test in DECIDED_BY_TYPE)
        ]
        return self._limited(
            ExplanationAnswer(
                "requirement", requirement, requirement.assignments[0].assignment.at, tuple(fits), tuple(misfits)
            )
        )

    def _selection(self, node: Node) -> ExplanationAnswer:
        evaluator, template = node.matcher.new_evaluator(), node.template
        fits, misfits = [], []
        for candidate in self._candidates if node.candidates is not None else ():
            if candidate.existing:
                judgement, penalty = assess_candidate(evaluator, template, candidate)
                if judgement.misses:
                    misfits.append(_misfit(judgement))
                else:
                    fits.append(AcceptedCandidate(candidate.name, None, judgement.dependencies, penalty))
            elif self._target:
                miss = Miss("directive", "is not in the inventory", actual_at=candidate.at, wanted_at=template.at)
                misfits.append(RejectedCandidate(candidate.name, None, (miss,)))
        fits.sort(key=lambda each: each.penalty)
        return self._limited(ExplanationAnswer("selection", None, template.at, tuple(fits), tuple(misfits)))

    def _substitution(self, node: Node) -> ExplanationAnswer:
        fits = tuple(AcceptedCandidate(each.offer.name, None, each.dependencies) for each in node.substitutes)
        misfits = (
            RejectedCandidate(offer.name, None, tuple(_offer_misses(node, offer))) for offer in self._graph.offers
        )
        return self._limited(
            ExplanationAnswer(
                "substitution", None, node.template.at, fits, tuple(each for each in misfits if each.reasons)
            )
        )

    def _limited(self, answer: ExplanationAnswer) -> ExplanationAnswer:
        kept = tuple(each for group in _ranked(answer.misses)[: self._limit] for each in group)
        return evolve(answer, misses=kept, omitted=len(answer.misses) - len(kept))


def _ranked(misfits: Collection[RejectedCandidate]) -> list[list[RejectedCandidate]]:
    return sorted(
        group_by_reasons(misfits), key=lambda group: (distance(group[0].reasons), shortfall(group[0].reasons))
    )


def _misfit(judgement: CandidateResult) -> RejectedCandidate:
    node, capability = judgement.node, judgement.capability
    if judgement.misses[0].test == "capability":
        return RejectedCandidate(node.name, None, (evolve(judgement.misses[0], actual_at=node.at),))
    reasons = tuple([miss if miss.actual_at else evolve(miss, actual_at=node.at) for miss in judgement.misses])
    return RejectedCandidate(node.name, capability.name if capability else None, reasons)


def _offer_misses(node: Node, offer: Offer) -> Iterator[Miss]:
    mappings = offer.mappings
    if node.type.is_a(mappings.node_type):
        clauses = substitution_clauses(mappings)
        for miss in clause_misses(node.matcher.new_evaluator(), "filter", clauses, NodeAt(node.template))[0]:
            yield evolve(miss, message=f"does not take '{node.name}', which {miss.message}")
    else:
        offered, wanted = mappings.node_type.name, node.type.name
        yield Miss("node-type", f"substitutes {offered}, not {wanted}", offered, wanted, mappings.at, node.template.at)


class _Panel:
    """A judge for each assignment of one requirement. A candidate meets only those that could take it."""

    def __init__(self, requirement: Requirement) -> None:
        self._source = requirement.source
        self._open_to_all: list[CandidateTester] = []
        self.named: dict[NodeTemplate, list[CandidateTester]] = {}
        self._by_type: dict[Type, CandidateResult | None] = {}
        judges = []
        names: dict[str, None] = {}
        for match in requirement.assignments:
            judges.append(judge := CandidateTester(self._source.matcher, self._source.template, match.assignment))
            if (target := match.assignment.target) is None:
                self._open_to_all.append(judge)
            else:
                names[target.name] = None
                for node in nodes_of(target):
                    self.named.setdefault(node, []).append(judge)
        self._for_unnamed = self._open_to_all or judges[:1]
        self._not_named = f"is not among the named targets, {quoted_list(names, 4)}" if len(names) > 1 else None

    def fails_by_type(self, node: NodeTemplate) -> CandidateResult | None:
        """What holds for every candidate of its type that no assignment names, if the type alone rules them out."""
        if node.type not in self._by_type:
            first = self._best(node, self._for_unnamed)[0]
            is_far = first.misses and first.misses[0].test in DECIDED_BY_TYPE
            self._by_type[node.type] = evolve(first, misses=first.misses[:1]) if is_far else None
        return self._by_type[node.type]

    def judge(self, node: NodeTemplate) -> list[CandidateResult]:
        """Each capability that is a potential, or else the one that came nearest."""
        source = self._source
        if source.existing and source.graph.nodes[node.name].matcher is not source.matcher:
            miss = Miss("directive", "is not in the source's inventory file", wanted_at=source.template.at)
            return [CandidateResult(node, None, (miss,))]
        if node in self.named:
            return self._best(node, self.named[node] + self._open_to_all)
        if far := self.fails_by_type(node):
            return [evolve(far, node=node)]
        return [self._reworded(each) for each in self._best(node, self._for_unnamed)]

    def _reworded(self, judgement: CandidateResult) -> CandidateResult:
        if not (words := self._not_named):
            return judgement
        misses = (evolve(each, message=words) if each.test == "not-named" else each for each in judgement.misses)
        return evolve(judgement, misses=tuple(misses))

    @staticmethod
    def _best(node: NodeTemplate, judges: list[CandidateTester]) -> list[CandidateResult]:
        judgements = sorted(
            (each for judge in judges for each in judge.node(node)),
            key=lambda each: (each.distance, bool(each.dependencies)),
        )
        passed = {each.capability: each for each in reversed(judgements) if not each.misses}
        return [passed[each] for each in node.capabilities.values() if each in passed] or judgements[:1]
