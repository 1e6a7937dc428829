"""A plan as a JSON document. schemas/plan.schema.json describes it, and planning/plan_reader.py reads it back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tosca_potentials.topology.plan_reader import FORMAT, VERSION
from tosca_potentials.topology.plans import Instance, Load, Plan, Relationship
from tosca_potentials.values.data import Value, to_plain


def plan_document(plan: Plan) -> dict[str, Any]:
    """What a topology from elsewhere does not say, such as its status, stays unsaid."""
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    if plan.status is not None:
        document |= {"status": plan.status, "objective": dict(plan.objective)}
    document |= _stated(bounds=dict(plan.bounds), cut_short=plan.cut_short)
    document |= {
        "on_demand": plan.on_demand,
        "excluded": list(plan.excluded),
        "counts": dict(plan.counts),
        "instances": {name: _instance(each) for name, each in plan.instances.items()},
        "relationships": [_relationship(each) for each in plan.relationships],
        "stages": [list(stage) for stage in plan.stages],
        "loads": [_load(each) for each in plan.loads],
        "open": [{"instance": instance, "requirement": requirement} for instance, requirement in plan.open],
        "needs": [{"policy": policy, "need": need} for policy, need in plan.needs],
        "not_enforced": list(plan.not_enforced),
        "conflict": [each._asdict() for each in plan.conflict],
    }
    if plan.conflict:
        document["conflict_is_minimal"] = plan.conflict_is_minimal
    if plan.changes is not None:
        created, removed, moved = plan.changes
        document["changes"] = {
            "created": list(created),
            "removed": list(removed),
            "moved": [each._asdict() for each in moved],
        }
    return document


def _stated(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}


def _values(values: Mapping[str, Value]) -> dict[str, Any]:
    return {name: to_plain(value) for name, value in values.items()} if values else {}


def _instance(instance: Instance) -> dict[str, Any]:
    record = {"template": instance.template, "index": instance.index, "attributes": _values(instance.attributes)}
    if any(instance[4:]):
        record |= _stated(
            properties=_values(instance.properties),
            capabilities={
                name: {section: _values(values) for section, values in sections.items()}
                for name, sections in instance.capabilities.items()
            },
            existing=instance.existing,
            selected=instance.selected,
            substitution=instance.substitution,
            abstract=instance.abstract,
        )
    return record


def _relationship(relationship: Relationship) -> dict[str, Any]:
    record: dict[str, Any] = {
        "source": relationship.source,
        "requirement": relationship.requirement,
        "target": relationship.target,
        "capability": relationship.capability,
        "type": relationship.type,
    }
    if relationship.assignment is not None:
        record["assignment"] = relationship.assignment
    if any(relationship[6:]):
        record |= _stated(
            implicit=relationship.implicit,
            conditional=relationship.conditional,
            allocation=_values(relationship.allocation),
            properties=_values(relationship.properties),
            attributes=_values(relationship.attributes),
        )
    return record


def _load(load: Load) -> dict[str, Any]:
    return load._asdict() | {"used": to_plain(load.used), "total": to_plain(load.total)}
