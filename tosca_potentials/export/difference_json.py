"""Builds the JSON document of `diff`. Its schema is schemas/difference.schema.json."""

from __future__ import annotations

from tosca_potentials.comparison.changes import Difference
from tosca_potentials.export.json_text import Record
from tosca_potentials.values.data import to_plain


def difference_document(difference: Difference) -> Record:
    return {
        "format": "tosca-potentials/difference",
        "version": 1,
        "old_file": difference.old_file,
        "new_file": difference.new_file,
        "changes": [
            {
                "path": change.path,
                "kind": change.kind,
                "before": to_plain(change.before),
                "after": to_plain(change.after),
            }
            for change in difference.changes
        ],
    }
