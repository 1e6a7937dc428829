"""Edits, packs and runs a copy of `service_templates/relay`, a correct package with two flavours."""

import json
import zipfile
from collections import Counter

TOP, POOL, SOLO = (f"relay/Definitions/{name}.yaml" for name in ("relay", "pool", "solo"))
MANIFEST, META = "relay/relay.mf", "relay/TOSCA-Metadata/TOSCA.meta"
GB, GIB = 10**9, 2**30
APART = "    - workers_apart:"
TOGETHER = (
    "    - together: {type: tosca.policies.nfv.AffinityRule, properties: {scope: nfvi_node}, targets: [%s]}\n" + APART
)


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
