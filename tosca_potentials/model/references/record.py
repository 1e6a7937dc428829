"""A name with its definition, and the names of one file."""

from __future__ import annotations

from collections.abc import Iterator

from attrs import field, frozen

from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.evaluation.subjects import Subject
from tosca_potentials.source.locations import LocalFile
from tosca_potentials.values.expressions import Call


@frozen(eq=False)
class Reference:
    """One place where a name is written, with what it stands for. A definition's own name refers to itself."""

    at: Span
    """Exactly the name, without quotes."""
    name: str
    kind: str
    """Such as "node type", "property", "capability", "requirement", "node template", "input" or "import"."""
    definition: Span | None
    """The key under which it is defined, or the start of an imported file. None for a built-in type."""
    entity: object = field(repr=False)
    """What the model has for it: a Type, Definition, CapabilityDefinition, NodeTemplate, Module and so on.

    What the model has no class for, or has left out for a mistake, is given as its syntax.
    """

    @property
    def is_definition(self) -> bool:
        definition = self.definition
        return definition is not None and definition.source is self.at.source and definition.contains(*self.at.start)

    def has_same_definition(self, other: Reference) -> bool:
        """Whether both stand for one thing. They may come from the analyses of different entry files."""
        if self.definition is None or other.definition is None:
            return self.entity is other.entity
        own, others = self.definition, other.definition
        return own.start == others.start and LocalFile(own.source.name).key == LocalFile(others.source.name).key


@frozen(eq=False)
class WrittenCall:
    """A call of a function, with what it takes to evaluate it."""

    at: Span
    """Exactly the function's name."""
    call: Call
    subject: Subject


class References:
    """The references in one file. Names that mean nothing have none."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._by_line: dict[int, dict[int, Reference]] = {}
        self._calls: list[tuple[Call, Subject]] = []

    def add(self, within: Span, name: str, kind: str, definition: Span | None, entity: object) -> None:
        """Records a name, if this file spells it out in the span. What an alias or `copy` repeats is recorded once."""
        at = within.find(name) if within.source is self.source else None
        if at is not None:
            self._by_line.setdefault(at.line, {}).setdefault(at.column, Reference(at, name, kind, definition, entity))

    def add_call(self, call: Call, subject: Subject) -> None:
        if call.at.source is self.source:
            self._calls.append((call, subject))

    def call_at(self, line: int, column: int) -> WrittenCall | None:
        """Returns the call whose function's name a cursor touches."""
        for call, subject in self._calls:
            at = call.at.find(call.name) if call.at.contains(line, column) else None
            if at is not None and at.contains(line, column):
                return WrittenCall(at, call, subject)
        return None

    def at(self, line: int, column: int) -> Reference | None:
        """Returns the reference that a cursor touches. Both numbers count from 0."""
        on_line = self._by_line.get(line, {}).values()
        return next((reference for reference in on_line if reference.at.contains(line, column)), None)

    def __iter__(self) -> Iterator[Reference]:
        """Yields them in the order of the text."""
        for line in sorted(self._by_line):
            by_column = self._by_line[line]
            yield from (by_column[column] for column in sorted(by_column))
