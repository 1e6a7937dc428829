"""Types, and the definitions that they hold once inheritance is applied (TOSCA 2.0 §5.1, §6.4)."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping
from functools import cached_property
from typing import Protocol

from attrs import evolve, field, frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.grammar.definitions import ArtifactSyntax, CountRange, ImplementationSyntax
from tosca_potentials.grammar.dialects import Dialect
from tosca_potentials.grammar.documents import Document
from tosca_potentials.grammar.types import TypeSyntax
from tosca_potentials.grammar.workflows import Triggers
from tosca_potentials.model.assigned_values import (
    NO_ATTRIBUTES,
    NO_INPUTS,
    NO_OUTPUTS,
    NO_PROPERTIES,
    Definitions,
)
from tosca_potentials.model.types.inherited_map import extended
from tosca_potentials.source.locations import Location
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.picklable import PickledWithDesign
from tosca_potentials.values.scalars import SCALAR_UNITS
from tosca_potentials.values.schemas import EMPTY_MAP, SCHEMAS, Definition, Shape

_KEYNAMES_WITHOUT_MEANING = {"description", "metadata", "version"}


class DefiningModule(Protocol):
    """What types and definitions need of the file that writes them. `Module` provides it."""

    document: Document
    dialect: Dialect
    location: Location
    is_bundled: bool

    def resolve(self, kind: str, name: Scalar, findings: Findings) -> Type: ...

    def build_body(self, built: Type) -> Body: ...
    def function(self, name: str) -> object: ...

    def type_named(self, kind: str, name: str) -> Type | None: ...


class Type(PickledWithDesign):
    """A type of any kind (§6.4). Its syntax, its parent and its body are each worked out on first use."""

    def __init__(self, kind: str, name: str, module: DefiningModule | None, keys: tuple[Hashable, ...]) -> None:
        self.kind = kind
        self.name = name
        """As its own file spells it."""
        self.module = module
        """None for a built-in type, and for one that does not exist."""
        self.keys = keys
        """Types that share a key are one type, such as Compute in 1.0 and in 1.3. The first is its own."""
        self.findings = Findings()
        self.undefined: list[Finding] = []
        """References to types that do not exist. In an imported type they matter only if something depends on them."""
        self.uses: list[Type] = []
        """The types whose mistakes are also mistakes of whatever uses this one."""
        self.own_definitions: list[tuple[str, Definition]] = []
        """The property, attribute and parameter definitions that it writes, each with its noun."""
        self._is_linked = module is None
        self._parent: Type | None = None
        self._root = self
        self._lineage_keys: Mapping[Hashable, None] = dict.fromkeys(keys)
        self._mistake: Finding | None = None
        self._body: Body | None = None

    @classmethod
    def builtin(cls, name: str, shape: Shape) -> Type:
        """Makes one of the data types of §9.1."""
        builtin = cls("data", name, None, (name,))
        builtin._body = Body(shape=shape)
        return builtin

    @classmethod
    def missing(cls, kind: str, name: str, mistake: Finding) -> Type:
        """Makes a placeholder for a type that does not exist."""
        missing = cls(kind, name, None, (object(),))
        missing._mistake = mistake
        missing._body = Body(shape=Shape("any", mistake=mistake))
        return missing

    @cached_property
    def syntax(self) -> TypeSyntax | None:
        """What its file writes, or None if that cannot be read."""
        return (
            self.module.document.read_type(self.kind, self.name, self.findings, self.module.function)
            if self.module
            else None
        )

    @property
    def declared(self) -> Type:
        """The type as a file declares it, without what one definition has refined in its fields."""
        return self

    @property
    def parent(self) -> Type | None:
        if not self._is_linked:
            self._link_ancestors()
        return self._parent

    @property
    def root(self) -> Type:
        """Its farthest ancestor, or itself."""
        return self._root if self.parent else self

    @property
    def mistake(self) -> Finding | None:
        """Why nothing can be said of this type: it, or an ancestor, is missing or unreadable."""
        if not self._is_linked:
            self._link_ancestors()
        return self._mistake

    @property
    def body(self) -> Body:
        """All that it defines and inherits. Ancestors are built first, so that deep hierarchies need no recursion."""
        if self._body is None:
            unbuilt = []
            for ancestor in self.lineage():
                if ancestor._body is not None:
                    break
                unbuilt.append(ancestor)
            for ancestor in reversed(unbuilt):
                assert ancestor.module is not None
                ancestor._body = ancestor.module.build_body(ancestor)
        assert self._body is not None
        return self._body

    @property
    def shape(self) -> Shape:
        """What a value of this data type must be."""
        return (self._body or self.body).shape

    def lineage(self) -> Iterator[Type]:
        """Yields this type, then its ancestors."""
        current: Type | None = self
        while current is not None:
            yield current
            current = current.parent

    def is_a(self, other: Type | str) -> bool:
        """Whether this is the other type, or derives from it. The other may be given by any name that a template could write."""
        if isinstance(other, str):
            named = self.module.type_named(self.kind, other) if self.module else None
            return self.is_a(named) if named else any(ancestor.name == other for ancestor in self.lineage())
        return self.has_key(other.keys[0])

    def has_key(self, key: Hashable) -> bool:
        """Whether this type or an ancestor has the key."""
        if not self._is_linked:
            self._link_ancestors()
        return key in self._lineage_keys

    def is_standard(self, *names: str) -> bool:
        """Whether this derives from a well-known type: `tosca.nodes.Compute`, `simple/HostedOn`, `potentials/Scale`."""
        for name in names:  # noqa: SIM110 (a generator takes twice as long, and each template asks)
            if self.has_key(("standard", self.kind, name)):
                return True
        return False

    def _link_ancestors(self) -> None:
        """Finds the parent of this type and of each ancestor, without recursion (§6.4.2)."""
        unlinked: dict[Type, None] = {}
        current: Type | None = self
        while current is not None and not current._is_linked:
            if current in unlinked:
                walked = list(unlinked)
                _cut_cycle(walked[walked.index(current) :])
                break
            unlinked[current] = None
            current._find_parent()
            current = current._parent
        for descendant in reversed(unlinked):
            # After a cycle is cut, a type's parent can come earlier in the walk than the type itself.
            waiting = []
            ancestor: Type | None = descendant
            while ancestor is not None and not ancestor._is_linked:
                waiting.append(ancestor)
                ancestor = ancestor._parent
            for ancestor in reversed(waiting):
                ancestor._inherit_lineage()

    def _find_parent(self) -> None:
        syntax = self.syntax
        if syntax is None or not syntax.broken <= _KEYNAMES_WITHOUT_MEANING:
            self._mistake = self.findings.first_mistake
        if syntax is not None and syntax.derived_from is not None:
            assert self.module is not None
            self._parent = self.module.resolve(self.kind, syntax.derived_from, self.findings)

    def _inherit_lineage(self) -> None:
        self._is_linked = True
        parent = self._parent
        if parent is None:
            return
        if parent.module is None and parent._mistake:
            self.findings.keep(parent._mistake)
        self._root = parent._root
        self._mistake = self._mistake or parent._mistake
        self._lineage_keys = extended(parent._lineage_keys, self._lineage_keys)

    def __repr__(self) -> str:
        return f"<{self.kind} type {self.name}>"


def _cut_cycle(cycle: list[Type]) -> None:
    """Gives one type of a cycle a missing parent. Which one does not depend on where the cycle was entered."""
    first = cycle.index(min(cycle, key=lambda member: (_derived_from(member).source.name, _derived_from(member).start)))
    cycle = cycle[first:] + cycle[:first]
    last = cycle[-1]
    message = f"a type derives from itself: {cycle_text([member.name for member in cycle])}"
    last._parent = Type.missing(last.kind, cycle[0].name, Finding("cycle", _derived_from(last), message))


def _derived_from(child: Type) -> Span:
    assert child.syntax is not None
    assert child.syntax.derived_from is not None
    return child.syntax.derived_from.at


class RefinedDataType(Type):
    """A complex data type whose fields one definition refines, with a nested `properties`. It counts as that type."""

    def __init__(self, declared: Type, refine_fields: Callable[[], Definitions]) -> None:
        super().__init__(declared.kind, declared.name, declared.module, declared.keys)
        self._declared = declared
        self._refine_fields = refine_fields
        self._parent = declared
        self._inherit_lineage()

    @property
    def declared(self) -> Type:
        return self._declared

    @property
    def body(self) -> Body:
        """Built on first use, since the declared type may be the very one that holds the definition."""
        if self._body is None:
            # While the fields are being refined, a use of this type gets the declared ones.
            self._body = declared = self._declared.body
            fields = self._refine_fields()
            self._body = evolve(declared, properties=fields, shape=evolve(declared.shape, fields=fields.by_name))
        return self._body


@frozen(eq=False)
class ValidTypes:
    """A `valid_*_types`, `members` or `targets` list (§7.3, §8.1, §16.1, §16.3)."""

    types: tuple[Type, ...]
    at: Span
    yields_to_names: bool = False
    """A source that names its target gets a warning instead."""

    @property
    def mistake(self) -> Finding | None:
        """Why the list is not fully known: one of its types is missing or unreadable."""
        return next((listed.mistake for listed in self.types if listed.mistake), None)

    def admits(self, *candidates: Type) -> bool:
        """Whether any of the candidates derives from a listed type."""
        return any(candidate.is_a(allowed) for allowed in self.types for candidate in candidates)


@frozen(eq=False)
class ArtifactDefinition:
    """An artifact of a node type or template, or of an implementation (§12.2)."""

    type: Type | None
    syntax: ArtifactSyntax
    module: DefiningModule
    """The file that writes its `file`. A relative path starts there."""


@frozen(eq=False)
class ImplementationDefinition:
    """What carries out an operation, a notification or a function (§11.8)."""

    primary: ArtifactDefinition | None
    """Its `file` may also be the name of one of the node's artifacts."""
    dependencies: tuple[ArtifactDefinition, ...]
    timeout: int | None
    operation_host: str | None
    module: DefiningModule
    """The file that writes it, which for an inherited one is that of the ancestor."""
    syntax: ImplementationSyntax = field(repr=False)


@frozen(eq=False)
class OperationDefinition:
    """An operation (§11.4) or a notification (§11.6)."""

    inputs: Definitions = NO_INPUTS
    outputs: Definitions = NO_OUTPUTS
    implementation: ImplementationDefinition | None = None
    description: str | None = None
    at: Span | None = field(default=None, repr=False)
    """Where it was last defined or refined."""


@frozen(eq=False)
class InterfaceDefinition:
    """An interface of a node, relationship or group type (§11.2), or the content of an interface type (§11.1)."""

    type: Type | None = None
    inputs: Definitions = NO_INPUTS
    operations: Mapping[str, OperationDefinition] = EMPTY_MAP
    notifications: Mapping[str, OperationDefinition] = EMPTY_MAP
    at: Span | None = field(default=None, repr=False)
    """Where it was last defined or refined."""


@frozen(eq=False)
class CapabilityDefinition:
    """A capability of a node type (§8.2)."""

    name: str
    type: Type
    at: Span = field(repr=False)
    properties: Definitions = field(repr=False)
    attributes: Definitions = field(repr=False)
    limits: Mapping[str, ValidTypes] = field(repr=False)
    """Its own `valid_*_types`; those of its type apply too."""
    occurrences: CountRange | None


@frozen(eq=False)
class RelationshipDefinition:
    """The `relationship` of a requirement definition: a type, with what the requirement refines in it (§8.4)."""

    type: Type | None = None
    properties: Definitions = NO_PROPERTIES
    attributes: Definitions = NO_ATTRIBUTES
    interfaces: Mapping[str, InterfaceDefinition] = EMPTY_MAP


@frozen(eq=False)
class RequirementDefinition:
    """A requirement of a node type (§8.4)."""

    name: str
    at: Span = field(repr=False)
    capability_type: Type | None = None
    capability_name: str | None = None
    node_type: Type | None = None
    relationship: RelationshipDefinition = field(default=RelationshipDefinition(), repr=False)
    filters: tuple[Node, ...] = field(default=(), repr=False)
    count: CountRange = CountRange(0, None)
    count_is_stated: bool = False
    uses_required: bool = False
    """It is written with the `required` keyname, so repeated assignments are alternatives."""
    mistake: Finding | None = field(default=None, repr=False)
    """Why it cannot be matched. This is reported when a template depends on it."""
    ignores_valid_sources: bool = False
    """A capability's list of valid sources does not apply to it."""


@frozen(eq=False, repr=False)
class Body:
    """All that a type holds, with what it inherits. Each kind of type uses some of the fields."""

    properties: Definitions = NO_PROPERTIES
    attributes: Definitions = NO_ATTRIBUTES
    capabilities: Mapping[str, CapabilityDefinition] = EMPTY_MAP
    requirements: Mapping[str, RequirementDefinition] = EMPTY_MAP
    interfaces: Mapping[str, InterfaceDefinition] = EMPTY_MAP
    artifacts: Mapping[str, ArtifactDefinition] = EMPTY_MAP
    limits: Mapping[str, ValidTypes] = EMPTY_MAP
    """The lists of valid types, by their TOSCA 2.0 keyname."""
    triggers: Triggers = EMPTY_MAP
    interface: InterfaceDefinition = InterfaceDefinition()
    """For an interface type."""
    shape: Shape = Shape("complex")
    """For a data type."""
    mime_type: str | None = None
    file_ext: tuple[str, ...] = ()


def reflected(properties: Definitions, attributes: Definitions, assigned: Mapping[str, Node]) -> Definitions:
    """Adds to the attributes each property that is assigned as one, since every property is also an attribute (§9.5)."""
    extra = {
        name: evolve(properties[name], default=None, fixed=False, required=False)
        for name in assigned
        if name in properties and name not in attributes
    }
    return Definitions("attribute", {**attributes.by_name, **extra}) if extra else attributes


BUILTIN_TYPES = {
    **{name: Type.builtin(name, schema.type.shape) for name, schema in SCHEMAS.items()},
    **{name: Type.builtin(name, Shape("scalar", units=units)) for name, units in SCALAR_UNITS.items()},
    "scalar": Type.builtin("scalar", Shape("scalar")),
}
