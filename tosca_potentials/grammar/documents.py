"""A whole TOSCA file: its version, its top-level keynames, and its types and service, which are read on demand."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Self

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding, FindingError, Findings
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.diagnostics.wording import without_credentials
from tosca_potentials.grammar.definitions import (
    Described,
    FunctionSyntax,
)
from tosca_potentials.grammar.dialects import (
    ALL,
    STANDARD_NAMES,
    V1,
    V2,
    Dialect,
    between,
)
from tosca_potentials.grammar.reader import Reader, keyname
from tosca_potentials.grammar.shapes import (
    map_of,
    read_anything,
    read_name,
    read_named_entries,
    read_text,
)
from tosca_potentials.grammar.templates import ServiceSyntax
from tosca_potentials.grammar.types import TYPE_SYNTAX, TypeSyntax
from tosca_potentials.grammar.versions import VERSION_KEYNAME, dialect_of, refuse_xml, tosca_root
from tosca_potentials.source.packages import mentions
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Scalar, Seq, items_of
from tosca_potentials.source.yaml_tree import Tree
from tosca_potentials.values.scalars import BadValue
from tosca_potentials.values.schemas import EMPTY_MAP
from tosca_potentials.values.special_types import Version

_SERVICE_KEYNAMES = ("service_template", "topology_template")


class RepositorySyntax(Described):
    """A repository definition (TOSCA 2.0 §6.5, 1.3 §3.6.6)."""

    noun = "repository"
    short = "url"
    url: str | None = keyname(read_text, required=True)
    credential: Node | None = keyname(read_anything, V1)

    @property
    def public_url(self) -> str:
        """Its URL without a password or token."""
        return without_credentials(self.url or "")

    def normalize(self, reader: Reader, label: str) -> None:
        if self.credential is not None and not (
            isinstance(self.credential, Map) and "token" in self.credential.entries
        ):
            message = f"the 'credential' of repository '{label}' must be a map with a 'token'; it is not used here"
            reader.findings.add("vendor-form", self.at, message)


class ImportSyntax(Described):
    """An import definition (TOSCA 2.0 §6.8.1, 1.3 §3.6.8)."""

    noun = "import"
    short = "url"
    url: Scalar | None = keyname(read_name, V2, file=V1)
    profile: Scalar | None = keyname(read_name, V2, extension=True)
    repository: Scalar | None = keyname(read_name)
    namespace: Scalar | None = keyname(read_name, V2, extension=True, namespace_prefix=V1)
    namespace_uri: str | None = keyname(read_text, V1)

    @classmethod
    def read(cls, reader: Reader, node: Node, label: str) -> Self | None:
        """Reads an import, with or without the name that it had up to 1.1, and that nothing uses."""
        if isinstance(node, Map) and len(node.entries) == 1 and cls.keynames.keys().isdisjoint(node.entries):
            if not reader.legacy:
                reader.findings.add("import-form", node.at, "an import has no name in TOSCA 2.0; this one is ignored")
            [(label, node)] = node.entries.items()
        return super().read(reader, node, label)

    def normalize(self, reader: Reader, label: str) -> None:
        if self.profile and (self.url or self.repository):
            reader.findings.add("conflicting-keynames", self.at, "an import names a profile or a file, not both")
            self.url = self.profile = None
        elif not self.profile and not self.url and not self.broken:
            reader.findings.add("missing-keyname", self.at, f"an import needs '{'file' if reader.legacy else 'url'}'")
        if reader.legacy and self.namespace is not None and self.namespace.text == "tosca":
            message = "the prefix 'tosca' is reserved for the normative types"
            reader.findings.add("import-form", self.namespace.at, message)

    @property
    def names_normative_types(self) -> bool:
        """Whether it imports a standard namespace by its URI or alias (TOSCA 1.3 §3.6.8.2.4), and not a file."""
        dialect = STANDARD_NAMES.get(self.url.text) if self.url else None
        has_own_prefix = self.namespace is not None and self.namespace.text != "tosca"
        return dialect is not None and dialect.is_legacy and not has_own_prefix


def _read_imports(reader: Reader, node: Node, label: str) -> tuple[ImportSyntax | None, ...] | None:
    """Reads `imports`. One that cannot be read stays, as None, so that the types it would bring are not missed."""
    items = items_of(node)
    if isinstance(node, Map):
        reader.findings.add("map-for-list", node.at, "'imports' must be a list, not a map")
        if ImportSyntax.keynames.keys().isdisjoint(node.entries):
            items = list(node.entries.values())
    elif not isinstance(node, Seq):
        reader.findings.add("single-for-list", node.at, "'imports' must be a list, and is read as a list of one")
    imports = [ImportSyntax.read(reader, item, label) for item in items]
    # A 1.x file has the normative types anyway.
    return tuple(syntax for syntax in imports if not (reader.legacy and syntax and syntax.names_normative_types))


_types = keyname(read_named_entries, ALL, EMPTY_MAP)


class FileSyntax(Described):
    """The top-level keynames of a file (TOSCA 2.0 §6.1, 1.3 §3.10)."""

    noun = "TOSCA file"
    tosca_definitions_version: Node | None = keyname(read_anything)
    profile: str | None = keyname(read_text, V2, extension=True)
    namespace: str | None = keyname(read_text, between("1.2", "1.3"), tosca_default_namespace=V1)
    dsl_definitions: Mapping[str, Node] = keyname(read_named_entries, ALL, EMPTY_MAP)
    repositories: Mapping[str, RepositorySyntax | None] = keyname(map_of(RepositorySyntax.read), ALL, EMPTY_MAP)
    imports: tuple[ImportSyntax | None, ...] = keyname(_read_imports, ALL, ())
    functions: Mapping[str, FunctionSyntax | None] = keyname(map_of(FunctionSyntax.read), V2, EMPTY_MAP)
    service_template: Node | None = keyname(read_anything, V2, topology_template=V1)
    artifact_types: Mapping[str, Node] = _types
    data_types: Mapping[str, Node] = _types
    capability_types: Mapping[str, Node] = _types
    interface_types: Mapping[str, Node] = _types
    relationship_types: Mapping[str, Node] = _types
    node_types: Mapping[str, Node] = _types
    group_types: Mapping[str, Node] = _types
    policy_types: Mapping[str, Node] = _types


@frozen(eq=False, repr=False)
class Document:
    """A TOSCA file whose top level is read. Its types and its service template are read when they are asked for."""

    source: Source
    dialect: Dialect
    syntax: FileSyntax
    types: Mapping[str, Mapping[str, Node]]
    """The unread types, by their kind and name."""
    findings: Findings
    """Those of the file as a whole. Each type, and the service, has its own."""
    yaml_findings: Mapping[tuple[str, ...], list[Finding]]
    """What the YAML parser found inside each type, and inside the service, to be reported when that is read."""

    @cached_property
    def standard_node_types(self) -> list[str]:
        """The names of those of its node types that are in the standards' own name space."""
        return [name for name in self.types["node"] if name.startswith("tosca.")]

    def read_type(
        self, kind: str, name: str, findings: Findings, defines_function: Callable[[str], object]
    ) -> TypeSyntax | None:
        """Reads one type. `defines_function` says which functions the file and its imports define."""
        findings.extend(self.yaml_findings.get((f"{kind}_types", name), ()))
        return TYPE_SYNTAX[kind].read(Reader(self.dialect, findings, defines_function), self.types[kind][name], name)

    def read_service(self, findings: Findings, defines_function: Callable[[str], object]) -> ServiceSyntax | None:
        """Reads the service template, if there is one. It may define further functions of its own."""
        findings.extend(self.yaml_findings.get(_SERVICE_KEYNAMES, ()))
        node = self.syntax.service_template
        if node is None:
            return None
        functions = node.entries.get("functions") if isinstance(node, Map) else None
        own_functions = functions.entries if isinstance(functions, Map) else EMPTY_MAP
        reader = Reader(self.dialect, findings, lambda name: name in own_functions or defines_function(name))
        return ServiceSyntax.read(reader, node, "topology_template" if self.dialect.is_legacy else "service_template")

    def forget_templates(self) -> None:
        """Frees the YAML of the node templates, which is half of what a large graph would keep alive."""
        if isinstance(self.syntax.service_template, Map):
            self.syntax.service_template.entries.pop("node_templates", None)

    def check_as_only_entry(self, findings: Findings) -> None:
        """Checks the metadata that a 1.x file needs to stand in for a CSAR's TOSCA.meta (TOSCA 1.3 §6.3)."""
        if self.dialect.is_legacy and not {"template_name", "template_version"} <= self.syntax.metadata.keys():
            message = (
                "a CSAR with no TOSCA.meta needs 'template_name' and 'template_version' in the metadata of this file"
            )
            findings.add("invalid-csar" if self.dialect.number == "1.0" else "csar-form", self.syntax.at, message)

    @property
    def offers_substitution(self) -> bool:
        """Whether its service template has `substitution_mappings`."""
        node = self.syntax.service_template
        return isinstance(node, Map) and "substitution_mappings" in node.entries


def read_document(source: Source, assumed: Dialect | None = None) -> Document:
    """Parses a file and reads its top level. Raises FindingError if it cannot be read as TOSCA at all.

    `assumed` is the dialect for a file that names none, which only an imported file may do.
    """
    refuse_xml(source)
    try:
        tree = parse(source)
    except FindingError:
        source.quotable = mentions(source, VERSION_KEYNAME)
        raise
    return document_from_tree(source, tree, assumed)


def document_from_tree(source: Source, tree: Tree, assumed: Dialect | None = None) -> Document:
    """Reads the top level of a file that is already parsed. Raises FindingError."""
    root = tosca_root(source, tree.root)
    source.quotable = True
    findings = Findings()
    dialect = dialect_of(root, assumed, findings)
    source.is_legacy = dialect.is_legacy
    syntax = FileSyntax.read(Reader(dialect, findings), root, source.name)
    assert syntax is not None
    yaml_findings = _yaml_findings_by_part(tree, findings)
    if syntax.profile and syntax.service_template:
        message = "a file that defines a profile may not have a service template"
        findings.add("profile-with-service", syntax.service_template.key_at, message)
    for name, node in syntax.dsl_definitions.items():
        if isinstance(node, Scalar) and id(node) not in tree.anchored:
            findings.add("unanchored-definition", node.key_at, f"'{name}' has no anchor, so nothing can use it")
    if dialect.is_legacy:
        _check_template_version(syntax, root, findings)
    types = {kind: getattr(syntax, f"{kind}_types") for kind in TYPE_SYNTAX}
    return Document(source, dialect, syntax, types, findings, yaml_findings)


def _yaml_findings_by_part(tree: Tree, file_findings: Findings) -> dict[tuple[str, ...], list[Finding]]:
    """Sorts the parser's findings by the type or service that they are in. The others are those of the file."""
    by_part: dict[tuple[str, ...], list[Finding]] = {}
    for path, finding in tree.findings:
        section, *inside = path or ("",)
        if section.endswith("_types") and len(inside) > 1:
            type_name = inside[0]
            by_part.setdefault((section, type_name), []).append(finding)
        elif section in _SERVICE_KEYNAMES and inside:
            by_part.setdefault(_SERVICE_KEYNAMES, []).append(finding)
        elif section == "metadata" and len(inside) == 1 and finding.code == "duplicate-key":
            file_findings.add("repeated-metadata", finding.at, f"{finding.message}, which is kept")
        else:
            file_findings.keep(finding)
    return by_part


def _check_template_version(syntax: FileSyntax, root: Map, findings: Findings) -> None:
    """Checks that the `template_version` in the metadata of a 1.x file is a version (TOSCA 1.3 §3.10.3.5)."""
    template_version = syntax.metadata.get("template_version")
    if not isinstance(template_version, str):
        return
    try:
        Version.parse(template_version)
    except BadValue as error:
        section = root.entries.get("metadata")
        at = section.entries["template_version"].at if isinstance(section, Map) else syntax.at
        findings.add("loose-version", at, f"'template_version' is kept as text: {error}")
