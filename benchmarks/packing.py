"""The planner on large placement problems, beside first-fit decreasing and a direct CP-SAT model.

    python benchmarks/packing.py [--seed N] [--baseline-seconds S]

It runs `tosca-potentials plan` on generated files, checks each plan, and prints a Markdown table.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from packing_problems import as_tosca, flavours, planted, triplets, uniform
from processes import OURS, measure, print_table


def cases(seed):
    """Each with how far above the bound, or the planted optimum, its result may be, and in how many seconds."""
    for count in (120, 250, 500, 1000):
        yield uniform(count, seed), 0, 8
    yield triplets(501, seed), 0, 8
    yield flavours(5000, 40, seed), 0.01, 10
    yield planted(5000, 1800, seed), 0.01, 10
    yield flavours(500, 200, seed), 0.05, 30


def price(kind):
    """Where hosts have no price, the result is their number."""
    return kind.cost or 1


def domains(problem, item, host, kind):
    for rule in problem.items[item].rules:
        label = problem.rules[rule].label
        yield rule, host if label is None else problem.bins[kind].labels[label]


def first_fit_decreasing(problem):
    """The kinds of the hosts that it opens: each time the one with most capacity for its price that takes the item."""
    totals = [sum(item.count * item.demand[r] for item in problem.items) for r in range(len(problem.bins[0].capacity))]

    def size(amounts):
        return sum(amount / total for amount, total in zip(amounts, totals, strict=True))

    ranked = sorted(range(len(problem.bins)), key=lambda k: price(problem.bins[k]) / size(problem.bins[k].capacity))
    hosts, members = [], Counter()
    for item in sorted(range(len(problem.items)), key=lambda item: -size(problem.items[item].demand)):
        count, demand, _, _ = problem.items[item]
        for _ in range(count):
            offers = [(kind, list(problem.bins[kind].capacity)) for kind in ranked]
            for position, (kind, free) in enumerate(hosts + offers):
                if all(map(int.__le__, demand, free)):
                    joined = list(domains(problem, item, min(position, len(hosts)), kind))
                    if all(members[rule, domain] < problem.rules[rule].max_per_domain for rule, domain in joined):
                        break
            members.update(joined)
            free[:] = map(int.__sub__, free, demand)
            if position >= len(hosts):
                hosts.append((kind, free))
    return [kind for kind, _ in hosts]


def direct_model(problem, hosts_of_each_kind, seconds):
    """An integer for each template and host. None if it has no plan in time, which includes building the model."""
    from ortools.sat.python import cp_model

    deadline = time.monotonic() + seconds
    model = cp_model.CpModel()
    placed, members, cost = defaultdict(list), defaultdict(list), []
    for index, kind in enumerate(problem.bins):
        before = 1
        for host in range(hosts_of_each_kind):
            if time.monotonic() > deadline:
                return None
            used = model.new_bool_var("")
            model.add(used <= before)
            before = used
            cost.append(price(kind) * used)
            counts = [model.new_int_var(0, item.count, "") for item in problem.items]
            for r, capacity in enumerate(kind.capacity):
                demands = [item.demand[r] for item in problem.items]
                model.add(cp_model.LinearExpr.weighted_sum(counts, demands) <= capacity * used)
            for item, count in enumerate(counts):
                placed[item].append(count)
                for domain in domains(problem, item, (index, host), index):
                    members[domain].append(count)
    for item, counts in placed.items():
        model.add(sum(counts) == problem.items[item].count)
    for (rule, _), counts in members.items():
        model.add(sum(counts) <= problem.rules[rule].max_per_domain)
    model.minimize(sum(cost))
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = max(0, deadline - time.monotonic())
    solver.parameters.linearization_level = 2
    found = solver.solve(model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return round(solver.objective_value) if found else None


def run_planner(problem):
    with tempfile.TemporaryDirectory() as folder:
        service = Path(folder, "service.yaml")
        service.write_text(as_tosca(problem), encoding="utf-8")
        run = measure([*OURS, "plan", service, "--format", "json"])
    if run.status != 0:
        sys.exit(f"the planner gave no plan: {run.errors}")
    return run


def checked_result(problem, plan):
    """What the plan's hosts cost, if it places every instance and breaks no limit."""
    templates = {name: instance["template"] for name, instance in plan["instances"].items()}
    kinds = {name: int(template[4:]) for name, template in templates.items() if template.startswith("host")}
    hosts = {link["source"]: link["target"] for link in plan["relationships"]}
    placed, loads, members = Counter(), Counter(), Counter()
    for source, host in hosts.items():
        item = int(templates[source].removeprefix("app"))
        placed[item] += 1
        loads.update({(host, r): amount for r, amount in enumerate(problem.items[item].demand)})
        members.update(domains(problem, item, host, kinds[host]))
    if (
        any(placed[index] != item.count for index, item in enumerate(problem.items))
        or any(load > problem.bins[kinds[host]].capacity[r] for (host, r), load in loads.items())
        or any(count > problem.rules[rule].max_per_domain for (rule, _), count in members.items())
    ):
        sys.exit("the plan is wrong")
    return sum(price(problem.bins[kind]) for kind in kinds.values())


def proven_bound(problem, plan, result):
    if plan["status"] == "optimal":
        return result
    if problem.bins[0].cost:
        return round(plan["bounds"]["cost"])
    return round(plan["bounds"]["instances"]) - sum(item.count for item in problem.items)


def row(case, allowed_gap, allowed_seconds, baseline_seconds):
    problem = case.problem
    run = run_planner(problem)
    plan = json.loads(run.output)
    result = checked_result(problem, plan)
    bound = proven_bound(problem, plan, result)
    best = case.optimum or bound

    def shown(value):
        return f"{value:,} (+{value / best - 1:.2%})" if value else f"no plan in {baseline_seconds:g} s"

    opened = first_fit_decreasing(problem)
    met = result <= best * (1 + allowed_gap) and run.wall <= allowed_seconds
    return (
        case.name,
        f"{f'{allowed_gap:.0%}' if allowed_gap else 'optimum'} in {allowed_seconds} s: {'met' if met else 'MISSED'}",
        f"{run.wall:.1f} s",
        f"{run.cpu:.1f} s",
        f"{run.megabytes:.0f} MB",
        f"{shown(result)}, {plan['status']}",
        f"{bound:,}",
        shown(sum(price(problem.bins[kind]) for kind in opened)),
        shown(direct_model(problem, len(opened), baseline_seconds)) if baseline_seconds else "not run",
    )


def main(seed=1, baseline_seconds=16):
    print_table(
        ("Problem", "Target", "Wall", "CPU", "Memory", "Result", "Bound", "First-fit decreasing", "Direct CP-SAT"),
        (row(*each, baseline_seconds) for each in cases(seed)),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--baseline-seconds", type=float, default=16, help="for each direct CP-SAT model; 0 skips it")
    main(**vars(parser.parse_args()))
