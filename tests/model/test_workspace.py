"""A lasting workspace: what it has done before never changes a result, and it serves an editor."""

import gc
import random
import sys
from pathlib import Path

import pytest

import tosca_potentials as tp
from tosca_potentials.api.workspace import Workspace

V2 = "tosca_definitions_version: tosca_2_0\n"
V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
FILES = ("a.yaml", "b.yaml", "c.yaml", "sub/a.yaml", "sub/d.yaml", "sub/e.yaml")
TYPES = ("A", "B", "C", "D", "x.E")


def random_file(generator, name):
    """A file with random imports and types, in which names may be borrowed, ambiguous, cyclic or unknown."""

    def type_name():
        return generator.choice([*TYPES, *TYPES, *TYPES, "p:A", "Compute", "Nothing"])

    head = generator.choice([V2, V2, V13, V13, ""])
    url, namespace = ("url", "namespace") if head == V2 else ("file", "namespace_prefix")
    lines = ["profile: shared"] if head == V2 and generator.random() < 0.2 else []
    imports = []
    for other in generator.sample(FILES, generator.randint(0, 3)):
        route = generator.choice([other, f"/{other}", f"../{other}" if "/" in name else f"sub/../{other}"])
        imports.append(f"{{{url}: {route}, {namespace}: p}}" if generator.random() < 0.2 else route)
    if generator.random() < 0.1:
        imports.append("{profile: shared}")
    lines += [f"imports: [{', '.join(imports)}]", "node_types:"]
    for own in generator.sample(TYPES, generator.randint(1, 3)):
        parts = [
            f"derived_from: '{type_name()}'",
            f"properties: {{size: {{type: {generator.choice(['integer', 'string', 'Nothing'])}, default: 1}}}}",
            f"requirements: [peer: {{capability: feature, node: '{type_name()}'}}]",
        ]
        lines.append(f"  {own}: {{{', '.join(generator.sample(parts, generator.randint(0, 2)))}}}")
    if generator.random() < 0.6:
        lines += ["service_template:" if head == V2 else "topology_template:", "  node_templates:"]
        lines += [f"    n{number}: {{type: '{type_name()}'}}" for number in range(2)]
        if generator.random() < 0.3:
            lines.append(f"  substitution_mappings: {{node_type: '{type_name()}'}}")
    if generator.random() < 0.05:
        lines.append("half typed")
    return head + "\n".join(lines) + "\n"


def random_options(generator):
    choices = {"strict": True, "types": "sub", "inventory": "sub", "catalog": "sub", "import_paths": "sub"}
    return {option: value for option, value in choices.items() if generator.random() < 0.2}


@pytest.mark.parametrize("seed", [*range(50), 143, 150, 248, 467])
def test_files_validated_together_in_any_order_get_the_diagnostics_of_single_calls(seed, write, tmp_path, monkeypatch):
    generator = random.Random(seed)
    monkeypatch.chdir(tmp_path)
    for name in FILES:
        write(name, random_file(generator, name))
    options = random_options(generator)
    names = [*FILES, "./a.yaml", str(tmp_path / "sub/d.yaml")]
    alone = {name: tp.validate(name, **options).files[0] for name in names}
    order = generator.sample(names * 3, 3 * len(names))
    assert list(tp.validate(*order, **options).files) == [alone[name] for name in order]


@pytest.mark.parametrize("seed", range(30))
def test_unsaved_edits_give_the_diagnostics_of_the_saved_files(seed, write, tmp_path, monkeypatch):
    generator = random.Random(seed)
    monkeypatch.chdir(tmp_path)
    texts = {name: random_file(generator, name).replace("profile: shared\n", "") for name in FILES}
    options = random_options(generator)
    for name in FILES:
        write(name, texts[name])
    workspace = Workspace(options)
    seen = []
    for _ in range(8):
        edited, entry = generator.choice(FILES), generator.choice(FILES[:2])
        texts[edited] = random_file(generator, edited).replace("profile: shared\n", "")
        workspace.set_text(edited, texts[edited])
        seen.append((dict(texts), entry, workspace.analyse(entry, check_rules=True).diagnostics))
    for saved, entry, diagnostics in seen:
        for name in FILES:
            write(name, saved[name])
        assert diagnostics == tp.validate(entry, **options).diagnostics


def test_a_file_is_invalid_alone_even_after_one_that_lends_it_a_type(case):
    folder = case("several-files")
    files = folder.json("validate", "service.yaml", "part.yaml")["files"]
    assert [file["valid"] for file in files] == [True, False]


def service_of(node_type, imports):
    return f"{V2}imports: {imports}\nservice_template:\n  node_templates:\n    web: {{type: {node_type}}}\n"


def test_only_changed_files_and_those_that_depend_on_them_are_built_again(write):
    base = write("base.yaml", V2 + "node_types: {Base: {}}")
    borrower = write("borrower.yaml", V2 + "node_types: {Child: {derived_from: Base}}")
    other = write("other.yaml", V2 + "node_types: {Other: {}}")
    main = write("main.yaml", service_of("Child", "[base.yaml, borrower.yaml, other.yaml]"))
    workspace = Workspace({})

    def rebuilt_after(edit):
        before = workspace.analyse(main)
        edit()
        after = workspace.analyse(main)
        return [path for path in (base, borrower, other, main) if before.module_at(path) is not after.module_at(path)]

    assert rebuilt_after(lambda: None) == []
    assert rebuilt_after(lambda: workspace.set_text(main, main.read_text() + "# edited")) == [main]
    assert rebuilt_after(lambda: base.write_text(base.read_text() + " # saved")) == [base, borrower, main]


def test_unsaved_files_need_not_exist_and_can_be_dropped(tmp_path):
    workspace = Workspace({})
    workspace.set_text(tmp_path / "main.yaml", service_of("Server", "[types.yaml]"))
    workspace.set_text(tmp_path / "types.yaml", V2 + "node_types: {Server: {}}")
    assert workspace.analyse(tmp_path / "main.yaml").diagnostics == ()
    workspace.set_text(tmp_path / "types.yaml", None)
    assert [found.code for found in workspace.analyse(tmp_path / "main.yaml").diagnostics] == ["import-failed"]


@pytest.mark.parametrize("half_typed", ["    d", "      prop", "    db: {type: Comp", "    db: 'Comp", "   x: [1,"])
def test_half_typed_text_has_a_model_of_the_rest(half_typed, tmp_path):
    lines = [
        "topology_template:",
        "  node_templates:",
        "    web:",
        "      type: Compute",
        half_typed,
        "    app: {type: Compute}",
    ]
    path, workspace = tmp_path / "main.yaml", Workspace({})
    workspace.set_text(path, V13 + "\n".join(lines))
    nodes = workspace.analyse_repaired(path).analysis.service.nodes
    assert (nodes["web"].at.line, nodes["app"].at.line) == (3, 6)
    assert [found.code for found in workspace.analyse(path).diagnostics] == ["yaml-syntax"]


def test_memory_levels_off_while_several_files_are_edited(write):
    types = write("types.yaml", "")
    inventory = write("inventory.yaml", V13 + "topology_template: {node_templates: {vm: {type: Compute}}}")
    main = write("main.yaml", "")
    workspace = Workspace({"inventory": inventory})

    def blocks_after(edits):
        for number in edits:
            if number % 3 == 0:
                workspace.set_text(types, f"{V13}node_types: {{App: {{derived_from: WebServer}}}} # {number}")
            templates = f"{{app{number}: {{type: Own}}, db: {{type: DBMS, properties: {{port: {number}}}}}}}"
            own = f"node_types: {{Own: {{derived_from: App}}}}\ntopology_template: {{node_templates: {templates}}}"
            workspace.set_text(main, f"{V13}imports: [types.yaml]\n{own}")
            assert workspace.analyse(main).diagnostics == ()
        gc.collect()
        return sys.getallocatedblocks()

    early = blocks_after(range(30))
    assert blocks_after(range(30, 230)) - early < 1000


def references_of(name):
    """Each reference of a file as a line: where it is, what it is, and where that is defined."""
    result = Workspace({}).analyse(name)
    for reference in result.references(result.module_at(name)):
        at, definition = reference.at, reference.definition
        assert at.source.lines[at.line][at.column : at.end_column] == reference.name
        if reference.is_definition:
            defined = "here"
        elif definition is None or definition.source.name.startswith("<profiles>"):
            defined = "built in"
        else:
            defined = f"{definition.source.name}:{definition.line + 1}"
        yield f"{at.line + 1}:{at.column + 1} {reference.kind} {reference.name}: {defined}\n"


@pytest.mark.parametrize("name", ["types.yaml", "service.yaml", "service-1.3.yaml"])
def test_each_name_leads_to_its_definition(name, golden, monkeypatch):
    folder = Path(__file__).parent / "references"
    monkeypatch.chdir(folder)
    golden((folder / name).with_suffix(".txt"), "".join(references_of(name)))


def test_the_reference_at_a_cursor_has_its_entity_and_finds_its_other_uses():
    folder = Path(__file__).parent / "references"
    result = Workspace({}).analyse(folder / "service.yaml")
    in_service, in_types = (
        result.references(result.module_at(folder / name)) for name in ("service.yaml", "types.yaml")
    )
    use = next(reference for reference in in_service if reference.name == "port")
    assert in_service.at(use.at.line, use.at.end_column) is use
    assert use.entity.description == "Where it listens."
    assert [other.is_definition for other in in_types if other.has_same_definition(use)] == [True, False]
