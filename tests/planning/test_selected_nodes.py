"""A node counts once in a rule, whether it is named itself or through the instances that select it."""

import random
from collections import Counter

import pytest

import tosca_potentials as tp
from tests.planning.test_against_brute_force import SEEDS, first_plan, replan
from tests.planning.worlds import World

SELECTING = {"type": "Db", "directives": ["select"]}


def policy(of_type, targets, **properties):
    return {of_type.lower(): {"type": f"p:{of_type}", "targets": targets, "properties": properties}}


def machine(zone):
    return {"type": "Machine", "properties": {"price": 1, "zone": zone}}


def database(host, price=2):
    return {"type": "Db", "properties": {"price": price}, "requirements": [{"host": host}]}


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
    app = {"type": "App", "properties": {"price": 0}, "requirements": [{"uses": "Db"}]}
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


@pytest.mark.parametrize("question", [first_plan, replan])
def test_answers_equal_brute_force(question, tmp_path):
    outcomes = Counter()
    for seed in SEEDS[::2]:
        try:
            chance = random.Random(seed)
            outcomes[question(random_selections(chance), chance, tmp_path)] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert outcomes["optimal"] >= 3, outcomes
