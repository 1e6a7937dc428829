"""The whole `plan` command on services of many shapes.

    python benchmarks/planning.py [WORD]

It generates each service, plans it, checks the answer, and prints a Markdown table. WORD picks some of the rows.
The large placement problems are in packing.py.
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

from planning_problems import PROBLEMS, TYPES
from processes import OURS, measure, print_table


def row(name, seconds, make):
    with tempfile.TemporaryDirectory() as temporary:
        folder, problem = Path(temporary), make()
        for file, text in {"types.yaml": TYPES, **problem.files}.items():
            (folder / file).write_text(text, encoding="utf-8")
        command = [*OURS, "plan", "service.yaml", "--format", "json"]
        if "--previous" in problem.options:
            measure([*command, "-o", "previous.json"], cwd=folder)
        run = measure([*command, *problem.options], runs=2, cwd=folder)
    if not run.output:
        sys.exit(f"{name}: the planner gave no answer: {run.errors}")
    plan = json.loads(run.output)
    counts = Counter(instance["template"] for instance in plan["instances"].values())
    is_right = problem.is_right(plan, counts)
    verdict = "WRONG" if not is_right else "met" if run.wall <= seconds else "MISSED"
    answer = (
        f"{plan['status']}, {len(plan['instances']):,} instances"
        if plan["instances"]
        else f"{plan['status']}, {len(plan['conflict'])} entries"
    )
    if "--previous" in problem.options and plan["instances"]:
        moves = plan["objective"]["moves"]
        answer += f", moves {moves} (at least {(plan.get('bounds') or plan['objective'])['moves']})"
    elif plan["status"] == "feasible":
        answer += f", cost {plan['objective']['cost'] / plan['bounds']['cost'] - 1:.1%} above the bound"
    return name, f"{seconds} s: {verdict}", f"{run.wall:.2f} s", f"{run.cpu:.2f} s", f"{run.megabytes:.0f} MB", answer


def main(word=""):
    print_table(
        ("Problem", "Target", "Wall", "CPU", "Memory", "Answer"), (row(*each) for each in PROBLEMS if word in each[0])
    )


if __name__ == "__main__":
    main(*sys.argv[1:2])
