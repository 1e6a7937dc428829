"""The bundled profiles are valid, and state the same facts as the published definitions."""

from pathlib import Path

import pytest
import yaml

import tosca_potentials as tp
from tosca_potentials.model.normative import layered_profile
from tosca_potentials.source.tree import flow_text

PROFILES = Path(__file__).parents[2] / "profiles"
KINDS = ("data", "artifact", "capability", "interface", "relationship", "node", "group", "policy")


@pytest.mark.parametrize("name", ["simple/2.0.yaml", "potentials-1.0.yaml"])
def test_the_2_0_profiles_are_standard(name):
    assert tp.validate(PROFILES / name, strict=True).diagnostics == ()


@pytest.mark.parametrize(
    "version",
    ["simple_yaml_1_0", "simple_yaml_1_1", "simple_yaml_1_2", "simple_yaml_1_3", "simple_profile_for_nfv_1_0"],
)
def test_every_normative_type_resolves(version):
    normative = tp.load(tp.Text(f"tosca_definitions_version: tosca_{version}")).service.module.normative_module
    types = [each for each in normative.own_types() if each.body]
    assert len(types) > 50
    assert [
        finding.message for each in types for finding in (*each.findings, *each.undefined) if finding.is_mistake
    ] == []


def facts(documents):
    """Each type's own statements, as a flat map from a path to a value."""
    found = {}

    def add(path, value):
        if isinstance(value, list) and path[-1] == "requirements":
            value = {name: each for entry in value for name, each in entry.items()}
        if not isinstance(value, dict):
            short = path[-1] == "entry_schema" or path[-2] == "capabilities"
            found[(*path, "type") if short else path] = str(value)
            return
        if len(path) == 2 or (path[0] == "interface" and path[-1] != "operations"):
            found[tuple(step for step in path if step != "operations")] = "defined"
        for key, each in value.items():
            if key not in ("description", "metadata", "status") and (key, each) != ("required", True):
                add((*path, key), each)

    for document in documents:
        for kind in KINDS:
            for name, definition in (document.get(f"{kind}_types") or {}).items():
                add((kind, name), definition or {})
    return {".".join(path[1:]).replace("tosca.", ""): value for path, value in found.items()}


def differences(ours, published):
    return sorted(
        f"{key}: {ours.get(key, '-')} (published: {published.get(key, '-')})"
        for key in ours | published
        if ours.get(key) != published.get(key)
    )


def test_the_facts_differ_only_where_we_mean_them_to(shared, golden):
    """The expected file is the list of slips that ours do not copy."""
    ours = {f"simple/{number}": layered_profile(f"simple-{number}")[1] for number in ("1.0", "1.1", "1.2", "1.3")}
    found = {}
    for folder, tree in ours.items():
        published = [yaml.safe_load(path.read_bytes()) for path in (shared / "reference" / folder).glob("*.yaml")]
        for line in differences(facts([yaml.safe_load(flow_text(tree))]), facts(published)):
            found.setdefault(line, []).append(folder[-3:])
    golden(
        Path(__file__).parent / "profile-differences.txt",
        "".join(f"{', '.join(versions)}: {line}\n" for line, versions in sorted(found.items())),
    )


def test_the_2_0_profile_has_the_published_types_and_defaults(shared):
    published = facts(
        yaml.safe_load(path.read_bytes()) for path in (shared / "reference/simple/2.0").glob("*_types.yaml")
    )
    ours = facts([yaml.safe_load((PROFILES / "simple/2.0.yaml").read_bytes())])
    compared = [
        key
        for key, value in published.items()
        if value == "defined"
        or key.endswith(("derived_from", ".type", ".default", ".capability", ".node", ".relationship"))
    ]
    assert len(compared) > 250
    # 2.0 has no range type.
    assert [key for key in compared if ours.get(key) != published[key]] == [
        "PortSpec.properties.target_range.type",
        "PortSpec.properties.source_range.type",
    ]


def test_the_nfv_and_non_normative_types_are_there(shared):
    ours = facts(
        yaml.safe_load((PROFILES / name).read_bytes()) for name in ("nfv-1.0.yaml", "simple/non-normative.yaml")
    )
    paths = [
        shared / "reference/openstack/TOSCA_nfv_definition_1_0_0.yaml",
        *(shared / "reference/simple/non-normative/1.3").glob("*.yaml"),
    ]
    published = facts(yaml.safe_load(path.read_bytes()) for path in paths)
    compared = [
        key for key, value in published.items() if value == "defined" or key.endswith((".default", ".capability"))
    ]
    assert len(compared) > 40
    assert [key for key in compared if ours.get(key) != published[key]] == []
