"""Makes one plan of the plans of all levels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from attrs import evolve

from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.planning.substitution.assembly import Assembly
from tosca_potentials.planning.substitution.dealing import Dealer
from tosca_potentials.planning.substitution.proof import proof_of
from tosca_potentials.topology.changes import changes
from tosca_potentials.topology.plans import Instance, Plan, Relationship
from tosca_potentials.topology.stages import stages


def merged(assembly: Assembly, previous: Plan | None, excluded: tuple[str, ...]) -> Plan:
    topology, parts = assembly.topology, assembly.parts
    plans = [part.plan for part in parts.values()]
    instances = {each.name: each for each in _instances(assembly)}
    inwards = Dealer(topology, previous)
    relationships = tuple(inwards.followed(link) for level in parts for link in level.links)
    # A substituted instance is there once all that is inside it is.
    wholes = [
        Relationship(level.owner.name, "", each.name, "")
        for level in parts
        if level.owner
        for each in level.all_nodes()
    ]
    counts: Counter[str] = Counter()
    objective: Counter[str] = Counter()
    proof = proof_of(assembly)
    is_optimal = proof.is_optimal and not inwards.displaced
    for level, part in parts.items():
        counts.update({level.template_prefix + name: count for name, count in part.plan.counts.items()})
        objective.update(part.plan.objective)
    objective["moves"] += len(inwards.displaced)
    unfilled = ((level.prefix + name, each) for level, part in parts.items() for name, each in part.plan.open)
    whole = evolve(
        plans[0],
        instances=instances,
        relationships=relationships,
        status="optimal" if is_optimal else "feasible",
        bounds={} if is_optimal else proof.bounds,
        objective=dict(objective),
        cut_short=any(plan.cut_short for plan in plans),
        stages=stages(instances, (*relationships, *wholes)).stages,
        counts=dict(counts),
        open=tuple((name, each) for name, each in unfilled if each not in topology.nodes[name].links),
        needs=tuple((level.prefix + name, need) for level, part in parts.items() for name, need in part.plan.needs),
        not_enforced=tuple(
            dict.fromkeys(
                level.template_prefix + name for level, part in parts.items() for name in part.plan.not_enforced
            )
        ),
        excluded=excluded,
        diagnostics=tuple(dict.fromkeys(each for plan in plans for each in plan.diagnostics))
        + diagnose(assembly.chooser.findings),
    )
    return whole if previous is None else evolve(whole, changes=changes(previous, whole))


def _instances(assembly: Assembly) -> Iterator[Instance]:
    """Each is followed by those inside it, and the existing ones come last."""
    outermost = assembly.topology.levels[0]
    waiting = list(outermost.all_nodes())[::-1]
    while waiting:
        node = waiting.pop()
        offer = assembly.parts[node.inner].offer if node.inner else None
        if node.inner and offer:
            yield evolve(node.record, substitution=offer.name)
            waiting += list(node.inner.all_nodes())[::-1]
        else:
            is_due = "substitute" in node.template.directives or node.template in assembly.chooser.unfitted
            yield evolve(node.record, abstract=is_due and node.real is node)
    yield from (each for part in assembly.parts.values() for each in part.plan.instances.values() if each.existing)
