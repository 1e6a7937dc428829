"""Works out how many instances each template has at one size."""

from __future__ import annotations

from collections.abc import Mapping

from attrs import frozen

from tosca_potentials.diagnostics.findings import Findings
from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.diagnostics.wording import counted
from tosca_potentials.etsi.sol001.scaling import Aspect, Profile, ScaledTemplate, Scaling
from tosca_potentials.etsi.sol001.stated import Stated
from tosca_potentials.model.templates.entities import CountRule, NodeTemplate
from tosca_potentials.values.data import FrozenMap, Pending


@frozen
class Size:
    """What is asked of a flavour or a network service. With nothing asked, it has its usual level."""

    level: str | None = None
    scale: tuple[tuple[str, int], ...] = ()
    """Aspects, each with the scale level that it is to have in place of the level's."""


def counts_at(scaling: Scaling, size: Size, findings: Findings) -> dict[NodeTemplate, CountRule]:
    """The count of each template that states one. Reports the mistakes that bear on this size, and no others."""
    level = _level_of(scaling, size, findings)
    scale = {aspect: asked for aspect, asked in size.scale if _can_scale(scaling, aspect, asked, findings)}
    for aspect, scale_level in scaling.scale_levels_at(level).items():
        if aspect not in scale:
            check_scale_level(scaling, f"level '{level}'", aspect, scale_level, findings)
    rules = {}
    for template in scaling.templates:
        if template.by_level and level not in template.by_level and level is not None:
            for name, of_level in template.by_level.items():
                check_level_name(scaling, name, of_level.key_at, findings)
        count = _scaled_count(scaling, template, level, scale, findings)
        if count is not None and count.dependencies:
            rules[template.node] = CountRule("level", 0, None, count.at, count.dependencies)
        elif count is not None and count.integer is not None:
            occasion = " and ".join(_describe(level if level in template.by_level else None, scale))
            check_count(template, count, f"at {occasion}", findings)
            rules[template.node] = CountRule("level", max(count.integer, 0), max(count.integer, 0), count.at)
        elif template.profile is not None:
            rules[template.node] = _rule_of(template.profile)
    return rules


def check_level_name(scaling: Scaling, name: str, at: Span, findings: Findings) -> bool:
    """Reports a level that is not defined, and says whether it is."""
    if name not in scaling.levels:
        findings.unknown("unknown-level", at, f"there is no instantiation level '{name}'", name, scaling.levels)
    return name in scaling.levels


def check_aspect_name(scaling: Scaling, name: str, at: Span, findings: Findings) -> bool:
    """Reports an aspect that is not defined, and says whether it is."""
    if name not in scaling.aspects:
        findings.unknown("unknown-aspect", at, f"there is no scaling aspect '{name}'", name, scaling.aspects)
    return name in scaling.aspects


def check_scale_level(scaling: Scaling, holder: str, aspect: str, scale_level: Stated, findings: Findings) -> None:
    """Checks the scale level that a level or a profile gives an aspect. `holder` names that in a message."""
    if check_aspect_name(scaling, aspect, scale_level.at, findings):
        highest = scaling.aspects[aspect].max_level
        if scale_level.integer is not None and highest is not None and scale_level.integer > highest:
            message = f"{holder} puts '{aspect}' at scale level {scale_level.integer}, but its highest is {highest}"
            findings.add("invalid-level", scale_level.at, message)


def check_count(template: ScaledTemplate, count: Stated, occasion: str, findings: Findings) -> None:
    """Reports a count that the template's profile does not allow."""
    if count.integer is None:
        return
    what = f"'{template.node.name}' has {counted(count.integer, 'instance')} {occasion}"
    if template.profile is not None and not template.profile.admits(count.integer):
        findings.add("invalid-level", count.at, f"{what}, but {template.profile}")
    elif count.integer < 0:
        findings.add("invalid-level", count.at, what)


def added_up_to(template: ScaledTemplate, aspect: Aspect, scale_level: int) -> int | Pending | None:
    """The instances that an aspect's steps add from scale level 0. None if the descriptor lacks a step."""
    deltas = template.deltas[aspect.name]
    names = [name.text for name in aspect.step_deltas] or list(deltas)[:2]
    is_uniform = len(names) == 1
    if scale_level and not is_uniform and scale_level > len(aspect.step_deltas):
        return None
    total = 0
    for name in names[:scale_level]:
        # A step need not change every VDU of its aspect.
        delta = deltas.get(name or "")
        if delta is not None and isinstance(delta.value, Pending):
            return delta.value
        total += (delta.integer or 0) if delta else 0
    return total * scale_level if is_uniform else total


def _level_of(scaling: Scaling, size: Size, findings: Findings) -> str | None:
    if size.level is not None:
        is_known = check_level_name(scaling, size.level, scaling.default_level.at, findings)
        return size.level if is_known else None
    level = scaling.usual_level
    return level if level and check_level_name(scaling, level, scaling.default_level.at, findings) else None


def _can_scale(scaling: Scaling, name: str, scale_level: int, findings: Findings) -> bool:
    at = next((aspect.at for aspect in scaling.aspects.values()), scaling.default_level.at)
    if not check_aspect_name(scaling, name, at, findings):
        return False
    aspect = scaling.aspects[name]
    if scale_level < 0 or (aspect.max_level is not None and scale_level > aspect.max_level):
        message = f"'{name}' has no scale level {scale_level}; its highest is {aspect.max_level}"
        findings.add("invalid-level", aspect.at, message)
        return False
    return True


def _scaled_count(
    scaling: Scaling, template: ScaledTemplate, level: str | None, scale: Mapping[str, int], findings: Findings
) -> Stated | None:
    """The level's count, with the steps to the asked scale levels. None where only the profile says anything."""
    for name, asked in scale.items():
        if name in template.by_scale_level and (count := template.by_scale_level[name][str(asked)]).is_set:
            return count
    start = template.by_level.get(level) if level is not None else None
    if not scale.keys() & template.deltas.keys():
        return start
    of_level = {name: stated.integer or 0 for name, stated in scaling.scale_levels_at(level).items()}
    current = of_level
    if start is None:
        start, current = template.initial or (template.profile.lower if template.profile else None), {}
    if start is None or start.integer is None:
        return start
    total = start.integer
    for name, wanted in (of_level | dict(scale)).items():
        if name not in template.deltas or name not in scaling.aspects or wanted == current.get(name, 0):
            continue
        aspect = scaling.aspects[name]
        after, before = added_up_to(template, aspect, wanted), added_up_to(template, aspect, current.get(name, 0))
        if after is None or before is None:
            step = max(wanted, current.get(name, 0))
            findings.add("unknown-delta", aspect.at, f"the step_deltas of '{name}' name no delta for step {step}")
        elif isinstance(after, int) and isinstance(before, int):
            total += after - before
        else:
            return Stated(FrozenMap(after=after, before=before), start.at)
    return Stated(total, start.at)


def _describe(level: str | None, scale: Mapping[str, int]) -> list[str]:
    words = [f"scale level {asked} of '{aspect}'" for aspect, asked in scale.items()]
    return words if level is None else [f"level '{level}'", *words]


def _rule_of(profile: Profile) -> CountRule:
    """A VDU may have any count in its profile. A VNF or a nested service has the least."""
    lower = profile.lower.integer or 0
    if profile.name != "vdu_profile" and not profile.lower.dependencies:
        return CountRule(profile.name, lower, lower, profile.at)
    dependencies = profile.lower.dependencies + profile.upper.dependencies
    return CountRule(profile.name, lower, profile.upper.integer, profile.at, dependencies)
