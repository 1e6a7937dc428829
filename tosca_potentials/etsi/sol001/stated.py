"""Reads nested values of a descriptor together with where they are written."""

from __future__ import annotations

from attrs import frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, Policy
from tosca_potentials.source.tree import Map, Node, Seq
from tosca_potentials.values.data import UNSET, Dependency, FrozenMap, Pending, Value, dependencies_of
from tosca_potentials.values.scalars import Quantity


@frozen
class Stated:
    """A value and its place. Editions and vendors differ in their types, so no shape is taken for granted.

    Looking up a key that is not there gives one that is unset. Looking into a pending value gives it again.
    """

    value: Value
    at: Span
    written: Node | None = None

    def __getitem__(self, key: str) -> Stated:
        written = self.written.entries.get(key) if isinstance(self.written, Map) else None
        if isinstance(self.value, FrozenMap):
            return Stated(self.value.get(key, UNSET), written.at if written else self.at, written)
        return Stated(self.value if isinstance(self.value, Pending) else UNSET, self.at)

    @property
    def is_set(self) -> bool:
        return self.value is not UNSET and self.value is not None

    @property
    def key_at(self) -> Span:
        return self.written.key_at if self.written else self.at

    @property
    def dependencies(self) -> tuple[Dependency, ...]:
        return dependencies_of(self.value)

    @property
    def integer(self) -> int | None:
        return self.value if type(self.value) is int else None

    @property
    def text(self) -> str | None:
        return self.value if isinstance(self.value, str) else None

    @property
    def size(self) -> Quantity | None:
        return self.value if isinstance(self.value, Quantity) else None

    def entries(self) -> dict[str, Stated]:
        """Those of a map."""
        return {key: self[key] for key in self.value} if isinstance(self.value, FrozenMap) else {}

    def items(self) -> list[Stated]:
        """Those of a list."""
        if not isinstance(self.value, tuple):
            return []
        if isinstance(self.written, Seq) and len(self.written.items) == len(self.value):
            return [Stated(value, node.at, node) for value, node in zip(self.value, self.written.items, strict=True)]
        return [Stated(value, self.at) for value in self.value]


def stated(evaluator: Evaluator, holder: NodeTemplate | Policy, name: str, values: Values | None = None) -> Stated:
    """A property of a template or a policy, or else one of `values`, which a capability or artifact of it has."""
    if values is None:
        values = holder.properties
    subject = NodeAt(holder) if isinstance(holder, NodeTemplate) else holder
    written = values.expression(name)
    return Stated(evaluator.read(subject, values, name), written.at if written else holder.at, written)
