"""Union-find and the topological order agree with networkx on random graphs."""

import random

import networkx
import pytest

from tosca_potentials.algorithms.topological_order import cycle_through, topological_order
from tosca_potentials.algorithms.union_find import UnionFind


@pytest.mark.parametrize("seed", range(20))
def test_sets_depths_and_cycles(seed):
    chance = random.Random(seed)
    depends_on = {item: chance.choices(range(12), k=chance.choice([0, 1, 1, 2])) for item in range(12)}
    graph = networkx.DiGraph(depends_on)

    sets = UnionFind(depends_on)
    for item, others in depends_on.items():
        sets.union(item, *others)
    assert sets.sets() == sorted(map(sorted, networkx.weakly_connected_components(graph)))

    order, components = topological_order(depends_on), list(networkx.strongly_connected_components(graph))
    assert order.cycles == sorted(sorted(component) for component in components if len(component) > 1)
    for component in components:
        below = [order.depth[other] for item in component for other in depends_on[item] if other not in component]
        assert {order.depth[item] for item in component} == {max(below, default=-1) + 1}
    for component in order.cycles:
        cycle = cycle_through(component, depends_on)
        assert networkx.is_path(graph, [*cycle, cycle[0]])
