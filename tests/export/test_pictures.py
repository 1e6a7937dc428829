"""The potentials graph as text, DOT, Mermaid, SVG, PNG and networkx."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import tosca_potentials as tp

ROOT = Path(__file__).parents[2]
VIEWS = ROOT / "tests/data/views"


@pytest.fixture
def graphviz():
    return pytest.importorskip("pygraphviz", reason="the extra 'draw' is not installed")


@pytest.fixture
def graph(monkeypatch):
    """It has an unsatisfied requirement."""
    monkeypatch.chdir(VIEWS)
    with pytest.raises(tp.InvalidTemplate) as raised:
        tp.load("service.yaml")
    return raised.value.graph


def service(nodes):
    document = {"tosca_definitions_version": "tosca_simple_yaml_1_3", "topology_template": {"node_templates": nodes}}
    return tp.load(tp.Text(json.dumps(document)))


def farm(size, host_of):
    hosts = {f"host{n}": {"type": "Compute"} for n in range(size)}
    apps = {f"app{n}": {"type": "SoftwareComponent", "requirements": [{"host": host_of(n)}]} for n in range(size)}
    return service(hosts | apps)


def drawn_potentials(graphviz, dot):
    """Reads the picture back as Graphviz does, following lines through junctions."""
    drawing = graphviz.AGraph(string=dot)

    def end(node, port):
        label = node.attr["label"]
        return re.search("<b>(.*?)</b>", label)[1], re.search(f'port="{port.split(":")[0]}"[^>]*>([^<]*)', label)[1]

    return {
        (*end(edge[0], edge.attr["tailport"]), *end(last[1], last.attr["headport"]), edge.attr["style"] == "dashed")
        for edge in drawing.edges()
        if not edge[0].startswith("j") and not edge[1].endswith("end")
        for last in (drawing.out_edges(edge[1]) if edge[1].startswith("j") else [edge])
    }


def potentials(graph):
    return {
        (node.name, requirement.name, each.node.name, each.capability.name, each.conditional)
        for node in graph.nodes.values()
        for requirement in node.requirements.values()
        for each in requirement.potentials
    }


@pytest.mark.parametrize(("writer", "suffix"), [("to_text", "txt"), ("to_dot", "dot"), ("to_mermaid", "mmd")])
def test_documents(graph, golden, writer, suffix):
    golden(VIEWS / f"graph.{suffix}", getattr(tp, writer)(graph))


def test_lines_leave_requirement_ports_and_land_on_capability_ports(graph, graphviz):
    assert drawn_potentials(graphviz, tp.to_dot(graph)) == potentials(graph)


def test_ports_that_nothing_uses_are_hidden():
    assert re.findall(r'port="\w+"[^>]*>(\w+)', tp.to_dot(farm(1, lambda n: "Compute"))) == ["host", "host"]


def test_a_shared_set_is_drawn_once_unless_expanded(graphviz):
    graph = farm(20, lambda n: "Compute")
    for expand, lines in ((False, 40), (True, 400)):
        dot = tp.to_dot(graph, expand=expand)
        assert dot.count(" -> ") == lines
        assert drawn_potentials(graphviz, dot) == potentials(graph)


def test_a_free_choice_of_hosts_makes_hardly_more_dot_than_named_hosts():
    assert len(tp.to_dot(farm(500, lambda n: "Compute"))) < 1.1 * len(tp.to_dot(farm(500, "host{}".format)))


def test_a_source_in_its_own_target_set_gets_no_line_to_itself(graphviz):
    def peers(size):
        return service({f"n{n}": {"type": "Compute", "requirements": [{"dependency": "Compute"}]} for n in range(size)})

    assert drawn_potentials(graphviz, tp.to_dot(peers(3))) == potentials(peers(3))
    assert "any of 18, but not itself" in tp.to_dot(peers(9))
    assert "n0.feature" not in tp.to_text(peers(20)).splitlines()[1]


def test_focus_keeps_the_node_and_what_touches_it(graph, graphviz):
    for focus, name in (("large", "large"), ("data", "db")):
        touching = {each for each in potentials(graph) if name in (each[0], each[2])}
        assert drawn_potentials(graphviz, tp.to_dot(graph, focus=focus)) == touching
    document = json.loads(tp.to_json(graph, focus=["appliance"]))
    assert list(document["nodes"]) == ["appliance", "db"]
    assert sorted(document["target_sets"].values()) == [[["appliance", "host"]], [["large", "host"]]]
    assert "shop" not in tp.to_text(graph, focus="appliance")


def test_an_unknown_focus_is_wrong_usage(cli):
    done = cli("graph", "service.yaml", "--focus", "shap", "--format", "dot", cwd=VIEWS)
    assert (done.returncode, done.stdout) == (2, "")
    assert "did you mean 'shop'?" in done.stderr


def test_long_lists_are_cut_short_unless_expanded():
    graph = farm(20, lambda n: "Compute")
    assert "host7.host and 12 more" in tp.to_text(graph)
    assert "host18.host, host19.host" in tp.to_text(graph, expand=True)


def test_text_shows_selections_substitutions_and_existing_nodes():
    examples = ROOT / "service_templates"
    text = tp.to_text(tp.load(examples / "wishes/service.yaml", inventory=examples / "wishes/inventory"))
    assert "selected from lab/fast (penalty 0.5)" in text
    assert "(Server, existing)" in text
    abstract = examples / "substitution/service.yaml"
    assert "abstract" in tp.to_text(tp.load(abstract))
    assert re.search(
        "substituted by .*replicated.yaml", tp.to_text(tp.load(abstract, catalog=abstract.parent / "catalog"))
    )


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_is_for_terminals_only(cli, no_color, coloured):
    arguments = ["graph", str(ROOT / "service_templates/hosting-alternatives.yaml")]
    reader, terminal = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm"}
    subprocess.run([sys.executable, "-m", "tosca_potentials", *arguments], stdout=terminal, env=environment, check=True)
    shown = os.read(reader, 10_000)
    os.close(terminal)
    os.close(reader)
    assert (b"\x1b[" in shown) == coloured
    assert "\x1b" not in cli(*arguments).stdout


def test_svg_and_png_by_the_extension_of_the_output(cli, graphviz, tmp_path):
    for name in ("a.svg", "a.png"):
        assert cli("graph", VIEWS / "service.yaml", "-o", name).returncode == 1
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(
        words in svg for words in ("stroke-dasharray", "conditional potential", "unsatisfied", "open, for someone")
    )


def test_without_the_extra_the_message_gives_the_install_command(graph, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    for writer in (tp.to_svg, tp.to_png, tp.to_html):
        with pytest.raises(tp.CannotDraw, match=r"pip install 'tosca-potentials\[draw\]'"):
            writer(graph)
    assert tp.to_dot(graph).startswith("digraph")


@pytest.mark.parametrize(
    ("host_of", "how"),
    [(lambda n: "Compute", "by type and target set"), ("host{}".format, "by type and by the types of their targets")],
)
def test_a_large_graph_is_folded_and_says_so(graphviz, host_of, how):
    graph = farm(300, host_of)
    assert tp.to_svg(graph).count('class="node"') == 2
    assert f"600 templates are folded {how}." in tp.to_svg(graph)
    assert "are folded" in tp.to_mermaid(graph)
    assert "are folded" not in tp.to_mermaid(graph, expand=True) + tp.to_dot(graph) + tp.to_svg(farm(20, host_of))


def test_a_graph_of_very_many_types_is_folded_too():
    types = {f"T{n}": {"derived_from": "tosca.nodes.Root"} for n in range(400)}
    nodes = {name.lower(): {"type": name} for name in types}
    document = {"tosca_definitions_version": "tosca_simple_yaml_1_3", "node_types": types}
    graph = tp.load(tp.Text(json.dumps(document | {"topology_template": {"node_templates": nodes}})))
    assert "388 templates<br/>388 types" in tp.to_mermaid(graph)


def test_networkx_has_an_edge_for_each_potential(graph):
    network = tp.to_networkx(graph)
    edges = [
        (a, facts["requirement"], b, facts["capability"], facts["conditional"]) for a, b, facts in network.edges.data()
    ]
    assert sorted(edges) == sorted(potentials(graph))
    assert network.nodes["small"] == {"type": "Server", "existing": False, "properties": {"zone": "north"}}
    assert set(tp.to_networkx(graph, focus="appliance").edges()) == {("db", "appliance")}


def test_networkx_keeps_a_huge_set_shared():
    network = tp.to_networkx(farm(400, lambda n: "Compute"))
    assert network.number_of_edges() == 800
    assert list(network.successors("app0")) == [("target set", "s0")]


def test_output_is_the_same_under_any_hash_seed(cli, graphviz):
    for kind in ("text", "dot", "mermaid", "html"):
        arguments = ["graph", "service.yaml", "--format", kind, "--focus", "large", "--focus", "shop"]
        assert len({cli(*arguments, cwd=VIEWS, env={"PYTHONHASHSEED": seed}).stdout for seed in "12"}) == 1


def test_the_picture_of_the_readme_is_up_to_date(graphviz, monkeypatch):
    """Where things lie depends on the fonts, so only the words are compared."""
    monkeypatch.chdir(ROOT)
    made = tp.to_svg(tp.load("service_templates/multi-tier-1.3.yaml"))
    kept = (ROOT / "docs/images/multi-tier.svg").read_text(encoding="utf-8")
    assert sorted(re.findall(">([^<]*)</text>", made)) == sorted(re.findall(">([^<]*)</text>", kept))


@pytest.mark.parametrize("corpus", ["field", "oasis-1.0", "oasis-2.0"])
def test_graphviz_accepts_the_dot_of_every_corpus_template(shared, graphviz, monkeypatch, capfd, corpus):
    monkeypatch.chdir(shared / "corpus")
    table = Path(f"{corpus}.tsv").read_text(encoding="utf-8")
    urls = dict(re.findall(r"map (http\S+)=([^\s;]+)", table))
    drawn = 0
    for row in csv.DictReader(table.splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE):
        profiles = Path(corpus, *Path(row["path"]).parts[:-1][:1])
        try:
            graph = tp.load(Path(corpus, row["path"]), allow_dangling=True, map_url=urls, profile_paths=profiles)
        except tp.InvalidTemplate as invalid:
            graph = invalid.graph
        if graph:
            assert b"</svg>" in graphviz.AGraph(string=tp.to_dot(graph)).draw(format="svg", prog="dot"), row["path"]
            drawn += 1
    assert drawn >= 10
    assert not re.findall("^(?:Warning|Error).*", capfd.readouterr().err, re.MULTILINE)
