"""Finds out how much a budget that allows no plan would have to be."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import evolve

from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.policies.rules import Budget
from tosca_potentials.solver.conflicts import Statement
from tosca_potentials.solver.constraints.at_most import AtMostConstraint
from tosca_potentials.solver.elements import Assumption
from tosca_potentials.solver.objective import Amount
from tosca_potentials.solver.search import solve
from tosca_potentials.solver.work import Work

_SECONDS_FOR_A_BUDGET = 1.0


def sufficient_budgets(design: CompiledDesign, statements: Sequence[Statement], work: Work) -> dict[Assumption, Amount]:
    """Returns, for the budgets of a conflict, what a plan without that one comes to, where one is soon found."""
    amounts = {}
    for assumption, *_ in statements:
        if isinstance(design.rules.rules.get(assumption), Budget) and not work.must_stop():
            amount = _total_without(design, assumption, work.share(_SECONDS_FOR_A_BUDGET))
            if amount is not None:
                amounts[assumption] = amount
    return amounts


def _total_without(design: CompiledDesign, budget: Assumption, work: Work) -> Amount | None:
    """Solves the problem without a budget, and adds up what that counts. An offer's has a sum for each instance."""
    constraints = design.problem.constraints
    others = [constraint for constraint in constraints if constraint.assumption is not budget]
    result = solve(evolve(design.problem, constraints=others), work)
    if result.status not in ("optimal", "feasible"):
        return None
    totals = []
    for limit in constraints:
        if isinstance(limit, AtMostConstraint) and limit.assumption is budget:
            of_instances = sum(limit.per_instance.get(instance.template, 0) for instance in result.instances)
            of_links = sum(limit.per_link.get(link.demand, {}).get(link.target.template, 0) for link in result.links)
            totals.append(of_instances + of_links + limit.for_targets(result.links))
    return max(totals, default=None)
