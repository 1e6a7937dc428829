"""Names the instances that a partial plan leaves out, each with the reason."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

from attrs import evolve

from tosca_potentials.diagnostics.wording import counted, quoted_list
from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.context import SELECTION
from tosca_potentials.planning.compile.variants import PlannedTemplate, index_sequence
from tosca_potentials.planning.conflict_wording import conflict_entries, without_the_excluded
from tosca_potentials.planning.decode import Decoder
from tosca_potentials.solver.conflicts import find_conflict
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.elements import Assumption, InstanceRange
from tosca_potentials.solver.obstacles import Obstacles, find_obstacles
from tosca_potentials.solver.problem import Result, SearchOptions
from tosca_potentials.solver.search import solve
from tosca_potentials.solver.work import Work
from tosca_potentials.topology.plans import Unplaced

_MOST_CONFLICTS = 20
"""A conflict is searched for so many templates at most."""
_NOT_EXPLAINED = "no place was found for it beside the instances that are placed"
_HAS_TO_STOP = "still running, but has to stop"


def unplaced_instances(design: CompiledDesign, decoder: Decoder, result: Result, work: Work) -> tuple[Unplaced, ...]:
    """The reason is what rules out each target. Where that does not tell, it is a conflict, if one is found in time."""
    templates = [planned for service in decoder.services for planned in service.templates.values()]
    placed = {planned: {index for index, _ in decoder.indexes(planned)} for planned in templates}
    short = [planned for planned in templates if len(placed[planned]) < decoder.wanted(planned)]
    obstacles = _obstacles(design, result, short)
    reasons = {planned: _obstacles_text(design, found, short) for planned, found in obstacles.items()}
    explained = {planned for planned, found in obstacles.items() if _is_the_whole_reason(design, found, short)}
    unexplained = [planned for planned in short if planned not in explained][:_MOST_CONFLICTS]
    counts = {planned: min(len(indexes), planned.count.lower) for planned, indexes in placed.items()}
    for position, planned in enumerate(unexplained):
        if not work.is_spent and not work.must_stop():
            share = work.share(work.left / (len(unexplained) - position))
            if conflict := _reason_from_conflict(design, result, counts | {planned: counts[planned] + 1}, share):
                reasons[planned] = conflict
    history = design.compilation.history
    unplaced = []
    for planned in short:
        reason = reasons.get(planned, _NOT_EXPLAINED)
        missing = _missing_indexes(design, planned, placed[planned], decoder.wanted(planned))
        running = set(history.running_indexes(planned.stem, missing))
        for index in missing:
            name = history.name(planned.stem, index)
            unplaced.append(Unplaced(name, f"{_HAS_TO_STOP}; {reason}" if index in running else reason))
    return tuple(unplaced)


def _missing_indexes(design: CompiledDesign, planned: PlannedTemplate, placed: set[int], wanted: int) -> list[int]:
    """Returns the indexes that a template lacks: first previous ones that no longer run, and last new ones."""
    history, stem = design.compilation.history, planned.stem
    previous = [] if planned.is_numbered else sorted(history.previous_names(stem))
    running = set(history.running_indexes(stem, previous))
    previous.sort(key=running.__contains__)
    free = (index for index in index_sequence(previous, history.excluded_indexes(stem)) if index not in placed)
    return sorted(islice(free, wanted - len(placed)))


def _obstacles(
    design: CompiledDesign, result: Result, short: Sequence[PlannedTemplate]
) -> dict[PlannedTemplate, Obstacles]:
    """Finds those of the templates that have only one form, as another form might have other needs."""
    planned_of = {
        variant.solver_template: planned
        for planned in short
        if len({(variant.form, variant.offer) for variant in planned.variants}) == 1
        for variant in planned.variants
    }
    found = find_obstacles(design.problem, result, planned_of)
    return {planned_of[template]: obstacles for template, obstacles in found.items()}


def _is_the_whole_reason(design: CompiledDesign, obstacles: Obstacles, short: Sequence[PlannedTemplate]) -> bool:
    """Whether no further target could be had, or those that could are left out for reasons of their own."""
    return not obstacles.has_stock or bool(_left_out_targets(design, obstacles, short))


def _left_out_targets(design: CompiledDesign, obstacles: Obstacles, short: Sequence[PlannedTemplate]) -> list[str]:
    """Returns the names of the target templates that lack instances themselves."""
    targets = {design.compilation.variants[port.template].planned for _, port in obstacles.demand.ends()}
    return list(dict.fromkeys(planned.name for planned in short if planned in targets))


def _obstacles_text(design: CompiledDesign, obstacles: Obstacles, short: Sequence[PlannedTemplate]) -> str:
    """Counts the targets by what is in the way."""
    demand = obstacles.demand
    needs = f"'{demand.name}' needs {'a target' if demand.count == 1 else counted(demand.count, 'different target')}"
    if demand.name == SELECTION:
        needs = "it needs a node to select"
    causes: Counter[str] = Counter()
    taken = design.capacity.amounts.get(demand, {})
    for port, number in obstacles.full.items():
        # A Reserve is a capacity of 0 for those that it keeps out.
        limits = design.capacity.limits.get(port, {})
        ban = next((resource for resource in limits if isinstance(resource, Assumption) and resource in taken), None)
        causes["with no room" if ban is None else _ruled_out_by(ban)] += number
    for assumption, number in obstacles.forbidden.items():
        is_taken = assumption is None and demand.name == SELECTION
        causes["selected already" if is_taken else _ruled_out_by(assumption)] += number
    matching = causes.total() + obstacles.free
    text = f"{needs}; {matching or 'none'} in the plan {'match' if matching > 1 else 'matches'}"
    text += without_the_excluded(design.compilation, [demand])
    if causes:
        text += ": " + ", ".join(f"{number:,} {cause}" for cause, number in causes.most_common())
    if missing := _left_out_targets(design, obstacles, short):
        text += f"; instances of {quoted_list(missing)} are left out too"
    return text


def _ruled_out_by(assumption: Assumption | None) -> str:
    if assumption is None or assumption.kind != "policy":
        return "ruled out by its filter or its other relationships"
    return f"ruled out by '{assumption.name}'"


def _reason_from_conflict(
    design: CompiledDesign, result: Result, counts: Mapping[PlannedTemplate, int], work: Work
) -> str:
    """Returns why the templates cannot have these numbers of instances, or nothing if that is not proven."""
    ranges = list(design.problem.ranges)
    constraints = [constraint for constraint in design.problem.constraints if not constraint.is_soft]
    constraints += _whole_new_substitutions(design, result)
    for planned, count in counts.items():
        templates = [variant.solver_template for variant in planned.variants]
        if len(templates) == 1:
            ranges.append(InstanceRange(templates[0], count, None))
        elif count:
            constraints.append(AtLeastConstraint(templates, count))
    problem = evolve(design.problem, ranges=ranges, constraints=constraints)
    impossible = solve(problem, work.share(work.left / 2), SearchOptions(any_solution=True)).impossible
    if impossible is None:
        return ""
    entries = conflict_entries(evolve(design, problem=problem), impossible, find_conflict(impossible, work).statements)
    return "; ".join(entry.message for entry in entries)


def _whole_new_substitutions(design: CompiledDesign, result: Result) -> list[AtLeastConstraint]:
    """Returns constraints by which a substituted instance that the result lacks would have all that belongs inside it."""
    present = {instance.template for instance in result.instances}
    return [
        evolve(wish, weight=None)
        for wish in design.problem.constraints
        if isinstance(wish, AtLeastConstraint) and wish.is_soft and wish.whenever and present.isdisjoint(wish.whenever)
    ]
