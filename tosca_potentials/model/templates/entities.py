"""What a service template holds, once it is checked against its types."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from attrs import field, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.grammar.definitions import CountRange, FunctionSyntax
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import (
    CapabilityDefinition,
    ImplementationDefinition,
    RequirementDefinition,
    Type,
)
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import Dependency, DependencyKind, Pending, Value
from tosca_potentials.values.picklable import PickledWithDesign
from tosca_potentials.values.schemas import EMPTY_MAP

if TYPE_CHECKING:
    from tosca_potentials.model.templates.workflows import Trigger, Workflow

HOSTED_ON = ("tosca.relationships.HostedOn", "simple/HostedOn")
_BINDS_TO = ("tosca.relationships.network.BindsTo", "simple/BindsTo")


@frozen(eq=False)
class Artifact(PickledWithDesign):
    """An artifact of a node template (TOSCA 2.0 §12.2)."""

    type: Type | None
    fields: Values
    """`file`, and those of `deploy_path`, `repository`, `artifact_version` and the checksum that are given."""
    properties: Values


@frozen(eq=False)
class Operation:
    """An operation or a notification, with what its template assigns (TOSCA 2.0 §11.5, §11.7)."""

    implementation: ImplementationDefinition | None
    inputs: Values
    outputs: Mapping[str, Node | None]
    """Each with the attribute that it is stored in, as a call of get_attribute."""


@frozen(eq=False)
class Interface(PickledWithDesign):
    """An interface of a node, relationship or group (TOSCA 2.0 §11.3)."""

    type: Type | None
    inputs: Values
    operations: Mapping[str, Operation]
    notifications: Mapping[str, Operation]


@frozen(eq=False)
class Capability(PickledWithDesign):
    """A capability of a node template (TOSCA 2.0 §8.3). Templates that assign nothing to it share one."""

    name: str
    definition: CapabilityDefinition = field(repr=False)
    properties: Values
    attributes: Values = field(repr=False)
    directives: tuple[str, ...] = ()
    occurrences: CountRange | None = None
    """In 1.x, how many relationships may lead to it."""

    @property
    def type(self) -> Type:
        return self.definition.type


@frozen(eq=False)
class RelationshipTemplate:
    """The type and values that each relationship of an assignment gets (TOSCA 2.0 §7.4, §8.5.2)."""

    type: Type | None
    """None if neither the requirement's definition nor its assignment gives one."""
    properties: Values
    attributes: Values = field(repr=False)
    interfaces: Mapping[str, Interface] = field(repr=False)
    template: str | None = None
    """Its name under `relationship_templates`, if it comes from there."""


@frozen(eq=False)
class Assignment:
    """One requirement assignment of a node template, written or implicit (TOSCA 2.0 §8.5)."""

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
    """How many relationships it makes."""
    count_expression: Node | None = field(default=None, repr=False)
    """The count as it is written. Its SELF is the relationship."""
    index: Node | None = field(default=None, repr=False)
    """An expression for the index of the target's instance."""
    directives: tuple[str, ...] = ()
    optional: bool = False
    implicit: bool = False
    fails_only_plans: bool = False
    """If nothing satisfies it, the design is still valid, with a warning, and its plans are infeasible."""
    target_dependencies: tuple[Dependency, ...] = ()
    """What the name of its target, or whether it is optional, waits for."""
    broken: bool = False
    """It has a mistake that is already reported, so nothing is said of its potentials."""

    @property
    def is_hosting(self) -> bool:
        """Its requirement is named `host`, or its relationship derives from HostedOn."""
        relationship_type = self.relationship.type
        if self.definition.name == "host":
            return True
        return relationship_type is not None and relationship_type.is_standard(*HOSTED_ON)

    @property
    def is_binding(self) -> bool:
        """It binds a network port to its node."""
        relationship_type = self.relationship.type
        if self.definition.name in ("binding", "virtual_binding"):
            return True
        return relationship_type is not None and relationship_type.is_standard(*_BINDS_TO)

    @property
    def filters(self) -> tuple[Node, ...]:
        """The node filters of its definition, and its own."""
        return (*self.definition.filters, self.filter) if self.filter else self.definition.filters

    @property
    def tests_values(self) -> bool:
        """It has a filter or an allocation, so types alone do not decide its potentials."""
        return bool(self.filter or self.definition.filters or self.allocation)

    @property
    def to_every_target(self) -> bool:
        """It has `count: UNBOUNDED`, and makes a relationship to every instance of each potential."""
        return self.count == EVERY_TARGET

    @property
    def is_required(self) -> bool:
        """A plan must give it a target."""
        if self.optional or self.count == 0:
            return False
        if self.definition.uses_required or self.to_every_target:
            return self.definition.count.lower > 0
        return True


EVERY_TARGET = Pending("UNBOUNDED", (Dependency(DependencyKind.INDEX, "the number of targets"),))
"""The count of an assignment with `count: UNBOUNDED`, which only a plan can tell."""


@frozen(eq=False)
class TemplateRequirement:
    """The assignments, written or implicit, of one requirement of one template."""

    definition: RequirementDefinition
    assignments: tuple[Assignment, ...]
    alternatives: bool = False
    """Only one of the assignments is made."""
    delegated: bool = False
    """Someone else is to fill the assignments that name no template."""


@frozen(eq=False)
class NodeTemplate(PickledWithDesign):
    """A node template of a service, or a node of an inventory (TOSCA 2.0 §7.2)."""

    name: str
    type: Type
    at: Span = field(repr=False)
    position: int = field(repr=False)
    """Its number among the templates of its file."""
    properties: Values = field(repr=False)
    attributes: Values = field(repr=False)
    capabilities: Mapping[str, Capability] = field(repr=False)
    requirements: Mapping[str, TemplateRequirement] = field(repr=False)
    """Those that have assignments. They are made only for an instance that is not selected."""
    interfaces: Mapping[str, Interface] = field(repr=False)
    artifacts: Mapping[str, Artifact] = field(repr=False)
    directives: tuple[str, ...] = field(repr=False)
    filter: Node | None = field(repr=False)
    """What a node must pass to be selected for it."""
    description: str | None = field(repr=False)
    metadata: Mapping[str, Value] = field(repr=False)
    existing: bool = field(repr=False)
    """It is a node of an inventory."""
    service: Service = field(repr=False)

    @property
    def assignments(self) -> Iterator[Assignment]:
        """Those of all its requirements."""
        return (assignment for requirement in self.requirements.values() for assignment in requirement.assignments)

    @property
    def filters(self) -> tuple[Node, ...]:
        return (self.filter,) if self.filter else ()

    @property
    def may_be_created(self) -> bool:
        """Its directives allow an instance that is new: created, or built by substitution (TOSCA 2.0 §7.2.1)."""
        return "select" not in self.directives or "create" in self.directives or "substitute" in self.directives

    @property
    def may_be_selected(self) -> bool:
        """An instance may stand for a node that exists, and then has that node's values and relationships."""
        return "select" in self.directives and (self.service.can_select or not self.may_be_created)


@frozen(eq=False, slots=False)
class Group(PickledWithDesign):
    """A group of node templates and other groups (TOSCA 2.0 §16.2)."""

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
        unopened = [self]
        while unopened:
            for member in unopened.pop().members:
                if member not in seen:
                    seen.add(member)
                    if isinstance(member, Group):
                        unopened.append(member)
        nodes = [member for member in seen if isinstance(member, NodeTemplate)]
        return tuple(sorted(nodes, key=lambda node: node.position))


def nodes_of(target: NodeTemplate | Group) -> tuple[NodeTemplate, ...]:
    """Returns the templates that a name stands for."""
    return target.nodes if isinstance(target, Group) else (target,)


@frozen(eq=False)
class Policy(PickledWithDesign):
    """A policy of any type (TOSCA 2.0 §16.4). The package `policies` reads those that a plan must keep."""

    name: str
    type: Type
    at: Span = field(repr=False)
    targets: tuple[NodeTemplate | Group, ...] = field(repr=False)
    properties: Values = field(repr=False)
    triggers: Mapping[str, Trigger] = field(repr=False)
    description: str | None = field(repr=False)
    metadata: Mapping[str, Value] = field(repr=False)
    target_names: tuple[Scalar, ...] = field(default=(), repr=False)
    """As they are written. In a file of policies they name what is elsewhere, and `targets` is empty."""

    @property
    def nodes(self) -> tuple[NodeTemplate, ...]:
        """The templates that it targets, with groups opened."""
        return tuple(dict.fromkeys(node for target in self.targets for node in nodes_of(target)))


@frozen
class CountRule:
    """One statement of how many instances a template has. `InstanceCounts` combines them."""

    origin: str
    """What states it, such as "count", "occurrences", "scalable" or "policy"."""
    lower: int
    upper: int | None
    at: Span
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, the bounds are not known yet, and are the widest."""
    policy: Policy | None = None
    is_followed: bool = False
    """In 1.x, what is hosted on the template or bound to it, and states no count, has one instance on each of its own."""


@frozen(eq=False, repr=False)
class ValueMapping:
    """Maps a property or attribute of the substituted node to something of this service (TOSCA 2.0 §15.2, §15.3)."""

    path: tuple[str | int, ...]
    """On the substituted node: (name,), ("CAPABILITY", name, name) or ("RELATIONSHIP", name, index, name)."""
    parameter: str | None = None
    """An input or an output."""
    inner: tuple[str, ...] = ()
    """In 1.x, a node template, perhaps a capability, and a name."""
    constant: Node | None = None
    """In 1.x, a value that the substituted node must have."""


@frozen(eq=False, repr=False)
class RequirementMapping:
    """Passes the targets of a requirement of the substituted node to templates of this service (TOSCA 2.0 §15.5)."""

    name: str
    count: int | Literal["UNBOUNDED"] | None
    """How many of the requirement's relationships it takes, if that is written."""
    targets: tuple[tuple[NodeTemplate, str | None], ...]
    """Each is a template and its requirement, or a `select` template and None."""


@frozen(eq=False, repr=False)
class Substitution:
    """The substitution mappings of a service template (TOSCA 2.0 §15.1)."""

    node_type: Type
    at: Span
    filter: Node | None
    properties: tuple[ValueMapping, ...]
    attributes: tuple[ValueMapping, ...]
    capabilities: Mapping[str, tuple[NodeTemplate, Capability]]
    requirements: tuple[RequirementMapping, ...]
    interfaces: Mapping[str, Value]
    """By interface and operation, the name of the workflow that implements it."""

    @property
    def selected_templates(self) -> set[NodeTemplate]:
        """The `select` templates that stand for a target of the substituted node."""
        targets = (target for mapping in self.requirements for target in mapping.targets)
        return {template for template, requirement in targets if requirement is None}


class Service:
    """One service template, or one inventory file (TOSCA 2.0 §6.9). The builder fills it, and then nothing changes it."""

    inputs: Values
    outputs: Values

    def __init__(self, module: Module, prefix: str | None, can_select: bool, name_prefix: str) -> None:
        self.module = module
        self.prefix = prefix
        """For an inventory, the name of its file."""
        self.name_prefix = name_prefix
        """What the names of its templates start with: `rack/` in an inventory, or `VNF/` in a view of a substitution."""
        self.can_select = can_select
        """There are nodes for its `select` templates to stand for: an inventory, or the targets of a substituted node."""
        self.awaits_inputs = False
        """It can substitute a node, which may yet give a value to an input that is left out."""
        self.nesting_path = ""
        """The substituted templates that it is inside, such as `VNF/`, if a file of policies needs to know."""
        self.description: str | None = module.document.syntax.description
        self.nodes: dict[str, NodeTemplate] = {}
        """By the names that its own file uses."""
        self.groups: dict[str, Group] = {}
        self.groups_by_member: dict[NodeTemplate | Group, list[Group]] = {}
        """The groups that list each member directly."""
        self.relationship_templates: dict[str, RelationshipTemplate] = {}
        self.policies: list[Policy] = []
        self.workflows: dict[str, Workflow] = {}
        self.functions: Mapping[str, FunctionSyntax | None] = EMPTY_MAP
        self.counts: dict[NodeTemplate, list[CountRule]] = {}
        """Only for the templates of which something is stated."""
        self.follows: dict[NodeTemplate, Assignment] = {}
        """The templates that have one instance on each instance of the target that an assignment of theirs names."""
        self.shares_target: dict[NodeTemplate, Assignment] = {}
        """For some of those, another assignment, whose target is the one that the followed instance has for that requirement."""
        self.paired: set[tuple[NodeTemplate, str]] = set()
        """Requirements, each with its template, whose source and target belong together, as a VM and its own volume do.

        Scaling in is to remove both or neither. `follows` and `shares_target` imply this.
        """
        self.substitution: Substitution | None = None
        self.broken: set[str] = set()
        """The templates and groups that are left out for a mistake that is already reported."""

    def is_paired(self, template: NodeTemplate, requirement: str) -> bool:
        """Says whether each instance of a template belongs together with its targets for a requirement."""
        assignments = filter(None, (self.follows.get(template), self.shares_target.get(template)))
        is_followed = any(assignment.definition.name == requirement for assignment in assignments)
        return is_followed or (template, requirement) in self.paired

    @property
    def is_inventory(self) -> bool:
        """It is a file of the inventory, whose nodes already exist."""
        return self.prefix is not None

    def named(self, name: str) -> NodeTemplate | Group | None:
        """Returns the node template of a name, or else the group."""
        return self.nodes.get(name) or self.groups.get(name)

    @cached_property
    def omitted_inputs(self) -> list[str]:
        """The inputs with `required: false` that have no value."""
        optional = (name for name, definition in self.inputs.definitions.items() if not definition.required)
        return [name for name in optional if name not in self.inputs.resolved]

    @property
    def lacks_optional_input(self) -> bool:
        """Whether an optional input is left out for good."""
        return bool(self.omitted_inputs) and not self.awaits_inputs

    @cached_property
    def names(self) -> list[str]:
        """The names of its node templates and groups."""
        return [*self.nodes, *self.groups]

    def groups_of(self, node: NodeTemplate) -> list[Group]:
        """Returns the groups that hold a template, directly or through other groups."""
        groups = dict.fromkeys(self.groups_by_member.get(node, ()))
        unvisited = list(groups)
        while unvisited:
            for outer in self.groups_by_member.get(unvisited.pop(), ()):
                if outer not in groups:
                    groups[outer] = None
                    unvisited.append(outer)
        return list(groups)
