"""The fewest moves, against brute force and on hosts that are nearly full."""

from collections import Counter
from random import Random

import pytest
from attrs import evolve

from tests.solver.packing_oracle import all_packings, has_all_items, holds, moves_of, random_problem, spelled_out
from tosca_potentials.solver.packing import Bin, BinKind, ItemKind, PackingProblem, Separation, pack, repair
from tosca_potentials.solver.work import Work


def small_case(seed, scale):
    """A problem with few bins to spare, and previous bins that may lack items and break any limit."""
    random, problem = Random(seed), random_problem(seed, scale=scale)
    kinds = [random.randrange(len(problem.bins)) for _ in range(random.randint(2, 3))]
    bins = [
        evolve(kind, least=0, most=kinds.count(index) + (random.random() < 0.2))
        for index, kind in enumerate(problem.bins)
    ]
    contents = [Counter() for _ in kinds]
    for index, item in enumerate(problem.items):
        for _ in range(item.count):
            if random.random() < 0.75:
                random.choice(contents)[index] += 1
    previous = [Bin(kind, tuple(sorted(content.items()))) for kind, content in zip(kinds, contents, strict=True)]
    return evolve(problem, bins=tuple(bins)), previous


def fewest_moves(problem, previous):
    packings = all_packings(problem, [content.kind for content in previous])
    return min((moves_of(spelled_out(previous), bins) for bins in packings), default=None)


def assert_valid(problem, previous, result):
    bins = spelled_out(result.bins)
    assert holds(problem, bins)
    assert has_all_items(problem, bins)
    assert [content.kind for content in result.bins[: len(previous)]] == [content.kind for content in previous]
    assert result.moves == moves_of(spelled_out(previous), bins)
    assert (result.status == "optimal") == (result.moves == result.least_moves)


@pytest.mark.parametrize(("scale", "seeds"), [(1, 150), (10**6, 40), (10**25, 20)])
def test_small_repairs_agree_with_brute_force(scale, seeds):
    missed = 0
    for seed in range(seeds):
        problem, previous = small_case(seed, scale)
        fewest, result = fewest_moves(problem, previous), repair(problem, previous, Work(0.08))
        if fewest is None:
            assert result.status in ("infeasible", "unknown"), seed
            missed += result.status == "unknown" and scale < 2**52
            continue
        assert_valid(problem, previous, result)
        assert result.least_moves <= fewest, seed
        missed += result.moves > fewest
        if result.least_moves_for_capacity:
            free_items = tuple(evolve(item, allowed=None) for item in problem.items)
            assert result.least_moves_for_capacity <= fewest_moves(PackingProblem(free_items, problem.bins), previous)
    assert missed <= seeds // 20


def test_room_that_is_scattered_is_gathered_with_the_fewest_moves():
    """Each bin has 1 free, so an item of 4 takes four bins: three give an item of 1 to make room in the fourth."""
    problem = PackingProblem((ItemKind(100, (1,)), ItemKind(1, (4,))), (BinKind((6,), most=20),))
    result = repair(problem, [Bin(0, ((0, 5),))] * 20, Work(1))
    assert (result.status, result.moves, result.least_moves_for_capacity) == ("optimal", 3, 3)


def test_a_failed_bin_is_made_up_for_in_two_resources_under_rules():
    random = Random(3)
    items = [ItemKind(5, (random.choice([2, 4, 6, 12]), random.choice([8, 16, 24, 48]))) for _ in range(40)]
    rules = tuple(Separation(frozenset([item])) for item in range(0, 40, 2))
    unlimited = PackingProblem(tuple(items), (BinKind((32, 128)),), rules)
    needed = pack(unlimited, Work(1)).score.created
    spread = pack(evolve(unlimited, bins=(BinKind((32, 128), most=needed + 2),)), Work(0)).bins
    problem = evolve(unlimited, bins=(BinKind((32, 128), most=needed),))
    previous = sorted(spread, key=lambda content: content.items)[:needed]
    result = repair(problem, previous, Work(2))
    assert_valid(problem, previous, result)
    assert result.moves <= result.least_moves + 2


def test_a_past_deadline_gives_no_answer():
    problem, previous = small_case(0, 1)
    result = repair(problem, previous, Work(1, deadline=0))
    assert (result.status, result.cut_short) == ("unknown", True)
