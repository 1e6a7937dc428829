"""Finds and reads the value that a policy's `property`, or a wish's `matches`, names on a node.

A bare name is looked up on the node, then on its groups, then on its capabilities. A path, such as `pricing.cost`, starts
with a capability or a property of the node, and may go on into the keys of a value.
"""

from __future__ import annotations

from attrs import frozen

from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt
from tosca_potentials.model.templates.entities import Capability, Group, NodeTemplate
from tosca_potentials.values.data import UNSET, Pending, Value


@frozen
class PropertyDeclaration:
    """A property or attribute that a name may mean."""

    holder: NodeTemplate | Group | Capability
    name: str
    keys: tuple[str, ...] = ()
    """The keys that lead into its value."""


def declarations_of(template: NodeTemplate, path: str) -> list[PropertyDeclaration]:
    """Returns what the path may mean on a template, in the order in which it is tried. Empty if nothing declares it."""
    holders: list[NodeTemplate | Group | Capability] = [template, *template.service.groups_of(template)]
    whole = [PropertyDeclaration(holder, path) for holder in holders if _declares(holder, path)]
    on_capabilities = [
        PropertyDeclaration(capability, path)
        for capability in template.capabilities.values()
        if _declares(capability, path)
    ]
    if len(on_capabilities) == 1 or not whole:
        whole += on_capabilities
    if whole or "." not in path:
        return whole
    first, *rest = path.split(".")
    capability = template.capabilities.get(first)
    if capability is not None and _declares(capability, rest[0]):
        return [PropertyDeclaration(capability, rest[0], tuple(rest[1:]))]
    return [PropertyDeclaration(holder, first, tuple(rest)) for holder in holders if _declares(holder, first)]


def _declares(holder: NodeTemplate | Group | Capability, name: str) -> bool:
    return name in holder.properties.definitions or name in holder.attributes.definitions


def ambiguity_of(template: NodeTemplate, path: str) -> str | None:
    """Returns a message if a bare name is declared by two capabilities of the template, and not by the template."""
    holders = [declaration.holder for declaration in declarations_of(template, path)]
    names = [holder.name for holder in holders if isinstance(holder, Capability)]
    if len(names) < 2:
        return None
    return (
        f"the capabilities {quoted_list(names)} of '{template.name}' each have '{path}'; "
        f"name one, as in '{names[0]}.{path}'"
    )


def read_property(evaluator: Evaluator, node: NodeAt, path: str) -> Value:
    """Returns the value of a template or instance: UNSET if it has none, and Pending if it is not known yet.

    An attribute that is stored or assigned overrides the property of its name. An attribute's default counts only for an
    existing node. The evaluator is that of the node's own service.
    """
    for declaration in declarations_of(node.template, path):
        value = read_declared(evaluator, node, declaration)
        for key in declaration.keys:
            if not isinstance(value, Pending):
                value = value.get(key, UNSET) if isinstance(value, dict) else UNSET
        if value is not UNSET and value is not None:
            return value
    return UNSET


def read_declared(evaluator: Evaluator, node: NodeAt, declaration: PropertyDeclaration) -> Value:
    """Returns the value of one declaration, without following its keys."""
    holder, name = declaration.holder, declaration.name
    state = evaluator.wiring.state(CapabilityAt(node, holder) if isinstance(holder, Capability) else node)
    value = UNSET if state is None else state.get(name, UNSET)
    if value is not UNSET and not isinstance(value, Pending):
        return value
    subject = holder if isinstance(holder, Group) else node
    if name in holder.attributes.written or node.template.existing:
        value = evaluator.read(subject, holder.attributes, name)
        if value is not UNSET:
            return value
    return evaluator.read(subject, holder.properties, name)
