"""The `plan` command: exit statuses, limits on the search, and files."""

import csv
import json
import os
import random
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

import tosca_potentials as tp
from tests.planning.services import service

CROWDED = service(
    "box: {type: Machine, count: 2}\nweb: {type: Node, count: 2, requirements: [host: box]}",
    "- apart: {type: p:Separate, targets: [web]}",
)


def ranked_packing(templates):
    """Preferences that capacity cannot meet, on priced hosts: only the solver improves on the first plan."""
    chance = random.Random(1)
    nodes = [
        f"box{n}: {{type: Machine, properties: {{price: {7 + 3 * n}.0}}, capabilities: {{host: {{properties: {{cpus: {61 + 29 * n}}}}}}}}}"
        for n in range(3)
    ]
    nodes += [
        f"app{n}: {{type: Node, count: 2, requirements: [host: {{allocation: {{cpus: {chance.randint(17, 47)}}}}}]}}"
        for n in range(templates)
    ]
    apps = ", ".join(f"app{n}" for n in range(templates))
    policies = f"""
    - stock: {{type: p:Scale, targets: [box0, box1, box2], properties: {{max: {templates // 3}}}}}
    - prices: {{type: p:Cost, targets: [box0, box1, box2], properties: {{property: price}}}}
    - liked: {{type: p:Prefer, targets: [{apps}], properties: {{nodes: {{box0: 1, box1: 2}}}}}}"""
    return service("\n".join(nodes), policies)


def test_a_failed_replan_leaves_the_file_as_it_was(cli, write):
    write("service.yaml", CROWDED)
    assert cli("plan", "service.yaml", "-o", "plan.json").returncode == 0
    saved = write("service.yaml", CROWDED).with_name("plan.json")
    before = saved.read_bytes()
    done = cli("plan", "service.yaml", "--previous", "plan.json", "--exclude", "box_0", "-o", "plan.json")
    assert (done.returncode, saved.read_bytes()) == (1, before)
    assert "'apart' needs 2 machines for 'web'" in done.stderr


def test_with_an_output_file_the_conflict_is_still_shown(cli, write, tmp_path):
    write("service.yaml", CROWDED)
    done = cli("plan", "service.yaml", "--exclude", "box_0", "-o", "plan.json")
    assert (done.returncode, json.loads((tmp_path / "plan.json").read_text())["status"]) == (1, "infeasible")
    assert "'apart' needs 2 machines for 'web'" in done.stderr


@pytest.mark.parametrize("option", ["--objective=price", "--time-limit=0", "--time-limit=nan", "--workers=0"])
def test_wrong_usage(cli, option):
    assert cli("plan", "service.yaml", option).returncode == 2


def test_the_plan_depends_on_neither_workers_nor_hash_seed(cli, write):
    write("service.yaml", ranked_packing(6))
    runs = [
        cli("plan", "service.yaml", "--format=json", f"--workers={n}", env={"PYTHONHASHSEED": str(n)}) for n in (1, 4)
    ]
    assert runs[0].stdout == runs[1].stdout
    assert json.loads(runs[0].stdout)["status"] == "optimal"


def test_the_solver_is_not_imported_for_nothing(write):
    code = "import sys, tosca_potentials as tp; print(tp.plan(tp.load(sys.argv[1])).status, 'ortools' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, write("service.yaml", CROWDED)], capture_output=True, check=True)
    assert done.stdout.split() == [b"optimal", b"False"]


def test_the_time_limit_gives_the_best_plan_so_far():
    plan = tp.plan(tp.load(tp.Text(ranked_packing(30))), time_limit=0.3)
    assert plan.status == "feasible"
    assert plan.bounds["preference"] < plan.objective["preference"]


def test_no_answer_in_time_is_exit_status_3(cli, write):
    nodes = "\n".join(f"app{n}: {{type: Node, requirements: [host: {{allocation: {{cpus: 3}}}}]}}" for n in range(4))
    write(
        "service.yaml",
        service(f"box: {{type: Machine, count: 3, capabilities: {{host: {{properties: {{cpus: 4}}}}}}}}\n{nodes}"),
    )
    done = cli("plan", "service.yaml", "--time-limit=0.000001", "--format=json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "unknown")


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_ctrl_c_gives_the_best_plan_so_far(write):
    terminal, line = os.openpty()
    command = [
        sys.executable,
        "-m",
        "tosca_potentials",
        "plan",
        write("service.yaml", ranked_packing(90)),
        "--format=json",
    ]
    # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
    restore = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with subprocess.Popen([*command, "--time-limit=100"], stdout=subprocess.PIPE, stderr=line, **restore) as process:
        assert b"planning: preference" in os.read(terminal, 200)
        process.send_signal(signal.SIGINT)
        plan = json.loads(process.communicate(timeout=60)[0])
    os.close(terminal)
    os.close(line)
    assert (process.returncode, plan["status"], plan["cut_short"]) == (0, "feasible", True)


@pytest.fixture
def field(shared, monkeypatch):
    monkeypatch.chdir(shared / "corpus")
    table = Path("field.tsv").read_text(encoding="utf-8")
    urls = dict(each.split("=", 1) for each in re.findall(r"map (http\S+=[^\s;]+)", table))

    def load(path, **options):
        folder = Path("field", Path(path).parts[0])
        return tp.load(f"field/{path}", map_url=urls, profile_paths=folder, allow_dangling=True, **options)

    return [row["path"] for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)], load


def test_real_templates_are_planned_or_say_what_is_missing(field):
    (paths, load), outcomes = field, Counter()
    for path in paths:
        try:
            graph = load(path)
        except tp.InvalidTemplate:
            continue
        try:
            plan = tp.plan(graph)
        except tp.InvalidTemplate as refused:
            assert all("the input" in error.message or "--flavour" in error.message for error in refused.diagnostics), (
                path
            )
            continue
        outcomes[plan.status] += 1
        assert plan.status == "optimal" or (plan.conflict and plan.conflict_is_minimal), path
        made = {
            (plan.instances[each.source].template, each.requirement, each.assignment, each.implicit)
            for each in plan.relationships
        }
        for node in (each for each in graph.nodes.values() if plan.counts.get(each.name)):
            for name, requirement in node.requirements.items():
                for position, match in enumerate(() if requirement.alternatives else requirement.assignments):
                    assert not match.size or (node.name, name, position, match.assignment.implicit) in made, path
    assert outcomes["optimal"] > 20 * outcomes["infeasible"]


def test_a_real_cluster_and_a_real_flavour_get_the_counts_that_they_state(field):
    _, load = field
    cluster = tp.plan(load("indigo-types/examples/galaxy_cluster.yaml", inputs={"wn_num": 10}))
    assert {name: count for name, count in cluster.counts.items() if count != 1} == {
        "lrms_wn": 10,
        "wn_node": 10,
        "galaxy_wn": 10,
    }
    flavour = tp.plan(load("tacker/samples/practical_vnf_package/Definitions/df_scalable.yaml"))
    assert [name for name, count in flavour.counts.items() if count != 1] == ["VDU_2", "VDU2_CP0", "VDU2_CP1"]
    assert flavour.needs == (("VDU_placement_policy", "2 different nfvi_node"),)
