"""Says which methods a search has run, for how long, and what each has gained."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.policies.amounts import as_plain_number
from tosca_potentials.solver.objective import CriteriaOrder, Score
from tosca_potentials.solver.problem import MethodRun


def run_log(runs: Sequence[MethodRun], objective: CriteriaOrder) -> Iterator[str]:
    """Yields one line for each method, in the order in which they first ran."""
    by_method: dict[str, list[MethodRun]] = {}
    for run in runs:
        by_method.setdefault(run.method, []).append(run)
    for method, own in by_method.items():
        gains = []
        if any(run.gain is None for run in own):
            gains.append("found a first plan")
        if gain := sum(run.gain or 0 for run in own):
            gains.append(f"lowered {_leading(gain, objective)}")
        if bound_gain := sum(run.bound_gain for run in own):
            gains.append(f"raised the bound on {_leading(bound_gain, objective)}")
        yield f"{method}: {sum(run.seconds for run in own):.2f} s of work; {', and '.join(gains) or 'gained nothing'}"


def _leading(difference: Score, objective: CriteriaOrder) -> str:
    """Names the first criterion in which two scores differ, with the amount, such as "cost by 3"."""
    criterion, amount = objective.leading(difference)
    return f"{criterion.value} by {as_plain_number(amount):g}"
