"""The keynames of a service template and of what it holds."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import ClassVar

from tosca_potentials.grammar.clauses import read_node_filter, read_requirement_filter
from tosca_potentials.grammar.copies import completed_copies
from tosca_potentials.grammar.definitions import (
    ArtifactSyntax,
    CountRange,
    Described,
    FunctionSyntax,
    Interfaces,
    InterfaceSyntax,
    Names,
    OperationSyntax,
    Properties,
    check_operation_hosts_of_node,
    read_count_range,
    read_names,
    read_parameters,
)
from tosca_potentials.grammar.dialects import (
    ALL,
    FROM_1_1,
    FROM_1_3,
    NEVER,
    ONLY_1_0,
    ONLY_1_3,
    UP_TO_1_2,
    V2,
)
from tosca_potentials.grammar.functions import function_name, read_value, read_values
from tosca_potentials.grammar.mappings import SubstitutionSyntax
from tosca_potentials.grammar.reader import Read, Reader, Syntax, keyname
from tosca_potentials.grammar.shapes import (
    map_of,
    named_list_of,
    read_name,
    read_named_entries,
)
from tosca_potentials.grammar.workflows import Triggers, WorkflowSyntax, read_triggers
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.expressions import Call, Constant, MapOrValue
from tosca_potentials.values.schemas import EMPTY_MAP

Assigned = Mapping[str, Node]
_DEPRECATED_DIRECTIVES = {"selectable": "select", "substitutable": "substitute"}
_DEFINITION_KEYNAMES = {"type", "value", "default", "required", "description"}


def _directives(*known: str) -> Read[tuple[str, ...]]:
    """Makes the reader of a list of directives (TOSCA 2.0 §7.2.1, 1.3 §3.4.3), of which these have a meaning."""
    return partial(_read_directives, known)


def _read_directives(known: tuple[str, ...], reader: Reader, node: Node, label: str) -> tuple[str, ...]:
    directives = []
    for written in read_names(reader, node, label) or ():
        directive = _DEPRECATED_DIRECTIVES.get(written.text, written.text)
        if directive not in known:
            message = f"the directive '{written.text}' has no meaning here"
            reader.findings.unknown("unknown-directive", written.at, message, written.text, known)
        directives.append(directive)
    return tuple(directives)


def _read_attribute_values(reader: Reader, node: Node, label: str) -> Assigned | None:
    """Reads attribute assignments, which in 1.x may be `{description: ..., value: ...}` (1.3 §3.6.13.2.2)."""
    written = read_values(reader, node, label)
    if written is None or not reader.legacy:
        return written
    assigned = dict(written)
    for name, value in written.items():
        if isinstance(value, Map) and value.entries.keys() == {"description", "value"}:
            assigned[name] = value.entries["value"]
        elif isinstance(value, Map) and value.entries.keys() == {"value"}:
            assigned[name] = MapOrValue(value.entries, value.at, value.key_at)
    return assigned


def _read_input_values(reader: Reader, node: Node, label: str) -> Assigned | None:
    """Reads input assignments. Templates of 1.x often write them as definitions, `{type: string, value: ...}`."""
    written = read_values(reader, node, label)
    if written is None or not reader.legacy:
        return written
    assigned = dict(written)
    for name, value in written.items():
        if not isinstance(value, Map) or "type" not in value.entries or value.entries.keys() - _DEFINITION_KEYNAMES:
            continue
        if given := value.entries.get("value") or value.entries.get("default"):
            message = f"input '{name}' is written as a definition; its value is used"
            reader.findings.add("vendor-form", value.key_at, message)
            assigned[name] = given
    return assigned


class OperationAssignmentSyntax(OperationSyntax):
    """An operation or notification assignment (TOSCA 2.0 §11.5 and §11.7, 1.3 §3.6.17.2.3)."""

    inputs = keyname(_read_input_values, ALL, EMPTY_MAP)


class InterfaceAssignmentSyntax(InterfaceSyntax):
    """An interface assignment (TOSCA 2.0 §11.3, 1.3 §3.6.20.2.2)."""

    noun = "interface assignment"
    operation = OperationAssignmentSyntax
    type: Scalar | None = keyname(read_name, NEVER)
    inputs = keyname(_read_input_values, ALL, EMPTY_MAP)
    operations = keyname(map_of(OperationAssignmentSyntax.read), FROM_1_3, EMPTY_MAP)
    notifications = keyname(map_of(OperationAssignmentSyntax.read), FROM_1_3, EMPTY_MAP)


_read_interface_assignments = map_of(InterfaceAssignmentSyntax.read)


class AssignedValuesSyntax(Described):
    """The keynames of an entity that gives values to properties and attributes."""

    properties: Assigned = keyname(read_values, ALL, EMPTY_MAP)
    attributes: Assigned = keyname(_read_attribute_values, ALL, EMPTY_MAP)


class CapabilityAssignmentSyntax(AssignedValuesSyntax):
    """A capability assignment (TOSCA 2.0 §8.3, 1.3 §3.8.1)."""

    noun = "capability assignment"
    directives: tuple[str, ...] = keyname(_directives("internal", "external"), V2, ())
    occurrences: CountRange | None = keyname(read_count_range, ONLY_1_3)


class RelationshipAssignmentSyntax(AssignedValuesSyntax):
    """The `relationship` of a requirement assignment (TOSCA 2.0 §8.5, 1.3 §3.8.2.2.3).

    Its `type` may name a relationship template.
    """

    noun = "relationship"
    short: ClassVar[str | None] = "type"
    type: Scalar | None = keyname(read_name)
    interfaces: Interfaces = keyname(_read_interface_assignments, ALL, EMPTY_MAP)


class RelationshipTemplateSyntax(RelationshipAssignmentSyntax):
    """A relationship template (TOSCA 2.0 §7.4, 1.3 §3.8.4)."""

    noun = "relationship template"
    short = None
    copy: Scalar | None = keyname(read_name)

    def normalize(self, reader: Reader, label: str) -> None:
        if self.type is None and self.copy is None:
            self.report_missing(reader, label, "type")


def _read_target(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads the `node` of an assignment: a name, a name and an index, or a function that gives one."""
    target = read_value(reader, node)
    if isinstance(target, Seq) and len(target.items) == 2:
        if reader.legacy:
            reader.findings.add("extension", node.at, "a target with an index is an extension of TOSCA 1.x")
        return target
    return target if isinstance(target, Call | Constant) else read_name(reader, target, label)


class AssignmentSyntax(Described):
    """A requirement assignment (TOSCA 2.0 §8.5, 1.3 §3.8.2)."""

    noun = "requirement assignment"
    short = "node"
    node: Node | None = keyname(_read_target)
    capability: Scalar | None = keyname(read_name)
    relationship: RelationshipAssignmentSyntax | None = keyname(RelationshipAssignmentSyntax.read)
    node_filter: Node | None = keyname(read_requirement_filter)
    occurrences: CountRange | None = keyname(read_count_range, ONLY_1_3)
    count: Node | None = keyname(read_value, V2, extension=True)
    optional: Node | None = keyname(read_value, V2, extension=True)
    allocation: Assigned = keyname(read_values, V2, EMPTY_MAP, extension=True)
    directives: tuple[str, ...] = keyname(_directives("internal", "external"), V2, (), extension=True)
    index: Node | None = None
    """The second item of `node: [name, index]`."""

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        return function_name(reader, node) is not None

    def normalize(self, reader: Reader, label: str) -> None:
        if isinstance(self.node, Seq):
            self.node, self.index = self.node.items
        if self.occurrences and self.count:
            reader.findings.add("conflicting-keynames", self.at, f"'{label}' has both 'occurrences' and 'count'")
        elif self.occurrences:
            self._count_from(self.occurrences)

    def _count_from(self, occurrences: CountRange) -> None:
        """Asks for the fewest relationships that a range allows. If that is none, one is made where it can be."""
        at = self.at_of("occurrences")
        if occurrences.lower > 0:
            self.count = Constant(occurrences.lower, at)
        else:
            self.optional = Constant(True, at)
            self.count = Constant(0 if occurrences.upper == 0 else 1, at)


class NodeTemplateSyntax(AssignedValuesSyntax):
    """A node template (TOSCA 2.0 §7.2, 1.3 §3.8.3)."""

    noun = "node template"
    type: Scalar | None = keyname(read_name)
    directives: tuple[str, ...] = keyname(_directives("create", "select", "substitute"), ALL, ())
    requirements: list[tuple[str, AssignmentSyntax | None]] = keyname(named_list_of(AssignmentSyntax.read), ALL, ())
    capabilities: Mapping[str, CapabilityAssignmentSyntax | None] = keyname(
        map_of(CapabilityAssignmentSyntax.read), ALL, EMPTY_MAP
    )
    interfaces: Interfaces = keyname(_read_interface_assignments, ALL, EMPTY_MAP)
    artifacts: Mapping[str, ArtifactSyntax | None] = keyname(map_of(ArtifactSyntax.read), ALL, EMPTY_MAP)
    count: Node | None = keyname(read_value, V2, extension=True, instance_count=ONLY_1_3)
    occurrences: CountRange | None = keyname(read_count_range, ONLY_1_3)
    node_filter: Node | None = keyname(read_node_filter)
    copy: Scalar | None = keyname(read_name)

    def normalize(self, reader: Reader, label: str) -> None:
        if self.type is None and self.copy is None:
            self.report_missing(reader, label, "type")
        if self.interfaces:
            check_operation_hosts_of_node(reader, self.interfaces)
        # Before 1.3, which brought the directive, a filter alone marked a template as one to select.
        if self.node_filter and reader.legacy and not self.directives:
            self.directives = ("select",)


class GroupSyntax(AssignedValuesSyntax):
    """A group definition (TOSCA 2.0 §16.2, 1.3 §3.8.5)."""

    noun = "group"
    type: Scalar | None = keyname(read_name, required=True)
    members: Names = keyname(read_names, ALL, (), targets=ONLY_1_0)
    interfaces: Interfaces = keyname(_read_interface_assignments, UP_TO_1_2, EMPTY_MAP, extension=True)


class PolicySyntax(Described):
    """A policy definition (TOSCA 2.0 §16.4, 1.3 §3.8.6)."""

    noun = "policy"
    type: Scalar | None = keyname(read_name, required=True)
    properties: Assigned = keyname(read_values, ALL, EMPTY_MAP)
    targets: Names = keyname(read_names, ALL, ())
    triggers: Triggers = keyname(read_triggers, ALL, EMPTY_MAP)


def _templates_of(syntax: type[NodeTemplateSyntax | RelationshipTemplateSyntax]) -> Read[dict[str, Syntax | None]]:
    """Makes the reader of a map of templates, which carries out their `copy`."""

    def read(reader: Reader, node: Node, label: str) -> dict[str, Syntax | None] | None:
        entries = read_named_entries(reader, node, label)
        if entries is None:
            return None
        copies = completed_copies(reader, entries)
        templates: dict[str, Syntax | None] = {}
        for name, written in entries.items():
            complete = copies.get(name, written)
            templates[name] = None if complete is None else syntax.read(reader, complete, name)
        return templates

    return read


class ServiceSyntax(Described):
    """A service template (TOSCA 2.0 §6.9), which 1.x calls a topology template (1.3 §3.9)."""

    noun = "service template"
    inputs: Properties = keyname(read_parameters, ALL, EMPTY_MAP)
    outputs: Properties = keyname(read_parameters, ALL, EMPTY_MAP)
    node_templates: Mapping[str, NodeTemplateSyntax | None] = keyname(_templates_of(NodeTemplateSyntax), ALL, EMPTY_MAP)
    relationship_templates: Mapping[str, RelationshipTemplateSyntax | None] = keyname(
        _templates_of(RelationshipTemplateSyntax), ALL, EMPTY_MAP
    )
    groups: Mapping[str, GroupSyntax | None] = keyname(map_of(GroupSyntax.read), ALL, EMPTY_MAP)
    policies: list[tuple[str, PolicySyntax | None]] = keyname(named_list_of(PolicySyntax.read, ONLY_1_0), ALL, ())
    workflows: Mapping[str, WorkflowSyntax | None] = keyname(map_of(WorkflowSyntax.read), FROM_1_1, EMPTY_MAP)
    substitution_mappings: SubstitutionSyntax | None = keyname(SubstitutionSyntax.read)
    functions: Mapping[str, FunctionSyntax | None] = keyname(map_of(FunctionSyntax.read), V2, EMPTY_MAP)

    def normalize(self, reader: Reader, label: str) -> None:
        written = self.written.entries if isinstance(self.written, Map) else EMPTY_MAP
        if not reader.legacy and "node_templates" not in written and not self.node_templates:
            self.report_missing(reader, label, "node_templates")
