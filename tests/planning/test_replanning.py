"""Replanning on hosts that are nearly full, where healthy instances have to move."""

import json
import random
from collections import Counter
from itertools import product

import pytest

import tosca_potentials as tp
from tests.planning.services import graph_of


def replan(hosts, capacity, sizes, homes, apart=(), strict=True, racks=(), kind="Separate"):
    """An application of each size was on the host of that index, or is new. One more host has failed.

    With `racks`, each host stood in the rack of that index.
    """
    room = f"capabilities: {{host: {{properties: {{cpus: {capacity}}}}}}}"
    nodes = [
        f"rack: {{type: Machine, count: {len(set(racks))}}}",
        f"box: {{type: Machine, count: {hosts + 1}, {room}, requirements: [{'host: rack' if racks else ''}]}}",
        *(
            f"app{n}: {{type: Node, requirements: [host: {{node: box, allocation: {{cpus: {cpus}}}}}]}}"
            for n, cpus in enumerate(sizes)
        ),
    ]
    rule = f"type: p:{kind}, properties: {{strict: {json.dumps(strict)}}}"
    policies = [f"- apart{n}: {{{rule}, targets: {[f'app{m}' for m in each]}}}" for n, each in enumerate(apart)]
    names = [*(f"box_{n}" for n in range(hosts + 1)), *(f"app{n}_0" for n in range(len(homes)))]
    names += [f"rack_{n}" for n in sorted(set(racks))]
    ties = [(f"app{n}_0", f"box_{home}") for n, home in enumerate(homes)]
    ties += [(f"box_{n}", f"rack_{rack}") for n, rack in enumerate(racks)]
    previous = {
        "instances": {name: {"template": name.partition("_")[0]} for name in names},
        "relationships": [{"source": source, "requirement": "host", "target": target} for source, target in ties],
    }
    graph = graph_of("\n".join(nodes), "\n".join(policies))
    return tp.plan(graph, previous=tp.Text(json.dumps(previous)), exclude=f"box_{hosts}")


def fewest_moves(hosts, capacity, sizes, homes, apart):
    def holds(places):
        loads = [sum(size for size, at in zip(sizes, places, strict=True) if at == host) for host in range(hosts)]
        return max(loads) <= capacity and all(len({places[n] for n in each}) == len(each) for each in apart)

    valid = filter(holds, product(range(hosts), repeat=len(sizes)))
    moves = (sum(home not in (hosts, at) for home, at in zip(homes, places, strict=False)) for places in valid)
    return min(moves, default=None)


def test_the_fewest_moves_equal_brute_force():
    outcomes = Counter()
    for seed in range(30):
        chance = random.Random(seed)
        sizes = [chance.randint(1, chance.choice([9, 400])) for _ in range(7)]
        capacity = max(*sizes, int(sum(sizes) / 3 * chance.uniform(1, 1.3)))
        homes = [chance.randrange(4) for _ in range(chance.randint(6, 7))]
        apart = [chance.sample(range(7), chance.randint(2, 3)) for _ in range(chance.randint(0, 2))]
        plan, best = replan(3, capacity, sizes, homes, apart), fewest_moves(3, capacity, sizes, homes, apart)
        assert (plan.status, plan.objective.get("moves")) == ("infeasible" if best is None else "optimal", best), seed
        outcomes[best] += 1
    assert all(outcomes[each] for each in (None, 1, 2)), outcomes


@pytest.mark.parametrize("lost", [1, 2])
def test_room_is_made_among_many_hosts_with_a_proof(lost):
    """Each host has 2 free, so every instance of 4 from the failed host pushes out one of 2."""
    homes = [host for host in range(150) for _ in range(3)] + [150] * lost
    plan = replan(150, 10, [4, 2, 2] * 150 + [4] * lost, homes)
    assert (plan.status, plan.objective["moves"], len(plan.changes.moved)) == ("optimal", lost, 2 * lost)


def test_a_new_rule_moves_only_those_that_break_it():
    homes = [host for host in range(150) for _ in range(2)]
    plan = replan(150, 10, [3] * 300, homes, apart=[range(40)])
    assert (plan.status, plan.objective["moves"]) == ("optimal", 20)


def test_a_soft_rule_does_not_keep_room_from_being_made():
    homes = [host for host in range(150) for _ in range(3)] + [150]
    plan = replan(150, 10, [4, 2, 2] * 150 + [4], homes, apart=[range(0, 450, 3)], strict=False)
    assert (plan.status, plan.objective["moves"], plan.objective["broken_rules"]) == ("optimal", 1, 0)


@pytest.mark.parametrize(("kind", "members"), [("Separate", range(0, 450, 9)), ("Colocate", [0, 3, 450])])
def test_room_is_made_under_a_rule_that_reaches_through_the_hosts(kind, members):
    homes = [host for host in range(150) for _ in range(3)] + [150]
    racks = [host // 3 for host in range(151)]
    plan = replan(150, 10, [4, 2, 2] * 150 + [4], homes, apart=[members], racks=racks, kind=kind)
    assert (plan.status, plan.objective["moves"]) == ("optimal", 1)


def test_moving_a_host_can_beat_moving_what_is_on_it():
    plan = replan(3, 10, [1] * 4, [0, 0, 1, 1], apart=[[0, 2], [1, 3]], racks=[0, 0, 1, 1])
    assert (plan.status, plan.objective["moves"]) == ("optimal", 1)


@pytest.mark.parametrize("seed", range(2))
def test_scattered_room_is_gathered_with_few_moves(seed):
    """The hosts were filled largest first, so the room is beside large instances, in gaps that fit nothing."""
    chance = random.Random(seed)
    sizes, homes, rooms = sorted((chance.randrange(200, 500) for _ in range(300)), reverse=True), [], [1000] * 300
    for size in sizes:
        homes.append(next(host for host, room in enumerate(rooms) if room >= size))
        rooms[homes[-1]] -= size
    first, second = (replan(max(homes), 1000, sizes, homes) for _ in range(2))
    assert 0 < first.objective["moves"] <= 7
    assert first.relationships == second.relationships
