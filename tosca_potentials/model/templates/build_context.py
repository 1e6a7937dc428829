"""What the builders of one service share."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject, Wiring
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.assigned_values import Assigner, Values
from tosca_potentials.model.templates.entities import Group, NodeTemplate, Service
from tosca_potentials.model.templates.interfaces import InterfaceAssigner
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.schemas import Schema


def inventory_notes(name: str, remedy: str) -> tuple[str, ...]:
    """For an unknown name that looks like that of an inventory's node."""
    return (f"a node of an inventory cannot be named here; {remedy}",) if "/" in name else ()


class BuildContext:
    def __init__(self, service: Service, findings: Findings, modules: Mapping[Source, Module]) -> None:
        self.service = service
        self.findings = findings
        self.dialect = service.module.dialect
        self.refiner = Refiner(service.module, findings)
        self.assigner = Assigner(findings)
        self.interfaces = InterfaceAssigner(self.refiner, self.assigner)
        self.early = Evaluator(service, Wiring(), findings, modules)
        """For the values that matching itself depends on: counts, and the names of targets."""
        self.deferred: list[tuple[Subject, Values]] = []
        self.mappings: list[tuple[Subject, Node, Schema]] = []

    @property
    def has_deferred(self) -> bool:
        return bool(self.assigner.deferred or self.interfaces.mappings)

    def bind_deferred(self, subject: Subject) -> None:
        """Says what SELF is for the values and mappings that were set aside since the last call."""
        self.deferred += [(subject, values) for values in self.assigner.deferred]
        self.mappings += [(subject, *mapping) for mapping in self.interfaces.mappings]
        self.assigner.deferred.clear()
        self.interfaces.mappings.clear()

    def has_misplaced(self, syntax: Syntax, **sections: Collection[str]) -> bool:
        """Reports a key that stands one level too high: ignoring it as a vendor's would drop what the author meant."""
        misplaced = {name: section for name in syntax.strays for section, names in sections.items() if name in names}
        for name, section in misplaced.items():
            self.findings.add("misspelt-keyname", syntax.at_of(name), f"'{name}' belongs under '{section}'")
        return bool(misplaced)

    def usable_type(self, kind: str, name: Scalar | None) -> Type | None:
        """None, with the reason reported, if templates of this type cannot be checked."""
        found = self.refiner.refer(kind, name) if name else None
        if found is not None and found.mistake:
            self.findings.keep(found.mistake)
            return None
        return found

    def named(self, name: Scalar) -> NodeTemplate | Group | None:
        found = self.service.named(name.text)
        if found is None and name.text not in self.service.broken:
            message = f"there is no node template or group '{name.text}'"
            notes = inventory_notes(name.text, "its policies and groups go in the inventory's own file")
            self.findings.unknown("unknown-node", name.at, message, name.text, self.service.names, *notes)
        return found
