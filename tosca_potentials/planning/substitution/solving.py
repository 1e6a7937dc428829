"""Puts one level to the search, with its share of the previous plan and of the exclusions, under its own names."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from functools import cache

from attrs import evolve

from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.bound_records import LiveNode
from tosca_potentials.topology.nesting import OUTERMOST, Nesting
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.scalars import Amount

Taken = Mapping[tuple[str, str, str | None], Amount]
"""What other levels use, by existing instance, capability, and property or None for its occurrences."""
Solve = Callable[[Graph, Plan | None, tuple[str, ...], Taken], Plan]


class LevelSolver:
    def __init__(self, solve: Solve, graph: Graph, previous: Plan | None, excluded: tuple[str, ...]) -> None:
        self._solve = solve
        self._graph = graph
        self._previous = previous
        self._nesting = Nesting(previous or Plan({}, ()), graph.offers)
        self._excluded = excluded
        self._plans: dict[Hashable, Plan] = {}
        self.loosened = cache(lambda graph: graph)

    def previous_offer(self, name: str) -> Offer | None:
        return self._nesting.offer(name) if self._previous and name in self._previous.instances else None

    def outermost(self, graph: Graph) -> Plan:
        return self._solve(graph, self._share_of_previous(OUTERMOST), self._excluded_in(graph, ""), {})

    def inside(self, owner: LiveNode, offer: Offer, graph: Graph, taken: Taken) -> Plan:
        """Instances that put the same question share the answer. What is taken counts only if the plan needs it."""
        previous = self._share_of_previous(owner.name) if self.previous_offer(owner.name) is offer else None
        excluded = self._excluded_in(graph, f"{owner.name}/")
        question = graph, excluded, previous and repr((previous.instances, previous.relationships))

        def answer(used: Taken) -> Plan:
            key = question, frozenset(used.items())
            if key not in self._plans:
                self._plans[key] = self._solve(graph, previous, excluded, used)
            return self._plans[key]

        alone = answer({})
        existing = {each.name for each in alone.instances.values() if each.existing}
        return answer(taken) if existing and any(name in existing for name, _, _ in taken) else alone

    def _excluded_in(self, graph: Graph, prefix: str) -> tuple[str, ...]:
        names = []
        for name in self._excluded:
            template = name.rpartition("_")[0]
            if name.startswith(prefix) and template[len(prefix) :] in graph.service.nodes:
                names.append(name[len(prefix) :])
            elif template in self._graph.nodes and self._graph.nodes[template].existing:
                names.append(name)
        return tuple(names)

    def _share_of_previous(self, owner: str) -> Plan | None:
        previous, nesting = self._previous, self._nesting
        if previous is None or not nesting.owners:
            return previous if owner == OUTERMOST else None
        prefix, template_prefix = (f"{owner}/", f"{previous.instances[owner].template}/") if owner else ("", "")
        offer = nesting.offer(owner) if owner else None
        mapped = {
            (node.name, name) for each in (offer.mappings.requirements if offer else ()) for node, name in each.targets
        }
        instances = {}
        for each in nesting.instances.get(owner, ()):
            name, template = each.name.removeprefix(prefix), each.template.removeprefix(template_prefix)
            selected = None if (template, None) in mapped else each.selected
            instances[name] = evolve(each, name=name, template=template, selected=selected, substitution=None)
        used = [each.selected for each in instances.values()]
        relationships = []
        for _, link in nesting.relationships.get(owner, ()):
            target, capabilities = nesting.lifted(link)
            source = link.source.removeprefix(prefix)
            is_within = nesting.owners.get(target, OUTERMOST) == owner
            is_handed_down = source in instances and (instances[source].template, link.requirement) in mapped
            if is_within or not is_handed_down:
                used.append(None if is_within else target)
                target = target.removeprefix(prefix)
                relationships.append(evolve(link, source=source, target=target, capability=capabilities[0]))
        instances |= {
            name: previous.instances[name] for name in used if name is not None and name in previous.instances
        }
        return evolve(previous, instances=instances, relationships=tuple(relationships), at=None)
