"""The `plan` command."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import tosca_potentials as tp
from tosca_potentials.cli.arguments import FILE_HELP, Commands, add_command, chosen_format, is_output, origin
from tosca_potentials.cli.loading import load_graph, show_diagnostics, show_warnings
from tosca_potentials.cli.output import say, to_stderr
from tosca_potentials.cli.results import RESULT_FORMATS, add_view_options, write_result

if TYPE_CHECKING:
    from tosca_potentials.topology.plans import Progress

_EXAMPLES = """\
  tosca-potentials plan service.yaml
  tosca-potentials plan service.yaml --on-demand --objective cost -o plan.json
  tosca-potentials plan service.yaml --previous plan.json --exclude host_3 -o plan.json"""
_EXIT_STATUS = {"optimal": 0, "feasible": 0, "infeasible": 1, "unknown": 3}


def register(commands: Commands) -> None:
    summary = "decide the instances and their relationships"
    parser = add_command(commands, "plan", _run, summary, _EXAMPLES, RESULT_FORMATS)
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add = parser.add_argument_group("what to plan").add_argument
    add("--on-demand", action="store_true", help="give targets that state no count as many instances as are needed")
    add(
        "--objective",
        metavar="LIST",
        type=_objectives,
        default=[],
        help="what to minimise first, such as cost,preference",
    )
    add("--previous", metavar="PLAN", help="move as little as possible from this plan")
    add("--exclude", metavar="INSTANCE", action="append", default=[], help="take a failed instance out")
    add("--restore", metavar="INSTANCE", action="append", default=[], help="let an excluded instance back in")
    add = parser.add_argument_group("search").add_argument
    add(
        "--time-limit",
        metavar="SECONDS",
        type=_seconds,
        default=30,
        help="then give the best plan so far (default: 30)",
    )
    add("--workers", metavar="N", type=_workers, help="threads for independent parts; the plan does not depend on it")
    add_view_options(parser)


def _objectives(text: str) -> list[str]:
    from tosca_potentials.topology.plans import OBJECTIVES

    names = [name.strip() for name in text.split(",")]
    if unknown := [name for name in names if name not in OBJECTIVES]:
        raise argparse.ArgumentTypeError(f"there is no objective {unknown[0]!r}; they are {', '.join(OBJECTIVES)}")
    return names


def _seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError("it must be a number of seconds above 0")
    return seconds


def _workers(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= 1024:
        raise argparse.ArgumentTypeError("it must be a whole number from 1 to 1024")
    return int(text)


@contextmanager
def _progress_line() -> Iterator[Callable[[Progress], None] | None]:
    """One line on a terminal, written over as the search goes on, and wiped at the end."""

    def show(progress: Progress) -> None:
        best, bounds = progress
        gaps = (
            [f"{name} {best[name]:g} (at least {bounds[name]:g})" for name in best if best[name] > bounds[name]]
            if best
            else []
        )
        state = "no plan yet" if best is None else ", ".join(gaps[:1]) or "almost done"
        to_stderr(f"\r\x1b[Kplanning: {state}; Ctrl-C stops here")

    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    try:
        yield show if is_terminal else None
    finally:
        if is_terminal:
            to_stderr("\r\x1b[K")


def _run(arguments: argparse.Namespace) -> int:
    chosen = chosen_format(arguments)
    graph, status = load_graph(arguments)
    if graph is None or status:
        return status
    try:
        with _progress_line() as progress:
            plan = tp.plan(
                graph,
                objective=arguments.objective,
                previous=arguments.previous and origin(arguments.previous),
                exclude=arguments.exclude,
                restore=arguments.restore,
                time_limit=arguments.time_limit,
                workers=arguments.workers,
                progress=progress,
            )
    except tp.InvalidTemplate as invalid:
        show_diagnostics(invalid.diagnostics)
        return 1
    show_warnings(plan.diagnostics, arguments)
    status = _EXIT_STATUS[plan.status or "unknown"]
    if status and arguments.output not in (None, "-"):
        to_stderr(tp.to_text(plan))
    if status and is_output(arguments.previous, arguments):
        say(f"tosca-potentials: there is no new plan, so '{arguments.output}' is left as it was")
    else:
        write_result(plan, chosen, arguments)
    return status
