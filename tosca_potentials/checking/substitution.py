"""An instance is expanded with a template that fits it, and its targets are handed down as the mappings say."""

from __future__ import annotations

from collections import Counter

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import is_asked_for, substitution_clauses
from tosca_potentials.potentials.clause_misses import clause_misses
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.potentials.expansion import mapped_relationships
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import Level, LiveLink, LiveNode


def check_substitution(topology: BoundPlan, level: Level) -> None:
    owner, expansion = level.owner, level.expansion
    if owner is None or expansion is None:
        return
    _check_fit(topology, owner)
    given: dict[tuple[NodeTemplate, str | None], list[LiveNode]] = {
        target: [] for mapping in expansion.mappings.requirements for target in mapping.targets
    }
    for requirement, links in owner.links.items():
        for link, template, name in mapped_relationships(expansion.mappings, requirement, links):
            given[template, name].append(link.target)
    for (template, name), targets in given.items():
        nodes = level.nodes.get(template, [])
        if name is None:
            _check_selected(topology, owner, nodes, targets)
        else:
            for node in nodes:
                _check_targets(topology, owner, node, name, targets)


def _check_fit(topology: BoundPlan, owner: LiveNode) -> None:
    offer, evaluator = topology.nesting.offer(owner.name), topology.wiring(owner.level).evaluator
    assert offer is not None
    clauses = substitution_clauses(offer.mappings)
    if not owner.template.type.is_a(offer.mappings.node_type):
        notes = [f"it substitutes nodes of type {offer.mappings.node_type.name}"]
    elif not is_asked_for(offer, owner.level.service, owner.template):
        notes = [f"'{owner.template.name}' has no directive 'substitute'"]
    elif clauses and passes_filter(evaluator, clauses, owner.at) is False:
        notes = [f"'{owner.name}' {each.message}" for each in clause_misses(evaluator, "filter", clauses, owner.at)[0]]
    else:
        return
    message = f"'{offer.name}' cannot substitute '{owner.name}'"
    topology.faults.add("plan-mismatch", topology.node_at(owner, "substitution"), message, *notes)


def _check_selected(topology: BoundPlan, owner: LiveNode, nodes: list[LiveNode], targets: list[LiveNode]) -> None:
    for position, node in enumerate(nodes):
        wanted = targets[position].real if position < len(targets) else node
        evaluator, written = topology.wiring(node.level).evaluator, node.template.filter
        if node.real is not wanted:
            gets = "no node" if wanted is node else f"'{wanted.name}'"
            message, notes = f"'{node.name}' must select {gets}, as '{owner.name}' maps it", []
        elif not wanted.template.type.is_a(node.template.type):
            message = f"'{node.name}' cannot be '{wanted.name}'"
            notes = [f"'{wanted.name}' is of type {wanted.template.type.name}, not {node.template.type.name}"]
        elif written and wanted is not node and (misses := clause_misses(evaluator, "filter", [written], node.at)[0]):
            message, notes = f"'{node.name}' cannot be '{wanted.name}'", [f"it {each.message}" for each in misses]
        else:
            continue
        at = topology.node_at(node, "selected")
        topology.faults.add("unsatisfied-selection", at, message, *notes, about=[node.name])


def _check_targets(topology: BoundPlan, owner: LiveNode, node: LiveNode, name: str, targets: list[LiveNode]) -> None:
    need, matches = node.template.requirements.get(name), node.level.analysis.matcher.matches
    if need is None or not any(matches[each].open for each in need.assignments):
        return
    links = [link for link in node.links.get(name, ()) if link.assignment is None or matches[link.assignment].open]
    if Counter(link.target for link in links) != Counter(targets):
        wanted = quoted_list(each.name for each in targets) or "nothing"
        message = f"requirement '{name}' of '{node.name}' must lead to {wanted}, as '{owner.name}' maps it"
        at = topology.link_at(links[-1], "target") if links else topology.node_at(node)
        topology.faults.add("relationship-count", at, message, about=[node.name])
    for link in links:
        _check_capability(topology, link)


def _check_capability(topology: BoundPlan, link: LiveLink) -> None:
    assignment = link.assignment
    for wanted in (assignment.definition.capability_type, assignment.capability_type) if assignment else ():
        if wanted is not None and not link.capability.type.is_a(wanted):
            message = (
                f"{link.label} needs a capability of type {wanted.name}, which '{link.target.name}' does not give it"
            )
            topology.faults.add(
                "not-a-potential", topology.link_at(link, "capability"), message, about=[link.source.name]
            )
            return
