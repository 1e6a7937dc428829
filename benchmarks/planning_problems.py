"""Seeded services for the planner's benchmark, each with a test of its answer that is worked out another way."""

import json
from collections import Counter
from collections.abc import Callable
from functools import partial
from random import Random
from typing import NamedTuple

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


class Problem(NamedTuple):
    files: dict[str, str]
    is_right: Callable[[dict, Counter], bool]
    options: tuple[str, ...] = ()


def service(nodes, policies=()):
    lines = ["tosca_definitions_version: tosca_2_0", 'imports: [types.yaml, {profile: "potentials:1.0", namespace: p}]']
    lines += [
        "service_template:",
        "  node_templates:",
        *(f"    {name}: {json.dumps(node)}" for name, node in nodes.items()),
    ]
    lines += ["  policies:"] * bool(policies) + [
        f"    - rule{n}: {json.dumps(each)}" for n, each in enumerate(policies)
    ]
    return "\n".join([*lines, ""])


def node(of_type, count=None, cpus=None, clients=None, needs=(), **properties):
    written = {"type": of_type, "count": count, "properties": properties or None, "requirements": list(needs) or None}
    if cpus or clients:
        name, amounts = ("host", {"cpus": cpus}) if cpus else ("serve", {"clients": clients})
        written["capabilities"] = {name: {"properties": amounts}}
    return {key: value for key, value in written.items() if value is not None}


def host(target="Machine", cpus=None, **more):
    return {"host": {"node": target, **({"allocation": {"cpus": cpus}} if cpus else {}), **more}}


def policy(of_type, targets, **properties):
    return {"type": f"p:{of_type}", "targets": list(targets), "properties": properties}


def at_least(name, amount, *path):
    return {"$greater_or_equal": [{"$get_property": ["SELF", *path, name]}, amount]}


def optimal(**objective):
    return lambda plan, _: (
        plan["status"] == "optimal" and all(plan["objective"][name] == each for name, each in objective.items())
    )


def moves_at_most(number):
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
    return Problem({"service.yaml": service(nodes, policies)}, optimal(cost=14 * 3 + 5 * 4 + 8 * 6, instances=63))


def crowded(templates):
    nodes = {f"host{n}": node("Machine") for n in range(40)} if templates else {"host": node("Machine", 40)}
    nodes["web"] = node("App", 41, needs=[host()])
    files = {"service.yaml": service(nodes, [policy("Separate", ["web"])])}
    return Problem(files, lambda plan, _: plan["status"] == "infeasible" and 0 < len(plan["conflict"]) <= 3)


def no_choice():
    nodes = {"machine": node("Machine"), "db": node("App", needs=[host("machine")])}
    nodes |= {f"app{n}": node("App", 1000, needs=[host("machine"), {"uses": "db"}]) for n in range(100)}
    return Problem({"service.yaml": service(nodes)}, optimal(instances=100_002))


def matched_pairs():
    nodes = {
        "machine": node("Machine", 50_000),
        "app": node("App", 50_000, needs=[{"host": ["machine", "$node_index"]}]),
    }
    return Problem(
        {"service.yaml": service(nodes)},
        lambda plan, _: all(each["target"][8:] == each["source"][4:] for each in plan["relationships"]),
    )


def anywhere():
    nodes = {f"host{n}": node("Machine") for n in range(5000)} | {
        f"app{n}": node("App", needs=[host()]) for n in range(10_000)
    }
    return Problem(
        {"service.yaml": service(nodes)},
        lambda plan, _: set(Counter(each["target"] for each in plan["relationships"]).values()) == {2},
    )


def own_filters():
    random = Random(6)
    nodes = {f"host{n}": node("Machine", memory=random.randrange(1_000_000)) for n in range(5000)}
    for n in range(10_000):
        nodes[f"app{n}"] = node(
            "App", needs=[host(node_filter=at_least("memory", random.randrange(900_000), "TARGET"))]
        )
    return Problem({"service.yaml": service(nodes)}, optimal(instances=15_000))


def stock(random, count):
    return {
        f"node{n}": node(
            "Machine",
            cpus=random.choice([4, 8, 16, 32]),
            memory=random.choice([8, 16, 32, 64]),
            price=random.randint(100, 900) / 10,
            zone=random.choice("abc"),
        )
        for n in range(count)
    }


def hosted_on_inventory():
    random = Random(1)
    nodes, apps = stock(random, 5000), {}
    for n in range(40):
        wanted = at_least("memory", random.choice([8, 16, 32]), "TARGET")
        apps[f"app{n}"] = node("App", 5, needs=[host(cpus=random.randint(1, 8), node_filter=wanted)])
    files = {"stock.yaml": service(nodes, [policy("Cost", nodes, property="price")])}
    files["service.yaml"] = service(apps, [policy("Separate", [name]) for name in list(apps)[::4]])
    return Problem(
        files,
        lambda plan, _: plan["objective"]["cost"] <= 1.1 * (plan.get("bounds") or plan["objective"])["cost"],
        ("--inventory", "stock.yaml"),
    )


def selected_from_inventory():
    random = Random(2)
    nodes, wanted, cost = stock(random, 5000), {}, 0
    for n in range(20):
        memory = random.choice([8, 16, 32, 64])
        wanted[f"server{n}"] = node("Machine", 5) | {
            "directives": ["select"],
            "node_filter": at_least("memory", memory),
        }
        wanted[f"app{n}"] = node("App", 5, needs=[host(f"server{n}")])
        cost += sum(
            sorted(each["properties"]["price"] for each in nodes.values() if each["properties"]["memory"] >= memory)[:5]
        )
    files = {
        "stock.yaml": service(nodes),
        "service.yaml": service(wanted, [policy("Cost", list(wanted)[::2], property="price")]),
    }
    return Problem(
        files,
        lambda plan, _: plan["status"] == "optimal" and abs(plan["objective"]["cost"] - cost) < 1e-6,
        ("--inventory", "stock.yaml"),
    )


def allocated_on_selected():
    random = Random(3)
    nodes, wanted = stock(random, 5000), {}
    for n in range(20):
        wanted[f"server{n}"] = node("Machine", 2) | {
            "directives": ["select"],
            "node_filter": at_least("memory", random.choice([8, 32])),
        }
        wanted[f"app{n}"] = node("App", 8, needs=[host(f"server{n}", random.randint(1, 6))])
    files = {"stock.yaml": service(nodes), "service.yaml": service(wanted)}
    return Problem(files, optimal(instances=160), ("--inventory", "stock.yaml"))


def failed_host(templates):
    random = Random(4)
    nodes = {"host": node("Machine", cpus=32, price=10.0)}
    nodes |= {
        f"app{n}": node("App", 2000 // templates, needs=[host(cpus=random.randint(1, 6))]) for n in range(templates)
    }
    policies = [policy("Scale", ["host"]), policy("Cost", ["host"], property="price")]
    policies += [policy("Separate", [f"app{n}"]) for n in range(0, templates, 4)]
    return Problem({"service.yaml": service(nodes, policies)}, optimal(moves=0), _HOST_FAILS)


def failed_host_with_little_room(templates):
    """What was on the host fits nowhere, so healthy instances must make way."""
    random = Random(templates)
    sizes = [random.choice([3, 5, 6, 9, 11]) for _ in range(templates)]
    nodes = {"host": node("Machine", int(sum(sizes) * 2000 / templates / 32 * 1.04), cpus=32)}
    nodes |= {f"app{n}": node("App", 2000 // templates, needs=[host(cpus=size)]) for n, size in enumerate(sizes)}
    return Problem({"service.yaml": service(nodes)}, optimal(), _HOST_FAILS)


def failed_virtual_machine():
    """As above, with a rule that reaches through the virtual machines to their hosts."""
    random = Random(40)
    sizes = [random.choice([3, 5, 6, 9, 11]) for _ in range(40)]
    nodes = {"metal": node("Machine", 110, cpus=128)}
    nodes["host"] = node("Vm", int(sum(sizes) * 50 / 32 * 1.04), cpus=32, needs=[host("metal", 32)])
    nodes |= {f"app{n}": node("App", 50, needs=[host("host", size)]) for n, size in enumerate(sizes)}
    return Problem({"service.yaml": service(nodes, [policy("Separate", ["app0"])])}, moves_at_most(10), _HOST_FAILS)


def few_virtual_machines():
    """Their number is open, up to a maximum that leaves 4% of room."""
    random = Random(40)
    sizes = [random.choice([3, 5, 6, 9, 11]) for _ in range(40)]
    most = int(sum(sizes) * 50 / 32 * 1.04)
    nodes = {"metal": node("Machine", 110, cpus=128), "host": node("Vm", cpus=32, needs=[host("metal", 32)])}
    nodes |= {f"app{n}": node("App", 50, needs=[host("host", size)]) for n, size in enumerate(sizes)}
    policies = [policy("Scale", ["host"], max=most), policy("Separate", ["app0"]), policy("Separate", ["app3"])]
    return Problem({"service.yaml": service(nodes, policies)}, lambda _, counts: 0 < counts["host"] <= most)


def failed_hosts_with_scattered_room():
    """Two to four instances fill a host, and no host has room for the smallest."""
    random = Random(2000)
    sizes = [random.choice(range(200, 500)) for _ in range(2000)]
    nodes = {"host": node("Machine", int(sum(sizes) / 1000 * 1.05), cpus=1000)}
    nodes |= {f"app{n}": node("App", needs=[host(cpus=size)]) for n, size in enumerate(sizes)}
    failures = (word for n in range(0, 400, 80) for word in ("--exclude", f"host_{n}"))
    return Problem({"service.yaml": service(nodes)}, moves_at_most(100), ("--previous", "previous.json", *failures))


def layered():
    random = Random(5)
    nodes = {zone: node("Machine", 100, cpus=64, zone=zone) for zone in "abc"} | {
        "vm": node("Vm", 900, cpus=16, needs=[host(cpus=16)])
    }
    nodes |= {f"app{n}": node("App", 3, needs=[host("vm", random.randint(1, 4))]) for n in range(1000)}
    policies = [policy("Separate", [f"app{n}"], **({"property": "zone"} if n % 2 else {})) for n in range(1000)]
    return Problem({"service.yaml": service(nodes, policies)}, optimal(instances=4200))


def ranked():
    nodes = {name: node("Machine", 100, cpus=8) for name in ("gold", "silver", "bronze")}
    nodes |= {f"app{n}": node("App", 20, needs=[host(cpus=1)]) for n in range(100)}
    policies = [policy("Prefer", list(nodes)[3:], nodes={"gold": 1, "silver": 2})]
    return Problem({"service.yaml": service(nodes, policies)}, optimal(preference=800 + 2 * 400))


def colocated():
    nodes = {"host": node("Machine", cpus=16, price=1.0)}
    nodes |= {f"app{n}": node("App", needs=[host(cpus=(1, 3, 5, 7)[n % 4])]) for n in range(2000)}
    policies = [policy("Scale", ["host"]), policy("Cost", ["host"], property="price")]
    policies += [policy("Colocate", [f"app{n}", f"app{n + 1}"]) for n in range(0, 2000, 2)]
    return Problem({"service.yaml": service(nodes, policies)}, optimal(cost=500))


def same_segment():
    same = {
        "$equal": [
            {"$get_property": ["SELF", "TARGET", "zone"]},
            {"$get_property": ["SELF", "SOURCE", "RELATIONSHIP", "uses", "TARGET", "zone"]},
        ]
    }
    nodes = {f"net{n}": node("Network", zone=f"z{n}") for n in range(20)} | {
        f"host{n}": node("Machine", cpus=8, zone=f"z{n % 16}") for n in range(300)
    }
    nodes["guest"] = node("App", 2000, needs=[{"uses": "Network"}, host(cpus=1, node_filter=same)])
    return Problem({"service.yaml": service(nodes)}, optimal(instances=2320))


def long_chain():
    nodes = {"vm0": node("Machine")} | {f"vm{n}": node("Vm", needs=[host(f"vm{n - 1}")]) for n in range(1, 5000)}
    nodes["app"] = node("App", 2, needs=[host("vm4999")])
    return Problem(
        {"service.yaml": service(nodes, [policy("Separate", ["app"], strict=False)])}, optimal(broken_rules=1)
    )


PROBLEMS = [
    ("tiered service on 56 hosts in 4 flavours, proven cheapest", 3, tiered),
    ("41 separated instances, a host template with count 40", 1, partial(crowded, templates=False)),
    ("41 separated instances, 40 host templates", 1, partial(crowded, templates=True)),
    ("100,000 instances with nothing to choose", 10, no_choice),
    ("100,000 instances in matched pairs", 10, matched_pairs),
    ("10,000 applications that can each run on 5,000 hosts", 5, anywhere),
    ("10,000 applications that each have a filter of their own over 5,000 hosts", 5, own_filters),
    ("200 instances hosted on a priced inventory of 5,000", 5, hosted_on_inventory),
    ("200 instances, half selected by price from an inventory of 5,000", 5, selected_from_inventory),
    ("200 instances that allocate on nodes selected from an inventory of 5,000", 5, allocated_on_selected),
    ("replanning 2,000 instances of 40 templates after a host fails", 5, partial(failed_host, 40)),
    ("replanning 2,000 instances of 1,000 templates after a host fails", 5, partial(failed_host, 1000)),
    ("replanning 2,000 instances on hosts that are 96% full", 5, partial(failed_host_with_little_room, 40)),
    (
        "replanning 2,000 instances, separated across two layers, after a virtual machine fails",
        5,
        failed_virtual_machine,
    ),
    ("replanning 2,000 instances of 300 sizes, 95% full, after five hosts fail", 5, failed_hosts_with_scattered_room),
    ("3,000 separated instances on 900 virtual machines on 300 hosts", 5, layered),
    ("2,000 instances, separated across two layers, on virtual machines with a tight maximum", 5, few_virtual_machines),
    ("2,000 instances that overflow two ranks of hosts", 5, ranked),
    ("2,000 instances colocated in pairs on priced hosts", 5, colocated),
    ("2,000 guests whose host must be on their network's segment", 5, same_segment),
    ("a hosting chain of 5,000 links", 5, long_chain),
]
