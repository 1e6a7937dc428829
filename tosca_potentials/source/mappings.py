"""Writes a template that is given as Python data as YAML, so that it is read, and quoted in messages, like any other."""

from __future__ import annotations

from collections.abc import Mapping

import yaml


class _Dumper(yaml.CSafeDumper):
    """Takes any mapping, list or tuple, and quotes all text, so that "1e3" or "no" stays text in every YAML version."""


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    return dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style='"')


def _other(dumper: _Dumper, data: object) -> yaml.Node:
    if isinstance(data, Mapping):
        return dumper.represent_dict(dict(data))
    if isinstance(data, list | tuple):
        return dumper.represent_list(list(data))
    if isinstance(data, str):
        return _text(dumper, data)
    raise TypeError(
        f"a template can hold mappings, lists, text, numbers, booleans, dates and None, but no {type(data).__name__}"
    )


_Dumper.add_representer(str, _text)
_Dumper.add_multi_representer(object, _other)


def yaml_of(template: Mapping[str, object]) -> str:
    """Returns the YAML of a template, in the order of its keys. Raises TypeError for what is not plain data."""
    return yaml.dump(template, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**30)
