"""An instance is expanded with an offer that fits it, and relationships cross its border as the mappings say.

TOSCA 2.0 §15.
"""

from __future__ import annotations

from collections import Counter

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.templates.entities import NodeTemplate, Substitution
from tosca_potentials.potentials.catalog import Offer, is_asked_for, substitution_clauses
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.potentials.expansion import mapped_relationships
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship, BoundService


def check_substitutions(context: CheckContext) -> None:
    """Checks every substituted instance, and every relationship that leads into one."""
    topology = context.topology
    if len(topology.services) == 1:
        return
    for service in topology.services:
        if service.owner is not None and service.expansion is not None:
            _check_offer_fits(context, service.owner)
            _check_handed_down_targets(context, service, service.owner, service.expansion.mappings)
    for relationship in topology.planned_relationships():
        if relationship.target.inner is not None:
            _check_inner_end(context, relationship)


def _check_offer_fits(context: CheckContext, owner: BoundInstance) -> None:
    offer = context.topology.nesting.offer_of(owner.name)
    assert offer is not None
    if reasons := _why_unfit(context, owner, offer):
        at = context.findings.at_instance(owner, "substitution")
        context.findings.add("plan-mismatch", at, f"'{offer.name}' cannot substitute '{owner.name}'", *reasons)


def _why_unfit(context: CheckContext, owner: BoundInstance, offer: Offer) -> list[str]:
    evaluator, clauses = context.topology.evaluator(owner.service), substitution_clauses(offer.mappings)
    if owner.has_selected:
        return [f"it has selected '{owner.real.name}'"]
    if not owner.template.type.is_a(offer.mappings.node_type):
        return [f"it substitutes nodes of type {offer.mappings.node_type.name}"]
    if not is_asked_for(offer, owner.service.analysis.service, owner.template):
        return [f"'{owner.template.name}' has no directive 'substitute'"]
    if passes_filter(evaluator, clauses, owner.at) is False:
        misses, _ = clause_misses(evaluator, "filter", clauses, owner.at)
        return [f"'{owner.name}' {miss.message}" for miss in misses] or ["its filter is false"]
    return []


def _check_inner_end(context: CheckContext, relationship: BoundRelationship) -> None:
    """Reports a relationship to a mapped capability that does not go on to an instance inside."""
    end, capability = relationship.ends()[-1]
    mappings = end.inner.expansion.mappings.capabilities if end.inner and end.inner.expansion else {}
    if end.inner is not None and capability.name in mappings:
        inner = end.inner.templates[mappings[capability.name][0]]
        choice = quoted_list(instance.name for instance in inner.instances)
        note = f"it may lead to one of {choice}" if choice else f"'{inner.stem}' has no instances"
        message = f"{relationship.label} must lead to an instance of '{inner.stem}', as '{end.name}' maps its capability '{capability.name}'"
        context.findings.add("not-a-potential", context.findings.at_relationship(relationship, "target"), message, note)


def _check_handed_down_targets(
    context: CheckContext, service: BoundService, owner: BoundInstance, mappings: Substitution
) -> None:
    handed_down: dict[tuple[NodeTemplate, str | None], list[BoundInstance]] = {
        receiver: [] for mapping in mappings.requirements for receiver in mapping.targets
    }
    for name in owner.outgoing:
        relationships = context.topology.assignments.with_gaps(owner, name)
        for relationship, template, inner_name in mapped_relationships(mappings, name, relationships):
            handed_down[template, inner_name].append(relationship.target)
    for (template, inner_name), targets in handed_down.items():
        for position, instance in enumerate(service.templates[template].instances):
            if inner_name is None:
                _check_selects(context, owner, instance, targets[position].real if position < len(targets) else None)
            else:
                _check_leads_to(context, owner, instance, inner_name, targets)


def _check_selects(
    context: CheckContext, owner: BoundInstance, instance: BoundInstance, wanted: BoundInstance | None
) -> None:
    """Checks that an instance of a `select` template stands for the target that is handed down to it."""
    template, notes = instance.template, []
    if instance.real is not (wanted or instance):
        what = f"'{wanted.name}'" if wanted else "no node"
        message = f"'{instance.name}' must select {what}, as '{owner.name}' maps it"
    elif wanted is None:
        return
    else:
        if not wanted.template.type.is_a(template.type):
            notes.append(f"'{wanted.name}' is of type {wanted.template.type.name}, not {template.type.name}")
        elif template.filter is not None:
            evaluator = context.topology.evaluator(instance.service)
            misses, _ = clause_misses(evaluator, "filter", [template.filter], instance.at)
            notes += (f"it {miss.message}" for miss in misses)
        if not notes:
            return
        message = f"'{instance.name}' cannot be '{wanted.name}'"
    context.findings.add("unsatisfied-selection", context.findings.at_instance(instance, "selected"), message, *notes)


def _check_leads_to(
    context: CheckContext, owner: BoundInstance, instance: BoundInstance, name: str, targets: list[BoundInstance]
) -> None:
    """Checks that an open requirement of an inner instance leads to just the targets that are handed down to it."""
    findings, matches = context.findings, instance.service.analysis.matcher.matches
    requirement = instance.template.requirements.get(name)
    if requirement is None or instance.has_selected:
        return
    if not any(matches[assignment].open for assignment in requirement.assignments):
        return
    relationships = [
        relationship
        for relationship in instance.outgoing.get(name, ())
        if relationship.assignment is None or matches[relationship.assignment].open
    ]
    if Counter(relationship.target for relationship in relationships) != Counter(targets):
        wanted = quoted_list(target.name for target in targets) or "nothing"
        message = f"requirement '{name}' of '{instance.name}' must lead to {wanted}, as '{owner.name}' maps it"
        at = findings.at_relationship(relationships[-1], "target") if relationships else findings.at_instance(instance)
        findings.add("relationship-count", at, message)
    for relationship in relationships:
        _check_capability_type(context, relationship)


def _check_capability_type(context: CheckContext, relationship: BoundRelationship) -> None:
    assignment = relationship.assignment
    if assignment is None:
        return
    for wanted in (assignment.definition.capability_type, assignment.capability_type):
        if wanted is not None and not relationship.capability.type.is_a(wanted):
            needs = f"{relationship.label} needs a capability of type {wanted.name}"
            at = context.findings.at_relationship(relationship, "capability")
            context.findings.add("not-a-potential", at, f"{needs}, which '{relationship.target.name}' does not give it")
            return
