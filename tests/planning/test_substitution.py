"""Instances are expanded with the best offer, and `check` and `eval` see through the mappings."""

import json
from pathlib import Path

import pytest
import yaml

import tosca_potentials as tp
from tosca_potentials.topology.plans import Changes, Move

FOLDER = Path(__file__).parents[1] / "data/substitution"
HEAD = 'tosca_definitions_version: tosca_2_0\nimports: [types.yaml, {profile: "potentials:1.0", namespace: p}]\n'


def template(name, body):
    return tp.Text(
        HEAD + yaml.safe_dump({"service_template": yaml.safe_load(body)}, sort_keys=False), str(FOLDER / name)
    )


def load(body, *offers, **options):
    catalog = [template(f"offer{number}.yaml", each) for number, each in enumerate(offers)]
    return tp.load(template("service.yaml", body), catalog=catalog, **options)


def planned(graph, **options):
    plan = tp.plan(graph, **options)
    assert tp.check(graph, tp.Text(tp.to_json(plan))).errors == ()
    return plan


def links(plan):
    return {f"{each.source}.{each.requirement} > {each.target}" for each in plan.relationships}


def files(plan):
    return {name: Path(each.substitution).stem for name, each in plan.instances.items() if each.substitution}


SYSTEM = """
node_templates:
  machine: {type: Machine, properties: {zone: east}, capabilities: {host: {properties: {cpus: 4}}}}
  system: {type: System, directives: [substitute], properties: {size: 2}, requirements: [host: machine]}
  client: {type: Part, count: 2, requirements: [uses: system]}
outputs:
  url: {value: {$get_attribute: [system, url]}}
"""
WORKERS = """
substitution_mappings:
  node_type: System
  properties: {size: workers}
  attributes: {url: url}
  capabilities: {api: [worker, api]}
  requirements: [host: [worker, host]]
inputs:
  workers: {type: integer}
node_templates:
  worker: {type: Part, count: {$get_input: workers}, requirements: [host: {allocation: {cpus: 1}}]}
outputs:
  url: {value: {$concat: [{$get_attribute: [worker, RELATIONSHIP, host, TARGET, address]}, {$get_attribute: [worker, url]}]}}
"""
SINGLE = "{substitution_mappings: {node_type: System}, node_templates: {all: {type: Part}}}"
OVERFULL = """
substitution_mappings: {node_type: System}
node_templates:
  box: {type: Machine, capabilities: {host: {properties: {cpus: 1}}}}
  part: {type: Part, count: 2, requirements: [host: {node: box, allocation: {cpus: 1}}]}
"""
NESTED = """
substitution_mappings:
  node_type: System
  properties: {size: size}
  attributes: {url: url}
  capabilities: {api: [sub, api]}
  requirements: [host: [sub, host]]
inputs:
  size: {type: integer}
node_templates:
  sub: {type: Subsystem, directives: [substitute], properties: {size: {$get_input: size}}}
outputs:
  url: {value: {$get_attribute: [sub, url]}}
"""


def test_properties_capabilities_and_requirements_are_mapped():
    plan = planned(load(SYSTEM, WORKERS))
    assert links(plan) == {
        "system_0.host > machine_0",
        "system_0/worker_0.host > machine_0",
        "system_0/worker_1.host > machine_0",
        "client_0.uses > system_0/worker_0",
        "client_1.uses > system_0/worker_1",
    }
    assert (plan.instances["system_0/worker_1"].template, plan.instances["system_0/worker_1"].index) == (
        "system/worker",
        1,
    )
    assert (plan.open, plan.counts["system/worker"], plan.objective["instances"]) == ((), 2, 6)
    stage = {name: number for number, names in enumerate(plan.stages) for name in names}
    assert stage["machine_0"] < stage["system_0/worker_0"] < stage["system_0"]


def test_attributes_come_up_through_every_level():
    graph = load(SYSTEM, NESTED, WORKERS.replace("System", "Subsystem"))
    plan = planned(graph)
    assert {"system_0/sub_0/worker_1.host > machine_0", "client_0.uses > system_0/sub_0/worker_0"} <= links(plan)
    state = json.loads(tp.to_json(plan))
    state["instances"]["machine_0"]["attributes"] = {"address": "192.0.2.1"}
    state["instances"]["system_0/sub_0/worker_0"]["attributes"] = {"url": "/api"}
    assert tp.evaluate(graph, plan=tp.Text(json.dumps(state))) == {"url": "192.0.2.1/api"}
    assert tp.evaluate(graph, "{$get_input: workers}", plan=plan, instance="system_0/sub_0/worker_0") == 2


def test_with_no_offer_that_fits_the_node_stays_abstract():
    for offers in ([], [SINGLE.replace("System", "Subsystem")]):
        assert [name for name, each in planned(load(SYSTEM, *offers)).instances.items() if each.abstract] == [
            "system_0"
        ]


def test_a_warning_says_why_the_offers_for_its_type_do_not_fit():
    picky = SINGLE.replace("System", "System, substitution_filter: {$equal: [{$get_property: [SELF, size]}, 9]}")
    graph = load(SYSTEM, picky)
    assert planned(graph).instances["system_0"].abstract
    [warning] = graph.diagnostics
    assert warning.code == "no-substitute"
    assert "it has size 2; the filter asks for 9" in warning.notes[0]


@pytest.mark.parametrize(
    "unfit",
    [
        OVERFULL,
        WORKERS.replace("cpus: 1", "cpus: 3"),
        WORKERS.replace("{type: integer}", "{type: integer, validation: {$greater_than: [$value, 2]}}"),
        WORKERS.replace(
            "allocation: {cpus: 1}", "node_filter: {$equal: [{$get_property: [SELF, TARGET, zone]}, west]}"
        ),
        WORKERS.replace(
            "type: System", "type: System\n  substitution_filter: {$equal: [{$get_property: [SELF, size]}, 9]}"
        ),
        NESTED,
    ],
    ids=[
        "infeasible",
        "outer capacity",
        "input constraint",
        "filter on the outer target",
        "substitution filter",
        "deeper",
    ],
)
def test_the_first_offer_that_can_be_planned_is_taken(unfit):
    graph = load(SYSTEM, unfit, SINGLE, WORKERS, OVERFULL.replace("System", "Subsystem"))
    assert files(planned(graph)) == {"system_0": "offer1"}


def test_when_no_offer_can_be_planned_the_reasons_are_given():
    plan = tp.plan(load(SYSTEM, OVERFULL))
    assert plan.status == "infeasible"
    capacities = [(entry.name, Path(entry.file).name) for entry in plan.conflict if entry.kind == "capacity"]
    assert capacities == [("system/box.host.cpus", "offer0.yaml")]
    plan = tp.plan(load(SYSTEM, WORKERS.replace("cpus: 1", "cpus: 3")))
    assert "machine.host.cpus" in [entry.name for entry in plan.conflict]


def test_a_loop_is_an_error():
    back = "{substitution_mappings: {node_type: Subsystem}, node_templates: {again: {type: System, directives: [substitute]}}}"
    with pytest.raises(tp.InvalidTemplate, match=r"without end: .*offer0.yaml -> .*offer1.yaml -> .*offer0.yaml"):
        tp.plan(load(SYSTEM, NESTED, back))


def test_each_instance_gets_its_own_values_and_shares_outer_capacity():
    service = SYSTEM.replace("properties: {size: 2}", "count: 3, properties: {size: {$sum: [$node_index, 1]}}")
    plan = planned(load(service, WORKERS, SINGLE))
    assert files(plan) == {"system_0": "offer0", "system_1": "offer0", "system_2": "offer1"}
    assert plan.counts["system/worker"] == 3


SERVERS = """
node_templates:
  a: {type: Machine}
  b: {type: Machine}
  c: {type: Machine}
  system: {type: System, directives: [substitute], requirements: [host: a, host: b, host: c]}
"""


@pytest.mark.parametrize(
    ("mappings", "expected"),
    [
        ("- host: [x, host]", "xa xb xc"),
        ("- host: [x, host]\n  - host: [y, host]", "xa yb"),
        ("- [host, 2]: [x, host]\n  - host: [y, host]", "xa xb yc"),
        ("- host: [y, host]\n  - [host, UNBOUNDED]: [x, host]", "xb xc ya"),
        ("- host: [[x, host], [y, host]]\n  - host: [y, host]", "xa ya yb"),
    ],
)
def test_targets_are_handed_down_in_order(mappings, expected):
    offer = f"""{HEAD}service_template:
 substitution_mappings:
  node_type: System
  requirements:
  {mappings}
 node_templates: {{x: {{type: Part}}, y: {{type: Part}}}}
"""
    plan = planned(tp.load(template("service.yaml", SERVERS), catalog=tp.Text(offer, str(FOLDER / "offer.yaml"))))
    inner = [each for each in plan.relationships if "/" in each.source]
    assert sorted(each.source[-3] + each.target[0] for each in inner) == expected.split()


def test_a_select_template_stands_for_the_outer_target():
    offer = """
    substitution_mappings: {node_type: System, requirements: [host: where]}
    node_templates:
      where: {type: Machine, directives: [select]}
      part: {type: Part, count: 2, requirements: [host: {node: where, allocation: {cpus: 2}}]}
    """
    graph = load(SYSTEM, offer.replace("count: 2", "count: 3"), offer)
    plan = planned(graph)
    assert (files(plan), plan.instances["system_0/where_0"].selected) == ({"system_0": "offer1"}, "machine_0")
    zone = "{$get_property: [SELF, RELATIONSHIP, host, TARGET, zone]}"
    assert tp.evaluate(graph, zone, plan=plan, instance="system_0/part_1") == "east"


def test_inner_services_share_the_inventory():
    inventory = template(
        "site.yaml",
        """
        node_templates:
          box: {type: Machine, count: 3, capabilities: {host: {properties: {cpus: 2}}}}
        policies: [price: {type: "p:Cost", targets: [box], properties: {per_instance: 5}}]
        """,
    )
    offer = SINGLE.replace("{type: Part}", "{type: Part, requirements: [host: {allocation: {cpus: 2}}]}")
    plan = planned(
        load("node_templates: {system: {type: System, count: 3, directives: [substitute]}}", offer, inventory=inventory)
    )
    assert sorted(each.target for each in plan.relationships) == ["site/box_0", "site/box_1", "site/box_2"]
    assert plan.objective["cost"] == 15


def test_replanning_reaches_inside():
    offer = """
    substitution_mappings: {node_type: System, capabilities: {api: [part, api]}, requirements: [host: [agent, host]]}
    node_templates:
      box: {type: Machine, count: 3}
      part: {type: Part, count: 2, requirements: [host: box]}
      agent: {type: Part}
    policies: [apart: {type: "p:Separate", targets: [part]}]
    """
    graph = load(SYSTEM.replace("properties: {size: 2}", "count: 2"), offer)
    first = planned(graph)
    same = planned(graph, previous=first)
    assert (same.changes, same.objective["moves"], links(same)) == (Changes(), 0, links(first))
    after = planned(graph, previous=tp.read_plan(tp.Text(tp.to_json(first))), exclude=["system_1/box_0"])
    assert after.changes == Changes(
        (),
        ("system_1/box_0",),
        (Move("system_1/part_0", "host", "system_1/box_0", "system_1/box_2"),),
    )
    assert planned(graph, previous=after).instances.keys() == after.instances.keys()


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("offer0.yaml", "gone.yaml", "which is not in the catalog"),
        ("offer0.yaml", "offer1.yaml", "offer1.yaml' lacks"),
        ('"target": "machine_0"', '"target": "spare_0"', "cannot lead to"),
        (
            'worker_1", "requirement": "host", "target": "machine_0"',
            'worker_1", "requirement": "host", "target": "spare_0"',
            "must lead to",
        ),
        ('worker_1", "capability": "api"', 'worker_1", "capability": "host"', "no mapping leads there"),
    ],
)
def test_check_catches_damage_inside(before, after, words):
    graph = load(SYSTEM.replace("  client:", "  spare: {type: Machine}\n  client:"), WORKERS, SINGLE)
    text = tp.to_json(tp.plan(graph))
    assert words in " ".join(each.message for each in tp.check(graph, tp.Text(text.replace(before, after))).errors)


def test_a_secret_stays_secret_inside():
    service = """
    inputs: {password: {type: string}}
    node_templates: {system: {type: System, directives: [substitute], properties: {token: {$get_input: password}}}}
    """
    offer = """
    substitution_mappings: {node_type: System, properties: {token: token}}
    inputs: {token: {type: string}}
    node_templates: {part: {type: Part, properties: {token: {$concat: [{$get_input: token}, $node_index]}}}}
    """
    graph = load(service, offer, inputs={"password": "s3cret"})
    plan = planned(graph)
    assert "s3cret" not in tp.to_json(plan) + tp.to_text(plan)
    assert tp.evaluate(graph, "{$get_property: [SELF, token]}", plan=plan, instance="system_0/part_0") == "s3cret0"


def test_1_x_maps_by_name_and_onto_inner_nodes(write):
    head = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
    write(
        "types.yaml",
        f"""{head}node_types:
          Farm:
            derived_from: tosca.nodes.Root
            properties: {{size: {{type: integer}}, cpus: {{type: integer}}}}""",
    )
    write(
        "farm.yaml",
        f"""{head}imports: [types.yaml]\ntopology_template:
          substitution_mappings: {{node_type: Farm, properties: {{cpus: [server, host, num_cpus]}}}}
          inputs: {{size: {{type: integer}}}}
          node_templates:
            server: {{type: Compute, capabilities: {{scalable: {{properties: {{min_instances: {{get_input: size}}}}}}}}}}""",
    )
    farm = "{farm: {type: Farm, properties: {size: 3, cpus: 8}}}"
    graph = tp.load(
        write("service.yaml", f"{head}imports: [types.yaml, farm.yaml]\ntopology_template: {{node_templates: {farm}}}")
    )
    cpus = tp.evaluate(graph, "{get_property: [SELF, host, num_cpus]}", plan=planned(graph), instance="farm_0/server_2")
    assert cpus == 8


def test_an_etsi_flavour_is_chosen_by_its_id(shared):
    entry = shared / "corpus/field/tacker/samples/practical_vnf_package/Definitions/Node.yaml"
    for flavour in ("ha", "scalable"):
        plan = planned(tp.load(entry, inputs={"selected_flavour": flavour}))
        assert files(plan) == {"VNF_0": f"df_{flavour}"}
        assert "VNF_0/VDU_0_0" in plan.instances
    with pytest.raises(tp.InvalidTemplate, match="choose one with --flavour"):
        tp.plan(tp.load(entry))


def test_an_example_of_the_standard_expands(shared):
    folder = shared / "corpus/oasis-2.0/mapping-multiple-requirements-with-the-same-name"
    plan = planned(tp.load(folder / "s135a.yaml", catalog=folder / "s136a.yaml"))
    assert {"client_0/software1_0.service > server1_0", "client_0/software2_0.service > server2_0"} <= links(plan)


POOL = """
substitution_mappings: {node_type: Machine, capabilities: {host: [box, host]}}
node_templates:
  box: {type: Machine, count: 2, capabilities: {host: {properties: {cpus: 6}}}}
"""


def on_pool(sizes, policies="[]", offers=(POOL,)):
    pool = "pool: {type: Machine, directives: [substitute], capabilities: {host: {properties: {cpus: 12}}}}"
    parts = [
        f"{name}: {{type: Part, requirements: [host: {{allocation: {{cpus: {size}}}}}]}}"
        for name, size in zip("abcdef", sizes, strict=False)
    ]
    return load(f"{{node_templates: {{{', '.join([pool, *parts])}}}, policies: {policies}}}", *offers)


def errors_after(graph, plan, before, after):
    return " ".join(each.message for each in tp.check(graph, tp.Text(tp.to_json(plan).replace(before, after))).errors)


@pytest.mark.parametrize("sizes", [(5, 1, 5, 1), (3, 3, 2, 2, 2), (1, 6, 1, 1, 1, 2)])
def test_sources_are_dealt_within_the_room_of_inner_hosts(sizes):
    graph = on_pool(sizes)
    plan = planned(graph)
    assert {each.instance: each.used for each in plan.loads} == {"pool_0": 12, "pool_0/box_0": 6, "pool_0/box_1": 6}
    assert links(planned(graph, previous=plan)) == links(plan)
    overloaded = errors_after(graph, plan, '"target": "pool_0/box_1"', '"target": "pool_0/box_0"')
    assert "'pool_0/box_0' has 6 of 'cpus', but 12 is allocated" in overloaded


def test_an_offer_whose_hosts_are_too_small_is_passed_over():
    large = POOL.replace("cpus: 6", "cpus: 8")
    assert files(planned(on_pool((4, 4, 4), offers=(POOL, large)))) == {"pool_0": "offer1"}
    assert tp.plan(on_pool((4, 4, 4))).status == "infeasible"


def test_colocated_sources_share_an_inner_host():
    together = '[near: {type: "p:Colocate", targets: [a, b]}]'
    graph = on_pool((1, 1, 1), together)
    plan = planned(graph)
    assert links(plan) == {"a_0.host > pool_0/box_0", "b_0.host > pool_0/box_0", "c_0.host > pool_0/box_1"}
    before = '"b_0", "requirement": "host", "target": "pool_0/box_'
    assert "wants its members in one machine" in errors_after(graph, plan, before + "0", before + "1")
    assert tp.plan(on_pool((4, 4), together)).status == "infeasible"
    soft = planned(on_pool((4, 4), together.replace("b]", "b], properties: {strict: false}")))
    assert (soft.status, soft.objective["broken_rules"]) == ("optimal", 1)


SIZED = """
substitution_mappings: {node_type: System, properties: {size: cpus}}
inputs: {cpus: {type: integer}}
node_templates:
  part: {type: Part, requirements: [host: {allocation: {cpus: {$get_input: cpus}}}]}
"""


def siblings(sizes, machines):
    """`machines` gives the cpus and the price of each existing one."""
    systems = {
        name: {"type": "System", "directives": ["substitute"], "properties": {"size": size}}
        for name, size in sizes.items()
    }
    site = {
        "node_templates": {
            name: {"type": "Machine", "capabilities": {"host": {"properties": {"cpus": cpus}}}}
            for name, (cpus, _) in machines.items()
        },
        "policies": [
            {f"{name}_price": {"type": "p:Cost", "targets": [name], "properties": {"per_instance": price}}}
            for name, (_, price) in machines.items()
        ],
    }
    return load(json.dumps({"node_templates": systems}), SIZED, inventory=template("site.yaml", json.dumps(site)))


@pytest.mark.parametrize(
    ("sizes", "machines", "best"),
    [
        ({"a": 2, "b": 4}, {"big": (4, 1), "small": (2, 2), "dear": (4, 100)}, 3),
        ({"a": 2, "b": 4}, {"big": (4, 1), "small": (2, 5)}, 6),
        ({"a": 2, "b": 4}, {"small": (2, 4), "big": (4, 4), "shared": (6, 5)}, 5),
    ],
    ids=["the first takes the best", "the first takes the only one", "sharing is cheaper"],
)
def test_siblings_that_compete_for_the_inventory_are_planned_together(sizes, machines, best):
    plan = planned(siblings(sizes, machines))
    assert (plan.status, plan.objective["cost"]) == ("optimal", best)


def test_a_new_sibling_leaves_the_others_where_they_are():
    machines = {"big": (4, 1), "small": (2, 2), "dear": (4, 100)}
    first = planned(siblings({"b": 4}, machines))
    assert first.status == "optimal"
    after = planned(siblings({"a": 2, "b": 4}, machines), previous=first)
    assert links(after) == {"a_0/part_0.host > site/small_0", "b_0/part_0.host > site/big_0"}


@pytest.mark.parametrize("domain", ["{}", "{property: zone}", "{node_type: Machine}"])
def test_an_inner_rule_is_judged_at_the_host_that_is_handed_down(domain):
    offer = WORKERS + f'policies: [near: {{type: "p:Colocate", targets: [worker], properties: {domain}}}]'
    assert planned(load(SYSTEM, offer)).status == "optimal"
    assert tp.plan(load(SYSTEM, offer.replace("Colocate", "Separate"))).status == "infeasible"


def test_a_rule_that_the_outer_host_breaks_leaves_no_plan():
    offer = """
    substitution_mappings: {node_type: System, requirements: [host: [agent, host]]}
    node_templates:
      box: {type: Machine, count: 2}
      agent: {type: Part}
      part: {type: Part, count: 2, requirements: [host: box]}
    policies: [near: {type: "p:Colocate", targets: [part, agent]}]
    """
    assert tp.plan(load(SYSTEM, offer)).status == "infeasible"


def test_a_rule_that_may_lead_outside_is_tried_inside_too():
    offer = """
    substitution_mappings: {node_type: System, requirements: [host: where]}
    node_templates:
      north: {type: Machine, properties: {zone: north}}
      south: {type: Machine, properties: {zone: south}}
      where: {type: Machine, directives: [select]}
      a: {type: Part, requirements: [host: {node: Machine}]}
      b: {type: Part, requirements: [host: {node: Machine}]}
    policies: [apart: {type: "p:Separate", targets: [a, b], properties: {property: zone}}]
    """
    hosts = {each.target for each in planned(load(SYSTEM, offer)).relationships if "/" in each.source}
    assert hosts == {"system_0/north_0", "system_0/south_0"}


@pytest.mark.parametrize(
    "offers", [[WORKERS], [NESTED, WORKERS.replace("System", "Subsystem")]], ids=["flat", "nested"]
)
def test_the_outer_level_makes_room_for_inner_allocations(offers):
    choice = """
    node_templates:
      small: {type: Machine, capabilities: {host: {properties: {cpus: 2}}}}
      large: {type: Machine, capabilities: {host: {properties: {cpus: 4}}}}
      system: {type: System, directives: [substitute], properties: {size: 3}, requirements: [host: {node: Machine}]}
    """
    assert "system_0.host > large_0" in links(planned(load(choice, *offers)))
    scaled = SYSTEM.replace("properties: {size: 2}", "count: 2, properties: {size: 3}")
    graph = load(
        scaled + 'policies: [more: {type: "p:Scale", targets: [machine], properties: {min: 1, max: 5}}]', *offers
    )
    plan = planned(graph)
    assert (plan.status, plan.counts["machine"], [each.used for each in plan.loads]) == ("optimal", 2, [3, 3])
    assert planned(graph, previous=plan).changes == Changes()


def priced(price):
    return (
        SINGLE[:-1]
        + f', policies: [price: {{type: "p:Cost", targets: [all], properties: {{per_instance: {price}}}}}]}}'
    )


def test_a_replan_keeps_the_previous_offer_unless_cost_comes_first():
    before, graph = planned(load(SYSTEM, priced(9))), load(SYSTEM, priced(9), priced(1))
    assert files(planned(graph, previous=before)) == {"system_0": "offer0"}
    cheaper = planned(graph, previous=before, objective="cost")
    assert (files(cheaper), cheaper.objective["moves"]) == ({"system_0": "offer1"}, 1)


@pytest.mark.parametrize(("clients", "used"), [(0, 3), (1, 2)])
def test_the_outer_allocation_holds_until_an_inner_instance_replaces_it(clients, used):
    service = SYSTEM.replace("[host: machine]", "[host: {node: machine, allocation: {cpus: 3}}]")
    service = service.replace("count: 2", f"count: {clients}").split("outputs")[0]
    elastic = """
    substitution_mappings: {node_type: System, capabilities: {api: [worker, api]}, requirements: [host: [worker, host]]}
    node_templates: {worker: {type: Part, requirements: [host: {allocation: {cpus: 2}}]}}
    policies: [any: {type: "p:Scale", targets: [worker], properties: {max: 5}}]
    """
    plan = planned(load(service, elastic))
    assert (plan.status, [each.used for each in plan.loads]) == ("optimal", [used])


def test_the_budget_of_an_offer_that_is_not_taken_binds_nothing():
    thrifty = priced(2)[:-2] + ', most: {type: "p:Budget", properties: {max: 1}}]}'
    assert files(planned(load(SYSTEM, thrifty, priced(5)))) == {"system_0": "offer1"}


FLAVOURS = """
node_templates:
  small: {type: Machine, capabilities: {host: {properties: {cpus: 7}}}}
  large: {type: Machine, capabilities: {host: {properties: {cpus: 16}}}}
  %s
policies:
  - any: {type: "p:Scale", targets: [small, large]}
  - low: {type: "p:Cost", targets: [small], properties: {per_instance: 8}}
  - high: {type: "p:Cost", targets: [large], properties: {per_instance: 17}}
"""


def test_a_substituted_service_plans_as_well_as_the_same_service_written_out():
    offer = """
    substitution_mappings: {node_type: System, requirements: [host: [[front, host], [back, host]]]}
    node_templates:
      front: {type: Part, requirements: [host: {allocation: {cpus: 2}}]}
      back: {type: Part, requirements: [host: {allocation: {cpus: 3}}]}
    """
    substituted = "system: {type: System, count: 40, directives: [substitute], requirements: [host: Machine]}"
    written_out = "system: {type: Part, count: 40, requirements: [host: {allocation: {cpus: 5}}]}"
    plans = [planned(load(FLAVOURS % nodes, offer), time_limit=10) for nodes in (substituted, written_out)]
    assert [plan.objective["cost"] for plan in plans] == [229, 229]


def test_an_offer_whose_input_depends_on_the_plan_is_expanded_with_the_chosen_value():
    service = """
    node_templates:
      machine: {type: Machine, capabilities: {host: {properties: {cpus: 3}}}}
      other: {type: Machine, capabilities: {host: {properties: {cpus: 2}}}}
      system:
        type: System
        directives: [substitute]
        properties: {size: {$get_property: [SELF, RELATIONSHIP, host, CAPABILITY, cpus]}}
        requirements: [host: Machine]
    """
    graph = load(service, WORKERS)
    plan = planned(graph)
    assert (plan.status, plan.counts["system/worker"]) == ("feasible", plan.loads[0].total)
    assert planned(graph, previous=plan).changes == Changes()
    assert planned(graph, previous=plan, exclude=plan.loads[0].instance).counts["system/worker"] != plan.loads[0].total


@pytest.mark.parametrize(("cpus", "selected"), [(4, "machine_0"), (0, None)])
def test_a_select_template_with_no_outer_target_is_a_node_of_its_own(cpus, selected):
    service = SYSTEM.replace("host: machine", "host: {node: machine, optional: true, allocation: {cpus: 1}}")
    offer = """
    substitution_mappings: {node_type: System, requirements: [host: where]}
    node_templates:
      where: {type: Machine, directives: [select]}
      part: {type: Part, count: 2, requirements: [host: where]}
    policies: [together: {type: "p:Colocate", targets: [part], properties: {node_type: Machine}}]
    """
    plan = planned(load(service.replace("cpus: 4", f"cpus: {cpus}"), offer))
    assert (plan.status, plan.instances["system_0/where_0"].selected) == ("optimal", selected)


def test_a_filter_reads_the_attribute_that_an_offer_gives():
    wanted = "{node: system, node_filter: {$equal: [{$get_attribute: [SELF, TARGET, url]}, /new]}}"
    service = SYSTEM.replace("uses: system", f"uses: {wanted}")
    old, new = (WORKERS.partition("outputs:")[0] + f"outputs: {{url: {{value: {url}}}}}" for url in ("/old", "/new"))
    plan = planned(load(service, old, new))
    assert (plan.status, files(plan)) == ("optimal", {"system_0": "offer1"})
    assert not any(relationship.conditional for relationship in plan.relationships)
    assert tp.plan(load(service, old)).status == "infeasible"
    assert sum(relationship.conditional for relationship in planned(load(service, WORKERS)).relationships) == 2


def test_losing_an_excluded_inner_target_is_no_move_when_its_owner_goes_too():
    service = SYSTEM.replace("uses: system", "uses: {node: system, optional: true}")
    previous = planned(load(service, WORKERS))
    without = load(service + 'policies: [any: {type: "p:Scale", targets: [system], properties: {min: 0}}]', WORKERS)
    plan = tp.plan(without, previous=previous, exclude="system/worker")
    assert (plan.status, plan.objective["moves"], files(plan)) == ("optimal", 0, {})


@pytest.mark.parametrize(("zone", "machine"), [("east", "machine_0"), ("west", "other_0"), ("north", None)])
def test_a_filter_reads_an_attribute_that_an_offer_takes_from_its_host(zone, machine):
    wanted = f"{{node: system, node_filter: {{$equal: [{{$get_attribute: [SELF, TARGET, url]}}, {zone}]}}}}"
    other = "  other: {type: Machine, properties: {zone: west}, capabilities: {host: {properties: {cpus: 4}}}}\n"
    service = SYSTEM.replace("uses: system", f"uses: {wanted}").replace("host: machine", "host: Machine")
    service = service.replace("size: 2", "size: 1").replace("  system:", f"{other}  system:")
    output = "outputs: {url: {value: {$get_property: [worker, RELATIONSHIP, host, TARGET, zone]}}}"
    plan = tp.plan(load(service, WORKERS.partition("outputs:")[0] + output), time_limit=1)
    assert plan.status == ("optimal" if machine else "infeasible")
    assert machine is None or f"system_0.host > {machine}" in links(plan)
