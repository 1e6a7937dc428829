"""Gives each node template its requirements: the written assignments, checked against their counts, and the implicit ones.

See TOSCA 2.0 §8.5, and "What is required" in docs/concepts.md.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.templates import NodeTemplateSyntax
from tosca_potentials.model.builders.assignments import AssignmentBuilder
from tosca_potentials.model.builders.build_context import BuildContext
from tosca_potentials.model.builders.conventions import BuildConventions
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, TemplateRequirement
from tosca_potentials.model.types.definitions import RequirementDefinition, Type


class RequirementBuilder:
    """Builds the requirements of the templates of one service.

    `mapped` has the (template, requirement) pairs that a substituted node is to fill. `left_open` has the names, as
    `requirement` or `template.requirement`, that the user leaves to someone else.
    """

    def __init__(
        self,
        context: BuildContext,
        assignments: AssignmentBuilder,
        mapped: Collection[tuple[str, str]],
        left_open: Collection[str],
        conventions: BuildConventions,
    ) -> None:
        self._conventions = conventions
        self._context = context
        self._findings = context.findings
        self._assignments = assignments
        self._mapped = mapped
        self._left_open = left_open
        self._mandatory: dict[Type, list[RequirementDefinition]] = {}

    def build(self, name: str, node: NodeTemplate, syntax: NodeTemplateSyntax) -> dict[str, TemplateRequirement]:
        """Returns the requirements of the template that its file calls `name`."""
        definitions = node.type.body.requirements
        written, unreadable = self._written_assignments(node, syntax)
        if not node.may_be_created:
            # §7.2.1: a selected node keeps the relationships that it has.
            return {}
        requirements = {}
        for requirement, assignments in written.items():
            is_mapped = (name, requirement) in self._mapped
            may_be_too_few = node.existing or is_mapped or requirement in unreadable
            requirements[requirement] = self._requirement(node, assignments, is_mapped, may_be_too_few)
        if node.existing or "requirements" in syntax.broken:
            return requirements
        candidates = definitions.values() if self._mapped else self._mandatory_of(node.type)
        for definition in candidates:
            if definition.name in written or definition.name in unreadable:
                continue
            if definition.count.lower > 0 or (name, definition.name) in self._mapped:
                self._add_implicit(name, node, definition, requirements)
        return requirements

    def _written_assignments(
        self, node: NodeTemplate, syntax: NodeTemplateSyntax
    ) -> tuple[dict[str, list[Assignment]], set[str]]:
        """Returns the assignments by requirement, and the requirements that are written but misspelt or unreadable."""
        definitions = node.type.body.requirements
        written: dict[str, list[Assignment]] = {}
        unreadable: set[str] = set()
        for name, given in syntax.requirements:
            if given is None:
                unreadable.add(name)
            elif name in definitions:
                written.setdefault(name, []).append(self._assignments.written(node, definitions[name], given))
            else:
                unreadable.add(closest(name, definitions) or name)
                message = f"node type '{node.type.name}' has no requirement '{name}'"
                self._findings.unknown("unknown-requirement", given.at, message, name, definitions)
        return written, unreadable

    def _mandatory_of(self, node_type: Type) -> list[RequirementDefinition]:
        if node_type not in self._mandatory:
            definitions = node_type.body.requirements.values()
            self._mandatory[node_type] = [definition for definition in definitions if definition.count.lower > 0]
        return self._mandatory[node_type]

    def _add_implicit(
        self,
        name: str,
        node: NodeTemplate,
        definition: RequirementDefinition,
        requirements: dict[str, TemplateRequirement],
    ) -> None:
        """Adds an implicit assignment of a requirement, unless that would give the template a second host."""
        is_mapped = (name, definition.name) in self._mapped
        is_left_open = definition.name in self._left_open or f"{name}.{definition.name}" in self._left_open
        is_delegated = is_mapped or is_left_open or self._conventions.leaves_open(node, definition)
        if definition.mistake and (is_mapped or not is_delegated):
            self._findings.keep(definition.mistake)
        assignment = self._assignments.implicit(node, definition, definition.count.lower)
        if requirements and not is_mapped and assignment.is_hosting and _has_written_host(requirements.values()):
            self._context.discard_deferred()
            return
        self._assignments.bind_deferred(node, assignment)
        if not is_delegated:
            self._check_implicit_relationship(node, assignment)
        requirements[definition.name] = TemplateRequirement(definition, (assignment,), False, is_delegated)

    def _check_implicit_relationship(self, node: NodeTemplate, assignment: Assignment) -> None:
        """Reports the required properties of an implicit assignment's relationship, which nothing can give a value."""
        requirement = assignment.definition.name
        for name in assignment.definition.relationship.properties.mandatory:
            self._findings.add(
                "incomplete-relationship",
                node.at,
                f"the implicit relationship '{requirement}' of '{node.name}' lacks the required property '{name}'",
                f"assign the requirement '{requirement}', and give the property under 'relationship'",
            )

    def _requirement(
        self, node: NodeTemplate, assignments: list[Assignment], is_mapped: bool, may_be_too_few: bool
    ) -> TemplateRequirement:
        """Joins the written assignments of one requirement, and checks their number against its range."""
        first = assignments[0]
        definition = first.definition
        allowed = definition.count
        if len(assignments) == 1 and first.count == 1 and allowed.upper != 0:
            is_enough = allowed.lower == 0 or (allowed.lower == 1 and not first.optional)
            if is_enough:
                return TemplateRequirement(definition, (first,), False, is_mapped)
        label = f"requirement '{definition.name}' of '{node.name}'"
        are_alternatives = definition.uses_required and len(assignments) > 1
        counts = {assignment: assignment.count for assignment in assignments if isinstance(assignment.count, int)}
        total = max(counts.values(), default=0) if are_alternatives else sum(counts.values())
        if allowed.upper is not None and total > allowed.upper:
            are_alternatives = self._report_too_many(label, assignments, total, allowed.upper) or are_alternatives
        certain = sum(count for assignment, count in counts.items() if not assignment.optional)
        if certain < allowed.lower and len(counts) == len(assignments) and not may_be_too_few:
            if not self._context.dialect.tops_up_requirements:
                least = counted(allowed.lower, "relationship")
                message = f"{label} needs at least {least}, but its assignments make sure of {certain}"
                self._findings.add("requirement-count", first.at, message, _range_note(definition))
            elif not any(assignment.optional or assignment.count == 0 for assignment in assignments):
                remainder = self._assignments.implicit(node, definition, allowed.lower - certain)
                self._assignments.bind_deferred(node, remainder)
                self._check_implicit_relationship(node, remainder)
                assignments = [*assignments, remainder]
        return TemplateRequirement(definition, tuple(assignments), are_alternatives, is_mapped)

    def _report_too_many(self, label: str, assignments: list[Assignment], total: int, upper: int) -> bool:
        """Reports assignments that exceed their range. Returns True if they are to be read as alternatives."""
        first_too_many = assignments[min(len(assignments) - 1, upper)]
        definition, at = first_too_many.definition, first_too_many.at
        is_hosting = any(assignment.is_hosting for assignment in assignments)
        allows_one = upper == 1 and (definition.count_is_stated or is_hosting)
        if allows_one and all(assignment.count_expression is None for assignment in assignments):
            message = f"{label} allows one relationship, so its {len(assignments)} assignments are read as alternatives"
            note = "'required: true' on the definition says so on purpose"
            self._findings.add("repeated-as-alternatives", at, message, note)
            return True
        if definition.count_is_stated or allows_one:
            message = f"{label} allows at most {counted(upper, 'relationship')}, but its assignments ask for {total}"
            self._findings.add("requirement-count", at, message, _range_note(definition))
        else:
            self._findings.add(
                "default-occurrences-exceeded",
                at,
                f"{label} gets {total} relationships, though with no 'occurrences' its definition allows one; all are made",
                f"the definition is at {where(definition.at)}",
            )
        return False


def _has_written_host(requirements: Iterable[TemplateRequirement]) -> bool:
    assignments = (assignment for requirement in requirements for assignment in requirement.assignments)
    return any(assignment.is_hosting and not assignment.implicit for assignment in assignments)


def _range_note(definition: RequirementDefinition) -> str:
    return f"its range is {definition.count} ({where(definition.at)})"
