"""Plans one service template: reads it as a problem, searches, and writes the answer down."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.model.templates.entities import Policy
from tosca_potentials.planning.reading import Reading, read_problem
from tosca_potentials.planning.reading.design import Design
from tosca_potentials.planning.reading.existing import Taken
from tosca_potentials.planning.reading.history import History
from tosca_potentials.planning.search.clock import Clock
from tosca_potentials.planning.search.conflicts import Conflict, ConflictSearch, refute_without_cycles
from tosca_potentials.planning.search.parts import Split
from tosca_potentials.planning.search.problem import (
    MOST_INSTANCES,
    TOO_MANY_INSTANCES,
    ZERO,
    Family,
    Level,
    Objective,
    Score,
    TooManyInstances,
    times,
    total,
)
from tosca_potentials.planning.search.solving import Effort, Search
from tosca_potentials.planning.search.spans import Spans
from tosca_potentials.planning.wording.conflicts import ConflictWording
from tosca_potentials.planning.writing import Writer, plain_number
from tosca_potentials.policies.old_rules import old_rules
from tosca_potentials.potentials.contradictions import find_contradictions
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.changes import changes
from tosca_potentials.topology.plans import OBJECTIVES, Plan, Progress

_ROOMS = (32, 512, 8192)
"""How many instances, beyond the lower bound, are tried of a template whose instances differ by index."""
_MOST_TO_LIST = 3_000_000


class Request(NamedTuple):
    """What is the same for a service and for those that substitute its nodes."""

    clock: Clock
    first: Sequence[str] = ()
    """The objectives to put first."""
    on_demand: bool = False
    workers: int = 1
    progress: Callable[[Progress], None] | None = None


def objective_for(first: Sequence[str], is_replanning: bool) -> Objective:
    """Conditional potentials and later directives are for when nothing else works, but nothing moves to avoid them."""
    levels = [Level(name) for name in dict.fromkeys([*first, *["moves"] * is_replanning, *OBJECTIVES])]
    lead = int(levels[0] is Level.MOVES)
    return Objective([*levels[:lead], Level.CONDITIONAL, Level.FALLBACK, *levels[lead:], Level.UNMADE])


def plan_service(
    request: Request, graph: Graph, previous: Plan | None, excluded: tuple[str, ...], taken: Taken
) -> Plan:
    """`taken` is what others use of the inventory. Raises CannotPlan or Refusal."""
    objective, history = objective_for(request.first, previous is not None), History(previous, excluded)
    contradicting = () if excluded else _contradicting(graph, request.on_demand)

    def attempt_with(room: int, may_shortlist: bool) -> _Attempt:
        design = Design(graph.analysis, objective, request.on_demand, history, taken, room)
        return _Attempt(request, read_problem(design, may_shortlist), contradicting)

    try:
        attempt = attempt_with(_ROOMS[0], may_shortlist=previous is None)
        if attempt.lacks_targets:
            attempt = attempt_with(_ROOMS[0], may_shortlist=False)
        for room in _ROOMS[1:]:
            if attempt.is_cramped and not contradicting and not request.clock.is_up():
                attempt = attempt_with(room, may_shortlist=False)
        plan = attempt.plan(graph)
    except TooManyInstances:
        raise FindingError("limit-exceeded", graph.service.module.document.syntax.at, TOO_MANY_INSTANCES) from None
    not_enforced = tuple(policy.name for policy in graph.analysis.rules.not_enforced)
    plan = evolve(plan, on_demand=request.on_demand, excluded=excluded, not_enforced=not_enforced, graph=graph)
    return evolve(plan, changes=changes(previous, plan)) if previous is not None and plan.objective else plan


def _contradicting(graph: Graph, on_demand: bool) -> Sequence[Policy]:
    """Rules that cannot hold together whatever the capacity."""
    analysis = graph.analysis
    if not old_rules(analysis.rules).domains:
        return ()
    found = find_contradictions(evolve(analysis, context=evolve(analysis.context, on_demand=on_demand)))
    return found[0].policies if found else ()


def _fixed_price(spans: Spans, family: Family) -> Score:
    if family.singled is None:
        return times(family.kinds[0].price, spans[family].least)
    return total(replica.kind.price for replica in spans.fixed_replicas(family).values())


class _Attempt:
    """Where rules are known to contradict each other, the search only serves to find the smallest conflict."""

    def __init__(self, request: Request, reading: Reading, contradicting: Sequence[Policy]) -> None:
        self._request = request
        self._reading = reading
        self._objective = reading.problem.objective
        self._contradicting = [cause for cause, rule in reading.rules.sources.items() if rule.policy in contradicting]
        self._split = split = Split(reading.problem)
        fixed = (
            _fixed_price(split.spans, each) for each in reading.problem.families if each not in split.spans.variable
        )
        self._settled = total([self._objective.of(Level.MOVES, reading.lost), *fixed])
        clock = request.clock.share(1 / 10) if contradicting or reading.left_out else request.clock
        self._search = Search(
            split, split.parts, Effort(clock, request.workers, self._report if request.progress else None)
        )
        self._impossible = refute_without_cycles(split, clock.share(1 / 4)) or self._search.run().impossible

    def _report(self, best: Score | None, bound: Score) -> None:
        if self._request.progress:
            self._request.progress(Progress(self._named(best) if best else None, self._named(bound)))

    def _named(self, score: Score) -> Mapping[str, float]:
        whole, place = total([score, self._settled]), self._objective.place
        return {name: plain_number(whole[place[Level(name)]]) for name in OBJECTIVES}

    @property
    def lacks_targets(self) -> bool:
        """Whether to try again with no shortlists. Where that would fill the memory, any plan will do."""
        if not self._reading.left_out:
            return False
        spans, answers = self._split.spans, self._search.answers.values()
        is_raised = any(spans[each].least > spans.ranges[each].lower and not each.follows for each in spans.ranges)
        if is_raised or not all(answer.layout for answer in answers):
            return True
        return self._may_miss_better and self._reading.left_out <= _MOST_TO_LIST

    @property
    def _may_miss_better(self) -> bool:
        """Shortlists give a proof only for a plan that pays for nothing but the instances that are stated."""
        if not self._reading.left_out:
            return False
        spans, scores = self._split.spans, [answer.score for answer in self._search.answers.values()]
        stated = (
            times(min(kind.price for kind in each.kinds), spans[each].least) for each in spans.variable if each.kinds
        )
        return total(filter(None, scores))[:-1] != total(stated)[:-1]

    @property
    def is_cramped(self) -> bool:
        """Whether the answer may be what it is only because too few instances were tried."""
        design = self._reading.design
        cramped = {
            family: len(family.singled or family.kinds) for family in (*design.counts.cramped, *design.existing.cramped)
        }
        if part := self._impossible:
            return any(family in cramped for family in part.families) or any(
                not cramped.keys().isdisjoint(demand.targets.families) or (cramped and not demand.targets.families)
                for demand in part.demands
            )
        for answer in self._search.answers.values() if cramped else ():
            for replica in answer.layout.replicas if answer.layout else ():
                if replica.kind.family in cramped:
                    cramped[replica.kind.family] -= 1
        return 0 in cramped.values()

    def _infeasible(self, conflict: Conflict) -> Plan:
        entries = tuple(ConflictWording(self._reading).entries(conflict.statements))
        self._reading.design.values.stop_at_mistakes()
        cut_short = not conflict.is_minimal and self._request.clock.is_up()
        return Plan(
            {}, (), "infeasible", conflict=entries, conflict_is_minimal=conflict.is_minimal, cut_short=cut_short
        )

    def plan(self, graph: Graph) -> Plan:
        answers = self._search.answers.values()
        if self._impossible and not self.is_cramped:
            return self._infeasible(ConflictSearch(self._reading.problem, self._request.clock).find(self._impossible))
        if self._contradicting and not all(answer.layout for answer in answers):
            return self._infeasible(Conflict(list(zip(self._contradicting)), is_minimal=False))
        cut_short = any(answer.cut_short for answer in answers)
        if not all(answer.layout for answer in answers):
            return Plan({}, (), "unknown", cut_short=cut_short)
        writer = Writer(graph, self._reading, self._split.spans, list(self._search.layouts()))
        if sum(map(len, writer.replicas.values())) > MOST_INSTANCES:
            raise TooManyInstances
        findings = self._reading.design.values.findings
        plan = writer.plan(findings)
        self._reading.design.values.stop_at_mistakes()
        score = total(answer.score for answer in answers if answer.score)
        plan = evolve(
            plan,
            objective=self._named(score),
            diagnostics=diagnose(each for each in findings if each.code == "relationship-cycle"),
        )
        if self._may_miss_better:
            return evolve(plan, status="feasible", bounds=self._named(ZERO), cut_short=cut_short)
        if all(answer.is_optimal for answer in answers):
            return evolve(plan, status="optimal")
        bound = total(answer.score if answer.score and answer.is_optimal else answer.bound for answer in answers)
        # A bound on a later level holds only for the plans that are at the bound on all earlier ones.
        first_open = next(place for place, amount in enumerate(score) if amount != bound[place])
        bounds = self._named(tuple(amount * (place <= first_open) for place, amount in enumerate(bound)))
        return evolve(plan, status="feasible", bounds=bounds, cut_short=cut_short)
