"""The planner's answers on small random designs equal those of trying every topology.

`PLAN_SEEDS=0:5000` runs more seeds. Each plan has passed `check`, so it cannot be better than the truth: what is left to
show is that no topology beats a proof or a bound.
"""

import copy
import os
import random
from collections import Counter
from functools import partial
from unittest import mock

import pytest
from attrs import asdict, evolve

import tosca_potentials as tp
from tests.planning.brute_force import try_topologies
from tests.planning.worlds import RULES, random_world
from tosca_potentials.checking import audit
from tosca_potentials.planning.searching import SearchSettings
from tosca_potentials.solver.problem import METHODS, SearchOptions
from tosca_potentials.topology.plans import OBJECTIVES

SEEDS = range(*map(int, os.environ.get("PLAN_SEEDS", "0:30").split(":")))
MOST_TOPOLOGIES = 100
KNOWN_REFUSALS = ("needs the one host of", "depends on which node is selected", "hand all its targets down alike")


def criteria_in_order(first, is_replan):
    """The order in which plans compare, as the manual gives it."""
    names = list(dict.fromkeys([*first, *(["moves"] if is_replan else []), *OBJECTIVES]))
    names.insert(names.index("cost") + 1, "offers")
    leading = 1 if names[0] == "moves" else 0
    return ["unplaced_previous", "unplaced", *names[:leading], "conditional", "fallbacks", *names[leading:], "unmade"]


class Referee:
    """Holds the planner's answers to one question against the topologies that `check` accepts."""

    def __init__(self, world, graph, chance, previous=None, excluded=(), partial=False, most=None):
        self.graph, self.previous, self.has_no_limit = graph, previous, world.has_no_limit
        first = chance.sample(OBJECTIVES, chance.choice([0, 0, 1, 2]))
        self.criteria = criteria_in_order(first, previous is not None)
        self.options = {"objective": first, "previous": previous, "exclude": excluded, "partial": partial}
        self.trial = try_topologies(graph, MOST_TOPOLOGIES if most is None else most, previous, excluded, partial)
        self.ranked = sorted(((self.rank(score), plan) for plan, score in self.trial.valid), key=lambda pair: pair[0])

    def rank(self, objective):
        amounts = asdict(objective)
        return [amounts[name] for name in self.criteria]

    def rank_of(self, plan):
        return self.rank(audit(self.graph, plan, self.previous).objective)

    def plan(self, methods=METHODS, time_limit=None, **options):
        time_limit = time_limit or (0.5 if self.has_no_limit else 20)
        settings = partial(SearchSettings, SearchOptions(methods=frozenset(methods)))
        with mock.patch("tosca_potentials.api.planning.SearchSettings", settings):
            return tp.plan(self.graph, time_limit=time_limit, **self.options, **options)

    def assert_true(self, plan):
        """Asserts that a status, and the bounds, hold for every topology that was tried."""
        if not self.ranked or plan.status == "unknown":
            return
        best, topology = self.ranked[0]
        witness = f"{self.options['objective']}: {dict(zip(self.criteria, best, strict=True))}\n{described(topology)}"
        assert plan.has_topology, f"infeasible, against {witness}"
        rank = self.rank_of(plan)
        if not plan.bounds:
            assert rank <= best, f"{plan.status} with {rank}\n{described(plan)}\nagainst {witness}"
            return
        # A plan states no bound on the criteria that it does not show. They are taken to be its own.
        bound = [plan.bounds.get(name, own) for name, own in zip(self.criteria, rank, strict=True)]
        differing = next((place for place in range(len(rank)) if rank[place] != best[place]), 0)
        if self.criteria[differing] in OBJECTIVES:
            assert bound[: differing + 1] <= [float(amount) for amount in best[: differing + 1]], (
                f"{bound}, against {witness}"
            )

    def assert_solved(self, plan):
        self.assert_true(plan)
        if plan.status == "unknown" or plan.bounds:
            assert self.has_no_limit, f"no proof: {plan.status} {plan.objective} {plan.bounds}"
            return "not proven"
        has_all = (
            self.trial.is_complete and self.ranked and plan.has_topology and self.rank_of(plan) == self.ranked[0][0]
        )
        is_exhaustive = has_all or (self.trial.is_complete and not plan.has_topology)
        return plan.status if is_exhaustive else "sampled"


def described(plan):
    forms = [
        f"{name}={record.selected or record.substitution or ''}".rstrip("=") for name, record in plan.instances.items()
    ]
    links = [f"{link.source}.{link.requirement}>{link.target}" for link in plan.relationships]
    return " ".join([*forms, "|", *links, "|", *(entry.instance for entry in plan.unplaced)])


def without(world, is_dropped):
    """Returns a world without the rules for which a function of their names is true."""
    world = copy.deepcopy(world)
    for service in world.files.values():
        service["policies"] = [
            {name: policy}
            for entry in service["policies"]
            for name, policy in entry.items()
            if policy["type"].removeprefix("p:") not in RULES or not is_dropped(name)
        ]
    return world


def assert_conflict_holds(world, conflict, folder):
    """The design stays infeasible without the rules, and with more of the capacities, that the conflict does not name."""
    assert conflict
    names = {entry.name for entry in conflict}
    relaxed = without(world, lambda name: name not in names)
    if not world.is_1_3 and not any(entry.kind == "capacity" for entry in conflict):
        for service in relaxed.files.values():
            for node in service.get("node_templates", {}).values():
                for capability in node.get("capabilities", {}).values():
                    for resource, amount in capability["properties"].items():
                        if not isinstance(amount, dict) and amount >= 2:
                            capability["properties"][resource] = 99
    if graph := relaxed.load(folder):
        assert not tp.plan(graph, time_limit=1).has_topology, [entry.message for entry in conflict]


def first_plan(world, chance, folder):
    graph = world.load(folder)
    if graph is None:
        return None
    referee = Referee(world, graph, chance)
    plan = referee.plan()
    outcome = referee.assert_solved(plan)
    referee.assert_solved(referee.plan(["cp-sat"]))
    referee.assert_true(referee.plan([chance.choice(sorted(METHODS - {"cp-sat"}))], time_limit=0.1))
    if plan.status == "optimal":
        again = tp.plan(graph, previous=plan, objective=["moves", *referee.options["objective"]], time_limit=5)
        assert again.objective["moves"] == 0
        assert referee.rank_of(evolve(again, objective={}, changes=None)) <= referee.rank_of(plan)
    elif plan.status == "infeasible" and plan.conflict_is_minimal:
        assert_conflict_holds(world, plan.conflict, folder)
    return outcome


def earlier_plan(world, chance, folder):
    """Returns some topology of the world as it was with no rules and other counts, and some things to exclude."""
    earlier = without(world, lambda name: True)
    for node in earlier.files["service"]["node_templates"].values():
        if "count" in node and chance.random() < 0.4:
            node["count"] = chance.randint(1, 3)
    graph = earlier.load(folder)
    valid = try_topologies(graph, 10).valid if graph else []
    if not valid:
        return None, ()
    previous, _ = chance.choice(valid)
    records = list(previous.instances.values())
    if records and chance.random() < 0.2:
        stored = chance.choice(records)
        if not stored.selected:
            attributes = chance.choice([{"zone": "x"}, {"state": "up"}, {"state": "down"}])
            previous = evolve(
                previous, instances=previous.instances | {stored.name: evolve(stored, attributes=attributes)}
            )
    failed = chance.sample(records, min(len(records), chance.choice([0, 1, 1])))
    return previous, [record.template if chance.random() < 0.15 else record.name for record in failed]


def replan(world, chance, folder, partial=False):
    previous, excluded = earlier_plan(world, chance, folder)
    graph = world.load(folder)
    if graph is None or previous is None:
        return None
    referee = Referee(world, graph, chance, previous, excluded, partial)
    try:
        outcome = referee.assert_solved(referee.plan())
        referee.assert_true(referee.plan([chance.choice(sorted(METHODS))], time_limit=0.1))
    except AssertionError as error:
        stored = {name: dict(record.attributes) for name, record in previous.instances.items() if record.attributes}
        error.add_note(f"before: {described(previous)}, stored: {stored}, excluded: {excluded}")
        raise
    return outcome


def partial_plan(world, chance, folder):
    graph = world.load(folder)
    if graph is None or tp.plan(graph, time_limit=0.5).status != "infeasible":
        return None
    if chance.random() < 0.5:
        return replan(world, chance, folder, partial=True)
    referee = Referee(world, graph, chance, partial=True)
    return referee.assert_solved(referee.plan())


def signature(plan):
    """What tells one plan from another, for the runners-up."""
    templates = {name: record.template for name, record in plan.instances.items()}
    kinds = Counter((record.template, record.substitution) for record in plan.instances.values())
    kinds.update((templates[source], name, templates[target]) for source, name, target in links_of(plan))
    return frozenset(kinds.items())


def links_of(plan):
    links = {(link.source, link.requirement, link.target) for link in plan.relationships}
    return links | {(name, "", record.selected) for name, record in plan.instances.items() if record.selected}


def runners_up(world, chance, folder):
    graph = world.load(folder)
    if graph is None or world.has_no_limit:
        return None
    referee = Referee(world, graph, chance)
    if not referee.trial.is_complete or not referee.ranked:
        return None
    best = referee.plan(runners_up=3)
    plans = [best, *best.runners_up]
    ranks, listed = [referee.rank_of(plan) for plan in plans], [signature(plan) for plan in plans]
    assert ranks == sorted(ranks) and len(set(listed)) == len(listed), "\n".join(map(described, plans))
    parts = [(set(plan.instances), links_of(plan), signature(plan)) for _, plan in referee.ranked]
    with_spare_instance = {
        kinds for names, links, kinds in parts if any(fewer < names and kept <= links for fewer, kept, _ in parts)
    }
    for rank, plan in referee.ranked:
        if signature(plan) not in (*listed, *with_spare_instance):
            assert len(plans) == 4 and rank >= ranks[-1], "\n".join(map(described, [*plans, plan]))
    return "optimal"


def worth_of_choices(world, chance, folder):
    graph = world.load(folder)
    questions = [(node.name, name) for node in graph.nodes.values() for name in node.requirements] if graph else []
    questions = [(node, name) for node, name in questions if "/" not in node]
    if not questions or world.has_no_limit:
        return None
    referee = Referee(world, graph, chance)
    plan = referee.plan()
    if not plan.has_topology:
        return None
    node, name = chance.choice(questions)

    def uses(topology, potential):
        ends = (
            (topology.instances[link.source], topology.instances[link.target], link) for link in topology.relationships
        )
        targets = [
            target.template for source, target, link in ends if (source.template, link.requirement) == (node, name)
        ]
        return any(target == potential or target.startswith(f"{potential}/") for target in targets)

    for choice in tp.explain(graph, node, name, plan=plan).choices:
        using = [(rank, topology) for rank, topology in referee.ranked if uses(topology, choice.node)]
        assert (choice.verdict == "chosen") == uses(plan, choice.node)
        if choice.verdict == "possible":
            amounts = {**choice.objective, **choice.last_resorts}
            shown = referee.criteria[: referee.criteria.index("offers")]
            assert choice.proven, choice
            for rank, topology in using[:1]:
                assert [amounts.get(name, 0) for name in shown] <= list(map(float, rank[: len(shown)])), (
                    choice,
                    described(topology),
                )
        elif choice.verdict != "chosen":
            assert choice.verdict == "impossible" and choice.conflict and not using, (
                node,
                name,
                choice,
                using and described(using[0][1]),
            )
    return "optimal" if referee.trial.is_complete else "sampled"


def enlarged(world, chance):
    """Returns a world with several times as many instances, and more room for them."""
    world, factor = copy.deepcopy(world), chance.choice([3, 6, 12])
    for name, file in world.files.items():
        nodes = file.get("node_templates", {})
        scales = [rule for entry in file["policies"] for rule in entry.values() if rule["type"] == "p:Scale"]
        if name not in ("service", "site") or world.is_1_3:
            continue
        for rule in scales:
            rule["properties"] = {key: number * factor for key, number in rule["properties"].items()}
        for node_name, node in nodes.items():
            if not any(node_name in rule["targets"] for rule in scales):
                node["count"] = node.get("count", 1) * factor
    return world


def larger_plans(world, chance, folder):
    """Here the heuristics do the work. There are too many topologies to try, so each plan is held against the others."""
    world = enlarged(world, chance)
    graph = world.load(folder)
    if graph is None:
        return None
    referee = Referee(world, graph, chance, partial=chance.random() < 0.3, most=0)
    plans = [referee.plan(methods, time_limit=1) for methods in (METHODS, METHODS - {"cp-sat", "relaxation"})]
    found = [plan for plan in plans if plan.has_topology]
    referee.ranked = sorted(((referee.rank_of(plan), plan) for plan in found), key=lambda pair: pair[0])
    for plan in plans:
        referee.assert_true(plan)
    if found and found[0].instances:
        failed = chance.choice(list(found[0].instances))
        tp.plan(graph, previous=found[0], exclude=failed, partial=chance.random() < 0.5, time_limit=1)
    return plans[0].status


def outcome_of(question, seed, folder):
    """Returns the status that was confirmed, or None if the seed gives no design to ask the question of."""
    try:
        return question(random_world(seed), random.Random(seed), folder)
    except tp.InvalidTemplate as refusal:
        if any(reason in str(refusal) for reason in KNOWN_REFUSALS):
            return None
        raise


@pytest.mark.parametrize("question", [first_plan, replan, partial_plan, runners_up, worth_of_choices])
def test_answers_equal_brute_force(question, tmp_path):
    outcomes = Counter()
    for seed in SEEDS:
        try:
            outcomes[outcome_of(question, seed, tmp_path)] += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert outcomes["optimal"] + outcomes["partial"] >= 3, outcomes


def test_dropping_a_target_together_with_the_host_that_it_follows_is_a_move(tmp_path):
    assert outcome_of(replan, 21111, tmp_path) == "optimal"


def test_the_exact_model_may_make_all_optional_relationships_that_go_together(tmp_path):
    assert outcome_of(first_plan, 10584, tmp_path) in ("optimal", "sampled")


@pytest.mark.parametrize("seed", SEEDS[::8])
def test_larger_plans_pass_check_and_keep_to_each_others_bounds(seed, tmp_path):
    assert outcome_of(larger_plans, seed, tmp_path) in (None, "optimal", "feasible", "partial", "infeasible", "unknown")
