"""What the random problems do not reach: 1.x counts, optional and conditional relationships, stages, the inventory."""

import random
from collections import Counter

import pytest

import tosca_potentials as tp
from tests.planning.services import TYPES, graph_of, section, targets
from tosca_potentials.topology.plans import Changes, Move

HOST = "{{type: Machine, capabilities: {{host: {{properties: {{cpus: {}}}}}}}}}"


def refusal(graph, **options):
    with pytest.raises(tp.InvalidTemplate) as raised:
        tp.plan(graph, **options)
    [diagnostic] = raised.value.diagnostics
    return diagnostic


def test_sources_are_spread_evenly_in_file_order():
    nodes = (
        "a: {type: Machine}\nb: {type: Machine, count: 2}\napp: {type: Node, count: 5, requirements: [host: Machine]}"
    )
    assert [each.target for each in tp.plan(graph_of(nodes)).relationships] == ["a_0", "b_0", "b_1", "a_0", "b_0"]


def test_instances_made_on_demand_share_the_load():
    nodes = f"box: {HOST.format(4)}\napp: {{type: Node, count: 9, requirements: [host: {{allocation: {{cpus: 1}}}}]}}"
    assert [each.used for each in tp.plan(graph_of(nodes), on_demand=True).loads] == [3, 3, 3]


def test_arithmetic_is_exact():
    nodes = """
    box: {type: Machine, capabilities: {host: {properties: {cpus: 0.3, memory: 3 GiB}}}}
    app: {type: Node, count: 3, requirements: [host: {allocation: {cpus: 0.1, memory: 1024 MiB}}]}"""
    assert [str(each.used) for each in tp.plan(graph_of(nodes)).loads] == ["0.3", "3 GiB"]


def test_loads_in_units_pass_the_check_when_read_back():
    box = "{type: Machine, count: 3, capabilities: {host: {properties: {memory: 3 GiB, cpus: 1}}}}"
    app = "{type: Node, count: 2, requirements: [host: {allocation: {memory: 1001 B, cpus: 0.1}}]}"
    graph = graph_of(f"box: {box}\napp: {app}")
    text = tp.to_json(tp.plan(graph))
    assert tp.check(graph, tp.Text(text)).valid
    damaged = tp.Text(text.replace('"used": "', '"used": "1'))
    assert {error.code for error in tp.check(graph, damaged).errors} == {"plan-mismatch"}


def test_an_allocation_may_depend_on_its_target():
    nodes = f"""
    small: {HOST.format(2)}
    large: {HOST.format(8)}
    app: {{type: Node, count: 2, requirements: [host: {{allocation: {{cpus: {{$get_property: [SELF, CAPABILITY, cpus]}}}}}}]}}"""
    assert [each.allocation["cpus"] for each in tp.plan(graph_of(nodes)).relationships] == [2, 8]


def test_optional_relationships_come_last_and_cause_no_instance():
    nodes = f"""
    box: {HOST.format(2)}
    guest: {{type: Node, count: 3, requirements: [host: {{optional: true, allocation: {{cpus: 1}}}}]}}
    app: {{type: Node, requirements: [host: {{allocation: {{cpus: 1}}}}]}}"""
    assert targets(tp.plan(graph_of(nodes), on_demand=True), "host") == {"guest_0": ["box_0"], "app_0": ["box_0"]}


def test_a_potential_that_needs_run_time_state_is_the_last_resort():
    nodes = f"""
    unsure: {HOST.format(9)}
    sure: {{type: Machine, properties: {{zone: a}}, capabilities: {{host: {{properties: {{cpus: 2}}}}}}}}
    app:
      type: Node
      count: 3
      requirements:
        - host:
            allocation: {{cpus: 1}}
            node_filter: {{$or: [$equal: [$get_property: [SELF, TARGET, zone], a], $equal: [$get_attribute: [SELF, TARGET, state], up]]}}"""
    made = sorted((each.target, each.conditional) for each in tp.plan(graph_of(nodes)).relationships)
    assert made == [("sure_0", False), ("sure_0", False), ("unsure_0", True)]


def test_a_filter_may_read_a_template_by_name():
    nodes = """
    a: {type: Machine, properties: {zone: a}}
    b: {type: Machine, properties: {zone: b}}
    app:
      type: Node
      requirements:
        - host: {node_filter: {$equal: [$get_property: [SELF, TARGET, zone], $get_property: [db, RELATIONSHIP, host, TARGET, zone]]}}
    db: {type: Node, requirements: [host: Machine]}"""
    plan = tp.plan(graph_of(nodes, "- liked: {type: p:Prefer, targets: [db], properties: {nodes: {b: 1}}}"))
    assert targets(plan, "host") == {"app_0": ["b_0"], "db_0": ["b_0"]}


@pytest.mark.parametrize(
    "app",
    [
        "count: {$get_input: wanted}",
        "requirements: [uses: {node: box, count: {$get_input: wanted}}]",
        "requirements: [host: {allocation: {cpus: {$get_input: wanted}}}]",
        "requirements: [uses: [box, {$get_input: wanted}]]",
        "requirements: [host: {node_filter: {$less_than: [$get_property: [SELF, CAPABILITY, cpus], $get_input: wanted]}}]",
    ],
)
def test_a_missing_input_is_named(app):
    diagnostic = refusal(
        graph_of(f"box: {HOST.format(2)}\napp: {{type: Node, {app}}}", inputs="wanted: {type: integer}")
    )
    assert diagnostic.code == "cannot-plan"
    assert "the input 'wanted'" in diagnostic.message


def test_a_member_with_two_hosts_is_an_error():
    nodes = "box: {type: Machine, count: 2}\napp: {type: Node, requirements: [uses: {node: box, count: 2}]}"
    graph = graph_of(nodes, "- apart: {type: p:Separate, targets: [app], properties: {via: [uses]}}")
    assert "the one host of 'app', but it has 2" in refusal(graph).message


def test_hosting_forms_no_cycle():
    plan = tp.plan(graph_of("a: {type: Machine, requirements: [host: b]}\nb: {type: Machine, requirements: [host: a]}"))
    assert sorted(each.name for each in plan.conflict) == ["a.host", "b.host"]


def test_other_cycles_share_a_stage():
    nodes = """
    top: {type: Node, requirements: [uses: a]}
    a: {type: Node, requirements: [uses: b]}
    b: {type: Node, requirements: [uses: a, host: box]}
    box: {type: Machine}"""
    plan = tp.plan(graph_of(nodes))
    assert plan.stages == (("box_0",), ("a_0", "b_0"), ("top_0",))
    assert [each.code for each in plan.diagnostics] == ["relationship-cycle"]


def test_open_requirements_are_listed():
    plan = tp.plan(graph_of("app: {type: Node, count: 2, requirements: [host: {directives: [external]}]}"))
    assert (plan.open, plan.relationships) == ((("app_0", "host"), ("app_1", "host")), ())


@pytest.mark.parametrize(
    "nodes",
    [
        "app: {type: Node, count: 1000001}",
        "app: {type: Node, count: 9000000000000000000}",
        "db: {type: Node}\napp: {type: Node, requirements: [uses: {node: db, count: 2000000}]}",
        "db: {type: Node, count: 9000}\napp: {type: Node, count: 9000, requirements: [uses: {node: db, count: 9000}]}",
    ],
)
def test_limits(nodes):
    assert refusal(graph_of(nodes), on_demand=True).code == "limit-exceeded"


CLUSTER = """
tosca_definitions_version: tosca_simple_yaml_1_3
topology_template:
  node_templates:
    worker:
      type: Compute
      capabilities: {scalable: {properties: {min_instances: 1, default_instances: 3, max_instances: 9}}}
    runtime: {type: WebServer, requirements: [host: worker]}
    site: {type: WebApplication, requirements: [host: runtime]}
    front: {type: Compute, requirements: [dependency: {node: site, count: %d}]}
"""


@pytest.mark.parametrize(("wanted", "workers"), [(1, 3), (5, 5)])
def test_software_follows_its_scaled_host(wanted, workers):
    plan = tp.plan(tp.load(tp.Text(CLUSTER % wanted)))
    assert (plan.status, plan.counts) == (
        "optimal",
        {"worker": workers, "runtime": workers, "site": workers, "front": 1},
    )
    assert all(each.source[-1] == each.target[-1] for each in plan.relationships if each.requirement == "host")


def test_a_failed_worker_is_replaced_under_a_new_name():
    graph = tp.load(tp.Text(CLUSTER % 1))
    plan = tp.plan(graph, previous=tp.plan(graph), exclude="worker_1")
    assert plan.changes == Changes(("worker_3",), ("worker_1",), (Move("runtime_1", "host", "worker_1", "worker_3"),))
    restored = tp.plan(graph, previous=plan, restore="worker_1")
    assert (restored.excluded, restored.changes) == ((), Changes())


@pytest.mark.parametrize("options", [{"exclude": "wroker_0"}, {"restore": "worker_0"}])
def test_a_wrong_instance_name(options):
    assert refusal(tp.load(tp.Text(CLUSTER % 1)), **options).code == "unknown-instance"


@pytest.fixture
def against(write):
    def load(stock, nodes, policies="", offers=""):
        write("types.yaml", TYPES)
        head = 'tosca_definitions_version: tosca_2_0\nimports: [types.yaml, {profile: "potentials:1.0", namespace: p}]\nservice_template:\n'
        inventory = write("stock.yaml", head + section("node_templates", stock) + section("policies", offers))
        service = write("service.yaml", head + section("node_templates", nodes) + section("policies", policies))
        return tp.load(service, inventory=inventory)

    return load


def test_the_inventory_uses_its_capacity_first(against):
    stock = f"""
    busy: {HOST.format(4)}
    worn: {{type: Machine, capabilities: {{host: {{properties: {{cpus: 9}}, attributes: {{cpus: 2}}}}}}}}
    tenant: {{type: Node, requirements: [host: {{node: busy, allocation: {{cpus: 3}}}}]}}"""
    apps = "app: {type: Node, count: %d, requirements: [host: {allocation: {cpus: 1}}]}"
    plan = tp.plan(against(stock, apps % 3))
    assert [(each.instance, each.used, each.total) for each in plan.loads] == [
        ("stock/busy_0", 4, 4),
        ("stock/worn_0", 2, 2),
    ]
    assert plan.objective["instances"] == 3
    assert tp.plan(against(stock, apps % 4)).status == "infeasible"


@pytest.mark.parametrize(
    ("directives", "first"), [("internal, external", "own_0"), ("external, internal", "stock/box_0")]
)
def test_directives_are_tried_in_their_order(against, directives, first):
    nodes = f"own: {HOST.format(3)}\napp: {{type: Node, count: 4, requirements: [host: {{directives: [{directives}], allocation: {{cpus: 1}}}}]}}"
    assert [each.target for each in tp.plan(against(f"box: {HOST.format(3)}", nodes)).relationships].count(first) == 3


def test_a_chain_goes_on_inside_the_inventory(against):
    stock = """
    a: {type: Machine, capabilities: {host: {directives: [internal]}}}
    b: {type: Machine, capabilities: {host: {directives: [internal]}}}
    on_a: {type: Machine, count: 2, requirements: [host: a]}
    on_b: {type: Machine, requirements: [host: b]}"""
    graph = against(
        stock,
        "app: {type: Node, count: 2, requirements: [host: Machine]}",
        "- apart: {type: p:Separate, targets: [app]}",
    )
    assert targets(tp.plan(graph), "host") == {"app_0": ["stock/on_a_0"], "app_1": ["stock/on_b_0"]}


def test_offers_have_a_stock_a_price_and_tenants(against):
    stock = "\n".join(f"{name}: {HOST.format(1)}" for name in ("free", "cheap", "dear"))
    offers = """
    - few: {type: p:Scale, targets: [cheap], properties: {max: 2}}
    - many: {type: p:Scale, targets: [dear]}
    - low: {type: p:Cost, targets: [cheap], properties: {per_instance: 1.5}}
    - high: {type: p:Cost, targets: [dear], properties: {per_instance: 4}}
    - kept: {type: p:Reserve, targets: [free], properties: {for: [somebody]}}"""
    plan = tp.plan(
        against(stock, "app: {type: Node, count: 5, requirements: [host: {allocation: {cpus: 1}}]}", offers=offers)
    )
    assert (plan.status, plan.objective["cost"], plan.objective["instances"]) == ("optimal", 15, 5)


PRICED = "- price: {type: p:Cost, targets: [rented], properties: {per_instance: 5}}"


def test_what_counts_as_free_is_pointed_out(against):
    stock, app = "rented: {type: Machine}\nother: {type: Machine}", "app: {type: Node, requirements: [host: Machine]}"
    [warning] = tp.plan(against(stock, app), objective="cost").diagnostics
    assert "nothing has a price" in warning.message
    [warning] = against(stock, app, "- price: {type: p:Cost, properties: {property: price}}").diagnostics
    assert "'price' has no 'targets'" in warning.message
    assert "uses 'stock/other', which has no price" in refusal(against(stock, app, "", PRICED)).message
    assert not tp.plan(against(stock, app, "", PRICED.replace("rented", "rented, other"))).diagnostics


def test_a_capacity_conflict_has_the_stock_and_the_shortfall(against):
    apps = "app: {type: Node, count: 4, requirements: [host: {allocation: {cpus: 2}}]}"
    first, last, _ = tp.plan(against(f"a: {HOST.format(2)}\nb: {HOST.format(4)}", apps)).conflict
    assert "the inventory has only one" in first.message
    assert last.message.endswith("room for 6 of 'host.cpus', but the instances of 'app' ask for 8, which is 2 too much")


def test_a_conflict_leaves_out_the_excluded_and_names_them():
    nodes = """
    a: {type: Site, count: 2, properties: {zone: a}}
    b: {type: Site, properties: {zone: b}}
    app: {type: Node, count: 2, requirements: [host: Site]}"""
    graph = graph_of(nodes, "- apart: {type: p:Separate, targets: [app], properties: {property: zone}}")
    message = tp.plan(graph, exclude="b_0").conflict[0].message
    assert message == "'apart' needs 2 zones for 'app', of the 1 within reach without the excluded 'b_0'"


def test_select_falls_back_on_creating(against):
    plan = tp.plan(against("box: {type: Machine}", "server: {type: Machine, count: 2, directives: [select, create]}"))
    assert [plan.instances[f"server_{n}"].selected for n in range(2)] == ["stock/box_0", None]


@pytest.mark.parametrize("scope", ["", "property: zone"])
def test_a_tight_maximum_of_hosts_is_met_under_a_rule_that_reaches_through_them(scope):
    """Three instances fill each host exactly, and largest first does not find them."""
    chance = random.Random(0)
    pairs = [(chance.randint(26, 36), chance.randint(26, 36)) for _ in range(4)]
    sizes = [size for first, second in pairs for size in (first, second, 100 - first - second)]
    room = "capabilities: {{host: {{properties: {{cpus: {}}}}}}}".format
    on = "requirements: [host: {{node: {}, allocation: {{cpus: {}}}}}]".format
    nodes = [
        *(f"rack{n}: {{type: Site, properties: {{zone: z{n}}}, {room(4)}}}" for n in range(12)),
        f"box: {{type: Machine, {room(100)}, {on('Site', 1)}}}",
        *(f"app{n}: {{type: Node, count: 10, {on('box', size)}}}" for n, size in enumerate(sizes)),
    ]
    policies = [
        "- few: {type: p:Scale, targets: [box], properties: {max: 41}}",
        f"- apart: {{type: p:Separate, targets: [app0], properties: {{{scope}}}}}",
    ]
    graph = graph_of("\n".join(nodes), "\n".join(policies))
    plan, again = (tp.plan(graph, time_limit=5) for _ in range(2))
    hosts = targets(plan, "host")
    loads = Counter()
    for n, size in enumerate(sizes):
        for index in range(10):
            loads[hosts[f"app{n}_{index}"][0]] += size
    assert max(loads.values()) <= 100
    assert set(loads) == {f"box_{n}" for n in range(len(loads))}
    assert len(loads) <= 41
    assert len({hosts[hosts[f"app0_{index}"][0]][0] for index in range(10)}) == 10
    assert not plan.cut_short
    assert plan.relationships == again.relationships


SAME_ZONE = "{$equal: [$get_property: [SELF, TARGET, zone], $get_property: [%s, RELATIONSHIP, host, TARGET, zone]]}"
NOT_IN_ZONE_A = "{$not: [$equal: [$get_property: [SELF, TARGET, zone], a]]}"
TWO_SITES = "a: {type: Site, properties: {zone: a}}\nb: {type: Site, properties: {zone: b}}\n"


def test_unbounded_leads_to_every_target_that_passes_a_filter_on_the_plan():
    nodes = f"""{TWO_SITES}east: {{type: Node, count: 2, properties: {{zone: a}}}}
west: {{type: Node, properties: {{zone: b}}}}
balancer: {{type: Node, requirements: [host: Site, uses: {{count: UNBOUNDED, node_filter: {SAME_ZONE % "SELF, SOURCE"}}}]}}"""
    for site, expected in (("a", ["a_0", "east_0", "east_1"]), ("b", ["b_0", "west_0"])):
        plan = tp.plan(
            graph_of(nodes, f"- liked: {{type: p:Prefer, targets: [balancer], properties: {{nodes: {{{site}: 1}}}}}}")
        )
        assert (plan.status, sorted(targets(plan)["balancer_0"])) == ("optimal", expected)


def test_a_filter_may_name_a_template_whose_count_is_a_range():
    nodes = f"""{TWO_SITES}app: {{type: Node, requirements: [host: {{node_filter: {SAME_ZONE % "db, 0"}}}]}}
db: {{type: Node, requirements: [host: Site]}}"""
    policies = """
    - some: {type: p:Scale, targets: [db], properties: {min: 1, max: 3}}
    - liked: {type: p:Prefer, targets: [db], properties: {nodes: {b: 1}}}"""
    plan = tp.plan(graph_of(nodes, policies))
    assert (plan.status, targets(plan, "host")) == ("optimal", {"app_0": ["b_0"], "db_0": ["b_0"]})


def test_the_values_of_an_inventory_may_differ_by_index(against):
    stock = "rack: {type: Site, count: 4, properties: {zone: {$concat: [z, {$remainder: [$node_index, 2]}]}}}"
    nodes = "app: {type: Node, count: 2, requirements: [host: Site]}"
    graph = against(stock, nodes, "- apart: {type: p:Separate, targets: [app], properties: {property: zone}}")
    assert sorted(int(hosts[0][-1]) % 2 for hosts in targets(tp.plan(graph), "host").values()) == [0, 1]


def test_the_inventory_is_no_fallback_where_its_stock_can_stand_on_a_preferred_node(against):
    stock = """
    metal: {type: Site, properties: {zone: a}, capabilities: {host: {directives: [internal]}}}
    rented: {type: Machine, requirements: [host: Site]}"""
    nodes = "own: {type: Machine}\napp: {type: Node, requirements: [host: Machine]}"
    liked = "- liked: {type: p:Prefer, targets: [app], properties: {nodes: {stock/metal: 1}}}"
    plan = tp.plan(against(stock, nodes, liked, "- any: {type: p:Scale, targets: [rented]}"))
    assert (plan.status, targets(plan, "host")["app_0"]) == ("optimal", ["stock/rented_0"])


@pytest.mark.parametrize("domain", ["node_type: Machine", "property: zone"])
def test_hosts_that_someone_else_is_to_select_do_not_make_a_rule_infeasible(domain):
    nodes = (
        "box: {type: Machine, count: 2, directives: [select]}\napp: {type: Node, count: 2, requirements: [host: box]}"
    )
    plan = tp.plan(graph_of(nodes, f"- apart: {{type: p:Separate, targets: [app], properties: {{{domain}}}}}"))
    assert (plan.status, targets(plan, "host")) == ("optimal", {"app_0": ["box_0"], "app_1": ["box_1"]})
    assert [warning.code for warning in plan.diagnostics] == (["unverified"] if "zone" in domain else [])


@pytest.mark.parametrize("prices", ["", "- price: {type: p:Cost, targets: [backend], properties: {per_instance: 1}}"])
def test_unbounded_leads_to_all_that_exists_and_takes_no_stock(against, prices):
    stock = f"- some: {{type: p:Scale, targets: [backend], properties: {{min: 2, max: 5}}}}\n{prices}"
    graph = against("backend: {type: Node}", "front: {type: Node, requirements: [uses: {count: UNBOUNDED}]}", "", stock)
    assert targets(tp.plan(graph)) == {"front_0": ["stock/backend_0", "stock/backend_1"]}


@pytest.mark.parametrize(("uses", "status"), [("", "infeasible"), (", uses: {node: Site, optional: true}", "optimal")])
def test_stock_is_beside_a_member_only_if_the_plan_uses_it(against, uses, status):
    stock = "box: {type: Machine}\ncache: {type: Site, properties: {zone: a}, requirements: [host: box]}"
    nodes = f"app: {{type: Node, requirements: [host: {{node_filter: {NOT_IN_ZONE_A}}}{uses}]}}"
    near = "- near: {type: p:Beside, targets: [app], properties: {others: [stock/cache]}}"
    assert tp.plan(against(stock, nodes, near, "- any: {type: p:Scale, targets: [cache]}")).status == status


def test_a_large_plan_has_runners_up_beside_a_rule_that_leaves_no_choice():
    nodes = f"{TWO_SITES}app: {{type: Node, count: 400, requirements: [host: Site]}}"
    plan = tp.plan(
        graph_of(nodes, "- near: {type: p:Colocate, targets: [a, b], properties: {strict: false}}"), runners_up=1
    )
    assert [other.objective["broken_rules"] for other in (plan, *plan.runners_up)] == [1, 1]


@pytest.mark.parametrize(("used", "status"), [("Site", "optimal"), ("left", "infeasible")])
def test_a_cycle_along_via_matters_only_if_a_members_chain_runs_into_it(used, status):
    nodes = f"""
    left: {{type: Site, properties: {{zone: a}}, requirements: [uses: right]}}
    right: {{type: Site, properties: {{zone: a}}, requirements: [uses: left]}}
    plain: {{type: Site, properties: {{zone: b}}}}
    app: {{type: Node, requirements: [uses: {used}]}}"""
    plan = tp.plan(graph_of(nodes, "- near: {type: p:Colocate, targets: [app], properties: {via: [uses]}}"))
    assert (plan.status, targets(plan).get("app_0")) == (status, ["plain_0"] if status == "optimal" else None)
