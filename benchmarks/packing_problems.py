"""Seeded placement problems for the planner's benchmark, as packing problems and as TOSCA 2.0 files."""

from collections import Counter
from itertools import pairwise
from random import Random
from typing import NamedTuple

from tosca_potentials.solver.packing.plain_problem import BinKind, ItemKind, Problem, Separation

RESOURCES = ("cpus", "memory", "disk")
ZONES = ("east", "west", "north")
FLAVOURS = ((16, 64), (32, 64), (32, 256), (64, 256), (96, 384))
OVER_HOSTS, OVER_ZONES = Separation(), Separation(label=0)


class Case(NamedTuple):
    name: str
    problem: Problem
    optimum: int | None = None
    """The planted cost, or number of hosts where they have no price."""


def uniform(count, seed):
    random = Random(seed)
    return Case(
        f"{count} items of 20 to 100 in hosts of 150", _line([random.randint(20, 100) for _ in range(count)], 150)
    )


def triplets(count, seed):
    """Every host of the optimum is filled exactly, by three items."""
    random, sizes = Random(seed), []
    for _ in range(count // 3):
        first = random.randint(380, 490)
        second = random.randint(250, (1000 - first) // 2)
        sizes += [first, second, 1000 - first - second]
    return Case(f"{count} items in triplets", _line(sizes, 1000), count // 3)


def _line(sizes, capacity):
    return Problem(tuple(ItemKind(count, (size,)) for size, count in Counter(sizes).items()), (BinKind((capacity,)),))


def flavours(instances, templates, seed, largest=(16, 64), fine=1):
    """Five priced flavours, and a quarter of the templates separated. `fine` is the number of units in a gigabyte."""
    random = Random(seed)
    counts = Counter([*range(templates), *random.choices(range(templates), k=instances - templates)])
    demands = [(random.randint(1, largest[0]), random.randint(fine, largest[1] * fine)) for _ in counts]
    rules = [OVER_HOSTS if index % 4 == 0 else None for index in counts]
    hosts = [
        BinKind((cpus, memory * fine), round((cpus * 30 + memory * 4) * random.uniform(0.9, 1.1)))
        for cpus, memory in FLAVOURS
    ]
    name = f"{instances} instances of {templates} templates, 5 flavours"
    return Case(name, _problem(zip(counts.values(), demands, rules, strict=True), hosts))


def planted(instances, templates, seed, per_host=(3, 8), capacity=(64, 256), spare=None):
    """Groups of hosts in different zones are cut alike, with nothing left over, and each cut is a separated template.

    With `spare`, each zone has only that share of hosts more than the optimum uses.
    """
    random = Random(seed)
    items, used = [], Counter()
    while len(items) < templates:
        placed = sum(count for count, _, _ in items)
        pieces = min(random.randint(*per_host), templates - len(items))
        replicas = 3 if placed + 2 * pieces < (len(items) + pieces) * instances / templates else 2
        used.update(random.sample(ZONES, replicas))
        cuts = [[0, *sorted(random.sample(range(1, total), pieces - 1)), total] for total in capacity]
        for demand in zip(*([high - low for low, high in pairwise(cut)] for cut in cuts), strict=True):
            items.append((replicas, demand, random.choice((OVER_HOSTS, OVER_ZONES))))
    random.shuffle(items)
    stock = {zone: None if spare is None else round(used[zone] * (1 + spare)) for zone in ZONES}
    hosts = [BinKind(capacity, 10, most=stock[zone], labels=(zone,)) for zone in ZONES]
    name = f"{sum(count for count, _, _ in items)} instances of {templates} separated templates"
    return Case(name, _problem(items, hosts), 10 * used.total())


def _problem(templates, hosts):
    items, rules = [], []
    for count, demand, rule in templates:
        items.append(ItemKind(count, demand, rules=(len(rules),) if rule else ()))
        rules += [rule] if rule else []
    return Problem(tuple(items), tuple(hosts), tuple(rules))


_TYPES = """\
tosca_definitions_version: tosca_2_0
imports:
  - {profile: "potentials:1.0", namespace: p}
capability_types:
  Hosting:
    properties:
      cpus: {type: integer, required: false}
      memory: {type: integer, required: false}
      disk: {type: integer, required: false}
node_types:
  Machine:
    properties:
      zone: {type: string, required: false}
      price: {type: float}
    capabilities:
      host: Hosting
  App:
    requirements:
      - host: {capability: Hosting, count_range: [1, 1]}
service_template:
  node_templates:
"""


def as_tosca(problem):
    """Bin kind 3 is the template `host3`, and item kind 3 is `app3`."""

    def amounts(values):
        return ", ".join(f"{name}: {value}" for name, value in zip(RESOURCES, values, strict=False))

    def policy(name, kind, targets, properties):
        return f"    - {name}: {{type: p:{kind}, targets: [{', '.join(targets)}], properties: {{{properties}}}}}"

    nodes = []
    policies = [policy("prices", "Cost", [f"host{index}" for index in range(len(problem.bins))], "property: price")]
    for index, kind in enumerate(problem.bins):
        zone = f", zone: {kind.labels[0]}" if kind.labels else ""
        nodes.append(f"    host{index}:\n      type: Machine\n      properties: {{price: {kind.cost}.0{zone}}}")
        nodes.append(f"      capabilities:\n        host:\n          properties: {{{amounts(kind.capacity)}}}")
        most = "" if kind.most is None else f", max: {kind.most}"
        policies.append(policy(f"stock{index}", "Scale", [f"host{index}"], f"min: {kind.least}{most}"))
    members = [[] for _ in problem.rules]
    for index, item in enumerate(problem.items):
        nodes.append(f"    app{index}:\n      type: App\n      count: {item.count}\n      requirements:")
        nodes.append(f"        - host:\n            allocation: {{{amounts(item.demand)}}}")
        for rule in item.rules:
            members[rule].append(f"app{index}")
    for index, rule in enumerate(problem.rules):
        domain = "" if rule.label is None else ", property: zone"
        policies.append(
            policy(f"apart{index}", "Separate", members[index], f"max_per_domain: {rule.max_per_domain}{domain}")
        )
    return _TYPES + "\n".join([*nodes, "  policies:", *policies, ""])
