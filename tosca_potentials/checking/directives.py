"""Each instance is selected, substituted or created, as its directives allow, and their order says which is best."""

from __future__ import annotations

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.objective import Objective
from tosca_potentials.checking.selection import templates_given_a_node
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import Offer, substitutes_of, substitution_clauses
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.topology.bound_records import BoundInstance

_DIRECTIVES = ("select", "substitute", "create")


def check_directives(context: CheckContext) -> Objective:
    """Refuses an abstract instance that an offer could build. Returns the instances, fallbacks and offers."""
    topology = context.topology
    offers_by_template: dict[NodeTemplate, list[Offer]] = {}
    created = fallbacks = offer_positions = 0
    for service in topology.services:
        handed_down = templates_given_a_node(service)
        for template, bound_template in service.templates.items():
            if template not in offers_by_template:
                substitutes = substitutes_of(service.analysis, template, topology.graph.offers)
                offers_by_template[template] = [substitute.offer for substitute in substitutes]
            offers = offers_by_template[template]
            directives = [directive for directive in template.directives if directive in _DIRECTIVES]
            for instance in bound_template.instances:
                used = _directive_of(instance)
                if used != "select" and not instance.awaits_selection:
                    created += 1
                if used in directives:
                    fallbacks += directives.index(used)
                elif "substitute" in directives:
                    # It stays abstract, for someone else to substitute.
                    fallbacks += directives.index("substitute")
                if used == "substitute":
                    offer = topology.nesting.offer_of(instance.name)
                    offer_positions += offers.index(offer) if offer in offers else 0
                elif used == "create" and offers and "create" not in directives and template not in handed_down:
                    _check_nothing_builds(context, instance, offers)
    return Objective(instances=created, fallbacks=fallbacks, offers=offer_positions)


def _directive_of(instance: BoundInstance) -> str:
    """Returns the directive that says how an instance came to be. An abstract one counts as created."""
    if instance.has_selected:
        return "select"
    return "create" if instance.inner is None else "substitute"


def _check_nothing_builds(context: CheckContext, instance: BoundInstance, offers: list[Offer]) -> None:
    evaluator, findings = context.topology.evaluator(instance.service), context.findings
    for offer in offers:
        fits = passes_filter(evaluator, substitution_clauses(offer.mappings), instance.at)
        if fits is True and not expand_offer(context.topology.graph, offer, evaluator, instance.at).mistakes:
            message = f"'{instance.name}' is left abstract, but '{offer.name}' can substitute it"
            findings.add("plan-mismatch", findings.at_instance(instance), message)
            return


def count_fallback_relationships(context: CheckContext) -> Objective:
    """Counts the relationships that lead to the later of two scopes, unless their source prefers the target's chain."""
    if not context.topology.inventory.services:
        return Objective()
    fallbacks = 0
    for relationship in context.topology.planned_relationships():
        if relationship.assignment is not None and relationship not in context.preferred:
            match = relationship.source.service.analysis.matcher.matches[relationship.assignment]
            if match.is_fallback(relationship.target.template):
                fallbacks += 1
    return Objective(fallbacks=fallbacks)
