"""Tries the topologies of a small design one by one, and has `check` judge each. It knows nothing of the planner."""

import random
from dataclasses import dataclass, field
from itertools import combinations, count, islice, permutations

from attrs import evolve

from tosca_potentials.checking import audit
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.potentials.catalog import substitutes_of
from tosca_potentials.potentials.expansion import expand_offer, mapped_relationships
from tosca_potentials.topology.plans import Instance, Plan, Relationship, Unplaced

BEYOND_THE_LEAST = 2
"""How many more instances than its least are tried, of a template that has no upper limit."""


@dataclass
class Trial:
    """The topologies that `check` has accepted, each with its objective."""

    valid: list
    is_complete: bool
    """All were tried. Otherwise they are a sample."""


def try_topologies(graph, most, previous=None, excluded=(), partial=False):
    """Tries all topologies, or a random sample of `most` if there are more."""

    def build(choose):
        try:
            return _Builder(graph, choose, previous, excluded, partial).build()
        except _DeadEnd:
            return None

    plans = list(islice(_all_results(build), 2 * most))
    is_complete = len(plans) < 2 * most
    if not is_complete:
        chance = random.Random(0)
        plans = [build(chance.choice) for _ in range(most)]
    audits = ((plan, audit(graph, plan, previous)) for plan in plans if plan is not None)
    return Trial([(plan, result.objective) for plan, result in audits if not result.findings.has_mistakes], is_complete)


def _all_results(function):
    """Yields what a function returns for each way to answer its calls of `choose`."""
    answers = []
    while True:
        sizes = []

        def choose(options, sizes=sizes):
            if len(sizes) == len(answers):
                answers.append(0)
            sizes.append(len(options))
            return options[answers[len(sizes) - 1]]

        yield function(choose)
        while answers and answers[-1] + 1 == sizes[len(answers) - 1]:
            answers.pop()
        if not answers:
            return
        answers[-1] += 1


class _DeadEnd(Exception):
    """The choices so far leave no option."""


@dataclass(eq=False)
class _Service:
    analysis: object
    owner: "_Node | None" = None
    mappings: object = None
    nodes: dict = field(default_factory=dict)


@dataclass(eq=False)
class _Node:
    record: Instance
    template: object
    analysis: object
    inner: _Service | None = None
    selected: "_Node | None" = None
    targets: dict = field(default_factory=dict)
    """By requirement, the nodes and capabilities that it leads to."""


class _Builder:
    """Makes one topology, and calls `choose` wherever there is a choice."""

    def __init__(self, graph, choose, previous, excluded, partial):
        self.graph, self.excluded, self.partial = graph, excluded, partial
        self.previous = previous.instances if previous else {}
        self.on_demand = graph.analysis.context.on_demand
        self._choose = choose
        self.services = [_Service(graph.analysis)]
        self.files = {file.service: file for file in graph.analysis.context.inventory or ()}
        self.existing, self.used, self.nodes = {}, [], []
        self.relationships, self.unplaced = [], []

    def choose(self, options):
        options = list(options)
        if not options:
            raise _DeadEnd
        return self._choose(options)

    def build(self):
        for service in self.services:
            for template in service.analysis.service.nodes.values():
                self.add_instances(service, template)
        for service in self.services:
            self.hand_down(service)
            for nodes in service.nodes.values():
                for node in nodes:
                    self.connect(service, node)
        for node in self.used:
            if self.is_stock(node):
                self.connect(None, node)
        records = [
            evolve(node.record, selected=node.selected.record.name) if node.selected else node.record
            for node in (*self.nodes, *self.used)
        ]
        return Plan(
            {record.name: record for record in records},
            tuple(self.relationships),
            on_demand=self.on_demand,
            excluded=tuple(self.excluded),
            unplaced=tuple(map(Unplaced, self.unplaced)),
        )

    def add_instances(self, service, template):
        owner = service.owner.record if service.owner else None
        stem = f"{owner.name}/{template.name}" if owner else template.name
        name = f"{owner.template}/{template.name}" if owner else template.name
        nodes = service.nodes[template] = []
        if name not in self.excluded and stem not in self.excluded:
            for index in self.choose_indexes(stem, service.analysis.instance_counts(self.on_demand).of(template)):
                nodes.append(_Node(self.record(f"{stem}_{index}", name, index), template, service.analysis))
                self.nodes.append(nodes[-1])
                self.choose_form(service, nodes[-1])

    def record(self, name, template, index, **fields):
        """An instance that stays keeps its stored attributes."""
        if before := self.previous.get(name):
            fields |= {"attributes": before.attributes}
        return Instance(name, template, index, **fields)

    def choose_indexes(self, stem, allowed):
        lower, upper = allowed.lower, allowed.lower + BEYOND_THE_LEAST if allowed.upper is None else allowed.upper
        if allowed.follows:
            lower = max(lower - len(self.excluded), 0)
        elif lower == upper:
            lower = upper = max(lower - sum(name.rpartition("_")[0] == stem for name in self.excluded), 0)
        number = self.choose(range(lower, upper + 1))
        free = list(islice((index for index in count() if f"{stem}_{index}" not in self.excluded), number))
        known = [record.index for name, record in self.previous.items() if name.rpartition("_")[0] == stem]
        known = [index for index in known if f"{stem}_{index}" not in self.excluded]
        indexes = list(self.choose(combinations(sorted({*free, *known}), number)))
        if self.partial and (number == lower or allowed.follows):
            for index in list(indexes):
                if self.choose([False, True]):
                    indexes.remove(index)
                    self.unplaced.append(f"{stem}_{index}")
        return indexes

    def choose_form(self, service, node):
        template = node.template
        if service.mappings and template in service.mappings.selected_templates:
            return
        forms = [None] if "create" in template.directives or "select" not in template.directives else []
        for candidate in service.analysis.selections.get(template, ()):
            forms += self.existing_nodes(candidate.node)
        forms += [substitute.offer for substitute in substitutes_of(service.analysis, template, self.graph.offers)]
        form = self.choose(forms or [None])
        if isinstance(form, _Node):
            node.selected = self.use(form)
        elif form is not None:
            subject = NodeAt(template, node.record.index)
            expansion = expand_offer(self.graph, form, service.analysis.matcher.new_evaluator(), subject)
            if expansion.mistakes:
                raise _DeadEnd
            node.record = evolve(node.record, substitution=form.name)
            node.inner = _Service(expansion.graph.analysis, node, expansion.mappings)
            self.services.append(node.inner)

    def existing_nodes(self, template):
        if template not in self.existing:
            allowed, file = InstanceCounts().of(template), self.files[template.service]
            number = allowed.lower + BEYOND_THE_LEAST if allowed.upper is None else allowed.upper
            records = (
                self.record(f"{template.name}_{index}", template.name, index, existing=True) for index in range(number)
            )
            self.existing[template] = [
                _Node(record, template, file) for record in records if record.name not in self.excluded
            ]
        return self.existing[template]

    def is_stock(self, node):
        return node.record.index >= InstanceCounts().of(node.template).lower

    def use(self, node):
        if node.template.existing and node not in self.used:
            self.used.append(node)
        return node

    def hand_down(self, service):
        if service.owner is None:
            return
        selections = dict.fromkeys(service.mappings.selected_templates, 0)
        for name, targets in service.owner.targets.items():
            for target, template, inner_name in mapped_relationships(service.mappings, name, targets):
                nodes = service.nodes[template]
                if inner_name is None:
                    for node in nodes[selections[template] :][:1]:
                        node.selected = target[0]
                    selections[template] += 1
                    continue
                for node in nodes:
                    if not node.selected:
                        self.link(node, inner_name, None, *target)

    def connect(self, service, node):
        if node.selected or not node.template.may_be_created:
            return
        for name, requirement in node.template.requirements.items():
            assignments = list(enumerate(requirement.assignments))
            for position, assignment in [self.choose(assignments)] if requirement.alternatives else assignments:
                match = node.analysis.matcher.matches[assignment]
                if not match.open:
                    targets = self.choose(self.target_lists(service, node, assignment, match))
                    for target in targets:
                        self.link(node, name, position, *target)
                    if isinstance(assignment.count, int):
                        node.targets.setdefault(name, []).extend([None] * (assignment.count - len(targets)))

    def target_lists(self, service, node, assignment, match):
        ends = [
            (other, target.capability)
            for target in (*match.targets, *match.conditional_targets)
            for other in (self.existing_nodes(target.node) if target.node.existing else service.nodes[target.node])
            if other is not node or assignment.target is node.template
        ]
        if isinstance(assignment.count, int):
            numbers = [assignment.count] if assignment.is_required else range(assignment.count + 1)
        else:
            numbers = range(len(ends) + 1)
        # The order of its targets matters only to an instance that hands them down.
        arrange = permutations if node.inner else combinations
        return [targets for number in numbers for targets in arrange(ends, number)]

    def link(self, source, requirement, position, target, capability):
        source.targets.setdefault(requirement, []).append((self.use(target), capability))
        while target.inner and capability.name in target.inner.mappings.capabilities:
            template, capability = target.inner.mappings.capabilities[capability.name]
            target = self.choose(target.inner.nodes[template])
        names = source.record.name, requirement, target.record.name, capability.name
        self.relationships.append(Relationship(*names, assignment=position))
