"""Finds the potentials that requirements gain and lose, and the candidates that selections do.

Requirements that have the same target sets are compared once, so the work grows with the sets and not their users.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence

from tosca_potentials.comparison.changes import Change, KeyPath, SharedChanges
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.potentials.matcher import Match
from tosca_potentials.potentials.pools import TargetSet
from tosca_potentials.potentials.selection import Candidate
from tosca_potentials.values.data import FrozenMap, Value

_TargetsByNode = dict[str, dict[str | None, bool]]
"""For each node, its capabilities that are targets, and whether each is conditional. A candidate has the key None."""


def potential_changes(old: Graph, new: Graph) -> list[SharedChanges]:
    """Returns the changes for the nodes that both designs have."""
    comparer = _PotentialComparer()
    paths_by_changes: dict[int, tuple[tuple[Change, ...], list[KeyPath]]] = {}
    for name, new_node in new.nodes.items():
        if name in old.nodes:
            for path, changes in comparer.node_changes(old.nodes[name], new_node):
                if changes:
                    paths_by_changes.setdefault(id(changes), (changes, []))[1].append(path)
    # Requirements with different sets may still gain and lose the same.
    merged: dict[tuple[Change, ...], list[KeyPath]] = {}
    for changes, paths in paths_by_changes.values():
        merged.setdefault(changes, []).extend(paths)
    return [SharedChanges(tuple(paths), changes) for changes, paths in merged.items()]


class _PotentialComparer:
    """Remembers the members of each set, and the changes between each two combinations of sets."""

    def __init__(self) -> None:
        self._fingerprints: dict[TargetSet, Hashable] = {}
        self._changes: dict[Hashable, tuple[Change, ...]] = {}
        self._changed_nodes: dict[Hashable, set[str]] = {}

    def node_changes(self, old: Node, new: Node) -> Iterator[tuple[KeyPath, tuple[Change, ...]]]:
        for name in {**new.template.requirements, **old.template.requirements}:
            changes = self._requirement_changes(new.name, _matches(old, name), _matches(new, name))
            yield ("nodes", new.name, "requirements", name, "potentials"), changes
        if old.candidates or new.candidates:
            key = id(old.candidates), id(new.candidates)
            if key not in self._changes:
                self._changes[key] = _changes_between(_candidates(old.candidates), _candidates(new.candidates))
            yield ("nodes", new.name, "candidates"), self._changes[key]

    def _requirement_changes(self, source: str, old: Sequence[Match], new: Sequence[Match]) -> tuple[Change, ...]:
        """Returns what the sets gain and lose. Only a source whose own place in them changes is compared by itself."""
        key = self._sets_key(old), self._sets_key(new)
        if key not in self._changes:
            old_targets, new_targets = _targets(old), _targets(new)
            self._changes[key] = _changes_between(old_targets, new_targets)
            self._changed_nodes[key] = {
                node
                for node in old_targets.keys() | new_targets.keys()
                if old_targets.get(node) != new_targets.get(node)
            }
        exclusions = {match.excludes_self for match in (*old, *new)}
        if True in exclusions and (False in exclusions or source in self._changed_nodes[key]):
            return _changes_between(_targets(old, source), _targets(new, source))
        return self._changes[key]

    def _sets_key(self, matches: Iterable[Match]) -> Hashable:
        return tuple(
            [(self._fingerprint(match.targets), self._fingerprint(match.conditional_targets)) for match in matches]
        )

    def _fingerprint(self, targets: TargetSet) -> Hashable:
        if targets not in self._fingerprints:
            self._fingerprints[targets] = targets.fingerprint() if targets else None
        return self._fingerprints[targets]


def _matches(node: Node, requirement: str) -> Sequence[Match]:
    return node.requirements[requirement].assignments if requirement in node.requirements else ()


def _targets(matches: Iterable[Match], source: str | None = None) -> _TargetsByNode:
    """Returns the union of the target sets. A `source` is left out of those that do not let it be its own target."""
    found: _TargetsByNode = {}
    for match in matches:
        for targets, conditional in ((match.targets, False), (match.conditional_targets, True)):
            for target in targets:
                if not (match.excludes_self and target.node.name == source):
                    capabilities = found.setdefault(target.node.name, {})
                    capabilities[target.capability.name] = conditional and capabilities.get(
                        target.capability.name, True
                    )
    return found


def _candidates(candidates: Iterable[Candidate] | None) -> _TargetsByNode:
    return {candidate.node.name: {None: bool(candidate.dependencies)} for candidate in candidates or ()}


def _changes_between(old: _TargetsByNode, new: _TargetsByNode) -> tuple[Change, ...]:
    changes = []
    for node in {**new, **old}:
        old_capabilities, new_capabilities = old.get(node, {}), new.get(node, {})
        if old_capabilities == new_capabilities:
            continue
        for capability in new_capabilities | old_capabilities:
            before, after = _record(node, capability, old_capabilities), _record(node, capability, new_capabilities)
            if before != after:
                changes.append(
                    Change((), "added" if before is None else "removed" if after is None else "changed", before, after)
                )
    return tuple(changes)


def _record(node: str, capability: str | None, targets: Mapping[str | None, bool]) -> Value:
    if capability not in targets:
        return None
    record: dict[str, Value] = {"node": node}
    if capability is not None:
        record["capability"] = capability
    if targets[capability]:
        record["conditional"] = True
    return FrozenMap(record)
