"""A whole TOSCA file: its version, its top-level keynames, and its types and service, which are read on demand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Self

from tosca_potentials.diagnostics.findings import Finding, FindingError, Findings, Misspelling
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.grammar.definitions import Described, FunctionSyntax
from tosca_potentials.grammar.dialects import ALL, DIALECTS, FROM_1_2, NONSTANDARD_NAMES, SYNONYMS, V1, V2, Dialect
from tosca_potentials.grammar.reader import Reader, anything, key, map_of, name, names_of, text
from tosca_potentials.grammar.templates import ServiceSyntax
from tosca_potentials.grammar.types import TYPE_SYNTAX, TypeSyntax
from tosca_potentials.source.packages import says
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.source.yaml_tree import Tree
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.special_types import Version

_VERSION = "tosca_definitions_version"
_SERVICE = ("service_template", "topology_template")


class RepositorySyntax(Described):
    noun = "repository"
    short = "url"
    url: str | None = key(text, required=True)
    credential: Node | None = key(anything, V1)

    @property
    def public_url(self) -> str:
        return without_credentials(self.url or "")


class ImportSyntax(Described):
    noun = "import"
    short = "url"
    url: Scalar | None = key(name, V2, file=V1)
    profile: Scalar | None = key(name, V2, extension=True)
    repository: Scalar | None = key(name)
    namespace: Scalar | None = key(name, V2, extension=True, namespace_prefix=V1)
    namespace_uri: str | None = key(text, V1)

    @classmethod
    def read(cls, reader: Reader, node: Node, label: str) -> Self | None:
        """Up to 1.1 each import has a name, which nothing uses. The later 1.x texts show both forms."""
        if isinstance(node, Map) and len(node.entries) == 1 and cls.keynames.keys().isdisjoint(node.entries):
            if not reader.legacy:
                reader.findings.add("import-form", node.at, "an import has no name in TOSCA 2.0; this one is ignored")
            [(label, node)] = node.entries.items()
        return super().read(reader, node, label)

    def lower(self, reader: Reader, label: str) -> None:
        if self.profile and (self.url or self.repository):
            reader.findings.add("conflicting-keynames", self.at, "an import names a profile or a file, not both")
            self.url = self.profile = None
        elif not self.profile and not self.url and not self.broken:
            reader.findings.add("missing-keyname", self.at, f"an import needs '{'file' if reader.legacy else 'url'}'")


def _imports(reader: Reader, node: Node, label: str) -> tuple[ImportSyntax | None, ...] | None:
    if isinstance(node, Seq):
        items = node.items
    elif isinstance(node, Map):
        reader.findings.add("map-for-list", node.at, "'imports' must be a list, not a map")
        is_one = not ImportSyntax.keynames.keys().isdisjoint(node.entries)
        items = [node] if is_one else list(node.entries.values())
    else:
        reader.findings.add("single-for-list", node.at, "'imports' must be a list, and is read as a list of one")
        items = [node]
    return tuple(ImportSyntax.read(reader, item, label) for item in items)


_types = key(names_of, ALL, EMPTY_MAP)


class FileSyntax(Described):
    noun = "TOSCA file"
    tosca_definitions_version: Node | None = key(anything)
    profile: str | None = key(text, V2, extension=True)
    namespace: str | None = key(text, FROM_1_2 & V1, tosca_default_namespace=V1)
    dsl_definitions: Mapping[str, Node] = key(names_of, ALL, EMPTY_MAP)
    repositories: Mapping[str, RepositorySyntax | None] = key(map_of(RepositorySyntax.read), ALL, EMPTY_MAP)
    imports: tuple[ImportSyntax | None, ...] = key(_imports, ALL, ())
    functions: Mapping[str, FunctionSyntax | None] = key(map_of(FunctionSyntax.read), V2, EMPTY_MAP)
    service_template: Node | None = key(anything, V2, topology_template=V1)
    artifact_types: Mapping[str, Node] = _types
    data_types: Mapping[str, Node] = _types
    capability_types: Mapping[str, Node] = _types
    interface_types: Mapping[str, Node] = _types
    relationship_types: Mapping[str, Node] = _types
    node_types: Mapping[str, Node] = _types
    group_types: Mapping[str, Node] = _types
    policy_types: Mapping[str, Node] = _types


class Document:
    """`findings` are those of the file as a whole; each type, and the service, has its own."""

    def __init__(self, source: Source, tree: Tree, assumed: Dialect | None = None) -> None:
        """`assumed` is the dialect for a file that names none, which only an imported file may do."""
        self.source = source
        self.findings = Findings()
        root = _tosca_root(source, tree.root)
        self.dialect = _dialect(root, assumed, self.findings)
        source.yaml_literals = self.dialect.is_legacy
        syntax = FileSyntax.read(Reader(self.dialect, self.findings), root, source.name)
        assert syntax is not None
        self.syntax = syntax
        self.types: dict[str, Mapping[str, Node]] = {kind: getattr(syntax, f"{kind}_types") for kind in TYPE_SYNTAX}
        self._mistakes: dict[tuple[str, ...], list[Finding]] = {}
        for path, mistake in tree.findings:
            if len(path) > 2 and path[0].endswith("_types"):
                self._mistakes.setdefault(path[:2], []).append(mistake)
            elif len(path) > 1 and path[0] in _SERVICE:
                self._mistakes.setdefault(_SERVICE, []).append(mistake)
            elif len(path) == 2 and path[0] == "metadata" and mistake.code == "duplicate-key":
                self.findings.add("repeated-metadata", mistake.at, f"{mistake.message}, which is kept")
            else:
                self.findings.keep(mistake)
        self._check(root, tree)

    def read_type(self, kind: str, name: str, findings: Findings) -> TypeSyntax | None:
        findings.extend(self._mistakes.get((f"{kind}_types", name), ()))
        return TYPE_SYNTAX[kind].read(Reader(self.dialect, findings), self.types[kind][name], name)

    def read_service(self, findings: Findings) -> ServiceSyntax | None:
        node = self.syntax.service_template
        findings.extend(self._mistakes.get(_SERVICE, ()))
        return (
            None
            if node is None
            else ServiceSyntax.read(Reader(self.dialect, findings), node, _SERVICE[self.dialect.is_legacy])
        )

    def forget_templates(self) -> None:
        """Frees the YAML of the node templates, which is half of what a large graph would keep alive."""
        if isinstance(self.syntax.service_template, Map):
            self.syntax.service_template.entries.pop("node_templates", None)

    def check_as_only_entry(self, findings: Findings) -> None:
        """A 1.x file may stand in for a CSAR's TOSCA.meta only from 1.1 on, and only with these metadata."""
        if self.dialect.is_legacy and not {"template_name", "template_version"} <= self.syntax.metadata.keys():
            message = (
                "a CSAR with no TOSCA.meta needs 'template_name' and 'template_version' in the metadata of this file"
            )
            findings.add("invalid-csar" if self.dialect.number == "1.0" else "csar-form", self.syntax.at, message)

    @property
    def offers_substitution(self) -> bool:
        node = self.syntax.service_template
        return isinstance(node, Map) and "substitution_mappings" in node.entries

    def _check(self, root: Map, tree: Tree) -> None:
        syntax = self.syntax
        if syntax.profile and syntax.service_template:
            message = "a file that defines a profile may not have a service template"
            self.findings.add("profile-with-service", syntax.service_template.key_at, message)
        for each, node in syntax.dsl_definitions.items():
            if isinstance(node, Scalar) and id(node) not in tree.anchored:
                self.findings.add(
                    "unanchored-definition", node.key_at, f"'{each}' has no anchor, so nothing can use it"
                )
        template_version = syntax.metadata.get("template_version")
        if self.dialect.is_legacy and isinstance(template_version, str):
            try:
                Version.parse(template_version)
            except BadValue as error:
                section = root.entries.get("metadata")
                at = section.entries["template_version"].at if isinstance(section, Map) else syntax.at
                self.findings.add("loose-version", at, f"'template_version' is kept as text: {error}")


def read_document(source: Source, assumed: Dialect | None = None) -> Document:
    """Raises FindingError for a file that cannot be read as TOSCA at all."""
    try:
        tree = parse(source)
    except FindingError:
        source.quotable = says(source, _VERSION)
        raise
    return Document(source, tree, assumed)


def _tosca_root(source: Source, root: Node | None) -> Map:
    if root is None:
        raise FindingError("not-tosca", Span(source), f"the file is empty; a TOSCA file starts with '{_VERSION}'")
    telling = {_VERSION, "imports", *_SERVICE, *(f"{kind}_types" for kind in TYPE_SYNTAX)}
    if not isinstance(root, Map) or (telling.isdisjoint(root.entries) and not closest(_VERSION, root.entries)):
        raise FindingError("not-tosca", Span(source), f"this is not a TOSCA file: it has no '{_VERSION}'")
    source.quotable = True
    return root


def _dialect(root: Map, assumed: Dialect | None, findings: Findings) -> Dialect:
    node = root.entries.get(_VERSION)
    if node is None:
        if assumed is not None:
            findings.add("missing-version", root.at, f"the file has no '{_VERSION}', and is read as {assumed.name}")
            return assumed
        if misspelt := closest(_VERSION, root.entries):
            message = f"a TOSCA file has no keyname '{misspelt}'"
            at = root.entries[misspelt].key_at
            raise FindingError("misspelt-keyname", at, message, misspelling=Misspelling(misspelt, meant=_VERSION))
        raise FindingError("missing-keyname", root.at, f"the file must start with '{_VERSION}'")
    written = node.text if isinstance(node, Scalar) else node.noun
    dialect = DIALECTS.get(SYNONYMS.get(written) or NONSTANDARD_NAMES.get(written, written))
    if dialect is None:
        message, note = f"'{written}' is not a TOSCA version", f"the versions are {', '.join(DIALECTS)}"
        raise FindingError("unknown-version", node.at, message, note, misspelling=Misspelling(written, DIALECTS))
    if written in NONSTANDARD_NAMES:
        findings.add("nonstandard-version", node.at, f"'{written}' is read as {dialect.name}")
    if next(iter(root.entries)) != _VERSION:
        findings.add("version-not-first", node.key_at, f"'{_VERSION}' must be the first keyname of the file")
    return dialect
