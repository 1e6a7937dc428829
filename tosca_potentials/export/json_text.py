"""Writes a document with one record on each line: that diffs well, and keeps to Python's fast encoder."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from tosca_potentials.diagnostics.spans import Span

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode
# JSON escapes only the first 32 control characters; these too can drive a terminal, or cannot be encoded.
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def json_text(document: Mapping[str, Any]) -> str:
    return _safe("".join(_pieces(document)))


def json_value(value: Any) -> str:
    """One value on one line."""
    return _safe(_encode(value))


def _safe(text: str) -> str:
    return text if text.isascii() and "\x7f" not in text else _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _pieces(document: Mapping[str, Any]) -> Iterator[str]:
    for position, (key, section) in enumerate(document.items()):
        yield f"{',' if position else '{'}\n {_encode(key)}: "
        if isinstance(section, dict) and section:
            yield (
                "{\n  "
                + ",\n  ".join([f"{_encode(name)}: {_encode(record)}" for name, record in section.items()])
                + "\n }"
            )
        elif isinstance(section, list) and section:
            yield "[\n  " + ",\n  ".join(map(_encode, section)) + "\n ]"
        else:
            yield _encode(section)
    yield "\n}\n"


def position_record(at: Span | None) -> dict[str, Any] | None:
    return None if at is None else {"file": at.source.name, "line": at.line + 1, "column": at.column + 1}
