"""Which templates a rule speaks of: its members, its `others`, and the names in `nodes` and `for`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from typing import Generic, TypeVar

from attrs import frozen

from tosca_potentials.model.templates.entities import NodeTemplate
from tosca_potentials.model.types.definitions import Type

Key = TypeVar("Key", bound=Hashable)


@frozen
class Selector:
    """A set of templates, as a policy names them.

    A template is asked about with its *nesting path*: the substituted templates that it is inside, each followed by a
    slash, seen from the service that states the rule. That is "" for the service's own templates and for the nodes of an
    inventory, and "VNF/" for `VNF/worker`. The rules of an inventory or a file of policies see from the outermost service.
    """

    templates: tuple[NodeTemplate, ...] = ()
    """Those of the rule's own service and of the inventory that it names, with groups opened."""
    paths: tuple[str, ...] = ()
    """The names of templates and groups that were not there when the rule was read, such as `VNF/worker`."""
    types: tuple[Type, ...] = ()
    """Node types, each of which stands for all the templates of that type or a derived one."""
    at_any_depth: bool = False
    """A path also names a template inside a substitution by its own name, as an inventory cannot know the nesting."""
    everything: bool = False

    @property
    def is_local(self) -> bool:
        """True if `templates` is all that it covers."""
        return not (self.paths or self.types or self.everything)

    def names(self, template: NodeTemplate, path: str = "") -> bool:
        """True if it names the template, or a group that holds it."""
        if template in self.templates:
            return True
        if not self.paths:
            return False
        prefixes = (path, "") if self.at_any_depth else (path,)
        return any(prefix + name in self.paths for name in _names_of(template) for prefix in prefixes)

    def covers(self, template: NodeTemplate, path: str = "") -> bool:
        """True if it names the template, a group that holds it, or its type.

        An instance that has selected a node is covered only where `names` is true: a type covers the selected node itself.
        """
        return self.everything or self.names(template, path) or any(map(template.type.is_a, self.types))


def _names_of(template: NodeTemplate) -> Iterator[str]:
    """Yields the name of a template, and those of the groups that hold it."""
    service = template.service
    yield template.name
    for group in service.groups_of(template):
        if group.name not in service.nodes:
            yield group.name if service.prefix is None else f"{service.prefix}/{group.name}"


class TemplateIndex(Generic[Key]):
    """Lists what a selector covers among many templates, in time that grows with the answer.

    Each template is added with its nesting path, and with a key by which the caller knows it.
    """

    def __init__(self) -> None:
        self._entries: list[tuple[Key, NodeTemplate, str]] = []
        self._by_template: dict[NodeTemplate, list[Key]] = {}
        self._by_type: dict[Type, list[Key]] = {}
        self._by_path: dict[str, list[Key]] = {}
        self._by_own_name: dict[str, list[Key]] = {}
        self._entries_with_names = 0

    def add(self, key: Key, template: NodeTemplate, path: str = "") -> None:
        """Adds a template. The same one may be added again with another key."""
        self._entries.append((key, template, path))
        self._by_template.setdefault(template, []).append(key)
        self._by_type.setdefault(template.type, []).append(key)

    def named(self, selector: Selector) -> list[Key]:
        """Returns the keys of the templates for which `selector.names` is true, each once."""
        keys = [key for template in selector.templates for key in self._by_template.get(template, ())]
        if not selector.paths:
            return keys
        self._index_names()
        for path in selector.paths:
            keys += self._by_path.get(path, ())
            if selector.at_any_depth:
                keys += self._by_own_name.get(path, ())
        return list(dict.fromkeys(keys))

    def covered(self, selector: Selector) -> list[Key]:
        """Returns the keys of the templates for which `selector.covers` is true, each once."""
        if selector.everything:
            return [key for key, _, _ in self._entries]
        keys = self.named(selector)
        if not selector.types:
            return keys
        for node_type, of_that_type in self._by_type.items():
            if any(map(node_type.is_a, selector.types)):
                keys += of_that_type
        return list(dict.fromkeys(keys))

    def _index_names(self) -> None:
        """Adds the entries that are new since the last call to the indexes by name. Most designs never need those."""
        for key, template, path in self._entries[self._entries_with_names :]:
            for name in _names_of(template):
                self._by_path.setdefault(path + name, []).append(key)
                self._by_own_name.setdefault(name, []).append(key)
        self._entries_with_names = len(self._entries)


def index_templates(templates: Iterable[NodeTemplate], path: str = "") -> TemplateIndex[NodeTemplate]:
    """Returns an index of templates that share one nesting path, in which each is its own key."""
    index: TemplateIndex[NodeTemplate] = TemplateIndex()
    for template in templates:
        index.add(template, template, path)
    return index
