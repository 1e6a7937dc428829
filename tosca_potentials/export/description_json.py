"""Builds the JSON documents of `describe`. Their schema is schemas/description.schema.json."""

from __future__ import annotations

from collections.abc import Mapping

import attrs

from tosca_potentials.export.json_text import Record
from tosca_potentials.model.descriptions.records import TypeDescription
from tosca_potentials.model.descriptions.visible_types import VisibleTypes
from tosca_potentials.values.data import to_plain

_HEADER: Record = {"format": "tosca-potentials/description", "version": 1}
# These fields hold TOSCA values. All others hold records, or data that is plain already.
_VALUE_FIELDS = ("default", "validation", "node_filters", "implementation", "file")


def type_document(description: TypeDescription) -> Record:
    return _HEADER | _record(description)


def type_names_document(types: VisibleTypes) -> Record:
    return _HEADER | {"types": dict(types.names_by_kind)}


def _record(description: attrs.AttrsInstance) -> Record:
    fields = attrs.asdict(description, recurse=False)
    return {name: to_plain(content) if name in _VALUE_FIELDS else _plain(content) for name, content in fields.items()}


def _plain(content: object) -> object:
    if isinstance(content, Mapping):
        return {name: _plain(entry) for name, entry in content.items()}
    return _record(content) if attrs.has(type(content)) else content  # type: ignore[arg-type]
