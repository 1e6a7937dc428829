"""Adds to an explanation what each potential is worth in a plan."""

from __future__ import annotations

from attrs import asdict, evolve

from tosca_potentials.api.searches import as_invalid_template, limited_work
from tosca_potentials.checking import audit
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.planning.choices import ChoiceRequest, weigh_choices
from tosca_potentials.planning.compile.context import SELECTION, CompileRequest
from tosca_potentials.planning.objectives import objective_for
from tosca_potentials.planning.questions import OfferQuestion, PlanQuestion, PotentialName, TargetQuestion
from tosca_potentials.potentials.errors import InvalidPlan
from tosca_potentials.potentials.explanations import Explanation, ExplanationAnswer
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.topology.changes import before_changes
from tosca_potentials.topology.choices import PlanAnswer, PlanExplanation
from tosca_potentials.topology.plans import OBJECTIVES, Plan


def with_choices(
    explanation: Explanation, graph: Graph, plan: Plan, previous: Plan | None, time_limit: float
) -> PlanExplanation:
    """Weighs the potentials of each answer, for what the plan was made for. Raises InvalidPlan if it fails `check`."""
    checked = audit(graph, plan, previous)
    if mistakes := [finding for finding in checked.findings if finding.is_mistake]:
        raise InvalidPlan(diagnose(mistakes))
    figures = dict(checked.objective.numbers())
    if previous is None and plan.changes is not None:
        previous = before_changes(plan, plan.changes)
        figures["moves"] = plan.objective.get("moves", 0)
    order = objective_for([name for name in plan.minimised_first if name in OBJECTIVES], previous is not None)
    on_demand = plan.on_demand or graph.analysis.context.on_demand
    design = CompileRequest(graph, order, on_demand, previous, plan.excluded, is_partial=bool(plan.unplaced))
    answers = []
    with as_invalid_template(), limited_work(time_limit) as work:
        for position, answer in enumerate(explanation.answers):
            potentials = [PotentialName(potential.node, potential.capability) for potential in answer.potentials]
            question = _question(explanation.node.name, answer)
            request = ChoiceRequest(
                design, plan, question, answer.at, potentials, explanation.target, explanation.limit
            )
            choices, omitted = weigh_choices(request, work.share(work.left / (len(explanation.answers) - position)))
            answers.append(PlanAnswer(**asdict(answer, recurse=False), choices=choices, choices_omitted=omitted))
    return PlanExplanation(
        **asdict(evolve(explanation, answers=tuple(answers)), recurse=False),
        objective={name: figures[name] for name in OBJECTIVES},
        last_resorts={name: int(figures[name]) for name in ("unplaced", "conditional", "fallbacks") if figures[name]},
    )


def _question(source: str, answer: ExplanationAnswer) -> PlanQuestion:
    if answer.kind == "substitution":
        return OfferQuestion(source)
    return TargetQuestion(source, SELECTION if answer.requirement is None else answer.requirement.name)
