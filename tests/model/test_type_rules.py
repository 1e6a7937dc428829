"""Which mistakes in imported types count, types that need no import, and what is said of unknown names."""

import pytest

import tosca_potentials as tp

V2 = "tosca_definitions_version: tosca_2_0\n"
V13 = "tosca_definitions_version: tosca_simple_yaml_1_3\n"


def service(*types, imports="[]"):
    templates = "".join(f"    n{number}: {{type: '{name}'}}\n" for number, name in enumerate(types))
    return f"{V2}imports: {imports}\nservice_template:\n  node_templates:\n{templates}"


def codes(*files, **options):
    return [found.code for found in tp.validate(*files, **options).diagnostics]


def places(diagnostics):
    return [(found["file"], found["line"]) for found in diagnostics]


def test_the_parts_of_a_profile_are_checked_in_full(case):
    assert places(case("profile-parts").diagnostics("profile.yaml")) == [("nodes.yaml", 4), ("nodes.yaml", 7)]


def test_another_profile_is_no_part_of_the_one_that_imports_it(write):
    write("other.yaml", V2 + "profile: other\nnode_types: {Unused: {derived_from: Nothing}}")
    assert codes(write("own.yaml", V2 + "profile: own\nimports: [profile: other]")) == ["unused-type-mistakes"]


FAULTY_TYPES = """
capability_types: {Sound: {}}
group_types: {Pool: {members: [Undefined1]}}
functions: {twice: {signatures: [{arguments: [Undefined2], result: string}]}}
node_types:
  Plain: {capabilities: {sound: Sound}, requirements: [sound: Sound]}
  Faulty:
    capabilities: {feature: Undefined3}
    interfaces: {Life: {type: Undefined4}}
    requirements: [needs: Undefined5]
"""


@pytest.mark.parametrize(
    ("section", "undefined"),
    [
        ("", None),
        ("groups: {pool: {type: Pool, members: [plain]}}", "Undefined1"),
        ("outputs: {result: {value: {$twice: [1]}}}", "Undefined2"),
        ("substitution_mappings: {node_type: Plain, capabilities: {sound: [faulty, feature]}}", "Undefined3"),
        ("substitution_mappings: {node_type: Faulty, requirements: [needs: [plain, sound]]}", "Undefined5"),
        ("  other: {type: Faulty, interfaces: {Life: {operations: {start: run.sh}}}}", "Undefined4"),
    ],
)
def test_a_mistake_is_an_error_exactly_if_the_service_depends_on_it(section, undefined, write):
    write("types.yaml", V2 + FAULTY_TYPES)
    templates = "service_template:\n  node_templates:\n    plain: {type: Plain}\n    faulty: {type: Faulty}\n"
    report = tp.validate(write("main.yaml", f"{V2}imports: [types.yaml]\n{templates}  {section}"))
    assert [error.message.split()[-1] for error in report.errors] == ([f"'{undefined}'"] if undefined else [])
    [unused] = [warning for warning in report.warnings if warning.code == "unused-type-mistakes"]
    assert f"{4 if undefined else 5} mistakes" in unused.message


def test_a_mistake_that_only_a_substituting_template_depends_on_is_not_called_unused(write):
    write("types.yaml", V2 + "node_types: {Outer: {}, Inner: {derived_from: Nothing}}")
    offer = service("Inner", imports="[types.yaml]") + "  substitution_mappings: {node_type: Outer}"
    main = write("main.yaml", service("Outer", imports="[types.yaml]"))
    assert codes(main, catalog=write("offer.yaml", offer)) == ["unknown-type"]


@pytest.mark.parametrize(
    "paths", [["library"], ["library/nodetypes", "library/capabilitytypes/Queue/CapabilityType.tosca"]]
)
def test_the_types_option_makes_types_visible_with_no_import(case, paths):
    folder = case("types-option")
    options = [word for path in paths for word in ("--types", path)]
    assert {found["code"] for found in folder.diagnostics("service.yaml")} == {"unknown-type"}
    assert folder.diagnostics("service.yaml", *options, "--strict") == []
    assert folder.diagnostics("library/nodetypes/Shop/NodeType.tosca", *options, "--strict") == []
    requirement = folder.json("graph", "service.yaml", *options, "--expand")["nodes"]["shop"]["requirements"]["orders"]
    assert [potential["node"] for potential in requirement["potentials"]] == ["broker"]


def test_files_of_the_types_option_yield_to_imports_and_count_only_where_used(write, tmp_path):
    write("types/a.yaml", V2 + "node_types: {A: {derived_from: Nothing}, B: {}, Twice: {}}")
    write("types/b.tosca", V2 + "node_types: {Twice: {derived_from: B}}")
    write("types/notes.yaml", "about: node_types")
    write("own.yaml", V2 + "node_types: {A: {derived_from: B}}")
    types = tmp_path / "types"
    assert codes(write("main.yaml", service("A", imports="[own.yaml]")), types=types, strict=True) == []
    assert codes(write("main.yaml", service("A")), types=types) == ["unknown-type"]
    assert codes(write("main.yaml", service("Twice")), types=types) == ["ambiguous-type"]
    assert codes(write("main.yaml", service("B")), types=tmp_path / "absent.yaml") == ["unreadable-file"]


def test_an_import_path_supplies_missing_files_by_name_and_hides_none(write, tmp_path):
    write("supply/deep/a.yaml", V2 + "node_types: {A: {}}")
    write("supply/b.yaml", V2 + "node_types: {B: {}}")
    write("supply/c.yaml", V2 + "node_types: {Hidden: {}}")
    write("service/c.yaml", V2 + "node_types: {C: {}}")
    imports = "[lost/a.yaml, 'https://types.example/b.yaml?raw=1', c.yaml]"
    main = write("service/main.yaml", service("A", "B", "C", imports=imports))
    assert codes(main) == ["import-failed", "import-failed"]
    assert codes(main, import_paths=tmp_path / "supply", strict=True) == []


NESTED = (
    V2
    + """
data_types:
  Meta:
    properties:
      name: {type: string, required: false}
      size: {type: integer, default: 1}
      next: {type: Meta, required: false, properties: {size: {default: 9}}}
  WideMeta: {derived_from: Meta, properties: {zone: {type: string, default: east}}}
node_types:
  Base: {properties: {meta: {type: Meta, default: {}}}}
  Named: {derived_from: Base, properties: {meta: {properties: {name: {required: true}, size: {default: 2}}}}}
  Wide: {derived_from: Named, properties: {meta: {type: WideMeta}}}
service_template:
  node_templates:
    base: {type: Base}
    wide: {type: Wide, properties: {meta: %s}}
"""
)


def test_nested_refinements_of_fields_apply_as_a_departure():
    graph = tp.load(tp.Text(NESTED % "{name: w, next: {}}"))
    assert graph.nodes["base"].properties["meta"] == {"size": 1}
    assert graph.nodes["wide"].properties["meta"] == {"name": "w", "size": 2, "next": {"size": 9}, "zone": "east"}
    assert {found.code for found in graph.diagnostics} == {"vendor-form"}
    assert [error.code for error in tp.validate(tp.Text(NESTED % "{}")).errors] == ["missing-property"]
    [error] = tp.validate(tp.Text(NESTED.replace("{name: {req", "{nme: {req") % "{}")).errors
    assert (error.code, error.suggestion.text) == ("unknown-property", "name")


def test_a_derived_scalar_type_may_only_add_units():
    base = (
        V2
        + "data_types:\n  Size: {derived_from: scalar, units: {B: 1, kB: 1000}}\n  Other: {derived_from: Size, units: %s}"
    )
    assert codes(tp.Text(base % "{MB: 1000000, kB: 1000}")) == []
    assert codes(tp.Text(base % "{kB: 1024}")) == ["illegal-refinement"]


@pytest.mark.parametrize(
    ("imports", "written", "meant"),
    [
        ("[profile: 'org.oasis-open.simple:2.0']", "tosca.nodes.Compute", "Compute"),
        ("[{profile: 'org.oasis-open.simple:2.0', namespace: simple}]", "Compute", "simple:Compute"),
        ("[{profile: 'org.oasis-open.simple:2.0', namespace: simple}]", "tosca:Compute", "simple:Compute"),
        ("[profile: 'org.oasis-open.simple:2.0']", "simple:Compute", "Compute"),
    ],
)
def test_a_type_that_is_imported_under_another_name_gets_that_name_and_no_advice_to_import(imports, written, meant):
    [error] = tp.validate(tp.Text(service(written, imports=imports))).errors
    assert error.suggestion.text == meant
    assert not error.notes


def test_many_names_that_one_missing_import_would_supply_give_one_error():
    names = [f"vendor.{word}" for word in ["Alpha", "Bravo", "Charlie", "Delta", "Echo", "Foxtrot", "Golf"]]
    folded, misspelt = tp.validate(tp.Text(service(*names, "Servr") + "node_types: {Server: {}}")).errors
    assert "6 more places" in folded.notes[-1]
    assert "'vendor.Golf'" in folded.notes[-1]
    assert misspelt.suggestion.text == "Server"


def test_a_type_that_an_import_lacks_may_be_in_a_file_that_the_entry_fails_to_import(write):
    write("part.yaml", V2 + "node_types: {Child: {derived_from: Parent}}")
    assert codes(write("main.yaml", service("Child", imports="[base.yaml, part.yaml]"))) == ["import-failed"]


def test_a_suggestion_replaces_exactly_the_name_and_valid_names_are_listed_when_none_is_near():
    templates = "topology_template:\n  node_templates:\n"
    lines = ["    é: {type: 'tosca.nodes.Compte'}", "    b: {type: Compute, capabilities: {zzz: {}}}"]
    misspelt, unknown = tp.validate(tp.Text(V13 + templates + "\n".join(lines))).errors
    fix = misspelt.suggestion
    assert lines[0][misspelt.column - 1 : misspelt.end_column - 1] == "'tosca.nodes.Compte'"
    assert (
        lines[0][: fix.column - 1] + fix.text + lines[0][fix.end_column - 1 :] == "    é: {type: 'tosca.nodes.Compute'}"
    )
    assert unknown.suggestion is None
    assert "'host'" in unknown.notes[0]


def test_an_inherited_implementation_knows_the_file_that_wrote_it(write):
    types = V13 + "node_types: {Base: {derived_from: Root, interfaces: {Standard: {operations: {create: make.sh}}}}}"
    written = write("lib/types.yaml", types)
    main = V13 + "imports: [lib/types.yaml]\nnode_types: {Own: {derived_from: Base}}"
    own_type = tp.load(write("main.yaml", main)).service.module.own("node", "Own")
    implementation = own_type.body.interfaces["Standard"].operations["create"].implementation
    assert implementation.module.location.resolve(implementation.primary.syntax.file.text).name == str(
        written.with_name("make.sh")
    )
