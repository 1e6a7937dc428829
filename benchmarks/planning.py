"""The whole `plan` command on generated services of many shapes. The large placement problems are in placement/."""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from planning_problems import PROBLEMS, TYPES
from processes import OURS, measure, print_table


def print_problems(words=()):
    """Plans the problems whose names contain one of the words, or all, and prints a row for each."""
    chosen = [problem for problem in PROBLEMS if not words or any(word in problem.name for word in words)]
    print_table(("Problem", "Target", "Wall", "CPU", "Memory", "Answer"), map(_row, chosen))


def _row(problem):
    service = problem.generate()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for file, text in {"types.yaml": TYPES, **service.files}.items():
            (folder / file).write_text(text, encoding="utf-8")
        command = [*OURS, "plan", "service.yaml", "--offline", "--format", "json"]
        if "--previous" in service.options:
            measure([*command, "-o", "previous.json"], cwd=folder)
        run = measure([*command, *service.options], runs=2, cwd=folder)
    if not run.output:
        sys.exit(f"{problem.name}: the planner gave no answer: {run.errors}")
    plan = json.loads(run.output)
    counts = Counter(instance["template"] for instance in plan["instances"].values())
    verdict = "met" if run.wall <= problem.seconds else "MISSED"
    if not service.is_right(plan, counts):
        verdict = "WRONG"
    measured = f"{run.wall:.2f} s", f"{run.cpu:.2f} s", f"{run.megabytes:.0f} MB"
    return problem.name, f"{problem.seconds} s: {verdict}", *measured, _answer(plan, "--previous" in service.options)


def _answer(plan, is_replan):
    if not plan["instances"]:
        return f"{plan['status']}, {len(plan.get('conflict', ()))} entries"
    answer = f"{plan['status']}, {len(plan['instances']):,} instances"
    objective = plan["objective"]
    bounds = plan.get("bounds") or objective
    if is_replan:
        return f"{answer}, moves {objective['moves']} (at least {bounds['moves']})"
    if plan["status"] == "feasible" and bounds.get("cost"):
        return f"{answer}, cost {objective['cost'] / bounds['cost'] - 1:.1%} above the bound"
    return answer
