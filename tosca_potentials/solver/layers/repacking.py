"""The packing sub-solver: hands the pending decisions that are bin packing to the packer, and makes the links."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import gcd

from attrs import frozen

from tosca_potentials.solver import packing
from tosca_potentials.solver.elements import Instance, Template
from tosca_potentials.solver.layers.packing_view import (
    GuestKind,
    HostKind,
    KeptDomains,
    Packable,
    PackingView,
    ViewOptions,
)
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.outlook import Outlook
from tosca_potentials.solver.solution import Solution
from tosca_potentials.solver.state import Decision, Link, State
from tosca_potentials.solver.work import Work

_LARGEST_COST = 10**12
"""Prices are rounded down to no more than this many steps, which leaves every bound valid."""

_Bundle = Sequence[Decision]
"""The decisions that one item stands for."""


def top_layer(state: State, decisions: Iterable[Decision]) -> list[Decision]:
    """Returns the decisions that are for the packer, without those whose instances are hosts of the others."""
    network = state.network
    by_need: dict[object, list[Decision]] = {}
    for decision in decisions:
        if not decision.links:
            by_need.setdefault(decision.need, []).append(decision)
    demands = [alike[0].need.demands[0] for alike in by_need.values() if len(alike[0].need.demands) == 1]
    demands = [demand for demand in demands if demand in state.gauges and not network.is_optional(demand)]
    hosts = {tier.port_list for demand in demands for tier in demand.targets.tiers}
    below = {template for port_list in hosts for template in port_list.positions}
    return [
        decision for demand in demands if demand.source not in below for decision in by_need[network.need_of[demand]]
    ]


def highest(decisions: Sequence[Decision], outlook: Outlook) -> list[Decision]:
    """Returns those decisions of a layer that have most layers below them. The others can join a later layer."""
    levels = [outlook.height(decision.need) for decision in decisions]
    most = max(levels, default=0)
    return [decision for decision, level in zip(decisions, levels, strict=True) if level == most]


@frozen
class _Prices:
    """Converts between scores and the packer's whole costs, in which created bins come second."""

    solution: Solution
    step: int
    """The units of cost in one of the packer's."""
    surcharge: int
    """Where instances weigh more than cost, what each created bin costs besides: more than all bins together."""

    @classmethod
    def of(cls, solution: Solution, hosts: Sequence[HostKind]) -> _Prices:
        objective = solution.state.objective
        new = [
            (objective.units(host.port.template.price, Criterion.COST), host.most) for host in hosts if not host.present
        ]
        costs = [cost for cost, _ in new]
        step = max(gcd(*costs), max(costs, default=0) // _LARGEST_COST, 1)
        instances_first = objective.precedes(Criterion.INSTANCES, Criterion.COST) and any(costs)
        return cls(solution, step, sum(cost // step * most for cost, most in new) + 1 if instances_first else 0)

    def is_created(self, template: Template) -> bool:
        return bool(self.solution.state.objective.units(template.price, Criterion.INSTANCES))

    def cost(self, template: Template) -> int:
        cost = self.solution.state.objective.units(template.price, Criterion.COST) // self.step
        return cost + self.surcharge * self.is_created(template)

    def bound(self, bound: packing.PackingScore, reached: packing.PackingScore | None) -> Score:
        """Returns the packer's bound as a score. Its count of bins holds only for packings that cost no more than `reached`."""
        objective = self.solution.state.objective
        created, cost = divmod(bound.cost, self.surcharge) if self.surcharge else (bound.created, bound.cost)
        if not self.surcharge and (reached is None or reached.cost < bound.cost):
            created = 0
        return objective.of_units(Criterion.COST, cost * self.step) + objective.of_units(Criterion.INSTANCES, created)


@frozen
class PackingRun:
    """What one call of the packer has found."""

    is_infeasible: bool
    """The pending decisions cannot all be made."""
    price_bound: Score
    """New hosts add at least this to the score, beyond what the counting bound has for them."""


class Repacker:
    """One packing problem over a solution."""

    def __init__(self, solution: Solution, decisions: Sequence[Decision], options: ViewOptions) -> None:
        self._solution = solution
        self._state = solution.state
        self.view = view = PackingView(solution.state, solution.domains.values(), options)
        carried = {decision: guests for decision in decisions if (guests := solution.carried_by(decision.instance))}
        view.add_guests(decisions, carried)
        templates = [guest.demand.source for guest in view.guests]
        templates += (guest.template for guests in carried.values() for guest in guests)
        for tracker in solution.trackers_about(dict.fromkeys(templates)):
            tracker.add_to_packing(view)
        self.promised: KeptDomains = {}
        """The domains that the new hosts must be put in, for the rules to hold as they do in the packing."""
        self._prices = _Prices.of(solution, view.hosts)
        self._packable: Packable = view.packable(self._prices.cost, self._prices.is_created)
        problem = self._packable.problem
        self._state.effort += 20 * (
            len(problem.items) + len(problem.bins) + len(problem.separations) + len(problem.avoidances)
        )

    @property
    def size(self) -> int:
        return sum(len(guest.decisions) for guest in self.view.guests)

    @property
    def understood_share(self) -> float:
        """The share of the items that are under no rule that is left out."""
        view = self.view
        understood = sum(len(guest.decisions) for guest in view.guests if guest.demand.source not in view.unmodelled)
        return understood / max(self.size, 1)

    @property
    def has_lower_layers(self) -> bool:
        """Whether new hosts need something themselves, of which the packer knows nothing."""
        return any(not host.present and host.port.template in self._state.needs_of for host in self.view.hosts)

    @property
    def counts_moves_exactly(self) -> bool:
        """Whether each item that leaves its previous host is a move in every solution, and none could be spared that.

        It could if room on its host is taken by something that is not an item, which might move instead, or if its host
        may take another form, as that of another offer.
        """
        state = self._state
        present = [instance for host in self.view.hosts for instance in host.present]
        if any(link.demand in state.gauges for instance in present for link in state.incoming(instance)):
            return False
        decisions = [decision for guest in self.view.guests for decision in guest.decisions]
        if not all(state.is_present(host) for decision in decisions for host in self.view.previous_targets(decision)):
            return False
        sources = [guest.demand.source for guest in self.view.guests]
        hosts = [host.port.template for host in self.view.hosts]
        may_shrink = any(template.known > (state.network.most[template] or template.known) for template in hosts)
        return not may_shrink and not any(template in state.variable for template in sources)

    def pack(self, work: Work, gap: float = 0.0, start: Sequence[Link] = ()) -> PackingRun:
        """Makes the links of the best packing found, as far as they break nothing. It begins with those of `start`."""
        result = packing.pack(self._packable.problem, work, gap=gap, start=self._as_bins(start) if start else ())
        if result.status == "infeasible":
            return PackingRun(not self.view.is_hardened, 0)
        bound = self._prices.bound(result.bound, None if result.status == "unknown" else result.score)
        network = self._state.network
        new = dict.fromkeys(host.port.template for host in self.view.hosts if not host.present)
        counted = sum(
            template.price * max(network.least[template] - self._state.count(template), 0) for template in new
        )
        self._make_links(result.bins, [None] * len(result.bins), {})
        return PackingRun(False, max(bound - counted, 0))

    def _as_bins(self, links: Iterable[Link]) -> list[packing.Bin]:
        """Returns what some links that were undone had put on each host, as far as this problem has them."""
        hosts = self.view.hosts
        present = {instance: kind for kind, host in enumerate(hosts) for instance in host.present}
        new = {host.port.template: kind for kind, host in enumerate(hosts) if not (host.present or host.promised)}
        items = {
            (decision.instance, decision.need.demands[0]): item
            for item, guests in enumerate(self._packable.guests)
            for decision, _ in self._bundles_by_decision(guests)
        }
        contents: dict[Instance, Counter[int]] = {}
        for link in links:
            if (link.source, link.demand) in items:
                contents.setdefault(link.target, Counter())[items[link.source, link.demand]] += 1
        bins = []
        used: Counter[int] = Counter()
        for instance, content in contents.items():
            kind = present.get(instance, new.get(instance.template))
            if kind is not None and used[kind] < hosts[kind].most:
                used[kind] += 1
                bins.append(packing.Bin(kind, tuple(sorted(content.items()))))
        return bins

    def repair(self, work: Work) -> packing.Repair:
        """Makes the links of a packing that takes the fewest items off their previous hosts."""
        host_kind = {instance: kind for kind, host in enumerate(self.view.hosts) for instance in host.present}
        held: dict[Instance, dict[int, list[_Bundle]]] = {instance: {} for instance in host_kind}
        for item, guests in enumerate(self._packable.guests):
            for decision, bundles in self._bundles_by_decision(guests):
                hosts = [host for host in self.view.previous_targets(decision) if host in held]
                for host, bundle in zip(hosts, bundles, strict=False):
                    held[host].setdefault(item, []).append(bundle)
        previous = [
            packing.Bin(host_kind[host], tuple((item, len(bundles)) for item, bundles in items.items()))
            for host, items in held.items()
        ]
        result = packing.repair(self._packable.problem, previous, work)
        self._make_links(result.bins, [*held, *[None] * len(result.bins)][: len(result.bins)], held)
        return result

    def _bundles_by_decision(self, guests: Sequence[GuestKind]) -> Iterator[tuple[Decision, list[_Bundle]]]:
        """Yields the items of one kind, each with the first decision that it stands for."""
        if guests[0].is_bundled:
            decisions = [decision for guest in guests for decision in guest.decisions]
            yield decisions[0], [decisions]
        else:
            for decision in guests[0].decisions:
                yield decision, [(decision,) for _ in range(guests[0].links)]

    def _make_links(
        self,
        bins: Sequence[packing.Bin],
        instances: Sequence[Instance | None],
        held: dict[Instance, dict[int, list[_Bundle]]],
    ) -> None:
        """`instances` has the host of each bin where that is known, and `held` the items that it had before."""
        hosts, guests = self.view.hosts, self._packable.guests
        contents = [
            (content.kind, instance, {item: count for item, count in content.items if item < len(guests)})
            for content, instance in zip(bins, instances, strict=True)
            if content.kind < len(hosts)
        ]
        staying: Counter[Decision] = Counter()
        for _, instance, items in contents:
            if instance is None:
                continue
            for item, count in items.items():
                for bundle in held.get(instance, {}).get(item, [])[:count]:
                    staying[bundle[0]] += 1
                    items[item] -= 1
                    self._link_bundle(bundle, instance)
        moving = [
            iter([bundle for first, bundles in self._bundles_by_decision(kind) for bundle in bundles[staying[first] :]])
            for kind in guests
        ]
        unused = [iter(host.present) for host in hosts]
        for kind, instance, items in contents:
            if instance is None and any(items.values()):
                instance = next(unused[kind], None) or self._state.next_instance(hosts[kind].port.template)
            for item, count in items.items():
                for bundle in islice(moving[item], count):
                    assert instance is not None
                    self._link_bundle(bundle, instance)
            if instance is not None and self._state.is_present(instance):
                self._promise(instance, hosts[kind])

    def _promise(self, host: Instance, kind: HostKind) -> None:
        for domains, domain in kind.promised.items():
            if any(guest.template in domains.observers for guest in domains.guests(host)):
                decision = self._state.decision(host, domains.onward[host.template][0])
                self.promised[decision] = (*self.promised.get(decision, ()), (domains, domain))

    def _link_bundle(self, bundle: _Bundle, host: Instance) -> None:
        for decision in bundle:
            demand = decision.need.demands[0]
            for tier, port in islice(demand.ends_on(host.template), 1):
                self._solution.try_link(Link(decision.instance, demand, host, port, tier.penalty))
