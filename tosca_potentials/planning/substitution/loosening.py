"""Takes out of an inner service's rules the members whose place is decided outside it. The whole plan's check has them."""

from __future__ import annotations

from collections.abc import Callable

from attrs import evolve

from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.policies.rules import DomainRule, PreferRule, Via
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.lookup import read_value
from tosca_potentials.values.data import UNSET


def loosened(graph: Graph) -> Graph:
    """The same graph if no rule looks outside. Otherwise one that allows every plan that can fit into the whole."""
    analysis, rules = graph.analysis, graph.analysis.rules
    domains = [_loose_domains(analysis, each) for each in rules.domains]
    preferences = [_loose_preference(analysis, each) for each in rules.preferences]
    if domains == rules.domains and preferences == rules.preferences:
        return graph
    return evolve(graph, analysis=evolve(analysis, rules=rules._replace(domains=domains, preferences=preferences)))


def _loose_domains(analysis: Analysis, rule: DomainRule) -> DomainRule:
    # Members that share the last inner host share the machine too, so separating those is needed in any case.
    if rule.scope is not None or not (rule.together or rule.property or rule.node_type):
        return rule
    evaluator = analysis.matcher.new_evaluator()

    def has_domain(template: NodeTemplate) -> bool:
        if rule.property is not None:
            return read_value(evaluator, NodeAt(template), "get_property", rule.property) is not UNSET
        return rule.node_type is not None and template.type.is_a(rule.node_type)

    leaving = _leaving(analysis, rule.via, has_domain)
    return rule._replace(members=tuple(each for each in rule.members if each not in leaving))


def _loose_preference(analysis: Analysis, rule: PreferRule) -> PreferRule:
    """Of what is outside, it can name only existing nodes."""
    leaving = _leaving(analysis, rule.via, lambda _: False) if any(each.existing for each in rule.ranks) else ()
    return rule._replace(members=tuple(each for each in rule.members if each not in leaving))


def _leaving(analysis: Analysis, via: Via, ends_at: Callable[[NodeTemplate], bool]) -> set[NodeTemplate]:
    """The templates whose chains may go on at a target that is handed down."""
    service = analysis.service
    mapped = {
        each
        for mapping in (service.substitution.requirements if service.substitution else ())
        for each in mapping.targets
    }
    leaving = {template for template, name in mapped if name is None}
    guests: dict[NodeTemplate, list[NodeTemplate]] = {}
    for template in service.nodes.values() if mapped else ():
        for name, need in template.requirements.items():
            followed = [each for each in need.assignments if (each.is_hosting if via is None else name in via)]
            for match in map(
                analysis.matcher.matches.__getitem__, followed if followed and not ends_at(template) else ()
            ):
                if match.open and (template, name) in mapped:
                    leaving.add(template)
                for target in (*match.targets, *match.conditional_targets):
                    guests.setdefault(target.node, []).append(template)
    waiting = list(leaving)
    while waiting:
        fresh = set(guests.get(waiting.pop(), ())) - leaving
        leaving |= fresh
        waiting += fresh
    return leaving
