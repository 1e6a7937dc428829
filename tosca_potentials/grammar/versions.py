"""Works out which version of TOSCA a file is written in, or says what the file is if it is in none."""

from __future__ import annotations

import re

from tosca_potentials.diagnostics.findings import FindingError, Findings, Misspelling
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.grammar.dialects import DIALECTS, STANDARD_NAMES, Dialect
from tosca_potentials.grammar.types import TYPE_SYNTAX
from tosca_potentials.source.tree import Map, Node, Scalar

VERSION_KEYNAME = "tosca_definitions_version"
_TOSCA_KEYNAMES = {VERSION_KEYNAME, "imports", "service_template", "topology_template"} | {
    f"{kind}_types" for kind in TYPE_SYNTAX
}

_PRODUCTS_BY_VERSION = {
    "alien_dsl": "Alien4Cloud",
    "cloudify_dsl": "Cloudify",
    "tosca_simple_unfurl": "Unfurl",
    "tosca_variability": "OpenTOSCA Vintner",
}
"""The products that have a language of their own, by the start of its version."""

_SIMPLE_PROFILE_WORDS = ("toscasimpleyaml", "toscasimpleprofileyaml", "toscasimpleprofileinyaml")
_SHORTENED_WORDS = ("tosca", "toscasimple", "toscayaml", "simpleyaml")
_NFV_WORDS = "toscasimpleprofilefornfv"
_WORDS_AND_NUMBER = r"(?P<words>[a-z]+?)v?(?P<major>\d)(?P<minor>\d)0?"
_DECLARATION = r"""(?:^\W*|[\r\n]|[{,]\s*)["']?(?:tosca_def\w*|topology_template)["']? *:"""
_XML_DEFINITIONS = rb"(?:\xef\xbb\xbf)?\s*(?:<[?!][^>]*>\s*)*<(?:\w+:)?Definitions\b"


def declares_tosca(text: str) -> bool:
    """Says, without parsing it, whether a text has the keyname of TOSCA's version, or nearly that, or a topology.

    An editor asks this of every YAML file, also of one that is half typed.
    """
    return re.search(_DECLARATION, text) is not None


def refuse_xml(source: Source) -> None:
    """Raises FindingError for a file in TOSCA 1.0's XML, for which YAML's own errors would be no help."""
    if re.match(_XML_DEFINITIONS, source.data):
        message = "this is TOSCA 1.0 in XML; only TOSCA in YAML, versions 1.0 to 1.3 and 2.0, can be read"
        raise FindingError("not-tosca", Span(source), message)


def tosca_root(source: Source, root: Node | None) -> Map:
    """Returns the top-level map of a TOSCA file. Raises FindingError if the file is something else."""
    if root is None:
        message = f"the file is empty; a TOSCA file starts with '{VERSION_KEYNAME}'"
        raise FindingError("not-tosca", Span(source), message)
    if isinstance(root, Map):
        if not _TOSCA_KEYNAMES.isdisjoint(root.entries) or closest(VERSION_KEYNAME, root.entries):
            return root
        if other := _other_kind_of_file(root):
            raise FindingError("not-tosca", Span(source), f"this is {other}, not a TOSCA file")
    raise FindingError("not-tosca", Span(source), f"this is not a TOSCA file: it has no '{VERSION_KEYNAME}'")


def _other_kind_of_file(root: Map) -> str | None:
    """Names the files that are often found beside TOSCA ones."""
    api_version = root.entries.get("apiVersion")
    if isinstance(api_version, Scalar) and api_version.text.startswith("unfurl/"):
        return "a manifest of Unfurl"
    return "a template of OpenStack Heat" if "heat_template_version" in root.entries else None


def dialect_of(root: Map, assumed: Dialect | None, findings: Findings) -> Dialect:
    """Reads `tosca_definitions_version` (TOSCA 2.0 §6.2, 1.3 §3.10.3.1). Raises FindingError.

    `assumed` is the dialect for a file that names none, which only an imported file may do.
    """
    node = root.entries.get(VERSION_KEYNAME)
    if node is None:
        if assumed is None:
            raise _missing_version(root)
        findings.add("missing-version", root.at, f"the file has no '{VERSION_KEYNAME}', and is read as {assumed.name}")
        return assumed
    written = node.text if isinstance(node, Scalar) else node.noun
    dialect = STANDARD_NAMES.get(written)
    if dialect is None:
        dialect = _misspelt_dialect(written)
        if dialect is None:
            raise _unknown_version(written, node.at)
        findings.add("nonstandard-version", node.at, f"'{written}' is read as {dialect.name}")
    if next(iter(root.entries)) != VERSION_KEYNAME:
        findings.add("version-not-first", node.key_at, f"'{VERSION_KEYNAME}' must be the first keyname of the file")
    return dialect


def _misspelt_dialect(written: str) -> Dialect | None:
    """Returns the dialect that a name must mean: its number is right, and its words nearly are."""
    match = re.fullmatch(_WORDS_AND_NUMBER, re.sub(r"[-_. ]", "", written.lower()))
    if match is None:
        return None
    words, number = match["words"], f"{match['major']}.{match['minor']}"
    if words not in (*_SIMPLE_PROFILE_WORDS, *_SHORTENED_WORDS, _NFV_WORDS):
        words = closest(words, [*_SIMPLE_PROFILE_WORDS, _NFV_WORDS], edits=2) or closest(words, ["tosca"], edits=1)
    if words is None:
        return None
    if words == _NFV_WORDS:
        return DIALECTS["tosca_simple_profile_for_nfv_1_0"] if number == "1.0" else None
    return next((dialect for dialect in DIALECTS.values() if dialect.number == number), None)


def _missing_version(root: Map) -> FindingError:
    written = closest(VERSION_KEYNAME, root.entries)
    if written is None:
        return FindingError("missing-keyname", root.at, f"the file must start with '{VERSION_KEYNAME}'")
    at, message = root.entries[written].key_at, f"a TOSCA file has no keyname '{written}'"
    return FindingError("misspelt-keyname", at, message, misspelling=Misspelling(written, meant=VERSION_KEYNAME))


def _unknown_version(written: str, at: Span) -> FindingError:
    note = f"the versions are {', '.join(DIALECTS)}"
    for prefix, product in _PRODUCTS_BY_VERSION.items():
        if written.startswith(prefix):
            message = f"'{written}' is {product}'s own dialect, whose grammar and types are not those of standard TOSCA"
            return FindingError("unknown-version", at, message, note)
    message = f"'{written}' is not a TOSCA version"
    return FindingError("unknown-version", at, message, note, misspelling=Misspelling(written, DIALECTS))
