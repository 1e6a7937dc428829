"""The `plan` command."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from attrs import evolve

import tosca_potentials as tp
from tosca_potentials.api.options import as_list
from tosca_potentials.api.planning import parse_objective
from tosca_potentials.cli.declaring import File, checked, command, parse_seconds
from tosca_potentials.cli.errors import UsageError
from tosca_potentials.cli.exit_status import BY_PLAN_STATUS, FAILURE
from tosca_potentials.cli.invocation import Invocation, origin, show_diagnostics
from tosca_potentials.cli.output import say, to_stderr
from tosca_potentials.cli.results import VIEW_FORMATS, Expand, Focus, write_view
from tosca_potentials.topology.plans import Progress

_WHAT = "what to plan"
_WIPE_LINE = "\r\x1b[K"


def _number_from(least: int, most: int) -> Callable[[str | int], int]:
    def parse(given: str | int) -> int:
        if not str(given).isdecimal() or not least <= int(given) <= most:
            raise ValueError(f"it must be a whole number from {least} to {most}")
        return int(given)

    return parse


def _parse_scale(given: str) -> tuple[str, int]:
    aspect, _, level = given.rpartition("=")
    if not aspect or not level.isdecimal() or len(level) > 9:
        raise UsageError(f"--scale: '{given}' must be an aspect and a whole number, as in workers=2")
    return aspect, int(level)


@command(
    formats=VIEW_FORMATS,
    examples=[
        "service.yaml",
        "service.yaml --on-demand --objective cost -o plan.json",
        "service.yaml --previous plan.json --exclude host_3 -o plan.json",
    ],
)
def run(
    invocation: Invocation,
    file: File,
    objective: Annotated[
        object,
        typer.Option(
            "--objective",
            metavar="LIST",
            parser=checked(parse_objective),
            help="what to minimise first, such as cost,preference",
            rich_help_panel=_WHAT,
        ),
    ] = None,
    previous: Annotated[
        str | None,
        typer.Option(
            "--previous", metavar="PLAN", help="move as little as possible from this plan", rich_help_panel=_WHAT
        ),
    ] = None,
    exclude: Annotated[
        list[str] | None,
        typer.Option(
            "--exclude",
            metavar="INSTANCE",
            help="take out a failed instance, or a whole template",
            rich_help_panel=_WHAT,
        ),
    ] = None,
    restore: Annotated[
        list[str] | None,
        typer.Option("--restore", metavar="INSTANCE", help="let an excluded instance back in", rich_help_panel=_WHAT),
    ] = None,
    level: Annotated[
        str | None,
        typer.Option("--level", metavar="ID", help="the instantiation level of an ETSI package", rich_help_panel=_WHAT),
    ] = None,
    scale: Annotated[
        list[str] | None,
        typer.Option("--scale", metavar="ASPECT=N", help="the scale level of an ETSI aspect", rich_help_panel=_WHAT),
    ] = None,
    partial: Annotated[
        bool,
        typer.Option(
            "--partial", help="leave out the fewest instances if not all can be placed", rich_help_panel=_WHAT
        ),
    ] = False,
    runners_up: Annotated[
        int,
        typer.Option(
            "--runners-up",
            metavar="N",
            parser=checked(_number_from(0, 1000)),
            help="also find the next N best plans",
            rich_help_panel=_WHAT,
        ),
    ] = 0,
    pick: Annotated[
        int,
        typer.Option(
            "--pick",
            metavar="K",
            parser=checked(_number_from(1, 1000)),
            help="write the K-th best plan",
            rich_help_panel=_WHAT,
        ),
    ] = 1,
    time_limit: Annotated[
        float,
        typer.Option(
            "--time-limit",
            metavar="SECONDS",
            parser=checked(parse_seconds),
            help="then give the best plan so far",
            rich_help_panel="search",
        ),
    ] = 30,
    workers: Annotated[
        int | None,
        typer.Option(
            "--workers",
            metavar="N",
            parser=checked(_number_from(1, 1024)),
            help="threads for independent parts; the plan does not depend on it",
            rich_help_panel="search",
        ),
    ] = None,
    verbose: Annotated[
        bool, typer.Option("--verbose", help="say which methods ran, and what each gained", rich_help_panel="search")
    ] = False,
    focus: Focus = None,
    expand: Expand = False,
) -> int:
    """Decide the instances and their relationships."""
    scale_levels = dict(map(_parse_scale, scale or ()))
    replaces_previous = invocation.is_output(previous)
    if replaces_previous:
        if invocation.requested_format not in (None, "json"):
            raise UsageError("--output names the previous plan, which only JSON may replace")
        invocation = evolve(invocation, requested_format="json")
    graph, load_status = invocation.load(file)
    if graph is None or (load_status and not partial):
        return load_status
    log_lines: list[str] = []
    try:
        with _progress_line() as progress:
            plan = tp.plan(
                graph,
                objective=as_list(objective),
                previous=origin(previous) if previous else None,
                exclude=exclude or (),
                restore=restore or (),
                level=level,
                scale=scale_levels,
                partial=partial,
                runners_up=runners_up,
                pick=pick,
                time_limit=time_limit,
                workers=workers,
                progress=progress,
                log=log_lines.append if verbose else None,
            )
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return FAILURE
    for line in log_lines:
        say(line)
    invocation.show_warnings(plan.diagnostics)
    status = BY_PLAN_STATUS[plan.status or "unknown"]
    if status and invocation.writes_to_file:
        to_stderr(tp.to_text(plan))
    if plan.status == "infeasible" and previous and not partial:
        say("tosca-potentials: --partial would keep what still runs, and leave out only what cannot be placed")
    if plan.has_topology and len(plan.runners_up) < runners_up:
        say(f"tosca-potentials: {len(plan.runners_up)} of the {runners_up} runners-up that were asked for were found")
    if not plan.has_topology and replaces_previous:
        say(f"tosca-potentials: there is no new plan, so '{invocation.output}' is left as it was")
    else:
        write_view(invocation, plan, focus, expand)
    return status or load_status


@contextmanager
def _progress_line() -> Iterator[Callable[[Progress], None] | None]:
    """Gives a function that shows the search's progress on one line of a terminal, and wipes that line at the end."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    try:
        yield lambda progress: to_stderr(f"{_WIPE_LINE}planning: {_describe(progress)}; Ctrl-C stops here")
    finally:
        to_stderr(_WIPE_LINE)


def _describe(progress: Progress) -> str:
    """Names the first objective that may still get better."""
    best, bounds = progress.objective, progress.bounds
    if best is None:
        return "no plan yet"
    for name, value in best.items():
        if value > bounds[name]:
            return f"{name} {value:g} (at least {bounds[name]:g})"
    return "almost done"
