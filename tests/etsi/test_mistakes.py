"""The mistakes that `validate` finds in descriptors and files."""

import os
import subprocess
import sys
import tarfile

import pytest

import tosca_potentials as tp
from tests.etsi.packages import (
    APART,
    MANIFEST,
    META,
    POOL,
    SOLO,
    TOGETHER,
    TOP,
    edit,
    links,
    pack,
    pool,
    validate,
    vms,
)

SECOND_IMAGE = "        spare: {type: tosca.artifacts.nfv.SwImage, file: ../Files/relay.img}\n        sw_image:"
IN_DESCRIPTORS = {  # the severity, the file, and a replacement in it
    "unknown level": ("error", POOL, "city: {number_of_instances: 4}", "town: {number_of_instances: 4}"),
    "unknown default level": ("error", POOL, "default_level: city", "default_level: town"),
    "unknown aspect of deltas": ("error", POOL, "aspect: calls", "aspect: texts"),
    "unknown aspect of a level": ("error", POOL, "calls: {scale_level: 3}", "texts: {scale_level: 3}"),
    "unknown delta": ("error", POOL, "[first, second]", "[first, third]"),
    "unknown flavour": ("error", TOP, "{get_input: shape}", "gold"),
    "two flavours with one id": ("error", SOLO, "flavour_id: solo", "flavour_id: pool"),
    "another descriptor_id": ("error", POOL, "relay-1", "relay-2"),
    "level above the profile": ("error", POOL, "nation: {number_of_instances: 8}", "nation: {number_of_instances: 9}"),
    "level below the profile": ("error", SOLO, "{number_of_instances: 2}", "{number_of_instances: 0}"),
    "initial delta outside the profile": (
        "error",
        POOL,
        "initial_delta: {number_of_instances: 2}",
        "initial_delta: {number_of_instances: 1}",
    ),
    "scale level above its maximum": ("error", POOL, "calls: {scale_level: 3}", "calls: {scale_level: 4}"),
    "two images": ("error", POOL, "        sw_image:", SECOND_IMAGE),
    "together and apart": ("error", POOL, APART, TOGETHER % "worker"),
    "level disagrees with the deltas": (
        "warning",
        POOL,
        "city: {number_of_instances: 4}",
        "city: {number_of_instances: 5}",
    ),
    "scaling leaves the profile": ("warning", POOL, "max_scale_level: 3", "max_scale_level: 4"),
    "CP with no binding": ("warning", POOL, "virtual_binding: worker, ", ""),
    "CP with no link and no mapping": ("warning", POOL, "worker, virtual_link: core", "worker"),
    "protocols differ": (
        "warning",
        POOL,
        "connectivity_type: {layer_protocols: [ipv4]}",
        "connectivity_type: {layer_protocols: [ipv6]}",
    ),
    "image needs more memory": ("warning", POOL, "min_ram: 2 GB", "min_ram: 8 GiB"),
}
IN_FILES = {
    "another hash than the manifest's": ("error", "relay/Scripts/ready.sh", "ready", "changed"),
    "another hash than TOSCA.meta's": ("error", "relay/Files/guide.txt", "before", "after"),
    "the manifest's file is absent": ("error", MANIFEST, "Scripts/ready.sh", "Scripts/lost.sh"),
    "TOSCA.meta's file is absent": ("error", META, "Files/guide.txt", "Files/lost.txt"),
    "another image checksum": ("error", POOL, "sha-256, hash: a681", "sha-256, hash: beef"),
    "the manifest is absent": ("error", META, "relay.mf", "lost.mf"),
    "the change log is absent": ("error", META, "ChangeLog.txt", "Lost.txt"),
    "TOSCA.meta's file is absent, and has no hash": (
        "warning",
        META,
        "Name:",
        "Name: Files/lost.img\nContent-Type: text/plain\n\nName:",
    ),
}


def test_the_correct_package_has_no_diagnostics(relay):
    for package in ("relay", pack(relay)):
        assert validate(relay, package, "--strict")["diagnostics"] == []


@pytest.mark.parametrize("mistake", IN_DESCRIPTORS | IN_FILES)
def test_a_mistake_is_found_with_its_severity(relay, mistake):
    severity, file, old, new = (IN_DESCRIPTORS | IN_FILES)[mistake]
    edit(relay, file, old, new)
    entry = validate(relay, pack(relay))
    assert entry[severity] and entry["valid"] == (severity == "warning"), entry["diagnostics"]
    if mistake in IN_DESCRIPTORS:
        places = {file, POOL} if mistake == "two flavours with one id" else {file}
        assert places & {found["file"].replace("relay.csar!", "relay/") for found in entry[severity]}


def test_an_absent_artifact_or_implementation_is_a_warning_even_when_strict(case):
    templates = case("templates")
    edit(templates, POOL, "../Files/relay.img", "../Files/lost.img")
    for file, absent in (("plain.yaml", 2), ("relay", 1)):
        entry = validate(templates, file, "--strict")
        assert entry["valid"] and [found["code"] for found in entry["diagnostics"]] == ["missing-artifact"] * absent


def test_only_validate_reads_images(relay):
    edit(relay, "relay/Files/relay.img", "disk", "damaged")
    assert not validate(relay, "relay")["valid"]
    assert vms(pool(relay)) == [2, 4, 1]


def test_a_cp_with_no_binding_is_not_bound_by_guess(relay):
    edit(relay, POOL, "virtual_binding: worker, ", "")
    assert links(pool(relay), "VNF/worker_core", "virtual_binding") == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Algorithm: SHA-256\n", ""),
        ("SHA-256", "SHA-255"),
        ("Source: Scripts/ready.sh\n", ""),
        ("Scripts/ready.sh", "../ready.sh"),
        ("Scripts/ready.sh", "Scripts"),
        ("Source: Files", "-----BEGIN CMS-----\nSource: Files"),
    ],
)
def test_a_malformed_manifest_is_an_error_in_that_file(relay, old, new):
    edit(relay, MANIFEST, old, new)
    assert {error["file"] for error in validate(relay, pack(relay))["error"]} == {"relay.csar!relay.mf"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_as_windows_saves_it_gives_the_same_verdicts(relay, encoding):
    manifest = relay.folder / MANIFEST
    text = manifest.read_text().replace("Source: Scripts/", "source: .\\Scripts\\").replace("277cfe", "277CFE")
    manifest.write_bytes(text.replace("SHA-256", "sha256").replace("\n", " \r\n").encode(encoding))
    assert validate(relay, pack(relay), "--strict")["diagnostics"] == []
    edit(relay, "relay/Scripts/ready.sh", "ready", "changed")
    assert [error["code"] for error in validate(relay, pack(relay))["error"]] == ["hash-mismatch"]


def test_hashes_are_checked_in_a_tarball_of_the_enclosing_folder(relay):
    edit(relay, "relay/Files/relay.img", "disk", "damaged")
    with tarfile.open(relay.folder / "relay.tgz", "w:gz") as archive:
        archive.add(relay.folder / "relay", "relay-1.0")
    assert [error["code"] for error in validate(relay, "relay.tgz")["error"]] == ["hash-mismatch"] * 2


def test_an_entry_may_lead_to_an_empty_folder(relay):
    (relay.folder / "relay/Tests").mkdir()
    edit(relay, META, "ETSI-Entry-Manifest", "ETSI-Entry-Tests: Tests/\nETSI-Entry-Manifest")
    assert validate(relay, "relay")["valid"]


def test_an_image_is_read_once_in_pieces_and_only_by_validate(relay):
    (relay.folder / "relay/Files/relay.img").write_bytes(bytes(3 * 2**20))
    reports = []
    tp.validate(relay.folder / pack(relay), progress=lambda name, done, size: reports.append((name[-9:], done, size)))
    assert [report[1:] for report in reports if report[0] == "relay.img"] == [(n * 2**20, 3 * 2**20) for n in (1, 2, 3)]


def test_a_terminal_shows_a_bar_while_a_large_image_is_hashed(relay):
    pty = pytest.importorskip("pty")
    (relay.folder / "relay/Files/relay.img").write_bytes(bytes(40 * 2**20))
    terminal, its_end = pty.openpty()
    command = [sys.executable, "-m", "tosca_potentials", "validate", "relay", "--offline"]
    environment = os.environ | {"TERM": "xterm"}
    subprocess.run(command, cwd=relay.folder, env=environment, stdout=subprocess.DEVNULL, stderr=its_end, check=False)
    os.write(its_end, b"end")
    shown = b""
    while not shown.endswith(b"end"):
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(its_end)
    assert b"hashing relay.img" in shown


def test_the_only_manifest_in_the_root_is_checked_whatever_its_name(relay):
    edit(relay, META, "ETSI-Entry-Manifest: relay.mf\n", "")
    (relay.folder / MANIFEST).rename(relay.folder / "relay/release.mf")
    (relay.folder / "relay/Files/guide.txt").write_text("changed")
    assert [error["code"] for error in validate(relay, "relay")["error"]] == ["hash-mismatch"]


def test_a_count_that_has_no_effect_gets_a_warning(relay):
    edit(relay, POOL, "        targets: [store]\n    - workers_apart", "        targets: [worker]\n    - workers_apart")
    edit(relay, POOL, "{scope: nfvi_node}, targets: [worker]", "{scope: nfvi_node}")
    codes = [warning["code"] for warning in validate(relay, "relay")["warning"]]
    assert codes == ["inconsistent-scaling"] * 3 + ["no-targets"]


def test_an_empty_manifest_gets_a_warning(relay):
    (relay.folder / MANIFEST).write_text("")
    assert [warning["code"] for warning in validate(relay, "relay")["warning"]] == ["unverified"]
