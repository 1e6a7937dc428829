"""A file with its imports, and what a name means in it (TOSCA 2.0 §6.8.4)."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING, NamedTuple

from tosca_potentials.diagnostics.findings import Finding, Findings, Misspelling
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.definitions import FunctionSyntax
from tosca_potentials.grammar.documents import Document, RepositorySyntax, read_document
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Body, Type
from tosca_potentials.source.locations import Location, bundled
from tosca_potentials.source.packages import read_source
from tosca_potentials.source.profiles import BUNDLED_PROFILES
from tosca_potentials.source.tree import Scalar, flow_text

if TYPE_CHECKING:
    from tosca_potentials.model.normative import Normative

_LONG_WALK = 50
_ONLY_IN_1_X = {"range", *(name for name in BUILTIN_TYPES if name.startswith("scalar-unit."))}
_ONLY_IN_2_0 = {"bytes", "nil", "scalar"}
_STANDARD_PROFILES = {
    "org.oasis-open.simple:2.0": "simple",
    "org.oasis-open.tosca.simple:2.0": "simple",
    "potentials:1.0": "potentials",
}


@cache
def _bundled_document(profile: str) -> Document:
    return read_document(read_source(bundled(BUNDLED_PROFILES[profile])))


class Resolution(NamedTuple):
    type: Type | None
    code: str | None = None
    """A departure, or with no type a mistake."""
    message: str = ""


class ModuleIndex:
    """What the files that are loaded together know of each other."""

    def __init__(self, build_body: Callable[[Module, Type], Body]) -> None:
        self.build_body = build_body
        self.definers: dict[tuple[str, str], list[Module]] = {}
        self.prefixes: set[str] = set()
        self.entry: Module | None = None
        self.borrowed: list[tuple[Module, str, str, Type | None]] = []
        """Names that imported files looked up in the entry file, with the answers."""


class Module:
    def __init__(self, document: Document, location: Location, index: ModuleIndex, normative: Normative | None) -> None:
        self.document = document
        self.dialect = document.dialect
        self.location = location
        self.index = index
        self.normative = normative
        self.is_bundled = False
        self.profile = document.syntax.profile
        """Its own, or else that of the file that first imported it."""
        self.imports: list[tuple[Module, str | None]] = []
        self.findings = Findings()
        """Of its imports."""
        self.function_findings = Findings()
        self._types: dict[tuple[str, str], Type] = {}
        self._resolutions: dict[tuple[str, str], Resolution] = {}
        self._imported: dict[tuple[str, str], list[Module]] = {}
        self._long_walks = 0
        self.is_checked = False

    def announce(self) -> None:
        for kind, names in self.document.types.items():
            for name in names:
                self.index.definers.setdefault((kind, name), []).append(self)

    def own(self, kind: str, name: str) -> Type | None:
        found = self._types.get((kind, name))
        if found is None and name in self.document.types[kind]:
            found = self._types[kind, name] = Type(kind, name, self, self._keys(kind, name))
        return found

    def build_body(self, built: Type) -> Body:
        return self.index.build_body(self, built)

    def own_types(self) -> Iterator[Type]:
        for kind, names in self.document.types.items():
            yield from filter(None, (self.own(kind, name) for name in names))

    @cached_property
    def faulty_types(self) -> list[Type]:
        """Once they are all checked, those with something to report."""
        return [each for each in self.own_types() if each.findings or each.undefined]

    def _keys(self, kind: str, name: str) -> tuple[Hashable, ...]:
        if self.normative and (names := self.normative.identities(kind, name)):
            return tuple(("standard", kind, each) for each in names)
        # Copies of one file, as in packages from several vendors, define the same types.
        own = self.document.source.data, kind, name
        if family := _STANDARD_PROFILES.get(self.profile or ""):
            return (("standard", kind, f"{family}/{name}"),)
        return (own, ("standard", kind, name)) if name.startswith("tosca.") else (own,)

    def resolve(self, kind: str, name: Scalar, findings: Findings) -> Type:
        """A type that does not exist comes back with a mistake, which is for the caller to report."""
        found, code, message = self.lookup(kind, name.text)
        if found is not None:
            if code is not None:
                findings.add(code, name.at, message)
            return found
        if code is not None:
            mistake = Finding(code, name.at, message)
        else:
            message = f"there is no {kind} type '{name.text}'"
            unknown = Finding(
                "unknown-type",
                name.at,
                message,
                self._hints(kind, name.text),
                Misspelling(name.text, _Names(self, kind)),
            )
            mistake = self.failed_import or unknown
        return Type.missing(kind, name.text, mistake)

    def _hints(self, kind: str, name: str) -> tuple[str, ...]:
        if other := next(
            (each for each in self.document.types if each != kind and self._declared(each, name).type), None
        ):
            return (f"'{name}' is a type of another kind: {other}",)
        prefix, _, bare = name.rpartition(":")
        if prefix != "tosca" and (profile := self._bundled_with(kind, bare)):
            namespace = f", namespace: {prefix}" if prefix else ""
            return (f'a bundled profile defines it; import {{profile: "{profile}"{namespace}}}',)
        if name.startswith(("tosca.", "tosca:")) and self.normative is None:
            return (
                "TOSCA 2.0 has no normative types; import 'profile: org.oasis-open.simple:2.0' for the Simple Profile",
            )
        return ()

    def _bundled_with(self, kind: str, name: str) -> str | None:
        """The profile that this file could import to get a type. A 1.x file has the Simple Profile already."""
        importable = (each for each, family in _STANDARD_PROFILES.items() if family != "simple" or not self.normative)
        return next((each for each in importable if name in _bundled_document(each).types[kind]), None)

    @cached_property
    def failed_import(self) -> Finding | None:
        """Any unknown name may follow from this."""
        mistakes = (finding for module in self.closure() for finding in module.findings if finding.is_mistake)
        return next(mistakes, None)

    def lookup(self, kind: str, name: str) -> Resolution:
        found = self._resolutions.get((kind, name))
        if found is None:
            found = self._resolutions[kind, name] = self._search(kind, name)
        return found

    def _search(self, kind: str, name: str) -> Resolution:
        builtin = BUILTIN_TYPES.get("nil" if name == "null" else name) if kind == "data" else None
        foreign = name == "any" or name in (_ONLY_IN_2_0 if self.dialect.is_legacy else _ONLY_IN_1_X)
        if builtin and not foreign:
            return Resolution(builtin)
        found = self._declared(kind, name)
        if found.type or found.code:
            return found
        if builtin:
            message = f"the type '{name}' is not built into TOSCA {self.dialect.number}"
            if name.startswith("scalar-unit."):
                profile = self._bundled_with(kind, name)
                message += "; " + (f'import {{profile: "{profile}"}}, or ' if profile else "")
                message += "define a data type with 'derived_from: scalar' and its 'units'"
            return Resolution(builtin, "type-of-other-version", message)
        if self.normative and (full := self.normative.full_name(kind, name)):
            redefined = self._declared(kind, full)
            return redefined if redefined.type else Resolution(self.normative.module.own(kind, full))
        if self.dialect.dotted_prefixes and "." in name and self.index.prefixes:
            # Modelling tools give every import a prefix, and then write only full names.
            holders = [module for module in self.index.definers.get((kind, name), ()) if module in self.qualifiers]
            if len(_distinct(holders, kind, name)) == 1:
                return Resolution(
                    holders[0].own(kind, name), "missing-prefix", f"'{name}' lacks the prefix that it is imported with"
                )
        if not self.is_bundled and self.index.entry is not self:
            borrowed = self.borrow(kind, name)
            self.index.borrowed.append((self, kind, name, borrowed))
            if borrowed:
                return Resolution(
                    borrowed, "type-not-imported", f"'{name}' is not imported here, but by the importing file"
                )
        return self.normative.beyond(kind, name, self) if self.normative else Resolution(None)

    def borrow(self, kind: str, name: str) -> Type | None:
        return self.index.entry._declared(kind, name).type if self.index.entry else None

    def _declared(self, kind: str, name: str) -> Resolution:
        """Among the types of this file and of those that it imports."""
        if own := self.own(kind, name):
            return Resolution(own)
        if modules := self.importing(kind, name):
            if len(modules) > 1:
                files = quoted_list(module.location.name for module in modules)
                return Resolution(
                    None, "ambiguous-type", f"'{name}' is defined differently in {files}; import one with a namespace"
                )
            return Resolution(modules[0].own(kind, name))
        for module, rest in self._namespaced(name):
            found = module._declared(kind, rest)
            if found.type or found.code:
                return found
        return Resolution(None)

    def importing(self, kind: str, name: str) -> list[Module]:
        """The imported files that define a name, without those that a nearer one overrides or repeats."""
        definers = self.index.definers.get((kind, name), ())
        if len(definers) <= (name in self.document.types[kind]) and not self.is_bundled:
            return []
        if (kind, name) not in self._imported:
            if self._long_walks < 2:
                found = self._walk_to(kind, name)
            else:
                found = sorted(
                    (module for module in definers if module in self._reach and module is not self),
                    key=self._reach.__getitem__,
                )
            self._imported[kind, name] = _distinct(found, kind, name)
        return self._imported[kind, name]

    def _walk_to(self, kind: str, name: str) -> list[Module]:
        """Uses what the imported files have found, which keeps a long chain of imports linear."""
        found: dict[Module, None] = {}
        seen, waiting = {self}, deque([self])
        while waiting:
            for module, prefix in waiting.popleft().imports:
                if prefix is None and module not in seen:
                    seen.add(module)
                    if name in module.document.types[kind]:
                        found[module] = None
                    elif (kind, name) in module._imported:
                        found |= dict.fromkeys(other for other in module._imported[kind, name] if other is not self)
                    else:
                        waiting.append(module)
        self._long_walks += len(seen) > _LONG_WALK
        return list(found)

    @cached_property
    def _reach(self) -> dict[Module, int]:
        """For a file that looks up many names among many imports."""
        return {module: position for position, module in enumerate(self.closure(prefixed=False))}

    def _namespaced(self, name: str) -> Iterator[tuple[Module, str]]:
        """The imports that a prefix of the name stands for, each with the rest of the name."""
        separators = ":." if self.dialect.dotted_prefixes else ":"
        for position, character in enumerate(name if self.index.prefixes else ""):
            if character in separators and name[:position] in self.index.prefixes:
                for holder in self.closure(prefixed=False):
                    yield from (
                        (module, name[position + 1 :]) for module, prefix in holder.imports if prefix == name[:position]
                    )

    def closure(self, prefixed: bool = True) -> Iterator[Module]:
        """This file and all that it imports, nearest first."""
        seen, waiting = {self}, deque([self])
        while waiting:
            module = waiting.popleft()
            yield module
            for imported, prefix in module.imports:
                if imported not in seen and (prefixed or prefix is None):
                    seen.add(imported)
                    waiting.append(imported)

    @cached_property
    def qualifiers(self) -> dict[Module, str]:
        """What this file writes before the names of each file that it imports. The fewest prefixes win."""
        found: dict[Module, str] = {}
        waiting = deque([(self, "")])
        while waiting:
            start, qualifier = waiting.popleft()
            for module in () if start in found else start.closure(prefixed=False):
                if module not in found:
                    found[module] = qualifier
                    waiting += [(other, f"{qualifier}{prefix}:") for other, prefix in module.imports if prefix]
        return found

    def name_of(self, type: Type) -> str:
        """The full name that this file would use."""
        return self.qualifiers.get(type.module, "") + type.name if isinstance(type.module, Module) else type.name

    def visible_types(self, kind: str) -> Iterator[Type]:
        for module in (*self.qualifiers, *([self.normative.module] if self.normative else [])):
            yield from filter(None, (module.own(kind, name) for name in module.document.types[kind]))

    def repository(self, name: str) -> tuple[Module, RepositorySyntax | None] | None:
        """With the file that defines it."""
        for module, rest in ((self, name), *self._namespaced(name)):
            for holder in module.closure(prefixed=False):
                if rest in holder.document.syntax.repositories:
                    return holder, holder.document.syntax.repositories[rest]
        return None

    def function(self, name: str) -> tuple[Module, FunctionSyntax | None] | None:
        for module, rest in ((self, name), *self._namespaced(name)):
            for holder in module.closure(prefixed=False):
                if rest in holder.document.syntax.functions:
                    return holder, holder.document.syntax.functions[rest]
        return None

    @cached_property
    def known_names(self) -> dict[str, list[str]]:
        """By kind, for suggestions."""
        known = {kind: [self.name_of(each) for each in self.visible_types(kind)] for kind in self.document.types}
        known["data"] += BUILTIN_TYPES
        if self.normative:
            for kind, names in known.items():
                names += self.normative.short_names(kind)
        return known


def _distinct(modules: list[Module], kind: str, name: str) -> list[Module]:
    if len(modules) < 2:
        return modules
    by_text: dict[str, Module] = {}
    for module in modules:
        by_text.setdefault(flow_text(module.document.types[kind][name]), module)
    left = list(by_text.values())
    for module in list(left):
        if module in left:
            overridden = set(module.closure(prefixed=False)) - {module}
            left = [other for other in left if other not in overridden]
    return left


class _Names(Collection[str]):
    """The names of one kind of type, gathered only if a suggestion is wanted."""

    def __init__(self, module: Module, kind: str) -> None:
        self._module = module
        self._kind = kind

    def __iter__(self) -> Iterator[str]:
        return iter(self._module.known_names[self._kind])

    def __len__(self) -> int:
        return len(self._module.known_names[self._kind])

    def __contains__(self, name: object) -> bool:
        return name in self._module.known_names[self._kind]
