"""Evaluates the values and functions that read a service, at design time or over a run-time topology."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.diagnostics.wording import counted, cycle_text
from tosca_potentials.grammar.definitions import SignatureSyntax
from tosca_potentials.model.evaluation.path_ends import PathError
from tosca_potentials.model.evaluation.paths import PathWalker
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    RelationshipAt,
    Subject,
    Wiring,
    label_of,
    name_of,
    node_of,
)
from tosca_potentials.model.memo import Memo
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.templates.assigned_values import DEFERRED, NO_INPUTS, Definitions, Values
from tosca_potentials.model.templates.entities import Service
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import (
    INVALID,
    UNSET,
    Dependency,
    DependencyKind,
    Pending,
    Secret,
    Value,
    call_expression,
    dependencies_of,
    describe,
    is_invalid,
)
from tosca_potentials.values.expressions import Call, Scope, dig, evaluate
from tosca_potentials.values.functions import QUERIES, misspelling
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema
from tosca_potentials.values.type_checking import as_tree, check_clause, check_value


class Slot(NamedTuple):
    """One value of one subject."""

    subject: Subject
    values_id: int
    name: str


class Evaluator:
    """Keeps what it has worked out, so a change of wiring needs a new one."""

    def __init__(self, service: Service, wiring: Wiring, findings: Findings, modules: Mapping[Source, Module]) -> None:
        self.service = service
        self.wiring = wiring
        self.findings = findings
        self.modules = modules
        self.memo = Memo()
        self.late_checks: list[tuple[Subject, Node, Value, Node, str]] = []

    def module_of(self, node: Node) -> Module:
        """The file whose names an expression uses."""
        return self.modules.get(node.at.source, self.service.module)

    def scope(
        self, subject: Subject, parameters: Definitions = NO_INPUTS, every_instance: bool = False
    ) -> ServiceScope:
        """`parameters` are a workflow's inputs. With `every_instance`, an attribute of a template is a list."""
        return ServiceScope(self, subject, parameters, every_instance)

    def evaluate(self, node: Node, subject: Subject) -> Value:
        return evaluate(node, self.scope(subject))

    def typed(self, node: Node, schema: Schema, subject: Subject, label: str) -> Value:
        return check_value(node, schema, self.scope(subject), label)

    def read(self, subject: Subject, values: Values, name: str) -> Value:
        """A value that was left as a stub is tried again, as this subject or wiring may know more.

        `subject` is SELF, which for the values of a capability is its node.
        """
        value = values.resolved.get(name, UNSET)
        if not values.computed or (
            value is not DEFERRED and (name not in values.computed or not dependencies_of(value))
        ):
            return value
        if isinstance(subject, NodeAt) and subject.template.existing and value is not DEFERRED:
            return value
        return self.memo.get(Slot(subject, id(values), name), lambda: self._compute(subject, values, name), self._cycle)

    def _compute(self, subject: Subject, values: Values, name: str) -> Value:
        node, definition, noun = values.expression(name), values.definitions[name], values.definitions.noun
        assert node is not None
        label = values.label(name, label_of(subject)) if subject else f"{noun} '{name}'"
        value = self.typed(node, definition.schema, subject, label)
        if value is UNSET and definition.default is not None and definition.default is not node:
            return self.typed(definition.default, definition.schema, subject, label)
        if value is UNSET and definition.required and noun == "property":
            self.findings.add(
                "missing-property", node.at, f"property '{name}' is required, but the function gives no value"
            )
            return INVALID
        return value

    def _cycle(self, keys: list[object]) -> Value:
        slots = [key for key in keys if isinstance(key, Slot)]
        if len(slots) < len(keys):
            # It passes through a choice of target, which a plan can still make.
            return Pending(None, (Dependency(DependencyKind.CHOICE, f"{name_of(slots[0].subject)}.{slots[0].name}"),))
        names = [f"{name_of(slot.subject)}.{slot.name}" for slot in slots]
        raise ValueCycle(f"these values depend on each other: {cycle_text(names)}")

    def settle(self, subject: Subject, values: Values) -> None:
        for name in values.computed:
            value = self.read(subject, values, name)
            if value is UNSET:
                values.resolved.pop(name, None)
            else:
                values.resolved[name] = value

    def run_late_checks(self) -> None:
        while self.late_checks:
            subject, clause, value, node, label = self.late_checks.pop()
            check_clause(clause, value, node, label, self.scope(subject))


class ValueCycle(Exception):
    pass


class ServiceScope(Scope):
    __slots__ = ("evaluator", "every_instance", "parameters", "subject")

    def __init__(self, evaluator: Evaluator, subject: Subject, parameters: Definitions, every_instance: bool) -> None:
        self.findings = evaluator.findings
        self.evaluator = evaluator
        self.subject = subject
        self.parameters = parameters
        self.every_instance = every_instance

    def check_later(self, clause: Node, value: Value, node: Node, label: str) -> None:
        self.evaluator.late_checks.append((self.subject, clause, value, node, label))

    def query(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        if is_invalid(arguments):
            return INVALID
        try:
            if call.name == "get_input":
                return self._input(call, arguments)
            if call.name in ("node_index", "relationship_index"):
                return self._index(call)
            if call.name == "get_nodes_of_type":
                return self._nodes_of_type(call, arguments)
            if call.name not in QUERIES:
                return self._custom(call, arguments)
            found = PathWalker(self.evaluator, call, self.every_instance).follow(self.subject, arguments)
        except PathError as failure:
            self.findings.keep(failure.finding)
            return INVALID
        except ValueCycle as cycle:
            self.findings.add("cycle", call.at, str(cycle))
            return INVALID
        return _as_result(found.value, call.name, found.path, found.schema)

    def _input(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        name, inputs = arguments[0], self.evaluator.service.inputs
        if type(name) is Pending:
            return _as_result(name, call.name, arguments, ANY)
        definitions = self.parameters if name in self.parameters else inputs.definitions
        if name not in definitions:
            known = JoinedNames(inputs.definitions, self.parameters)
            self.findings.unknown(
                "unknown-input", call.at, f"there is no input {describe(name)}", describe(name).strip("'"), known
            )
            return INVALID
        value = UNSET if definitions is self.parameters else self.evaluator.read(None, inputs, name)
        if value is UNSET:
            value = Pending(None, (Dependency(DependencyKind.INPUT, name),))
        value, schema = dig(value, arguments[1:], definitions[name].schema, call, self.findings)
        return _as_result(value, call.name, arguments if len(arguments) > 1 else name, schema)

    def _index(self, call: Call) -> Value:
        subject = self.subject
        if call.name == "node_index":
            subject = node_of(subject)
        fits = (
            isinstance(subject, RelationshipAt)
            if call.name == "relationship_index"
            else isinstance(self.subject, NodeAt | CapabilityAt | RelationshipAt)
        )
        if not fits:
            owner = "a node template" if call.name == "node_index" else "a requirement or relationship"
            self.findings.add("invalid-function", call.at, f"{call.name} has a meaning only inside {owner}")
            return INVALID
        if isinstance(subject, NodeAt | RelationshipAt) and subject.number is not None:
            return subject.number
        return Pending(
            call_expression(call.name, ()), (Dependency(DependencyKind.INDEX, call.name),), SCHEMAS["integer"]
        )

    def _nodes_of_type(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        name = Scalar(describe(arguments[0], 999).strip("'"), False, call.at, call.at)
        wanted = self.evaluator.module_of(call).resolve("node", name, self.findings)
        if wanted.mistake:
            raise PathError(wanted.mistake)
        templates = [node for node in self.evaluator.service.nodes.values() if node.type.is_a(wanted)]
        instances = [self.evaluator.wiring.instances(template) for template in templates]
        if None in instances or not templates:
            return Pending(
                call_expression(call.name, arguments), (Dependency(DependencyKind.FUNCTION, call.name),), ANY
            )
        return tuple(f"{node.template.name}_{node.number}" for listed in instances for node in listed or ())

    def _custom(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        """§10.4: a custom function needs no definition, but must fit one that it has."""
        module, service = self.evaluator.module_of(call), self.evaluator.service
        definitions = [module.function(call.name), (service.module, service.functions.get(call.name))]
        signatures = [
            (owner, each) for owner, function in filter(None, definitions) if function for each in function.signatures
        ]
        schema = ANY
        if signatures:
            fitting = next((pair for pair in signatures if _fits(*pair, call, arguments, self)), None)
            if fitting is None:
                message = (
                    f"{call.name} has no signature for {describe(arguments)}, of {counted(len(arguments), 'argument')}"
                )
                self.findings.add("invalid-function", call.at, message)
                return INVALID
            if fitting[1].result:
                schema = Refiner(fitting[0], Findings()).schema(fitting[1].result, None, "the result")
        elif complaint := misspelling(call.name):
            self.findings.add("unknown-function", call.at, complaint)
            return INVALID
        return Pending(call_expression(call.name, arguments), (Dependency(DependencyKind.FUNCTION, call.name),), schema)


def _fits(
    module: Module, signature: SignatureSyntax, call: Call, arguments: tuple[Value, ...], scope: ServiceScope
) -> bool:
    declared = [*signature.arguments, *signature.optional_arguments]
    if len(arguments) < len(signature.arguments) or (len(arguments) > len(declared) and not signature.variadic):
        return False
    findings = Findings()
    quiet = Evaluator(scope.evaluator.service, Wiring(), findings, scope.evaluator.modules)
    for position, argument in enumerate(arguments if declared else ()):
        schema = Refiner(module, Findings()).schema(declared[min(position, len(declared) - 1)], None, "an argument")
        quiet.typed(as_tree(argument, call.at), schema, scope.subject, "an argument")
    return not findings.has_mistakes


def _as_result(value: Value, function: str, arguments: Value, schema: Schema) -> Value:
    """What cannot be shown is spelt as this call: the expression behind it may have another SELF, and may be long."""
    if type(value) is Secret and function != "get_input":
        return Secret(value, call_expression(function, arguments))
    waits = dependencies_of(value)
    if not waits:
        return value
    return INVALID if is_invalid(value) else Pending(call_expression(function, arguments), waits, schema)
