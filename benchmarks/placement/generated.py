"""Large seeded placement problems, beside a naive first fit and a direct CP-SAT model.

The reference is the planted optimum where there is one, and otherwise the planner's own bound.
"""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from random import Random

from attrs import frozen

from placement.cases import Case, Family
from placement.greedy import greedy
from placement.problem import PlacementProblem, Policy, app, machine
from placement.scoring import score

SEED = 1
RESOURCES = ("cpus", "memory")
ZONES = ("east", "west", "north")
FLAVOURS = ((16, 64), (32, 64), (32, 256), (64, 256), (96, 384))
DIRECT_MODEL_SECONDS = 16


@frozen
class Generated:
    """A problem, and the cost of its planted optimum if it has one."""

    problem: PlacementProblem
    optimum: int | None = None


def uniform(count: int) -> Generated:
    """Sizes of 20 to 100 in hosts of 150."""
    random = Random(SEED)
    return Generated(_in_one_resource([random.randint(20, 100) for _ in range(count)], 150))


def triplets(count: int) -> Generated:
    """Every host of the optimum is filled exactly, by three items."""
    random, sizes = Random(SEED), []
    for _ in range(count // 3):
        first = random.randint(380, 490)
        second = random.randint(250, (1000 - first) // 2)
        sizes += [first, second, 1000 - first - second]
    return Generated(_in_one_resource(sizes, 1000), count // 3)


def _in_one_resource(sizes: list[int], capacity: int) -> PlacementProblem:
    apps = {f"app{size}": app((size,), count) for size, count in Counter(sizes).items()}
    return PlacementProblem(("cpus",), {"host": machine((capacity,), 1)} | apps)


def flavours(instances: int, templates: int) -> Generated:
    """Five priced flavours, and a quarter of the templates separated."""
    random = Random(SEED)
    counts = Counter([*range(templates), *random.choices(range(templates), k=instances - templates)])
    apps = {
        f"app{index}": app((random.randint(1, 16), random.randint(1, 64)), count) for index, count in counts.items()
    }
    hosts = {
        f"host{index}": machine((cpus, memory), round((cpus * 30 + memory * 4) * random.uniform(0.9, 1.1)))
        for index, (cpus, memory) in enumerate(FLAVOURS)
    }
    return Generated(
        PlacementProblem(RESOURCES, hosts | apps, [Policy("Separate", [name]) for name in list(apps)[::4]])
    )


def planted(instances: int, templates: int) -> Generated:
    """Groups of hosts in different zones are cut alike, with nothing left over, and each cut is a separated template."""
    random, capacity, price = Random(SEED), (64, 256), 10
    cut_apps, hosts_used = [], 0
    while len(cut_apps) < templates:
        placed = sum(template.least for template, _ in cut_apps)
        pieces = min(random.randint(3, 8), templates - len(cut_apps))
        replicas = 3 if placed + 2 * pieces < (len(cut_apps) + pieces) * instances / templates else 2
        hosts_used += len(random.sample(ZONES, replicas))
        cuts = [[0, *sorted(random.sample(range(1, total), pieces - 1)), total] for total in capacity]
        for needs in zip(*([high - low for low, high in pairwise(cut)] for cut in cuts), strict=True):
            cut_apps.append((app(needs, replicas), random.choice(({}, {"property": "zone"}))))
    random.shuffle(cut_apps)
    nodes = {f"host{index}": machine(capacity, price, zone=zone) for index, zone in enumerate(ZONES)}
    nodes |= {f"app{index}": template for index, (template, _) in enumerate(cut_apps)}
    policies = [Policy("Separate", [f"app{index}"], domain) for index, (_, domain) in enumerate(cut_apps)]
    return Generated(PlacementProblem(RESOURCES, nodes, policies), price * hosts_used)


def direct_model(problem: PlacementProblem, hosts_of_each_template: int) -> int | None:
    """The cost that CP-SAT reaches with an integer for each template and host, or None if it has no plan in time."""
    from ortools.sat.python import cp_model

    deadline = time.monotonic() + DIRECT_MODEL_SECONDS
    model = cp_model.CpModel()
    apps = {name: node for name, node in problem.nodes.items() if node.needs}
    placed, members, cost = defaultdict(list), defaultdict(list), []
    for host_name, host in problem.nodes.items():
        if not host.offers:
            continue
        used_before = 1
        for number in range(hosts_of_each_template):
            if time.monotonic() > deadline:
                return None
            is_used = model.new_bool_var("")
            model.add(is_used <= used_before)
            used_before = is_used
            cost.append(host.price * is_used)
            counts = {name: model.new_int_var(0, node.least, "") for name, node in apps.items()}
            for resource, capacity in enumerate(host.offers):
                needs = [node.needs[resource] for node in apps.values()]
                model.add(cp_model.LinearExpr.weighted_sum(list(counts.values()), needs) <= capacity * is_used)
            for name, count in counts.items():
                placed[name].append(count)
            for index, policy in enumerate(problem.policies):
                domain = host.properties["zone"] if "property" in policy.properties else (host_name, number)
                members[index, domain] += [counts[name] for name in policy.targets]
    for name, on_hosts in placed.items():
        model.add(sum(on_hosts) == apps[name].least)
    for in_domain in members.values():
        model.add(sum(in_domain) <= 1)
    model.minimize(sum(cost))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max(0, deadline - time.monotonic())
    solver.parameters.linearization_level = 2
    has_plan = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return round(solver.objective_value) if has_plan else None


def _baselines(problem: PlacementProblem) -> list[str]:
    first_fit = score(problem, greedy(problem))
    hosts = first_fit.instances - sum(node.least for node in problem.nodes.values())
    direct = direct_model(problem, hosts)
    return [f"{first_fit.cost:,}", f"{direct:,}" if direct else f"no plan in {DIRECT_MODEL_SECONDS} s"]


_GENERATORS: dict[str, tuple[Callable[[], Generated], float]] = {
    **{f"{count} items of 20 to 100 in hosts of 150": (partial(uniform, count), 0) for count in (120, 250, 500, 1000)},
    "501 items in triplets": (partial(triplets, 501), 0),
    "5000 instances of 40 templates, 5 flavours": (partial(flavours, 5000, 40), 0.01),
    "5003 instances of 1800 separated templates": (partial(planted, 5000, 1800), 0.01),
    "500 instances of 200 templates, 5 flavours": (partial(flavours, 500, 200), 0.01),
}
"""Each with its tolerance."""


def make_case(name: str) -> Case:
    """The case of this name."""
    generate, tolerance = _GENERATORS[name]
    generated = generate()
    problem = generated.problem
    baselines = partial(_baselines, problem)
    return Case(problem.document(), partial(score, problem), generated.optimum, tolerance, baselines=baselines)


FAMILY = Family(list(_GENERATORS), make_case, time_limit=10, baseline_titles=("First-fit decreasing", "Direct CP-SAT"))
