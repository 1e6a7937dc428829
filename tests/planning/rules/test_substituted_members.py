"""A substituted instance with no host of its own is wherever the hosted instances inside it are."""

import json

import pytest

import tosca_potentials as tp
from tests.planning.rules.designs import app, design, machine, policy


@pytest.fixture
def load(tmp_path):
    """Loads two boxes of two workers each, a db and machines on demand, under some policies."""
    types = tmp_path / "box.yaml"
    types.write_text(json.dumps({"tosca_definitions_version": "tosca_2_0", "node_types": {"Box": {}}}))

    def saved(name, data):
        data["imports"].append(types.name)
        (tmp_path / name).write_text(json.dumps(data))
        return tmp_path / name

    offer = design({"worker": app(count=2)}, licence=policy("Cost", ["worker"], per_instance=10))
    offer["service_template"]["substitution_mappings"] = {"node_type": "Box"}
    stock = design(
        {"machine": machine()},
        stock=policy("Scale", ["machine"], max=6),
        price=policy("Cost", ["machine"], per_instance=1),
    )
    given = {"catalog": saved("offer.yaml", offer), "inventory": saved("stock.yaml", stock)}
    nodes = {"box": {"type": "Box", "directives": ["substitute"], "count": 2}, "db": app()}
    return lambda **policies: tp.load(saved("service.yaml", design(nodes, **policies)), **given)


def guests(plan):
    """Returns, for each machine, the outermost instances that have something on it."""
    found = {}
    for relationship in plan.relationships:
        found.setdefault(relationship.target, set()).add(relationship.source.partition("/")[0])
    return sorted(map(sorted, found.values()))


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (policy("Avoid", ["db"], others=["box"]), [["box_0", "box_1"], ["db_0"]]),
        (policy("Avoid", ["box"], others=["db"], strict=False), [["box_0", "box_1"], ["db_0"]]),
        (policy("Separate", ["box", "db"]), [["box_0"], ["box_1"], ["db_0"]]),
        (policy("Colocate", ["box", "db"]), [["box_0", "box_1", "db_0"]]),
        (policy("Beside", ["box"], others=["db"]), [["box_0", "box_1", "db_0"]]),
    ],
)
def test_a_rule_about_machines_follows_a_member_into_its_parts(load, rule, expected):
    assert guests(tp.plan(load(rule=rule))) == expected


@pytest.mark.parametrize("rule", [policy("Avoid", ["db"], others=["box"]), policy("Separate", ["box"])])
def test_check_finds_parts_that_share_a_machine(load, rule):
    crowded = tp.plan(load())
    assert {found.code for found in tp.check(load(rule=rule), crowded).diagnostics} == {"rule-broken"}


def test_a_separate_that_cannot_follow_its_members_says_so(load):
    plan = tp.plan(load(rule=policy("Separate", ["box"], strict=False)))
    assert [found.code for found in plan.diagnostics] == ["unverified"]


def test_a_budget_counts_what_is_inside_its_members(load):
    enough = tp.plan(load(purse=policy("Budget", ["box"], max=40)))
    too_little = load(purse=policy("Budget", ["box"], max=39))
    assert (enough.status, tp.plan(too_little).status) == ("optimal", "infeasible")
    assert [found.code for found in tp.check(too_little, enough).diagnostics] == ["rule-broken"]


def test_a_partial_plan_leaves_out_one_worker_and_not_its_whole_box(load):
    plan = tp.plan(load(purse=policy("Budget", ["box"], max=39)), partial=True)
    assert (len(plan.unplaced), plan.objective["cost"]) == (1, 31)
