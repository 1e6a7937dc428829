"""ETSI packages. `common/relay` is a correct package with two flavours; the tests edit their copy of it."""

import hashlib
import json
import shutil
import subprocess
import zipfile
from collections import Counter

import pytest

TOP, POOL, SOLO = (f"relay/Definitions/{name}.yaml" for name in ("relay", "pool", "solo"))
MANIFEST, META = "relay/relay.mf", "relay/TOSCA-Metadata/TOSCA.meta"
GB, GIB = 10**9, 2**30
APART = "    - workers_apart:"
TOGETHER = (
    "    - together: {type: tosca.policies.nfv.AffinityRule, properties: {scope: nfvi_node}, targets: [%s]}\n" + APART
)


@pytest.fixture
def relay(case):
    return case("common")


def edit(case, file, old, new):
    path = case.folder / file
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def pack(case, name="relay.csar", folder="relay"):
    (case.folder / name).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(case.folder / name, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted((case.folder / folder).rglob("*")):
            if path.is_file():
                archive.write(path, path.relative_to(case.folder / folder))
    return name


def validate(case, *arguments):
    """The report's entry for the one file, with its diagnostics also under `error` and `warning`."""
    result = case.run("validate", *arguments, "--format", "json")
    (entry,) = result.json["files"]
    assert result.status == (0 if entry["valid"] else 1)
    return entry | {
        kind: [found for found in entry["diagnostics"] if found["severity"] == kind] for kind in ("error", "warning")
    }


def plan(case, *arguments):
    result = case.run("plan", *arguments, "--format", "json")
    assert result.status == 0, result.out + result.err
    return result.json


def pool(case, *options):
    return plan(case, "relay", "-i", "shape=pool", *options)


def counts(plan, *templates):
    found = Counter(instance["template"] for instance in plan["instances"].values())
    return [found[template] for template in templates]


def vms(plan):
    return counts(plan, "VNF/control", "VNF/worker", "VNF/store")


def links(plan, template, requirement):
    """The (source, target) pairs of that requirement, for the instances of that template."""
    return [
        (link["source"], link["target"])
        for link in plan["relationships"]
        if link["requirement"] == requirement and plan["instances"][link["source"]]["template"] == template
    ]


def figures(totals):
    return [totals[name] for name in ("vms", "vcpus", "memory", "storage", "ports")]


# Size


@pytest.mark.parametrize(
    ("options", "control_worker_store"),
    [
        pytest.param([], [2, 4, 1], id="the default level"),
        pytest.param(["--level", "nation"], [2, 8, 2], id="a named level"),
        pytest.param(["--scale", "calls=2"], [2, 6, 1], id="one delta serves every step"),
        pytest.param(
            ["--level", "nation", "--scale", "calls=0", "--scale", "records=2"],
            [2, 2, 4],
            id="each step has its own delta",
        ),
    ],
)
def test_levels_and_scale_levels_give_the_counts(relay, options, control_worker_store):
    assert vms(pool(relay, *options)) == control_worker_store


def test_a_flavour_level_or_scale_level_that_the_package_lacks_gives_no_plan(relay):
    assert relay.run("plan", "relay", "--flavour", "pool", "--level", "lab", "--scale", "calls=3").status == 0
    for options in (
        ["gold"],
        ["pool", "--level", "pair"],
        ["pool", "--scale", "calls=4"],
        ["pool", "--scale", "texts=1"],
    ):
        assert relay.run("plan", "relay", "--flavour", *options).status in (1, 2), options


def test_check_and_replans_follow_the_level_and_scale_of_the_plan(relay):
    first = pool(relay, "--level", "nation", "--scale", "calls=2")
    (relay.folder / "plan.json").write_text(json.dumps(first))
    assert relay.run("check", "relay", "plan.json", "-i", "shape=pool").status == 0
    assert vms(pool(relay, "--previous", "plan.json")) == vms(first) == [2, 6, 2]
    edit(relay, POOL, "even: {number_of_instances: 2}", "even: {number_of_instances: 1}")
    assert relay.run("check", "relay", "plan.json", "-i", "shape=pool").status == 1


def test_each_vm_has_its_own_port_and_volume(relay):
    result = pool(relay)
    assert counts(result, "VNF/worker", "VNF/worker_core", "VNF/spool", "VNF/core") == [4, 4, 4, 1]
    for pairs in (links(result, "VNF/worker", "virtual_storage"), links(result, "VNF/worker_core", "virtual_binding")):
        assert len(pairs) == len(dict(pairs)) == len(set(dict(pairs).values())) == 4


def test_a_volume_that_is_not_per_instance_is_shared_and_counted_once(relay):
    edit(relay, POOL, "100 GB}", "100 GB}\n        per_vnfc_instance: false")
    result = pool(relay)
    assert counts(result, "VNF/worker", "VNF/spool") == [4, 1]
    assert len(links(result, "VNF/worker", "virtual_storage")) == 4
    assert result["totals"]["storage"] == (2 * 20 + 100) * GB


def test_totals_are_given_for_the_whole_and_for_each_vdu(relay):
    totals = pool(relay)["totals"]
    assert figures(totals) == [7, 42, 80 * GB + 4 * GIB, 440 * GB, 9]
    assert {name: figures(part) for name, part in totals["by_template"].items()} == {
        "VNF/control": [2, 8, 16 * GB, 40 * GB, 4],
        "VNF/worker": [4, 32, 64 * GB, 400 * GB, 4],
        "VNF/store": [1, 2, 4 * GIB, 0, 1],
    }
    assert "42" in relay.run("plan", "relay", "-i", "shape=pool").out.split()


def test_flavour_chooses_whatever_the_input_is_called(relay):
    assert relay.run("plan", pack(relay)).status == 1
    assert counts(plan(relay, "relay.csar", "--flavour", "pool"), "VNF/worker", "VNF/box") == [4, 0]
    assert counts(plan(relay, "relay.csar", "--flavour", "solo"), "VNF/worker", "VNF/box") == [0, 2]


def test_one_flavour_with_one_level_needs_no_choice(relay):
    edit(relay, TOP, "pool.yaml, ", "")
    (relay.folder / POOL).unlink()
    assert counts(plan(relay, "relay"), "VNF/box") == [2]


def test_several_levels_and_no_default_is_a_departure_and_the_profiles_give_the_counts(relay):
    edit(relay, POOL, "          default_level: city\n", "")
    entry = validate(relay, "relay")
    assert entry["valid"] and entry["warning"]
    assert not validate(relay, "relay", "--strict")["valid"]
    assert vms(pool(relay)) == [2, 2, 1]
    assert vms(pool(relay, "--level", "nation")) == [2, 8, 2]


# Fit


def rack(case, cpus, memory, zones):
    """Writes one server for each letter of `zones`. That is its zone, or `-` for a plain Compute."""
    size = {"host": {"properties": {"num_cpus": cpus, "mem_size": f"{memory} GB"}}}
    servers = {
        f"{zone}{number}".replace("-", "server"): {"capabilities": size}
        | ({"type": "tosca.nodes.Compute"} if zone == "-" else {"type": "Server", "properties": {"zone": zone}})
        for number, zone in enumerate(zones)
    }
    inventory = {
        "tosca_definitions_version": "tosca_simple_yaml_1_3",
        "node_types": {"Server": {"derived_from": "tosca.nodes.Compute", "properties": {"zone": {"type": "string"}}}},
        "topology_template": {"node_templates": servers},
    }
    (case.folder / "rack.yaml").write_text(json.dumps(inventory, indent=1))
    return "--inventory", "rack.yaml"


def hosts(plan, template):
    """The existing node under each instance of that template."""
    instances = plan["instances"]
    return [
        link["target"]
        for link in plan["relationships"]
        if instances[link["source"]]["template"] == template and instances[link["target"]].get("existing")
    ]


def is_infeasible(case, *options):
    result = case.run("plan", "relay", "-i", "shape=pool", *options, "--format", "json")
    return (result.status, result.json["status"]) == (1, "infeasible")


def test_vms_are_placed_on_plain_servers_within_their_capacity(relay):
    result = pool(relay, *rack(relay, 12, 24, "----"))
    control, worker, store = (hosts(result, f"VNF/{name}") for name in ("control", "worker", "store"))
    assert len(worker) == len(set(worker)) == 4
    assert len(control + store) == len(set(control + store)) == 3  # beside a worker there is room for one more VM


@pytest.mark.parametrize(
    "servers",
    [
        pytest.param((11, 99, "----"), id="no CPUs for control"),
        pytest.param((99, 23, "----"), id="no memory for control"),
        pytest.param((99, 999, "---"), id="four workers cannot be apart"),
    ],
)
def test_a_package_that_does_not_fit_the_servers_is_infeasible(relay, servers):
    assert is_infeasible(relay, *rack(relay, *servers))


def test_an_affinity_rule_puts_its_vms_on_one_server(relay):
    edit(relay, POOL, APART, TOGETHER % "control, store")
    result = pool(relay, *rack(relay, 12, 24, "-----"))
    together = hosts(result, "VNF/control") + hosts(result, "VNF/store")
    assert (len(together), len(set(together))) == (3, 1)
    assert is_infeasible(relay, *rack(relay, 12, 24, "----"))


def test_the_scope_zone_is_a_property_of_the_server(relay):
    edit(relay, POOL, "scope: nfvi_node", "scope: zone")
    result = pool(relay, *rack(relay, 99, 999, "aaaabcd"))
    assert sorted(host.removeprefix("rack/")[0] for host in hosts(result, "VNF/worker")) == ["a", "b", "c", "d"]
    assert is_infeasible(relay, *rack(relay, 99, 999, "aaaabc"))


# Network services


@pytest.fixture
def service(case):
    """A network service with its own copy of the types, and the package as `catalog/relay.csar`."""
    service = case("service")
    for name in ("nfv.yaml", "relay_type.yaml"):
        shutil.copy(service.folder / "relay/Definitions" / name, service.folder)
    pack(service, "catalog/relay.csar")
    return service


@pytest.mark.parametrize("catalog", ["catalog", "catalog/relay.csar", "relay"])
def test_each_vnf_is_expanded_with_its_own_flavour_count_and_level(service, catalog):
    result = plan(service, "service.yaml", "--catalog", catalog)
    assert counts(result, "edge", "edge/worker", "edge/box", "branch", "branch/worker", "branch/box") == [
        2,
        16,
        0,
        1,
        0,
        2,
    ]
    assert (result["totals"]["vms"], result["totals"]["by_template"]["edge/worker"]["vcpus"]) == (26, 128)
    assert [target for _, target in links(result, "edge/control_oam", "virtual_link")] == ["oam_0"] * 4


def test_a_vnf_is_expanded_though_the_service_has_other_copies_of_the_types(service):
    edit(
        service,
        "nfv.yaml",
        "      vnf_profile:",
        "      ext_invariant_id: {type: string, required: false}\n      vnf_profile:",
    )
    edit(service, "relay_type.yaml", "    properties:", "    description: another copy\n    properties:")
    assert counts(plan(service, "service.yaml", "--catalog", "catalog"), "edge/worker", "branch/box") == [16, 2]


def test_descriptor_id_chooses_the_package(service):
    edit(service, "service.yaml", "relay-1\n        flavour_id: solo", "relay-2\n        flavour_id: solo")
    result = plan(service, "service.yaml", "--catalog", "catalog")
    assert counts(result, "edge/worker", "branch/box") == [16, 0] and result["instances"]["branch_0"]["abstract"]
    edit(service, TOP, "relay-1", "relay-2")
    edit(service, POOL, "relay-1", "relay-2")
    edit(
        service,
        POOL,
        "min_number_of_instances: 2, max_number_of_instances: 3",
        "min_number_of_instances: 3, max_number_of_instances: 3",
    )
    edit(service, SOLO, "number_of_instances: 2", "number_of_instances: 3")
    pack(service, "catalog/next.csar")
    assert counts(plan(service, "service.yaml", "--catalog", "catalog"), "edge/control", "branch/box") == [4, 3]


def test_the_levels_of_a_service_count_its_vnfs(service):
    with (service.folder / "service.yaml").open("a") as file:
        file.write("""\
  policies:
    - levels:
        type: tosca.policies.nfv.NsInstantiationLevels
        properties: {ns_levels: {quiet: {description: quiet}, busy: {description: busy}}, default_level: quiet}
    - edges:
        type: tosca.policies.nfv.VnfToInstantiationLevelMapping
        properties: {number_of_instances: {quiet: 3, busy: 4}}
        targets: [edge]
""")
    for options, edges in (([], 3), (["--level", "busy"], 4)):
        result = plan(service, "service.yaml", "--catalog", "catalog", *options)
        assert counts(result, "edge", "edge/worker", "branch") == [edges, 8 * edges, 1]


# validate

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


# No false refusals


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


# Signatures


def openssl(case, command):
    subprocess.run(["openssl", *command.split()], cwd=case.folder, capture_output=True, check=True)


@pytest.fixture
def vendor(relay):
    """The package, with keys and certificates: `vendor`, which `authority` issued, and an unrelated `stranger`."""
    new = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={0} -keyout {0}.key -out {0}.pem"
    openssl(relay, new.format("authority") + " -addext keyUsage=keyCertSign")
    openssl(relay, new.format("stranger"))
    leaf = "-addext basicConstraints=CA:FALSE -addext keyUsage=digitalSignature"
    openssl(relay, new.format("vendor") + f" -CA authority.pem -CAkey authority.key {leaf}")
    return relay


def sign(case, file, options=""):
    """A detached CMS signature."""
    openssl(
        case,
        f"cms -sign -binary -md sha256 -in {file} -signer vendor.pem -inkey vendor.key -outform PEM -out signature.cms {options}",
    )
    return (case.folder / "signature.cms").read_text()


def deliver(case, signature, with_certificate=True):
    with zipfile.ZipFile(case.folder / "delivery.zip", "w") as archive:
        archive.write(case.folder / "relay.csar", "relay.csar")
        archive.writestr("relay.cms", signature)
        if with_certificate:
            archive.write(case.folder / "vendor.pem", "relay.cert")
    return "delivery.zip"


@pytest.mark.parametrize("certificate", ["beside the signature", "inside the signature"])
def test_a_signed_delivery_opens_and_its_signer_is_checked_only_with_trust(vendor, certificate):
    beside = certificate == "beside the signature"
    delivery = deliver(vendor, sign(vendor, pack(vendor), "-nocerts" * beside), beside)
    for options, signature in (
        ([], "signer-not-checked"),
        (["--trust", "authority.pem"], "trusted"),
        (["--trust", "vendor.pem"], "trusted"),
    ):
        entry = validate(vendor, delivery, *options)
        assert (entry["valid"], entry.get("signature")) == (True, signature), entry["diagnostics"]
    assert not validate(vendor, delivery, "--trust", "stranger.pem")["valid"]
    assert counts(plan(vendor, delivery, "--flavour", "solo"), "VNF/box") == [2]


def test_a_delivery_that_changed_after_signing_is_an_error_with_or_without_trust(vendor):
    signature = sign(vendor, pack(vendor))
    assert validate(vendor, deliver(vendor, signature))["valid"]
    edit(vendor, POOL, "num_virtual_cpu: 8", "num_virtual_cpu: 9")
    pack(vendor)
    for options in ([], ["--trust", "authority.pem"]):
        entry = validate(vendor, deliver(vendor, signature), *options)
        assert (entry["valid"], entry["signature"]) == (False, "invalid")


def test_with_trust_an_unsigned_package_is_an_error(vendor):
    assert not validate(vendor, pack(vendor), "--trust", "authority.pem")["valid"]


def sign_manifest(case, but=None):
    """Lists every file in the manifest, and appends a signature of that text."""
    shutil.copy(case.folder / "vendor.pem", case.folder / "relay/relay.cert")
    edit(case, META, "ETSI-Entry-Manifest", "ETSI-Entry-Certificate: relay.cert\nETSI-Entry-Manifest")
    manifest = case.folder / MANIFEST
    text = manifest.read_text().partition("Source:")[0]
    for path in sorted(manifest.parent.rglob("*")):
        if path.is_file() and path != manifest and path.name != but:
            text += f"Source: {path.relative_to(manifest.parent)}\nAlgorithm: SHA-256\nHash: {hashlib.sha256(path.read_bytes()).hexdigest()}\n\n"
    manifest.write_text(text)
    manifest.write_text(text + sign(case, MANIFEST, "-nocerts"))


def test_the_signature_in_a_manifest_is_verified(vendor):
    sign_manifest(vendor)
    assert validate(vendor, pack(vendor))["valid"]
    assert validate(vendor, "relay.csar", "--trust", "authority.pem")["valid"]
    assert not validate(vendor, "relay.csar", "--trust", "stranger.pem")["valid"]
    edit(vendor, MANIFEST, "vnf_package_version: 1.0", "vnf_package_version: 1.1")
    assert not validate(vendor, pack(vendor))["valid"]


def test_with_trust_a_file_that_the_signed_manifest_leaves_out_is_an_error(vendor):
    sign_manifest(vendor, but="pool.yaml")
    assert validate(vendor, pack(vendor))["valid"]
    assert not validate(vendor, "relay.csar", "--trust", "authority.pem")["valid"]


# Looking inside


def test_the_member_path_of_a_diagnostic_works_as_a_file(relay):
    assert "worker" in relay.json("graph", f"{pack(relay)}!Definitions/pool.yaml")["nodes"]
    edit(relay, POOL, "virtual_binding: worker", "virtual_binding: nobody")
    (in_package,) = validate(relay, pack(relay))["error"]
    (in_member,) = validate(relay, in_package["file"])["error"]
    assert (in_member["file"], in_member["line"]) == ("relay.csar!Definitions/pool.yaml", in_package["line"])


def test_explain_eval_and_focus_reach_inner_templates(relay):
    package, flavour = pack(relay), "--flavour=pool"
    (answer,) = relay.json("explain", package, "VNF/worker_core.virtual_binding", flavour)["answers"]
    assert [potential["node"] for potential in answer["potentials"]] == ["VNF/worker"]
    assert relay.json("eval", package, "{get_property: [VNF/worker, name]}", flavour) == "worker"
    assert "VNF/worker" in relay.json("graph", package, flavour, "--focus", "VNF/worker")["nodes"]


def test_the_picture_of_a_flavour_has_its_vms_with_their_sizes_and_its_networks(relay):
    picture = relay.run("graph", pack(relay), "--flavour", "pool", "--format", "dot")
    assert picture.status == 0, picture.err
    assert [
        text for text in ("control", "worker", "store", "16 GB", "core", "control_oam") if text not in picture.out
    ] == []
