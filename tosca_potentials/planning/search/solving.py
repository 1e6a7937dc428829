"""Takes each part through the methods, from the cheapest on, until its answer is proven or the time is up."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from tosca_potentials.planning.search.answers import Answer
from tosca_potentials.planning.search.bounds import Bounds
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.draft import Draft
from tosca_potentials.planning.search.parts import Part, Split
from tosca_potentials.planning.search.placement_shape import placement_of
from tosca_potentials.planning.search.problem import (
    MOST_INSTANCES,
    Family,
    Layout,
    Level,
    Score,
    TooManyInstances,
    total,
)
from tosca_potentials.planning.search.scoring import score_of
from tosca_potentials.planning.search.styles import Style

_STYLES = (Style.IN_FILE_ORDER, Style.HARDEST_FIRST, Style.TIGHT, Style.SMALLEST_FIRST)
_SECOND_TRIES = (Style.HARDEST_FIRST, Style.TIGHT)
"""For the parts that are still without a layout, now with the families that got stuck first."""
_WORTH_PACKING = 40
_BEYOND_THE_MODEL = 100
_MANY_TO_PACK = 200

Report = Callable[[Score | None, Score], None]
"""Is told the best score so far, if there is one, and the bound."""


class Effort(NamedTuple):
    clock: Clock
    workers: int = 1
    report: Report | None = None


class Search:
    """With `any_layout`, the question is only whether there is one."""

    def __init__(self, split: Split, parts: Sequence[Part], effort: Effort, any_layout: bool = False) -> None:
        self._split = split
        self._effort = effort
        self._clock = effort.clock
        self._any_layout = any_layout
        self.answers = dict.fromkeys(parts, Answer())

    @property
    def impossible(self) -> Part | None:
        return next((part for part, answer in self.answers.items() if answer.impossible), None)

    def _open(self) -> list[Part]:
        if self.impossible:
            return []
        return [
            part for part, each in self.answers.items() if not (each.layout if self._any_layout else each.is_optimal)
        ]

    def run(self) -> Search:
        """Ctrl-C ends it as the time limit does."""
        try:
            self._count()
            to_pack = {part for part in self._open() if self._is_for_packing(part)}
            self._draft([part for part in self._open() if part not in to_pack])
            self._search_all()
            if not self._any_layout and not self.impossible:
                self._spread()
        except KeyboardInterrupt:
            self._clock.interrupt()
        if self._clock.is_up():
            self.answers |= {part: self.answers[part]._replace(cut_short=True) for part in self._open()}
        return self

    def _count(self) -> None:
        bounds, objective, spans = Bounds(self._split), self._split.objective, self._split.spans
        if sum(spans[each].least for each in self._split.problem.families if not each.existing) > MOST_INSTANCES:
            raise TooManyInstances
        for part in self.answers:
            bound = bounds.of(part)
            if bound and part.puts_moves_first:
                bound = bounds.if_nothing_moves(part) or (1, *bound[1:])
            self.answers[part] = Answer(bound) if bound else Answer(impossible=True)
            if bound and bound[objective.place[Level.INSTANCES]] > MOST_INSTANCES:
                raise TooManyInstances

    def _draft(self, parts: Sequence[Part]) -> None:
        urgent: Counter[Family] = Counter()
        for attempt, style in enumerate(_STYLES + _SECOND_TRIES):
            still_open = set(self._open())
            parts = [part for part in parts if part in still_open]
            parts = [part for part in parts if attempt < len(_STYLES) or not self.answers[part].layout]
            if not parts or (attempt and self._clock.is_up()):
                break
            urgent.update(self._offer_draft(parts, style, urgent).stuck)

    def _offer_draft(self, parts: Sequence[Part], style: Style, urgent: Counter[Family]) -> Draft:
        draft = Draft(self._split, parts, style, self._clock)
        for part, layout in zip(parts, draft.build(urgent), strict=True):
            is_spread = style.spreads and not (draft.opened and part.families)
            self.answers[part] = self.answers[part].offered(layout, layout and score_of(part, layout), is_spread)
        return draft

    def _is_for_packing(self, part: Part) -> bool:
        """Many sources that share the capacity of hosts which are paid for: a draft would only lose time."""
        return (
            bool(part.families)
            and not (self._any_layout or part.previous)
            and sum(self._split.spans[need.source.family].least for need in part.needs) > _MANY_TO_PACK
            and (placement := placement_of(part)) is not None
            and bool(placement.resources)
        )

    def _search_all(self) -> None:
        """Each part first gets a share of the time, and those that need more get what the others leave."""
        parts = self._open()
        starts = dict(self.answers)
        for _ in range(2 if len(parts) > 1 else 1):
            if parts and not self._clock.is_up():
                self._in_threads(
                    [partial(self._search, part, starts[part], len(parts) - n) for n, part in enumerate(parts)]
                )
            parts = [part for part in self._open() if self.answers[part].cut_short]

    def _in_threads(self, jobs: Sequence[Callable[[], None]]) -> None:
        """The solver does not notice Ctrl-C, so this thread only waits."""
        from concurrent.futures import ThreadPoolExecutor, wait

        with ThreadPoolExecutor(self._effort.workers) as pool:
            running = [pool.submit(job) for job in jobs]
            while not all(job.done() for job in running):
                try:
                    wait(running, timeout=0.2)
                    # A solver that was just starting may have missed it.
                    if self._clock.is_interrupted:
                        self._clock.interrupt()
                except KeyboardInterrupt:
                    self._clock.interrupt()
        for job in running:
            job.result()

    def _search(self, part: Part, answer: Answer, waiting: int) -> None:
        if self._clock.is_up() or self.impossible:
            return
        clock, report = self._clock.share(self._effort.workers / waiting), partial(self._report, part)
        earlier = self.answers[part]
        report(answer)
        answer, is_done = self._mend(part, answer, clock) if part.previous else self._pack(part, answer, clock)
        if not (is_done or answer.layout or part.previous):
            from tosca_potentials.planning.search.layers import pack_in_layers

            answer, size = pack_in_layers(part, answer, clock)
            is_done = answer.layout is not None and size > _BEYOND_THE_MODEL
        if not is_done and not (answer.layout if self._any_layout else answer.is_optimal):
            from tosca_potentials.planning.search.exact.solver import solve_exactly

            answer = solve_exactly(part, answer, clock, report, self._any_layout)
        if answer.cut_short:
            answer = answer.offered(earlier.layout, earlier.score)._replace(bound=max(answer.bound, earlier.bound))
        self.answers[part] = answer._replace(cut_short=answer.cut_short and not answer.is_optimal)

    def _pack(self, part: Part, known: Answer, clock: Clock) -> tuple[Answer, bool]:
        """Also says whether the exact model has nothing to add."""
        placement = placement_of(part)
        if placement is None or (placement.size <= _WORTH_PACKING and known.layout):
            return known, False
        from tosca_potentials.planning.search.placement import Packer

        answer = Packer(placement, self._any_layout).solve(known, clock, partial(self._report, part))
        if answer.impossible:
            return answer, True
        if answer.layout:
            return answer, placement.is_whole and placement.size > _BEYOND_THE_MODEL and answer[:3] != known[:3]
        for style in (Style.TIGHT, Style.SMALLEST_FIRST):
            [layout] = Draft(self._split, [part], style, clock).build({})
            answer = answer.offered(layout, layout and score_of(part, layout))
        return answer, False

    def _mend(self, part: Part, known: Answer, clock: Clock) -> tuple[Answer, bool]:
        """As `_pack`, where the drafts could not keep all of the previous plan."""
        must_move = part.puts_moves_first and (not known.score or known.score[0])
        if not must_move:
            return known, False
        from tosca_potentials.planning.search.replacement import replace_fewest

        answer, size = replace_fewest(part, known, clock)
        has_moves = answer.score is not None and answer.score[0] > 0
        return answer, answer.impossible or (has_moves and size > _BEYOND_THE_MODEL)

    def _report(self, part: Part, answer: Answer) -> None:
        if self._effort.report and not self._any_layout:
            answers = (self.answers | {part: answer}).values()
            scores = [each.score for each in answers if each.score]
            best = total(scores) if len(scores) == len(answers) else None
            self._effort.report(best, total(each.bound for each in answers))

    def _spread(self) -> None:
        """Deals the sources out again over the instances that were decided on, and keeps that where it is as good."""
        uneven = {part: each.layout for part, each in self.answers.items() if each.layout and not each.is_spread}
        for style in (Style.IN_FILE_ORDER, Style.HARDEST_FIRST):
            if not uneven or self._clock.is_interrupted:
                return
            draft = Draft(self._split, list(uneven), style, self._clock, patient=False)
            draft.start_from([Layout(layout.replicas, []) for layout in uneven.values()], may_open=False)
            for part, layout in zip(list(uneven), draft.build({}), strict=True):
                answer, score = self.answers[part], layout and score_of(part, layout)
                if score and answer.score and score <= answer.score:
                    self.answers[part] = answer._replace(layout=layout, score=score)
                    del uneven[part]

    def layouts(self) -> Iterator[Layout]:
        """Of all parts, and then of the optional relationships for which there is room."""
        layouts = [answer.layout for answer in self.answers.values() if answer.layout]
        yield from layouts
        if self._split.deferred:
            draft = Draft(
                self._split, [Part(self._split, needs=self._split.deferred)], Style.IN_FILE_ORDER, self._clock
            )
            draft.start_from(layouts, may_open=False)
            yield from filter(None, draft.build({}))
