"""Plans the cases of a family, and prints a row for each."""

from __future__ import annotations

import json
import math
import tempfile
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from pathlib import Path

from attrs import frozen
from processes import OURS, Run, measure, print_table

from placement import alibaba, cloud, generated, mixes, roadef, sage, vector
from placement.cases import Case, Clone, Family
from placement.scoring import PlanScore, WrongPlan, require

FAMILIES = {
    "packing": generated.FAMILY,
    "mixes": mixes.FAMILY,
    "cloud": cloud.FAMILY,
    "vector": vector.FAMILY,
    "alibaba": alibaba.FAMILY,
    "sage": sage.FAMILY,
    "roadef": roadef.FAMILY,
}
_GRACE_SECONDS = 90
"""A run is ended so long after its time limit, which does not count reading and writing."""


@frozen
class Outcome:
    """What the planner made of a case. There is a score only if there is a plan and it is right."""

    run: Run
    status: str
    score: PlanScore | None = None
    bound: float | None = None
    """The planner's own lower bound on the cost."""


def print_family(family: Family, folders: Sequence[Path], words: Collection[str], time_limit: float | None) -> None:
    """Runs the cases whose names contain one of the words, or all. One of the folders must be a clone of its data."""
    make_case = family.make_case
    if family.repository:
        clones = (Clone(folder, family.commit) for folder in folders)
        clone = next(filter(Clone.has_commit, clones), None)
        if clone is None:
            print(f"Skipped: this needs --clone, with a clone of github.com/{family.repository}.\n")
            return
        make_case = partial(make_case, clone=clone)

    def rows() -> Iterator[Sequence[str]]:
        outcomes: dict[str, Outcome] = {}
        for name in family.names:
            if words and not any(word in name for word in words):
                continue
            case = make_case(name)
            outcomes[name] = plan(case, time_limit or family.time_limit)
            reference = outcomes[name].bound if case.reference is None else case.reference
            if case.reference_case:
                if case.reference_case not in outcomes:
                    outcomes[case.reference_case] = plan(
                        make_case(case.reference_case), time_limit or family.time_limit
                    )
                score = outcomes[case.reference_case].score
                reference = score.cost if score else None
            yield name, *_cells(case, outcomes[name], reference), *case.baselines()

    head = "Problem", "Target", "Wall", "CPU", "Memory", "Result", "Reference", *family.baseline_titles
    print_table(head, rows())


def plan(case: Case, time_limit: float) -> Outcome:
    """Plans a case in a fresh process, and verifies the plan."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "service.yaml").write_text(json.dumps(case.document, indent=1), encoding="utf-8")
        options = [*case.options, "--offline", "--time-limit", time_limit, "--format", "json"]
        run = measure([*OURS, "plan", "service.yaml", *options], limit=time_limit + _GRACE_SECONDS, cwd=Path(folder))
    if not run.output:
        return Outcome(run, "no answer")
    answer = json.loads(run.output)
    if answer["status"] not in ("optimal", "feasible"):
        return Outcome(run, answer["status"])
    try:
        score = case.verify(answer)
        stated = answer["objective"].get("cost", 0)
        require(math.isclose(stated, score.cost), f"the plan says that it costs {stated}, not {score.cost}")
    except WrongPlan as fault:
        return Outcome(run, f"WRONG: {fault}")
    bound = score.cost if answer["status"] == "optimal" else (answer.get("bounds") or {}).get("cost")
    return Outcome(run, answer["status"] + (", cut short" if answer.get("cut_short") else ""), score, bound)


def _cells(case: Case, outcome: Outcome, reference: float | PlanScore | None) -> list[str]:
    result = outcome.status
    reference_cost = reference.cost if isinstance(reference, PlanScore) else reference
    if outcome.score and reference_cost:
        result = f"{_figure(outcome.score)} ({outcome.score.cost / reference_cost - 1:+.2%}), {outcome.status}"
    verdict = "met" if _meets_target(case, outcome, reference) else "MISSED"
    run = outcome.run
    measured = f"{run.wall:.1f} s", f"{run.cpu:.1f} s", f"{run.megabytes:.0f} MB"
    return [f"{_target(case)}: {verdict}", *measured, result, _figure(reference)]


def _target(case: Case) -> str:
    if isinstance(case.reference, PlanScore):
        return "no worse"
    if case.tolerance is None:
        return "a plan"
    if case.tolerance:
        return f"within {100 * case.tolerance:g}%"
    return "proven optimum" if case.needs_proof else "optimum"


def _meets_target(case: Case, outcome: Outcome, reference: float | PlanScore | None) -> bool:
    if outcome.score is None or (case.needs_proof and outcome.status != "optimal"):
        return False
    if isinstance(reference, PlanScore):
        return outcome.score <= reference
    if case.tolerance is None:
        return True
    return reference is not None and outcome.score.cost <= reference * (1 + case.tolerance)


def _figure(value: float | PlanScore | None) -> str:
    """A cost, after the preference and the broken rules where those are not zero."""
    if not isinstance(value, PlanScore):
        return f"{value:,.0f}" if value else "none"
    if value.preference or value.broken_rules:
        return f"{value.preference}/{value.broken_rules}/{value.cost:,}"
    return f"{value.cost:,}"
