"""Which service templates may substitute a node (TOSCA 2.0 §15.1): the same fan-out, one level up."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from attrs import field, frozen

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, Service, Substitution
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Dependency, Pending
from tosca_potentials.values.expressions import Call, Constant


@frozen(eq=False)
class Offer:
    """A service template with substitution mappings, analysed with no inputs."""

    analysis: Analysis
    mappings: Substitution
    needs_no_directive: bool
    """It applies to nodes that have no `substitute` directive too."""
    expansions: dict[Hashable, Any] = field(factory=dict, init=False, repr=False)
    """Kept for potentials/expansion.py, by the values that are mapped into it."""

    @property
    def name(self) -> str:
        return self.analysis.service.module.location.name


@frozen
class Substitute:
    offer: Offer
    dependencies: tuple[Dependency, ...] = ()
    """If not empty, whether it fits is not known yet."""


def is_asked_for(offer: Offer, service: Service, node: NodeTemplate) -> bool:
    """Whether the node is to be substituted with such an offer, if it fits."""
    if node.existing or "substitute" in node.directives:
        return not node.existing
    # An ETSI flavour holds a node of the very type that it substitutes.
    is_own = service.substitution is not None and node.type.is_a(service.substitution.node_type)
    return offer.needs_no_directive and not node.directives and not is_own


def substitutes_of(analysis: Analysis, node: NodeTemplate, offers: Sequence[Offer]) -> tuple[Substitute, ...]:
    found = []
    for offer in offers:
        if node.type.is_a(offer.mappings.node_type) and is_asked_for(offer, analysis.service, node):
            fits = passes_filter(analysis.matcher.new_evaluator(), substitution_clauses(offer.mappings), NodeAt(node))
            if fits is not False:
                found.append(Substitute(offer, fits.waits if isinstance(fits, Pending) else ()))
    return tuple(found)


def substitution_clauses(mappings: Substitution) -> list[Node]:
    """The filter, and a test for each property that is mapped to a constant."""
    clauses = [mappings.filter] if mappings.filter else []
    for mapping in mappings.properties:
        if (constant := mapping.constant) is not None and mapping.path[0] in mappings.node_type.body.properties:
            at = constant.key_at
            actual = Call("get_property", [Constant(step, at) for step in ("SELF", *mapping.path)], at)
            clauses.append(Call("equal", (actual, constant), at))
    return clauses
