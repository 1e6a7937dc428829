"""Scores a layout, whichever method found it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from tosca_potentials.planning.search.chains import TiesOf, by_source, chain, domain_of, penalty_of, ties_named
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.problem import (
    Family,
    Grouping,
    Layout,
    Level,
    Past,
    Replica,
    Rule,
    Score,
    Verdict,
    times,
    total,
)


def score_of(part: Part, layout: Layout) -> Score | None:
    """None if it fails a strict rule or a filter. Counts and capacities are taken on trust."""
    of = part.split.objective.of
    shares = Counter([replica.kind.price for replica in layout.replicas])
    shares.update([tie.demand.targets.penalties[tie.port] for tie in layout.ties])
    scores = [times(score, number) for score, number in shares.items()]
    has_filters = any(demand.filter for demand in part.demands)
    ties = by_source(layout.ties) if part.rules or has_filters else {}
    if has_filters:
        outgoing = partial(ties_named, ties)
        verdicts = Counter(tie.demand.filter.judge(tie, outgoing) for tie in layout.ties if tie.demand.filter)
        if verdicts[Verdict.FAILS]:
            return None
        scores.append(of(Level.CONDITIONAL, verdicts[Verdict.CONDITIONAL]))
    replicas = part.replicas_in(layout)
    for rule in part.rules:
        amount = breach_of(rule, replicas, ties)
        if amount is None:
            return None
        scores.append(of(Level.BROKEN_RULES if isinstance(rule, Grouping) else Level.PREFERENCE, amount))
    if part.previous:
        scores.append(of(Level.MOVES, (Counter(part.previous) - Counter(map(Past.of, layout.ties))).total()))
    return total(scores)


def breach_of(rule: Rule, replicas: Callable[[Family], Iterable[Replica]], ties: TiesOf) -> int | None:
    """What a rule adds to the score. None if it is strict and does not hold."""
    chains = [chain(ties, replica, rule.via) for family in rule.members for replica in replicas(family)]
    if not isinstance(rule, Grouping):
        penalties = [penalty_of(rule.ranking, each) for each in chains]
        return None if rule.ranking.strict and rule.ranking.unlisted in penalties else sum(penalties)
    members = Counter([domain_of(rule.scope, each) for each in chains])
    homeless = members.pop(None, 0)
    crowded = sum(max(number - rule.most_per_domain, 0) for number in members.values())
    broken = (max(len(members) - 1, 0) if rule.together else crowded) + (0 if rule.lenient else homeless)
    return None if rule.strict and broken else broken
