"""Reads any TOSCA entity from the keynames that its class declares."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeVar

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.dialects import ALL, NEVER, Dialect, Versions
from tosca_potentials.source.tree import Map, Node, Scalar
from tosca_potentials.values.schemas import EMPTY_MAP

T = TypeVar("T")
Read = Callable[["Reader", Node, str], T | None]
"""Reads a node, which the string names in messages. It returns None after reporting a mistake."""

_HYPHENATED = {"external-schema": "external_schema"}
_WITHOUT_EFFECT = ("description", "metadata", "status")
_COUNTERPARTS = {
    "constraints": "validation",
    "validation": "constraints",
    "occurrences": "count",
    "precondition": "preconditions",
    "preconditions": "precondition",
}
"""Keynames that do the same job in different versions, but with another grammar."""


def _defines_no_function(name: str) -> bool:
    return False


class Reader:
    """What reading needs to know of a file, and where its findings go."""

    def __init__(
        self, dialect: Dialect, findings: Findings, defines_function: Callable[[str], object] = _defines_no_function
    ) -> None:
        self.dialect = dialect
        self.legacy = dialect.is_legacy
        self.findings = findings
        self.defines_function = defines_function
        """Says whether the file, or one that it imports, defines a function of that name."""

    def wrong_shape(self, node: Node, label: str, wanted: str) -> None:
        """Reports that a node is not the list, map or name that it must be."""
        at = node.key_at if node.is_null else node.at
        self.findings.add("wrong-shape", at, f"'{label}' must be {wanted}, but is {node.noun}")

    def other_version(self, at: Span, what: str, instead: str | None, code: str = "keyname-of-other-version") -> None:
        """Reports a form that belongs to another version. `instead` is what this version has for it, if anything."""
        message = f"{what} is not part of TOSCA {self.dialect.number}"
        if instead is None:
            self.findings.add(code, at, f"{message}, and is read as in other versions")
        else:
            self.findings.add(code, at, f"{message}, which has {instead} instead")


@frozen(eq=False, repr=False)
class Keyname:
    """How one keyname of an entity is read. `keyname` explains the fields."""

    field: str
    """The attribute that gets its value."""
    read: Read[Any]
    versions: Versions
    default: object
    required: bool
    extension: bool
    nullable: bool
    synonyms: Mapping[str, Versions]


def keyname(
    read: Read[Any],
    versions: Versions = ALL,
    default: object = None,
    *,
    required: bool = False,
    extension: bool = False,
    nullable: bool = False,
    **synonyms: Versions,
) -> Any:
    """Declares a keyname in the body of a Syntax class. The attribute's annotation gives the type that is read.

    In a file whose version is not among `versions`, its use is reported as a departure or, with `extension`, as an
    extension. With `nullable`, an empty value is a value. The other keywords are its spellings in other versions.
    """
    return Keyname("", read, versions, default, required, extension, nullable, synonyms)


class Syntax:
    """An entity as one file writes it. A keyname that is left out keeps its default, which is a class attribute."""

    noun: ClassVar[str]
    """What messages call it."""
    short: ClassVar[str | None] = None
    """The keyname that its single-line form gives."""
    may_be_empty: ClassVar[Versions] = NEVER
    """The versions in which it may be written as nothing at all."""
    keynames: ClassVar[dict[str, Keyname]] = {}
    """By every spelling."""
    mandatory: ClassVar[tuple[str, ...]] = ()

    written: Node
    broken: frozenset[str] = frozenset()
    """The fields that are there but could not be read, so that their absence is not reported too."""
    strays: tuple[str, ...] = ()
    """The keys that are ignored as a vendor's."""

    def __init_subclass__(cls) -> None:
        """Collects the keynames of the class and of its bases, and replaces each declaration by its default."""
        cls.keynames = {}
        for base in cls.__bases__:
            cls.keynames |= getattr(base, "keynames", {})
        for field, declared in list(vars(cls).items()):
            if isinstance(declared, Keyname):
                setattr(cls, field, declared.default)
                for spelling, versions in {field: declared.versions, **declared.synonyms}.items():
                    cls.keynames[spelling] = evolve(declared, field=field, versions=versions)
        cls.mandatory = tuple({declared.field: None for declared in cls.keynames.values() if declared.required})

    @property
    def at(self) -> Span:
        """Where the entity's name is."""
        return self.written.key_at

    def at_of(self, *spellings: str) -> Span:
        """Returns where one of these keynames is written, or else where the entity is."""
        entries = self.written.entries if isinstance(self.written, Map) else EMPTY_MAP
        return next((entries[name].key_at for name in spellings if name in entries), self.at)

    @classmethod
    def read(cls, reader: Reader, node: Node, label: str) -> Self | None:
        """Reads the entity in its long or single-line form. Returns None if the node is neither."""
        entity = cls()
        entity.written = node
        if isinstance(node, Map) and not cls.is_short(reader, node):
            entity._read_keynames(reader, node.entries, label)
        elif node.is_null and not cls.mandatory:
            if reader.dialect.number not in cls.may_be_empty:
                reader.findings.add("empty-keyname", node.key_at, f"'{label}' is empty; write {{}} if that is meant")
        elif cls.short is None:
            reader.wrong_shape(node, label, f"a map with the keynames of {_with_article(cls.noun)}")
            return None
        else:
            declared = cls.keynames[cls.short]
            value = declared.read(reader, node, label)
            if value is None:
                return None
            setattr(entity, declared.field, value)
        entity.normalize(reader, label)
        return entity

    @classmethod
    def is_short(cls, reader: Reader, node: Map) -> bool:
        """Whether a map is the value of the single-line form, and not a map of keynames."""
        return False

    def normalize(self, reader: Reader, label: str) -> None:
        """Checks keynames against each other, and turns the forms of one version into those that all share."""

    def read_other(self, reader: Reader, name: str, node: Node) -> bool:
        """Reads a key that is not a keyname, and returns True, if this entity has a use for it."""
        return False

    def report_missing(self, reader: Reader, label: str, field: str) -> None:
        """Reports that a keyname is needed, unless it is there and already reported as unreadable."""
        if field not in self.broken:
            reader.findings.add("missing-keyname", self.at, f"{self.noun} '{label}' needs '{field}'")
            self.broken |= {field}

    def _read_keynames(self, reader: Reader, entries: Mapping[str, Node], label: str) -> None:
        fields = self.__dict__
        version = reader.dialect.number
        for name, node in entries.items():
            declared = self.keynames.get(name) or self.keynames.get(_HYPHENATED.get(name, ""))
            if declared is None:
                if not self.read_other(reader, name, node):
                    self._read_unknown(reader, name, node, entries)
                continue
            if type(node) is Scalar and node.is_null and not declared.nullable and not declared.required:
                reader.findings.add("empty-keyname", node.key_at, f"'{name}' is empty, and is read as left out")
                continue
            if version not in declared.versions:
                self._report_other_version(reader, name, declared, node.key_at)
            if declared.field in fields:
                reader.findings.add("conflicting-keynames", node.key_at, f"'{name}' is given twice, under two names")
            elif (value := declared.read(reader, node, name)) is None:
                self.broken |= {declared.field}
            else:
                fields[declared.field] = value
        for field in self.mandatory:
            if field not in fields:
                self.report_missing(reader, label, field)

    def _report_other_version(self, reader: Reader, name: str, declared: Keyname, at: Span) -> None:
        version = reader.dialect.number
        if declared.extension:
            reader.findings.add("extension", at, f"'{name}' here is an extension of TOSCA {version}")
            return
        instead = None
        for spelling, other in self.keynames.items():
            if version in other.versions and other.field in (declared.field, _COUNTERPARTS.get(name)):
                instead = f"'{spelling}'"
                break
        reader.other_version(at, f"'{name}' in {_with_article(self.noun)}", instead)

    def _read_unknown(self, reader: Reader, name: str, node: Node, entries: Mapping[str, Node]) -> None:
        """Ignores a vendor's key, but reads a misspelt keyname as it was meant, so that no further errors follow."""
        absent = [spelling for spelling in self.keynames if spelling not in entries]
        meant = closest(name, absent, edits=1 if len(name) < 8 else 2)
        message = f"{_with_article(self.noun)} has no keyname '{name}'"
        if meant is None:
            self.strays += (name,)
            reader.findings.add("vendor-keyname", node.key_at, f"{message}; it is ignored")
            return
        if meant in _WITHOUT_EFFECT:
            reader.findings.misspelt("vendor-keyname", node.key_at, message, name, meant)
            return
        reader.findings.misspelt("misspelt-keyname", node.key_at, message, name, meant)
        declared = self.keynames[meant]
        value = declared.read(Reader(reader.dialect, Findings(), reader.defines_function), node, meant)
        if value is None:
            self.broken |= {declared.field}
        else:
            self.__dict__.setdefault(declared.field, value)


def _with_article(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"
