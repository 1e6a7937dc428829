"""Pickles a result together with the design that it is a part of.

Python's own way fails on a design. Its objects refer to each other in chains of any length, it has read-only views of
maps and closed archives, and it shares constants that are compared by identity.
"""

from __future__ import annotations

import enum
import io
import pickle
import sys
import tarfile
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from types import MappingProxyType
from typing import Any

from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.source.tree import Node
from tosca_potentials.values.data import Pending

_PACKAGE = "tosca_potentials."
_DEPTH_OF_CONSTANTS = 3
_Address = tuple[str, ...]
"""A module, the name of a constant in it, and the keys or attributes that lead to a part of that."""


def reduced(result: object) -> tuple[Callable[[bytes], object], tuple[bytes]]:
    """Returns what `__reduce__` is to return for a result."""
    stream = io.BytesIO()
    pickler = _DesignPickler(stream, type(result).__reduce__)
    pickler.dump(result)
    while pickler.unfilled:
        batch, pickler.unfilled = pickler.unfilled, []
        pickler.dump([(instance, _state_of(instance)) for instance in batch])
    pickler.dump([])
    return _restored, (stream.getvalue(),)


def _restored(data: bytes) -> object:
    unpickler = pickle.Unpickler(io.BytesIO(data))
    result = unpickler.load()
    while batch := unpickler.load():
        for instance, state in batch:
            for name, value in state.items():
                object.__setattr__(instance, name, value)
    return result


class _DesignPickler(pickle.Pickler):
    """Writes each object that is compared by identity empty at first, and fills it in later, so nothing nests deeply."""

    def __init__(self, stream: io.BytesIO, reduce_of_results: object) -> None:
        """`reduce_of_results` is the method that has led here, which must not be called again for the results inside."""
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.unfilled: list[object] = []
        self._reduce_of_results = reduce_of_results
        self._constants = _constants_by_id()

    def reducer_override(self, instance: Any) -> Any:
        kind: type = type(instance)
        if id(instance) in self._constants:
            return _constant, self._constants[id(instance)]
        if kind.__reduce__ is self._reduce_of_results or _is_filled_later(kind):
            self.unfilled.append(instance)
            return _empty, (kind,)
        if kind is MappingProxyType:
            return _read_only_view, (dict(instance),)
        if kind is Pending:
            return Pending, (instance.expression, instance.waits, instance.schema)
        if kind is type(threading.RLock()):
            return threading.RLock, ()
        if isinstance(instance, zipfile.ZipFile | tarfile.TarFile | io.IOBase):
            return type(None), ()
        return NotImplemented


@cache
def _is_filled_later(kind: Any) -> bool:
    """Whether objects of a class are written empty at first. Spans and YAML nodes are not: they lead to nothing large."""
    is_by_identity = kind.__hash__ is object.__hash__ and kind.__reduce__ is object.__reduce__
    return _is_ours(kind) and is_by_identity and not issubclass(kind, Source | Span | Node | BaseException)


def _is_ours(kind: type) -> bool:
    return kind.__module__.startswith(_PACKAGE) and not issubclass(kind, enum.Enum | type)


def _state_of(instance: object) -> dict[str, object]:
    """Returns the attributes that are set, without working out those that are computed on first use."""
    state = dict(getattr(instance, "__dict__", {}))
    kind: type = type(instance)
    for name in _slots_of(kind):
        with suppress(AttributeError):
            state[name] = object.__getattribute__(instance, name)
    return state


@cache
def _slots_of(kind: type) -> list[str]:
    slots = [name for ancestor in kind.__mro__ for name in vars(ancestor).get("__slots__", ())]
    return [name for name in slots if name not in ("__weakref__", "__dict__")]


def _constants_by_id() -> dict[int, _Address]:
    """Finds the constants of the modules that are loaded, and their parts."""
    found: dict[int, _Address] = {}
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith(_PACKAGE):
            for name, value in vars(module).items():
                if name.isupper():
                    for address, part in _parts_of(value, (module_name, name)):
                        found.setdefault(id(part), address)
    return found


def _parts_of(value: object, address: _Address) -> Iterator[tuple[_Address, object]]:
    parts: dict[Any, object] = {}
    if type(value) is dict:
        parts = value
    elif type(value) is object or _is_ours(type(value)):
        yield address, value
        # Only those that every process has from the start: what is computed on first use may be absent in another.
        names = [field.name for field in getattr(type(value), "__attrs_attrs__", ())]
        parts = {name: getattr(value, name) for name in names}
    if len(address) < 2 + _DEPTH_OF_CONSTANTS:
        for key, part in parts.items():
            if isinstance(key, str):
                yield from _parts_of(part, (*address, key))


def _constant(module: str, *steps: str) -> object:
    value: object = import_module(module)
    for step in steps:
        value = value[step] if type(value) is dict else getattr(value, step)
    return value


def _empty(kind: type) -> object:
    return object.__new__(kind)


def _read_only_view(entries: dict[object, object]) -> object:
    return MappingProxyType(entries)
