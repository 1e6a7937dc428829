"""Finds assumptions that cannot hold together, and of which none can be dropped.

It leaves out halves of the assumptions for as long as the rest stays infeasible, as QuickXplain does (Junker 2004).
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from itertools import groupby, pairwise

from attrs import evolve, frozen

from tosca_potentials.solver.elements import Assumption, Template
from tosca_potentials.solver.problem import Problem, SearchOptions
from tosca_potentials.solver.search import solve
from tosca_potentials.solver.work import Work

_FEW = 3
"""Up to so many like assumptions are told one by one, and obvious ones are told only in a conflict this small."""
_MOST_COUNTS = 16
"""With more counts than this, those of all sources are one statement, and those of all targets another."""
_KINDS_IN_ORDER = ("policy", "requirement", "capacity", "count")

Statement = tuple[Assumption, ...]
"""One assumption, or the same capacity or count of many templates."""


@frozen
class Conflict:
    """Statements that cannot hold together. If it is minimal, the rest could hold without any one of them."""

    statements: Sequence[Statement]
    is_minimal: bool


def find_conflict(problem: Problem, work: Work) -> Conflict:
    """Returns a conflict of an infeasible problem. If the work runs out, it holds, but may not be minimal."""
    problem = evolve(problem, constraints=[constraint for constraint in problem.constraints if not constraint.is_soft])
    stated, plain = _statements(problem)
    search = _ConflictSearch(problem, work)
    needed = [part for statement in search.needed(stated) for part in search.narrowed(statement)]
    needed += search.needed(plain, most=_FEW - len(needed) if needed else None)
    return Conflict(needed, search.is_minimal)


def _statements(problem: Problem) -> tuple[list[Statement], list[Statement]]:
    """Returns what a conflict may hold. Second come the needs for just one link, which mostly go without saying."""
    templates = _involved_templates(problem)
    likeness: dict[Assumption, Hashable] = {}
    counts = [stated for stated in problem.ranges if stated.assumption and stated.template in templates]
    sources = {need.source for need in problem.needs}
    for stated in counts:
        assert stated.assumption is not None
        if stated.assumption.kind == "count" and len(counts) > _MOST_COUNTS:
            likeness[stated.assumption] = "count", stated.template in sources
        else:
            likeness[stated.assumption] = stated.assumption.likeness or stated.assumption
    plain: dict[Assumption, None] = {}
    for need in problem.needs:
        for demand in need.demands:
            if demand.assumption is not None and not demand.is_optional:
                if demand.assumption.is_obvious:
                    plain[demand.assumption] = None
                else:
                    likeness[demand.assumption] = demand.assumption
    for constraint in problem.constraints:
        for assumption in constraint.assumptions(templates):
            likeness[assumption] = assumption.likeness or assumption
    alike: dict[Hashable, list[Assumption]] = {}
    for assumption, key in likeness.items():
        alike.setdefault(key, []).append(assumption)
    statements: list[Statement] = []
    for assumptions in alike.values():
        if len(assumptions) > _FEW:
            statements.append(tuple(assumptions))
        else:
            statements += [(assumption,) for assumption in assumptions]
    statements.sort(key=lambda statement: _KINDS_IN_ORDER.index(statement[0].kind))
    return statements, [(assumption,) for assumption in plain if assumption not in likeness]


def _involved_templates(problem: Problem) -> dict[Template, None]:
    """Returns the sources and targets of a problem's needs, and the other templates that it is about."""
    templates = dict.fromkeys(need.source for need in problem.needs)
    port_lists = dict.fromkeys(
        tier.port_list for need in problem.needs for demand in need.demands for tier in demand.targets.tiers
    )
    for port_list in port_lists:
        templates.update(dict.fromkeys(port_list.positions))
    templates.update(dict.fromkeys(problem.templates))
    return templates


class _ConflictSearch:
    """Grows the set of relaxed assumptions, and never lets the problem become feasible."""

    def __init__(self, problem: Problem, work: Work) -> None:
        self._problem = problem
        self._work = work
        self._relaxed = problem.relaxed
        self._of_counts = {stated.assumption for stated in problem.ranges}
        self._feasible: list[frozenset[Assumption]] = []
        """Sets of assumptions without which the problem is known to have a solution."""
        self.is_minimal = True

    def needed(self, statements: Sequence[Statement], most: int | None = None) -> list[Statement]:
        """Returns the statements that cannot be dropped, or none at all if there are more than `most`."""
        if most is not None and most <= 0:
            return []
        before = self._relaxed
        needed: list[Statement] = []
        waiting = [list(alike) for _, alike in groupby(statements, key=self._sort_of)]
        while waiting and (most is None or len(needed) <= most):
            tried = waiting.pop()
            if not self._try_to_drop(tried):
                if len(tried) == 1 or self._is_out_of_work():
                    needed += reversed(tried)
                else:
                    waiting += [tried[: len(tried) // 2], tried[len(tried) // 2 :]]
        if most is not None and len(needed) > most:
            self._relaxed = before
            return []
        return needed[::-1]

    def narrowed(self, statement: Statement) -> list[Statement]:
        """Names the templates one by one, where only a few of them matter."""
        if len(statement) == 1 or self._is_out_of_work():
            return [statement]
        relaxed, was_minimal = self._relaxed, self.is_minimal
        rest = list(statement)
        while len(rest) > _FEW:
            # If only a few matter, then one of these parts has none of them.
            bounds = [len(rest) * position // (_FEW + 1) for position in range(_FEW + 2)]
            parts = [tuple(rest[start:end]) for start, end in pairwise(bounds)]
            kept = [part for part in reversed(parts) if not self._try_to_drop([part])]
            if len(kept) == len(parts):
                self._relaxed, self.is_minimal = relaxed, was_minimal
                return [statement]
            rest = [assumption for part in reversed(kept) for assumption in part]
        return self.needed([(assumption,) for assumption in rest])

    def _sort_of(self, statement: Statement) -> tuple[str, bool]:
        """Tells apart the statements that tend to matter together: by kind, and the policies by whether they state counts."""
        return statement[0].kind, statement[0] in self._of_counts

    def _is_out_of_work(self) -> bool:
        return self._work.is_spent or self._work.must_stop()

    def _try_to_drop(self, statements: Iterable[Statement]) -> bool:
        """Relaxes the statements if the problem stays infeasible without them, and returns whether it does."""
        dropped = list(statements)
        relaxed = self._relaxed.union(*dropped)
        if any(known <= relaxed for known in self._feasible):
            return False
        if self._is_out_of_work():
            self.is_minimal = False
            return False
        work = self._work.share(self._work.left / 4)
        status = solve(evolve(self._problem, relaxed=relaxed), work, SearchOptions(any_solution=True)).status
        if status == "infeasible":
            self._relaxed = relaxed
        elif status != "unknown":
            self._feasible.append(relaxed)
        elif len(dropped) == 1:
            self.is_minimal = False
        return status == "infeasible"
