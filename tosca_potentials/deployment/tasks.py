"""The order of steps while it is being worked out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from attrs import frozen

from tosca_potentials.deployment.actions import Action


class Task:
    """An action and the tasks that it waits for. With no action it is a *milestone*, which is only waited for."""

    __slots__ = ("action", "after")

    def __init__(self, action: Action | None, after: list[Task]) -> None:
        self.action = action
        self.after = after


@frozen(eq=False)
class Stretch:
    """Some tasks that are done as one: all wait for `first`, and `last` waits for all."""

    first: Task
    last: Task


class TaskList(list[Task]):
    """All tasks, in the order in which they were made."""

    def add(self, action: Action | None, *after: Task) -> Task:
        task = Task(action, list(after))
        self.append(task)
        return task

    def milestone(self, after: Iterable[Task] = ()) -> Task:
        return self.add(None, *after)

    def in_turn(self, actions: Sequence[Action], *after: Task) -> Stretch:
        """Adds one or more actions, each of which waits for the one before."""
        first = last = self.add(actions[0], *after)
        for action in actions[1:]:
            last = self.add(action, last)
        return Stretch(first, last)

    def enclose(self, start: int, after: Task) -> Task:
        """Makes the tasks from a position on wait for `after`, and returns a milestone that waits for them all."""
        tasks = self[start:]
        awaited = {earlier for task in tasks for earlier in task.after}
        for task in tasks:
            if not task.after:
                task.after.append(after)
        return self.milestone([task for task in tasks if task not in awaited] or [after])
