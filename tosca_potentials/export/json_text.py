"""Writes a JSON document with one record on each line, which diffs well and keeps to Python's fast encoder."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tosca_potentials.diagnostics.spans import Span
    from tosca_potentials.model.templates.entities import Policy
    from tosca_potentials.values.data import Dependency

Record = dict[str, object]
"""A JSON object."""

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode
# JSON escapes only the first 32 control characters. These too can drive a terminal, or cannot be encoded.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def json_text(document: Mapping[str, object]) -> str:
    """Returns a document with a line for each key, and one for each entry of the list or object under a key."""
    sections = ",\n ".join([f"{_encode(key)}: {_section(content)}" for key, content in document.items()])
    return _escape_unsafe(f"{{\n {sections}\n}}\n")


def json_value(value: object) -> str:
    """Returns one value on one line."""
    return _escape_unsafe(_encode(value))


def without_empty(**fields: object) -> Record:
    """Returns a record of those fields that are not empty, false or null."""
    return {name: value for name, value in fields.items() if value}


def position_record(at: Span | None) -> Record | None:
    """Returns a place in a file, counted from 1."""
    return None if at is None else {"file": at.source.name, "line": at.line + 1, "column": at.column + 1}


def dependency_records(dependencies: Iterable[Dependency]) -> list[Record]:
    """Returns what a conditional value waits for, each thing once."""
    return [{"kind": dependency.kind.value, "name": dependency.name} for dependency in dict.fromkeys(dependencies)]


def restriction_records(fallback: bool, ruled_out_by: Policy | None) -> Record:
    """Returns the keys that mark a potential as a fallback or as ruled out, where it is one."""
    record: Record = {"fallback": True} if fallback else {}
    if ruled_out_by is not None:
        record["ruled_out_by"] = {"policy": ruled_out_by.name, "position": position_record(ruled_out_by.at)}
    return record


def _section(content: object) -> str:
    if isinstance(content, dict) and content:
        entries = ",\n  ".join([f"{_encode(name)}: {_encode(record)}" for name, record in content.items()])
        return f"{{\n  {entries}\n }}"
    if isinstance(content, list) and content:
        entries = ",\n  ".join(map(_encode, content))
        return f"[\n  {entries}\n ]"
    return _encode(content)


def _escape_unsafe(text: str) -> str:
    if text.isascii() and "\x7f" not in text:
        return text
    return _UNSAFE.sub(lambda character: f"\\u{ord(character[0]):04x}", text)
