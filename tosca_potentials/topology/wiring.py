"""Answers TOSCA paths from a run-time topology."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import (
    CapabilityAt,
    NodeAt,
    PossibleTargets,
    RelationshipAt,
    Subject,
    Wiring,
    holder_of,
)
from tosca_potentials.model.templates.assigned_values import Definitions, Values
from tosca_potentials.model.templates.entities import NodeTemplate, ValueMapping
from tosca_potentials.potentials.lookup import read_value
from tosca_potentials.topology.bound_records import Level, LiveLink, LiveNode
from tosca_potentials.topology.stored import typed_state
from tosca_potentials.values.comparison import Incomparable, read_like
from tosca_potentials.values.data import UNSET, Dependency, DependencyKind, Pending, Value
from tosca_potentials.values.scalars import Amount, BadValue, Quantity, exact

if TYPE_CHECKING:
    from tosca_potentials.topology.binding import BoundPlan


def amount_of(value: Value, capacity: Value = None) -> Amount | None:
    """Exactly, in the unit of the capacity. None for what is no known amount."""
    try:
        if isinstance(capacity, Quantity) and value is not UNSET and not isinstance(value, Pending):
            value = read_like(capacity, value)
        if isinstance(value, Quantity):
            return value.amount
        return exact(value) if isinstance(value, int | float) else None
    except (BadValue, Incomparable):
        return None


class LiveWiring(Wiring):
    """As seen from one level, which knows its own instances, those around it, and the existing ones."""

    def __init__(self, topology: BoundPlan, level: Level) -> None:
        self._topology = topology
        self._level = level
        self._design = level.analysis.matcher
        self._instances: dict[NodeTemplate, list[NodeAt]] = {}
        self._outgoing: dict[tuple[LiveNode, str], list[RelationshipAt]] = {}
        self._states: dict[Subject, dict[str, Value]] = {}
        self._allocated: dict[tuple[CapabilityAt, str], Amount] = {}
        self.evaluator = _LiveEvaluator(self, level)

    def find(self, node: NodeAt | None) -> LiveNode | None:
        if node is None or node.number is None:
            return None
        for level in self._level.outwards():
            if level.service.prefix is None and node in level.by_subject:
                return level.by_subject[node]
        return self._topology.existing(f"{node.template.name}_{node.number}") if node.template.existing else None

    def wiring_of(self, node: LiveNode) -> LiveWiring:
        return self._topology.wiring(node.level)

    def read(self, subject: Subject, function: str, *steps: Value) -> Value:
        return read_value(self.evaluator, subject, function, *steps)

    def instances(self, template: NodeTemplate) -> Sequence[NodeAt]:
        if template not in self._instances:
            self._instances[template] = [node.at for node in self._level.nodes.get(template, ())]
        return self._instances[template]

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        live = self.find(node)
        if live is None:
            return self._design.outgoing(node, requirement)
        key = live, requirement
        if key not in self._outgoing:
            links = [link.subject() for link in live.links_of(requirement)]
            need, matches = live.template.requirements.get(requirement), live.level.analysis.matcher.matches
            if not links and need and any(matches[each].open for each in need.assignments):
                return None
            self._outgoing[key] = links
        return self._outgoing[key]

    def incoming(self, capability: CapabilityAt) -> Sequence[RelationshipAt] | None:
        links = self._links_into(capability)
        return None if links is None else [link.subject() for link in links]

    def _links_into(self, capability: CapabilityAt) -> list[LiveLink] | None:
        live, name = self.find(capability.node), capability.capability.name
        return None if live is None else [link for link in live.real.incoming if link.capability.name == name]

    def choice(self, link: RelationshipAt) -> PossibleTargets:
        source = link.source.template if link.source else None
        is_known = link.assignment in self._design.matches or source in self._design.inventory_nodes
        return self._design.choice(link) if is_known else PossibleTargets(())

    def allocated(self, capability: CapabilityAt, name: str) -> Amount | None:
        """While a plan is judged, a filter sees what was free before it."""
        if (capability, name) not in self._allocated:
            links = self._links_into(capability)
            if links is None:
                return None
            capacity = self.read(capability, "get_property", name)
            counted = (link for link in links if self._topology.is_deployed or link.source.template.existing)
            amounts = (amount_of(self._topology.allocation(link).get(name, 0), capacity) for link in counted)
            self._allocated[capability, name] = sum(filter(None, amounts))
        return self._allocated[capability, name]

    def state(self, subject: Subject) -> Mapping[str, Value] | None:
        if subject not in self._states:
            end = subject.node if isinstance(subject, CapabilityAt) else subject
            end = end.source if isinstance(end, RelationshipAt) else end
            live = self.find(end) if isinstance(end, NodeAt) else None
            if live is None:
                return super().state(subject)
            if live.level is not self._level:
                return self.wiring_of(live).state(subject)
            if live.is_unselected and not self._topology.is_deployed:
                return None
            # It is filed before it is filled: a value that is mapped or checked may read the others.
            self._fill(self._states.setdefault(subject, {}), live, subject)
        return self._states[subject]

    def _fill(self, state: dict[str, Value], live: LiveNode, subject: Subject) -> None:
        if live.real is not live and not isinstance(subject, RelationshipAt):
            real = live.real.at
            twin = CapabilityAt(real, subject.capability) if isinstance(subject, CapabilityAt) else real
            state |= self.wiring_of(live.real).state(twin) or {}
        elif not (self._topology.is_deployed or live.template.existing):
            names = (name for each in self._definitions(live, subject) for name in each)
            state |= {
                name: Pending(None, (Dependency(DependencyKind.ATTRIBUTE, f"{live.name}.{name}"),)) for name in names
            }
        stored = self.stored(live, subject, self._topology.value_findings)
        state |= stored
        if live.inner is not None and live.inner.expansion is not None:
            for mapping in live.inner.expansion.mappings.attributes or self._namesakes(live.inner, live):
                if mapping.path[-1] not in stored:
                    self._map(state, live.inner, mapping, subject)

    def _definitions(self, live: LiveNode, subject: Subject) -> list[Definitions]:
        """TOSCA 2.0 §9.5: every property is an attribute too. A node also has those of its groups."""
        groups = live.level.service.groups_of(live.template) if isinstance(subject, NodeAt) else ()
        holders = filter(None, (holder_of(subject), *groups))
        return [getattr(each, kind).definitions for each in holders for kind in ("attributes", "properties")]

    def stored(self, live: LiveNode, subject: Subject, findings: Findings) -> dict[str, Value]:
        """What the plan itself says of a node of this level, or of its capability or relationship."""
        key: str | int | None = live.name
        steps: tuple[str, ...] = ()
        if isinstance(subject, CapabilityAt):
            name = subject.capability.name
            stored, steps = live.record.capabilities.get(name, {}).get("attributes"), ("capabilities", name)
            owner = f"capability '{name}' of '{live.name}'"
        elif isinstance(subject, RelationshipAt):
            links = live.links.get(subject.assignment.definition.name, ()) if subject.assignment else ()
            if subject.number is None or subject.number >= len(links):
                return {}
            link = links[subject.number]
            stored, key, owner = link.record.attributes, link.position, f"the relationship for {link.label}"
        else:
            stored, owner = live.record.attributes, f"'{live.name}'"
        if not stored:
            return {}
        at = self._topology.faults.at(live.template.at, key, *steps, "attributes")
        return typed_state(stored, self._definitions(live, subject), self.evaluator, subject, owner, at, findings)

    @staticmethod
    def _namesakes(inner: Level, outer: LiveNode) -> list[ValueMapping]:
        """Before 1.3 there are no attribute mappings: an output gives the attribute of its name."""
        service = inner.service
        names = service.outputs.definitions if service.module.dialect.substitutes_unasked else ()
        return [ValueMapping((name,), name) for name in names if name in outer.template.attributes.definitions]

    def _map(self, state: dict[str, Value], inner: Level, mapping: ValueMapping, subject: Subject) -> None:
        """TOSCA 2.0 §15.3: an output of the substituting service gives an attribute of the substituted node."""
        *holder, name = mapping.path
        wanted: list[list[str | int | None]] = [[]]
        if isinstance(subject, CapabilityAt):
            wanted = [["CAPABILITY", subject.capability.name]]
        elif isinstance(subject, RelationshipAt) and subject.assignment:
            wanted = [["RELATIONSHIP", subject.assignment.definition.name, each] for each in (subject.number, "ALL")]
        if holder not in wanted:
            return
        wiring = self._topology.wiring(inner)
        if mapping.parameter is not None:
            value = wiring.evaluator.read(None, inner.service.outputs, mapping.parameter)
        else:
            nodes = wiring.instances(inner.service.nodes[mapping.inner[0]]) if mapping.inner else ()
            value = wiring.read(nodes[0], "get_attribute", *mapping.inner[1:]) if nodes else UNSET
        if "ALL" in holder and isinstance(subject, RelationshipAt) and isinstance(value, tuple):
            value = dict(enumerate(value)).get(subject.number or 0, UNSET)
        if value is not UNSET and value is not None:
            state[str(name)] = value


class _LiveEvaluator(Evaluator):
    """Has each value worked out in the service that it is written in."""

    wiring: LiveWiring

    def __init__(self, wiring: LiveWiring, level: Level) -> None:
        super().__init__(level.service, wiring, Findings(), level.analysis.context.modules)
        self._level = level

    def read(self, subject: Subject, values: Values, name: str) -> Value:
        if not values.computed and name in values.resolved:
            return values.resolved[name]
        live = self.wiring.find(
            subject.source if isinstance(subject, RelationshipAt) else subject if isinstance(subject, NodeAt) else None
        )
        if live is not None and live.real is not live and isinstance(subject, NodeAt):
            value = self.wiring.wiring_of(live.real).evaluator.read(live.real.at, values, name)
            is_wish = value is UNSET and values is live.real.template.properties
            return live.template.properties.get(name, UNSET) if is_wish else value
        if live is None or live.level is self._level:
            return super().read(subject, values, name)
        return self.wiring.wiring_of(live).evaluator.read(subject, values, name)
