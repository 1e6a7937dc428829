"""Names the types of a design for a comparison, and outlines their definitions."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping

import attrs

from tosca_potentials.comparison.outline_nodes import Clauses, Expression, Outline, Section, Unordered
from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.descriptions.describer import Describer
from tosca_potentials.model.descriptions.visible_types import KINDS
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import Type

# Fields of a description that say where or why something is written, and not what it means.
_WITHOUT_MEANING = {"name", "kind", "description", "origin", "position", "derived_types", "mistake", "type_version"}
# Fields whose effect is plain on each template that has the type.
_SHOWN_BY_TEMPLATES = {"default", "operations", "notifications", "artifacts"}


class TypeOutlines:
    """Remembers each type that a design's outline names, to outline those at the end.

    The old design is given `new_entry`, so that a type which only got another namespace prefix keeps its identity.
    """

    def __init__(self, entry: Module, new_entry: Module | None = None) -> None:
        self._entry = entry
        self._new_entry = new_entry
        self._names: dict[Type, str] = {}
        self._used: dict[Type, None] = {}
        self._unoutlined: deque[Type] = deque()
        self._describer = Describer(self._name_in_a_definition)

    def use(self, used: Type | None) -> str | None:
        """Returns the name of a type, and has it outlined."""
        if used is None:
            return None
        if used not in self._used:
            self._used[used] = None
            self._unoutlined.append(used)
        return self.name(used)

    def use_all(self) -> None:
        """Has every visible type outlined, as for a file that holds only types."""
        for kind in KINDS:
            for visible in self._entry.visible_types(kind):
                self.use(visible)

    def name(self, named: Type) -> str:
        if named not in self._names:
            self._names[named] = self._name_in_new_design(named)
        return self._names[named]

    def optional_name(self, named: Type | None) -> str | None:
        return self.name(named) if named else None

    def parameters(self, definitions: Definitions) -> dict[str, Section]:
        """Returns the outlines of the definitions of inputs or outputs."""
        described = self._describer.definitions(definitions)
        return {name: _record_outline(parameter, _WITHOUT_MEANING) for name, parameter in described.items()}

    def by_kind(self, has_templates: bool) -> dict[str, Section]:
        """Returns the outline of each used type that is not bundled, with all that it inherits."""
        left_out = _WITHOUT_MEANING | _SHOWN_BY_TEMPLATES if has_templates else _WITHOUT_MEANING
        outlines: dict[str, Section] = {kind: {} for kind in KINDS}
        while self._unoutlined:
            used = self._unoutlined.popleft()
            if used.module is not None and not used.module.is_bundled:
                outline = _record_outline(self._describer.describe(used), left_out)
                del outline["ancestors"]
                outline["derived_from"] = self.optional_name(used.parent)
                outlines[used.kind].setdefault(self.name(used), outline)
        return outlines

    def _name_in_a_definition(self, mentioned: Type) -> str:
        """A data type that a definition mentions is used. Ancestors are not: their definitions are inherited."""
        if mentioned.kind == "data":
            self.use(mentioned)
        return self.name(mentioned)

    def _name_in_new_design(self, named: Type) -> str:
        name, new_entry = self._entry.name_of(named), self._new_entry
        if new_entry is None or new_entry.lookup(named.kind, name).type:
            return name
        namesakes = [visible for visible in new_entry.visible_types(named.kind) if visible.name == named.name]
        return new_entry.name_of(namesakes[0]) if len(namesakes) == 1 else name


def _outline(part: object, left_out: set[str]) -> Outline:
    """Converts a record of a description, or a map of such records."""
    if isinstance(part, Mapping):
        return {name: _outline(entry, left_out) for name, entry in part.items()}
    if attrs.has(type(part)):
        return _record_outline(part, left_out)
    assert part is None or isinstance(part, str | int | float | tuple)
    return part


def _record_outline(record: object, left_out: set[str]) -> Section:
    outline: Section = {}
    for field in attrs.fields(type(record)):  # type: ignore[arg-type]
        content = getattr(record, field.name)
        if field.name in left_out:
            continue
        if field.name in ("validation", "node_filters"):
            outline[field.name] = Clauses(content) if content else None
        elif field.name == "default":
            outline[field.name] = Expression(content) if _is_call(content) else content
        elif field.name == "valid_types":
            outline |= {keyname: Unordered(names) for keyname, names in content.items()}
        elif field.name == "fixed":
            outline[field.name] = content or None
        else:
            outline[field.name] = _outline(content, left_out)
    return outline


def _is_call(value: object) -> bool:
    return isinstance(value, dict) and any(name.startswith("$") for name in value)
