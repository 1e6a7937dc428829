"""The keynames of workflows, their activities, and triggers."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.clauses import all_of, read_condition
from tosca_potentials.grammar.definitions import (
    Described,
    ImplementationSyntax,
    Names,
    OutputSyntax,
    Properties,
    read_parameters,
)
from tosca_potentials.grammar.dialects import (
    ALL,
    FROM_1_3,
    NEVER,
    V1,
    V2,
)
from tosca_potentials.grammar.functions import read_values
from tosca_potentials.grammar.reader import Reader, Syntax, keyname
from tosca_potentials.grammar.shapes import (
    list_of,
    map_of,
    read_anything,
    read_name,
    read_text,
)
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.scalars import SCALAR_UNITS, BadValue
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.special_types import Timestamp

ACTIVITIES = ("delegate", "set_state", "call_operation", "inline")


class ActivitySyntax(Syntax):
    """An activity of a workflow step or trigger (TOSCA 2.0 §13.2.3, 1.3 §3.6.23)."""

    noun = "activity"
    short = "workflow"
    kind: str
    """One of `delegate`, `set_state`, `call_operation` and `inline`."""
    workflow: Scalar | None = keyname(read_name, required=True, operation=ALL)
    """What the activity names: a workflow, an operation or a state."""
    inputs: Mapping[str, Node] = keyname(read_values, FROM_1_3, EMPTY_MAP)


def _read_activity(reader: Reader, node: Node, label: str) -> ActivitySyntax | None:
    if not isinstance(node, Map) or len(node.entries) != 1:
        reader.findings.add("wrong-shape", node.at, f"an activity must be one of {', '.join(ACTIVITIES)}")
        return None
    [(kind, content)] = node.entries.items()
    if kind not in ACTIVITIES:
        reader.findings.unknown("misspelt-keyname", node.at, f"there is no activity '{kind}'", kind, ACTIVITIES)
        return None
    if isinstance(content, Map):
        wanted = "operation" if kind == "call_operation" else "workflow"
        if kind == "set_state":
            reader.wrong_shape(content, kind, "the name of a state")
            return None
        if wanted not in content.entries and closest(wanted, content.entries) is None:
            reader.findings.add("missing-keyname", content.key_at, f"activity '{kind}' needs '{wanted}'")
            return None
    activity = ActivitySyntax.read(reader, content, kind)
    if activity is not None:
        activity.kind = kind
    return activity


Activities = tuple[ActivitySyntax, ...]
_read_activities = list_of(_read_activity)


class StepSyntax(Described):
    """A step of a workflow (TOSCA 2.0 §13.2.2, 1.3 §3.6.27)."""

    noun = "workflow step"
    target: Scalar | None = keyname(read_name, required=True)
    target_relationship: Scalar | None = keyname(read_name)
    operation_host: str | None = keyname(read_text, V1)
    filter: Node | None = keyname(read_condition)
    activities: Activities = keyname(_read_activities, ALL, (), required=True)
    on_success: Names = keyname(list_of(read_name, single=True), ALL, ())
    on_failure: Names = keyname(list_of(read_name, single=True), ALL, ())


class PreconditionSyntax(Syntax):
    """A precondition of a 1.x workflow (TOSCA 1.3 §3.6.26)."""

    noun = "precondition"
    target: Scalar | None = keyname(read_name, required=True)
    target_relationship: Scalar | None = keyname(read_name)
    condition: Node | None = keyname(read_condition)


class WorkflowSyntax(Described):
    """An imperative workflow (TOSCA 2.0 §13.2, 1.3 §3.8.7)."""

    noun = "workflow"
    inputs: Properties = keyname(read_parameters, ALL, EMPTY_MAP)
    outputs: Properties = keyname(map_of(OutputSyntax.read), FROM_1_3, EMPTY_MAP)
    precondition: Node | None = keyname(read_condition, V2)
    preconditions: tuple[PreconditionSyntax, ...] = keyname(list_of(PreconditionSyntax.read), V1, ())
    steps: Mapping[str, StepSyntax | None] = keyname(map_of(StepSyntax.read), ALL, EMPTY_MAP)
    implementation: ImplementationSyntax | None = keyname(ImplementationSyntax.read, FROM_1_3)

    def normalize(self, reader: Reader, label: str) -> None:
        if self.steps and self.implementation:
            reader.findings.add("conflicting-keynames", self.at, f"'{label}' has both 'steps' and an 'implementation'")


class TargetFilterSyntax(Syntax):
    """The event filter of a 1.x trigger (TOSCA 1.3 §3.6.21)."""

    noun = "target filter"
    node: Scalar | None = keyname(read_name)
    requirement: Scalar | None = keyname(read_name)
    capability: Scalar | None = keyname(read_name)

    def normalize(self, reader: Reader, label: str) -> None:
        if self.node is None and "node" not in self.broken:
            message = f"'{label}' needs 'node'; the targets of the policy are used"
            reader.findings.add("loose-definition", self.at, message)


class TriggerSyntax(Described):
    """A trigger of a policy (TOSCA 2.0 §16.5, 1.3 §3.6.22)."""

    noun = "trigger"
    event: Node | None = keyname(read_anything, FROM_1_3, event_type=V1)
    condition: Node | None = keyname(read_anything)
    action: Node | None = keyname(read_anything, required=True)
    schedule: Node | None = keyname(read_anything, V1)
    target_filter: TargetFilterSyntax | None = keyname(TargetFilterSyntax.read, V1)
    constraint: Node | None = keyname(read_anything, V1)
    period: Node | None = keyname(read_anything, V1)
    evaluations: Node | None = keyname(read_anything, V1)
    method: Node | None = keyname(read_anything, V1)
    metric: Node | None = keyname(read_anything, NEVER)

    activities: Activities = ()
    details: Mapping[str, Node] = EMPTY_MAP
    """What 1.x leaves to the orchestrator, kept as written."""

    def normalize(self, reader: Reader, label: str) -> None:
        if self.event is None:
            self.report_missing(reader, label, "event")
        written = {name: getattr(self, name) for name in ("schedule", "period", "evaluations", "method", "metric")}
        details: dict[str, Node] = {name: node for name, node in written.items() if node is not None}
        condition = self.condition
        if reader.legacy and isinstance(condition, Map) and _is_extended_condition(condition):
            details |= condition.entries
            condition = details.pop("constraint", None)
        clauses = [read_condition(reader, test, "condition") for test in (condition, self.constraint) if test]
        self.condition = all_of([clause for clause in clauses if clause], self.at) if clauses else None
        if self.action is not None and (not reader.legacy or _is_list_of_maps(self.action)):
            self.activities = _read_activities(reader, self.action, "action") or ()
        elif self.action is not None:
            details["action"] = self.action
        self.details = details
        if reader.dialect.number == "1.3":
            _check_details(reader, {**details, "event": self.event} if self.event else details)


def _is_extended_condition(condition: Map) -> bool:
    """Whether a condition has the keynames of TOSCA 1.3 §3.6.22.2, and is not a test of attributes with those names."""
    if "constraint" in condition.entries:
        return True
    return bool(condition.entries) and all(
        name in ("period", "evaluations", "method") and isinstance(node, Scalar)
        for name, node in condition.entries.items()
    )


def _is_list_of_maps(node: Node) -> bool:
    return isinstance(node, Seq) and bool(node.items) and all(isinstance(item, Map) for item in node.items)


def _can_parse(parse: Callable[[str], object], node: Node | None) -> bool:
    if not isinstance(node, Scalar):
        return False
    try:
        parse(node.text)
    except BadValue:
        return False
    return True


def _is_time_interval(node: Node) -> bool:
    return isinstance(node, Map) and all(
        _can_parse(Timestamp.parse, node.entries.get(name)) for name in ("start_time", "end_time")
    )


def _check_details(reader: Reader, details: Mapping[str, Node]) -> None:
    """Reports the parts of a 1.3 trigger that do not have their standard types. Earlier versions left them open."""
    for name, node in details.items():
        if name in ("event", "method") and not isinstance(node, Scalar):
            wanted = "a string"
        elif name == "evaluations" and not (isinstance(node, Scalar) and node.kind == "integer"):
            wanted = "an integer"
        elif name == "period" and not _can_parse(SCALAR_UNITS["scalar-unit.time"].parse, node):
            wanted = "a time, such as 60 s"
        elif name == "schedule" and not _is_time_interval(node):
            wanted = "a map with the timestamps 'start_time' and 'end_time'"
        elif name == "action":
            wanted = "a list of activities"
        else:
            continue
        reader.findings.add("vendor-form", node.key_at, f"'{name}' must be {wanted}; it is kept as it is, unchecked")


Triggers = Mapping[str, TriggerSyntax | None]
read_triggers = map_of(TriggerSyntax.read)
