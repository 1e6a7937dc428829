"""Finds the mistakes in rules that show only with the whole design: its potentials, its inventory and its offers."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import cache, cached_property

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.types.definitions import Type
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.properties import ambiguity_of, declarations_of, read_property
from tosca_potentials.policies.reading import place_of
from tosca_potentials.policies.rules import Budget, Cost, DomainRule, Rule, Via
from tosca_potentials.policies.selectors import Selector, TemplateIndex, index_templates
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer, substitutes_of
from tosca_potentials.potentials.hosting_chains import HostingChains
from tosca_potentials.values.data import UNSET, Value, dependencies_of, describe
from tosca_potentials.values.narrowing import as_strings


def check_rules_in_design(analysis: Analysis, offers: Sequence[Offer], findings: Findings) -> None:
    """Checks the `property` of each rule of a service, its inventory and its offers, and the inner templates it names."""
    outermost = _RuleChecker(analysis, offers, findings)
    for file in analysis.with_inventory:
        for rule in file.rules.enforced:
            outermost.check(rule)
    for offer in offers:
        inner = _RuleChecker(offer.analysis, offers, findings, around=analysis)
        for rule in offer.analysis.rules.enforced:
            inner.check(rule)
    for name, at in analysis.rules.inner_names:
        known = list(_inner_names(analysis, offers, name))
        if name not in known:
            message = f"there is no node template or group '{name}' in what may substitute '{name.partition('/')[0]}'"
            findings.unknown("unknown-node", at, message, name, known)
    if analysis.rules.node_types:
        _check_types_have_templates(analysis, offers, findings)


def _check_types_have_templates(analysis: Analysis, offers: Sequence[Offer], findings: Findings) -> None:
    """Reports each node type that a policy lists, and that stands for nothing. It is an error if a namesake was meant."""
    services = [file.service for file in (*analysis.with_inventory, *(offer.analysis for offer in offers))]
    if any(service.broken for service in services):
        return
    used = dict.fromkeys(template.type for service in services for template in service.nodes.values())
    for listed, at in analysis.rules.node_types:
        if any(node_type.is_a(listed) for node_type in used):
            continue
        ancestors = (ancestor for node_type in used for ancestor in node_type.lineage())
        namesake = next((ancestor for ancestor in ancestors if ancestor.name == listed.name), None)
        if namesake is None or namesake.module is None:
            findings.add(
                "no-targets", at, f"no node template is of type '{listed.name}', so it stands for nothing here"
            )
        else:
            message = f"this '{listed.name}' is not the type of that name that the nodes have"
            findings.add("invalid-policy", at, message, f"import theirs, from '{namesake.module.document.source.name}'")


def _inner_names(analysis: Analysis, offers: Sequence[Offer], path: str, prefix: str = "") -> Iterator[str]:
    """Yields the names inside the templates that a path passes through. Where no offer is given, any path will do."""
    outer, slash, rest = path.partition("/")
    template = analysis.service.nodes.get(outer)
    if not slash or template is None:
        return
    substitutes = substitutes_of(analysis, template, offers)
    if not substitutes and "substitute" in template.directives:
        yield prefix + path
    for substitute in substitutes:
        inner = substitute.offer.analysis
        yield from (f"{prefix}{outer}/{name}" for name in inner.service.names)
        yield from _inner_names(inner, offers, rest, f"{prefix}{outer}/")


class _RuleChecker:
    """Checks rules against the templates of one service and of the inventory."""

    def __init__(
        self, analysis: Analysis, offers: Sequence[Offer], findings: Findings, around: Analysis | None = None
    ) -> None:
        """For an offer, `around` is the outermost service, from which it may get hosts and values."""
        self._analysis = analysis
        self._offers = offers
        self._findings = findings
        self._around = around
        self._chains = cache(self._new_chains)
        self._evaluator = cache(lambda matcher: matcher.new_evaluator())
        self._ambiguous = cache(self._find_ambiguous)
        self._is_declared_below: dict[Hashable, bool | None] = {}

    def check(self, rule: Rule) -> None:
        if "via" in rule.policy.properties:
            for name in as_strings(rule.policy.properties["via"]):
                self._check_some_type_has(rule, "via", "requirement", name, self._declared_requirements)
        if isinstance(rule, DomainRule) and rule.domain.property is not None and rule.scope is None:
            self._check_domain(rule, rule.domain.property)
        elif isinstance(rule, Cost | Budget) and rule.property is not None:
            self._check_amounts(rule, rule.property)
        elif isinstance(rule, Budget) and not isinstance(rule.max, int | float):
            message = f"'max' of policy '{rule.policy.name}' limits the cost, so it must be a number, not {describe(rule.max)}"
            self._findings.add("invalid-policy", place_of(rule.policy, "max"), message)

    @cached_property
    def _templates(self) -> list[NodeTemplate]:
        return [*self._analysis.service.nodes.values(), *self._analysis.matcher.inventory_nodes]

    @cached_property
    def _index(self) -> TemplateIndex[NodeTemplate]:
        return index_templates(self._templates)

    @cached_property
    def _substituted(self) -> set[NodeTemplate]:
        templates = self._analysis.service.nodes.values()
        return {template for template in templates if substitutes_of(self._analysis, template, self._offers)}

    def _new_chains(self, via: Via) -> HostingChains:
        return HostingChains(self._analysis.matcher, via, self._substituted)

    def _may_cover_more(self, selector: Selector) -> bool:
        """True if the selector may also cover templates that are not at hand."""
        return bool(selector.paths) or (not selector.is_local and bool(self._substituted))

    def _find_ambiguous(self, path: str) -> dict[NodeTemplate, str]:
        return {template: message for template in self._templates if (message := ambiguity_of(template, path))}

    def _check_domain(self, rule: DomainRule, path: str) -> None:
        members, via = self._index.covered(rule.members), rule.domain.via
        if ambiguous := self._ambiguous(path):
            for template in ambiguous.keys() & self._chains(via).reachable(members).keys():
                self._findings.add("ambiguous-lookup", place_of(rule.policy, "property"), ambiguous[template])
        answers = [self._is_declared_on_chain(member, via, path) for member in members]
        if any(answers):
            return
        if not members or None in answers or self._may_cover_more(rule.members):
            self._check_some_type_declares(rule, path)
        else:
            self._report_undeclared(rule, path, list(self._chains(via).reachable(members)))

    def _is_declared_on_chain(self, member: NodeTemplate, via: Via, path: str) -> bool | None:
        """Whether a member or a possible host declares a property. None if not, but the chain may go on outside the design."""
        chains = self._chains(via)
        if declarations_of(member, path):
            return True
        hosts = chains.hosts(member)
        key = hosts.target_sets, via, path
        if key not in self._is_declared_below:
            if any(declarations_of(host, path) for host in hosts.nodes):
                self._is_declared_below[key] = True
            else:
                below = chains.reachable(hosts.nodes)
                if any(declarations_of(host, path) for host in below):
                    self._is_declared_below[key] = True
                else:
                    self._is_declared_below[key] = None if any(self._is_open(host, via) for host in below) else False
        answer = self._is_declared_below[key]
        return None if answer is False and self._is_open(member, via) else answer

    def _is_open(self, template: NodeTemplate, via: Via) -> bool:
        """True if a template's host is not in the design, though it has or may have one."""
        hosts = self._chains(via).hosts(template)
        may_have_host = any(name in template.type.body.requirements for name in via or ("host",))
        return hosts.is_unknown or (may_have_host and not hosts.target_sets)

    def _check_amounts(self, rule: Cost | Budget, path: str) -> None:
        members = [member for member in self._index.covered(rule.members) if member.may_be_created]
        declaring = [member for member in members if declarations_of(member, path)]
        if not declaring:
            if members and not self._may_cover_more(rule.members):
                self._report_undeclared(rule, path, members)
                return
            if not self._check_some_type_declares(rule, path):
                return
        incomparable: list[tuple[NodeTemplate, Value]] = []
        for member in members:
            if message := ambiguity_of(member, path):
                self._findings.add("ambiguous-lookup", place_of(rule.policy, "property"), message)
            elif self._around is None and not member.may_be_selected:
                value = self._checked_amount(rule, member, path)
                if value is not UNSET and isinstance(rule, Budget) and amount_of(rule.max, value) is None:
                    incomparable.append((member, value))
        if incomparable and isinstance(rule, Budget):
            member, value = incomparable[0]
            found = f"the '{path}' of '{member.name}', {describe(value)}"
            message = f"policy '{rule.policy.name}' cannot compare its max, {describe(rule.max)}, with {found}"
            self._findings.add("invalid-policy", place_of(rule.policy, "max"), message)

    def _checked_amount(self, rule: Cost | Budget, member: NodeTemplate, path: str) -> Value:
        """Returns a member's value if it is a known amount, and else UNSET. Reports one that cannot be an amount."""
        value = read_property(self._evaluator(self._analysis.matcher.matcher_of(member)), NodeAt(member), path)
        if dependencies_of(value) or (value is UNSET and rule.members.everything):
            return UNSET
        amount, policy = amount_of(value), rule.policy
        if amount is None or amount < 0:
            needs = f"policy '{policy.name}' needs an amount of 0 or more for '{path}'"
            self._findings.add("invalid-policy", policy.at, f"{needs}, but '{member.name}' has {describe(value)}")
            return UNSET
        return value

    def _report_undeclared(self, rule: Rule, path: str, templates: list[NodeTemplate]) -> None:
        known: dict[str, None] = {}
        for template in {template.type: template for template in templates}.values():
            known.update(dict.fromkeys(template.properties.definitions))
            for capability in template.capabilities.values():
                names = capability.properties.definitions
                known.update(dict.fromkeys(f"{capability.name}.{name}" if "." in path else name for name in names))
        message = f"nothing that policy '{rule.policy.name}' could apply to has a property {describe(path)}"
        note = f"it could apply to {quoted_list(template.name for template in templates)}"
        self._findings.unknown("unknown-property", place_of(rule.policy, "property"), message, path, known, note)

    def _check_some_type_declares(self, rule: Rule, path: str) -> bool:
        """Whether any type has the property. If not, reports it as misspelt."""
        return "." in path or self._check_some_type_has(rule, "property", "property", path, self._declared_properties)

    def _check_some_type_has(self, rule: Rule, keyname: str, noun: str, name: str, declared: set[str]) -> bool:
        if name in declared or self._analysis.service.module.failed_import:
            return True
        message, at = f"no type has a {noun} {describe(name)}", place_of(rule.policy, keyname)
        self._findings.unknown(f"unknown-{noun}", at, message, name, sorted(declared))
        return False

    @cached_property
    def _visible_types(self) -> set[Type]:
        files = [
            self._around or self._analysis,
            *(self._analysis.context.inventory or ()),
            *(offer.analysis for offer in self._offers),
        ]
        kinds = ("node", "group", "capability")
        return {of_type for file in files for kind in kinds for of_type in file.service.module.visible_types(kind)}

    @cached_property
    def _declared_properties(self) -> set[str]:
        bodies = [of_type.body for of_type in self._visible_types]
        return {name for body in bodies for name in (*body.properties, *body.attributes)}

    @cached_property
    def _declared_requirements(self) -> set[str]:
        return {name for of_type in self._visible_types for name in of_type.body.requirements}
