"""Finds the instances and links that a plain filter cannot tell apart, so that one verdict serves for them all."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from tosca_potentials.model.templates.entities import Capability, NodeTemplate, RelationshipTemplate
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.variants import Form, Variant
from tosca_potentials.potentials.conditions import known
from tosca_potentials.solver.elements import Demand, Port, Template
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import UNSET, dependencies_of
from tosca_potentials.values.expressions import Call, Constant, calls_in, expression_data
from tosca_potentials.values.functions import FUNCTIONS


def plain_form(clauses: Sequence[Node]) -> Hashable | None:
    """Returns a key that is equal for filters that say the same, or None if the filter is not *plain*.

    A plain filter reads nothing but inputs, and properties along literal paths from SELF.
    """
    for call in (call for clause in clauses for call in calls_in(clause)):
        if call.name not in FUNCTIONS and call.name != "get_input" and not _is_plain_path(call):
            return None
    return tuple((known(expression_data(clause)), clause.at.source) for clause in clauses)


def _is_plain_path(call: Call) -> bool:
    if call.name != "get_property" or not all(isinstance(step, Scalar | Constant) for step in call.arguments):
        return False
    steps = [expression_data(step) for step in call.arguments]
    return steps[:1] == ["SELF"] and "HOST" not in steps


class Appearances:
    """Gives equal numbers to things that agree in all that the words of the filters can name."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._words = compilation.decisive.filter_words
        self._numbers: dict[Hashable, int] = {}
        self._known: dict[Template | Port | Demand, int] = {}

    def of(self, subject: Template | Port | Demand) -> int:
        """Call this only once all needs are compiled."""
        number = self._known.get(subject)
        if number is None:
            traits = self._traits(subject) or subject
            number = self._known[subject] = self._numbers.setdefault(traits, len(self._numbers))
        return number

    def _traits(self, subject: Template | Port | Demand) -> Hashable | None:
        """Returns what a plain filter can see, or None for something that is like nothing else."""
        compilation = self._compilation
        if isinstance(subject, Template):
            return self._variant_traits(compilation.variants[subject])
        if isinstance(subject, Port):
            return None if compilation.ports[subject].entered_through else (self.of(subject.template), subject.name)
        assignment = compilation.demands[subject].assignment
        values = self._values(assignment.relationship) if assignment else None
        return None if assignment is None or values is None else (assignment.relationship.type, values)

    def _variant_traits(self, variant: Variant) -> Hashable | None:
        template = variant.template
        is_plain = variant.form in (Form.CREATED, Form.EXISTING) and not (variant.stored or template.directives)
        if not is_plain or template.service.groups_of(template):
            return None
        holders: list[NodeTemplate | Capability] = [template, *template.capabilities.values()]
        values = tuple(map(self._values, holders))
        if None in values:
            return None
        capabilities = tuple((name, capability.type) for name, capability in template.capabilities.items())
        requirements = tuple(
            (name, name in variant.needs, name in variant.open_requirements)
            for name in template.type.body.requirements
            if name in self._words
        )
        return variant.form, values, capabilities, requirements

    def _values(self, holder: NodeTemplate | Capability | RelationshipTemplate) -> Hashable | None:
        """Returns the values that the words name, with their definitions, or None if one depends on the plan."""
        found = []
        for values in (holder.properties, holder.attributes):
            for name, definition in values.definitions.by_name.items():
                if name in self._words:
                    value = values.resolved.get(name, UNSET)
                    if dependencies_of(value):
                        return None
                    found.append((definition, known(value)))
        return tuple(found)
