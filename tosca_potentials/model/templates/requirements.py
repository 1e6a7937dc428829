"""Builds requirement assignments, written and implicit, and checks their counts (TOSCA 2.0 §8.5)."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from attrs import evolve

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.suggestions import JoinedNames, closest
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.templates import (
    AssignmentSyntax,
    NodeTemplateSyntax,
)
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.build_context import BuildContext, inventory_notes
from tosca_potentials.model.templates.counts import count_of
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, TemplateRequirement, nodes_of
from tosca_potentials.model.templates.relationships import RelationshipBuilder, derives
from tosca_potentials.model.types.definitions import RequirementDefinition, Type
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import Pending, describe, is_invalid
from tosca_potentials.values.schemas import SCHEMAS

_ETSI_VNF = "tosca.nodes.nfv.VNF"


class RequirementBuilder:
    def __init__(
        self,
        context: BuildContext,
        relationships: RelationshipBuilder,
        mapped: Collection[tuple[str, str]],
        left_open: Collection[str],
    ) -> None:
        self._context = context
        self._findings = context.findings
        self._service = context.service
        self._relationships = relationships
        self._mapped = mapped
        self._left_open = left_open
        self._mandatory: dict[Type, list[RequirementDefinition]] = {}

    def build(
        self, name: str, node: NodeTemplate, syntax: NodeTemplateSyntax, needs: dict[str, TemplateRequirement]
    ) -> None:
        definitions = node.type.body.requirements
        written: dict[str, list[Assignment]] = {}
        # A requirement that is there, but misspelt or unreadable, is not also assigned implicitly.
        meant: set[str | None] = set()
        for requirement, given in syntax.requirements:
            if given is None:
                meant.add(requirement)
            elif requirement in definitions:
                written.setdefault(requirement, []).append(self._assignment(node, definitions[requirement], given))
            else:
                meant.add(closest(requirement, definitions))
                message = f"node type '{node.type.name}' has no requirement '{requirement}'"
                self._findings.unknown("unknown-requirement", given.at, message, requirement, definitions)
        exists = node.existing or ("select" in node.directives and len(node.directives) == 1)
        for requirement, assignments in written.items():
            is_mapped = (name, requirement) in self._mapped
            needs[requirement] = self._need(
                node, definitions[requirement], assignments, is_mapped, exists or requirement in meant
            )
        if exists or "requirements" in syntax.broken:
            return
        for definition in definitions.values() if self._mapped else self._mandatory_of(node.type):
            is_mapped = (name, definition.name) in self._mapped
            if (
                definition.name not in written
                and definition.name not in meant
                and (is_mapped or definition.count.lower)
            ):
                self._assign_implicitly(name, node, definition, needs, is_mapped)

    def _mandatory_of(self, node_type: Type) -> list[RequirementDefinition]:
        if node_type not in self._mandatory:
            self._mandatory[node_type] = [each for each in node_type.body.requirements.values() if each.count.lower]
        return self._mandatory[node_type]

    def _assign_implicitly(
        self,
        name: str,
        node: NodeTemplate,
        definition: RequirementDefinition,
        needs: dict[str, TemplateRequirement],
        is_mapped: bool,
    ) -> None:
        left_open = definition.name in self._left_open or f"{name}.{definition.name}" in self._left_open
        delegated = is_mapped or left_open or node.type.is_standard(_ETSI_VNF)
        assignment = self._implicit(node, definition, definition.count.lower, delegated)
        if assignment.is_hosting and not is_mapped:
            others = (other for need in needs.values() for other in need.assignments)
            if any(other.is_hosting and not other.implicit for other in others):
                self._context.assigner.deferred.clear()
                self._context.interfaces.mappings.clear()
                return
        self._tie(node, assignment)
        needs[definition.name] = TemplateRequirement(definition, (assignment,), False, delegated)

    def _implicit(
        self, node: NodeTemplate, definition: RequirementDefinition, count: int, delegated: bool
    ) -> Assignment:
        if definition.mistake and not delegated:
            self._findings.keep(definition.mistake)
        relationship = self._relationships.as_defined(definition)
        return Assignment(
            definition,
            node.at,
            relationship,
            count=count or 1,
            optional=not count,
            implicit=True,
            broken=bool(definition.mistake),
        )

    def _tie(self, node: NodeTemplate, assignment: Assignment) -> Assignment:
        if self._context.has_deferred:
            self._context.bind_deferred(RelationshipAt(NodeAt(node), assignment.relationship, assignment))
        return assignment

    def _need(
        self,
        node: NodeTemplate,
        definition: RequirementDefinition,
        assignments: list[Assignment],
        is_mapped: bool,
        is_partial: bool,
    ) -> TemplateRequirement:
        lower, upper = definition.count
        first = assignments[0]
        if len(assignments) == 1 and first.count == 1 and lower <= 1 - first.optional and upper != 0:
            return TemplateRequirement(definition, (first,), False, is_mapped)
        alternatives = definition.uses_required and len(assignments) > 1
        counts = [each.count for each in assignments if isinstance(each.count, int)]
        total = max(counts, default=0) if alternatives else sum(counts)
        label = f"requirement '{definition.name}' of '{node.name}'"
        if upper is not None and total > upper:
            alternatives = self._exceeded(label, definition, assignments, total) or alternatives
        firm = sum(each.count for each in assignments if isinstance(each.count, int) and not each.optional)
        if firm < lower and len(counts) == len(assignments) and not is_partial and not is_mapped:
            if not self._context.dialect.tops_up_requirements:
                message = (
                    f"{label} needs at least {counted(lower, 'relationship')}, but its assignments make sure of {firm}"
                )
                self._findings.add(
                    "requirement-count", first.at, message, f"its range is {definition.count} ({where(definition.at)})"
                )
            elif not any(each.optional or each.count == 0 for each in assignments):
                assignments.append(self._tie(node, self._implicit(node, definition, lower - firm, False)))
        return TemplateRequirement(definition, tuple(assignments), alternatives, is_mapped)

    def _exceeded(
        self, label: str, definition: RequirementDefinition, assignments: list[Assignment], total: int
    ) -> bool:
        """Reports too many assignments, and says whether they are alternatives."""
        upper, at = definition.count.upper, assignments[min(len(assignments) - 1, definition.count.upper or 0)].at
        is_single = upper == 1 and (definition.count_is_stated or any(each.is_hosting for each in assignments))
        if is_single and all(each.count_expression is None for each in assignments):
            message = f"{label} allows one relationship, so its {len(assignments)} assignments are read as alternatives"
            self._findings.add(
                "repeated-as-alternatives", at, message, "'required: true' on the definition says so on purpose"
            )
            return True
        if not definition.count_is_stated and not is_single:
            message = f"{label} gets {total} relationships, though with no 'occurrences' its definition allows one; all are made"
            self._findings.add(
                "default-occurrences-exceeded", at, message, f"the definition is at {where(definition.at)}"
            )
        else:
            message = (
                f"{label} allows at most {counted(upper or 0, 'relationship')}, but its assignments ask for {total}"
            )
            self._findings.add(
                "requirement-count", at, message, f"its range is {definition.count} ({where(definition.at)})"
            )
        return False

    def _assignment(
        self, node: NodeTemplate, definition: RequirementDefinition, syntax: AssignmentSyntax
    ) -> Assignment:
        at = syntax.written.key_at
        relationship = self._relationships.as_assigned(definition, syntax.relationship, at)
        if definition.mistake:
            self._findings.keep(definition.mistake)
        target = self._service.nodes.get(syntax.node.text) if isinstance(syntax.node, Scalar) else None
        broken = bool(syntax.broken or definition.mistake or relationship is None)
        if syntax.strays:
            broken |= self._context.has_misplaced(
                syntax, node_filter=("capabilities",), relationship=("type", "properties", "interfaces")
            )
        relationship = relationship or self._relationships.as_defined(definition)
        assignment = Assignment(
            definition,
            at,
            relationship,
            target,
            filter=syntax.node_filter,
            allocation=syntax.allocation,
            index=syntax.index,
            directives=syntax.directives,
            optional=syntax.optional,
            broken=broken,
        )
        changes: dict[str, Any] = {}
        if target is None and syntax.node is not None:
            changes |= self._target(node, definition, syntax.node)
        if syntax.capability is not None and not changes.get("broken"):
            changes |= self._capability(evolve(assignment, **changes), syntax.capability)
        if syntax.count is not None:
            changes |= {
                "count": count_of(self._context, node, syntax.count, "count"),
                "count_expression": syntax.count,
            }
        if syntax.index is not None:
            self._check_index(node, assignment, syntax.index)
        return self._tie(node, evolve(assignment, **changes) if changes else assignment)

    def _check_index(self, node: NodeTemplate, assignment: Assignment, index: Node) -> None:
        link = RelationshipAt(NodeAt(node), assignment.relationship, assignment)
        value = self._context.early.typed(index, SCHEMAS["integer"], link, "the index of the target")
        if type(value) is int and value < 0:
            self._findings.add("invalid-value", index.at, "the index of the target cannot be negative")

    def _target(self, node: NodeTemplate, definition: RequirementDefinition, written: Node) -> dict[str, Any]:
        """A template, a group or a node type, perhaps named by a function."""
        name = (
            written.text
            if isinstance(written, Scalar)
            else self._context.early.typed(written, SCHEMAS["string"], NodeAt(node), "'node'")
        )
        if not isinstance(name, str):
            return (
                {"target_dependencies": name.waits}
                if isinstance(name, Pending) and not is_invalid(name)
                else {"broken": True}
            )
        service, module = self._service, self._service.module
        if named := service.named(name):
            if name in service.groups:
                self._findings.add("extension", written.at, "a group as the target of a requirement is an extension")
            return {"target": named}
        if name in service.broken:
            return {"broken": True}
        if module.lookup("node", name).type is None:
            if not module.failed_import:
                message = f"there is no node template or node type {describe(name)}"
                self._findings.unknown(
                    "unknown-node",
                    written.at,
                    message,
                    describe(name, 999).strip("'"),
                    JoinedNames(service.names, module.known_names["node"]),
                    *inventory_notes(name, "pick it with a 'node_filter', or rank it with a Prefer policy"),
                )
            return {"broken": True}
        node_type = self._context.refiner.refer("node", Scalar(str(name), False, written.at, written.at), uses=False)
        return {
            "node_type": node_type,
            "broken": not derives(self._context, node_type, definition.node_type, written.at, "node", definition),
        }

    def _capability(self, assignment: Assignment, named: Scalar) -> dict[str, Any]:
        """The name of a capability of the target, or a capability type."""
        definition, name, module = assignment.definition, named.text, self._service.module
        if assignment.target is not None:
            holders = list(dict.fromkeys(each.type for each in nodes_of(assignment.target)))
        else:
            holders = list(filter(None, (assignment.node_type, definition.node_type)))
        known = {each: None for holder in holders for each in holder.body.capabilities}
        if name not in known and module.lookup("capability", name).type:
            wanted = self._context.refiner.refer("capability", named)
            fits = derives(self._context, wanted, definition.capability_type, named.at, "capability", definition)
            return {"capability_type": wanted} if fits else {"broken": True}
        if definition.capability_name not in (None, name):
            message = f"requirement '{definition.name}' names the capability '{definition.capability_name}', which cannot be changed"
            self._findings.add("illegal-refinement", named.at, message)
            return {"broken": True}
        if name not in known and assignment.target is None:
            known |= {each: None for holder in module.visible_types("node") for each in holder.body.capabilities}
        if name in known or module.failed_import:
            return {"capability_name": name}
        holder = f"'{assignment.target.name}'" if assignment.target else "any node type"
        message = f"'{name}' is neither a capability of {holder} nor a capability type"
        self._findings.unknown(
            "unknown-capability", named.at, message, name, JoinedNames(known, module.known_names["capability"])
        )
        return {"broken": True}
