"""Ties each instance of a plan to its template, and each relationship to its ends and its assignment."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from attrs import evolve

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.suggestions import JoinedNames
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt, RelationshipAt
from tosca_potentials.model.templates.entities import Assignment, Capability, NodeTemplate
from tosca_potentials.potentials.catalog import substitutes_of
from tosca_potentials.potentials.expansion import ExpandedOffer, expand_offer, mapped_relationships
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.attribution import Attribution
from tosca_potentials.topology.bound_records import End, Level, LiveLink, LiveNode
from tosca_potentials.topology.existing import Inventory
from tosca_potentials.topology.nesting import OUTERMOST, Nesting
from tosca_potentials.topology.plan_findings import Faults
from tosca_potentials.topology.plans import Instance, Plan, Relationship
from tosca_potentials.topology.wiring import LiveWiring
from tosca_potentials.values.data import Value, dependencies_of
from tosca_potentials.values.schemas import EMPTY_MAP


class BoundPlan:
    """What names nothing of the design is reported in `faults`, and left out.

    While a plan is judged, an attribute with no stored value is not known yet. Once it `is_deployed`, it is unset.
    """

    def __init__(self, graph: Graph, plan: Plan, is_deployed: bool = False) -> None:
        self.graph = graph
        self.plan = plan
        self.is_deployed = is_deployed
        self.faults = Faults(plan)
        self.value_findings = Findings()
        """What is wrong with the stored values that have been read."""
        self.attribution = Attribution()
        self.inventory = Inventory(graph.analysis.context.inventory or (), self.attribution)
        self.nodes: dict[str, LiveNode] = {}
        self.levels: list[Level] = []
        self.nesting = Nesting(plan, graph.offers)
        self._wirings: dict[Level, LiveWiring] = {}
        self._stand_ins: dict[tuple[NodeTemplate, NodeTemplate], NodeTemplate] = {}
        self._allocations: dict[Assignment, Mapping[str, Value]] = {}
        outermost = Level(graph.analysis)
        self.add_level(outermost, self.nesting.instances[OUTERMOST], self.nesting.relationships[OUTERMOST])
        self._add_inner_levels(outermost)

    def wiring(self, level: Level) -> LiveWiring:
        return self._wirings.get(level) or self._wirings.setdefault(level, LiveWiring(self, level))

    def evaluators(self) -> list[Evaluator]:
        """Those that have been used."""
        return [wiring.evaluator for wiring in self._wirings.values()]

    def existing(self, name: str) -> LiveNode | None:
        node = self.inventory.named(name)
        self.inventory.wire()
        return node

    def node_at(self, node: LiveNode, *steps: str) -> Span:
        return self.faults.at(node.template.at, node.name, *steps)

    def link_at(self, link: LiveLink, *steps: str) -> Span:
        design = link.assignment.at if link.assignment else link.source.template.at
        return design if link.position is None else self.faults.at(design, link.position, *steps)

    def allocation(self, link: LiveLink) -> Mapping[str, Value]:
        """What its assignment has it take."""
        assignment = link.assignment
        if assignment is None or not assignment.allocation:
            return EMPTY_MAP
        if assignment not in self._allocations:
            evaluator = link.source.level.analysis.matcher.new_evaluator()
            every = RelationshipAt(NodeAt(link.source.template), assignment.relationship, assignment)
            amounts = {name: evaluator.evaluate(amount, every) for name, amount in assignment.allocation.items()}
            self._allocations[assignment] = EMPTY_MAP if dependencies_of(amounts) else amounts
        if shared := self._allocations[assignment]:
            return shared
        evaluator, subject = self.wiring(link.source.level).evaluator, link.subject()
        return {name: evaluator.evaluate(amount, subject) for name, amount in assignment.allocation.items()}

    def inner_ends(self, link: LiveLink) -> list[End]:
        """Where the plan has it lead inside its substituted target, on each level from there inwards."""
        node = self.nodes.get(link.record.target) if link.target.inner else None
        inside = []
        while node is not None and node is not link.target:
            inside.append(node)
            node = node.level.owner
        ends, name = [], link.capability.name
        for each in reversed(inside) if node else ():
            mapping = each.level.expansion.mappings.capabilities.get(name) if each.level.expansion else None
            if mapping is None:
                break
            name = mapping[1].name
            ends.append(End(each, name))
        return ends

    def add_level(
        self, level: Level, instances: Iterable[Instance], relationships: Iterable[tuple[int, Relationship]]
    ) -> None:
        """The levels around it are there already."""
        self.levels.append(level)
        if level.owner is not None:
            level.owner.inner = level
        for record in instances:
            self._add_instance(level, record)
        for nodes in level.nodes.values():
            self._put_in_order(nodes)
        for node in level.all_nodes():
            if node.record.selected is not None:
                self._select(node, node.record.selected)
        for position, relationship in relationships:
            self._add_relationship(level, position, relationship)
        if level.owner is not None and level.expansion is not None:
            self._trace_origins(level, level.owner, level.expansion)
        attribute, is_potential = self.attribution.attribute, self.attribution.is_potential
        sources = self.nodes.values() if level.owner is None else level.all_nodes()
        for source in sources:
            for requirement, links in source.links.items():
                if requirement in source.template.requirements:
                    attribute(source.template.requirements[requirement], links, is_potential)
        if level.owner is None:
            self.inventory.add_all_sources()
        self.inventory.wire()

    def _add_instance(self, level: Level, record: Instance) -> None:
        name = record.template[len(level.template_prefix) :]
        template = level.service.nodes.get(name)
        if template is not None:
            node = self.nodes[record.name] = LiveNode(record, template, level)
            level.nodes.setdefault(template, []).append(node)
            return
        at = self.faults.at(level.service.module.document.syntax.at, record.name, "template")
        if level.owner is not None or name not in self.inventory.templates:
            message = f"'{record.name}' is of the template '{name}', which '{level.service.module.location.name}' lacks"
            if record.existing or ("/" in name and level.owner is None):
                message += " (its inventory is given with --inventory)"
            self.faults.unknown(
                "unknown-node", at, message, name, JoinedNames(level.service.nodes, self.inventory.templates)
            )
            return
        upper = self.inventory.stock(self.inventory.templates[name][0])[1]
        if upper is not None and record.index >= upper:
            message = f"'{record.name}' does not exist: the inventory has {counted(upper, 'instance')} of '{name}'"
            self.faults.add("instance-count", at, message)
        elif twin := self.inventory.nodes.get(f"{name}_{record.index}"):
            self.faults.add("invalid-plan", at, f"'{record.name}' has the same template and index as '{twin.name}'")
        else:
            self.nodes[record.name] = self.inventory.add(record)

    def _put_in_order(self, nodes: list[LiveNode]) -> None:
        nodes.sort(key=lambda node: node.record.index)
        for before, node in pairwise(nodes):
            if before.record.index == node.record.index:
                message = f"'{node.name}' has the same template and index as '{before.name}'"
                self.faults.add("invalid-plan", self.node_at(node, "index"), message)

    def _named(self, name: str, design: Span, key: str | int, role: str) -> LiveNode | None:
        node = self.nodes.get(name) or self.inventory.named(name)
        if node is None and name not in self.plan.instances:
            at = self.faults.at(design, key, role)
            self.faults.unknown("unknown-instance", at, f"there is no instance '{name}'", name, self.plan.instances)
        elif node is None and name in self.nesting.owners and role != "source":
            message = f"'{name}' is inside '{self.nesting.owners[name]}', and no mapping leads there from outside"
            self.faults.add("not-a-potential", self.faults.at(design, key, role), message)
        return node

    def _select(self, node: LiveNode, name: str) -> None:
        chosen = self._named(name, node.template.at, node.name, "selected")
        if chosen is None or chosen is node:
            return
        node.real = real = chosen.real
        pair = node.template, real.template
        if pair not in self._stand_ins:
            # Paths see the type and values of the selected node, under the name and index of the selecting one.
            needs = {**real.template.requirements, **node.template.requirements}
            self._stand_ins[pair] = evolve(real.template, name=node.template.name, requirements=needs)
        node.at = NodeAt(self._stand_ins[pair], node.record.index)

    def _add_relationship(self, level: Level, position: int, record: Relationship) -> None:
        nodes, design = self.nodes, level.service.module.document.syntax.at
        name, stated = record.target, None
        if name in self.nesting.owners:
            name, stated = self.nesting.lifted(record)
        source = nodes.get(record.source) or self._named(record.source, design, position, "source")
        target = nodes.get(name) or self._named(name, design, position, "target")
        if source is None or target is None:
            return
        definitions, offered = source.template.type.body.requirements, target.template.capabilities
        if record.requirement not in definitions:
            message = f"'{source.name}' has no requirement '{record.requirement}'"
            at = self.faults.at(source.template.at, position, "requirement")
            self.faults.unknown("unknown-requirement", at, message, record.requirement, definitions)
            return
        choices: Sequence[Capability]
        if stated is None and record.capability in offered:
            choices = (offered[record.capability],)
        elif (stated or [record.capability]) == [""]:
            choices = tuple(offered.values())
        else:
            choices = [offered[each] for each in stated or () if each in offered]
        if not choices:
            message = f"'{target.name}' has no capability '{record.capability}'"
            at = self.faults.at(target.template.at, position, "capability")
            self.faults.unknown("unknown-capability", at, message, record.capability, offered)
            return
        link = LiveLink(record, position, source, target, choices)
        if not isinstance(source.links, dict):
            source.links = {}
        source.links.setdefault(record.requirement, []).append(link)
        target.real.incoming.append(link)
        level.links.append(link)

    def _trace_origins(self, level: Level, owner: LiveNode, expansion: ExpandedOffer) -> None:
        for requirement, outer_links in owner.links.items():
            for outer, template, name in mapped_relationships(expansion.mappings, requirement, outer_links):
                for node in level.nodes.get(template, ()) if name else ():
                    copies = (each for each in node.links.get(name or "", ()) if each.target is outer.target)
                    if copy := next((each for each in copies if each.origin is None), None):
                        copy.origin = outer

    def _add_inner_levels(self, outermost: Level) -> None:
        nesting, waiting = self.nesting, deque([outermost])
        while waiting:
            for node in waiting.popleft().all_nodes():
                is_expanded = node.record.substitution is not None or node.name in nesting.instances
                if is_expanded and (expansion := self._expansion(node)):
                    level = Level(expansion.graph.analysis, node, expansion)
                    self.add_level(
                        level, nesting.instances.get(node.name, ()), nesting.relationships.get(node.name, ())
                    )
                    waiting.append(level)

    def _expansion(self, node: LiveNode) -> ExpandedOffer | None:
        file, at = node.record.substitution, self.node_at(node, "substitution")
        offer = self.nesting.offer(node.name)
        if offer is None:
            fitting = [
                each.offer.name for each in substitutes_of(node.level.analysis, node.template, self.graph.offers)
            ]
            message = f"'{node.name}' is expanded with '{file}', which is not in the catalog"
            if file is None:
                message = f"'{node.name}' has instances inside it, but no 'substitution' that names their file"
            note = f"{quoted_list(fitting)} may substitute it" if fitting else "a catalog is given with --catalog"
            self.faults.add("plan-mismatch", at, message, note)
            return None
        expansion = expand_offer(self.graph, offer, self.wiring(node.level).evaluator, node.at)
        for mistake in expansion.mistakes:
            self.faults.keep(mistake, [node.name])
        return None if expansion.mistakes else expansion
