"""Matching with an inventory or a catalog: fallbacks, free capacity, stated attributes, selections and wishes."""

import json
from pathlib import Path

import jsonschema
import pytest

import tosca_potentials as tp

SCHEMAS = Path(tp.__file__).parent / "export/schemas"
RULED_OUT = Path(__file__).parents[1] / "data/templates/ruled-out"
TYPES = """
    tosca_definitions_version: tosca_2_0
    imports: [{profile: "potentials:1.0", namespace: p}]
    capability_types:
      Hosting: {properties: {cpus: {type: integer, default: 8}, arch: {type: string, required: false}}}
      Board: {properties: {arch: {type: string, required: false}}}
    node_types:
      Machine:
        properties:
          zone: {type: string, required: false}
          archs: {type: "p:Ranked", required: false, metadata: {matches: host.arch}}
          any_arch: {type: "p:Ranked", required: false, metadata: {matches: arch}}
        attributes:
          state: {type: string, default: down}
        capabilities: {host: Hosting, board: Board}
      App:
        requirements: [host: {capability: Hosting, count_range: [1, 1]}]
"""
FREE_CPUS = "{$greater_or_equal: [{$available_allocation: [SELF, CAPABILITY, cpus]}, 3]}"


@pytest.fixture
def service(write):
    """Saves a service template whose node templates are the given lines."""
    write("types.yaml", TYPES)

    def save(*templates, name="service.yaml", rest=""):
        lines = "".join(f"    {template}\n" for template in templates)
        imports = 'imports: [types.yaml, {profile: "potentials:1.0", namespace: p}]'
        return write(
            name,
            f"tosca_definitions_version: tosca_2_0\n{imports}\nservice_template:\n  node_templates:\n{lines}{rest}",
        )

    return save


def hosts(graph, mark):
    return {
        potential.node.name: getattr(potential, mark)
        for potential in graph.nodes["app"].requirements["host"].potentials
    }


def app(host="{}", more=""):
    return f"app: {{type: App, requirements: [host: {host}]{more}}}"


def codes(diagnostics):
    return [diagnostic.code for diagnostic in diagnostics]


def checked_json(result, schema, **options):
    document = json.loads(tp.to_json(result, **options))
    jsonschema.validate(document, json.loads((SCHEMAS / f"{schema}.schema.json").read_text(encoding="utf-8")))
    return document


@pytest.mark.parametrize(
    ("assignment", "fallbacks"),
    [
        ("{}", {"own": False, "site/spare": True}),
        ("{directives: [internal, external]}", {"own": False, "site/spare": True}),
        ("{directives: [external, internal]}", {"own": True, "site/spare": False}),
        ("{directives: [internal]}", {"own": False}),
        ("{directives: [external]}", {"site/spare": False}),
        ("{allocation: {cpus: 4}}", {"site/spare": False}),
        ("{count: UNBOUNDED}", {"own": False, "site/spare": False}),
    ],
)
def test_the_later_side_is_a_fallback_where_the_earlier_has_a_potential(service, assignment, fallbacks):
    site = service("spare: {type: Machine}", name="site.yaml")
    own = "own: {type: Machine, capabilities: {host: {properties: {cpus: 2}}}}"
    graph = tp.load(service(own, app(assignment)), inventory=site)
    assert hosts(graph, "fallback") == fallbacks
    listed = checked_json(graph, "graph", expand=True)["nodes"]["app"]["requirements"]["host"]["potentials"]
    explained = checked_json(tp.explain(graph, "app", "host"), "explanation")["answers"][0]["potentials"]
    for potentials in (listed, explained):
        assert {potential["node"]: potential.get("fallback", False) for potential in potentials} == fallbacks
    assert tp.to_text(graph).count("(fallback)") == sum(fallbacks.values())


def test_available_allocation_is_the_capacity_less_what_the_inventory_takes(service):
    site = service(
        "busy: {type: Machine}",
        "idle: {type: Machine}",
        "even: {type: Machine, count: 2}",
        "uneven: {type: Machine, count: 2}",
        "first: {type: App, requirements: [host: {node: busy, allocation: {cpus: 7}}]}",
        "second: {type: App, count: 4, requirements: [host: {node: even, allocation: {cpus: 3}}]}",
        "third: {type: App, requirements: [host: {node: uneven, allocation: {cpus: 7}}]}",
        name="site.yaml",
    )
    graph = tp.load(service("own: {type: Machine}", app(f"{{node_filter: {FREE_CPUS}}}")), inventory=site)
    assert hosts(graph, "conditional") == {"own": False, "site/idle": False, "site/uneven": True}
    free = FREE_CPUS.replace("CAPABILITY", "CAPABILITY, host")
    graph = tp.load(service(f"box: {{type: Machine, directives: [select], node_filter: {free}}}"), inventory=site)
    assert [candidate.node.name for candidate in graph.nodes["box"].candidates] == ["site/idle", "site/uneven"]


@pytest.mark.parametrize(("section", "name"), [("attributes", "state"), ("properties", "zone")])
def test_a_filter_goes_by_a_stated_attribute_but_not_by_a_default(service, section, name):
    path = service(
        f"good: {{type: Machine, {section}: {{{name}: up}}}}",
        f"bad: {{type: Machine, {section}: {{{name}: down}}}}",
        "unstated: {type: Machine}",
        app(f"{{node_filter: {{$equal: [{{$get_attribute: [SELF, TARGET, {name}]}}, up]}}}}"),
        rest=f"  outputs: {{seen: {{value: {{$get_attribute: [good, {name}]}}}}}}",
    )
    graph = tp.load(path)
    assert hosts(graph, "conditional") == {"good": False, "unstated": True}
    assert isinstance(graph.outputs["seen"], tp.Pending)
    assert f"has {name} 'down'" in tp.to_text(tp.explain(graph, "app", "host", target="bad"))


@pytest.mark.parametrize(
    ("directives", "has_inventory", "expected"),
    [("select", True, {"box": True}), ("select, create", True, {"box": True}), ("select, create", False, {})],
)
def test_the_values_of_a_template_count_only_where_it_cannot_be_selected(service, directives, has_inventory, expected):
    box = f"box: {{type: Machine, directives: [{directives}], capabilities: {{host: {{properties: {{cpus: 1}}}}}}}}"
    inventory = [service("real: {type: Machine}", name="site.yaml")] if has_inventory else []
    graph = tp.load(service(box, app("{node: box, allocation: {cpus: 3}}")), inventory=inventory, allow_dangling=True)
    assert hosts(graph, "conditional") == expected


def test_the_requirements_of_a_select_template_are_made_only_if_it_is_created(service):
    site = service("running: {type: App}", name="site.yaml")
    selecting = tp.load(service("box: {type: Machine}", app("box", ", directives: [select]")), inventory=site)
    assert hosts(selecting, "conditional") == {}
    either = service(app(more=", directives: [select, create]"))
    assert codes(tp.load(either, inventory=site).diagnostics) == ["unsatisfied-optional"]
    assert codes(tp.validate(either).errors) == ["unsatisfied-requirement"]


def test_a_template_with_no_instances_needs_no_targets(service):
    graph = tp.load(service("app: {type: App, count: 0}", "box: {type: App, count: 0, directives: [select]}"))
    assert graph.diagnostics == ()
    assert not graph.nodes["app"].requirements["host"].unsatisfied


def test_a_wish_matches_a_path_and_needs_a_selection(service):
    machines = [
        f"{arch}: {{type: Machine, capabilities: {{host: {{properties: {{arch: {arch}}}}}}}}}" for arch in "abc"
    ]
    site = service(*machines, name="site.yaml")
    box = "box: {type: Machine, directives: [select], properties: {archs: {b: 1, a: 3}}}"
    candidates = tp.load(service(box), inventory=site).nodes["box"].candidates
    assert {candidate.node.name: candidate.penalty for candidate in candidates} == {"site/a": 2, "site/b": 0}
    assert codes(tp.validate(service(box.replace("archs", "any_arch")), inventory=site).errors) == ["ambiguous-lookup"]
    assert codes(tp.validate(service(box.replace("select", "create")), inventory=site).errors) == ["invalid-value"]


@pytest.mark.parametrize("name", ["types.yaml", "empty"])
def test_an_inventory_with_no_nodes_gets_a_warning(service, tmp_path, name):
    (tmp_path / "empty").mkdir()
    [warning] = tp.validate(service("box: {type: Machine}"), inventory=tmp_path / name).diagnostics
    assert warning.code == "empty-inventory" and name in warning.file


@pytest.mark.parametrize(
    ("mappings", "reason"),
    [
        ("{node_type: App}", "the offers are for 'App'"),
        (
            "{node_type: Machine, substitution_filter: {$equal: [{$get_property: [SELF, zone]}, a]}}",
            "no value for zone",
        ),
        (None, "the catalog has no service template"),
    ],
)
def test_a_node_that_stays_abstract_despite_a_catalog_gets_a_warning_with_the_reason(service, mappings, reason):
    offer = service(
        "inner: {type: Machine}", name="offer.yaml", rest=f"  substitution_mappings: {mappings}" if mappings else ""
    )
    path = service("box: {type: Machine, directives: [substitute]}")
    [warning] = tp.validate(path, catalog=offer).diagnostics
    assert warning.code == "no-substitute" and reason in warning.notes[0]
    assert tp.validate(path).diagnostics == ()


def test_a_potential_is_marked_only_where_a_strict_rule_forbids_it_whatever_else_is_chosen():
    graph = tp.load(RULED_OUT / "service.yaml")
    nodes = checked_json(graph, "graph", expand=True)["nodes"]

    def marks(potentials):
        return {potential["node"]: potential.get("ruled_out_by", {}).get("policy") for potential in potentials}

    web, db, cache = (nodes[name]["requirements"]["host"]["potentials"] for name in ("web", "db", "cache"))
    assert marks(web) == marks(cache) == {"open": None, "licensed": "licence", "guest": None}
    assert marks(db) == {"open": "pin", "licensed": None, "guest": None}
    assert db[0]["ruled_out_by"]["position"]["line"] == 15
    explanation = tp.explain(graph, "db", "host")
    assert marks(checked_json(explanation, "explanation")["answers"][0]["potentials"]) == marks(db)
    assert "open.host, ruled out by policy 'pin'" in tp.to_text(explanation)
    assert "open.host (ruled out by 'pin')" in tp.to_text(graph)


def test_a_required_requirement_whose_potentials_are_all_ruled_out_is_an_error():
    [error] = tp.validate(RULED_OUT / "nowhere.yaml").errors
    assert error.message == "every potential of requirement 'host' of 'web' is ruled out by policy 'licence'"


@pytest.mark.parametrize(("admitted", "is_valid"), [("app", True), ("other", False)])
def test_a_reservation_of_the_inventory_rules_out_too(service, admitted, is_valid):
    policy = f'  policies: [kept: {{type: "p:Reserve", targets: [spare], properties: {{for: [{admitted}]}}}}]'
    site = service("spare: {type: Machine}", name="site.yaml", rest=policy)
    assert tp.validate(service(app()), inventory=site).valid == is_valid


def test_a_substituted_host_may_hold_many_machines(service):
    policy = '  policies: [apart: {type: "p:Separate", targets: [app]}]'
    assert not tp.validate(service("pool: {type: Machine}", app(more=", count: 2"), rest=policy)).valid
    pool = "pool: {type: Machine, directives: [substitute]}"
    assert tp.validate(service(pool, app(more=", count: 2"), rest=policy)).valid
