"""Writes a name into YAML text so that it is read back as that name."""

from __future__ import annotations

import json
import re

_NOT_PLAIN = re.compile(r"""^[\s#&*!|>'"%@`]|^[-?](\s|$)|[,\[\]{}\t\r\n]|:(\s|$)|\s#|\s$""")


def as_scalar(name: str, before: str, after: str, is_text: bool = False) -> str:
    """Returns a name as it must be written between two parts of a line: escaped inside quotes, or else quoted if need be.

    With `is_text`, it is quoted in any case, so that it is not read as a number or a Boolean.
    """
    in_double_quotes = json.dumps(name, ensure_ascii=False)
    if before.endswith("'") or after.startswith("'"):
        return name.replace("'", "''")
    if before.endswith('"') or after.startswith('"'):
        return in_double_quotes[1:-1]
    return in_double_quotes if is_text or _NOT_PLAIN.search(name) else name
