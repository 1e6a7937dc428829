"""Replanning where counts and sizes change, so that new instances compete with those that may stay."""

import pytest

import tosca_potentials as tp
from tests.planning.services import TYPES, graph_of, service

HEAD = 'tosca_definitions_version: tosca_2_0\nimports: [types.yaml, {profile: "potentials:1.0", namespace: p}]\n'


@pytest.fixture(autouse=True)
def without_a_clock(monkeypatch):
    """Only counted work ends a search, so that a busy machine gives the same plans."""
    monkeypatch.setattr("tosca_potentials.solver.work.monotonic", lambda: 0)


def machine(cpus, more=""):
    return f"{{type: Machine, capabilities: {{host: {{properties: {{cpus: {cpus}}}}}}}{more}}}"


def app(cpus, count=1, host="Machine", uses=""):
    return (
        f"{{type: Node, count: {count}, requirements: [host: {{node: {host}, allocation: {{cpus: {cpus}}}}}, {uses}]}}"
    )


def offer(name, node_type, capability, inner, policies=""):
    mappings = (
        f"  substitution_mappings: {{node_type: {node_type}, capabilities: {{{capability}: [inner, {capability}]}}}}\n"
    )
    return service(f"inner: {inner}", policies).replace(TYPES, HEAD) + mappings, name


@pytest.fixture
def load(tmp_path):
    """Loads a service with offers and an inventory, which all share one file of types."""
    (tmp_path / "types.yaml").write_text(TYPES + "  Database: {derived_from: Node}\n  Pool: {derived_from: Machine}\n")

    def text(content, name):
        return tp.Text(content.replace(TYPES, HEAD), str(tmp_path / name))

    def load(nodes, offers, inventory=None):
        inventories = [text(inventory, "inventory.yaml")] if inventory else []
        return tp.load(
            text(service(nodes), "service.yaml"), catalog=[text(*of) for of in offers], inventory=inventories
        )

    return load


def moves(before, after):
    previous = tp.plan(before, time_limit=1)
    return tp.plan(after, previous=previous, time_limit=1).objective["moves"]


def test_new_instances_leave_the_agents_their_room():
    def design(count):
        nodes = f"m: {machine(16)}\nagent: {{type: Node, requirements: [host: {{allocation: {{cpus: 1}}}}]}}\n"
        rules = "- s: {type: p:Scale, targets: [m, agent]}\n- b: {type: p:Beside, targets: [m], properties: {others: [agent]}}"
        return graph_of(nodes + f"big: {app(5, 300)}\n" + "\n".join(f"small{n}: {app(1)}" for n in range(count)), rules)

    assert moves(design(0), design(100)) == 0


def test_new_instances_leave_room_for_what_remains_of_a_tier_that_is_scaled_in():
    def design(count):
        room = "{feature: {properties: {target-count: 10}}}"
        back = f"{{type: Node, capabilities: {room}, requirements: [host: {{allocation: {{cpus: 3}}}}]}}"
        front = app(1, count, uses="uses: {node: back, count: 2, allocation: {target-count: 1}}")
        nodes = f"m: {machine(16)}\nback: {back}\nfront: {front}\nbatch: {app(2, 250 - count)}"
        return graph_of(nodes, "- s: {type: p:Scale, targets: [m, back]}")

    assert moves(design(200), design(120)) == 0


@pytest.mark.parametrize("databases", [60, 40])
def test_substituted_instances_keep_an_offer_that_is_not_the_first(load, databases):
    price = "- c: {type: p:Cost, targets: [inner], properties: {per_instance: 5}}"
    offers = [
        offer("dear.yaml", "Database", "feature", app(3, 2), price),
        offer("cheap.yaml", "Database", "feature", app(4, 2)),
    ]
    inventory = service(f"m: {machine(20, ', count: 60')}")

    def design(databases, clients):
        database = f"{{type: Database, count: {databases}, directives: [substitute]}}"
        return load(f"db: {database}\nclient: {app(3, clients, uses='uses: db')}", offers, inventory)

    assert moves(design(60, 60), design(databases, 150)) == 0


def test_moving_a_neighbour_that_has_guests_can_beat_moving_those_that_grew():
    def design(cpus):
        vm = machine(8, ", requirements: [host: {node: m, allocation: {cpus: 8}}]")
        nodes = f"m: {machine(16, f', count: {cpus}')}\nvm: {vm}\nguest: {app(1, host='vm')}\nweb: {app(cpus, 8, 'm')}"
        return graph_of(nodes, "- c: {type: p:Separate, targets: [guest, web], properties: {max_per_domain: 20}}")

    assert moves(design(1), design(2)) == 1


def test_a_larger_offer_can_beat_moving_those_that_grew(load):
    price = "- c: {type: p:Cost, targets: [inner], properties: {per_instance: 5}}"
    offers = [offer("small.yaml", "Pool", "host", machine(8)), offer("large.yaml", "Pool", "host", machine(16), price)]
    pool = "{type: Pool, directives: [substitute], capabilities: {host: {properties: {cpus: 99}}}}"

    def design(cpus, spare):
        return load(f"pool: {pool}\nspare: {machine(spare)}\nweb: {app(cpus, 8)}", offers)

    assert moves(design(1, 0), design(2, 16)) == 1
