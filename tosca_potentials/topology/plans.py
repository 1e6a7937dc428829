"""A plan: what the planner gives, what `check` and `eval` take, and what is stored as JSON.

These classes are the file format too: shapes.py reads, writes and describes them by their annotations.
"""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from attrs import field, frozen

from tosca_potentials.diagnostics.reports import Diagnostic
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.instance_ids import InstanceId, outer_name
from tosca_potentials.topology.shapes import (
    Data,
    FieldMark,
    MapShape,
    PairShape,
    RecordShape,
    SectionsShape,
    ShapeError,
    StoredShape,
)
from tosca_potentials.values.data import FrozenMap, Value, frozen_map
from tosca_potentials.values.data_files import DataSpan

FORMAT = "tosca-potentials/plan"
VERSION = 2

Status = Literal["optimal", "feasible", "partial", "infeasible", "unknown"]
OBJECTIVES = ("preference", "broken_rules", "moves", "cost", "instances")
"""The criteria that a plan states, and that `--objective` can put first."""

_EMPTY: Mapping[str, Any] = FrozenMap()

AnyValue = Annotated[Value, StoredShape()]
OtherKeys = Annotated[Mapping[str, Value], FieldMark.OTHER_KEYS]
OperationOutputs = Mapping[str, Mapping[str, AnyValue]]
CapabilityValues = Annotated[Mapping[str, Mapping[str, Value]], SectionsShape("attributes", "properties")]


@frozen
class Instance:
    """One instance of a node template."""

    name: Annotated[str, FieldMark.NOT_STORED]
    template: str
    """For an instance inside a substituted one, such as `db_0/primary_0`, this is `db/primary`."""
    index: int
    """By default, the number that ends the name."""
    attributes: Annotated[Mapping[str, AnyValue], FieldMark.ALWAYS] = field(default=_EMPTY, converter=frozen_map)
    """Run-time state, which the orchestrator fills in."""
    capabilities: Mapping[str, CapabilityValues] = field(default=_EMPTY, converter=frozen_map)
    """For each capability, `attributes` and `properties` in the same sense as the instance's own."""
    properties: Mapping[str, AnyValue] = field(default=_EMPTY, converter=frozen_map)
    """Only those that the template leaves to be worked out for each instance."""
    existing: bool = False
    """It is a node of the inventory."""
    selected: str | None = None
    """For an instance of a `select` template, the instance that it stands for."""
    substitution: str | None = None
    """The file of the service template that it is expanded with."""
    abstract: bool = False
    """It is to be substituted, and nothing in the catalog fits."""
    operation_outputs: OperationOutputs = field(default=_EMPTY, converter=frozen_map)
    """By operation, such as `Standard.create`, those of its outputs that are mapped to no attribute."""
    other_keys: OtherKeys = field(default=_EMPTY, converter=frozen_map)
    """The keys that other tools have added."""


class _InstancesShape(MapShape):
    """The instances by name. One that states no index has that of its name, or else the next of its template."""

    def __init__(self) -> None:
        self._record = RecordShape(Instance, "an instance", derived=("index",))
        super().__init__(self._record)

    def read(self, data: Data, label: str) -> Any:
        arguments_by_name = super().read(data, label)
        instances = {}
        unnumbered: Counter[tuple[str | None, str]] = Counter()
        for name, arguments in arguments_by_name.items():
            if "index" not in arguments:
                siblings, parsed = (outer_name(name), arguments["template"]), InstanceId.parse(name)
                arguments["index"] = parsed.index if parsed else unnumbered[siblings]
                unnumbered[siblings] += 1
            elif arguments["index"] < 0:
                raise ShapeError("the index of an instance cannot be negative", name, "index")
            instances[name] = Instance(name, **arguments)
        return type(arguments_by_name)(instances)

    def _read_entry(self, name: str, data: Data) -> Any:
        return self._record.fields_of(data)


@frozen
class Relationship:
    """One relationship, from a requirement of one instance to a capability of another."""

    NOUN: ClassVar = "a relationship"

    source: str
    requirement: str
    target: str
    capability: Annotated[str, FieldMark.ALWAYS] = ""
    """A topology from another tool need not say."""
    type: Annotated[str | None, FieldMark.ALWAYS] = None
    assignment: int | None = None
    """Which of the requirement's assignments it is made for. A topology from another tool need not say."""
    implicit: bool = False
    """Its requirement is mandatory, and the template does not assign it."""
    conditional: bool = False
    """Its filter needs run-time state."""
    allocation: Mapping[str, AnyValue] = field(default=_EMPTY, converter=frozen_map)
    properties: Mapping[str, AnyValue] = field(default=_EMPTY, converter=frozen_map)
    """Only those that the assignment leaves to be worked out for each relationship."""
    attributes: Mapping[str, AnyValue] = field(default=_EMPTY, converter=frozen_map)
    operation_outputs: OperationOutputs = field(default=_EMPTY, converter=frozen_map)
    other_keys: OtherKeys = field(default=_EMPTY, converter=frozen_map)
    """The keys that other tools have added."""


@frozen
class ConflictEntry:
    """One of the statements of a design that cannot hold together."""

    NOUN: ClassVar = "a conflict entry"

    kind: Literal["policy", "requirement", "count", "capacity"]
    name: str
    message: str
    file: str
    line: int


@frozen
class Move:
    """A relationship that leads somewhere new. One end is null if it is only added or only dropped."""

    NOUN: ClassVar = "a move"

    source: str
    requirement: str
    before: str | None
    after: str | None


@frozen
class Changes:
    """What a plan changes from the previous one."""

    NOUN: ClassVar = "the changes"

    created: Annotated[tuple[str, ...], FieldMark.ALWAYS] = ()
    removed: Annotated[tuple[str, ...], FieldMark.ALWAYS] = ()
    moved: Annotated[tuple[Move, ...], FieldMark.ALWAYS] = ()


@frozen
class Load:
    """What is taken of one capacity of one instance."""

    NOUN: ClassVar = "a load"

    instance: str
    capability: str
    property: str | None
    """Null for the capability's `occurrences`."""
    used: Annotated[AnyValue, FieldMark.ALWAYS] = None
    total: Annotated[AnyValue, FieldMark.ALWAYS] = None


@frozen
class Unmade:
    """Optional relationships of one instance that the plan leaves out."""

    NOUN: ClassVar = "an unmade relationship"

    instance: str
    requirement: str
    count: Annotated[int, FieldMark.ALWAYS] = 1


@frozen
class Unplaced:
    """An instance that a partial plan leaves out."""

    NOUN: ClassVar = "an unplaced instance"

    instance: str
    reason: Annotated[str, FieldMark.ALWAYS] = ""


@frozen
class Totals:
    """The size of an ETSI deployment, or of one of its VDUs. A total that lacks a figure is null."""

    NOUN: ClassVar = "the totals"

    vms: int | None
    vcpus: int | None
    memory: int | None
    """In bytes."""
    storage: int | None
    """In bytes."""
    ports: int | None
    by_template: Mapping[str, "Totals"] = field(default=_EMPTY, converter=frozen_map)
    """For each VDU, with the keys of `counts`."""


@frozen
class Progress:
    """How far a search has come."""

    objective: Mapping[str, float] | None
    """Of the best plan so far, if there is one."""
    bounds: Mapping[str, float]


@frozen
class Plan:
    """A run-time topology. One that another tool writes needs only instances and relationships."""

    instances: Annotated[Mapping[str, Instance], _InstancesShape()] = field(converter=frozen_map)
    relationships: tuple[Relationship, ...]
    status: Status | None = None
    objective: Annotated[Mapping[str, float], FieldMark.ALWAYS] = field(default=_EMPTY, converter=frozen_map)
    bounds: Mapping[str, float] = field(default=_EMPTY, converter=frozen_map)
    """The best known lower bounds, where the plan is not proven best."""
    scored_by_version: Annotated[int, FieldMark.SINCE_VERSION_2] = VERSION
    """The version of the format by whose rules `objective` and `bounds` were worked out."""
    cut_short: bool = False
    """The time limit or an interrupt ended the search, so another run may give another plan."""
    on_demand: Annotated[bool, FieldMark.ALWAYS] = False
    minimised_first: Annotated[tuple[str, ...], FieldMark.SINCE_VERSION_2] = ()
    """The criteria that were put before the others."""
    flavour: Annotated[str | None, FieldMark.SINCE_VERSION_2] = None
    """The ETSI deployment flavour that was planned."""
    level: Annotated[str | None, FieldMark.SINCE_VERSION_2] = None
    """The ETSI instantiation level that was planned."""
    scale: Annotated[Mapping[str, int], FieldMark.SINCE_VERSION_2] = field(default=_EMPTY, converter=frozen_map)
    """The scale level of each ETSI aspect."""
    excluded: Annotated[tuple[str, ...], FieldMark.ALWAYS] = ()
    """The instances and templates that are taken out until they are restored."""
    counts: Annotated[Mapping[str, int], FieldMark.ALWAYS] = field(default=_EMPTY, converter=frozen_map)
    """The number of instances of each template, also where there are none."""
    totals: Annotated[Totals | None, FieldMark.SINCE_VERSION_2] = None
    stages: Annotated[tuple[tuple[str, ...], ...], FieldMark.ALWAYS] = ()
    """The order of deployment: targets before their sources."""
    loads: Annotated[tuple[Load, ...], FieldMark.ALWAYS] = ()
    open: Annotated[tuple[Annotated[tuple[str, str], PairShape("instance", "requirement")], ...], FieldMark.ALWAYS] = ()
    """Instances and their requirements that someone else is to fill."""
    unmade: Annotated[tuple[Unmade, ...], FieldMark.ALWAYS, FieldMark.SINCE_VERSION_2] = ()
    """The optional relationships that are left out."""
    unplaced: Annotated[tuple[Unplaced, ...], FieldMark.SINCE_VERSION_2] = ()
    """The instances that a partial plan leaves out."""
    needs: Annotated[tuple[Annotated[tuple[str, str], PairShape("policy", "need")], ...], FieldMark.ALWAYS] = ()
    """Policies whose members have no hosts, and what each will need, such as "2 different nfvi_node"."""
    not_enforced: Annotated[tuple[str, ...], FieldMark.ALWAYS] = ()
    """The policies of types that the planner does not know."""
    conflict: Annotated[tuple[ConflictEntry, ...], FieldMark.ALWAYS] = ()
    conflict_is_minimal: Annotated[bool, FieldMark.ALWAYS] = True
    changes: Changes | None = None
    rank: Annotated[int, FieldMark.SINCE_VERSION_2] = 1
    """Its place among the plans that were found, if another than the best was picked."""
    runners_up: Annotated[tuple["Plan", ...], FieldMark.SINCE_VERSION_2] = ()
    """The other plans that were found, best first."""
    other_keys: OtherKeys = field(default=_EMPTY, converter=frozen_map)
    """The keys that other tools have added."""
    diagnostics: Annotated[tuple[Diagnostic, ...], FieldMark.NOT_STORED] = field(default=(), eq=False)
    graph: Annotated[Graph | None, FieldMark.NOT_STORED] = field(default=None, eq=False, repr=False)
    """The design that it was planned from. None for a plan that was read from a file."""
    at: Annotated[DataSpan | None, FieldMark.NOT_STORED] = field(default=None, eq=False, repr=False)
    """The file that it was read from."""

    @property
    def has_topology(self) -> bool:
        """False if the status says that no plan was found."""
        return self.status not in ("infeasible", "unknown")


PLAN_SHAPE = RecordShape(Plan, "a plan")
