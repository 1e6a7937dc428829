"""Finds, without a solver, strict placement rules that cannot hold whatever the capacities are.

What it finds is certain, but it does not find all. `Beside` is left to the planner.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice

from attrs import frozen

from tosca_potentials.algorithms.hall_violator import hall_violator
from tosca_potentials.algorithms.union_find import UnionFind
from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import Assignment, NodeTemplate, Policy
from tosca_potentials.model.templates.instance_counts import InstanceCounts
from tosca_potentials.policies.rules import Avoid, Colocate, DomainKind, DomainRule, Separate
from tosca_potentials.policies.selectors import Selector
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.catalog import Offer
from tosca_potentials.potentials.matcher import Match, Matcher
from tosca_potentials.potentials.possible_domains import ANY_DOMAIN, Domain, DomainSet, PossibleDomains
from tosca_potentials.potentials.ruled_out import StrictRules
from tosca_potentials.values.data import describe

_UNLIMITED = 2**128
"""Stands for the number of instances of a template with no upper bound."""
_MOST_POTENTIALS_TESTED = 300_000
"""Beyond this, requirements whose potentials are all ruled out are left to the planner."""
_MOST_TEMPLATES_IN_NOTES = 4
_MOST_POLICIES_IN_NOTES = 8


@frozen
class Contradiction:
    """Policies that no plan can keep together, and the error that says so."""

    policies: tuple[Policy, ...]
    """In file order."""
    finding: Finding


def find_contradictions(analysis: Analysis, offers: Sequence[Offer] = ()) -> list[Contradiction]:
    """Returns the contradictions among the rules of a service and the reservations of its inventory.

    It goes by the design alone. A plan that excludes instances, or stores attributes, may escape one.
    """
    strict_rules, counts = StrictRules(analysis, offers), analysis.instance_counts()
    if ruled_out := list(_ruled_out_requirements(analysis, strict_rules, counts)):
        return ruled_out
    # A rule with a scope asks nothing of a member whose chain lacks the property of that scope.
    rules = [
        rule for rule in analysis.rules.of_type(DomainRule) if rule.strict and not (rule.scope and rule.domain.property)
    ]
    by_policies: dict[tuple[Policy, ...], Contradiction] = {}
    for kind in dict.fromkeys(rule.domain for rule in rules):
        for contradiction in _DomainRuleChecker(analysis.matcher, strict_rules, counts, kind, rules).contradictions():
            by_policies.setdefault(contradiction.policies, contradiction)
    return list(by_policies.values())


def _ruled_out_requirements(analysis: Analysis, rules: StrictRules, counts: InstanceCounts) -> Iterator[Contradiction]:
    """Yields a contradiction for each required assignment whose potentials are all ruled out."""
    tests_left = _MOST_POTENTIALS_TESTED
    for source in analysis.service.nodes.values():
        if source.may_be_selected or counts.of(source).lower == 0:
            continue
        for choice in _required_choices(source):
            matches = [analysis.matcher.matches[assignment] for assignment in choice]
            if any(match.open for match in matches):
                continue
            policies: set[Policy] = set()
            for assignment, target in _potentials(source, matches, rules):
                tests_left -= 1
                policy = rules.ruled_out_by(source, assignment, target) if tests_left > 0 else None
                if policy is None:
                    break
                policies.add(policy)
            else:
                if policies:
                    yield _all_ruled_out(source, choice[0], policies)


def _required_choices(source: NodeTemplate) -> Iterator[Sequence[Assignment]]:
    """Yields the lists of assignments of which a plan must make at least one."""
    for requirement in source.requirements.values():
        required = [
            assignment
            for assignment in requirement.assignments
            if assignment.is_required and (isinstance(assignment.count, int) or assignment.to_every_target)
        ]
        if not requirement.alternatives:
            yield from ([assignment] for assignment in required)
        elif required:
            yield requirement.assignments


def _potentials(
    source: NodeTemplate, matches: list[Match], rules: StrictRules
) -> Iterator[tuple[Assignment, NodeTemplate]]:
    """Yields the targets of some matches. Those that the source is pinned to also come first, as they are likely allowed."""
    preferences = rules.preferences_by_member.get(source, ())
    for match in matches:
        preferred = (node for rule in preferences for listed, _ in rule.ranks for node in listed.templates)
        likely = (node for node in preferred if match.targets.count_on(node))
        every = (target.node for target in chain(match.targets, match.conditional_targets))
        for node in chain(likely, every):
            if node is not source or not match.excludes_self:
                yield match.assignment, node


def _all_ruled_out(source: NodeTemplate, assignment: Assignment, causes: Iterable[Policy]) -> Contradiction:
    policies = _in_file_order(causes)
    noun = "policy" if len(policies) == 1 else "the policies"
    message = (
        f"every potential of requirement '{assignment.definition.name}' of '{source.name}' is ruled out by "
        f"{noun} {quoted_list(policy.name for policy in policies)}"
    )
    return Contradiction(policies, Finding("contradictory-rules", assignment.at, message, _places(policies)))


class _Cluster:
    """Templates whose instances are all in one domain."""

    def __init__(self, templates: list[NodeTemplate]) -> None:
        self.templates = sorted(templates, key=lambda template: template.position)
        self.rules: list[DomainRule] = []
        """The rules that put them together. With none, they are together because they have only one host."""
        self.domains = ANY_DOMAIN
        """The domains that the rules leave to all of them."""


class _DomainRuleChecker:
    """Checks the rules about one kind of domain. Only instances that every plan has are counted."""

    def __init__(
        self,
        matcher: Matcher,
        strict_rules: StrictRules,
        counts: InstanceCounts,
        kind: DomainKind,
        rules: list[DomainRule],
    ) -> None:
        self._strict_rules = strict_rules
        self._counts = counts
        self._noun = kind.noun()
        self._rules = [rule for rule in rules if rule.domain == kind]
        on_one_machine = [rule for rule in rules if isinstance(rule, Colocate) and rule.domain == DomainKind(kind.via)]
        selectors = [rule.members for rule in (*self._rules, *on_one_machine)]
        selectors += [rule.others for rule in self._rules if isinstance(rule, Avoid)]
        members = chain.from_iterable(map(strict_rules.members, selectors))
        self._domains = PossibleDomains(matcher, strict_rules, kind, members)
        if not self._domains.is_machine and self._domains.follows_machine:
            self._rules += on_one_machine
        self._clusters: dict[NodeTemplate, _Cluster] = {}
        self._domain_counts: dict[frozenset[Domain], int] = {}

    def contradictions(self) -> Iterator[Contradiction]:
        self._find_clusters()
        for cluster in dict.fromkeys(self._clusters.values()):
            if cluster.rules and (contradiction := self._no_common_domain(cluster)):
                yield contradiction
        for rule in self._rules:
            contradiction = None
            if isinstance(rule, Separate):
                contradiction = self._together_but_separate(rule) or self._too_few_domains(rule)
            elif isinstance(rule, Avoid):
                contradiction = self._together_but_avoided(rule)
            if contradiction:
                yield contradiction

    def _certain(self, rule: DomainRule, selector: Selector) -> list[NodeTemplate]:
        """Returns the templates of a selector that every plan has, and that the rule certainly holds for."""
        certain = []
        for template in self._strict_rules.members(selector):
            # A plan need not use an existing node, and a rule with a scope asks nothing of a member with no host.
            hosts = self._domains.chains.hosts(template)
            may_be_exempt = rule.scope is not None and (hosts.may_stand_alone or hosts.is_unknown)
            if self._counts.of(template).lower > 0 and not template.existing and not may_be_exempt:
                certain.append(template)
        return certain

    def _find_clusters(self) -> None:
        together: UnionFind[NodeTemplate] = UnionFind()
        joined_with_host: set[NodeTemplate] = set()
        colocations = []
        for rule in self._rules:
            templates = self._certain(rule, rule.members)
            if isinstance(rule, Colocate) and templates:
                together.union(*templates)
                colocations.append((rule, templates[0]))
            if isinstance(rule, Avoid):
                templates += self._certain(rule, rule.others)
            for template in templates:
                guest = template
                while guest not in joined_with_host and (host := self._only_host(guest)):
                    joined_with_host.add(guest)
                    together.union(guest, host)
                    guest = host
        for templates in together.sets():
            self._clusters |= dict.fromkeys(templates, _Cluster(templates))
        for rule, member in colocations:
            self._clusters[member].rules.append(rule)

    def _only_host(self, template: NodeTemplate) -> NodeTemplate | None:
        """Returns the template of the one instance that hosts all instances of this one, and gives them its domain."""
        chains = self._domains.chains
        hosts = chains.hosts(template)
        if hosts.may_stand_alone or hosts.is_unknown or sum(map(len, hosts.target_sets)) != 1:
            return None
        [host] = hosts.nodes
        if self._counts.of(host).upper != 1 or chains.is_replaced(host) or self._domains.own_domain(template):
            return None
        return host

    def _no_common_domain(self, cluster: _Cluster) -> Contradiction | None:
        """Narrows a cluster's domains to those of all its templates, and reports it if none is left."""
        common = ANY_DOMAIN
        narrowing: list[NodeTemplate] = []
        for template in cluster.templates:
            narrowed = common.intersection(self._domains.of(template))
            if narrowed is not common:
                narrowing.append(template)
            common = narrowed
            if common.is_empty:
                break
        if not common.is_empty:
            cluster.domains = common
            return None
        are_about_machines = all(rule.domain == DomainKind(rule.domain.via) for rule in cluster.rules)
        if are_about_machines and not self._domains.is_machine:
            # The check of machines reports this in the rules' own terms.
            return None
        lack = f"have no {self._noun} in common" if len(narrowing) > 1 else f"can have no {self._noun}"
        problem = f"{_names(narrowing)} {lack}"
        notes = [
            f"'{template.name}' can have {_listed(self._domains.of(template).domains or ())}"
            for template in narrowing[-_MOST_TEMPLATES_IN_NOTES:]
        ]
        return _contradiction(cluster.rules, common.causes, problem, notes)

    def _by_cluster(self, templates: Iterable[NodeTemplate]) -> dict[_Cluster, list[NodeTemplate]]:
        by_cluster: dict[_Cluster, list[NodeTemplate]] = {}
        for template in templates:
            if template in self._clusters:
                by_cluster.setdefault(self._clusters[template], []).append(template)
        return by_cluster

    def _least_instances(self, templates: Iterable[NodeTemplate]) -> int:
        return sum(self._counts.of(template).lower for template in templates)

    def _together_but_separate(self, rule: Separate) -> Contradiction | None:
        for cluster, members in self._by_cluster(self._certain(rule, rule.members)).items():
            count = self._least_instances(members)
            if count > rule.max_per_domain:
                limit = f"'{rule.policy.name}' allows {rule.max_per_domain} in each"
                problem = f"{count} instances of {_names(members)} must share a {self._noun}, but {limit}"
                return _contradiction([rule, *cluster.rules], (), problem, _only_host_notes(cluster, members))
        return None

    def _together_but_avoided(self, rule: Avoid) -> Contradiction | None:
        members_by_cluster = self._by_cluster(self._certain(rule, rule.members))
        all_others = [template for template in self._certain(rule, rule.others) if not rule.members.covers(template)]
        for cluster, others in self._by_cluster(all_others).items():
            count, members = self._least_instances(others), members_by_cluster.get(cluster)
            if members and count > rule.max_per_domain:
                problem = (
                    f"{_names(members)} must share a {self._noun} with {counted(count, 'instance')} of {_names(others)}, "
                    f"but '{rule.policy.name}' allows {rule.max_per_domain}"
                )
                return _contradiction([rule, *cluster.rules], (), problem, _only_host_notes(cluster, members + others))
        return None

    def _too_few_domains(self, rule: Separate) -> Contradiction | None:
        """Reports members that between them can reach fewer domains than they need."""
        possible = {template: self._possible_domains(template) for template in self._certain(rule, rule.members)}
        demands: dict[frozenset[Domain], int] = defaultdict(int)
        for template, domain_set in possible.items():
            if domain_set.domains is not None:
                demands[domain_set.domains] += self._counts.of(template).lower
        # Members whose own domains could take all members have no part in a shortage.
        total, limit = sum(demands.values()), rule.max_per_domain
        demands = {choice: count for choice, count in demands.items() if self._count_domains(choice) * limit < total}
        capacities = {domain: self._instances_of(domain) * limit for choice in demands for domain in choice}
        overfull = hall_violator(demands, capacities)
        if not overfull:
            return None
        members = [template for template, domain_set in possible.items() if domain_set.domains in overfull]
        domains: frozenset[Domain] = frozenset().union(*overfull)
        needed = math.ceil(Fraction(sum(demands[choice] for choice in overfull), limit))
        verb = "needs" if len(members) == 1 else "need"
        problem = (
            f"{_names(members)} {verb} {counted(needed, self._noun)}, but can have only {self._count_domains(domains)}"
        )
        rules: list[DomainRule] = [rule]
        causes: set[Policy] = set()
        for template in members:
            causes |= possible[template].causes
            if possible[template] is not self._domains.of(template):
                rules += self._clusters[template].rules
        return _contradiction(rules, causes, problem, [f"the choice is among {_listed(domains)}"] if domains else [])

    def _possible_domains(self, template: NodeTemplate) -> DomainSet:
        own = self._domains.of(template)
        return own.intersection(self._clusters[template].domains) if template in self._clusters else own

    def _count_domains(self, domains: frozenset[Domain]) -> int:
        if domains not in self._domain_counts:
            self._domain_counts[domains] = sum(map(self._instances_of, domains))
        return self._domain_counts[domains]

    def _instances_of(self, domain: Domain) -> int:
        """Returns how many domains a template stands for at most. A value stands for one."""
        upper = self._counts.of(domain).upper if isinstance(domain, NodeTemplate) else 1
        return _UNLIMITED if upper is None else upper


def _only_host_notes(cluster: _Cluster, members: Iterable[NodeTemplate]) -> list[str]:
    """Says why members are together, if no rule puts them there."""
    hosts = set(cluster.templates).difference(members)
    return [f"the only host is {_names(hosts)}"] if hosts and not cluster.rules else []


def _contradiction(rules: list[DomainRule], causes: Iterable[Policy], problem: str, notes: list[str]) -> Contradiction:
    """Words a contradiction, and places it on the first of the rules."""
    main = rules[0].policy
    policies = _in_file_order({*(rule.policy for rule in rules), *causes})
    names = quoted_list((policy.name for policy in policies), len(policies))
    subject = f"the policies {names} contradict each other" if len(policies) > 1 else f"policy {names} cannot hold"
    places = _places(policy for policy in policies if policy is not main)
    return Contradiction(policies, Finding("contradictory-rules", main.at, f"{subject}: {problem}", (*notes, *places)))


def _in_file_order(policies: Iterable[Policy]) -> tuple[Policy, ...]:
    return tuple(sorted(policies, key=lambda policy: (policy.at.line, policy.at.column, policy.name)))


def _places(policies: Iterable[Policy]) -> tuple[str, ...]:
    return tuple(f"'{policy.name}' is at {where(policy.at)}" for policy in islice(policies, _MOST_POLICIES_IN_NOTES))


def _names(templates: Iterable[NodeTemplate]) -> str:
    in_order = sorted(templates, key=lambda template: (template.existing, template.position, template.name))
    return quoted_list(template.name for template in in_order)


def _listed(domains: Iterable[Domain]) -> str:
    names = (domain.name if isinstance(domain, NodeTemplate) else describe(domain).strip("'") for domain in domains)
    return quoted_list(sorted(names)) or "none"
