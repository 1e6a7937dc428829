"""A plan while it is deployed: its values are read, and its state is stored, through this class."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, cast

from attrs import evolve, frozen

from tosca_potentials.deployment.hosts import Hosts
from tosca_potentials.deployment.operations import OperationFinder
from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.potentials.errors import InvalidPlan
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.plans import Instance, Plan
from tosca_potentials.topology.queries import expression_tree, topology_query
from tosca_potentials.topology.state import StateHolder, instance_and_subject, label_of_holder
from tosca_potentials.values.data import UNSET, FrozenMap, Value, is_secret, leaves, read_only, revealed
from tosca_potentials.values.narrowing import as_map

Functions = Mapping[str, Callable[..., object]]
"""The orchestrator's own functions, by name."""
_NO_TOPOLOGY = "to deploy those instances that can be placed, plan with --partial"


@frozen
class AttributePlace:
    """Where a value is stored."""

    holder: StateHolder
    name: str
    keys: tuple[Value, ...] = ()
    """They lead to a part of the attribute, if that is a map or has a complex type."""


class RunningPlan:
    """A bound plan whose state changes. Threads may share it: only one evaluates or stores at a time."""

    def __init__(self, bound: BoundPlan) -> None:
        self.bound = bound
        self.operations = OperationFinder(bound.file_paths)
        self.hosts = Hosts()
        self.lock = threading.RLock()

    @contextmanager
    def evaluating(self, awaited: Collection[tuple[StateHolder, str]] | None = None) -> Iterator[Findings]:
        """Lets a block use the evaluators. Raises InvalidPlan if they, or the block, find a mistake.

        With `awaited`, the block sees what is known before any step has run: these attributes are pending, as are
        all that have no value.
        """
        bound, findings = self.bound, Findings()
        with self.lock:
            before, bound.awaited = bound.awaited, awaited
            try:
                yield findings
                for evaluator in bound.used_evaluators():
                    evaluator.run_late_checks()
                    findings.extend(evaluator.findings)
            finally:
                bound.awaited = before
                bound.forget_computed_values()
        raise_for_mistakes(findings)

    def store(self, values: Sequence[tuple[AttributePlace, object]]) -> None:
        """Checks values against the types of their attributes, and stores them all or none. Raises InvalidPlan."""
        with self.lock:
            given: dict[StateHolder, dict[str, Value]] = {}
            typed: dict[StateHolder, dict[str, Value]] = {}
            with self.evaluating() as findings:
                for place, value in values:
                    attributes = given.setdefault(place.holder, {})
                    whole = attributes.get(place.name, UNSET)
                    if place.keys and whole is UNSET:
                        whole = self.attribute(place.holder, place.name)
                    attributes[place.name] = _with_part(whole, place.keys, cast(Value, value))
                for holder, attributes in given.items():
                    typed[holder] = self._typed(holder, attributes, findings)
            for holder, attributes in given.items():
                state = self.bound.state.of(holder)
                for name in attributes:
                    state.pop(name, None)
                state.update((name, revealed(value)) for name, value in typed[holder].items())

    def attribute(self, holder: StateHolder, name: str) -> Value:
        """Returns an attribute as `get_attribute` reads it. Call it inside `evaluating`."""
        instance, subject = instance_and_subject(holder)
        return read_path(self.bound.evaluator(instance.service), subject, "get_attribute", name)

    def evaluate(self, expression: object, holder: StateHolder | None) -> Value:
        """Returns the value of an expression in which `holder` is SELF. Raises InvalidPlan."""
        with self.evaluating() as findings:
            query = topology_query(self.bound, holder)
            value = query.expression(expression_tree(expression))
            findings.extend(query.findings)
        return value

    def outputs(self) -> Mapping[str, Value]:
        """Returns the outputs of the service. Raises InvalidPlan."""
        with self.evaluating():
            return as_map(topology_query(self.bound, None).outputs(all_instances=False))

    def _typed(self, holder: StateHolder, attributes: Mapping[str, Value], findings: Findings) -> dict[str, Value]:
        at = Span(Source("<state>"))
        try:
            return self.bound.state.typed(attributes, holder, at, findings)
        except (TypeError, RecursionError):
            label = f"an attribute of {label_of_holder(holder)}"
            findings.add("wrong-type", at, f"{label} must be made of strings, numbers, booleans, lists and maps")
            return {}

    def to_plan(self) -> Plan:
        """Returns the plan with the state as it is now."""
        with self.lock:
            plan, state = self.bound.plan, self.bound.state
            instances, relationships = dict(plan.instances), list(plan.relationships)
            for holder in dict.fromkeys([*state.attributes, *state.operation_outputs, *state.function_results]):
                if isinstance(holder, BoundRelationship):
                    record = evolve(holder.record, **self._state_of(holder))
                    if holder.position is not None:
                        relationships[holder.position] = record
                    elif record != holder.record:
                        relationships.append(record)
                    continue
                instance, _ = instance_and_subject(holder)
                before = instances.get(instance.name, instance.record)
                if (after := self._with_state(before, holder)) != before:
                    instances[instance.name] = after
            return evolve(
                plan,
                instances=read_only(instances),
                relationships=tuple(relationships),
                graph=self.bound.graph,
                at=None,
            )

    def _with_state(self, record: Instance, holder: BoundInstance | tuple[BoundInstance, str]) -> Instance:
        if isinstance(holder, BoundInstance):
            return evolve(record, **self._state_of(holder))
        _, name = holder
        stated = record.capabilities.get(name, {})
        sections = {
            "attributes": FrozenMap(self.bound.state.of(holder)),
            "properties": FrozenMap({**stated.get("properties", {}), **self._function_results(holder)}),
        }
        capabilities = {
            **record.capabilities,
            name: read_only({key: values for key, values in sections.items() if values}),
        }
        return evolve(record, capabilities=read_only({key: kept for key, kept in capabilities.items() if kept}))

    def _state_of(self, holder: BoundInstance | BoundRelationship) -> dict[str, Any]:
        """Returns those fields of a plan's record that hold state."""
        state = self.bound.state
        return {
            "attributes": FrozenMap(state.of(holder)),
            "properties": FrozenMap({**holder.record.properties, **self._function_results(holder)}),
            "operation_outputs": state.outputs_of(holder),
        }

    def _function_results(self, holder: StateHolder) -> dict[str, Value]:
        """What was made from a secret is not saved."""
        results = self.bound.state.function_results.get(holder, {})
        return {name: value for name, value in results.items() if not any(map(is_secret, leaves(value)))}


def start_running(graph: Graph, plan: Plan, functions: Functions, paths_from: Graph, note: str = "") -> RunningPlan:
    """Binds a plan and reads its state. Raises InvalidPlan, with `note` under each name that the design lacks.

    The paths of its files start where those of `paths_from` do.
    """
    bound = bind_plan(graph, plan, is_deployed=True)
    bound.functions = functions
    bound.file_paths = FilePaths(paths_from.service.module.location, graph.analysis.context.modules)
    if not plan.has_topology:
        note = _NO_TOPOLOGY
    findings = Findings()
    for finding in bound.findings.collected():
        findings.keep(evolve(finding, notes=(*finding.notes, note)) if note else finding)
    raise_for_mistakes(findings)
    for relationship in bound.planned_relationships():
        _assign_if_unasked(relationship)
    _read_state(bound)
    raise_for_mistakes(bound.state.findings)
    bound.forget_connections()
    return RunningPlan(bound)


def _assign_if_unasked(relationship: BoundRelationship) -> None:
    """A relationship that the design no longer asks for is still taken down as the others of its requirement are."""
    requirement = relationship.source.template.requirements.get(relationship.record.requirement)
    if relationship.assignment is None and requirement is not None and requirement.assignments:
        relationship.assignment = requirement.assignments[0]


def _read_state(bound: BoundPlan) -> None:
    """Reads every stored attribute, which checks its type."""
    for instance in bound.instances.values():
        if instance.record.attributes:
            bound.state.of(instance)
        for name in instance.record.capabilities.keys() & instance.at.template.capabilities.keys():
            bound.state.of((instance, name))
    for relationship in bound.planned_relationships():
        if relationship.record.attributes:
            bound.state.of(relationship)


def raise_for_mistakes(findings: Findings) -> None:
    """Raises InvalidPlan with those findings that are mistakes, if there are any."""
    if findings.has_mistakes:
        raise InvalidPlan(diagnose(finding for finding in findings if finding.is_mistake))


def _with_part(whole: Value, keys: Sequence[Value], part: Value) -> Value:
    """Returns a value in which the part that the keys lead to is replaced."""
    if not keys:
        return part
    key, *rest = keys
    if type(key) is int and not isinstance(whole, Mapping):
        entries = list(whole) if isinstance(whole, tuple) else []
        entries += [None] * (key + 1 - len(entries))
        entries[key] = _with_part(entries[key], rest, part)
        return tuple(entries)
    by_key = dict(whole) if isinstance(whole, Mapping) else {}
    return FrozenMap({**by_key, str(key): _with_part(by_key.get(str(key)), rest, part)})
