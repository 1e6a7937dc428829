"""Which relationships an instance must, may and may not have."""

from tests.checking.designs import file_text, load, objective, refusal, topology
from tosca_potentials.checking import audit
from tosca_potentials.topology.plans import Unmade

IS_UP = "{$equal: [{$get_attribute: [SELF, TARGET, state]}, up]}"


def client(*assignments):
    return f"client: {{type: Service, attributes: {{state: down}}, requirements: [{', '.join(f'{{uses: {text}}}' for text in assignments)}]}}"


def test_only_assignments_that_are_written_alike_need_different_targets(tmp_path):
    servers, twice = "db: {type: Service, count: 2}\n", "db_1 client_0:uses>db_0 client_0:uses>db_0"
    tier = "{node_filter: {$equal: [{$get_property: [SELF, TARGET, tier]}, 1]}}"
    assert "must differ" in refusal(load(tmp_path, servers + client(tier, tier)), twice)
    assert objective(load(tmp_path, servers + client(tier, "{}")), twice).instances == 3


def test_an_instance_leads_to_itself_only_where_there_is_no_other(tmp_path):
    graph = load(tmp_path, client("client"), "s: {type: 'p:Scale', targets: [client]}")
    assert objective(graph, "client_0:uses>client_0").instances == 1
    assert "leads to itself" in refusal(graph, "client_0:uses>client_0 client_1:uses>client_0")


def test_optional_relationships_that_are_left_out_are_counted_and_listed(tmp_path):
    graph = load(tmp_path, "db: {type: Db, count: 3}\n" + client("{node: db, count: 3, optional: true}"))
    plan = "db_1 db_2 client_0:uses>db_0"
    result = audit(graph, topology(plan))
    assert (result.objective.unmade, result.unmade) == (2, (Unmade("client_0", "uses", 2),))
    assert "leaves out 2" in refusal(graph, plan, unmade=[{"instance": "client_0", "requirement": "uses", "count": 3}])


def test_stated_and_stored_attributes_decide_a_filter(tmp_path):
    nodes = "up: {type: Service, attributes: {state: up}}\nnew: {type: Service}\n" + client(f"{{node_filter: {IS_UP}}}")
    graph, to_up, to_new = load(tmp_path, nodes), "new_0 client_0:uses>up_0", "up_0 client_0:uses>new_0"
    assert (objective(graph, to_up).conditional, objective(graph, to_new).conditional) == (0, 1)
    assert objective(graph, to_new, state={"new_0": {"attributes": {"state": "up"}}}).conditional == 0
    assert "not-a-potential" in refusal(graph, to_up, state={"up_0": {"attributes": {"state": "down"}}})


def test_an_unbounded_count_leads_to_every_instance_that_does_not_fail_the_filter(tmp_path):
    nodes = "db: {type: Service, count: 2}\n" + client(f"{{count: UNBOUNDED, node_filter: {IS_UP}}}")
    graph = load(tmp_path, nodes, site=file_text("old: {type: Service, attributes: {state: up}}"))
    two = "db_1 client_0:uses>db_0 client_0:uses>site/old_0"
    assert objective(graph, f"{two} client_0:uses>db_1").fallbacks == 0
    assert "no relationship to 'db_1'" in refusal(graph, two)
    assert objective(graph, two, state={"db_1": {"attributes": {"state": "down"}}}).unmade == 0
    own = "client_0:uses>db_0 client_0:uses>db_1"
    assert "no relationship to 'site/old_0'" in refusal(graph, own)
    assert objective(graph, own, excluded=["site/old"]).instances == 3


def test_a_count_that_only_the_plan_can_tell_is_within_count_range(tmp_path):
    for count in ("$node_index", "UNBOUNDED"):
        nodes = f"box: {{type: Machine, count: 2}}\ndb: {{type: Db, requirements: [{{host: {{count: {count}}}}}]}}"
        graph = load(tmp_path, nodes, "s: {type: 'p:Scale', targets: [db]}")
        first_two = "db_0 db_1>box_0" if count == "$node_index" else "db_0>box_0 db_0>box_1 db_1>box_0 db_1>box_1"
        assert "outside its count_range" in refusal(graph, f"{first_two} db_2>box_0 db_2>box_1")
