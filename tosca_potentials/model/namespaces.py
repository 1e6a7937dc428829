"""A file with its imports, and what a name means in it (TOSCA 2.0 §6.8.4)."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from functools import cached_property

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Finding, Findings, MissingImport, Misspelling
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.grammar.definitions import FunctionSyntax
from tosca_potentials.grammar.documents import Document, RepositorySyntax
from tosca_potentials.model.normative import NEWEST_PROFILE, NON_NORMATIVE_PROFILE, normative_profile, short_names
from tosca_potentials.model.standard_profiles import PROFILE_FAMILIES, SIMPLE_PROFILE, profile_defining
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Body, Type
from tosca_potentials.source.locations import Location
from tosca_potentials.source.tree import Scalar, flow_text

TypeName = tuple[str, str]
"""A kind, such as "node", and a name."""

_LONG_WALK = 50
_MOST_LONG_WALKS = 2
_ONLY_IN_1_X = {"range", *(name for name in BUILTIN_TYPES if name.startswith("scalar-unit."))}
_ONLY_IN_2_0 = {"bytes", "nil", "scalar"}


class Resolution:
    """What a type name means: a type, perhaps with the code and message of a departure, or else of a mistake."""

    __slots__ = ("code", "message", "provider", "type")

    def __init__(
        self, found: Type | None, code: str | None = None, message: str = "", provider: str | None = None
    ) -> None:
        self.type = found
        self.code = code
        self.message = message
        self.provider = provider
        """The file that has the type, if the departure is that it is not imported."""


@frozen
class Declaration:
    """Where a type is defined. More than one module means that its name is ambiguous."""

    modules: tuple[Module, ...]
    name: str
    """As those modules spell it, with no prefix."""
    is_borrowed: bool = False
    """Only the entry file imports it, and not the file that names it."""


class NameIndex:
    """Which of the files that are loaded together define each type name. It spares searches that would find nothing.

    It holds only strings, so a module that is kept for later loads does not keep the other modules alive.
    """

    def __init__(self) -> None:
        self.definers: dict[str, dict[str, list[str]]] = {}
        """The keys of the files, by a type's name and then by its kind."""
        self.prefixes: set[str] = set()

    def add(self, document: Document, key: str) -> None:
        for kind, names in document.types.items():
            for name in names:
                self.definers.setdefault(name, {}).setdefault(kind, []).append(key)

    def files_defining(self, kind: str, name: str) -> list[str]:
        by_kind = self.definers.get(name)
        return by_kind.get(kind, []) if by_kind else []


class TypeSystem:
    """What all modules of one loader share: how bodies are built, and the modules of the normative types."""

    def __init__(self, build_body: Callable[[Module, Type], Body]) -> None:
        self.build_body = build_body
        self.naming_module: Module | None = None
        """The file in which the Python API looks up the names that a caller passes to `Type.is_a`."""
        self._normative_modules: dict[tuple[str, str], Module] = {}

    def normative_module(self, profile: str, based_on: str | None = None) -> Module:
        """Returns the module of a 1.x profile. Names that it does not define are looked up in `based_on`."""
        based_on = based_on or profile
        if (profile, based_on) not in self._normative_modules:
            normative = normative_profile(profile)
            module = Module(normative.document, normative.location, self, NameIndex(), implicit_profile=based_on)
            self._normative_modules[profile, based_on] = module
        return self._normative_modules[profile, based_on]


class Module:
    """One TOSCA file, as a namespace: its own types, and those that its imports and its version give it.

    The loader fills in `imports`, `borrowed` and `library` before any name is looked up. After that a name always
    means the same, so the module can serve every entry file for which those three are the same.
    """

    def __init__(
        self,
        document: Document,
        location: Location,
        type_system: TypeSystem,
        index: NameIndex,
        inherited_profile: str | None = None,
        implicit_profile: str | None = None,
    ) -> None:
        self.document = document
        self.dialect = document.dialect
        self.location = location
        self.is_bundled = location.name.startswith("<profiles>")
        self.profile = document.syntax.profile or inherited_profile
        """The profile that it is a part of: its own, or else that of the file that first imported it."""
        self.imports: list[tuple[Module, str | None]] = []
        """Each with its namespace prefix."""
        self.import_names: list[Scalar] = []
        """The path or profile that is written for each of `imports`."""
        self.borrowed: Mapping[TypeName, Declaration] = {}
        """For a file that is not the entry: the types that it names and does not import, but which the entry sees."""
        self.library: Mapping[str, Module] = {}
        """For an entry file: the files of `--types`, by their key."""
        self.findings = Findings()
        """Of its imports."""
        self.function_findings: dict[str, Findings] = {}
        """By the name of the function that it defines."""
        self.is_checked = False
        self._implicit_profile = implicit_profile or document.dialect.profile
        self.normative = normative_profile(self._implicit_profile) if self._implicit_profile else None
        self._type_system = type_system
        self._index = index
        self._types: dict[TypeName, Type] = {}
        self._resolutions: dict[TypeName, Resolution] = {}
        self._unknown_types: dict[TypeName, Finding] = {}
        self._imported_definers: dict[TypeName, tuple[Module, ...]] = {}
        self._long_walks = 0

    # Its own types

    def own(self, kind: str, name: str) -> Type | None:
        """Returns the type that this very file defines under a name, if it does."""
        found = self._types.get((kind, name))
        if found is None and name in self.document.types[kind]:
            found = self._types[kind, name] = Type(kind, name, self, self._keys(kind, name))
        return found

    def own_types(self, kind: str | None = None) -> Iterator[Type]:
        """Yields the types that this very file defines, of one kind or of all."""
        kinds = [kind] if kind else list(self.document.types)
        for listed_kind in kinds:
            for name in self.document.types[listed_kind]:
                if found := self.own(listed_kind, name):
                    yield found

    def _keys(self, kind: str, name: str) -> tuple[Hashable, ...]:
        """Returns what identifies a type across files."""
        if self.normative and (names := self.normative.names_in_all_versions(kind, name)):
            return tuple(("standard", kind, spelling) for spelling in names)
        if family := PROFILE_FAMILIES.get(self.profile or ""):
            return (("standard", kind, f"{family}/{name}"),)
        if name.startswith("tosca."):
            # Standards reserve these names, so every copy and edition of such a type is that type.
            return (("standard", kind, name),)
        # Copies of one file, as in packages from several vendors, define the same types.
        return ((self.document.source.data, kind, name),)

    def build_body(self, built: Type) -> Body:
        return self._type_system.build_body(self, built)

    @property
    def normative_module(self) -> Module | None:
        """The types that its version gives it with no import. There are none in 2.0."""
        return self._type_system.normative_module(self._implicit_profile) if self._implicit_profile else None

    # What a type name means

    def resolve(self, kind: str, name: Scalar, findings: Findings) -> Type:
        """Returns the type of a name, and reports a departure in how it is named.

        For a name that means nothing, it returns a missing type, whose `mistake` is for the caller to report.
        """
        resolution = self.lookup(kind, name.text)
        if resolution.code is None:
            return resolution.type or Type.missing(kind, name.text, self.failed_import or self._unknown(kind, name))
        missing_import = MissingImport(name.text, resolution.provider) if resolution.provider else None
        finding = Finding(resolution.code, name.at, resolution.message, missing_import=missing_import)
        if resolution.type is None:
            return Type.missing(kind, name.text, finding)
        findings.keep(finding)
        return resolution.type

    def lookup(self, kind: str, name: str) -> Resolution:
        """Returns what a name means, and reports nothing."""
        resolution = self._resolutions.get((kind, name))
        if resolution is None:
            resolution = self._resolutions[kind, name] = self._search(kind, name)
        return resolution

    def _search(self, kind: str, name: str) -> Resolution:
        """Tries each way in which a name can have a meaning: first the standard's, then those that are departures."""
        # TOSCA 1.3 §3.3 gives the built-in types qualified names too.
        bare_name = name.removeprefix("tosca:") if self.dialect.is_legacy else name
        builtin = BUILTIN_TYPES.get("nil" if name == "null" else bare_name) if kind == "data" else None
        of_other_version = _ONLY_IN_2_0 if self.dialect.is_legacy else _ONLY_IN_1_X
        if builtin and name != "any" and name not in of_other_version:
            return Resolution(builtin)
        if declaration := self.declaration(kind, name):
            return _resolved(kind, name, declaration)
        if builtin:
            return Resolution(builtin, "type-of-other-version", self._other_version_message(name))
        return (
            self._search_normative(kind, name)
            or self._search_without_prefix(kind, name)
            or self._search_outside_imports(kind, name)
            or self._search_other_profiles(kind, name)
            or Resolution(None)
        )

    def _search_normative(self, kind: str, name: str) -> Resolution | None:
        full_name = self.normative.full_name(kind, name) if self.normative else None
        if full_name is None or self.normative_module is None:
            return None
        redefined = self.declaration(kind, full_name)
        if redefined and len(redefined.modules) == 1:
            return _resolved(kind, name, redefined)
        return Resolution(self.normative_module.own(kind, full_name))

    def _search_without_prefix(self, kind: str, name: str) -> Resolution | None:
        """Finds a full name that lacks its prefix. Modelling tools give every import one, and then never write it."""
        if not self.dialect.dotted_prefixes or "." not in name or not self._index.prefixes:
            return None
        definers = _distinct(self._definers_among(self._closure_by_key, kind, name), kind, name)
        if len(definers) != 1:
            return None
        message = f"'{name}' lacks the prefix that it is imported with"
        return Resolution(definers[0].own(kind, name), "missing-prefix", message)

    def _search_outside_imports(self, kind: str, name: str) -> Resolution | None:
        declaration = self.borrowed.get((kind, name)) or self.library_declaration(kind, name)
        return _resolved(kind, name, declaration) if declaration else None

    def _search_other_profiles(self, kind: str, name: str) -> Resolution | None:
        """Finds, for a 1.x file, a non-normative type or one of a later version."""
        if self.normative_module is None:
            return None
        if name == "Hosting" and self.is_bundled:
            # The layers use this name for the capability type of a Compute's `host`, which each version renames.
            compute = self.normative_module.own("node", "tosca.nodes.Compute")
            return Resolution(compute.body.capabilities["host"].type if compute else None)
        if not name.startswith(("tosca.", "tosca:")):
            return None
        if full_name := normative_profile(NON_NORMATIVE_PROFILE).full_name(kind, name):
            module = self._type_system.normative_module(NON_NORMATIVE_PROFILE, based_on=self._implicit_profile)
            message = f"'{name}' is not a normative type, and nothing imports it; the usual definition is used"
            return Resolution(module.own(kind, full_name), "non-normative-type", message)
        if full_name := normative_profile(NEWEST_PROFILE).full_name(kind, name):
            module = self._type_system.normative_module(NEWEST_PROFILE)
            message = f"'{name}' is not normative in TOSCA {self.dialect.number}; that of 1.3 is used"
            return Resolution(module.own(kind, full_name), "type-of-other-version", message)
        return None

    # Where a name is defined

    def declaration(self, kind: str, name: str) -> Declaration | None:
        """Finds a name among the types of this file and of those that it imports."""
        if name in self.document.types[kind]:
            return Declaration((self,), name)
        if definers := self.imported_definers(kind, name):
            return Declaration(definers, name)
        for module, rest in self._namespaces_of(name):
            if declaration := module.declaration(kind, rest):
                return declaration
        return None

    def library_declaration(self, kind: str, name: str) -> Declaration | None:
        """Finds a name among the files of `--types`."""
        definers = _distinct(self._definers_among(self.library, kind, name), kind, name)
        return Declaration(definers, name) if definers else None

    def imported_definers(self, kind: str, name: str) -> tuple[Module, ...]:
        """Returns the files imported with no prefix that define a name, but for those that another overrides or repeats."""
        defined_here = 1 if name in self.document.types[kind] else 0
        if len(self._index.files_defining(kind, name)) <= defined_here:
            return ()
        if (kind, name) not in self._imported_definers:
            if self._long_walks < _MOST_LONG_WALKS:
                found = self._walk_imports_to(kind, name)
            else:
                found = self._definers_among(self._unprefixed_imports_by_key, kind, name)
            if len(found) > 1:
                nearest_first = self._unprefixed_imports_by_key.values()
                found = list(filter(set(found).__contains__, nearest_first))
            self._imported_definers[kind, name] = _distinct(found, kind, name)
        return self._imported_definers[kind, name]

    def _walk_imports_to(self, kind: str, name: str) -> list[Module]:
        """Searches the imports. It uses what they have found already, which keeps a long chain of imports linear."""
        found: dict[Module, None] = {}
        # In a cycle of imports, this file's own definition may have hidden others from the files that it imports.
        trusts_imports = name not in self.document.types[kind]
        seen, waiting = {self}, deque([self])
        while waiting:
            for module, prefix in waiting.popleft().imports:
                if prefix is not None or module in seen:
                    continue
                seen.add(module)
                if name in module.document.types[kind]:
                    found[module] = None
                elif trusts_imports and (kind, name) in module._imported_definers:
                    found.update(dict.fromkeys(module._imported_definers[kind, name]))
                else:
                    waiting.append(module)
        if len(seen) > _LONG_WALK:
            self._long_walks += 1
        return list(found)

    def _definers_among(self, modules: Mapping[str, Module], kind: str, name: str) -> list[Module]:
        return [modules[key] for key in self._index.files_defining(kind, name) if key in modules]

    @cached_property
    def _unprefixed_imports_by_key(self) -> dict[str, Module]:
        return {module.location.key: module for module in self.closure(prefixed=False) if module is not self}

    @cached_property
    def _closure_by_key(self) -> dict[str, Module]:
        return {module.location.key: module for module in self.closure()}

    def _namespaces_of(self, name: str) -> Iterator[tuple[Module, str]]:
        """Yields the imports that a prefix of the name stands for, each with the rest of the name."""
        if not self._index.prefixes:
            return
        separators = ":." if self.dialect.dotted_prefixes else ":"
        for position, character in enumerate(name):
            if character in separators and name[:position] in self._index.prefixes:
                for importer in self.closure(prefixed=False):
                    for module, prefix in importer.imports:
                        if prefix == name[:position]:
                            yield module, name[position + 1 :]

    def closure(self, prefixed: bool = True) -> Iterator[Module]:
        """Yields this file and all that it imports, nearest first. Without `prefixed`, only those in its own namespace."""
        seen, waiting = {self}, deque([self])
        while waiting:
            module = waiting.popleft()
            yield module
            for imported, prefix in module.imports:
                if imported not in seen and (prefixed or prefix is None):
                    seen.add(imported)
                    waiting.append(imported)

    def repository(self, name: str) -> tuple[Module, RepositorySyntax | None] | None:
        """Finds a repository definition (§6.5), with the file that has it."""
        for module, bare_name in self._places_for(name):
            if bare_name in module.document.syntax.repositories:
                return module, module.document.syntax.repositories[bare_name]
        return None

    def function(self, name: str) -> tuple[Module, FunctionSyntax | None] | None:
        """Finds a function definition (§6.6), with the file that has it."""
        for module, bare_name in self._places_for(name):
            if bare_name in module.document.syntax.functions:
                return module, module.document.syntax.functions[bare_name]
        return None

    def _places_for(self, name: str) -> Iterator[tuple[Module, str]]:
        """Yields each file that could define a name, nearest first, with the name that it would have there."""
        for namespace, bare_name in ((self, name), *self._namespaces_of(name)):
            for module in namespace.closure(prefixed=False):
                yield module, bare_name

    # The names that this file can write

    @cached_property
    def qualifiers(self) -> dict[Module, str]:
        """What this file writes before the names of each file that it sees. The fewest prefixes win."""
        qualifiers: dict[Module, str] = {}
        waiting = deque([(self, "")])
        while waiting:
            namespace, qualifier = waiting.popleft()
            if namespace in qualifiers:
                continue
            for module in namespace.closure(prefixed=False):
                if module not in qualifiers:
                    qualifiers[module] = qualifier
                    waiting += [(imported, f"{qualifier}{prefix}:") for imported, prefix in module.imports if prefix]
        for module in self.library.values():
            qualifiers.setdefault(module, "")
        return qualifiers

    def name_of(self, named: Type) -> str:
        """Returns the full name that this file would use for a type."""
        if isinstance(named.module, Module):
            return self.qualifiers.get(named.module, "") + named.name
        return named.name

    def share_names(self) -> None:
        """Makes this the file whose names `type_named` goes by, in all modules. It affects no template."""
        self._type_system.naming_module = self

    def type_named(self, kind: str, name: str) -> Type | None:
        """Returns the type that a caller of the Python API means: as the entry file names it, or else as this file does."""
        entry = self._type_system.naming_module or self
        return entry.lookup(kind, name).type or self.lookup(kind, name).type

    def visible_types(self, kind: str) -> Iterator[Type]:
        """Yields each type of a kind that this file can name."""
        for module in self.qualifiers:
            yield from module.own_types(kind)
        if self.normative_module:
            yield from self.normative_module.own_types(kind)

    @cached_property
    def known_names(self) -> dict[str, list[str]]:
        """The type names that this file can write, by kind, for suggestions and completion."""
        known = {kind: [self.name_of(visible) for visible in self.visible_types(kind)] for kind in self.document.types}
        known["data"] += BUILTIN_TYPES
        if self.normative:
            for kind, names in known.items():
                names += self.normative.spellings(kind)
        return known

    # What to say of a name that means nothing

    @cached_property
    def failed_import(self) -> Finding | None:
        """The first of its imports, at any depth, that failed. Any unknown name may follow from it."""
        for module in self.closure():
            if mistake := module.findings.first_mistake:
                return mistake
        return None

    def _unknown(self, kind: str, name: Scalar) -> Finding:
        """Returns the finding for a type that does not exist. Its advice is worked out once for each name."""
        if (kind, name.text) not in self._unknown_types:
            self._unknown_types[kind, name.text] = self._first_unknown(kind, name)
        return evolve(self._unknown_types[kind, name.text], at=name.at)

    def _first_unknown(self, kind: str, written: Scalar) -> Finding:
        """Returns the finding for an unknown type, with the import or the spelling that would give it."""
        name = written.text
        misspelling = Misspelling(name, _KnownNames(self, kind))
        finding = Finding("unknown-type", written.at, f"there is no {kind} type '{name}'", misspelling=misspelling)
        for other_kind in self.document.types:
            if other_kind != kind and self.declaration(other_kind, name):
                return evolve(finding, notes=(f"'{name}' is a type of another kind: {other_kind}",))
        prefix, _, bare_name = name.rpartition(":")
        is_name_of_1_x = self.normative is None and name.startswith(("tosca.", "tosca:"))
        spellings = [bare_name, *short_names(bare_name)] if is_name_of_1_x else [bare_name]
        if imported_as := self._imported_as(kind, spellings):
            return evolve(finding, misspelling=Misspelling(name, meant=imported_as))

        families = self._imported_families()
        if is_name_of_1_x and "simple" not in families:
            advice = f"TOSCA 2.0 has no normative types; import 'profile: {SIMPLE_PROFILE}' for the Simple Profile"
            if found := next((spelling for spelling in spellings if profile_defining(kind, spelling, families)), None):
                advice += f", where this is '{found}'"
            return evolve(finding, notes=(advice,), missing_import=MissingImport(name, SIMPLE_PROFILE))
        if prefix != "tosca" and (profile := profile_defining(kind, bare_name, families)):
            namespace = f", namespace: {prefix}" if prefix else ""
            advice = f'a bundled profile defines it; import {{profile: "{profile}"{namespace}}}'
            return evolve(finding, notes=(advice,), missing_import=MissingImport(name, profile))
        return evolve(finding, missing_import=MissingImport(name, None))

    def _imported_as(self, kind: str, bare_names: Iterable[str]) -> str | None:
        """Returns the full name under which this file already imports a type with one of these bare names."""
        for bare_name in bare_names:
            for module in self._definers_among(self._closure_by_key, kind, bare_name):
                return self.qualifiers[module] + bare_name
        return None

    def _imported_families(self) -> set[str]:
        """Returns the families of bundled profiles that there is no point in importing."""
        families = {PROFILE_FAMILIES[module.profile] for module in self.closure() if module.profile in PROFILE_FAMILIES}
        return families | {"simple"} if self.normative else families

    def _other_version_message(self, name: str) -> str:
        message = f"the type '{name}' is not built into TOSCA {self.dialect.number}"
        if not name.startswith("scalar-unit."):
            return message
        if imported_as := self._imported_as("data", [name]):
            return f"{message}; the imported one is '{imported_as}'"
        remedy = "define a data type with 'derived_from: scalar' and its 'units'"
        if profile := profile_defining("data", name, self._imported_families()):
            remedy = f'import {{profile: "{profile}"}}, or {remedy}'
        return f"{message}; {remedy}"


def _resolved(kind: str, written: str, declaration: Declaration) -> Resolution:
    if len(declaration.modules) > 1:
        files = quoted_list(module.location.name for module in declaration.modules)
        message = f"'{declaration.name}' is defined differently in {files}; import one with a namespace"
        return Resolution(None, "ambiguous-type", message)
    [module] = declaration.modules
    found = module.own(kind, declaration.name)
    if declaration.is_borrowed:
        message = f"'{written}' is not imported here, but by the importing file"
        return Resolution(found, "type-not-imported", message, module.location.name)
    return Resolution(found)


def _distinct(definers: list[Module], kind: str, name: str) -> tuple[Module, ...]:
    """Drops each definer of a name that another imports and so overrides, or that repeats an earlier one's text."""
    if len(definers) < 2:
        return tuple(definers)
    overridden: set[Module] = set()
    for module in definers:
        if module not in overridden:
            overridden.update(imported for imported in module.closure(prefixed=False) if imported is not module)
    by_text: dict[str, Module] = {}
    for module in definers:
        if module not in overridden:
            by_text.setdefault(flow_text(module.document.types[kind][name]), module)
    return tuple(by_text.values())


class _KnownNames(Collection[str]):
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
