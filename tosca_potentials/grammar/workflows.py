"""The keynames of workflows, their activities, and triggers."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.grammar.clauses import all_of, condition
from tosca_potentials.grammar.definitions import (
    Described,
    ImplementationSyntax,
    Names,
    OutputSyntax,
    Properties,
    parameters,
)
from tosca_potentials.grammar.dialects import ALL, FROM_1_3, NEVER, V1, V2, between
from tosca_potentials.grammar.functions import values
from tosca_potentials.grammar.reader import Reader, Syntax, anything, key, list_of, map_of, name, text
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.schemas import EMPTY_MAP

_ACTIVITIES = ("delegate", "set_state", "call_operation", "inline")


class ActivitySyntax(Syntax):
    noun = "activity"
    short = "workflow"
    kind: str
    workflow: Scalar | None = key(name, required=True, operation=ALL)
    """What the activity names: a workflow, an operation or a state."""
    inputs: Mapping[str, Node] = key(values, FROM_1_3, EMPTY_MAP)


def activity(reader: Reader, node: Node, label: str) -> ActivitySyntax | None:
    if not isinstance(node, Map) or len(node.entries) != 1:
        reader.findings.add("wrong-shape", node.at, f"an activity must be one of {', '.join(_ACTIVITIES)}")
        return None
    [(kind, content)] = node.entries.items()
    if kind not in _ACTIVITIES:
        reader.findings.unknown("misspelt-keyname", node.at, f"there is no activity '{kind}'", kind, _ACTIVITIES)
        return None
    syntax = ActivitySyntax.read(reader, content, kind)
    if syntax is not None:
        syntax.kind = kind
    return syntax


Activities = tuple[ActivitySyntax, ...]
_activities = list_of(activity)


class StepSyntax(Described):
    noun = "workflow step"
    target: Scalar | None = key(name, required=True)
    target_relationship: Scalar | None = key(name)
    operation_host: str | None = key(text, V1)
    filter: Node | None = key(condition)
    activities: Activities = key(_activities, ALL, (), required=True)
    on_success: Names = key(list_of(name, single=True), ALL, ())
    on_failure: Names = key(list_of(name, single=True), ALL, ())


class PreconditionSyntax(Syntax):
    noun = "precondition"
    target: Scalar | None = key(name, required=True)
    target_relationship: Scalar | None = key(name)
    condition: Node | None = key(condition)


class WorkflowSyntax(Described):
    noun = "workflow"
    inputs: Properties = key(parameters, ALL, EMPTY_MAP)
    outputs: Properties = key(map_of(OutputSyntax.read), FROM_1_3, EMPTY_MAP)
    precondition: Node | None = key(condition, V2)
    preconditions: tuple[PreconditionSyntax, ...] = key(list_of(PreconditionSyntax.read), V1, ())
    steps: Mapping[str, StepSyntax | None] = key(map_of(StepSyntax.read), ALL, EMPTY_MAP)
    implementation: ImplementationSyntax | None = key(ImplementationSyntax.read, FROM_1_3)

    def lower(self, reader: Reader, label: str) -> None:
        if self.steps and self.implementation:
            reader.findings.add("conflicting-keynames", self.at, f"'{label}' has both 'steps' and an 'implementation'")


class TargetFilterSyntax(Syntax):
    noun = "target filter"
    node: Scalar | None = key(name)
    requirement: Scalar | None = key(name)
    capability: Scalar | None = key(name)


class TriggerSyntax(Described):
    noun = "trigger"
    event: Node | None = key(anything, FROM_1_3, event_type=between("1.0", "1.2"))
    condition: Node | None = key(anything)
    action: Node | None = key(anything, required=True)
    schedule: Node | None = key(anything, V1)
    target_filter: TargetFilterSyntax | None = key(TargetFilterSyntax.read, V1)
    constraint: Node | None = key(anything, V1)
    period: Node | None = key(anything, V1)
    evaluations: Node | None = key(anything, V1)
    method: Node | None = key(anything, V1)
    metric: Node | None = key(anything, NEVER)

    activities: Activities = ()
    details: Mapping[str, Node] = EMPTY_MAP
    """What 1.x leaves to the orchestrator, kept as written."""

    def lower(self, reader: Reader, label: str) -> None:
        if self.event is None:
            self.report_missing(reader, label, "event")
        details = {field: getattr(self, field) for field in ("schedule", "period", "evaluations", "method", "metric")}
        tests = [self.condition, self.constraint]
        if reader.legacy and isinstance(self.condition, Map) and "constraint" in self.condition.entries:
            details |= self.condition.entries
            tests[0] = details.pop("constraint")
        lowered = [part for test in tests if test and (part := condition(reader, test, "condition"))]
        self.condition = all_of(lowered, self.at) if lowered else None
        if self.action is not None:
            listed = self.action.items if isinstance(self.action, Seq) else []
            if not reader.legacy or (listed and all(isinstance(item, Map) for item in listed)):
                self.activities = _activities(reader, self.action, "action") or ()
            else:
                details["action"] = self.action
                if reader.dialect.number == "1.3":
                    message = "'action' must be a list of activities; it is kept as it is, unchecked"
                    reader.findings.add("vendor-form", self.action.key_at, message)
        self.details = {field: node for field, node in details.items() if node is not None}


Triggers = Mapping[str, TriggerSyntax | None]
triggers = map_of(TriggerSyntax.read)
