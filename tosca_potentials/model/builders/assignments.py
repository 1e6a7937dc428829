"""Builds one requirement assignment, written or implicit (TOSCA 2.0 §8.5)."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import evolve

from tosca_potentials.diagnostics.spans import Span, where
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.grammar.templates import AssignmentSyntax
from tosca_potentials.model.builders.build_context import BuildContext, inventory_notes
from tosca_potentials.model.builders.counts import read_count
from tosca_potentials.model.builders.relationships import RelationshipBuilder, check_refinement
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import EVERY_TARGET, Assignment, NodeTemplate, nodes_of
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.model.types.definitions import RequirementDefinition, Type
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import Pending, Value, dependencies_of, describe, is_invalid
from tosca_potentials.values.expressions import calls_in
from tosca_potentials.values.schemas import SCHEMAS

_ENDS_OF_A_RELATIONSHIP = ("SOURCE", "TARGET")


class AssignmentBuilder:
    """Builds the assignments of one service. Call `check_target_indexes` once its counts are known."""

    def __init__(self, context: BuildContext, relationships: RelationshipBuilder) -> None:
        self._context = context
        self._findings = context.findings
        self._service = context.service
        self._relationships = relationships
        self._fixed_indexes: list[tuple[NodeTemplate, NodeTemplate, int, Span]] = []
        """The source, target, index and place of each assignment that names one instance of a template."""

    def implicit(self, node: NodeTemplate, definition: RequirementDefinition, count: int) -> Assignment:
        """Builds the assignment that a template gets without writing one. With a count of 0, it is optional.

        The caller keeps it with `bind_deferred`, or drops what it deferred.
        """
        return Assignment(
            definition,
            node.at,
            self._relationships.as_defined(definition),
            count=count or 1,
            optional=count == 0,
            implicit=True,
            broken=definition.mistake is not None,
        )

    def bind_deferred(self, node: NodeTemplate, assignment: Assignment) -> None:
        """Makes an assignment's relationship the SELF of the values that building it has deferred."""
        if self._context.has_deferred:
            self._context.bind_deferred(_subject(node, assignment))

    def written(self, node: NodeTemplate, definition: RequirementDefinition, syntax: AssignmentSyntax) -> Assignment:
        """Builds an assignment that is written in a template."""
        at = syntax.written.key_at
        relationship = self._relationships.as_assigned(definition, syntax.relationship, at)
        if definition.mistake:
            self._findings.keep(definition.mistake)
        is_broken = bool(syntax.broken or definition.mistake or relationship is None)
        if syntax.strays and self._context.report_misplaced(
            syntax, node_filter=("capabilities",), relationship=("type", "properties", "interfaces")
        ):
            is_broken = True
        # Most assignments just name a template, and are complete after this one step.
        assignment = Assignment(
            definition,
            at,
            relationship or self._relationships.as_defined(definition),
            self._service.nodes.get(syntax.node.text) if isinstance(syntax.node, Scalar) else None,
            filter=syntax.node_filter,
            allocation=syntax.allocation,
            index=syntax.index,
            directives=syntax.directives,
            broken=is_broken,
        )
        if syntax.allocation:
            assignment = self._without_left_out_allocations(node, assignment)
        if assignment.target is None and syntax.node is not None:
            assignment = self._with_target(node, assignment, syntax.node)
        if syntax.capability is not None and (is_broken or not assignment.broken):
            assignment = self._with_capability(assignment, syntax.capability)
        if syntax.count is not None:
            assignment = self._with_count(node, assignment, syntax.count)
        if syntax.optional is not None:
            assignment = self._with_optional(node, assignment, syntax.optional)
        if syntax.index is not None:
            assignment = self._with_index(node, assignment, syntax.index)
        if syntax.occurrences is not None or syntax.node_filter is not None:
            self._check_rules_of_1_x(assignment, syntax)
        self.bind_deferred(node, assignment)
        return assignment

    def _without_left_out_allocations(self, node: NodeTemplate, assignment: Assignment) -> Assignment:
        given = self._context.without_left_out(assignment.allocation, _subject(node, assignment))
        return assignment if len(given) == len(assignment.allocation) else evolve(assignment, allocation=given)

    def _check_rules_of_1_x(self, assignment: Assignment, syntax: AssignmentSyntax) -> None:
        """Reports the departures from TOSCA 1.3 §3.8.2: wider occurrences, and a filter on a named template."""
        definition, assigned = assignment.definition, syntax.occurrences
        if assigned and not evolve(assigned, lower=definition.count.lower).is_within(definition.count):
            message = f"the occurrences {assigned} of '{definition.name}' exceed its definition's {definition.count}"
            self._findings.add("loose-refinement", syntax.at_of("occurrences"), message)
        if (
            syntax.node_filter
            and isinstance(assignment.target, NodeTemplate)
            and self._service.module.dialect.is_legacy
        ):
            message = "in 1.x, a 'node_filter' goes only with a node type; it is applied to the named template"
            self._findings.add("vendor-form", syntax.at_of("node_filter"), message)

    def _with_target(self, node: NodeTemplate, assignment: Assignment, written: Node) -> Assignment:
        """Adds what `node` names: a template, else a node type, else a group. A function may give the name."""
        if isinstance(written, Scalar):
            name: Value = written.text
        else:
            name = self._evaluate(written, "string", "'node'", node, assignment)
            if self._context.evaluator.is_left_out(written, _subject(node, assignment)):
                return assignment
        if isinstance(name, Pending) and not is_invalid(name):
            return evolve(assignment, target_dependencies=dependencies_of(name))
        service = self._service
        if not isinstance(name, str):
            return evolve(assignment, broken=True)
        if name in service.nodes:
            return evolve(assignment, target=service.nodes[name])
        if name in service.broken:
            return evolve(assignment, broken=True)
        if service.module.lookup("node", name).type is not None:
            return self._with_node_type(assignment, Scalar(str(name), False, written.at, written.at))
        if name in service.groups:
            self._findings.add("extension", written.at, "a group as the target of a requirement is an extension")
            return evolve(assignment, target=service.groups[name])
        if not service.module.failed_import:
            self._findings.unknown(
                "unknown-node",
                written.at,
                f"there is no node template or node type {describe(name)}",
                describe(name, 999).strip("'"),
                JoinedNames(service.names, service.module.known_names["node"]),
                *inventory_notes(name, "pick it with a 'node_filter', or rank it with a Prefer policy"),
            )
        return evolve(assignment, broken=True)

    def _with_node_type(self, assignment: Assignment, name: Scalar) -> Assignment:
        definition = assignment.definition
        node_type = self._context.refiner.refer("node", name, uses=False)
        is_usable = check_refinement(self._context, definition, "node", definition.node_type, node_type, name.at)
        return evolve(assignment, node_type=node_type, broken=assignment.broken or not is_usable)

    def _with_capability(self, assignment: Assignment, written: Scalar) -> Assignment:
        """Adds what `capability` names: a capability of the target, or else a capability type."""
        definition, name, module = assignment.definition, written.text, self._service.module
        if assignment.target is not None:
            target_types = [node.type for node in nodes_of(assignment.target)]
        else:
            target_types = list(filter(None, (assignment.node_type, definition.node_type)))
        known_names = _capability_names(dict.fromkeys(target_types))
        if name not in known_names and module.lookup("capability", name).type:
            wanted = self._context.refiner.refer("capability", written)
            if check_refinement(
                self._context, definition, "capability", definition.capability_type, wanted, written.at
            ):
                return evolve(assignment, capability_type=wanted)
            return evolve(assignment, broken=True)
        if definition.capability_name not in (None, name):
            fixed = definition.capability_name
            message = f"requirement '{definition.name}' names the capability '{fixed}', which cannot be changed"
            self._findings.add("illegal-refinement", written.at, message)
            return evolve(assignment, broken=True)
        if name not in known_names and assignment.target is None:
            known_names |= _capability_names(module.visible_types("node"))
        if name in known_names or module.failed_import:
            return evolve(assignment, capability_name=name)
        holder = f"'{assignment.target.name}'" if assignment.target else "any node type"
        message = f"'{name}' is neither a capability of {holder} nor a capability type"
        all_names = JoinedNames(known_names, module.known_names["capability"])
        self._findings.unknown("unknown-capability", written.at, message, name, all_names)
        return evolve(assignment, broken=True)

    def _with_count(self, node: NodeTemplate, assignment: Assignment, written: Node) -> Assignment:
        if isinstance(written, Scalar) and written.text == "UNBOUNDED":
            self._findings.add("extension", written.at, "'count: UNBOUNDED' is an extension")
            if assignment.index is not None:
                message = "'count: UNBOUNDED' leads to every instance of the target, so it cannot name one by its index"
                self._findings.add("conflicting-keynames", written.at, message)
            return evolve(assignment, count=EVERY_TARGET)
        self._read_node_paths_from_source(written, assignment)
        if self._context.evaluator.is_left_out(written, _subject(node, assignment)):
            return assignment
        count = read_count(self._context, written, _subject(node, assignment))
        return evolve(assignment, count=count, count_expression=written)

    def _with_optional(self, node: NodeTemplate, assignment: Assignment, written: Node) -> Assignment:
        optional = self._evaluate(written, "boolean", "'optional'", node, assignment)
        if is_invalid(optional):
            return evolve(assignment, broken=True)
        if dependencies := dependencies_of(optional):
            return evolve(assignment, optional=True, target_dependencies=assignment.target_dependencies + dependencies)
        return evolve(assignment, optional=optional is True)

    def _evaluate(self, written: Node, type_name: str, label: str, node: NodeTemplate, assignment: Assignment) -> Value:
        self._read_node_paths_from_source(written, assignment)
        return self._context.evaluator.keyname_value(written, SCHEMAS[type_name], _subject(node, assignment), label)

    def _read_node_paths_from_source(self, expression: Node, assignment: Assignment) -> None:
        """Adds SOURCE to the paths that take SELF for the node. In an assignment, it is the relationship (§10.3)."""
        relationship = assignment.relationship
        own_names = JoinedNames(relationship.properties.definitions, relationship.attributes.definitions)
        for call in calls_in(expression):
            match call.name, call.arguments:
                case "get_property" | "get_attribute", [Scalar(text="SELF") as start, Scalar(text=step), *_]:
                    if step in _ENDS_OF_A_RELATIONSHIP or step in own_names:
                        continue
                    _, *steps = call.arguments
                    call.arguments = [start, Scalar("SOURCE", False, call.at, call.at), *steps]
                    if not self._context.dialect.is_legacy:
                        message = f"SELF is the relationship here, so '{step}' is read from its SOURCE"
                        self._findings.add("loose-path", call.at, message)

    def _with_index(self, node: NodeTemplate, assignment: Assignment, written: Node) -> Assignment:
        subject = _subject(node, assignment)
        if self._context.evaluator.is_left_out(written, subject):
            return evolve(assignment, index=None)
        index = self._context.evaluator.typed(written, SCHEMAS["integer"], subject, "the index of the target")
        if type(index) is not int:
            return assignment
        if index < 0:
            self._findings.add("invalid-value", written.at, "the index of the target cannot be negative")
        elif isinstance(assignment.target, NodeTemplate) and assignment.is_required:
            self._fixed_indexes.append((node, assignment.target, index, written.at))
        return assignment

    def check_target_indexes(self) -> None:
        """Reports each required assignment that names an instance which its target can never have (§8.5.2)."""
        counts = InstanceCounts()
        for source, target, index, at in self._fixed_indexes:
            count = counts.of(target)
            if count.upper is None or index < count.upper or counts.of(source).upper == 0:
                continue
            message = f"'{target.name}' has at most {counted(count.upper, 'instance')}, so none has the index {index}"
            notes = [f"the count is stated at {where(rule.at)}" for rule in count.rules]
            self._findings.add("invalid-value", at, message, *notes, "indexes start at 0")


def _subject(node: NodeTemplate, assignment: Assignment) -> RelationshipAt:
    """Returns what SELF is inside an assignment."""
    return RelationshipAt(NodeAt(node), assignment.relationship, assignment)


def _capability_names(node_types: Iterable[Type]) -> dict[str, None]:
    return {name: None for node_type in node_types for name in node_type.body.capabilities}
