"""The pending decisions of a state as variables: how many instances each group has, and the flows between groups.

Everything that the state has decided is a constant, so the model of a small part of a large solution is small. Where
each group is one instance, the model is exact. Where all like instances are *pooled* into one group, it is a
relaxation that gives a lower bound. Constraints are written once, for both.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from attrs import frozen

from tosca_potentials.solver.cpsat.program import ONE, Linear, Program, total
from tosca_potentials.solver.elements import Demand, Instance, Need, Port, Template
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.state import Decision, State


@frozen(eq=False)
class InstanceGroup:
    """Instances of one template that the model does not tell apart."""

    template: Template
    present: Sequence[Instance]
    count: Linear
    """The present ones and the new ones."""
    most: int
    single: Instance | None
    """The instance, present or not, if the group stands for just that one."""

    @property
    def new(self) -> Linear:
        return self.count - len(self.present)


@frozen(eq=False)
class Arc:
    """The links for one demand from the instances of one group to a port on those of another."""

    source: InstanceGroup
    demand: Demand
    target: InstanceGroup
    port: Port
    penalty: Score
    flow: Linear


@frozen
class Extent:
    """Which choices a model has."""

    growth: Mapping[Template, int]
    """The most new instances of each variable template."""
    is_pooled: bool = False
    countable: Collection[Template] = ()
    """The templates whose instances can be pooled with no loss."""
    targets: Collection[Instance] | None = None
    """The present instances that new links may end on, or None for all."""


class Model:
    """Has the variables, and the rows that give each instance its links. Constraints add their own."""

    def __init__(self, state: State, extent: Extent, size_limit: int) -> None:
        self.state = state
        self.extent = extent
        self.program = Program(size_limit)
        self.arcs: list[Arc] = []
        self.arcs_from: dict[tuple[InstanceGroup, Need], list[Arc]] = {}
        """Has a key for each need of a group that is open."""
        self.arcs_for: dict[Demand, list[Arc]] = {}
        self.groups_by_template: dict[Template, list[InstanceGroup]] = {}
        self.objective: dict[Criterion, list[Linear]] = {}
        """What the model's choices add to the state's score."""
        self._group_of: dict[Instance, InstanceGroup] = {}
        self._considered: dict[Template, list[Instance]] | None = None
        if extent.targets is not None:
            self._considered = {template: [] for template in extent.growth}
            for instance in dict.fromkeys([*extent.targets, *[decision.instance for decision in state.pending]]):
                self._considered.setdefault(instance.template, []).append(instance)
        self._ends: dict[Demand, list[tuple[InstanceGroup, Port, Score]]] = {}

    def add_links(self) -> None:
        """Adds the arcs of every open need. Raises TooLarge."""
        sources = [decision.instance.template for decision in self.state.pending]
        for template in dict.fromkeys([*sources, *self.extent.growth]):
            for group in self.groups(template):
                for need in self.state.needs_of.get(template, ()):
                    decision = self.decision(group, need)
                    if decision is None or decision.is_pending:
                        self._add_need(group, need, decision)

    def groups(self, template: Template) -> list[InstanceGroup]:
        if template not in self.groups_by_template:
            groups = self.groups_by_template[template] = self._make_groups(template)
            for group in groups:
                self._group_of.update(dict.fromkeys([group.single] if group.single else group.present, group))
                self.pay(template.price, group.new)
        return self.groups_by_template[template]

    def group_of(self, instance: Instance) -> InstanceGroup:
        """Returns the group of a present instance, or of a new one that is a group by itself."""
        self.groups(instance.template)
        if instance not in self._group_of:
            self._group_of[instance] = InstanceGroup(instance.template, (instance,), ONE, 1, instance)
        return self._group_of[instance]

    def group_holding(self, instance: Instance) -> InstanceGroup | None:
        """Returns the group that any instance is or would be in, or None if the model cannot create it."""
        if self.state.is_present(instance):
            return self.group_of(instance)
        groups = self.groups(instance.template)
        return self._group_of.get(instance) or next((group for group in groups if group.single is None), None)

    def count(self, template: Template) -> Linear:
        """Returns the number of all instances of a template."""
        groups = self.groups(template) if template in self.extent.growth else ()
        return total(group.new for group in groups) + self.state.count(template)

    def decision(self, group: InstanceGroup, need: Need) -> Decision | None:
        """Returns the decision that is typical of a group's present instances, or None if it has none."""
        return self.state.decision(group.present[0], need.demands[0]) if group.present else None

    def open_arcs(self, group: InstanceGroup, demands: Iterable[Demand]) -> list[Arc] | None:
        """Returns a group's arcs for these demands, or None if none of their needs is open."""
        wanted = list(demands)
        needs = dict.fromkeys(self.state.network.need_of[demand] for demand in wanted)
        lists = [self.arcs_from[group, need] for need in needs if (group, need) in self.arcs_from]
        return [arc for arcs in lists for arc in arcs if arc.demand in wanted] if lists else None

    def pay(self, score: Score, times: Linear) -> None:
        """Adds a score to the objective, so many times. What a strict constraint lacks must be nothing."""
        if not score or not (times.terms or times.constant):
            return
        for criterion, units in self.state.objective.fields(score):
            self.objective.setdefault(criterion, []).append(times * units)

    def replace_cost(self, weight: Score, now: int, then: Linear) -> None:
        """States what a constraint's count of faults will be, where the state's score holds it as it is now."""
        if weight == self.state.objective.shortfall:
            self.program.at_most(then, 0)
        else:
            self.pay(weight, then - now)

    def _make_groups(self, template: Template) -> list[InstanceGroup]:
        state, extent = self.state, self.extent
        present = state.instances(template) if self._considered is None else self._considered.get(template, ())
        growth = extent.growth.get(template, 0)
        may_pool = extent.is_pooled or template in extent.countable
        pooled, groups = [], []
        for instance in present:
            if may_pool and state.is_untouched(instance):
                pooled.append(instance)
            else:
                self.program.grow(1)
                groups.append(InstanceGroup(template, (instance,), ONE, 1, instance))
        if not may_pool:
            return groups + self._new_singles(template, growth)
        most = len(pooled) + growth
        if most:
            single = None if most > 1 else pooled[0] if pooled else self._only_absent(template)
            groups.append(InstanceGroup(template, pooled, self.program.variable(len(pooled), most), most, single))
        return groups

    def _only_absent(self, template: Template) -> Instance | None:
        """Returns the instance that would be created next, unless it could be any of several from a previous solution."""
        return self.state.next_instance(template) if template.known <= 1 else None

    def _new_singles(self, template: Template, growth: int) -> list[InstanceGroup]:
        """Makes a group for each absent instance of a previous solution, and for as many others as may be new."""
        if not growth:
            return []
        self.program.grow(growth)
        state = self.state
        known: list[InstanceGroup] = []
        fresh: list[InstanceGroup] = []
        number = state.next_instance(template).number
        while number < template.known or len(known) + len(fresh) < growth:
            instance = template.instance(number)
            if not state.is_present(instance):
                group = InstanceGroup(template, (), self.program.variable(0, 1), 1, instance)
                (known if number < template.known else fresh).append(group)
            number += 1
        for earlier, later in pairwise(fresh):
            self.program.at_most(later.count, earlier.count)
        if fresh:
            for group in known:
                self.program.at_most(fresh[0].count, group.count)
        self.program.at_most(total(group.count for group in known), growth)
        return known + fresh

    def _ends_of(self, demand: Demand) -> list[tuple[InstanceGroup, Port, Score]]:
        """Returns the groups and ports that have room for a link, each with its penalty."""
        if demand in self._ends:
            return self._ends[demand]
        ports = demand.ends_among(self._considered)
        self.program.grow(len(ports) // 8)
        gauge = self.state.gauges.get(demand)
        ends = self._ends[demand] = []
        for tier, port in ports:
            for group in self.groups(port.template):
                sample = group.single or (
                    group.present[0] if group.present else self.state.next_instance(port.template)
                )
                if gauge is None or gauge(sample, port) is not None:
                    ends.append((group, port, tier.penalty))
        return ends

    def _add_need(self, group: InstanceGroup, need: Need, decision: Decision | None) -> None:
        program = self.program
        demands = decision.demands if decision else need.demands
        made = [link.target for link in decision.links] if decision else []
        users = [group.count] if len(demands) == 1 else [program.variable(0, group.most) for _ in demands]
        program.equal(total(users), group.count)
        self.arcs_from[group, need] = []
        for demand, using in zip(demands, users, strict=True):
            arcs = self._add_arcs(group, demand, using, made)
            self.arcs_from[group, need] += arcs
            if demand.is_unlimited:
                continue
            flows, wanted = total(arc.flow for arc in arcs), using * (demand.count - len(made))
            if self.state.network.is_optional(demand):
                program.at_most(flows, wanted)
                if demand.counts_as_unmade:
                    self.pay(self.state.objective.score(Criterion.UNMADE, 1), wanted - flows)
            else:
                program.equal(flows, wanted)

    def _add_arcs(self, source: InstanceGroup, demand: Demand, using: Linear, made: Sequence[Instance]) -> list[Arc]:
        """Adds the arcs of one demand, such that no instance has two links to the same target."""
        program = self.program
        by_target: dict[InstanceGroup, list[Arc]] = {}
        for target, port, penalty in self._ends_of(demand):
            is_loop = target is source and target.most == 1 and not demand.may_loop
            if not is_loop and target.single not in made:
                per_source = target.most if demand.is_unlimited else min(demand.count, target.most)
                arc = Arc(source, demand, target, port, penalty, program.variable(0, source.most * per_source))
                by_target.setdefault(target, []).append(arc)
                self.pay(penalty, arc.flow)
        for target, arcs in by_target.items():
            flows = total(arc.flow for arc in arcs)
            program.at_most(flows, target.count * source.most)
            if demand.count != 1:
                program.at_most(flows, using * target.most)
        arcs = [arc for same_target in by_target.values() for arc in same_target]
        self.arcs += arcs
        self.arcs_for.setdefault(demand, []).extend(arcs)
        return arcs
