"""Carries out `copy` in node and relationship templates (TOSCA 2.0 §7.2 and §7.4, 1.3 §3.8.3 and §3.8.4)."""

from __future__ import annotations

from collections.abc import Mapping

from tosca_potentials.diagnostics.wording import cycle_text
from tosca_potentials.grammar.functions import function_name
from tosca_potentials.grammar.reader import Reader
from tosca_potentials.source.tree import Map, Node, Scalar


def completed_copies(reader: Reader, templates: Mapping[str, Node]) -> dict[str, Node | None]:
    """Returns each template that has `copy`, with its own keynames laid over its original's. None if that fails."""
    completed: dict[str, Node | None] = {}
    for name, template in templates.items():
        if _original_of(template):
            _complete_chain(reader, name, templates, completed)
    return completed


def _original_of(template: Node) -> Scalar | None:
    """Returns the name of the template that this one copies."""
    original = template.entries.get("copy") if isinstance(template, Map) else None
    return original if isinstance(original, Scalar) and not original.is_null else None


def _complete_chain(
    reader: Reader, first: str, templates: Mapping[str, Node], completed: dict[str, Node | None]
) -> None:
    """Completes one template, and before it those that it copies, however long that chain is."""
    originals: dict[str, Scalar] = {}
    name = first
    while name in templates and name not in completed and name not in originals:
        original = _original_of(templates[name])
        if original is None:
            break
        originals[name] = original
        name = original.text
    if not originals:
        return
    last_reference = next(reversed(originals.values()))
    base = completed.get(name, templates.get(name))
    if name in originals:
        chain = list(originals)
        message = f"a template copies itself: {cycle_text(chain[chain.index(name) :])}"
        reader.findings.add("cycle", last_reference.at, message)
        base = None
    elif name not in templates:
        message = f"there is no template '{name}' to copy"
        reader.findings.unknown("unknown-node", last_reference.at, message, name, templates)
    for name, original in reversed(originals.items()):
        if base is not None and _original_of(base):
            message = f"'{original.text}' is itself a copy, which the standard forbids"
            reader.findings.add("copy-of-copy", original.at, message)
        base = _overlaid(reader, base, templates[name]) if isinstance(base, Map) else None
        completed[name] = base


def _overlaid(reader: Reader, base: Node, top: Node) -> Node:
    """Merges two maps at every depth. Anything else in `top`, a function call too, replaces what `base` has."""
    if base is top or not isinstance(base, Map) or not isinstance(top, Map):
        return top
    if function_name(reader, base) or function_name(reader, top):
        return top
    entries = dict(base.entries)
    for key, entry in top.entries.items():
        entries[key] = _overlaid(reader, base.entries.get(key, entry), entry)
    return Map(entries, top.at, top.key_at, top.odd_keys)
