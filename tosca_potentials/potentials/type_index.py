"""Finds the pool for a demand by testing each kind of capability once, however many templates have it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import NamedTuple

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.types.definitions import CapabilityDefinition, Type, ValidTypes
from tosca_potentials.potentials.pools import Pool, Target
from tosca_potentials.potentials.satisfies import TypeQuery, scope_miss, source_limits, source_miss, type_misses


class CapabilityClass(NamedTuple):
    node_type: Type
    capability: CapabilityDefinition


class _Family:
    """The kinds that fit a demand, grouped by the sources that they accept."""

    def __init__(self, kinds: tuple[CapabilityClass, ...]) -> None:
        self.by_limits: dict[tuple[ValidTypes, ...], list[CapabilityClass]] = {}
        for kind in kinds:
            self.by_limits.setdefault(source_limits(kind.capability), []).append(kind)
        self.pools: dict[tuple[bool, ...], Pool] = {}


class TypeIndex:
    """Templates that are on offer: those of a service, of a group, or of the inventory."""

    def __init__(self, nodes: Iterable[NodeTemplate], source_exists: bool) -> None:
        self.nodes = list(nodes)
        self._source_exists = source_exists
        self._families: dict[Hashable, _Family] = {}
        self._by_kinds: dict[tuple[CapabilityClass, ...], _Family] = {}
        self._pools: dict[tuple[TypeQuery, Type], Pool] = {}
        self._deriving: dict[Type, list[CapabilityClass]] = {}

    @cached_property
    def by_type(self) -> dict[Type, list[tuple[int, NodeTemplate]]]:
        by_type: dict[Type, list[tuple[int, NodeTemplate]]] = {}
        for entry in enumerate(self.nodes):
            by_type.setdefault(entry[1].type, []).append(entry)
        return by_type

    @cached_property
    def _kinds(self) -> dict[Type, list[CapabilityClass]]:
        """Filed under both their node type and their capability type."""
        kinds: dict[Type, list[CapabilityClass]] = {}
        for node_type in self.by_type:
            for capability in node_type.body.capabilities.values():
                for key in (node_type, capability.type):
                    kinds.setdefault(key, []).append(CapabilityClass(node_type, capability))
        return kinds

    @cached_property
    def _hierarchy(self) -> tuple[dict[Hashable, list[Type]], dict[Type, list[Type]]]:
        """The types in use and their ancestors, by key, and the children of each."""
        by_key: dict[Hashable, list[Type]] = {}
        children: dict[Type, list[Type]] = {}
        seen: set[Type] = set()
        for used in self._kinds:
            for ancestor in used.lineage():
                if ancestor in seen:
                    break
                seen.add(ancestor)
                for key in ancestor.keys:
                    by_key.setdefault(key, []).append(ancestor)
                if ancestor.parent:
                    children.setdefault(ancestor.parent, []).append(ancestor)
        return by_key, children

    def _derived_from(self, wanted: Type) -> list[CapabilityClass]:
        if wanted not in self._deriving:
            by_key, children = self._hierarchy
            found = dict.fromkeys(by_key.get(wanted.keys[0], ()))
            waiting = list(found)
            while waiting:
                fresh = [child for child in children.get(waiting.pop(), ()) if child not in found]
                found |= dict.fromkeys(fresh)
                waiting += fresh
            self._deriving[wanted] = [kind for each in found for kind in self._kinds.get(each, ())]
        return self._deriving[wanted]

    def pool(self, demand: TypeQuery, source: Type) -> Pool:
        pool = self._pools.get((demand, source))
        if pool is None:
            family = self._family(demand)
            accepted = tuple(
                source_miss(demand, source, kinds[0].capability) is None for kinds in family.by_limits.values()
            )
            if accepted not in family.pools:
                groups = zip(family.by_limits.values(), accepted, strict=True)
                family.pools[accepted] = self._gather(
                    kind for kinds, is_accepted in groups if is_accepted for kind in kinds
                )
            pool = self._pools[demand, source] = family.pools[accepted]
        return pool

    def _family(self, demand: TypeQuery) -> _Family:
        definition = demand.definition
        question = definition.node_type, definition.capability_type, definition.capability_name, demand[1:]
        if question not in self._families:
            types = filter(
                None, (demand.node_type, demand.capability_type, definition.node_type, definition.capability_type)
            )
            likely = min(map(self._derived_from, types), key=len, default=[])
            kinds = tuple(kind for kind in likely if next(type_misses(demand, *kind), None) is None)
            self._families[question] = self._by_kinds.get(kinds) or self._by_kinds.setdefault(kinds, _Family(kinds))
        return self._families[question]

    def _gather(self, kinds: Iterable[CapabilityClass]) -> Pool:
        names: dict[Type, set[str]] = {}
        for node_type, capability in kinds:
            names.setdefault(node_type, set()).add(capability.name)
        ordered = {
            node_type: [name for name in node_type.body.capabilities if name in each]
            for node_type, each in names.items()
        }
        nodes = sorted(entry for node_type in names for entry in self.by_type[node_type])
        return Pool([target for _, node in nodes for target in offered(node, ordered[node.type], self._source_exists)])


def offered(node: NodeTemplate, names: Iterable[str], source_exists: bool) -> list[Target]:
    capabilities = [node.capabilities[name] for name in names]
    return [
        Target(node, each)
        for each in capabilities
        if not each.directives or scope_miss(node, each, source_exists) is None
    ]


def fitting_names(demand: TypeQuery, source: Type, node_type: Type) -> tuple[str, ...]:
    """The capabilities of one node type that pass the tests of type."""
    return tuple(
        name
        for name, capability in node_type.body.capabilities.items()
        if next(type_misses(demand, node_type, capability), None) is None
        and source_miss(demand, source, capability) is None
    )
