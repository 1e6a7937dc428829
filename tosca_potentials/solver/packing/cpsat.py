"""Integer programs for CP-SAT. All choose how many bins of each type to open, and they differ in what they know."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from math import gcd

from ortools.sat.python import cp_model

from tosca_potentials.solver.cp_sat_calls import run_cp_sat
from tosca_potentials.solver.packing.bounds import divide_up
from tosca_potentials.solver.packing.context import PackingContext
from tosca_potentials.solver.packing.partial import packing_of
from tosca_potentials.solver.packing.problem import Bin, PackingScore
from tosca_potentials.solver.work import CutShort, Work

LARGEST_NUMBER = 2**52
"""The solver reports bounds as floats, which are exact up to here."""
_LARGEST_FOR_PRESOLVE = 2**30
"""With coefficients near 10^12, the presolve of OR-Tools 9.15 has called a feasible model infeasible."""
_SECONDS_PER_UNIT = 2.0
"""About how long a unit of the solver's deterministic time takes."""

_Sum = cp_model.LinearExpr


class BinProgram:
    """A number of open bins for each type, which meet the known covers and beat the best score."""

    def __init__(self, context: PackingContext) -> None:
        self._context, self._model = context, context.model
        model = context.model
        self._sat = sat = cp_model.CpModel()
        self._cost_unit = gcd(*(offer.price.cost for bin_type in model.bins for offer in bin_type.offers)) or 1
        self._opened: list[cp_model.IntVar] = []
        self._bought: list[cp_model.IntVar] = []
        self._weights: list[int] = []
        self._read_bins: Callable[[cp_model.CpSolver], Iterable[Bin]] | None = None
        self._heaviest_total = 0
        for bin_type in model.bins:
            context.work.spend(20 + 8 * len(bin_type.offers) + len(context.incumbent.covers))
            bought = [sat.new_int_var(0, offer.count, "") for offer in bin_type.offers]
            self._opened.append(sat.new_int_var(bin_type.least, bin_type.most, ""))
            sat.add(self._opened[-1] == bin_type.least + _Sum.sum(bought))
            self._bought += bought
            for offer in bin_type.offers:
                self._weights.append(self._weigh(offer.price))
                self._heaviest_total += self._weights[-1] * offer.count
        for cover in context.incumbent.covers:
            # Rounding the supplies up keeps the cover true.
            step = max(cover.supply) // _LARGEST_FOR_PRESOLVE + 1
            supply = _Sum.weighted_sum(self._opened, [divide_up(amount, step) for amount in cover.supply])
            sat.add(supply >= divide_up(cover.need, step))

    def _weigh(self, price: PackingScore) -> int:
        """The weight of a price, with costs in their largest unit."""
        return self._model.weigh(PackingScore(price.cost // self._cost_unit, price.created))

    def _weigh_beyond_fixed(self, score: PackingScore) -> int:
        fixed = self._model.fixed_score
        return self._weigh(PackingScore(score.cost - fixed.cost, score.created - fixed.created))

    def use_contents(self, contents: Sequence[Bin]) -> None:
        """Adds how often each of these contents is used, so that they hold all items (set partitioning)."""
        model, sat = self._model, self._sat
        uses = []
        of_item, of_type, in_domain = defaultdict(list), defaultdict(list), defaultdict(list)
        for content in contents:
            self._context.work.spend(15 + 5 * len(content.items))
            use = sat.new_int_var(0, min(model.items[item].count // count for item, count in content.items), "")
            uses.append(use)
            of_type[content.kind].append(use)
            for item, count in content.items:
                of_item[item].append(count * use)
                for group in model.items[item].groups:
                    if (label := model.groups[group].label) is not None:
                        in_domain[group, model.bins[content.kind].domains[label]].append(count * use)
        for bin_type, type_uses in of_type.items():
            sat.add(_Sum.sum(type_uses) <= self._opened[bin_type])
        self._require_items_and_rules(of_item, in_domain)
        self._read_bins = lambda solver: (
            content for content, use in zip(contents, uses, strict=True) for _ in range(solver.value(use))
        )

    def assign_items(self, most_bins: Sequence[int]) -> None:
        """Adds how many of each item each bin holds, for so many bins of each type (Kantorovich, 1939)."""
        model, sat = self._model, self._sat
        bins: list[tuple[int, dict[int, cp_model.IntVar]]] = []
        of_item, in_domain = defaultdict(list), defaultdict(list)
        for index, bin_type in enumerate(model.bins):
            limits = {item: limit for item in range(len(model.items)) if (limit := model.most_in_bin(item, index))}
            in_use = [sat.new_bool_var("") for _ in range(most_bins[index])]
            sat.add(_Sum.sum(in_use) <= self._opened[index])
            for earlier, later in pairwise(in_use):
                sat.add_implication(later, earlier)
            for is_used in in_use:
                self._context.work.spend(30 + 25 * len(limits))
                counts = {item: sat.new_int_var(0, limit, "") for item, limit in limits.items()}
                for resource, capacity in enumerate(bin_type.capacity):
                    demands = [model.items[item].demand[resource] for item in counts]
                    sat.add(_Sum.weighted_sum(list(counts.values()), demands) <= capacity * is_used)
                for item, count in counts.items():
                    sat.add(count <= limits[item] * is_used)
                    of_item[item].append(count)
                    for group in model.items[item].groups:
                        label = model.groups[group].label
                        in_domain[group, len(bins) if label is None else bin_type.domains[label]].append(count)
                bins.append((index, counts))
        self._require_items_and_rules(of_item, in_domain)
        self._read_bins = lambda solver: (
            Bin(index, tuple((item, solver.value(count)) for item, count in counts.items())) for index, counts in bins
        )

    def _require_items_and_rules(
        self,
        of_item: Mapping[int, Sequence[_Sum]],
        in_domain: Mapping[tuple[int, int], Sequence[_Sum]],
    ) -> None:
        """Takes the terms that place each item, and those that place each group in each domain."""
        model, sat = self._model, self._sat
        for index, item in enumerate(model.items):
            sat.add(_Sum.sum(of_item.get(index, [])) == item.count)
        domains_of = defaultdict(list)
        for group, domain in in_domain:
            domains_of[group].append(domain)
        for limit in model.limits:
            for domain in domains_of[limit.trigger]:
                self._context.work.spend(15)
                within_limit = sat.add(_Sum.sum(in_domain.get((limit.counted, domain), [])) <= limit.most)
                if limit.trigger != limit.counted:
                    is_triggered = sat.new_bool_var("")
                    within_limit.only_enforce_if(is_triggered)
                    sat.add(_Sum.sum(in_domain[limit.trigger, domain]) == 0).only_enforce_if(~is_triggered)

    def solve(self, seconds: float, valid_up_to: PackingScore | None = None) -> bool:
        """Gives the incumbent what the solver finds and proves, and says whether it finished.

        `valid_up_to` is the worst score whose packings the program is sure to allow.
        """
        incumbent, model = self._context.incumbent, self._model
        if self._heaviest_total >= LARGEST_NUMBER:
            return True
        total = _Sum.weighted_sum(self._bought, self._weights)
        self._sat.minimize(total)
        ceiling = LARGEST_NUMBER if incumbent.score is None else self._weigh_beyond_fixed(incumbent.score)
        self._sat.add(total < ceiling)
        if valid_up_to is not None:
            ceiling = min(ceiling, self._weigh_beyond_fixed(valid_up_to) + 1)
        solver = cp_model.CpSolver()
        solver.parameters.cp_model_presolve = max([*model.totals, *self._weights]) <= _LARGEST_FOR_PRESOLVE
        status = _run(solver, self._sat, self._context.work.share(seconds))
        if status == cp_model.MODEL_INVALID:
            return True
        if self._read_bins and status in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            incumbent.offer(packing_of(model, self._read_bins(solver), Work(0)))
        if status == cp_model.INFEASIBLE and ceiling == LARGEST_NUMBER:
            incumbent.is_infeasible = True
        else:
            floor = ceiling if status == cp_model.INFEASIBLE else min(ceiling, int(solver.best_objective_bound))
            units, created = divmod(max(0, floor), model.cost_weight)
            cost = model.fixed_score.cost + units * self._cost_unit
            # The number of created bins is bounded only among the packings of just that cost.
            is_cheapest = incumbent.score is not None and incumbent.score.cost == cost
            incumbent.raise_bound(PackingScore(cost, model.fixed_score.created + created if is_cheapest else 0))
        return status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)


def _run(solver: cp_model.CpSolver, sat: cp_model.CpModel, work: Work) -> cp_model.CpSolverStatus:
    """Solves with the work that is left, and charges what it used."""
    status, is_stopped = run_cp_sat(solver, sat, work.left / _SECONDS_PER_UNIT, work)
    if is_stopped:
        raise CutShort
    work.spend(2000 + 20 * len(sat.proto.variables) + solver.deterministic_time * _SECONDS_PER_UNIT * 1e6)
    return status
