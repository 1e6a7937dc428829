"""Turns the names that a policy lists into a selector, and reports those that name nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Group, NodeTemplate, Service, nodes_of
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies.selectors import Selector
from tosca_potentials.values.data import describe


class NameResolver:
    """Looks a name up in the service, then in the inventory, then among inner templates, and last among node types."""

    def __init__(self, service: Service, inventory: Sequence[Service] | None, findings: Findings) -> None:
        """`inventory` is None if none is given."""
        self._service = service
        self._inventory = inventory
        self._findings = findings
        self.inner_names: list[tuple[str, Span]] = []
        """The names of inner templates that were met, which only the offers can confirm."""
        self.node_types: list[tuple[Type, Span]] = []
        """The node types that were met, which may have their templates in the offers."""

    @cached_property
    def _existing(self) -> dict[str, NodeTemplate | Group]:
        existing: dict[str, NodeTemplate | Group] = {}
        for file in self._inventory or ():
            existing.update((f"{file.prefix}/{name}", group) for name, group in file.groups.items())
            existing.update((template.name, template) for template in file.nodes.values())
        return existing

    def selector(self, names: Iterable[tuple[str, Span]], module: Module) -> Selector:
        """Returns the selector for names, each with its place. `module` is the file that they are written in."""
        templates: list[NodeTemplate] = []
        paths: list[str] = []
        types: list[Type] = []
        is_inventory = self._service.is_inventory
        for name, at in names:
            if named := self._service.named(name) or self._existing.get(name):
                templates += nodes_of(named)
            elif not is_inventory and self._may_be_inner(name):
                paths.append(name)
                self.inner_names.append((name, at))
            elif node_type := module.lookup("node", name).type:
                types.append(node_type)
                self.node_types.append((node_type, at))
                if is_inventory:
                    paths.append(name)
            elif is_inventory or ("/" in name and self._inventory is None):
                # An inventory may name what only some services have, and a service may be read without its inventory.
                paths.append(name)
            elif name not in self._service.broken:
                self._report(name, at)
        return Selector(tuple(dict.fromkeys(templates)), tuple(paths), tuple(types), is_inventory and bool(paths))

    def _may_be_inner(self, name: str) -> bool:
        outer, slash, _ = name.partition("/")
        return bool(slash) and outer in self._service.nodes

    def _report(self, name: str, at: Span) -> None:
        message = f"there is no node template, group or node type {describe(name)}"
        known = JoinedNames(self._service.names, self._existing)
        self._findings.unknown("unknown-node", at, message, describe(name).strip("'"), known)
