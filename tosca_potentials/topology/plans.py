"""A run-time topology: what the planner gives, what `check` and `eval` take, and what is stored as JSON."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

from attrs import field, frozen

from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.values.data import Value
from tosca_potentials.values.schemas import EMPTY_MAP

Status = Literal["optimal", "feasible", "infeasible", "unknown"]
OBJECTIVES = ("preference", "broken_rules", "moves", "cost", "instances")


class Instance(NamedTuple):
    """Named `<template>_<index>`. One inside a substituted instance is `outer_0/inner_0`, of the template `outer/inner`."""

    name: str
    template: str
    index: int  # type: ignore[assignment]
    attributes: Mapping[str, Value] = EMPTY_MAP
    """Run-time state, which the orchestrator fills in."""
    capabilities: Mapping[str, Mapping[str, Mapping[str, Value]]] = EMPTY_MAP
    """For each capability, `attributes` and `properties` in the same sense as the instance's own."""
    properties: Mapping[str, Value] = EMPTY_MAP
    """Only those that the template leaves to be worked out for each instance."""
    existing: bool = False
    selected: str | None = None
    """For an instance of a `select` template, the existing instance that it is."""
    substitution: str | None = None
    """The file of the service template that it is expanded with."""
    abstract: bool = False
    """It is marked `substitute`, and nothing in the catalog fits."""


class Relationship(NamedTuple):
    source: str
    requirement: str
    target: str
    capability: str
    type: str | None = None
    assignment: int | None = None
    """Which of the requirement's assignments it is made for. A topology from elsewhere need not say."""
    implicit: bool = False
    conditional: bool = False
    """Its filter needs run-time state."""
    allocation: Mapping[str, Value] = EMPTY_MAP
    properties: Mapping[str, Value] = EMPTY_MAP
    """Only those that the assignment leaves to be worked out for each relationship."""
    attributes: Mapping[str, Value] = EMPTY_MAP


class ConflictEntry(NamedTuple):
    kind: Literal["policy", "requirement", "count", "capacity"]
    name: str
    message: str
    file: str
    line: int


class Move(NamedTuple):
    """A relationship that leads somewhere new. One end is None if it is only added or only dropped."""

    source: str
    requirement: str
    before: str | None
    after: str | None


class Changes(NamedTuple):
    created: tuple[str, ...]
    removed: tuple[str, ...]
    moved: tuple[Move, ...]


class Load(NamedTuple):
    """What is taken of one capacity of one instance. `property` is None for the capability's `occurrences`."""

    instance: str
    capability: str
    property: str | None
    used: Value
    total: Value


class Progress(NamedTuple):
    """How far a search has come."""

    objective: Mapping[str, float] | None
    """Of the best plan so far, if there is one."""
    bounds: Mapping[str, float]


@frozen
class Plan:
    """A topology that someone else wrote has only `instances` and `relationships`."""

    instances: Mapping[str, Instance]
    relationships: tuple[Relationship, ...]
    status: Status | None = None
    objective: Mapping[str, float] = EMPTY_MAP
    bounds: Mapping[str, float] = EMPTY_MAP
    """Where the status is not optimal, the best known lower bounds."""
    cut_short: bool = False
    """The time limit or an interrupt ended the search, so another run may give another plan."""
    stages: tuple[tuple[str, ...], ...] = ()
    conflict: tuple[ConflictEntry, ...] = ()
    conflict_is_minimal: bool = True
    counts: Mapping[str, int] = EMPTY_MAP
    """For every template of the service, also those with no instances."""
    loads: tuple[Load, ...] = ()
    open: tuple[tuple[str, str], ...] = ()
    """Instances and their requirements that someone else is to fill."""
    needs: tuple[tuple[str, str], ...] = ()
    """Policies whose members have no hosts, and what each will need: "2 different nfvi_node"."""
    not_enforced: tuple[str, ...] = ()
    on_demand: bool = False
    excluded: tuple[str, ...] = ()
    changes: Changes | None = None
    diagnostics: tuple[Diagnostic, ...] = field(default=(), eq=False)
    graph: Graph | None = field(default=None, eq=False, repr=False)
    """The design that it was planned from. None for a plan that was read from a file."""
    positions: Mapping[str | int, Span] = field(factory=dict, eq=False, repr=False)
    """For a plan that was read from a file: where each instance (by name) and relationship (by position) is written."""
