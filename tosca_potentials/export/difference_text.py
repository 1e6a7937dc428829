"""Writes a difference as text: a heading for each template or other thing, and under it a line for each change.

Things of one kind with the very same changes share a heading, and so do requirements that gain and lose the same.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from attrs import frozen

from tosca_potentials.comparison.changes import Change, ChangeKind, Difference, KeyPath, SharedChanges
from tosca_potentials.export.terminal import Paint, Tone, text_of_lines
from tosca_potentials.export.value_text import value_text
from tosca_potentials.export.wording import listed, number_of, shortened
from tosca_potentials.values.data import FrozenMap, Value, to_plain

_MAX_NAMES = 8
_MAX_VALUE_LENGTH = 160
_DIGEST_LENGTH = 12
_NOUNS = {
    "nodes": "node",
    "inputs": "input",
    "outputs": "output",
    "groups": "group",
    "policies": "policy",
    "workflows": "workflow",
    "repositories": "repository",
    "functions": "function",
}
_SIGNS: dict[ChangeKind, tuple[str, Tone]] = {
    "added": ("+", "good"),
    "removed": ("-", "error"),
    "changed": ("~", "warning"),
}


def difference_text(difference: Difference, paint: Paint, expand: bool = False) -> str:
    """Returns the text of a difference. Long lists and values are cut short, unless `expand`."""
    if not difference:
        return "no change in meaning\n"
    writer = _DifferenceTextWriter(paint, expand)
    design, potentials = difference.design_changes, difference.potential_changes
    total = len(design) + sum(len(shared.paths) * len(shared.changes) for shared in potentials)
    lines = [*writer.design_changes(design), *writer.potential_changes(potentials)]
    return text_of_lines([*lines, "", paint(number_of(total, "change"), "faint")])


@frozen
class _ChangedThing:
    """What a path is about, such as a node, and the rest of the path."""

    noun: str
    name: str
    """Inside a substitution, such as `VNF/worker`."""
    offer: str | None
    """The file of the substitution that it is in."""
    rest: KeyPath


def _thing_at(path: KeyPath) -> _ChangedThing:
    prefix = ""
    offer: str | None = None
    while True:
        match path:
            case ("nodes", str(node), "substitutions", str(file), *inner) if inner:
                prefix, offer, path = f"{prefix}{node}/", file, tuple(inner)
            case ("substitutions", str(file), *inner) if inner:
                offer, path = file, tuple(inner)
            case ("types", str(kind), str(name), *rest):
                return _ChangedThing(f"{kind} type", name, None, tuple(rest))
            case (str(section), str(name), *rest) if section in _NOUNS:
                return _ChangedThing(_NOUNS[section], prefix + name, offer, tuple(rest))
            case _:
                return _ChangedThing(str(path[0]).replace("_", " "), prefix.removesuffix("/"), offer, path[1:])


class _DifferenceTextWriter:
    """Yields the lines of a difference."""

    def __init__(self, paint: Paint, expand: bool) -> None:
        self._paint = paint
        self._expand = expand
        self._limit = None if expand else _MAX_NAMES

    def design_changes(self, changes: Iterable[Change]) -> Iterator[str]:
        lines_by_thing: dict[tuple[str, str | None, str], list[str]] = {}
        for change in changes:
            thing = _thing_at(change.path)
            lines_by_thing.setdefault((thing.noun, thing.offer, thing.name), []).extend(self._lines(change, thing))
        names_by_lines: dict[tuple[str, str | None, tuple[str, ...]], list[str]] = {}
        for (noun, offer, name), lines in lines_by_thing.items():
            names_by_lines.setdefault((noun, offer, tuple(lines)), []).append(name)
        for (noun, offer, shared_lines), names in names_by_lines.items():
            yield self._heading(noun, names, offer)
            yield from shared_lines

    def potential_changes(self, all_shared: Iterable[SharedChanges]) -> Iterator[str]:
        for shared in all_shared:
            things = [_thing_at(path) for path in shared.paths]
            names: dict[str, list[str]] = {}
            for thing in things:
                match thing.rest:
                    case ("requirements", requirement, _):
                        names.setdefault("potentials of", []).append(f"{thing.name}.{requirement}")
                    case _:
                        names.setdefault("candidates of", []).append(thing.name)
            for noun, subjects in names.items():
                yield self._heading(noun, subjects, things[0].offer)
            yield from self._target_lines(shared.changes)

    def _heading(self, noun: str, names: Sequence[str], offer: str | None) -> str:
        title = f"{noun} {listed(names, self._limit)}".strip()
        return self._paint(title, "strong") + self._paint.aside([f"in {offer}"] if offer else [])

    def _target_lines(self, changes: Sequence[Change]) -> Iterator[str]:
        for kind in _SIGNS:
            names = [_target_name(change) for change in changes if change.kind == kind]
            if names:
                yield self._line(kind, listed(names, self._limit))

    def _lines(self, change: Change, thing: _ChangedThing) -> Iterator[str]:
        label = f"{_dotted(thing.rest)}: " if thing.rest else ""
        before, after = change.before, change.after
        if change.kind != "changed":
            value = after if change.kind == "added" else before
            # Of a whole template, its type says most.
            if not thing.rest and not self._expand and isinstance(value, FrozenMap) and thing.noun in _NOUNS.values():
                yield self._line(
                    change.kind, f"{change.kind}, of type {value['type']}" if "type" in value else change.kind
                )
            else:
                yield self._line(change.kind, label + self._value(value))
        elif thing.rest[-1:] == ("sha256",):
            digests = f"{str(before)[:_DIGEST_LENGTH]} -> {str(after)[:_DIGEST_LENGTH]}"
            yield self._line("changed", f"{_dotted(thing.rest[:-1])}: new content (SHA-256 {digests})")
        elif _differ_only_in_secrets(before, after):
            yield self._line("changed", f"{label}{self._value(after)}, with another hidden value")
        elif isinstance(before, tuple) and isinstance(after, tuple) and len(before) != len(after):
            yield from self._list_lines(label, before, after)
        else:
            yield self._line("changed", f"{label}{self._value(before)} -> {self._value(after)}")

    def _list_lines(self, label: str, before: tuple[Value, ...], after: tuple[Value, ...]) -> list[str]:
        """Returns what a list gains and loses; or both lists, if it only repeats items another number of times."""
        old_texts, new_texts = dict.fromkeys(map(value_text, before)), dict.fromkeys(map(value_text, after))
        items: dict[ChangeKind, list[str]] = {
            "added": [self._shortened(text) for text in new_texts if text not in old_texts],
            "removed": [self._shortened(text) for text in old_texts if text not in new_texts],
        }
        lines = [self._line(kind, label + listed(texts, self._limit)) for kind, texts in items.items() if texts]
        return lines or [self._line("changed", f"{label}{self._value(before)} -> {self._value(after)}")]

    def _line(self, kind: ChangeKind, text: str) -> str:
        return f"  {self._paint(*_SIGNS[kind])} {self._paint(text)}"

    def _value(self, value: Value) -> str:
        return self._shortened(value_text(value))

    def _shortened(self, text: str) -> str:
        return text if self._expand else shortened(text, _MAX_VALUE_LENGTH)


def _differ_only_in_secrets(before: Value, after: Value) -> bool:
    look_alike: bool = to_plain(before) == to_plain(after)
    return look_alike and to_plain(before, reveal=True) != to_plain(after, reveal=True)


def _dotted(path: KeyPath) -> str:
    """Returns `requirements.host.assignments[0].count`."""
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


def _target_name(change: Change) -> str:
    """Returns `small.host`, and says so if it is conditional or has ceased to be."""
    target = change.before if change.after is None else change.after
    assert isinstance(target, FrozenMap)
    name = f"{target['node']}.{target['capability']}" if "capability" in target else str(target["node"])
    if change.kind == "changed":
        return f"{name} (now conditional)" if target.get("conditional") else f"{name} (no longer conditional)"
    return f"{name} (conditional)" if target.get("conditional") else name
