"""Answers "why not that one?": which candidates satisfy a requirement, and which tests the others fail."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from itertools import chain, islice
from typing import Literal

from attrs import evolve, field, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import Capability, NodeTemplate, Policy, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.catalog import Offer, substitution_clauses
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.graph import Graph, Node, Requirement
from tosca_potentials.potentials.misses import CandidateResult, CandidateTester, distance, shortfall
from tosca_potentials.potentials.satisfies import Miss
from tosca_potentials.potentials.selection import assess_candidate
from tosca_potentials.values.data import Dependency
from tosca_potentials.values.picklable import PickledWithDesign
from tosca_potentials.values.scalars import Amount

DECIDED_BY_TYPE = ("node-type", "capability")
"""The tests whose result is the same for all the templates of a node type."""


@frozen
class AcceptedCandidate:
    """A candidate that passes every test. In a substitution, `node` is the file of a service template."""

    node: str
    capability: str | None = None
    dependencies: tuple[Dependency, ...] = ()
    penalty: Amount = 0
    """In a selection, how far it falls short of the wishes."""
    fallback: bool = False
    ruled_out_by: Policy | None = None

    @property
    def conditional(self) -> bool:
        return bool(self.dependencies)


@frozen
class RejectedCandidate:
    """A candidate that fails some test, with its capability that came nearest."""

    node: str
    capability: str | None
    reasons: tuple[Miss, ...]


@frozen
class ExplanationAnswer:
    """The accepted and rejected candidates of one requirement, selection or substitution."""

    kind: Literal["requirement", "selection", "substitution"]
    requirement: Requirement | None
    at: Span
    potentials: tuple[AcceptedCandidate, ...]
    misses: tuple[RejectedCandidate, ...]
    """The nearest first, with those that fail alike next to each other."""
    omitted: int = 0
    """How many farther misses the limit leaves out."""


@frozen
class Explanation(PickledWithDesign):
    """The answers to the questions that one node asks."""

    node: Node
    answers: tuple[ExplanationAnswer, ...]
    target: str | None = None
    """The only candidate that was asked about."""
    limit: int | None = field(default=None, repr=False)

    @property
    def potentials(self) -> tuple[AcceptedCandidate, ...]:
        return tuple(candidate for answer in self.answers for candidate in answer.potentials)

    @property
    def misses(self) -> tuple[RejectedCandidate, ...]:
        return tuple(candidate for answer in self.answers for candidate in answer.misses)


def group_by_reasons(candidates: Iterable[RejectedCandidate]) -> list[list[RejectedCandidate]]:
    """Groups the candidates that fail in the same words."""
    groups: dict[tuple[str, ...], list[RejectedCandidate]] = {}
    for candidate in candidates:
        groups.setdefault(tuple([reason.message for reason in candidate.reasons]), []).append(candidate)
    return list(groups.values())


class Explainer:
    """Explains the nodes of one graph.

    An answer keeps `limit` different ways to fail. With `target`, no other candidate is tested.
    """

    def __init__(self, graph: Graph, limit: int | None, target: Node | None = None) -> None:
        self._graph = graph
        self._limit = limit
        self._target = target
        self._candidates = [target.template] if target else [node.template for node in graph.nodes.values()]

    def explain(self, node: Node, requirement: Requirement | None) -> Explanation:
        """Explains one requirement or, with None, every question that the node asks."""
        if requirement:
            answers = [self._requirement(requirement)]
        else:
            answers = [self._requirement(assigned) for assigned in node.requirements.values() if assigned.assignments]
            if "select" in node.template.directives:
                answers.append(self._selection(node))
            if not self._target and (node.substitutes or "substitute" in node.template.directives):
                answers.append(self._substitution(node))
        return Explanation(node, tuple(answers), self._target.name if self._target else None, self._limit)

    def sample_misses(self, requirement: Requirement, effort: int) -> tuple[list[list[RejectedCandidate]], bool]:
        """Tests about `effort` candidates that are not potentials. Returns the nearest, and whether none was left out."""
        tester, source = RequirementTester(requirement), requirement.source.template
        matched = {potential.node.template for potential in requirement.potentials}
        likely = dict.fromkeys(islice((node for node in tester.named_nodes if node not in matched), effort))
        unlikely: list[NodeTemplate] = []
        for nodes in islice(self._candidates_by_type.values(), effort):
            if tester.miss_of_type(nodes[0]):
                unlikely += [node for node in islice(nodes, effort) if node is not source]
            else:
                unmatched = (node for node in nodes if node not in matched)
                likely |= dict.fromkeys(islice(unmatched, effort + 1 - len(likely)))
        tested = dict.fromkeys([*likely, *islice(unlikely, effort)])
        rejected = [_rejected(result) for node in tested for result in tester.test(node) if result.misses]
        return self._nearest_groups(rejected), len({*tested, *matched, source}) >= len(self._candidates)

    def sample_rejected(self, node: Node, effort: int) -> tuple[list[list[RejectedCandidate]], bool]:
        """Does as `sample_misses` for the existing nodes of its type that a `select` template cannot stand for."""
        evaluator = node.matcher.filter_evaluator()
        accepted = {candidate.node for candidate in node.candidates or ()}
        others = (other for other in node.matcher.inventory_nodes if other not in accepted)
        tested = list(islice((other for other in others if other.type.is_a(node.type)), effort))
        rejected = []
        for other in tested:
            result, _ = assess_candidate(evaluator, node.template, other)
            if result.misses:
                rejected.append(_rejected(result))
        return self._nearest_groups(rejected), len(tested) < effort

    @cached_property
    def _candidates_by_type(self) -> dict[Type, list[NodeTemplate]]:
        by_type: dict[Type, list[NodeTemplate]] = {}
        for candidate in self._candidates:
            by_type.setdefault(candidate.type, []).append(candidate)
        return by_type

    def _requirement(self, requirement: Requirement) -> ExplanationAnswer:
        if not requirement.assignments:
            return ExplanationAnswer("requirement", requirement, requirement.definition.at, (), ())
        tester, source = RequirementTester(requirement), requirement.source.template
        potentials = {
            (potential.node.template, potential.capability): potential for potential in requirement.potentials
        }
        accepted, rejected = [], []
        for candidate in self._candidates:
            for result in tester.test(candidate):
                if result.capability and not result.misses:
                    entry = AcceptedCandidate(candidate.name, result.capability.name, result.dependencies)
                    if potential := potentials.get((candidate, result.capability)):
                        entry = evolve(entry, fallback=potential.fallback, ruled_out_by=potential.ruled_out_by)
                    accepted.append(entry)
                # It goes without saying that the source is of the wrong type to satisfy itself.
                elif self._target or candidate is not source or result.misses[0].test not in DECIDED_BY_TYPE:
                    rejected.append(_rejected(result))
        at = requirement.assignments[0].assignment.at
        return self._limited(ExplanationAnswer("requirement", requirement, at, tuple(accepted), tuple(rejected)))

    def _selection(self, node: Node) -> ExplanationAnswer:
        template = node.template
        if node.candidates is None:
            return ExplanationAnswer("selection", None, template.at, (), ())
        evaluator = node.matcher.filter_evaluator()
        accepted, rejected = [], []
        for candidate in self._candidates:
            if candidate.existing:
                result, penalty = assess_candidate(evaluator, template, candidate)
                if result.misses:
                    rejected.append(_rejected(result))
                else:
                    accepted.append(AcceptedCandidate(candidate.name, None, result.dependencies, penalty))
            elif self._target:
                miss = Miss("directive", "is not in the inventory", actual_at=candidate.at, wanted_at=template.at)
                rejected.append(RejectedCandidate(candidate.name, None, (miss,)))
        accepted.sort(key=lambda candidate: candidate.penalty)
        return self._limited(ExplanationAnswer("selection", None, template.at, tuple(accepted), tuple(rejected)))

    def _substitution(self, node: Node) -> ExplanationAnswer:
        accepted = [AcceptedCandidate(fit.offer.name, None, fit.dependencies) for fit in node.substitutes]
        rejected = []
        for offer in self._graph.offers:
            if misses := _offer_misses(node, offer):
                rejected.append(RejectedCandidate(offer.name, None, misses))
        return self._limited(
            ExplanationAnswer("substitution", None, node.template.at, tuple(accepted), tuple(rejected))
        )

    def _limited(self, answer: ExplanationAnswer) -> ExplanationAnswer:
        kept = tuple(chain.from_iterable(self._nearest_groups(answer.misses)))
        return evolve(answer, misses=kept, omitted=len(answer.misses) - len(kept))

    def _nearest_groups(self, rejected: Iterable[RejectedCandidate]) -> list[list[RejectedCandidate]]:
        groups = group_by_reasons(rejected)
        groups.sort(key=lambda group: (distance(group[0].reasons), shortfall(group[0].reasons)))
        return groups[: self._limit]


def _rejected(result: CandidateResult) -> RejectedCandidate:
    """Turns a failed test into a record. A reason with no place of its own points at the candidate."""
    node, first = result.node, result.misses[0]
    if first.test == "capability":
        return RejectedCandidate(node.name, None, (evolve(first, actual_at=node.at),))
    reasons = tuple([miss if miss.actual_at else evolve(miss, actual_at=node.at) for miss in result.misses])
    return RejectedCandidate(node.name, result.capability.name if result.capability else None, reasons)


def _offer_misses(node: Node, offer: Offer) -> tuple[Miss, ...]:
    """Returns the reasons why an offer does not fit a node."""
    mappings = offer.mappings
    if not node.type.is_a(mappings.node_type):
        offered, wanted = mappings.node_type.name, node.type.name
        message = f"substitutes {offered}, not {wanted}"
        return (Miss("node-type", message, offered, wanted, mappings.at, node.template.at),)
    evaluator = node.matcher.filter_evaluator()
    misses, _ = clause_misses(evaluator, "filter", substitution_clauses(mappings), NodeAt(node.template))
    return tuple(evolve(miss, message=f"does not take '{node.name}', which {miss.message}") for miss in misses)


class RequirementTester:
    """Tests candidates for all the assignments of one requirement. Each meets only the assignments that could take it."""

    def __init__(self, requirement: Requirement) -> None:
        source = self._source = requirement.source
        testers = []
        target_names: dict[str, None] = {}
        self._testers_of_any_node: list[CandidateTester] = []
        self.named_nodes: dict[NodeTemplate, list[CandidateTester]] = {}
        """The templates that some assignments name, with the testers of those assignments."""
        for match in requirement.assignments:
            tester, target = CandidateTester(source.matcher, source.template, match.assignment), match.assignment.target
            testers.append(tester)
            if target is None:
                self._testers_of_any_node.append(tester)
            else:
                target_names[target.name] = None
                for node in nodes_of(target):
                    self.named_nodes.setdefault(node, []).append(tester)
        self._testers_of_unnamed_nodes = self._testers_of_any_node or list(islice(testers, 1))
        self._target_names = list(target_names)
        self._misses_of_type: dict[Type, CandidateResult | None] = {}

    def miss_of_type(self, node: NodeTemplate) -> CandidateResult | None:
        """Returns the result that holds for all unnamed nodes of this one's type, if the type alone rules them out."""
        if node.type not in self._misses_of_type:
            result, *_ = _best_results(node, self._testers_of_unnamed_nodes)
            if result.misses and result.misses[0].test in DECIDED_BY_TYPE:
                self._misses_of_type[node.type] = evolve(result, misses=(result.misses[0],))
            else:
                self._misses_of_type[node.type] = None
        return self._misses_of_type[node.type]

    def test(self, node: NodeTemplate) -> list[CandidateResult]:
        """Returns each capability of a node that is a potential, or else the one that came nearest."""
        source = self._source
        if source.existing and node.service is not source.template.service:
            miss = Miss("directive", "is not in the source's inventory file", wanted_at=source.template.at)
            return [CandidateResult(node, None, (miss,))]
        if node in self.named_nodes:
            return _best_results(node, self.named_nodes[node] + self._testers_of_any_node)
        if result := self.miss_of_type(node):
            return [evolve(result, node=node)]
        return [self._naming_all_targets(result) for result in _best_results(node, self._testers_of_unnamed_nodes)]

    def _naming_all_targets(self, result: CandidateResult) -> CandidateResult:
        """Rewords "is not the named target" where the assignments name several."""
        if len(self._target_names) <= 1:
            return result
        message = f"is not among the named targets, {quoted_list(self._target_names, 4)}"
        misses = [evolve(miss, message=message) if miss.test == "not-named" else miss for miss in result.misses]
        return evolve(result, misses=tuple(misses))


def _best_results(node: NodeTemplate, testers: list[CandidateTester]) -> list[CandidateResult]:
    """Returns the best result of each capability that passes for some tester, or else the one nearest miss."""
    results = [result for tester in testers for result in tester.node(node)]
    results.sort(key=lambda result: (result.distance, bool(result.dependencies)))
    passed: dict[Capability | None, CandidateResult] = {}
    for result in results:
        if not result.misses:
            passed.setdefault(result.capability, result)
    return [passed[capability] for capability in node.capabilities.values() if capability in passed] or [results[0]]
