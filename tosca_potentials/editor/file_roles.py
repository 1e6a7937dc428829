"""Says which settings apply to a file. They are made for a whole folder, but some are meant only for its service."""

from __future__ import annotations

from pathlib import Path

from tosca_potentials.api.options import Options, option_items
from tosca_potentials.source.locations import LocalFile
from tosca_potentials.source.packages import name_of

_FOR_THE_SERVICE = ("inputs", "inputs_files", "policies", "flavour")
NOT_FOR_A_LIBRARY = (*_FOR_THE_SERVICE, "inventory", "catalog")


def options_not_for(key: str, text: str, options: Options) -> tuple[str, ...]:
    """Returns the options that a file is analysed without, since it is a library, an inventory or an offer."""
    if "node_templates" not in text or _is_given_as("inventory", key, options):
        return NOT_FOR_A_LIBRARY
    if "substitution_mappings" not in text:
        return ()
    # A file that substitutes is one flavour itself, whichever the descriptor is to have.
    return _FOR_THE_SERVICE if _is_given_as("catalog", key, options) else ("flavour",)


def holds_policies(key: str, options: Options) -> bool:
    """Whether a file is one of `policies`, whose targets mean nothing without the service."""
    return _is_given_as("policies", key, options)


def _is_given_as(keyword: str, key: str, options: Options) -> bool:
    """Whether an option names a file, or a folder above it.

    A folder that also holds the editor's own says nothing of a file, since the service is in it too.
    """
    for given in option_items(options, keyword):
        path = LocalFile(name_of(given)).key
        if Path(key).is_relative_to(path) and not Path.cwd().is_relative_to(path):
            return True
    return False
