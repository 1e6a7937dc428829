"""Sets of definitions, and the values that a template gives them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import INVALID, UNSET, Dependency, DependencyKind, Pending, Value
from tosca_potentials.values.expressions import Call, NeedsContext, Scope
from tosca_potentials.values.schemas import ANY, EMPTY_MAP, Definition
from tosca_potentials.values.type_checking import assignable, check_value, missing_code, misspelt_names

DEFERRED = Pending(None, (Dependency(DependencyKind.CONTEXT, ""),))
"""Holds the place of a value that reads the service, until the evaluator gets to it."""


class Definitions(Mapping[str, Definition]):
    """The property, attribute or parameter definitions of one type or operation."""

    def __init__(self, noun: str, by_name: Mapping[str, Definition] = EMPTY_MAP) -> None:
        self.noun = noun
        self.by_name = by_name

    @cached_property
    def defaults(self) -> Values:
        """Worked out once for the type. One that is wrong is left to each template that relies on it."""
        resolved: dict[str, Value] = {}
        for name, definition in self.by_name.items():
            if definition.default is not None and not (definition.default.is_null and definition.schema.base != "nil"):
                findings = Findings()
                value = _now(definition.default, definition, Scope(findings), self.noun)
                resolved[name] = DEFERRED if findings.has_mistakes else value
        return Values(self, EMPTY_MAP, resolved, tuple(name for name, value in resolved.items() if value is DEFERRED))

    @cached_property
    def mandatory(self) -> tuple[str, ...]:
        """The required ones that have no default."""
        defaults = self.defaults.resolved
        return tuple(name for name, each in self.by_name.items() if each.required and name not in defaults)

    def __getitem__(self, name: str) -> Definition:
        return self.by_name[name]

    def __contains__(self, name: object) -> bool:
        return name in self.by_name

    def __iter__(self) -> Iterator[str]:
        return iter(self.by_name)

    def __len__(self) -> int:
        return len(self.by_name)

    def __bool__(self) -> bool:
        return bool(self.by_name)


class Values(Mapping[str, Value]):
    """Evaluated values by name, defaults included. What is unset is absent."""

    __slots__ = ("computed", "definitions", "resolved", "written")

    def __init__(
        self,
        definitions: Definitions,
        written: Mapping[str, Node],
        resolved: dict[str, Value],
        computed: tuple[str, ...],
    ) -> None:
        self.definitions = definitions
        self.written = written
        self.resolved = resolved
        self.computed = computed
        """The names whose values read the service."""

    def expression(self, name: str) -> Node | None:
        """What gives the value: the assignment, or else the default."""
        definition = self.definitions.by_name.get(name)
        return self.written.get(name) or (definition.default if definition else None)

    def __getitem__(self, name: str) -> Value:
        return self.resolved[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.resolved)

    def __len__(self) -> int:
        return len(self.resolved)

    def __repr__(self) -> str:
        return repr(self.resolved)


NO_PROPERTIES = Definitions("property")
NO_ATTRIBUTES = Definitions("attribute")
NO_INPUTS = Definitions("input")
NO_OUTPUTS = Definitions("output")


def _now(node: Node, definition: Definition, scope: Scope, noun: str) -> Value:
    if type(node) is Call:
        return DEFERRED
    try:
        return check_value(node, definition.schema, scope, f"{noun} '{definition.name}'")
    except NeedsContext:
        return DEFERRED


class Assigner:
    """Checks assignments against definitions. Values that read the service are set aside in `deferred`."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self._scope = Scope(findings)
        self.deferred: list[Values] = []

    def assign(self, definitions: Definitions, written: Mapping[str, Node], owner: str) -> Values:
        defaults = definitions.defaults
        if not written and not defaults.computed:
            return defaults
        by_name, noun = definitions.by_name, definitions.noun
        standing = assignable(written, by_name, noun, owner, self.findings)
        resolved = defaults.resolved.copy()
        waiting = bool(defaults.computed)
        for name, node in standing.items():
            resolved[name] = value = _now(node, by_name[name], self._scope, noun)
            if value is DEFERRED:
                waiting = True
            elif value is UNSET:
                del resolved[name]
        if standing is not written:
            resolved |= dict.fromkeys(misspelt_names(written, by_name), INVALID)
        computed = tuple([name for name, value in resolved.items() if value is DEFERRED]) if waiting else ()
        values = Values(definitions, standing, resolved, computed)
        if computed:
            self.deferred.append(values)
        return values

    def assign_all(
        self, definitions: Definitions, written: Mapping[str, Node], owner: str, holder: str, at: Span
    ) -> Values:
        """As `assign`, where required values must be there. `owner` defines them, and `holder` lacks them."""
        for name in definitions.mandatory:
            # The normative BlockStorage needs no size if it names a volume that exists.
            is_excused = name in written or definitions[name].metadata.get("required_unless") in written
            if not is_excused and name not in misspelt_names(written, definitions.by_name):
                self.findings.add(missing_code(name), at, f"{holder} lacks the required property '{name}'")
        return self.assign(definitions, written, owner)

    def assign_freely(self, definitions: Definitions, written: Mapping[str, Node], owner: str) -> Values:
        """As `assign`, where names need no definition: TOSCA 2.0 §11.3."""
        extra = {
            name: Definition(name, ANY, node.key_at, False) for name, node in written.items() if name not in definitions
        }
        if extra:
            definitions = Definitions(definitions.noun, {**definitions.by_name, **extra})
        return self.assign(definitions, written, owner)
