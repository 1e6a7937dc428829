"""Types, and the definitions that they hold once inheritance is applied."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING

from attrs import evolve, field, frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.grammar.definitions import ArtifactSyntax, CountRange, ImplementationSyntax
from tosca_potentials.grammar.types import TypeSyntax
from tosca_potentials.grammar.workflows import Triggers
from tosca_potentials.model.templates.assigned_values import (
    NO_ATTRIBUTES,
    NO_INPUTS,
    NO_OUTPUTS,
    NO_PROPERTIES,
    Definitions,
)
from tosca_potentials.source.tree import Node
from tosca_potentials.values.scalars import SCALAR_UNITS
from tosca_potentials.values.schemas import EMPTY_MAP, SCHEMAS, Definition, Shape

if TYPE_CHECKING:
    from tosca_potentials.model.namespaces import Module


class Type:
    """A type of any kind. Its text, parent and body are each worked out on first use."""

    def __init__(self, kind: str, name: str, module: Module | None, keys: tuple[Hashable, ...]) -> None:
        self.kind = kind
        self.name = name
        """As its own file spells it."""
        self.module = module
        self.keys = keys
        """Types that share a key are one type, such as Compute in 1.0 and in 1.3. The first is its own."""
        self.findings = Findings()
        self.undefined: list[Finding] = []
        """References to types that do not exist. In an imported type they matter only if something depends on them."""
        self.uses: list[Type] = []
        self.own_definitions: list[tuple[str, Definition]] = []
        self._parent: Type | None = None
        self._root = self
        self._linked = module is None
        self._mistake: Finding | None = None
        self._body: Body | None = None
        self._is_a: dict[Hashable, bool] = {}

    @classmethod
    def builtin(cls, name: str, shape: Shape) -> Type:
        made = cls("data", name, None, (name,))
        made._body = Body(shape=shape)
        return made

    @classmethod
    def missing(cls, kind: str, name: str, mistake: Finding) -> Type:
        """Stands for a type that does not exist."""
        made = cls(kind, name, None, (object(),))
        made._mistake = mistake
        made._body = Body(shape=Shape("any", mistake=mistake))
        return made

    @cached_property
    def syntax(self) -> TypeSyntax | None:
        return self.module.document.read_type(self.kind, self.name, self.findings) if self.module else None

    @property
    def parent(self) -> Type | None:
        if not self._linked:
            self._link()
        return self._parent

    @property
    def root(self) -> Type:
        return self._root if self.parent else self

    @property
    def mistake(self) -> Finding | None:
        """Why nothing can be said of this type: it, or an ancestor, is missing or unreadable."""
        if not self._linked:
            self._link()
        return self._mistake

    @property
    def body(self) -> Body:
        if self._body is None:
            unbuilt = []
            for ancestor in self.lineage():
                if ancestor._body is not None:
                    break
                unbuilt.append(ancestor)
            for ancestor in reversed(unbuilt):
                assert ancestor.module is not None
                ancestor._body = ancestor.module.index.build_body(ancestor)
        assert self._body is not None
        return self._body

    @property
    def shape(self) -> Shape:
        return (self._body or self.body).shape

    def lineage(self) -> Iterator[Type]:
        """This type, then its ancestors."""
        current: Type | None = self
        while current is not None:
            yield current
            current = current.parent

    def is_a(self, other: Type) -> bool:
        return self.has_key(other.keys[0])

    def has_key(self, key: Hashable) -> bool:
        answer = self._is_a.get(key)
        if answer is None:
            answer, walked = False, []
            for ancestor in self.lineage():
                if key in ancestor.keys or key in ancestor._is_a:
                    answer = ancestor._is_a.get(key, True)
                    break
                walked.append(ancestor)
            # Remembering the answer all along the way keeps deep hierarchies linear.
            for ancestor in walked or (self,):
                if ancestor.module is not None:
                    ancestor._is_a[key] = answer
        return answer

    def is_standard(self, *names: str) -> bool:
        """Whether this derives from a well-known type: `tosca.nodes.Compute`, `simple/HostedOn`, `potentials/Scale`."""
        return any(self.has_key(("standard", self.kind, name)) for name in names)

    def _link(self) -> None:
        """Finds the parents of a whole chain without recursion, and cuts a cycle."""
        chain: dict[Type, None] = {}
        current: Type | None = self
        while current is not None and not current._linked:
            chain[current] = None
            syntax = current.syntax
            if syntax is None or not syntax.broken <= {"description", "metadata", "version"}:
                current._mistake = next((finding for finding in current.findings if finding.is_mistake), None)
            if syntax is not None and syntax.derived_from is not None:
                assert current.module is not None
                parent = current.module.resolve(current.kind, syntax.derived_from, current.findings)
                if parent in chain:
                    names = [each.name for each in list(chain)[list(chain).index(parent) :]]
                    mistake = Finding(
                        "cycle", syntax.derived_from.at, f"a type derives from itself: {cycle_text(names)}"
                    )
                    parent = Type.missing(self.kind, parent.name, mistake)
                if parent.module is None and parent._mistake:
                    current.findings.keep(parent._mistake)
                current._parent = parent
            current = current._parent
        for link in reversed(chain):
            link._linked = True
            if link._parent is not None:
                link._root = link._parent._root
                link._mistake = link._mistake or link._parent._mistake

    def __repr__(self) -> str:
        return f"<{self.kind} type {self.name}>"


@frozen(eq=False)
class ValidTypes:
    """A `valid_*_types`, `members` or `targets` list."""

    types: tuple[Type, ...]
    at: Span
    yields_to_names: bool = False
    """A source that names its target gets a warning instead."""

    def admits(self, *candidates: Type) -> bool:
        return any(candidate.is_a(allowed) for allowed in self.types for candidate in candidates)


@frozen(eq=False)
class ArtifactDefinition:
    type: Type | None
    syntax: ArtifactSyntax
    module: Module


@frozen(eq=False)
class OperationDefinition:
    inputs: Definitions = NO_INPUTS
    outputs: Definitions = NO_OUTPUTS
    implementation: ImplementationSyntax | None = None
    description: str | None = None


@frozen(eq=False)
class InterfaceDefinition:
    type: Type | None = None
    inputs: Definitions = NO_INPUTS
    operations: Mapping[str, OperationDefinition] = EMPTY_MAP
    notifications: Mapping[str, OperationDefinition] = EMPTY_MAP


@frozen(eq=False)
class CapabilityDefinition:
    name: str
    type: Type
    at: Span = field(repr=False)
    properties: Definitions = field(repr=False)
    attributes: Definitions = field(repr=False)
    limits: Mapping[str, ValidTypes] = field(repr=False)
    """Its own; those of its type apply too."""
    occurrences: CountRange | None


@frozen(eq=False)
class RelationshipDefinition:
    type: Type | None = None
    properties: Definitions = NO_PROPERTIES
    attributes: Definitions = NO_ATTRIBUTES
    interfaces: Mapping[str, InterfaceDefinition] = EMPTY_MAP


@frozen(eq=False)
class RequirementDefinition:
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


@frozen(eq=False)
class Body:
    """All that a type holds, with what it inherits. Each kind of type uses some of the fields."""

    properties: Definitions = NO_PROPERTIES
    attributes: Definitions = NO_ATTRIBUTES
    capabilities: Mapping[str, CapabilityDefinition] = EMPTY_MAP
    requirements: Mapping[str, RequirementDefinition] = EMPTY_MAP
    interfaces: Mapping[str, InterfaceDefinition] = EMPTY_MAP
    artifacts: Mapping[str, ArtifactDefinition] = EMPTY_MAP
    limits: Mapping[str, ValidTypes] = EMPTY_MAP
    """By their TOSCA 2.0 keyname."""
    triggers: Triggers = EMPTY_MAP
    interface: InterfaceDefinition = InterfaceDefinition()
    shape: Shape = Shape("complex")
    mime_type: str | None = None
    file_ext: tuple[str, ...] = ()


def reflected(properties: Definitions, attributes: Definitions, names: Mapping[str, Node]) -> Definitions:
    """TOSCA 2.0 §9.5: every property is also an attribute. Adds those that `names` assign."""
    extra = {
        name: evolve(properties[name], default=None, fixed=False, required=False)
        for name in names
        if name in properties and name not in attributes
    }
    return Definitions("attribute", {**attributes.by_name, **extra}) if extra else attributes


BUILTIN_TYPES = {
    **{name: Type.builtin(name, schema.type.shape) for name, schema in SCHEMAS.items()},
    **{name: Type.builtin(name, Shape("scalar", units=units)) for name, units in SCALAR_UNITS.items()},
    "scalar": Type.builtin("scalar", Shape("scalar")),
}
