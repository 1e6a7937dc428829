"""Reads a JSON or YAML file as plain data. Positions in JSON are looked for only when a message needs one."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.tree import Map, Node, Scalar, Seq
from tosca_potentials.source.yaml_tree import MAX_DEPTH
from tosca_potentials.values.data import WrittenFloat
from tosca_potentials.values.expressions import literal

DataPath = tuple[str | int, ...]
"""The keys and indexes that lead from the top of a file to one of its values."""

_STARTS_AS_JSON = re.compile(r'\s*\{\s*"')
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_LONGEST_TO_RETRY_AS_YAML = 500_000


class DataFile:
    """The content of a JSON or YAML file, which can say where each part of it is written."""

    data: Any
    """Dictionaries, lists and scalars."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def locate(self, path: DataPath) -> Span:
        """Returns where the key or item at the end of the path starts, or the nearest one that is there."""
        raise NotImplementedError

    def __reduce__(self) -> tuple[object, ...]:
        return read_data_file, (self.source,)


class DataSpan(Span):
    """The span of the item at a path in a data file. Its position is worked out when it is first read."""

    __slots__ = ("document", "path")

    def __init__(self, document: DataFile, path: DataPath = ()) -> None:
        self.source = document.source
        self.document = document
        self.path = path

    def __getattr__(self, name: str) -> int:
        if name not in ("line", "column", "end_line", "end_column"):
            raise AttributeError(name)
        found = self.document.locate(self.path)
        self.line, self.column = found.start
        self.end_line, self.end_column = found.end
        position: int = getattr(self, name)
        return position

    def __reduce__(self) -> tuple[object, ...]:
        return DataSpan, (self.document, self.path)

    def inside(self, *steps: str | int) -> DataSpan:
        """Returns the span of a part of this value."""
        return DataSpan(self.document, self.path + steps)


def read_data_file(source: Source) -> DataFile:
    """Reads a file with the quick JSON parser if it looks like JSON, and else as YAML. Raises FindingError."""
    try:
        text = source.data.decode(json.detect_encoding(source.data))
    except UnicodeDecodeError:
        return _YamlFile(source)
    if not _STARTS_AS_JSON.match(text):
        return _YamlFile(source)
    try:
        return _JsonFile(source, text)
    except FindingError as json_error:
        if json_error.finding.code != "yaml-syntax" or len(text) > _LONGEST_TO_RETRY_AS_YAML:
            raise
        try:
            return _YamlFile(source)
        except FindingError:
            raise json_error from None


class _YamlFile(DataFile):
    """A YAML file, whose tree has the positions."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        tree = parse(source)
        self._root = tree.root
        if mistake := next((finding for _, finding in tree.findings if finding.is_mistake), None):
            raise FindingError.of(mistake)
        self.data = None if self._root is None else _plain(self._root)

    def locate(self, path: DataPath) -> Span:
        node = self._root
        if node is None:
            return Span(self.source)
        for step in path:
            if isinstance(node, Map) and step in node.entries:
                node = node.entries[step]
            elif isinstance(node, Seq) and isinstance(step, int) and step < len(node.items):
                node = node.items[step]
            else:
                break
        return node.key_at


class _RepeatedKey(Exception):
    """Stops the JSON parser at an object that has a key twice."""


class _JsonFile(DataFile):
    """A JSON file. The parser keeps no positions, so the text is scanned again for each one that is asked for."""

    def __init__(self, source: Source, text: str) -> None:
        super().__init__(source)
        self._text = text
        self._decode_at = json.JSONDecoder().raw_decode
        self._offsets: dict[int, dict[str | int, tuple[int, int]]] = {}
        try:
            self.data = json.loads(text, object_pairs_hook=_object_without_repeats, parse_float=_written_float)
        except json.JSONDecodeError as error:
            ends_early = error.pos >= len(text.rstrip()) or not text.rstrip().endswith("}")
            message = "the JSON ends early; the file may be truncated" if ends_early else f"invalid JSON: {error.msg}"
            raise FindingError("yaml-syntax", self._span_at(error.pos), message.removesuffix(" at")) from None
        except _RepeatedKey:
            raise self._repeated_key() from None
        except RecursionError:
            raise FindingError(
                "limit-exceeded", Span(source), f"the nesting is deeper than {MAX_DEPTH} levels"
            ) from None
        except ValueError:
            longest = max(re.finditer("[0-9]+", text), key=lambda digits: len(digits[0]))
            raise FindingError(
                "limit-exceeded", self._span_at(longest.start()), "this number has too many digits"
            ) from None

    def locate(self, path: DataPath) -> Span:
        key_at = start = self._text.index("{")
        for step in path:
            if start not in self._offsets:
                self._offsets[start] = {key: (at, value_at) for key, at, value_at in self._entries(start)}
            if step not in self._offsets[start]:
                break
            key_at, start = self._offsets[start][step]
        return self._span_at(key_at)

    def _entries(self, start: int) -> Iterator[tuple[str | int, int, int]]:
        """Yields each key or index of the object or array at `start`, with its offset and that of its value."""
        text, position = self._text, 0
        if text[start] not in "{[":
            return
        at = self._next_value(start + 1)
        while text[at] not in "}]":
            key, end = self._decode_at(text, at) if text[start] == "{" else (position, at)
            value_at = self._next_value(end)
            yield key, at, value_at
            at, position = self._next_value(self._decode_at(text, value_at)[1]), position + 1

    def _next_value(self, offset: int) -> int:
        gap = _BETWEEN_VALUES.match(self._text, offset)
        return gap.end() if gap else offset

    def _repeated_key(self) -> FindingError:
        """Finds the first key that an object has twice."""
        keys: list[dict[str, int]] = []
        for token in re.finditer(r'[{}]|(?P<string>"(?:[^"\\]|\\.)*+")(?P<colon>\s*:)?', self._text):
            if token[0] == "{":
                keys.append({})
            elif token[0] == "}":
                keys.pop()
            elif token["colon"]:
                key = json.loads(token["string"])
                if key in keys[-1]:
                    message = f"'{key}' is already there, on line {self._span_at(keys[-1][key]).line + 1}"
                    return FindingError("duplicate-key", self._span_at(token.start()), message)
                keys[-1][key] = token.start()
        raise AssertionError("the decoder met a repeated key")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\r\n?|\n", self._text))]

    def _span_at(self, offset: int) -> Span:
        line = bisect_right(self._line_starts, offset) - 1
        return Span(self.source, line, offset - self._line_starts[line])


def _object_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        raise _RepeatedKey
    return entries


def _written_float(text: str) -> float:
    number = WrittenFloat(text)
    number.text = text
    return number


def _plain(node: Node) -> Any:
    """Turns a YAML tree into what the JSON parser would have given."""
    if isinstance(node, Map):
        return {key: _plain(item) for key, item in node.entries.items()}
    if isinstance(node, Seq):
        return [_plain(item) for item in node.items]
    assert isinstance(node, Scalar)
    return literal(node)
