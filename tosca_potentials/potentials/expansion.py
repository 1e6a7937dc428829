"""Expands an offer for one substituted instance: the values that go into it, and who gets which target (TOSCA 2.0 §15)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import TypeVar, cast

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Finding, Findings
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate, RequirementMapping, Substitution
from tosca_potentials.potentials.analysis import analyse
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.conditions import known
from tosca_potentials.potentials.conventions import Conventions
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.values.data import UNSET, Value, dependencies_of
from tosca_potentials.values.expressions import Constant

T = TypeVar("T")

OuterPath = tuple[str | int, ...]
"""A property of the substituted node, as in `ValueMapping.path`."""
Destination = str | tuple[str, ...]
"""An input of the offer, or the path to a property of one of its templates."""


@frozen(eq=False)
class ExpandedOffer:
    """An offer, analysed with the values of the instance that it substitutes."""

    graph: Graph
    mappings: Substitution
    mistakes: tuple[Finding, ...]
    """What the mapped values break."""


def expand_offer(
    graph: Graph, offer: Offer, evaluator: Evaluator, node: NodeAt, name_prefix: str = ""
) -> ExpandedOffer:
    """Analyses an offer with the values that an instance maps into it. Instances that map the same share the result.

    `name_prefix` comes before the name of each of its templates.
    """
    inputs: dict[str, Value] = {}
    assigned: dict[tuple[str, ...], Value] = {}
    for path, destination in mapped_properties(offer, node.template):
        value = read_path(evaluator, node, "get_property", *path)
        if value is UNSET:
            continue
        if isinstance(destination, str):
            inputs[destination] = value
        elif not dependencies_of(value):
            assigned[destination] = value
    files, nesting_path = offer.analysis.context.policy_files, ""
    if files is not None and files.may_scale_inner_templates:
        nesting_path = name_prefix or f"{node.template.service.nesting_path}{node.template.name}/"
    conventions = graph.analysis.conventions.inside(node, evaluator) or offer.analysis.conventions
    values = tuple((destination, known(value)) for destination, value in (*inputs.items(), *assigned.items()))
    key = values, conventions, name_prefix, nesting_path
    if key not in offer.expansions:
        offer.expansions.setdefault(
            key, _expand(graph, offer, inputs, assigned, conventions, name_prefix, nesting_path)
        )
    return cast(ExpandedOffer, offer.expansions[key])


def _expand(
    graph: Graph,
    offer: Offer,
    inputs: Mapping[str, Value],
    assigned: Mapping[tuple[str, ...], Value],
    conventions: Conventions,
    name_prefix: str,
    nesting_path: str,
) -> ExpandedOffer:
    analysis, findings = offer.analysis, Findings()
    # With no values at all, the optional inputs that the offer has waited for are still settled: they are left out.
    has_values = inputs or assigned or analysis.service.omitted_inputs
    if has_values or name_prefix or nesting_path or conventions != analysis.conventions:
        # Values that are secret stay so. The others were written in a template, and may be shown.
        context = evolve(analysis.context, show_inputs=True, nesting_path=nesting_path)
        written = {path: Constant(value, offer.mappings.at) for path, value in assigned.items()}
        analysis = analyse(analysis.service.module, context, findings, inputs, None, written, conventions, name_prefix)
    mistakes = tuple(finding for finding in findings if finding.is_mistake)
    return ExpandedOffer(Graph(analysis, graph.offers), analysis.service.substitution or offer.mappings, mistakes)


def mapped_properties(offer: Offer, outer: NodeTemplate) -> Iterator[tuple[OuterPath, Destination]]:
    """Yields where each property of the substituted node goes. A later pair overrides an earlier one."""
    service = offer.analysis.service
    if service.module.dialect.substitutes_unasked:
        # In 1.x, a property needs no mapping to reach an input of its name, or an inner node of the substituted type.
        for name in outer.properties:
            if name in service.inputs.definitions:
                yield (name,), name
        for node in service.nodes.values():
            if service.substitution is not None and node.type is service.substitution.node_type:
                for name in outer.properties:
                    definition = node.properties.definitions.get(name)
                    if definition and not definition.fixed and name not in node.properties.written:
                        yield (name,), (node.name, name)
    for mapping in offer.mappings.properties:
        if destination := mapping.parameter or mapping.inner:
            yield mapping.path, destination


def mapped_relationships(
    mappings: Substitution, requirement: str, relationships: Sequence[T | None]
) -> Iterator[tuple[T, NodeTemplate, str | None]]:
    """Pairs the relationships of one requirement of the substituted node with what gets their targets (TOSCA 2.0 §15.5).

    Yields a relationship, an inner template, and that template's requirement. The requirement is None where the template
    is a `select` template that stands for the target. An optional relationship that is not made is given as None: it
    keeps its place, so that the later ones go where they would have gone.
    """
    own = [mapping for mapping in mappings.requirements if mapping.name == requirement]

    def share_of(mapping: RequirementMapping) -> int:
        if isinstance(mapping.count, int):
            return mapping.count
        takes_all = mapping.count == "UNBOUNDED" or len(own) == 1
        return len(relationships) if takes_all else 1

    definition = mappings.node_type.body.requirements.get(requirement)
    guaranteed = min(definition.count.lower if definition else 0, len(relationships))
    if sum(map(share_of, own)) > guaranteed:
        # §15.5.4: the mappings onto mandatory requirements are served first. §15.5.5: UNBOUNDED takes what is left.
        own = sorted(own, key=lambda mapping: (mapping.count == "UNBOUNDED", not _is_mandatory(mapping)))
    given: Counter[tuple[NodeTemplate, str | None]] = Counter()
    start = 0
    for mapping in own:
        stop = start + share_of(mapping)
        for relationship in relationships[start:stop]:
            for template, inner_requirement in mapping.targets:
                given[template, inner_requirement] += 1
                most = _most_targets(template, inner_requirement)
                if relationship is not None and (most is None or given[template, inner_requirement] <= most):
                    yield relationship, template, inner_requirement
        start = stop


def _most_targets(template: NodeTemplate, name: str | None) -> int | None:
    """Returns how many targets an inner requirement takes, or None if there is no limit (TOSCA 2.0 §15.5.4)."""
    requirement = None if name is None else template.requirements.get(name)
    if requirement is None or not requirement.definition.count_is_stated:
        return None
    return requirement.definition.count.upper


def _is_mandatory(mapping: RequirementMapping) -> bool:
    for template, name in mapping.targets:
        if name is None:
            return True
        requirement = template.requirements.get(name)
        if requirement and any(assignment.is_required for assignment in requirement.assignments):
            return True
    return False
