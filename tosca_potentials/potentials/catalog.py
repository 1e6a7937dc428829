"""Finds the service templates that may substitute a node (TOSCA 2.0 §15.1)."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import cached_property
from itertools import islice

from attrs import field, frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, Service, Substitution
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Dependency, dependencies_of
from tosca_potentials.values.expressions import Call, Constant
from tosca_potentials.values.picklable import PickledWithDesign

_MOST_OFFERS_EXPLAINED = 4


@frozen(eq=False)
class Offer(PickledWithDesign):
    """A service template with substitution mappings, analysed with no inputs."""

    analysis: Analysis
    mappings: Substitution
    needs_no_directive: bool
    """It also applies to nodes that have no `substitute` directive."""
    expansions: dict[Hashable, object] = field(factory=dict, init=False, repr=False)
    """The results of `expand_offer`, by the values that are mapped into it."""

    @property
    def name(self) -> str:
        return self.analysis.service.module.location.name


class Catalog(tuple[Offer, ...]):
    """Offers in their order, with an index by the node type that each is for."""

    @classmethod
    def of(cls, offers: Sequence[Offer]) -> Catalog:
        return offers if isinstance(offers, Catalog) else cls(offers)

    @cached_property
    def _positions(self) -> dict[Hashable, list[int]]:
        positions: dict[Hashable, list[int]] = {}
        for position, offer in enumerate(self):
            positions.setdefault(offer.mappings.node_type.keys[0], []).append(position)
        return positions

    def for_type(self, node_type: Type) -> list[Offer]:
        """Returns the offers for a node type or one of its ancestors."""
        keys = [key for ancestor in node_type.lineage() for key in ancestor.keys] if self else []
        return [
            self[position] for position in sorted({found for key in keys for found in self._positions.get(key, ())})
        ]


@frozen
class Substitute:
    """An offer that fits a node template."""

    offer: Offer
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, whether it fits is not known yet."""


def is_asked_for(offer: Offer, service: Service, node: NodeTemplate) -> bool:
    """Says whether the node is to be substituted with such an offer, provided that it fits."""
    if node.existing:
        return False
    if "substitute" in node.directives:
        return True
    # In 1.x, a substituting template may hold a node of the very type that it substitutes.
    is_own = service.substitution is not None and node.type.is_a(service.substitution.node_type)
    return offer.needs_no_directive and not node.directives and not is_own


def substitutable_templates(service: Service, offers: Sequence[Offer]) -> set[NodeTemplate]:
    """Returns the templates that have the directive `substitute`, or that an offer of their type applies to without it."""
    catalog = Catalog.of(offers)
    return {
        node
        for node in service.nodes.values()
        if "substitute" in node.directives
        or any(is_asked_for(offer, service, node) for offer in catalog.for_type(node.type))
    }


def substitutes_of(analysis: Analysis, node: NodeTemplate, offers: Sequence[Offer]) -> tuple[Substitute, ...]:
    """Returns the offers that fit a template, or may do so, in their order."""
    substitutes = []
    for offer in Catalog.of(offers).for_type(node.type):
        if is_asked_for(offer, analysis.service, node):
            from tosca_potentials.potentials.conditions import passes_filter

            fits = passes_filter(
                analysis.matcher.filter_evaluator(), substitution_clauses(offer.mappings), NodeAt(node)
            )
            if fits is not False:
                substitutes.append(Substitute(offer, dependencies_of(fits)))
    return tuple(substitutes)


def least_size(analysis: Analysis, node: NodeTemplate, offers: Sequence[Offer]) -> int:
    """Returns how many instances a plan lacks if it leaves out one of a template: those of its smallest offer, or else 1."""
    sizes = []
    for substitute in substitutes_of(analysis, node, offers):
        inner = substitute.offer.analysis
        counts = inner.instance_counts()
        sizes.append(sum(counts.of(template).lower for template in inner.service.nodes.values()))
    return max(min(sizes, default=1), 1)


def substitution_clauses(mappings: Substitution) -> list[Node]:
    """Returns what a node must pass: the substitution filter, and a test for each property that maps to a constant."""
    clauses = [mappings.filter] if mappings.filter else []
    for mapping in mappings.properties:
        if mapping.constant is not None and mapping.path[0] in mappings.node_type.body.properties:
            at = mapping.constant.key_at
            actual = Call("get_property", [Constant(step, at) for step in ("SELF", *mapping.path)], at)
            clauses.append(Call("equal", (actual, mapping.constant), at))
    return clauses


def why_abstract(evaluator: Evaluator, node: NodeAt, offers: Sequence[Offer]) -> Finding:
    """Returns the warning for a template or instance that none of the offers fits, with the reasons."""
    from tosca_potentials.potentials.clause_misses import clause_misses

    template = node.template
    of_its_type = Catalog.of(offers).for_type(template.type)
    notes = []
    for offer in islice(of_its_type, _MOST_OFFERS_EXPLAINED):
        misses, _ = clause_misses(evaluator, "filter", substitution_clauses(offer.mappings), node)
        if misses:
            notes.append(f"for '{offer.name}', it {misses[0].message}")
    if not of_its_type:
        notes = _type_notes(template.type, offers)
    message = f"no substituting template fits '{template.name}', so it stays abstract"
    return Finding("no-substitute", template.at, message, tuple(notes))


def _type_notes(node_type: Type, offers: Sequence[Offer]) -> list[str]:
    """Explains that no offer is for a node type, and names those that look as if they were."""
    if not offers:
        return ["the catalog has no service template with 'substitution_mappings'"]
    names = {ancestor.name for ancestor in node_type.lineage()}
    notes = []
    for offer in offers:
        offered = offer.mappings.node_type
        if offered.name in names:
            notes.append(
                f"'{offer.name}' substitutes another type that is also named {offered.name}; "
                "both files must import one definition of it"
            )
        elif offered.is_a(node_type):
            notes.append(f"'{offer.name}' substitutes only {offered.name}, which is narrower than {node_type.name}")
    offered_names = quoted_list(dict.fromkeys(offer.mappings.node_type.name for offer in offers))
    return notes[:_MOST_OFFERS_EXPLAINED] or [f"it is of type {node_type.name}, and the offers are for {offered_names}"]


def warn_of_abstract_nodes(analysis: Analysis, offers: Sequence[Offer], findings: Findings) -> None:
    """Warns of each template that is to be substituted, but that no offer fits. Call it if a catalog is given."""
    substitutable = substitutable_templates(analysis.service, offers)
    for node in analysis.service.nodes.values():
        has_other_way = "create" in node.directives or analysis.selections.get(node)
        if node in substitutable and not has_other_way and not substitutes_of(analysis, node, offers):
            findings.keep(why_abstract(analysis.matcher.filter_evaluator(), NodeAt(node), offers))
