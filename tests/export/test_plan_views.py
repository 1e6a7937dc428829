"""Plans as text, pictures and networks. They are written out here, so that they do not depend on the search."""

import json
from pathlib import Path

import pytest
from attrs import evolve

import tosca_potentials as tp
from tosca_potentials.topology.plans import Changes, ConflictEntry, Load, Move, Totals, Unmade, Unplaced

VIEWS = Path(__file__).parents[1] / "data/views"


def instances(*names):
    return {name: tp.Instance(name, name.rpartition("_")[0], int(name.rpartition("_")[2])) for name in names}


def hosted(guest, host, **marks):
    return tp.Relationship(guest, "host", host, "host", "RunsOn", **marks)


@pytest.fixture
def plan(monkeypatch):
    monkeypatch.chdir(VIEWS)
    return tp.Plan(
        instances("tiny_0", "small_0", "large_0", "large_1", "db_0", "shop_0", "cron_0"),
        (
            hosted("db_0", "large_0"),
            hosted("shop_0", "large_1", conditional=True),
            hosted("cron_0", "small_0", implicit=True),
            tp.Relationship("shop_0", "database", "db_0", "sql", "Uses", implicit=True),
        ),
        status="feasible",
        objective={"preference": 0, "moves": 1, "cost": 12.5, "instances": 7},
        bounds={"cost": 10},
        cut_short=True,
        stages=(("tiny_0", "small_0", "large_0", "large_1"), ("db_0", "cron_0"), ("shop_0",)),
        counts={"tiny": 1, "spare": 0},
        loads=(Load("large_0", "host", "cpus", 4, 16), Load("db_0", "sql", None, 1, 20)),
        open=(("shop_0", "mail"), ("cron_0", "mail")),
        needs=(("apart", "2 different nfvi_node"),),
        not_enforced=("backup",),
        excluded=("spare_0",),
        changes=Changes(("large_1",), ("spare_0",), (Move("shop_0", "host", "spare_0", "large_1"),)),
        graph=tp.load("service.yaml", allow_dangling=True),
    )


@pytest.fixture(scope="module")
def large_plan():
    names = [f"server_{n}" for n in range(1000)] + [f"app_{n}" for n in range(3999)]
    placed = [hosted(f"app_{n}", f"server_{n // 4}") for n in range(3999)]
    placed += [tp.Relationship(f"app_{n}", "peer", f"app_{n + 1}", "feature") for n in range(3998)]
    loads = tuple(Load(f"server_{n}", "host", "cpus", 3 if n == 999 else 4, 4) for n in range(1000))
    return tp.Plan(instances(*names), tuple(placed), "optimal", stages=(names[:1000], names[1000:]), loads=loads)


@pytest.mark.parametrize(("writer", "suffix"), [("to_text", "txt"), ("to_dot", "dot"), ("to_mermaid", "mmd")])
def test_documents(plan, golden, writer, suffix):
    golden(VIEWS / f"plan.{suffix}", getattr(tp, writer)(plan))


def test_instances_are_drawn_inside_their_hosts(plan):
    graphviz = pytest.importorskip("pygraphviz", reason="the extra 'draw' is not installed")
    drawing = graphviz.AGraph(string=tp.to_dot(plan))
    (host,) = [each for each in drawing.subgraphs() if "<b>large_0</b>" in each.graph_attr["label"]]
    assert "4 of 16" in host.graph_attr["label"]
    assert ["<b>db_0</b>" in each.attr["label"] for each in host.nodes()] == [True]


def test_a_large_plan_is_folded_unless_expanded(large_plan, golden):
    golden(VIEWS / "large-plan.txt", tp.to_text(large_plan))
    assert "app_3997 peer -> app_3998" in tp.to_text(large_plan, expand=True)
    assert "999 x server" in tp.to_mermaid(large_plan)


def test_focus_keeps_what_is_related_and_the_hosts(plan):
    assert set(tp.to_networkx(plan, focus="data")) == {"db_0", "large_0", "shop_0", "large_1"}
    assert set(tp.to_networkx(plan, focus="small_0").edges()) == {("cron_0", "small_0")}
    assert "cron_0" not in tp.to_dot(plan, focus="shop")
    with pytest.raises(tp.UnknownName, match="did you mean 'shop_0'"):
        tp.to_text(plan, focus="shap_0")


def test_a_conflict_is_told_in_sentences_with_places():
    conflict = (
        ConflictEntry("policy", "apart", "'apart' needs 3 machines for 'web'", "a.yaml", 40),
        ConflictEntry("count", "server", "'server' has 2 instances", "a.yaml", 12),
    )
    plan = tp.Plan({}, (), "infeasible", conflict=conflict, conflict_is_minimal=False)
    for text in (tp.to_text(plan), tp.to_dot(plan)):
        assert all(words in text for words in ("no plan exists", "a.yaml:40: ", "needs 3 machines", "time ran out"))


def test_unused_candidates_are_pointed_out_only_without_on_demand(plan):
    assert "--on-demand" in tp.to_text(plan)
    assert "--on-demand" not in tp.to_text(evolve(plan, on_demand=True))


def test_a_substituted_node_holds_its_parts_and_counts_as_used():
    folder = VIEWS.parents[2] / "service_templates/substitution"
    text = tp.to_text(tp.plan(tp.load(folder / "service.yaml", catalog=folder / "catalog")))
    assert "  db_0  (substituted by replicated.yaml)\n    db_0/primary_0\n" in text
    assert "passed over" not in text


def test_a_selection_that_moves_is_told_in_words():
    folder = VIEWS.parents[2] / "service_templates/wishes"
    graph = tp.load(folder / "service.yaml", inventory=folder / "inventory")
    replanned = tp.plan(graph, previous=tp.plan(graph), exclude=["lab/fast_0"])
    assert "move the selection of router_0 from lab/fast_0 to lab/modest_0" in tp.to_text(replanned)


def test_a_move_from_an_excluded_template_is_told_as_forced(plan):
    assert "forced by the exclusion" in tp.to_text(evolve(plan, excluded=("spare",)))
    assert "forced by the exclusion" not in tp.to_text(evolve(plan, excluded=("spare_1",)))


def test_many_plain_instances_and_their_relationships_share_lines():
    servers = [f"server_{n}" for n in range(30)]
    links = tuple(tp.Relationship(name, "uplink", f"switch_{n // 20}", "port") for n, name in enumerate(servers))
    text = tp.to_text(tp.Plan(instances("switch_0", "switch_1", *servers), links))
    assert "  switch_0\n  switch_1\n  server_0..server_29\n" in text
    assert "uplink of server_20..server_29 -> switch_1  (10 relationships)" in text


def test_a_topology_from_elsewhere_is_shown_whatever_its_hosting():
    """A cycle of hosts, a chain too deep to nest, two hosts, and a target that is not there."""
    names = [f"n_{n}" for n in range(40)]
    links = [hosted(name, names[n - 1]) for n, name in enumerate(names)]
    links += [hosted("n_5", "n_20"), hosted("n_6", "gone_0")]
    document = {
        "instances": {name: {"template": "n", "index": n} for n, name in enumerate(names)},
        "relationships": [
            {key: getattr(link, key) for key in ("source", "requirement", "target", "capability")} for link in links
        ],
    }
    plan = tp.read_plan(tp.Text(json.dumps(document)))
    listed = tp.to_text(plan).split("\n\n")[1].split()
    assert sorted(set(listed) & set(names)) == sorted(names)
    assert all(f"<b>{name}</b>" in tp.to_dot(plan) for name in names)


def test_the_command_line_draws_a_plan_but_never_cuts_its_json(cli):
    service = VIEWS.parents[2] / "service_templates/hosting-alternatives.yaml"
    assert "subgraph cluster_" in cli("plan", service, "--format", "dot", "--focus", "app").stdout
    refused = cli("plan", service, "--format", "json", "--focus", "app")
    assert (refused.returncode, refused.stdout) == (2, "")


@pytest.fixture(scope="module")
def priced():
    folder = VIEWS.parents[2] / "service_templates/offers"
    return tp.load(folder / "service.yaml", inventory=folder / "inventory")


def on_machines(graph, cost, *machines):
    names = [f"web_{number}" for number in range(len(machines))]
    placed = tuple(hosted(name, machine) for name, machine in zip(names, machines, strict=True))
    objective = {"preference": 0, "cost": cost, "instances": len(names)}
    return tp.Plan(instances(*machines, *names), placed, status="optimal", objective=objective, graph=graph)


def test_runners_up_are_a_ranked_table_of_objectives_and_differences(priced, golden):
    best = on_machines(priced, 15, "west/shared_0", "west/shared_0")
    others = (
        on_machines(priced, 24, "north/small_0", "north/small_1"),
        on_machines(priced, 1027.5, "west/shared_0", "north/small_0"),
    )
    golden(VIEWS / "runners-up.txt", tp.to_text(evolve(best, runners_up=others)))


def test_a_picked_plan_keeps_its_rank(priced):
    rows = tp.to_text(tp.plan(priced, runners_up=2, pick=2)).split("differences\n")[1].splitlines()[:3]
    assert [row.split()[:2] for row in rows] == [["1", "45"], ["2", "54"], ["3", "57"]]
    assert rows[1].endswith("this plan")


def test_a_cost_of_0_is_shown_only_where_something_has_a_price(priced, plan):
    assert "objective: cost 0, instances 1\n" in tp.to_text(on_machines(priced, 0, "west/shared_0"))
    assert "objective: instances 1\n" in tp.to_text(on_machines(plan.graph, 0, "large_0"))


def test_what_a_plan_leaves_out_is_told(plan):
    unplaced = tuple(Unplaced(f"shop_{number}", "no host has room for it") for number in range(1, 6))
    partial = evolve(plan, status="partial", bounds={}, unplaced=unplaced, unmade=(Unmade("cron_0", "logs", 2),))
    text = tp.to_text(partial)
    assert text.startswith("partial: not every instance can be placed; 5 instances left out\n")
    assert "Left out\n  shop_1..shop_5: no host has room for it\n" in text
    assert "left out\n  logs of cron_0  (2 relationships)\n" in text
    assert "a better plan may exist" in tp.to_text(evolve(partial, bounds={"cost": 10}))
    for picture in (tp.to_dot(partial), tp.to_mermaid(partial).replace("#58;", ":").replace("#46;", ".")):
        assert "left out: shop_1..shop_5" in picture
        assert "2 optional relationships left out" in picture


def test_an_etsi_deployment_has_its_flavour_and_a_table_of_sizes(plan):
    worker, unknown = Totals(2, 8, 4096 * 10**6, 2**31, 4), Totals(1, 2, 10**9, None, 1)
    totals = Totals(3, 10, 5096 * 10**6, None, 5, {"VNF/worker": worker, "VNF/db": unknown})
    text = tp.to_text(evolve(plan, flavour="ha", level="small", scale={"workers": 1}, totals=totals))
    assert "\nflavour ha, level small, scale workers=1\n" in text
    assert text.split("Size\n")[1].splitlines()[:4] == [
        "              VMs  vCPUs    memory  storage  ports",
        "  VNF/worker    2      8  4,096 MB    2 GiB      4",
        "  VNF/db        1      2      1 GB        ?      1",
        "  total         3     10  5,096 MB        ?      5",
    ]


def test_no_stored_attribute_is_in_text_or_pictures(plan):
    state = {"attributes": {"key": "stored-secret"}}
    stored = evolve(
        plan,
        instances={
            name: evolve(instance, capabilities={"host": state}, **state) for name, instance in plan.instances.items()
        },
        relationships=tuple(evolve(relationship, **state) for relationship in plan.relationships),
    )
    for writer in (tp.to_text, tp.to_dot, tp.to_mermaid):
        assert writer(stored, expand=True) == writer(plan, expand=True)
