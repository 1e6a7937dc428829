"""Small random packing problems, and their answers by brute force. It shares no code with the packer."""

from collections import Counter
from random import Random

from attrs import evolve

from tosca_potentials.solver.packing import Avoidance, BinKind, ItemKind, PackingProblem, PackingScore, Separation


def spelled_out(bins):
    """Each bin as its kind and a list with the kind of each item."""
    return [(content.kind, [item for item, count in content.items for _ in range(count)]) for content in bins]


def domains(problem, bins, kinds, label):
    """How many items of these kinds each domain holds. Those in bins without the label are under None."""
    counts = Counter()
    for position, (kind, items) in enumerate(bins):
        domain = position if label is None else dict(enumerate(problem.bins[kind].labels)).get(label)
        counts.update(domain for item in items if item in kinds)
    return counts


def holds(problem, bins):
    """Whether spelled-out bins keep every limit but `least`."""
    for kind, items in bins:
        for resource, capacity in enumerate(problem.bins[kind].capacity):
            if capacity is not None and sum(problem.items[item].demand[resource] for item in items) > capacity:
                return False
        if any(problem.items[item].allowed is not None and kind not in problem.items[item].allowed for item in items):
            return False
    for rule in problem.separations:
        members = domains(problem, bins, rule.members, rule.label)
        if None in members or any(count > rule.max_per_domain for count in members.values()):
            return False
    for rule in problem.avoidances:
        members = domains(problem, bins, rule.members, rule.label)
        others = domains(problem, bins, rule.others - rule.members, rule.label)
        if None in members or any(others[domain] > rule.max_per_domain for domain in members):
            return False
    opened = Counter(kind for kind, _ in bins)
    return all(kind.most is None or opened[index] <= kind.most for index, kind in enumerate(problem.bins))


def has_all_items(problem, bins):
    placed = Counter(item for _, items in bins for item in items)
    return placed == Counter({index: item.count for index, item in enumerate(problem.items)})


def score_of(problem, bins):
    opened = Counter(kind for kind, _ in bins)
    paid = [(kind, max(kind.least, opened[index])) for index, kind in enumerate(problem.bins)]
    return PackingScore(
        sum(kind.cost * count for kind, count in paid), sum(kind.created * count for kind, count in paid)
    )


def moves_of(previous, bins):
    pairs = zip(previous, bins, strict=False)
    return sum((Counter(before) - Counter(after)).total() for (_, before), (_, after) in pairs)


def all_packings(problem, first_kinds=()):
    """Every packing, as spelled-out bins. The first bins are of the given kinds, and may stay empty."""
    items = [index for index, item in enumerate(problem.items) for _ in range(item.count)]

    def extend(bins, done, last_position):
        if not holds(problem, bins):
            return
        if done == len(items):
            yield bins
            return
        item = items[done]
        for position, (kind, held) in enumerate(bins):
            if position >= last_position or items[done - 1] != item:
                yield from extend([*bins[:position], (kind, [*held, item]), *bins[position + 1 :]], done + 1, position)
        for kind in range(len(problem.bins)):
            yield from extend([*bins, (kind, [item])], done + 1, len(bins))

    return extend([(kind, []) for kind in first_kinds], 0, 0)


def random_problem(seed, kinds=3, copies=2, scale=1):
    """Drawn from few values, so that kinds are often alike. `scale` multiplies the amounts and the costs."""
    random = Random(seed)
    resources = range(random.choice((0, 1, 1, 1, 2, 2, 2, 3)))

    def scaled(amount):
        return amount * scale + random.randrange(scale)

    bins = []
    for _ in range(random.randint(1, 4)):
        least = random.choice((0, 0, 0, 0, 1, 2))
        amounts = [random.choice((None, 5, 7, 7, 10, 10, 10)) for _ in resources]
        most = random.choice((None, None, least, least + kinds * copies // 4))
        capacity = tuple(amount and scaled(amount) for amount in amounts)
        kind = BinKind(capacity, scaled(random.choice((0, 2, 3, 4, 5))), least, most, random.random() < 0.8)
        if bins and random.random() < 0.3:
            kind = evolve(bins[-1], cost=random.choice((kind.cost, bins[-1].cost)))
        bins.append(evolve(kind, labels=(random.choice(("a", "b", "c", "c", None)), random.choice("xy"))))
    choices = [None, None, None, frozenset(random.sample(range(len(bins)), random.randint(1, len(bins))))]

    def limit_and_label(limits):
        label = random.choice((None, None, None, 0, 1))
        return random.choice(limits) * (1 if label is None else max(1, copies // 2)), label

    items, separations, own_limits = [], [], []
    for index in range(random.randint(kinds - 1, kinds)):
        if not items or random.random() < 0.7:
            demand = tuple(scaled(random.choice((0, 2, 3, 3, 4, 5))) for _ in resources)
            item = ItemKind(random.choice((copies, copies, random.randint(0, copies))), demand, random.choice(choices))
            own_limits = [limit_and_label((1, 1, 2)) for _ in range(random.choice((0, 0, 0, 1, 1, 2)))]
        items.append(item)
        separations += [Separation(frozenset([index]), *limit) for limit in own_limits]

    def some_items():
        return frozenset(random.sample(range(len(items)), random.randint(1, 2)))

    separations += [Separation(some_items(), *limit_and_label((1, 2, 3))) for _ in range(random.choice((0, 0, 1, 2)))]
    avoidances = [
        Avoidance(some_items(), some_items(), *limit_and_label((0, 0, 1))) for _ in range(random.choice((0, 1, 2)))
    ]
    return PackingProblem(tuple(items), tuple(bins), tuple(separations), tuple(avoidances))
