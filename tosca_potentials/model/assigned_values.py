"""Sets of property, attribute or parameter definitions, and the values that a template gives them (TOSCA 2.0 §9)."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.source.tree import Node
from tosca_potentials.values.assignments import assignable, missing_code, misspelt_names
from tosca_potentials.values.data import INVALID, UNSET, Dependency, DependencyKind, Pending, Value
from tosca_potentials.values.expressions import Call, NeedsContext, Scope
from tosca_potentials.values.picklable import PickledWithDesign
from tosca_potentials.values.schemas import ANY, EMPTY_MAP, Definition
from tosca_potentials.values.type_checking import check_value

DEFERRED = Pending(None, (Dependency(DependencyKind.CONTEXT, ""),))
"""Holds the place of a value that reads the service, until the service is built and it can be evaluated."""


class Definitions(Mapping[str, Definition]):
    """The property, attribute or parameter definitions of one type or operation. `noun` is what messages call one."""

    def __init__(self, noun: str, by_name: Mapping[str, Definition] = EMPTY_MAP) -> None:
        self.noun = noun
        self.by_name = by_name
        self.wrong_defaults: set[str] = set()
        """The names whose default is a mistake for any template. `defaults` fills this."""

    @cached_property
    def defaults(self) -> Values:
        """The values of a template that assigns none. A wrong default is deferred, to be reported if it is relied on."""
        resolved: dict[str, Value] = {}
        for name, definition in self.by_name.items():
            default = definition.default
            if default is None or (default.is_null and definition.schema.base != "nil"):
                continue
            findings = Findings()
            resolved[name] = _checked_or_deferred(default, definition, Scope(findings), self.noun)
            if findings.has_mistakes:
                resolved[name] = DEFERRED
                self.wrong_defaults.add(name)
        return Values(self, EMPTY_MAP, resolved, _deferred_names(resolved))

    @cached_property
    def mandatory(self) -> tuple[str, ...]:
        """The names that are required and have no default."""
        defaults = self.defaults.resolved
        return tuple(name for name, definition in self.by_name.items() if definition.required and name not in defaults)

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


class Values(Mapping[str, Value], PickledWithDesign):
    """Evaluated values by name, defaults included. A name that is unset is absent."""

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
        """What the template assigns, as expressions."""
        self.resolved = resolved
        self.computed = computed
        """The names whose values read the service."""

    def expression(self, name: str) -> Node | None:
        """Returns what gives a value: its assignment, or else its default."""
        definition = self.definitions.by_name.get(name)
        return self.written.get(name) or (definition.default if definition else None)

    def label(self, name: str, holder: str) -> str:
        """Returns what messages call a value. A default is written in the type, so it is said whose value it is here."""
        label = f"{self.definitions.noun} '{name}'"
        if name in self.written or name in self.definitions.wrong_defaults:
            return label
        return f"{label} of {holder}"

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


def _checked_or_deferred(expression: Node, definition: Definition, scope: Scope, noun: str) -> Value:
    """Returns the checked value of an expression, or DEFERRED if it reads the service."""
    if type(expression) is Call:
        return DEFERRED
    try:
        return check_value(expression, definition.schema, scope, f"{noun} '{definition.name}'")
    except NeedsContext:
        return DEFERRED


def _deferred_names(resolved: Mapping[str, Value]) -> tuple[str, ...]:
    return tuple([name for name, value in resolved.items() if value is DEFERRED])


class Assigner:
    """Checks assignments against their definitions. In messages, `owner` is what defines them."""

    def __init__(self, findings: Findings) -> None:
        self.findings = findings
        self._scope = Scope(findings)
        self.deferred: list[Values] = []
        """The results that hold a value which reads the service, to be evaluated later."""

    def assign(self, definitions: Definitions, written: Mapping[str, Node], owner: str) -> Values:
        """Returns the defaults with the written values laid over them."""
        defaults = definitions.defaults
        if not written and not defaults.computed:
            return defaults
        by_name, noun = definitions.by_name, definitions.noun
        accepted = assignable(written, by_name, noun, owner, self.findings)
        resolved = defaults.resolved.copy()
        has_deferred = bool(defaults.computed)
        for name, expression in accepted.items():
            resolved[name] = value = _checked_or_deferred(expression, by_name[name], self._scope, noun)
            if value is DEFERRED:
                has_deferred = True
            elif value is UNSET:
                del resolved[name]
        if accepted is not written:
            resolved |= dict.fromkeys(misspelt_names(written, by_name), INVALID)
        values = Values(definitions, accepted, resolved, _deferred_names(resolved) if has_deferred else ())
        if values.computed:
            self.deferred.append(values)
        return values

    def assign_all(
        self, definitions: Definitions, written: Mapping[str, Node], owner: str, holder: str, at: Span
    ) -> Values:
        """Does as `assign`, and also reports at `at` each required value that `holder` lacks."""
        for name in definitions.mandatory:
            # The normative BlockStorage needs no size if it names a volume that exists.
            is_excused = name in written or definitions[name].metadata.get("required_unless") in written
            if not is_excused and name not in misspelt_names(written, definitions.by_name):
                self.findings.add(missing_code(name), at, f"{holder} lacks the required property '{name}'")
        return self.assign(definitions, written, owner)

    def assign_freely(self, definitions: Definitions, written: Mapping[str, Node], owner: str) -> Values:
        """Does as `assign`, but accepts names that have no definition (TOSCA 2.0 §11.3)."""
        undefined = {
            name: Definition(name, ANY, expression.key_at, False)
            for name, expression in written.items()
            if name not in definitions
        }
        if undefined:
            definitions = Definitions(definitions.noun, {**definitions.by_name, **undefined})
        return self.assign(definitions, written, owner)
