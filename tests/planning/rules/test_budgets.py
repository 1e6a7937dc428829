"""What a user is told of a budget that allows no plan."""

import pytest

import tosca_potentials as tp
from tests.planning.rules.designs import app, design, machine, policy


def plan_within(limit, stock=9, **budget):
    nodes = {"small": machine(4, 3.0), "large": machine(8, 5.5), "web": app(4, 3)}
    rules = {
        "elastic": policy("Scale", ["small", "large"], max=stock),
        "prices": policy("Cost", ["small", "large"], property="price"),
        "purse": policy("Budget", ["small", "large"], max=limit, **budget),
    }
    return tp.plan(tp.load(design(nodes, **rules)))


@pytest.mark.parametrize(("budget", "enough"), [({}, 8.5), ({"property": "host.cpus"}, 12)])
def test_the_conflict_says_how_much_would_be_enough(budget, enough):
    (entry,) = [entry for entry in plan_within(8, **budget).conflict if entry.name == "purse"]
    assert entry.message.endswith(f"; {enough} would be enough")
    assert plan_within(enough, **budget).status == "optimal"


def test_no_amount_is_named_where_money_would_not_help():
    plan = plan_within(1, stock=0)
    assert plan.status == "infeasible"
    assert not any("enough" in entry.message for entry in plan.conflict)
