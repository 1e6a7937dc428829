"""The keynames of the definitions that types are made of."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar, NamedTuple, Self

from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.clauses import constraints, requirement_filter, validation
from tosca_potentials.grammar.dialects import ALL, FROM_1_2, FROM_1_3, NEVER, V1, V2, between
from tosca_potentials.grammar.functions import function_name, value, values, word
from tosca_potentials.grammar.reader import (
    Reader,
    Syntax,
    anything,
    boolean,
    entries_of,
    integer,
    key,
    list_of,
    literal_of,
    map_of,
    name,
    text,
)
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.values.data import FrozenMap, Value
from tosca_potentials.values.expressions import Call, expression_data
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.special_types import Version

Names = tuple[Scalar, ...]
names = list_of(name)


def version(reader: Reader, node: Node, label: str) -> Version | None:
    """The version of a type. The OASIS suite for 1.0 leaves it unquoted."""
    if reader.legacy and isinstance(node, Scalar):
        node = Scalar(node.text, False, node.at, node.key_at)
    return literal_of("version")(reader, node, label)


class CountRange(NamedTuple):
    lower: int
    upper: int | None
    """None is UNBOUNDED."""

    def __str__(self) -> str:
        return f"[{self.lower}, {'UNBOUNDED' if self.upper is None else self.upper}]"


def bounds(reader: Reader, node: Node, label: str) -> CountRange | None:
    if isinstance(node, Scalar) and node.kind == "integer":
        if label != "occurrences":
            reader.findings.add("single-for-list", node.at, f"'{label}' must be a range, and is read as exactly that")
        node = Seq([node, node], node.at, node.key_at)
    if (
        isinstance(node, Seq)
        and len(node.items) == 2
        and isinstance(last := node.items[1], Scalar)
        and last.text in ("unbounded", "Unbounded")
    ):
        reader.findings.add("loose-argument", last.at, f"'{last.text}' is read as UNBOUNDED")
        node = Seq([node.items[0], word("UNBOUNDED", last.at)], node.at, node.key_at)
    pair = literal_of("range")(reader, node, label)
    if pair is None or not all(isinstance(end, int | str) for end in pair):
        return None
    if pair[0] < 0:
        reader.findings.add("invalid-value", node.at, f"'{label}' cannot be negative")
        return None
    return CountRange(pair[0], None if pair[1] == "UNBOUNDED" else pair[1])


def metadata(reader: Reader, node: Node, label: str) -> Mapping[str, Value] | None:
    entries = entries_of(reader, node, label)
    if entries is None:
        return None
    data = {}
    for each, entry in entries.items():
        # 1.x has only strings here, but its texts leave the version unquoted, and the suite for 1.0 any number.
        is_excused = isinstance(entry, Scalar) and (
            entry.kind == "string" or each == "template_version" or reader.dialect.number == "1.0"
        )
        if reader.legacy and not is_excused:
            reader.findings.add(
                "non-string-metadata", entry.at, f"metadata '{each}' must be a string, not {entry.noun}"
            )
        is_text = isinstance(entry, Scalar) and not entry.is_null and (reader.legacy or each == "template_version")
        data[each] = entry.text if is_text and isinstance(entry, Scalar) else expression_data(entry)
    return FrozenMap(data)


class Described(Syntax):
    description: str | None = key(text)
    metadata: Mapping[str, Value] = key(metadata, ALL, EMPTY_MAP)


def _schema(reader: Reader, node: Node, label: str) -> SchemaSyntax | None:
    return SchemaSyntax.read(reader, node, label)


class Constrained(Described):
    """What schemas, property definitions and data types have in common."""

    constraints: tuple[Node, ...] = key(constraints, V1, ())
    validation: Node | None = key(validation, V2)
    key_schema: SchemaSyntax | None = key(_schema, FROM_1_3)
    entry_schema: SchemaSyntax | None = key(_schema)

    @property
    def clauses(self) -> tuple[Node, ...]:
        return (*self.constraints, self.validation) if self.validation else self.constraints


class SchemaSyntax(Constrained):
    noun = "schema"
    short: ClassVar[str] = "type"
    type: Scalar | None = key(name, nullable=True)
    refined_fields: Properties = EMPTY_MAP
    """A nested `properties`, with which some profiles refine the fields of a complex type."""

    def read_other(self, reader: Reader, name: str, node: Node) -> bool:
        if name != "properties" or not isinstance(node, Map):
            return False
        self.refined_fields = properties(reader, node, name) or EMPTY_MAP
        return True


class PropertySyntax(SchemaSyntax):
    noun = "property definition"
    short = "value"
    required: bool | None = key(boolean)
    default: Node | None = key(value, nullable=True)
    value: Node | None = key(value, FROM_1_3, nullable=True)
    status: str | None = key(text)
    external_schema: str | None = key(text, between("1.2", "1.3"))
    mapping: Node | None = None
    is_single_line = False

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        if "type" in node.entries and isinstance(node.entries["type"], Scalar):
            return False
        if isinstance(nested := node.entries.get("properties"), Map) and all(
            isinstance(each, Map) for each in nested.entries.values()
        ):
            return False  # Some vendors refine the fields of a complex type this way.
        return bool(function_name(reader, node)) or (
            bool(node.entries) and cls.keynames.keys().isdisjoint(node.entries)
        )

    def lower(self, reader: Reader, label: str) -> None:
        self.is_single_line = not isinstance(self.written, Map) or self.is_short(reader, self.written)
        if self.value and not reader.dialect.refinement_rules:
            self.default, self.value = self.value, None


class AttributeSyntax(PropertySyntax):
    noun = "attribute definition"
    required = key(boolean, NEVER)
    value = key(value, NEVER, nullable=True)

    def lower(self, reader: Reader, label: str) -> None:
        super().lower(reader, label)
        self.default, self.value = self.value or self.default, None


class ParameterSyntax(PropertySyntax):
    """An input or output whose single-line form is its value."""

    noun = "parameter definition"
    value = key(value, nullable=True)
    mapping = key(anything, FROM_1_3)

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        if super().is_short(reader, node):
            return True
        # Parameters often hold maps, which may happen to have a key such as `description`.
        return not ({"type", "value", "default"} & node.entries.keys() or node.entries.keys() <= cls.keynames.keys())

    def lower(self, reader: Reader, label: str) -> None:
        super().lower(reader, label)
        if self.value and self.mapping:
            reader.findings.add("conflicting-keynames", self.at, f"'{label}' has both a 'value' and a 'mapping'")
        if self.value and not reader.dialect.fixes_parameters:
            self.default, self.value = self.value, None
        if self.mapping is None:
            return
        if not isinstance(self.mapping, Seq):
            reader.wrong_shape(self.mapping, label, "a path to an attribute, such as [SELF, name]")
            self.mapping = None
            return
        spelling = "get_attribute" if reader.legacy else "$get_attribute"
        call = value(reader, Map({spelling: self.mapping}, self.mapping.at, self.at))
        self.mapping = call if isinstance(call, Call) else None


class OutputSyntax(ParameterSyntax):
    """An output of an operation or workflow, whose single-line form is the attribute that it is stored in."""

    short = "mapping"


Properties = Mapping[str, PropertySyntax | None]
properties = map_of(PropertySyntax.read)
attributes = map_of(AttributeSyntax.read)
parameters = map_of(ParameterSyntax.read)


class ArtifactSyntax(Described):
    noun = "artifact definition"
    short = "file"
    type: Scalar | None = key(name)
    file: Node | None = key(value)
    repository: Scalar | None = key(name)
    deploy_path: Node | None = key(value, V1)
    artifact_version: str | None = key(text, FROM_1_3, version=FROM_1_3)
    checksum: str | None = key(text, FROM_1_3)
    checksum_algorithm: str | None = key(text, FROM_1_3)
    properties: Mapping[str, Node] = key(values, FROM_1_3, EMPTY_MAP)

    def lower(self, reader: Reader, label: str) -> None:
        if isinstance(self.written, Map) and self.file and self.type is None and "type" not in self.broken:
            reader.findings.add("loose-definition", self.at, f"artifact '{label}' needs a 'type'")
        if self.checksum and not self.checksum_algorithm:
            reader.findings.add("loose-definition", self.at_of("checksum"), "'checksum' needs a 'checksum_algorithm'")


class ImplementationSyntax(Described):
    noun = "implementation"
    short = "primary"
    primary: ArtifactSyntax | None = key(ArtifactSyntax.read)
    dependencies: tuple[ArtifactSyntax, ...] = key(list_of(ArtifactSyntax.read), ALL, ())
    timeout: int | None = key(integer, FROM_1_2)
    operation_host: str | None = key(text, between("1.1", "1.3"))


class OperationSyntax(Described):
    noun = "operation"
    short = "implementation"
    may_be_empty = ALL
    implementation: ImplementationSyntax | None = key(ImplementationSyntax.read)
    inputs: Any = key(parameters, ALL, EMPTY_MAP)
    outputs: Properties = key(map_of(OutputSyntax.read), FROM_1_3, EMPTY_MAP)

    @classmethod
    def read(cls, reader: Reader, node: Node, label: str) -> Self | None:
        if isinstance(node, Seq) and not node.items:
            reader.findings.add("empty-keyname", node.at, f"operation '{label}' is an empty list; write {{}} instead")
            node = Map({}, node.at, node.key_at)
        return super().read(reader, node, label)


class InterfaceSyntax(Described):
    """In a type, `inputs` are parameter definitions; in a template they are values."""

    noun = "interface definition"
    operation: ClassVar[type[OperationSyntax]] = OperationSyntax
    may_be_empty = ALL
    inputs: Any = key(parameters, ALL, EMPTY_MAP)
    operations: Mapping[str, OperationSyntax | None] = key(map_of(OperationSyntax.read), FROM_1_3, EMPTY_MAP)
    notifications: Mapping[str, OperationSyntax | None] = key(map_of(OperationSyntax.read), FROM_1_3, EMPTY_MAP)
    inline_operations: Mapping[str, OperationSyntax | None] = EMPTY_MAP

    def read_other(self, reader: Reader, name: str, node: Node) -> bool:
        """Until 1.3, operations stand among the keynames."""
        if name not in _USUAL_OPERATIONS and len(name) > 4 and closest(name, self.keynames, 1):
            return False
        if not reader.legacy:
            reader.other_version(node.key_at, "an operation outside 'operations'")
        self.inline_operations = {**self.inline_operations, name: self.operation.read(reader, node, name)}
        return True

    def lower(self, reader: Reader, label: str) -> None:
        if self.inline_operations:
            self.operations = {**self.inline_operations, **self.operations}


# Looking for a misspelt keyname loads a library, which most files can do without.
_USUAL_OPERATIONS = {"create", "configure", "start", "delete"}


class InterfaceDefinitionSyntax(InterfaceSyntax):
    type: Scalar | None = key(name)


Interfaces = Mapping[str, InterfaceSyntax | None]
interfaces = map_of(InterfaceDefinitionSyntax.read)


class CapabilitySyntax(Described):
    noun = "capability definition"
    short = "type"
    type: Scalar | None = key(name)
    properties: Properties = key(properties, ALL, EMPTY_MAP)
    attributes: Properties = key(attributes, ALL, EMPTY_MAP)
    valid_source_node_types: Names | None = key(names, V2, valid_source_types=V1)
    valid_relationship_types: Names | None = key(names, V2)
    occurrences: CountRange | None = key(bounds, V1)


class RelationshipSyntax(Described):
    noun = "relationship definition"
    short = "type"
    type: Scalar | None = key(name)
    properties: Properties = key(properties, V2, EMPTY_MAP)
    attributes: Properties = key(attributes, V2, EMPTY_MAP)
    interfaces: Interfaces = key(interfaces, ALL, EMPTY_MAP)


class RequirementSyntax(Described):
    noun = "requirement definition"
    short = "capability"
    capability: Scalar | None = key(name)
    node: Scalar | None = key(name)
    relationship: RelationshipSyntax | None = key(RelationshipSyntax.read)
    node_filter: Node | None = key(requirement_filter, V2)
    count_range: CountRange | None = key(bounds, V2, occurrences=V1)
    required: bool | None = key(boolean, NEVER, extension=True)

    def lower(self, reader: Reader, label: str) -> None:
        if self.required is None:
            return
        if self.count_range:
            message = f"requirement '{label}' has both 'required' and a range; give one of them"
            reader.findings.add("conflicting-keynames", self.at_of("required"), message)
        self.count_range = CountRange(int(self.required), 1)


class SignatureSyntax(Described):
    noun = "function signature"
    may_be_empty = ALL
    arguments: tuple[SchemaSyntax, ...] = key(list_of(SchemaSyntax.read), ALL, ())
    optional_arguments: tuple[SchemaSyntax, ...] = key(list_of(SchemaSyntax.read), ALL, ())
    variadic: bool = key(boolean, ALL, False)
    result: SchemaSyntax | None = key(SchemaSyntax.read)
    implementation: ImplementationSyntax | None = key(ImplementationSyntax.read)


class FunctionSyntax(Described):
    noun = "function definition"
    signatures: tuple[SignatureSyntax, ...] = key(list_of(SignatureSyntax.read), ALL, (), required=True)

    def lower(self, reader: Reader, label: str) -> None:
        if not self.signatures:
            self.report_missing(reader, label, "signatures")
