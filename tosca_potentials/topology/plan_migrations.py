"""Brings the data of a plan in an earlier version of the format up to the current one."""

from __future__ import annotations

from tosca_potentials.topology.plans import PLAN_SHAPE
from tosca_potentials.topology.shapes import Data, FieldMark


def _from_version_1(data: dict[str, Data]) -> dict[str, Data]:
    """Notes that the objective follows the old rules. A key of another tool that version 2 uses gets `x-` in front."""
    new_keys = {name for name, field in PLAN_SHAPE.fields.items() if FieldMark.SINCE_VERSION_2 in field.marks}
    migrated = {}
    for key, value in data.items():
        if key in new_keys:
            while key in data:
                key = f"x-{key}"
        migrated[key] = value
    return migrated | {"scored_by_version": 1}


_MIGRATIONS = {1: _from_version_1}
"""For each earlier version, the function that gives the next."""

OLDEST_VERSION = min(_MIGRATIONS)


def migrate(data: dict[str, Data], version: int) -> dict[str, Data]:
    """Returns the data as the current version has it. Instances and relationships keep their places."""
    while version in _MIGRATIONS:
        data = _MIGRATIONS[version](data)
        version += 1
    return data
