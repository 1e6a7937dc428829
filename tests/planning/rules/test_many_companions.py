"""Many Beside rules whose others have fixed counts, and could fill their machines before any member is placed."""

import pytest

import tosca_potentials as tp
from tests.planning.services import graph_of


@pytest.fixture(autouse=True)
def without_a_clock(monkeypatch):
    """Only counted work ends a search, so that a busy machine gives the same plans."""
    monkeypatch.setattr("tosca_potentials.solver.work.monotonic", lambda: 0)


@pytest.mark.parametrize("strict", ["true", "false"])
def test_each_cache_leaves_room_for_its_workers(strict):
    nodes = ["machine: {type: Machine, capabilities: {host: {properties: {cpus: 16}}}}"]
    policies = ["- elastic: {type: p:Scale, targets: [machine]}"]
    for n in range(25):
        nodes += [
            f"cache{n}: {{type: Node, count: 4, requirements: [host: {{allocation: {{cpus: 4}}}}]}}",
            f"worker{n}: {{type: Node, count: 8, requirements: [host: {{allocation: {{cpus: 2}}}}]}}",
        ]
        policies += [
            f"- near{n}: {{type: p:Beside, targets: [worker{n}], properties: {{others: [cache{n}], strict: {strict}}}}}",
            f"- apart{n}: {{type: p:Separate, targets: [worker{n}], properties: {{max_per_domain: 2}}}}",
        ]
    plan = tp.plan(graph_of("\n".join(nodes), "\n".join(policies)), time_limit=2)
    assert (plan.status, plan.objective["broken_rules"], plan.counts["machine"]) == ("optimal", 0, 50)


def test_workers_may_be_in_other_vms_of_the_same_machine():
    nodes = [
        "machine: {type: Machine, capabilities: {host: {properties: {cpus: 32}}}}",
        "vm: {type: Machine, capabilities: {host: {properties: {cpus: 8}}},"
        " requirements: [host: {node: machine, allocation: {cpus: 8}}]}",
    ]
    policies = ["- elastic: {type: p:Scale, targets: [machine, vm]}"]
    for n in range(20):
        nodes += [
            f"cache{n}: {{type: Node, count: 3, requirements: [host: {{node: vm, allocation: {{cpus: 6}}}}]}}",
            f"worker{n}: {{type: Node, count: 12, requirements: [host: {{node: vm, allocation: {{cpus: 2}}}}]}}",
        ]
        policies += [
            f"- near{n}: {{type: p:Beside, targets: [worker{n}], properties: {{others: [cache{n}]}}}}",
            f"- apart{n}: {{type: p:Separate, targets: [cache{n}]}}",
        ]
    plan = tp.plan(graph_of("\n".join(nodes), "\n".join(policies)), time_limit=3)
    assert plan.status in ("optimal", "feasible")
