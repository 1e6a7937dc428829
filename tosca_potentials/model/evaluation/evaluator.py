"""Evaluates the values and functions that read a service (TOSCA 2.0 §10.2.1, §10.4; 1.3 §4.4 to §4.8)."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import cast

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.diagnostics.wording import counted, cycle_text
from tosca_potentials.grammar.definitions import SignatureSyntax
from tosca_potentials.model.assigned_values import DEFERRED, NO_INPUTS, Definitions, Values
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
from tosca_potentials.model.templates.entities import Service
from tosca_potentials.model.types.refinement import Refiner
from tosca_potentials.source.tree import Node, Scalar
from tosca_potentials.values.data import (
    INVALID,
    NODE_INDEX,
    RELATIONSHIP_INDEX,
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
    is_secret,
    leaves,
)
from tosca_potentials.values.expressions import Call, Scope, evaluate, nested_value
from tosca_potentials.values.functions import QUERIES, warn_if_misspelt
from tosca_potentials.values.scalars import SCALAR_UNITS, Units
from tosca_potentials.values.schemas import ANY, EMPTY_MAP, SCHEMAS, Schema
from tosca_potentials.values.type_checking import as_tree, check_clause, check_value


@frozen(cache_hash=True, repr=False)
class _ValueKey:
    """Identifies one property, attribute or parameter of one subject."""

    subject: Subject
    values_id: int
    """Tells a node's properties from its attributes, and from those of its capabilities."""
    name: str

    def __str__(self) -> str:
        return f"{name_of(self.subject)}.{self.name}"

    def __reduce__(self) -> tuple[object, ...]:
        """An id means nothing in another process, so a pickled key is one that is never asked for."""
        return object, ()


@frozen(eq=False, repr=False)
class _LateCheck:
    """A validation clause that reads other values, and so waits until they all have theirs."""

    subject: Subject
    clause: Node
    value: Value
    written: Node
    label: str


class _ValueCycle(Exception):
    """Values depend on each other. The message names them."""


class Evaluator:
    """Evaluates the values of one service. It remembers its results, so a change of wiring needs a new one."""

    def __init__(self, service: Service, wiring: Wiring, findings: Findings, modules: Mapping[Source, Module]) -> None:
        self.service = service
        self.wiring = wiring
        self.findings = findings
        self.modules = modules
        self.memo = Memo()
        self._does_without_optional_inputs = True
        self.late_checks: list[_LateCheck] = []

    def module_of(self, node: Node) -> Module:
        """Returns the file that an expression is written in, whose names it uses."""
        return self.modules.get(node.at.source, self.service.module)

    def scope(
        self, subject: Subject, parameters: Definitions = NO_INPUTS, every_instance: bool = False
    ) -> ServiceScope:
        """Returns the scope in which SELF is `subject`.

        `parameters` are the inputs of a workflow. With `every_instance`, an attribute of a template is a list.
        """
        return ServiceScope(self, subject, parameters, every_instance)

    def scope_without_optional_inputs(self, subject: Subject) -> ServiceScope:
        """Returns a scope, with findings of its own, in which the optional inputs that are left out are unset."""
        scope = self.scope(subject)
        scope.findings = Findings()
        scope.optional_inputs_are_unset = True
        return scope

    def evaluate(self, node: Node, subject: Subject) -> Value:
        """Returns the value of an expression of no declared type."""
        return evaluate(node, self.scope(subject))

    def typed(self, node: Node, schema: Schema, subject: Subject, label: str) -> Value:
        """Returns the value of an expression in its declared type."""
        return check_value(node, schema, self.scope(subject), label)

    def keyname_value(self, node: Node, schema: Schema, subject: Subject, label: str) -> Value:
        """Does as `typed` for a keyname such as `count`, to which an optional input that is left out gives UNSET."""
        value = self.typed(node, schema, subject, label)
        if self.service.lacks_optional_input and self.waits_for_optional_input(value):
            without = self._without_optional_inputs(node, schema, subject, label)
            return value if is_invalid(without) else without
        return value

    def is_left_out(self, node: Node, subject: Subject) -> bool:
        """Whether an expression has no value because an optional input is left out. It then counts as not written."""
        if not isinstance(node, Call) or not self.service.lacks_optional_input:
            return False
        if self.pending_on_optional_input(node, subject) is None:
            return False
        # What is wrong in the expression is reported when it is evaluated in its own type.
        trial = Evaluator(self.service, self.wiring, Findings(), self.modules)
        return trial._without_optional_inputs(node, ANY, subject, "the value") is UNSET

    def pending_on_optional_input(self, node: Node, subject: Subject) -> Pending | None:
        """Returns an expression as pending, if it reads an optional input that is left out, be it through a property."""
        trial = Evaluator(self.service, self.wiring, Findings(), self.modules)
        trial._does_without_optional_inputs = False
        value = trial.evaluate(node, subject)
        return value if isinstance(value, Pending) and self.waits_for_optional_input(value) else None

    def read(self, subject: Subject, values: Values, name: str) -> Value:
        """Returns one of a set of values. One that was left for later is tried again, as more may be known now.

        `subject` is SELF, which for the values of a capability is its node.
        """
        value = values.resolved.get(name, UNSET)
        if not values.computed:
            return value
        if value is not DEFERRED:
            if name not in values.computed or not dependencies_of(value):
                return value
            if isinstance(subject, NodeAt) and subject.template.existing:
                # What an inventory states is final, but for the index of the instance.
                if subject.number is None or NODE_INDEX not in dependencies_of(value):
                    return value
                if subject.template.service is not self.service:
                    own = Evaluator(subject.template.service, Wiring(), Findings(), self.modules)
                    return own.read(subject, values, name)
        key = _ValueKey(subject, id(values), name)
        return self.memo.get(key, lambda: self._compute(subject, values, name), _value_in_cycle)

    def settle(self, subject: Subject, values: Values) -> None:
        """Evaluates the values of a set that read the service, and stores the results in the set."""
        for name in values.computed:
            value = self.read(subject, values, name)
            if value is UNSET:
                values.resolved.pop(name, None)
            else:
                values.resolved[name] = value

    def run_late_checks(self) -> None:
        """Tests the validation clauses that read other values."""
        while self.late_checks:
            check = self.late_checks.pop()
            check_clause(check.clause, check.value, check.written, check.label, self.scope(check.subject))

    def _compute(self, subject: Subject, values: Values, name: str) -> Value:
        """Evaluates an assignment. If it gives no value, the default applies."""
        definition, noun = values.definitions[name], values.definitions.noun
        expression = values.expression(name)
        label = values.label(name, label_of(subject)) if subject else f"{noun} '{name}'"
        assert expression is not None
        has_other_default = definition.default is not None and definition.default is not expression
        needs_value = definition.required and noun == "property"
        value = self.typed(expression, definition.schema, subject, label)
        if self._does_without_optional_inputs and self.waits_for_optional_input(value):
            without = self._without_optional_inputs(expression, definition.schema, subject, label)
            # Where nothing else can stand in, the input is needed after all, and the value goes on waiting for it.
            if not is_invalid(without) and (without is not UNSET or has_other_default or not needs_value):
                value = without
        if value is not UNSET:
            return value
        if definition.default is not None and has_other_default:
            return self.typed(definition.default, definition.schema, subject, label)
        if needs_value:
            message = f"property '{name}' of {label_of(subject)} is required, but the function gives no value"
            self.findings.add("missing-property", expression.at, message)
            return INVALID
        return UNSET

    def waits_for_optional_input(self, value: Value) -> bool:
        """Whether a value is pending for an input that has `required: false` and is left out."""
        inputs = self.service.inputs.definitions
        return any(
            dependency.kind is DependencyKind.INPUT
            and dependency.name in inputs
            and not inputs[dependency.name].required
            for dependency in dependencies_of(value)
        )

    def _without_optional_inputs(self, expression: Node, schema: Schema, subject: Subject, label: str) -> Value:
        """Evaluates an expression with the optional inputs that were left out as unset. INVALID if it needs them."""
        scope = self.scope_without_optional_inputs(subject)
        value = check_value(expression, schema, scope, label)
        return INVALID if scope.findings.has_mistakes else value


def _value_in_cycle(cycle: Sequence[object]) -> Value:
    """Gives the value that closes a cycle. Raises _ValueCycle, unless a plan can still break it by choosing a target."""
    value_keys = [key for key in cycle if isinstance(key, _ValueKey)]
    if len(value_keys) < len(cycle):
        return Pending(None, (Dependency(DependencyKind.CHOICE, str(value_keys[0])),))
    raise _ValueCycle(f"these values depend on each other: {cycle_text([str(key) for key in value_keys])}")


class ServiceScope(Scope):
    """Answers the functions that read a service, for one SELF."""

    __slots__ = (
        "evaluator",
        "every_instance",
        "optional_inputs_are_unset",
        "parameter_values",
        "parameters",
        "subject",
    )

    def __init__(self, evaluator: Evaluator, subject: Subject, parameters: Definitions, every_instance: bool) -> None:
        self.findings = evaluator.findings
        self.evaluator = evaluator
        self.subject = subject
        self.parameters = parameters
        self.parameter_values: Mapping[str, Value] = EMPTY_MAP
        """The values of the `parameters`, once their workflow runs."""
        self.every_instance = every_instance
        self.optional_inputs_are_unset = False
        """Otherwise, an input that was left out is waited for, even if it is optional."""

    def check_later(self, clause: Node, value: Value, node: Node, label: str) -> None:
        self.evaluator.late_checks.append(_LateCheck(self.subject, clause, value, node, label))

    def units_with(self, names: Collection[str], call: Call) -> Units | None:
        module = self.evaluator.module_of(call)
        visible = [data_type.shape.units for data_type in module.visible_types("data")]
        if module.document.dialect.is_legacy:
            visible += SCALAR_UNITS.values()
        fitting = [units for units in visible if units and all(map(units.standard_spelling, names))]
        if fitting and all(units.is_same_type(fitting[0]) for units in fitting):
            return max(fitting, key=lambda units: len(units.factors))
        return None

    def is_untyped_input(self, expression: Node) -> bool:
        match expression:
            case Call(name="get_input", arguments=[Scalar(text=name), *_]):
                definition = self.evaluator.service.inputs.definitions.get(name)
                return definition is not None and definition.schema.base == "any"
        return False

    def query(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        if is_invalid(arguments):
            return INVALID
        try:
            if call.name == "get_input":
                return self._input(call, arguments)
            if call.name == "node_index":
                return self._node_index(call)
            if call.name == "relationship_index":
                return self._relationship_index(call)
            if call.name == "get_nodes_of_type":
                return self._nodes_of_type(call, arguments)
            if call.name not in QUERIES:
                return self._custom_function(call, arguments)
            result = PathWalker(self.evaluator, call, self.every_instance).follow(self.subject, arguments)
        except PathError as error:
            self.findings.keep(error.finding)
            return INVALID
        except _ValueCycle as cycle:
            self.findings.add("cycle", call.at, str(cycle))
            return INVALID
        return _as_result_of(call, result.path, result.value, result.schema)

    def _input(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        """Evaluates `get_input`. The inputs of a workflow hide those of the service."""
        name, steps = arguments[0], arguments[1:]
        if isinstance(name, Pending):
            return _as_result_of(call, arguments, name, ANY)
        inputs = self.evaluator.service.inputs
        is_parameter = name in self.parameters
        definitions = self.parameters if is_parameter else inputs.definitions
        if not isinstance(name, str) or name not in definitions:
            message, known = f"there is no input {describe(name)}", JoinedNames(inputs.definitions, self.parameters)
            self.findings.unknown("unknown-input", call.at, message, describe(name).strip("'"), known)
            return INVALID
        value = self.parameter_values.get(name, UNSET) if is_parameter else self.evaluator.read(None, inputs, name)
        if value is UNSET and (definitions[name].required or not self.optional_inputs_are_unset):
            value = Pending(None, (Dependency(DependencyKind.INPUT, name),))
        value, schema = nested_value(value, steps, definitions[name].schema, call, self.findings)
        return _as_result_of(call, arguments if steps else name, value, schema)

    def _node_index(self, call: Call) -> Value:
        if not isinstance(self.subject, NodeAt | CapabilityAt | RelationshipAt):
            self.findings.add("invalid-function", call.at, "node_index has a meaning only inside a node template")
            return INVALID
        node = node_of(self.subject)
        if isinstance(node, NodeAt) and node.number is not None:
            return node.number
        return Pending(call_expression(call.name, ()), (NODE_INDEX,), SCHEMAS["integer"])

    def _relationship_index(self, call: Call) -> Value:
        if not isinstance(self.subject, RelationshipAt):
            message = "relationship_index has a meaning only inside a requirement or relationship"
            self.findings.add("invalid-function", call.at, message)
            return INVALID
        if self.subject.number is not None:
            return self.subject.number
        return Pending(call_expression(call.name, ()), (RELATIONSHIP_INDEX,), SCHEMAS["integer"])

    def _nodes_of_type(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        """Evaluates `get_nodes_of_type` (TOSCA 1.3 §4.7.1), which gives the names of instances."""
        unknown = Pending(call_expression(call.name, arguments), (Dependency(DependencyKind.FUNCTION, call.name),), ANY)
        if dependencies_of(arguments):
            return unknown
        type_name = Scalar(describe(arguments[0], 999).strip("'"), False, call.at, call.at)
        wanted = self.evaluator.module_of(call).resolve("node", type_name, self.findings)
        if wanted.mistake:
            raise PathError(wanted.mistake)
        templates = [template for template in self.evaluator.service.nodes.values() if template.type.is_a(wanted)]
        names: list[str] = []
        for template in templates:
            instances = self.evaluator.wiring.instances(template)
            if instances is None:
                return unknown
            names += [f"{template.name}_{instance.number}" for instance in instances]
        return tuple(names) if templates else unknown

    def _custom_function(self, call: Call, arguments: tuple[Value, ...]) -> Value:
        """Evaluates a call that only an orchestrator can answer. It needs no definition, but must fit one that it has."""
        name = call.name.partition("$")[0]
        signatures = self._signatures(name, call)
        schema = ANY
        if signatures:
            for module, signature in signatures:
                if self._fits(module, signature, call, arguments):
                    break
            else:
                message = f"{name} has no signature for {describe(arguments)}, of {counted(len(arguments), 'argument')}"
                self.findings.add("invalid-function", call.at, message)
                return INVALID
            if signature.result:
                schema = Refiner(module, Findings()).schema(signature.result, None, "the result")
        else:
            warn_if_misspelt(name, call.at, self.findings)
        implementation = self.evaluator.wiring.custom_function(name)
        if implementation is None:
            return Pending(call_expression(call.name, arguments), (Dependency(DependencyKind.FUNCTION, name),), schema)
        if dependencies := dependencies_of(arguments):
            return Pending(call_expression(call.name, arguments), dependencies, schema)
        if any(argument is UNSET for argument in arguments):
            return UNSET
        return self._custom_result(call, arguments, implementation(*arguments), schema)

    def _custom_result(self, call: Call, arguments: tuple[Value, ...], result: object, schema: Schema) -> Value:
        """Checks what the orchestrator's function has returned. Text that is made from a secret is one too."""
        label = f"the result of {call.name}"
        try:
            tree = as_tree(cast(Value, result), call.at)
        except TypeError:
            self.findings.add(
                "wrong-type", call.at, f"{label} must be made of strings, numbers, booleans, lists and maps"
            )
            return INVALID
        value = UNSET if result is None else check_value(tree, schema, self, label)
        if isinstance(value, str) and any(map(is_secret, leaves(arguments))):
            return Secret(value, call_expression(call.name, arguments))
        return value

    def _signatures(self, name: str, call: Call) -> list[tuple[Module, SignatureSyntax]]:
        """Returns the signatures that the call's file and the service define, each with the file that it is in."""
        service = self.evaluator.service
        definitions = [(service.module, service.functions.get(name))]
        if in_file := self.evaluator.module_of(call).function(name):
            definitions.insert(0, in_file)
            definer, _ = in_file
            self.findings.extend(definer.function_findings.get(name.rpartition(":")[2], ()))
        return [
            (module, signature) for module, function in definitions if function for signature in function.signatures
        ]

    def _fits(self, module: Module, signature: SignatureSyntax, call: Call, arguments: tuple[Value, ...]) -> bool:
        """Whether the arguments have the number and types of a signature. The last type of a variadic one repeats."""
        declared = [*signature.arguments, *signature.optional_arguments]
        if len(arguments) < len(signature.arguments) or (len(arguments) > len(declared) and not signature.variadic):
            return False
        if not declared:
            return True
        trial = Evaluator(self.evaluator.service, Wiring(), Findings(), self.evaluator.modules)
        for position, argument in enumerate(arguments):
            syntax = declared[min(position, len(declared) - 1)]
            schema = Refiner(module, Findings()).schema(syntax, None, "an argument")
            trial.typed(as_tree(argument, call.at), schema, self.subject, "an argument")
        # An undefined type is a mistake of the signature, and not of the call.
        return not any(finding.is_mistake and finding.code != "unknown-type" for finding in trial.findings)


def _as_result_of(call: Call, arguments: Value, value: Value, schema: Schema) -> Value:
    """Returns a value that a call has read. If it is secret or not known yet, this call becomes its expression.

    The expression that gave it in the first place may have another SELF, and may be long.
    """
    if type(value) is Secret and call.name != "get_input":
        return Secret(value, call_expression(call.name, arguments))
    dependencies = dependencies_of(value)
    if not dependencies:
        return value
    return INVALID if is_invalid(value) else Pending(call_expression(call.name, arguments), dependencies, schema)
