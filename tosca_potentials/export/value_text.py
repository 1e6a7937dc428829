"""Writes a value or an expression on one line, as YAML's flow style would, and with no secret in it."""

from __future__ import annotations

import json
import re

from tosca_potentials.values.data import Value, to_plain

# Text that needs no quotes: YAML would not read it as anything else.
_PLAIN_TEXT = re.compile(r"(?!(?i:true|false|null)$|[-+.\d_eE]+$)[\w$/.](?:[\w$/. +@=-]|:(?! ))*(?<![ :])")


def value_text(value: Value) -> str:
    """Returns `{$less_than: [$value, 4 GB]}` and the like."""
    return data_text(to_plain(value))


def data_text(data: object) -> str:
    """Returns JSON data without the quotes that YAML does not need."""
    if data == {"$value": []}:
        return "$value"
    if isinstance(data, dict):
        return f"{{{', '.join(f'{data_text(key)}: {data_text(entry)}' for key, entry in data.items())}}}"
    if isinstance(data, list):
        return f"[{', '.join(map(data_text, data))}]"
    if isinstance(data, str) and _PLAIN_TEXT.fullmatch(data):
        return data
    return json.dumps(data, ensure_ascii=False)
