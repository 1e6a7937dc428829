"""A node counts once in a rule, whether it is named itself or through the instances that select it."""

import random
from collections import Counter

import pytest

import tosca_potentials as tp
from tests.planning.test_against_brute_force import SEEDS, first_plan, replan
from tests.planning.worlds import World, path_to

SELECTING = {"type": "Db", "directives": ["select"]}
ZONES = [path_to(end, "RELATIONSHIP", "host", "TARGET", "zone") for end in ("SOURCE", "TARGET")]
ALL_IN_ITS_ZONE = {"node": "Db", "count": "UNBOUNDED", "node_filter": {"$equal": ZONES}}


def policy(of_type, targets, **properties):
    return {of_type.lower(): {"type": f"p:{of_type}", "targets": targets, "properties": properties}}


def machine(zone):
    return {"type": "Machine", "properties": {"price": 1, "zone": zone}}


def database(host, price=2):
    return {"type": "Db", "properties": {"price": price}, "requirements": [{"host": host}]}


def application(price, *requirements):
    return {"type": "App", "properties": {"price": price}, "requirements": list(requirements)}


def world_of(site, nodes, rules, stock=()):
    return World(
        {
            "site": {"node_templates": site, "policies": [policy("Cost", list(site), property="price"), *stock]},
            "service": {"node_templates": nodes, "policies": []},
            "rules": {"policies": rules},
        }
    )


@pytest.mark.parametrize(
    ("rule", "status"),
    [
        (policy("Avoid", ["first"], others=["site/db"]), "optimal"),
        (policy("Avoid", ["first"], others=["second"]), "optimal"),
        (policy("Avoid", ["site/db"], others=["first"]), "optimal"),
        (policy("Beside", ["first"], others=["site/db"]), "infeasible"),
        (policy("Beside", ["first"], others=["second"]), "infeasible"),
        (policy("Budget", ["first", "second"], max=2), "optimal"),
        (policy("Budget", ["first", "second"], max=2, property="price"), "optimal"),
        (policy("Budget", ["first", "second"], max=1), "infeasible"),
    ],
)
def test_two_instances_select_the_only_database(rule, status, tmp_path):
    world = world_of({"box": machine("x"), "db": database("box")}, {"first": SELECTING, "second": SELECTING}, [rule])
    assert tp.plan(world.load(tmp_path)).status == status


def test_an_unused_existing_node_is_company_even_if_the_targets_cover_it(tmp_path):
    site = {"box": machine("x"), "db": database("box"), "spare": database("box", 5)}
    app = application(0, {"uses": "Db"})
    plan = tp.plan(world_of(site, {"app": app}, [policy("Beside", ["Db"], others=["Db"])]).load(tmp_path))
    assert (plan.status, plan.objective["cost"]) == ("optimal", 3)


def random_selections(chance):
    """Returns a world in which the members and the others of one rule are often the same nodes."""
    pick = chance.choice
    site = {"east": machine("x"), "west": machine(pick("xy"))}
    site |= {f"db{number}": database(pick(["east", "west"]), pick([1, 2, 3])) for number in range(pick([1, 2, 3]))}
    stock = []
    if chance.random() < 0.4:
        site["db0"]["requirements"] = [{"host": "Machine"}]
        stock.append(policy("Scale", ["db0"], min=pick([0, 1]), max=2))
    nodes = {"first": SELECTING | {"count": pick([1, 1, 2])}, "second": SELECTING}
    if chance.random() < 0.3:
        nodes["second"] = database("Machine") | {"directives": ["select", "create"]}
    names = ["first", "first", "second", "second", "site/db0", "Db"]
    members = list({pick(names): None, pick(names): None})
    of_type = pick(["Avoid", "Beside", "Budget"])
    if of_type == "Budget":
        properties = {"max": chance.randint(1, 5)} | pick([{}, {"property": "price"}])
    else:
        properties = {"others": list({pick(names): None, pick(names): None}), "strict": pick([True, False])}
        properties |= pick([{}, {"property": "zone"}])
    if of_type == "Avoid":
        properties["max_per_domain"] = pick([0, 0, 1])
    return world_of(site, nodes, [policy(of_type, members, **properties)], stock)


def random_onlookers(chance):
    """Returns a world in which a rule or a filter looks at existing nodes that the plan need not use."""
    pick = chance.choice
    site = {"east": machine("x"), "west": machine(pick("xy"))}
    site |= {f"db{number}": database(pick(["east", "west"]), pick([1, 2, 3])) for number in range(2)}
    for name in ("old", "older"):
        site[name] = application(pick([1, 2]), {"host": pick(["east", "west"])}, {"uses": pick(["db0", "db1"])})
    nodes = {"chosen": {"type": "App", "directives": ["select"], "count": pick([1, 2])}}
    nodes["new"] = application(0, {"host": "Machine"}, {"uses": "Db"})
    properties = {"via": ["uses"], "strict": pick([True, False])} | pick([{}, {}, {"node_type": "Db"}])
    if chance.random() < 0.4:
        nodes["new"] = application(0, {"host": "Machine"}, {"uses": ALL_IN_ITS_ZONE}) | {"count": pick([1, 2])}
    of_type = pick(["Separate", "Colocate", "Avoid", "Beside"])
    if of_type in ("Avoid", "Beside"):
        properties["others"] = [pick(["site/old", "site/db0", "Db"])]
    members = ["chosen"] if "count" in nodes["new"] else ["chosen", pick(["new", "Db"])]
    rules = [policy(of_type, members, **properties), *pick([[], [policy("Budget", ["Db"], max=3)]])]
    return world_of(site, nodes, rules)


@pytest.mark.parametrize("random_world", [random_selections, random_onlookers])
@pytest.mark.parametrize("question", [first_plan, replan])
def test_answers_equal_brute_force(question, random_world, tmp_path):
    outcomes = Counter()
    for seed in SEEDS[::3]:
        try:
            chance = random.Random(seed)
            outcomes[question(random_world(chance), chance, tmp_path)] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert outcomes["optimal"] >= 2, outcomes


@pytest.mark.parametrize(("of_type", "status"), [("Colocate", "optimal"), ("Separate", "infeasible")])
def test_a_chain_passes_through_what_an_existing_node_uses_without_paying_for_it(of_type, status, tmp_path):
    app = application(4, {"uses": "Db"})
    site = {"box": machine("x"), "db": database("box"), "app": app}
    nodes = {"chosen": {"type": "App", "directives": ["select"]}, "first": SELECTING}
    alone = world_of(site, {"chosen": nodes["chosen"]}, [policy(of_type, ["chosen"], via=["uses"])])
    plan = tp.plan(alone.load(tmp_path))
    assert (plan.status, plan.objective["cost"]) == ("optimal", 4)
    assert tp.plan(world_of(site, nodes, [policy(of_type, list(nodes), via=["uses"])]).load(tmp_path)).status == status


def test_unbounded_does_not_pay_for_existing_nodes_that_fail_its_filter(tmp_path):
    site = {"east": machine("x"), "west": machine("y"), "near": database("east"), "far": database("west", 5)}
    app = application(0, {"host": "Machine"}, {"uses": ALL_IN_ITS_ZONE})
    plan = tp.plan(world_of(site, {"app": app}, []).load(tmp_path))
    assert (plan.status, plan.objective["cost"]) == ("optimal", 3)


@pytest.mark.parametrize(("state", "selected"), [("up", "site/db_0"), ("down", None)])
def test_a_filter_reads_the_attributes_of_the_selected_node(state, selected, tmp_path):
    site = {"box": machine("x"), "db": database("box") | {"attributes": {"state": state}}}
    is_up = {"$equal": [{"$get_attribute": ["SELF", "TARGET", "state"]}, "up"]}
    first = {"type": "Db", "properties": {"price": 1}, "directives": ["select", "create"]}
    nodes = {"first": first, "app": application(0, {"uses": {"node": "first", "node_filter": is_up}})}
    plan = tp.plan(world_of(site, nodes, []).load(tmp_path))
    assert (plan.status, plan.instances["first_0"].selected) == ("optimal", selected)
