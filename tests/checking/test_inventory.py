"""What a plan may take from an inventory, and what it pays for."""

import pytest

import tosca_potentials as tp
from tests.checking.designs import file_text, load, objective, refusal, topology, warnings

LAYERS = file_text(
    """
    left: {type: Machine, properties: {price: 5.0}}
    right: {type: Machine, properties: {price: 1.0}}
    on_left: {type: VM, requirements: [{host: left}]}
    on_right: {type: VM, requirements: [{host: right}]}
    noisy: {type: App, requirements: [{host: on_left}]}
    """,
    "prices: {type: 'p:Cost', targets: [left, right], properties: {property: price}}",
)
WEB = "web: {type: App}"


def test_what_an_existing_node_stands_on_is_paid_for_and_a_node_that_is_only_listed_is_not(tmp_path):
    assert objective(load(tmp_path, WEB, site=LAYERS), "web_0>site/on_left_0 site/right_0").cost == 5


@pytest.mark.parametrize("excluded", ["site/left_0", "site/left"])
def test_an_exclusion_takes_out_what_stands_on_it_and_moving_off_is_free(tmp_path, excluded):
    graph, before = load(tmp_path, WEB, site=LAYERS), "web_0>site/on_left_0"
    assert "'site/on_left_0' stands on 'site/left_0'" in refusal(graph, before, excluded=[excluded])
    assert objective(graph, "web_0>site/on_right_0", before, excluded=[excluded]).moves == 0
    assert objective(graph, "web_0>site/on_right_0", before).moves == 1
    assert "takes out 'site/noisy_0' and 'site/on_left_0'" in warnings(graph, "web_0>site/right_0", excluded=[excluded])


def test_the_others_of_a_rule_include_existing_nodes_that_the_plan_does_not_use(tmp_path):
    graph = load(
        tmp_path, WEB, "quiet: {type: 'p:Avoid', targets: [web], properties: {others: [site/noisy]}}", site=LAYERS
    )
    assert objective(graph, "web_0>site/right_0").cost == 1
    assert "'site/noisy_0'" in refusal(graph, "web_0>site/left_0")


def test_a_plan_may_repeat_but_not_change_the_relationships_of_an_existing_node(tmp_path):
    graph = load(tmp_path, WEB, site=LAYERS)
    assert objective(graph, "web_0>site/on_left_0 site/on_left_0>site/left_0").cost == 5
    assert "cannot change that" in refusal(graph, "web_0>site/on_left_0 site/on_left_0>site/right_0")


def test_stock_makes_its_own_relationships_within_capacity(tmp_path):
    provider = file_text(
        """
        account: {type: Account, count: 2, capabilities: {quota: {properties: {cpus: 4}}}}
        vm: {type: Flavour, requirements: [{account: {node: account, allocation: {cpus: 4}}}]}
        """,
        "stock: {type: 'p:Scale', targets: [vm], properties: {max: 9}}",
    )
    graph = load(tmp_path, "job: {type: App, count: 3}", site=provider)
    two = "job_0>site/vm_0 job_1>site/vm_1 job_2>site/vm_1"
    assert objective(graph, two).instances == 3
    assert "capacity-exceeded" in refusal(graph, "job_0>site/vm_0 job_1>site/vm_1 job_2>site/vm_2")
    assert "capacity-exceeded" in refusal(
        graph, f"{two} site/vm_0:account>site/account_1 site/vm_1:account>site/account_1"
    )
    assert "relationship-count" in refusal(
        graph, f"{two} site/vm_0:account>site/account_0 site/vm_0:account>site/account_1"
    )


def test_the_inventory_is_a_fallback_unless_the_source_prefers_it(tmp_path):
    nodes = "own: {type: Machine}\nweb: {type: App}\napi: {type: App}"
    graph = load(
        tmp_path, nodes, "near: {type: 'p:Prefer', targets: [web], properties: {nodes: {site/left: 1}}}", site=LAYERS
    )
    results = [
        objective(graph, f"own_0 {hosts}")
        for hosts in (
            "web_0>own_0 api_0>own_0",
            "web_0>site/on_left_0 api_0>site/left_0",
            "web_0>site/right_0 api_0>own_0",
        )
    ]
    assert [(result.fallbacks, result.preference) for result in results] == [(0, 1), (1, 0), (1, 1)]


def test_an_unpriced_node_beside_priced_ones_gets_a_warning(tmp_path):
    site = file_text(
        "paid: {type: Machine}\ngift: {type: Machine}\nforgotten: {type: Machine}",
        """
        price: {type: 'p:Cost', targets: [paid], properties: {per_instance: 5}}
        free: {type: 'p:Cost', targets: [gift], properties: {per_instance: 0}}
        """,
    )
    graph = load(tmp_path, WEB, site=site)
    assert warnings(graph, "web_0>site/gift_0") == ""
    assert "unpriced: the plan uses 'site/forgotten'" in warnings(graph, "web_0>site/forgotten_0")


def test_a_selecting_instance_has_the_values_of_its_node_and_makes_no_relationships(tmp_path):
    nodes = "own: {type: Machine}\nvm: {type: VM, directives: [select, create], properties: {price: 9.0}}"
    graph = load(tmp_path, nodes, site=LAYERS)
    assert objective(graph, "own_0 vm_0=site/on_left_0").fallbacks == 0
    assert objective(graph, "vm_0>own_0").fallbacks == 1
    assert "requirements are not made" in refusal(graph, "vm_0=site/on_left_0 vm_0>own_0")
    assert "relationship-count" in refusal(graph, "own_0 vm_0")
    for plan, price, hosts_price in (("own_0 vm_0=site/on_left_0", None, 5.0), ("vm_0>own_0", 9.0, None)):
        path = "[{$get_property: [vm, price]}, {$get_property: [vm, RELATIONSHIP, host, TARGET, price]}]"
        assert tp.evaluate(graph, path, plan=topology(plan)) == (price, hosts_price)


def test_a_filter_sees_the_capacity_that_the_inventory_leaves_free(tmp_path):
    site = file_text("""
        box: {type: Machine, count: 2, capabilities: {host: {properties: {cpus: 4}}}}
        tenant: {type: App, requirements: [{host: {node: [box, 0], allocation: {cpus: 3}}}]}
    """)
    free = "{$greater_or_equal: [{$available_allocation: [SELF, CAPABILITY, cpus]}, 4]}"
    graph = load(
        tmp_path,
        f"web: {{type: App, requirements: [{{host: {{node_filter: {free}, allocation: {{cpus: 1}}}}}}]}}",
        site=site,
    )
    assert objective(graph, "web_0>site/box_1").conditional == 0
    assert "not-a-potential" in refusal(graph, "web_0>site/box_0")
