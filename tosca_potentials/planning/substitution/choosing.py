"""Which offers fit one instance, now that its own values are known."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from tosca_potentials.diagnostics.findings import FindingError, Findings
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import Offer, Substitute, is_asked_for, substitutes_of, substitution_clauses
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import LiveNode
from tosca_potentials.values.data import DependencyKind, Pending


class Chooser:
    def __init__(self, topology: BoundPlan) -> None:
        self._topology = topology
        self._by_type: dict[Hashable, list[tuple[int, Offer]]] = {}
        for position, offer in enumerate(topology.graph.offers):
            self._by_type.setdefault(offer.mappings.node_type.keys[0], []).append((position, offer))
        self._known: dict[NodeTemplate, tuple[list[Offer], Sequence[Substitute]]] = {}
        self.unfitted: set[NodeTemplate] = set()
        """Templates with an instance that none of the offers for its type fits."""
        self.findings = Findings()

    def fitting(self, node: LiveNode) -> list[Offer]:
        """In the catalog's order."""
        template = node.template
        if template not in self._known:
            keys = {key for ancestor in template.type.lineage() for key in ancestor.keys}
            of_type = sorted(each for key in keys for each in self._by_type.get(key, ()))
            offers = [offer for _, offer in of_type if is_asked_for(offer, node.level.service, template)]
            self._known[template] = offers, substitutes_of(node.level.analysis, template, offers)
        offers, substitutes = self._known[template]
        fitting = [
            each.offer for each in substitutes if not each.dependencies or self._fits(node, each.offer, substitutes)
        ]
        if offers and not fitting and template not in self.unfitted:
            self.unfitted.add(template)
            self._warn(node, offers)
        return fitting

    def _fits(self, node: LiveNode, offer: Offer, substitutes: Sequence[Substitute]) -> bool:
        fits = passes_filter(self._topology.wiring(node.level).evaluator, substitution_clauses(offer.mappings), node.at)
        if not isinstance(fits, Pending):
            return fits
        if inputs := [wait.name for wait in fits.waits if wait.kind is DependencyKind.INPUT]:
            message = f"what substitutes '{node.name}' depends on the input {quoted_list(inputs)}, which has no value"
            choice = f"the choice is among {quoted_list(each.offer.name for each in substitutes)}"
            raise FindingError("cannot-plan", node.template.at, message, choice, f"pass -i {inputs[0]}=VALUE")
        return True

    def _warn(self, node: LiveNode, offers: list[Offer]) -> None:
        evaluator = self._topology.wiring(node.level).evaluator
        notes = [
            f"for '{offer.name}', it {miss.message}"
            for offer in offers[:4]
            for miss in clause_misses(evaluator, "filter", substitution_clauses(offer.mappings), node.at)[0][:1]
        ]
        message = f"no substituting template fits '{node.name}', so it stays abstract"
        self.findings.add("no-substitute", node.template.at, message, *notes)
