"""The options that every function of the API takes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from tosca_potentials.source.packages import Origin, Text


class Options(TypedDict, total=False):
    inputs: Mapping[str, Any]
    inputs_files: Iterable[Origin] | Origin
    """YAML or JSON maps of inputs. Later files, and then `inputs`, win."""
    show_inputs: bool
    strict: bool
    allow_dangling: bool
    leave_open: Iterable[str] | str
    ignore: Iterable[str] | str
    ignore_files: Iterable[str] | str
    """Patterns of the files, such as a vendor's, in which only mistakes are reported."""
    profile_paths: Iterable[str | os.PathLike[str]] | str | os.PathLike[str]
    map_url: Mapping[str, str | os.PathLike[str]]
    network: bool
    """Off unless asked for. Mapped URLs and the cache work without it."""
    allow_hosts: Iterable[str] | str
    inventory: Iterable[Origin] | Origin
    catalog: Iterable[Origin] | Origin
    on_demand: bool


def listed(options: Options, name: str) -> list[Any]:
    """An option that takes one item or several."""
    return as_list(options.get(name) or ())


def as_list(given: Any) -> list[Any]:
    """One name or file stands for a list of one."""
    return [given] if isinstance(given, str | os.PathLike | Text) else list(given or ())


def check_names(options: Options) -> None:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(Options.__annotations__)}")
