"""What the builders of one service share."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.grammar.reader import Syntax
from tosca_potentials.model.assigned_values import Assigner, Values
from tosca_potentials.model.builders.interfaces import InterfaceAssigner
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import Subject, Wiring
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.entities import Group, NodeTemplate, Service, TemplateRequirement
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.schemas import Schema


def inventory_notes(name: str, remedy: str) -> tuple[str, ...]:
    """Returns a note if an unknown name looks like that of an inventory's node."""
    return (f"a node of an inventory cannot be named here; {remedy}",) if "/" in name else ()


class BuildContext:
    """The service under construction, the tools that check its parts, and the values that wait until it is whole.

    A value that reads the service is *deferred*. It is checked before the template that holds it exists, so the
    builder then calls `bind_deferred` to say what its SELF is.
    """

    def __init__(self, service: Service, findings: Findings, modules: Mapping[Source, Module]) -> None:
        self.service = service
        self.requirements: dict[NodeTemplate, dict[str, TemplateRequirement]] = {}
        """The requirements of each template, while they may still be added to."""
        self.findings = findings
        self.dialect = service.module.dialect
        self.refiner = Refiner(service.module, findings)
        self.assigner = Assigner(findings)
        self.interfaces = InterfaceAssigner(self.refiner, self.assigner)
        self.evaluator = Evaluator(service, Wiring(), findings, modules)
        """Evaluates what matching itself depends on, such as counts. It knows no relationships."""
        self.deferred_values: list[tuple[Subject, Values]] = []
        self.deferred_output_mappings: list[tuple[Subject, Node, Schema]] = []

    @property
    def has_deferred(self) -> bool:
        """Something was deferred since the last call of `bind_deferred`."""
        return bool(self.assigner.deferred or self.interfaces.output_mappings)

    def bind_deferred(self, subject: Subject) -> None:
        """Makes `subject` the SELF of all that was deferred since the last call."""
        for values in self.assigner.deferred:
            self.deferred_values.append((subject, values))
        for mapping, schema in self.interfaces.output_mappings:
            self.deferred_output_mappings.append((subject, mapping, schema))
        self.discard_deferred()

    def discard_deferred(self) -> None:
        """Forgets all that was deferred since the last call of `bind_deferred`."""
        self.assigner.deferred.clear()
        self.interfaces.output_mappings.clear()

    def without_left_out(self, written: Mapping[str, Node], subject: Subject) -> dict[str, Node]:
        """Returns the entries but those that have no value because an optional input is left out."""
        return {name: value for name, value in written.items() if not self.evaluator.is_left_out(value, subject)}

    def report_misplaced(self, syntax: Syntax, **sections: Collection[str]) -> bool:
        """Reports the unknown keynames of `syntax` that belong in one of its sections. Returns True if there are any.

        To ignore them as a vendor's keynames would drop what the author meant.
        """
        misplaced = {name: section for name in syntax.strays for section, names in sections.items() if name in names}
        for name, section in misplaced.items():
            self.findings.add("misspelt-keyname", syntax.at_of(name), f"'{name}' belongs under '{section}'")
        return bool(misplaced)

    def usable_type(self, kind: str, name: Scalar | None) -> Type | None:
        """Returns the named type. If templates cannot be checked against it, reports why and returns None."""
        if name is None:
            return None
        named_type = self.refiner.refer(kind, name)
        if named_type.mistake:
            self.findings.keep(named_type.mistake)
            return None
        return named_type

    def named(self, name: Scalar) -> NodeTemplate | Group | None:
        """Returns the named template or group. If there is none, reports that and returns None."""
        named = self.service.named(name.text)
        if named is None and name.text not in self.service.broken:
            message = f"there is no node template or group '{name.text}'"
            notes = inventory_notes(
                name.text,
                "its groups and policies go in the inventory's own file, or policies in one given with --policies",
            )
            self.findings.unknown("unknown-node", name.at, message, name.text, self.service.names, *notes)
        return named
