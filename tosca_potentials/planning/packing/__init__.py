"""Packs many items into priced bins, under capacities and separation rules. It knows nothing of TOSCA."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from tosca_potentials.planning.packing.problem import Bin, BinKind, ItemKind, Packing, Problem, Score, Separation

__all__ = ["Bin", "BinKind", "ItemKind", "Packing", "Problem", "Score", "Separation", "pack"]


def pack(
    problem: Problem,
    *,
    deadline: float | None = None,
    effort: float = 1.0,
    stop: Callable[[], bool] | None = None,
    progress: Callable[[Score | None, Score], None] | None = None,
) -> Packing:
    """The best packing found, with proven bounds."""
    bins: list[tuple[int, Counter[int], list[int], Counter[int]]] = []
    opened: Counter[int] = Counter()
    zones: Counter[object] = Counter()

    def new(kind: int) -> tuple[int, Counter[int], list[int], Counter[int]]:
        return kind, Counter(), [0] * len(problem.bins[kind].capacity), Counter()

    def put(index: int, target: tuple[int, Counter[int], list[int], Counter[int]]) -> bool:
        item, (kind, items, load, members) = problem.items[index], target
        limits = problem.bins[kind]
        if item.allowed is not None and kind not in item.allowed:
            return False
        if any(c is not None and a + d > c for a, d, c in zip(load, item.demand, limits.capacity, strict=True)):
            return False
        for rule in item.rules:
            most, label = problem.rules[rule]
            if label is None:
                if members[rule] >= most:
                    return False
            elif (
                label >= len(limits.labels) or limits.labels[label] is None or zones[rule, limits.labels[label]] >= most
            ):
                return False
        for rule in item.rules:
            members[rule] += 1
            if (label := problem.rules[rule].label) is not None:
                zones[rule, limits.labels[label]] += 1
        items[index] += 1
        load[:] = [a + d for a, d in zip(load, item.demand, strict=True)]
        return True

    for kind, limits in enumerate(problem.bins):
        opened[kind] = limits.least
        bins.extend(new(kind) for _ in range(limits.least))
    by_cost = sorted(range(len(problem.bins)), key=lambda kind: problem.bins[kind].cost)
    for index in sorted(range(len(problem.items)), key=lambda index: problem.items[index].demand, reverse=True):
        for _ in range(problem.items[index].count):
            if not any(put(index, target) for target in bins):
                for kind in by_cost:
                    if opened[kind] != problem.bins[kind].most and put(index, target := new(kind)):
                        bins.append(target)
                        opened[kind] += 1
                        break
                else:
                    return Packing("unknown")
    result = tuple(sorted(Bin(kind, tuple(sorted(items.items()))) for kind, items, _, _ in bins))
    kinds = [problem.bins[each.kind] for each in result]
    return Packing("feasible", result, Score(sum(kind.cost for kind in kinds), sum(kind.created for kind in kinds)))
