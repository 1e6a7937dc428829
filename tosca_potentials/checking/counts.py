"""How many instances each template has."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.topology.binding import BoundPlan
from tosca_potentials.topology.bound_records import Level
from tosca_potentials.topology.existing import stated_range

_BINDINGS = ("tosca.relationships.network.BindsTo", "tosca.relationships.nfv.VirtualBindsTo", "simple/BindsTo")


def check_exclusions(topology: BoundPlan) -> None:
    for name in topology.plan.excluded:
        node = topology.nodes.get(name) or topology.inventory.nodes.get(name)
        if node is not None and (name in topology.nodes or any(link.position is not None for link in node.incoming)):
            message = f"'{name}' is excluded, but the plan uses it"
            topology.faults.add("instance-count", topology.node_at(node), message)
    excluded = set(topology.plan.excluded)
    for node in topology.nodes.values() if excluded else ():
        if node.record.selected in excluded:
            message = f"'{node.record.selected}' is excluded, but '{node.name}' selects it"
            topology.faults.add("instance-count", topology.node_at(node, "selected"), message)


def check_counts(topology: BoundPlan, level: Level) -> None:
    counts = _Counts(topology, level)
    for template in level.service.nodes.values():
        counts.check(template)


class _Counts:
    def __init__(self, topology: BoundPlan, level: Level) -> None:
        self._topology = topology
        self._level = level
        self._service = level.service
        inside = (
            name.removeprefix(level.prefix) for name in set(topology.plan.excluded) if name.startswith(level.prefix)
        )
        self._excluded = Counter(name.rpartition("_")[0] for name in inside)

    def check(self, template: NodeTemplate) -> None:
        stated = stated_range(self._service, template)
        if stated is None and template in self._leaders:
            self._check_follows(template, self._leaders[template])
            return
        if stated is None and self._topology.plan.on_demand and template in self._targets:
            return
        lower, upper = stated or (1, 1)
        excluded = self._excluded[template.name] if lower == upper else 0
        if excluded:
            lower = upper = max(0, lower - excluded)
        nodes, rules = self._level.nodes.get(template, []), self._service.counts.get(template, [])
        faults = self._topology.faults
        if waits := [wait.name for rule in rules for wait in rule.dependencies]:
            message = f"the count of '{template.name}' is not checked, as it depends on {quoted_list(waits)}"
            faults.add("unverified", rules[0].at, message)
        if len(nodes) >= lower and (upper is None or len(nodes) <= upper):
            return
        wanted = lower if lower == upper else f"at least {lower}" if len(nodes) < lower else f"at most {upper}"
        notes = [f"the count is stated at {where(rule.at)}" for rule in rules]
        notes += [f"that is with {excluded} excluded"] if excluded else []
        name = self._level.prefix + template.name
        message = f"'{name}' has {counted(len(nodes), 'instance')}, but must have {wanted}"
        faults.add("instance-count", self._topology.node_at(nodes[-1]) if nodes else template.at, message, *notes)

    @cached_property
    def _targets(self) -> set[NodeTemplate]:
        """The templates that some potential leads to."""
        matches = self._level.analysis.matcher.matches.values()
        sets = {each for match in matches if match.size for each in (match.targets, match.conditional_targets)}
        return {target.node for each in sets for target in each}

    @cached_property
    def _leaders(self) -> dict[NodeTemplate, Assignment]:
        """In 1.x, the templates that get an instance on each instance of their host, with the assignment that names it."""
        counts = self._service.counts
        scaled = [node for node, rules in counts.items() if rules[0].origin in ("scalable", "vdu_profile")]
        if not scaled or not self._service.module.dialect.follows_scaled_host:
            return {}
        guests: dict[object, list[tuple[NodeTemplate, Assignment]]] = {}
        for node in self._service.nodes.values():
            for need in node.requirements.values() if node not in counts else ():
                for assignment in filter(_is_host_or_binding, () if need.alternatives else need.assignments):
                    guests.setdefault(assignment.target, []).append((node, assignment))
        leaders: dict[NodeTemplate, Assignment] = {}
        while scaled:
            for node, assignment in guests.get(scaled.pop(), ()):
                if node not in leaders:
                    leaders[node] = assignment
                    scaled.append(node)
        return leaders

    def _check_follows(self, template: NodeTemplate, assignment: Assignment) -> None:
        leader, nodes = assignment.target, self._level.nodes.get(template, [])
        assert isinstance(leader, NodeTemplate)
        hosts = self._level.nodes.get(leader, [])
        load = Counter(link.target for node in nodes for link in node.links_of(assignment.definition.name))
        crowded = next((host for host in hosts if load[host] > 1), None)
        if crowded or not len(hosts) - self._excluded[template.name] <= len(nodes) <= len(hosts):
            found = f"{load[crowded]} on '{crowded.name}'" if crowded else f"{len(nodes)} for {len(hosts)}"
            message = f"'{template.name}' must have one instance on each instance of '{leader.name}', but has {found}"
            self._topology.faults.add(
                "instance-count", self._topology.node_at(nodes[-1]) if nodes else template.at, message
            )


def _is_host_or_binding(assignment: Assignment) -> bool:
    of_type = assignment.relationship.type
    is_binding = assignment.definition.name in ("binding", "virtual_binding")
    return assignment.is_hosting or is_binding or (of_type is not None and of_type.is_standard(*_BINDINGS))
