"""Adds up the VMs, CPUs, memory, storage and ports of a plan."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping

from attrs import evolve

from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.conventions import is_for_one_vm
from tosca_potentials.etsi.sol001.stated import Stated
from tosca_potentials.etsi.sol001.vdus import ports_by_vdu, size_of, volume_size, volumes_of
from tosca_potentials.model.evaluation.subjects import NodeAt
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.catalog import substitutes_of
from tosca_potentials.potentials.expansion import expand_offer
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.plans import Instance, Plan, Totals

_UNKNOWN = Totals(None, None, None, None, None)


def totals_of(graph: Graph, plan: Plan) -> Totals | None:
    """None for a plan of a design with no VDUs. With a VNF that stays abstract, the whole is not known."""
    inside: dict[str, list[Instance]] = defaultdict(list)
    for instance in plan.instances.values():
        if not instance.existing:
            inside[_outer_instance(instance, plan)].append(instance)
    abstract = {instance.template for instance in plan.instances.values() if instance.abstract}
    wholes: list[Totals] = []
    by_template: dict[str, list[Totals]] = defaultdict(list)
    for design, prefix, counts in _deployed_designs(graph, "", inside[""], inside):
        of_vdus = _totals_of_vdus(design, counts)
        for vdu, totals in of_vdus.items():
            by_template[prefix + vdu.name].append(totals)
        wholes.append(evolve(_added(of_vdus.values()), storage=_storage_of(design, counts)))
        if any(prefix + part.name in abstract for part in types.parts_of(design.service)):
            wholes.append(_UNKNOWN)
    if not by_template:
        return None
    return evolve(_added(wholes), by_template={name: _added(parts) for name, parts in by_template.items()})


def _outer_instance(instance: Instance, plan: Plan) -> str:
    """The name of the instance that it is inside, or "" for one of the service itself."""
    name = instance.name
    while name := name.rpartition("/")[0]:
        if name in plan.instances and plan.instances[name].substitution is not None:
            break
    return name


def _deployed_designs(
    graph: Graph, prefix: str, instances: Iterable[Instance], inside: Mapping[str, list[Instance]]
) -> Iterator[tuple[Graph, str, Counter[NodeTemplate]]]:
    """The service and each substitution in it, with what the names of its templates start with, and their counts."""
    counts: Counter[NodeTemplate] = Counter()
    substituted = []
    evaluator = graph.analysis.matcher.new_evaluator()
    for instance in instances:
        template = graph.service.nodes[instance.template.removeprefix(prefix)]
        counts[template] += 1
        if instance.substitution is not None:
            offers = (substitute.offer for substitute in substitutes_of(graph.analysis, template, graph.offers))
            offer = next(offer for offer in offers if offer.name == instance.substitution)
            substituted.append(
                (instance, expand_offer(graph, offer, evaluator, NodeAt(template, instance.index)).graph)
            )
    yield graph, prefix, counts
    for instance, inner in substituted:
        yield from _deployed_designs(inner, f"{instance.template}/", inside.get(instance.name, ()), inside)


def _totals_of_vdus(design: Graph, counts: Mapping[NodeTemplate, int]) -> dict[NodeTemplate, Totals]:
    evaluator = design.analysis.matcher.new_evaluator()
    totals = {}
    for vdu, ports in ports_by_vdu(design.service).items():
        size, vms = size_of(vdu, evaluator), counts[vdu]
        storage = [_times(vms, disk) for disk in size.local_disks]
        for volume in volumes_of(vdu):
            instances = vms if is_for_one_vm(volume) else min(vms, 1)
            storage.append(_times(instances, volume_size(volume, evaluator)))
        port_count = sum(counts[port] for port in ports)
        totals[vdu] = Totals(vms, _times(vms, size.cpus), _times(vms, size.memory), _sum(storage), port_count)
    return totals


def _storage_of(design: Graph, counts: Mapping[NodeTemplate, int]) -> int | None:
    """Counts a volume that several VDUs share once."""
    service, evaluator = design.service, design.analysis.matcher.new_evaluator()
    sizes = [_times(counts[node], volume_size(node, evaluator)) for node in types.nodes_of_type(service, types.VOLUME)]
    for vdu in types.nodes_of_type(service, types.VDU):
        sizes += [_times(counts[vdu], disk) for disk in size_of(vdu, evaluator).local_disks]
    return _sum(sizes)


def _times(count: int, figure: Stated) -> int | None:
    """A size is in bytes."""
    amount = math.ceil(figure.size.amount) if figure.size is not None else figure.integer
    if count == 0:
        return 0
    return None if amount is None else count * amount


def _sum(figures: Iterable[int | None]) -> int | None:
    total = 0
    for figure in figures:
        if figure is None:
            return None
        total += figure
    return total


def _added(parts: Iterable[Totals]) -> Totals:
    parts = list(parts)
    return Totals(
        _sum(part.vms for part in parts),
        _sum(part.vcpus for part in parts),
        _sum(part.memory for part in parts),
        _sum(part.storage for part in parts),
        _sum(part.ports for part in parts),
    )
