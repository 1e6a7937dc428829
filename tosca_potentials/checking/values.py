"""Stored attributes fit their types and constraints, and what the plan states of other values is what the design gives."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.evaluation.subjects import CapabilityAt, Subject
from tosca_potentials.model.templates.assigned_values import Values
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import LiveLink, LiveNode
from tosca_potentials.values.comparison import same
from tosca_potentials.values.data import UNSET, Value, dependencies_of, describe, to_plain
from tosca_potentials.values.expressions import calls_in


def check_values(topology: BoundPlan) -> None:
    checker = _Values(topology)
    for node in topology.nodes.values():
        record = node.record
        if record.attributes or record.properties or record.capabilities:
            checker.check_node(node)
    for level in topology.levels:
        for link in level.links:
            checker.check_link(link)
    for finding in checker.findings:
        topology.faults.keep(finding)


class _Values:
    def __init__(self, topology: BoundPlan) -> None:
        self._topology = topology
        self.findings = Findings()
        self._last_allocation: dict[object, tuple[object, object]] = {}

    def check_node(self, node: LiveNode) -> None:
        wiring, capabilities = self._topology.wiring(node.level), node.at.template.capabilities
        at = partial(self._topology.node_at, node)
        wiring.stored(node, node.at, self.findings)
        self._check_properties(node, node.at, node.template.properties, node.record.properties, at)
        for name, sections in node.record.capabilities.items():
            if name in capabilities:
                wiring.stored(node, CapabilityAt(node.at, capabilities[name]), self.findings)
                stated, inside = sections.get("properties", {}), partial(at, "capabilities", name)
                self._check_properties(node, node.at, capabilities[name].properties, stated, inside)
            else:
                message = f"'{node.name}' has no capability '{name}'"
                self.findings.unknown("unknown-capability", at("capabilities", name), message, name, capabilities)

    def check_link(self, link: LiveLink) -> None:
        record, assignment = link.record, link.assignment
        if assignment is None:
            return
        if record.attributes or record.properties:
            self._topology.wiring(link.source.level).stored(link.source, link.subject(), self.findings)
            values, at = assignment.relationship.properties, partial(self._topology.link_at, link)
            self._check_properties(link.source, link.subject(), values, record.properties, at)
        if record.allocation:
            given = self._topology.allocation(link)
            if self._last_allocation.get(assignment) != (record.allocation, given):
                for name, stated in record.allocation.items():
                    at_amount = self._topology.link_at(link, "allocation", name)
                    self._compare(f"what {link.label} allocates of '{name}'", stated, given.get(name, UNSET), at_amount)
                self._last_allocation[assignment] = record.allocation, given

    def _check_properties(
        self, node: LiveNode, subject: Subject, values: Values, stated: Mapping[str, Value], at: Callable[..., Span]
    ) -> None:
        evaluator = self._topology.wiring(node.level).evaluator
        for name, value in stated.items():
            written = values.expression(name)
            if name not in values.definitions:
                message = f"there is no property '{name}' here"
                self.findings.unknown("unknown-property", at("properties", name), message, name, values.definitions)
            elif written is None or all(call.name != "available_allocation" for call in calls_in(written)):
                actual = evaluator.read(subject, values, name)
                self._compare(f"property '{name}' of '{node.name}'", value, actual, at("properties", name))

    def _compare(self, label: str, stated: Value, actual: Value, at: Span) -> None:
        """A secret is written as its expression, and so is what was not known when the plan was made."""
        if (
            dependencies_of(actual)
            or dependencies_of(stated)
            or same(actual, stated)
            or _holds_a_call(to_plain(stated))
        ):
            return
        if to_plain(stated, reveal=True) != to_plain(actual, reveal=True):
            self.findings.add("plan-mismatch", at, f"{label} is {describe(actual)} by the design, but not in the plan")


def _holds_a_call(data: object) -> bool:
    if isinstance(data, dict):
        return any(key.startswith("$") or _holds_a_call(item) for key, item in data.items())
    return isinstance(data, list) and any(map(_holds_a_call, data))
