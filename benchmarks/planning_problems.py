"""Seeded services for the planner's benchmark, each with a test of its answer that is worked out another way."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from random import Random

from attrs import frozen

TYPES = """\
tosca_definitions_version: tosca_2_0
capability_types:
  Hosting: {properties: {cpus: {type: integer, required: false}}}
  Serving: {properties: {clients: {type: integer, required: false}}}
node_types:
  Priced:
    properties:
      zone: {type: string, required: false}
      price: {type: float, default: 0.0}
      memory: {type: integer, default: 0}
    requirements:
      - host: {capability: Hosting, count_range: [0, 1]}
      - uses: {capability: Serving}
  Machine: {derived_from: Priced, capabilities: {host: Hosting}}
  Vm: {derived_from: Priced, capabilities: {host: Hosting}}
  App: {derived_from: Priced, capabilities: {serve: Serving}}
  Network: {derived_from: Priced, capabilities: {serve: Serving}}
"""
_HOST_FAILS = "--previous", "previous.json", "--exclude", "host_7"


@frozen
class Service:
    """The files and the options of one run. `is_right` takes the plan, and the number of instances of each template."""

    files: dict[str, str]
    is_right: Callable[[dict, Counter], bool]
    options: tuple[str, ...] = ()


@frozen
class PlanningProblem:
    """A row of the table, with the wall time that it may take."""

    name: str
    seconds: float
    generate: Callable[[], Service]


def service(nodes, policies=()):
    """The text of a service template."""
    lines = ["tosca_definitions_version: tosca_2_0", 'imports: [types.yaml, {profile: "potentials:1.0", namespace: p}]']
    lines += ["service_template:", "  node_templates:"]
    lines += [f"    {name}: {json.dumps(template)}" for name, template in nodes.items()]
    if policies:
        lines.append("  policies:")
        lines += [f"    - rule{number}: {json.dumps(rule)}" for number, rule in enumerate(policies)]
    return "\n".join([*lines, ""])


def node(of_type, count=None, cpus=None, clients=None, needs=(), **properties):
    """A node template, with a capability if it has `cpus` or `clients`."""
    written = {"type": of_type, "count": count, "properties": properties or None, "requirements": list(needs) or None}
    if cpus or clients:
        name, amounts = ("host", {"cpus": cpus}) if cpus else ("serve", {"clients": clients})
        written["capabilities"] = {name: {"properties": amounts}}
    return {key: value for key, value in written.items() if value is not None}


def host(target="Machine", cpus=None, **more):
    """A requirement for a host."""
    return {"host": {"node": target, **({"allocation": {"cpus": cpus}} if cpus else {}), **more}}


def policy(of_type, targets, **properties):
    return {"type": f"p:{of_type}", "targets": list(targets), "properties": properties}


def at_least(name, amount, *path):
    """A filter on a property."""
    return {"$greater_or_equal": [{"$get_property": ["SELF", *path, name]}, amount]}


def optimal(**objective):
    """A test that the plan is proven best, with these values in its objective."""
    return lambda plan, _: (
        plan["status"] == "optimal" and all(plan["objective"][name] == value for name, value in objective.items())
    )


def moves_at_most(number):
    """A test that there is a plan, with no more moves than this."""
    return lambda plan, _: bool(plan["instances"]) and plan["objective"]["moves"] <= number


def tiered():
    """27 databases need 27 hosts. The 8 sites share with them, which takes 6 cpus: 14 of 4 cpus, 5 of 5 and 8 of 8."""
    flavours = {"small": (4, 3.0), "medium": (5, 4.0), "large": (8, 6.0), "huge": (16, 11.0)}
    nodes = {name: node("Machine", cpus=cpus, price=price) for name, (cpus, price) in flavours.items()}
    nodes["db"] = node("App", clients=3, needs=[host(cpus=4)])
    nodes["site"] = node(
        "App", needs=[host(cpus=2), {"uses": {"node": "db", "count": 10, "allocation": {"clients": 1}}}]
    )
    nodes["balancer"] = node("App", needs=[{"uses": {"node": "site", "count": 8}}])
    policies = [
        policy("Scale", flavours, max=14),
        policy("Scale", ["db", "site"]),
        policy("Cost", flavours, property="price"),
    ]
    policies += [policy("Separate", ["db"]), policy("Separate", ["site"])]
    return Service({"service.yaml": service(nodes, policies)}, optimal(cost=14 * 3 + 5 * 4 + 8 * 6, instances=63))


def crowded(templates):
    nodes = {f"host{index}": node("Machine") for index in range(40)} if templates else {"host": node("Machine", 40)}
    nodes["web"] = node("App", 41, needs=[host()])
    files = {"service.yaml": service(nodes, [policy("Separate", ["web"])])}
    return Service(files, lambda plan, _: plan["status"] == "infeasible" and 0 < len(plan["conflict"]) <= 3)


def no_choice():
    nodes = {"machine": node("Machine"), "db": node("App", needs=[host("machine")])}
    nodes |= {f"app{index}": node("App", 1000, needs=[host("machine"), {"uses": "db"}]) for index in range(100)}
    return Service({"service.yaml": service(nodes)}, optimal(instances=100_002))


def matched_pairs():
    nodes = {
        "machine": node("Machine", 50_000),
        "app": node("App", 50_000, needs=[{"host": ["machine", "$node_index"]}]),
    }
    return Service(
        {"service.yaml": service(nodes)},
        lambda plan, _: all(
            link["target"].removeprefix("machine") == link["source"].removeprefix("app")
            for link in plan["relationships"]
        ),
    )


def anywhere():
    nodes = {f"host{index}": node("Machine") for index in range(5000)} | {
        f"app{index}": node("App", needs=[host()]) for index in range(10_000)
    }
    return Service(
        {"service.yaml": service(nodes)},
        lambda plan, _: set(Counter(link["target"] for link in plan["relationships"]).values()) == {2},
    )


def own_filters():
    random = Random(6)
    nodes = {f"host{index}": node("Machine", memory=random.randrange(1_000_000)) for index in range(5000)}
    for index in range(10_000):
        nodes[f"app{index}"] = node(
            "App", needs=[host(node_filter=at_least("memory", random.randrange(900_000), "TARGET"))]
        )
    return Service({"service.yaml": service(nodes)}, optimal(instances=15_000))


def stock(random, count):
    """Machines of random sizes and prices, for an inventory."""
    return {
        f"node{index}": node(
            "Machine",
            cpus=random.choice([4, 8, 16, 32]),
            memory=random.choice([8, 16, 32, 64]),
            price=random.randint(100, 900) / 10,
            zone=random.choice("abc"),
        )
        for index in range(count)
    }


def hosted_on_inventory():
    random = Random(1)
    nodes, apps = stock(random, 5000), {}
    for index in range(40):
        wanted = at_least("memory", random.choice([8, 16, 32]), "TARGET")
        apps[f"app{index}"] = node("App", 5, needs=[host(cpus=random.randint(1, 8), node_filter=wanted)])
    files = {"stock.yaml": service(nodes, [policy("Cost", nodes, property="price")])}
    files["service.yaml"] = service(apps, [policy("Separate", [name]) for name in list(apps)[::4]])
    return Service(
        files,
        lambda plan, _: plan["objective"]["cost"] <= 1.1 * (plan.get("bounds") or plan["objective"])["cost"],
        ("--inventory", "stock.yaml"),
    )


def selected_from_inventory():
    random = Random(2)
    nodes, wanted, cost = stock(random, 5000), {}, 0
    for index in range(20):
        memory = random.choice([8, 16, 32, 64])
        wanted[f"server{index}"] = node("Machine", 5) | {
            "directives": ["select"],
            "node_filter": at_least("memory", memory),
        }
        wanted[f"app{index}"] = node("App", 5, needs=[host(f"server{index}")])
        cost += sum(
            sorted(
                machine["properties"]["price"]
                for machine in nodes.values()
                if machine["properties"]["memory"] >= memory
            )[:5]
        )
    files = {
        "stock.yaml": service(nodes),
        "service.yaml": service(wanted, [policy("Cost", list(wanted)[::2], property="price")]),
    }
    return Service(
        files,
        lambda plan, _: plan["status"] == "optimal" and abs(plan["objective"]["cost"] - cost) < 1e-6,
        ("--inventory", "stock.yaml"),
    )


def allocated_on_selected():
    random = Random(3)
    nodes, wanted = stock(random, 5000), {}
    for index in range(20):
        wanted[f"server{index}"] = node("Machine", 2) | {
            "directives": ["select"],
            "node_filter": at_least("memory", random.choice([8, 32])),
        }
        wanted[f"app{index}"] = node("App", 8, needs=[host(f"server{index}", random.randint(1, 6))])
    files = {"stock.yaml": service(nodes), "service.yaml": service(wanted)}
    return Service(files, optimal(instances=160), ("--inventory", "stock.yaml"))


def failed_host(templates):
    random = Random(4)
    nodes = {"host": node("Machine", cpus=32, price=10.0)}
    nodes |= {
        f"app{index}": node("App", 2000 // templates, needs=[host(cpus=random.randint(1, 6))])
        for index in range(templates)
    }
    policies = [policy("Scale", ["host"]), policy("Cost", ["host"], property="price")]
    policies += [policy("Separate", [f"app{index}"]) for index in range(0, templates, 4)]
    return Service({"service.yaml": service(nodes, policies)}, optimal(moves=0), _HOST_FAILS)


def failed_host_with_little_room(templates):
    """What was on the host fits nowhere, so healthy instances must make way."""
    random = Random(templates)
    sizes = [random.choice([3, 5, 6, 9, 11]) for _ in range(templates)]
    nodes = {"host": node("Machine", int(sum(sizes) * 2000 / templates / 32 * 1.04), cpus=32)}
    nodes |= {
        f"app{index}": node("App", 2000 // templates, needs=[host(cpus=size)]) for index, size in enumerate(sizes)
    }
    return Service({"service.yaml": service(nodes)}, optimal(), _HOST_FAILS)


def failed_virtual_machine():
    """As above, with a rule that reaches through the virtual machines to their hosts."""
    random = Random(40)
    sizes = [random.choice([3, 5, 6, 9, 11]) for _ in range(40)]
    nodes = {"metal": node("Machine", 110, cpus=128)}
    nodes["host"] = node("Vm", int(sum(sizes) * 50 / 32 * 1.04), cpus=32, needs=[host("metal", 32)])
    nodes |= {f"app{index}": node("App", 50, needs=[host("host", size)]) for index, size in enumerate(sizes)}
    return Service({"service.yaml": service(nodes, [policy("Separate", ["app0"])])}, moves_at_most(10), _HOST_FAILS)


def few_virtual_machines():
    """Their number is open, up to a maximum that leaves 4% of room."""
    random = Random(40)
    sizes = [random.choice([3, 5, 6, 9, 11]) for _ in range(40)]
    most = int(sum(sizes) * 50 / 32 * 1.04)
    nodes = {"metal": node("Machine", 110, cpus=128), "host": node("Vm", cpus=32, needs=[host("metal", 32)])}
    nodes |= {f"app{index}": node("App", 50, needs=[host("host", size)]) for index, size in enumerate(sizes)}
    policies = [policy("Scale", ["host"], max=most), policy("Separate", ["app0"]), policy("Separate", ["app3"])]
    return Service({"service.yaml": service(nodes, policies)}, lambda _, counts: 0 < counts["host"] <= most)


def failed_hosts_with_scattered_room():
    """Two to four instances fill a host, and no host has room for the smallest."""
    random = Random(2000)
    sizes = [random.choice(range(200, 500)) for _ in range(2000)]
    nodes = {"host": node("Machine", int(sum(sizes) / 1000 * 1.05), cpus=1000)}
    nodes |= {f"app{index}": node("App", needs=[host(cpus=size)]) for index, size in enumerate(sizes)}
    failures = (word for index in range(0, 400, 80) for word in ("--exclude", f"host_{index}"))
    return Service({"service.yaml": service(nodes)}, moves_at_most(100), ("--previous", "previous.json", *failures))


def layered():
    random = Random(5)
    nodes = {zone: node("Machine", 100, cpus=64, zone=zone) for zone in "abc"} | {
        "vm": node("Vm", 900, cpus=16, needs=[host(cpus=16)])
    }
    nodes |= {f"app{index}": node("App", 3, needs=[host("vm", random.randint(1, 4))]) for index in range(1000)}
    policies = [
        policy("Separate", [f"app{index}"], **({"property": "zone"} if index % 2 else {})) for index in range(1000)
    ]
    return Service({"service.yaml": service(nodes, policies)}, optimal(instances=4200))


def ranked():
    nodes = {name: node("Machine", 100, cpus=8) for name in ("gold", "silver", "bronze")}
    nodes |= {f"app{index}": node("App", 20, needs=[host(cpus=1)]) for index in range(100)}
    policies = [policy("Prefer", list(nodes)[3:], nodes={"gold": 1, "silver": 2})]
    return Service({"service.yaml": service(nodes, policies)}, optimal(preference=800 + 2 * 400))


def colocated():
    nodes = {"host": node("Machine", cpus=16, price=1.0)}
    nodes |= {f"app{index}": node("App", needs=[host(cpus=(1, 3, 5, 7)[index % 4])]) for index in range(2000)}
    policies = [policy("Scale", ["host"]), policy("Cost", ["host"], property="price")]
    policies += [policy("Colocate", [f"app{index}", f"app{index + 1}"]) for index in range(0, 2000, 2)]
    return Service({"service.yaml": service(nodes, policies)}, optimal(cost=500))


def same_segment():
    same = {
        "$equal": [
            {"$get_property": ["SELF", "TARGET", "zone"]},
            {"$get_property": ["SELF", "SOURCE", "RELATIONSHIP", "uses", "TARGET", "zone"]},
        ]
    }
    nodes = {f"net{index}": node("Network", zone=f"z{index}") for index in range(20)} | {
        f"host{index}": node("Machine", cpus=8, zone=f"z{index % 16}") for index in range(300)
    }
    nodes["guest"] = node("App", 2000, needs=[{"uses": "Network"}, host(cpus=1, node_filter=same)])
    return Service({"service.yaml": service(nodes)}, optimal(instances=2320))


def long_chain():
    nodes = {"vm0": node("Machine")} | {
        f"vm{index}": node("Vm", needs=[host(f"vm{index - 1}")]) for index in range(1, 5000)
    }
    nodes["app"] = node("App", 2, needs=[host("vm4999")])
    return Service(
        {"service.yaml": service(nodes, [policy("Separate", ["app"], strict=False)])}, optimal(broken_rules=1)
    )


PROBLEMS = [
    PlanningProblem("tiered service on 56 hosts in 4 flavours, proven cheapest", 3, tiered),
    PlanningProblem("41 separated instances, a host template with count 40", 1, partial(crowded, templates=False)),
    PlanningProblem("41 separated instances, 40 host templates", 1, partial(crowded, templates=True)),
    PlanningProblem("100,000 instances with nothing to choose", 10, no_choice),
    PlanningProblem("100,000 instances in matched pairs", 10, matched_pairs),
    PlanningProblem("10,000 applications that can each run on 5,000 hosts", 5, anywhere),
    PlanningProblem("10,000 applications that each have a filter of their own over 5,000 hosts", 5, own_filters),
    PlanningProblem("200 instances hosted on a priced inventory of 5,000", 5, hosted_on_inventory),
    PlanningProblem("200 instances, half selected by price from an inventory of 5,000", 5, selected_from_inventory),
    PlanningProblem(
        "200 instances that allocate on nodes selected from an inventory of 5,000", 5, allocated_on_selected
    ),
    PlanningProblem("replanning 2,000 instances of 40 templates after a host fails", 5, partial(failed_host, 40)),
    PlanningProblem("replanning 2,000 instances of 1,000 templates after a host fails", 5, partial(failed_host, 1000)),
    PlanningProblem(
        "replanning 2,000 instances on hosts that are 96% full", 5, partial(failed_host_with_little_room, 40)
    ),
    PlanningProblem(
        "replanning 2,000 instances, separated across two layers, after a virtual machine fails",
        5,
        failed_virtual_machine,
    ),
    PlanningProblem(
        "replanning 2,000 instances of 300 sizes, 95% full, after five hosts fail", 5, failed_hosts_with_scattered_room
    ),
    PlanningProblem("3,000 separated instances on 900 virtual machines on 300 hosts", 5, layered),
    PlanningProblem(
        "2,000 instances, separated across two layers, on virtual machines with a tight maximum",
        5,
        few_virtual_machines,
    ),
    PlanningProblem("2,000 instances that overflow two ranks of hosts", 5, ranked),
    PlanningProblem("2,000 instances colocated in pairs on priced hosts", 5, colocated),
    PlanningProblem("2,000 guests whose host must be on their network's segment", 5, same_segment),
    PlanningProblem("a hosting chain of 5,000 links", 5, long_chain),
]
