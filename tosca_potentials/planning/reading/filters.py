"""Judges the filters that read what the plan decides: other relationships, selections and indexes."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt, Wiring
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.planning.reading.design import Design
from tosca_potentials.planning.reading.values import CannotPlan, report_unknown
from tosca_potentials.planning.search.problem import SELECTION, Family, Outgoing, Question, Replica, Tie, Verdict
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import DependencyKind, Pending, dependencies_of
from tosca_potentials.values.expressions import Constant, children


def words_in(expressions: Iterable[Node]) -> Iterator[str]:
    """Any of them may name a requirement or a template that a path goes through."""
    waiting = list(expressions)
    for node in waiting:
        if isinstance(node, Scalar):
            yield node.text
        elif isinstance(node, Constant):
            yield str(node.value)
        else:
            waiting += children(node)


def undecided_values(design: Design) -> Iterator[Node]:
    """The expressions of the properties that depend on the plan, through which a filter may read further."""
    for template in design.counts.families:
        for values in (template.properties, *(each.properties for each in template.capabilities.values())):
            for name in values.computed:
                is_undecided = any(
                    wait.kind in ("choice", "selection") for wait in dependencies_of(values.resolved.get(name))
                )
                if is_undecided and (written := values.expression(name)):
                    yield written


class _Undecided(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class _Fork(NamedTuple):
    """The next thing that a filter reads: a requirement of the instance that it met at this position."""

    position: int
    requirement: str
    branches: dict[Hashable, Verdict | _Fork]


class CoupledFilter:
    """Remembers its verdicts by the kinds that it has read, so that it is evaluated once for each combination."""

    def __init__(self, design: Design, assignment: Assignment, number: int, named: Sequence[Family]) -> None:
        self.named = named
        self._design = design
        self._assignment = assignment
        self._number = number
        self._known: dict[Hashable, Verdict | _Fork] = {}

    def judge(self, tie: Tie, outgoing: Outgoing) -> Verdict | Question:
        if self.named:
            return self._evaluate(tie, outgoing)
        met, branches = [tie.source], self._known
        answers: dict[tuple[Replica, str], Sequence[Tie]] = {}
        key = _meet([tie], met)
        while True:
            if key not in branches:
                found = self._evaluate(tie, lambda *question: answers.get(question))
                branches[key] = (
                    _Fork(met.index(found.replica), found.requirement, {}) if isinstance(found, Question) else found
                )
            step = branches[key]
            if isinstance(step, Verdict):
                return step
            question = Question(met[step.position], step.requirement)
            ties = outgoing(*question)
            if ties is None:
                return question
            answers[question] = ties
            branches, key = step.branches, _meet(ties, met)

    def _evaluate(self, tie: Tie, outgoing: Outgoing) -> Verdict | Question:
        analysis, assignment = self._design.analysis, self._assignment
        wiring = _TieWiring(self._design, outgoing)
        try:
            link = RelationshipAt(
                wiring.node(tie.source), assignment.relationship, assignment, wiring.end(tie), self._number
            )
            evaluator = Evaluator(analysis.service, wiring, Findings(), analysis.context.modules)
            result = passes_filter(evaluator, assignment.filters, link)
        except _Undecided as undecided:
            return undecided.question
        if not isinstance(result, Pending):
            return Verdict.PASSES if result else Verdict.FAILS
        if any(wait.kind is DependencyKind.INPUT for wait in result.waits):
            findings = Findings()
            label = f"the filter of requirement '{tie.demand.name}' of '{tie.source.kind.family.name}'"
            report_unknown(findings, label, assignment.at, result.waits)
            raise CannotPlan(findings)
        return Verdict.CONDITIONAL


def _meet(ties: Sequence[Tie], met: list[Replica]) -> Hashable:
    """What a filter can tell of these ties: where they lead, and which of the targets it has met before."""
    met += [tie.target for tie in ties]
    return tuple([(tie.demand.assignment, tie.port, met.index(tie.target)) for tie in ties])


class _TieWiring(Wiring):
    def __init__(self, design: Design, outgoing: Outgoing) -> None:
        self._design = design
        self._outgoing = outgoing
        self._replicas: dict[NodeAt, Replica] = {}
        self._nodes: dict[Replica, NodeAt] = {}

    def _ties(self, replica: Replica, requirement: str) -> Sequence[Tie]:
        ties = self._outgoing(replica, requirement)
        if ties is None:
            raise _Undecided(Question(replica, requirement))
        return ties

    def _real(self, replica: Replica) -> Replica:
        selection = self._ties(replica, SELECTION) if replica.kind.selects else ()
        return selection[0].target if selection else replica

    def node(self, replica: Replica) -> NodeAt:
        """A selected instance is read as the node that it is."""
        if replica not in self._nodes:
            template = self._design.as_made(replica.kind).template
            if (real := self._real(replica)) is not replica:
                template = evolve(self._design.template(real.kind.family), name=template.name)
            self._nodes[replica] = NodeAt(template, replica.index)
            self._replicas[self._nodes[replica]] = replica
        return self._nodes[replica]

    def end(self, tie: Tie) -> CapabilityAt:
        node = self.node(tie.target)
        return CapabilityAt(node, node.template.capabilities[tie.port.name])

    def instances(self, template: NodeTemplate) -> Sequence[NodeAt] | None:
        family = self._design.counts.families.get(template)
        if family is None or family.has_variants or (span := family.range()).lower != span.upper:
            return None
        indexes = sorted(islice(family.indexes(), span.lower))
        return [self.node(Replica(family.kinds_at(index)[0], index)) for index in indexes]

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        replica = self._replicas.get(node)
        if replica is None:
            return None
        if replica.kind.selects and all(need.name != requirement for need in replica.kind.needs):
            replica = self._real(replica)
        if requirement in self._design.open.get(replica.kind, ()) or self._design.is_unselected(replica.kind):
            return None
        links = []
        for number, tie in enumerate(self._ties(replica, requirement)):
            assignment = (
                self._design.template(replica.kind.family).requirements[requirement].assignments[tie.demand.assignment]
            )
            links.append(RelationshipAt(node, assignment.relationship, assignment, self.end(tie), number))
        return links
