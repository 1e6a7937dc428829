"""The tasks that turn the topology of the previous plan into that of the new one."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.deployment.lifecycle import Shutdown, Startup
from tosca_potentials.deployment.limits import Side, capacity_limits, ends_of, rule_limits
from tosca_potentials.deployment.precedence import target_among
from tosca_potentials.deployment.replacement import Replacement, deployed_instances, relationships_by_key
from tosca_potentials.deployment.running_plan import RunningPlan
from tosca_potentials.deployment.scheduling import Handover, schedule
from tosca_potentials.deployment.tasks import Stretch, Task, TaskList
from tosca_potentials.deployment.workflows import WorkflowExpander
from tosca_potentials.topology.binding import bind_plan
from tosca_potentials.topology.bound_records import BoundInstance, BoundRelationship


class Transition:
    """Brings up what is new and takes down what is old, each old copy after its new one wherever there is room."""

    def __init__(self, old: RunningPlan, new: RunningPlan, replacement: Replacement, tasks: TaskList) -> None:
        self._old, self._new = old, new
        self._old_context, self._new_context = CheckContext(old.bound), CheckContext(new.bound)
        self._before, self._after = deployed_instances(self._old_context), deployed_instances(self._new_context)
        self._old_lifecycle = WorkflowExpander(old, tasks, replacement.lost).lifecycle
        self._new_lifecycle = WorkflowExpander(new, tasks).lifecycle
        self._replacement = replacement
        self._tasks = tasks
        self._handovers: list[Handover] = []

    def add_tasks(self) -> tuple[str, ...]:
        """Adds the tasks, and returns the instances that stop before their new copy starts."""
        before, after, replacement = self._before, self._after, self._replacement
        kept = {name: None for name in after if name in before and name not in replacement.renewed}
        startups = self._new_lifecycle.bring_up(after[name] for name in after if name not in kept)
        shutdowns = self._old_lifecycle.take_down(
            before[name] for name in before if name not in kept and name not in replacement.lost
        )
        added = self._add_relationships(kept, startups)
        removed = self._remove_relationships(kept, shutdowns, added)
        self._remove_lost_sources(kept, startups)
        in_place = self._hand_over(startups, shutdowns)
        new_side = Side(
            [self._new_context],
            {instance.name: startup.create.first for instance, startup in startups.items()},
            {ends_of(relationship): addition.first for relationship, addition in added.items()},
        )
        old_side = Side(
            self._old_contexts(),
            {instance.name: shutdown.delete.last for instance, shutdown in shutdowns.items()},
            {ends_of(relationship): task for relationship, task in removed.items()},
            replacement.lost,
        )
        limits = [
            *capacity_limits(old_side, new_side, replacement),
            *rule_limits(old_side, new_side, replacement, self._tasks),
        ]
        broken = schedule(self._tasks, limits, self._handovers, in_place)
        down = replacement.in_place | {handover.instance for handover in broken}
        return tuple(name for name in after if name in down)

    def _old_contexts(self) -> list[CheckContext]:
        old, new = self._old.bound, self._new.bound
        if old.graph is new.graph or not any(service.analysis.has_rules for service in new.services):
            return [self._old_context]
        return [self._old_context, CheckContext(bind_plan(new.graph, old.plan, is_deployed=True))]

    def _changed_relationships(
        self, instances: Mapping[str, BoundInstance], kept: Collection[str]
    ) -> list[BoundRelationship]:
        """Returns those relationships of the kept instances that the other plan lacks."""
        sources = (instances[name] for name in kept if not instances[name].template.existing)
        by_key = relationships_by_key(sources)
        return [relationship for key, relationship in by_key.items() if key not in self._replacement.kept_relationships]

    def _add_relationships(
        self, kept: Collection[str], startups: Mapping[BoundInstance, Startup]
    ) -> dict[BoundRelationship, Stretch]:
        """Connects the instances that go on running to their new targets (TOSCA 1.3 §5.8.5.4.1).

        A new copy of a target knows nothing of the old one's sources, so it is told of them as any new target is.
        """
        added, lifecycle = {}, self._new_lifecycle
        for relationship in self._changed_relationships(self._after, kept):
            target = target_among(relationship, startups)
            started = [] if target is None else [startups[target].start.last]
            if target is not None and not target.template.existing:
                lifecycle.configure_target(relationship, startups[target])
            first = lifecycle.relationship_task(relationship, "add_target", *started)
            is_a_new_copy = relationship.end.real.name in self._replacement.renewed
            add_task = lifecycle.task_if_implemented if is_a_new_copy else lifecycle.relationship_task
            added[relationship] = Stretch(first, add_task(relationship, "add_source", first))
        return added

    def _remove_relationships(
        self,
        kept: Collection[str],
        shutdowns: Mapping[BoundInstance, Shutdown],
        added: Mapping[BoundRelationship, Stretch],
    ) -> dict[BoundRelationship, Task]:
        """Removes old targets, after the new ones of the same requirement are added, and before they stop."""
        additions: dict[tuple[str, str], list[Task]] = {}
        for relationship, addition in added.items():
            additions.setdefault((relationship.source.name, relationship.record.requirement), []).append(addition.last)
        all_added = {requirement: self._tasks.milestone(tasks) for requirement, tasks in additions.items()}
        added_by_ends = {ends_of(relationship): addition.first for relationship, addition in added.items()}
        removed, replacement = {}, self._replacement
        for relationship in self._changed_relationships(self._before, kept):
            end, ends = relationship.end.real.name, ends_of(relationship)
            first = self._old_lifecycle.relationship_task(relationship, "remove_target")
            last = self._old_lifecycle.task_if_implemented(relationship, "remove_source", first)
            removed[relationship] = last
            if (target := target_among(relationship, shutdowns)) is not None:
                shutdowns[target].unneeded.after.append(last)
            if ends in added_by_ends and (end in replacement.lost or end not in replacement.renewed):
                # Removing a relationship that has only changed, or one to a lost copy, must not undo the new one.
                added_by_ends[ends].after.append(last)
            elif successor := all_added.get((relationship.source.name, relationship.record.requirement)):
                self._handovers.append(Handover(successor, first))
        return removed

    def _remove_lost_sources(self, kept: Collection[str], startups: Mapping[BoundInstance, Startup]) -> None:
        """Tells the targets that go on running of the sources that are lost, before a new copy of one is connected."""
        for name, instance in self._before.items():
            if name not in self._replacement.lost or instance.template.existing:
                continue
            removals = self._tasks.milestone(
                self._old_lifecycle.task_if_implemented(relationship, "remove_source")
                for relationship in instance.relationships()
                if relationship.end.real.name in kept
            )
            if name in self._after:
                for connection in startups[self._after[name]].connections:
                    connection.after.append(removals)

    def _hand_over(
        self, startups: Mapping[BoundInstance, Startup], shutdowns: Mapping[BoundInstance, Shutdown]
    ) -> set[Task]:
        """Orders the two copies of each renewed instance. Returns the last tasks of those old copies that go first."""
        in_place = set()
        for name, instance in self._after.items():
            if name not in self._replacement.renewed or self._before[name] not in shutdowns:
                continue
            startup, shutdown = startups[instance], shutdowns[self._before[name]]
            if name in self._replacement.in_place:
                startup.create.first.after.append(shutdown.delete.last)
                in_place.add(shutdown.delete.last)
            else:
                handover = Handover(
                    startup.start.last, shutdown.unneeded, name, startup.create.first, shutdown.delete.last
                )
                connected = self._tasks.milestone(startup.connections)
                self._handovers += [handover, Handover(connected, shutdown.unneeded)]
        return in_place
