"""Counts the moves of a replan: the relationships, selections and offers that could have been kept, and are not."""

from __future__ import annotations

from collections import Counter
from functools import cached_property

from tosca_potentials.checking.context import CheckContext
from tosca_potentials.checking.counts import most_instances
from tosca_potentials.checking.objective import Objective
from tosca_potentials.topology.bound_records import BoundTemplate
from tosca_potentials.topology.changes import SELECTED, targets_by_requirement
from tosca_potentials.topology.instance_ids import inner_prefix
from tosca_potentials.topology.nesting import Nesting
from tosca_potentials.topology.plans import Plan


def count_moves(context: CheckContext, previous: Plan) -> Objective:
    """Returns the number of moves. A relationship is kept if the plan has one with the same source, requirement and target."""
    history, after = _History(context, previous), targets_by_requirement(context.plan)
    moves = 0
    for (source, requirement), old_targets in targets_by_requirement(previous).items():
        new_targets = after.get((source, requirement), [])
        if old_targets != new_targets and history.source_could_keep(source, requirement, bool(new_targets)):
            dropped = Counter(old_targets) - Counter(new_targets)
            is_paired = history.is_paired(source, requirement)
            moves += sum(history.target_could_stay(target, is_paired) for target in dropped.elements())
    return Objective(moves=moves + sum(map(history.has_left_its_offer, context.topology.instances)))


class _History:
    """Says which instances of the previous plan were free to stay."""

    def __init__(self, context: CheckContext, previous: Plan) -> None:
        self._context = context
        self._topology = context.topology
        self._previous = previous
        self._nesting = Nesting(previous, context.topology.graph.offers)
        self._unplaced = {entry.instance for entry in context.plan.unplaced}
        self._has_new_instance: dict[BoundTemplate, bool] = {}

    def source_could_keep(self, name: str, requirement: str, has_targets: bool) -> bool:
        """False if the source is gone, or no longer has the requirement. One that only has a new name is not gone."""
        instance = self._topology.instance(name)
        if instance is not None and instance.template.existing:
            return has_targets and not self._topology.inventory.is_certain(instance)
        if instance is not None:
            template = instance.template
            return "select" in template.directives if requirement == SELECTED else requirement in template.requirements
        if name not in self._previous.instances or self._is_excluded(name):
            return False
        absent = self._outermost_absent(name)
        bound_template = self._template_of(absent)
        return bound_template is not None and absent not in self._unplaced and self._is_renamed(bound_template)

    def is_paired(self, name: str, requirement: str) -> bool:
        """True if an instance of the new plan belongs together with its targets for a requirement."""
        instance = self._topology.instance(name)
        return instance is not None and instance.template.service.is_paired(instance.template, requirement)

    def target_could_stay(self, name: str, is_paired: bool) -> bool:
        """False if the target is excluded, has left the design, or had to go as its template was scaled in.

        Scaling in does not excuse the loss of a target that is paired with its source, as another could have gone.
        """
        instance = self._topology.instance(name)
        if instance is not None:
            return not self._context.is_excluded(instance) and instance not in self._context.taken_out
        if name not in self._previous.instances or self._is_excluded(name):
            return False
        absent = self._outermost_absent(name)
        bound_template = self._template_of(absent)
        if bound_template is None:
            return self.has_left_its_offer(self._nesting.owners.get(absent))
        most = most_instances(self._context, bound_template)
        return is_paired or most is None or self._survivors[bound_template] <= most or self._is_renamed(bound_template)

    def _is_excluded(self, name: str) -> bool:
        """True if an instance of the previous plan, or one that it is inside, is excluded now."""
        for candidate in (name, *self._nesting.owners_of(name)):
            template = self._previous.instances[candidate].template
            stem = inner_prefix(self._nesting.owners.get(candidate)) + self._own_template_name(candidate)
            if any(same in self._context.excluded for same in (candidate, template, stem)):
                return True
        return False

    def _outermost_absent(self, name: str) -> str:
        for owner in self._nesting.owners_of(name):
            if owner not in self._topology.instances:
                name = owner
        return name

    def _template_of(self, name: str) -> BoundTemplate | None:
        """Returns the template that an instance of the previous plan would have now, if there is one."""
        owner_name, service = self._nesting.owners.get(name), self._topology.outermost
        if owner_name is not None:
            owner = self._topology.instances.get(owner_name)
            if owner is None or owner.inner is None:
                return None
            service = owner.inner
        template = service.analysis.service.nodes.get(self._own_template_name(name))
        return None if template is None else service.templates[template]

    def _own_template_name(self, name: str) -> str:
        """Returns the name that the template of a previous instance has in its own service."""
        records, owner = self._previous.instances, self._nesting.owners.get(name)
        return records[name].template.removeprefix(inner_prefix(None if owner is None else records[owner].template))

    def has_left_its_offer(self, owner: str | None) -> bool:
        """True if a substituted instance is no longer expanded with its previous offer, which is still in the catalog."""
        if owner is None or owner not in self._previous.instances:
            return False
        offer = self._nesting.offer_of(owner)
        return offer is not None and offer is not self._topology.nesting.offer_of(owner)

    @cached_property
    def _survivors(self) -> Counter[BoundTemplate | None]:
        """How many instances of the previous plan each template has that are not excluded."""
        return Counter(
            self._template_of(name) for name in self._previous.instances if name not in self._context.excluded
        )

    def _is_renamed(self, bound_template: BoundTemplate) -> bool:
        """True if the template has a new instance, which could have been one that is absent."""
        if bound_template not in self._has_new_instance:
            names = (instance.name for instance in bound_template.instances)
            self._has_new_instance[bound_template] = any(name not in self._previous.instances for name in names)
        return self._has_new_instance[bound_template]
