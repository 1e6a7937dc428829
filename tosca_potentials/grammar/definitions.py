"""The keynames of the definitions that types are made of."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from attrs import frozen

from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.clauses import read_constraints, read_requirement_filter, read_validation
from tosca_potentials.grammar.dialects import ALL, FROM_1_2, FROM_1_3, NEVER, V1, V2, between
from tosca_potentials.grammar.functions import function_name, read_value, read_values
from tosca_potentials.grammar.reader import Reader, Syntax, keyname
from tosca_potentials.grammar.shapes import (
    list_of,
    literal_of_type,
    map_of,
    quoted_scalar,
    read_anything,
    read_boolean,
    read_entries,
    read_integer,
    read_name,
    read_text,
)
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, expression_data
from tosca_potentials.values.schemas import EMPTY_MAP

Names = tuple[Scalar, ...]
read_names = list_of(read_name)

_STATUSES = ("supported", "unsupported", "experimental", "deprecated")
# Looking for a misspelt keyname loads a library, which a file with only these operations can do without.
_USUAL_OPERATIONS = {"create", "configure", "start", "delete"}


@frozen
class CountRange:
    """The `occurrences` or `count_range` of a requirement, capability or node template."""

    lower: int
    upper: int | None
    """None is UNBOUNDED."""

    def is_within(self, allowed: CountRange) -> bool:
        """Whether every number of this range is in the other."""
        if self.lower < allowed.lower:
            return False
        return allowed.upper is None or (self.upper is not None and self.upper <= allowed.upper)

    def __str__(self) -> str:
        return f"[{self.lower}, {'UNBOUNDED' if self.upper is None else self.upper}]"


def read_count_range(reader: Reader, node: Node, label: str) -> CountRange | None:
    """Reads a range of counts (TOSCA 1.3 §3.3.3). The texts of 1.x also write `occurrences` as one number."""
    if isinstance(node, Scalar) and node.kind == "integer":
        if label != "occurrences":
            reader.findings.add("single-for-list", node.at, f"'{label}' must be a range, and is read as exactly that")
        node = Seq([node, node], node.at, node.key_at)
    if isinstance(node, Seq) and len(node.items) == 2:
        first, second = node.items
        if isinstance(second, Scalar) and second.text in ("unbounded", "Unbounded"):
            reader.findings.add("loose-argument", second.at, f"'{second.text}' is read as UNBOUNDED")
            node = Seq([first, quoted_scalar("UNBOUNDED", second.at)], node.at, node.key_at)
    pair = literal_of_type("range", reader, node, label)
    if not isinstance(pair, tuple):
        return None
    lower, upper = pair
    if not isinstance(lower, int) or not isinstance(upper, int | str):
        return None
    if lower < 0:
        reader.findings.add("invalid-value", node.at, f"'{label}' cannot be negative")
        return None
    return CountRange(lower, upper if isinstance(upper, int) else None)


def _read_metadata(reader: Reader, node: Node, label: str) -> Mapping[str, Value] | None:
    """Reads `metadata`, which holds any data in 2.0 (§5.3.1), and only strings in 1.x (1.3 §3.6.2)."""
    entries = read_entries(reader, node, label)
    if entries is None:
        return None
    data: dict[str, Value] = {}
    for name, entry in entries.items():
        is_version = name == "template_version"
        # The texts of 1.x leave the version unquoted, and the OASIS suite for 1.0 any number.
        counts_as_string = isinstance(entry, Scalar) and (
            entry.kind == "string" or is_version or reader.dialect.number == "1.0"
        )
        if reader.legacy and not counts_as_string:
            message = f"metadata '{name}' must be a string, not {entry.noun}"
            reader.findings.add("non-string-metadata", entry.at, message)
        if isinstance(entry, Scalar) and not entry.is_null and (reader.legacy or is_version):
            data[name] = entry.text
        else:
            data[name] = expression_data(entry)
    return FrozenMap(data)


def _read_status(reader: Reader, node: Node, label: str) -> str | None:
    """Reads the `status` of a definition (TOSCA 1.3 §3.6.10.3), which has no effect."""
    status = read_text(reader, node, label)
    if reader.legacy and status is not None and status.lower() not in _STATUSES:
        reader.findings.unknown("loose-definition", node.at, f"there is no status '{status}'", status, _STATUSES)
    return status


class Described(Syntax):
    """The keynames that almost every entity has (TOSCA 2.0 §5.3, 1.3 §3.6.1 and §3.6.2)."""

    description: str | None = keyname(read_text)
    metadata: Mapping[str, Value] = keyname(_read_metadata, ALL, EMPTY_MAP)


def _read_type_name(reader: Reader, node: Node, label: str) -> Scalar | None:
    """Reads the name of a data type. In 1.x, that may be `null` with no quotes (TOSCA 1.3 §3.3.1)."""
    if reader.legacy and isinstance(node, Scalar) and node.text == "null":
        node = Scalar(node.text, False, node.at, node.key_at)
    return read_name(reader, node, label)


def _read_schema(reader: Reader, node: Node, label: str) -> SchemaSyntax | None:
    return SchemaSyntax.read(reader, node, label)


class Constrained(Described):
    """The keynames that schemas, property definitions and data types share."""

    constraints: tuple[Node, ...] = keyname(read_constraints, V1, ())
    validation: Node | None = keyname(read_validation, V2)
    key_schema: SchemaSyntax | None = keyname(_read_schema, FROM_1_3)
    entry_schema: SchemaSyntax | None = keyname(_read_schema)

    @property
    def clauses(self) -> tuple[Node, ...]:
        """Its constraints and its validation clause, as Boolean expressions."""
        return (*self.constraints, self.validation) if self.validation else self.constraints


class SchemaSyntax(Constrained):
    """A schema definition (TOSCA 2.0 §9.3, 1.3 §3.6.9)."""

    noun = "schema"
    short: ClassVar[str] = "type"
    type: Scalar | None = keyname(_read_type_name, nullable=True)
    refined_fields: Properties = EMPTY_MAP
    """A nested `properties`, with which some profiles refine the fields of a complex type."""

    def read_other(self, reader: Reader, name: str, node: Node) -> bool:
        if name != "properties" or not isinstance(node, Map):
            return False
        self.refined_fields = read_properties(reader, node, name) or EMPTY_MAP
        return True


class PropertySyntax(SchemaSyntax):
    """A property definition or refinement (TOSCA 2.0 §9.4, 1.3 §3.6.10). Its single-line form is a fixed value."""

    noun = "property definition"
    short = "value"
    required: bool | None = keyname(read_boolean)
    default: Node | None = keyname(read_value, nullable=True)
    value: Node | None = keyname(read_value, FROM_1_3, nullable=True)
    status: str | None = keyname(_read_status)
    external_schema: str | None = keyname(read_text, between("1.2", "1.3"))
    mapping: Node | None = None
    is_single_line = False

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        if isinstance(node.entries.get("type"), Scalar):
            return False
        nested = node.entries.get("properties")
        if isinstance(nested, Map) and all(isinstance(field, Map) for field in nested.entries.values()):
            return False  # It refines the fields of a complex type.
        if function_name(reader, node):
            return True
        return bool(node.entries) and cls.keynames.keys().isdisjoint(node.entries)

    def normalize(self, reader: Reader, label: str) -> None:
        self.is_single_line = not isinstance(self.written, Map) or self.is_short(reader, self.written)
        if not reader.dialect.refinement_rules:
            self._make_value_the_default()

    def _make_value_the_default(self) -> None:
        """Reads a `value` as one that an assignment may still replace."""
        if self.value:
            self.default, self.value = self.value, None


class AttributeSyntax(PropertySyntax):
    """An attribute definition (TOSCA 2.0 §9.6, 1.3 §3.6.12)."""

    noun = "attribute definition"
    required = keyname(read_boolean, NEVER)
    value = keyname(read_value, NEVER, nullable=True)

    def normalize(self, reader: Reader, label: str) -> None:
        super().normalize(reader, label)
        self._make_value_the_default()


class ParameterSyntax(PropertySyntax):
    """An input or output whose single-line form is its value (TOSCA 2.0 §9.8, 1.3 §3.6.14)."""

    noun = "parameter definition"
    value = keyname(read_value, nullable=True)
    mapping = keyname(read_anything, FROM_1_3)

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        if super().is_short(reader, node):
            return True
        # Parameters often hold maps, which may happen to have a key such as `description`.
        has_main_keyname = any(name in node.entries for name in ("type", "value", "default"))
        return not has_main_keyname and not node.entries.keys() <= cls.keynames.keys()

    def normalize(self, reader: Reader, label: str) -> None:
        super().normalize(reader, label)
        if self.value and self.mapping:
            reader.findings.add("conflicting-keynames", self.at, f"'{label}' has both a 'value' and a 'mapping'")
        if not reader.dialect.fixes_parameters:
            self._make_value_the_default()
        if self.mapping is not None:
            self.mapping = self._mapping_as_call(reader, self.mapping, label)

    def _mapping_as_call(self, reader: Reader, path: Node, label: str) -> Call | None:
        """Turns an attribute mapping (1.3 §3.6.15) into the call that reads the attribute, so that it can be checked."""
        if not isinstance(path, Seq):
            reader.wrong_shape(path, label, "a path to an attribute, such as [SELF, name]")
            return None
        spelling = "get_attribute" if reader.legacy else "$get_attribute"
        call = read_value(reader, Map({spelling: path}, path.at, self.at))
        return call if isinstance(call, Call) else None


class OutputSyntax(ParameterSyntax):
    """An output of an operation or workflow. Its single-line form is the attribute that it is stored in (1.3 §3.6.15)."""

    short = "mapping"


Properties = Mapping[str, PropertySyntax | None]
read_properties = map_of(PropertySyntax.read)
read_attributes = map_of(AttributeSyntax.read)
read_parameters = map_of(ParameterSyntax.read)


def _read_file(reader: Reader, node: Node, label: str) -> Node | None:
    """Reads the URI of an artifact, which a function may give."""
    if isinstance(node, Seq):
        reader.wrong_shape(node, label, "the name of one file")
        return None
    return read_value(reader, node)


def _read_artifact_version(reader: Reader, node: Node, label: str) -> str | None:
    """Reads the version of an artifact, which the example in TOSCA 1.3 §3.6.7.3 leaves unquoted."""
    return node.text if reader.legacy and isinstance(node, Scalar) else read_text(reader, node, label)


class ArtifactSyntax(Described):
    """An artifact definition (TOSCA 2.0 §12.2, 1.3 §3.6.7)."""

    noun = "artifact definition"
    short = "file"
    type: Scalar | None = keyname(read_name)
    file: Node | None = keyname(_read_file)
    repository: Scalar | None = keyname(read_name)
    deploy_path: Node | None = keyname(read_value, V1)
    artifact_version: str | None = keyname(_read_artifact_version, FROM_1_3, version=FROM_1_3)
    checksum: str | None = keyname(read_text, FROM_1_3)
    checksum_algorithm: str | None = keyname(read_text, FROM_1_3)
    properties: Mapping[str, Node] = keyname(read_values, FROM_1_3, EMPTY_MAP)

    def normalize(self, reader: Reader, label: str) -> None:
        if isinstance(self.written, Map) and self.file and self.type is None and "type" not in self.broken:
            reader.findings.add("loose-definition", self.at, f"artifact '{label}' needs a 'type'")
        if self.checksum and not self.checksum_algorithm:
            reader.findings.add("loose-definition", self.at_of("checksum"), "'checksum' needs a 'checksum_algorithm'")


class ImplementationSyntax(Described):
    """The implementation of an operation, notification, workflow or function (TOSCA 2.0 §11.8, 1.3 §3.6.16)."""

    noun = "implementation"
    short = "primary"
    primary: ArtifactSyntax | None = keyname(ArtifactSyntax.read)
    dependencies: tuple[ArtifactSyntax, ...] = keyname(list_of(ArtifactSyntax.read), ALL, ())
    timeout: int | None = keyname(read_integer, FROM_1_2)
    operation_host: str | None = keyname(read_text, between("1.1", "1.3"))


class OperationSyntax(Described):
    """An operation or notification definition (TOSCA 2.0 §11.4 and §11.6, 1.3 §3.6.17 and §3.6.19)."""

    noun = "operation"
    short = "implementation"
    may_be_empty = ALL
    implementation: ImplementationSyntax | None = keyname(ImplementationSyntax.read)
    inputs: Mapping[str, Any] = keyname(read_parameters, ALL, EMPTY_MAP)
    """Parameter definitions here, and values in the subclass for templates."""
    outputs: Properties = keyname(map_of(OutputSyntax.read), FROM_1_3, EMPTY_MAP)

    @classmethod
    def read(cls, reader: Reader, node: Node, label: str) -> Self | None:
        if isinstance(node, Seq) and not node.items:
            reader.findings.add("empty-keyname", node.at, f"operation '{label}' is an empty list; write {{}} instead")
            node = Map({}, node.at, node.key_at)
        return super().read(reader, node, label)

    def normalize(self, reader: Reader, label: str) -> None:
        if not reader.legacy:
            return
        for name, output in self.outputs.items():
            if output is None or not isinstance(output.mapping, Call):
                continue
            # A path that starts with SOURCE or TARGET has by now been given SELF too.
            start = output.mapping.arguments[0]
            if isinstance(start, Scalar) and start.text != "SELF":
                message = f"output '{name}' must be stored in SELF, SOURCE or TARGET; it is stored in '{start.text}'"
                reader.findings.add("loose-path", start.at, message)


class InterfaceSyntax(Described):
    """The keynames that interface types, definitions and assignments share (TOSCA 2.0 §11.1 to §11.3)."""

    noun = "interface definition"
    operation: ClassVar[type[OperationSyntax]] = OperationSyntax
    """The class that reads its operations."""
    may_be_empty = ALL
    inputs: Mapping[str, Any] = keyname(read_parameters, ALL, EMPTY_MAP)
    """Parameter definitions here, and values in the subclass for templates."""
    operations: Mapping[str, OperationSyntax | None] = keyname(map_of(OperationSyntax.read), FROM_1_3, EMPTY_MAP)
    notifications: Mapping[str, OperationSyntax | None] = keyname(map_of(OperationSyntax.read), FROM_1_3, EMPTY_MAP)
    inline_operations: Mapping[str, OperationSyntax | None] = EMPTY_MAP
    """The operations that stand among the keynames. `operations` has them too."""

    def read_other(self, reader: Reader, name: str, node: Node) -> bool:
        """Reads an operation that stands among the keynames, as all did before 1.3 (1.3 §3.6.20.3)."""
        if name not in _USUAL_OPERATIONS and len(name) > 4 and closest(name, self.keynames, edits=1):
            return False
        if not reader.legacy:
            reader.other_version(node.key_at, "an operation among the keynames", "a map 'operations'")
        self.inline_operations = {**self.inline_operations, name: self.operation.read(reader, node, name)}
        return True

    def normalize(self, reader: Reader, label: str) -> None:
        if not self.inline_operations:
            return
        if reader.dialect.number == "1.3" and (self.operations or self.notifications):
            name = next(iter(self.inline_operations))
            message = f"beside 'operations' or 'notifications', the operation '{name}' belongs under 'operations'"
            reader.findings.add("vendor-form", self.at_of(name), message)
        self.operations = {**self.inline_operations, **self.operations}


class InterfaceDefinitionSyntax(InterfaceSyntax):
    """An interface of a node, relationship or group type (TOSCA 2.0 §11.2, 1.3 §3.6.20)."""

    type: Scalar | None = keyname(read_name)


Interfaces = Mapping[str, InterfaceSyntax | None]
read_interfaces = map_of(InterfaceDefinitionSyntax.read)


def check_operation_hosts_of_node(reader: Reader, interfaces: Interfaces) -> None:
    """Reports each operation of a node that is to run at an end of a relationship (TOSCA 1.3 §3.6.16.1)."""
    for interface in filter(None, interfaces.values()):
        for operation in filter(None, interface.operations.values()):
            implementation = operation.implementation
            if implementation is not None and implementation.operation_host in ("SOURCE", "TARGET"):
                message = (
                    f"only a relationship has a {implementation.operation_host}; 'operation_host' is kept as it is"
                )
                reader.findings.add("vendor-form", implementation.at_of("operation_host"), message)


class CapabilitySyntax(Described):
    """A capability definition (TOSCA 2.0 §8.2, 1.3 §3.7.2)."""

    noun = "capability definition"
    short = "type"
    type: Scalar | None = keyname(read_name)
    properties: Properties = keyname(read_properties, ALL, EMPTY_MAP)
    attributes: Properties = keyname(read_attributes, ALL, EMPTY_MAP)
    valid_source_node_types: Names | None = keyname(read_names, V2, valid_source_types=V1)
    valid_relationship_types: Names | None = keyname(read_names, V2)
    occurrences: CountRange | None = keyname(read_count_range, V1)


class RelationshipSyntax(Described):
    """The `relationship` of a requirement definition (TOSCA 2.0 §8.4, 1.3 §3.7.3.1.1)."""

    noun = "relationship definition"
    short = "type"
    type: Scalar | None = keyname(read_name)
    properties: Properties = keyname(read_properties, V2, EMPTY_MAP)
    attributes: Properties = keyname(read_attributes, V2, EMPTY_MAP)
    interfaces: Interfaces = keyname(read_interfaces, ALL, EMPTY_MAP)


class RequirementSyntax(Described):
    """A requirement definition (TOSCA 2.0 §8.4, 1.3 §3.7.3)."""

    noun = "requirement definition"
    short = "capability"
    capability: Scalar | None = keyname(read_name)
    node: Scalar | None = keyname(read_name)
    relationship: RelationshipSyntax | None = keyname(RelationshipSyntax.read)
    node_filter: Node | None = keyname(read_requirement_filter)
    """The keynames of 1.3 leave this out, but its §3.7.3.5.1 allows it."""
    count_range: CountRange | None = keyname(read_count_range, V2, occurrences=V1)
    required: bool | None = keyname(read_boolean, NEVER, extension=True)

    def normalize(self, reader: Reader, label: str) -> None:
        if self.required is None:
            return
        if self.count_range:
            message = f"requirement '{label}' has both 'required' and a range; give one of them"
            reader.findings.add("conflicting-keynames", self.at_of("required"), message)
        self.count_range = CountRange(1 if self.required else 0, 1)


class SignatureSyntax(Described):
    """One signature of a function definition (TOSCA 2.0 §10.4)."""

    noun = "function signature"
    may_be_empty = ALL
    arguments: tuple[SchemaSyntax, ...] = keyname(list_of(SchemaSyntax.read), ALL, ())
    optional_arguments: tuple[SchemaSyntax, ...] = keyname(list_of(SchemaSyntax.read), ALL, ())
    variadic: bool = keyname(read_boolean, ALL, False)
    result: SchemaSyntax | None = keyname(SchemaSyntax.read)
    implementation: ImplementationSyntax | None = keyname(ImplementationSyntax.read)


class FunctionSyntax(Described):
    """A function definition (TOSCA 2.0 §10.4)."""

    noun = "function definition"
    signatures: tuple[SignatureSyntax, ...] = keyname(list_of(SignatureSyntax.read), ALL, (), required=True)

    def normalize(self, reader: Reader, label: str) -> None:
        if not self.signatures:
            self.report_missing(reader, label, "signatures")
