"""Filters: conditions on a link that read other links, so that they cannot be judged before those are decided."""

from __future__ import annotations

import enum
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, product
from typing import TYPE_CHECKING, Protocol

from attrs import field, frozen

from tosca_potentials.solver.constraints.base import CallForInstances, Constraint, Tracker
from tosca_potentials.solver.cpsat.arrivals import ChainModel
from tosca_potentials.solver.cpsat.model import Arc
from tosca_potentials.solver.cpsat.program import ONE, ZERO, Linear, total
from tosca_potentials.solver.domains import DomainMaps
from tosca_potentials.solver.elements import Demand, Instance, Need, Port, Targets, Template
from tosca_potentials.solver.objective import Criterion, Score
from tosca_potentials.solver.state import Decision, Link, State
from tosca_potentials.solver.ties import Ties

if TYPE_CHECKING:
    from tosca_potentials.solver.layers.packing_view import PackingView


class FilterVerdict(enum.Enum):
    """What a filter says of one link."""

    FAILS = enum.auto()
    PASSES = enum.auto()
    CONDITIONAL = enum.auto()
    """It needs run-time state."""


Question = tuple[Instance, str]
"""An instance, and the name of those of its needs whose links a filter reads."""
INSTANCES = "(instances)"
"""In place of a need's name, this asks which instances the template has. `as_answer` gives the form of the answer."""
LinkReader = Callable[[Question], Sequence[Link] | None]
"""Answers a question, or gives None while the links are undecided."""


def as_answer(instances: Iterable[Instance]) -> list[Link]:
    """Returns the answer to a question for INSTANCES: a link from each to itself, in the order of their numbers."""
    in_order = sorted(instances, key=lambda instance: instance.number)
    return [Link(instance, _ITSELF, instance, _ANY_PORT, 0) for instance in in_order]


_ANY_PORT = Port(Template(INSTANCES), INSTANCES)
_ITSELF = Demand(_ANY_PORT.template, INSTANCES, Targets(()))


class LinkFilter(Protocol):
    """A condition on the links of one demand."""

    @property
    def named(self) -> Sequence[Template]:
        """The templates that it reads by their names, and not along links."""

    def judge(self, link: Link, read: LinkReader) -> FilterVerdict | Question:
        """Returns the verdict, or the first question that is not answered."""


@frozen(eq=False)
class FilterConstraint(Constraint):
    """All such filters of a problem."""

    filters: Mapping[Demand, LinkFilter] = field(repr=False)
    readable: frozenset[Demand] = field(repr=False)
    """The demands whose links a filter may read."""
    appearance: Callable[[Port], Hashable] = field(repr=False)
    """Is equal for ports that filters are unlikely to tell apart."""

    def goes_along(self, demand: Demand) -> bool:
        return demand in self.readable

    def tie(self, ties: Ties) -> None:
        for demand, link_filter in self.filters.items():
            if need := ties.network.need_of.get(demand):
                port_lists = [tier.port_list for tier in demand.targets.tiers]
                ties.join_onward(need, [demand.source, *link_filter.named, *port_lists], self)
                ties.join_templates(need, link_filter.named)
                ties.concern(self, need)

    def track(self, state: State, domains: DomainMaps) -> _FilterTracker:
        return _FilterTracker(self, state)


_Answers = dict[Question, Sequence[Link]]


class _FilterTracker(Tracker):
    """Judges each link when it is made, and again when something that its filter has read changes."""

    def __init__(self, rule: FilterConstraint, state: State) -> None:
        self._filters = rule.filters
        self._state = state
        self._conditional = state.objective.score(Criterion.CONDITIONAL, 1)
        self._verdicts: dict[Link, FilterVerdict | Question] = {}
        self._questions: dict[Link, list[Question]] = {}
        self._readers: dict[Question, dict[Link, None]] = {}
        self._needs: dict[tuple[Template, str], list[Need]] = {}
        self._sources: list[Template] = []
        self._named: dict[Template, None] = {}
        """The variable templates that filters read by their names."""
        self._revocable: dict[Link, None] = {}
        """The links whose verdicts may change when such a template gains or loses an instance."""
        port_lists = {}
        for need in state.needs:
            self._needs.setdefault((need.source, need.name), []).append(need)
            if not rule.readable.isdisjoint(need.demands):
                state.decision_hooks.setdefault(need, []).append(self._judge_readers)
                state.individual.add(need.source)
                state.read_by_filters.add(need)
            for demand in need.demands:
                if demand in rule.filters:
                    state.link_hooks.setdefault(demand, []).append(self._count)
                    state.individual.add(demand.source)
                    state.filtered.add(need)
                    self._sources.append(demand.source)
                    named = rule.filters[demand].named
                    self._named.update(dict.fromkeys(template for template in named if template in state.variable))
                if demand in rule.filters or demand in rule.readable:
                    state.screens[demand] = self._may_pass
                    port_lists.update(dict.fromkeys(tier.port_list for tier in demand.targets.tiers))
        for port_list in port_lists:
            state.distinct.update(port_list.positions)
        state.appearance = rule.appearance
        state.individual.update(self._named)
        state.distinct.update(self._named)
        for template in self._named:
            state.instance_hooks.setdefault(template, []).append(self._judge_readers_of_instances)

    def _may_pass(self, link: Link) -> bool:
        """Returns false if making a link would fail its own filter, or that of another link."""
        state, own_filter = self._state, self._filters.get(link.demand)
        state.effort += 5
        if own_filter is not None and own_filter.judge(link, self._read_for_certain) is FilterVerdict.FAILS:
            return False
        question = link.source, link.demand.name
        readers = self._readers.get(question)
        if not readers or link.demand.count != 1 or len(self._needs[link.source.template, link.demand.name]) > 1:
            return True

        def read(asked: Question) -> Sequence[Link] | None:
            return [link] if asked == question else self._read_for_certain(asked)

        for reader in readers:
            state.effort += 6
            if self._filters[reader.demand].judge(reader, read) is FilterVerdict.FAILS:
                return False
        return True

    def _is_revocable(self, question: Question) -> bool:
        instance, name = question
        return name == INSTANCES and instance.template in self._named

    def _read_for_certain(self, question: Question) -> Sequence[Link] | None:
        return None if self._is_revocable(question) else self._read(question)

    def _read(self, question: Question) -> Sequence[Link] | None:
        instance, name = question
        if name == INSTANCES:
            return as_answer(self._state.instances(instance.template))
        links: list[Link] = []
        for need in self._needs.get((instance.template, name), ()):
            decision = self._state.decision(instance, need.demands[0])
            if decision.is_pending:
                return None
            links += decision.links
        return links

    def _count(self, link: Link, sign: int) -> None:
        if sign > 0:
            self._judge(link)
        else:
            self._forget(link)

    def _judge_readers(self, decision: Decision) -> None:
        self._judge_again((decision.instance, decision.need.name))

    def _judge_readers_of_instances(self, instance: Instance, sign: int) -> None:
        self._judge_again((instance.template.instance(0), INSTANCES))

    def _judge_again(self, question: Question) -> None:
        for link in list(self._readers.get(question, ())):
            self._forget(link)
            self._judge(link)

    def _judge(self, link: Link) -> None:
        questions: list[Question] = []

        def read(question: Question) -> Sequence[Link] | None:
            questions.append(question)
            return self._read(question)

        verdict = self._verdicts[link] = self._filters[link.demand].judge(link, read)
        self._questions[link] = questions
        for question in questions:
            self._readers.setdefault(question, {})[link] = None
        self._state.effort += 12
        if self._named and any(map(self._is_revocable, questions)):
            self._revocable[link] = None
        self._book(link, verdict, 1)

    def _forget(self, link: Link) -> None:
        self._book(link, self._verdicts.pop(link), -1)
        self._revocable.pop(link, None)
        for question in self._questions.pop(link):
            self._readers[question].pop(link, None)

    def _book(self, link: Link, verdict: FilterVerdict | Question, sign: int) -> None:
        if verdict is FilterVerdict.FAILS and link not in self._revocable:
            self._state.violations += sign
        elif verdict is not FilterVerdict.PASSES:
            self._state.score += self._score_of(verdict) * sign

    def _score_of(self, verdict: FilterVerdict | Question) -> Score:
        if verdict is FilterVerdict.FAILS:
            return self._state.objective.shortfall
        return self._conditional if verdict is FilterVerdict.CONDITIONAL else 0

    def bound(self) -> Score:
        return -sum(self._score_of(self._verdicts[link]) for link in self._revocable)

    def calls_for_instances(self) -> list[CallForInstances]:
        """A filter may pass only with further instances of a template that it names, and with any number of them."""
        return [CallForInstances([template], 1, [template]) for template in self._named]

    def tied_decisions(self, decision: Decision) -> list[Decision]:
        readers = self._readers.get((decision.instance, decision.need.name), ())
        return [self._state.decision(link.source, link.demand) for link in readers]

    def add_to_packing(self, view: PackingView) -> None:
        view.unmodelled.update(self._sources)

    def encode(self, model: ChainModel) -> None:
        if model.extent.is_pooled:
            for link in self._revocable:
                model.replace_cost(self._conditional, int(self._verdicts[link] is FilterVerdict.CONDITIONAL), ZERO)
            return
        for link, verdict in self._verdicts.items():
            if not isinstance(verdict, FilterVerdict) or link in self._revocable:
                self._encode_link(model, link, ONE)
            if verdict is FilterVerdict.CONDITIONAL and link in self._revocable:
                model.replace_cost(self._conditional, 1, ZERO)
        for arc in model.arcs:
            if arc.demand in self._filters:
                self._encode_link(model, _link_of(arc), arc.flow)

    def _encode_link(self, model: ChainModel, link: Link, is_made: Linear) -> None:
        """Goes through every way to answer the filter's questions, and forbids those with which it fails.

        Each way comes with its *distance*: an expression that is 0 where the link is made with just those answers.
        """
        conditional = []
        waiting: list[tuple[_Answers, Linear]] = [({}, ONE - is_made)]
        while waiting:
            answers, distance = waiting.pop()
            model.program.grow(4)
            verdict = self._filters[link.demand].judge(link, answers.get)
            if verdict is FilterVerdict.FAILS:
                model.program.at_most(ONE, distance)
            elif verdict is FilterVerdict.CONDITIONAL:
                conditional.append(ONE - distance)
            elif not isinstance(verdict, FilterVerdict):
                for links, further in self._possible_answers(model, verdict):
                    waiting.append((answers | {verdict: links}, distance + further))
        if conditional:
            model.pay(self._conditional, model.program.excess(*conditional))

    def _possible_answers(self, model: ChainModel, question: Question) -> Iterator[tuple[list[Link], Linear]]:
        instance, name = question
        if name == INSTANCES:
            yield from self._possible_instances(model, instance.template)
            return
        needs = self._needs.get((instance.template, name), ())
        for choice in product(*[list(self._possible_links(model, instance, need)) for need in needs]):
            model.program.grow(1)
            yield [link for links, _ in choice for link in links], total(distance for _, distance in choice)

    def _possible_instances(self, model: ChainModel, template: Template) -> Iterator[tuple[list[Link], Linear]]:
        """Yields each set of instances that a template can have, with its distance. New ones come in order."""
        absent = {group.single: group.count for group in model.groups(template) if group.single and not group.present}
        known = [instance for instance in absent if instance.number < template.known]
        fresh = [instance for instance in absent if instance.number >= template.known]
        subsets = (list(chosen) for size in range(len(known) + 1) for chosen in combinations(known, size))
        for added in chain(subsets, (known + fresh[:size] for size in range(1, len(fresh) + 1))):
            model.program.grow(len(absent))
            distance = total(ONE - count if instance in added else count for instance, count in absent.items())
            yield as_answer([*self._state.instances(template), *added]), distance

    def _possible_links(self, model: ChainModel, instance: Instance, need: Need) -> Iterator[tuple[list[Link], Linear]]:
        """Yields each set of links that one decision can have, with its distance."""
        group = model.group_of(instance)
        decision = model.decision(group, need)
        made = decision.links if decision else []
        arcs = model.arcs_from.get((group, need))
        if arcs is None:
            yield made, ZERO
            return
        all_flows = total(arc.flow for arc in arcs)
        for demand in decision.demands if decision else need.demands:
            own = [arc for arc in arcs if arc.demand is demand]
            wanted = len(own) if demand.is_unlimited else demand.count - len(made)
            is_optional = self._state.network.is_optional(demand)
            for size in range(0 if is_optional else wanted, wanted + 1):
                for chosen in combinations(own, size):
                    model.program.grow(1)
                    flows = total(arc.flow for arc in chosen)
                    distance = Linear(size) - flows + (all_flows - flows if size < wanted else ZERO)
                    yield [*made, *map(_link_of, chosen)], distance


def _link_of(arc: Arc) -> Link:
    assert arc.source.single and arc.target.single
    return Link(arc.source.single, arc.demand, arc.target.single, arc.port, arc.penalty)
