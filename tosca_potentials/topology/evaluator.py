"""Evaluates expressions over a run-time topology, across selections and substitutions."""

from __future__ import annotations

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    Subject,
    holder_of,
)
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.potentials.wishes import wishes_of
from tosca_potentials.topology.bound_records import BoundService
from tosca_potentials.topology.state import StateHolder, stated_values
from tosca_potentials.topology.wiring import TopologyWiring, WiredPlan, instance_of
from tosca_potentials.values.data import UNSET, DependencyKind, Value, dependencies_of
from tosca_potentials.values.functions import QUERIES
from tosca_potentials.values.type_checking import as_tree


class TopologyEvaluator(Evaluator):
    """Evaluates the expressions of one service over a topology. Each value is worked out in the service that states it."""

    wiring: TopologyWiring

    def __init__(self, topology: WiredPlan, service: BoundService, wiring: TopologyWiring) -> None:
        analysis = service.analysis
        super().__init__(analysis.service, wiring, Findings(), analysis.context.modules)
        self._topology = topology
        self._bound_service = service
        self._open_mappings = wiring.open_mappings if topology.is_deployed else {}

    def read(self, subject: Subject, values: Values, name: str) -> Value:
        if self._open_mappings and (value := self._from_owner(subject, values, name)) is not UNSET:
            return value
        if not values.computed and name in values.resolved:
            return values.resolved[name]
        instance = instance_of(self._topology, self._bound_service, subject)
        if instance is not None and instance.has_selected and isinstance(subject, NodeAt):
            value = self._topology.evaluator(instance.real.service).read(instance.real.at, values, name)
            if value is UNSET and values is instance.real.template.properties:
                # A wish is a value of the template that selects, and not of the node.
                return next((wish.wanted for wish in wishes_of(instance.template) if wish.name == name), UNSET)
            return value
        if instance is not None and instance.service is not self._bound_service:
            return self._topology.evaluator(instance.service).read(subject, values, name)
        if self._topology.is_deployed and needs_custom_function(values, name):
            return self._function_result(subject, values, name)
        return super().read(subject, values, name)

    def _from_owner(self, subject: Subject, values: Values, name: str) -> Value:
        """Reads an input or property from the substituted instance, if that passes in a value that is only known now."""
        owner, path = self._bound_service.owner, None
        if values is self.service.inputs:
            path = self._open_mappings.get(name)
        elif isinstance(subject, NodeAt) and subject.template.service is self.service:
            is_property = values is subject.template.properties
            path = self._open_mappings.get((subject.template.name, name)) if is_property else None
        if owner is None or path is None:
            return UNSET
        return read_path(self._topology.evaluator(owner.service), owner.at, "get_property", *path)

    def _function_result(self, subject: Subject, values: Values, name: str) -> Value:
        """Reads a property that a custom function gives. The function is called once, as its next answer may differ."""
        holder = self._holder_of_properties(subject, values)
        if holder is None:
            return super().read(subject, values, name)
        results = self._topology.state.function_results.setdefault(holder, {})
        if name in results:
            return results[name]
        stated, definition = stated_values(holder, "properties"), values.definitions[name]
        if name in stated:
            return self.typed(as_tree(stated[name], definition.at), definition.schema, subject, f"property '{name}'")
        value = super().read(subject, values, name)
        if value is not UNSET and not dependencies_of(value):
            results[name] = value
        return value

    def _holder_of_properties(self, subject: Subject, values: Values) -> StateHolder | None:
        if isinstance(subject, NodeAt):
            capabilities = subject.template.capabilities.values()
            if capability := next((offered for offered in capabilities if offered.properties is values), None):
                return self.wiring.holder(CapabilityAt(subject, capability))
        defining = holder_of(subject)
        return self.wiring.holder(subject) if defining is not None and defining.properties is values else None


def needs_custom_function(values: Values, name: str) -> bool:
    """True for a property that waits for a custom function, and for no attribute."""
    if values.definitions.noun != "property":
        return False
    dependencies = dependencies_of(values.resolved.get(name))
    if any(dependency.kind is DependencyKind.ATTRIBUTE for dependency in dependencies):
        return False
    return any(
        dependency.kind is DependencyKind.FUNCTION and dependency.name not in QUERIES for dependency in dependencies
    )
