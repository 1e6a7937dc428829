"""The packing engine against brute force, and against packings that are known because they were planted."""

import subprocess
import sys
from collections import Counter
from itertools import count, pairwise
from random import Random

import pytest

from tosca_potentials.solver.packing import BinKind, ItemKind, Problem, Score, Separation, pack


def holds(problem, bins):
    """Whether bins, each a kind and a list of items, keep every limit but `least`."""
    members = Counter()
    for position, (index, items) in enumerate(bins):
        kind = problem.bins[index]
        for r, capacity in enumerate(kind.capacity):
            if capacity is not None and sum(problem.items[item].demand[r] for item in items) > capacity:
                return False
        for item in (problem.items[item] for item in items):
            if item.allowed is not None and index not in item.allowed:
                return False
            for rule in item.rules:
                label = problem.rules[rule].label
                domain = position if label is None else dict(enumerate(kind.labels)).get(label)
                members[rule, domain] += 1
                if domain is None or members[rule, domain] > problem.rules[rule].max_per_domain:
                    return False
    opened = Counter(index for index, _ in bins)
    return all(kind.most is None or opened[index] <= kind.most for index, kind in enumerate(problem.bins))


def score_of(problem, bins):
    opened = Counter(index for index, _ in bins)
    paid = [(kind, max(kind.least, opened[index])) for index, kind in enumerate(problem.bins)]
    return Score(sum(kind.cost * n for kind, n in paid), sum(kind.created * n for kind, n in paid))


def all_scores(problem):
    pieces = [index for index, item in enumerate(problem.items) for _ in range(item.count)]

    def extend(bins, done):
        if not holds(problem, bins):
            return
        if done == len(pieces):
            yield score_of(problem, bins)
            return
        for at, (kind, items) in enumerate(bins):
            yield from extend([*bins[:at], (kind, [*items, pieces[done]]), *bins[at + 1 :]], done + 1)
        for kind in range(len(problem.bins)):
            yield from extend([*bins, (kind, [pieces[done]])], done + 1)

    return set(extend([], 0))


def assert_valid(problem, packing):
    bins = [(kind, [item for item, times in items for _ in range(times)]) for kind, items in packing.bins]
    assert holds(problem, bins)
    assert Counter(item for _, items in bins for item in items) == Counter(
        {index: item.count for index, item in enumerate(problem.items)}
    )
    opened = Counter(kind for kind, _ in bins)
    assert all(opened[index] >= kind.least for index, kind in enumerate(problem.bins))
    assert packing.score == score_of(problem, bins)
    assert packing.bound.cost <= packing.score.cost
    assert packing.bound.created <= packing.score.created
    assert (packing.status == "optimal") == (packing.bound == packing.score)


def random_problem(seed, templates=3, copies=2, scale=1):
    """Drawn from few values, so that kinds are often alike."""
    random = Random(seed)
    resources = range(random.choice((0, 1, 1, 2, 2, 3)))
    bins = []
    for _ in range(random.randint(1, 4)):
        least = random.choice((0, 0, 0, 1, 2))
        amounts = [random.choice((None, 5, 7, 7, 10, 10)) for _ in resources]
        kind = BinKind(
            tuple(amount and amount * scale + random.randrange(scale) for amount in amounts),
            random.choice((0, 2, 3, 5)) * scale + random.randrange(scale),
            least,
            random.choice((None, None, least, least + templates * copies // 4)),
            random.random() < 0.8,
        )
        kind = bins[-1] if bins and random.random() < 0.3 else kind
        bins.append(kind._replace(labels=(random.choice(("a", "b", "c", "c", None)), random.choice("xy"))))
    choices = [None, None, None, frozenset(random.sample(range(len(bins)), random.randint(1, len(bins))))]

    def rule():
        label = random.choice((None, None, None, 0, 1))
        return Separation(random.choice((1, 1, 2)) * (1 if label is None else max(1, copies // 2)), label)

    rules, items = [rule()], []
    for _ in range(random.randint(templates - 1, templates)):
        demand = tuple(random.choice((0, 2, 3, 4, 5)) * scale + random.randrange(scale) for _ in resources)
        item = ItemKind(random.choice((copies, copies, random.randint(0, copies))), demand, random.choice(choices))
        own = [rule() for _ in range(random.choice((0, 0, 1, 1, 2)))]
        if items and random.random() < 0.4:
            item, own = items[-1], [rules[each] for each in items[-1].rules if each]
        shared = [0] if random.random() < 0.6 / templates else []
        items.append(item._replace(rules=(*shared, *range(len(rules), len(rules) + len(own)))))
        rules += own
    return Problem(tuple(items), tuple(bins), tuple(rules))


@pytest.mark.parametrize("seed", range(250))
def test_small_problems_are_solved_as_brute_force_does(seed):
    problem = random_problem(seed)
    scores, packing = all_scores(problem), pack(problem)
    assert packing.status == ("optimal" if scores else "infeasible")
    if scores:
        assert_valid(problem, packing)
        assert packing.score == min(scores)


@pytest.mark.parametrize(("scale", "effort"), [(1, 0), (10**6, 0.01), (10**25, 0.01), (10**400, 0.01)])
@pytest.mark.parametrize("seed", range(250, 290))
def test_claims_hold_with_little_work_and_with_huge_numbers(seed, scale, effort):
    problem = random_problem(seed, scale=scale)
    scores, packing = all_scores(problem), pack(problem, effort=effort)
    if packing.status == "infeasible":
        assert not scores
    elif packing.status != "unknown":
        assert_valid(problem, packing)
        assert all(packing.bound.created <= each.created for each in scores if each.cost <= packing.score.cost)
    assert all(packing.bound.cost <= each.cost for each in scores)


@pytest.mark.parametrize("seed", range(40))
def test_larger_problems_get_valid_packings_whose_bounds_agree(seed):
    problem = random_problem(seed, templates=12, copies=8)
    quick, careful = pack(problem, effort=0.001), pack(problem, effort=0.03)
    found = [each for each in (quick, careful) if each.status in ("optimal", "feasible")]
    for packing in found:
        assert_valid(problem, packing)
        assert "infeasible" not in (quick.status, careful.status)
        assert max(quick.bound, careful.bound) <= packing.score


def planted(groups, capacity, stock=None):
    """Hosts in two zones, cut alike with nothing left over. Each cut is a template, separated by host or zone."""
    random, items = Random(groups), []
    for _ in range(groups):
        cuts = [[0, *sorted(random.sample(range(1, total), 4)), total] for total in capacity]
        for demand in zip(*([high - low for low, high in pairwise(cut)] for cut in cuts), strict=True):
            items.append(ItemKind(2, demand, rules=(len(items),)))
    rules = tuple(Separation(1, random.choice((None, 0))) for _ in items)
    return Problem(tuple(items), tuple(BinKind(capacity, 1, most=stock, labels=(zone,)) for zone in "ab"), rules)


@pytest.mark.parametrize(
    ("groups", "capacity", "stock"),
    [(40, (150,), None), (20, (16, 32), 21), (150, (64, 256), 153), (20, (50,) * 8, None)],
)
def test_planted_packings_are_nearly_found(groups, capacity, stock):
    problem = planted(groups, capacity, stock)
    packing = pack(problem, effort=0.2)
    assert_valid(problem, packing)
    assert packing.bound.cost == 2 * groups
    assert packing.score.cost <= 2 * groups * (1.03 if len(capacity) < 8 else 1.5)


def test_an_optimum_above_the_total_size_is_proven():
    problem = Problem((ItemKind(300, (40,)), ItemKind(300, (35,)), ItemKind(100, (70,))), (BinKind((100,)),))
    packing = pack(problem)
    assert (packing.status, packing.score.created) == ("optimal", 400)


def test_the_bound_is_close_where_amounts_are_finely_measured():
    random = Random(0)
    items = tuple(ItemKind(3, (random.randint(1, 16), random.randint(10**6, 64 * 10**6))) for _ in range(40))
    problem = Problem(items, (BinKind((16, 64 * 10**6), 70), BinKind((32, 256 * 10**6), 220)))
    packing = pack(problem, effort=0.2)
    assert_valid(problem, packing)
    assert packing.score.cost <= packing.bound.cost * 1.02


def test_the_cheapest_of_thousands_of_machines_are_used():
    prices = Random(0).sample(range(1, 10_000), 3000)
    machines = tuple(BinKind((8,), price, most=1, created=False) for price in prices)
    packing = pack(Problem((ItemKind(1000, (4,)),), machines))
    assert (packing.status, packing.score) == ("optimal", Score(sum(sorted(prices)[:500]), 0))


def test_the_same_problem_gives_the_same_packing():
    problem = planted(25, (64, 256))
    assert pack(problem, effort=0.05) == pack(problem, effort=0.05)


def test_a_stopped_search_keeps_its_best_packing_and_reports_progress():
    problem, looks, scores = planted(40, (64, 256)), count(), []
    packing = pack(problem, stop=lambda: next(looks) > 20, progress=lambda score, _: scores.append(score))
    assert packing.cut_short
    assert_valid(problem, packing)
    found = [score for score in scores if score]
    assert found == sorted(found, reverse=True)
    assert found[-1] == packing.score


def test_a_past_deadline_gives_no_answer():
    packing = pack(planted(40, (64, 256)), deadline=0)
    assert (packing.status, packing.cut_short) == ("unknown", True)


def test_no_solver_is_loaded_when_first_fit_meets_the_bound():
    script = (
        "import sys; from tosca_potentials.solver.packing import *;"
        "print(pack(Problem((ItemKind(99, (2,)),), (BinKind((8,), 3),))).status, {'numpy', 'ortools'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "optimal set()\n"
