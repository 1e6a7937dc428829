"""Which VM each port is on."""

import json

import pytest

from tests.etsi.packages import POOL, edit, links, pool, validate

TRUNK_TYPES = """\
  tosca.nodes.nfv.VduSubCp:
    derived_from: tosca.nodes.nfv.VduCp
    requirements:
      - trunk_binding: {capability: tosca.capabilities.Node, node: tosca.nodes.nfv.VduCp, occurrences: [1, 1]}
  tosca.nodes.nfv.VnfVirtualLink:
"""
SUBPORT = """\
    vlan:
      type: tosca.nodes.nfv.VduSubCp
      properties: {layer_protocols: [ipv4]}
      requirements: [virtual_binding: control, trunk_binding: control_core, virtual_link: core]
    control:
"""


@pytest.fixture
def trunk(relay):
    edit(relay, "relay/Definitions/nfv.yaml", "  tosca.nodes.nfv.VnfVirtualLink:\n", TRUNK_TYPES)
    edit(relay, POOL, "    control:\n", SUBPORT)
    return relay


def test_port_i_is_on_vm_i_though_the_vdu_has_a_range(trunk):
    result = pool(trunk)
    for port, requirement, target in (
        ("control_oam", "virtual_binding", "control"),
        ("vlan", "virtual_binding", "control"),
        ("vlan", "trunk_binding", "control_core"),
    ):
        expected = [(f"VNF_0/{port}_{index}", f"VNF_0/{target}_{index}") for index in range(2)]
        assert links(result, f"VNF/{port}", requirement) == expected


def test_check_refuses_a_subport_on_the_trunk_of_another_vm(trunk):
    result = pool(trunk)
    first, second = (link for link in result["relationships"] if link["requirement"] == "trunk_binding")
    first["target"], second["target"] = second["target"], first["target"]
    (trunk.folder / "plan.json").write_text(json.dumps(result))
    checked = trunk.run("check", "relay", "plan.json")
    assert checked.status == 1
    assert "of 'VNF_0/vlan_0' must be that of 'VNF_0/control_core_1'" in checked.out + checked.err


def test_a_subport_whose_trunk_is_on_another_vdu_gets_a_warning(trunk):
    assert not validate(trunk, "relay")["warning"]
    edit(trunk, POOL, "trunk_binding: control_core", "trunk_binding: store_core")
    assert [warning["code"] for warning in validate(trunk, "relay")["warning"]] == ["unconnected-cp"]


def test_an_excluded_vm_takes_its_own_ports_with_it(relay):
    (relay.folder / "plan.json").write_text(json.dumps(pool(relay)))
    changes = pool(relay, "--previous", "plan.json", "--exclude", "VNF_0/worker_1")["changes"]
    assert (changes["removed"], changes["moved"]) == (["VNF_0/worker_1", "VNF_0/worker_core_1"], [])


def test_scaling_in_leaves_each_vm_its_ports_and_its_volume_whatever_their_indexes(relay):
    before = pool(relay)
    for requirement, template in (("virtual_storage", "VNF/worker"), ("virtual_binding", "VNF/worker_core")):
        pairs = links(before, template, requirement)
        reversed_targets = {source: target for (source, _), (_, target) in zip(pairs, reversed(pairs), strict=True)}
        for link in before["relationships"]:
            if link["requirement"] == requirement:
                link["target"] = reversed_targets.get(link["source"], link["target"])
    (relay.folder / "plan.json").write_text(json.dumps(before))
    changes = pool(relay, "--previous", "plan.json", "--scale", "calls=0")["changes"]
    assert (len(changes["removed"]), changes["moved"]) == (6, [])
