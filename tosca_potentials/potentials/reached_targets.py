"""Which nodes are the target of some potential, found without listing every target set."""

from __future__ import annotations

from collections import defaultdict

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.analysis import Analysis
from tosca_potentials.potentials.bit_sets import bits_of, positions_of
from tosca_potentials.potentials.pools import Pool, TargetSet


def potential_targets(analysis: Analysis) -> set[NodeTemplate]:
    askers: dict[TargetSet, set[NodeTemplate | None]] = defaultdict(set)
    for template in analysis.service.nodes.values():
        for assignment in (each for need in template.requirements.values() for each in need.assignments):
            match = analysis.matcher.matches[assignment]
            for targets in filter(None, (match.targets, match.conditional_targets)):
                askers[targets].add(template if match.excludes_self else None)
    reached: dict[Pool, int] = defaultdict(int)
    for targets, (asker, *others) in askers.items():
        pool = targets.pool
        own = pool.positions.get(asker) if asker and not others else None
        reached[pool] |= targets.bits() & ~bits_of(own, len(pool.targets)) if own else targets.bits()
    return {pool.targets[position].node for pool, bits in reached.items() for position in positions_of(bits)}
