"""The types that a 1.x file gets without importing them (TOSCA 1.3 §5), put together from the layers in profiles/."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache

from attrs import frozen

from tosca_potentials.grammar.documents import Document, document_from_tree
from tosca_potentials.source.locations import Location, bundled
from tosca_potentials.source.packages import read_source
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Seq
from tosca_potentials.source.yaml_tree import Tree

NEWEST_PROFILE = "simple-1.3"
NON_NORMATIVE_PROFILE = "non-normative"
"""The example types of TOSCA 1.3 §9, which files use as if they were normative."""

_PROFILE_FILES = {
    "simple-1.0": "simple/1.0.yaml",
    "simple-1.1": "simple/1.1.yaml",
    "simple-1.2": "simple/1.2.yaml",
    "simple-1.3": "simple/1.3.yaml",
    "nfv-1.0": "nfv-1.0.yaml",
    NON_NORMATIVE_PROFILE: "simple/non-normative.yaml",
}
_PROFILE_BELOW = {
    "simple-1.1": "simple-1.0",
    "simple-1.2": "simple-1.1",
    "simple-1.3": "simple-1.2",
    "nfv-1.0": "simple-1.0",
}
_FORMER_NAMES = {
    "tosca.capabilities.Compute": "tosca.capabilities.Container",
    "tosca.nodes.Storage.ObjectStorage": "tosca.nodes.ObjectStorage",
    "tosca.nodes.Storage.BlockStorage": "tosca.nodes.BlockStorage",
}
_NAMESPACE_URI = "http://docs.oasis-open.org/tosca/ns/simple/yaml/"
_OTHER_NAMES = _FORMER_NAMES | {former: name for name, former in _FORMER_NAMES.items()}


@frozen(eq=False, repr=False)
class NormativeProfile:
    """The normative types of one version, and the names that they go by."""

    location: Location
    document: Document
    _full_names: dict[str, dict[str, str]]
    """By kind, filled on first use."""

    def names_in_all_versions(self, kind: str, name: str) -> tuple[str, ...]:
        """Returns a normative type's name, and its other one if some version renamed it. Empty for any other type."""
        defined = self.document.types[kind]
        other = _OTHER_NAMES.get(name)
        if name in defined:
            return (name,) if other is None or other in defined else (name, other)
        if kind == "node" and other is not None and other in defined:
            return name, other
        return ()

    def spellings(self, kind: str) -> Mapping[str, str]:
        """Maps each full and short name to the name that the profile defines."""
        if kind not in self._full_names:
            full_names = {
                spelling: name
                for name in self.document.types[kind]
                for spelling in self.names_in_all_versions(kind, name)
            }
            self._full_names[kind] = _with_short_names(full_names)
        return self._full_names[kind]

    def full_name(self, kind: str, name: str) -> str | None:
        """Returns the name that the profile defines for a full, short or `tosca:` name or a URI, if there is one."""
        if name in self.document.types[kind]:
            return name
        if name.startswith(_NAMESPACE_URI):
            _, _, name = name.rpartition("/")
        return self.spellings(kind).get(name.removeprefix("tosca:"))


@cache
def normative_profile(profile: str) -> NormativeProfile:
    """Returns one of the profiles that dialects name, such as "simple-1.3"."""
    location, root = layered_profile(profile)
    return NormativeProfile(location, document_from_tree(root.at.source, Tree(root, [], set())), {})


def short_names(name: str) -> list[str]:
    """Returns `Storage.BlockStorage` and `BlockStorage` for `tosca.nodes.Storage.BlockStorage` (TOSCA 1.3 §5.2)."""
    parts = name.split(".")
    return [".".join(parts[dropped:]) for dropped in range(2, len(parts))]


def _with_short_names(full_names: dict[str, str]) -> dict[str, str]:
    """Adds the short names. Where two types have the same one, it goes to the type that drops fewer parts."""
    candidates = [
        (dropped, short, name)
        for spelling, name in full_names.items()
        for dropped, short in enumerate(short_names(spelling))
    ]
    spellings = dict(full_names)
    for _, short, name in sorted(candidates, key=lambda candidate: candidate[0]):
        spellings.setdefault(short, name)
    return spellings


@cache
def layered_profile(profile: str) -> tuple[Location, Map]:
    """Returns the file of a profile, and its YAML laid over that of the versions before it."""
    location = bundled(_PROFILE_FILES[profile])
    source = read_source(location)
    source.quotable = True
    root = parse(source).root
    assert root is not None
    if profile in _PROFILE_BELOW:
        _, below = layered_profile(_PROFILE_BELOW[profile])
        root = _laid_over(below, root)
    assert isinstance(root, Map)
    return location, root


def _laid_over(base: Node | None, layer: Node) -> Node:
    """Merges maps, and lists of named entries, by name. A null removes an entry; anything else replaces it."""
    if isinstance(base, Seq) and isinstance(layer, Seq) and all(isinstance(item, Map) for item in layer.items):
        merged = _maps_laid_over(_as_map(base), _as_map(layer))
        items: list[Node] = [Map({name: item}, item.at, item.at) for name, item in merged.entries.items()]
        return Seq(items, layer.at, layer.key_at)
    if isinstance(base, Map) and isinstance(layer, Map):
        return _maps_laid_over(base, layer)
    return layer


def _maps_laid_over(base: Map, layer: Map) -> Map:
    entries = dict(base.entries)
    for name, item in layer.entries.items():
        if item.is_null:
            entries.pop(name, None)
        elif name not in entries and name in _FORMER_NAMES:
            entries[name] = _laid_over(entries.pop(_FORMER_NAMES[name], None), item)
        else:
            entries[name] = _laid_over(entries.get(name), item)
    return Map(entries, layer.at, layer.key_at)


def _as_map(named_list: Seq) -> Map:
    entries: dict[str, Node] = {}
    for item in named_list.items:
        if isinstance(item, Map):
            entries.update(item.entries)
    return Map(entries, named_list.at, named_list.key_at)
