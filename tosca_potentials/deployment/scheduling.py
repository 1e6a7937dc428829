"""Orders tasks so that no limit is passed in any order that remains possible.

The tasks are first simulated, one by one, in an order that keeps the limits. Each task that takes some of a limit is
then made to wait for the tasks that freed what it took. In scheduling, this way to a partial order is called *chaining*.
"""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence

from attrs import Factory, define, frozen

from tosca_potentials.algorithms.topological_order import topological_order
from tosca_potentials.deployment.tasks import Task
from tosca_potentials.values.scalars import Amount

_MOST_TRIES = 8
_MOST_TASKS_TO_RETRY = 40_000
_MOST_CANDIDATES = 50
_MOST_VISITS = 1_000_000


@define(eq=False)
class TaskLimit:
    """A capacity, or the room that a rule leaves in one domain."""

    free: Amount
    """Before any task. It is negative if the previous plan passes the limit."""
    taken: dict[Task, Amount] = Factory(dict)
    freed: dict[Task, Amount] = Factory(dict)

    @property
    def is_scarce(self) -> bool:
        """True if some takers must wait for what is freed."""
        return bool(self.freed) and bool(self.taken) and sum(self.taken.values()) > self.free


@frozen(eq=False)
class Handover:
    """Something old should go only after its successor is there. It gives way where nothing else can go on."""

    successor: Task
    predecessor: Task
    instance: str | None = None
    """The instance that is down for a while if this gives way."""
    first_task: Task | None = None
    """The task that begins its new copy."""
    last_task: Task | None = None
    """The task that ends its old copy."""


def schedule(
    tasks: Sequence[Task], limits: Iterable[TaskLimit], handovers: Sequence[Handover], in_place: Collection[Task]
) -> list[Handover]:
    """Adds to the tasks what they must wait for, and returns the handovers that had to give way.

    `in_place` holds the last tasks of old copies that a new copy waits for already.
    """
    scarce = [limit for limit in limits if limit.is_scarce]
    broken: dict[Handover, None] = {}
    if scarce or in_place:
        trial = _best_trial(tasks, scarce, handovers, in_place)
        for task, earlier in trial.waits:
            task.after.append(earlier)
        broken = trial.broken
    for handover in handovers:
        if handover not in broken:
            handover.predecessor.after.append(handover.successor)
    return _restore(broken)


def _best_trial(
    tasks: Sequence[Task], limits: list[TaskLimit], handovers: Sequence[Handover], in_place: Collection[Task]
) -> _Trial:
    """Tries a few orders. Moves that free scarce room go first; then, those that were kept waiting the time before."""
    freeing = {task for limit in limits for task in limit.freed}
    urgency = {handover.first_task: 1 for handover in handovers if handover.last_task in freeing}
    trials = []
    for _ in range(max(1, min(_MOST_TRIES, _MOST_TASKS_TO_RETRY // len(tasks)))):
        trial = _Trial(tasks, limits, handovers, in_place, urgency)
        trial.run()
        trials.append(trial)
        if not trial.downtime or not trial.blocked:
            break
        for task in trial.blocked:
            urgency[task] = urgency.get(task, 0) + 1
    return min(trials, key=lambda trial: len(trial.downtime))


def _restore(broken: Iterable[Handover]) -> list[Handover]:
    """Puts back each handover that turns out to close no cycle, and returns the others."""
    visits, still_broken = 0, []
    for handover in broken:
        seen, waiting = {handover.successor}, [handover.successor]
        while waiting and handover.predecessor not in seen and visits < _MOST_VISITS:
            visits += 1
            earlier = set(waiting.pop().after) - seen
            seen |= earlier
            waiting += earlier
        if waiting or handover.predecessor in seen:
            still_broken.append(handover)
        else:
            handover.predecessor.after.append(handover.successor)
    return still_broken


@define(eq=False)
class _LimitState:
    """One limit during a trial."""

    limit: TaskLimit
    free: Amount
    shares: deque[tuple[Amount, Task | None]]
    """What is free, by the task that freed it. None stands for what was free at the start."""
    overload_freers: list[Task] = Factory(list)
    """The tasks that have brought an overfull limit back to its size. Every taker waits for them."""
    waiting: list[Task] = Factory(list)

    def give_back(self, task: Task) -> None:
        amount = self.limit.freed[task]
        if self.free < 0:
            self.overload_freers.append(task)
        self.free += amount
        if self.free > 0:
            self.shares.append((min(amount, self.free), task))

    def take(self, task: Task) -> list[Task]:
        """Returns the tasks that freed what this one takes."""
        wanted, freers = self.limit.taken[task], list(self.overload_freers)
        self.free -= wanted
        while wanted > 0 and self.shares:
            amount, freer = self.shares.popleft()
            if amount > wanted:
                self.shares.appendleft((amount - wanted, freer))
            wanted -= amount
            if freer is not None:
                freers.append(freer)
        return freers


class _Trial:
    """Simulates the tasks. Whatever takes nothing is done at once; the takers go one at a time, the urgent first."""

    def __init__(
        self,
        tasks: Sequence[Task],
        limits: list[TaskLimit],
        handovers: Sequence[Handover],
        in_place: Collection[Task],
        urgency: Mapping[Task | None, int],
    ) -> None:
        self.waits: list[tuple[Task, Task]] = []
        """Each taker, with a task that it must wait for."""
        self.broken: dict[Handover, None] = {}
        self.blocked: dict[Task, None] = {}
        """The takers that were on a circle."""
        self._in_place = in_place
        self._rank = {task: (-urgency.get(task, 0), position) for position, task in enumerate(tasks)}
        self._unfinished = {task: len(task.after) for task in tasks}
        """With how many tasks each still waits for."""
        self._followers: dict[Task, list[Task]] = {task: [] for task in tasks}
        self._handovers_from: dict[Task, list[Handover]] = {}
        self._handovers_to: dict[Task, list[Handover]] = {}
        self._takes: dict[Task, list[_LimitState]] = {}
        self._frees: dict[Task, list[_LimitState]] = {}
        self._waiting_at: dict[Task, _LimitState] = {}
        self._takers: list[tuple[tuple[int, int], Task]] = []
        for task in tasks:
            for earlier in task.after:
                self._followers[earlier].append(task)
        for handover in handovers:
            self._unfinished[handover.predecessor] += 1
            self._handovers_from.setdefault(handover.successor, []).append(handover)
            self._handovers_to.setdefault(handover.predecessor, []).append(handover)
        for limit in limits:
            room = _LimitState(limit, limit.free, deque([(limit.free, None)] if limit.free > 0 else []))
            for task in limit.taken:
                self._takes.setdefault(task, []).append(room)
            for task in limit.freed:
                self._frees.setdefault(task, []).append(room)
        self._ready = [task for task, number in self._unfinished.items() if number == 0]

    @property
    def downtime(self) -> set[str]:
        return {handover.instance for handover in self.broken if handover.instance is not None}

    def run(self) -> None:
        while self._unfinished:
            if self._ready:
                task = self._ready.pop()
                if task in self._takes:
                    heapq.heappush(self._takers, (self._rank[task], task))
                else:
                    self._finish(task)
            elif self._takers:
                _, task = heapq.heappop(self._takers)
                self._try_to_take(task)
            else:
                self._break_circles()

    def _try_to_take(self, task: Task) -> None:
        for room in self._takes[task]:
            if room.limit.taken[task] > room.free and any(freer in self._unfinished for freer in room.limit.freed):
                room.waiting.append(task)
                self._waiting_at[task] = room
                return
        for room in self._takes[task]:
            self.waits += [(task, freer) for freer in room.take(task)]
        self._finish(task)

    def _finish(self, task: Task) -> None:
        del self._unfinished[task]
        for room in self._frees.get(task, ()):
            room.give_back(task)
            for waiting in room.waiting:
                del self._waiting_at[waiting]
            self._ready += room.waiting
            room.waiting.clear()
        for follower in self._followers[task]:
            self._count_down(follower)
        for handover in self._handovers_from.get(task, ()):
            if handover not in self.broken:
                self._count_down(handover.predecessor)

    def _count_down(self, task: Task) -> None:
        self._unfinished[task] -= 1
        if self._unfinished[task] == 0:
            self._ready.append(task)

    def _break_circles(self) -> None:
        """On each circle that waits for no other, lets the old copy go first whose going stops the fewest instances."""
        awaited = {task: self._awaited_by(task) for task in self._unfinished}
        order = topological_order(awaited)
        for circle in order.cycles:
            if order.depth[circle[0]] > 0:
                continue
            waiting = [task for task in circle if task in self._waiting_at]
            self.blocked.update(dict.fromkeys(waiting))
            is_enough: dict[Task, bool] = {task: True for task in circle if task in self._in_place}
            for task in waiting:
                room = self._waiting_at[task]
                for freer in awaited[task]:
                    fits = room.limit.taken[task] <= room.free + room.limit.freed[freer]
                    is_enough[freer] = fits or is_enough.get(freer, False)
            candidates = sorted(is_enough, key=lambda task: not is_enough[task])[:_MOST_CANDIDATES]
            options = [(task, self._handovers_before(task)) for task in candidates]
            _, chosen = min(
                ((task, handovers) for task, handovers in options if handovers),
                key=lambda option: (
                    not is_enough[option[0]],
                    sum(handover.instance is not None for handover in option[1]),
                ),
            )
            for handover in chosen:
                self.broken[handover] = None
                self._count_down(handover.predecessor)

    def _awaited_by(self, task: Task) -> list[Task]:
        if task in self._waiting_at:
            earlier: Iterable[Task] = self._waiting_at[task].limit.freed
        else:
            earlier = [*task.after, *(handover.successor for handover in self._open_handovers(task))]
        return [other for other in earlier if other in self._unfinished]

    def _open_handovers(self, task: Task) -> list[Handover]:
        handovers = self._handovers_to.get(task, ())
        return [
            handover for handover in handovers if handover not in self.broken and handover.successor in self._unfinished
        ]

    def _handovers_before(self, last: Task) -> list[Handover]:
        """Returns the handovers that hold up a task, or one that it waits for."""
        reached = [last]
        seen = {last}
        for task in reached:
            earlier = [other for other in task.after if other in self._unfinished and other not in seen]
            seen.update(earlier)
            reached += earlier
        return list(dict.fromkeys(handover for task in reached for handover in self._open_handovers(task)))
