"""Finds the pool of a query by testing each capability definition once, however many templates have it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, compress

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.types.definitions import CapabilityDefinition, Type, ValidTypes
from tosca_potentials.potentials.pools import Pool, Target
from tosca_potentials.potentials.satisfies import TypeQuery, directive_miss, fits_types, source_limits, source_miss

_TypeCapability = tuple[Type, CapabilityDefinition]
"""A node type, and one of its capabilities."""


class _FittingCapabilities:
    """The capability definitions that fit a query whatever its source is, grouped by the sources that they accept."""

    def __init__(self, fitting: Iterable[_TypeCapability]) -> None:
        by_limits: dict[tuple[ValidTypes, ...], list[_TypeCapability]] = {}
        for node_type, capability in fitting:
            by_limits.setdefault(source_limits(capability), []).append((node_type, capability))
        self.groups = list(by_limits.values())
        self.pools: dict[tuple[bool, ...], Pool] = {}
        """By whether each group accepts the source."""


class TypeIndex:
    """An index, by type, of the templates that may be targets: those of a service, a group or the inventory.

    `source_exists` says that the sources are in an inventory themselves.
    """

    def __init__(self, nodes: Iterable[NodeTemplate], source_exists: bool) -> None:
        self._nodes = list(nodes)
        self._source_exists = source_exists
        self._pools: dict[tuple[TypeQuery, Type], Pool] = {}
        self._fitting_by_query: dict[Hashable, _FittingCapabilities] = {}
        self._fitting_by_members: dict[tuple[_TypeCapability, ...], _FittingCapabilities] = {}
        self._deriving: dict[Type, list[_TypeCapability]] = {}

    def pool(self, query: TypeQuery, source: Type) -> Pool:
        """Returns the capabilities that pass the tests of type. Queries with the same answer get the same pool."""
        pool = self._pools.get((query, source))
        if pool is None:
            pool = self._pools[query, source] = self._find_pool(query, source)
        return pool

    def one_of_each_type(self) -> Iterator[NodeTemplate]:
        return (self._nodes[positions[0]] for positions in self._positions_by_type.values())

    def _find_pool(self, query: TypeQuery, source: Type) -> Pool:
        fitting = self._fitting(query)
        accepts_source = []
        for group in fitting.groups:
            _, capability = group[0]
            accepts_source.append(source_miss(query, source, capability) is None)
        key = tuple(accepts_source)
        if key not in fitting.pools:
            fitting.pools[key] = self._pool_of(chain.from_iterable(compress(fitting.groups, accepts_source)))
        return fitting.pools[key]

    def _fitting(self, query: TypeQuery) -> _FittingCapabilities:
        definition = query.definition
        wanted_types = query.node_type, query.capability_type, definition.node_type, definition.capability_type
        # Different definitions often ask the same, so the definition itself is not part of the key.
        key = wanted_types, query.capability_name, definition.capability_name, query.relationship_type
        if key not in self._fitting_by_query:
            fewest = min(map(self._derived_from, filter(None, wanted_types)), key=len, default=[])
            members = tuple(member for member in fewest if fits_types(query, *member))
            if members not in self._fitting_by_members:
                self._fitting_by_members[members] = _FittingCapabilities(members)
            self._fitting_by_query[key] = self._fitting_by_members[members]
        return self._fitting_by_query[key]

    def _derived_from(self, wanted: Type) -> list[_TypeCapability]:
        """Returns the capability definitions whose node type or capability type is `wanted`, or derives from it."""
        if wanted not in self._deriving:
            types_by_key, children = self._hierarchy
            derived = dict.fromkeys(types_by_key.get(wanted.keys[0], ()))
            unvisited = list(derived)
            while unvisited:
                for child in children.get(unvisited.pop(), ()):
                    if child not in derived:
                        derived[child] = None
                        unvisited.append(child)
            self._deriving[wanted] = [
                member for derived_type in derived for member in self._capabilities_by_type.get(derived_type, ())
            ]
        return self._deriving[wanted]

    def _pool_of(self, members: Iterable[_TypeCapability]) -> Pool:
        """Returns these capabilities of all the templates that have them, in file order."""
        chosen: dict[Type, set[str]] = {}
        for node_type, capability in members:
            chosen.setdefault(node_type, set()).add(capability.name)
        names_in_order = {
            node_type: [name for name in node_type.body.capabilities if name in names]
            for node_type, names in chosen.items()
        }
        targets: list[Target] = []
        for position in sorted(chain.from_iterable(self._positions_by_type[node_type] for node_type in chosen)):
            node = self._nodes[position]
            targets += offered_targets(node, names_in_order[node.type], self._source_exists)
        return Pool(targets)

    @cached_property
    def _positions_by_type(self) -> dict[Type, list[int]]:
        positions: dict[Type, list[int]] = {}
        for position, node in enumerate(self._nodes):
            positions.setdefault(node.type, []).append(position)
        return positions

    @cached_property
    def _capabilities_by_type(self) -> dict[Type, list[_TypeCapability]]:
        """Each capability definition in use, under both its node type and its capability type."""
        by_type: dict[Type, list[_TypeCapability]] = {}
        for node_type in self._positions_by_type:
            for capability in node_type.body.capabilities.values():
                by_type.setdefault(node_type, []).append((node_type, capability))
                by_type.setdefault(capability.type, []).append((node_type, capability))
        return by_type

    @cached_property
    def _hierarchy(self) -> tuple[dict[Hashable, list[Type]], dict[Type, list[Type]]]:
        """The types in use and their ancestors by key, and the children of each."""
        types_by_key: dict[Hashable, list[Type]] = {}
        children: dict[Type, list[Type]] = {}
        seen: set[Type] = set()
        for used_type in self._capabilities_by_type:
            for ancestor in used_type.lineage():
                if ancestor in seen:
                    break
                seen.add(ancestor)
                for key in ancestor.keys:
                    types_by_key.setdefault(key, []).append(ancestor)
                if ancestor.parent:
                    children.setdefault(ancestor.parent, []).append(ancestor)
        return types_by_key, children


def offered_targets(node: NodeTemplate, names: Iterable[str], source_exists: bool) -> list[Target]:
    """Returns the named capabilities of a node, except those that its directives keep from the source."""
    targets = []
    for name in names:
        capability = node.capabilities[name]
        if not capability.directives or directive_miss(node, capability, source_exists) is None:
            targets.append(Target(node, capability))
    return targets


def fitting_names(query: TypeQuery, source: Type, node_type: Type) -> tuple[str, ...]:
    """Returns the capabilities of one node type that pass the tests of type."""
    return tuple(
        name
        for name, capability in node_type.body.capabilities.items()
        if fits_types(query, node_type, capability) and source_miss(query, source, capability) is None
    )
