"""The declarative workflows: `Standard` on nodes, woven with `Configure` on relationships (TOSCA 1.3 §5.8, §7.2)."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping

from attrs import Factory, evolve, frozen

from tosca_potentials.deployment.actions import Action
from tosca_potentials.deployment.hosts import acts_on_the_target
from tosca_potentials.deployment.operations import CalledOperation
from tosca_potentials.deployment.precedence import precedence_among, target_among
from tosca_potentials.deployment.running_plan import RunningPlan
from tosca_potentials.deployment.tasks import Stretch, Task, TaskList
from tosca_potentials.deployment.workflow_calls import WorkflowCall
from tosca_potentials.model.templates.workflows import Workflow
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship

STARTUP = ("create", "configure", "start")
SHUTDOWN = ("stop", "delete")
_STATE_AFTER = {
    "create": "created",
    "configure": "configured",
    "start": "started",
    "stop": "configured",
    "delete": "deleted",
}
_ACQUIRE, _RELEASE = CalledOperation("acquire"), CalledOperation("release")


@frozen(eq=False)
class Startup:
    """The tasks that bring one instance up. For an existing one, all three are the same."""

    create: Stretch
    configure: Stretch
    start: Stretch
    connections: list[Task] = Factory(list)
    """The `add_target` and `add_source` of its own relationships."""


@frozen(eq=False)
class Shutdown:
    """The tasks that take one instance down."""

    unneeded: Task
    """The milestone at which nothing needs the instance any more."""
    stop: Stretch
    delete: Stretch


class Lifecycle:
    """Adds the tasks that bring instances up or take them down. All other instances are taken to be running."""

    def __init__(
        self,
        running: RunningPlan,
        tasks: TaskList,
        expand: Callable[[WorkflowCall, Task], Task],
        lost: Collection[str] = (),
    ) -> None:
        """`expand` adds the tasks of an imperative workflow after a task, and returns the one that ends it.

        No operation of a relationship is run on the instances that are `lost`.
        """
        self._lost = lost
        self._running = running
        self._tasks = tasks
        self._expand = expand
        self._inner_copies: dict[BoundRelationship, list[BoundRelationship]] = {}
        for relationship in running.bound.planned_relationships():
            if relationship.origin is not None:
                self._inner_copies.setdefault(relationship.origin, []).append(relationship)

    def bring_up(self, instances: Iterable[BoundInstance]) -> dict[BoundInstance, Startup]:
        """Creates, configures and starts each instance, after its targets and with its relationships."""
        stand_ins, workflows = _stand_ins(instances, STARTUP, "deploy")
        own = {
            instance: self._startup(instance, workflows)
            for instance, stand_in in stand_ins.items()
            if stand_in is instance
        }
        precedence = precedence_among(own, stand_ins)
        for instance, owner in precedence.owners.items():
            own[instance].create.first.after.append(own[owner].create.last)
            own[owner].configure.first.after.append(own[instance].start.last)
        for need in precedence.needs:
            own[need.source].create.first.after.append(own[need.target].start.last)
        created_targets = {
            need.relationship: own[need.target].create.last
            for need, can_be_created in precedence.cyclic_needs.items()
            if can_be_created and need.relationship.source is need.source
        }
        startups = {instance: own[stand_in] for instance, stand_in in stand_ins.items()}
        for instance, startup in own.items():
            if not instance.template.existing:
                for relationship in instance.relationships():
                    self._weave_in(relationship, startup, startups, created_targets.get(relationship))
        return startups

    def _startup(self, instance: BoundInstance, workflows: Mapping[BoundInstance, Mapping[str, Workflow]]) -> Startup:
        if instance.template.existing:
            acquire = self._inventory_task(instance, _ACQUIRE)
            return Startup(acquire, acquire, acquire)
        create = self._node_operation(instance, "create", workflows)
        configure = self._node_operation(instance, "configure", workflows, create.last)
        return Startup(create, configure, self._node_operation(instance, "start", workflows, configure.last))

    def _weave_in(
        self,
        relationship: BoundRelationship,
        source: Startup,
        startups: Mapping[BoundInstance, Startup],
        created_target: Task | None,
    ) -> None:
        """Adds a relationship of a new source. A target that runs already is not configured again (§5.8.5.4)."""
        target_instance = target_among(relationship, startups)
        started = [source.start.last]
        if target_instance is not None:
            target = startups[target_instance]
            started.append(target.start.last)
            if not target_instance.template.existing:
                _around_configure(self.relationship_task, relationship, "target", target)
        before = _around_configure(self.relationship_task, relationship, "source", source)
        if created_target is not None:
            before.after.append(created_target)
        source.connections.append(self.relationship_task(relationship, "add_target", *started))
        source.connections.append(self.relationship_task(relationship, "add_source", *started))

    def configure_target(self, relationship: BoundRelationship, target: Startup) -> None:
        """Has a new target configured for a source that runs already, as it would be for a new source."""
        _around_configure(self.task_if_implemented, relationship, "target", target)

    def take_down(self, instances: Iterable[BoundInstance]) -> dict[BoundInstance, Shutdown]:
        """Removes the relationships of each instance, and stops and deletes it, before its targets stop."""
        stand_ins, workflows = _stand_ins(instances, SHUTDOWN, "undeploy")
        own = {
            instance: self._shutdown(instance, workflows)
            for instance, stand_in in stand_ins.items()
            if stand_in is instance
        }
        precedence = precedence_among(own, stand_ins)
        for instance, owner in precedence.owners.items():
            own[instance].unneeded.after.append(own[owner].stop.last)
            own[owner].delete.first.after.append(own[instance].delete.last)
        for need in precedence.needs:
            own[need.target].unneeded.after.append(own[need.source].delete.last)
        cyclic_needs = {need.relationship: need for need in precedence.cyclic_needs}
        for instance, shutdown in own.items():
            if instance.template.existing:
                continue
            for relationship in instance.relationships():
                ends, unneeded = [shutdown], shutdown.unneeded
                if (
                    (cyclic := cyclic_needs.get(relationship))
                    and instance.inner is None
                    and cyclic.target.inner is None
                ):
                    # On a cycle, the relationship is removed while both its ends still run.
                    ends.append(own[cyclic.target])
                    unneeded = shutdown.unneeded if precedence.cyclic_needs[cyclic] else own[cyclic.target].unneeded
                # Not every edition of `Configure` has `remove_source`.
                removals = [
                    self.relationship_task(relationship, "remove_target", unneeded),
                    self.task_if_implemented(relationship, "remove_source", unneeded),
                ]
                for end in ends:
                    end.stop.first.after.extend(removals)
        return {instance: own[stand_in] for instance, stand_in in stand_ins.items()}

    def _shutdown(self, instance: BoundInstance, workflows: Mapping[BoundInstance, Mapping[str, Workflow]]) -> Shutdown:
        unneeded = self._tasks.milestone()
        if instance.template.existing:
            release = self._inventory_task(instance, _RELEASE, unneeded)
            return Shutdown(unneeded, release, release)
        stop = self._node_operation(instance, "stop", workflows, unneeded)
        return Shutdown(unneeded, stop, self._node_operation(instance, "delete", workflows, stop.last))

    def _inventory_task(self, instance: BoundInstance, operation: CalledOperation, *after: Task) -> Stretch:
        """Stock is acquired or released. A node that exists for certain only comes into use, or goes out of it."""
        is_certain = self._running.bound.inventory.is_certain(instance)
        task = self._tasks.add(None if is_certain else Action(self._running, instance, operation), *after)
        return Stretch(task, task)

    def _node_operation(
        self,
        instance: BoundInstance,
        name: str,
        workflows: Mapping[BoundInstance, Mapping[str, Workflow]],
        *after: Task,
    ) -> Stretch:
        """A substituted instance is implemented by what is inside it, so its own scripts are not run (TOSCA 2.0 §7.2.1)."""
        running, full_name = self._running, f"Standard.{name}"
        if instance.inner is None:
            actions = [
                Action(running, instance, operation) for operation in running.operations.find(instance, full_name)
            ]
            actions[-1].node_state = _STATE_AFTER[name]
            return self._tasks.in_turn(actions, *after)
        first = self._tasks.milestone(after)
        workflow = workflows.get(instance, {}).get(name)
        done = first if workflow is None else self._expand(WorkflowCall(instance.inner, workflow), first)
        of_groups = [operation for operation in running.operations.find(instance, full_name) if operation.group]
        actions = [Action(running, instance, operation) for operation in of_groups or [CalledOperation(full_name)]]
        actions[-1].node_state = _STATE_AFTER[name]
        return Stretch(first, self._tasks.in_turn(actions, done).last)

    def relationship_task(self, relationship: BoundRelationship, name: str, *after: Task) -> Task:
        """Adds one operation of `Configure`, or a milestone in its place if what it would act on is lost."""
        return self._tasks.add(self._relationship_action(relationship, name), *after)

    def task_if_implemented(self, relationship: BoundRelationship, name: str, *after: Task) -> Task:
        """As `relationship_task`, but an operation with no implementation is only a milestone too."""
        action = self._relationship_action(relationship, name)
        return self._tasks.add(action if action and action.operation.implementation else None, *after)

    def _relationship_action(self, relationship: BoundRelationship, name: str) -> Action | None:
        """An operation that an inner copy of the relationship implements is left to that."""
        find, full_name = self._running.operations.find, f"Configure.{name}"
        (operation,) = find(relationship, full_name)
        copies = self._inner_copies.get(relationship)
        if copies and any(find(copy, full_name)[0].implementation for copy in copies):
            operation = evolve(operation, implementation=None)
        if self._lost:
            end = relationship.end.real if acts_on_the_target(operation) else relationship.source
            if end.name in self._lost or self._running.hosts.of_operation(relationship, operation, None) in self._lost:
                return None
        return Action(self._running, relationship, operation)


def _around_configure(
    add_task: Callable[[BoundRelationship, str, Task], Task],
    relationship: BoundRelationship,
    end: str,
    startup: Startup,
) -> Task:
    """Adds the operations before and after the `configure` of one end of a relationship, and returns the first."""
    before = add_task(relationship, f"pre_configure_{end}", startup.create.last)
    startup.configure.first.after.append(before)
    startup.start.first.after.append(add_task(relationship, f"post_configure_{end}", startup.configure.last))
    return before


def has_lifecycle(instance: BoundInstance) -> bool:
    """False for an instance that only stands for another node."""
    return not instance.has_selected and not instance.awaits_selection


def instances_inside(instance: BoundInstance) -> Iterator[BoundInstance]:
    """Yields the instances with a lifecycle inside a substituted one, at every depth."""
    if instance.inner is not None:
        for inside in filter(has_lifecycle, instance.inner.instances()):
            yield inside
            yield from instances_inside(inside)


def mapped_workflow(instance: BoundInstance, interface: str, operation: str) -> Workflow | None:
    """Returns the workflow that a substitution maps an operation of the substituted instance to (TOSCA 2.0 §15.6)."""
    inner = instance.inner
    if inner is None or inner.expansion is None:
        return None
    by_operation = inner.expansion.mappings.interfaces.get(interface)
    if not isinstance(by_operation, Mapping):
        return None
    return inner.analysis.service.workflows.get(str(by_operation.get(operation)))


def _stand_ins(
    instances: Iterable[BoundInstance], operations: tuple[str, ...], own_workflow: str
) -> tuple[dict[BoundInstance, BoundInstance], dict[BoundInstance, dict[str, Workflow]]]:
    """Finds the substituted instances whose offer has workflows for these operations (TOSCA 1.3 §3.8.12.2).

    Returns, for each instance, itself or the one whose workflows take care of it; and those workflows, by operation.
    A workflow is for the whole of an offer, so it is not used where some instances inside stay as they are.
    """
    stand_ins = {instance: instance for instance in instances}
    workflows = {}
    for instance in stand_ins:
        if instance.inner is None or stand_ins[instance] is not instance:
            continue
        mapped = {name: workflow for name in operations if (workflow := mapped_workflow(instance, "Standard", name))}
        if not mapped and own_workflow in instance.inner.analysis.service.workflows:
            mapped = {operations[0]: instance.inner.analysis.service.workflows[own_workflow]}
        inside = list(instances_inside(instance)) if mapped else []
        if mapped and all(inner in stand_ins for inner in inside):
            workflows[instance] = mapped
            stand_ins.update(dict.fromkeys(inside, instance))
    return stand_ins, workflows
