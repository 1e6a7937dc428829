"""The ways in which one instance of a template can come about: by its directives, and with which offers."""

from __future__ import annotations

from collections.abc import Sequence

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.wording import cycle_text, quoted_list
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.values import report_unknown, waits_for
from tosca_potentials.planning.compile.variants import Form, PlannedService, PlannedTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import (
    Offer,
    Substitute,
    substitutable_templates,
    substitutes_of,
    substitution_clauses,
    why_abstract,
)
from tosca_potentials.potentials.conditions import passes_filter
from tosca_potentials.potentials.expansion import ExpandedOffer, expand_offer
from tosca_potentials.values.data import DependencyKind, Value, dependencies_of

_DIRECTIVES = ("select", "substitute", "create")
_FROM_THE_PLAN = (DependencyKind.CHOICE, DependencyKind.SELECTION)


@frozen
class FormOption:
    """One form that an instance may have."""

    form: Form
    fallback: int = 0
    """The position of its directive."""
    offer: Offer | None = None
    offer_position: int = 0
    expansion: ExpandedOffer | None = None


_CREATED = (FormOption(Form.CREATED),)


class FormFinder:
    """Lists the forms that an instance may have, and expands the offers that fit it."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self._offers = compilation.graph.offers
        self._findings = compilation.values.findings
        self._substitutable: dict[Analysis, set[NodeTemplate]] = {}
        self._substitutes: dict[NodeTemplate, Sequence[Substitute]] = {}
        self._used_offers: set[Offer] = set()

    def substitutes(self, planned: PlannedTemplate) -> Sequence[Substitute]:
        """Returns the offers that fit some instance of a template, or may do so."""
        analysis, template = planned.service.analysis, planned.template
        if not self._offers:
            return ()
        if analysis not in self._substitutable:
            self._substitutable[analysis] = substitutable_templates(analysis.service, self._offers)
        if template not in self._substitutable[analysis]:
            return ()
        if template not in self._substitutes:
            self._substitutes[template] = substitutes_of(analysis, template, self._offers)
        return self._substitutes[template]

    def options(self, planned: PlannedTemplate, index: int | None) -> Sequence[FormOption]:
        """Returns the forms of the instance with an index, or of any instance of a template that no offer fits."""
        template, service = planned.template, planned.service
        if not template.directives and not self._offers:
            return _CREATED
        if service.expansion is not None and template in service.expansion.mappings.selected_templates:
            if _may_lack_a_target(service):
                return [FormOption(Form.SELECTED), FormOption(Form.UNSELECTED)]
            return [FormOption(Form.SELECTED)]
        directives = list(dict.fromkeys(word for word in template.directives if word in _DIRECTIVES))
        if not directives and self.substitutes(planned):
            directives = ["substitute"]
        options: list[FormOption] = []
        for position, directive in enumerate(directives):
            if directive == "create":
                options.append(FormOption(Form.CREATED, position))
            elif directive == "substitute":
                options += self._substitutions(planned, index, position)
            elif template in service.analysis.selections:
                options.append(FormOption(Form.SELECTED, position))
        if options or not directives:
            return options or _CREATED
        if "substitute" not in directives:
            return [FormOption(Form.UNSELECTED)]
        if self._offers and (service.owner is not None or self.substitutes(planned)):
            self._warn_of_abstract(planned, index)
        return [FormOption(Form.ABSTRACT, directives.index("substitute"))]

    def _substitutions(self, planned: PlannedTemplate, index: int | None, fallback: int) -> list[FormOption]:
        compilation, analysis = self._compilation, planned.service.analysis
        evaluator, filter_evaluator, node = self._evaluators(planned, index)
        options = []
        for position, substitute in enumerate(self.substitutes(planned)):
            offer = substitute.offer
            if substitute.dependencies:
                fits = passes_filter(filter_evaluator, substitution_clauses(offer.mappings), node)
                if fits is False:
                    continue
                if waits_for(dependencies_of(fits), DependencyKind.INPUT):
                    self._report_missing_input(planned, fits)
                    return []
                if waits_for(dependencies_of(fits), *_FROM_THE_PLAN) and not compilation.request.settles_offers:
                    return self._unsettled(fallback)
            expansion = expand_offer(compilation.graph, offer, evaluator, node)
            if _needs_the_plan(expansion.graph.analysis) and evaluator is compilation.values.evaluator(analysis):
                return self._unsettled(fallback)
            if not expansion.mistakes:
                options.append(FormOption(Form.SUBSTITUTED, fallback, offer, position, expansion))
        return self._without_cycles(planned, options)

    def _unsettled(self, fallback: int) -> list[FormOption]:
        self._compilation.has_unsettled_offers = True
        return [FormOption(Form.CREATED, fallback)]

    def _evaluators(self, planned: PlannedTemplate, index: int | None) -> tuple[Evaluator, Evaluator, NodeAt]:
        """Returns evaluators for values and for filters, and the instance. They read the previous plan if that is asked."""
        compilation, analysis = self._compilation, planned.service.analysis
        if compilation.request.settles_offers and index is not None:
            bound = compilation.history.bound
            if instance := bound.instances.get(compilation.history.name(planned.stem, index)):
                evaluator = bound.evaluator(instance.service)
                return evaluator, evaluator, instance.at
        return (
            compilation.values.evaluator(analysis),
            analysis.matcher.filter_evaluator(),
            NodeAt(compilation.values.as_created(planned.template), index),
        )

    def _without_cycles(self, planned: PlannedTemplate, options: list[FormOption]) -> list[FormOption]:
        """Drops the offers that the instance is already inside. It is a mistake if that leaves none."""
        if self._used_offers.isdisjoint(option.offer for option in options):
            self._used_offers.update(option.offer for option in options if option.offer)
            return options
        around = [owner.offer for owner in planned.service.owners() if owner.offer][::-1]
        others = [option for option in options if option.offer not in around]
        if not others and "create" not in planned.template.directives:
            first = options[0].offer
            assert first is not None
            names = [offer.name for offer in around[around.index(first) :]]
            self._findings.add(
                "cycle", planned.template.at, f"these offers substitute each other without end: {cycle_text(names)}"
            )
        self._used_offers.update(option.offer for option in others if option.offer)
        return others

    def _report_missing_input(self, planned: PlannedTemplate, fits: Value) -> None:
        offers = quoted_list(substitute.offer.name for substitute in self.substitutes(planned))
        label = f"which of {offers} substitutes '{planned.name}'"
        report_unknown(self._findings, label, planned.template.at, dependencies_of(fits))

    def _warn_of_abstract(self, planned: PlannedTemplate, index: int | None) -> None:
        evaluator, filter_evaluator, node = self._evaluators(planned, index)
        finding = why_abstract(filter_evaluator, node, self._offers)
        notes = [
            f"for '{substitute.offer.name}', {mistake.message}"
            for substitute in self.substitutes(planned)
            for mistake in expand_offer(self._compilation.graph, substitute.offer, evaluator, node).mistakes[:1]
        ]
        self._findings.keep(Finding(finding.code, finding.at, finding.message, (*finding.notes, *notes)))


def _needs_the_plan(inner: Analysis) -> bool:
    """Whether an offer has counts or rules that wait for a value which only a plan can tell."""
    waited = [
        dependency for rules in inner.service.counts.values() for rule in rules for dependency in rule.dependencies
    ]
    waited += (
        dependency
        for policy in inner.rules.waiting
        for dependency in dependencies_of(tuple(policy.properties.values()))
    )
    inputs = [value for value in inner.service.inputs.values() if waits_for(dependencies_of(value), *_FROM_THE_PLAN)]
    has_allocations = any(assignment.tests_values for assignment in inner.matcher.matches)
    return waits_for(waited, *_FROM_THE_PLAN) or (bool(inputs) and (has_allocations or bool(inner.rules.enforced)))


def _may_lack_a_target(service: PlannedService) -> bool:
    """Whether a relationship whose target is handed down to a service may be left out."""
    owner = service.owner
    if owner is None or service.expansion is None:
        return False
    names = {mapping.name for mapping in service.expansion.mappings.requirements}
    requirements = (requirement for name, requirement in owner.template.requirements.items() if name in names)
    assignments = (assignment for requirement in requirements for assignment in requirement.assignments)
    return any(not assignment.is_required for assignment in assignments) or _may_lack_a_target(owner.service)
