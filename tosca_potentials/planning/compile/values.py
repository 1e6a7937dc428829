"""Reads the values that a plan depends on, and says which of them are missing."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    PossibleTargets,
    RelationshipAt,
    Subject,
    Wiring,
)
from tosca_potentials.model.templates.entities import Capability, NodeTemplate
from tosca_potentials.planning.compile.variants import Form, Variant
from tosca_potentials.policies.properties import PropertyDeclaration, read_declared, read_property
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.values.data import Dependency, DependencyKind, Value, dependencies_of
from tosca_potentials.values.scalars import Amount

_REASONS = {
    DependencyKind.ATTRIBUTE: "the attribute {}, which has a value only at run time",
    DependencyKind.CHOICE: "where {} leads, which the plan is yet to decide",
    DependencyKind.SELECTION: "which node is selected for {}",
    DependencyKind.FUNCTION: "the function {}, which only an orchestrator can evaluate",
    DependencyKind.ALLOCATION: "how much of {} is free, which the plan is yet to decide",
}


class CannotPlan(Exception):
    """The design lacks something that a plan needs. `findings` says what."""

    def __init__(self, findings: Findings) -> None:
        super().__init__("the service cannot be planned")
        self.findings = findings


def report_unknown(findings: Findings, label: str, at: Span, dependencies: Iterable[Dependency]) -> None:
    """Reports that what `label` names cannot be planned, because it waits for these."""
    listed = list(dependencies)
    inputs = list(dict.fromkeys(waited.name for waited in listed if waited.kind is DependencyKind.INPUT))
    if inputs:
        message = f"cannot plan: {label} depends on the input {quoted_list(inputs)}, which has no value"
        findings.add("cannot-plan", at, message, f"give it with -i {inputs[0]}=VALUE")
    else:
        reason = _REASONS.get(listed[0].kind, "{}, which is not known before the plan is made")
        findings.add("cannot-plan", at, f"cannot plan: {label} depends on {reason.format(repr(listed[0].name))}")


def waits_for(dependencies: Iterable[Dependency], *kinds: DependencyKind) -> bool:
    return any(dependency.kind in kinds for dependency in dependencies)


class StoredWiring(Wiring):
    """Another wiring, with the attributes that the previous plan stores for a variant laid over it."""

    def __init__(self, design: Wiring) -> None:
        self._design = design

    def variant_of(self, node: NodeAt) -> Variant | None:
        return node.instance if isinstance(node.instance, Variant) else None

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        return self._design.outgoing(node, requirement)

    def choice(self, link: RelationshipAt) -> PossibleTargets:
        return self._design.choice(link)

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        return self._design.allocated(capability, name)

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        node = subject.node if isinstance(subject, CapabilityAt) else subject
        variant = self.variant_of(node) if isinstance(node, NodeAt) else None
        state = self._unstored_state(subject, variant)
        if variant is None or variant.stored is None:
            return state
        stored = variant.stored.get(subject.capability.name if isinstance(subject, CapabilityAt) else None, {})
        return ChainMap(dict(stored), dict(state or {}))

    def _unstored_state(self, subject: Subject, variant: Variant | None) -> Mapping[str, Value] | None:
        return self._design.state(subject)


class ValueReader:
    """Evaluates the values of variants, each in its own service. What is wrong with them goes to `findings`."""

    def __init__(self) -> None:
        self.findings = Findings()
        self._evaluators: dict[Analysis, Evaluator] = {}
        self._as_created = cache(_as_created)

    def evaluator(self, analysis: Analysis) -> Evaluator:
        if analysis not in self._evaluators:
            findings = self.findings if analysis.service.prefix is None else Findings()
            wiring = StoredWiring(analysis.matcher)
            self._evaluators[analysis] = Evaluator(analysis.service, wiring, findings, analysis.context.modules)
        return self._evaluators[analysis]

    def template(self, variant: Variant) -> NodeTemplate:
        """Returns a variant's template. One that could be selected, but is not, has its own values."""
        is_selecting = variant.form in (Form.SELECTED, Form.UNSELECTED)
        return variant.template if is_selecting else self.as_created(variant.template)

    def as_created(self, template: NodeTemplate) -> NodeTemplate:
        """Returns a template whose values are its own, and do not wait for a selection."""
        return self._as_created(template) if "select" in template.directives else template

    def node(self, variant: Variant) -> NodeAt:
        return NodeAt(self.template(variant), variant.index, variant if variant.stored else None)

    def property(self, variant: Variant, path: str) -> Value:
        """Returns the value that a policy's `property` names."""
        return read_property(self.evaluator(variant.service.analysis), self.node(variant), path)

    def capacity(self, variant: Variant, capability: Capability, name: str) -> Value:
        return read_declared(
            self.evaluator(variant.service.analysis), self.node(variant), PropertyDeclaration(capability, name)
        )

    def is_known(self, value: Value, label: str, at: Span) -> bool:
        """Returns whether a value is known, and reports it if it is not."""
        dependencies = dependencies_of(value)
        if dependencies and not waits_for(dependencies, DependencyKind.MISTAKE):
            report_unknown(self.findings, label, at, dependencies)
        return not dependencies

    def stop_at_mistakes(self) -> None:
        if self.findings.has_mistakes:
            raise CannotPlan(self.findings)


def _as_created(template: NodeTemplate) -> NodeTemplate:
    return evolve(template, directives=())
