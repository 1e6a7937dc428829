"""What the searches of the single levels prove about the whole plan."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from tosca_potentials.planning.substitution.assembly import Assembly, Part
from tosca_potentials.policies.old_rules import old_rules
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.topology.bound_records import Level
from tosca_potentials.topology.plans import Plan


class Proof(NamedTuple):
    is_optimal: bool
    bounds: dict[str, float]


def proof_of(assembly: Assembly) -> Proof:
    """A level is proven if it does as well as it would with the inventory to itself and its loosest rules."""
    parts = assembly.parts
    inventory = assembly.topology.graph.analysis.context.inventory or ()
    # An existing node is paid once, so levels may gain by sharing one that none would choose alone.
    may_share = len(parts) > 1 and any(old_rules(file.rules).costs for file in inventory) and _rivals(parts) > 1
    if may_share or any(_score(each.plan) != _score(each.ideal) for each in parts.values()):
        return Proof(False, _cost_bound(parts.values()))
    bounds: Counter[str] = Counter()
    for part in parts.values():
        bounds.update(_bounds(part.ideal))
    return Proof(all(each.ideal.status == "optimal" for each in parts.values()), dict(bounds))


def _bounds(plan: Plan) -> dict[str, float]:
    return dict(plan.objective if plan.status == "optimal" else plan.bounds)


def _score(plan: Plan) -> dict[str, float]:
    return {**plan.objective, "conditional": sum(each.conditional for each in plan.relationships)}


def _cost_bound(parts: Collection[Part]) -> dict[str, float]:
    """The whole costs no less than any level alone, unless it gives way on another objective."""
    if all(
        each.ideal.status == "optimal" and _score(each.plan) | {"cost": 0} == _score(each.ideal) | {"cost": 0}
        for each in parts
    ):
        return {"cost": max(each.ideal.objective["cost"] for each in parts)}
    return {}


def _rivals(levels: Collection[Level]) -> int:
    """How many of them could use an existing node."""
    analyses = {level.service: level.analysis for level in levels}
    reaching = {service for service, analysis in analyses.items() if _reaches_inventory(analysis)}
    return sum(level.service in reaching for level in levels)


def _reaches_inventory(analysis: Analysis) -> bool:
    matches = analysis.matcher.matches.values()
    answers = {targets for match in matches for targets in (match.targets, match.conditional_targets)}
    return any(analysis.selections.values()) or any(each.node.existing for targets in answers for each in targets)
