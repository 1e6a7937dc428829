"""Finds the attributes that a substituted instance gets from its offer, whatever else the plan decides (TOSCA 2.0 §15.3)."""

from __future__ import annotations

from collections.abc import Iterable

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import ValueMapping
from tosca_potentials.planning.compile.variants import PlannedService, StoredValues, Variant
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.topology.attributes import attribute_mappings
from tosca_potentials.values.data import UNSET, Value, dependencies_of, is_invalid


def mapped_attribute_names(offers: Iterable[Offer]) -> frozenset[str]:
    """Returns the names of the attributes that some offer may give a value."""
    mappings = (mapping for offer in offers for mapping in attribute_mappings(offer.analysis.service, offer.mappings))
    return frozenset(str(mapping.path[-1]) for mapping in mappings)


def mapped_attributes(variant: Variant) -> StoredValues:
    """Returns the known values of a variant's own mapped attributes under None, and the others by capability."""
    inner = variant.inner
    values: dict[str | None, dict[str, Value]] = {}
    if inner is None or inner.expansion is None:
        return values
    for mapping in attribute_mappings(inner.analysis.service, inner.expansion.mappings, variant.template):
        *holder_path, name = mapping.path
        if holder_path and holder_path[0] != "CAPABILITY":
            continue
        value = _inner_value(inner, mapping)
        if value is not UNSET and value is not None and not dependencies_of(value) and not is_invalid(value):
            values.setdefault(str(holder_path[1]) if holder_path else None, {})[str(name)] = value
    return values


def _inner_value(inner: PlannedService, mapping: ValueMapping) -> Value:
    evaluator, service = inner.analysis.matcher.filter_evaluator(), inner.analysis.service
    if mapping.parameter is not None:
        return evaluator.read(None, service.outputs, mapping.parameter)
    if not mapping.inner:
        return UNSET
    template_name, *steps = mapping.inner
    return read_path(evaluator, NodeAt(service.nodes[template_name], 0), "get_attribute", *steps)
