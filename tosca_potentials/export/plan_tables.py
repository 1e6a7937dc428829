"""The tables of a plan that text and the page share: its runners-up, and the size of an ETSI deployment."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import count

from tosca_potentials.export.plan_wording import shown_criteria
from tosca_potentials.export.wording import base_name
from tosca_potentials.topology.plans import Plan, Totals

_MAX_ALIKE_CHANGES = 3
_SIZE_UNITS = {"GB": 10**9, "GiB": 2**30, "MB": 10**6, "MiB": 2**20}


def ranking(plan: Plan) -> dict[int, Plan]:
    """Returns a plan and its runners-up by their rank, best first."""
    other_ranks = (rank for rank in count(1) if rank != plan.rank)
    by_rank = {plan.rank: plan, **dict(zip(other_ranks, plan.runners_up, strict=False))}
    return {rank: by_rank[rank] for rank in sorted(by_rank)}


def ranking_table(plan: Plan) -> list[list[str]]:
    """Returns a heading row, and a row for each plan of the ranking: its rank and its objective."""
    plans = ranking(plan)
    shown = {criterion for ranked in plans.values() for criterion in shown_criteria(ranked, plan.graph)}
    criteria = [criterion for criterion in plan.objective if criterion in shown]
    rows = [["rank", *(criterion.replace("_", " ") for criterion in criteria)]]
    for rank, ranked in plans.items():
        rows.append([str(rank), *(f"{ranked.objective.get(criterion, 0):,.12g}" for criterion in criteria)])
    if any(ranked.unplaced for ranked in plans.values()):
        left_out = ["left out", *(f"{len(ranked.unplaced):,}" for ranked in plans.values())]
        for row, cell in zip(rows, left_out, strict=True):
            row.insert(1, cell)
    return rows


def differences(plan: Plan, other: Plan) -> list[str]:
    """Says what another plan has instead: other numbers of instances, other offers, or requirements that lead elsewhere."""
    counts, other_counts = _instance_counts(plan), _instance_counts(other)
    found = [
        f"{other_counts[template] - counts[template]:+,} {template}"
        for template in other_counts | counts
        if other_counts[template] != counts[template]
    ]
    choices, other_choices = _choices(plan), _choices(other)
    changed: dict[tuple[str, str], list[str]] = {}
    for template, question in other_choices | choices:
        before, after = (made.get((template, question), Counter()) for made in (choices, other_choices))
        # What a template of only one of the plans chooses is no news.
        if counts[template] and other_counts[template] and before != after:
            changed.setdefault((question, _change_of_choice(before, after)), []).append(template)
    for (question, change), templates in changed.items():
        if len(templates) > _MAX_ALIKE_CHANGES:
            found.append(f"({len(templates):,} templates){question} {change}")
        else:
            found += [f"{template}{question} {change}" for template in templates]
    return found


def _change_of_choice(before: Counter[str], after: Counter[str]) -> str:
    """Says what is chosen instead. Where much stays as it was, it names only the part that changes."""
    gained, lost = after - before, before - after
    if gained and lost and (before & after).total() > 1:
        return f"{_counted_names(gained)} in place of {_counted_names(lost)}"
    return _counted_names(after)


def _instance_counts(plan: Plan) -> Counter[str]:
    return Counter(instance.template for instance in plan.instances.values())


def _choices(plan: Plan) -> dict[tuple[str, str], Counter[str]]:
    """For each template and the words of a question, such as ".host ->", how often each answer was chosen."""
    choices: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    template_of = {name: instance.template for name, instance in plan.instances.items()}
    for instance in plan.instances.values():
        if instance.substitution:
            choices[instance.template, " substituted by"][base_name(instance.substitution)] += 1
        if instance.selected:
            choices[instance.template, " selects"][template_of.get(instance.selected, instance.selected)] += 1
    for relationship in plan.relationships:
        source, target = (
            template_of.get(relationship.source, relationship.source),
            template_of.get(relationship.target, relationship.target),
        )
        choices[source, f".{relationship.requirement} ->"][target] += 1
    return dict(choices)


def _counted_names(counts: Mapping[str, int]) -> str:
    names = [name if number == 1 else f"{number:,} x {name}" for name, number in counts.items()]
    return " and ".join(names) or "nothing"


def totals_table(totals: Totals) -> list[list[str]]:
    """Returns a heading row, a row for each VDU, and one for the whole deployment. An unknown figure is "?"."""
    rows = [["", "VMs", "vCPUs", "memory", "storage", "ports"]]
    for name, part in [*totals.by_template.items(), ("total", totals)]:
        rows.append(
            [name, _number(part.vms), _number(part.vcpus), _size(part.memory), _size(part.storage), _number(part.ports)]
        )
    return rows


def _number(number: int | None) -> str:
    return "?" if number is None else f"{number:,}"


def _size(size: int | None) -> str:
    """Returns a number of bytes in the largest usual unit that it is a whole number of, or else rounded."""
    if not size:
        return _number(size)
    for unit, factor in _SIZE_UNITS.items():
        if size % factor == 0:
            return f"{size // factor:,} {unit}"
    return f"about {size / 10**9:,.1f} GB" if size >= 10**9 else f"{size:,} B"
