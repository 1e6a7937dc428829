"""What each rule refuses, and what it adds to the objective."""

import random
from collections import Counter

import pytest

import tosca_potentials as tp
from tests.checking.designs import file_text, load, objective, refusal, warnings

ZONES = """
    a: {type: Machine, count: 2, properties: {zone: a, price: 2.0}}
    b: {type: Machine, properties: {zone: b, price: 0.1}}
    bare: {type: Machine}
    web: {type: App, count: 3}
    batch: {type: App, count: 2}
"""
MACHINES = "a_0 a_1 b_0 bare_0"
INSTANCES = ["web_0", "web_1", "web_2", "batch_0", "batch_1"]


def placed(*hosts):
    return " ".join([MACHINES, *(f"{guest}>{host}" for guest, host in zip(INSTANCES, hosts, strict=True))])


def naive_breaks(kind, members, others, limit):
    """`members` and `others` map instances to their domains."""
    held = Counter(domain for domain in members.values() if domain)
    homeless = len(members) - held.total()
    if kind == "Separate":
        return homeless * len(members) + sum(sum(range(count - limit + 1)) for count in held.values())
    if kind == "Colocate":
        return homeless + max(0, len(held) - 1)
    if kind == "Avoid":
        near = Counter(domain for name, domain in others.items() if name not in members)
        return homeless + sum(max(0, near[domain] - limit) for domain in held)
    return sum(
        not any(domain and other != name and others[other] == domain for other in others)
        for name, domain in members.items()
    )


@pytest.mark.parametrize("kind", ["Separate", "Colocate", "Avoid", "Beside"])
@pytest.mark.parametrize("by_zone", [False, True])
def test_domain_rules_agree_with_a_naive_count(tmp_path, kind, by_zone):
    chance = random.Random(kind)
    for others, limit in ((["batch"], 1), (["App"], 2), (["web"], 1)):
        properties = {"property": "zone"} if by_zone else {}
        if kind in ("Separate", "Avoid"):
            properties["max_per_domain"] = limit = limit - (kind == "Avoid")
        if kind in ("Avoid", "Beside"):
            properties["others"] = others
        soft, strict = (
            load(
                tmp_path, ZONES, f"r: {{type: 'p:{kind}', targets: [web], properties: {properties | {'strict': flag}}}}"
            )
            for flag in (False, True)
        )
        for _ in range(15):
            hosts = chance.choices(MACHINES.split(), k=5)
            zones = [{"a": "a", "b": "b"}.get(host[:-2]) for host in hosts]
            domains = dict(zip(INSTANCES, zones if by_zone else hosts, strict=True))
            members = {name: domain for name, domain in domains.items() if name.startswith("web")}
            listed = {name: domain for name, domain in domains.items() if others[0] in ("App", name[:-2])}
            expected = naive_breaks(kind, members, listed, limit)
            assert objective(soft, placed(*hosts)).broken_rules == expected
            if expected:
                assert "rule-broken" in refusal(strict, placed(*hosts))
            else:
                assert objective(strict, placed(*hosts)).broken_rules == 0


def test_a_stored_zone_overrides_the_property(tmp_path):
    graph = load(tmp_path, ZONES, "r: {type: 'p:Separate', targets: [batch], properties: {property: zone}}")
    plan = placed("a_0", "a_0", "a_0", "a_0", "b_0")
    assert objective(graph, plan).broken_rules == 0
    assert "'a' holds" in refusal(graph, plan, state={"b_0": {"attributes": {"zone": "a"}}})


FLAVOURS = """
    small: {type: Flavour, capabilities: {pricing: {properties: {cost: 0.1}}, host: {properties: {cpus: 2}}}}
    web: {type: App}
"""
STOCK = "stock: {type: 'p:Scale', targets: [small]}"


@pytest.mark.parametrize("path", ["cost", "pricing.cost"])
def test_a_budget_caps_the_cost_exactly(tmp_path, path):
    policies = f"""
        {STOCK}
        purse: {{type: 'p:Budget', properties: {{max: 0.3}}}}
        prices: {{type: 'p:Cost', targets: [small], properties: {{property: {path}}}}}
    """
    graph = load(tmp_path, FLAVOURS, policies)
    assert objective(graph, "web_0>small_0 small_1 small_2").numbers()["cost"] == 0.3
    assert "cost of 0.3, but the plan comes to 0.4" in refusal(graph, "web_0>small_0 small_1 small_2 small_3")


def test_a_budget_on_a_property_counts_a_selected_node_once(tmp_path):
    site = file_text("rack: {type: Machine, count: 2, capabilities: {host: {properties: {cpus: 8}}}}")
    nodes = "one: {type: Machine, directives: [select]}\ntwo: {type: Machine, directives: [select]}"
    graph = load(tmp_path, nodes, "quota: {type: 'p:Budget', properties: {property: cpus, max: 10}}", site=site)
    assert objective(graph, "one_0=site/rack_0 two_0=site/rack_0").instances == 0
    assert "comes to 16" in refusal(graph, "one_0=site/rack_0 two_0=site/rack_1")


def test_a_budget_reads_its_max_in_the_units_of_the_property():
    graph = tp.load(
        tp.Text("""
        tosca_definitions_version: tosca_simple_yaml_1_3
        imports: [{profile: "potentials:1.0", namespace_prefix: p}]
        topology_template:
          node_templates:
            small: {type: Compute, capabilities: {host: {properties: {mem_size: 8 GB}}}}
          policies:
            - stock: {type: "p:Scale", targets: [small]}
            - quota: {type: "p:Budget", targets: [small], properties: {property: mem_size, max: 12000 MB}}
        """)
    )
    assert objective(graph, "small_0").instances == 1
    assert "comes to 16 GB" in refusal(graph, "small_0 small_1")


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("{type: 'p:Cost', targets: [a, bare], properties: {property: price}}", "but 'bare' has no value"),
        ("{type: 'p:Cost', targets: [a], properties: {property: zone}}", "needs an amount of 0 or more"),
        ("{type: 'p:Cost', targets: [a], properties: {property: prise}}", "did you mean 'price'?"),
        ("{type: 'p:Separate', targets: [web], properties: {property: tier}}", "has a property 'tier'"),
        ("{type: 'p:Separate', targets: [web], properties: {property: host.cpu}}", "did you mean 'host.cpus'?"),
        ("{type: 'p:Avoid', targets: [web], properties: {others: [bacth]}}", "did you mean 'batch'?"),
        ("{type: 'p:Avoid', targets: [web], properties: {others: [web/inner]}}", "'web/inner'"),
        ("{type: 'p:Budget', properties: {max: 12 GB}}", "must be a number"),
        ("{type: 'p:Budget', targets: [a], properties: {max: 12 GB, property: price}}", "cannot compare"),
        ("{type: 'p:Budget', properties: {max: [1]}}", "must be a number or an amount"),
    ],
)
def test_a_rule_that_cannot_mean_anything_is_an_error_of_the_design(tmp_path, policy, words):
    with pytest.raises(tp.InvalidTemplate) as raised:
        load(tmp_path, ZONES, f"r: {policy}")
    assert words in str(raised.value)


def test_a_property_may_belong_to_hosts_that_are_not_in_the_design(tmp_path):
    policy = "r: {type: 'p:Separate', targets: [db], properties: {property: zone, strict: false}}"
    assert "soft-rule-broken" in warnings(load(tmp_path, "db: {type: Db}", policy), "db_0")


APPS = "web: {type: App, count: 2}\ndb: {type: App}"
SITE = file_text("small: {type: Machine, properties: {price: 2.0}}\nlarge: {type: Machine, properties: {price: 3.0}}")


def test_files_of_policies_price_and_stock_an_inventory_and_name_types(tmp_path):
    operator = [
        file_text(policies="prices: {type: 'p:Cost', targets: [Machine], properties: {property: price}}"),
        file_text(
            policies="""
            stock: {type: 'p:Scale', targets: [site/small], properties: {max: 2}}
            alone: {type: 'p:Avoid', targets: [db], properties: {others: [App]}}
            """
        ),
    ]
    graph = load(tmp_path, APPS, site=SITE, operator=operator)
    assert objective(graph, "web_0>site/small_0 web_1>site/small_0 db_0>site/small_1").cost == 4
    assert "policy 'alone'" in refusal(graph, "web_0>site/small_0 web_1>site/large_0 db_0>site/large_0")
    assert "does not exist" in refusal(graph, "web_0>site/small_0 web_1>site/small_0 db_0>site/small_2")


def test_a_file_of_policies_reaches_inside_one_substituted_template(tmp_path):
    offer = file_text("box: {type: Machine}\nworker: {type: App, count: 2}", mappings="{node_type: Pool}")
    policies = """
        elastic: {type: 'p:Scale', targets: [big/box], properties: {max: 2}}
        apart: {type: 'p:Separate', targets: [big/worker]}
    """
    nodes = "big: {type: Pool, directives: [substitute]}\nlittle: {type: Pool, directives: [substitute]}"
    graph = load(tmp_path, nodes, offers=[offer], operator=[file_text(policies=policies)])
    plan = "big_0@offer0 little_0@offer0 little_0/worker_0>little_0/box_0 little_0/worker_1>little_0/box_0 "
    plan += "big_0/worker_0>big_0/box_0 big_0/worker_1>big_0/box_"
    assert objective(graph, plan + "1").instances == 9
    assert "policy 'apart'" in refusal(graph, plan + "0")
    assert "'little_0/box' has 2 instances" in refusal(graph, plan + "1 little_0/box_1")


def test_a_file_of_policies_has_inputs_of_its_own(tmp_path):
    text = file_text(policies="more: {type: 'p:Scale', targets: [box], properties: {min: {$get_input: boxes}}}")
    graph = load(
        tmp_path, "box: {type: Machine}", operator=[text + "  inputs: {boxes: {type: integer}}"], inputs={"boxes": 2}
    )
    assert "at least 2" in refusal(graph, "box_0")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (file_text(policies="r: {type: 'p:Separate', targets: [wbe]}"), "did you mean 'web'?"),
        (file_text(policies="r: {type: 'p:Scale', targets: [site/smal]}"), "did you mean 'site/small'?"),
        (file_text("box: {type: Machine}"), "cannot have 'node_templates'"),
        ("tosca_definitions_version: tosca_2_0", "has no policies"),
    ],
)
def test_a_mistake_in_a_file_of_policies_is_reported_there(tmp_path, text, words):
    with pytest.raises(tp.InvalidTemplate) as raised:
        load(tmp_path, APPS, site=SITE, operator=[text])
    (error,) = [found for found in raised.value.diagnostics if found.severity == "error"]
    assert error.file.endswith("operator0.yaml")
    assert words in error.message
