"""§15.4: a relationship to a mapped capability leads to the inner one. This chooses on which of its instances."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property, partial

from attrs import evolve

from tosca_potentials.checking.capacity import Capacities
from tosca_potentials.checking.chains import Fold, Hosting, Tangled
from tosca_potentials.planning.substitution.spreading import Amounts, spread
from tosca_potentials.policies.old_rules import DomainRule, Via, old_rules
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import End, LiveLink, LiveNode
from tosca_potentials.topology.plans import Plan, Relationship


class Dealer:
    """Where it finds no way, it deals in turn, and the check of the whole plan says what that breaks."""

    def __init__(self, topology: BoundPlan, previous: Plan | None) -> None:
        self._topology = topology
        self._capacities = Capacities(topology)
        self._before: dict[tuple[str, str], list[str]] = {}
        for each in previous.relationships if previous else ():
            self._before.setdefault((each.source, each.requirement), []).append(each.target)
        self._ends: dict[LiveLink, End] = {}
        self._guests: dict[End, list[LiveLink]] = {}
        self.displaced: set[LiveLink] = set()
        """Those that had to leave an inner instance that is still there."""
        for level in topology.levels:
            if level.owner is not None and level.expansion is not None:
                mappings = level.expansion.mappings.capabilities
                for name, (template, capability) in mappings.items():
                    # Of two capabilities that are mapped to one, a reader could not tell which is meant.
                    if template in level.nodes and list(mappings.values()).count((template, capability)) == 1:
                        self._deal(End(level.owner, name), level.nodes[template], capability.name)

    def followed(self, link: LiveLink) -> Relationship:
        end = self._ends.get(link)
        return evolve(link.record, target=end.node.name, capability=end.capability) if end else link.record

    def _links_into(self, end: End) -> list[LiveLink]:
        own = (link for link in end.node.incoming if link.capability.name == end.capability)
        return [*own, *self._guests.get(end, ())]

    def _deal(self, outer: End, nodes: Sequence[LiveNode], capability: str) -> None:
        links = [each for each in self._links_into(outer) if each in self._ends or each.target is outer.node]
        if not links:
            return
        ends = [End(node.real, capability) for node in nodes]
        before = self._places_before(links, nodes)
        places = self._places(links, ends, before) if len(ends) > 1 else {}
        for number, link in enumerate(links):
            place = places.get(link, number % len(ends))
            self._ends[link] = End(nodes[place], capability)
            self._guests.setdefault(ends[place], []).append(link)
            if before.get(link, place) != place:
                self.displaced.add(link)

    def _places_before(self, links: Sequence[LiveLink], nodes: Sequence[LiveNode]) -> dict[LiveLink, int]:
        positions = {node.name: place for place, node in enumerate(nodes)}
        places: dict[LiveLink, int] = {}
        kept: set[tuple[str, str, int]] = set()
        for link in links:
            names = (
                name
                for target in self._before.get((link.record.source, link.record.requirement), ())
                for name in _outwards(target)
            )
            for place in (positions[name] for name in names if name in positions):
                if link not in places and (link.record.source, link.record.requirement, place) not in kept:
                    places[link] = place
                    kept.add((link.record.source, link.record.requirement, place))
        return places

    def _places(self, links: list[LiveLink], ends: list[End], before: dict[LiveLink, int]) -> dict[LiveLink, int]:
        """Colocated sources go together. If they do not fit so, only those that a rule strictly wants on one node."""
        names = [None, *dict.fromkeys(name for link in links for name in self._topology.allocation(link))]
        rooms = [self._room(end, names) for end in ends]
        loads = {link: [self._capacities.taken(link, ends[0], name) for name in names] for link in links}
        ties = [tie for link in links for tie in self._ties.get(link, ())]
        binding = [(rule, number) for rule, number in ties if rule.strict and rule.property is None]
        for numbers in dict.fromkeys(frozenset(number for _, number in each) for each in (ties, binding)):
            bundles = self._bundles(links, numbers)
            sums = [tuple(map(sum, zip(*map(loads.__getitem__, each), strict=True))) for each in bundles]
            wanted = {number: before[link] for number, each in enumerate(bundles) for link in each if link in before}
            if (found := spread(sums, rooms, wanted)) is not None:
                return {link: place for each, place in zip(bundles, found, strict=True) for link in each}
        return {}

    def _room(self, end: End, names: Sequence[str | None]) -> Amounts:
        links, taken = self._links_into(end), self._capacities.taken
        limits = ((name, self._capacities.limit(end, name)) for name in names)
        return tuple(
            math.inf if limit is None else limit - sum(taken(link, end, name) for link in links)
            for name, limit in limits
        )

    def _bundles(self, links: list[LiveLink], numbers: frozenset[int]) -> list[list[LiveLink]]:
        """The relationships that those ties join, directly or through others."""
        bundles = {link: [link] for link in links}
        firsts: dict[int, LiveLink] = {}
        for link in links:
            for number in (number for _, number in self._ties.get(link, ()) if number in numbers):
                small, large = sorted((bundles[link], bundles[firsts.setdefault(number, link)]), key=len)
                if small is not large:
                    large += small
                    bundles.update(dict.fromkeys(small, large))
        return list({each[0]: each for each in bundles.values()}.values())

    @cached_property
    def _ties(self) -> dict[LiveLink, list[tuple[DomainRule, int]]]:
        """For a relationship into a substituted host, the colocating rules of what stands on it, each with a number."""
        ties: dict[LiveLink, list[tuple[DomainRule, int]]] = {}
        folds = cache(_entrances)
        rules = ((level, rule) for level in self._topology.levels for rule in old_rules(level.analysis.rules).domains)
        for number, (level, rule) in enumerate(rules):
            members = (node for each in rule.members if rule.together for node in level.nodes.get(each, ()))
            with suppress(Tangled):
                for link in dict.fromkeys(link for node in members for link in folds(rule.via).of(node)):
                    ties.setdefault(link, []).append((rule, number))
        return ties


def _entrances(via: Via) -> Fold[tuple[LiveLink, ...]]:
    """The relationships of a chain that lead to a substituted instance."""
    hosting = Hosting(via)
    return Fold(hosting, partial(_with_entrance, hosting))


def _with_entrance(hosting: Hosting, node: LiveNode, below: tuple[LiveLink, ...] | None) -> tuple[LiveLink, ...]:
    link = hosting.link_down(node)
    return (link, *(below or ())) if link and link.target.inner else below or ()


def _outwards(name: str) -> Iterator[str]:
    while name:
        yield name
        name = name.rpartition("/")[0]
