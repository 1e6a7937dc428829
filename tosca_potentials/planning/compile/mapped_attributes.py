"""Finds the attributes that a substituted instance gets from its offer (TOSCA 2.0 §15.3)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator

from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import ValueMapping
from tosca_potentials.planning.compile.values import waits_for
from tosca_potentials.planning.compile.variants import PlannedService, Variant
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.topology.attributes import attribute_mappings
from tosca_potentials.values.data import UNSET, DependencyKind, Value, dependencies_of, is_invalid


def mapped_attribute_names(offers: Iterable[Offer]) -> frozenset[str]:
    """Returns the names of the attributes that some offer may give a value."""
    mappings = (mapping for offer in offers for mapping in attribute_mappings(offer.analysis.service, offer.mappings))
    return frozenset(str(mapping.path[-1]) for mapping in mappings)


def known_mappings(variant: Variant, names: Collection[str]) -> Iterator[tuple[ValueMapping, Value]]:
    """Yields the mappings of some attributes that need no run-time state, with their values in the offer by itself."""
    inner = variant.inner
    if inner is None or inner.expansion is None:
        return
    for mapping in attribute_mappings(inner.analysis.service, inner.expansion.mappings, variant.template):
        if mapping.path[-1] in names and (len(mapping.path) == 1 or mapping.path[0] == "CAPABILITY"):
            value = _inner_value(inner.analysis.matcher.filter_evaluator(), mapping)
            if not waits_for(dependencies_of(value), DependencyKind.ATTRIBUTE):
                yield mapping, value


def mapped_attributes(
    variant: Variant,
    capability: str | None,
    names: Collection[str],
    evaluator_of: Callable[[PlannedService], Evaluator],
) -> dict[str, Value]:
    """Returns the known values of some mapped attributes of a variant, or of one of its capabilities."""
    values: dict[str, Value] = {}
    for mapping, value in known_mappings(variant, names):
        if capability == (mapping.path[1] if len(mapping.path) > 1 else None):
            assert variant.inner is not None
            if dependencies_of(value):
                value = _inner_value(evaluator_of(variant.inner), mapping)
            if value is not UNSET and value is not None and not dependencies_of(value) and not is_invalid(value):
                values[str(mapping.path[-1])] = value
    return values


def _inner_value(evaluator: Evaluator, mapping: ValueMapping) -> Value:
    service = evaluator.service
    if mapping.parameter is not None:
        return evaluator.read(None, service.outputs, mapping.parameter)
    if not mapping.inner:
        return UNSET
    template_name, *steps = mapping.inner
    return read_path(evaluator, NodeAt(service.nodes[template_name], 0), "get_attribute", *steps)
