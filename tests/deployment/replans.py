"""Random small designs, random valid plans of them, and a naive statement of what must hold while one becomes another."""

import json
from collections import Counter
from dataclasses import dataclass, field
from itertools import permutations

import tosca_potentials as tp

TYPES = {
    "capability_types": {"Room": {"derived_from": "Container", "properties": {"slots": {"type": "integer"}}}},
    "node_types": {
        "Metal": {"derived_from": "Root", "properties": {"rack": {"type": "string"}}, "capabilities": {"room": "Room"}},
        "Guest": {
            "derived_from": "Root",
            "properties": {"edition": {"type": "integer"}},
            "capabilities": {"room": "Room"},
            "requirements": [{"host": {"capability": "Room", "relationship": "HostedOn", "count_range": [1, 1]}}],
        },
    },
}


@dataclass
class World:
    """Every template has one instance, or none. `vm` guests stand on machines, and `app` guests on those too."""

    slots: dict
    racks: dict
    sizes: dict
    needs: list
    separate: list
    """Each is the members, whether the domain is the rack, and the most in one domain."""
    avoid: list
    """Each is the members, the others, and the most others beside a member."""
    editions: dict = field(default_factory=dict)

    def design(self):
        nodes = {name: {"type": "Metal", "properties": {"rack": rack}} for name, rack in self.racks.items()}
        for name, size in self.sizes.items():
            host = {"allocation": {"slots": size}} | ({"node": "Metal"} if name.startswith("vm") else {})
            needs = [
                {"dependency": {"node": target, "optional": True}} for source, target in self.needs if source == name
            ]
            nodes[name] = {
                "type": "Guest",
                "properties": {"edition": self.editions.get(name, 0)},
                "requirements": [{"host": host}, *needs],
            }
        for name, node in nodes.items():
            node["capabilities"] = {"room": {"properties": {"slots": self.slots.get(name, 0)}}}
        policies = [{"some": {"type": "p:Scale", "targets": list(nodes), "properties": {"min": 0, "max": 1}}}]
        for members, by_rack, most in self.separate:
            properties = {"max_per_domain": most} | ({"property": "rack"} if by_rack else {})
            policies.append(
                {f"rule{len(policies)}": {"type": "p:Separate", "targets": members, "properties": properties}}
            )
        for members, others, most in self.avoid:
            properties = {"others": others, "max_per_domain": most}
            policies.append({f"rule{len(policies)}": {"type": "p:Avoid", "targets": members, "properties": properties}})
        imports = [{"profile": "org.oasis-open.simple:2.0"}, {"profile": "potentials:1.0", "namespace": "p"}]
        service = {"node_templates": nodes, "policies": policies}
        return tp.load(
            {"tosca_definitions_version": "tosca_2_0", "imports": imports, **TYPES, "service_template": service}
        )

    def plan(self, hosts, excluded=()):
        present = [name for name in (*self.racks, *hosts) if name not in excluded]
        pairs = [("host", *pair) for pair in hosts.items()]
        pairs += [("dependency", *pair) for pair in self.needs if set(pair) <= set(present)]
        document = {
            "excluded": [f"{name}_0" for name in excluded],
            "instances": {f"{name}_0": {"template": name} for name in present},
            "relationships": [
                {"source": f"{source}_0", "requirement": requirement, "target": f"{target}_0"}
                for requirement, source, target in pairs
            ],
        }
        return tp.read_plan(tp.Text(json.dumps(document), "plan.json"))

    def holds(self, copies):
        """`copies` maps each copy, a name with "old" or "new", to the copy that hosts it. A machine has only an "old" one."""
        load = Counter()
        for (name, _), host in copies.items():
            load[host] += self.sizes[name]
        if any(amount > self.slots.get(name, 0) for (name, _), amount in load.items()):
            return False

        def machine(copy):
            return machine(copies[copy]) if copy in copies else copy[0]

        def domains(names, by_rack=False):
            places = {(copy[0], machine(copy)) for copy in copies if copy[0] in names}
            return Counter(domain for _, domain in {(name, self.racks[on] if by_rack else on) for name, on in places})

        apart = all(
            max(domains(members, by_rack).values(), default=0) <= most for members, by_rack, most in self.separate
        )
        return apart and all(
            domains(others)[domain] <= most for members, others, most in self.avoid for domain in domains(members)
        )

    def random_hosts(self, random, near=None, excluded=()):
        """Returns the host of each guest in a valid plan, or None. It keeps some of those that `near` has."""
        for _ in range(60):
            hosts = {}
            for name in self.sizes:
                options = [machine for machine in self.racks if machine not in excluded]
                options += [other for other in hosts if other.startswith("vm") and name.startswith("app")]
                if near and near.get(name) in options and random.random() < 0.25:
                    hosts[name] = near[name]
                elif random.random() < 0.93:
                    hosts[name] = random.choice(options)
            if self.holds(copies_of(hosts)):
                return hosts
        return None

    def can_move_without_downtime(self, before, after):
        """Tries every order of the moves, for guests that stand on machines and need nothing else."""
        start = copies_of({name: host for name, host in before.items() if name in after})
        for order in permutations(name for name in before if after.get(name, before[name]) != before[name]):
            copies = dict(start)
            for name in order:
                copies[name, "new"] = after[name], "old"
                if not self.holds(copies):
                    break
                del copies[name, "old"]
            else:
                return True
        return False


def copies_of(hosts):
    return {(name, "old"): (host, "old") for name, host in hosts.items()}


def random_world(random, is_flat):
    machines = [f"metal{number}" for number in range(random.randint(2, 4))]
    vms = [] if is_flat else [f"vm{number}" for number in range(random.randint(0, 2))]
    guests = vms + [f"app{number}" for number in range(random.randint(3, 5))]
    slots = {name: random.randint(2, 5) for name in machines + vms}
    needs = [] if is_flat else list({tuple(random.sample(guests, 2)): None for _ in range(random.randint(0, 4))})
    separate = [
        (random.sample(guests, 3), random.random() < 0.3, random.randint(1, 2)) for _ in range(random.randint(0, 2))
    ]
    avoid = []
    if random.random() < 0.5:
        shuffled, size = random.sample(guests, len(guests)), random.randint(1, 2)
        avoid.append((shuffled[:size], shuffled[size : size + 3], random.randint(0, 1)))
    racks = {name: random.choice("abc") for name in machines}
    return World(slots, racks, {name: random.randint(1, 2) for name in guests}, needs, separate, avoid)
