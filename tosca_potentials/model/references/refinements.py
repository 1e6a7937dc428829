"""Traces a refined property, attribute, capability or requirement back to its first definition."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import Type

_VALUE_SECTIONS = ("properties", "attributes")
_SECTIONS = (*_VALUE_SECTIONS, "capabilities", "requirements")


def definition_chains(module: Module, name: str) -> Iterator[list[Span]]:
    """Yields, for each member with this name in a file's types, its definition and then each one that this refines."""
    for own_type in module.own_types():
        for section in _SECTIONS:
            yield _definitions_in_ancestors(own_type, section, name)
        for capability in own_type.body.capabilities.values():
            for section in _VALUE_SECTIONS:
                if definition := getattr(capability, section).get(name):
                    yield [definition.at, *_definitions_in_ancestors(capability.type, section, name)]


def _definitions_in_ancestors(start: Type, section: str, name: str) -> list[Span]:
    chain = []
    ancestor: Type | None = start
    while ancestor is not None and (definition := getattr(ancestor.body, section).get(name)):
        chain.append(definition.at)
        ancestor = ancestor.parent
    return chain
