"""A call of the library leaves the process as it found it, and memory levels off."""

import gc
import json
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import tosca_potentials as tp

SERVICE = Path(__file__).parent / "library/service.yaml"


def settings():
    return sys.getrecursionlimit(), gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()


def in_python(program):
    """Runs the program in a fresh interpreter, and reads the JSON that it prints."""
    command = [sys.executable, "-c", f"import gc, json, sys, tosca_potentials as tp\n{program}"]
    done = subprocess.run(command, cwd=SERVICE.parent, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.parametrize("collector_is_on", [True, False])
def test_settings_are_as_they_were_after_each_call_and_after_an_exception(collector_is_on):
    if not collector_is_on:
        gc.disable()
    try:
        before = settings()
        graph = tp.load(SERVICE)
        assert settings() == before
        tp.to_json(tp.plan(graph))
        assert settings() == before
        with pytest.raises(tp.UnknownName):
            tp.to_text(graph, focus="nothing")
        assert settings() == before
    finally:
        gc.enable()


def test_the_collector_runs_while_calls_overlap_and_the_last_call_restores_the_limit():
    has_started, may_finish = threading.Event(), threading.Event()

    class SlowPath:
        def __fspath__(self):
            has_started.set()
            may_finish.wait()
            return str(SERVICE)

    before = settings()
    slow_call = threading.Thread(target=tp.load, args=[SlowPath()])
    slow_call.start()
    try:
        has_started.wait()
        tp.load(SERVICE)
        assert gc.isenabled()
        assert sys.getrecursionlimit() > before[0]
    finally:
        may_finish.set()
        slow_call.join()
    assert settings() == before


def test_memory_levels_off_while_calls_in_several_threads_overlap():
    graphs_at_peak = in_python("""
from concurrent.futures import ThreadPoolExecutor
def load_and_drop(_):
    tp.load("service.yaml")
    return sys.getallocatedblocks()
load_and_drop(0)
gc.collect()
start = sys.getallocatedblocks()
graph = tp.load("service.yaml")
one_graph = sys.getallocatedblocks() - start
sys.setswitchinterval(0.0002)
with ThreadPoolExecutor(8) as pool:
    print((max(pool.map(load_and_drop, range(600))) - start) / one_graph)
""")
    assert graphs_at_peak < 300


def test_large_graphs_that_are_dropped_are_freed_and_frozen_objects_stay_frozen():
    blocks, stays_frozen = in_python("""
nodes = "".join(f"    app{number}: {{type: App, requirements: [host: large]}}\\n" for number in range(4000))
large = tp.Text(open("service.yaml").read() + nodes)
blocks = []
for _ in range(8):
    tp.load(large)
    blocks.append(sys.getallocatedblocks())
gc.freeze()
tp.load(large)
print(json.dumps([blocks, gc.get_freeze_count() > 0]))
""")
    assert max(blocks) < 2 * blocks[0], blocks
    assert stays_frozen


def test_deep_values_and_filters_can_be_read_after_the_call():
    deep_filter = "{$not: [" * 90 + "{$equal: [$get_property: [SELF, CAPABILITY, cpus], 4]}" + "]}" * 90
    deep_list = "[" * 190 + "{$get_attribute: [web, late]}" + "]" * 190
    definitions = (
        "  App:\n    attributes: {late: {type: string}}\n    properties: {deep: {type: list, required: false}}\n"
    )
    text = SERVICE.read_text().replace("  App:\n", definitions)
    text += f"    deep:\n      type: App\n      properties: {{deep: {deep_list}}}\n"
    text += f"      requirements: [host: {{node_filter: {deep_filter}}}]\n"
    node = tp.load(tp.Text(text)).nodes["deep"]
    assert [potential.node.name for potential in node.requirements["host"].potentials] == ["small"]
    value = node.properties["deep"]
    assert "late" in str(value.expression if isinstance(value, tp.Pending) else value)
