"""Finds strict placement rules that cannot hold together whatever the capacity, without a solver."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import cast

from attrs import frozen

from tosca_potentials.diagnostics.findings import Finding
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.model.templates.entities import NodeTemplate, Policy
from tosca_potentials.policies.rules import Colocate, DomainKind, DomainRule, Separate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.possible_domains import ANYWHERE, DomainSet, PossibleDomains
from tosca_potentials.values.data import Value, describe

_PLENTY = 2**128


@frozen
class Contradiction:
    policies: tuple[Policy, ...]
    """In file order."""
    finding: Finding


def find_contradictions(analysis: Analysis) -> list[Contradiction]:
    """Only instances that every plan has are counted, so an instance that is excluded later may lift one."""
    # An ETSI rule asks nothing of a member whose chain lacks the property of its scope.
    rules: list[DomainRule] = [
        rule
        for rule in analysis.rules.of_type(DomainRule)
        if isinstance(rule, Separate | Colocate) and rule.strict and not (rule.scope and rule.domain.property)
    ]
    counts = _Counts(analysis)
    found: dict[tuple[Policy, ...], Contradiction] = {}
    for kind in dict.fromkeys(rule.domain for rule in rules):
        for each in _Placement(analysis, counts, kind, rules).contradictions():
            found.setdefault(each.policies, each)
    return list(found.values())


class _Counts:
    """Bounds that hold in every plan."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    def of(self, node: NodeTemplate) -> tuple[int, int | None]:
        matcher = self._analysis.matcher
        if rules := matcher.inventory_nodes.get(node, matcher).service.counts.get(node):
            return max(each.lower for each in rules), min((e.upper for e in rules if e.upper is not None), default=None)
        if node.existing:
            return 1, 1
        if self._analysis.context.on_demand and node in self._targets:
            return 0, None
        may_follow = self._scaled and any(
            each.target for need in node.requirements.values() for each in need.assignments
        )
        return (min(1, *self._scaled), None) if may_follow else (1, 1)

    @cached_property
    def _scaled(self) -> set[int]:
        """The lower bounds of the templates that others follow in 1.x."""
        service = self._analysis.service
        stated = service.counts.values() if service.module.dialect.follows_scaled_host else ()
        return {rule.lower for rules in stated for rule in rules if rule.origin in ("scalable", "vdu_profile")}

    @cached_property
    def _targets(self) -> set[NodeTemplate]:
        matches = self._analysis.matcher.matches.values()
        sets = {each for match in matches for each in (match.targets, match.conditional_targets)}
        return {target.node for each in sets for target in each}


class _Cluster:
    """Templates whose instances are all in one domain, and the rules that say so."""

    def __init__(self, node: NodeTemplate) -> None:
        self.nodes = [node]
        self.rules: list[DomainRule] = []
        self.reach = ANYWHERE


class _Placement:
    """The rules of one kind of domain."""

    def __init__(self, analysis: Analysis, counts: _Counts, kind: DomainKind, rules: list[DomainRule]) -> None:
        self._counts = counts
        self._noun = kind.noun()
        by_machine = [rule for rule in rules if isinstance(rule, Colocate) and rule.domain == DomainKind(kind.via)]
        self._rules = [rule for rule in rules if rule.domain == kind]
        self._where = PossibleDomains(
            analysis, kind, (node for rule in self._rules + by_machine for node in rule.members.templates)
        )
        if not self._where.is_machine and self._where.follows_machine:
            self._rules += by_machine
        self._clusters: dict[NodeTemplate, _Cluster] = {}
        self._supplies: dict[frozenset[Hashable], int] = {}

    def contradictions(self) -> Iterator[Contradiction]:
        for rule in self._rules:
            members = self._members(rule)
            if isinstance(rule, Colocate) and members:
                self._join(members).rules.append(rule)
            for node in members:
                self._join_with_only_host(node)
        apart = [rule for rule in self._rules if isinstance(rule, Separate)]
        for cluster in dict.fromkeys(self._clusters.values()):
            if cluster.rules and (found := self._without_common_domain(cluster)):
                yield found
        for rule in apart:
            if found := self._together_and_apart(rule) or self._too_few_domains(rule):
                yield found

    def _members(self, rule: DomainRule) -> list[NodeTemplate]:
        """Those that every plan has, and that the rule holds for. ETSI's rules ask nothing of members with no host."""
        certain = [node for node in rule.members.templates if self._counts.of(node)[0]]
        footings = ((node, self._where.footing(node)) for node in certain)
        return [node for node, each in footings if rule.scope is None or not (each.may_stand_alone or each.is_unknown)]

    def _join(self, nodes: list[NodeTemplate]) -> _Cluster:
        clusters = dict.fromkeys(self._clusters.get(node) or _Cluster(node) for node in nodes)
        largest = max(clusters, key=lambda cluster: len(cluster.nodes))
        self._clusters[largest.nodes[0]] = largest
        for cluster in clusters:
            if cluster is not largest:
                largest.nodes += cluster.nodes
                largest.rules += cluster.rules
                self._clusters |= dict.fromkeys(cluster.nodes, largest)
        return largest

    def _join_with_only_host(self, node: NodeTemplate) -> None:
        """All that can be hosted on just one instance is where that one is."""
        while self._where.own(node) is None:
            hosts, may_stand_alone, is_unknown = self._where.footing(node)
            if may_stand_alone or is_unknown or len(hosts) != 1 or len(hosts[0]) != 1:
                return
            host = next(iter(hosts[0])).node
            if self._counts.of(host)[1] != 1 or self._clusters.get(node, node) is self._clusters.get(host, host):
                return
            self._join([node, host])
            node = host

    def _without_common_domain(self, cluster: _Cluster) -> Contradiction | None:
        narrowing: list[NodeTemplate] = []
        for node in sorted(cluster.nodes, key=lambda each: each.position):
            reach = cluster.reach.within(self._where.of(node))
            if reach is not cluster.reach:
                narrowing.append(node)
            cluster.reach = reach
            if reach.domains == frozenset():
                break
        else:
            return None
        cluster.reach = ANYWHERE
        # Its rules by machine have that said in their own terms.
        if (
            all(rule.domain.property is None and rule.domain.node_type is None for rule in cluster.rules)
            != self._where.is_machine
        ):
            return None
        names = _names(narrowing)
        problem = f"{names} {'have no' if len(narrowing) > 1 else 'can have no'} {self._noun}{' in common' * (len(narrowing) > 1)}"
        notes = [f"'{node.name}' can have {_listed(self._where.of(node).domains)}" for node in narrowing[-4:]]
        return _contradiction(cluster.rules, reach.causes, problem, notes)

    def _together_and_apart(self, rule: Separate) -> Contradiction | None:
        sharing: dict[_Cluster, list[NodeTemplate]] = {}
        for node in self._members(rule):
            if node in self._clusters:
                sharing.setdefault(self._clusters[node], []).append(node)
        for cluster, nodes in sharing.items():
            count = sum(self._counts.of(node)[0] for node in nodes)
            if count > rule.max_per_domain:
                limit = f"'{rule.policy.name}' allows {rule.max_per_domain} in each"
                problem = f"{count} instances of {_names(nodes)} must share a {self._noun}, but {limit}"
                notes = [] if cluster.rules else [f"the only host is {_names(set(cluster.nodes) - set(nodes))}"]
                return _contradiction([rule, *cluster.rules], (), problem, notes)
        return None

    def _too_few_domains(self, rule: Separate) -> Contradiction | None:
        reaches = {node: self._reach(node) for node in self._members(rule)}
        demand: dict[frozenset[Hashable], int] = {}
        for node, reach in reaches.items():
            if reach.domains is not None:
                demand[reach.domains] = demand.get(reach.domains, 0) + self._counts.of(node)[0]
        total = sum(demand.values())
        # Members with room for all in their own domains have no part in a shortage.
        demand = {each: count for each, count in demand.items() if self._supply(each) * rule.max_per_domain < total}
        room = {domain: self._size(domain) * rule.max_per_domain for domains in demand for domain in domains}
        crowded = _overfull(demand, room)
        if not crowded:
            return None
        nodes = [node for node, reach in reaches.items() if reach.domains in crowded]
        domains = frozenset().union(*crowded)
        needed = -(-sum(demand[each] for each in crowded) // rule.max_per_domain)
        available = self._supply(domains)
        problem = f"{_names(nodes)} need{'s' * (len(nodes) == 1)} {counted(needed, self._noun)}, but can have only {available}"
        causes = {policy for node in nodes for policy in reaches[node].causes}
        joined = (self._clusters[node] for node in nodes if reaches[node] is not self._where.of(node))
        rules = [rule, *(each for cluster in joined for each in cluster.rules)]
        return _contradiction(rules, causes, problem, [f"the choice is among {_listed(domains)}"] if domains else [])

    def _reach(self, node: NodeTemplate) -> DomainSet:
        reach = self._where.of(node)
        return reach.within(self._clusters[node].reach) if node in self._clusters else reach

    def _supply(self, domains: frozenset[Hashable]) -> int:
        if domains not in self._supplies:
            self._supplies[domains] = sum(map(self._size, domains))
        return self._supplies[domains]

    def _size(self, domain: Hashable) -> int:
        upper = self._counts.of(domain)[1] if isinstance(domain, NodeTemplate) else 1
        return _PLENTY if upper is None else upper


def _overfull(demand: dict[frozenset[Hashable], int], room: dict[Hashable, int]) -> set[frozenset[Hashable]]:
    """Choices of domains that between them have less room than is asked of them (Hall's theorem). Empty if all fit."""
    left = room.copy()
    for domains, wanted in sorted(demand.items(), key=lambda each: len(each[0])):
        if wanted > sum(room[each] for each in domains):
            return {domains}
        for domain in domains:
            taken = min(wanted, left[domain])
            wanted, left[domain] = wanted - taken, left[domain] - taken
    if sum(room.values()) - sum(left.values()) == sum(demand.values()):
        return set()
    import networkx

    source, sink = object(), object()
    network: networkx.DiGraph[Hashable] = networkx.DiGraph()
    network.add_edges_from((source, domains, {"capacity": wanted}) for domains, wanted in demand.items())
    network.add_edges_from((domains, domain) for domains in demand for domain in domains)
    network.add_edges_from((domain, sink, {"capacity": size}) for domain, size in room.items())
    flows = networkx.maximum_flow(network, source, sink)[1]
    # What the unserved reach through the flow is the same for every maximum flow.
    crowded = {domains for domains, wanted in demand.items() if flows[source][domains] < wanted}
    waiting, seen = list(crowded), set[Hashable]()
    while waiting:
        fresh = waiting.pop() - seen
        seen |= fresh
        users = {each for domain in fresh for each in network.predecessors(domain) if flows[each][domain]}
        waiting += [each for each in users if isinstance(each, frozenset) and each not in crowded]
        crowded.update(waiting)
    return crowded


def _contradiction(rules: list[DomainRule], causes: Iterable[Policy], problem: str, notes: list[str]) -> Contradiction:
    involved = {*(rule.policy for rule in rules), *causes}
    policies = tuple(sorted(involved, key=lambda policy: (policy.at.line, policy.at.column, policy.name)))
    names = quoted_list((policy.name for policy in policies), len(policies))
    subject = f"the policies {names} contradict each other" if len(policies) > 1 else f"policy {names} cannot hold"
    places = [f"'{each.name}' is at {where(each.at)}" for each in policies[:8] if each is not rules[0].policy]
    finding = Finding("contradictory-rules", rules[0].policy.at, f"{subject}: {problem}", (*notes, *places))
    return Contradiction(policies, finding)


def _names(nodes: Iterable[NodeTemplate]) -> str:
    return quoted_list(node.name for node in sorted(nodes, key=lambda each: (each.existing, each.position, each.name)))


def _listed(domains: frozenset[Hashable] | None) -> str:
    names = (
        each.name if isinstance(each, NodeTemplate) else describe(cast(Value, each)).strip("'")
        for each in domains or ()
    )
    return quoted_list(sorted(names)) or "none"
