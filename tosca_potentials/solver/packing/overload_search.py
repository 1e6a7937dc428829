"""Local search in which bins may be overloaded, until none is.

Each step exchanges up to two items of an overloaded bin for up to two of another bin, so as to lower the weighted
overload most. Where no exchange lowers it, the overloaded resources of that bin gain weight, which drives the search
on (Morris, "The breakout method for escaping from local minima", 1993). Rules are kept at all times.
"""

from __future__ import annotations

from functools import cache
from itertools import chain, combinations, islice
from math import inf
from random import Random

import numpy as np

from tosca_potentials.solver.packing.arrays import NOTHING, Array, ModelArrays
from tosca_potentials.solver.packing.partial import OpenBin, PartialPacking
from tosca_potentials.solver.packing.problem import Bin

_MOST_SUBSETS = 32
"""How many sets of its items a bin offers at one time: all of up to two items, for a bin of seven."""
_AMOUNTS_PER_STEP = 30_000
"""A step compares about so many amounts. Fewer would not repay the time that numpy takes to start each operation."""
_LEAST_SAMPLE = 4
"""A step compares at least so many subsets of its bin, with at least so many other bins."""
EXCHANGES_TRIED = 12
"""Rules are checked only for so many of the best exchanges."""
_EVICTIONS_PER_ITEM = 20
"""Placing gives up when rules have pushed out so many items for each that was to be placed."""
_STEPS_PER_BIN = 10
"""Each overloaded bin adds so many steps to the patience, which is about what its weights need to grow."""
_GROWTH = 3
"""The factor by which a weight grows. Factors below 2, and weights that decay, solved fewer tight problems."""
_LARGEST_WEIGHT = 1e6
"""Beyond this all weights are scaled down, since single precision would lose the small ones."""
_LEAST_GAIN = 1e-3
"""A smaller share of a bin's overload may be an error of rounding."""
_FORBIDDEN = np.float32(1e30)


@cache
def _subset_table(items: int, subsets: int) -> Array:
    """Two rows of positions in a list of items that ends with nothing: for no item, each item, and each pair."""
    singles = ((position, NOTHING) for position in range(items))
    chosen = list(islice(chain(singles, combinations(range(items), 2)), subsets - 1))
    return np.array([(NOTHING, NOTHING)] * (subsets - len(chosen)) + chosen).T


class OverloadSearch:
    """Works on a packing in place. Each bin has a position, and `spare_positions` more bins can be opened."""

    def __init__(self, arrays: ModelArrays, packing: PartialPacking, spare_positions: int, random: Random) -> None:
        self.packing = packing
        self._arrays, self._random = arrays, random
        self._noise = np.random.default_rng(random.getrandbits(32))
        model = arrays.model
        positions = len(packing.bins) + spare_positions
        typical = min(_MOST_SUBSETS, model.count // max(1, len(packing.bins)) + 2)
        self._subsets = min(_MOST_SUBSETS, 1 + typical * (typical + 1) // 2)
        # Scaling by a power of two keeps amounts exact, so that an exact fit shows no overload.
        self._scale = 2.0 ** -np.round(np.log2(np.array(model.totals, float) / max(1, len(packing.bins))))
        demand = arrays.demand.astype(float) * self._scale
        self._demand = np.ascontiguousarray(np.vstack([demand, np.zeros(len(self._scale))]).T, np.float32)
        self._choice_of = np.append(arrays.choice_of, len(arrays.choices))
        self._choices = np.vstack([arrays.choices, np.ones(len(model.bins), bool)])
        self._has_choices = not self._choices.all()
        self._types = np.zeros(positions, int)
        self._free = np.zeros((len(self._scale), positions), np.float32)
        self._weights = np.ones((len(self._scale), positions), np.float32)
        self._members = np.full((2, positions, self._subsets), NOTHING)
        self._loads = np.zeros((len(self._scale), positions, self._subsets), np.float32)
        self._is_closed = np.ones(positions, bool)
        self._overloaded: dict[int, None] = {}
        self._stale = dict.fromkeys(range(len(packing.bins)))
        """The positions whose arrays must be made again."""
        self._before: dict[int, Bin | None] = {}
        """What has changed since `keep`, with None for a position that was closed."""
        self._is_closed[: len(packing.bins)] = False
        self.is_stuck = False
        self._is_paused = False
        self._lowest, self._waited = inf, 0

    # Opening and closing bins

    def roomiest(self, bin_type: int) -> list[int]:
        """The positions of the open bins of a type, from the one with most free room."""
        self._refresh()
        positions = np.flatnonzero((self._types == bin_type) & ~self._is_closed)
        self.packing.work.spend(15 + len(positions) / 10)
        return list(positions[np.argsort(-self._free[:, positions].sum(0), kind="stable")].tolist())

    def close(self, position: int) -> None:
        """Gives up a bin. Its items are then left to place."""
        self._remember(position)
        self.packing.close(self.packing.bins[position])
        self._is_closed[position] = True

    def open(self, bin_type: int) -> bool:
        """Adds an empty bin, and says whether there was a position for it."""
        position = int(self._is_closed.argmax())
        if not self._is_closed[position]:
            return False
        self._remember(position)
        self.packing.open(bin_type, position)
        self._is_closed[position] = False
        return True

    def keep(self) -> None:
        """Makes the present state the one that `undo` returns to."""
        self._before.clear()
        self._weights[:] = 1

    def undo(self) -> None:
        """Returns to the state at the last `keep`."""
        packing = self.packing
        for position in self._before:
            if not self._is_closed[position]:
                packing.close(packing.bins[position])
        for position, content in self._before.items():
            self._stale[position] = None
            self._is_closed[position] = content is None
            if content is not None:
                target = packing.open(content.kind, position)
                for item, count in content.items:
                    packing.put(item, target, count)
                packing.work.spend(5 + sum(packing.model.placing_times[item] for item in target.items))
        self.keep()

    def _remember(self, position: int) -> None:
        """Must be called before a bin changes."""
        self._stale[position] = None
        if position not in self._before:
            self._before[position] = None if self._is_closed[position] else self.packing.bins[position].content()

    def _refresh(self) -> None:
        """Brings the arrays up to date with the packing."""
        for position in self._stale:
            self._overloaded.pop(position, None)
            if not self._is_closed[position]:
                self._index(self.packing.bins[position])
        self._stale.clear()

    def _index(self, target: OpenBin) -> None:
        """Notes the bin's free room, and draws the subsets that it offers."""
        model, position = self.packing.model, target.position
        self.packing.work.spend(16 + len(target.items) / 2)
        if target.free & model.guards != model.guards:
            self._overloaded[position] = None
        items = [*target.items, *(item for item, count in target.items.items() if count > 1)]
        if len(items) * (len(items) + 1) // 2 >= self._subsets:
            items = self._random.sample(items, min(len(items), self._subsets // 2))
        members = np.array([*items, NOTHING])[_subset_table(len(items), self._subsets)]
        self._members[:, position] = members
        self._loads[:, position] = self._demand.take(members, 1).sum(1)
        self._free[:, position] = np.array(model.split(target.free), float) * self._scale
        self._types[position] = target.type

    # The search

    def settle(self, patience: int, until: float) -> bool:
        """Places all items and removes all overload, and says whether that worked.

        It gives up once `patience` steps in a row have brought no new low, which sets `is_stuck`. It pauses when the
        work spent reaches `until`, and the next call goes on from there.
        """
        if self.is_stuck or not self._is_paused:
            self._lowest, self._waited = inf, 0
        self.is_stuck = not self._place_all(until)
        while self._overloaded and not self.is_stuck and self.packing.work.spent < until:
            self._relieve(self._random.choice(list(self._overloaded)))
            self._refresh()
            self.packing.work.spend(len(self._overloaded) / 10)
            overload = -np.minimum(self._free[:, list(self._overloaded)], 0).sum()
            self._waited += 1
            if overload < self._lowest:
                self._lowest, self._waited = overload, 0
            self.is_stuck = bool(self._overloaded) and self._waited >= patience + _STEPS_PER_BIN * len(self._overloaded)
        self._is_paused = bool(self._overloaded) or any(self.packing.left)
        return not self._is_paused

    def _place_all(self, until: float) -> bool:
        """Puts the items that are left where they add the least overload. False if the rules do not allow that."""
        packing = self.packing
        waiting = sorted(packing.left_over(), key=packing.model.sizes.__getitem__)
        evictions_left = _EVICTIONS_PER_ITEM * (len(waiting) + 1)
        while waiting and packing.work.spent < until:
            self._refresh()
            item = waiting.pop()
            target = self._least_harmful(item)
            if target is None or evictions_left < 0:
                return False
            evicted = self._force(item, target)
            waiting += evicted
            evictions_left -= len(evicted)
        self._refresh()
        return True

    def _least_harmful(self, item: int) -> OpenBin | None:
        """The bin where the item breaks the fewest rules, and then adds the least overload."""
        packing = self.packing
        packing.work.spend(35 + self._free.size / 100)
        usable = self._arrays.allowed_types(item)[self._types] & ~self._is_closed
        if not usable.any() or not packing.model.items[item].most_per_bin:
            return None
        broken = self._arrays.count_closed(packing.closed_domains(item), self._types)
        candidates = np.flatnonzero(usable & (broken == broken[usable].min()))
        if broken[candidates[0]]:
            return packing.bins[self._random.choice(candidates.tolist())]
        added = np.maximum(self._demand[:, item, None] - np.maximum(self._free, 0), 0) * self._weights
        harm = added.sum(0) - np.minimum(self._free, 0).sum(0) / 2
        return packing.bins[int(candidates[harm[candidates].argmin()])]

    def _force(self, item: int, target: OpenBin) -> list[int]:
        """Puts an item in, after taking out random items that rules put in its way. Returns those."""
        packing = self.packing
        evicted = []
        while group := packing.blocking_group(item, target):
            holders = [target]
            if (label := group.label) is not None:
                holders = [other for other in packing.bins if other.domains[label] == target.domains[label]]
            packing.work.spend(packing.model.placing_times[item] + len(holders))
            blockers = [(held, holder) for holder in holders for held in holder.items if held in group.members]
            blocker, holder = self._random.choice(blockers)
            self._remember(holder.position)
            packing.put(blocker, holder, -1)
            evicted.append(blocker)
        self._remember(target.position)
        packing.put(item, target, 1)
        return evicted

    def _relieve(self, position: int) -> None:
        """Makes the best exchange between this bin and another, if one lowers the weighted overload."""
        own, others = self._sample(position)
        changes = self._changes(position, own, others)
        flat = changes.ravel()
        noticeable = _LEAST_GAIN * float(np.minimum(self._free[:, position], 0) @ self._weights[:, position])
        for _ in range(EXCHANGES_TRIED):
            best = int(flat.argmin())
            if flat[best] >= noticeable:
                break
            own_index, other_index, subset = np.unravel_index(best, changes.shape)
            other = int(others[other_index])
            leaving, entering = self._members[:, position, own[own_index]], self._members[:, other, subset]
            refused = self._exchange(position, leaving.tolist(), other, entering.tolist())
            if refused is None:
                return
            self.packing.work.spend(8 + len(flat) / 4000)
            if refused == position:
                changes[:, other_index, subset] = _FORBIDDEN
            else:
                changes[own_index, other_index, subset] = _FORBIDDEN
                if self._random.random() < 0.5:
                    changes[own_index, other_index] = _FORBIDDEN
        self._weights[self._free[:, position] < 0, position] *= _GROWTH
        if self._weights[:, position].max() > _LARGEST_WEIGHT:
            np.maximum(self._weights / _LARGEST_WEIGHT**0.5, 1, out=self._weights)
        self._stale[position] = None

    def _sample(self, position: int) -> tuple[Array, Array]:
        """The subsets of this bin, and the other bins, that one step compares."""
        own = np.flatnonzero(self._members[0, position] != NOTHING)
        others = np.flatnonzero(~self._is_closed)
        amounts_per_pair = len(self._scale) * self._subsets
        most_own = max(_LEAST_SAMPLE, _AMOUNTS_PER_STEP // (amounts_per_pair * len(others)))
        if len(own) > most_own:
            own = np.array(self._random.sample(own.tolist(), most_own))
        most_others = max(_LEAST_SAMPLE, _AMOUNTS_PER_STEP // (amounts_per_pair * len(own)))
        if len(others) > most_others:
            # Bins with room in what is overloaded here are the likeliest to help.
            self.packing.work.spend(25 + len(others) / 30)
            room = np.maximum(self._free[self._free[:, position] < 0], 0).sum(0)[others]
            chance = (room + room.mean() / 4 + 1e-9) / self._noise.standard_exponential(len(others))
            others = np.sort(others[np.argpartition(chance, -most_others)[-most_others:]])
        return own, others

    def _changes(self, position: int, own: Array, others: Array) -> Array:
        """How the weighted overload changes, for each own subset, other bin, and subset of that bin."""
        resources = len(self._scale)
        leaving = self._loads[:, position, own]
        entering = self._loads.take(others, 1)
        free, weights = self._free.take(others, 1), self._weights.take(others, 1)
        self.packing.work.spend(85 + entering.size * (len(own) + 2) / 450)
        room_there = (entering + free[:, :, None]).reshape(resources, 1, -1)
        overload = leaving[:, :, None] - room_there
        np.maximum(overload, 0, out=overload)
        changes = np.einsum("rks,rs->ks", overload, weights.repeat(self._subsets, 1))
        room_here = leaving + self._free[:, position, None]
        np.subtract(entering.reshape(resources, 1, -1), room_here[:, :, None], out=overload)
        np.maximum(overload, 0, out=overload)
        changes += np.einsum("rks,r->ks", overload, self._weights[:, position])
        relief = (np.minimum(free, 0) * weights).sum(0)
        relief += np.minimum(self._free[:, position], 0) @ self._weights[:, position]
        relief[others == position] = _FORBIDDEN
        changes += relief.repeat(self._subsets)
        changes = changes.reshape(len(own), len(others), self._subsets)
        if self._has_choices:
            self.packing.work.spend(30 + changes.size / 300)
            may_leave = self._choices[self._choice_of[self._members[:, position, own]][:, :, None], self._types[others]]
            may_enter = self._choices[:, self._types[position]][self._choice_of[self._members[:, others]]]
            changes[~may_leave.all(0)] = _FORBIDDEN
            changes[:, ~may_enter.all(0)] = _FORBIDDEN
        return np.asarray(changes)

    def _exchange(self, position: int, leaving: list[int], other: int, entering: list[int]) -> int | None:
        """Makes an exchange if the rules allow it. Otherwise returns the position of the bin that refuses an item."""
        packing = self.packing
        here, there = packing.bins[position], packing.bins[other]
        moves = [(item, here, there) for item in leaving if item != NOTHING]
        moves += [(item, there, here) for item in entering if item != NOTHING]
        packing.work.spend(sum(packing.model.placing_times[item] for item, _, _ in moves))
        was_stale = dict(self._stale)
        self._remember(position)
        self._remember(other)
        for item, source, _ in moves:
            packing.put(item, source, -1)
        for done, (item, _, destination) in enumerate(moves):
            if not packing.room_by_rules(item, destination):
                for placed, _, holder in moves[:done]:
                    packing.put(placed, holder, -1)
                for taken, source, _ in moves:
                    packing.put(taken, source, 1)
                self._stale = was_stale
                return destination.position
            packing.put(item, destination, 1)
        return None
