"""The instances and links of a solution in the making, with its score. Every change can be undone."""

from __future__ import annotations

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence

from attrs import frozen

from tosca_potentials.solver.elements import Demand, Instance, Need, Port, Template
from tosca_potentials.solver.network import Network
from tosca_potentials.solver.objective import Amount, Criterion, Score


class Link:
    """One relationship. It is never changed."""

    __slots__ = ("demand", "penalty", "port", "source", "target")

    def __init__(self, source: Instance, demand: Demand, target: Instance, port: Port, penalty: Score) -> None:
        self.source = source
        self.demand = demand
        self.target = target
        self.port = port
        self.penalty = penalty

    def __repr__(self) -> str:
        return f"{self.source}.{self.demand.name}->{self.target}"


class Decision:
    """The links of one instance for one need. It is *pending* until it has them all, or is closed without the rest."""

    __slots__ = ("instance", "is_closed", "links", "need")

    def __init__(self, instance: Instance, need: Need) -> None:
        self.instance = instance
        self.need = need
        self.links: list[Link] = []
        self.is_closed = False

    @property
    def is_pending(self) -> bool:
        links = self.links
        return not self.is_closed and (not links or len(links) < links[0].demand.count or links[0].demand.is_unlimited)

    @property
    def demands(self) -> Sequence[Demand]:
        """The demands that its next link may be made for."""
        return (self.links[0].demand,) if self.links else self.need.demands

    def __repr__(self) -> str:
        return f"{self.instance}.{self.need.name}"


@frozen
class Remedy:
    """Ways to supply one thing that a constraint lacks: a new instance of one of the templates, or one of the links."""

    templates: Sequence[Template] = ()
    links: Iterable[Link] = ()


RemedySource = Callable[[], Iterable[Remedy]]
Gauge = Callable[[Instance, Port], float | None]
"""Gives the share of a port's capacity that one more link would leave free, or None if the link would not fit."""
Suggester = Callable[[Decision], Iterable[Instance]]
"""Names the targets that a constraint would like a decision to have."""

_CREATE, _REMOVE, _LINK, _UNLINK, _CLOSE, _REOPEN = range(6)
Change = tuple[int, Instance | Link | Decision, int]
"""What was done, to what, and the position of a link among those of its decision."""

_NO_LINKS: Mapping[Link, None] = {}
_NO_DECISIONS: Mapping[Demand, Decision] = {}


class State:
    """Holds some needs and variable templates of a network. Constraints follow its changes through hooks.

    A constraint adds to `violations` what no further instance or link could mend, and to `score` everything else.
    """

    def __init__(self, network: Network, needs: Sequence[Need], variable: Sequence[Template]) -> None:
        self.network = network
        self.objective = network.objective
        self.needs = needs
        self.needs_of: dict[Template, list[Need]] = {}
        for need in needs:
            self.needs_of.setdefault(need.source, []).append(need)
        self.score: Score = 0
        self.violations = 0
        self.pending: dict[Decision, None] = {}
        self.unmet: dict[RemedySource, None] = {}
        """For each constraint that lacks something, the function that proposes remedies."""
        self.effort = 0.0
        """The microseconds of counted work that have not been charged yet."""

        self.instance_hooks: dict[Template, list[Callable[[Instance, int], None]]] = {}
        """Are called with 1 when an instance is created, and -1 when it is removed."""
        self.link_hooks: dict[Demand, list[Callable[[Link, int], None]]] = {}
        self.decision_hooks: dict[Need, list[Callable[[Decision], None]]] = {}
        """Are called after a decision gains or loses a link, or is closed or opened again."""
        self.gauges: dict[Demand, Gauge] = {}
        self.screens: dict[Demand, Callable[[Link], bool]] = {}
        """Give false for a link to a present target that is sure to violate something. Asking is quicker than trying."""
        self.appearance: Callable[[Port], Hashable] = lambda port: port
        """Is equal for ports that filters are unlikely to tell apart."""
        self.suggesters: dict[Template, list[Suggester]] = {}
        self.companions: dict[Demand, list[Callable[[Link], Iterable[tuple[Link, Score]]]]] = {}
        """Give the links that are best made together with one, each with what it is likely to cost if it does not fit."""
        self.size_readers: list[Callable[[Port], Mapping[Hashable, Amount]]] = []
        """Give the amounts of which a port had better have more. One that is absent is unlimited."""
        self.distinct: set[Template] = set()
        """Templates that a constraint tells apart from all others, so that none can stand in for them."""
        self.individual: set[Template] = set()
        """Templates whose links a constraint needs to know instance by instance, and not only in their numbers."""
        self.filtered: set[Need] = set()
        """Needs whose links are judged by reading others, and so are best decided after those."""
        self.read_by_filters: set[Need] = set()
        self.fullness: Callable[[Instance, Port], float] = lambda instance, port: 0.0
        """Gives the share of a port's capacity that is used."""
        self.anchors: Mapping[Hashable, Sequence[Hashable]] = {}
        """For each constraint, those of its anchors that led it to this state. See `Ties.concern`."""

        self._present: dict[Template, dict[Instance, None]] = {template: {} for template in variable}
        self._lowest_absent = dict.fromkeys(variable, 0)
        self._decisions: dict[Instance, dict[Demand, Decision]] = {}
        self._incoming: dict[Instance, dict[Link, None]] = {}
        self._trail: list[Change] = []
        self._unmade = self.objective.score(Criterion.UNMADE, 1)

    def begin(self) -> None:
        """Adds the instances that every solution has. The constraints must have set their hooks."""
        for template in self.needs_of | self.instance_hooks:
            if template not in self._present:
                for instance in self.network.fixed_instances(template):
                    self._announce(instance, 1)
        for template in self._present:
            for number in range(self.network.certain(template)):
                self.create(template.instance(number))
        self.commit()

    @property
    def variable(self) -> Collection[Template]:
        return self._present

    @property
    def is_feasible(self) -> bool:
        return not self.violations and not self.pending and self.score < self.objective.shortfall

    def instances(self, template: Template) -> Collection[Instance]:
        present = self._present.get(template)
        return self.network.fixed_instances(template) if present is None else present

    def count(self, template: Template) -> int:
        present = self._present.get(template)
        return self.network.least[template] if present is None else len(present)

    def is_present(self, instance: Instance) -> bool:
        present = self._present.get(instance.template)
        if present is not None:
            return instance in present
        return instance.number < self.network.least[instance.template] or instance.template in self.network.variable

    def is_removable(self, instance: Instance) -> bool:
        """Whether some solution could be without it."""
        return instance.template in self._present and instance.number >= self.network.certain(instance.template)

    def has_stock(self, template: Template) -> bool:
        """Whether a variable template may have one more instance."""
        most = self.network.most[template]
        return template in self._present and (most is None or len(self._present[template]) < most)

    def is_untouched(self, instance: Instance) -> bool:
        """Whether nothing has been decided that concerns it, so that it is like a new one."""
        if self._incoming.get(instance):
            return False
        return not any(decision.links or decision.is_closed for decision in self.decisions(instance))

    def next_instance(self, template: Template) -> Instance:
        """Returns the absent instance of a variable template that has the lowest number."""
        present, number = self._present[template], self._lowest_absent[template]
        while (instance := template.instance(number)) in present:
            number += 1
        self._lowest_absent[template] = number
        return instance

    def incoming(self, instance: Instance) -> Collection[Link]:
        return self._incoming.get(instance, _NO_LINKS)

    def decision(self, instance: Instance, demand: Demand) -> Decision:
        return self._decisions[instance][demand]

    def decisions(self, instance: Instance) -> list[Decision]:
        """Returns the decisions of an instance that is or has been present, in the order of its needs."""
        by_demand = self._decisions.get(instance, _NO_DECISIONS)
        return [by_demand[need.demands[0]] for need in self.needs_of[instance.template]] if by_demand else []

    def all_decisions(self) -> list[Decision]:
        return [
            self._decisions[instance][need.demands[0]]
            for need in self.needs
            for instance in self.instances(need.source)
        ]

    def may_close(self, decision: Decision) -> bool:
        return any(self.network.is_optional(demand) for demand in decision.demands)

    def left_out(self, decision: Decision) -> int:
        """Returns how many optional links a decision lacks."""
        counts = (
            demand.count if demand.counts_as_unmade else 0
            for demand in decision.demands
            if self.network.is_optional(demand)
        )
        return max(min(counts) - len(decision.links), 0)

    def stuck_weight(self, decision: Decision) -> int:
        """Returns how bad it is for a decision to be stuck. Room is harder to find than any other target."""
        return 200 if decision.need.demands[0] in self.gauges else 1

    def create(self, instance: Instance) -> None:
        self._create(instance)
        self._trail.append((_CREATE, instance, 0))

    def remove(self, instance: Instance) -> None:
        """Removes an instance together with its links, both ways."""
        for link in list(self.incoming(instance)):
            self.unlink(link)
        for decision in self.decisions(instance):
            self.clear(decision)
        self._remove(instance)
        self._trail.append((_REMOVE, instance, 0))

    def link(self, link: Link) -> None:
        decision = self._decisions[link.source][link.demand]
        self._link(link, decision, len(decision.links))
        self._trail.append((_LINK, link, 0))

    def unlink(self, link: Link) -> None:
        """Takes a link away, which makes its decision pending."""
        decision = self._decisions[link.source][link.demand]
        if decision.is_closed and not link.demand.is_unlimited:
            self._reopen(decision)
        self._trail.append((_UNLINK, link, self._unlink(link, decision)))

    def close(self, decision: Decision) -> None:
        """Decides that the optional links which a decision lacks are left out."""
        self._set_closed(decision, True)
        self._trail.append((_CLOSE, decision, 0))

    def clear(self, decision: Decision) -> None:
        """Takes all links of a decision away, and makes it pending."""
        if decision.is_closed:
            self._reopen(decision)
        while decision.links:
            self.unlink(decision.links[-1])

    def mark(self) -> int:
        """Returns the point to which `undo` can go back, until `commit` is called."""
        return len(self._trail)

    def commit(self) -> None:
        self._trail.clear()

    def changes_since(self, mark: int) -> list[Change]:
        return self._trail[mark:]

    def links_since(self, mark: int) -> list[Link]:
        """Returns the links that have been made or taken away since a mark."""
        return [subject for _, subject, _ in self._trail[mark:] if isinstance(subject, Link)]

    def undo(self, mark: int) -> None:
        trail = self._trail
        while len(trail) > mark:
            action, subject, position = trail.pop()
            if isinstance(subject, Link):
                decision = self._decisions[subject.source][subject.demand]
                if action == _LINK:
                    self._unlink(subject, decision)
                else:
                    self._link(subject, decision, position)
            elif isinstance(subject, Decision):
                self._set_closed(subject, action == _REOPEN)
            elif action == _CREATE:
                self._remove(subject)
            else:
                self._create(subject)

    def redo(self, changes: Iterable[Change]) -> None:
        """Makes changes again that were undone. They must only have added instances and links, and closed decisions."""
        for _, subject, _ in changes:
            if isinstance(subject, Link):
                self.link(subject)
            elif isinstance(subject, Decision):
                self.close(subject)
            else:
                self.create(subject)

    def _reopen(self, decision: Decision) -> None:
        self._set_closed(decision, False)
        self._trail.append((_REOPEN, decision, 0))

    def _create(self, instance: Instance) -> None:
        self._present[instance.template][instance] = None
        self.score += instance.template.price
        self._announce(instance, 1)

    def _remove(self, instance: Instance) -> None:
        template = instance.template
        del self._present[template][instance]
        self._lowest_absent[template] = min(self._lowest_absent[template], instance.number)
        self.score -= template.price
        self._announce(instance, -1)

    def _announce(self, instance: Instance, sign: int) -> None:
        """Opens or drops the decisions of an instance that comes or goes, and tells the constraints."""
        self.effort += 3
        needs = self.needs_of.get(instance.template)
        if needs:
            by_demand = self._decisions.setdefault(instance, {})
            for need in needs:
                decision = by_demand.get(need.demands[0])
                if decision is None:
                    decision = Decision(instance, need)
                    for demand in need.demands:
                        by_demand[demand] = decision
                if sign > 0:
                    self.pending[decision] = None
                else:
                    del self.pending[decision]
        for hook in self.instance_hooks.get(instance.template, ()):
            hook(instance, sign)

    def _link(self, link: Link, decision: Decision, position: int) -> None:
        decision.links.insert(position, link)
        incoming = self._incoming.get(link.target)
        if incoming is None:
            incoming = self._incoming[link.target] = {}
        incoming[link] = None
        self.score += link.penalty
        for hook in self.link_hooks.get(link.demand, ()):
            hook(link, 1)
        self._decision_changed(decision)

    def _unlink(self, link: Link, decision: Decision) -> int:
        links = decision.links
        position = len(links) - 1 if links[-1] is link else links.index(link)
        del links[position]
        del self._incoming[link.target][link]
        self.score -= link.penalty
        for hook in self.link_hooks.get(link.demand, ()):
            hook(link, -1)
        self._decision_changed(decision)
        return position

    def _set_closed(self, decision: Decision, is_closed: bool) -> None:
        decision.is_closed = is_closed
        self.score += self._unmade * self.left_out(decision) * (1 if is_closed else -1)
        self._decision_changed(decision)

    def _decision_changed(self, decision: Decision) -> None:
        self.effort += 3
        if decision.is_pending:
            self.pending[decision] = None
        else:
            self.pending.pop(decision, None)
        for hook in self.decision_hooks.get(decision.need, ()):
            hook(decision)
