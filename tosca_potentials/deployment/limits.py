"""States capacity and the strict rules as limits, from which the steps of a replan take and to which they give back."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence

from attrs import Factory, define, frozen

from tosca_potentials.checking.capacity import check_capacity
from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.rules.chains import ChainError, Chains
from tosca_potentials.checking.rules.domains import Domains, domains_of_members, domains_of_others
from tosca_potentials.checking.rules.scope import RuleScope, scopes_of
from tosca_potentials.deployment.replacement import Replacement
from tosca_potentials.deployment.scheduling import TaskLimit
from tosca_potentials.deployment.tasks import Task, TaskList
from tosca_potentials.policies.amounts import amount_of
from tosca_potentials.policies.rules import Avoid, Separate
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship
from tosca_potentials.values.scalars import Amount


@frozen(eq=False)
class Side:
    """One of the two plans, with the tasks at which its parts begin (in the new plan) or end (in the old)."""

    contexts: Sequence[CheckContext]
    """The plan, bound to its own design. The old one may be bound to the new design too, for the rules that are new."""
    instance_tasks: Mapping[str, Task]
    relationship_tasks: Mapping[tuple[str, str, str], Task]
    """For the relationships of instances that are kept, by source, requirement and innermost target."""
    gone: frozenset[str] = frozenset()
    """The instances that hold nothing, as they are lost."""

    def task_of(self, relationship: BoundRelationship) -> Task | None:
        """Returns the task from which, or until which, a relationship holds room. None if it does so throughout."""
        if relationship.source.name in self.instance_tasks:
            return self.instance_tasks[relationship.source.name]
        return self.relationship_tasks.get(ends_of(relationship))


def ends_of(relationship: BoundRelationship) -> tuple[str, str, str]:
    """Returns the names of a relationship's source, requirement and innermost target."""
    return relationship.source.name, relationship.record.requirement, relationship.end.real.name


def capacity_limits(old: Side, new: Side, replacement: Replacement) -> Iterator[TaskLimit]:
    """Yields a limit for each capacity that both plans use. The two copies of a renewed instance share none."""
    before = {(usage.instance, usage.capability, usage.property): usage for usage in check_capacity(old.contexts[0])}
    for usage in check_capacity(new.contexts[0]):
        earlier, total = before.get((usage.instance, usage.capability, usage.property)), amount_of(usage.total)
        if earlier is None or total is None or usage.instance in replacement.renewed:
            continue
        limit = TaskLimit(total)
        for relationship, share in zip(usage.takers, usage.shares, strict=True):
            if share and (task := _task_unless_certain(new, relationship)):
                _add(limit.taken, task, share)
            elif share:
                limit.free -= share
        for relationship, share in zip(earlier.takers, earlier.shares, strict=True):
            if share and relationship.source.name not in old.gone and (task := _task_unless_certain(old, relationship)):
                _add(limit.freed, task, share)
                limit.free -= share
        yield limit


def _task_unless_certain(side: Side, relationship: BoundRelationship) -> Task | None:
    """What a node of the inventory takes for certain, it takes whether or not the plan uses it."""
    is_certain = side.contexts[0].topology.inventory.is_certain(relationship.source)
    return None if is_certain else side.task_of(relationship)


def _add(amounts: dict[Task, Amount], task: Task, amount: Amount) -> None:
    amounts[task] = amounts.get(task, 0) + amount


@define
class _Presence:
    """Who is in one domain. Each name has the task at which it comes or goes, or None if there is no such task."""

    old: dict[str, Task | None] = Factory(dict)
    new: dict[str, Task | None] = Factory(dict)

    def throughout(self) -> list[str]:
        """Two copies of one instance count once, and so as if it stayed."""
        return [name for name, task in self.new.items() if task is None or name in self.old]

    def coming(self) -> list[Task]:
        return [task for name, task in self.new.items() if task is not None and name not in self.old]

    def going(self) -> list[Task]:
        return [task for name, task in self.old.items() if task is not None and name not in self.new]

    def as_limit(self, most: int) -> TaskLimit:
        limit = TaskLimit(most - len(self.throughout()) - len(self.going()))
        for task in self.coming():
            _add(limit.taken, task, 1)
        for task in self.going():
            _add(limit.freed, task, 1)
        return limit


def rule_limits(old: Side, new: Side, replacement: Replacement, tasks: TaskList) -> Iterator[TaskLimit]:
    """Yields a limit for each domain of each strict Separate and Avoid of the new design.

    Reserve needs none: it says who may come, and every instance that comes is one of the new plan.
    """
    earlier: dict[Hashable, list[tuple[RuleScope, Separate | Avoid]]] = {}
    for context in old.contexts:
        for key, scope, rule in _strict_rules(context):
            earlier.setdefault(key, []).append((scope, rule))
    for key, scope, rule in _strict_rules(new.contexts[0]):
        sorter = _DomainSorter(replacement)
        sorter.count(new, scope, rule, is_new=True)
        for old_scope, old_rule in earlier.get(key, ()):
            sorter.count(old, old_scope, old_rule, is_new=False)
        for domain, members in sorter.members.items():
            if isinstance(rule, Separate):
                yield members.as_limit(rule.max_per_domain)
            elif domain in sorter.others:
                yield _avoid_limit(members, sorter.others[domain], rule.max_per_domain, tasks)


def _strict_rules(context: CheckContext) -> Iterator[tuple[Hashable, RuleScope, Separate | Avoid]]:
    """Yields each with a key that the same rule has in the other plan."""
    for scope in scopes_of(context):
        for rule in scope.service.analysis.rules.enforced:
            if isinstance(rule, Separate | Avoid) and rule.strict:
                service = scope.service
                yield (
                    (service.prefix, service.analysis.service.prefix, rule.policy.name, rule.policy.type.name),
                    scope,
                    rule,
                )


class _DomainSorter:
    """Sorts the members of one rule, and its others, into the domains that they have in either plan."""

    def __init__(self, replacement: Replacement) -> None:
        self._renewed = replacement.renewed
        self.members: dict[Hashable, _Presence] = {}
        self.others: dict[Hashable, _Presence] = {}

    def count(self, side: Side, scope: RuleScope, rule: Separate | Avoid, is_new: bool) -> None:
        chains = scope.chains(rule.domain.via)
        try:
            members = domains_of_members(scope, rule)
            self._enter(self.members, members, side, chains, is_new)
            if isinstance(rule, Avoid):
                others = domains_of_others(scope, rule, rule.others)
                own = {member.real for held in members.holding.values() for member in held}
                holding = {
                    domain: [other for other in held if other.real not in own]
                    for domain, held in others.holding.items()
                }
                self._enter(self.others, Domains(holding, [], []), side, chains, is_new)
        except ChainError:
            # Only the previous plan can have such a chain, and then it did not keep the rule either.
            return

    def _enter(
        self, presences: dict[Hashable, _Presence], domains: Domains, side: Side, chains: Chains, is_new: bool
    ) -> None:
        for domain, held in domains.holding.items():
            key: Hashable = domain
            if isinstance(domain, BoundInstance):
                key = BoundInstance, domain.name, is_new and domain.name in self._renewed
            presence = presences.setdefault(key, _Presence())
            by_name = presence.new if is_new else presence.old
            for instance in held:
                if instance.real.name not in side.gone:
                    by_name[instance.name] = _task_on_chain(instance, side, chains)


def _task_on_chain(member: BoundInstance, side: Side, chains: Chains) -> Task | None:
    """Returns the task at which a member enters or leaves its domain: its own, or that of a relationship on its chain."""
    if member.real.name in side.instance_tasks:
        return side.instance_tasks[member.real.name]
    relationship = chains.to_host(member)
    while relationship is not None and side.task_of(relationship) is None:
        relationship = chains.to_host(relationship.end)
    return None if relationship is None else side.task_of(relationship)


def _avoid_limit(members: _Presence, others: _Presence, most: int, tasks: TaskList) -> TaskLimit:
    """While no member is in the domain, it has room for all the others. The members hold that room together."""
    limit = others.as_limit(most)
    coming, going = members.coming(), members.going()
    if members.throughout() or (coming and going):
        return limit
    room = len(others.old) + len(others.new)
    if coming:
        arrival = tasks.milestone()
        for task in coming:
            task.after.append(arrival)
        limit.free += room
        limit.taken[arrival] = room
    elif going:
        limit.freed[tasks.milestone(going)] = room
    else:
        limit.free += room
    return limit
