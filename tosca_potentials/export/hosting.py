"""Which instance of a plan lies inside which, and those of them that can be shown as one."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from tosca_potentials.export.focus import narrowed
from tosca_potentials.export.pictures.model import Gauge
from tosca_potentials.export.wording import last_name
from tosca_potentials.model.templates.entities import HOSTED_ON, Service
from tosca_potentials.topology.plans import Instance, Load, Plan, Relationship
from tosca_potentials.values.data import Value, describe
from tosca_potentials.values.narrowing import (
    as_number,
)
from tosca_potentials.values.scalars import Quantity

# A longer chain of hosts goes on in a stack of its own, or its indentation and frames would swamp it.
_DEEPEST = 8


class Stack(NamedTuple):
    """Instances that are shown as one, and all that they hold."""

    members: Sequence[str]
    guests: Sequence[Stack]


def every_stack(stacks: Iterable[Stack]) -> Iterator[Stack]:
    for stack in stacks:
        yield stack
        yield from every_stack(stack.guests)


class Hosting:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.host_of: dict[str, str] = {}
        self.guests: dict[str, list[str]] = {}
        self.placed_by: dict[str, Relationship] = {}
        self.links: list[Relationship] = []
        """The relationships that nesting does not show."""
        self._loads: dict[str, list[Load]] = {}
        for load in plan.loads:
            self._loads.setdefault(load.instance, []).append(load)
        self._nest()

    @classmethod
    def around(cls, plan: Plan, focus: Sequence[str]) -> Hosting:
        """With no focus, of the whole plan."""
        whole = cls(plan)
        return cls(narrowed(plan, focus, whole.host_of)) if focus else whole

    def _nest(self) -> None:
        instances, hosting_types = self.plan.instances, self._hosting_types()
        related = [each for each in self.plan.relationships if each.source in instances and each.target in instances]
        hosts: dict[str, str] = {}
        for each in related:
            if each.requirement == "host" or each.type in hosting_types:
                hosts.setdefault(each.source, each.target)
        for name, instance in instances.items():
            if name not in hosts and (holder := self._holder(instance)):
                hosts[name] = holder
        depths: dict[str, int] = {}
        for name in instances:
            chain: dict[str, None] = {}
            current: str | None = name
            while current is not None and current not in depths and current not in chain:
                chain[current] = None
                current = hosts.get(current)
            for guest in reversed(chain):
                depths[guest] = (depths.get(hosts[guest], -1) + 1) % _DEEPEST if guest in hosts else 0
            if depths[name]:
                self.host_of[name] = hosts[name]
                self.guests.setdefault(hosts[name], []).append(name)
        for each in related:
            is_hosting = each.requirement == "host" or each.type in hosting_types
            if is_hosting and self.host_of.get(each.source) == each.target and each.source not in self.placed_by:
                self.placed_by[each.source] = each
            else:
                self.links.append(each)

    def _holder(self, instance: Instance) -> str | None:
        """The existing instance that it stands for, or the substituted one that it is a part of."""
        instances = self.plan.instances
        if instance.selected in instances:
            return instance.selected
        outer = instance.name.rpartition("/")[0]
        return outer if outer in instances and instances[outer].substitution else None

    def _hosting_types(self) -> set[str]:
        """A plan that was read from a file has only the names of its types to go by."""
        graph = self.plan.graph
        used = {each.type for each in self.plan.relationships}
        names = {name for name in used if name and last_name(name) == "HostedOn"}
        if graph:
            matchers = graph.analysis.matcher, *(graph.analysis.matcher.inventory or ())
            for matcher in (*matchers, *(offer.analysis.matcher for offer in graph.offers)):
                types = {assignment.relationship.type for assignment in matcher.matches}
                names |= {graph.type_name(each) for each in types if each and each.is_standard(*HOSTED_ON)}
        return names

    def template_of(self, name: str) -> str:
        return self.plan.instances[name].template

    def type_of(self, name: str) -> str:
        """Empty where the design does not say."""
        graph = self.plan.graph
        if graph is None:
            return ""
        template = self.template_of(name)
        if node := graph.nodes.get(template):
            return node.type_name
        outer = self.plan.instances.get(name.rpartition("/")[0])
        offer = self._offers.get(outer.substitution) if outer else None
        inner = offer and offer.nodes.get(template.rpartition("/")[2])
        return graph.type_name(inner.type) if inner else ""

    @cached_property
    def _offers(self) -> dict[str | None, Service]:
        return {offer.name: offer.analysis.service for offer in (self.plan.graph.offers if self.plan.graph else ())}

    def stacks(self, key: Callable[[str], Hashable]) -> list[Stack]:
        """Instances with the same key, whose hosts are shown as one, are shown as one too."""

        def fold(names: Iterable[str]) -> list[Stack]:
            groups: dict[Hashable, list[str]] = {}
            for name in names:
                groups.setdefault(key(name), []).append(name)
            return [
                Stack(members, fold([guest for name in members for guest in self.guests.get(name, ())]))
                for members in groups.values()
            ]

        return fold(name for name in self.plan.instances if name not in self.host_of)

    @cached_property
    def likeness(self) -> dict[str, int]:
        """Equal for instances of one template that hold the same."""
        numbers: dict[Hashable, int] = {}
        likeness: dict[str, int] = {}

        def measure(name: str) -> int:
            inside = tuple(sorted(map(measure, self.guests[name]))) if name in self.guests else ()
            likeness[name] = numbers.setdefault((self.template_of(name), inside), len(numbers))
            return likeness[name]

        for name in self.plan.instances:
            if name not in self.host_of:
                measure(name)
        return likeness

    def gauges(self, members: Sequence[str]) -> Iterator[Gauge]:
        by_capacity: dict[tuple[str, str | None], list[Load]] = {}
        for name in members:
            for load in self._loads.get(name, ()):
                by_capacity.setdefault((load.capability, load.property), []).append(load)
        for (capability, capacity), loads in by_capacity.items():
            text = f"{_span([each.used for each in loads])} of {_span([each.total for each in loads])}"
            share = max(_size(each.used) / (_size(each.total) or 1) for each in loads)
            yield Gauge(f"{capability}.{capacity}" if capacity else f"{capability} relationships", text, min(1, share))

    def remarks(self, members: Sequence[str]) -> Iterator[str]:
        """What holds for every one of them."""
        instances = [self.plan.instances[name] for name in members]
        first = instances[0]
        if all(each.existing for each in instances):
            yield "existing"
        if all(each.selected for each in instances):
            yield f"selected: {first.selected}" if len(instances) == 1 else "selected"
        if first.substitution and all(each.substitution == first.substitution for each in instances):
            yield f"substituted by {first.substitution.rpartition('/')[2]}"
        if all(each.abstract for each in instances):
            yield "abstract"
        placings = [self.placed_by[name] for name in members if name in self.placed_by]
        if placings and all(each.implicit for each in placings):
            yield f"implicit {placings[0].requirement}"
        if any(each.conditional for each in placings):
            yield f"conditional {placings[0].requirement}"


def _size(amount: Value) -> float:
    try:
        return float(
            amount.amount if isinstance(amount, Quantity) else amount if isinstance(amount, str) else as_number(amount)
        )
    except (TypeError, ValueError, OverflowError):
        return 0.0


def _span(amounts: Sequence[Value]) -> str:
    least, most = min(amounts, key=_size), max(amounts, key=_size)
    return describe(most) if _size(least) == _size(most) else f"{describe(least)} to {describe(most)}"
