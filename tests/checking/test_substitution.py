"""Rules, capacity and paths see inner instances as if they were written in the service."""

import tosca_potentials as tp
from tests.checking.designs import file_text, load, objective, refusal, topology
from tosca_potentials.topology.binding import bind_plan

POOL = file_text(
    """
    box: {type: Machine, count: 2, properties: {zone: a}, capabilities: {host: {properties: {cpus: 4}}}}
    """,
    "price: {type: 'p:Cost', targets: [box], properties: {per_instance: 3}}",
    "{node_type: Pool, capabilities: {host: [box, host]}}",
)
EMPTY_POOL = "pool_0@offer0 pool_0/box_0 pool_0/box_1"
DB = file_text(
    "engine: {type: Engine, count: 2, requirements: [{host: {allocation: {cpus: 2}}}]}",
    mappings="{node_type: Db, capabilities: {api: [engine, api]}, requirements: [{host: [engine, host]}]}",
)


def on_a_pool(tmp_path, policies="", cpus=8):
    nodes = f"""
        pool: {{type: Pool, directives: [substitute], capabilities: {{host: {{properties: {{cpus: {cpus}}}}}}}}}
        web: {{type: App, count: 2, requirements: [{{host: {{allocation: {{cpus: 3}}}}}}]}}
    """
    return load(tmp_path, nodes, policies, offers=[POOL])


def test_a_pools_machines_are_machines_and_their_zones_are_zones(tmp_path):
    policies = """
        apart: {type: 'p:Separate', targets: [web]}
        near: {type: 'p:Colocate', targets: [web], properties: {property: zone}}
        inside: {type: 'p:Prefer', targets: [web], properties: {nodes: {pool: 2}, strict: true}}
    """
    graph, spread = on_a_pool(tmp_path, policies), f"{EMPTY_POOL} web_0>pool_0/box_0 web_1>pool_0/box_1"
    result = objective(graph, spread)
    assert (result.cost, result.instances, result.preference) == (6, 5, 2)
    crowded = refusal(graph, f"{EMPTY_POOL} web_0>pool_0/box_0 web_1>pool_0/box_0")
    assert "policy 'apart'" in crowded
    assert "of 'pool_0/box_0' has 4 of 'cpus', but 6" in crowded
    assert "of 'pool_0' has 5 of 'cpus'" in refusal(on_a_pool(tmp_path, cpus=5), spread)


def test_a_relationship_cannot_stop_at_a_capability_that_is_mapped(tmp_path):
    assert "an instance of 'pool_0/box'" in refusal(
        on_a_pool(tmp_path), f"{EMPTY_POOL} web_0>pool_0 web_1>pool_0/box_1"
    )


def test_an_instance_stays_abstract_only_if_nothing_builds_it_or_it_may_be_created(tmp_path):
    assert "left abstract" in refusal(on_a_pool(tmp_path), "web_0>pool_0 web_1>pool_0")
    assert objective(load(tmp_path, "db: {type: Db, directives: [substitute]}", offers=[POOL]), "db_0").fallbacks == 0
    for directives, fallbacks in (("substitute, create", (1, 0)), ("create, substitute", (0, 1))):
        graph = load(tmp_path, f"pool: {{type: Pool, directives: [{directives}]}}", offers=[POOL, POOL + "\n"])
        assert (objective(graph, "pool_0").fallbacks, objective(graph, EMPTY_POOL).fallbacks) == fallbacks
        assert objective(graph, EMPTY_POOL.replace("offer0", "offer1")).offers == 1


def test_inner_allocations_replace_the_outer_one_on_a_host_that_is_handed_down(tmp_path):
    plan = "db_0@offer0 db_0>box_0 db_0/engine_0>box_0 db_0/engine_1>box_0"

    def design(cpus):
        nodes = f"""
            box: {{type: Machine, capabilities: {{host: {{properties: {{cpus: {cpus}}}}}}}}}
            db: {{type: Db, directives: [substitute], requirements: [{{host: {{allocation: {{cpus: 1}}}}}}]}}
        """
        return load(tmp_path, nodes, offers=[DB])

    assert objective(design(4), plan).instances == 4
    assert "but 4 is allocated" in refusal(design(3), plan)
    assert "must lead to 'box_0'" in refusal(design(4), plan.removesuffix(">box_0"))


def test_a_path_from_inside_ends_on_the_inner_target_and_sees_what_is_set_later(tmp_path):
    offer = file_text(
        "door: {type: Service, properties: {tier: 2}}",
        mappings="{node_type: Service, capabilities: {api: [door, api]}, requirements: [{uses: [door, uses]}]}",
    )
    nodes = """
        back: {type: Service, directives: [substitute], properties: {tier: 7}}
        front: {type: Service, directives: [substitute], requirements: [{uses: back}]}
    """
    graph = load(
        tmp_path, nodes, offers=[offer.replace("type: Service, prop", "type: Service, directives: [create], prop")]
    )
    text = "back_0@offer0 front_0@offer0 front_0:uses>back_0/door_0 front_0/door_0:uses>back_0/door_0"
    state = {f"{name}_0/door_0": {"attributes": {"state": name}} for name in ("back", "front")}
    plan = topology(text, state)
    assert tp.check(graph, plan).diagnostics == ()

    def read(instance, function, name):
        path = f"{{${function}: [SELF, RELATIONSHIP, uses, TARGET, {name}]}}"
        return tp.evaluate(graph, path, plan=plan, instance=instance)

    assert (read("front_0", "get_property", "tier"), read("front_0/door_0", "get_property", "tier")) == (7, 2)
    assert read("front_0/door_0", "get_attribute", "state") == "back"

    bound = bind_plan(graph, plan, is_deployed=True)
    door = bound.instances["back_0/door_0"]
    bound.state.of(door)["state"] = "changed"
    bound.forget_computed_values()
    assert bound.evaluator(bound.outermost).wiring.state(door.at)["state"] == "changed"
