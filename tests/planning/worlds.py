"""Small random services that mix every feature of the planner, as plain data and as TOSCA."""

import json
import random
from dataclasses import dataclass, field

import tosca_potentials as tp

TYPES = """
tosca_definitions_version: tosca_2_0
imports: [{profile: "potentials:1.0", namespace: p}]
capability_types:
  Hosting: {properties: {cpus: {type: float, required: false}}}
  Serving: {properties: {slots: {type: integer, required: false}}}
node_types:
  Base:
    properties:
      zone: {type: string, required: false}
      price: {type: float, required: false}
      arch: {type: string, required: false}
      traits: {type: list, entry_schema: string, required: false}
      archs: {type: "p:Ranked", required: false, metadata: {matches: arch}}
    requirements:
      - host: {capability: Hosting, count_range: [0, 1]}
      - uses: {capability: Serving}
  Machine: {derived_from: Base, capabilities: {host: Hosting}}
  Vm: {derived_from: Base, capabilities: {host: Hosting}}
  Db: {derived_from: Base, capabilities: {serve: Serving}}
  App: {derived_from: Base}
"""
SAME_ZONE = {
    "$equal": [
        {"$get_property": ["SELF", "TARGET", "zone"]},
        {"$get_property": ["SELF", "SOURCE", "RELATIONSHIP", "uses", "TARGET", "zone"]},
    ]
}


@dataclass
class Assignment:
    name: str
    node: str | None
    count: int = 1
    takes: float = 0
    same_zone: bool = False


@dataclass
class Template:
    name: str
    type: str
    count: int | None = None
    scale: tuple | None = None
    capacity: float | None = None
    properties: dict = field(default_factory=dict)
    assignments: list = field(default_factory=list)
    directives: tuple = ()
    existing: bool = False

    @property
    def resource(self):
        return ("serve", "slots") if self.type == "Db" else ("host", "cpus")


@dataclass
class Policy:
    name: str
    type: str
    targets: list
    properties: dict


@dataclass
class World:
    templates: list
    policies: list
    objective: list


def _counted(chance, template, most):
    kind = chance.random()
    if kind < 0.35:
        template.count = chance.randint(1, most)
    elif kind < 0.7:
        lower = chance.randint(0, 1)
        template.scale = (lower, chance.randint(max(lower, 1), most))
    return template


def _host(chance, name, of_type):
    properties = {"price": chance.choice([0, 1, 1.5, 2, 3.1]), "arch": chance.choice(["x86", "arm", "ppc"])}
    if chance.random() < (0.85 if of_type == "Machine" else 0.2):
        properties["zone"] = chance.choice("xy")
    return Template(name, of_type, capacity=chance.choice([2, 3, 4.5, 8]), properties=properties)


def _hosting(chance, hosts, types):
    takes, kind = chance.choice([0, 0, 1, 1, 1.5, 2]), chance.random()
    if kind < 0.15 and len(hosts) > 1:
        return [Assignment("host", each.name, takes=takes) for each in chance.sample(hosts, 2)]
    return [Assignment("host", chance.choice(hosts).name if kind < 0.3 else chance.choice(types), takes=takes)]


def random_world(seed, inventory=False):
    chance = random.Random(seed)
    machines = [_counted(chance, _host(chance, f"m{n}", "Machine"), 2) for n in range(chance.randint(1, 3))]
    stock = []
    if inventory:
        stock, machines = machines, [Template(f"s{n}", "Machine") for n in range(chance.randint(1, 2))]
        for each in stock:
            each.name, each.existing = f"stock/{each.name}", True
        for each in machines:
            each.count = chance.choice([None, None, 2])
            each.directives = chance.choice([("select",), ("select",), ("select", "create")])
            each.capacity = 3 if "create" in each.directives else None
            if chance.random() < 0.6:
                each.properties["archs"] = {
                    arch: chance.randint(1, 3) for arch in chance.sample(["x86", "arm", "ppc"], 2)
                }
    vms = [_counted(chance, _host(chance, f"v{n}", "Vm"), 2) for n in range(chance.choice([0, 0, 1, 1, 2]))]
    for each in vms:
        each.assignments = _hosting(chance, machines, ["Machine", "Machine", None])
    dbs = [
        _counted(
            chance,
            Template(
                f"d{n}", "Db", capacity=chance.randint(1, 4), properties={"zone": chance.choice("xy"), "price": 1}
            ),
            3,
        )
        for n in range(chance.choice([0, 0, 1, 1, 2]))
    ]
    apps = [_counted(chance, Template(f"a{n}", "App"), 3) for n in range(chance.randint(1, 2))]
    for each in (*apps, *dbs):
        if chance.random() < (0.9 if each.type == "App" else 0.4):
            each.assignments = _hosting(chance, machines + vms, ["Machine", None, *(["Vm"] if vms else [])])
        if chance.random() < 0.3:
            each.properties["traits"] = ["gpu"]
    for each in apps if dbs else ():
        for _ in range(chance.choice([0, 1, 1, 1, 2])):
            node = chance.choice([None, None, chance.choice(dbs).name])
            each.assignments.append(Assignment("uses", node, chance.choice([1, 1, 2]), chance.choice([0, 1, 1, 2])))
        uses = [one for one in each.assignments if one.name == "uses"]
        if len(uses) == 1 and uses[0].count == 1 and each.assignments[0].name == "host" and chance.random() < 0.4:
            each.assignments[0].same_zone = True
    templates = [*machines, *vms, *dbs, *apps]
    policies = [
        _policy(chance, f"p{n}", machines + vms, stock, [*apps, *apps, *dbs, *vms, *machines[:1]])
        for n in range(chance.randint(0, 3))
    ]
    if chance.random() < 0.7:
        policies.append(Policy("prices", "Cost", [each.name for each in templates], {"property": "price"}))
    if stock and chance.random() < 0.6:
        policies.append(Policy("offers", "Cost", [each.name for each in stock], {"property": "price"}))
    if stock and chance.random() < 0.3:
        policies.append(Policy("kept", "Reserve", [stock[0].name], {"traits": ["gpu"]}))
    first = chance.sample(["preference", "broken_rules", "cost", "instances"], chance.choice([0, 0, 1, 2]))
    return World([*templates, *stock], policies, first)


def _policy(chance, name, hosts, stock, guests):
    members = list(dict.fromkeys(each.name for each in chance.sample(guests, chance.randint(1, 2))))
    of_type = chance.choice(["Separate", "Separate", "Colocate", "Prefer", "Prefer", "Reserve"])
    properties = {"strict": chance.random() < 0.5}
    if of_type == "Reserve":
        own = [each.name for each in hosts if not each.directives]
        if own:
            return Policy(name, of_type, [chance.choice(own)], chance.choice([{"for": members}, {"traits": ["gpu"]}]))
        of_type = "Colocate"
    if of_type == "Prefer":
        listed = chance.sample(hosts + stock, chance.randint(1, len(hosts)))
        properties["nodes"] = {each.name: chance.randint(1, 3) for each in listed}
    else:
        properties |= chance.choice([{}, {}, {"property": "zone"}, {"node_type": chance.choice(["Vm", "Machine"])}])
        if of_type == "Separate" and chance.random() < 0.25:
            properties["max_per_domain"] = 2
    return Policy(name, of_type, members, properties)


def _assignment(assignment):
    written = {"node": assignment.node} if assignment.node else {}
    if assignment.count != 1:
        written["count"] = assignment.count
    if assignment.takes:
        written["allocation"] = {"cpus" if assignment.name == "host" else "slots": assignment.takes}
    if assignment.same_zone:
        written["node_filter"] = SAME_ZONE
    return {assignment.name: written or {"count": 1}}


def _file(world, existing):
    def local(name):
        return name.removeprefix("stock/")

    templates = [each for each in world.templates if each.existing == existing]
    nodes, policies = {}, []
    for each in templates:
        node = nodes[local(each.name)] = {"type": each.type, "properties": each.properties}
        node["requirements"] = [_assignment(one) for one in each.assignments]
        if each.count is not None:
            node["count"] = each.count
        if each.directives:
            node["directives"] = list(each.directives)
        if each.capacity is not None:
            node["capabilities"] = {each.resource[0]: {"properties": {each.resource[1]: each.capacity}}}
        if each.scale:
            policies.append(
                Policy(
                    f"scale_{local(each.name)}",
                    "Scale",
                    [each.name],
                    dict(zip(("min", "max"), each.scale, strict=True)),
                )
            )
    policies += [each for each in world.policies if each.targets[0].startswith("stock/") == existing]
    written = [
        {
            each.name: {
                "type": f"p:{each.type}",
                "targets": list(map(local, each.targets)),
                "properties": each.properties,
            }
        }
        for each in policies
    ]
    service = json.dumps({"node_templates": nodes, "policies": written}, indent=1)
    imports = '[types.yaml, {profile: "potentials:1.0", namespace: p}]'
    return f"tosca_definitions_version: tosca_2_0\nimports: {imports}\nservice_template: {service}"


def load(world, folder):
    """None if some requirement has no potential at all."""
    (folder / "types.yaml").write_text(TYPES)
    (folder / "service.yaml").write_text(_file(world, existing=False))
    (folder / "stock.yaml").write_text(_file(world, existing=True))
    inventory = [folder / "stock.yaml"] * any(each.existing for each in world.templates)
    try:
        return tp.load(folder / "service.yaml", inventory=inventory)
    except tp.InvalidTemplate as invalid:
        if invalid.graph is None:
            raise
        return None
