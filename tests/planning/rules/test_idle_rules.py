"""A rule that would have no effect, or another than it seems to, is reported. So are files of policies in the wrong place."""

import json
from pathlib import Path

import pytest

import tosca_potentials as tp
from tests.planning.rules.designs import app, design, machine, policy


@pytest.fixture
def saved(tmp_path):
    """Saves a design under a name, and returns its path."""

    def save(name, data):
        path = tmp_path / f"{name}.yaml"
        path.write_text(json.dumps(data))
        return path

    return save


@pytest.fixture
def service(saved):
    return saved("service", design({"machine": machine(price=3.0), "web": app(), "db": app()}))


def only_policies(**policies):
    data = design({}, **policies)
    del data["service_template"]["node_templates"]
    return data


def codes(result):
    return [diagnostic.code for diagnostic in result.diagnostics]


PRICES = policy("Cost", ["Machine"], property="price")


def test_a_file_of_policies_alone_is_valid_with_a_warning_that_its_names_are_not_looked_up(saved):
    report = tp.validate(saved("rules", only_policies(prices=PRICES, quiet=policy("Avoid", ["db"], others=["web"]))))
    assert codes(report) == ["unverified"]


def test_the_properties_in_a_file_of_policies_alone_are_checked(saved):
    report = tp.validate(saved("rules", only_policies(quiet=policy("Avoid", ["db"], other=["web"]))))
    assert "unknown-property" in codes(report)


def test_a_file_of_policies_is_no_inventory(saved, service):
    report = tp.validate(service, inventory=saved("rules", only_policies(prices=PRICES)))
    assert "invalid-policy" in codes(report)


def test_a_file_of_policies_that_is_given_twice_counts_once(saved, service):
    rules = saved("rules", only_policies(prices=PRICES))
    assert tp.plan(tp.load(service, policies=[rules, rules])).objective["cost"] == 3


@pytest.mark.parametrize("rule", [PRICES, policy("Scale", ["Machine"], max=3)])
def test_another_type_of_the_same_name_is_an_error(saved, service, rule):
    data = only_policies(rule=rule) | {"node_types": {"Machine": {"properties": {"price": {"type": "float"}}}}}
    data["imports"] = data["imports"][:1]
    assert codes(tp.validate(service, policies=saved("rules", data))) == ["invalid-policy"]


def test_a_type_with_no_templates_gets_a_warning(saved, service):
    data = only_policies(quiet=policy("Avoid", ["db"], others=["Job"])) | {"node_types": {"Job": {}}}
    assert codes(tp.validate(service, policies=saved("rules", data))) == ["no-targets"]


@pytest.mark.parametrize("others", [[], ["db"]])
def test_an_avoid_with_no_others_but_its_members_gets_a_warning(saved, service, others):
    rules = saved("rules", only_policies(quiet=policy("Avoid", ["db"], others=others)))
    assert codes(tp.validate(service, policies=rules)) == ["no-targets"]


def test_a_budget_for_members_that_cost_nothing_gets_a_warning(saved, service):
    rules = saved("rules", only_policies(prices=PRICES, purse=policy("Budget", ["web"], max=1)))
    assert codes(tp.plan(tp.load(service, policies=rules))) == ["unpriced"]


def test_a_budget_in_the_wrong_unit_is_one_error_for_all_members(saved):
    nodes = {"small": machine(), "large": machine()}
    data = design(nodes, purse=policy("Budget", [], max="12 GB", property="price"))
    assert codes(tp.validate(saved("service", data))) == ["invalid-policy"]


def test_a_conflict_says_that_a_member_has_no_domain(saved):
    rule = policy("Avoid", ["machine"], others=["web"], node_type="App")
    plan = tp.plan(tp.load(saved("service", design({"machine": machine(), "web": app()}, quiet=rule))))
    assert "no chain of 'machine' has any App" in plan.conflict[0].message


def test_a_conflict_names_what_a_budget_cannot_pay_for(saved):
    nodes = {"small": machine(2, 1.0), "large": machine(8, 9.0), "db": app()}
    stock = policy("Scale", ["small", "large"], max=2)
    prices = policy("Cost", ["small", "large"], property="price")
    data = design(nodes, stock=stock, prices=prices, purse=policy("Budget", [], max=5))
    graph = tp.load(saved("service", data))
    _, large = tp.explain(graph, "db.host", plan=tp.plan(graph)).choices
    assert "one of 'large' would add 9" in large.conflict[0].message


def test_a_conflict_names_contradictory_counts_of_a_vm_that_has_ports(saved):
    package = Path(__file__).parents[3] / "service_templates" / "relay"
    rules = saved("rules", only_policies(few=policy("Scale", ["VNF/worker"], max=2)))
    plan = tp.plan(tp.load(package, flavour="pool", policies=rules))
    assert [entry.name for entry in plan.conflict] == ["few", "VNF/worker"]
