"""What a service template holds, once checked against its types."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Literal

from attrs import field, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.definitions import CountRange, FunctionSyntax
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.model.types.definitions import CapabilityDefinition, RequirementDefinition, Type
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Dependency, Pending, Value
from tosca_potentials.values.schemas import EMPTY_MAP

HOSTED_ON = ("tosca.relationships.HostedOn", "simple/HostedOn")


@frozen
class Artifact:
    type: Type | None
    fields: Values
    """`file`, and those of `deploy_path`, `repository`, `artifact_version` and the checksum that are given."""
    properties: Values


@frozen
class Operation:
    """Or a notification."""

    implementation: Value
    """None, or a map with `primary` and perhaps `dependencies`, `timeout` and `operation_host`."""
    inputs: Values
    outputs: Mapping[str, Node | None]
    """Each with the attribute that it is stored in, as a call of get_attribute."""


@frozen
class Interface:
    type: Type | None
    inputs: Values
    operations: Mapping[str, Operation]
    notifications: Mapping[str, Operation]


@frozen(eq=False)
class Capability:
    name: str
    definition: CapabilityDefinition = field(repr=False)
    properties: Values
    attributes: Values = field(repr=False)
    directives: tuple[str, ...] = ()
    occurrences: CountRange | None = None

    @property
    def type(self) -> Type:
        return self.definition.type


@frozen(eq=False)
class RelationshipTemplate:
    """What each relationship made for an assignment will be. A plain one has no type."""

    type: Type | None
    properties: Values
    attributes: Values = field(repr=False)
    interfaces: Mapping[str, Interface] = field(repr=False)
    template: str | None = None


@frozen(eq=False)
class Assignment:
    definition: RequirementDefinition
    at: Span = field(repr=False)
    relationship: RelationshipTemplate = field(repr=False)
    target: NodeTemplate | Group | None = None
    """The template or group that it names."""
    node_type: Type | None = None
    capability_type: Type | None = None
    capability_name: str | None = None
    filter: Node | None = field(default=None, repr=False)
    allocation: Mapping[str, Node] = field(default=EMPTY_MAP, repr=False)
    count: int | Pending = 1
    count_expression: Node | None = field(default=None, repr=False)
    index: Node | None = field(default=None, repr=False)
    """Which instance of the target, as an expression."""
    directives: tuple[str, ...] = ()
    optional: bool = False
    implicit: bool = False
    target_dependencies: tuple[Dependency, ...] = ()
    """Why the name of its target is not known yet."""
    broken: bool = False
    """It has a mistake that is already reported, so nothing is said of its potentials."""

    @property
    def is_hosting(self) -> bool:
        of_type = self.relationship.type
        return self.definition.name == "host" or (of_type is not None and of_type.is_standard(*HOSTED_ON))

    @property
    def filters(self) -> tuple[Node, ...]:
        return (*self.definition.filters, self.filter) if self.filter else self.definition.filters

    @property
    def is_required(self) -> bool:
        definition = self.definition
        return not (self.optional or self.count == 0 or (definition.uses_required and definition.count.lower == 0))


@frozen
class TemplateRequirement:
    """The assignments, written or implicit, of one requirement of one template."""

    definition: RequirementDefinition
    assignments: tuple[Assignment, ...]
    alternatives: bool = False
    delegated: bool = False
    """Someone else is to fill the assignments that name no template."""


@frozen(eq=False)
class NodeTemplate:
    name: str
    type: Type
    at: Span = field(repr=False)
    position: int = field(repr=False)
    """In file order."""
    properties: Values = field(repr=False)
    attributes: Values = field(repr=False)
    capabilities: Mapping[str, Capability] = field(repr=False)
    requirements: Mapping[str, TemplateRequirement] = field(repr=False)
    interfaces: Mapping[str, Interface] = field(repr=False)
    artifacts: Mapping[str, Artifact] = field(repr=False)
    directives: tuple[str, ...] = field(repr=False)
    filter: Node | None = field(repr=False)
    description: str | None = field(repr=False)
    metadata: Mapping[str, Value] = field(repr=False)
    existing: bool = field(repr=False)
    """It is a node of an inventory."""
    service: Service = field(repr=False)


@frozen(eq=False, slots=False)
class Group:
    name: str
    type: Type
    at: Span = field(repr=False)
    members: list[NodeTemplate | Group] = field(repr=False)
    properties: Values = field(repr=False)
    attributes: Values = field(repr=False)
    interfaces: Mapping[str, Interface] = field(repr=False)
    description: str | None = field(repr=False)
    metadata: Mapping[str, Value] = field(repr=False)

    @cached_property
    def nodes(self) -> tuple[NodeTemplate, ...]:
        """Its templates and those of the groups in it, in file order."""
        seen: set[NodeTemplate | Group] = {self}
        waiting = [self]
        while waiting:
            for member in waiting.pop().members:
                if member not in seen:
                    seen.add(member)
                    if isinstance(member, Group):
                        waiting.append(member)
        return tuple(sorted((each for each in seen if isinstance(each, NodeTemplate)), key=lambda node: node.position))


def nodes_of(target: NodeTemplate | Group) -> tuple[NodeTemplate, ...]:
    return target.nodes if isinstance(target, Group) else (target,)


@frozen(eq=False)
class Policy:
    name: str
    type: Type
    at: Span = field(repr=False)
    targets: tuple[NodeTemplate | Group, ...] = field(repr=False)
    properties: Values = field(repr=False)
    triggers: Mapping[str, Value] = field(repr=False)
    description: str | None = field(repr=False)
    metadata: Mapping[str, Value] = field(repr=False)

    @property
    def nodes(self) -> tuple[NodeTemplate, ...]:
        return tuple(dict.fromkeys(node for target in self.targets for node in nodes_of(target)))


@frozen
class CountRule:
    """One statement of how many instances a template has. Where there are several, all hold."""

    origin: Literal["count", "occurrences", "scalable", "vdu_profile", "policy"]
    lower: int
    upper: int | None
    at: Span
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, the bounds are not known yet, and are the widest."""
    policy: Policy | None = None


@frozen
class ValueMapping:
    """Ties a property or attribute of the substituted node to something of this service."""

    path: tuple[str | int, ...]
    """On the substituted node: (name,), ("CAPABILITY", name, name) or ("RELATIONSHIP", name, index, name)."""
    parameter: str | None = None
    """An input or an output."""
    inner: tuple[str, ...] = ()
    """In 1.x, a node template, perhaps a capability, and a name."""
    constant: Node | None = None
    """In 1.x, a value that the substituted node must have."""


@frozen
class RequirementMapping:
    name: str
    count: int | Literal["UNBOUNDED"] | None
    targets: tuple[tuple[NodeTemplate, str | None], ...]
    """A template and its requirement, or a `select` template alone."""


@frozen
class Substitution:
    node_type: Type
    at: Span
    filter: Node | None
    properties: tuple[ValueMapping, ...]
    attributes: tuple[ValueMapping, ...]
    capabilities: Mapping[str, tuple[NodeTemplate, Capability]]
    requirements: tuple[RequirementMapping, ...]
    interfaces: Mapping[str, Value]


class Service:
    """One service template. The builder fills it; after that nothing changes it."""

    inputs: Values
    outputs: Values

    def __init__(self, module: Module, prefix: str | None) -> None:
        self.module = module
        self.prefix = prefix
        """For an inventory, what the names of its nodes start with."""
        self.description: str | None = module.document.syntax.description
        self.nodes: dict[str, NodeTemplate] = {}
        """By the names that its own file uses."""
        self.groups: dict[str, Group] = {}
        self.groups_by_member: dict[NodeTemplate | Group, list[Group]] = {}
        """The groups that list each member."""
        self.relationship_templates: dict[str, RelationshipTemplate] = {}
        self.policies: list[Policy] = []
        self.workflows: dict[str, Value] = {}
        self.functions: Mapping[str, FunctionSyntax | None] = EMPTY_MAP
        self.counts: dict[NodeTemplate, list[CountRule]] = {}
        """Only for the templates that state something."""
        self.substitution: Substitution | None = None
        self.broken: set[str] = set()
        """Templates and groups that are left out for a mistake that is already reported."""

    def named(self, name: str) -> NodeTemplate | Group | None:
        return self.nodes.get(name) or self.groups.get(name)

    @cached_property
    def names(self) -> list[str]:
        return [*self.nodes, *self.groups]

    def groups_of(self, node: NodeTemplate) -> list[Group]:
        """Those that hold it, directly or through other groups."""
        found = dict.fromkeys(self.groups_by_member.get(node, ()))
        waiting = list(found)
        while waiting:
            fresh = [group for group in self.groups_by_member.get(waiting.pop(), ()) if group not in found]
            found |= dict.fromkeys(fresh)
            waiting += fresh
        return list(found)

    def may_have_several_instances(self, node: NodeTemplate) -> bool:
        """Whether it states a count that can exceed one."""
        rules = self.counts.get(node, ())
        return bool(rules) and all(rule.upper is None or rule.upper > 1 for rule in rules)
