"""The types that a file can name, as `graph.types` gives them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from tosca_potentials.model.assigned_values import Definitions
from tosca_potentials.model.descriptions.describer import Describer
from tosca_potentials.model.descriptions.records import PropertyDescription, TypeDescription
from tosca_potentials.model.file_paths import FilePaths
from tosca_potentials.model.namespaces import Module
from tosca_potentials.model.types.definitions import BUILTIN_TYPES, Type
from tosca_potentials.values.data import read_only
from tosca_potentials.values.picklable import PickledWithDesign

KINDS = ("node", "relationship", "capability", "data", "artifact", "interface", "group", "policy")
"""Where types of several kinds have one name, the earlier kind is meant."""


class VisibleTypes(Mapping[str, TypeDescription], PickledWithDesign):
    """Finds a type by any name that a template could write, such as `Compute` for `tosca.nodes.Compute`.

    Iterating gives the full names. Each description is made when it is asked for.
    """

    def __init__(self, entry: Module, kinds: Sequence[str] = KINDS) -> None:
        self._entry = entry
        self._kinds = kinds

    def of_kind(self, kind: str) -> VisibleTypes:
        """Returns only the node types, or those of another kind."""
        if kind not in KINDS:
            raise ValueError(f"there is no kind of type {kind!r}; the kinds are {', '.join(KINDS)}")
        return VisibleTypes(self._entry, [kind])

    @property
    def names_by_kind(self) -> Mapping[str, tuple[str, ...]]:
        return read_only({kind: tuple(sorted(self._by_name(kind))) for kind in self._kinds})

    @property
    def spellings(self) -> list[str]:
        """Every name that finds a type, short ones too."""
        return [name for kind in self._kinds for name in self._entry.known_names[kind] if name not in BUILTIN_TYPES]

    def kinds_of(self, name: str) -> list[str]:
        """Returns the kinds that have a type of this name. The first is the one that the name finds."""
        return [kind for kind in self._kinds if name in self.of_kind(kind)]

    def parameters(self, definitions: Definitions) -> Mapping[str, PropertyDescription]:
        """Describes the inputs or outputs of a service, with their types named as these are."""
        return Describer(self._entry.name_of).definitions(definitions)

    def __getitem__(self, name: str) -> TypeDescription:
        found = self._find(name)
        if found is None:
            raise KeyError(name)
        candidates = self._by_name(found.kind).values()
        derived = [candidate for candidate in candidates if candidate.parent and candidate.parent.is_a(found)]
        path_of = partial(FilePaths(self._entry.location).of_definition, artifact_names=found.body.artifacts)
        return Describer(self._entry.name_of, path_of).describe(found, derived)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self._find(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(name for names in self.names_by_kind.values() for name in names))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<types of {self._entry.location.name}>"

    def _find(self, name: str) -> Type | None:
        """Returns the type that a name means. A built-in type, such as `string`, has no definition to describe."""
        for kind in self._kinds:
            found = self._entry.lookup(kind, name).type
            if found is not None and found.module is not None:
                return found
        return None

    def _by_name(self, kind: str) -> dict[str, Type]:
        """Returns the types of a kind, without those that a nearer definition hides or that are ambiguous."""
        names = dict.fromkeys(map(self._entry.name_of, self._entry.visible_types(kind)))
        found = {name: self._entry.lookup(kind, name).type for name in names}
        return {name: visible for name, visible in found.items() if visible and visible.module}
