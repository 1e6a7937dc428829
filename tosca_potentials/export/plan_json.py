"""A plan as a JSON document. The classes in topology/plans.py say what it holds."""

from __future__ import annotations

from tosca_potentials.topology.plans import FORMAT, PLAN_SHAPE, VERSION, Plan
from tosca_potentials.topology.shapes import Data

_WRITTEN_FIRST = ("status", "objective", "bounds", "cut_short", "on_demand", "excluded", "counts")


def plan_document(plan: Plan) -> dict[str, Data]:
    """Returns the data of a plan's file."""
    content = PLAN_SHAPE.write(plan)
    summary = {key: content[key] for key in _WRITTEN_FIRST if key in content}
    document: dict[str, Data] = {"format": FORMAT, "version": VERSION, **summary, **content}
    if not plan.conflict:
        del document["conflict_is_minimal"]
    return document
