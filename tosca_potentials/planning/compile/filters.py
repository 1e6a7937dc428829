"""Judges the filters that read what a plan decides: other relationships, selections, indexes and stored attributes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property

from attrs import evolve, frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.model.assigned_values import Values
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import CapabilityAt, NodeAt, RelationshipAt, Subject
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate
from tosca_potentials.planning.compile.appearances import Appearances, plain_form
from tosca_potentials.planning.compile.context import SELECTION, Compilation
from tosca_potentials.planning.compile.decisive import words_in
from tosca_potentials.planning.compile.mapped_attributes import known_mappings, mapped_attributes
from tosca_potentials.planning.compile.values import CannotPlan, StoredWiring, report_unknown, waits_for
from tosca_potentials.planning.compile.variants import Form, PlannedService, PlannedTemplate, Variant
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.solver.constraints.filters import (
    INSTANCES,
    FilterConstraint,
    FilterVerdict,
    LinkFilter,
    LinkReader,
    Question,
)
from tosca_potentials.solver.elements import Demand, Instance, Port, Template
from tosca_potentials.solver.state import Link
from tosca_potentials.values.data import DependencyKind, Value, dependencies_of


class _Undecided(Exception):
    """Stops an evaluation that reads something which is not decided yet."""

    def __init__(self, question: Question) -> None:
        super().__init__()
        self.question = question


@frozen
class _Fork:
    """The next thing that a filter reads: a requirement of the instance that it met at this position."""

    position: int
    requirement: str
    branches: _Branches


_Branches = dict[Hashable, "FilterVerdict | _Fork"]


class FilterCompiler:
    """Collects the filters that are judged while planning. Plain ones that say the same share their verdicts."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._filters = compilation.filters
        self._shared: dict[Hashable, _PlanFilter] = {}

    @cached_property
    def _appearances(self) -> Appearances:
        return Appearances(self._compilation)

    def add(self, demand: Demand, source: Variant, assignment: Assignment, number: int) -> None:
        """`number` is the index of the demand's first relationship."""
        form = plain_form(assignment.filters)
        if form is None:
            self._filters[demand] = _PlanFilter(self._compilation, source.service, assignment, number, _itself)
            return
        key = source.service, form
        if key not in self._shared:
            self._shared[key] = _PlanFilter(self._compilation, source.service, assignment, 0, self._appearances.of)
        self._filters[demand] = self._shared[key]

    def constraints(self) -> list[FilterConstraint]:
        """Returns the one constraint for all filters, if there are any."""
        if not self._filters:
            return []
        words = self._compilation.decisive.filter_words
        readable = frozenset(
            demand
            for demand, origin in self._compilation.demands.items()
            if demand.name in words
            or demand.name == SELECTION
            or ("HOST" in words and origin.assignment and origin.assignment.is_hosting)
        )
        return [FilterConstraint(self._filters, readable, self._appearances.of)]


def _read_through_mappings(compilation: Compilation, words: Collection[str]) -> Iterator[PlannedTemplate]:
    """Yields the templates of the offers that give one of the named attributes a value which the plan decides."""
    for service in compilation.services:
        if service.owner and any(dependencies_of(value) for _, value in known_mappings(service.owner, words)):
            yield from service.templates.values()


def _itself(subject: Template | Port | Demand) -> Hashable:
    return subject


@frozen
class OppositeFilter:
    """Passes the links that would certainly fail the filter of another demand."""

    demand: Demand
    link_filter: LinkFilter

    @property
    def named(self) -> Sequence[Template]:
        return self.link_filter.named

    def judge(self, link: Link, read: LinkReader) -> FilterVerdict | Question:
        verdict = self.link_filter.judge(Link(link.source, self.demand, link.target, link.port, link.penalty), read)
        if not isinstance(verdict, FilterVerdict):
            return verdict
        return FilterVerdict.PASSES if verdict is FilterVerdict.FAILS else FilterVerdict.FAILS


class _PlanFilter:
    """Remembers its verdicts in a decision tree over what it has read, so that each combination is evaluated once."""

    def __init__(
        self,
        compilation: Compilation,
        service: PlannedService,
        assignment: Assignment,
        number: int,
        appearance: Callable[[Template | Port | Demand], Hashable],
    ) -> None:
        self._compilation = compilation
        self._service = service
        self._number = number
        self._appearance = appearance
        self._tree: _Branches = {}
        nodes = service.analysis.service.nodes
        words = dict.fromkeys([*words_in(assignment.filters), *compilation.decisive.indirect_words])
        named = [service.templates[nodes[word]] for word in words if word in nodes]
        if not compilation.decisive.judged_filters.mapped_attributes.isdisjoint(words):
            named += _read_through_mappings(compilation, words)
        self.named: Sequence[Template] = [variant.solver_template for planned in named for variant in planned.variants]

    def judge(self, link: Link, read: LinkReader) -> FilterVerdict | Question:
        if self.named:
            return self._evaluate(link, read)
        met, branches = [link.source], self._tree
        answers: dict[Question, Sequence[Link]] = {}
        key: Hashable = self._appearance(link.source.template), self._meet(link, met)
        while True:
            step = branches.get(key)
            if step is None:
                found = self._evaluate(link, answers.get)
                step = found if isinstance(found, FilterVerdict) else _Fork(met.index(found[0]), found[1], {})
                branches[key] = step
            if not isinstance(step, _Fork):
                return step
            question = met[step.position], step.requirement
            links = read(question)
            if links is None:
                return question
            answers[question] = links
            branches = step.branches
            key = self._meet(links[0], met) if len(links) == 1 else tuple([self._meet(made, met) for made in links])

    def _meet(self, link: Link, met: list[Instance]) -> Hashable:
        """Returns what the filter can tell of a link: how it and its end appear, and whether it has met the target."""
        met.append(link.target)
        return self._appearance(link.demand), self._appearance(link.port), met.index(link.target)

    def _evaluate(self, link: Link, read: LinkReader) -> FilterVerdict | Question:
        assignment, view = self._compilation.demands[link.demand].assignment, _LinkView(self._compilation, read)
        assert assignment is not None
        try:
            subject = RelationshipAt(
                view.node(link.source), assignment.relationship, assignment, view.end(link), self._number
            )
            result = passes_filter(view.evaluator(self._service), assignment.filters, subject)
        except _Undecided as undecided:
            return undecided.question
        dependencies = dependencies_of(result)
        if waits_for(dependencies, DependencyKind.INPUT):
            findings = Findings()
            label = f"the filter of requirement '{link.demand.name}' of '{link.source.template.name}'"
            report_unknown(findings, label, assignment.at, dependencies)
            raise CannotPlan(findings)
        if dependencies:
            return FilterVerdict.CONDITIONAL
        return FilterVerdict.PASSES if result else FilterVerdict.FAILS


@frozen
class _Seen:
    """An instance as a path has reached it."""

    instance: Instance
    real: Variant
    """The variant whose values it has: that of the node which it has selected, or else its own."""


class _LinkView:
    """Shows the solver's instances and links to the evaluator, for one judgement."""

    def __init__(self, compilation: Compilation, read: LinkReader) -> None:
        self.compilation = compilation
        self._read = read
        self._nodes: dict[Instance, NodeAt] = {}
        self._evaluators: dict[PlannedService, Evaluator] = {}

    def evaluator(self, service: PlannedService) -> Evaluator:
        if service not in self._evaluators:
            self._evaluators[service] = _ServiceEvaluator(self, service)
        return self._evaluators[service]

    def links(self, instance: Instance, name: str) -> Sequence[Link]:
        if name not in self.compilation.variants[instance.template].needs:
            return ()
        links = self._read((instance, name))
        if links is None:
            raise _Undecided((instance, name))
        return links

    def instances(self, variant: Variant) -> Sequence[Link]:
        question = variant.solver_template.instance(0), INSTANCES
        answer = self._read(question)
        if answer is None:
            raise _Undecided(question)
        return answer

    def real(self, instance: Instance) -> Instance:
        while selection := self.links(instance, SELECTION):
            instance = selection[0].target
        return instance

    def node(self, instance: Instance) -> NodeAt:
        """An instance that has selected a node has that node's type and values, under its own name and index."""
        if instance not in self._nodes:
            variants, real = self.compilation.variants, self.real(instance)
            variant, template = variants[instance.template], self.compilation.values.template(variants[real.template])
            if real is not instance:
                template = evolve(template, name=variant.template.name)
            index = variant.indexes(instance.number + 1)[-1]
            self._nodes[instance] = NodeAt(template, index, _Seen(instance, variants[real.template]))
        return self._nodes[instance]

    def end(self, link: Link) -> CapabilityAt:
        """Returns where a path through a link ends: on a substituted instance of the source's own service, or inside one."""
        compilation = self.compilation
        end = compilation.end_of_path(link.port, compilation.variants[link.source.template].service)
        is_entered = end is not compilation.ports[link.port]
        target = end.variant.solver_template.instance(0) if is_entered else link.target
        assert end.capability is not None
        node = self.node(target)
        return CapabilityAt(node, node.template.capabilities.get(end.capability.name, end.capability))


class _ServiceWiring(StoredWiring):
    """Answers the paths that are written in one service from the solver's instances and links."""

    def __init__(self, view: _LinkView, service: PlannedService) -> None:
        super().__init__(service.analysis.matcher.filter_evaluator().wiring)
        self._view = view
        self._service = service

    def variant_of(self, node: NodeAt) -> Variant | None:
        return node.instance.real if isinstance(node.instance, _Seen) else None

    def _unstored_state(self, subject: Subject, variant: Variant | None) -> Mapping[str, Value] | None:
        state = super()._unstored_state(subject, variant)
        holder = subject.capability.name if isinstance(subject, CapabilityAt) else None
        names = self._view.compilation.decisive.filter_words
        mapped = mapped_attributes(variant, holder, names, self._view.evaluator) if variant else None
        return {**(state or {}), **mapped} if mapped else state

    def instances(self, template: NodeTemplate) -> Sequence[NodeAt] | None:
        planned = self._service.templates.get(template)
        if planned is None:
            return None
        instances = [link.target for variant in planned.variants for link in self._view.instances(variant)]
        nodes = [self._view.node(instance) for instance in instances]
        return sorted(nodes, key=lambda node: node.number or 0)

    def outgoing(self, node: NodeAt, requirement: str) -> Sequence[RelationshipAt] | None:
        if not isinstance(node.instance, _Seen):
            return super().outgoing(node, requirement)
        view, variant = self._view, node.instance.real
        if requirement in variant.open_requirements or variant.form is Form.UNSELECTED:
            return None
        relationships = []
        for number, link in enumerate(view.links(view.real(node.instance.instance), requirement)):
            assignment = view.compilation.demands[link.demand].assignment
            assert assignment is not None
            relationships.append(RelationshipAt(node, assignment.relationship, assignment, view.end(link), number))
        return relationships


class _ServiceEvaluator(Evaluator):
    """Has each value worked out in the service that states it."""

    def __init__(self, view: _LinkView, service: PlannedService) -> None:
        analysis = service.analysis
        super().__init__(analysis.service, _ServiceWiring(view, service), Findings(), analysis.context.modules)
        self._view = view
        self._planned_service = service

    def read(self, subject: Subject, values: Values, name: str) -> Value:
        if values.computed and isinstance(subject, NodeAt) and isinstance(subject.instance, _Seen):
            real, service = self._view.node(self._view.real(subject.instance.instance)), subject.instance.real.service
            if service is not self._planned_service or real is not subject:
                return self._view.evaluator(service).read(real, values, name)
        return super().read(subject, values, name)
