"""Finds the templates that no best solution needs, because others are as good in every way and there are enough of them."""

from __future__ import annotations

from collections.abc import Hashable, Mapping

from tosca_potentials.solver.elements import Port, PortList, Template, Tier
from tosca_potentials.solver.objective import Amount
from tosca_potentials.solver.solution import Solution

_MOST_MASKS = 64
"""The templates of a list that is used with more masks than this are not compared."""
_MOST_RIVALS = 200

_Sizes = Mapping[Hashable, Amount]


def dominated_templates(solution: Solution, most_useful: Mapping[Template, int | None]) -> set[Template]:
    """Returns variable templates with no needs, for which cheaper and larger ones can always stand in."""
    state, network = solution.state, solution.state.network
    ports, traits = _ports_and_traits(solution)
    classes: dict[Hashable, list[Template]] = {}
    for template, own_traits in traits.items():
        is_plain = not (template in state.distinct or template in state.needs_of or template.known)
        if is_plain and not network.least[template]:
            labels = tuple(scheme.label_of(template) for scheme in solution.domains)
            classes.setdefault((tuple(own_traits), labels), []).append(template)
    links = _most_links(solution, most_useful)
    dominated: set[Template] = set()
    for templates in classes.values():
        stock = [network.most[template] for template in templates]
        if len(templates) == 1 or (None not in stock and (links is None or sum(filter(None, stock)) <= links)):
            continue
        kept: list[tuple[_Sizes, int | None]] = []
        sizes = {template: _sizes(solution, ports[template]) for template in templates}
        for template in sorted(templates, key=lambda other: (other.price, -sum(sizes[other].values()))):
            rivals = [most for other, most in kept[-_MOST_RIVALS:] if _is_as_large(other, sizes[template])]
            state.effort += 5 + min(len(kept), _MOST_RIVALS)
            if None in rivals or (links is not None and sum(filter(None, rivals)) >= links):
                dominated.add(template)
            else:
                kept.append((sizes[template], network.most[template]))
    return dominated


def _ports_and_traits(solution: Solution) -> tuple[dict[Template, set[Port]], dict[Template, list[Hashable]]]:
    """Returns the ports of each variable template, and the tiers that it is in."""
    network = solution.state.network
    tiers: dict[PortList, dict[Tier, None]] = {}
    for targets in dict.fromkeys(demand.targets for need in solution.state.needs for demand in need.demands):
        for tier in targets.tiers:
            tiers.setdefault(tier.port_list, {})[tier] = None
    ports: dict[Template, set[Port]] = {}
    traits: dict[Template, list[Hashable]] = {}
    for port_list, users in tiers.items():
        masked = [tier for tier in users if tier.mask is not None]
        for template in network.variable_in(port_list):
            for position in port_list.positions[template]:
                port = port_list.ports[position]
                bits = template if len(masked) > _MOST_MASKS else tuple(tier.has(position) for tier in masked)
                ports.setdefault(template, set()).add(port)
                traits.setdefault(template, []).append((port_list, port.name, bits))
    return ports, traits


def _most_links(solution: Solution, most_useful: Mapping[Template, int | None]) -> int | None:
    """Returns the most links that a solution can have, and so the most instances that they can use."""
    links = 0
    for need in solution.state.needs:
        sources = most_useful.get(need.source, solution.state.count(need.source))
        if sources is None:
            return None
        links += sources * max(demand.count for demand in need.demands)
    return links


def _sizes(solution: Solution, ports: set[Port]) -> _Sizes:
    readers = solution.state.size_readers
    return {(port.name, name): size for port in ports for read in readers for name, size in read(port).items()}


def _is_as_large(first: _Sizes, second: _Sizes) -> bool:
    return all(name in second and size >= second[name] for name, size in first.items())
