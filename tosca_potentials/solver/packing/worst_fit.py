"""Opens the bins first, and spreads each item type over the emptiest of them.

First fit leaves no place for the replicas of an item that rules keep from most full bins. Spreading keeps some room
in every bin until the end (Mommessin et al., "Affinity-aware resource provisioning for long-running applications in
shared clusters", 2023). A bin's emptiness for an item is the dot product of its free room and the item's demand
(Panigrahy et al., "Heuristics for vector bin packing", 2011).
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from tosca_potentials.solver.packing.arrays import ModelArrays
from tosca_potentials.solver.packing.first_fit import choice_rank
from tosca_potentials.solver.packing.model import PackingModel
from tosca_potentials.solver.packing.partial import PartialPacking

_SHARE_PER_ROUND = 1 / 8
"""The bins are ranked again after this share of them has got an item, so that the emptiest can catch up."""
_RULE_WEIGHT = 10
"""An item that a tenth of all items can block is as hard as one that is larger by an item of average size."""


def worst_fit(arrays: ModelArrays, packing: PartialPacking, wanted: Sequence[int]) -> None:
    """Opens so many bins of each type in an empty packing, and places all the items that fit in them."""
    model, work = arrays.model, packing.work
    bin_types = np.repeat(np.arange(len(wanted)), wanted)
    work.spend(30 + len(bin_types))
    for bin_type in bin_types.tolist():
        packing.open(bin_type)
    if not packing.bins:
        return
    free = np.ascontiguousarray(arrays.capacity[bin_types].T)
    free_share = np.ascontiguousarray(arrays.capacity_share[bin_types].T)
    per_round = int(len(bin_types) * _SHARE_PER_ROUND) + 1
    for item in _hardest_first(model):
        demand, share = arrays.demand[item, :, None], arrays.demand_share[item]
        usable = arrays.allowed_types(item)[bin_types]
        taken = np.zeros(1, bool)
        while packing.left[item]:
            if not taken.all():
                usable &= arrays.count_closed(packing.closed_domains(item), bin_types) == 0
            work.spend(35 + len(bin_types) * (3 + len(share)) / 400)
            candidates = np.flatnonzero(usable & (free >= demand).all(0))
            if not len(candidates):
                break
            emptiness = (share @ free_share)[candidates]
            count = min(packing.left[item], per_round, len(candidates))
            threshold = np.partition(emptiness, -count)[-count]
            emptiest = np.concatenate([candidates[emptiness > threshold], candidates[emptiness == threshold]])[:count]
            taken = np.array([packing.fill(item, packing.bins[position], 1) for position in emptiest.tolist()], bool)
            usable[emptiest[~taken]] = False
            free[:, emptiest[taken]] -= demand
            free_share[:, emptiest[taken]] -= share[:, None]


def _hardest_first(model: PackingModel) -> list[int]:
    """Orders the item types by the share of the bins that their size or their rules can close to them."""

    def difficulty(item: int) -> float:
        item_type = model.items[item]
        blockers = sum(model.group_counts[limit.trigger] / max(1, limit.most) for limit in item_type.counted_by)
        blockers += sum(model.group_counts[limit.counted] / (limit.most + 1) for limit in item_type.triggers)
        return model.sizes[item] * model.count / len(model.resources) + _RULE_WEIGHT * blockers / model.count

    return sorted(range(len(model.items)), key=lambda item: (choice_rank(model, item), -difficulty(item)))
