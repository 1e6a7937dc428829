"""What text, pictures and pages all say of a plan as a whole."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.export.wording import many
from tosca_potentials.topology.plans import ConflictEntry, Plan

_STATUSES = {
    "optimal": "no better plan exists",
    "feasible": "every rule holds, but a better plan may exist",
    "infeasible": "no plan exists",
    "unknown": "the search ended with no plan, and no proof that there is none",
}


def verdict(plan: Plan) -> tuple[str, str]:
    """The status, and what it means."""
    return (plan.status, _STATUSES[plan.status]) if plan.status else ("topology", "as it was given")


def summary(plan: Plan) -> Iterator[str]:
    """The lines that follow the status."""
    if plan.instances or plan.status in ("optimal", "feasible"):
        existing = sum(each.existing for each in plan.instances.values())
        instances = many(len(plan.instances), "instance") + (f" ({existing:,} existing)" if existing else "")
        yield f"{instances}, {many(len(plan.relationships), 'relationship')}"
        scores = [_score(plan, name) for name, value in plan.objective.items() if value or name == "instances"]
        if scores:
            yield f"objective: {', '.join(scores)}"
    if plan.cut_short:
        yield "the search was cut short, so another run, or a longer --time-limit, may give another answer"


def _score(plan: Plan, name: str) -> str:
    value, bound = plan.objective[name], plan.bounds.get(name)
    text = f"{name.replace('_', ' ')} {value:,.12g}"
    if bound is None or not value or bound >= value:
        return text
    return f"{text} (at best {bound:,.12g}, {(value - bound) / abs(value):.1%} less)"


def conflict_heading(plan: Plan) -> str:
    if len(plan.conflict) == 1:
        return "This cannot hold"
    doubt = "" if plan.conflict_is_minimal else " (time ran out, so some of them may play no part)"
    return f"These cannot hold together{doubt}"


def conflict_line(entry: ConflictEntry) -> str:
    return f"{entry.file}:{entry.line}: {entry.kind} '{entry.name}': {entry.message}"


def instance_names(names: Sequence[str], most: int | None) -> str:
    """A run of indexes is written `web_0..web_9`. After `most` runs, the rest is counted."""
    runs: list[list[str]] = []
    following = None
    for name in names:
        if name != following:
            if len(runs) == most:
                break
            runs.append([])
        runs[-1].append(name)
        template, _, index = name.rpartition("_")
        following = f"{template}_{int(index) + 1}" if index.isdecimal() and len(index) < 18 else None
    rest = len(names) - sum(map(len, runs))
    text = ", ".join(f"{run[0]}..{run[-1]}" if len(run) > 3 else ", ".join(run) for run in runs)
    return f"{text} and {rest:,} more" if rest else text
