"""CSARs in every form, as people really pack them, and damaged."""

import bz2
import io
import json
import lzma
import stat
import tarfile
import zipfile

import pytest

import tosca_potentials as tp

META = "CSAR-Version: 2.0\nCreated-By: us\nEntry-Definitions: defs/main.yaml\n"
TYPES = "tosca_definitions_version: tosca_2_0\nnode_types:\n  Thing: {}\n"
MAIN = "tosca_definitions_version: tosca_2_0\nimports: [/types/types.yaml]\nservice_template:\n  node_templates:\n    thing: {type: Thing}\n"
FILES = {"defs/main.yaml": MAIN, "types/types.yaml": TYPES}
LAYOUTS = {
    "meta in its folder": FILES | {"TOSCA-Metadata/TOSCA.meta": META},
    "meta at the root": FILES | {"TOSCA.meta": META},
    "meta from Windows": FILES | {"TOSCA.meta": "\ufeff" + META.replace("\n", "\r\n").replace("defs/", "defs\\")},
    "meta with a folded line": FILES | {"TOSCA.meta": META.replace(": defs", ":\n  defs") + "\nName: other\n"},
    "no meta": {"main.yaml": MAIN, "types/types.yaml": TYPES, "settings.yaml": "colour: red"},
    "enclosing folder": {f"my package/{name}": text for name, text in (FILES | {"TOSCA.meta": META}).items()},
    "macOS": {
        "p/main.yaml": MAIN,
        "p/types/types.yaml": TYPES,
        "p/._main.yaml": "\0",
        "__MACOSX/p/._main.yaml": "\0",
        ".DS_Store": "\0",
    },
}


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return stream.getvalue()


def tarred(files, mode="w:gz", links=()):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, text in files.items():
            info = tarfile.TarInfo(f"./{name}")
            info.size = len(text.encode())
            archive.addfile(info, io.BytesIO(text.encode()))
        for name, target in links:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            archive.addfile(info)
    return stream.getvalue()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_form_gives_the_same_graph(layout, write, tmp_path):
    files = LAYOUTS[layout]
    for name, text in files.items():
        write(f"unpacked/{name}", text.encode())
    backslashed = {name.replace("/", "\\"): text for name, text in files.items()}
    packages = {
        "a.csar": zipped(files),
        "w.zip": zipped(backslashed),
        "a.tgz": tarred(files),
        "a.tar": tarred(files, "w"),
    }
    for origin in (
        tmp_path / "unpacked",
        tp.Text(zipped(files)),
        *(write(name, data) for name, data in packages.items()),
    ):
        graph = tp.load(origin, strict=True)
        assert (list(graph.nodes), graph.diagnostics) == (["thing"], ())


def test_a_diagnostic_names_the_member_and_line(write, cli):
    write(
        "a.csar", zipped(LAYOUTS["meta at the root"] | {"defs/main.yaml": MAIN.replace("type: Thing", "type: Thnig")})
    )
    assert cli("validate", "a.csar").stdout.startswith("a.csar!defs/main.yaml:5:19: error[unknown-type]")


def zip_with(change):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("main.yaml", MAIN)
        archive.writestr("types/types.yaml", TYPES)
        change(archive.getinfo("types/types.yaml"))
    return stream.getvalue()


GOOD = LAYOUTS["meta at the root"]
DAMAGED = {
    "truncated zip": (zipped(GOOD)[:-30], "damaged or truncated"),
    "truncated tarball": (tarred(GOOD)[:-60], "damaged or truncated"),
    "corrupt member": (zipped(GOOD).replace(b"Thing: {}", b"Thong: {}"), "damaged or truncated"),
    "not an archive": (b"hello", "neither a zip file nor a tarball"),
    "encrypted": (zip_with(lambda info: setattr(info, "flag_bits", 1)), "encrypted"),
    "huge member": (zip_with(lambda info: setattr(info, "file_size", 129 << 20)), "128 MiB"),
    "link in a zip": (zip_with(lambda info: setattr(info, "external_attr", stat.S_IFLNK << 16)), "it is a link"),
    "link in a tarball": (
        tarred({"main.yaml": MAIN}, links=[("types/types.yaml", "../../outside.yaml")]),
        "it is a link",
    ),
    "path that leads outside": (zipped(GOOD | {"../evil.yaml": TYPES}), "leads outside"),
    "import from outside": (zipped({"main.yaml": MAIN.replace("/types/types", "../outside")}), "outside the CSAR"),
    "two metas": (zipped(GOOD | {"TOSCA-Metadata/TOSCA.meta": META}), "it has both"),
    "wrong entry": (zipped(FILES | {"TOSCA.meta": META.replace("main", "mian")}), "did you mean 'defs/main.yaml'"),
    "misspelt keyname": (zipped(FILES | {"TOSCA.meta": META.replace("Definitions", "Definition")}), "did you mean"),
    "two root files": (zipped({"a.yaml": TYPES, "b.yaml": TYPES}), "'a.yaml' and 'b.yaml'"),
    "1.0 with no meta": (zipped({"a.yaml": "tosca_definitions_version: tosca_simple_yaml_1_0"}), "no TOSCA.meta"),
}


@pytest.mark.parametrize("case", DAMAGED)
def test_a_bad_archive_gets_one_clear_error(case, write):
    data, words = DAMAGED[case]
    write("outside.yaml", TYPES)
    [error] = tp.validate(write("a.csar", data)).errors
    assert words in error.message


def test_a_link_in_an_unpacked_csar_may_not_lead_outside(write, tmp_path):
    write("p/main.yaml", MAIN)
    (tmp_path / "p/types").mkdir()
    (tmp_path / "p/types/types.yaml").symlink_to(write("outside.yaml", TYPES))
    [error] = tp.validate(tmp_path / "p").errors
    assert "leads outside the CSAR" in error.message


def test_a_1_3_csar_with_no_meta_should_name_itself(write):
    path = write("a.zip", zipped({"a.yaml": "tosca_definitions_version: tosca_simple_yaml_1_3"}))
    assert [(each.severity, each.code) for each in tp.validate(path).diagnostics] == [("warning", "csar-form")]


def flavour(name, extra=""):
    return f"""tosca_definitions_version: tosca_simple_yaml_1_2
imports: [types.yaml]
topology_template:
  substitution_mappings: {{node_type: Function, properties: {{flavour_id: {name}}}}}
  node_templates:
    function: {{type: Function}}
    machine: {{type: Compute{extra}}}
"""


def test_the_flavours_of_a_package_are_validated_and_offered(write):
    head = "tosca_definitions_version: tosca_simple_yaml_1_2\n"
    files = {
        "TOSCA.meta": "CSAR-Version: 2.0\nEntry-Definitions: top.yaml",
        "types.yaml": head + "node_types: {Function: {derived_from: Root, properties: {flavour_id: {type: string}}}}",
        "top.yaml": head
        + "imports: [types.yaml]\ntopology_template: {node_templates: {f: {type: Function, properties: {flavour_id: large}}}}",
        "small.yaml": flavour("small"),
        "large.yaml": flavour("large"),
    }
    document = json.loads(tp.to_json(tp.load(tp.Text(zipped(files), "p.csar"))))
    assert document["nodes"]["f"]["substitutions"] == [{"file": "p.csar!large.yaml", "conditional": False}]
    files["small.yaml"] = flavour("small", ", properties: {x: 1}")
    for listing, severity in (("", "warning"), ("\nOther-Definitions: small.yaml large.yaml", "error")):
        package = tp.Text(zipped(files | {"TOSCA.meta": files["TOSCA.meta"] + listing}), "p.csar")
        [found] = tp.validate(package).diagnostics
        assert (found.file, found.code, found.severity) == ("p.csar!small.yaml", "unknown-property", severity)


@pytest.mark.parametrize(
    "written", ["café".encode(), "cafe\u0301".encode(), "café".encode("cp437")], ids=["zip", "macOS", "Windows"]
)
def test_a_zip_may_have_names_beyond_ascii_without_the_flag_for_utf_8(written):
    placeholder = "_" * len(written)
    package = zipped({"main.yaml": MAIN.replace("/types.yaml", "/café.yaml"), f"types/{placeholder}.yaml": TYPES})
    assert tp.validate(tp.Text(package.replace(f"/{placeholder}".encode(), b"/" + written))).diagnostics == ()


@pytest.mark.parametrize("name", ["package.tar.bz2", "package", "package.yaml"])
def test_an_archive_is_known_by_its_content(write, name):
    files = LAYOUTS["no meta"]
    plain = tarred(files, "w")
    ends_with_a_zip = io.BytesIO(plain)
    with tarfile.open(fileobj=ends_with_a_zip, mode="a") as archive:
        archive.add(write("scripts.zip", zipped({"run.sh": ""})), "scripts.zip")
    compressed = [bz2.compress(plain, 1), bz2.compress(plain, 9), lzma.compress(plain)]
    for package in (*compressed, ends_with_a_zip.getvalue(), b"#!/bin/sh\n" + zipped(files)):
        assert tp.validate(write(name, package)).diagnostics == ()
