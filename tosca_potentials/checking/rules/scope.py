"""The instances that the rules of one service speak of."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from functools import cache, cached_property
from typing import TypeVar, cast

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.rules.chains import Chains
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.policies.rules import Rule, Via
from tosca_potentials.policies.selectors import Selector, TemplateIndex
from tosca_potentials.topology.bound_records import BoundInstance, BoundService, BoundTemplate

Answer = TypeVar("Answer")


def scopes_of(context: CheckContext) -> list[RuleScope]:
    """Returns a scope for each service, and each file of the inventory, that has policies."""
    topology = context.topology
    chains, index_of = cache(Chains), cache(_index_of)
    services = (*topology.services, *topology.inventory.services)
    return [
        RuleScope(context, service, chains, index_of)
        for service in services
        if service.analysis.rules.enforced or service.analysis.rules.waiting
    ]


def _index_of(*services: BoundService) -> TemplateIndex[BoundTemplate]:
    """Returns an index of the templates of these services and of all inside them, with their paths from there."""
    index: TemplateIndex[BoundTemplate] = TemplateIndex()
    waiting = [(service, "") for service in services]
    for service, path in waiting:
        for template, bound_template in service.templates.items():
            index.add(bound_template, template, path)
            inner_services = (instance.inner for instance in bound_template.instances if instance.inner is not None)
            waiting += ((inner, f"{path}{template.name}/") for inner in inner_services)
    return index


class RuleScope:
    """What the check of a rule needs. An offer's rules have one scope for each instance that it substitutes."""

    def __init__(
        self,
        context: CheckContext,
        service: BoundService,
        chains: Callable[[Via], Chains],
        index_of: Callable[..., TemplateIndex[BoundTemplate]],
    ) -> None:
        self.context = context
        self.service = service
        """The one that states the rules."""
        self.chains = chains
        self._index_of = index_of
        self._answers: dict[Hashable, object] = {}

    def remember(self, question: Hashable, work_out: Callable[[], Answer]) -> Answer:
        """Returns what `work_out` gives, which many rules may ask for. The question starts with a name for its kind."""
        if question not in self._answers:
            self._answers[question] = work_out()
        return cast("Answer", self._answers[question])

    def templates(self, selector: Selector) -> dict[BoundTemplate, bool]:
        """Returns the templates that a selector covers, each with whether it is named, and not only of a listed type."""
        topology = self.context.topology
        if selector.is_local:
            own, existing = self.service.templates, topology.inventory.templates
            return {own.get(template) or existing[template.name]: True for template in selector.templates}
        sees_all = selector.everything or self.service.is_inventory
        covered: dict[BoundTemplate, bool] = {}
        for index in (
            self._index_of(topology.outermost if sees_all else self.service),
            self._index_of(*topology.inventory.services),
        ):
            covered.update(dict.fromkeys(index.covered(selector), selector.everything))
            covered.update(dict.fromkeys(index.named(selector), True))
        return covered

    def members(self, selector: Selector) -> list[BoundInstance]:
        """Returns the instances that a selector covers. Of the existing ones, only those in use count."""
        return self._instances(selector, self.context.used_instances)

    def others(self, selector: Selector) -> list[BoundInstance]:
        """Returns the instances that a selector covers, with the existing ones that are there in any case."""
        return self._instances(selector, self.context.running_instances)

    def _instances(
        self, selector: Selector, instances_of: Callable[[BoundTemplate], list[BoundInstance]]
    ) -> list[BoundInstance]:
        """Returns the instances of what a selector covers. A type covers a selected node, and not also the selecting instance."""
        instances = []
        for bound_template, is_named in self.templates(selector).items():
            instances += [
                instance for instance in instances_of(bound_template) if is_named or not instance.has_selected
            ]
        return instances

    def identities(self, instance: BoundInstance) -> Iterator[BoundInstance]:
        """Yields what an instance counts as on a chain: itself, its selected node, and the instances that it is inside.

        Those that the rule itself is inside do not count.
        """
        itself_and_selected = [instance, instance.real] if instance.has_selected else [instance]
        for same in itself_and_selected:
            yield same
            for owner in same.service.owners():
                if owner in self._owners:
                    break
                yield owner

    @cached_property
    def _owners(self) -> set[BoundInstance]:
        return set(self.service.owners())

    def report(self, rule: Rule, instance: BoundInstance | None, problem: str, strict: bool = True) -> None:
        """Reports, at an instance or else at the policy, that a rule is broken. `problem` follows the policy's name."""
        findings, policy = self.context.findings, rule.policy
        code, message = "rule-broken" if strict else "soft-rule-broken", f"policy '{policy.name}' {problem}"
        if instance is None:
            findings.add(code, policy.at, message)
        else:
            findings.add(code, findings.at_instance(instance), message, f"the policy is at {where(policy.at)}")

    def report_unverified(self, rule: Rule, unknown: str) -> None:
        """Warns that a rule needs a value that is not known."""
        message = f"policy '{rule.policy.name}' is not checked in full, as {unknown} is not known"
        self.context.findings.add("unverified", rule.policy.at, message)
