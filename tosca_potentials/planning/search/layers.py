"""Takes a part apart into layers of hosting, and packs the top one before or after the others are drafted."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.draft import Draft
from tosca_potentials.planning.search.ledger import Ledger
from tosca_potentials.planning.search.parts import Part
from tosca_potentials.planning.search.placement import Packer
from tosca_potentials.planning.search.placement_shape import Placement, placement_of
from tosca_potentials.planning.search.problem import Layout, Replica
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.planning.search.styles import Style
from tosca_potentials.solver import packing
from tosca_potentials.solver.work import Work


def layers_of(part: Part) -> tuple[Part, Part]:
    """The needs of the sources that nothing stands on, and all else."""
    lower = {family for targets in {each.targets for each in part.demands} for family in targets.families}
    lower.update(part.families)
    upper = {need.source.family for need in part.needs} - lower
    top, rest = Part(part.split), Part(part.split, part.families)
    for need in part.needs:
        (top if need.source.family in upper else rest).needs.append(need)
    for rule in part.rules:
        (rest if upper.isdisjoint(rule.members) else top).rules.append(rule)
    for past in part.previous:
        (top if past.source in upper else rest).previous.append(past)
    return top, rest


def pack_in_layers(part: Part, known: Answer, clock: Clock) -> tuple[Answer, int]:
    """With a layout if it finds one, and how many relationships were packed for it. It proves nothing."""
    top, rest = layers_of(part)
    for placement, footing in _placements(top, rest, clock) if top.needs and rest.needs else ():
        packer = Packer(placement, any_layout=False)
        problem = packer.problem(has_spares=True)
        result = packing.pack(problem, Work(10 * clock.effort, clock.deadline, clock.is_up))
        known = known._replace(cut_short=result.cut_short)
        if result.status == "unknown" or not result.bins:
            continue
        packed = packer.layout(result.bins)
        for style in (Style.TIGHT, Style.HARDEST_FIRST):
            draft = Draft(part.split, [part], style, clock)
            draft.start_from(
                [_with_what_it_stands_on(packed, placement, footing) if footing else packed], may_open=True
            )
            [layout] = draft.build({})
            known = known.offered(layout, layout and score_of(part, layout))
            if known.layout:
                return known, placement.size
    return known, 0


def _placements(top: Part, rest: Part, clock: Clock) -> Iterator[tuple[Placement, Ledger | None]]:
    """Hosts that stand on nothing yet are alike, and pack tightest. On a footing, no rule can fail afterwards."""
    shallow = placement_of(top, is_shallow=True)
    if shallow and shallow.items and shallow.sites:
        yield shallow, None
    footing = None if clock.is_up() else _widest_footing(top, rest, clock)
    for is_loose in (False, True) if footing else ():
        placement = placement_of(top, is_loose, footing)
        if placement and placement.items and placement.sites:
            yield placement, footing
            if not placement.is_narrowed:
                return


def _widest_footing(top: Part, rest: Part, clock: Clock) -> Ledger | None:
    """With as many hosts as there may be, but no more than one for each source."""
    spans = top.split.spans
    hosts = {family for targets in {each.targets for each in top.demands} for family in targets.families}
    sources = sum(spans[need.source.family].least for need in top.needs)
    for style in (Style.HARDEST_FIRST, Style.TIGHT):
        draft = Draft(rest.split, [rest], style, clock)
        if draft.build({})[0]:
            return draft.widened([family for family in rest.families if family in hosts], sources)
    return None


def _with_what_it_stands_on(packed: Layout, placement: Placement, footing: Ledger) -> Layout:
    """The spare hosts are left out, and those that are alike are numbered without gaps."""
    spans = placement.part.split.spans
    needed = dict.fromkeys(
        [*packed.replicas, *(each for each in footing.ties if each.kind.family not in spans.variable)]
    )
    waiting, ties = list(needed), list(packed.ties)
    for replica in waiting:
        for tie in footing.ties.get(replica, ()):
            ties.append(tie)
            if tie.target not in needed:
                needed[tie.target] = None
                waiting.append(tie.target)
    replicas = sorted((each for each in needed if each.kind.family in spans.variable), key=lambda each: each.index)
    indexes = {
        family: family.indexes()
        for family in spans.variable
        if len(family.kinds) == 1 and not family.follows and family not in spans.followers
    }
    renamed = {
        each: Replica(each.kind, next(indexes[each.kind.family])) for each in replicas if each.kind.family in indexes
    }
    return Layout(
        [renamed.get(each, each) for each in replicas],
        [
            tie._replace(source=renamed.get(tie.source, tie.source), target=renamed.get(tie.target, tie.target))
            for tie in ties
        ],
    )
