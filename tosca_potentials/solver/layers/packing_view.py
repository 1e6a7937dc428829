"""States some pending decisions as a bin packing problem, to which constraints add what the packer understands.

What it does not understand is left out, so the packing problem is a relaxation: its bound holds for the whole, and its
packing may have to be mended.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from math import lcm

from attrs import Factory, define, frozen

from tosca_potentials.algorithms.union_find import UnionFind
from tosca_potentials.solver.domains import Domain, DomainMap
from tosca_potentials.solver.elements import ITSELF, Demand, Instance, Port, Targets, Template
from tosca_potentials.solver.objective import Amount, Score
from tosca_potentials.solver.packing.problem import Avoidance, BinKind, ItemKind, PackingProblem, Separation
from tosca_potentials.solver.state import Decision, State, Suggester

_MOST_WAYS = 16
_MOST_LISTED_BINS = 2_000_000
"""Items whose choices would take more entries than this to list are left to the other methods."""


@define(eq=False)
class HostKind:
    """Like instances that are one kind of bin: some that are present, or else new ones."""

    port: Port
    sample: Instance
    present: Sequence[Instance]
    most: int
    room: Mapping[Hashable, Amount] = Factory(dict)
    promised: Mapping[DomainMap, Domain] = Factory(dict)
    """For new hosts that need a host themselves, the domains that they are to be put in."""


@define(eq=False)
class GuestKind:
    """Like decisions, each of which is `links` items."""

    demand: Demand
    decisions: list[Decision]
    links: int
    allowed: frozenset[int]
    sizes: Mapping[Hashable, Amount] = Factory(dict)
    is_bundled: bool = False
    """All its decisions, with those of some other guests, are one item."""


@frozen
class HostDomains:
    """The domain of each kind of host under one scheme."""

    label: int | None
    """The position of these domains among a bin's labels, or None where each bin counts as a domain of its own."""
    are_known: bool
    """No host's domain depends on a pending decision, and no two hosts that count as domains share one."""
    of_host: Sequence[Domain]
    hosts_in: Mapping[Domain, Sequence[int]]
    with_domain: frozenset[int]


@frozen
class Packable:
    """A packing problem, and the guests that each of its kinds of item stands for: several where they stay together."""

    problem: PackingProblem
    guests: Sequence[Sequence[GuestKind]]


KeptDomains = dict[Decision, tuple[tuple[DomainMap, Domain], ...]]


@frozen
class ViewOptions:
    """Which hosts and choices the packer is given."""

    growth: Mapping[Template, int]
    """The most new instances of each variable template."""
    hardens: bool = False
    """Soft rules that weigh more than the price are made strict, and only the best tier of targets is offered."""
    hosts: Collection[Instance] | None = None
    """The present instances to offer, or None for all."""
    kept_domains: KeptDomains | None = None
    """Domains that items must stay in. The rules about those domains then hold as they did, whatever they are."""
    kept_appearances: Mapping[Decision, Hashable] = Factory(dict)
    """What the hosts of some items must look like to the filters, which then pass as they did."""


class PackingView:
    """Hosts and guests by their positions, with the rules among them."""

    def __init__(self, state: State, domain_maps: Collection[DomainMap], options: ViewOptions) -> None:
        self.state = state
        self._domain_maps = domain_maps
        self.options = options
        self.hosts: list[HostKind] = []
        self.guests: list[GuestKind] = []
        self.is_hardened = False
        """Something was made stricter than it is, so having no packing proves nothing."""
        self.unmodelled: set[Template] = set()
        """The guests that are under a rule that is left out."""
        self.previous_targets: Suggester = lambda decision: ()
        """Gives the hosts that a decision had in the previous solution."""
        self._guests_of: dict[Template, list[int]] = {}
        self._carried: dict[Template, list[tuple[int, Instance]]] = {}
        self._hosts_on: dict[Template, list[int]] = {}
        self._port_of: dict[Template, Port] = {}
        self._choices: dict[tuple[Targets, frozenset[Template]], frozenset[int] | None] = {}
        self._listed = 0
        self._intersections: dict[tuple[frozenset[int], frozenset[int]], frozenset[int]] = {}
        self._domains: dict[DomainMap, HostDomains] = {}
        self._labels: list[Sequence[Domain]] = []
        self._bundles: UnionFind[int] = UnionFind()
        self._separations: list[Separation] = []
        self._avoidances: list[Avoidance] = []
        self._residents: list[tuple[int, int | tuple[int, Domain]]] = []
        """Members that stay where they are: their number, and their host, or the label and domain that they are in."""
        self._offered: dict[Template, list[Instance]] | None = None
        if options.hosts is not None:
            self._offered = {template: [] for template in options.growth}
            for instance in options.hosts:
                self._offered.setdefault(instance.template, []).append(instance)

    def add_guests(self, decisions: Iterable[Decision], carrying: Mapping[Decision, Sequence[Instance]]) -> None:
        """Takes those of the decisions that can be items. Each must have one demand, which is not optional.

        Those in `carrying` also decide the domains of other instances, and so are each a kind of their own.
        """
        kinds: dict[Hashable, GuestKind] = {}
        kept, appearances = self.options.kept_domains or {}, self.options.kept_appearances
        for decision in decisions:
            demand = decision.need.demands[0]
            is_unique = demand.count > 1 or decision in carrying
            key = decision if is_unique else (demand, kept.get(decision), appearances.get(decision))
            if key in kinds:
                kinds[key].decisions.append(decision)
            elif (allowed := self._choice(demand)) is not None:
                kinds[key] = GuestKind(demand, [decision], demand.count, allowed)
        self.guests = list(kinds.values())
        alike: dict[Hashable, list[int]] = {}
        for position, host in enumerate(self.hosts):
            alike.setdefault(self.state.appearance(host.port), []).append(position)
        hosts_like = {appearance: frozenset(positions) for appearance, positions in alike.items()}
        for position, guest in enumerate(self.guests):
            for instance in carrying.get(guest.decisions[0], ()):
                self._carried.setdefault(instance.template, []).append((position, instance))
            if guest.decisions[0] in appearances:
                self.restrict([position], hosts_like.get(appearances[guest.decisions[0]], frozenset()))
            self._guests_of.setdefault(guest.demand.source, []).append(position)
            if guest.links > 1:
                self._separations.append(Separation(frozenset([position])))
            for domains, domain in kept.get(guest.decisions[0], ()):
                self.restrict([position], frozenset(self.domains(domains).hosts_in.get(domain, ())))

    def set_sizes(
        self,
        sizes: Callable[[Demand], Mapping[Hashable, Amount]],
        room: Callable[[Instance, Port], Mapping[Hashable, Amount]],
    ) -> None:
        for guest in self.guests:
            guest.sizes = sizes(guest.demand)
        for host in self.hosts:
            host.room = room(host.sample, host.port)

    def guests_of(self, templates: Iterable[Template], domains: DomainMap) -> list[int]:
        """Returns the guests whose host decides the domain of an instance of these templates: their own, or one on them."""
        positions = []
        for template in templates:
            own = self._guests_of.get(template, ())
            positions += [place for place in own if self.guests[place].demand in domains.onward.get(template, ())]
            carried = self._carried.get(template, ())
            positions += [place for place, other in carried if domains.of(other) is self.guests[place].decisions[0]]
        return list(dict.fromkeys(positions))

    def hardens(self, weight: Score) -> bool:
        """Whether a soft rule of this weight is to be made strict."""
        return self.options.hardens and bool(self.state.objective.before_price(weight))

    def keeps_domains(self, domains: DomainMap) -> bool:
        return self.options.kept_domains is not None and not domains.scheme.is_by_machine

    def domains(self, domains: DomainMap) -> HostDomains:
        if domains not in self._domains:
            self._domains[domains] = self._read_domains(domains)
        return self._domains[domains]

    def restrict(self, guests: Iterable[int], hosts: frozenset[int]) -> None:
        if len(hosts) == len(self.hosts):
            return
        for position in guests:
            guest = self.guests[position]
            key = guest.allowed, hosts
            if key not in self._intersections:
                self._intersections[key] = guest.allowed & hosts
            guest.allowed = self._intersections[key]

    def bundle(self, guests: Sequence[int]) -> None:
        """Makes all the items of these guests one item."""
        self._bundles.union(*guests)
        for position in guests:
            self.guests[position].is_bundled = True

    def separate(self, guests: Iterable[int], limit: int, domains: HostDomains, counts: Mapping[Domain, int]) -> None:
        """Adds a separation. `counts` has the members that each domain holds already."""
        members = frozenset([*guests, *self._add_residents(domains, counts, limit)])
        self._separations.append(Separation(members, limit, domains.label))

    def avoid(
        self,
        guests: tuple[Iterable[int], Iterable[int]],
        limit: int,
        domains: HostDomains,
        counts: tuple[Mapping[Domain, int], Mapping[Domain, int]],
    ) -> None:
        """Adds an avoidance. Each pair is for its members and for the others."""
        members = frozenset([*guests[0], *self._add_residents(domains, counts[0], 1)])
        others = frozenset([*guests[1], *self._add_residents(domains, counts[1], limit + 1)])
        if members and others:
            self._avoidances.append(Avoidance(members, others, limit, domains.label))

    def packable(self, cost: Callable[[Template], int], is_created: Callable[[Template], bool]) -> Packable:
        """Returns the packing problem. Its first kinds of bin are the hosts, and its first kinds of item the guests."""
        self._ban_where_there_is_no_room()
        scales = self._scales()
        bins = [self._bin(position, scales, cost, is_created) for position in range(len(self.hosts))]
        bundles = {positions[0]: positions for positions in self._bundles.sets()}
        items: list[ItemKind] = []
        guests: list[list[GuestKind]] = []
        item_of: dict[int, int] = {}
        for first in range(len(self.guests)):
            if first in bundles or not self.guests[first].is_bundled:
                positions = bundles.get(first, [first])
                item_of.update(dict.fromkeys(positions, len(items)))
                guests.append([self.guests[position] for position in positions])
                items.append(_item(guests[-1], scales))
        extra_bins: dict[tuple[int, Domain], int] = {}
        for number, (count, home) in enumerate(self._residents):
            if not isinstance(home, int) and home not in extra_bins:
                extra_bins[home] = len(bins)
                bins.append(BinKind((0,) * len(scales), 0, 1, 1, False, (None,) * home[0] + (home[1],)))
            item_of[len(self.guests) + number] = len(items)
            allowed = frozenset([home if isinstance(home, int) else extra_bins[home]])
            items.append(ItemKind(count, (0,) * len(scales), allowed))
        items = [ItemKind(item.count, item.demand) if len(item.allowed or ()) == len(bins) else item for item in items]
        return Packable(PackingProblem(tuple(items), tuple(bins), *self._rules(item_of)), guests)

    def _rules(self, item_of: Mapping[int, int]) -> tuple[tuple[Separation, ...], tuple[Avoidance, ...]]:
        if not self._bundles.sets():
            return tuple(self._separations), tuple(self._avoidances)

        def items(positions: Iterable[int]) -> frozenset[int]:
            return frozenset(item_of[position] for position in positions)

        return (
            tuple(Separation(items(rule.members), rule.max_per_domain, rule.label) for rule in self._separations),
            tuple(
                Avoidance(items(rule.members), items(rule.others), rule.max_per_domain, rule.label)
                for rule in self._avoidances
            ),
        )

    def _choice(self, demand: Demand) -> frozenset[int] | None:
        """Returns the hosts that a demand may use, or None if it cannot be an item."""
        key = demand.targets, demand.excluded
        if key not in self._choices:
            self._choices[key] = self._list_choice(demand) if self._listed < _MOST_LISTED_BINS else None
        return self._choices[key]

    def _list_choice(self, demand: Demand) -> frozenset[int] | None:
        ends = demand.ends_among(self._offered)
        self._listed += len(ends)
        if any(self._port_of.setdefault(port.template, port) is not port for _, port in ends):
            return None
        ends = [(tier, port) for tier, port in ends if self._hosts_of(port)]
        if self.options.hardens and ends:
            before_price = self.state.objective.before_price
            best = before_price(demand.targets.tiers[0].penalty)
            if any(before_price(tier.penalty) != best for tier, _ in ends):
                self.is_hardened = True
                ends = [(tier, port) for tier, port in ends if before_price(tier.penalty) == best]
        return frozenset(position for _, port in ends for position in self._hosts_of(port))

    def _hosts_of(self, port: Port) -> list[int]:
        template, state = port.template, self.state
        if template not in self._hosts_on:
            present = state.instances(template) if self._offered is None else self._offered[template]
            untouched = [instance for instance in present if state.is_untouched(instance)]
            kinds = [HostKind(port, untouched[0], untouched, len(untouched))] if untouched else []
            kinds += [HostKind(port, other, (other,), 1) for other in present if not state.is_untouched(other)]
            if self.options.growth.get(template):
                sample, most = state.next_instance(template), self.options.growth[template]
                kinds += [HostKind(port, sample, (), most, promised=way) for way in self._ways_to_place(template)]
            self._hosts_on[template] = list(range(len(self.hosts), len(self.hosts) + len(kinds)))
            self.hosts += kinds
        return self._hosts_on[template]

    def _ways_to_place(self, template: Template) -> list[dict[DomainMap, Domain]]:
        """Returns each combination of labels that a new host can get from the host below it, if those are few."""
        maps = [domains for domains in self._domain_maps if template in domains.onward]
        maps = [domains for domains in maps if not domains.scheme.is_by_machine and not domains.may_end_at(template)]
        maps = [domains for domains in maps if domains.onward[template] == maps[0].onward[template]]
        if not maps or len(maps[0].onward[template]) > 1:
            return [{}]
        below = dict.fromkeys(port.template for _, port in maps[0].onward[template][0].ends())
        maps = [
            domains
            for domains in maps
            if not any(other in domains.onward or domains.scheme.label_of(other) is ITSELF for other in below)
        ]
        ways = dict.fromkeys(tuple(domains.of(other.instance(0)) for domains in maps) for other in below)
        return [dict(zip(maps, way, strict=True)) for way in ways] if 0 < len(ways) <= _MOST_WAYS else [{}]

    def _read_domains(self, domains: DomainMap) -> HostDomains:
        of_host: list[Domain] = []
        hosts_in: dict[Domain, list[int]] = {}
        has_own_domains = False
        are_known = True
        for position, host in enumerate(self.hosts):
            is_open = host.port.template in domains.onward and not host.present and domains not in host.promised
            domain = host.sample if is_open else _domain_of(host, domains)
            is_open |= type(domain) is Decision
            are_known &= not is_open
            has_own_domains |= is_open or (domain is host.sample and host.most > 1)
            of_host.append(domain)
            if not is_open:
                hosts_in.setdefault(domain, []).append(position)
        all_own = all(domain is host.sample for domain, host in zip(of_host, self.hosts, strict=True))
        label = None
        if not (has_own_domains or all_own):
            label = len(self._labels)
            self._labels.append(of_host)
        with_domain = frozenset(position for position, domain in enumerate(of_host) if domain is not None)
        return HostDomains(label, are_known and (all_own or label is not None), of_host, hosts_in, with_domain)

    def _add_residents(self, domains: HostDomains, counts: Mapping[Domain, int], most: int) -> list[int]:
        """Adds an item that cannot move for the members in each domain, and returns the positions of those items."""
        first = len(self.guests) + len(self._residents)
        for domain, count in counts.items():
            hosts = domains.hosts_in.get(domain, ()) if count and domain is not None else ()
            if hosts and domains.label is not None:
                self._residents.append((min(count, most), (domains.label, domain)))
            else:
                singles = [position for position in hosts if len(self.hosts[position].present) == 1]
                self._residents += [(min(count, most), position) for position in singles]
        return list(range(first, len(self.guests) + len(self._residents)))

    def _ban_where_there_is_no_room(self) -> None:
        """Turns each resource of which a host has either nothing or no limit into a choice of hosts."""
        limited: dict[Hashable, list[int]] = {}
        for position, host in enumerate(self.hosts):
            for resource in host.room:
                limited.setdefault(resource, []).append(position)
        everywhere = frozenset(range(len(self.hosts)))
        bans = {
            resource: everywhere.difference(positions)
            for resource, positions in limited.items()
            if not any(self.hosts[position].room[resource] for position in positions)
        }
        for position, guest in enumerate(self.guests):
            for resource in guest.sizes:
                if resource in bans:
                    self.restrict([position], bans[resource])
            guest.sizes = {name: size for name, size in guest.sizes.items() if name in limited and name not in bans}

    def _scales(self) -> dict[Hashable, int]:
        """Returns, for each resource, the factor that makes all its amounts whole numbers."""
        scales: dict[Hashable, int] = {}
        for guest in self.guests:
            for resource, size in guest.sizes.items():
                scales[resource] = lcm(scales.get(resource, 1), size.denominator)
        return scales

    def _bin(
        self,
        position: int,
        scales: Mapping[Hashable, int],
        cost: Callable[[Template], int],
        is_created: Callable[[Template], bool],
    ) -> BinKind:
        host = self.hosts[position]
        capacity = tuple(int(host.room[name] * scale) if name in host.room else None for name, scale in scales.items())
        labels = tuple(domains[position] for domains in self._labels)
        if host.present:
            return BinKind(capacity, 0, host.most, host.most, False, labels)
        return BinKind(capacity, cost(host.port.template), 0, host.most, is_created(host.port.template), labels)


def _domain_of(host: HostKind, domains: DomainMap) -> Domain:
    return host.promised[domains] if domains in host.promised else domains.of(host.sample)


def _item(guests: Sequence[GuestKind], scales: Mapping[Hashable, int]) -> ItemKind:
    """Returns the kind of item for one kind of guest, or the single item for all the guests of a bundle."""
    if not guests[0].is_bundled:
        guest = guests[0]
        demand = tuple(int(guest.sizes.get(resource, 0) * scale) for resource, scale in scales.items())
        return ItemKind(len(guest.decisions) * guest.links, demand, guest.allowed)
    sizes: Counter[Hashable] = Counter()
    allowed = guests[0].allowed
    for guest in guests:
        if guest.allowed is not allowed:
            allowed &= guest.allowed
        for resource, size in guest.sizes.items():
            sizes[resource] += int(size * scales[resource]) * len(guest.decisions)
    return ItemKind(1, tuple(sizes[resource] for resource in scales), allowed)
