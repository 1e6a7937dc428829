"""Says whether what was made from a template of one design is what the same template of another would make."""

from __future__ import annotations

from contextlib import ExitStack

from tosca_potentials.comparison.files import DesignFiles
from tosca_potentials.comparison.meaning import Meanings
from tosca_potentials.comparison.outline_changes import OutlineComparer
from tosca_potentials.comparison.outline_nodes import Section
from tosca_potentials.comparison.service_outlines import ServiceOutliner
from tosca_potentials.comparison.type_outlines import TypeOutlines
from tosca_potentials.model.templates.entities import NodeTemplate, RelationshipTemplate
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.values.data import Value


class TemplateComparer:
    """Compares templates of two designs as `diff` does, also those inside substitutions. Each pair is compared once."""

    def __init__(self, old: Graph, new: Graph, open_files: ExitStack) -> None:
        old_entry, new_entry = old.service.module, new.service.module
        self._old, self._new = old, new
        old_files, new_files = DesignFiles(old_entry.location, open_files), DesignFiles(new_entry.location, open_files)
        self._old_outliner = ServiceOutliner(TypeOutlines(old_entry, new_entry), old_files)
        self._new_outliner = ServiceOutliner(TypeOutlines(new_entry), new_files)
        self._meanings = Meanings([new_entry, old_entry])
        self._outlines = OutlineComparer(self._meanings)
        self._answers: dict[tuple[object, object], bool] = {}

    def nodes_differ(self, old: NodeTemplate, new: NodeTemplate) -> bool:
        """True if the type, properties, artifacts or operations differ."""
        if old is not new and (old, new) not in self._answers:
            before = self._old_outliner.deployed_parts(old, self._old)
            self._answers[old, new] = self._differ(before, self._new_outliner.deployed_parts(new, self._new))
        return old is not new and self._answers[old, new]

    def relationships_differ(self, old: RelationshipTemplate, new: RelationshipTemplate) -> bool:
        """True if the type, values or operations differ."""
        if old is not new and (old, new) not in self._answers:
            before = self._old_outliner.relationship(old)
            self._answers[old, new] = self._differ(before, self._new_outliner.relationship(new))
        return old is not new and self._answers[old, new]

    def values_differ(self, old: Value, new: Value) -> bool:
        """True if two values differ in more than their spelling."""
        return self._meanings.of(old) != self._meanings.of(new)

    def _differ(self, old: Section, new: Section) -> bool:
        return bool(list(self._outlines.changes((), old, new)))
