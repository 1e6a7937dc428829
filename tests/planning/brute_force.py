"""Finds the best plan of a small world by trying everything. It shares nothing with the planner."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product

LEVELS = ["preference", "broken_rules", "moves", "cost", "instances"]
_WITHOUT_A_COUNT = 5


class TooMany(Exception):
    pass


def _exact(number):
    return Fraction(str(number))


class BruteForce:
    """`holds` says, by a conflict entry's kind and name, which statements apply. Instances are (template, index)."""

    def __init__(self, world, holds=lambda kind, name: True, previous=None, excluded=(), budget=6000):
        self.world, self.holds, self.excluded, self.budget = world, holds, set(excluded), budget
        self.templates = {each.name: each for each in world.templates}
        self.policies = [each for each in world.policies if each.type == "Cost" or holds("policy", each.name)]
        self.previous = previous
        self.order = list(dict.fromkeys([*world.objective, *["moves"] * (previous is not None), *LEVELS]))
        self.order.insert(self.order[0] == "moves", "created_instead")

    def best(self):
        scores = (tuple(score[name] for name in self.order) for score in self.scores())
        best = min(scores, default=None)
        return best and {name: value for name, value in zip(self.order, best, strict=True) if name in LEVELS}

    def is_solvable(self):
        return next(self.scores(), None) is not None

    def _spend(self):
        self.budget -= 1
        if self.budget < 0:
            raise TooMany

    def _range(self, template):
        if template.scale:
            is_kept = self.holds("policy", f"scale_{template.name.removeprefix('stock/')}")
            return template.scale if is_kept else (0, _WITHOUT_A_COUNT)
        if template.count is None:
            return 1, 1
        return (template.count,) * 2 if self.holds("count", template.name) else (0, _WITHOUT_A_COUNT)

    def _index_sets(self, template):
        lower, upper = self._range(template)
        if lower == upper or template.existing:
            return [[index for index in range(upper) if (template.name, index) not in self.excluded]]
        before = sorted({end[1] for link in self.previous or () for end in link[::2] if end[0] == template.name})
        before = [index for index in before if (template.name, index) not in self.excluded]
        fresh = [index for index in range(20) if index not in before and (template.name, index) not in self.excluded]
        return [
            [*kept, *fresh[: number - size]]
            for number in range(lower, upper + 1)
            for size in range(min(number, len(before)) + 1)
            for kept in combinations(before, size)
        ]

    def scores(self):
        for indexes in product(*map(self._index_sets, self.world.templates)):
            self.instances = [
                (each.name, index) for each, own in zip(self.world.templates, indexes, strict=True) for index in own
            ]
            selecting = [each for each in self.instances if self.templates[each[0]].directives]
            for nodes in product(*map(self._candidates, selecting)):
                self._spend()
                self.real = {each: node for each, node in zip(selecting, nodes, strict=True) if node}
                if max(Counter((each[0], node) for each, node in self.real.items()).values(), default=1) == 1:
                    choices = [list(self._ways(each, name)) for each in self.instances for name in ("host", "uses")]
                    yield from self._extend([each for each in choices if each != [[]]], [])

    def _candidates(self, instance):
        template = self.templates[instance[0]]
        wished = template.properties.get("archs")
        nodes = [each for each in self.instances if self.templates[each[0]].existing]
        nodes = [each for each in nodes if not wished or self._value(each, "arch") in wished]
        return nodes + [None] * ("create" in template.directives or not self.holds("requirement", template.name))

    def _extend(self, choices, links):
        self._spend()
        if not self._fits(links):
            return
        if choices:
            for way in choices[0]:
                yield from self._extend(choices[1:], links + way)
        elif (score := self._score(links)) is not None:
            yield score

    def _targets(self, source, assignment):
        template, wanted = self.templates[source[0]], ("Db",) if assignment.name == "uses" else ("Machine", "Vm")
        may_repeat = (template.count or (template.scale or (1, 1))[1]) > 1
        return [
            each
            for each in self.instances
            if each != source
            and (target := self.templates[each[0]]).type in wanted
            and not target.existing
            and assignment.node in (None, target.name, target.type)
            and (may_repeat or target is not template)
            and not (assignment.takes and target.capacity is not None and target.capacity < assignment.takes)
        ]

    def _ways(self, source, name):
        assignments = [each for each in self.templates[source[0]].assignments if each.name == name]
        is_required = self.holds("requirement", f"{source[0]}.{name}")
        options = [
            [
                [(source, each, target) for target in targets]
                for number in range(each.count if is_required else 0, each.count + 1)
                for targets in combinations(self._targets(source, each), number)
            ]
            for each in assignments
        ]
        if name == "host" and assignments:
            yield from (way for ways in options for way in ways)
            return
        for ways in product(*options):
            links = [link for way in ways for link in way]
            unnamed = [target for _, each, target in links if each.node is None]
            if len(set(unnamed)) == len(unnamed):
                yield links

    def _value(self, instance, name):
        return self.templates[instance[0]].properties.get(name)

    def _fits(self, links):
        loads = Counter()
        for _, assignment, target in links:
            if assignment.takes:
                loads[self.real.get(target, target)] += assignment.takes
        for (name, _), load in loads.items():
            template = self.templates[name]
            if load > (template.capacity or 0) and self.holds("capacity", ".".join((name, *template.resource))):
                return False
        return True

    def _score(self, links):
        hosts = {source: target for source, each, target in links if each.name == "host"} | self.real
        chains = {each: [each] for each in self.instances}
        for chain in chains.values():
            while chain[-1] in hosts:
                if hosts[chain[-1]] in chain:
                    return None
                chain.append(hosts[chain[-1]])
        for source, assignment, target in links:
            if assignment.same_zone:
                used = [end for start, each, end in links if start == source and each.name == "uses"]
                if not used or self._value(self.real.get(target, target), "zone") != self._value(used[0], "zone"):
                    return None
        created = [each for each in self.instances if each not in self.real and not self.templates[each[0]].existing]
        score = Counter(
            instances=len(created), created_instead=sum(bool(self.templates[each[0]].directives) for each in created)
        )
        for instance, node in self.real.items():
            score["preference"] += (self._value(instance, "archs") or {}).get(self._value(node, "arch"), 1) - 1
        made = Counter((source, each.name, target) for source, each, target in links)
        made.update((each, "", node) for each, node in self.real.items())
        score["moves"] = (
            Counter(each for each in self.previous or () if self.excluded.isdisjoint(each[::2])) - made
        ).total()
        for policy in self.policies:
            members = [each for each in self.instances if each[0] in policy.targets]
            level, amount = getattr(self, f"_{policy.type.lower()}")(policy.properties, members, chains)
            if amount is None or (amount and level == "broken_rules" and policy.properties["strict"]):
                return None
            score[level] += amount
        return score

    def _cost(self, _, members, chains):
        paid = [each for each in members if not self.templates[each[0]].existing or each in self.real.values()]
        return "cost", sum(_exact(self._value(self.real.get(each, each), "price") or 0) for each in paid)

    def _reserve(self, rule, members, chains):
        guests = [
            chain[0]
            for chain in chains.values()
            if chain[0] not in self.real and chain[1:] and self.real.get(chain[1], chain[1]) in members
        ]
        is_kept = all(each[0] in rule["for"] if "for" in rule else self._value(each, "traits") for each in guests)
        return "cost", 0 if is_kept else None

    def _prefer(self, rule, members, chains):
        unlisted = max(rule["nodes"].values()) + 1
        ranks = [min(rule["nodes"].get(name, unlisted) for name, _ in chains[each]) for each in members]
        return "preference", None if rule["strict"] and unlisted in ranks else sum(ranks) - len(ranks)

    def _domains(self, rule, members, chains):
        def domain(chain):
            chain = [self.real.get(each, each) for each in chain]
            if "property" in rule:
                return next(filter(None, (self._value(each, "zone") for each in chain)), None)
            if "node_type" in rule:
                return next((each for each in chain if self.templates[each[0]].type == rule["node_type"]), None)
            return chain[-1]

        domains = Counter(domain(chains[each]) for each in members)
        return domains.pop(None, 0), domains

    def _colocate(self, rule, members, chains):
        homeless, domains = self._domains(rule, members, chains)
        return "broken_rules", homeless + max(len(domains) - 1, 0)

    def _separate(self, rule, members, chains):
        homeless, domains = self._domains(rule, members, chains)
        return "broken_rules", homeless + sum(max(each - rule.get("max_per_domain", 1), 0) for each in domains.values())
