"""The packer against brute force, and against packings that are known because they were planted."""

import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import count, pairwise
from random import Random

import pytest
from attrs import evolve

from tests.solver.packing_oracle import all_packings, has_all_items, holds, random_problem, score_of, spelled_out
from tosca_potentials.solver.packing import (
    Avoidance,
    Bin,
    BinKind,
    ItemKind,
    PackingProblem,
    PackingScore,
    Separation,
    lower_bound,
    pack,
)
from tosca_potentials.solver.packing.portfolio import METHODS
from tosca_potentials.solver.work import Work

SEEDS = range(160)


@cache
def small_case(seed, scale=1):
    """A problem, and the scores of all its packings."""
    problem = random_problem(seed, scale=scale)
    return problem, {score_of(problem, bins) for bins in all_packings(problem)}


def assert_valid(problem, packing):
    bins = spelled_out(packing.bins)
    assert holds(problem, bins)
    assert has_all_items(problem, bins)
    opened = Counter(kind for kind, _ in bins)
    assert all(opened[index] >= kind.least for index, kind in enumerate(problem.bins))
    assert packing.score == score_of(problem, bins)
    assert packing.bound.cost <= packing.score.cost
    assert packing.bound.created <= packing.score.created
    assert (packing.status == "optimal") == (packing.bound == packing.score)


def assert_true_claims(problem, packing, scores):
    assert all(packing.bound.cost <= score.cost for score in scores)
    if packing.status == "infeasible":
        assert not scores
    elif packing.status == "unknown":
        assert holds(problem, spelled_out(packing.bins))
    else:
        assert_valid(problem, packing)
        assert all(packing.bound.created <= score.created for score in scores if score.cost <= packing.score.cost)


def test_small_problems_are_solved_as_brute_force_does():
    for seed in SEEDS:
        problem, scores = small_case(seed)
        packing = pack(problem, Work(0.2))
        assert packing.status == ("optimal" if scores else "infeasible"), seed
        assert_true_claims(problem, packing, scores)


@pytest.mark.parametrize("method", [method.name for method in METHODS])
def test_each_method_alone_makes_only_true_claims(method):
    runs = 0
    for seed in SEEDS:
        problem, scores = small_case(seed)
        packing = pack(problem, Work(0.1 if method == "column generation" else 0.02), methods=[method])
        assert_true_claims(problem, packing, scores)
        runs += method in [step.method for step in packing.steps]
    assert runs >= 10


@pytest.mark.parametrize(("scale", "seconds"), [(1, 0), (10**6, 0.1), (10**25, 0.1), (10**400, 0.1)])
def test_claims_hold_with_no_work_and_with_huge_numbers(scale, seconds):
    for seed in range(40):
        problem, scores = small_case(seed, scale)
        assert_true_claims(problem, pack(problem, Work(seconds)), scores)


@pytest.mark.parametrize("seconds", [0, 1])
def test_no_packing_is_below_the_lower_bound(seconds):
    exact = 0
    for seed in SEEDS:
        problem, scores = small_case(seed)
        bound = lower_bound(problem, Work(seconds))
        assert bound is not None or not scores, seed
        assert all(bound.cost <= score.cost and bound.created <= score.created for score in scores), seed
        exact += bound == min(scores, default=None)
    assert exact > len(SEEDS) * 0.6


def test_the_methods_agree_on_larger_problems():
    for seed in range(12):
        problem = random_problem(seed, kinds=12, copies=8)
        packings = [pack(problem, Work(0.08), methods=[method.name]) for method in METHODS]
        scores = [packing.score for packing in packings if packing.status in ("optimal", "feasible")]
        for packing in packings:
            assert_true_claims(problem, packing, scores)


def test_a_start_is_never_made_worse_and_a_broken_one_does_no_harm():
    for seed in SEEDS:
        problem, scores = small_case(seed)
        if scores:
            best = min(all_packings(problem), key=lambda bins, problem=problem: score_of(problem, bins))
            start = [Bin(kind, tuple(sorted(Counter(items).items()))) for kind, items in best]
            assert pack(problem, Work(0), start=start).score == min(scores), seed
        overfull = [Bin(kind, ((0, 9), (1, 9))) for kind in range(len(problem.bins))] * 3
        assert_true_claims(problem, pack(problem, Work(0), start=overfull), scores)


def planted(groups, capacity, stock=None):
    """Bins in two zones, cut alike with nothing left over. Each cut is an item kind, separated by bin or by zone."""
    random, items = Random(groups), []
    for _ in range(groups):
        cuts = [[0, *sorted(random.sample(range(1, total), 4)), total] for total in capacity]
        for demand in zip(*([high - low for low, high in pairwise(cut)] for cut in cuts), strict=True):
            items.append(ItemKind(2, demand))
    rules = tuple(Separation(frozenset([item]), 1, random.choice((None, 0))) for item in range(len(items)))
    return PackingProblem(tuple(items), tuple(BinKind(capacity, 1, most=stock, labels=(zone,)) for zone in "ab"), rules)


@pytest.mark.parametrize(
    ("groups", "capacity", "stock", "excess"),
    [(40, (150,), None, 0.03), (20, (16, 32), 21, 0.03), (150, (64, 256), 153, 0.03), (20, (50,) * 8, None, 0.4)],
)
def test_planted_packings_are_nearly_found(groups, capacity, stock, excess):
    problem = planted(groups, capacity, stock)
    packing = pack(problem, Work(0.6), gap=excess)
    assert_valid(problem, packing)
    assert packing.bound.cost == 2 * groups
    assert packing.score.cost <= 2 * groups * (1 + excess)


def test_an_optimum_above_the_total_size_is_proven():
    problem = PackingProblem((ItemKind(300, (40,)), ItemKind(300, (35,)), ItemKind(100, (70,))), (BinKind((100,)),))
    packing = pack(problem, Work(1))
    assert (packing.status, packing.score.created) == ("optimal", 400)
    assert lower_bound(problem, Work(1)) == PackingScore(0, 400)


def test_few_items_to_a_bin_are_proven_in_many_resources():
    random = Random(0)
    items = tuple(ItemKind(1, tuple(random.randint(20, 100) for _ in range(5))) for _ in range(80))
    problem = PackingProblem(items, (BinKind((150,) * 5),))
    packing = pack(problem, Work(2))
    assert_valid(problem, packing)
    assert packing.status == "optimal"
    assert packing.bound.created > lower_bound(problem, Work(0)).created


def test_many_avoidances_need_no_more_bins_than_the_volume():
    random = Random(0)
    items = tuple(ItemKind(random.randint(1, 12), (random.randint(1, 8), random.randint(1, 12))) for _ in range(300))
    pairs = [random.sample(range(300), 2) for _ in range(900)]
    rules = tuple(Avoidance(frozenset([member]), frozenset([other]), random.randint(0, 1)) for member, other in pairs)
    problem = PackingProblem(items, (BinKind((64, 128), 1),), avoidances=rules)
    packing = pack(problem, Work(2))
    assert_valid(problem, packing)
    assert packing.status == "optimal"


def test_fixed_bins_that_are_nearly_full_in_many_resources_are_filled():
    random = Random(0)
    demands = [tuple(int(random.paretovariate(2) * 1000) for _ in range(8)) for _ in range(200)]
    loads = [[sum(amounts) for amounts in zip(*demands[start::20], strict=True)] for start in range(20)]
    bins = tuple(BinKind(tuple(amount * 112 // 100 for amount in load), least=1, most=1) for load in loads)
    rules = tuple(Separation(frozenset(range(start, start + 10))) for start in range(0, 200, 10))
    problem = PackingProblem(tuple(ItemKind(1, demand) for demand in demands), bins, rules)
    assert pack(problem, Work(0)).status == "unknown"
    packing = pack(problem, Work(3))
    assert_valid(problem, packing)


def test_the_cheapest_of_thousands_of_machines_are_used():
    prices = Random(0).sample(range(1, 10_000), 3000)
    machines = tuple(BinKind((8,), price, most=1, created=False) for price in prices)
    packing = pack(PackingProblem((ItemKind(1000, (4,)),), machines), Work(1))
    assert (packing.status, packing.score) == ("optimal", PackingScore(sum(sorted(prices)[:500]), 0))


def test_an_item_that_stays_counts_for_its_rules():
    staying, moving = ItemKind(1, (0,), frozenset([0])), ItemKind(2, (1,))
    bins = BinKind((9,), least=1, most=1), BinKind((9,), 5)
    problem = PackingProblem((staying, moving), bins, avoidances=(Avoidance(frozenset([0]), frozenset([1]), 1),))
    assert pack(problem, Work(1)).score.cost == 5
    assert pack(evolve(problem, avoidances=()), Work(1)).score.cost == 0


def test_the_same_problem_gives_the_same_packing_and_steps():
    problem = planted(25, (64, 255))
    assert pack(problem, Work(0.2)) == pack(problem, Work(0.2))


def test_the_steps_account_for_the_work_and_the_gains():
    problem, work = planted(40, (150, 77, 91)), Work(0.3)
    packing = pack(problem, work)
    assert work.spent * 0.9 < sum(step.seconds for step in packing.steps) <= work.spent < 0.4
    scores = [step.score for step in packing.steps if step.score]
    assert scores == sorted(scores, reverse=True)
    assert scores[0] > scores[-1] == packing.score


def test_a_wide_gap_ends_the_search_early():
    problem, work = planted(40, (150, 77, 91)), Work(5)
    packing = pack(problem, work, gap=0.5)
    assert (packing.status, packing.cut_short) == ("feasible", False)
    assert work.spent < 0.1


def test_a_stopped_search_keeps_its_best_packing_and_reports_progress():
    problem, checks, scores = planted(20, (50,) * 8), count(), []
    packing = pack(problem, Work(5, stop=lambda: next(checks) > 5), progress=lambda score, _: scores.append(score))
    assert packing.cut_short
    assert_valid(problem, packing)
    found = [score for score in scores if score]
    assert found == sorted(found, reverse=True)
    assert found[-1] == packing.score


def test_a_past_deadline_gives_no_answer():
    packing = pack(planted(40, (64, 256)), Work(1, deadline=0))
    assert (packing.status, packing.cut_short) == ("unknown", True)


def test_no_solver_is_loaded_for_easy_problems():
    script = """
import sys
from tosca_potentials.solver.packing import *
from tosca_potentials.solver.work import Work
problem = PackingProblem((ItemKind(99, (2,)),), (BinKind((8,), 3),))
packing = pack(problem, Work(1))
print(packing.status, repair(problem, packing.bins[1:], Work(1)).status, lower_bound(problem, Work(1)).cost)
print({"numpy", "ortools"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "optimal optimal 75\nset()\n"


def test_the_assignment_model_is_right_with_amounts_in_the_trillions():
    problem = random_problem(1640, kinds=8, copies=6, scale=10**12)
    exact, dived = (pack(problem, Work(0.3), methods=[name]) for name in ("assignment model", "column generation"))
    assert_true_claims(problem, exact, [dived.score])


def test_a_negative_demand_is_refused():
    with pytest.raises(ValueError, match="negative"):
        pack(PackingProblem((ItemKind(1, (-1,)),), (BinKind((5,)),)), Work(1))


def test_bins_that_three_items_must_fill_exactly_are_found_among_all_contents():
    random, demands = Random(0), []
    for _ in range(60):
        pair = [[random.randint(25, 40) for _ in range(3)] for _ in range(2)]
        demands += [*pair, [100 - first - second for first, second in zip(*pair, strict=True)]]
    problem = PackingProblem(tuple(ItemKind(1, tuple(demand)) for demand in demands), (BinKind((100,) * 3, 1),))
    packing = pack(problem, Work(4), methods=["set partitioning"])
    assert_valid(problem, packing)
    assert packing.score.created == 60
