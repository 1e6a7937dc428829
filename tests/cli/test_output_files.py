"""`--output` never replaces an input, and a file that it does replace keeps its permissions."""

import os
import stat
import subprocess
import sys
import tarfile
import zipfile

import pytest

INVENTORY = ["--inventory", "inventory"]


@pytest.fixture
def folder(case):
    return case("output")


def assert_refused(folder, arguments, output):
    before = (folder.folder / output).read_bytes()
    done = folder.run(*arguments, "--format", "json", "-o", output)
    assert (done.status, "would overwrite" in done.err) == (2, True)
    assert (folder.folder / output).read_bytes() == before


@pytest.mark.parametrize("command", ["validate", "graph", "plan", "eval"])
@pytest.mark.parametrize("file", ["./service.yaml", "types.yaml", "base.yaml", "inventory/lab.yaml"])
def test_the_output_may_not_be_any_file_that_the_run_reads(folder, command, file):
    assert folder.run(command, "service.yaml", *INVENTORY, "-o", "result.json").status == 0
    assert_refused(folder, [command, "service.yaml", *INVENTORY], file)


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_nor_a_link_to_an_import_that_states_no_version(folder, link):
    base = folder.folder / "base.yaml"
    base.write_text(base.read_text().partition("\n")[2])
    link(base, folder.folder / "other name")
    assert_refused(folder, ["validate", "service.yaml"], "other name")


def test_nor_an_archive_in_a_folder_or_the_meta_file_of_an_unpacked_one(folder):
    with zipfile.ZipFile(folder.folder / "inventory/more.csar", "w") as archive:
        archive.write(folder.folder / "base.yaml", "base.yaml")
    assert_refused(folder, ["graph", "service.yaml", *INVENTORY], "inventory/more.csar")
    (folder.folder / "TOSCA.meta").write_text("Entry-Definitions: service.yaml\n")
    assert_refused(folder, ["graph", "."], "TOSCA.meta")


def test_nor_an_input_that_a_mistake_keeps_the_run_from_reaching(folder):
    assert folder.run("plan", "service.yaml", "-o", "plan.json").status == 0
    (folder.folder / "service.yaml").write_text("imports: [types.yaml\n")
    assert_refused(folder, ["validate", "service.yaml"], "types.yaml")
    assert_refused(folder, ["check", "service.yaml", "plan.json"], "plan.json")


def test_nor_an_archive_or_a_tosca_file_in_another_form_that_such_a_run_does_not_reach(folder):
    types = folder.folder / "types.yaml"
    (folder.folder / "service.yaml").write_text("imports: [types.json\n")
    (folder.folder / "types.json").write_text('{"description": "", "tosca_definitions_version": "tosca_2_0"}')
    (folder.folder / "wide.yaml").write_text(types.read_text(), encoding="utf-16")
    with zipfile.ZipFile(folder.folder / "inventory/more.csar", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.write(types, "types.yaml")
    with tarfile.open(folder.folder / "inventory/more.tgz", "w:gz") as archive:
        archive.add(types, "types.yaml")
    for file in ("types.json", "wide.yaml", "inventory/more.csar", "inventory/more.tgz"):
        assert_refused(folder, ["validate", "service.yaml", *INVENTORY], file)


def test_nor_the_file_behind_standard_input(folder):
    inputs = folder.folder / "inputs.json"
    inputs.write_text("{}")
    with inputs.open() as stream:
        command = [sys.executable, "-m", "tosca_potentials", "graph", "service.yaml", "--inputs", "-", "-o", inputs]
        done = subprocess.run(command, cwd=folder.folder, stdin=stream, capture_output=True, check=False)
    assert (done.returncode, inputs.read_text()) == (2, "{}")


@pytest.mark.parametrize("output", ["plan.yaml", "inventory/plan.json"])
def test_an_earlier_result_is_replaced_though_a_search_for_other_files_passes_it(folder, output):
    service = folder.folder / "service.yaml"
    service.write_text(service.read_text().replace("[types.yaml]", "[types.yaml, {profile: 'potentials:1.0'}]"))
    for _ in range(2):
        assert folder.run("plan", "service.yaml", *INVENTORY, "-o", output).status == 0


@pytest.mark.parametrize("name", ["plan.yaml", "plan.state"])
def test_the_previous_plan_may_be_replaced_and_stays_readable(folder, name):
    assert folder.run("plan", "service.yaml", "-o", name, "--format", "json").status == 0
    assert folder.run("plan", "service.yaml", "--previous", name, "-o", name).status == 0
    assert folder.run("plan", "service.yaml", "--previous", name, "-o", name, "--format", "text").status == 2
    assert folder.run("check", "service.yaml", name).status == 0


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode_and_owner_and_the_link_to_it(folder, mode):
    result = folder.folder / "result.json"
    result.write_text("old")
    result.chmod(mode)
    os.utime(result, (0, 0))
    if os.getuid() == 0:
        os.chown(result, 1234, 5678)
    (folder.folder / "link.json").symlink_to(result)
    before = result.stat()
    assert folder.run("graph", "service.yaml", "-o", "link.json").status == 0
    after = result.stat()
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0
    assert result.read_text().startswith("{")
