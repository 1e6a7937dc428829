"""Decides which substituting template of the old design became which of the new. Its file may have been renamed."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from itertools import product

from tosca_potentials.comparison.meaning import Meanings
from tosca_potentials.comparison.outline_nodes import Clauses
from tosca_potentials.potentials.catalog import Offer, substitution_clauses
from tosca_potentials.values.expressions import expression_data


def file_name(offer: Offer) -> str:
    """Returns the name of an offer's file, without the folder or package, which always differs."""
    return posixpath.basename(offer.name.replace("\\", "/").rpartition("!")[2])


def pair_offers(old: Sequence[Offer], new: Sequence[Offer], meanings: Meanings) -> dict[Offer, Offer]:
    """Returns the old offer for each new one that has a counterpart. The most alike are paired first."""
    conditions = {
        offer: meanings.of(Clauses(tuple(map(expression_data, clauses))))
        for offer in (*old, *new)
        if (clauses := substitution_clauses(offer.mappings))
    }

    def likeness(pair: tuple[Offer, Offer]) -> tuple[bool, bool, bool, float]:
        before, after = pair
        names_before, names_after = before.analysis.service.nodes.keys(), after.analysis.service.nodes.keys()
        return (
            before.name == after.name,
            before in conditions and conditions[before] == conditions.get(after),
            file_name(before) == file_name(after),
            len(names_before & names_after) / (len(names_before | names_after) or 1),
        )

    counterparts: dict[Offer, Offer] = {}
    taken: set[Offer] = set()
    for before, after in sorted(product(old, new), key=likeness, reverse=True):
        if before not in taken and after not in counterparts and any(likeness((before, after))):
            counterparts[after] = before
            taken.add(before)
    return counterparts
