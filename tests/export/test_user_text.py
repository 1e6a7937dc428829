"""What users write stays text in every format, and what they pass as a password stays out of all of them."""

import json
import re
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest

import tosca_potentials as tp

AWKWARD = [
    "\"double\" and 'single'",
    "<b>bold</b></script><img src=x>",
    "{a|b} [c] (d)",
    "back\\slash \\N \\G \\n\\",
    "two\nlines\r\tand a tab",
    "\x1b[31mred\x1b]0;title\x07\x9b",
    "&amp; &lt; &#65; &bogus; &",
    "日本語 עברית Ελλάς 🙂",
    "right\u202eto left",
    "`*a*` _b_ #35; %% $$x$$ direction TB",
    ']]> --> <!-- id="a_n0"',
    "__proto__",
]
PASSWORD = "hunter2-Zq9"
needs_draw = pytest.mark.skipif(not find_spec("pygraphviz"), reason="the extra 'draw' is not installed")


def shown(text):
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def awkward_service():
    """Each text is the name of a node, a type, a requirement and a capability, and a value."""
    types, nodes = {}, {}
    for text in AWKWARD:
        types[f"T {text}"] = {
            "properties": {"motto": {"type": "string"}},
            "capabilities": {text: "C"},
            "requirements": [{text: {"capability": "C"}}, {"host": {"capability": "C"}}],
        }
        wanted = {"$equal": [{"$get_property": ["SELF", "TARGET", "motto"]}, AWKWARD[AWKWARD.index(text) - 1]]}
        nodes[text] = {
            "type": f"T {text}",
            "properties": {"motto": text},
            "requirements": [{text: {"node_filter": wanted}}],
        }
    nodes[AWKWARD[0]]["requirements"].append({"host": AWKWARD[1]})
    document = {"tosca_definitions_version": "tosca_2_0", "capability_types": {"C": {}}, "node_types": types}
    text = json.dumps(document | {"service_template": {"node_templates": nodes}}, ensure_ascii=False)
    return tp.Text(text.replace("\x9b", "\\u009b"), "<i>&\x1b.yaml")


@pytest.fixture(scope="module", params=["graph", "plan"])
def result(request):
    graph = tp.load(awkward_service())
    return graph if request.param == "graph" else tp.plan(graph)


def test_no_control_character_reaches_a_terminal(result):
    graph = getattr(result, "graph", result)
    explanations = [tp.explain(graph, name) for name in AWKWARD]
    texts = [tp.to_dot(result), tp.to_mermaid(result)]
    texts += [writer(each) for each in (result, *explanations) for writer in (tp.to_text, tp.to_json)]
    assert all(line.isprintable() for text in texts for line in text.split("\n"))
    assert all(shown(name) in tp.to_text(result) for name in AWKWARD)


@needs_draw
def test_svg_shows_each_name_as_it_is(result):
    svg = ElementTree.fromstring(tp.to_svg(result))
    words = {each.text.replace("\xa0", " ") for each in svg.iter("{http://www.w3.org/2000/svg}text")}
    assert {shown(name) for name in AWKWARD} <= words
    assert {each.tag.partition("}")[2] for each in svg.iter()} <= {"svg", "g", "title", "text", "polygon", "path"}
    assert tp.to_png(result).startswith(b"\x89PNG")


def test_mermaid_labels_hold_no_markup(result):
    labels = [line for label in re.findall('"([^"]*)"', tp.to_mermaid(result)) for line in label.split("<br/>")]
    assert not any(re.search(r"[<>&`*{}\[\]\\%$#;:]|direction TB", re.sub(r"#\d+;", "", each)) for each in labels)
    decoded = {re.sub(r"#(\d+);", lambda code: chr(int(code[1])), each) for each in labels}
    assert {shown(name) for name in AWKWARD} <= decoded


SERVICE = """
    tosca_definitions_version: tosca_simple_yaml_1_3
    topology_template:
      inputs:
        password: {type: string, constraints: [min_length: 8]}
      node_templates:
        server:
          type: Compute
          capabilities: {host: {properties: {name: {get_input: password}}}}
        other:
          type: Compute
          capabilities: {host: {properties: {name: {concat: [x, {get_input: password}]}}}}
        dbms:
          type: DBMS
          properties:
            root_password: {get_input: password}
            admin_credential: {token: written-token, user: admin}
          requirements:
            - host: {node_filter: {capabilities: [host: {properties: [name: {equal: {get_input: password}}]}]}}
        db:
          type: Database
          properties:
            name: {concat: ["db://", {get_property: [dbms, admin_credential, token]}]}
            password: {get_property: [dbms, admin_credential, token]}
          requirements:
            - dependency: {node_filter: {properties: [admin_credential: {equal: {token: guess}}]}}
            - dependency: dbms
      outputs:
        url: {value: {concat: ["db://admin:", {get_input: password}, "@db"]}}
"""
FORMATS = ["text", "json", "dot", "mermaid", *(pytest.param(kind, marks=needs_draw) for kind in ("svg", "html"))]


@pytest.fixture
def with_password(write):
    return write("service.yaml", re.sub(".*token: guess.*\n", "", SERVICE))


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("command", ["graph", "plan"])
def test_a_password_is_in_no_format(cli, with_password, command, kind):
    done = cli(command, with_password, "-i", f"password={PASSWORD}", "--format", kind)
    assert (done.returncode, "dbms" in done.stdout) == (0, True)
    assert PASSWORD[:6] not in done.stdout + done.stderr


@pytest.mark.parametrize("kind", ["text", "json"])
def test_a_password_is_in_an_explanation_only_when_asked_for(cli, with_password, kind):
    arguments = ["explain", with_password, "dbms.host", "-i", f"password={PASSWORD}", "--format", kind]
    hidden = cli(*arguments).stdout
    assert "get_input" in hidden
    assert PASSWORD[:6] not in hidden
    assert f"x{PASSWORD}" in cli(*arguments, "--show-inputs").stdout


@pytest.mark.parametrize("kind", ["text", "json", "sarif", "github"])
def test_a_password_is_in_no_diagnostic(cli, write, kind):
    write("service.yaml", SERVICE.replace("{name: {get_input: password}}", "{name: plain}"))
    for password, code in ((PASSWORD, "unsatisfied-requirement"), (PASSWORD[:6], "constraint-violated")):
        done = cli("validate", "service.yaml", "-i", f"password={password}", "--format", kind)
        assert code in done.stdout
        assert PASSWORD[:6] not in done.stdout + done.stderr


def test_a_password_is_not_in_a_network(with_password):
    network = tp.to_networkx(tp.load(with_password, inputs={"password": PASSWORD}))
    assert network.nodes["dbms"]["properties"]["root_password"] == {"$get_input": "password"}


@needs_draw
def test_a_token_is_never_on_a_page_even_with_inputs_shown(write):
    graph = tp.load(
        write("service.yaml", SERVICE), inputs={"password": PASSWORD}, show_inputs=True, allow_dangling=True
    )
    page = tp.to_html(graph)
    assert PASSWORD in page
    assert "fails a filter on a credential" in page
    assert "written-" not in page + tp.to_dot(graph) + tp.to_mermaid(graph)


UNTYPED = """\
tosca_definitions_version: tosca_2_0
node_types:
  Door: {properties: {code: {type: string}, label: {type: string}, digit: {type: integer}}}
service_template:
  inputs: {pin: {}, place: {}}
  node_templates:
    door:
      type: Door
      properties:
        code: {$get_input: pin}
        label: {$concat: [door-, {$get_input: pin}]}
        digit: {$sum: [1, {$length: {$token: [a-bc-def, "-", {$get_input: place}]}}]}
"""


@pytest.mark.parametrize("pin", ["0987650", "98765.10"])
def test_an_untyped_password_of_digits_is_hidden_and_keeps_its_text(cli, write, pin):
    arguments = [write("door.yaml", UNTYPED), "-i", f"pin={pin}", "-i", "place=2"]
    for command in ("graph", "plan", "validate"):
        done = cli(command, *arguments, "--format", "json")
        assert (done.returncode, "98765" in done.stdout + done.stderr) == (0, False)
    shown = json.loads(cli("graph", *arguments, "--format", "json", "--show-inputs").stdout)
    assert shown["nodes"]["door"]["properties"]["digit"] == 4
    assert json.loads(cli("eval", *arguments, "{$get_property: [door, label]}").stdout) == f"door-{pin}"


@needs_draw
def test_a_token_inside_a_substitution_is_never_on_a_page(write):
    write(
        "types.yaml",
        "tosca_definitions_version: tosca_2_0\nnode_types: {Db: {}, Part: {properties: {login: {type: map}, url: {type: string}}}}",
    )
    offer = """
        tosca_definitions_version: tosca_2_0
        imports: [types.yaml]
        service_template:
          substitution_mappings: {node_type: Db}
          node_templates:
            part:
              type: Part
              properties: {login: {token: written-token}, url: {$concat: ["db://", {$get_property: [SELF, login, token]}]}}
    """
    service = """
        tosca_definitions_version: tosca_2_0
        imports: [types.yaml]
        service_template: {node_templates: {db: {type: Db, directives: [substitute]}}}
    """
    graph = tp.load(write("service.yaml", service), catalog=write("offer.yaml", offer))
    for page in (tp.to_html(graph), tp.to_html(tp.plan(graph))):
        assert '["url","(hidden)"]' in page
        assert "written-" not in page
