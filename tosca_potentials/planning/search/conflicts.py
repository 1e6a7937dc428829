"""Finds statements that cannot hold together, and of which none can be dropped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from attrs import evolve

from tosca_potentials.planning.search.chains import reachable
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.parts import Part, Split
from tosca_potentials.planning.search.problem import SELECTION, Cause, Demand, Family, Kind, Problem, Rule
from tosca_potentials.planning.search.solving import Effort, Search

_FEW = 3
_MOST_COUNTS = 16

Statement = tuple[Cause, ...]
"""One cause, or the same capacity or count of many templates."""


class Conflict(NamedTuple):
    statements: list[Statement]
    is_minimal: bool


class Causes(NamedTuple):
    stated: list[Statement]
    plain: list[Statement]
    """Requirements for just one target, which go without saying unless little else is to blame."""


def _is_plain(demand: Demand) -> bool:
    is_pinned = len(demand.targets.penalties) == 1 and next(iter(demand.targets.penalties)).kind.index is not None
    return demand.count == 1 and demand.filter is None and demand.name != SELECTION and not is_pinned


def _causes(problem: Problem, families: Sequence[Family]) -> Causes:
    stated: dict[Cause, object] = {}
    plain: dict[Cause, None] = {}
    is_crowded = sum(each.cause is not None for family in families for each in family.ranges) > _MOST_COUNTS
    for family in families:
        for each in family.ranges:
            if each.cause:
                is_count = each.cause.kind == "count" and (family.existing or is_crowded)
                stated[each.cause] = (
                    (family.existing, any(kind.needs for kind in family.kinds)) if is_count else each.cause
                )
        for kind in family.kinds:
            stated |= {each.cause: each.cause for each in kind.reservations}
            for port in kind.ports.values():
                stated |= {limit.cause: (port.name, resource) for resource, limit in port.limits.items()}
            for need in kind.needs:
                causes = [each.cause for each in need.demands if each.cause and not each.is_optional]
                if all(map(_is_plain, need.demands)) and (need.alternatives or len(need.demands) == 1):
                    plain |= dict.fromkeys(causes)
                else:
                    stated |= {cause: cause for cause in causes}
    stated |= {rule.cause: rule.cause for rule in problem.rules}
    alike: dict[object, list[Cause]] = {}
    for cause, key in stated.items():
        alike.setdefault(key, []).append(cause)
    statements = [
        each for causes in alike.values() for each in ([tuple(causes)] if len(causes) > _FEW else zip(causes))
    ]
    order = ("policy", "requirement", "capacity", "count")
    statements.sort(key=lambda each: order.index(each[0].kind))
    return Causes(statements, [(cause,) for cause in plain if cause not in stated])


def _hold(statements: Iterable[Statement], holds: bool) -> None:
    for statement in statements:
        for cause in statement:
            cause.holds = holds


def refute_without_cycles(split: Split, clock: Clock) -> Part | None:
    """Where instances may call for each other without end, a proof can still come from leaving those calls out."""
    spans, problem = split.spans, split.problem
    endless = {family for family in problem.families if spans[family].guessed and family in spans.cyclic}
    if not endless:
        return None
    cut = {kind: kind.needs for family in endless for kind in family.kinds}
    if any(need.is_read for needs in cut.values() for need in needs):
        return None
    rules = [rule for rule in problem.rules if cut.keys().isdisjoint(_on_chains(rule))]
    try:
        for kind, needs in cut.items():
            kind.needs = [need for need in needs if need.name == SELECTION]
        loose = Split(evolve(problem, rules=rules, previous=[]))
        return Search(loose, loose.parts, Effort(clock), any_layout=True).run().impossible
    finally:
        for kind, needs in cut.items():
            kind.needs = needs


def _on_chains(rule: Rule) -> Iterable[Kind]:
    return reachable([kind for family in rule.members for kind in family.kinds], rule.via)


class ConflictSearch:
    """Drops halves of what is left for as long as the rest stays impossible."""

    def __init__(self, problem: Problem, clock: Clock) -> None:
        self._problem = evolve(problem, previous=[])
        self._clock = clock
        self._is_minimal = True

    def find(self, part: Part) -> Conflict:
        every = _causes(self._problem, self._problem.families)
        near = {
            cause for statements in _causes(self._problem, _families_of(part)) for each in statements for cause in each
        }
        near -= {rule.cause for rule in self._problem.rules} - {rule.cause for rule in part.rules}
        try:
            stated = self._needed(*_apart(every.stated, near))
            stated = [each for statement in stated for each in self._narrowed(statement)]
            plain = self._needed(*_apart(every.plain, near), most=_FEW - len(stated) if stated else None)
        finally:
            _hold([*every.stated, *every.plain], True)
        return Conflict(stated + plain, self._is_minimal)

    def _narrowed(self, statement: Statement) -> list[Statement]:
        """Names the templates one by one, where only a few of them matter."""
        if len(statement) == 1 or self._clock.is_up():
            return [statement]
        was_minimal = self._is_minimal
        if needed := self._needed(list(zip(statement)), [], most=_FEW):
            return needed
        self._is_minimal = was_minimal
        _hold([statement], True)
        return [statement]

    def _needed(self, near: list[Statement], far: list[Statement], most: int | None = None) -> list[Statement]:
        """None at all if it would take more than `most`."""
        needed: list[Statement] = []
        waiting = [*(list(alike) for _, alike in groupby(near, key=lambda each: each[0].kind)), far]
        while waiting and (most is None or 0 < most >= len(needed)):
            tried = waiting.pop()
            if tried and not self._stays_impossible_without(tried):
                if len(tried) == 1 or self._clock.is_up():
                    needed += tried
                else:
                    waiting += [tried[: len(tried) // 2], tried[len(tried) // 2 :]]
        return needed[::-1] if most is None or len(needed) <= most else []

    def _stays_impossible_without(self, statements: Sequence[Statement]) -> bool:
        if self._clock.is_up():
            self._is_minimal = False
            return False
        _hold(statements, False)
        split = Split(self._problem)
        search = Search(split, split.parts, Effort(self._clock.share(1 / 3)), any_layout=True).run()
        is_open = not all(answer.layout for answer in search.answers.values())
        if search.impossible or (is_open and refute_without_cycles(split, self._clock.share(1 / 3))):
            return True
        self._is_minimal &= len(statements) > 1 or not is_open
        _hold(statements, True)
        return False


def _families_of(part: Part) -> list[Family]:
    targets = {demand.targets: None for demand in part.demands}
    families = [*part.families, *(need.source.family for need in part.needs)]
    families += [family for each in targets for family in each.families]
    families += [family for rule in part.rules for family in rule.members]
    return list(dict.fromkeys(families))


def _apart(statements: Sequence[Statement], near: set[Cause]) -> tuple[list[Statement], list[Statement]]:
    return [each for each in statements if not near.isdisjoint(each)], [
        each for each in statements if near.isdisjoint(each)
    ]
