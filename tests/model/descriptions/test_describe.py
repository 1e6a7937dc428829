"""`describe`, `graph.types`, `is_a` with a name, the definitions of inputs, and loading a mapping."""

import datetime
import json
import pickle
from importlib.resources import files
from pathlib import Path
from types import MappingProxyType

import jsonschema
import pytest

import tosca_potentials as tp

HERE = Path(__file__).parent
SCHEMA = json.loads((files("tosca_potentials.export") / "schemas/description.schema.json").read_text())


def design(version="tosca_2_0", nodes=None, **sections):
    service = "service_template" if version == "tosca_2_0" else "topology_template"
    return {"tosca_definitions_version": version, **sections, **({service: {"node_templates": nodes}} if nodes else {})}


def test_describe_gives_inherited_definitions_with_their_origin(case):
    here = case("shop")
    web = here.json("describe", "lib/types.yaml", "Web")
    port = web["properties"]["port"]
    assert (port["type"], port["default"], port["description"], port["origin"]) == (
        "integer",
        8080,
        "Where it listens.",
        "Service",
    )
    assert "65536" in json.dumps(port["validation"])
    assert web["properties"]["label"]["origin"] == "Web"
    assert {"host", "store", "dependency"} <= set(web["requirements"])
    assert "feature" in web["capabilities"]
    assert {"Standard.create", "Standard.stop", "Care.backup"} <= set(web["operations"])
    assert list(web["operations"]["Standard.create"]["inputs"]) == ["port", "label"]
    assert {"Web", "Store"} <= set(here.json("describe", "service.yaml")["types"]["node"])  # no template is a Store


@pytest.mark.parametrize("name", ["Child", "Limits", "Care"])
def test_the_text_of_a_type(name, golden, monkeypatch):
    monkeypatch.chdir(HERE)
    golden(HERE / f"{name}.txt", tp.to_text(tp.describe(tp.load("kinds.yaml"), name)))


@pytest.mark.parametrize(
    "origin",
    [HERE / "kinds.yaml", design("tosca_simple_yaml_1_3", {"server": {"type": "Compute"}})],
    ids=["own", "normative"],
)
def test_every_listed_type_has_a_description_that_fits_the_schema_and_can_be_pickled(origin):
    types, validator = tp.load(origin).types, jsonschema.Draft202012Validator(SCHEMA)
    validator.validate(json.loads(tp.to_json(types)))
    for kind, names in types.names_by_kind.items():
        for name in names:
            described = tp.describe(types, name, kind=kind)
            validator.validate(json.loads(tp.to_json(described)))
            assert tp.to_text(described).startswith(f"{name} ({kind} type")
            assert pickle.loads(pickle.dumps(described)) == described


def test_a_type_has_typed_defaults_its_place_and_the_types_derived_from_it():
    types = tp.load(HERE / "kinds.yaml").types
    assert types["Parent"].derived_types == ("Child", "Grandchild")
    assert (types["Child"].ancestors, types["Child"].position.file) == (("Parent",), str(HERE / "kinds.yaml"))
    assert types["Grandchild"].properties["memory"].default.amount == 2 * 10**9
    assert types["Grandchild"].properties["memory"].origin == "Child"
    assert "Nothing" not in types
    with pytest.raises(TypeError):
        types["Child"].properties["memory"] = None


def test_a_name_that_two_kinds_have_means_the_node_type_and_says_so(case):
    here = case("shop")
    result = here.run("describe", "service.yaml", "Compute")
    assert (result.out.startswith("Compute (node type"), "--kind capability" in result.err) == (True, True)
    assert "num_cpus" in here.json("describe", "service.yaml", "Compute", "--kind", "capability")["properties"]
    assert list(here.json("describe", "service.yaml", "--kind", "policy")["types"]) == ["policy"]
    misspelt = here.run("describe", "service.yaml", "p:Seperate")
    assert (misspelt.status, "did you mean 'p:Separate'" in misspelt.err) == (2, True)


def test_a_type_is_described_while_a_template_of_it_is_still_wrong(cli, write):
    types = {"App": {"properties": {"port": {"type": "integer"}}}, "Orphan": {"derived_from": "Gone"}}
    write("draft.yaml", json.dumps(design(node_types=types, nodes={"app": {"type": "App"}})))
    done = cli("describe", "draft.yaml", "App")
    assert (done.returncode, "port: integer, required" in done.stdout, "missing-property" in done.stderr) == (
        1,
        True,
        True,
    )
    assert "incomplete: there is no node type 'Gone'" in cli("describe", "draft.yaml", "Orphan").stdout


def test_is_a_takes_any_name_that_a_template_could_write(write):
    for vendor in "ab":
        write(
            f"{vendor}.yaml",
            json.dumps(
                design("tosca_simple_yaml_1_3", node_types={"Web": {"derived_from": "Compute", "description": vendor}})
            ),
        )
    imports = [{"file": f"{vendor}.yaml", "namespace_prefix": vendor} for vendor in "ab"]
    graph = tp.load(
        write("main.yaml", json.dumps(design("tosca_simple_yaml_1_3", {"web": {"type": "a:Web"}}, imports=imports)))
    )
    web = graph.nodes["web"]
    assert all(map(web.type.is_a, [web.type_name, "Web", "Compute", "tosca:Compute", "tosca.nodes.Root"]))
    assert not any(map(web.type.is_a, ["b:Web", "Database", "Nothing", ""]))
    assert web.capabilities["host"].type.is_a("Container")


def test_inputs_have_their_definitions_with_or_without_a_value():
    graph = tp.load(HERE / "shop/service.yaml")
    password = graph.input_definitions["password"]
    assert (password.type, password.required, password.default, password.position.line) == ("string", True, None, 8)
    assert "password" not in graph.inputs


def test_a_mapping_is_loaded_with_the_types_of_its_values():
    definitions = {
        "word": {"type": "string"},
        "day": {"type": "timestamp"},
        "ports": {"type": "map", "key_schema": "string", "entry_schema": "float"},
    }
    values = {"word": "1e3", "day": datetime.date(2030, 1, 31), "ports": MappingProxyType({"no": 1e20})}
    graph = tp.load(
        design(node_types={"App": {"properties": definitions}}, nodes={"app": {"type": "App", "properties": values}})
    )
    assert json.loads(tp.to_json(graph))["nodes"]["app"]["properties"] == {
        "word": "1e3",
        "day": "2030-01-31",
        "ports": {"no": 1e20},
    }


def test_a_wrong_mapping_gets_a_clear_error():
    (error,) = tp.validate(design(nodes={"app": {"type": "Gone"}})).errors
    assert (error.file, error.code, error.source_line.strip()) == ("<mapping>", "unknown-type", '"type": "Gone"')
    with pytest.raises(TypeError, match="but no complex"):
        tp.load(design(description=1j))
