"""Parses the YAML of inputs, with messages that repeat none of it: a mistyped password turns into a tag or a key."""

from __future__ import annotations

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Scalar, Seq


def parse_input(source: Source) -> Node | None:
    """The root of an inputs file, or of the value of `-i`. Raises FindingError for its first mistake."""
    source.is_input = True
    tree = parse(source)
    if tree.root is not None:
        _check_entries(tree.root, tree.anchored)
    for _, finding in tree.findings:
        if finding.code == "unsupported-tag":
            raise FindingError(
                finding.code, finding.at, "YAML reads text that starts with '!' as a tag; put it in quotes"
            )
        if finding.is_mistake:
            raise FindingError(finding.code, finding.at, finding.message)
    return tree.root


def _check_entries(node: Node, anchored: set[int]) -> None:
    """Refuses the forms in which YAML takes a password for something else.

    In `{user:password}` and `{user: pass,word}` it sees a key that later messages would name. `&password` it drops.
    """
    if isinstance(node, Scalar) and id(node) in anchored and node.plain and not node.text:
        raise FindingError(
            "wrong-shape", node.at, "YAML reads text that starts with '&' as an anchor; put it in quotes"
        )
    if isinstance(node, Seq):
        for item in node.items:
            _check_entries(item, anchored)
    elif isinstance(node, Map):
        for value in node.entries.values():
            if isinstance(value, Scalar) and value.plain and not value.text and not _is_followed_by_colon(value.key_at):
                message = "this entry has no value; put a space after its colon, or quotes around text with a comma"
                raise FindingError("wrong-shape", value.key_at, message)
            _check_entries(value, anchored)


def _is_followed_by_colon(key: Span) -> bool:
    return key.source.lines[key.end_line][key.end_column :].lstrip().startswith(":")
