"""Finds the mistakes in the levels, aspects and deltas of one descriptor, whichever size is planned."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import where
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.counts import (
    added_up_to,
    check_aspect_name,
    check_count,
    check_level_name,
    check_scale_level,
)
from tosca_potentials.etsi.sol001.scaling import ScaledTemplate, Scaling
from tosca_potentials.etsi.sol001.stated import stated
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.templates.entities import Service


def check_scaling(service: Service, evaluator: Evaluator, scaling: Scaling, findings: Findings) -> None:
    """Checks the names that the policies use, the counts against the profiles, and the levels against the deltas."""
    _check_levels(service, evaluator, scaling, findings)
    check_deltas(service, evaluator, scaling, scaling.aspects, findings)
    _check_policies_agree(service, evaluator, scaling, findings)
    for template in scaling.templates:
        for level, count in template.by_level.items():
            if level in scaling.levels:
                check_count(template, count, f"at level '{level}'", findings)
                _check_level_agrees_with_deltas(scaling, template, level, findings)
        if template.initial is not None:
            check_count(template, template.initial, "as its initial delta", findings)
        for aspect, counts in template.by_scale_level.items():
            for scale_level, count in counts.entries().items():
                check_count(template, count, f"at scale level {scale_level} of '{aspect}'", findings)
        _check_scaling_stays_in_profile(scaling, template, findings)


def check_deltas(
    service: Service, evaluator: Evaluator, scaling: Scaling, aspects: Collection[str], findings: Findings
) -> None:
    """Checks that each policy names an aspect that exists, and that the steps of `aspects` name deltas that do."""
    defined: dict[str, dict[str, None]] = defaultdict(dict)
    policy_types = (*types.DELTAS, *types.BITRATE_DELTAS, *types.SERVICE_COUNTS_BY_SCALE_LEVEL)
    for policy in types.policies_of_type(service, policy_types):
        named = stated(evaluator, policy, "aspect")
        if named.text is not None and check_aspect_name(scaling, named.text, named.at, findings):
            defined[named.text] |= dict.fromkeys(stated(evaluator, policy, "deltas").entries())
    for aspect in scaling.aspects.values():
        if aspect.name not in aspects:
            continue
        for step in aspect.step_deltas:
            if step.text is not None and step.text not in defined[aspect.name]:
                message = f"no policy defines a delta '{step.text}' for the aspect '{aspect.name}'"
                findings.unknown("unknown-delta", step.at, message, step.text, defined[aspect.name])


def _check_levels(service: Service, evaluator: Evaluator, scaling: Scaling, findings: Findings) -> None:
    default = scaling.default_level
    if default.text is not None:
        check_level_name(scaling, default.text, default.at, findings)
    elif len(scaling.levels) > 1 and not default.is_set:
        message = f"there are {len(scaling.levels)} levels, so a 'default_level' is needed"
        findings.add("no-default-level", default.at, message, "without --level, the profiles give the counts")
    for level in scaling.levels:
        for aspect_name, scale_level in scaling.scale_levels_at(level).items():
            check_scale_level(scaling, f"level '{level}'", aspect_name, scale_level, findings)
    for template in scaling.templates:
        for level, count in template.by_level.items():
            check_level_name(scaling, level, count.key_at, findings)
    for policy in types.policies_of_type(service, types.BITRATES_BY_LEVEL):
        for name in ("levels", "bit_rate_requirements"):
            for level, bitrate in stated(evaluator, policy, name).entries().items():
                check_level_name(scaling, level, bitrate.key_at, findings)
    for aspect in scaling.aspects.values():
        if 1 < len(aspect.step_deltas) < (aspect.max_level or 0):
            message = f"'{aspect.name}' has {aspect.max_level} steps, but step_deltas names {len(aspect.step_deltas)}"
            findings.add("inconsistent-scaling", aspect.at, message)


def _check_policies_agree(service: Service, evaluator: Evaluator, scaling: Scaling, findings: Findings) -> None:
    """Reports a count for a level that is passed over, as an earlier policy gives the same VDU another."""
    counted_by_level = {template.node: template.by_level for template in scaling.templates}
    for policy in types.policies_of_type(service, types.COUNTS_BY_LEVEL):
        for level, entry in stated(evaluator, policy, "levels").entries().items():
            count = entry["number_of_instances"]
            for node in policy.nodes:
                first = counted_by_level[node][level]
                if first.integer != count.integer:
                    message = (
                        f"an earlier policy gives '{node.name}' another count at level '{level}', and that one holds"
                    )
                    findings.add("inconsistent-scaling", count.at, message, f"it is at {where(first.at)}")


def _check_level_agrees_with_deltas(scaling: Scaling, template: ScaledTemplate, level: str, findings: Findings) -> None:
    scale_levels = {aspect: given.integer or 0 for aspect, given in scaling.scale_levels_at(level).items()}
    count, by_deltas = template.by_level[level], _count_by_deltas(scaling, template, scale_levels)
    if None not in (count.integer, by_deltas) and count.integer != by_deltas:
        message = (
            f"level '{level}' gives '{template.node.name}' {counted(count.integer or 0, 'instance')}, "
            f"but its initial delta and the level's scale_info give {by_deltas}"
        )
        findings.add("inconsistent-scaling", count.at, message)


def _check_scaling_stays_in_profile(scaling: Scaling, template: ScaledTemplate, findings: Findings) -> None:
    aspects = [scaling.aspects[name] for name in template.deltas if name in scaling.aspects]
    most = _count_by_deltas(scaling, template, {aspect.name: aspect.max_level or 0 for aspect in aspects})
    if aspects and most is not None and template.profile is not None and not template.profile.admits(most):
        message = f"at the highest scale levels '{template.node.name}' has {most} instances, but {template.profile}"
        findings.add("inconsistent-scaling", aspects[0].at, message)


def _count_by_deltas(scaling: Scaling, template: ScaledTemplate, scale_levels: dict[str, int]) -> int | None:
    """The initial delta, with the steps up to these scale levels. None if a figure is lacking."""
    total = template.initial.integer if template.initial else None
    for name, scale_level in scale_levels.items():
        if total is not None and name in template.deltas and name in scaling.aspects:
            added = added_up_to(template, scaling.aspects[name], scale_level)
            total = total + added if isinstance(added, int) else None
    return total
