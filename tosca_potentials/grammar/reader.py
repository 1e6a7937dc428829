"""The engine that reads any entity from its declared keynames, and the readers of plain shapes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.dialects import ALL, Dialect, Versions
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, kind_of
from tosca_potentials.values.data import Pending
from tosca_potentials.values.expressions import Scope
from tosca_potentials.values.schemas import EMPTY_MAP, SCHEMAS
from tosca_potentials.values.type_checking import check_value

T = TypeVar("T")
Read = Callable[["Reader", Node, str], T | None]
"""Reads a node, which the string names in messages. None means that a mistake was reported."""

_HYPHENATED = {"external-schema": "external_schema"}
_MEANINGLESS = ("description", "metadata", "status")


class Reader:
    def __init__(self, dialect: Dialect, findings: Findings) -> None:
        self.dialect = dialect
        self.legacy = dialect.is_legacy
        self.findings = findings

    def wrong_shape(self, node: Node, label: str, wanted: str) -> None:
        at = node.key_at if node.is_null else node.at
        self.findings.add("wrong-shape", at, f"'{label}' must be {wanted}, but is {node.noun}")

    def other_version(self, at: Span, what: str, code: str = "keyname-of-other-version") -> None:
        self.findings.add(
            code, at, f"{what} is not part of TOSCA {self.dialect.number}, and is read as in other versions"
        )


class Keyname(NamedTuple):
    field: str
    read: Read[Any]
    versions: Versions
    default: Any = None
    required: bool = False
    extension: bool = False
    nullable: bool = False
    synonyms: Mapping[str, Versions] = EMPTY_MAP


def key(
    read: Read[Any],
    versions: Versions = ALL,
    default: Any = None,
    *,
    required: bool = False,
    extension: bool = False,
    nullable: bool = False,
    **synonyms: Versions,
) -> Any:
    """Declares a keyname. In other versions it is a departure, or an `extension`. Synonyms are its other spellings."""
    return Keyname("", read, versions, default, required, extension, nullable, synonyms)


class Syntax:
    """An entity as one file writes it. Absent keynames keep their defaults, which live in the class."""

    noun: ClassVar[str]
    short: ClassVar[str | None] = None
    """The keyname that the single-line form gives."""
    may_be_empty: ClassVar[Versions] = frozenset()
    keynames: ClassVar[dict[str, Keyname]] = {}
    mandatory: ClassVar[tuple[str, ...]] = ()

    written: Node
    broken: frozenset[str] = frozenset()
    """Fields that are there but could not be read, so that their absence is not reported too."""

    strays: tuple[str, ...] = ()
    """Keys that are ignored as a vendor's."""

    def __init_subclass__(cls) -> None:
        cls.keynames = dict(cls.keynames)
        for field, declared in list(vars(cls).items()):
            if isinstance(declared, Keyname):
                setattr(cls, field, declared.default)
                for spelling, versions in {field: declared.versions, **declared.synonyms}.items():
                    cls.keynames[spelling] = declared._replace(field=field, versions=versions)
        cls.mandatory = tuple(name for name, each in cls.keynames.items() if each.required and name == each.field)

    @property
    def at(self) -> Span:
        return self.written.key_at

    def at_of(self, *spellings: str) -> Span:
        """Where one of these keynames is written, or else the entity."""
        entries = self.written.entries if isinstance(self.written, Map) else EMPTY_MAP
        return next((entries[name].key_at for name in spellings if name in entries), self.at)

    @classmethod
    def read(cls, reader: Reader, node: Node, label: str) -> Self | None:
        entity = cls()
        entity.written = node
        if isinstance(node, Map) and not cls.is_short(reader, node):
            entity._read_keynames(reader, node.entries, label)
        elif node.is_null and not cls.mandatory:
            if reader.dialect.number not in cls.may_be_empty:
                reader.findings.add("empty-keyname", node.key_at, f"'{label}' is empty; write {{}} if that is meant")
        elif cls.short is None:
            reader.wrong_shape(node, label, f"a map with the keynames of {_a(cls.noun)}")
            return None
        elif (value := cls.keynames[cls.short].read(reader, node, label)) is None:
            return None
        else:
            setattr(entity, cls.keynames[cls.short].field, value)
        entity.lower(reader, label)
        return entity

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        """Whether a map is the value of the single-line form, and not keynames."""
        return False

    def lower(self, reader: Reader, label: str) -> None:
        """Checks keynames against each other, and turns one version's forms into the common one."""

    def read_other(self, reader: Reader, name: str, node: Node) -> bool:
        """Takes a key that is not a keyname, if this entity has a use for it."""
        return False

    def _read_keynames(self, reader: Reader, entries: Mapping[str, Node], label: str) -> None:
        fields = self.__dict__
        number = reader.dialect.number
        for name, node in entries.items():
            keyname = self.keynames.get(name) or self.keynames.get(_HYPHENATED.get(name, ""))
            if keyname is None:
                if not self.read_other(reader, name, node):
                    self._unknown(reader, name, node, entries)
                continue
            if type(node) is Scalar and node.is_null and not keyname.nullable and not keyname.required:
                reader.findings.add("empty-keyname", node.key_at, f"'{name}' is empty, and is read as left out")
                continue
            if number not in keyname.versions:
                if keyname.extension:
                    reader.findings.add("extension", node.key_at, f"'{name}' here is an extension of TOSCA {number}")
                else:
                    reader.other_version(node.key_at, f"'{name}' in {_a(self.noun)}")
            if keyname.field in fields:
                reader.findings.add("conflicting-keynames", node.key_at, f"'{name}' is given twice, under two names")
            elif (value := keyname.read(reader, node, name)) is None:
                self.broken |= {keyname.field}
            else:
                fields[keyname.field] = value
        for field in self.mandatory:
            if field not in fields:
                self.report_missing(reader, label, field)

    def report_missing(self, reader: Reader, label: str, field: str, spelling: str | None = None) -> None:
        if field not in self.broken:
            reader.findings.add("missing-keyname", self.at, f"{self.noun} '{label}' needs '{spelling or field}'")
            self.broken |= {field}

    def _unknown(self, reader: Reader, name: str, node: Node, entries: Mapping[str, Node]) -> None:
        absent = [known for known in self.keynames if known not in entries]
        meant = closest(name, absent, 1 if len(name) < 8 else 2)
        message = f"{_a(self.noun)} has no keyname '{name}'"
        if meant is None:
            self.strays += (name,)
            reader.findings.add("vendor-keyname", node.key_at, f"{message}; it is ignored")
        elif meant in _MEANINGLESS:
            reader.findings.misspelt("vendor-keyname", node.key_at, message, name, meant)
        else:
            reader.findings.misspelt("misspelt-keyname", node.key_at, message, name, meant)
            # Read as meant, so that the slip does not cause further errors.
            keyname = self.keynames[meant]
            value = keyname.read(Reader(reader.dialect, Findings()), node, meant)
            if value is None:
                self.broken |= {keyname.field}
            else:
                self.__dict__.setdefault(keyname.field, value)


def _a(noun: str) -> str:
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def anything(reader: Reader, node: Node, label: str) -> Node:
    return node


def name(reader: Reader, node: Node, label: str) -> Scalar | None:
    """The name of something defined elsewhere, which keeps its position for the look-up to report."""
    if not isinstance(node, Scalar) or not node.text or node.is_null:
        reader.findings.add("wrong-shape", node.key_at, f"'{label}' must be a name, but is {_emptiness(node)}")
        return None
    return node


def _emptiness(node: Node) -> str:
    return "empty" if isinstance(node, Scalar) else node.noun


def literal_of(base: str) -> Read[Any]:
    def read(reader: Reader, node: Node, label: str) -> Any:
        value = check_value(node, SCHEMAS[base], Scope(reader.findings), f"'{label}'")
        return None if isinstance(value, Pending) else value

    return read


_string = literal_of("string")
boolean: Read[bool] = literal_of("boolean")
integer: Read[int] = literal_of("integer")


def text(reader: Reader, node: Node, label: str) -> str | None:
    return node.text if type(node) is Scalar and node.kind == "string" else _string(reader, node, label)


def list_of(read: Read[T], single: bool = False) -> Read[tuple[T, ...]]:
    """`single` is for the keynames where the standard itself writes one item without a list."""

    def read_list(reader: Reader, node: Node, label: str) -> tuple[T, ...] | None:
        if isinstance(node, Seq):
            return tuple([value for item in node.items if (value := read(reader, item, label)) is not None])
        if not isinstance(node, Scalar) or node.is_null:
            reader.wrong_shape(node, label, "a list")
            return None
        if not single:
            reader.findings.add("single-for-list", node.at, f"'{label}' must be a list, and is read as a list of one")
        return read_list(reader, Seq([node], node.at, node.key_at), label)

    return read_list


def _pairs(reader: Reader, node: Seq, label: str) -> list[tuple[str, Node]]:
    pairs: list[tuple[str, Node]] = []
    for item in node.items:
        if isinstance(item, Map) and len(item.entries) == 1:
            pairs += item.entries.items()
        elif isinstance(item, Map) and item.entries:
            second = list(item.entries.values())[1]
            message = (
                f"each entry of '{label}' must have one name; check the indentation, or start a new entry with '-'"
            )
            reader.findings.add("wrong-shape", second.key_at, message)
        else:
            reader.findings.add("wrong-shape", item.at, f"each entry of '{label}' must be 'name: ...', not {item.noun}")
    return pairs


def entries_of(reader: Reader, node: Node, label: str) -> Mapping[str, Node] | None:
    """A map's entries, unread."""
    if isinstance(node, Map):
        return node.entries
    if not isinstance(node, Seq) or not all(isinstance(item, Map) and len(item.entries) == 1 for item in node.items):
        reader.wrong_shape(node, label, "a map")
        return None
    reader.findings.add("list-for-map", node.at, f"'{label}' must be a map, not a list")
    entries: dict[str, Node] = {}
    for entry_name, entry in _pairs(reader, node, label):
        if entries.setdefault(entry_name, entry) is not entry:
            reader.findings.add("duplicate-name", entry.key_at, f"'{entry_name}' is given twice in '{label}'")
    return entries


def names_of(reader: Reader, node: Node, label: str) -> Mapping[str, Node] | None:
    """A map's entries, unread, where the keys name what the entries define."""
    entries = entries_of(reader, node, label)
    quoted = (node.odd_keys if isinstance(node, Map) else None) or EMPTY_MAP
    for entry_name, entry in (entries or EMPTY_MAP).items():
        if not entry_name:
            reader.findings.add("wrong-shape", entry.key_at, f"a name in '{label}' is empty")
        elif entry_name[0] in "0123456789" and entry_name not in quoted and kind_of(entry_name) != "string":
            reader.findings.add("non-string-name", entry.key_at, f"the name {entry_name} is a number; put it in quotes")
    return entries


def map_of(read: Read[T]) -> Read[dict[str, T | None]]:
    """An entry that cannot be read stays, as None, so that references to it are not reported as well."""

    def read_map(reader: Reader, node: Node, label: str) -> dict[str, T | None] | None:
        entries = names_of(reader, node, label)
        return None if entries is None else {each: read(reader, entry, each) for each, entry in entries.items()}

    return read_map


def named_list_of(read: Read[T], map_in: Versions = frozenset()) -> Read[list[tuple[str, T | None]]]:
    """A list of `name: value`, where names may repeat. In the versions `map_in`, a map is standard too."""

    def read_list(reader: Reader, node: Node, label: str) -> list[tuple[str, T | None]] | None:
        if isinstance(node, Seq):
            pairs = _pairs(reader, node, label)
        elif isinstance(node, Map):
            if reader.dialect.number not in map_in:
                reader.findings.add("map-for-list", node.at, f"'{label}' must be a list, not a map")
            pairs = list(node.entries.items())
        else:
            reader.wrong_shape(node, label, "a list")
            return None
        return [(each, read(reader, entry, each)) for each, entry in pairs]

    return read_list
