"""A plan as text."""

from __future__ import annotations

from tosca_potentials.export.terminal import Paint
from tosca_potentials.planning.plans import Plan


def plan_text(plan: Plan, paint: Paint) -> str:
    lines = [plan.status or "topology", *plan.instances, *(each.message for each in plan.conflict)]
    lines += [f"{each.source}.{each.requirement} -> {each.target}" for each in plan.relationships]
    return "".join(f"{paint(line)}\n" for line in lines)
