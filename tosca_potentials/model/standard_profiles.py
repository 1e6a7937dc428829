"""The bundled profiles that a file may import, for giving their types an identity and for advising an import."""

from __future__ import annotations

from collections.abc import Collection
from functools import cache

from tosca_potentials.grammar.documents import Document, read_document
from tosca_potentials.source.locations import bundled
from tosca_potentials.source.packages import read_source
from tosca_potentials.source.profiles import BUNDLED_PROFILES

SIMPLE_PROFILE = "org.oasis-open.simple:2.0"
PROFILE_FAMILIES = {
    SIMPLE_PROFILE: "simple",
    "org.oasis-open.tosca.simple:2.0": "simple",
    "potentials:1.0": "potentials",
}
"""Profiles of one family define the same types, whichever file declares them."""


def profile_defining(kind: str, name: str, excluded_families: Collection[str]) -> str | None:
    """Returns the name of a bundled profile that defines a type, if one outside the excluded families does."""
    for profile, family in PROFILE_FAMILIES.items():
        if family not in excluded_families and name in _bundled_document(BUNDLED_PROFILES[profile]).types[kind]:
            return profile
    return None


@cache
def _bundled_document(file: str) -> Document:
    return read_document(read_source(bundled(file)))
