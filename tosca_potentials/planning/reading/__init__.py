"""States an analysed service as a problem for the search."""

from __future__ import annotations

from typing import NamedTuple

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.planning.reading.design import Design
from tosca_potentials.planning.reading.needs import NeedReader
from tosca_potentials.planning.reading.policies import Prices, RuleReader
from tosca_potentials.planning.reading.targets import TargetReader
from tosca_potentials.planning.search.problem import MOST_RELATIONSHIPS, Problem


class Reading(NamedTuple):
    problem: Problem
    design: Design
    rules: RuleReader
    lost: int
    """The relationships of the previous plan that no plan can keep, though both their ends may remain."""
    left_out: int
    """How many targets are missing from the demands that are offered only a shortlist."""


def read_problem(design: Design, may_shortlist: bool) -> Reading:
    """Raises CannotPlan or Refusal."""
    prices = Prices(design)
    targets = TargetReader(design, prices, may_shortlist)
    NeedReader(design, targets).read()
    _check_limit(design)
    previous, lost = design.history.pasts(design.family_of)
    remembered = {end for past in previous for end in (past[:2], past[3:])}
    for family in {family for family, _ in remembered}:
        family.listed = [
            index for _, index in sorted(((family, index) not in remembered, index) for index in family.listed)
        ]
    prices.set_all()
    rules = RuleReader(design)
    problem = Problem(design.objective, design.all_families(), rules.read(), previous)
    design.values.stop_at_mistakes()
    return Reading(problem, design, rules, lost, targets.left_out)


def _check_limit(design: Design) -> None:
    sizes = {
        need: need.size * (family.range().lower if kind.index is None else 1)
        for family in design.counts.families.values()
        for kind in family.kinds
        for need in kind.needs
        if not need.optional
    }
    if sum(sizes.values()) > MOST_RELATIONSHIPS:
        largest = max(sizes, key=sizes.__getitem__)
        message = f"the plan would have over {MOST_RELATIONSHIPS:,} relationships, which is the limit"
        note = f"requirement '{largest.name}' of '{largest.source.family.name}' asks for {sizes[largest]:,}"
        raise FindingError("limit-exceeded", design.template(largest.source.family).at, message, note)
