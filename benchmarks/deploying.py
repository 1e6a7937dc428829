"""Times the steps of generated plans through the Python API and the command line.

Run it as `python benchmarks/deploying.py`.
"""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from processes import OURS, measure, print_table

import tosca_potentials as tp

_SIZES = (1_000, 10_000)
_RUNS = 3
_APPS_ON_A_HOST = 9
_DESIGN = """\
tosca_definitions_version: tosca_2_0
imports:
  - {profile: "org.oasis-open.simple:2.0"}
node_types:
  Machine:
    derived_from: Compute
    attributes: {address: {type: string}}
    interfaces:
      Standard:
        operations:
          create:
            implementation: {primary: boot}
            inputs: {number: {type: integer, value: $node_index}}
            outputs: {address: {type: string, mapping: [SELF, address]}}
  App:
    derived_from: SoftwareComponent
    properties: {label: {type: string}}
    attributes: {address: {type: string}}
    interfaces:
      Standard:
        operations:
          create:
            implementation: {primary: install}
            inputs:
              label: {type: string, value: {$get_property: [SELF, label]}}
              machine: {type: string, value: {$get_attribute: [SELF, RELATIONSHIP, host, TARGET, address]}}
            outputs: {address: {type: string, mapping: [SELF, address]}}
service_template:
  node_templates:
    machine: {type: Machine, count: HOSTS, capabilities: {host: {properties: {mem_size: 9 GB}}}}
    app:
      type: App
      count: APPS
      properties: {label: {$concat: [app-, $node_index]}}
      requirements: [{host: {node: machine, allocation: {mem_size: 1 GB}}}]
"""


def _write(folder: Path, size: int) -> tuple[Path, Path, Path]:
    """Writes a design of full machines, a plan, and one in which an application of each machine moves to the next."""
    hosts = size // (_APPS_ON_A_HOST + 1)
    apps = size - hosts
    design = folder / f"service-{size}.yaml"
    design.write_text(_DESIGN.replace("HOSTS", str(hosts)).replace("APPS", str(apps)))
    instances = {f"machine_{index}": {"template": "machine"} for index in range(hosts)}
    instances |= {f"app_{index}": {"template": "app"} for index in range(apps)}
    plans = []
    for name, moved in (("plan", 0), ("replan", hosts)):
        relationships = [
            {"source": f"app_{index}", "requirement": "host", "target": f"machine_{(index + (index < moved)) % hosts}"}
            for index in range(apps)
        ]
        plans.append(folder / f"{name}-{size}.json")
        plans[-1].write_text(json.dumps({"instances": instances, "relationships": relationships}))
    return design, plans[0], plans[1]


def _walk(topology: tp.Topology) -> None:
    for step in topology.steps():
        step.inputs()
        step.finish({"address": f"{step.instance}.example"} if step.implementation else {})
    tp.to_json(topology.to_plan())


def _seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(_RUNS):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def _measure(folder: Path, size: int) -> dict[str, float]:
    design, plan, replan = _write(folder, size)
    graph = tp.load(design)
    return {
        "walk the steps, and save the state": _seconds(lambda: _walk(tp.Topology(graph, plan))),
        "the steps of a replan": _seconds(lambda: tp.Topology(graph, replan, previous=plan).steps()),
        "`steps --format json`": measure(
            [*OURS, "steps", str(design), str(plan), "--format", "json", "--offline"], _RUNS
        ).cpu,
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (_measure(Path(folder), size) for size in _SIZES)
    rows = [[job, f"{small[job]:.2f} s", f"{large[job]:.2f} s", f"{large[job] / small[job]:.1f}"] for job in small]
    print_table(["Job", *(f"{size:,} instances" for size in _SIZES), "Ratio"], rows)


if __name__ == "__main__":
    main()
