"""The graph through the command line and the API, with the expected JSON beside each input."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import jsonschema
import pytest

import tosca_potentials as tp

FOLDER = Path(__file__).parents[1] / "data/graphs"
EXAMPLES = Path(__file__).parents[2] / "service_templates"
SCHEMAS = Path(tp.__file__).parent / "export/schemas"
SHOP = EXAMPLES / "multi-tier-1.3.yaml"


def schema(name):
    return json.loads((SCHEMAS / f"{name}.schema.json").read_text(encoding="utf-8"))


def targets(graph, node, requirement):
    return [each.node.name + "?" * each.conditional for each in graph.nodes[node].requirements[requirement].potentials]


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.yaml")), ids=lambda path: path.name)
def test_json_of_the_graph(path, cli, golden):
    done = cli("graph", path.name, "--format", "json", cwd=FOLDER)
    assert (done.returncode, done.stderr) == (0, "")
    jsonschema.validate(json.loads(done.stdout), schema("graph"))
    golden(path.with_suffix(".json"), done.stdout)


def test_a_report_fits_its_schema():
    document = json.loads(tp.to_json(tp.validate(SHOP, *FOLDER.parent.glob("diagnostics/*.yaml"), "missing.yaml")))
    jsonschema.validate(document, schema("report"))
    assert [file["valid"] for file in document["files"]] == [True] + [False] * (len(document["files"]) - 1)


def test_an_application_runs_on_a_server_or_a_machine_but_not_a_container():
    graph = tp.load(EXAMPLES / "hosting-alternatives.yaml")
    assert targets(graph, "app", "host") == ["server", "vm"]
    assert graph.nodes["app"].requirements["host"].alternatives
    assert targets(graph, "monitor", "host") == ["server", "vm", "container"]


@pytest.mark.parametrize("name", ["multi-tier-1.3.yaml", "multi-tier-2.0.yaml"])
@pytest.mark.parametrize(
    ("memory", "hosts"), [(None, ["large", "reserved?"]), ("16 GB", ["large", "reserved"]), ("15 GB", ["large"])]
)
def test_an_input_decides_a_conditional_potential(name, memory, hosts):
    graph = tp.load(EXAMPLES / name, inputs={"reserved_memory": memory} if memory else {}, strict=True)
    assert targets(graph, "postgres", "host") == hosts
    assert targets(graph, "web_server", "host") == ["small", "large", "reserved"]
    assert graph.nodes["storefront"].properties["database_url"] == "postgres://shop@db/orders"


def test_filters_that_read_each_other_are_settled_in_either_order():
    text = (FOLDER / "matching-2.0.yaml").read_text(encoding="utf-8")
    leader, standby = (
        text[text.index("    leader:") : text.index("    standby:")],
        text[text.index("    standby:") : text.index("    idle:")],
    )
    for written in (text, text.replace(leader + standby, standby + leader)):
        graph = tp.load(tp.Text(written))
        assert [targets(graph, name, "machine") for name in ("leader", "standby", "idle", "told", "abroad")] == [
            ["east"],
            ["west"],
            ["east?", "west?"],
            ["east?", "west?"],
            [],
        ]
        assert graph.nodes["abroad"].requirements["machine"].open


LONELY = "tosca_definitions_version: tosca_simple_yaml_1_3\ntopology_template:\n  node_templates:\n    app: {type: SoftwareComponent}\n"


@pytest.mark.parametrize(
    ("options", "codes"),
    [
        ({"leave_open": "host"}, []),
        ({"leave_open": "app.host"}, []),
        ({"allow_dangling": True}, ["unsatisfied-requirement"]),
    ],
)
def test_ways_to_leave_a_requirement_open(options, codes):
    graph = tp.load(tp.Text(LONELY), **options)
    assert [each.code for each in graph.diagnostics] == codes
    assert graph.nodes["app"].requirements["host"].open


def test_an_unsatisfied_requirement_still_leaves_a_graph(cli):
    with pytest.raises(tp.InvalidTemplate) as raised:
        tp.load(tp.Text(LONELY), leave_open="other.host")
    assert raised.value.graph.nodes["app"].requirements["host"].unsatisfied
    done = cli("graph", "-", "--format", "json", stdin=LONELY)
    assert done.returncode == 1
    assert json.loads(done.stdout)["nodes"]["app"]["requirements"]["host"]["unsatisfied"]
    assert "--leave-open host" in done.stderr


def test_dangling_does_not_excuse_a_named_template_of_the_wrong_type():
    text = LONELY + "    other: {type: SoftwareComponent, requirements: [host: app]}\n"
    assert [each.message for each in tp.validate(tp.Text(text), allow_dangling=True).errors] == [
        "nothing satisfies requirement 'host' of 'other'"
    ]


def test_sources_that_ask_the_same_share_one_set():
    hosts = "".join(f"    h{n}: {{type: Compute}}\n    a{n}: {{type: SoftwareComponent}}\n" for n in range(300))
    document = json.loads(tp.to_json(tp.load(tp.Text(LONELY + hosts))))
    assert [len(members) for members in document["target_sets"].values()] == [300]


def test_free_text_is_used_but_not_shown(cli):
    shown = [
        cli("graph", SHOP, "--format", "json", "-i", "database_password=hunter2", *extra).stdout
        for extra in ([], ["--show-inputs"])
    ]
    assert ["hunter2" in each for each in shown] == [False, True]
    assert json.loads(shown[0])["nodes"]["orders"]["properties"]["password"] == {"$get_input": "database_password"}
    assert tp.load(SHOP, inputs={"database_password": "hunter2"}).nodes["orders"].properties["password"] == "hunter2"


@pytest.mark.parametrize(
    "use",
    [
        "{type: Compute, capabilities: {host: {properties: {num_cpus: {get_input: secret}}}}}",
        "{type: Compute, capabilities: {host: {properties: {mem_size: {get_input: secret}}}}}",
        "{type: Compute, capabilities: {endpoint: {properties: {initiator: {concat: [x, get_input: secret]}}}}}",
        "{type: Compute, capabilities: {os: {properties: {type: {token: [get_input: secret, x, 7]}}}}}",
        "{type: Compute, capabilities: {os: {properties: {type: {get_property: [SELF, get_input: secret]}}}}}",
        "{type: Compute, requirements: [dependency: {node: {get_input: secret}}]}",
        "{type: Compute, requirements: [dependency: {node_filter: {properties: [component_version: {equal: {get_input: secret}}]}}]}",
    ],
)
def test_no_diagnostic_shows_free_text(use, write):
    text = LONELY.replace("  node_t", "  inputs: {secret: {type: string}}\n  node_t") + f"    user: {use}\n"
    report = tp.validate(tp.Text(text), inputs_files=write("inputs.yaml", "secret: hunter2"))
    assert not report.valid
    assert "hunter2" not in tp.to_json(report)


def test_a_graph_cannot_be_changed():
    graph = tp.load(FOLDER / "whole-2.0.yaml")
    shop = graph.nodes["shop"]
    for mapping in (
        graph.nodes,
        shop.properties,
        shop.properties["quota"],
        shop.requirements,
        shop.capabilities,
        graph.groups,
    ):
        with pytest.raises(TypeError):
            mapping["x"] = 1
    with pytest.raises(AttributeError):
        shop.template = None


def test_threads_get_the_same_answers():
    graph = tp.load(SHOP)
    with ThreadPoolExecutor(4) as pool:
        documents = pool.map(lambda n: tp.to_json(graph if n % 2 else tp.load(SHOP), expand=True), range(16))
    assert len(set(documents)) == 1


def test_a_misspelt_option_is_refused():
    with pytest.raises(TypeError, match="allow_dangling"):
        tp.load(SHOP, allow_danglin=True)
