"""The cards of the Chosen view: where each instance is, what it uses, and what uses it. No stored attribute is shown."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from tosca_potentials.export.json_text import Record, without_empty
from tosca_potentials.export.page.content import (
    ListItem,
    PanelSection,
    PhrasePart,
    faint,
    instance_link,
    list_item,
    list_section,
    table_section,
    template_link,
)
from tosca_potentials.export.page.credentials import CredentialFilter
from tosca_potentials.export.page.plan_usage import PlanUsage, allocation_text, cost_text
from tosca_potentials.export.page.template_details import TemplateDetails
from tosca_potentials.export.page.value_rows import value_rows
from tosca_potentials.export.pictures.graph_ports import SELECTION_PORT
from tosca_potentials.export.pictures.model import Picture
from tosca_potentials.export.plan_view import PlanView
from tosca_potentials.export.wording import number_of, short_type_names
from tosca_potentials.topology.plans import Instance, Plan, Relationship


def instance_cards(
    view: PlanView, picture: Picture, usage: PlanUsage, details: TemplateDetails, credentials: CredentialFilter
) -> list[Record]:
    """Returns a card for each instance, in the order of the plan. Its `nodes` are its template and those around that."""
    box_of = {name: box.id for box in picture.all_boxes() for name in box.members}
    stage_of = {name: number for number, stage in enumerate(view.plan.stages, 1) for name in stage}
    questions = _questions_by_instance(view.plan)
    cards = []
    for name, instance in view.plan.instances.items():
        card: Record = {"name": name, "box": box_of[name], "nodes": view.nodes.templates_outwards(name)}
        if node := view.nodes.node_of(name):
            card["template"] = details.index_of(node)
        remarks = view.remarks([name])
        if name in stage_of:
            remarks.append(f"stage {stage_of[name]}")
        card |= without_empty(
            type=view.type_of(name),
            remarks=remarks,
            origin=_origin(view, instance),
            sections=list(_sections(view, instance, usage, credentials)),
            questions=questions.get(name),
        )
        cards.append(card)
    return cards


def load_items(view: PlanView, name: str) -> Iterator[ListItem]:
    """Yields a bar for each capacity of an instance."""
    for gauge in view.gauges([name]):
        yield {"text": [f"{gauge.name}: {gauge.text}"], "share": gauge.share}


def _origin(view: PlanView, instance: Instance) -> list[PhrasePart]:
    origin = ["An instance of ", template_link(instance.template)]
    if outer := view.nodes.outer_instance(instance.name):
        origin += [", and a part of ", instance_link(outer.name)]
    return origin


def _sections(
    view: PlanView, instance: Instance, usage: PlanUsage, credentials: CredentialFilter
) -> Iterator[PanelSection]:
    name = instance.name
    if name in usage.costs:
        yield from list_section("Cost", [list_item(cost_text(usage.costs[name]))])
    yield from list_section("Load", load_items(view, name))
    yield from list_section("Used by", usage.users.get(name, ()))
    hosted = view.containment.hosted_by
    parts = [child for child in view.containment.children.get(name, ()) if child not in hosted]
    items = [list_item(instance_link(part), faint(f" {view.type_of(part)}")) for part in parts]
    yield from list_section("Parts" if instance.substitution else "Selected by", items)
    own_values = value_rows(instance.properties, credentials)
    for capability, values in instance.capabilities.items():
        own_values += value_rows(values.get("properties", {}), credentials, f"{capability}.")
    yield from table_section("Properties of this instance", own_values)


def _questions_by_instance(plan: Plan) -> dict[str, list[Record]]:
    """Returns what was chosen for each requirement and selection, also where that is nothing."""
    made: dict[tuple[str, str], list[Relationship]] = {}
    for relationship in plan.relationships:
        made.setdefault((relationship.source, relationship.requirement), []).append(relationship)
    left_open = dict.fromkeys(plan.open)
    unmade = {(entry.instance, entry.requirement): entry.count for entry in plan.unmade}
    questions: dict[str, list[Record]] = {}
    for key in dict.fromkeys([*made, *left_open, *unmade]):
        source, requirement = key
        question = _question(requirement, made.get(key, ()), unmade.get(key, 0))
        if key in left_open:
            question["state"] = "open"
        questions.setdefault(source, []).append(question)
    for name, instance in plan.instances.items():
        if instance.selected:
            questions.setdefault(name, []).append({"name": SELECTION_PORT, "chosen": [(instance.selected, "")]})
    return questions


def _question(requirement: str, relationships: Sequence[Relationship], unmade: int) -> Record:
    remarks = short_type_names(relationship.type for relationship in relationships)
    if unmade:
        remarks.append(f"{number_of(unmade, 'optional relationship')} left out")
    chosen = [(relationship.target, _target_suffix(relationship)) for relationship in relationships]
    return {"name": requirement, "chosen": chosen, **without_empty(remarks=remarks)}


def _target_suffix(relationship: Relationship) -> str:
    suffix = f".{relationship.capability}" if relationship.capability else ""
    if relationship.conditional:
        suffix += " (conditional)"
    return suffix + allocation_text(relationship.allocation)
