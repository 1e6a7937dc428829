"""What text, pictures and the page all say of a plan as a whole."""

from __future__ import annotations

from collections.abc import Sequence

from tosca_potentials.export.wording import listed, number_of
from tosca_potentials.policies.rules import Cost
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.potentials.reached_targets import potential_targets
from tosca_potentials.topology.changes import SELECTED
from tosca_potentials.topology.instance_ids import InstanceId, instance_name
from tosca_potentials.topology.plans import ConflictEntry, Move, Plan

_STATUS_MEANINGS = {
    "optimal": "no better plan exists",
    "partial": "not every instance can be placed",
    "infeasible": "no plan exists",
    "unknown": "the search ended with no plan, and no proof that there is none",
}
_MAX_NAMES_WITHOUT_A_RANGE = 3


def status_word(plan: Plan) -> str:
    """Returns the status. A topology from elsewhere has none."""
    return plan.status or "topology"


def status_meaning(plan: Plan) -> str:
    if plan.status is None:
        return "as it was given"
    if plan.status == "feasible":
        rules = "every strict rule holds" if plan.objective.get("broken_rules") else "every rule holds"
        better = "a better plan may exist" if plan.rank == 1 else f"it was picked at rank {plan.rank}"
        return f"{rules}, but {better}"
    meaning = _STATUS_MEANINGS[plan.status]
    if plan.status == "partial":
        meaning += f"; {number_of(len(plan.unplaced), 'instance')} left out"
        if plan.bounds:
            meaning += ", but a better plan may exist"
    return meaning


def status_line(plan: Plan) -> str:
    return f"{status_word(plan)}: {status_meaning(plan)}"


def was_found(plan: Plan) -> bool:
    """Whether the planner ended with a plan, and not with a conflict or nothing."""
    return plan.status is not None and plan.has_topology


def summary(plan: Plan) -> list[str]:
    """Returns the lines that follow the status: the size, the objective, and whether the search was cut short."""
    lines = []
    if deployment := _etsi_deployment(plan):
        lines.append(deployment)
    if plan.instances or was_found(plan):
        instances = number_of(len(plan.instances), "instance")
        if existing := sum(instance.existing for instance in plan.instances.values()):
            instances += f" ({existing:,} existing)"
        lines.append(f"{instances}, {number_of(len(plan.relationships), 'relationship')}")
        criteria = [_criterion(plan, name) for name in shown_criteria(plan, plan.graph)]
        if criteria:
            lines.append(f"objective: {', '.join(criteria)}")
    if plan.cut_short:
        lines.append("the search was cut short, so another run, or a longer --time-limit, may give another answer")
    return lines


def _etsi_deployment(plan: Plan) -> str:
    """Returns "flavour ha, level small, scale workers=2", as far as the plan has these."""
    steps = " ".join(f"{aspect}={level}" for aspect, level in plan.scale.items())
    parts = {"flavour": plan.flavour, "level": plan.level, "scale": steps}
    described = [f"{noun} {text}" for noun, text in parts.items() if text]
    if plan.flavour and not plan.level and not plan.scale:
        described.append("no level, so the profiles give the counts")
    return ", ".join(described)


def shown_criteria(plan: Plan, design: Graph | None) -> list[str]:
    """Returns the criteria that are not 0, and those whose 0 is news: the instances, and the cost if anything has a price."""
    always = ("instances", "cost") if design and has_prices(design) else ("instances",)
    return [name for name, value in plan.objective.items() if value or name in always]


def has_prices(graph: Graph) -> bool:
    """Whether the service, its inventory or one of its offers has a Cost policy."""
    analyses = [*graph.analysis.with_inventory, *(offer.analysis for offer in graph.offers)]
    return any(analysis.rules.of_type(Cost) for analysis in analyses)


def _criterion(plan: Plan, name: str) -> str:
    """Returns one criterion of the objective, with its bound if that is lower. A bound of 0 says nothing."""
    value, bound = plan.objective[name], plan.bounds.get(name)
    text = f"{name.replace('_', ' ')} {value:,.12g}"
    if not bound or not value or bound >= value:
        return text
    return f"{text} (at best {bound:,.12g}, {(value - bound) / abs(value):.1%} less)"


def conflict_heading(plan: Plan) -> str:
    if len(plan.conflict) == 1:
        return "This cannot hold"
    if plan.conflict_is_minimal:
        return "These cannot hold together"
    return "These cannot hold together (time ran out, so some of them may play no part)"


def conflict_line(entry: ConflictEntry) -> str:
    return f"{entry.file}:{entry.line}: {entry.kind} '{entry.name}': {entry.message}"


def moves_first(moves: Sequence[Move]) -> list[Move]:
    """Puts the relationships that move before those that are only added or only dropped."""
    return sorted(moves, key=lambda move: move.before is None or move.after is None)


def move_verb(move: Move) -> str:
    if move.before is None:
        return "connect"
    return "disconnect" if move.after is None else "move"


def move_parts(move: Move) -> list[tuple[str, str]]:
    """Returns what follows the verb, as words and the instance after them: "host of" web_0 "from" a_0 "to" b_0."""
    subject = "the selection" if move.requirement == SELECTED else move.requirement
    parts = [(f"{subject} of", move.source), ("from", move.before), ("to", move.after)]
    return [(words, instance) for words, instance in parts if instance]


def move_remarks(plan: Plan, move: Move) -> list[str]:
    """Says so if a relationship moves away from an instance that is excluded, by its name or by its template."""
    names = {move.before}
    if instance := InstanceId.parse(move.before or ""):
        names |= {instance.stem, instance.template}
    return [] if names.isdisjoint(plan.excluded) else ["forced by the exclusion, so not counted in moves"]


def plan_notes(plan: Plan, limit: int | None) -> list[str]:
    """Returns what else a reader should know of a plan, with at most `limit` names in a note."""
    notes = []
    if was_found(plan):
        if empty := [name for name, count in plan.counts.items() if not count]:
            notes.append(f"no instances: {listed(empty, limit)}")
        if unused := _passed_over(plan):
            hint = "--on-demand creates only what is needed"
            notes.append(f"passed over, and used by nothing: {listed(unused, limit)}; {hint}")
    if plan.excluded:
        notes.append(f"excluded: {instance_names(plan.excluded, limit)}")
    notes += [f"policy '{policy}' will need {need}" for policy, need in plan.needs]
    if plan.not_enforced:
        notes.append(f"policies that are not enforced: {listed(plan.not_enforced, limit)}")
    return notes


def _passed_over(plan: Plan) -> list[str]:
    """Returns the templates that are created by default, and whose only purpose was a potential that went elsewhere."""
    graph = plan.graph
    if graph is None or plan.on_demand:
        return []
    template_of = {name: instance.template for name, instance in plan.instances.items()}
    used = {template_of.get(relationship.target, "") for relationship in plan.relationships}
    # A relationship to a substituted instance ends at one inside it.
    used |= {template.partition("/")[0] for template in used}
    unused = set(template_of.values()) - used
    if not unused:
        return []
    service, targets = graph.service, potential_targets(graph.analysis.matcher)
    return [
        node.name
        for node in service.nodes.values()
        if node.name in unused and node in targets and node not in service.counts
    ]


def instance_names(names: Sequence[str], limit: int | None) -> str:
    """Lists instances, with a run of indexes as `web_0..web_9`. After `limit` runs, the rest is only counted."""
    runs: list[list[str]] = []
    for name in names:
        if runs and name == _next_instance(runs[-1][-1]):
            runs[-1].append(name)
        elif len(runs) == limit:
            break
        else:
            runs.append([name])
    text = ", ".join(
        f"{run[0]}..{run[-1]}" if len(run) > _MAX_NAMES_WITHOUT_A_RANGE else ", ".join(run) for run in runs
    )
    rest = len(names) - sum(map(len, runs))
    return f"{text} and {rest:,} more" if rest else text


def _next_instance(name: str) -> str | None:
    instance = InstanceId.parse(name)
    return instance_name(instance.stem, instance.index + 1) if instance else None
