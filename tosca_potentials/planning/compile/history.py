"""What the previous plan and the exclusions say of each template."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

from tosca_potentials.planning.compile.variants import StoredValues
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_plan import BoundPlan
from tosca_potentials.topology.instance_ids import InstanceId, inner_prefix, instance_name
from tosca_potentials.topology.nesting import Nesting
from tosca_potentials.topology.plans import Instance, Plan
from tosca_potentials.topology.still_running import still_running, stopped_with_each
from tosca_potentials.values.data import is_invalid


class History:
    """Knows instances by their *stem*, such as `db_0/primary`, and their index."""

    def __init__(self, graph: Graph, previous: Plan | None, excluded: Collection[str]) -> None:
        self._graph = graph
        self.previous = previous
        self._excluded = frozenset(excluded)
        self._names: dict[str, dict[int, str]] = {}
        self._identities: dict[str, InstanceId] = {}
        if previous is not None:
            self._read(previous)
        self._excluded_indexes: dict[str, set[int]] = {}
        for name in excluded:
            if identity := self._identities.get(name) or InstanceId.parse(name):
                self._excluded_indexes.setdefault(identity.stem, set()).add(identity.index)
                self._names.get(identity.stem, {}).pop(identity.index, None)

    def _read(self, previous: Plan) -> None:
        self._nesting = Nesting(previous, self._graph.offers)
        owners = self._nesting.owners
        for name, instance in previous.instances.items():
            stem, owner = instance.template, owners.get(name)
            if owner is not None:
                stem = inner_prefix(owner) + stem.removeprefix(inner_prefix(previous.instances[owner].template))
            self._identities[name] = InstanceId(stem, instance.index)
        # A plan need not list the existing instances that it uses.
        used = [relationship.target for relationship in previous.relationships]
        for name in filter(None, [*used, *(instance.selected for instance in previous.instances.values())]):
            if name not in self._identities and (identity := InstanceId.parse(name)):
                self._identities[name] = identity
        for name, identity in self._identities.items():
            self._names.setdefault(identity.stem, {})[identity.index] = name

    def previous_names(self, stem: str) -> Mapping[int, str]:
        """Returns the names of the previous instances that are not excluded, by their indexes."""
        return self._names.get(stem, {})

    def name(self, stem: str, index: int) -> str:
        """Returns the name of an instance, which is the one that it had if it is from the previous plan."""
        return self.previous_names(stem).get(index) or instance_name(stem, index)

    def record(self, stem: str, index: int) -> Instance | None:
        name = self.previous_names(stem).get(index)
        return None if name is None or self.previous is None else self.previous.instances.get(name)

    def previous_offer(self, stem: str, index: int) -> Offer | None:
        """Returns the offer that an instance was expanded with, if that is still in the catalog."""
        record = self.record(stem, index)
        return None if record is None or record.substitution is None else self._nesting.offer_of(record.name)

    def excluded_indexes(self, stem: str) -> frozenset[int]:
        return frozenset(self._excluded_indexes.get(stem, ()))

    def is_excluded(self, *template_names: str) -> bool:
        """Whether a whole template is excluded, under any of its names."""
        return not self._excluded.isdisjoint(template_names)

    @cached_property
    def bound(self) -> BoundPlan:
        """The previous plan, as far as it still fits the design."""
        assert self.previous is not None
        return bind_plan(self._graph, self.previous)

    def follows_excluded(self, stem: str, index: int) -> bool:
        """Whether a previous instance follows one that is excluded, directly or through others."""
        instance = self.bound.instance(self.name(stem, index))
        while instance is not None and (assignment := instance.template.service.follows.get(instance.template)):
            relationships = instance.outgoing.get(assignment.definition.name, ())
            instance = next((link.target for link in relationships if link.assignment is assignment), None)
            if instance is not None and instance.name in self._excluded:
                return True
        return False

    def running_indexes(self, stem: str, indexes: Iterable[int]) -> list[int]:
        """Returns those of some indexes whose previous instances still run, as nothing that they stand on is gone."""
        names = self.previous_names(stem)
        return [index for index in indexes if index in names and names[index] in self._running]

    def stopped_with(self, stem: str, index: int) -> int:
        """Returns how many running instances stop if this one is left out, those inside it included."""
        return self._running[self.name(stem, index)]

    @cached_property
    def _running(self) -> Counter[str]:
        return stopped_with_each(still_running(self.bound, self._excluded))

    def stored_values(self, stem: str, index: int, names: Collection[str]) -> StoredValues | None:
        """Returns the attributes that are stored for an instance, if any has one of these names."""
        record = self.record(stem, index)
        if record is None or not (record.attributes or record.capabilities):
            return None
        sections = [record.attributes, *(values.get("attributes", {}) for values in record.capabilities.values())]
        instance = (
            self.bound.instance(record.name) if any(name in names for values in sections for name in values) else None
        )
        if instance is None:
            return None
        state, capabilities = self.bound.state, instance.template.capabilities
        typed = {None: state.of(instance)} | {
            name: state.of((instance, name)) for name in record.capabilities if name in capabilities
        }
        return {
            holder: {name: value for name, value in values.items() if not is_invalid(value)}
            for holder, values in typed.items()
        }
