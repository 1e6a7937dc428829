"""Small random designs that mix every feature of the planner.

Each seed switches a few features on, so that a design stays small enough for all its topologies to be tried.
"""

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
      size: {type: integer, required: false}
      arch: {type: string, required: false}
      traits: {type: list, entry_schema: string, required: false}
      archs: {type: "p:Ranked", required: false, metadata: {matches: arch}}
    attributes:
      state: {type: string}
    requirements:
      - host: {capability: Hosting, count_range: [0, 1]}
      - uses: {capability: Serving, count_range: USES}
  Machine: {derived_from: Base, capabilities: {host: Hosting}}
  Vm: {derived_from: Base, capabilities: {host: Hosting}}
  Db: {derived_from: Base, capabilities: {serve: Serving}}
  App: {derived_from: Base}
  Machine1: {derived_from: Machine}
  Machine2: {derived_from: Machine}
  Db1: {derived_from: Db}
  Db2: {derived_from: Db}
  App1: {derived_from: App}
  App2: {derived_from: App}
"""
"""A type with a number is substituted, at that depth."""
TYPES_1_3 = """
tosca_definitions_version: tosca_simple_yaml_1_3
capability_types:
  Serving: {derived_from: tosca.capabilities.Root}
node_types:
  Machine:
    derived_from: tosca.nodes.Compute
    properties: {zone: {type: string, required: false}, price: {type: float}}
  Db:
    derived_from: tosca.nodes.WebServer
    properties: {zone: {type: string, required: false}, price: {type: float}}
    capabilities: {serve: {type: Serving, occurrences: [0, 2]}}
  App:
    derived_from: tosca.nodes.SoftwareComponent
    properties: {zone: {type: string, required: false}, price: {type: float}}
    requirements: [uses: {capability: Serving, occurrences: [0, 2]}]
  Top:
    derived_from: tosca.nodes.WebApplication
    properties: {zone: {type: string, required: false}, price: {type: float}}
"""
HEAD = 'tosca_definitions_version: tosca_2_0\nimports: [types.yaml, {profile: "potentials:1.0", namespace: p}]\n'
RULES = ("Separate", "Colocate", "Avoid", "Beside", "Prefer", "Reserve", "Budget")
FEATURES = {
    "substitution": 0.45,
    "nesting": 0.25,
    "inventory": 0.45,
    "selection": 0.4,
    "layers": 0.35,
    "databases": 0.45,
    "indexes": 0.25,
    "optional": 0.25,
    "filters": 0.3,
    "every target": 0.2,
    "on demand": 0.1,
    "odd assignments": 0.3,
    "operator's rules": 0.3,
}


@dataclass
class World:
    """The service templates of a design, by the names of their files."""

    files: dict = field(default_factory=dict)
    on_demand: bool = False
    is_1_3: bool = False
    uses_range: str = "[0, UNBOUNDED]"

    @property
    def has_no_limit(self):
        """Some template may have any number of instances, so that a search may end with no proof."""
        policies = (policy for file in self.files.values() for entry in file["policies"] for policy in entry.values())
        return self.on_demand or any(rule["type"] == "p:Scale" and "max" not in rule["properties"] for rule in policies)

    def load(self, folder):
        """Returns the graph, or None if the design has a mistake, such as a requirement that nothing satisfies."""
        (folder / "types.yaml").write_text(TYPES_1_3 if self.is_1_3 else TYPES.replace("USES", self.uses_range))
        head = f"{HEAD}service_template"
        if self.is_1_3:
            head = head.replace("2_0", "simple_yaml_1_3").replace("service_", "topology_")
            head = head.replace("namespace", "namespace_prefix")
        paths = {name: folder / f"{name}.yaml" for name in self.files}
        for name, service in self.files.items():
            paths[name].write_text(f"{head}: {json.dumps(service)}\n")
        inventory = [path for name, path in paths.items() if name == "site"]
        catalog = [path for name, path in paths.items() if name.startswith("offer")]
        policies = [path for name, path in paths.items() if name == "rules" and self.files[name]["policies"]]
        try:
            return tp.load(
                paths["service"], inventory=inventory, catalog=catalog, policies=policies, on_demand=self.on_demand
            )
        except tp.InvalidTemplate:
            return None


def random_world(seed):
    maker = _WorldMaker(random.Random(seed))
    return maker.make_1_3() if seed % 8 == 7 else maker.make()


def path_to(*steps):
    return {"$get_property": ["SELF", *steps]}


class _Service:
    """One file as it is being written."""

    def __init__(self, depth):
        self.depth = depth
        self.nodes, self.policies = {}, []

    def names(self, *roles):
        return [name for name, node in self.nodes.items() if node["type"].rstrip("12") in roles]

    def add_policy(self, of_type, targets, properties):
        policy = {"type": f"p:{of_type}", "targets": targets, "properties": properties}
        self.policies.append({f"p{self.depth}_{len(self.policies)}": policy})

    def as_data(self):
        return {"node_templates": self.nodes, "policies": self.policies}


class _WorldMaker:
    def __init__(self, chance):
        self.chance, self.pick = chance, chance.choice
        self.features = {name for name, share in FEATURES.items() if chance.random() < share}
        self.world = World(on_demand="on demand" in self.features and "substitution" not in self.features)
        if self.sometimes(0.4, "every target"):
            self.world.uses_range = "[0, 2]"
        self.has_prices = self.sometimes(0.75)
        self.offered, self.hosted = set(), []

    def sometimes(self, share, feature=None):
        return (feature is None or feature in self.features) and self.chance.random() < share

    def make(self):
        has_inventory = "inventory" in self.features
        if has_inventory:
            self.world.files["site"] = self.inventory().as_data()
        service = _Service(0)
        for _ in range(self.pick([0, 1, 1] if has_inventory else [1, 2, 2])):
            self.add_node(service, "Machine")
        if self.sometimes(0.4 if has_inventory else 1, "layers"):
            self.add_node(service, "Vm")
        if "databases" in self.features:
            for _ in range(self.pick([1, 1, 2])):
                self.add_node(service, "Db")
        for _ in range(self.pick([1, 1, 2])):
            self.add_node(service, "App")
        self.add_rules(service, self.pick([0, 1, 1, 2, 2, 3]))
        self.world.files["service"] = service.as_data()
        if "operator's rules" in self.features:
            self.world.files["rules"] = {"policies": self.rules_of_the_operator(service).policies}
        return self.world

    def make_1_3(self):
        """Software that follows its scalable host, and capabilities with `occurrences`."""
        self.features, self.world, service = set(), World(is_1_3=True), _Service(0)
        roles = (
            ["Machine"] * self.pick([1, 2]) + ["Db"] + ["App"] * self.pick([1, 1, 2]) + ["Top"] * self.pick([0, 0, 1])
        )
        for number, role in enumerate(roles):
            node = {"type": role, "properties": {"price": self.pick([1, 2, 3.5])}}
            if role == "Machine":
                lower, upper = self.pick([(1, 1), (2, 2), (1, 2), (0, 2), (1, 3)])
                node["properties"]["zone"] = self.pick("xy")
                node["capabilities"] = {"scalable": {"properties": {"min_instances": lower, "max_instances": upper}}}
            else:
                hosts = service.names("Db") if role == "Top" else [*service.names("Machine") * 2, "Machine"]
                node["requirements"] = [{"host": self.pick(hosts)}]
            if role == "App" and self.sometimes(0.7):
                node["requirements"].append({"uses": {"node": "Db", "count": self.pick([1, 1, 2])}})
            service.nodes[f"{role.lower()}{number}"] = node
        for _ in range(self.pick([0, 1, 2])):
            self.add_rule(service, self.pick(["Separate", "Colocate", "Avoid", "Beside", "Prefer"]))
        service.add_policy("Cost", list(service.nodes), {"property": "price"})
        self.world.files["service"] = service.as_data()
        return self.world

    def rules_of_the_operator(self, service):
        """These may also name node types, nodes of the inventory, and the templates of offers."""
        rules = _Service(8)
        rules.nodes |= service.nodes
        rules.nodes |= {role: {"type": role} for role in ("App", "Machine", "Db")}
        for file, data in self.world.files.items():
            replaced = data.get("substitution_mappings", {}).get("node_type")
            outer = [name for name, node in service.nodes.items() if node["type"] == replaced]
            for prefix in [file] if file == "site" else outer:
                rules.nodes |= {f"{prefix}/{name}": node for name, node in data["node_templates"].items()}
        for _ in range(self.pick([1, 2])):
            self.add_rule(rules, self.pick([*RULES, "Avoid", "Beside"]))
        return rules

    def inventory(self):
        site = _Service(9)
        roles = ["Machine"] * self.pick([1, 2, 2])
        roles += [role for role, feature in (("Vm", "layers"), ("Db", "databases")) if self.sometimes(0.7, feature)]
        roles += ["App"] * self.pick([0, 0, 1])
        for role in roles:
            hosts = site.names("Machine")
            name, node = self.new_node(site, role)
            if role != "Vm" and self.sometimes(0.5, "substitution"):
                node["type"] += "1"
            self.add_count(site, name, node)
            if role != "Machine" and self.sometimes(0.8):
                target = self.pick([*hosts, "Machine"])
                node["requirements"] = [{"host": {"node": target, "allocation": {"cpus": self.pick([1, 1, 2])}}}]
                if role == "Vm" and self.sometimes(0.3, "databases"):
                    site.nodes.setdefault("quota", {"type": "Db", "properties": {"price": 1}})
                    site.nodes["quota"]["capabilities"] = {"serve": {"properties": {"slots": 2}}}
                    node["requirements"].append({"uses": {"node": "quota", "allocation": {"slots": 1}}})
        if self.has_prices:
            site.add_policy("Cost", list(site.nodes), {"property": "price"})
        if self.sometimes(0.15):
            site.add_policy("Reserve", [self.pick(site.names("Machine"))], {"traits": ["gpu"]})
        return site

    def new_node(self, service, role):
        name = f"{role.lower()}{len(service.nodes)}"
        properties = {"price": self.pick([0, 1, 1.5, 2, 3.1]), "arch": self.pick(["x86", "arm", "ppc"])}
        node = service.nodes[name] = {"type": role, "properties": properties}
        if self.sometimes({"Machine": 0.85, "Db": 0.6}.get(role, 0.1)):
            properties["zone"] = self.pick("xy")
            if self.sometimes(0.4, "indexes"):
                properties["zone"] = {"$concat": ["z", {"$remainder": ["$node_index", 2]}]}
        if self.sometimes(0.2, "indexes"):
            properties["price"] = {"$difference": [5.5, {"$remainder": ["$node_index", 3]}]}
        if self.sometimes(0.3):
            properties["traits"] = ["gpu"]
        if role != "App":
            amount = self.pick([1, 2, 3, 4] if role == "Db" else [2, 3, 4.5, 8])
            if self.sometimes(0.3, "indexes"):
                amount = {"$sum": ["$node_index", amount]}
            capability, resource = ("serve", "slots") if role == "Db" else ("host", "cpus")
            node["capabilities"] = {capability: {"properties": {resource: amount}}}
            if self.sometimes(0.4, "filters"):
                node["attributes"] = {"state": self.pick(["up", "up", "down"])}
        return name, node

    def add_count(self, service, name, node):
        if self.sometimes(0.3):
            node["count"] = self.pick([2, 2, 2, 3] if service.depth == 0 else [2])
        elif self.sometimes(0.2 if node["type"] == "App" else 0.45):
            lower, upper = self.pick([(0, 1), (0, 2), (0, 2), (1, 2), (1, 2), (1, 3), (0, None)])
            upper = upper or (2 if service.depth in (1, 2) else None)
            service.add_policy("Scale", [name], {"min": lower} | ({"max": upper} if upper else {}))

    def add_node(self, service, role, is_hosted_outside=False):
        hosts = service.names("Machine") if role == "Vm" else service.names("Machine", "Vm")
        databases = service.names("Db")
        self.hosted = [name for name, node in service.nodes.items() if "'host'" in str(node.get("requirements"))]
        name, node = self.new_node(service, role)
        self.add_count(service, name, node)
        requirements = node["requirements"] = []
        if is_hosted_outside:
            requirements.append({"host": {"count": 1} | self.allocation("cpus", [0, 1, 1, 2])})
        elif (hosts or "inventory" in self.features) and self.sometimes({"Machine": 0, "Db": 0.4}.get(role, 0.9)):
            requirements += self.hosting(role, hosts)
        if databases and self.sometimes({"App": 0.8, "Db": 0.2}.get(role, 0)):
            for _ in range(self.pick([1, 1, 1, 2])):
                requirements.append({"uses": self.usage(service.names("Db"), requirements)})
        may_substitute = service.depth == 0 or (service.depth == 1 and "nesting" in self.features)
        if role != "Vm" and may_substitute and self.sometimes(0.4, "substitution"):
            self.substitute(service, node, role)
        elif role in ("Machine", "Db") and "inventory" in self.features and self.sometimes(0.7, "selection"):
            self.select(node, role)
        return name

    def allocation(self, resource, amounts):
        amount = self.pick(amounts)
        if amount and self.sometimes(0.25, "indexes"):
            amount = {"$sum": ["$node_index", 1]}
        elif amount and resource == "cpus" and self.sometimes(0.15, "odd assignments"):
            amount = {"$quotient": [path_to("CAPABILITY", "cpus"), 2]}
        return {"allocation": {resource: amount}} if amount else {}

    def hosting(self, role, hosts):
        allocation = self.allocation("cpus", [0, 1, 1, 1.5, 2])
        if len(hosts) > 1 and self.sometimes(0.12):
            return [{"host": {"node": host} | allocation} for host in self.chance.sample(hosts, 2)]
        assignment = {"count": 1} | allocation
        if hosts and self.sometimes(0.25):
            assignment["node"] = self.pick(hosts)
            if self.sometimes(0.4, "indexes"):
                assignment["node"] = [assignment["node"], self.pick(["$node_index", 0, 1])]
        elif role == "Vm" or self.sometimes(0.5):
            assignment["node"] = "Vm" if role != "Vm" and self.sometimes(0.7, "layers") else "Machine"
        if self.sometimes(0.15, "inventory") and assignment.get("node", "Vm") in ("Vm", "Machine"):
            assignment["directives"] = self.pick([["external", "internal"], ["external"]])
        if self.sometimes(0.35, "optional"):
            assignment["optional"] = True
        if self.sometimes(0.3, "filters"):
            assignment["node_filter"] = self.filter_on_target()
        elif role == "App" and self.hosted and self.sometimes(0.3, "odd assignments"):
            zone_of_other = {"$get_property": [self.pick(self.hosted), 0, "RELATIONSHIP", "host", "TARGET", "zone"]}
            assignment["node_filter"] = {"$equal": [path_to("TARGET", "zone"), zone_of_other]}
        return [{"host": assignment}]

    def filter_on_target(self):
        return self.pick(
            [
                {"$equal": [{"$get_attribute": ["SELF", "TARGET", "state"]}, "up"]},
                {"$not": [{"$equal": [path_to("TARGET", "arch"), "ppc"]}]},
                {"$less_than": [path_to("TARGET", "price"), 5]},
            ]
        )

    def usage(self, databases, earlier):
        assignment = {"count": self.pick([1, 1, 1, 2])} | self.allocation("slots", [0, 1, 1, 2])
        if self.sometimes(0.7, "every target"):
            assignment["count"] = "UNBOUNDED"
        elif self.sometimes(0.5, "optional"):
            assignment["optional"] = True
        if self.sometimes(0.35):
            assignment["node"] = self.pick(databases)
        if assignment["count"] != "UNBOUNDED" and self.sometimes(0.6, "odd assignments"):
            by_number = {"$sum": ["$relationship_index", 1]}
            assignment |= self.pick(
                [
                    {"count": {"$sum": [{"$remainder": ["$node_index", 2]}, 1]}},
                    {"node": [self.pick(databases), "$relationship_index"]},
                    {"allocation": {"slots": by_number}},
                    {"node_filter": {"$less_or_equal": [by_number, path_to("CAPABILITY", "slots")]}},
                ]
            )
        if self.sometimes(0.7, "filters"):
            assignment["node_filter"] = self.filter_on_target()
            if any("host" in requirement for requirement in earlier) and self.sometimes(0.7):
                own_zone = path_to("SOURCE", "RELATIONSHIP", "host", "TARGET", "zone")
                assignment["node_filter"] = {"$equal": [path_to("TARGET", "zone"), own_zone]}
        return assignment

    def select(self, node, role):
        node["directives"] = self.pick([["select"], ["select"], ["select", "create"], ["create", "select"]])
        if node["directives"] == ["select"]:
            node["properties"] = {}
            node.pop("capabilities")
            node.pop("attributes", None)
        if self.sometimes(0.5):
            ranks = {arch: self.chance.randint(1, 3) for arch in self.chance.sample(["x86", "arm", "ppc"], 2)}
            node["properties"]["archs"] = ranks

    def substitute(self, service, node, role):
        node["type"] = f"{role}{service.depth + 1}"
        node["directives"] = self.pick([["substitute"]] * 4 + [["substitute", "create"], ["create", "substitute"]])
        if "inventory" in self.features and self.sometimes(0.3, "selection"):
            node["directives"] = self.pick([["select", "substitute"], ["substitute", "select"]])
        node["properties"]["size"] = self.pick([1, 1, 2])
        if self.sometimes(0.4, "indexes"):
            node["properties"]["size"] = {"$sum": [{"$remainder": ["$node_index", 2]}, 1]}
        if node["type"] not in self.offered:
            self.offered.add(node["type"])
            assigned = {name for requirement in node["requirements"] for name in requirement}
            for _ in range(self.pick([1, 2, 2] if service.depth == 0 else [1, 1, 2])):
                offer = self.offer(role, service.depth + 1, assigned)
                self.world.files[f"offer{len(self.world.files)}"] = offer

    def offer(self, role, depth, assigned):
        service, mappings = _Service(depth), {"node_type": f"{role}{depth}", "requirements": []}
        hosting = self.pick(["handed down", "handed down", "selected", "own"] if "host" in assigned else ["own", None])
        if hosting == "selected":
            service.nodes["where"] = {"type": "Machine", "directives": ["select"]}
            mappings["requirements"].append({"host": "where"})
        elif hosting == "own" and role != "Machine":
            self.add_node(service, "Machine")
        names = [self.add_node(service, role, hosting == "handed down") for _ in range(self.pick([1, 1, 1, 2]))]
        if hosting == "handed down":
            mappings["requirements"].append({"host": [[name, "host"] for name in names]})
        if "uses" in assigned and role == "App" and self.sometimes(0.8):
            for name in names:
                service.nodes[name]["requirements"].append({"uses": {"count": 1} | self.allocation("slots", [0, 1])})
                mappings["requirements"].append({"uses": [name, "uses"]})
        if role != "App" and self.sometimes(0.9):
            capability = "serve" if role == "Db" else "host"
            mappings["capabilities"] = {capability: [names[0], capability]}
        inputs = {}
        is_scaled = any(names[0] in policy["targets"] for entry in service.policies for policy in entry.values())
        if not is_scaled and self.sometimes(0.3):
            mappings["properties"], inputs = {"size": "size"}, {"size": {"type": "integer"}}
            service.nodes[names[0]]["count"] = {"$get_input": "size"}
        if self.sometimes(0.15):
            mappings["substitution_filter"] = {"$equal": [path_to("size"), 1]}
        self.add_rules(service, self.pick([0, 0, 0, 1]))
        return service.as_data() | {"inputs": inputs, "substitution_mappings": mappings}

    def add_rules(self, service, number):
        for _ in range(number):
            self.add_rule(service, self.pick([*RULES, "Separate", "Prefer"]))
        priced = [name for name, node in service.nodes.items() if "price" in node.get("properties", {})]
        if self.has_prices and priced:
            service.add_policy("Cost", priced, {"property": "price"})
        if self.sometimes(0.1):
            service.add_policy("Cost", [self.pick(list(service.nodes))], {"per_instance": 1})

    def add_rule(self, service, of_type):
        hosts = service.names("Machine", "Vm")
        guests = [*service.names("App"), *service.names("App", "Db", "Vm"), *hosts[:1]]
        members = list(dict.fromkeys(self.pick(guests) for _ in range(self.pick([1, 2]))))
        if service.depth == 0 and "site" in self.world.files and of_type == "Prefer":
            nodes = self.world.files["site"]["node_templates"]
            hosts += [f"site/{name}" for name, node in nodes.items() if node["type"] in ("Machine", "Vm")]
        properties = {"strict": self.sometimes(0.35)}
        if of_type == "Budget":
            service.add_policy(
                of_type,
                self.pick([[], members]),
                {"max": self.pick([3, 5, 8, 12])} | self.pick([{}, {}, {"property": "price"}]),
            )
        elif of_type == "Reserve" and hosts:
            service.add_policy(of_type, [self.pick(hosts)], self.pick([{"for": members}, {"traits": ["gpu"]}]))
        elif of_type == "Prefer" and hosts:
            listed = self.chance.sample(hosts, self.chance.randint(1, len(hosts)))
            properties["nodes"] = {name: self.chance.randint(1, 3) for name in listed}
            service.add_policy(of_type, members, properties)
        elif of_type not in ("Reserve", "Prefer"):
            properties |= self.pick([{}, {}, {}, {"property": "zone"}, {"property": "zone"}, {"node_type": "Machine"}])
            if "databases" in self.features and self.sometimes(0.3, "odd assignments"):
                properties["via"] = ["uses"]
            if of_type in ("Avoid", "Beside"):
                existing = [name for name in service.nodes if name.startswith("site/")]
                properties["others"] = [self.pick([*guests, *existing * 2])]
            if of_type in ("Avoid", "Separate") and self.sometimes(0.25):
                properties["max_per_domain"] = 1 if of_type == "Avoid" else 2
            service.add_policy(of_type, members, properties)
