"""Reads the values that a plan depends on, and says which of them are missing."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.conditions import Column, cell_value, read_column
from tosca_potentials.potentials.matcher import Matcher
from tosca_potentials.values import data
from tosca_potentials.values.data import Dependency, DependencyKind, Value, dependencies_of
from tosca_potentials.values.expressions import Call

NODE_INDEX = data.NODE_INDEX
RELATIONSHIP_INDEX = data.RELATIONSHIP_INDEX

_REASONS = {
    "attribute": "the attribute {}, which has a value only at run time",
    "choice": "where {} leads, which the plan is yet to decide",
    "selection": "which node is selected for {}",
    "function": "the function {}, which only an orchestrator can evaluate",
    "allocation": "how much of {} is free, which the plan is yet to decide",
}


class CannotPlan(Exception):
    def __init__(self, findings: Findings) -> None:
        super().__init__("the service cannot be planned")
        self.findings = findings


def report_unknown(findings: Findings, label: str, at: Span, waits: Iterable[Dependency]) -> None:
    listed = list(waits)
    if inputs := list(dict.fromkeys(wait.name for wait in listed if wait.kind is DependencyKind.INPUT)):
        message = f"cannot plan: {label} depends on the input {quoted_list(inputs)}, which has no value"
        findings.add("cannot-plan", at, message, f"give it with -i {inputs[0]}=VALUE")
    else:
        reason = _REASONS.get(listed[0].kind, "{}, which is not known before the plan is made")
        findings.add("cannot-plan", at, f"cannot plan: {label} depends on {reason.format(repr(listed[0].name))}")


def indexed_values(template: NodeTemplate) -> Iterator[tuple[Values, str]]:
    """The properties, of the node and of its capabilities, that differ by index."""
    for values in (template.properties, *[each.properties for each in template.capabilities.values()]):
        for name in values.computed:
            if NODE_INDEX in dependencies_of(values.resolved.get(name)):
                yield values, name


class ValueReader:
    def __init__(self, analysis: Analysis) -> None:
        self.findings = Findings()
        self._matcher = analysis.matcher
        self._evaluators: dict[Matcher, Evaluator] = {}
        self.evaluator = self._evaluator(analysis.matcher)
        self.evaluator.findings = self.findings

    def _evaluator(self, matcher: Matcher) -> Evaluator:
        return self._evaluators.get(matcher) or self._evaluators.setdefault(matcher, matcher.new_evaluator())

    def evaluator_for(self, template: NodeTemplate) -> Evaluator:
        return self._evaluator(self._matcher.inventory_nodes[template]) if template.existing else self.evaluator

    def property(self, subject: NodeAt | CapabilityAt, name: str) -> Value:
        """With what groups add and, for an existing node, what its attributes override."""
        template = subject.template if isinstance(subject, NodeAt) else subject.node.template
        evaluator = self.evaluator_for(template)
        column = Column("get_property", ("SELF", name), template.at.source)
        return cell_value(read_column(evaluator, column, Call("get_property", (), template.at), subject))

    def is_known(self, value: Value, label: str, at: Span) -> bool:
        """Reports it if it is not."""
        waits = dependencies_of(value)
        if waits and all(wait.kind is not DependencyKind.MISTAKE for wait in waits):
            report_unknown(self.findings, label, at, waits)
        return not waits

    def has_values_at(self, template: NodeTemplate, index: int) -> bool:
        """False past the end of a list that gives each instance its value."""
        trial = self._matcher.new_evaluator()
        for values, name in indexed_values(template):
            trial.read(NodeAt(template, index), values, name)
        return not trial.findings.has_mistakes

    def stop_at_mistakes(self) -> None:
        if self.findings.has_mistakes:
            raise CannotPlan(self.findings)
