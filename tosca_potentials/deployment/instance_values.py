"""Finds the values that a new design changes for single instances and relationships, though their templates read the same.

Such a value depends on an index or on a target, as in `$get_input: [names, $node_index]`. It is evaluated twice on the
previous plan, once by each design, so that a move or a new count is never taken for a change of the design.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

from tosca_potentials.comparison.service_outlines import offered_values
from tosca_potentials.comparison.templates import TemplateComparer
from tosca_potentials.deployment.operations import Performer
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.templates.entities import Interface
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance
from tosca_potentials.topology.plans import Plan
from tosca_potentials.topology.state import instance_and_subject
from tosca_potentials.values.data import DependencyKind, Value, dependencies_of, is_invalid

_ValuePath = tuple[str, ...]


class InstanceValueComparer:
    """Compares what two designs give the instances and relationships of one plan."""

    def __init__(self, plan: Plan, old: Graph, new: Graph, templates: TemplateComparer) -> None:
        self._plan = plan
        self._old, self._new = old, new
        self._templates = templates
        self._has_open_values: dict[object, bool] = {}

    def values_differ(self, performer: Performer) -> bool:
        """True if a property, or an input of an operation, has another value by the new design."""
        if self._old is self._new:
            return False
        template = performer.template if isinstance(performer, BoundInstance) else performer.assignment
        if template not in self._has_open_values:
            self._has_open_values[template] = bool(_open_values(performer))
        if not self._has_open_values[template]:
            return False
        before, after = (binding.evaluated(performer.name) for binding in self._bindings)
        return any(self._templates.values_differ(before[path], after[path]) for path in before.keys() & after.keys())

    @cached_property
    def _bindings(self) -> tuple[_Binding, _Binding]:
        return _Binding(bind_plan(self._old, self._plan)), _Binding(bind_plan(self._new, self._plan))


class _Binding:
    """The plan, bound to one design. No custom function is called in it."""

    def __init__(self, bound: BoundPlan) -> None:
        self._bound = bound
        performers: list[Performer] = [*bound.planned_instances(), *bound.planned_relationships()]
        self._by_name = {performer.name: performer for performer in performers}

    def evaluated(self, name: str) -> dict[_ValuePath, Value]:
        """Returns the open values of an instance or a relationship, but for those that cannot be evaluated here."""
        performer = self._by_name.get(name)
        if performer is None:
            return {}
        instance, subject = instance_and_subject(performer)
        evaluator = self._bound.evaluator(instance.service)
        results = {path: evaluator.read(subject, values, path[-1]) for path, values in _open_values(performer).items()}
        return {path: value for path, value in results.items() if not is_invalid(value)}


def _open_values(performer: Performer) -> dict[_ValuePath, Values]:
    """Returns the values that wait for more than run-time state, each with the set that it is in."""
    return {
        (*path, name): values
        for path, values in _value_sets(performer)
        for name in values.computed
        if any(dependency.kind is not DependencyKind.ATTRIBUTE for dependency in dependencies_of(values[name]))
    }


def _value_sets(performer: Performer) -> Iterator[tuple[_ValuePath, Values]]:
    if isinstance(performer, BoundInstance):
        template = performer.template
        yield ("properties",), template.properties
        for name, properties in offered_values(template).items():
            yield ("capabilities", name), properties
        for name, artifact in template.artifacts.items():
            yield ("artifacts", name), artifact.fields
            yield ("artifacts", name, "properties"), artifact.properties
        yield from _input_sets(template.interfaces)
    elif performer.assignment is not None:
        yield ("properties",), performer.assignment.relationship.properties
        yield from _input_sets(performer.assignment.relationship.interfaces)


def _input_sets(interfaces: Mapping[str, Interface]) -> Iterator[tuple[_ValuePath, Values]]:
    for interface_name, interface in interfaces.items():
        yield ("interfaces", interface_name), interface.inputs
        for name, operation in interface.operations.items():
            yield ("interfaces", interface_name, name), operation.inputs
