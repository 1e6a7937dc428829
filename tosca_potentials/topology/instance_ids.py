"""The names of instances: `web_0`, `north/large_2` in an inventory, and `db_0/primary_0` inside a substituted one."""

from __future__ import annotations

import re

from attrs import frozen

_NAME = re.compile(r"(.+)_(0|[1-9][0-9]{0,17})", re.DOTALL)
_OUTER_INDEX = re.compile(r"_(?:0|[1-9][0-9]*)/")


def instance_name(template: str, index: int, outer: str | None = None) -> str:
    """Returns the name of an instance.

    `template` is the name that the template has in its own service, or in the graph for a node of an inventory.
    `outer` is the name of the substituted instance that it is inside.
    """
    return f"{inner_prefix(outer)}{template}_{index}"


def inner_prefix(outer: str | None) -> str:
    """Returns what the names inside a substituted instance, or template, start with. None stands for the service."""
    return "" if outer is None else f"{outer}/"


def outer_name(name: str) -> str | None:
    """Returns the part of a name before its last slash: a substituted instance or template, or an inventory file."""
    return name.rpartition("/")[0] or None


@frozen(order=True)
class InstanceId:
    """The name of an instance, in its parts. `str` gives the name back."""

    stem: str
    """The name without its index, which the instances of one template in one place share: `db_0/primary`."""
    index: int

    @staticmethod
    def parse(name: str) -> InstanceId | None:
        """Returns None for a name that does not end in an index, as that of a template, or one from another tool."""
        match = _NAME.fullmatch(name)
        return InstanceId(match[1], int(match[2])) if match else None

    @property
    def outer(self) -> InstanceId | None:
        """The substituted instance that it is inside. An inventory file that is named `rack_1` looks like one too."""
        return InstanceId.parse(outer_name(self.stem) or "")

    @property
    def template(self) -> str:
        """Its template as a plan names it: `db/primary`. For a node of an inventory, use `stem`, as with `outer`."""
        return _OUTER_INDEX.sub("/", self.stem)

    def __str__(self) -> str:
        return instance_name(self.stem, self.index)
