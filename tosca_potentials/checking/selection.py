"""Each instance of a `select` template is a different existing node that passes its filter and wishes."""

from __future__ import annotations

from tosca_potentials.checking.context import CheckContext, has_stored_state
from tosca_potentials.checking.objective import NO_PENALTY, Objective
from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.potentials.selection import Candidate, assess_candidate
from tosca_potentials.topology.bound_records import BoundInstance, BoundService, BoundTemplate


def check_selections(context: CheckContext) -> Objective:
    """Returns the penalties of the wishes, and the number of conditional selections."""
    parts = []
    for service in context.topology.services:
        handed_down = templates_given_a_node(service)
        for template, bound_template in service.templates.items():
            if template not in handed_down:
                parts += _check_template(context, bound_template)
    return Objective.total(parts)


def templates_given_a_node(service: BoundService) -> set[NodeTemplate]:
    """Returns the `select` templates that get their node from a requirement of the substituted instance."""
    mappings = service.expansion.mappings.requirements if service.expansion else ()
    return {template for mapping in mappings for template, requirement in mapping.targets if requirement is None}


def _check_template(context: CheckContext, bound_template: BoundTemplate) -> list[Objective]:
    """Checks what each instance of a template selects, and returns what each selection adds to the objective."""
    template, selections = bound_template.template, bound_template.service.analysis.selections
    must_select = template in selections and "create" not in template.directives
    candidates = {candidate.node: candidate for candidate in selections.get(template, ())}
    first_to_select: dict[BoundInstance, BoundInstance] = {}
    parts = []
    for instance in bound_template.instances:
        name, selected = instance.name, instance.real
        if selected is instance:
            if must_select and "substitute" not in template.directives:
                _refuse(context, instance, f"'{name}' must be an existing node, but selects none")
        elif "select" not in template.directives:
            _refuse(
                context,
                instance,
                f"'{name}' selects '{selected.name}', but '{template.name}' has no directive 'select'",
            )
        elif not selected.template.existing:
            _refuse(context, instance, f"'{name}' selects '{selected.name}', which is not in the inventory")
        elif first_to_select.setdefault(selected, instance) is not instance:
            _refuse(context, instance, f"'{name}' and '{first_to_select[selected].name}' both select '{selected.name}'")
        else:
            parts.append(_check_selected_node(context, instance, candidates.get(selected.template)))
    return parts


def _check_selected_node(context: CheckContext, instance: BoundInstance, candidate: Candidate | None) -> Objective:
    selected = instance.real
    if candidate is not None and not candidate.dependencies and not has_stored_state(selected):
        return Objective(preference=candidate.penalty) if candidate.penalty else NO_PENALTY
    result, penalty = assess_candidate(
        context.topology.evaluator(instance.service), instance.template, selected.template, selected.record.index
    )
    if result.misses or candidate is None:
        notes = [f"'{selected.template.name}' {miss.message}" for miss in result.misses]
        notes = notes or [f"'{selected.template.name}' is no candidate by what the inventory states of it"]
        _refuse(context, instance, f"'{instance.name}' cannot be '{selected.name}'", *notes)
    return Objective(preference=penalty, conditional=1 if result.dependencies else 0)


def _refuse(context: CheckContext, instance: BoundInstance, message: str, *notes: str) -> None:
    context.findings.add("unsatisfied-selection", context.findings.at_instance(instance, "selected"), message, *notes)
