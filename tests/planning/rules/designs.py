"""Builds small designs as Python data, on the types in common/."""

from pathlib import Path

TYPES = Path(__file__).with_name("common") / "types.yaml"


def design(nodes, **policies):
    return {
        "tosca_definitions_version": "tosca_2_0",
        "imports": [{"profile": "potentials:1.0", "namespace": "p"}, TYPES.as_uri()],
        "service_template": {
            "node_templates": nodes,
            "policies": [{name: body} for name, body in policies.items()],
        },
    }


def machine(cpus=8, price=1.0, **keynames):
    capabilities = {"host": {"properties": {"cpus": cpus}}}
    return {"type": "Machine", "properties": {"price": price}, "capabilities": capabilities, **keynames}


def app(cpus=1, count=1, uses=None):
    requirements = [{"host": {"allocation": {"cpus": cpus}}}]
    if uses is not None:
        requirements.append({"uses": uses})
    return {"type": "App", "count": count, "requirements": requirements}


def policy(type_name, targets, **properties):
    return {"type": f"p:{type_name}", "targets": list(targets), "properties": properties}
