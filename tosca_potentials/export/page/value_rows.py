"""Shows values as the rows of a table. A nested value gets a row for each of its parts, indented under its name."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping

from tosca_potentials.export.page.content import Row
from tosca_potentials.export.page.credentials import HIDDEN, CredentialFilter
from tosca_potentials.export.value_text import data_text
from tosca_potentials.export.wording import shortened
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.values.data import Value, to_plain

_MAX_VALUE_LENGTH = 2000
_MAX_ROWS_OF_A_VALUE = 60
_INDENT = "   "


def value_rows(
    values: Mapping[str, Value], credentials: CredentialFilter, prefix: str = "", only: Container[str] | None = None
) -> list[Row]:
    """Returns the rows of some named values, or `only` of those names, with no secret and no token in them."""
    computed = values.computed if isinstance(values, Values) else values
    rows = []
    for name, value in values.items():
        if only is not None and name not in only:
            continue
        data = HIDDEN if name == "token" else credentials.hide(to_plain(value), name in computed)
        nested = list(_nested_rows(prefix + name, data, ""))
        rows += nested if len(nested) <= _MAX_ROWS_OF_A_VALUE else [(prefix + name, _text(data))]
    return rows


def _nested_rows(name: str, data: object, indent: str) -> Iterator[Row]:
    if isinstance(data, dict) and data and not any(key.startswith("$") for key in data):
        parts = data
    elif isinstance(data, list) and any(isinstance(item, dict) for item in data):
        parts = {f"[{index}]": item for index, item in enumerate(data)}
    else:
        yield indent + name, _text(data)
        return
    yield indent + name, ""
    for key, part in parts.items():
        yield from _nested_rows(key, part, indent + _INDENT)


def _text(data: object) -> str:
    return shortened(data if isinstance(data, str) else data_text(data), _MAX_VALUE_LENGTH)
