"""Finds the rules that cover a variant, and the variants that a rule covers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.planning.compile.context import Compilation
from tosca_potentials.planning.compile.variants import Form, PlannedService, PlannedTemplate, Variant
from tosca_potentials.policies.rules import Rule
from tosca_potentials.policies.selectors import Selector, TemplateIndex
from tosca_potentials.potentials.analysis import Analysis

RuleType = TypeVar("RuleType", bound=Rule)


def path_within(service: PlannedService, variant: Variant) -> str | None:
    """Returns the nesting path of a variant as the rules of a service see it, or None if they cannot see it."""
    if service.owner is None or variant.form is Form.EXISTING:
        return variant.service.path
    if variant.service is service or any(owner.service is service for owner in variant.service.owners()):
        return variant.service.path.removeprefix(service.path)
    return None


def covers(selector: Selector, service: PlannedService, variant: Variant) -> bool:
    """Whether a selector in a rule of a service covers a variant. A node type covers no instance that selects."""
    path = path_within(service, variant)
    if path is None:
        return False
    if variant.form is Form.SELECTED and not selector.everything:
        return selector.names(variant.template, path)
    return selector.covers(variant.template, path)


class RuleFinder(Generic[RuleType]):
    """Finds the rules of one class that have a variant as a member. It can be asked while variants are being made."""

    def __init__(self, compilation: Compilation, rule_class: type[RuleType]) -> None:
        self._compilation = compilation
        self._rule_class = rule_class
        self._by_template: dict[Analysis, dict[NodeTemplate, list[RuleType]]] = {}
        self._general: dict[Analysis, list[RuleType]] = {}
        self._are_inner_rules = any(offer.analysis.rules.of_type(rule_class) for offer in compilation.graph.offers)

    def rules_for(self, variant: Variant) -> Iterator[tuple[PlannedService, RuleType]]:
        """Yields each rule with the service that it is seen from."""
        services = [self._compilation.outermost]
        if self._are_inner_rules and variant.service.owner is not None:
            services += [variant.service, *(owner.service for owner in variant.service.owners())][:-1]
        for service in services:
            analysis = service.analysis
            if analysis not in self._general:
                self._index(service)
            for rule in self._by_template[analysis].get(variant.template, ()):
                yield service, rule
            for rule in self._general[analysis]:
                if covers(rule.members, service, variant):
                    yield service, rule

    def _index(self, service: PlannedService) -> None:
        files = [service, *self._compilation.inventory] if service.owner is None else [service]
        by_template = self._by_template[service.analysis] = {}
        general = self._general[service.analysis] = []
        for rule in (rule for file in files for rule in file.analysis.rules.of_type(self._rule_class)):
            if rule.members.is_local:
                for template in rule.members.templates:
                    by_template.setdefault(template, []).append(rule)
            else:
                general.append(rule)


class VariantFinder:
    """Lists the variants that the selectors of one service's rules cover, once all variants are made."""

    def __init__(self, compilation: Compilation, service: PlannedService) -> None:
        self._compilation = compilation
        self._service = service
        self._index: TemplateIndex[PlannedTemplate] = TemplateIndex()
        self._has_inventory = False
        inside = compilation.services if service.owner is None else _services_inside(service)
        for inner in inside:
            self._add(inner.templates.values(), inner.path.removeprefix(service.path))

    def covered(self, selector: Selector) -> list[Variant]:
        if not self._has_inventory and (not selector.is_local or any(node.existing for node in selector.templates)):
            self._has_inventory = True
            for file in self._compilation.inventory:
                self._add(file.templates.values(), "")
        variants = [variant for planned in self._index.covered(selector) for variant in planned.variants]
        if selector.types:
            return [
                variant
                for variant in variants
                if variant.form is not Form.SELECTED or covers(selector, self._service, variant)
            ]
        return variants

    def _add(self, templates: Iterable[PlannedTemplate], path: str) -> None:
        for planned in templates:
            self._index.add(planned, planned.template, path)


def _services_inside(service: PlannedService) -> list[PlannedService]:
    """Returns a service and all those within it."""
    services = [service]
    for outer in services:
        services += [
            variant.inner for planned in outer.templates.values() for variant in planned.variants if variant.inner
        ]
    return services


def with_inner_variants(variants: Iterable[Variant]) -> list[Variant]:
    """Returns variants together with all that are inside the substituted ones."""
    found = dict.fromkeys(variants)
    for inner in [variant.inner for variant in found if variant.inner]:
        for service in _services_inside(inner):
            found.update(
                dict.fromkeys(variant for planned in service.templates.values() for variant in planned.variants)
            )
    return list(found)
