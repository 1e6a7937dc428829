"""Reading a run-time topology, checking it against its design, and evaluating expressions over it."""

from __future__ import annotations

from tosca_potentials.api.design import InvalidTemplate
from tosca_potentials.api.runtime import room_to_work
from tosca_potentials.diagnostics import Refusal, diagnose
from tosca_potentials.planning.plan_reader import parse_plan
from tosca_potentials.planning.plans import Plan
from tosca_potentials.source.packages import Origin, file_location, read_source


class InvalidPlan(InvalidTemplate):
    """A plan cannot be read, or does not give an expression its value."""


def read_plan(origin: Origin) -> Plan:
    """From a JSON or YAML file, or `Text`. Raises InvalidPlan."""
    with room_to_work():
        try:
            return parse_plan(read_source(file_location(origin)))
        except Refusal as refusal:
            raise InvalidPlan(diagnose([refusal.finding])) from None
