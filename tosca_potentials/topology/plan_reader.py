"""Reads a plan, or a topology that someone else wrote, from its JSON or YAML."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from types import MappingProxyType, NoneType
from typing import Any, NamedTuple, get_args

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.diagnostics.suggestions import closest
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.topology.plans import Changes, ConflictEntry, Instance, Load, Move, Plan, Relationship, Status
from tosca_potentials.values.data import WrittenFloat
from tosca_potentials.values.data_files import DataSpan, read_data_file

FORMAT, VERSION = "tosca-potentials/plan", 1

Kind = tuple[type, ...]
_TEXT, _INTEGER, _FLAG, _MAP, _LIST = (str,), (int,), (bool,), (dict,), (list,)
_NUMBER = (WrittenFloat, float, int)
_ANYTHING = (*_TEXT, *_NUMBER, *_FLAG, *_MAP, *_LIST)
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
_NUMBERED = re.compile(r"_([0-9]{1,18})\Z")


class _Record(NamedTuple):
    """One kind of map in the file. Others' tools may add keys of their own, which are passed over."""

    noun: str
    required: Mapping[str, Kind]
    optional: Mapping[str, Kind] = {}

    def read(self, data: Any, within: DataSpan, *steps: str | int) -> dict[str, Any]:
        """The keys that are known and not null."""
        if type(data) is not dict:
            raise _wrong_kind(data, _MAP, self.noun, within.inside(*steps))
        required, optional = self.required, self.optional
        fields = {}
        for key, value in data.items():
            kind = required.get(key) or optional.get(key)
            if kind is None:
                if meant := closest(key, [each for each in (*required, *optional) if each not in data], 1):
                    raise _invalid(within.inside(*steps, key), f"unknown key '{key}'; did you mean '{meant}'?")
            elif type(value) in kind:
                fields[key] = value
            elif value is not None:
                raise _wrong_kind(value, kind, f"'{key}' of {self.noun}", within.inside(*steps, key))
        if not fields.keys() >= required.keys():
            missing = quoted_list(key for key in required if key not in fields)
            raise _invalid(within.inside(*steps), f"{self.noun} needs {missing}")
        return fields

    def read_all(self, items: list[Any], at: DataSpan) -> Iterator[dict[str, Any]]:
        return (self.read(item, at, position) for position, item in enumerate(items))


_PLAN = _Record(
    "a plan",
    {"instances": _MAP, "relationships": _LIST},
    {
        **dict.fromkeys(("format", "status"), _TEXT),
        "version": _INTEGER,
        **dict.fromkeys(("objective", "bounds", "counts", "changes"), _MAP),
        **dict.fromkeys(("cut_short", "on_demand", "conflict_is_minimal"), _FLAG),
        **dict.fromkeys(("stages", "conflict", "loads", "open", "needs", "not_enforced", "excluded"), _LIST),
    },
)
_INSTANCE = _Record(
    "an instance",
    {"template": _TEXT},
    {
        "index": _INTEGER,
        **dict.fromkeys(("attributes", "capabilities", "properties"), _MAP),
        **dict.fromkeys(("existing", "abstract"), _FLAG),
        **dict.fromkeys(("selected", "substitution"), _TEXT),
    },
)
_CAPABILITY = _Record("a capability", {}, {"attributes": _MAP, "properties": _MAP})
_RELATIONSHIP = _Record(
    "a relationship",
    dict.fromkeys(("source", "requirement", "target"), _TEXT),
    {
        **dict.fromkeys(("capability", "type"), _TEXT),
        "assignment": _INTEGER,
        **dict.fromkeys(("implicit", "conditional"), _FLAG),
        **dict.fromkeys(("allocation", "properties", "attributes"), _MAP),
    },
)
_CONFLICT = _Record("a conflict entry", {**dict.fromkeys(("kind", "name", "message", "file"), _TEXT), "line": _INTEGER})
_LOAD = _Record(
    "a load", {"instance": _TEXT, "capability": _TEXT}, {"property": _TEXT, "used": _ANYTHING, "total": _ANYTHING}
)
_OPEN = _Record("an open requirement", {"instance": _TEXT, "requirement": _TEXT})
_NEED = _Record("a need", {"policy": _TEXT, "need": _TEXT})
_CHANGES = _Record("the changes", {}, dict.fromkeys(("created", "removed", "moved"), _LIST))
_MOVE = _Record("a move", {"source": _TEXT, "requirement": _TEXT}, {"before": _TEXT, "after": _TEXT})


class Positions(Mapping[str | int, Span]):
    """Of instances by name, and of relationships by position."""

    def __init__(self, root: DataSpan) -> None:
        self.root = root

    def __getitem__(self, key: str | int) -> DataSpan:
        return self.root.inside("instances" if isinstance(key, str) else "relationships", key)

    def __iter__(self) -> Iterator[str | int]:
        data = self.root.document.data
        yield from data["instances"]
        yield from range(len(data["relationships"]))

    def __len__(self) -> int:
        data = self.root.document.data
        return len(data["instances"]) + len(data["relationships"])


def parse_plan(source: Source) -> Plan:
    """Raises FindingError. Whether the names are those of a design is for the checker to say."""
    root = DataSpan(read_data_file(source))
    _check_format(root)
    fields = _PLAN.read(root.document.data, root)
    if fields.get("status") not in (None, *get_args(Status)):
        raise _invalid(root.inside("status"), f"the status must be one of {', '.join(get_args(Status))}")

    def records(record: _Record, key: str) -> Iterator[dict[str, Any]]:
        return record.read_all(fields.get(key, []), root.inside(key))

    def names(key: str) -> tuple[str, ...]:
        return _names(fields.get(key, []), root.inside(key))

    def numbers(key: str, kind: Kind) -> Mapping[str, Any]:
        return _numbers(fields.get(key, {}), kind, root.inside(key))

    return Plan(
        _instances(fields["instances"], root.inside("instances")),
        tuple(_relationships(fields["relationships"], root.inside("relationships"))),
        status=fields.get("status"),
        objective=numbers("objective", _NUMBER),
        bounds=numbers("bounds", _NUMBER),
        cut_short=fields.get("cut_short", False),
        stages=tuple(_names(each, root.inside("stages", at)) for at, each in enumerate(fields.get("stages", ()))),
        conflict=tuple(ConflictEntry(**each) for each in records(_CONFLICT, "conflict")),
        conflict_is_minimal=fields.get("conflict_is_minimal", True),
        counts=numbers("counts", _INTEGER),
        loads=tuple(Load._make(map(each.get, Load._fields)) for each in records(_LOAD, "loads")),
        open=tuple((each["instance"], each["requirement"]) for each in records(_OPEN, "open")),
        needs=tuple((each["policy"], each["need"]) for each in records(_NEED, "needs")),
        not_enforced=names("not_enforced"),
        on_demand=fields.get("on_demand", False),
        excluded=names("excluded"),
        changes=_changes(fields["changes"], root.inside("changes")) if "changes" in fields else None,
        positions=Positions(root),
    )


def _check_format(root: DataSpan) -> None:
    data = root.document.data
    if type(data) is not dict:
        found = "empty" if data is None else "not a map"
        raise _invalid(root, f"this is not a plan: the file is {found}, and a plan has 'instances' and 'relationships'")
    stated = data.get("format", FORMAT)
    if stated != FORMAT:
        is_ours = stated in ("tosca-potentials/graph", "tosca-potentials/report")
        found = f"'{stated}'" if is_ours else "another"
        raise _invalid(root.inside("format"), f"this is not a plan: its format is {found}, not '{FORMAT}'")
    if "tosca_definitions_version" in data:
        raise _invalid(root.inside("tosca_definitions_version"), "this is a TOSCA file, not a plan")
    if not data.keys() & {"format", "instances", "relationships"}:
        raise _invalid(root, "this is not a plan: it has neither 'instances' nor 'relationships'")
    version = data.get("version")
    if type(version) is int and version != VERSION:
        advice = "; a newer tosca-potentials wrote it" if version > VERSION else ""
        message = f"the plan is in version {version} of the format, but only version {VERSION} can be read{advice}"
        raise _invalid(root.inside("version"), message)


def _instances(records: dict[str, Any], at: DataSpan) -> Mapping[str, Instance]:
    instances = {}
    unnumbered: Counter[tuple[str, str]] = Counter()
    for name, record in records.items():
        fields = _INSTANCE.read(record, at, name)
        if "index" not in fields:
            siblings = name.rpartition("/")[0], fields["template"]
            numbered = _NUMBERED.search(name)
            fields["index"] = int(numbered[1]) if numbered else unnumbered[siblings]
            unnumbered[siblings] += 1
        elif fields["index"] < 0:
            raise _invalid(at.inside(name, "index"), "the index of an instance cannot be negative")
        if "capabilities" in fields:
            fields["capabilities"] = {
                key: _CAPABILITY.read(each, at, name, "capabilities", key)
                for key, each in fields["capabilities"].items()
            }
        _freeze(fields, ("attributes", "properties", "capabilities"), at, name)
        instances[name] = Instance(name, **fields)
    return MappingProxyType(instances)


def _relationships(records: list[Any], at: DataSpan) -> Iterator[Relationship]:
    for position, fields in enumerate(_RELATIONSHIP.read_all(records, at)):
        _freeze(fields, ("allocation", "properties", "attributes"), at, position)
        fields.setdefault("capability", "")
        yield Relationship(**fields)


def _freeze(fields: dict[str, Any], keys: tuple[str, ...], within: DataSpan, step: str | int) -> None:
    for key in keys:
        if values := fields.pop(key, None):
            fields[key] = within.inside(step, key).value(values)


def _changes(data: Any, at: DataSpan) -> Changes:
    fields = _CHANGES.read(data, at)
    moves = _MOVE.read_all(fields.get("moved", []), at.inside("moved"))
    return Changes(
        _names(fields.get("created", []), at.inside("created")),
        _names(fields.get("removed", []), at.inside("removed")),
        tuple(Move(each["source"], each["requirement"], each.get("before"), each.get("after")) for each in moves),
    )


def _names(items: Any, at: DataSpan) -> tuple[str, ...]:
    if type(items) is not list:
        raise _wrong_kind(items, _LIST, "this", at)
    for position, item in enumerate(items):
        if type(item) is not str:
            raise _wrong_kind(item, _TEXT, "a name", at.inside(position))
    return tuple(items)


def _numbers(entries: dict[str, Any], kind: Kind, at: DataSpan) -> Mapping[str, Any]:
    for key, number in entries.items():
        if type(number) not in kind:
            raise _wrong_kind(number, kind, f"'{key}'", at.inside(key))
        if not -math.inf < number < 1e300:
            raise _invalid(at.inside(key), f"'{key}' must be a finite number")
    return MappingProxyType({key: each if type(each) is int else float(each) for key, each in entries.items()})


def _wrong_kind(value: Any, kind: Kind, label: str, at: DataSpan) -> FindingError:
    return _invalid(at, f"{label} must be {_NOUNS[kind[0]]}, but is {_NOUNS[type(value)]}")


def _invalid(at: DataSpan, message: str) -> FindingError:
    return FindingError("invalid-plan", at, message)
