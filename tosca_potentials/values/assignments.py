"""Holds the names in a set of assignments against their definitions (TOSCA 2.0 §9.4, 1.3 §3.6.11)."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.source.tree import Node
from tosca_potentials.values.schemas import Definition


def assignable(
    written: Mapping[str, Node], definitions: Mapping[str, Definition], noun: str, owner: str, findings: Findings
) -> Mapping[str, Node]:
    """Returns the assignments that count, and reports those that name nothing, are empty, or change a fixed value.

    If all of them count, the result is `written` itself.
    """
    refused = []
    for name, node in written.items():
        definition = definitions.get(name)
        if definition is None:
            findings.unknown(f"unknown-{noun}", node.key_at, f"{owner} has no {noun} '{name}'", name, definitions)
            refused.append(name)
        elif definition.fixed:
            assert definition.default is not None
            message = f"{noun} '{name}' has a fixed value, and cannot be assigned"
            findings.add("fixed-value", node.key_at, message, f"it is fixed at {where(definition.default.at)}")
            refused.append(name)
        elif node.is_null and _may_be_left_out(definition):
            findings.add("null-value", node.key_at, f"{noun} '{name}' is empty, and is read as not assigned")
            refused.append(name)
    if not refused:
        return written
    return {name: node for name, node in written.items() if name not in refused}


def _may_be_left_out(definition: Definition) -> bool:
    """Whether an empty assignment can be read as no assignment: null is not a value of it, and it needs none."""
    takes_null = definition.schema.base in ("nil", "any")
    return not takes_null and (definition.default is not None or not definition.required)


def missing_code(name: str) -> str:
    """Returns the diagnostic code for a required property that has no value.

    ETSI's types require a `description`, which real packages leave out, and which no result depends on.
    """
    return "missing-description" if name == "description" else "missing-property"


def misspelt_names(written: Collection[str], defined: Collection[str]) -> list[str]:
    """Returns the defined names that are there only under a wrong spelling, so that they are not also called missing."""
    meant = (closest(name, defined) for name in written if name not in defined)
    return [name for name in meant if name is not None and name not in written]
