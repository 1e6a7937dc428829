"""Works out what each potential is worth: the best plan in which it is used, or why there is none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from attrs import evolve, frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import quoted_list
from tosca_potentials.planning.compile.compiler import compile_design
from tosca_potentials.planning.compile.context import Compilation, CompileRequest
from tosca_potentials.planning.conflict_wording import conflict_entries
from tosca_potentials.planning.objectives import last_resorts, stated_objective
from tosca_potentials.planning.questions import PlanQuestion, PotentialName
from tosca_potentials.planning.searching import SearchSettings, SolvedDesign, search_design
from tosca_potentials.solver.conflicts import find_conflict
from tosca_potentials.solver.objective import CriteriaOrder, Criterion, Score
from tosca_potentials.solver.problem import SearchOptions
from tosca_potentials.solver.work import Work
from tosca_potentials.topology.choices import Choice
from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.topology.plans import ConflictEntry, Plan

_MOST_PLANNED_AFRESH = 200
"""With more instances than this, the search for an alternative starts from the plan."""
_VERDICTS_IN_ORDER = ("chosen", "possible", "impossible", "unknown")


@frozen
class ChoiceRequest:
    """One question about a plan."""

    design: CompileRequest
    """What the plan was made for."""
    plan: Plan
    question: PlanQuestion
    at: Span
    """Where the design asks the question."""
    potentials: Sequence[PotentialName]
    """Those that the graph shows."""
    target: str | None = None
    """The only node that is asked about."""
    limit: int | None = None


def weigh_choices(request: ChoiceRequest, work: Work) -> tuple[tuple[Choice, ...], int]:
    """Returns the choices, and how many potentials the limit leaves out. Raises CannotPlan, or FindingError.

    Under a limit, the chosen potentials take at most half of the places, and the best of the others take the rest.
    """
    question, compilation = request.question, compile_design(request.design).compilation
    sources: dict[PotentialName, dict[str, None]] = {}
    for source, potential in question.uses_in_plan(compilation, request.plan):
        sources.setdefault(potential, {})[source] = None
    potentials = [
        potential
        for potential in dict.fromkeys([*request.potentials, *question.potentials(compilation), *sources])
        if request.target in (None, potential.node)
    ]
    chosen = [potential for potential in potentials if potential in sources]
    others = [potential for potential in potentials if potential not in sources]
    places = len(potentials) if request.limit is None else request.limit
    chosen = chosen[: max(places - len(others), (places + 1) // 2)]
    choices = [Choice(used.node, used.capability, "chosen", tuple(sources[used])) for used in chosen]
    choices += _AlternativeSearch(request).best(others, places - len(chosen), work)
    return tuple(choices), len(potentials) - len(choices)


class _AlternativeSearch:
    """Plans the design again, with the further constraint that a potential is used."""

    def __init__(self, request: ChoiceRequest) -> None:
        self._request = request
        self._question = request.question
        self._starts_from_the_plan = request.design.previous is None and _is_worth_starting_from(request.plan)
        self._design = request.design
        if self._starts_from_the_plan:
            # As the last criterion, moves decide nothing, and yet have the search begin with the plan's relationships.
            ignored = (Criterion.SHORTFALL, Criterion.MOVES)
            order = [criterion for criterion in request.design.objective.order if criterion not in ignored]
            start = request.question.reopened(request.plan)
            self._design = evolve(request.design, objective=CriteriaOrder([*order, Criterion.MOVES]), previous=start)
        self._choices: dict[PotentialName, Choice] = {}
        self._scores: dict[PotentialName, Score] = {}

    def best(self, potentials: Sequence[PotentialName], number: int, work: Work) -> list[Choice]:
        """Returns the choices for so many of the potentials, the best first."""
        if len(potentials) > number:
            self._pick_best(potentials, number, work)
        waiting = (potential for potential in potentials if potential not in self._choices)
        rest = list(islice(waiting, number - len(self._choices)))
        for position, potential in enumerate(rest):
            self._weigh(potential, work.share(work.left / (len(rest) - position)))

        def rank(potential: PotentialName) -> tuple[int, Score]:
            return _VERDICTS_IN_ORDER.index(self._choices[potential].verdict), self._scores.get(potential, 0)

        weighed = [potential for potential in potentials if potential in self._choices]
        return [self._choices[potential] for potential in sorted(weighed, key=rank)]

    def _pick_best(self, potentials: Sequence[PotentialName], number: int, work: Work) -> None:
        """Asks again and again for the best plan that uses any potential which is not weighed yet."""
        while len(self._choices) < number and not work.must_stop():
            waiting = [potential for potential in potentials if potential not in self._choices]
            solved = self._search(waiting, work.share(work.left / (number - len(self._choices))))
            if solved.result.status in ("infeasible", "unknown"):
                return
            used = self._question.used_in_result(solved.design.compilation, solved.result)
            for potential in islice(filter(used.__contains__, waiting), number - len(self._choices)):
                self._record_possible(potential, solved)

    def _weigh(self, potential: PotentialName, work: Work) -> None:
        self._choices[potential] = Choice(potential.node, potential.capability, "unknown")
        if work.must_stop():
            return
        solved = self._search([potential], work)
        compilation, impossible = solved.design.compilation, solved.result.impossible
        if solved.result.status in ("optimal", "feasible"):
            self._record_possible(potential, solved)
        elif impossible is not None and not self._may_be_in_an_unsettled_offer(compilation):
            entries: tuple[ConflictEntry, ...] = ()
            if potential in self._question.potentials(compilation):
                entries = conflict_entries(solved.design, impossible, find_conflict(impossible, work).statements)
            conflict = entries or (self._plain_reason(potential, compilation),)
            self._choices[potential] = Choice(potential.node, potential.capability, "impossible", conflict=conflict)

    def _search(self, potentials: Sequence[PotentialName], work: Work) -> SolvedDesign:
        return search_design(
            self._design,
            work,
            SearchSettings(SearchOptions(last_criterion=Criterion.UNMADE)),
            lambda design: [self._question.constraint(design.compilation, potentials)],
        )

    def _record_possible(self, potential: PotentialName, solved: SolvedDesign) -> None:
        result, objective = solved.result, self._design.objective
        score, bound = result.score, result.bound
        if self._starts_from_the_plan:
            score, bound = (objective.up_to(figure, Criterion.UNMADE) for figure in (score, bound))
        self._scores[potential] = score
        self._choices[potential] = Choice(
            potential.node,
            potential.capability,
            "possible",
            objective=stated_objective(objective, score),
            last_resorts=last_resorts(objective, score),
            proven=score <= bound and not solved.design.compilation.has_unsettled_offers,
        )

    def _may_be_in_an_unsettled_offer(self, compilation: Compilation) -> bool:
        """Whether the source may be inside an offer that the problem lacks, as its inputs depend on the plan."""
        return compilation.has_unsettled_offers and "/" in self._question.source

    def _plain_reason(self, potential: PotentialName, compilation: Compilation) -> ConflictEntry:
        """Says why a potential cannot be used where no rule, count or capacity is to blame."""
        source = self._question.source
        counts = {planned.name: planned.count.upper for planned in compilation.planned_templates()}
        if excluded := _exclusions_of(compilation.request.excluded, potential.node):
            message = f"the plan excludes {quoted_list(excluded)}"
        elif counts.get(source, 0) == 0:
            message = f"no plan has an instance of '{source}'"
        elif counts.get(potential.node) == 0:
            message = f"'{potential.node}' has no instances"
        else:
            message = f"no instance of '{source}' can use '{potential.node}'"
            if compilation.request.excluded:
                message += f" without the excluded {quoted_list(compilation.request.excluded)}"
        at = self._request.at
        return ConflictEntry("count", potential.node, message, at.source.name, at.line + 1)


def _is_worth_starting_from(plan: Plan) -> bool:
    """Whether a plan is large, or stores attributes, which its alternatives must respect too."""
    instances = plan.instances.values()
    return len(instances) > _MOST_PLANNED_AFRESH or any(
        record.attributes or record.capabilities for record in instances
    )


def _exclusions_of(excluded: Iterable[str], template: str) -> list[str]:
    """Returns the exclusions that name a template or its instances."""
    return [
        name
        for name in excluded
        if name == template or ((identity := InstanceId.parse(name)) and template in (identity.stem, identity.template))
    ]
