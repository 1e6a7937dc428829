"""A topology while it is deployed: its steps, its instances and their state."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property

from tosca_potentials.api.deployments import sized
from tosca_potentials.api.runtime import large_input_settings
from tosca_potentials.api.topologies import as_plan
from tosca_potentials.checking import audit
from tosca_potentials.deployment.replacement import Replacement, find_replacement, share_state, with_carried_state
from tosca_potentials.deployment.running_plan import RunningPlan, raise_for_mistakes, start_running
from tosca_potentials.deployment.step_lists import declarative_steps, transition_steps, workflow_steps
from tosca_potentials.deployment.steps import Steps
from tosca_potentials.deployment.views import TopologyInstance, TopologyInstances, TopologyRelationship
from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.grading import diagnose
from tosca_potentials.potentials.errors import InvalidPlan
from tosca_potentials.potentials.graph import Graph
from tosca_potentials.source.packages import Origin
from tosca_potentials.topology.plans import Plan
from tosca_potentials.values.data import Value, read_only
from tosca_potentials.values.picklable import PickledWithDesign

_NEEDS_OLD_DESIGN = "to take down what has left the design, give the design of the previous plan too (--previous-file)"


class Topology(PickledWithDesign):
    """The instances of a plan with their run-time state. It runs nothing, and threads may share it.

    It is the one thing in the API that changes: finishing a step, or setting an attribute, stores a value in it.
    """

    def __init__(
        self,
        graph: Graph,
        plan: Plan | Origin,
        *,
        previous: Topology | Plan | Origin | None = None,
        functions: Mapping[str, Callable[..., object]] | None = None,
        resume: bool = False,
    ) -> None:
        """Raises InvalidPlan.

        `previous` is what is running now: a plan of the same design, or a Topology of any. `functions` answer the
        custom functions of their names, and get the evaluated arguments by position. With `resume`, the plan was saved
        part of the way from `previous`, so all its state is current, also that of the instances that are made anew.
        """
        self._functions = dict(functions or {})
        self._replacement: Replacement | None = None
        self._old: RunningPlan | None = None
        with large_input_settings():
            self._given_plan = as_plan(plan)
            self._design = graph
            self._running = self._start(graph, self._given_plan)
            if previous is not None:
                self._take_over_from(previous, resume)

    def _start(self, graph: Graph, plan: Plan, note: str = "") -> RunningPlan:
        return start_running(sized(graph, plan)[0], plan, self._functions, self._design, note)

    def _take_over_from(self, previous: Topology | Plan | Origin, resume: bool) -> None:
        if isinstance(previous, Topology):
            self._functions = previous._functions | self._functions
            self._old = self._start(previous._design, previous.to_plan())
        else:
            self._old = self._start(self._design, as_plan(previous), _NEEDS_OLD_DESIGN)
        self._replacement = find_replacement(self._old.bound, self._running.bound)
        bound = self._running.bound
        plan = bound.plan if resume else with_carried_state(bound, self._old.bound, self._replacement)
        if plan is not bound.plan:
            self._running = self._start(self._design, plan)
        share_state(self._running.bound, self._old.bound, self._replacement)

    @property
    def graph(self) -> Graph:
        return self._design

    @cached_property
    def instances(self) -> Mapping[str, TopologyInstance]:
        """By name, with those inside substitutions."""
        return TopologyInstances(self._running)

    @cached_property
    def relationships(self) -> tuple[TopologyRelationship, ...]:
        return tuple(
            TopologyRelationship(self._running, bound) for bound in self._running.bound.planned_relationships()
        )

    @cached_property
    def previous_instances(self) -> Mapping[str, TopologyInstance]:
        """The instances of `previous`, which the steps that have `previous` set act on."""
        return read_only({}) if self._old is None else TopologyInstances(self._old)

    def steps(
        self,
        *,
        undeploy: bool = False,
        workflow: str | None = None,
        inputs: Mapping[str, object] | None = None,
        start: Collection[str] = (),
    ) -> Steps:
        """Returns the steps that deploy the plan, or lead to it from `previous`. Raises InvalidPlan.

        With `undeploy` they take it down, and with `workflow` they run that workflow of the service. `inputs` are those
        of the workflow, and `start` names the steps of it to begin with, such as the `on_failure` of one that failed.
        """
        if undeploy and workflow is not None:
            raise ValueError("undeploy and workflow exclude each other")
        running, own_name = self._running, "undeploy" if undeploy else "deploy"
        is_update = self._old is not None and not undeploy and workflow is None
        if workflow is None and not is_update and own_name in self._design.workflows:
            workflow = own_name
        if workflow is None and (inputs or start):
            raise ValueError("only the service's own workflows have inputs, and steps to start with")
        with large_input_settings(), running.lock, _finding_errors_raised():
            if not undeploy and workflow in (None, "deploy"):
                raise_for_mistakes(audit(running.bound.graph, self._given_plan).findings)
            if workflow is not None:
                return workflow_steps(running, workflow, inputs or {}, [start] if isinstance(start, str) else start)
            if is_update and self._old is not None and self._replacement is not None:
                return transition_steps(self._old, running, self._replacement)
            return declarative_steps(running, undeploy)

    def evaluate(self, expression: object) -> Value:
        """Returns the value of an expression, as `tp.evaluate` does, on the state as it is now. Raises InvalidPlan."""
        return self._running.evaluate(expression, None)

    def outputs(self) -> Mapping[str, Value]:
        """Returns the outputs of the service. One that cannot be known is Pending. Raises InvalidPlan."""
        return self._running.outputs()

    def to_plan(self) -> Plan:
        """Returns the plan with the state as it is now, to save or to plan from."""
        with large_input_settings():
            return self._running.to_plan()

    def __repr__(self) -> str:
        return f"<topology of {self._design.name}>"


@contextmanager
def _finding_errors_raised() -> Iterator[None]:
    try:
        yield
    except FindingError as error:
        raise InvalidPlan(diagnose([error.finding])) from None
