"""Says on which host an operation is run (TOSCA 1.3 §7.2.2.4, §3.6.16)."""

from __future__ import annotations

from tosca_potentials.deployment.operations import CalledOperation, Performer
from tosca_potentials.topology.bound_records import BoundInstance

_COMPUTE = ("tosca.nodes.Compute", "tosca.nodes.Abstract.Compute", "simple/Compute", "simple/Abstract.Compute")
_OPERATIONS_ON_THE_TARGET = ("pre_configure_target", "post_configure_target", "add_source", "remove_source")


class Hosts:
    """Finds the machine under each instance: the nearest Compute that hosts it, or else the end of its chain."""

    def __init__(self) -> None:
        self._machines: dict[BoundInstance, BoundInstance | None] = {}

    def of_operation(self, performer: Performer, operation: CalledOperation, stated: str | None) -> str | None:
        """Returns the name of the host, or None if the orchestrator runs the operation. `stated` is an `operation_host`."""
        if stated is None and operation.implementation is not None:
            stated = operation.implementation.operation_host
        if stated == "ORCHESTRATOR":
            return None
        if isinstance(performer, BoundInstance):
            host = self._at_or_under(performer) if stated == "SELF" else self.under(performer)
        elif stated == "TARGET" or (stated != "SOURCE" and acts_on_the_target(operation)):
            host = self._at_or_under(performer.end.real)
        else:
            host = self._at_or_under(performer.source)
        return None if host is None else host.name

    def under(self, instance: BoundInstance) -> BoundInstance | None:
        """Returns the machine that an instance stands on, or None if nothing hosts it."""
        if instance in self._machines:
            return self._machines[instance]
        passed: dict[BoundInstance, None] = {instance: None}
        host = direct_host(instance)
        while host is not None and host not in passed and not _is_compute(host):
            below = self._machines[host] if host in self._machines else direct_host(host)
            if below is None:
                break
            passed[host] = None
            host = below
        self._machines.update(dict.fromkeys(passed, host))
        return host

    def _at_or_under(self, instance: BoundInstance) -> BoundInstance | None:
        if _is_compute(instance):
            return instance
        host = self.under(instance)
        is_a_host = host is None and any(relationship.is_hosting for relationship in instance.incoming)
        return instance if is_a_host else host


def acts_on_the_target(operation: CalledOperation) -> bool:
    """True for those operations of a relationship that change its target. The others change its source."""
    return operation.name.endswith(_OPERATIONS_ON_THE_TARGET)


def direct_host(instance: BoundInstance) -> BoundInstance | None:
    """Returns the instance that the first hosting relationship leads to."""
    for relationship in instance.real.relationships():
        if relationship.is_hosting:
            return relationship.end.real
    return None


def _is_compute(instance: BoundInstance) -> bool:
    return instance.template.type.is_standard(*_COMPUTE)
