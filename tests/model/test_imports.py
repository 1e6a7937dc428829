"""Namespaces, profiles and repositories, and what files that are validated together share."""

import pytest

import tosca_potentials as tp

V2 = "tosca_definitions_version: tosca_2_0\n"


def service(imports, *types, head=V2):
    section = "service_template" if head == V2 else "topology_template"
    return f"{head}imports: {imports}\n{section}:\n  node_templates:\n" + "".join(
        f"    n{n}: {{type: '{name}'}}\n" for n, name in enumerate(types)
    )


def type_names(path, **options):
    return [node.type_name for node in tp.load(path, **options).nodes.values()]


def test_nested_namespaces_give_the_names_that_the_entry_file_would_use(write):
    write("k8s.yaml", V2 + "node_types: {Pod: {}}")
    write("mine.yaml", V2 + "imports: [{url: k8s.yaml, namespace: k8s}]\nnode_types: {Pod: {derived_from: 'k8s:Pod'}}")
    path = write("main.yaml", service("[{url: mine.yaml, namespace: my}]", "my:Pod", "my:k8s:Pod"))
    assert type_names(path, strict=True) == ["my:Pod", "my:k8s:Pod"]


def test_short_and_prefixed_names_of_1_x(write):
    head = "tosca_definitions_version: tosca_simple_yaml_1_2\n"
    write("lib.yaml", head + "node_types: {Pod: {}}")
    path = write(
        "main.yaml",
        service(
            "[lib: {file: lib.yaml, namespace_prefix: p}]",
            "p.Pod",
            "tosca:Compute",
            "tosca.nodes.BlockStorage",
            head=head,
        ),
    )
    assert type_names(path, strict=True) == ["p:Pod", "tosca.nodes.Compute", "tosca.nodes.Storage.BlockStorage"]


@pytest.mark.parametrize(("outer", "inner"), [("1_3", "1_0"), ("1_0", "1_3"), ("1_1", "1_2")])
def test_normative_types_of_different_versions_fit_together(outer, inner, write):
    write(
        "lib.yaml",
        f"tosca_definitions_version: tosca_simple_yaml_{inner}\nnode_types: {{Box: {{derived_from: Compute}}, App: {{derived_from: WebServer}}}}",
    )
    head = f"tosca_definitions_version: tosca_simple_yaml_{outer}\n"
    graph = tp.load(write("main.yaml", service("[lib.yaml]", "Box", "Compute", "App", "WebServer", head=head)))
    for name in ("n2", "n3"):
        assert [each.node.name for each in graph.nodes[name].requirements["host"].potentials] == ["n0", "n1"]


def test_a_full_name_without_its_prefix_is_a_departure_in_1_x_only(write):
    write("lib.yaml", V2 + "node_types: {acme.nodes.Pod: {}}")
    head = "tosca_definitions_version: tosca_simple_yaml_1_3\n"
    old = write("old.yaml", service("[{file: lib.yaml, namespace_prefix: p}]", "acme.nodes.Pod", head=head))
    new = write("new.yaml", service("[{url: lib.yaml, namespace: p}]", "acme.nodes.Pod"))
    assert [each.code for each in tp.validate(old, new).diagnostics] == ["missing-prefix", "unknown-type"]


def test_files_may_import_each_other(write):
    write("b.yaml", V2 + "imports: [a.yaml]\nnode_types: {B: {derived_from: A}}")
    path = write("a.yaml", service("[b.yaml]", "B") + "node_types: {A: {}}")
    assert type_names(path, strict=True) == ["B"]


def test_a_profile_is_looked_for_beside_then_on_the_path_then_bundled(write, tmp_path):
    def profile(name):
        return f"{V2}profile: potentials:1.0\nnode_types: {{{name}: {{}}}}"

    def known(name):
        return tp.validate(
            write("service/main.yaml", service("[profile: 'potentials:1.0']", name)), profile_paths=tmp_path / "path"
        ).valid

    assert [
        each.message
        for each in tp.validate(
            tp.Text(V2 + "imports: [profile: 'potentials:1.0']\ndata_types: {S: {derived_from: Size}}")
        ).errors
    ] == []
    write("path/deep/p.yaml", profile("OnPath"))
    assert known("OnPath")
    write("service/p.yaml", profile("Beside"))
    assert (known("Beside"), known("OnPath")) == (True, False)


def test_a_repository_may_be_a_folder_or_a_mapped_url(write, tmp_path):
    write("types/a.yaml", V2 + "node_types: {A: {}}")
    write("copy/b.yaml", V2 + "imports: [more/c.yaml]\nnode_types: {B: {}}")
    write("copy/more/c.yaml", V2 + "node_types: {C: {}}")
    text = service("[{url: a.yaml, repository: near}, {url: b.yaml, repository: far}]", "A", "B", "C")
    path = write("main.yaml", text + "repositories: {near: 'file:types/', far: 'https://types.example/v1'}")
    assert type_names(path, map_url={"https://types.example/v1/": tmp_path / "copy"}) == ["A", "B", "C"]


def test_a_mapped_url_cannot_leave_its_folder(write, tmp_path):
    write("private.yaml", V2)
    path = write("main.yaml", V2 + "imports: ['https://types.example/%2e%2e/private.yaml']")
    [error] = tp.validate(path, map_url={"https://types.example/": tmp_path / "copy"}).errors
    assert "leads outside" in error.message


def test_files_validated_together_get_the_verdicts_that_they_get_alone(write):
    write("lib.yaml", V2 + "node_types: {Derived: {derived_from: Base}}")
    write("bare.yaml", "node_types: {Bare: {derived_from: Compute}}")
    paths = [
        write("a.yaml", service("[lib.yaml]", "Derived") + "node_types: {Base: {}}"),
        write("b.yaml", service("[lib.yaml]", "Derived") + "node_types: {Base: {properties: {p: {type: string}}}}"),
        write("c.yaml", service("[lib.yaml]", "Derived")),
        write("d.yaml", service("[bare.yaml]", "Bare", head="tosca_definitions_version: tosca_simple_yaml_1_3\n")),
        write("e.yaml", service("[bare.yaml]", "Bare")),
    ]
    paths += [paths[0].with_name("lib.yaml"), paths[0].with_name("bare.yaml")]
    alone = [tp.validate(path).files[0] for path in paths]
    assert [file.valid for file in alone] == [True, False, False, True, False, False, False]
    assert list(tp.validate(*paths, *reversed(paths)).files) == alone + alone[::-1]


def test_copies_of_one_file_define_the_same_types(write, tmp_path):
    types = (
        V2
        + "capability_types: {Slot: {}}\nnode_types:\n  Host: {capabilities: {slot: Slot}}\n"
        + "  App: {requirements: [slot: {capability: Slot, count_range: [1, 1]}]}"
    )
    write("types.yaml", types)
    write("vendor/types.yaml", types)
    write("vendor/offer.yaml", service("[types.yaml]", "Host"))
    graph = tp.load(write("main.yaml", service("[types.yaml]", "App")), inventory=tmp_path / "vendor")
    assert [each.node.name for each in graph.nodes["n0"].requirements["slot"].potentials] == ["offer/n0"]
