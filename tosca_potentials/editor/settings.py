"""Reads an editor's settings, which are the keywords of `validate`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import cast

from tosca_potentials.api.options import Flag, Options, flags_of
from tosca_potentials.diagnostics.suggestions import with_suggestion

SECTION = "tosca-potentials"
_FOR_THE_EDITOR = ("command", "trace")
"""Settings that the extension for VS Code keeps in the same section."""
_MAPS = ("inputs", "map_url")


def read_settings(settings: object) -> tuple[Options, list[str]]:
    """Returns the options that are set, and a message for each setting that is wrong and so left out."""
    options: dict[str, object] = {}
    problems = []
    known = flags_of("lsp")
    for keyword, value in settings.items() if isinstance(settings, Mapping) else ():
        if keyword in _FOR_THE_EDITOR or value in (None, "", [], {}):
            continue
        if keyword not in known:
            problems.append(with_suggestion(f"there is no setting '{keyword}'", keyword, known))
            continue
        try:
            options[keyword] = _checked(keyword, known[keyword], value)
        except ValueError as error:
            problems.append(f"the setting '{keyword}' is left out: {error}")
    return cast(Options, options), problems


def _checked(keyword: str, flag: Flag, value: object) -> object:
    """Returns the value of a setting as the library takes it. Raises ValueError, which never repeats an input."""
    if flag.is_switch:
        if not isinstance(value, bool):
            raise ValueError("it must be true or false")
        return value
    if keyword in _MAPS:
        if not isinstance(value, Mapping):
            raise ValueError("it must be a map")
        if keyword == "map_url" and not all(isinstance(folder, str) for folder in value.values()):
            raise ValueError("each prefix must have the name of a folder")
        return value
    if not flag.repeatable:
        if not isinstance(value, str):
            raise ValueError("it must be a string")
        return value
    items = value if isinstance(value, list) else [value]
    if not all(isinstance(item, str) for item in items):
        raise ValueError("it must be a list of strings")
    return flag.convert(items) if flag.convert else items
