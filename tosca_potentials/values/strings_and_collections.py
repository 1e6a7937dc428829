"""The functions on strings, lists, maps and sets (TOSCA 2.0 §10.2.2.3 to §10.2.4, 1.3 §4.3). Each raises BadValue."""

from __future__ import annotations

import re

from tosca_potentials.values.comparison import (
    FAMILIES_WITHOUT_TEXT,
    Incomparable,
    family,
    read_like,
    same,
    wrong_family,
)
from tosca_potentials.values.data import Value, members_of, text_of
from tosca_potentials.values.limits import BYTES_PER_ENTRY, check_result_size
from tosca_potentials.values.scalars import BadValue, ParsedText, UntypedQuantity
from tosca_potentials.values.special_types import Bytes

Entries = tuple[Value, ...]


def string_argument(value: Value) -> str:
    """Returns the text of any single value, since the standards' own examples join numbers to strings."""
    if family(value) in FAMILIES_WITHOUT_TEXT:
        raise wrong_family(value, "string")
    if isinstance(value, UntypedQuantity) and len(value.amounts) > 1:
        raise BadValue("no single scalar type gives these units a meaning; use a property or an input")
    return text_of(value)


def _list(value: Value) -> Entries:
    if not isinstance(value, tuple):
        raise wrong_family(value, "list")
    return value


def _entries(collection: Value) -> Entries:
    if not isinstance(collection, tuple | dict):
        raise wrong_family(collection, "list", "map")
    return tuple(members_of(collection))


def _keys(collection: Value) -> Entries:
    if not isinstance(collection, dict):
        raise wrong_family(collection, "map")
    return tuple(collection)


def _string_or_list(value: Value) -> str | Entries:
    if not isinstance(value, str | tuple):
        raise wrong_family(value, "string", "list")
    return value


def _find_each(members: Entries, wanted: Value) -> list[bool]:
    """Says for each wanted value whether it is among the members."""
    return [any(same(member, value) for member in members) for value in _list(wanted)]


def valid_values(value: Value, allowed: Value) -> bool:
    return any(same(value, candidate) for candidate in _list(allowed))


def has_prefix(whole: Value, prefix: Value) -> bool:
    whole = _string_or_list(whole)
    if isinstance(whole, str):
        return whole.startswith(string_argument(prefix))
    return same(whole[: len(_list(prefix))], prefix)


def has_suffix(whole: Value, suffix: Value) -> bool:
    whole = _string_or_list(whole)
    if isinstance(whole, str):
        return whole.endswith(string_argument(suffix))
    start = max(0, len(whole) - len(_list(suffix)))
    return same(whole[start:], suffix)


def contains(whole: Value, part: Value) -> bool:
    """Whether a string has a substring, or a list has an unbroken run of entries."""
    whole = _string_or_list(whole)
    if isinstance(whole, str):
        return string_argument(part) in whole
    size = len(_list(part))
    return any(same(whole[start : start + size], part) for start in range(len(whole) - size + 1))


def has_entry(collection: Value, entry: Value) -> bool:
    return has_any_entry(collection, (entry,))


def has_key(collection: Value, key: Value) -> bool:
    return has_any_key(collection, (key,))


def has_all_entries(collection: Value, entries: Value) -> bool:
    return all(_find_each(_entries(collection), entries))


def has_all_keys(collection: Value, keys: Value) -> bool:
    return all(_find_each(_keys(collection), keys))


def has_any_entry(collection: Value, entries: Value) -> bool:
    return any(_find_each(_entries(collection), entries))


def has_any_key(collection: Value, keys: Value) -> bool:
    return any(_find_each(_keys(collection), keys))


def length(value: Value) -> int:
    """Counts the characters of a string, the entries of a list or map, or bytes (§9.1.1.5)."""
    if isinstance(value, Bytes):
        return len(bytes(value))
    if not isinstance(value, str | tuple | dict):
        raise wrong_family(value, "string", "list", "map")
    return len(value)


def concat(*parts: Value) -> Value:
    """Joins strings into a string, or lists into a list."""
    if not isinstance(parts[0], tuple):
        return join(parts)
    lists = [_list(part) for part in parts]
    check_result_size(BYTES_PER_ENTRY * sum(map(len, lists)))
    return tuple(entry for entries in lists for entry in entries)


def join(parts: Value, delimiter: Value = "") -> str:
    texts = [string_argument(part) for part in _list(parts)]
    between = string_argument(delimiter)
    check_result_size(sum(map(len, texts)) + len(between) * len(texts))
    return between.join(texts)


def token(text: Value, separators: Value, index: Value) -> str:
    """Splits a string at each of the separator characters, and returns the part at an index."""
    if not isinstance(separators, str):
        raise wrong_family(separators, "string")
    if not separators:
        raise BadValue("it needs at least one separator")
    if isinstance(index, bool) or not isinstance(index, int):
        raise wrong_family(index, "whole number")
    tokens = re.split(f"[{re.escape(separators)}]", string_argument(text))
    if not 0 <= index < len(tokens):
        raise BadValue("the string has no token with that index")
    return tokens[index]


def _set_key(entry: Value) -> tuple[str, Value]:
    """Returns what identifies an entry of a set: its value and its family, since Python holds 1 and True to be equal."""
    return family(entry), entry


def _in_one_type(lists: Entries) -> list[Entries]:
    """Reads the literals of some lists as the scalars, versions or timestamps among them, as a comparison would."""
    checked = [_list(entries) for entries in lists]
    model = next((entry for entries in checked for entry in entries if isinstance(entry, ParsedText)), None)
    if model is None:
        return checked

    def typed(entry: Value) -> Value:
        try:
            return read_like(model, entry)
        except Incomparable:
            return entry

    return [tuple(map(typed, entries)) for entries in checked]


def union(*lists: Value) -> Entries:
    distinct = {_set_key(entry): entry for entries in _in_one_type(lists) for entry in entries}
    return tuple(distinct.values())


def intersection(*lists: Value) -> Entries:
    first, *others = _in_one_type(lists)
    key_sets = [{_set_key(entry) for entry in entries} for entries in others]
    return tuple(entry for entry in union(first) if all(_set_key(entry) in keys for keys in key_sets))
