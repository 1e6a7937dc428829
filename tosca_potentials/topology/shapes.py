"""Reads, writes and describes stored records by the annotations of their classes, so that a format is written once.

A field with no default is required. A field that has its default is not written, unless it is marked `ALWAYS`.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from enum import Enum
from functools import cache, cached_property
from types import NoneType
from typing import Annotated, Any, Literal, get_args, get_origin

import attrs

from tosca_potentials.diagnostics.suggestions import closest, did_you_mean
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.source.yaml_tree import MAX_DEPTH
from tosca_potentials.values.data import FrozenMap, Value, WrittenFloat, to_plain

Data = Any
"""What a JSON or YAML file holds: dictionaries, lists and scalars."""
JsonSchema = dict[str, Data]
Refer = Callable[["RecordShape"], JsonSchema]
"""Gives the schema that refers to a record's."""

_NEVER = object()
"""No field has this value."""
_NOUNS = {
    str: "a string",
    int: "an integer",
    bool: "true or false",
    dict: "a map",
    list: "a list",
    float: "a number",
    WrittenFloat: "a number",
    NoneType: "empty",
}


class FieldMark(Enum):
    """What an annotation may say of a field, beside its type."""

    ALWAYS = "written even when it has its default"
    NOT_STORED = "neither read nor written"
    OTHER_KEYS = "holds the keys that the format does not know"
    SINCE_VERSION_2 = "a key that other tools were free to use in version 1"


class ShapeError(Exception):
    """Data that does not have its shape. `path` leads to it from the top of the file."""

    def __init__(self, message: str, *path: str | int, code: str = "invalid-plan") -> None:
        super().__init__(message)
        self.path = path
        self.code = code

    def inside(self, step: str | int) -> ShapeError:
        """Puts a step at the start of the path."""
        self.path = (step, *self.path)
        return self


def _wrong_type(data: Data, wanted: type, label: str) -> ShapeError:
    return ShapeError(f"{label} must be {_NOUNS[wanted]}, but is {_NOUNS[type(data)]}")


class StoredShape:
    """How one kind of value is stored. This base class stands for any TOSCA value."""

    def read(self, data: Data, label: str) -> Any:
        """Returns the value that the data stands for. Raises ShapeError, whose message calls the data `label`."""
        return _frozen(data, MAX_DEPTH)

    def write(self, value: Any) -> Data:
        """Returns the data that stands for the value."""
        return to_plain(value)

    def schema(self, refer: Refer) -> JsonSchema:
        """Returns the JSON Schema of the data."""
        return {}


def _frozen(data: Data, levels: int) -> Value:
    if not isinstance(data, dict | list):
        scalar: Value = data
        return scalar
    if levels == 0:
        raise ShapeError(f"the nesting is deeper than {MAX_DEPTH} levels", code="limit-exceeded")
    if isinstance(data, list):
        return tuple([_frozen(item, levels - 1) for item in data])
    return FrozenMap({key: _frozen(item, levels - 1) for key, item in data.items()})


class ScalarShape(StoredShape):
    """A string, an integer, or true or false."""

    def __init__(self, python_type: type) -> None:
        self.python_type = python_type

    def read(self, data: Data, label: str) -> Any:
        if type(data) is not self.python_type:
            raise _wrong_type(data, self.python_type, label)
        return data

    def write(self, value: Any) -> Data:
        return value

    def schema(self, refer: Refer) -> JsonSchema:
        return {"type": {str: "string", int: "integer", bool: "boolean"}[self.python_type]}


class NumberShape(StoredShape):
    """A finite number."""

    def read(self, data: Data, label: str) -> Any:
        if type(data) not in (int, float, WrittenFloat):
            raise _wrong_type(data, float, label)
        if not -math.inf < data < 1e300:
            raise ShapeError(f"{label} must be a finite number")
        return data if type(data) is int else float(data)

    def schema(self, refer: Refer) -> JsonSchema:
        return {"type": "number"}


class ChoiceShape(StoredShape):
    """One of a few words."""

    def __init__(self, words: tuple[str, ...]) -> None:
        self._words = words

    def read(self, data: Data, label: str) -> Any:
        if data not in self._words:
            raise ShapeError(f"{label} must be one of {', '.join(self._words)}")
        return data

    def schema(self, refer: Refer) -> JsonSchema:
        return {"enum": list(self._words)}


class ListShape(StoredShape):
    """A list, which is a tuple in Python."""

    def __init__(self, item: StoredShape) -> None:
        self._item = item

    def read(self, data: Data, label: str) -> Any:
        if type(data) is not list:
            raise _wrong_type(data, list, label)
        items: list[object] = []
        read_item, item_label = self._item.read, f"an entry of {label}"
        try:
            for item in data:
                items.append(read_item(item, item_label))
        except ShapeError as error:
            raise error.inside(len(items)) from None
        return tuple(items)

    def write(self, value: Any) -> Data:
        return list(value) if type(self._item) is ScalarShape else list(map(self._item.write, value))

    def schema(self, refer: Refer) -> JsonSchema:
        return {"type": "array", "items": self._item.schema(refer)}


class MapShape(StoredShape):
    """A map by names."""

    def __init__(self, entry: StoredShape) -> None:
        self._entry = entry

    def read(self, data: Data, label: str) -> Any:
        if type(data) is not dict:
            raise _wrong_type(data, dict, label)
        entries = {}
        for name, entry in data.items():
            try:
                entries[name] = self._read_entry(name, entry)
            except ShapeError as error:
                raise error.inside(name) from None
        return FrozenMap(entries)

    def _read_entry(self, name: str, data: Data) -> Any:
        return self._entry.read(data, f"'{name}'")

    def write(self, value: Any) -> Data:
        if not value:
            return {}
        write_entry = to_plain if type(self._entry) is StoredShape else self._entry.write
        return {name: write_entry(entry) for name, entry in value.items()}

    def schema(self, refer: Refer) -> JsonSchema:
        entry = self._entry.schema(refer)
        return {"type": "object", "additionalProperties": entry} if entry else {"type": "object"}


class PairShape(StoredShape):
    """A map with two strings, which is a tuple in Python."""

    def __init__(self, first: str, second: str) -> None:
        self._keys = first, second

    def read(self, data: Data, label: str) -> Any:
        if type(data) is not dict:
            raise _wrong_type(data, dict, label)
        if not all(type(data.get(key)) is str for key in self._keys):
            raise ShapeError(f"{label} needs {quoted_list(self._keys)}, each a string")
        return tuple(data[key] for key in self._keys)

    def write(self, value: Any) -> Data:
        return dict(zip(self._keys, value, strict=True))

    def schema(self, refer: Refer) -> JsonSchema:
        properties = {key: {"type": "string"} for key in self._keys}
        return {"type": "object", "required": list(self._keys), "properties": properties}


class SectionsShape(StoredShape):
    """A map in which some keys hold maps of values. Its other keys are kept as they are."""

    def __init__(self, *sections: str) -> None:
        self._sections = sections

    def read(self, data: Data, label: str) -> Any:
        if type(data) is not dict:
            raise _wrong_type(data, dict, label)
        for key, section in data.items():
            if key not in self._sections:
                _refuse_misspelling(key, tuple(name for name in self._sections if name not in data))
            elif section is not None and type(section) is not dict:
                raise _wrong_type(section, dict, f"'{key}' of {label}").inside(key)
        return super().read({key: section for key, section in data.items() if section is not None}, label)

    def write(self, value: Any) -> Data:
        return {key: to_plain(FrozenMap(part) if isinstance(part, Mapping) else part) for key, part in value.items()}

    def schema(self, refer: Refer) -> JsonSchema:
        return {"type": "object", "properties": {name: {"type": "object"} for name in self._sections}}


@cache
def _refuse_misspelling(key: str, absent_keys: tuple[str, ...]) -> None:
    """Raises ShapeError for an unknown key that is one letter away from a key that the record lacks."""
    if meant := closest(key, absent_keys, 1):
        raise ShapeError(did_you_mean(f"unknown key '{key}'", meant), key)


@attrs.frozen
class StoredField:
    """One key of a record."""

    name: str
    shape: StoredShape
    default: object
    marks: frozenset[FieldMark]
    is_nullable: bool

    @property
    def is_required(self) -> bool:
        return self.default is attrs.NOTHING


class RecordShape(StoredShape):
    """A map with known keys, which is an attrs class in Python. A key that is null counts as absent."""

    def __init__(self, record_class: type, noun: str, derived: tuple[str, ...] = ()) -> None:
        """`derived` are the fields with no default that a file may leave out, as the caller of `fields_of` knows them."""
        self.record_class = record_class
        self._noun = noun
        self._derived = derived

    @cached_property
    def fields(self) -> dict[str, StoredField]:
        """The keys, in the order in which they are written."""
        fields = {}
        for attribute in attrs.fields(self.record_class):
            marks = _marks_of(attribute.type)
            if not marks & {FieldMark.NOT_STORED, FieldMark.OTHER_KEYS}:
                shape, is_nullable = shape_of(attribute.type, self), attribute.default is None
                is_nullable = is_nullable or NoneType in get_args(attribute.type)
                fields[attribute.name] = StoredField(attribute.name, shape, attribute.default, marks, is_nullable)
        return fields

    @cached_property
    def _other_keys_field(self) -> str | None:
        names = (
            field.name for field in attrs.fields(self.record_class) if FieldMark.OTHER_KEYS in _marks_of(field.type)
        )
        return next(names, None)

    @cached_property
    def _scalar_types(self) -> dict[str, type]:
        return {
            name: field.shape.python_type for name, field in self.fields.items() if type(field.shape) is ScalarShape
        }

    @cached_property
    def _required(self) -> list[str]:
        required = (field for field in self.fields.values() if field.is_required and not field.is_nullable)
        return [field.name for field in required if field.name not in self._derived]

    @cached_property
    def _null_if_absent(self) -> dict[str, None]:
        return dict.fromkeys(name for name, field in self.fields.items() if field.is_required and field.is_nullable)

    def read(self, data: Data, label: str) -> Any:
        return self.record_class(**self.fields_of(data))

    def fields_of(self, data: Data) -> dict[str, Any]:
        """Returns the arguments for the record's class."""
        if type(data) is not dict:
            raise _wrong_type(data, dict, self._noun)
        scalar_types = self._scalar_types
        arguments: dict[str, Any] = self._null_if_absent.copy()
        for key, item in data.items():
            if type(item) is scalar_types.get(key):
                arguments[key] = item
            elif key not in self.fields:
                self._keep_other_key(key, data, arguments)
            elif item is not None and not (item == {} and self.fields[key].default == {}):
                try:
                    arguments[key] = self.fields[key].shape.read(item, f"'{key}' of {self._noun}")
                except ShapeError as error:
                    raise error.inside(key) from None
        for key in self._required:
            if key not in arguments:
                missing = [name for name in self._required if name not in arguments]
                raise ShapeError(f"{self._noun} needs {quoted_list(missing)}")
        return arguments

    def _keep_other_key(self, key: str, data: Data, arguments: dict[str, Any]) -> None:
        fields = (field for field in self.fields.values() if FieldMark.SINCE_VERSION_2 not in field.marks)
        _refuse_misspelling(key, tuple(field.name for field in fields if field.name not in data))
        if self._other_keys_field is not None:
            kept = arguments.get(self._other_keys_field, {})
            arguments[self._other_keys_field] = FrozenMap({**kept, key: _frozen(data[key], MAX_DEPTH)})

    @cached_property
    def _writers(self) -> list[tuple[str, object, Callable[[Any], Data] | None]]:
        """Each key, with the value that is not written, and the function that converts a value if it needs one."""
        return [
            (
                name,
                _NEVER if field.is_required or FieldMark.ALWAYS in field.marks else field.default,
                None if type(field.shape) is ScalarShape else field.shape.write,
            )
            for name, field in self.fields.items()
        ]

    def write(self, value: Any) -> Data:
        data = {}
        for key, unwritten, convert in self._writers:
            item = getattr(value, key)
            if item is not unwritten and (unwritten is _NEVER or item != unwritten):
                data[key] = item if convert is None or item is None else convert(item)
        if self._other_keys_field is not None and (other_keys := getattr(value, self._other_keys_field)):
            for key, item in other_keys.items():
                data.setdefault(key, to_plain(item))
        return data

    def schema(self, refer: Refer) -> JsonSchema:
        return refer(self)

    def definition(self, refer: Refer) -> JsonSchema:
        """Returns the JSON Schema that `schema` refers to."""
        properties = {}
        for name, field in self.fields.items():
            schema = field.shape.schema(refer)
            properties[name] = {"anyOf": [schema, {"type": "null"}]} if field.is_nullable and schema else schema
        return {"type": "object", "required": self._required, "properties": properties}


def _marks_of(annotation: object) -> frozenset[FieldMark]:
    if get_origin(annotation) is not Annotated:
        return frozenset()
    return frozenset(part for part in get_args(annotation) if isinstance(part, FieldMark))


def shape_of(annotation: Any, record: RecordShape) -> StoredShape:
    """Returns the shape of a field of `record`. `Annotated` may state one, and a name in quotes is `record` itself."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        stated = [part for part in arguments if isinstance(part, StoredShape)]
        return stated[0] if stated else shape_of(arguments[0], record)
    if annotation in (str, int, bool):
        return ScalarShape(annotation)
    if annotation is float:
        return NumberShape()
    if isinstance(annotation, str):
        return record
    if origin is Literal:
        return ChoiceShape(arguments)
    if origin is tuple:
        return ListShape(shape_of(arguments[0], record))
    if origin is Mapping:
        return MapShape(shape_of(arguments[1], record))
    if NoneType in arguments:
        return shape_of(arguments[0], record)
    return RecordShape(annotation, annotation.NOUN)
