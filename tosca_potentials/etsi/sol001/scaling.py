"""The levels, aspects and deltas of a flavour or a network service, as data."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from attrs import frozen

from tosca_potentials.diagnostics.spans import Span
from tosca_potentials.etsi.sol001 import types
from tosca_potentials.etsi.sol001.stated import Stated, stated
from tosca_potentials.model.evaluation.evaluator import Evaluator
from tosca_potentials.model.templates.entities import NodeTemplate, Service
from tosca_potentials.values.data import UNSET

_PROFILES = ("vdu_profile", "vnf_profile", "ns_profile")


@frozen
class Aspect:
    """One way in which a deployment grows, in steps from scale level 0 to `max_level`."""

    name: str
    max_level: int | None
    step_deltas: tuple[Stated, ...]
    """The names of the deltas. Entry k is step k, and a single entry serves every step."""
    at: Span


@frozen
class Profile:
    """The least and the most instances that a template may have."""

    name: str
    lower: Stated
    upper: Stated
    at: Span

    def admits(self, count: int) -> bool:
        return count >= (self.lower.integer or 0) and (self.upper.integer is None or count <= self.upper.integer)

    def __str__(self) -> str:
        upper = "any number" if self.upper.integer is None else self.upper.integer
        return f"its {self.name} allows {self.lower.integer or 0} to {upper}"


@frozen
class ScaledTemplate:
    """All that is stated about the number of instances of one VDU, VNF or nested service."""

    node: NodeTemplate
    profile: Profile | None
    by_level: Mapping[str, Stated]
    initial: Stated | None
    """The count where every aspect is at scale level 0."""
    deltas: Mapping[str, Mapping[str, Stated]]
    """The instances that a step adds, by aspect and then by the name of the delta."""
    by_scale_level: Mapping[str, Stated]
    """In a network service, for each aspect, a map from its scale levels to counts."""


@frozen
class Scaling:
    """All that one descriptor states about its sizes."""

    levels: Mapping[str, Stated]
    default_level: Stated
    aspects: Mapping[str, Aspect]
    templates: tuple[ScaledTemplate, ...]

    @property
    def usual_level(self) -> str | None:
        """The level that is planned unless another is asked for: the default one, or the only one."""
        if self.default_level.text is not None:
            return self.default_level.text
        return next(iter(self.levels)) if len(self.levels) == 1 else None

    def scale_levels_at(self, level: str | None) -> dict[str, Stated]:
        """The scale level that an instantiation level gives each aspect that it names."""
        if level is None or level not in self.levels:
            return {}
        return {aspect: info["scale_level"] for aspect, info in self.levels[level]["scale_info"].entries().items()}


def read_scaling(service: Service, evaluator: Evaluator) -> Scaling:
    """Gathers what the policies and the profiles state. Where two state the same thing, the first counts."""
    levels: dict[str, Stated] = {}
    default_level = Stated(UNSET, service.module.document.syntax.at)
    for policy in reversed(types.policies_of_type(service, types.LEVELS)):
        levels = (
            stated(evaluator, policy, "levels").entries() | stated(evaluator, policy, "ns_levels").entries() | levels
        )
        if (default := stated(evaluator, policy, "default_level")).is_set or not default_level.is_set:
            default_level = default
    aspects: dict[str, Aspect] = {}
    for policy in types.policies_of_type(service, types.ASPECTS):
        for name, aspect in stated(evaluator, policy, "aspects").entries().items():
            aspects.setdefault(
                name, Aspect(name, _max_level(aspect), tuple(aspect["step_deltas"].items()), aspect.key_at)
            )
    return Scaling(levels, default_level, aspects, _scaled_templates(service, evaluator))


def _max_level(aspect: Stated) -> int | None:
    """A network service lists its scale levels, where a VNF states the highest."""
    listed = [int(level) for level in aspect["ns_scale_levels"].entries() if level.isdecimal()]
    return max(listed) if listed else aspect["max_scale_level"].integer


def _scaled_templates(service: Service, evaluator: Evaluator) -> tuple[ScaledTemplate, ...]:
    by_level: dict[NodeTemplate, dict[str, Stated]] = defaultdict(dict)
    initial: dict[NodeTemplate, Stated] = {}
    deltas: dict[NodeTemplate, dict[str, dict[str, Stated]]] = defaultdict(dict)
    by_scale_level: dict[NodeTemplate, dict[str, Stated]] = defaultdict(dict)
    for policy in types.policies_of_type(service, types.SIZING_POLICIES):
        is_a, aspect = policy.type.is_standard, stated(evaluator, policy, "aspect").text
        for node in policy.nodes:
            if is_a(*types.COUNTS_BY_LEVEL):
                by_level[node] = _counts_in(stated(evaluator, policy, "levels")) | by_level[node]
            elif is_a(*types.SERVICE_COUNTS_BY_LEVEL):
                by_level[node] = stated(evaluator, policy, "number_of_instances").entries() | by_level[node]
            elif is_a(*types.INITIAL_DELTA):
                initial.setdefault(node, stated(evaluator, policy, "initial_delta")["number_of_instances"])
            elif is_a(*types.DELTAS) and aspect is not None:
                deltas[node][aspect] = _counts_in(stated(evaluator, policy, "deltas")) | deltas[node].get(aspect, {})
            elif is_a(*types.SERVICE_COUNTS_BY_SCALE_LEVEL) and aspect is not None:
                by_scale_level[node].setdefault(aspect, stated(evaluator, policy, "number_of_instances"))
    templates = []
    for node in service.nodes.values():
        profile = _profile_of(node, evaluator)
        if profile or node in initial or by_level[node] or deltas[node] or by_scale_level[node]:
            templates.append(
                ScaledTemplate(node, profile, by_level[node], initial.get(node), deltas[node], by_scale_level[node])
            )
    return tuple(templates)


def _counts_in(levels: Stated) -> dict[str, Stated]:
    return {name: level["number_of_instances"] for name, level in levels.entries().items()}


def _profile_of(node: NodeTemplate, evaluator: Evaluator) -> Profile | None:
    if types.is_described_node(node):
        return None
    for name in _PROFILES:
        profile = stated(evaluator, node, name)
        if profile["min_number_of_instances"].is_set:
            return Profile(name, profile["min_number_of_instances"], profile["max_number_of_instances"], profile.key_at)
    return None
