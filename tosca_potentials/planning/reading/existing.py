"""Gives the nodes of the inventory their families, with the relationships and loads that they already have."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping

from tosca_potentials.model.evaluation.subjects import CapabilityAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.planning.reading.history import History, Identity, identity_of
from tosca_potentials.planning.reading.old_attribution import Attribution
from tosca_potentials.planning.reading.old_bound_records import LiveLink
from tosca_potentials.planning.reading.old_existing import Inventory
from tosca_potentials.planning.reading.values import ValueReader
from tosca_potentials.planning.search.problem import (
    Cause,
    Demand,
    Family,
    Kind,
    Port,
    Range,
    Replica,
    Resource,
    Targets,
    Tie,
)
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.old_rules import old_rules
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.values.scalars import Amount

Taken = Mapping[tuple[str, str, Resource], Amount]
"""By existing instance, capability and resource."""

_MOST_SPREAD_OVER = 1000
_NO_TARGETS = Targets({})


class Existing:
    """Instances that have relationships, or that something takes from, are each a family of their own."""

    def __init__(self, analysis: Analysis, values: ValueReader, history: History, taken: Taken, room: int) -> None:
        self._values = values
        self._history = history
        self._room = room
        files = analysis.context.inventory or ()
        self._inventory = Inventory(files, Attribution())
        self._inventory.add_all_sources()
        self._inventory.wire()
        self._metered = {node for each in files for rule in old_rules(each.rules).costs for node in rule.members}
        self._metered.update(node for each in files for rule in old_rules(each.rules).domains for node in rule.members)
        self._metered.update(
            node for each in files for rule in old_rules(each.rules).preferences for node in rule.members
        )
        self._used: dict[tuple[Identity, str], defaultdict[Resource, Amount]] = {}
        for (name, capability, resource), amount in taken.items():
            if identity := identity_of(name, None):
                self._used.setdefault((identity, capability), defaultdict(int))[resource] += amount
        for node in self._inventory.nodes.values():
            for link in node.incoming:
                self._note_load(link)
        self._special: dict[str, set[int]] = {}
        for (template, index), _ in self._used:
            self._special.setdefault(template, set()).add(index)
        self._families: dict[NodeTemplate, list[Family]] = {}
        self._singles: dict[Identity, Kind] = {}
        self.templates: dict[Family, NodeTemplate] = {}
        self.cramped: list[Family] = []

    def _note_load(self, link: LiveLink) -> None:
        used = self._used.setdefault(
            ((link.target.record.template, link.target.record.index), link.capability.name), defaultdict(int)
        )
        used[None] += 1
        for name, written in link.assignment.allocation.items() if link.assignment else ():
            amount = self._values.evaluator_for(link.source.template).evaluate(written, link.subject())
            capacity = self._values.property(CapabilityAt(link.target.at, link.capability), name)
            used[name] += amount_of(amount, capacity) or 0

    def used_of(self, template: str, index: int | None, capability: str) -> Mapping[Resource, Amount]:
        return {} if index is None else self._used.get(((template, index), capability), {})

    def families(self, template: NodeTemplate) -> Collection[Family]:
        """They are made as they are asked for, since most of an inventory has nothing to do with one service."""
        if template not in self._families:
            self._families[template] = list(self._make(template))
        return self._families[template]

    def family_of(self, identity: Identity) -> Family | None:
        name, index = identity
        if name not in self._inventory.templates or index in self._history.barred.get(name, ()):
            return None
        template = self._inventory.templates[name][0]
        families, upper = self.families(template), self._inventory.stock(template)[1]
        if identity in self._singles:
            return self._singles[identity].family
        is_pooled = not template.requirements and (upper is None or index < upper)
        return next((each for each in families if each.kinds[0].index is None and is_pooled), None)

    def _make(self, template: NodeTemplate) -> Iterator[Family]:
        name, (lower, upper) = template.name, self._inventory.stock(template)
        barred = {index for index in self._history.barred.get(name, ()) if upper is None or index < upper}
        listed = [index for index in self._history.indexes.get(name, ()) if upper is None or index < upper]
        special = self._special.get(name, set())
        if template.requirements:
            most = max(lower, self._room) if upper is None else min(upper, max(lower, self._room))
            special = {*special, *listed, *range(most)}
        singles = [self._single((name, index)).family for index in sorted(special - barred)]
        yield from singles
        left = None if upper is None else upper - len(special | barred)
        if left != 0 and template.requirements:
            self.cramped += singles[-1:]
        elif left != 0:
            rules = self._inventory.templates[name][1].service.counts.get(template)
            is_free = template not in self._metered and left is not None and left <= _MOST_SPREAD_OVER
            cause = Cause("count", name, rules[-1].at) if rules else None
            family = Family(name, [Range(left or 0 if is_free else 0, left, cause)], existing=True)
            family.listed, family.barred = sorted(set(listed) - special), frozenset(special | barred)
            family.kinds.append(Kind(family))
            self.templates[family] = template
            yield family

    def _single(self, identity: Identity) -> Kind:
        """With all that it has relationships to."""
        waiting = [] if identity in self._singles else [self._new_single(identity)]
        for kind in waiting:
            assert kind.index is not None
            node = self._inventory.named(f"{kind.family.name}_{kind.index}")
            self._inventory.wire()
            ties = []
            for link in (link for links in (node.links.values() if node else ()) for link in links):
                end = (link.target.record.template, link.target.record.index)
                if end not in self._singles:
                    waiting.append(self._new_single(end))
                target, hosting = self._singles[end], bool(link.assignment and link.assignment.is_hosting)
                demand = Demand(kind, link.record.requirement, 0, 1, _NO_TARGETS, {}, hosting=hosting)
                ties.append(
                    Tie(
                        Replica(kind, kind.index),
                        demand,
                        Replica(target, end[1]),
                        Port(target, link.capability.name, {}),
                    )
                )
            kind.standing = ties
        return self._singles[identity]

    def _new_single(self, identity: Identity) -> Kind:
        template = self._inventory.templates[identity[0]][0]
        family = Family(identity[0], [Range(int(template not in self._metered), 1)], existing=True, listed=identity[1:])
        kind = self._singles[identity] = Kind(family, identity[1])
        family.kinds.append(kind)
        self.templates[family] = template
        return kind
