"""Keeps track of the domain that each instance is in, while links are made and undone."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator

from attrs import frozen

from tosca_potentials.solver.elements import ITSELF, Demand, DomainScheme, Instance, PortList, SoleInstance, Template
from tosca_potentials.solver.state import Decision, State

Domain = Hashable
"""A label, an instance, or None where a chain ends without a domain.

While a chain ends at a pending decision, that `Decision` is its *provisional* domain.
"""

Observer = Callable[[Instance, Domain, int], None]
"""Is called with 1 when a member enters a domain, and with -1 when it leaves."""


@frozen
class ReachableDomains:
    """The domains that some instances could be in. It may count more than there are, but never fewer."""

    number: int | None
    """None if there is no limit."""
    may_have_none: bool
    """A chain may end without a domain."""


class DomainMap:
    """The domains of one scheme in one state. All rules with that scheme share it, and observe their members."""

    def __init__(self, state: State, scheme: DomainScheme) -> None:
        self.scheme = scheme
        self._state = state
        self.onward: dict[Template, list[Demand]] = {}
        """The demands along which the chains of each template go on."""
        self._included: set[Template | PortList] = set()
        self._domains: dict[Instance, Domain] = {}
        self.observers: dict[Template, list[Observer]] = {}
        self._provisional_observers: dict[Template, list[Observer]] = {}
        self._reachable: dict[frozenset[Template | PortList], ReachableDomains] = {}

    def include(self, templates: Iterable[Template]) -> None:
        """Starts to follow the chains of these templates. The state must have no links yet."""
        state = self._state
        waiting: list[Template | PortList] = list(templates)
        for step in waiting:
            if step in self._included:
                continue
            self._included.add(step)
            if isinstance(step, PortList):
                waiting += [template for template in step.positions if template in state.needs_of]
                continue
            for need in state.needs_of.get(step, ()):
                if demands := [demand for demand in need.demands if self.scheme.goes_along(demand)]:
                    self.onward.setdefault(step, []).extend(demands)
                    state.decision_hooks.setdefault(need, []).append(self._refresh)
                    waiting += [tier.port_list for demand in demands for tier in demand.targets.tiers]

    def observe(self, templates: Iterable[Template], observer: Observer, provisional: bool = False) -> None:
        """Tells an observer of the instances of these templates. It hears of provisional domains only if it asks."""
        for template in templates:
            if template not in self.observers:
                self.include([template])
                self.observers[template] = []
                self._state.distinct.add(template)
                if template not in self.onward:
                    self._state.instance_hooks.setdefault(template, []).append(self._enter_own_domain)
                label = self.scheme.label_of(template)
                if isinstance(label, SoleInstance):
                    self._state.distinct.add(label.template)
            self.observers[template].append(observer)
            if provisional:
                self._provisional_observers.setdefault(template, []).append(observer)

    def of(self, instance: Instance) -> Domain:
        """Returns the domain of an instance that is present, or of any instance whose chain does not go on."""
        demands = self.onward.get(instance.template)
        if demands is not None:
            domains = self._domains
            return domains[instance] if instance in domains else self._state.decision(instance, demands[0])
        label = self.scheme.label_of(instance.template)
        if label is None:
            return self.at_end(instance)
        if isinstance(label, SoleInstance):
            return label.template.instance(0)
        return instance if label is ITSELF else label

    def at_end(self, instance: Instance) -> Domain:
        """Returns the domain of a chain that ends at this instance without having met a label."""
        return instance if self.scheme.is_by_machine else None

    def chain(self, instance: Instance) -> list[Instance]:
        """Returns an instance, its host, that one's host and so on, as far as its domain is looked for."""
        chain = {instance: None}
        while (host := self._host(instance)) is not None and host not in chain:
            chain[host] = None
            instance = host
        return list(chain)

    def guests(self, instance: Instance) -> Iterator[Instance]:
        """Yields an instance and all those whose domain is looked for through it."""
        found = [instance]
        for host in found:
            yield host
            for link in self._state.incoming(host):
                if link.demand in self.onward.get(link.source.template, ()) and link.source is not instance:
                    found.append(link.source)

    def reachable(self, templates: Iterable[Template]) -> ReachableDomains:
        """Returns how many domains the instances of these templates could be in, whatever is decided."""
        starts: set[Template | PortList] = set()
        for template in templates:
            if template in self.onward and not self.may_end_at(template):
                starts.update(self._port_lists(template))
            else:
                starts.add(template)
        key = frozenset(starts)
        if key not in self._reachable:
            self._reachable[key] = self._count_domains(key)
        return self._reachable[key]

    def _count_domains(self, starts: Iterable[Template | PortList]) -> ReachableDomains:
        """Follows every possible chain from these templates and ports, and counts the domains at their ends."""
        most = self._state.network.most
        sizes: dict[Hashable, int | None] = {}
        may_have_none = False
        waiting = list(starts)
        seen = set(waiting)
        for step in waiting:
            following: Iterable[Template | PortList] = ()
            if isinstance(step, PortList):
                following = step.positions
            elif most[step] != 0:
                label = self.scheme.label_of(step)
                if label is None:
                    following = self._port_lists(step)
                    if self.may_end_at(step):
                        label = ITSELF if self.scheme.is_by_machine else None
                        may_have_none |= label is None
                if label is ITSELF:
                    sizes[step] = most[step]
                elif label is not None:
                    sizes[label] = 1
            for other in following:
                if other not in seen:
                    seen.add(other)
                    waiting.append(other)
        number = None if None in sizes.values() else sum(filter(None, sizes.values()))
        return ReachableDomains(number, may_have_none)

    def last_templates(self, templates: Iterable[Template]) -> list[Template]:
        """Returns the templates on which the chains of these included ones may end."""
        reached = dict.fromkeys(templates)
        waiting = list(reached)
        for template in waiting:
            hosts = (host for port_list in self._port_lists(template) for host in port_list.positions)
            fresh = dict.fromkeys(host for host in hosts if host not in reached)
            reached |= fresh
            waiting += fresh
        return [template for template in reached if template not in self.onward]

    def _port_lists(self, template: Template) -> list[PortList]:
        return [tier.port_list for demand in self.onward.get(template, ()) for tier in demand.targets.tiers]

    def may_end_at(self, template: Template) -> bool:
        """Whether an instance of a template can be without a link along which its chain goes on."""
        network = self._state.network
        for demand in self.onward.get(template, ()):
            alternatives = network.need_of[demand].demands
            if all(other in self.scheme.demands and not network.is_optional(other) for other in alternatives):
                return False
        return True

    def _host(self, instance: Instance) -> Instance | None:
        for demand in self.onward.get(instance.template, ()):
            links = self._state.decision(instance, demand).links
            if links and links[0].demand is demand:
                return links[0].target
        return None

    def _enter_own_domain(self, instance: Instance, sign: int) -> None:
        self._notify(instance, self.of(instance), sign)

    def _refresh(self, decision: Decision) -> None:
        """Moves the instance of a changed decision, and its guests, to the domain that they are now in."""
        instance, state = decision.instance, self._state
        host = self._host(instance)
        new: Domain
        if host is not None:
            new = self.of(host)
        else:
            decisions = [state.decision(instance, demand) for demand in self.onward[instance.template]]
            new = decisions[0] if any(other.is_pending for other in decisions) else self.at_end(instance)
        old = self.of(instance)
        if new == old:
            return
        moved = self.guests(instance) if state.incoming(instance) else (instance,)
        for guest in moved:
            self._domains[guest] = new
            self._notify(guest, old, -1)
            self._notify(guest, new, 1)

    def _notify(self, instance: Instance, domain: Domain, sign: int) -> None:
        if type(domain) is not Decision:
            observers = self.observers.get(instance.template, ())
        elif domain.instance is not instance:
            observers = self._provisional_observers.get(instance.template, ())
        else:
            return
        self._state.effort += 2 + 0.6 * len(observers)
        for observer in observers:
            observer(instance, domain, sign)


class DomainMaps(dict[DomainScheme, DomainMap]):
    """The domain maps of one state, each made when it is first asked for."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state

    def __missing__(self, scheme: DomainScheme) -> DomainMap:
        self[scheme] = DomainMap(self._state, scheme)
        return self[scheme]
