"""The instances and relationships of a running topology, as the Python API gives them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, MutableMapping
from typing import Literal

from attrs import frozen

from tosca_potentials.deployment.actions import Action
from tosca_potentials.deployment.hosts import direct_host
from tosca_potentials.deployment.operations import Performer, repository_url
from tosca_potentials.deployment.running_plan import AttributePlace, RunningPlan
from tosca_potentials.deployment.step_lists import step_name
from tosca_potentials.deployment.steps import Step
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.potentials.lookup import read_path
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.topology.state import StateHolder, instance_and_subject, value_holders
from tosca_potentials.values.data import UNSET, FrozenMap, Value, read_only
from tosca_potentials.values.picklable import PickledWithDesign


class TopologyValues(Mapping[str, Value], PickledWithDesign):
    """The properties of an instance, capability or relationship. Each is evaluated when it is read.

    A name with no value is absent.
    """

    _FUNCTION = "get_property"

    def __init__(self, running: RunningPlan, holder: StateHolder) -> None:
        self._running = running
        self._holder = holder

    def _names(self) -> list[str]:
        parts = value_holders(*instance_and_subject(self._holder))
        return [name for part in parts[:1] for name in part.properties.definitions]

    def __getitem__(self, name: str) -> Value:
        if name not in self._names():
            raise KeyError(name)
        instance, subject = instance_and_subject(self._holder)
        with self._running.evaluating():
            value = read_path(self._running.bound.evaluator(instance.service), subject, self._FUNCTION, name)
        if value is UNSET:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<values {', '.join(self)}>"


class TopologyAttributes(TopologyValues, MutableMapping[str, Value]):
    """The attributes of an instance, capability or relationship. Setting one checks its type, and may raise InvalidPlan.

    Every property can be read and set as an attribute too (TOSCA 2.0 §9.5), but is listed only once it is set.
    """

    _FUNCTION = "get_attribute"

    def _names(self) -> list[str]:
        parts = value_holders(*instance_and_subject(self._holder))
        return [name for part in parts for values in (part.attributes, part.properties) for name in values.definitions]

    def __iter__(self) -> Iterator[str]:
        parts = value_holders(*instance_and_subject(self._holder))
        names = [name for part in parts for name in part.attributes.definitions]
        return (name for name in dict.fromkeys([*names, *self._running.bound.state.of(self._holder)]) if name in self)

    def __setitem__(self, name: str, value: object) -> None:
        self._running.store([(AttributePlace(self._holder, name), value)])

    def __delitem__(self, name: str) -> None:
        """Forgets the stored value, so that the template's counts again."""
        with self._running.lock:
            del self._running.bound.state.of(self._holder)[name]

    def clear(self) -> None:
        with self._running.lock:
            self._running.bound.state.of(self._holder).clear()


@frozen
class TopologyArtifact:
    """An artifact of an instance."""

    type: Type | None
    file: Value
    """A path from the folder of the entry file, or from the root of its CSAR. A URL or an image's name is as written."""
    repository: str | None
    """The URL of the repository that it is in."""
    deploy_path: Value
    artifact_version: Value
    checksum: Value
    checksum_algorithm: Value
    properties: Mapping[str, Value]


@frozen(repr=False)
class TopologyCapability:
    """A capability of an instance."""

    _running: RunningPlan
    _instance: BoundInstance
    name: str

    @property
    def type(self) -> Type:
        return self._instance.at.template.capabilities[self.name].type

    @property
    def properties(self) -> TopologyValues:
        return TopologyValues(self._running, (self._instance, self.name))

    @property
    def attributes(self) -> TopologyAttributes:
        return TopologyAttributes(self._running, (self._instance, self.name))

    def __repr__(self) -> str:
        return f"<capability {self.name} of {self._instance.name}>"


@frozen(repr=False)
class TopologyPart:
    """What an instance and a relationship have in common."""

    _running: RunningPlan
    _bound: Performer

    @property
    def name(self) -> str:
        """Such as `web_0`, or `web_0:database:db_0` for a relationship."""
        return self._bound.name

    @property
    def properties(self) -> TopologyValues:
        return TopologyValues(self._running, self._bound)

    @property
    def attributes(self) -> TopologyAttributes:
        return TopologyAttributes(self._running, self._bound)

    @property
    def operations(self) -> Mapping[str, Step]:
        """Every operation by name, such as `Standard.stop`, as a step that waits for nothing."""
        return self._steps("operations")

    @property
    def notifications(self) -> Mapping[str, Step]:
        """Every notification by name. When one arrives, `finish` stores its outputs."""
        return self._steps("notifications")

    def evaluate(self, expression: object) -> Value:
        """Returns the value of an expression in which this is SELF. Raises InvalidPlan."""
        return self._running.evaluate(expression, self._bound)

    def _steps(self, section: Literal["operations", "notifications"]) -> Mapping[str, Step]:
        steps = {}
        for name, operation in self._running.operations.all_of(self._bound, section).items():
            action = Action(self._running, self._bound, operation)
            steps[name] = Step(step_name(action), (), action)
        return read_only(steps)


@frozen(repr=False)
class TopologyInstance(TopologyPart):
    """An instance, with all that its template gives it. One that has selected a node has that node's type and values."""

    _bound: BoundInstance

    @property
    def template(self) -> str:
        return self._bound.record.template

    @property
    def index(self) -> int:
        return self._bound.record.index

    @property
    def type(self) -> Type:
        return self._bound.at.template.type

    @property
    def type_name(self) -> str:
        """The name of its type, as the entry file would write it."""
        return self._running.bound.graph.type_name(self.type)

    @property
    def existing(self) -> bool:
        """It is a node of the inventory."""
        return self._bound.template.existing

    @property
    def selected(self) -> TopologyInstance | None:
        """The node that it stands for."""
        return self._view(self._bound.real) if self._bound.has_selected else None

    @property
    def host(self) -> TopologyInstance | None:
        """The instance that hosts it directly."""
        host = direct_host(self._bound)
        return None if host is None else self._view(host)

    @property
    def outer(self) -> TopologyInstance | None:
        """The substituted instance that it is inside."""
        owner = self._bound.service.owner
        return None if owner is None else self._view(owner)

    @property
    def inner(self) -> tuple[TopologyInstance, ...]:
        """The instances of the service that substitutes it."""
        return tuple(map(self._view, self._bound.inner.instances())) if self._bound.inner else ()

    @property
    def capabilities(self) -> Mapping[str, TopologyCapability]:
        names = self._bound.at.template.capabilities
        return read_only({name: TopologyCapability(self._running, self._bound, name) for name in names})

    @property
    def outgoing(self) -> tuple[TopologyRelationship, ...]:
        """The relationships that it is the source of."""
        return tuple(TopologyRelationship(self._running, bound) for bound in self._bound.real.relationships())

    @property
    def incoming(self) -> tuple[TopologyRelationship, ...]:
        """The relationships that end on it, or on an instance inside it."""
        return tuple(TopologyRelationship(self._running, bound) for bound in dict.fromkeys(self._bound.real.incoming))

    @property
    def artifacts(self) -> Mapping[str, TopologyArtifact]:
        instance, artifacts = self._bound.real, {}
        with self._running.evaluating():
            wiring = self._running.bound.evaluator(instance.service).wiring
            for name, artifact in instance.template.artifacts.items():
                fields = self._evaluated(artifact.fields)
                artifacts[name] = TopologyArtifact(
                    type=artifact.type,
                    file=wiring.artifact_file(instance.at, name),
                    repository=repository_url(instance.template.service, fields.get("repository")),
                    deploy_path=fields.get("deploy_path"),
                    artifact_version=fields.get("artifact_version"),
                    checksum=fields.get("checksum"),
                    checksum_algorithm=fields.get("checksum_algorithm"),
                    properties=self._evaluated(artifact.properties),
                )
        return read_only(artifacts)

    def _evaluated(self, values: Values) -> FrozenMap:
        instance = self._bound.real
        evaluator = self._running.bound.evaluator(instance.service)
        evaluated = {name: evaluator.read(instance.at, values, name) for name in values}
        return FrozenMap({name: value for name, value in evaluated.items() if value is not UNSET})

    def _view(self, instance: BoundInstance) -> TopologyInstance:
        return TopologyInstance(self._running, instance)

    def __repr__(self) -> str:
        return f"<instance {self.name}>"


@frozen(repr=False)
class TopologyRelationship(TopologyPart):
    """A relationship, with all that its assignment gives it."""

    _bound: BoundRelationship

    @property
    def source(self) -> TopologyInstance:
        return TopologyInstance(self._running, self._bound.source)

    @property
    def requirement(self) -> str:
        return self._bound.record.requirement

    @property
    def target(self) -> TopologyInstance:
        """The innermost instance that it leads to."""
        return TopologyInstance(self._running, self._bound.end)

    @property
    def capability(self) -> TopologyCapability:
        end, capability = self._bound.ends()[-1]
        return TopologyCapability(self._running, end, capability.name)

    @property
    def type(self) -> Type | None:
        return self._bound.assignment.relationship.type if self._bound.assignment else None

    @property
    def allocation(self) -> Mapping[str, Value]:
        """What it takes of its capability."""
        with self._running.evaluating():
            return FrozenMap(self._running.bound.allocation(self._bound))

    def __repr__(self) -> str:
        return f"<relationship {self.name}>"


class TopologyInstances(Mapping[str, TopologyInstance]):
    """The instances that the plan lists, by name. Any other node of the inventory can be looked up too."""

    def __init__(self, running: RunningPlan) -> None:
        self._running = running

    def __getitem__(self, name: str) -> TopologyInstance:
        with self._running.lock:
            instance = self._running.bound.instance(name)
        if instance is None:
            raise KeyError(name)
        return TopologyInstance(self._running, instance)

    def __iter__(self) -> Iterator[str]:
        return iter(self._running.bound.plan.instances)

    def __len__(self) -> int:
        return len(self._running.bound.plan.instances)
