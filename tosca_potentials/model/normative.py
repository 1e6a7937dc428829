"""The types that a 1.x file gets without importing them, put together from the layers in profiles/."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, cached_property

from tosca_potentials.grammar.documents import Document
from tosca_potentials.model.namespaces import Module, ModuleIndex, Resolution
from tosca_potentials.source.locations import Location, bundled
from tosca_potentials.source.packages import read_source
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Seq
from tosca_potentials.source.yaml_tree import Tree

_LAYERS = {
    "simple-1.0": (None, "simple/1.0.yaml"),
    "simple-1.1": ("simple-1.0", "simple/1.1.yaml"),
    "simple-1.2": ("simple-1.1", "simple/1.2.yaml"),
    "simple-1.3": ("simple-1.2", "simple/1.3.yaml"),
    "nfv-1.0": ("simple-1.0", "nfv-1.0.yaml"),
    "non-normative": (None, "simple/non-normative.yaml"),
}
_NEWEST = "simple-1.3"
_FORMER_NAMES = {
    "tosca.capabilities.Compute": "tosca.capabilities.Container",
    "tosca.nodes.Storage.ObjectStorage": "tosca.nodes.ObjectStorage",
    "tosca.nodes.Storage.BlockStorage": "tosca.nodes.BlockStorage",
}
_OTHER_NAMES = _FORMER_NAMES | {old: new for new, old in _FORMER_NAMES.items()}


class Normative:
    def __init__(self, profile: str, index: ModuleIndex, other: Callable[[str], Normative]) -> None:
        self._profile = profile
        self._index = index
        self._other = other
        self.module = self._module(profile)
        self._short: dict[str, dict[str, str]] = {}

    def _module(self, profile: str) -> Module:
        location, document = _document(profile)
        module = Module(document, location, self._index, self)
        module.is_bundled = True
        return module

    @cached_property
    def _non_normative(self) -> Module:
        return self._module("non-normative")

    def identities(self, kind: str, name: str) -> tuple[str, ...]:
        """The names that a normative type has in all versions. Empty for any other type."""
        names = self.module.document.types[kind]
        other = _OTHER_NAMES.get(name)
        if name not in names:
            return (name, other) if other in names and kind == "node" else ()  # type: ignore[return-value]
        return (name, other) if other and other not in names else (name,)

    def short_names(self, kind: str) -> dict[str, str]:
        """`Storage.BlockStorage` and `BlockStorage` both stand for `tosca.nodes.Storage.BlockStorage`."""
        if kind not in self._short:
            names = self.module.document.types[kind]
            spellings = {other: name for name in names for other in self.identities(kind, name)}
            self._short[kind] = _with_short_names(spellings)
        return self._short[kind]

    def full_name(self, kind: str, name: str) -> str | None:
        if name in self.module.document.types[kind]:
            return name
        return self.short_names(kind).get(name.removeprefix("tosca:"))

    def beyond(self, kind: str, name: str, asker: Module) -> Resolution:
        """A non-normative type, or one of a later version."""
        if name == "Hosting" and asker.is_bundled:
            compute = self.module.own("node", "tosca.nodes.Compute")
            return Resolution(compute and compute.body.capabilities["host"].type)
        if name.startswith(("tosca.", "tosca:")):
            names = {each: each for each in self._non_normative.document.types[kind]}
            if full := _with_short_names(names).get(name.removeprefix("tosca:")):
                message = f"'{name}' is not a normative type, and nothing imports it; the usual definition is used"
                return Resolution(self._non_normative.own(kind, full), "non-normative-type", message)
            newest = self._other(_NEWEST)
            if full := newest.full_name(kind, name):
                message = f"'{name}' is not normative in TOSCA {asker.dialect.number}; that of 1.3 is used"
                return Resolution(newest.module.own(kind, full), "type-of-other-version", message)
        return Resolution(None)


def _with_short_names(spellings: dict[str, str]) -> dict[str, str]:
    names = dict(spellings)
    for dropped in (2, 3, 4):
        for spelling, name in spellings.items():
            if short := ".".join(spelling.split(".")[dropped:]):
                names.setdefault(short, name)
    return names


@cache
def _document(profile: str) -> tuple[Location, Document]:
    location, root = layered_profile(profile)
    return location, Document(root.at.source, Tree(root, [], set()))


@cache
def layered_profile(profile: str) -> tuple[Location, Map]:
    below, name = _LAYERS[profile]
    location = bundled(name)
    source = read_source(location)
    source.quotable = True
    layer = parse(source).root
    root = layer and below and _laid_over(layered_profile(below)[1], layer)
    root = root or layer
    assert isinstance(root, Map)
    return location, root


def _laid_over(base: Node | None, layer: Node) -> Node:
    if isinstance(base, Seq) and isinstance(layer, Seq) and all(isinstance(item, Map) for item in layer.items):
        merged = _laid_over(_as_map(base), _as_map(layer))
        assert isinstance(merged, Map)
        return Seq(
            [Map({name: item}, item.at, item.at) for name, item in merged.entries.items()], layer.at, layer.key_at
        )
    if not isinstance(base, Map) or not isinstance(layer, Map):
        return layer
    entries = dict(base.entries)
    for name, item in layer.entries.items():
        earlier = name if name in entries else _FORMER_NAMES.get(name, name)
        below = entries.pop(earlier, None) if earlier != name or item.is_null else entries.get(name)
        if not item.is_null:
            entries[name] = _laid_over(below, item)
    return Map(entries, layer.at, layer.key_at)


def _as_map(named: Seq) -> Map:
    pairs = (pair for item in named.items if isinstance(item, Map) for pair in item.entries.items())
    return Map(dict(pairs), named.at, named.key_at)
