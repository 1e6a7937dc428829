"""Compares two designs: their services, the services that substitute their nodes, and the types of them all."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import ExitStack

from attrs import Factory, define

from tosca_potentials.comparison.changes import Change, Difference, KeyPath, SharedChanges
from tosca_potentials.comparison.files import DesignFiles
from tosca_potentials.comparison.meaning import Meanings
from tosca_potentials.comparison.offer_pairs import file_name, pair_offers
from tosca_potentials.comparison.outline_changes import OutlineComparer
from tosca_potentials.comparison.potentials import potential_changes
from tosca_potentials.comparison.service_outlines import ServiceOutliner
from tosca_potentials.comparison.type_outlines import TypeOutlines
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.potentials.catalog import Offer, Substitute
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.potentials.graph import Graph, Node
from tosca_potentials.values.data import FrozenMap


def compare_designs(old: Graph, new: Graph) -> Difference:
    """Returns what changed in meaning from one design to the other."""
    with ExitStack() as open_files:
        found = _DesignComparer(old, new, open_files).compare()
    return Difference(old.name, new.name, tuple(found.design), tuple(found.potentials))


@define
class _FoundChanges:
    """The changes in one service, with paths that start at that service."""

    design: list[Change] = Factory(list)
    potentials: list[SharedChanges] = Factory(list)

    def add_below(self, prefix: KeyPath, inner: _FoundChanges) -> None:
        self.design += [change.below(prefix) for change in inner.design]
        self.potentials += [shared.below(prefix) for shared in inner.potentials]


class _DesignComparer:
    """Compares two designs. Nodes that map the same values into an offer share an inner graph, which is compared once."""

    def __init__(self, old: Graph, new: Graph, open_files: ExitStack) -> None:
        old_entry, new_entry = old.service.module, new.service.module
        self._old, self._new = old, new
        self._old_types, self._new_types = TypeOutlines(old_entry, new_entry), TypeOutlines(new_entry)
        self._old_outliner = ServiceOutliner(self._old_types, DesignFiles(old_entry.location, open_files))
        self._new_outliner = ServiceOutliner(self._new_types, DesignFiles(new_entry.location, open_files))
        meanings = Meanings([new_entry, old_entry])
        self._outlines = OutlineComparer(meanings)
        self._old_offer_of = pair_offers(old.offers, new.offers, meanings)
        self._inner_changes: dict[tuple[Graph, Graph], _FoundChanges] = {}
        self._offers_being_compared: set[Offer] = set()
        self._offers_of_nodes: set[Offer] = set()

    def compare(self) -> _FoundChanges:
        found = self._services(self._old, self._new)
        found.design += self._input_values(found.design)
        self._add_unused_offers(found)
        found.design += self._types()
        return found

    def _services(self, old: Graph, new: Graph) -> _FoundChanges:
        changes = self._outlines.changes((), self._old_outliner.service(old), self._new_outliner.service(new))
        found = _FoundChanges(list(changes), potential_changes(old, new))
        if old.offers or new.offers:
            for name, node in new.nodes.items():
                if name in old.nodes:
                    self._add_substitutions(found, old.nodes[name], node)
        return found

    def _input_values(self, known: Iterable[Change]) -> list[Change]:
        """Returns the changes in the values of the inputs that both designs have, where no new default is the cause."""
        old, new = self._old.service.inputs, self._new.service.inputs
        known_paths = {change.path[:3] for change in known}
        changes: list[Change] = []
        for name in new.definitions:
            if name in old.definitions and known_paths.isdisjoint(
                [("inputs", name, "default"), ("inputs", name, "fixed")]
            ):
                changes += self._outlines.changes(("inputs", name, "value"), old.get(name), new.get(name))
        return changes

    def _add_substitutions(self, found: _FoundChanges, old: Node, new: Node) -> None:
        """Adds the substitutes that a node gains and loses, and the changes inside those that it keeps."""
        path: KeyPath = "nodes", new.name, "substitutions"
        unpaired = {substitute.offer: substitute for substitute in old.substitutes}
        self._offers_of_nodes.update(unpaired, [substitute.offer for substitute in new.substitutes])
        for after in new.substitutes:
            old_offer = self._old_offer_of.get(after.offer)
            before = unpaired.pop(old_offer, None) if old_offer else None
            if before is None:
                found.design.append(Change(path, "added", None, _record(after)))
                continue
            if bool(before.dependencies) != bool(after.dependencies):
                found.design.append(Change(path, "changed", _record(before), _record(after)))
            inner = self._inside(after.offer, _expanded(old, before.offer), _expanded(new, after.offer))
            found.add_below((*path, file_name(after.offer)), inner)
        found.design += [Change(path, "removed", _record(before), None) for before in unpaired.values()]

    def _inside(self, offer: Offer, old: Graph, new: Graph) -> _FoundChanges:
        """Returns the changes between two inner graphs. An offer that occurs inside itself is not opened again."""
        if (old, new) not in self._inner_changes:
            if offer in self._offers_being_compared:
                return _FoundChanges()
            self._offers_being_compared.add(offer)
            self._inner_changes[old, new] = self._services(old, new)
            self._offers_being_compared.remove(offer)
        return self._inner_changes[old, new]

    def _add_unused_offers(self, found: _FoundChanges) -> None:
        """Adds the changes in the offers that no node of both designs may use, such as a package's other flavours."""
        paired = set(self._old_offer_of.values())
        for offer in self._new.offers:
            old_offer = self._old_offer_of.get(offer)
            if old_offer is None and offer not in self._offers_of_nodes:
                found.design.append(Change(("substitutions",), "added", None, _record(Substitute(offer))))
            elif old_offer is not None and not self._offers_of_nodes.issuperset([offer, old_offer]):
                old, new = Graph(old_offer.analysis, self._old.offers), Graph(offer.analysis, self._new.offers)
                found.add_below(("substitutions", file_name(offer)), self._inside(offer, old, new))
        for offer in self._old.offers:
            if offer not in paired and offer not in self._offers_of_nodes:
                found.design.append(Change(("substitutions",), "removed", _record(Substitute(offer)), None))

    def _types(self) -> Iterable[Change]:
        """Compares the types that both designs use; between files that have no templates, all types."""
        has_templates = bool(self._old.service.nodes or self._new.service.nodes or self._new.offers)
        if not has_templates:
            self._old_types.use_all()
            self._new_types.use_all()
        old, new = self._old_types.by_kind(has_templates), self._new_types.by_kind(has_templates)
        for kind in new:
            for name in new[kind] | old[kind]:
                if not has_templates or (name in old[kind] and name in new[kind]):
                    yield from self._outlines.changes(("types", kind, name), old[kind].get(name), new[kind].get(name))


def _expanded(node: Node, offer: Offer) -> Graph:
    return expand_offer(node.graph, offer, node.matcher.new_evaluator(), NodeAt(node.template)).graph


def _record(substitute: Substitute) -> FrozenMap:
    name = file_name(substitute.offer)
    return FrozenMap({"file": name, "conditional": True} if substitute.dependencies else {"file": name})
