"""The existing instances, made as they are named, and the relationships that the inventory gives them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Service
from tosca_potentials.planning.reading.old_attribution import Attribution
from tosca_potentials.planning.reading.old_bound_records import Level, LiveLink, LiveNode
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.pools import Target, TargetSet
from tosca_potentials.topology.plans import Instance, Relationship


def stated_range(service: Service, template: NodeTemplate) -> tuple[int, int | None] | None:
    """Where all that is stated of its count holds. None if nothing is."""
    rules = service.counts.get(template)
    if not rules:
        return None
    uppers = [rule.upper for rule in rules if rule.upper is not None]
    return max(rule.lower for rule in rules), min(uppers, default=None)


class Inventory:
    def __init__(self, analyses: Sequence[Analysis], attribution: Attribution) -> None:
        self.levels = [Level(each) for each in analyses]
        self.templates = {node.name: (node, level) for level in self.levels for node in level.service.nodes.values()}
        self.nodes: dict[str, LiveNode] = {}
        self._attribution = attribution
        self._unwired: list[LiveNode] = []
        self._ends: dict[TargetSet, list[tuple[Target, int]]] = {}
        self._dealt: Counter[TargetSet] = Counter()

    def stock(self, template: NodeTemplate) -> tuple[int, int | None]:
        """How many there are for certain, and at most."""
        return stated_range(self.templates[template.name][1].service, template) or (1, 1)

    def add(self, record: Instance) -> LiveNode:
        template, level = self.templates[record.template]
        node = self.nodes[f"{record.template}_{record.index}"] = LiveNode(record, template, level)
        level.nodes.setdefault(template, []).append(node)
        if template.requirements:
            self._unwired.append(node)
        return node

    def named(self, name: str) -> LiveNode | None:
        """A plan need not list the existing instances that it uses."""
        template, _, index = name.rpartition("_")
        if name in self.nodes or template not in self.templates or not (index.isdecimal() and len(index) < 18):
            return self.nodes.get(name)
        upper = self.stock(self.templates[template][0])[1]
        if name != f"{template}_{int(index)}" or (upper is not None and int(index) >= upper):
            return None
        return self.add(Instance(name, template, int(index), existing=True))

    def add_all_sources(self) -> None:
        """They use capacity whether or not the plan has anything to do with them."""
        for name, (template, _) in self.templates.items():
            for index in range(self.stock(template)[0] if template.requirements else 0):
                self.named(f"{name}_{index}")

    def wire(self) -> None:
        """Makes the relationships of new instances, where the plan does not state them."""
        while self._unwired:
            nodes, self._unwired = self._unwired, []
            for node in sorted(nodes, key=lambda each: (each.template.position, each.record.index)):
                matches = node.level.analysis.matcher.matches
                for name, need in node.template.requirements.items():
                    possible = [each for each in need.assignments if matches[each].size]
                    if possible and name not in node.links:
                        node.links = {**node.links, name: []}
                        for assignment in possible[:1] if need.alternatives else possible:
                            self._link(node, assignment, node.links[name])

    def _link(self, node: LiveNode, assignment: Assignment, links: list[LiveLink]) -> None:
        for target, end in self._targets(node, assignment, len(links)):
            record = Relationship(node.name, assignment.definition.name, target.name, end.capability.name)
            link = LiveLink(record, None, node, target, (end.capability,))
            link.assignment, link.number = assignment, len(links)
            links.append(link)
            target.incoming.append(link)

    def _targets(self, node: LiveNode, assignment: Assignment, first_number: int) -> Iterator[tuple[LiveNode, Target]]:
        """Where the inventory leaves a choice, its sources are spread evenly."""
        match = node.level.analysis.matcher.matches[assignment]
        targets = match.targets or match.conditional_targets
        if targets not in self._ends:
            self._ends[targets] = [(each, index) for each in targets for index in range(self.stock(each.node)[0] or 1)]
        ends = self._ends[targets]
        for number in range(min(self._attribution.count(node, assignment) or 0, len(ends))):
            wanted = self._attribution.target_index(node, assignment, first_number + number)
            for _ in ends:
                end, index = ends[self._dealt[targets] % len(ends)]
                self._dealt[targets] += 1
                target = self.named(f"{end.node.name}_{index if wanted is None else wanted}")
                if target is not None and target is not node:
                    yield target, end
                    break
