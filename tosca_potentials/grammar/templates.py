"""The keynames of a service template and of what it holds."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.grammar import clauses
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
    bounds,
    names,
    parameters,
)
from tosca_potentials.grammar.dialects import ALL, FROM_1_1, FROM_1_3, NEVER, V2, between
from tosca_potentials.grammar.functions import function_name, value, values
from tosca_potentials.grammar.mappings import SubstitutionSyntax
from tosca_potentials.grammar.reader import (
    Read,
    Reader,
    Syntax,
    key,
    map_of,
    name,
    named_list_of,
    names_of,
)
from tosca_potentials.grammar.workflows import Triggers, WorkflowSyntax, triggers
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.expressions import Call, Constant
from tosca_potentials.values.schemas import EMPTY_MAP

Assigned = Mapping[str, Node]
_ONLY_1_3 = between("1.3", "1.3")
_OLD_DIRECTIVES = {"selectable": "select", "substitutable": "substitute"}


def _directives(*known: str) -> Read[tuple[str, ...]]:
    def read(reader: Reader, node: Node, label: str) -> tuple[str, ...]:
        directives = []
        for word in names(reader, node, label) or ():
            directives.append(_OLD_DIRECTIVES.get(word.text, word.text))
            if directives[-1] not in known:
                message = f"the directive '{word.text}' has no meaning here"
                reader.findings.unknown("unknown-directive", word.at, message, word.text, known)
        return tuple(directives)

    return read


def _attribute_values(reader: Reader, node: Node, label: str) -> Assigned | None:
    """1.x also has a long form, `{description: ..., value: ...}`."""
    assigned = values(reader, node, label)
    if assigned is None or not reader.legacy:
        return assigned
    return {
        each: item.entries["value"]
        if isinstance(item, Map) and item.entries.keys() == {"description", "value"}
        else item
        for each, item in assigned.items()
    }


def _parameter_values(reader: Reader, node: Node, label: str) -> Assigned | None:
    """Templates often repeat the definition's form, `{type: string, value: ...}`."""
    assigned = values(reader, node, label)
    if assigned is None:
        return None
    plain = dict(assigned)
    for each, item in assigned.items():
        keys = item.entries.keys() if isinstance(item, Map) else set()
        if reader.legacy and "type" in keys and keys <= {"type", "value", "default", "required", "description"}:
            assert isinstance(item, Map)
            if given := item.entries.get("value") or item.entries.get("default"):
                reader.findings.add(
                    "vendor-form", item.key_at, f"input '{each}' is written as a definition; its value is used"
                )
                plain[each] = given
    return plain


class OperationAssignmentSyntax(OperationSyntax):
    inputs = key(_parameter_values, ALL, EMPTY_MAP)


class InterfaceAssignmentSyntax(InterfaceSyntax):
    noun = "interface assignment"
    operation = OperationAssignmentSyntax
    type: Scalar | None = key(name, NEVER)
    inputs = key(_parameter_values, ALL, EMPTY_MAP)
    operations = key(map_of(OperationAssignmentSyntax.read), FROM_1_3, EMPTY_MAP)
    notifications = key(map_of(OperationAssignmentSyntax.read), FROM_1_3, EMPTY_MAP)


_interfaces = map_of(InterfaceAssignmentSyntax.read)


class AssignedValuesSyntax(Described):
    properties: Assigned = key(values, ALL, EMPTY_MAP)
    attributes: Assigned = key(_attribute_values, ALL, EMPTY_MAP)


class CapabilityAssignmentSyntax(AssignedValuesSyntax):
    noun = "capability assignment"
    directives: tuple[str, ...] = key(_directives("internal", "external"), V2, ())
    occurrences: CountRange | None = key(bounds, _ONLY_1_3)


class RelationshipAssignmentSyntax(AssignedValuesSyntax):
    """Also a relationship template. `type` may name one of those."""

    noun = "relationship"
    short = "type"
    type: Scalar | None = key(name)
    interfaces: Interfaces = key(_interfaces, ALL, EMPTY_MAP)


class RelationshipTemplateSyntax(RelationshipAssignmentSyntax):
    noun = "relationship template"
    short = None  # type: ignore[assignment]
    copy: Scalar | None = key(name)

    def lower(self, reader: Reader, label: str) -> None:
        if self.type is None and self.copy is None:
            self.report_missing(reader, label, "type")


def _target(reader: Reader, node: Node, label: str) -> Node | None:
    target = value(reader, node)
    if isinstance(target, Seq) and len(target.items) == 2:
        if reader.legacy:
            reader.findings.add("extension", node.at, "a target with an index is an extension of TOSCA 1.x")
        return target
    return target if isinstance(target, Call | Constant) else name(reader, target, label)


class AssignmentSyntax(Described):
    noun = "requirement assignment"
    short = "node"
    node: Node | None = key(_target)
    capability: Scalar | None = key(name)
    relationship: RelationshipAssignmentSyntax | None = key(RelationshipAssignmentSyntax.read)
    node_filter: Node | None = key(clauses.requirement_filter)
    occurrences: CountRange | None = key(bounds, _ONLY_1_3)
    count: Node | None = key(value, V2, extension=True)
    optional: Node | None = key(value, V2, extension=True)
    allocation: Assigned = key(values, V2, EMPTY_MAP, extension=True)
    directives: tuple[str, ...] = key(_directives("internal", "external"), V2, (), extension=True)
    index: Node | None = None

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        return function_name(reader, node) is not None

    def lower(self, reader: Reader, label: str) -> None:
        if isinstance(self.node, Seq):
            self.node, self.index = self.node.items
        if self.occurrences and self.count:
            reader.findings.add("conflicting-keynames", self.at, f"'{label}' has both 'occurrences' and 'count'")
        elif self.occurrences:
            lower, upper = self.occurrences
            if lower == 0:
                self.optional = Constant(True, self.at_of("occurrences"))
            self.count = Constant(lower or int(upper != 0), self.at_of("occurrences"))


class NodeTemplateSyntax(AssignedValuesSyntax):
    noun = "node template"
    type: Scalar | None = key(name)
    directives: tuple[str, ...] = key(_directives("create", "select", "substitute"), ALL, ())
    requirements: list[tuple[str, AssignmentSyntax | None]] = key(named_list_of(AssignmentSyntax.read), ALL, ())
    capabilities: Mapping[str, CapabilityAssignmentSyntax | None] = key(
        map_of(CapabilityAssignmentSyntax.read), ALL, EMPTY_MAP
    )
    interfaces: Interfaces = key(_interfaces, ALL, EMPTY_MAP)
    artifacts: Mapping[str, ArtifactSyntax | None] = key(map_of(ArtifactSyntax.read), ALL, EMPTY_MAP)
    count: Node | None = key(value, V2, extension=True, instance_count=_ONLY_1_3)
    occurrences: CountRange | None = key(bounds, _ONLY_1_3)
    node_filter: Node | None = key(clauses.node_filter)
    copy: Scalar | None = key(name)

    def lower(self, reader: Reader, label: str) -> None:
        if self.type is None and self.copy is None:
            self.report_missing(reader, label, "type")
        if self.node_filter and reader.legacy and not self.directives:
            self.directives = ("select",)


class GroupSyntax(AssignedValuesSyntax):
    noun = "group"
    type: Scalar | None = key(name, required=True)
    members: Names = key(names, ALL, (), targets=between("1.0", "1.0"))
    interfaces: Interfaces = key(_interfaces, between("1.0", "1.2"), EMPTY_MAP, extension=True)


class PolicySyntax(Described):
    noun = "policy"
    type: Scalar | None = key(name, required=True)
    properties: Assigned = key(values, ALL, EMPTY_MAP)
    targets: Names = key(names, ALL, ())
    triggers: Triggers = key(triggers, ALL, EMPTY_MAP)


def _templates_of(syntax: type[NodeTemplateSyntax | RelationshipTemplateSyntax]) -> Read[dict[str, Syntax | None]]:
    """Reads templates, with `copy` carried out: the copy's own keynames are laid over the original's."""

    def read(reader: Reader, node: Node, label: str) -> dict[str, Syntax | None] | None:
        entries = names_of(reader, node, label)
        if entries is None:
            return None
        whole: dict[str, Node | None] = {}
        for each, entry in entries.items():
            if _original_of(entry):
                _carry_out_copies(reader, each, entries, whole)
        return {
            each: syntax.read(reader, full, each) if (full := whole.get(each, entry)) else None
            for each, entry in entries.items()
        }

    return read


def _original_of(template: Node) -> Scalar | None:
    original = template.entries.get("copy") if isinstance(template, Map) else None
    return original if isinstance(original, Scalar) and not original.is_null else None


def _carry_out_copies(reader: Reader, first: str, templates: Mapping[str, Node], whole: dict[str, Node | None]) -> None:
    """Fills `whole` for one template and those that it copies. None stands for a copy that failed."""
    chain: dict[str, Scalar] = {}
    current = first
    while (
        current not in whole
        and current not in chain
        and current in templates
        and (original := _original_of(templates[current]))
    ):
        chain[current] = original
        current = original.text
    last = next(reversed(chain.values()), None)
    base = whole.get(current, templates.get(current))
    if last and current in chain:
        reader.findings.add(
            "cycle", last.at, f"a template copies itself: {cycle_text(list(chain)[list(chain).index(current) :])}"
        )
        base = None
    elif last and current not in templates:
        reader.findings.unknown(
            "unknown-node", last.at, f"there is no template '{current}' to copy", current, templates
        )
    for each, original in reversed(chain.items()):
        if base and _original_of(base):
            reader.findings.add(
                "copy-of-copy", original.at, f"'{original.text}' is itself a copy, which the standard forbids"
            )
        whole[each] = base = _overlaid(reader, base, templates[each]) if isinstance(base, Map) else None


def _overlaid(reader: Reader, base: Node, top: Node) -> Node:
    if (
        not isinstance(base, Map)
        or not isinstance(top, Map)
        or function_name(reader, base)
        or function_name(reader, top)
    ):
        return top
    laid = {each: _overlaid(reader, base.entries.get(each, item), item) for each, item in top.entries.items()}
    return top if base is top else Map(base.entries | laid, top.at, top.key_at, top.odd_keys)


class ServiceSyntax(Described):
    noun = "service template"
    inputs: Properties = key(parameters, ALL, EMPTY_MAP)
    outputs: Properties = key(parameters, ALL, EMPTY_MAP)
    node_templates: Mapping[str, NodeTemplateSyntax | None] = key(_templates_of(NodeTemplateSyntax), ALL, EMPTY_MAP)
    relationship_templates: Mapping[str, RelationshipTemplateSyntax | None] = key(
        _templates_of(RelationshipTemplateSyntax), ALL, EMPTY_MAP
    )
    groups: Mapping[str, GroupSyntax | None] = key(map_of(GroupSyntax.read), ALL, EMPTY_MAP)
    policies: list[tuple[str, PolicySyntax | None]] = key(
        named_list_of(PolicySyntax.read, between("1.0", "1.0")), ALL, ()
    )
    workflows: Mapping[str, WorkflowSyntax | None] = key(map_of(WorkflowSyntax.read), FROM_1_1, EMPTY_MAP)
    substitution_mappings: SubstitutionSyntax | None = key(SubstitutionSyntax.read)
    functions: Mapping[str, FunctionSyntax | None] = key(map_of(FunctionSyntax.read), V2, EMPTY_MAP)

    def lower(self, reader: Reader, label: str) -> None:
        written = self.written.entries if isinstance(self.written, Map) else EMPTY_MAP
        if not reader.legacy and "node_templates" not in written and not self.node_templates:
            self.report_missing(reader, label, "node_templates")
