"""The patterns of TOSCA 2.0 chapter 14, and values that differ by index."""

from collections import Counter

import pytest

import tosca_potentials as tp
from tests.planning.services import graph_of, targets


def pattern(left, right, assignment, room=None):
    capabilities = f", capabilities: {{feature: {{properties: {{target-count: {room}}}}}}}" if room else ""
    nodes = f"right: {{type: Node, count: {right}{capabilities}}}\nleft: {{type: Node, count: {left}, requirements: [uses: {assignment}]}}"
    return tp.plan(graph_of(nodes))


@pytest.mark.parametrize(
    ("left", "right", "assignment", "room", "leaving", "arriving"),
    [
        pytest.param(4, 1, "right", None, 1, 4, id="many-to-one"),
        pytest.param(1, 4, "{node: right, count: 4}", None, 4, 1, id="one-to-many"),
        pytest.param(2, 3, "{node: right, count: 3}", None, 3, 2, id="full mesh"),
        pytest.param(4, 4, "[right, $node_index]", None, 1, 1, id="matched pairs"),
        pytest.param(4, 4, "{node: right, allocation: {target-count: 1}}", 1, 1, 1, id="random pairs"),
        pytest.param(3, 6, "{node: right, count: 2, allocation: {target-count: 1}}", 1, 2, 1, id="1:2"),
        pytest.param(6, 4, "{node: right, count: 2, allocation: {target-count: 1}}", 3, 2, 3, id="3:2"),
    ],
)
def test_patterns(left, right, assignment, room, leaving, arriving):
    made = targets(pattern(left, right, assignment, room))
    assert {name: len(set(each)) for name, each in made.items()} == {f"left_{n}": leaving for n in range(left)}
    assert Counter(each for ends in made.values() for each in ends) == {f"right_{n}": arriving for n in range(right)}


def test_mismatched_pairs_cycle_through_the_targets():
    plan = pattern(5, 2, "[right, {$remainder: [$node_index, 2]}]")
    assert targets(plan) == {f"left_{n}": [f"right_{n % 2}"] for n in range(5)}


def test_more_sources_than_room_is_a_conflict_with_the_numbers():
    plan = pattern(6, 6, "{node: right, count: 2, allocation: {target-count: 1}}", 1)
    [capacity] = [each.message for each in plan.conflict if each.kind == "capacity"]
    assert (
        capacity
        == "the 6 instances of 'right' have room for 6 of 'feature.target-count', but the instances of 'left' ask for 12, which is 6 too much"
    )


def test_an_index_that_no_instance_has():
    plan = pattern(3, 2, "[right, $node_index]")
    assert (plan.status, plan.conflict[0].name) == ("infeasible", "left.uses")


def test_relationship_index_picks_targets_and_values():
    plan = pattern(
        1,
        5,
        "{node: [right, {$product: [$relationship_index, 2]}], count: 3, relationship: {properties: {lane: $relationship_index}}}",
    )
    assert [(each.target, each.properties) for each in plan.relationships] == [
        (f"right_{2 * n}", {"lane": n}) for n in range(3)
    ]


SITES = "site: {type: Site, count: 3, properties: {zone: {$get_input: [zones, $node_index]}}}\n"
ZONES = "zones: {type: list, entry_schema: string, default: [a, a, b]}"


def test_each_instance_gets_its_own_input():
    plan = tp.plan(graph_of(SITES, inputs=ZONES))
    assert [each.properties["zone"] for each in plan.instances.values()] == ["a", "a", "b"]


def test_too_few_inputs_for_the_instances():
    with pytest.raises(tp.InvalidTemplate, match="no entry at index 3"):
        tp.plan(graph_of(SITES.replace("count: 3", "count: 4"), inputs=ZONES))


def test_values_by_index_count_for_rules_and_filters():
    nodes = f"""{SITES}db: {{type: Node, count: 2, requirements: [host: site]}}
app: {{type: Node, requirements: [host: {{node: site, node_filter: {{$equal: [$get_property: [SELF, TARGET, zone], b]}}}}]}}"""
    plan = tp.plan(graph_of(nodes, "- apart: {type: p:Separate, targets: [db], properties: {property: zone}}", ZONES))
    assert targets(plan, "host") == {"db_0": ["site_0"], "db_1": ["site_2"], "app_0": ["site_2"]}


@pytest.mark.parametrize(("apps", "hosts"), [(1, 1), (4, 3), (900, 42)])
def test_capacity_by_index_in_an_open_range(apps, hosts):
    nodes = f"""
    box: {{type: Machine, capabilities: {{host: {{properties: {{cpus: {{$sum: [$node_index, 1.0]}}}}}}}}}}
    app: {{type: Node, count: {apps}, requirements: [host: {{allocation: {{cpus: 1}}}}]}}"""
    plan = tp.plan(graph_of(nodes), on_demand=True)
    assert (plan.status, plan.counts["box"]) == ("optimal", hosts)
