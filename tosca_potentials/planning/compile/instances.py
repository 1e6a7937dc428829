"""Makes the variants of every service, from the outside in, with the constraints on their numbers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice, pairwise

from attrs import evolve

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import CountRule, NodeTemplate, Policy
from tosca_potentials.model.templates.instance_counts import InstanceCount, InstanceCounts
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.decisive import indexed_values, told_apart_by_assignments
from tosca_potentials.planning.compile.forms import FormFinder, FormOption
from tosca_potentials.planning.compile.prices import PriceCompiler
from tosca_potentials.planning.compile.values import report_unknown
from tosca_potentials.planning.compile.variants import PlannedService, PlannedTemplate, Variant, index_sequence
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import least_size
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.constraints.at_most import AtMostConstraint
from tosca_potentials.solver.elements import Assumption, InstanceRange, Template
from tosca_potentials.solver.objective import Criterion
from tosca_potentials.solver.problem import MOST_INSTANCES
from tosca_potentials.topology.numbering import numbered_templates

TOO_MANY_INSTANCES = f"the plan would have over {MOST_INSTANCES:,} instances, which is the limit"


def _templates(variants: Iterable[Variant]) -> list[Template]:
    return [variant.solver_template for variant in variants]


def _whenever_present(service: PlannedService) -> list[Template] | None:
    """Returns the template whose instance brings an inner service into the plan, or None if every plan has the service."""
    return [service.owner.solver_template] if service.owner and not service.is_certain else None


class InstanceCompiler:
    """A template is one variant where that is enough. Otherwise each index has one for each form that it may have."""

    def __init__(self, compilation: Compilation, prices: PriceCompiler) -> None:
        self._compilation = compilation
        self._history = compilation.history
        self._prices = prices
        self._forms = FormFinder(compilation)
        self._counts: dict[Analysis, InstanceCounts] = {}
        self._told_apart: dict[Analysis, set[NodeTemplate]] = {}
        self._numbered: dict[Analysis, set[NodeTemplate]] = {}
        self._assumptions: dict[tuple[PlannedService, Policy], Assumption] = {}
        self._size = 0

    def compile(self) -> None:
        compilation = self._compilation
        for service in compilation.services:
            analysis = service.analysis
            if analysis not in self._counts:
                self._counts[analysis] = analysis.instance_counts(compilation.request.on_demand)
                self._told_apart[analysis] = told_apart_by_assignments(analysis)
            for template in analysis.service.nodes.values():
                service.templates[template] = self._plan(service, template)
            compilation.values.stop_at_mistakes()
            for planned in service.templates.values():
                self._add_variants(planned)
            if service.owner is not None and not service.is_certain:
                inner = _templates(variant for planned in service.templates.values() for variant in planned.variants)
                compilation.constraints.append(AtLeastConstraint([service.owner.solver_template], 1, inner))
            compilation.values.stop_at_mistakes()

    def _plan(self, service: PlannedService, template: NodeTemplate) -> PlannedTemplate:
        count = self._counts[service.analysis].of(template)
        if count.follows is not None and count.upper is not None and count.lower > count.upper:
            # The counts of the template that it follows contradict each other, and a conflict is to name those.
            count = evolve(count, lower=0, upper=count.lower)
        planned = PlannedTemplate(service, template, service.path + template.name, count)
        for rule in count.rules:
            if rule.dependencies:
                label = f"the number of instances of '{planned.name}'"
                report_unknown(self._compilation.values.findings, label, rule.at, rule.dependencies)
        self._size += count.lower
        if self._size > MOST_INSTANCES:
            at = count.rules[0].at if count.rules else template.at
            raise FindingError(
                "limit-exceeded", at, TOO_MANY_INSTANCES, f"'{planned.name}' has at least {count.lower:,}"
            )
        if self._compilation.request.excluded:
            planned.count = self._less_the_excluded(planned)
        return planned

    def _less_the_excluded(self, planned: PlannedTemplate) -> InstanceCount:
        """An excluded instance lowers a fixed count by one, also that of the templates which follow it."""
        count, analysis = planned.count, planned.service.analysis
        lost = 0
        followed: PlannedTemplate | None = planned
        while followed is not None:
            if self._history.is_excluded(followed.name, followed.stem):
                return InstanceCount(0, 0, follows=count.follows)
            lost = max(lost, len(self._history.excluded_indexes(followed.stem)))
            assignment = analysis.service.follows.get(followed.template)
            leader = assignment.target if assignment else None
            followed = None
            if isinstance(leader, NodeTemplate):
                followed = PlannedTemplate(planned.service, leader, planned.service.path + leader.name, count)
        if not lost or count.lower != count.upper:
            return count
        left = max(count.lower - lost, 0)
        rules = tuple(evolve(rule, lower=left, upper=left) for rule in count.rules[-1:])
        return evolve(count, lower=left, upper=left, rules=rules)

    def _is_numbered(self, planned: PlannedTemplate) -> bool:
        analysis = planned.service.analysis
        if analysis not in self._numbered:
            self._numbered[analysis] = numbered_templates(analysis)
        return planned.template in self._numbered[analysis]

    def _add_variants(self, planned: PlannedTemplate) -> None:
        compilation, count, template = self._compilation, planned.count, planned.template
        is_excluded = self._history.is_excluded(planned.name, planned.stem)
        previous = [] if is_excluded else sorted(self._history.previous_names(planned.stem))
        excluded = self._history.excluded_indexes(planned.stem)
        planned.is_scaled_in = count.upper is not None and len(previous) > count.upper
        if planned.is_scaled_in and count.follows is not None and not self._is_numbered(planned):
            previous = self._without_those_on_excluded(planned, previous)
        is_fixed = count.lower == count.upper and not compilation.request.is_partial
        differs = template in self._told_apart[planned.service.analysis] or compilation.decisive.tells_instances_apart(
            template
        )
        planned.differs_by_index = differs
        planned.is_numbered = differs or (bool(previous or not is_fixed) and self._is_numbered(planned))
        options = None if self._forms.substitutes(planned) else self._forms.options(planned, None)
        is_mapped = (
            planned.service.expansion is not None and template in planned.service.expansion.mappings.selected_templates
        )
        had_offers = any(self._history.previous_offer(planned.stem, index) for index in previous)
        if (
            differs
            or is_mapped
            or had_offers
            or options is None
            or len(options) > 1
            or (planned.is_numbered and previous and not is_fixed)
        ):
            self._add_single_instances(planned, previous, excluded)
            return
        if planned.is_numbered and previous:
            previous = sorted(set(previous).intersection(islice(index_sequence((), excluded), count.lower)))
        names = compilation.decisive.values | compilation.decisive.filter_words if previous else ()
        if any(self._history.stored_values(planned.stem, index, names) for index in previous):
            self._add_single_instances(planned, previous, excluded, rest=options[0])
            return
        running = self._history.running_indexes(planned.stem, previous) if compilation.request.is_partial else []
        if 0 < len(running) < min(len(previous), count.lower):
            self._add_running_apart(planned, options[0], running, previous, excluded)
            return
        pool = self._variant(planned, options[0], previous, excluded)
        self._limit_pool(planned, pool)

    def _without_those_on_excluded(self, planned: PlannedTemplate, previous: list[int]) -> list[int]:
        """Of too many instances that follow another template, those go first whose followed instance is excluded."""
        kept = list(previous)
        for index in reversed(previous):
            if len(kept) != planned.count.upper and self._history.follows_excluded(planned.stem, index):
                kept.remove(index)
        return kept

    def _add_running_apart(
        self,
        planned: PlannedTemplate,
        option: FormOption,
        running: list[int],
        previous: list[int],
        excluded: frozenset[int],
    ) -> None:
        """Makes a variant for the instances that still run, which a partial plan keeps first, and one for the others."""
        count, compilation = planned.count, self._compilation
        stranded = sorted(set(previous).difference(running))
        kept = self._variant(planned, option, running, excluded.union(stranded))
        others = self._variant(planned, option, stranded, excluded.union(running))
        assumption = self._assumption(planned, count.rules[-1]) if count.rules else None
        most_others = None if count.upper is None else count.upper - len(running)
        compilation.ranges.append(InstanceRange(kept.solver_template, 0, len(running)))
        compilation.ranges.append(InstanceRange(others.solver_template, 0, most_others, assumption))
        self._require(planned, [kept, others], count.lower, assumption)

    def _variant(
        self, planned: PlannedTemplate, option: FormOption, indexes: Sequence[int], skipped: frozenset[int] | None
    ) -> Variant:
        compilation = self._compilation
        variant = Variant(planned, option.form, indexes, skipped, offer=option.offer)
        if skipped is None and self._history.previous is not None:
            names = compilation.decisive.values | compilation.decisive.filter_words
            variant.stored = self._history.stored_values(planned.stem, indexes[0], names)
        self._prices.register(variant, option.fallback, option.offer_position)
        if len(compilation.variants) > MOST_INSTANCES:
            raise FindingError("limit-exceeded", planned.template.at, TOO_MANY_INSTANCES)
        if option.expansion is not None:
            name = self._history.name(planned.stem, indexes[0])
            variant.inner = PlannedService(
                option.expansion.graph.analysis, variant, option.expansion, name, is_certain=False
            )
            compilation.services.append(variant.inner)
        return variant

    def _assumption(self, planned: PlannedTemplate, rule: CountRule) -> Assumption:
        if rule.policy is None:
            return Assumption("count", planned.name, rule.at)
        key = planned.service, rule.policy
        return self._assumptions.setdefault(key, Assumption("policy", rule.policy.name, rule.at))

    def _limit_pool(self, planned: PlannedTemplate, pool: Variant) -> None:
        """States the count of a template that is one variant, with an assumption for each statement of it."""
        count, template = planned.count, pool.solver_template
        self._compilation.ranges.append(InstanceRange(template, 0, None))
        statements: list[tuple[int, int | None, Assumption | None]]
        statements = [(rule.lower, rule.upper, self._assumption(planned, rule)) for rule in count.rules]
        if not count.rules or count.follows:
            statements = [(count.lower, count.upper, None)]
        is_plain = planned.service.is_certain and not self._compilation.request.is_partial
        for lower, upper, assumption in statements:
            self._compilation.ranges.append(InstanceRange(template, lower if is_plain else 0, upper, assumption))
        if not is_plain:
            self._require(planned, [pool], count.lower, max(statements, key=lambda statement: statement[0])[2])

    def _require(
        self, planned: PlannedTemplate, variants: Sequence[Variant], least: int, assumption: Assumption | None
    ) -> None:
        """Asks for so many instances of some variants, as long as their service is in the plan."""
        if not least:
            return
        request = self._compilation.request
        if not request.is_partial:
            self._insist_on(planned, variants, least, assumption)
            return
        running = {variant: self._history.running_indexes(planned.stem, variant.first_indexes) for variant in variants}
        keeping = [variant for variant in variants if running[variant]]
        running_indexes = set().union(*running.values())
        to_keep = min(least, len(running_indexes))
        if to_keep and request.keeps_running:
            self._insist_on(planned, keeping, to_keep, assumption)
        elif to_keep:
            stopped = min(self._history.stopped_with(planned.stem, index) for index in running_indexes)
            # Coming first, they are the first to be given a place.
            self._compilation.constraints.insert(0, self._wish_for(planned, keeping, to_keep, Criterion.LOST, stopped))
        # What is wished for a follower depends on its hosts, so `LinkRules.follow_host` states it.
        if planned.count.follows is None and (to_keep < least or not request.keeps_running):
            size = least_size(planned.service.analysis, planned.template, self._compilation.graph.offers)
            self._compilation.constraints.append(self._wish_for(planned, variants, least, Criterion.UNPLACED, size))

    def _wish_for(
        self, planned: PlannedTemplate, variants: Sequence[Variant], least: int, criterion: Criterion, units: int = 1
    ) -> AtLeastConstraint:
        """Returns the constraint that adds so many units to a criterion for each missing instance."""
        weight = self._compilation.objective.score(criterion, units)
        return AtLeastConstraint(_templates(variants), least, _whenever_present(planned.service), weight)

    def _insist_on(
        self, planned: PlannedTemplate, variants: Sequence[Variant], least: int, assumption: Assumption | None
    ) -> None:
        compilation, templates, whenever = self._compilation, _templates(variants), _whenever_present(planned.service)
        if whenever is None and len(variants) == 1:
            compilation.ranges.append(InstanceRange(templates[0], least, None, assumption))
            if variants[0].inner is not None:
                variants[0].inner.is_certain = True
                compilation.ranges.append(InstanceRange(templates[0], least, None))
        else:
            compilation.constraints.append(AtLeastConstraint(templates, least, whenever, assumption=assumption))

    def _add_single_instances(
        self,
        planned: PlannedTemplate,
        previous: Sequence[int],
        excluded: frozenset[int],
        rest: FormOption | None = None,
    ) -> None:
        """Makes variants for each index. With `rest`, that is done for the previous ones alone, and the others are one."""
        compilation, count = self._compilation, planned.count
        assumption = self._assumption(planned, count.rules[-1]) if count.rules else None
        indexes = previous if rest else self._indexes_to_try(planned, previous, excluded)
        by_index = [self._add_index(planned, index) for index in indexes]
        is_ordered = planned.is_numbered or len(previous) <= count.lower
        required = min(count.lower, len(indexes)) if is_ordered else 0
        for variants in by_index[:required]:
            self._require(planned, variants, 1, assumption)
        first_in_order = max(required, 1) if planned.is_numbered or not previous else max(len(previous), 1)
        for earlier, later in pairwise(by_index[first_in_order - 1 :]):
            compilation.constraints.append(AtLeastConstraint(_templates(earlier), 1, _templates(later)))
        fresh = by_index[len(previous)] if len(by_index) > len(previous) else []
        if rest is not None and (count.upper is None or count.upper > len(previous)):
            fresh = [self._variant(planned, rest, (), excluded.union(previous))]
            most = None if count.upper is None else count.upper - len(previous)
            compilation.ranges.append(InstanceRange(fresh[0].solver_template, 0, most))
            self._require(planned, fresh, count.lower - required if is_ordered else 0, assumption)
        if fresh and not planned.is_numbered and len(previous) > required:
            survivors = _templates(variant for variants in by_index[: len(previous)] for variant in variants)
            compilation.constraints.append(AtLeastConstraint(survivors, len(previous), _templates(fresh)))
        if not is_ordered:
            self._require(planned, planned.variants, count.lower, assumption)
        if count.upper is not None and len(indexes) > count.upper:
            weights = dict.fromkeys(_templates(planned.variants), 1)
            compilation.constraints.append(AtMostConstraint(weights, count.upper, assumption=assumption))
        if count.upper is not None and count.lower > count.upper:
            compilation.constraints.append(AtMostConstraint({}, -1, assumption=assumption))

    def _add_index(self, planned: PlannedTemplate, index: int) -> list[Variant]:
        variants = [self._variant(planned, option, (index,), None) for option in self._forms.options(planned, index)]
        self._compilation.ranges += [InstanceRange(template, 0, 1) for template in _templates(variants)]
        if len(variants) > 1:
            self._compilation.constraints.append(AtMostConstraint(dict.fromkeys(_templates(variants), 1), 1))
        return variants

    def _indexes_to_try(self, planned: PlannedTemplate, previous: Sequence[int], excluded: frozenset[int]) -> list[int]:
        """Returns all indexes that a template may have, or else those that it must have and some more."""
        count, request = planned.count, self._compilation.request
        highest = previous[-1] + 1 if previous and planned.is_numbered else len(previous)
        wanted = max(count.lower, min(highest, len(previous) + request.spare_indexes)) + request.spare_indexes
        number = wanted if count.upper is None else min(wanted, count.upper)
        if not planned.is_numbered:
            number = max(number, len(previous))
        indexes = list(islice(index_sequence(() if planned.is_numbered else previous, excluded), number))
        for position in range(count.lower, len(indexes)):
            if not _has_values_at(planned, indexes[position]):
                return indexes[:position]
        if count.upper is None or count.upper > number:
            self._compilation.truncated.append(planned)
        return indexes


def _has_values_at(planned: PlannedTemplate, index: int) -> bool:
    """Returns false past the end of a list that gives each instance its value."""
    evaluator = planned.service.analysis.matcher.new_evaluator()
    for values, name in indexed_values(planned.template):
        evaluator.read(NodeAt(planned.template, index), values, name)
    return not evaluator.findings.has_mistakes
