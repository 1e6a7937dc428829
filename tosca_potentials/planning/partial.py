"""Names the instances that a partial plan leaves out, each with the reason."""

from __future__ import annotations

from itertools import islice

from attrs import evolve

from tosca_potentials.planning.compile.compiler import CompiledDesign
from tosca_potentials.planning.compile.variants import PlannedTemplate, index_sequence
from tosca_potentials.planning.conflict_wording import conflict_entries
from tosca_potentials.planning.decode import Decoder
from tosca_potentials.solver.component_search import SearchOptions
from tosca_potentials.solver.conflicts import find_conflict
from tosca_potentials.solver.constraints.at_least import AtLeastConstraint
from tosca_potentials.solver.elements import InstanceRange
from tosca_potentials.solver.search import solve
from tosca_potentials.solver.work import Work
from tosca_potentials.topology.plans import Unplaced

_MOST_EXPLAINED = 20
_NOT_EXPLAINED = "no place was found for it beside the instances that are placed"


def unplaced_instances(design: CompiledDesign, decoder: Decoder, work: Work) -> tuple[Unplaced, ...]:
    history = design.compilation.history
    placed = {
        planned: decoder.indexes(planned) for service in decoder.services for planned in service.templates.values()
    }
    short = [planned for planned, instances in placed.items() if len(instances) < planned.count.lower]
    unplaced = []
    for position, planned in enumerate(short):
        reason = _NOT_EXPLAINED
        if position < _MOST_EXPLAINED and not work.is_spent:
            counts = {other: min(len(instances), other.count.lower) for other, instances in placed.items()}
            share = work.share(work.left / (min(len(short), _MOST_EXPLAINED) - position))
            reason = _reason(design, counts | {planned: counts[planned] + 1}, share) or reason
        taken = {index for index, _ in placed[planned]}
        previous = () if planned.is_numbered else sorted(history.previous_names(planned.stem))
        free = (
            index for index in index_sequence(previous, history.excluded_indexes(planned.stem)) if index not in taken
        )
        unplaced += [
            Unplaced(history.name(planned.stem, index), reason)
            for index in islice(free, planned.count.lower - len(taken))
        ]
    return tuple(unplaced)


def _reason(design: CompiledDesign, counts: dict[PlannedTemplate, int], work: Work) -> str | None:
    """Returns why the templates cannot have these numbers of instances, if that can be proven."""
    ranges, constraints = list(design.problem.ranges), [rule for rule in design.problem.constraints if not rule.is_soft]
    for planned, count in counts.items():
        templates = [variant.solver_template for variant in planned.variants]
        if len(templates) == 1:
            ranges.append(InstanceRange(templates[0], count, None))
        elif count:
            constraints.append(AtLeastConstraint(templates, count))
    problem = evolve(design.problem, ranges=ranges, constraints=constraints)
    impossible = solve(problem, work.share(work.left / 2), SearchOptions(any_solution=True)).impossible
    if impossible is None:
        return None
    entries = conflict_entries(evolve(design, problem=problem), impossible, find_conflict(impossible, work).statements)
    return "; ".join(entry.message for entry in entries)
