"""Adds policies, filters and moves to a network. A rule's members flow along their chains until it has its answer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations, pairwise, product
from typing import NamedTuple

from tosca_potentials.planning.search.chains import chain, domain_of, leading, penalty_of, ties_named
from tosca_potentials.planning.search.exact.network import Expression, Flow, Network, Slot, summed
from tosca_potentials.planning.search.problem import (
    ITSELF,
    Grouping,
    Level,
    Preference,
    Question,
    Ranking,
    Replica,
    Rule,
    Tie,
    Verdict,
)


class Arrival(NamedTuple):
    """Members whose chains stop or end at a slot."""

    slot: Slot
    number: Expression
    most: int


def add_rules(network: Network) -> None:
    for rule in network.part.rules:
        if isinstance(rule, Grouping):
            _add_grouping(network, rule)
        else:
            _add_preference(network, rule)
    _add_moves(network)
    _Filters(network).add()


def _arrivals(network: Network, rule: Rule, stops: Callable[[Slot], bool]) -> Iterator[Arrival]:
    members = [slot for family in rule.members for slot in network.slots_of(family)]
    crowd = sum(slot.most for slot in members)
    onward: dict[Slot, list[Flow]] = {}
    entered: set[Slot] = set()
    waiting, seen = list(members), set(members)
    for slot in waiting:
        if not stops(slot) and (demands := leading(slot.kind, rule.via)):
            onward[slot] = [flow for demand in demands for flow in network.flows[slot, demand]]
            targets = dict.fromkeys(flow.target for flow in onward[slot])
            entered.update(targets)
            waiting += [target for target in targets if target not in seen]
            seen.update(targets)
    arriving: dict[Slot, list[tuple[Expression, int]]] = {slot: [] for slot in waiting}
    for slot in members:
        arriving[slot].append((slot.count, slot.most))
    leaving: dict[Slot, list[Expression]] = {}
    for slot, flows in onward.items():
        leaving[slot] = [network.variable(crowd) if slot in entered else flow.number for flow in flows]
        for flow, passing in zip(flows, leaving[slot], strict=True):
            arriving[flow.target].append((passing, crowd if slot in entered else flow.most))
            if slot in entered:
                network.model.add(passing <= crowd * flow.number)
    for slot, parts in arriving.items():
        number, most = summed(each for each, _ in parts), min(sum(each for _, each in parts), crowd)
        if slot in onward:
            staying = network.variable(most)
            network.model.add(staying == number - summed(leaving[slot]))
            if slot in entered:
                network.model.add(staying <= most * (1 - summed(flow.number for flow in onward[slot])))
            number = staying
        yield Arrival(slot, number, most)


def _settled_chain(slot: Slot, rule: Rule) -> list[Replica]:
    """The rest of a chain that the network does not decide."""
    return chain({}, Replica(slot.kind, -1 if slot.index is None else slot.index), rule.via)


def _add_preference(network: Network, rule: Preference) -> None:
    """A member pays for each step between ranks that its chain does not get below."""
    ranking = rule.ranking
    steps = sorted({0, *ranking.penalties.values(), ranking.unlisted})
    for reached, worse in pairwise(steps):
        stops = partial(_reaches, rule, ranking, reached)
        missing = [each for each in _arrivals(network, rule, stops) if not stops(each.slot)]
        number = summed(each.number for each in missing)
        if ranking.strict and worse == ranking.unlisted:
            network.model.add(number == 0)
        elif missing:
            price = network.part.split.objective.of(Level.PREFERENCE, worse - reached)
            network.pay(price, number, sum(each.most for each in missing))


def _reaches(rule: Rule, ranking: Ranking, penalty: int, slot: Slot) -> bool:
    return penalty_of(ranking, _settled_chain(slot, rule)) <= penalty


def _add_grouping(network: Network, rule: Grouping) -> None:
    domain_at = rule.scope.domain_at
    domains: dict[Hashable, list[Arrival]] = {}
    alone: list[Arrival] = []
    for arrival in _arrivals(network, rule, lambda slot: domain_at is not None and domain_at(slot.kind) is not None):
        domain = domain_of(rule.scope, _settled_chain(arrival.slot, rule))
        if arrival.slot.index is None and (domain_at is None or domain_at(arrival.slot.kind) is ITSELF):
            alone.append(arrival)
        else:
            domains.setdefault(domain, []).append(arrival)
    homeless = domains.pop(None, [])
    breaches = [] if rule.lenient else [(each.number, each.most) for each in homeless]
    breaches += _scattering(network, domains.values(), alone) if rule.together else _crowding(network, rule, domains)
    for number, most in breaches:
        if rule.strict:
            network.model.add(number == 0)
        else:
            network.pay_at(Level.BROKEN_RULES, number, most)


def _scattering(
    network: Network, domains: Iterable[Sequence[Arrival]], alone: Sequence[Arrival]
) -> list[tuple[Expression, int]]:
    used, most = [each.number for each in alone], sum(each.most for each in alone)
    for arrivals in domains:
        used.append(network.variable(1))
        most += 1
        for each in arrivals:
            network.model.add(each.number <= each.most * used[-1])
    beyond = network.variable(most)
    network.model.add(beyond >= summed(used) - 1)
    return [(beyond, most)]


def _crowding(network: Network, rule: Grouping, domains: dict[Hashable, list[Arrival]]) -> list[tuple[Expression, int]]:
    breaches = []
    for domain, arrivals in domains.items():
        most = sum(each.most for each in arrivals)
        if most > rule.most_per_domain:
            slot = arrivals[0].slot
            # Tying the limit to the machine's existence is what lets the relaxation count machines.
            there = slot.count if slot.index is not None and domain == slot.replica and len(arrivals) == 1 else 1
            beyond = 0 if rule.strict else network.variable(most - rule.most_per_domain)
            network.model.add(summed(each.number for each in arrivals) <= rule.most_per_domain * there + beyond)
            breaches.append((beyond, most))
    return breaches


def _add_moves(network: Network) -> None:
    if not network.part.previous:
        return
    made: dict[tuple[object, ...], list[Expression]] = {}
    for (source, demand), flows in network.flows.items():
        for flow in flows:
            key = source.kind.family, source.index, demand.name, flow.target.kind.family, flow.target.index
            made.setdefault(key, []).append(flow.number)
    pooled = {source.kind.family for source, _ in network.flows if source.index is None}
    before = Counter((each[0], None, *each[2:]) if each.source in pooled else each for each in network.part.previous)
    for ends, number in before.items():
        moved = network.variable(number)
        network.model.add(moved >= number - summed(made.get(ends, ())))
        network.pay_at(Level.MOVES, moved, number)


class _Filters:
    """Tries each filter under every outcome of the choices that it reads, and forbids the failing combinations."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._slots = {slot.replica: slot for slot, _ in network.flows if slot.index is not None}
        self._assumed: dict[tuple[Replica, str], list[Tie]] = {}

    def add(self) -> None:
        for (_, demand), flows in self._network.flows.items():
            for flow in flows if demand.filter else ():
                conditional = None
                for verdict, literals in self._outcomes(_tie(flow), [flow.number]) if flow.most else ():
                    self._network.grow()
                    unless = [~literal for literal in literals]
                    if verdict is Verdict.CONDITIONAL:
                        if conditional is None:
                            conditional = self._network.variable(1)
                            self._network.pay_at(Level.CONDITIONAL, conditional, 1)
                        self._network.model.add_bool_or([*unless, conditional])
                    elif verdict is Verdict.FAILS:
                        self._network.model.add_bool_or(unless)

    def _outgoing(self, replica: Replica, requirement: str) -> Sequence[Tie] | None:
        if any(need.name == requirement for need in replica.kind.needs):
            return self._assumed.get((replica, requirement))
        return ties_named({}, replica, requirement)

    def _outcomes(self, tie: Tie, literals: list[Expression]) -> Iterator[tuple[Verdict, list[Expression]]]:
        assert tie.demand.filter is not None
        answer = tie.demand.filter.judge(tie, self._outgoing)
        if not isinstance(answer, Question):
            yield answer, literals
            return
        for chosen, unchosen in self._answers(answer):
            self._assumed[answer] = [_tie(flow) for flow in chosen]
            given = [*literals, *(flow.number for flow in chosen), *(~flow.number for flow in unchosen)]
            yield from self._outcomes(tie, given)
        self._assumed.pop(answer, None)

    def _answers(self, question: Question) -> Iterator[tuple[list[Flow], list[Flow]]]:
        """Each way to decide a requirement: the flows that are made, and those that must be said not to be."""
        slot = self._slots[question.replica]
        choices = []
        for need in (need for need in slot.kind.needs if need.name == question.requirement):
            for demand in need.demands:
                flows = [flow for flow in self._network.flows[slot, demand] if flow.most]
                fewer = range(demand.count) if demand.optional else [0] if need.alternatives else []
                ways: list[tuple[Sequence[Flow], Sequence[Flow]]] = []
                for number in (*fewer, demand.count):
                    for chosen in combinations(flows, number):
                        self._network.grow()
                        rest = (
                            [each for each in flows if all(each is not one for one in chosen)]
                            if number < demand.count
                            else []
                        )
                        ways.append((chosen, rest))
                choices.append((demand.assignment, ways))
        for outcome in product(*(ways for _, ways in sorted(choices, key=lambda choice: choice[0]))):
            yield [each for chosen, _ in outcome for each in chosen], [each for _, rest in outcome for each in rest]


def _tie(flow: Flow) -> Tie:
    return Tie(flow.source.replica, flow.demand, flow.target.replica, flow.port)
