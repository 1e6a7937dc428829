"""Damages YAML files at the level of their nodes. `python -m tests.fuzzing.mutation SECONDS FOLDER...` fuzzes with it."""

import copy
import random
import sys
import time
import traceback
from pathlib import Path

import yaml

import tosca_potentials as tp

ODD_VALUES = [
    *(
        "",
        "~",
        "0",
        "-1",
        "1.5",
        "1e999",
        ".nan",
        "true",
        "99999999999999999999",
        "UNBOUNDED",
        "SELF",
        "ALL",
        "HOST",
        "1 GB",
        "0 B",
    ),
    *(
        "$value",
        "$node_index",
        "$relationship_index",
        "[]",
        "{}",
        "[[]]",
        "[1, 2]",
        "[0, 0]",
        "[select]",
        "[substitute]",
        "{a: b}",
    ),
    *(
        "{get_input: x}",
        "{$get_input: []}",
        "{$get_property: [SELF, TARGET, x]}",
        "{get_attribute: [HOST, x]}",
        "{$sum: [1, a]}",
    ),
    *("{$get_property: [SELF, [a], {b: c}]}", "{$not: []}", "{[a, 1]: b}", "{type: x}", "{$custom: 1}", "'\\e[31m\"<'"),
]


def slots(node):
    """Every place that holds a node, as a list and a position in it."""
    if isinstance(node, yaml.CollectionNode):
        for position, entry in enumerate(node.value):
            yield node, position
            yield from slots(entry[1] if isinstance(node, yaml.MappingNode) else entry)


def mutated(text, rng):
    root = yaml.compose(text, yaml.CSafeLoader)
    for _ in range(rng.choice([1, 1, 2, 4])):
        places = list(slots(root))[1:]
        if not places:
            break
        (holder, position), (other, other_position) = rng.choice(places), rng.choice(places)
        is_map = isinstance(holder, yaml.MappingNode)
        donor = other.value[other_position]
        donor_key, donor_value = donor if isinstance(other, yaml.MappingNode) else (donor, donor)
        action = rng.choice(["drop", "duplicate", "swap", "swap", "retype", "retype", "rename", "graft"])
        if action == "drop":
            del holder.value[position]
        elif action == "duplicate":
            holder.value.insert(position, copy.deepcopy(holder.value[position]))
        elif action == "graft":
            holder.value.append(copy.deepcopy((donor_key, donor_value) if is_map else donor_value))
        elif action == "rename" and is_map:
            holder.value[position] = copy.deepcopy(donor_key), holder.value[position][1]
        else:
            new = (
                copy.deepcopy(rng.choice([donor_key, donor_value]))
                if action == "swap"
                else yaml.compose(rng.choice(ODD_VALUES) or "''")
            )
            holder.value[position] = (holder.value[position][0], new) if is_map else new
    return yaml.serialize(root, Dumper=yaml.CSafeDumper)


def exercise(origin, **options):
    """Runs validate, graph and plan. Bad input may be refused, but never with a fault of ours."""
    report = tp.validate(origin, allow_dangling=True, network=False, **options)
    assert all(each.code != "internal-error" for each in report.diagnostics)
    tp.to_json(report)
    try:
        graph = tp.load(origin, allow_dangling=True, network=False, **options)
        tp.to_json(graph, expand=True), tp.to_dot(graph), tp.to_text(graph)
        plan = tp.plan(graph, time_limit=2)
        tp.to_json(plan), tp.to_text(plan)
    except tp.InvalidTemplate as invalid:
        assert all(each.code != "internal-error" for each in invalid.diagnostics), invalid


def options_for(path):
    return {name: path.with_name(name) for name in ("inventory", "catalog") if path.with_name(name).is_dir()}


def fuzz(seconds, folders):
    paths = sorted(path for folder in folders for path in Path(folder).rglob("*.y*ml") if path.stat().st_size < 20_000)
    faults, tried, end = set(), 0, time.monotonic() + seconds
    while time.monotonic() < end:
        seed = random.getrandbits(32)
        path = random.choice(paths)
        try:
            text = mutated(path.read_bytes(), random.Random(seed))
        except (yaml.YAMLError, TypeError):
            continue
        tried += 1
        try:
            exercise(tp.Text(text, str(path.with_name("mutant.yaml"))), **options_for(path))
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (frame.filename, frame.lineno) not in faults:
                faults.add((frame.filename, frame.lineno))
                print(f"{path} seed {seed}: {error!r:.300} at {frame.filename}:{frame.lineno}", flush=True)
    print(f"{tried} inputs, {len(faults)} faults")


if __name__ == "__main__":
    fuzz(float(sys.argv[1]), sys.argv[2:])
