"""What real packages do that must not fail them."""

import shutil

from tests.etsi.packages import (
    MANIFEST,
    POOL,
    SOLO,
    edit,
    pack,
    plan,
    pool,
    validate,
    vms,
)


def test_a_stray_file_cannot_fail_the_package_even_if_the_manifest_lists_it(relay):
    shutil.copy(relay.folder / POOL, relay.folder / "relay/copy.yaml")  # its imports are not beside it
    with (relay.folder / MANIFEST).open("a") as manifest:
        manifest.write("\nSource: copy.yaml\n")
    assert validate(relay, pack(relay))["valid"]
    assert plan(relay, "relay.csar", "-i", "shape=pool")["instances"]["VNF_0"]["substitution"].endswith("pool.yaml")


def test_a_file_that_the_manifest_lists_by_url_is_not_absent(relay):
    with (relay.folder / MANIFEST).open("a") as manifest:
        manifest.write(f"\nSource: https://example.invalid/extra.img\nAlgorithm: SHA-256\nHash: {'ab' * 32}\n")
    assert validate(relay, "relay")["valid"]


def test_a_vdu_with_no_virtual_compute_is_a_departure_and_its_totals_are_null(relay):
    size = "{virtual_cpu: {num_virtual_cpu: 2}, virtual_memory: {virtual_mem_size: 4 GiB}}"
    edit(relay, POOL, f"      capabilities:\n        virtual_compute: {{properties: {size}}}\n", "")
    entry = validate(relay, "relay")
    assert entry["valid"] and entry["warning"]
    assert not validate(relay, "relay", "--strict")["valid"]
    totals = pool(relay)["totals"]
    assert (totals["vms"], totals["vcpus"], totals["memory"], totals["ports"]) == (7, None, None, 9)
    assert [totals["by_template"][name]["vcpus"] for name in ("VNF/worker", "VNF/store")] == [32, None]


def test_the_external_link_of_a_pnf_is_open(case):
    templates = case("templates")
    assert validate(templates, "pnf.yaml")["valid"]
    assert [(entry["instance"], entry["requirement"]) for entry in plan(templates, "pnf.yaml")["open"]] == [
        ("uplink_0", "external_virtual_link")
    ]


def test_import_path_supplies_an_absent_file_or_url_by_its_name_and_hides_no_file(relay):
    (relay.folder / "types").mkdir()
    (relay.folder / "relay/Definitions/nfv.yaml").rename(relay.folder / "types/nfv.yaml")
    (relay.folder / "types/pool.yaml").write_text("not: TOSCA\n")
    edit(relay, SOLO, "nfv.yaml", "'https://example.invalid/v2/nfv.yaml'")
    assert not validate(relay, pack(relay))["valid"]
    assert validate(relay, "relay.csar", "--import-path", "types")["valid"]
    assert vms(plan(relay, "relay.csar", "--flavour", "pool", "--import-path", "types")) == [2, 4, 1]


def test_a_baseline_waives_known_mistakes_on_any_line_of_any_release_but_no_new_one(relay):
    edit(relay, POOL, "name: store", "name: store\n        colour: red")
    assert relay.run("validate", pack(relay, "relay-1.csar"), "-o", "known.json").status == 1
    edit(relay, POOL, "imports:", "\n\nimports:")
    for release in ("relay-1.csar", "relay-2.csar"):
        assert validate(relay, pack(relay, release), "--baseline", "known.json")["valid"]
    edit(relay, POOL, "name: worker", "name: worker\n        weight: 3")
    assert not validate(relay, pack(relay, "relay-2.csar"), "--baseline", "known.json")["valid"]


def test_a_baseline_waives_a_mistake_only_as_often_as_it_has_it(relay):
    edit(relay, POOL, "name: store", "name: store\n        colour: red")
    relay.run("validate", "relay", "-o", "known.json")
    entry = validate(relay, pack(relay), "--baseline", "known.json")
    assert (entry["valid"], entry["waived"], entry["diagnostics"]) == (True, 1, [])
    edit(relay, POOL, "name: worker", "name: worker\n        colour: red")
    assert len(validate(relay, "relay", "--baseline", "known.json")["error"]) == 1


def test_a_baseline_waives_no_missing_signature_and_must_be_a_report(relay):
    relay.run("validate", "relay", "--trust", "authority.pem", "-o", "known.json")
    assert not validate(relay, "relay", "--trust", "authority.pem", "--baseline", "known.json")["valid"]
    assert [error["file"] for error in validate(relay, "relay", "--baseline", POOL)["error"]] == [POOL]


def test_a_stray_older_copy_of_a_flavour_is_neither_a_mistake_nor_planned(relay):
    shutil.copy(relay.folder / POOL, relay.folder / "relay/Definitions/old.yaml")
    edit(relay, "relay/Definitions/old.yaml", "city: {number_of_instances: 4}", "city: {number_of_instances: 1}")
    assert validate(relay, "relay")["valid"]
    assert vms(pool(relay)) == [2, 4, 1]
