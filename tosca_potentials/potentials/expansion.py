"""A substituting template as it is for one substituted instance: its inputs, and who gets which target (TOSCA 2.0 §15)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, RequirementMapping, Substitution
from tosca_potentials.potentials.analysis import analyse
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.conditions import known
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.lookup import read_value
from tosca_potentials.values.data import UNSET, Value, dependencies_of
from tosca_potentials.values.expressions import Constant

T = TypeVar("T")


@frozen(eq=False)
class ExpandedOffer:
    graph: Graph
    mappings: Substitution
    mistakes: tuple[Finding, ...]
    """What the mapped values break."""


def expand_offer(graph: Graph, offer: Offer, evaluator: Evaluator, node: NodeAt) -> ExpandedOffer:
    """Instances that map the same values share one."""
    inputs: dict[str, Value] = {}
    assigned: dict[tuple[str, ...], Value] = {}
    for path, inner in _value_routes(offer, node.template):
        value = read_value(evaluator, node, "get_property", *path)
        if value is UNSET:
            continue
        if isinstance(inner, str):
            inputs[inner] = value
        elif not dependencies_of(value):
            assigned[inner] = value
    question = tuple((name, known(value)) for name, value in (*inputs.items(), *assigned.items()))
    if question not in offer.expansions:
        analysis, findings = offer.analysis, Findings()
        if question:
            # Values that are secret stay so; the others were written in a template.
            setting = evolve(analysis.context, show_inputs=True)
            written = {path: Constant(value, offer.mappings.at) for path, value in assigned.items()}
            analysis = analyse(analysis.service.module, setting, findings, inputs, assigned=written)
        mistakes = tuple(each for each in findings if each.is_mistake)
        mappings = analysis.service.substitution or offer.mappings
        offer.expansions.setdefault(question, ExpandedOffer(Graph(analysis, graph.offers), mappings, mistakes))
    expansion: ExpandedOffer = offer.expansions[question]
    return expansion


def _value_routes(offer: Offer, outer: NodeTemplate) -> Iterator[tuple[tuple[str | int, ...], str | tuple[str, ...]]]:
    """From a path on the substituted node to an input, or to a property of an inner template. Later ones win."""
    service = offer.analysis.service
    if service.module.dialect.substitutes_unasked:
        names = list(outer.properties)
        yield from (((name,), name) for name in names if name in service.inputs.definitions)
        for node in service.nodes.values():
            if node.type is offer.mappings.node_type:
                own = node.properties
                free = (name for name in names if name in own.definitions and not own.definitions[name].fixed)
                yield from (((name,), (node.name, name)) for name in free if name not in own.written)
    for mapping in offer.mappings.properties:
        if inner := mapping.parameter or mapping.inner:
            yield mapping.path, inner


def mapped_relationships(
    mappings: Substitution, requirement: str, relationships: Sequence[T]
) -> Iterator[tuple[T, NodeTemplate, str | None]]:
    """§15.5: each relationship of the substituted node, with each inner requirement or `select` template that gets its target."""
    own = [each for each in mappings.requirements if each.name == requirement]
    shares = [
        len(relationships) if each.count == "UNBOUNDED" or (each.count is None and len(own) == 1) else each.count
        for each in own
    ]
    slots = [(each, 1 if share is None else share) for each, share in zip(own, shares, strict=True)]
    if sum(share for _, share in slots) > len(relationships) and all(each.count != "UNBOUNDED" for each in own):
        slots.sort(key=lambda slot: not _is_mandatory(slot[0]))
    start = 0
    for mapping, share in slots:
        for relationship in relationships[start : start + share]:
            yield from ((relationship, node, name) for node, name in mapping.targets)
        start += share


def _is_mandatory(mapping: RequirementMapping) -> bool:
    return any(
        name is None
        or (name in node.requirements and any(each.is_required for each in node.requirements[name].assignments))
        for node, name in mapping.targets
    )
