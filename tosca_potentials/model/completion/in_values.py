"""Completes values: their fields, literals and units, functions, and the steps of paths (TOSCA 2.0 §10.3)."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from attrs import evolve

from tosca_potentials.grammar.clauses import CONSTRAINT_OPERATORS
from tosca_potentials.grammar.functions import function_spellings
from tosca_potentials.model.completion.record import Completion, definition_names, type_names, words
from tosca_potentials.model.completion.surroundings import Surroundings
from tosca_potentials.model.references.in_values import PATH_FUNCTIONS, PathPosition, ValueReferences
from tosca_potentials.model.references.record import References
from tosca_potentials.model.types.definitions import Body
from tosca_potentials.source.cursor import Cursor, TreePath, child
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.expressions import Call, is_current_value
from tosca_potentials.values.functions import FUNCTIONS, QUERIES
from tosca_potentials.values.schemas import ANY, SCHEMAS, Schema

_NUMBER = re.compile(r"[-+]?[0-9]*\.?[0-9]+")
_BOOLEAN_FUNCTIONS = {name for name, function in FUNCTIONS.items() if function.result == "boolean"}
_WITH_ONE_ARGUMENT = ("get_input", "get_nodes_of_type")


class ValueCompleter:
    """Completes inside one value. Each method takes a node, and the path from it to the cursor."""

    def __init__(self, cursor: Cursor, around: Surroundings) -> None:
        self._cursor = cursor
        self._around = around
        self._is_legacy = around.module.dialect.is_legacy
        self._functions = function_spellings(around.module.dialect)

    def value(self, node: Node | None, path: TreePath, schema: Schema = ANY) -> Iterator[Completion]:
        """Yields what may be written in a value or a condition."""
        if not path:
            yield from self._whole_value(schema)
            return
        step, inner = path[0], child(node, path[0])
        if isinstance(step, str) and step in self._functions:
            yield from self._argument(step.removeprefix("$"), inner, path[1:])
        elif isinstance(step, str) and step in schema.type.shape.fields:
            yield from self.value(inner, path[1:], schema.type.shape.fields[step].schema)
        else:
            yield from self.value(inner, path[1:], schema.entries)

    def constraints(self, node: Node | None, path: TreePath, schema: Schema) -> Iterator[Completion]:
        """Yields the operators of 1.x constraints, or what may be written as an operand."""
        node, path = without_index(node, path)
        if path:
            operand, rest = without_index(child(node, path[0]), path[1:])
            yield from self.value(operand, rest, schema)
        elif self._cursor.may_be_key:
            yield from self.keys(words(CONSTRAINT_OPERATORS, "keyname", "constraint"))

    def node_filter(self, node: Node | None, path: TreePath, candidate: PathPosition) -> Iterator[Completion]:
        """Yields what may be written in a filter. `candidate` is the node that one of 1.x tests."""
        if self._is_legacy:
            yield from self._filter_section(node, path, candidate.body, ("properties", "capabilities"))
        else:
            yield from self.value(node, path, SCHEMAS["boolean"])

    def _filter_section(
        self, node: Node | None, path: TreePath, body: Body, sections: Sequence[str]
    ) -> Iterator[Completion]:
        """Yields what may be written in a 1.x filter, or in its part for one capability. `sections` are the keynames there."""
        if not path:
            yield from self.keys(words(sections, "keyname"))
            return
        section = path[0]
        node, rest = without_index(child(node, section), path[1:])
        if section == "properties" and not rest:
            yield from self.list_keys(definition_names(body.properties))
        elif section == "properties":
            definition = body.properties.get(str(rest[0]))
            schema = definition.schema if definition else ANY
            if len(rest) == 1 and not self._cursor.may_be_key:
                yield from self._whole_value(schema)
            else:
                yield from self.constraints(child(node, rest[0]), rest[1:], schema)
        elif section == "capabilities" and not rest:
            yield from self.list_keys(capability_names(body))
        elif section == "capabilities":
            name = str(rest[0])
            capability_type = self._around.type_named("capability", name)
            inner = capability_type.body if capability_type else Body()
            if name in body.capabilities:
                inner = PathPosition.of_capability(body.capabilities[name]).body
            yield from self._filter_section(child(node, name), rest[1:], inner, ("properties",))

    def keys(self, names: Sequence[Completion]) -> Iterator[Completion]:
        """Yields those of the names that the cursor's map lacks, as keys."""
        cursor = self._cursor
        if cursor.may_be_key:
            present = set(cursor.other_keys)
            for name in names:
                if name.word not in present:
                    yield name if cursor.has_colon else evolve(name, separator=": " + name.separator)

    def list_keys(self, names: Sequence[Completion]) -> Iterator[Completion]:
        """Does as `keys` for a list of `name: value`, and adds the dash if that is not typed yet."""
        cursor = self._cursor
        if isinstance(cursor.path[-1], int):
            if not cursor.other_keys:
                yield from self.keys(names)
        elif cursor.other_keys or cursor.has_colon:
            yield from self.keys(names)
        else:
            yield from (evolve(key, opening="- ") for key in self.keys(names))

    def _whole_value(self, schema: Schema) -> Iterator[Completion]:
        cursor = self._cursor
        number = _NUMBER.match(cursor.text_before_word or cursor.word)
        if number or cursor.text_before_word:
            if number and schema.type.shape.units:
                typed = "" if cursor.text_before_word else f"{number[0]} "
                yield from (Completion(typed + unit, "unit") for unit in schema.type.shape.units.factors)
            return
        yield from self.keys(definition_names(schema.type.shape.fields))
        if cursor.may_be_value:
            yield from _valid_values(schema)
            yield from self._calls(schema, in_braces=True)
        elif not cursor.other_keys:
            yield from self._calls(schema, in_braces=False)

    def _calls(self, schema: Schema, in_braces: bool) -> Iterator[Completion]:
        """Yields each function, with the brackets for its arguments. Where a Boolean is wanted, the tests come first."""
        defined = [f"${name}" for name in self._defined_functions()]
        spellings = [*self._functions, *defined]
        if schema.base == "boolean":
            spellings.sort(key=lambda spelling: spelling.removeprefix("$") not in _BOOLEAN_FUNCTIONS)
        for spelling in spellings:
            # An editor would take the text `input` for a start of `get_input`, and replace it at the next line break.
            if in_braces and not spelling.startswith(self._cursor.word) and not self._cursor.word.startswith("$"):
                continue
            name, call = spelling.removeprefix("$"), Completion(spelling, "function", "function")
            if name in QUERIES and QUERIES[name].fewest == 0:
                if in_braces:
                    yield call
            elif self._cursor.has_colon:
                yield call
            else:
                separator, closing = (": ", "") if name in _WITH_ONE_ARGUMENT else (": [ ", " ]")
                if in_braces:
                    call, closing = evolve(call, opening="{ "), closing + " }"
                yield evolve(call, separator=separator, closing=closing)

    def _defined_functions(self) -> Iterator[str]:
        if self._around.service:
            yield from self._around.service.functions
        for module, qualifier in self._around.module.qualifiers.items():
            yield from (qualifier + name for name in module.document.syntax.functions)

    def _argument(self, function: str, arguments: Node | None, path: TreePath) -> Iterator[Completion]:
        """Yields what may be written among the arguments of a function."""
        earlier: list[Node] = []
        node = arguments
        if isinstance(arguments, Seq) and path and isinstance(index := path[0], int):
            earlier, node, path = arguments.items[:index], arguments.items[index], path[1:]
        if path or not self._cursor.may_be_value:
            yield from self.value(node, path)
        elif function == "get_input":
            yield from self._input_step(earlier)
        elif function == "get_nodes_of_type":
            yield from type_names(self._around.module, "node")
        elif function in PATH_FUNCTIONS:
            yield from self._path_step(function, earlier)
        elif function == "value":
            yield from definition_names(self._walker().fields(earlier, self._around.schema).type.shape.fields)
        else:
            yield from self._whole_value(self._schema_of_operand(earlier[0]) if earlier else ANY)

    def _schema_of_operand(self, operand: Node) -> Schema:
        """Returns the schema of what the first argument of a comparison reads, so that the second gets its units."""
        if isinstance(operand, Scalar) and operand.text == "$value":
            return self._around.schema
        if not isinstance(operand, Map):
            return ANY
        for key, steps in operand.entries.items():
            if key.removeprefix("$") in PATH_FUNCTIONS and isinstance(steps, Seq) and steps.items:
                start, rest = self._start(steps.items)
                return self._walker().steps(rest, start, "get_attribute").schema or ANY
        return ANY

    def _input_step(self, earlier: Sequence[Node]) -> Iterator[Completion]:
        service = self._around.service
        inputs = service.inputs.definitions if service else None
        if not earlier:
            of_workflow = child(self._around.workflow, "inputs")
            if isinstance(of_workflow, Map):
                yield from words(of_workflow.entries, "property", "input of the workflow")
            yield from definition_names(inputs or {}, "input")
        elif inputs and isinstance(name := earlier[0], Scalar) and name.text in inputs:
            schema = self._walker().fields(earlier[1:], inputs[name.text].schema)
            yield from definition_names(schema.type.shape.fields)

    def _path_step(self, function: str, earlier: Sequence[Node]) -> Iterator[Completion]:
        if not earlier:
            yield from self._path_starts()
            return
        start, steps = self._start(earlier)
        reached = self._walker().steps(steps, start, function, goes_on=True)
        position, body = reached.position, reached.position.body
        if reached.schema is not None:
            yield from definition_names(reached.schema.type.shape.fields)
        elif reached.keyword == "RELATIONSHIP":
            yield from requirement_names(body)
        elif reached.keyword == "CAPABILITY" and body.capabilities:
            yield from capability_names(body)
        elif function == "get_artifact":
            artifacts = {**body.artifacts, **(position.template.artifacts if position.template else {})}
            yield from words(artifacts, "member", "artifact")
        else:
            yield from self._readable_names(position, function)
            yield from self._ways_on(position)

    def _path_starts(self) -> Iterator[Completion]:
        around = self._around
        if around.position != PathPosition():
            yield Completion("SELF", "keyname")
            if self._is_legacy:
                yield from words(("SOURCE", "TARGET") if around.position.source else ("HOST",), "keyname")
        yield from template_names(around)
        if around.service:
            yield from words(around.service.relationship_templates, "template", "relationship template")

    def _readable_names(self, position: PathPosition, function: str) -> Iterator[Completion]:
        holders = [position]
        if self._is_legacy:
            # After the name of a requirement, a name may be that of the target or of its capability.
            holders += filter(None, (position.capability, position.target))
        for holder in holders:
            if function == "get_attribute":
                yield from definition_names(holder.body.attributes, "attribute")
            yield from definition_names(holder.body.properties)

    def _ways_on(self, position: PathPosition) -> Iterator[Completion]:
        """Yields the steps that lead from a node or relationship to another holder of values."""
        body = position.body
        if self._is_legacy:
            yield from capability_names(body)
            yield from requirement_names(body)
        elif position.source:
            yield from words(("TARGET", "SOURCE", "CAPABILITY"), "keyname")
        else:
            if body.capabilities:
                yield Completion("CAPABILITY", "keyname")
            if body.requirements:
                yield Completion("RELATIONSHIP", "keyname")

    def _start(self, steps: Sequence[Node]) -> tuple[PathPosition, Sequence[Node]]:
        """Returns where a path starts, and its steps from there."""
        first, position = steps[0], self._around.position
        if not isinstance(first, Scalar):
            return PathPosition(), steps[1:]
        if first.text == "SELF" and self._is_legacy and position.source and not position.body.properties:
            # In the filter of a 1.x requirement, SELF is the node that has it.
            return position.source, steps[1:]
        if first.text in ("SELF", "SOURCE", "TARGET", "HOST"):
            return position, steps
        return self._walker().position_of(first.text), steps[1:]

    def _walker(self) -> ValueReferences:
        """Returns the follower of paths that finds references. Those that it records here are not needed."""
        module = self._around.module
        return ValueReferences(References(module.document.source), module, self._around.service)


def without_index(node: Node | None, path: TreePath) -> tuple[Node | None, TreePath]:
    """Steps into the item of a list, if that is what the path starts with."""
    if path and isinstance(path[0], int):
        return child(node, path[0]), path[1:]
    return node, path


def capability_names(body: Body) -> list[Completion]:
    return [Completion(name, "member", capability.type.name) for name, capability in body.capabilities.items()]


def requirement_names(body: Body) -> list[Completion]:
    """Returns the requirements of a type. Those that need a target come first."""
    names = []
    for definition in sorted(body.requirements.values(), key=lambda definition: definition.count.lower == 0):
        wanted = definition.node_type or definition.capability_type
        detail = f"requirement for {wanted.name}" if wanted else "requirement"
        names.append(Completion(definition.name, "member", detail))
    return names


def template_names(around: Surroundings) -> list[Completion]:
    nodes = around.service.nodes if around.service else {}
    return [Completion(name, "template", around.module.name_of(node.type)) for name, node in nodes.items()]


def _valid_values(schema: Schema) -> list[Completion]:
    """Returns the values of a boolean, or those that a clause lists."""
    for clause in reversed(schema.all_clauses):
        if isinstance(clause, Call) and clause.name == "valid_values":
            subject, listed = clause.arguments
            if is_current_value(subject) and isinstance(listed, Seq):
                return [_valid_value(item) for item in listed.items if isinstance(item, Scalar)]
    return words(("true", "false"), "value") if schema.base == "boolean" else []


def _valid_value(value: Scalar) -> Completion:
    without_quotes = Scalar(value.text, True, value.at, value.at)
    return Completion(value.text, "value", is_text=without_quotes.kind != value.kind)
