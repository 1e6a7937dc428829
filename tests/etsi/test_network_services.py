"""Network services, whose VNFs come from a catalog of packages."""

import json
import shutil
from collections import Counter

import pytest

from tests.etsi.packages import (
    POOL,
    SOLO,
    TOP,
    counts,
    edit,
    hosts,
    links,
    pack,
    plan,
    rack,
    validate,
)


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


def test_a_plain_vnf_node_finds_its_package_in_a_folder_of_unpacked_ones(service):
    ids = "descriptor_version: '1.0', provider: x, product_name: x, software_version: '1', vnfm_info: [x], flavour_description: x"
    plain = (
        f"    plain: {{type: tosca.nodes.nfv.VNF, properties: {{descriptor_id: relay-1, flavour_id: solo, {ids}}}}}\n"
    )
    edit(service, "service.yaml", "    oam:\n", plain + "    oam:\n")
    shutil.copytree(service.folder / "relay", service.folder / "unpacked/relay")
    assert counts(plan(service, "service.yaml", "--catalog", "unpacked"), "plain/box", "branch/box") == [2, 2]


def test_a_level_or_flavour_that_the_package_lacks_is_an_error_in_the_service(service):
    edit(service, "service.yaml", "instantiation_level: nation", "instantiation_level: world")
    edit(service, "service.yaml", "flavour_id: solo", "flavour_id: duo")
    errors = validate(service, "service.yaml", "--catalog", "catalog")["error"]
    assert [error["code"] for error in errors] == ["unknown-level", "unknown-flavour"]


def test_the_vnfs_of_a_service_share_the_servers(service):
    result = plan(service, "service.yaml", "--catalog", "catalog", *rack(service, 24, 48, "-" * 8))
    assert Counter(Counter(hosts(result, "edge/worker")).values()) == {2: 8}
    assert service.run("plan", "service.yaml", "--catalog", "catalog", *rack(service, 18, 48, "-" * 8)).status == 1


def test_the_totals_of_a_service_with_an_abstract_vnf_are_null(service):
    edit(service, "service.yaml", "relay-1\n        flavour_id: solo", "relay-2\n        flavour_id: solo")
    totals = plan(service, "service.yaml", "--catalog", "catalog")["totals"]
    assert (totals["vms"], totals["by_template"]["edge/worker"]["vms"]) == (None, 16)


def add_rule(service, rule_type, scope, targets):
    edit(service, "service.yaml", "instantiation_level: nation", "instantiation_level: lab")
    with (service.folder / "service.yaml").open("a") as file:
        rule = f"{{type: tosca.policies.nfv.{rule_type}, properties: {{scope: {scope}}}, targets: [{targets}]}}"
        file.write(f"  policies:\n    - rule: {rule}\n")


def zones_by_vnf(result):
    zones = {}
    for link in result["relationships"]:
        if link["requirement"] == "host":
            zones.setdefault(link["source"].partition("/")[0], set()).add(link["target"].removeprefix("rack/")[0])
    return zones


def test_anti_affinity_keeps_the_vms_of_different_vnfs_apart(service):
    add_rule(service, "AntiAffinityRule", "zone", "edge, branch")
    options = "service.yaml", "--catalog", "catalog"
    assert plan(service, *options)["needs"]
    assert service.run("plan", *options, *rack(service, 99, 999, "aaabbb")).status == 1
    result = plan(service, *options, *rack(service, 99, 999, "aabbcc"))
    assert sorted(map(sorted, zones_by_vnf(result).values())) == [["a"], ["b"], ["c"]] and not result["needs"]


@pytest.mark.parametrize("rule_type", ["AffinityRule", "AntiAffinityRule"])
def test_check_refuses_a_plan_that_breaks_a_rule_between_vnfs(service, rule_type):
    add_rule(service, rule_type, "zone", "edge, branch")
    options = "--catalog", "catalog", *rack(service, 99, 999, "aabbcc")
    (service.folder / "plan.json").write_text(json.dumps(plan(service, "service.yaml", *options)))
    assert service.run("check", "service.yaml", "plan.json", *options).status == 0
    edit(service, "service.yaml", rule_type, "AntiAffinityRule" if rule_type == "AffinityRule" else "AffinityRule")
    checked = service.run("check", "service.yaml", "plan.json", *options)
    assert checked.status == 1 and "rule-broken" in checked.out + checked.err


def test_affinity_puts_the_vms_of_several_vnfs_in_one_zone(service):
    add_rule(service, "AffinityRule", "zone", "edge, branch")
    result = plan(service, "service.yaml", "--catalog", "catalog", *rack(service, 24, 99, "aabbbb"))
    assert zones_by_vnf(result) == {"edge_0": {"b"}, "edge_1": {"b"}, "branch_0": {"b"}}


def test_a_scale_level_that_the_package_lacks_is_an_error_in_the_service(service):
    declared = "      target_vnf_scale_level_info: {type: map, required: false}\n      instantiation_level:"
    edit(service, "nfv.yaml", "      instantiation_level:", declared)
    scale = "target_vnf_scale_level_info: {cals: {scale_level: 1}, records: {scale_level: 3}}"
    edit(service, "service.yaml", "instantiation_level: nation", scale)
    errors = validate(service, "service.yaml", "--catalog", "catalog")["error"]
    assert [error["code"] for error in errors] == ["unknown-aspect", "invalid-level"]


def test_two_packages_with_the_same_ids_get_a_warning(service):
    assert not validate(service, "service.yaml", "--catalog", "catalog")["warning"]
    pack(service, "catalog/older.csar")
    warnings = validate(service, "service.yaml", "--catalog", "catalog")["warning"]
    assert [warning["code"] for warning in warnings] == ["several-packages"] * 2


def test_fitting_a_service_with_no_catalog_warns_that_its_vnfs_stay_abstract(service):
    warnings = validate(service, "service.yaml", *rack(service, 1, 1, "-"))["warning"]
    assert [warning["code"] for warning in warnings] == ["no-substitute"] * 2


def test_a_replan_follows_what_a_service_now_says_of_its_only_vnf(service):
    text = (service.folder / "service.yaml").read_text()
    edit(service, "service.yaml", text[text.index("    branch:") : text.index("    oam:")], "")
    options = "service.yaml", "--catalog", "catalog"
    (service.folder / "plan.json").write_text(json.dumps(plan(service, *options)))
    edit(service, "service.yaml", "instantiation_level: nation", "instantiation_level: lab")
    assert counts(plan(service, *options, "--previous", "plan.json"), "edge/worker") == [4]
    assert service.run("check", "service.yaml", "plan.json", "--catalog", "catalog").status == 1


def test_a_rule_lists_what_it_will_need_for_its_virtual_links(service):
    add_rule(service, "AffinityRule", "zone", "branch, oam")
    result = plan(service, "service.yaml", "--catalog", "catalog", *rack(service, 99, 999, "aabb"))
    assert len(result["needs"]) == 1 and len(zones_by_vnf(result)["branch_0"]) == 1


def test_a_nested_service_is_expanded_and_counted(service):
    service_type = """\
  tosca.nodes.nfv.NS:
    derived_from: tosca.nodes.Root
    properties: {descriptor_id: {type: string}}
  example.Region: {derived_from: tosca.nodes.nfv.NS, properties: {descriptor_id: {type: string, default: region}}}
  example.Country: {derived_from: tosca.nodes.nfv.NS}
  tosca.nodes.nfv.NsVirtualLink:
"""
    edit(service, "nfv.yaml", "  tosca.nodes.nfv.NsVirtualLink:\n", service_type)
    mappings = "  substitution_mappings: {node_type: example.%s}\n  node_templates:\n"
    edit(service, "service.yaml", "  node_templates:\n", mappings % "Region")
    (service.folder / "country.yaml").write_text(
        "tosca_definitions_version: tosca_simple_yaml_1_2\nimports: [nfv.yaml]\ntopology_template:\n"
        + mappings % "Country"
        + "    north: {type: example.Region}\n"
    )
    result = plan(service, "country.yaml", "--catalog", "catalog", "--catalog", "service.yaml")
    assert (counts(result, "north/edge/worker"), result["totals"]["vms"]) == ([16], 26)
