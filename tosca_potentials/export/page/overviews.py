"""What the panel shows while nothing is chosen, and the conflict that stays above it."""

from __future__ import annotations

from collections.abc import Iterator

from tosca_potentials.export import plan_wording
from tosca_potentials.export.graph_view import GraphView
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
from tosca_potentials.export.page.instance_cards import load_items
from tosca_potentials.export.page.plan_usage import PlanUsage, cost_text
from tosca_potentials.export.page.policies import PolicyItems, members_by_policy
from tosca_potentials.export.page.template_cards import question_states
from tosca_potentials.export.plan_tables import differences, ranking, ranking_table, totals_table
from tosca_potentials.export.plan_view import PlanView
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.instance_ids import InstanceId
from tosca_potentials.topology.plans import ConflictEntry, Plan, Unplaced


def graph_overview(view: GraphView, policies: PolicyItems) -> list[PanelSection]:
    unsatisfied = []
    for node in view.requirements:
        names = [name for name, state in question_states(view, node).items() if state == "unsatisfied"]
        if names:
            unsatisfied.append(list_item(template_link(node.name), faint(f" {', '.join(names)}")))
    return [
        *list_section("With unsatisfied requirements", unsatisfied),
        *list_section("Policies", policies.of_graph(view.graph)),
    ]


def plan_overview(view: PlanView, usage: PlanUsage, credentials: CredentialFilter) -> list[PanelSection]:
    """Returns all that the text of a plan has, but for what the picture shows."""
    plan = view.whole_plan
    unplaced = [_unplaced_item(entry, credentials) for entry in plan.unplaced]
    costs = [list_item(instance_link(name), f" {cost_text(cost)}") for name, cost in usage.costs.items()]
    loads = [list_item(instance_link(name), items=load_items(view, name)) for name in view.plan.instances]
    left_open = [list_item(instance_link(name), f" {requirement}") for name, requirement in view.plan.open]
    unmade = [
        list_item(instance_link(entry.instance), f" {entry.requirement}", faint(f" {entry.count:,}"))
        for entry in view.plan.unmade
    ]
    stages = [
        list_item(faint(f"stage {number}"), names=map(instance_link, stage))
        for number, stage in enumerate(view.plan.stages, 1)
        if stage
    ]
    return [
        *list_section("Left out", unplaced),
        *list_section("Broken rules", (list_item(credentials.message(message)) for message in usage.broken_rules)),
        *list_section("Changes", _changes(plan)),
        *list_section("Notes", map(list_item, plan_wording.plan_notes(plan, limit=None))),
        *list_section("Runners-up", _runners_up(plan)),
        *_totals(plan),
        *list_section("Cost", costs),
        *list_section("Load", [item for item in loads if "items" in item]),
        *list_section("Open, for someone else to fill", left_open),
        *list_section("Optional relationships that are left out", unmade),
        *list_section("Stages of deployment", stages),
    ]


def _changes(plan: Plan) -> Iterator[ListItem]:
    changes = plan.changes
    if changes is None or not plan_wording.was_found(plan):
        return
    if not (changes.created or changes.removed or changes.moved):
        yield list_item("none")
    for name in changes.created:
        yield list_item(("good", "create "), instance_link(name))
    for name in changes.removed:
        yield list_item(("alarm", "remove "), name)
    for move in plan_wording.moves_first(changes.moved):
        text: list[PhrasePart] = [("conditional", plan_wording.move_verb(move))]
        for words, name in plan_wording.move_parts(move):
            text += [f" {words} ", instance_link(name)]
        yield list_item(*text, *(faint(f" ({remark})") for remark in plan_wording.move_remarks(plan, move)))


def _runners_up(plan: Plan) -> Iterator[ListItem]:
    if not plan.runners_up:
        return
    (_, *criteria), *rows = ranking_table(plan)
    for (rank, *figures), ranked in zip(rows, ranking(plan).values(), strict=True):
        objective = ", ".join(f"{criterion} {figure}" for criterion, figure in zip(criteria, figures, strict=True))
        remarks = ["this plan"] if ranked is plan else differences(plan, ranked)
        yield list_item(f"{rank}. {objective}", items=[list_item(faint(remark)) for remark in remarks])


def _totals(plan: Plan) -> list[PanelSection]:
    if plan.totals is None:
        return []
    (_, *nouns), *rows = totals_table(plan.totals)
    sizes = [
        (name, ", ".join(f"{noun} {figure}" for noun, figure in zip(nouns, figures, strict=True)))
        for name, *figures in rows
    ]
    return table_section("Size", sizes)


def absences_by_template(plan: Plan, graph: Graph, credentials: CredentialFilter) -> dict[str, Record]:
    """Returns what a plan adds to the card of a template: its instances that are `excluded`, and those that are left out."""
    excluded: dict[str, list[str]] = {}
    for name in plan.excluded:
        excluded.setdefault(_template_of(name, graph), []).append(name)
    unplaced: dict[str, list[ListItem]] = {}
    for entry in plan.unplaced:
        unplaced.setdefault(_template_of(entry.instance, graph), []).append(_unplaced_item(entry, credentials))
    absences = {}
    for template in {*excluded, *unplaced}:
        sections = [
            *list_section("Excluded from the plan", map(list_item, excluded.get(template, ()))),
            *list_section("Left out of the plan", unplaced.get(template, ())),
        ]
        absences[template] = without_empty(excluded=excluded.get(template), sections=sections)
    return absences


def _template_of(instance: str, graph: Graph) -> str:
    """Returns the name of the template of an instance that the plan does not hold."""
    parts = InstanceId.parse(instance)
    if parts is None:
        return instance
    return parts.stem if parts.stem in graph.nodes else parts.template


def _unplaced_item(entry: Unplaced, credentials: CredentialFilter) -> ListItem:
    return list_item(entry.instance, faint(f" {credentials.message(entry.reason)}"))


def conflict_section(
    plan: Plan, templates: dict[ConflictEntry, list[str]], credentials: CredentialFilter
) -> PanelSection:
    """Returns every entry of a conflict, with links to its `templates`."""
    items = []
    for entry in plan.conflict:
        message = credentials.message(entry.message)
        links = map(template_link, templates.get(entry, ()))
        place: PhrasePart = "code", f"{entry.file}:{entry.line}"
        items.append(list_item(f"{entry.kind} '{entry.name}': {message} ", place, names=links))
    return {"title": plan_wording.conflict_heading(plan), "items": items}


def templates_in_conflict(plan: Plan, graph: Graph) -> dict[ConflictEntry, list[str]]:
    """Returns the templates that each entry is about: the targets of its policy, or the one that its name starts with."""
    members = {
        (policy.name, policy.at.source.name): [template.name for template in templates]
        for policy, templates in members_by_policy(graph).items()
    }
    found = {}
    for entry in plan.conflict:
        starts = [entry.name[:end] for end, character in enumerate(f"{entry.name}.") if character in "./"]
        named = [name for name in reversed(starts) if name in graph.nodes]
        is_policy = (entry.name, entry.file) in members and (entry.kind == "policy" or not named)
        found[entry] = members[entry.name, entry.file] if is_policy else named[:1]
    return found
