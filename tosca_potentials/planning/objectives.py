"""Orders the criteria for the solver, and reads from its scores what a plan states."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tosca_potentials.policies.amounts import as_plain_number
from tosca_potentials.solver.objective import CriteriaOrder, Criterion, Score
from tosca_potentials.topology.plans import OBJECTIVES

_LAST_RESORTS = {"unplaced": Criterion.UNPLACED, "conditional": Criterion.CONDITIONAL, "fallbacks": Criterion.FALLBACK}


def objective_for(first: Sequence[str], is_replanning: bool) -> CriteriaOrder:
    """Orders the criteria. Conditional relationships and fallbacks are last resorts, but nothing moves to avoid them."""
    names = list(first)
    if is_replanning:
        names.append("moves")
    criteria = [Criterion(name) for name in dict.fromkeys([*names, *OBJECTIVES])]
    criteria.insert(criteria.index(Criterion.COST) + 1, Criterion.OFFER_ORDER)
    position = 1 if criteria[0] is Criterion.MOVES else 0
    criteria[position:position] = [Criterion.CONDITIONAL, Criterion.FALLBACK]
    return CriteriaOrder([Criterion.LOST, Criterion.UNPLACED, *criteria, Criterion.UNMADE])


def stated_objective(objective: CriteriaOrder, score: Score) -> Mapping[str, float]:
    """Returns the criteria that a plan states."""
    return {name: as_plain_number(objective.amount(score, Criterion(name))) for name in OBJECTIVES}


def last_resorts(objective: CriteriaOrder, score: Score) -> Mapping[str, int]:
    """Returns the criteria that outweigh the stated ones, as far as they are not 0."""
    amounts = {name: objective.units(score, criterion) for name, criterion in _LAST_RESORTS.items()}
    return {name: amount for name, amount in amounts.items() if amount}
