"""The attribute values that a plan stores, read by their declared types."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.model.templates.assigned_values import Definitions
from tosca_potentials.values.data import INVALID, Value
from tosca_potentials.values.data_files import DataSpan
from tosca_potentials.values.schemas import Schema
from tosca_potentials.values.type_checking import as_tree

# What is forgiven in a template is a wrong value when a program stored it.
_WRONG_TYPE = ("number-as-string", "quoted-value", "loose-boolean")


def typed_state(
    stored: Mapping[str, Value],
    definitions: list[Definitions],
    evaluator: Evaluator,
    subject: Subject,
    owner: str,
    at: Span,
    findings: Findings,
) -> dict[str, Value]:
    """A value with a mistake is INVALID, and a null is not there. The first definition of a name counts."""
    state = {}
    for name, value in stored.items():
        place = at.inside(name) if isinstance(at, DataSpan) else at
        definition = next((each[name] for each in definitions if name in each), None)
        if definition is None:
            findings.unknown(
                "unknown-attribute", place, f"{owner} has no attribute '{name}'", name, JoinedNames(*definitions)
            )
        elif value is not None:
            label = f"attribute '{name}' of {owner}"
            state[name] = _typed(value, definition.schema, evaluator, subject, label, place, findings)
    return state


def _typed(
    value: Value, schema: Schema, shared: Evaluator, subject: Subject, label: str, at: Span, findings: Findings
) -> Value:
    evaluator = Evaluator(shared.service, shared.wiring, Findings(), shared.modules)
    typed = evaluator.typed(as_tree(value, at), schema, subject, label)
    evaluator.run_late_checks()
    for finding in evaluator.findings:
        if finding.code in _WRONG_TYPE:
            found = finding.message.partition(", and is read")[0].partition(" is read as")[0]
            finding = evolve(
                finding, code="wrong-type", message=f"{found}, which does not fit type '{schema.type.name}'"
            )
        if finding.is_mistake:
            findings.keep(finding)
            typed = INVALID
    return typed
