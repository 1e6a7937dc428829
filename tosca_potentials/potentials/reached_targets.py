"""Finds the templates that assignments lead to, without listing the members of every target set."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.bit_sets import bits_of, positions_of
from tosca_potentials.potentials.matcher import Matcher, is_delegated
from tosca_potentials.potentials.pools import Pool, TargetSet


def potential_targets(matcher: Matcher) -> set[NodeTemplate]:
    """Returns the templates that are the target of some potential."""
    excluded_by_set: dict[TargetSet, set[NodeTemplate | None]] = defaultdict(set)
    for source in matcher.service.nodes.values():
        for assignment in source.assignments:
            match = matcher.matches[assignment]
            for targets in (match.targets, match.conditional_targets):
                excluded_by_set[targets].add(source if match.excludes_self else None)
    return _reached(excluded_by_set)


def requested_templates(matcher: Matcher) -> set[NodeTemplate]:
    """Returns the templates that some assignment asks for by type or name, whether or not its filter lets them through.

    These are the ones that `--on-demand` creates only as far as they are used.
    """
    excluded_by_set: dict[TargetSet, set[NodeTemplate | None]] = defaultdict(set)
    for source in matcher.service.nodes.values():
        for assignment in source.assignments:
            if not assignment.broken and not is_delegated(source, assignment):
                # A template is not created just to be its own target.
                excluded_by_set[matcher.pool(source, assignment).all_targets].add(source)
    return _reached(excluded_by_set)


def _reached(excluded_by_set: Mapping[TargetSet, set[NodeTemplate | None]]) -> set[NodeTemplate]:
    """Returns the nodes in some target sets, given the node, if any, that each user of a set leaves out of it."""
    bits_by_pool: dict[Pool, int] = defaultdict(int)
    for targets, excluded in excluded_by_set.items():
        pool, bits = targets.pool, targets.bits()
        if len(excluded) == 1:
            [left_out_by_all] = excluded
            if left_out_by_all in pool.positions and left_out_by_all is not None:
                bits &= ~bits_of(pool.positions[left_out_by_all], len(pool.targets))
        bits_by_pool[pool] |= bits
    return {pool.targets[position].node for pool, bits in bits_by_pool.items() for position in positions_of(bits)}
