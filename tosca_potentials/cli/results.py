"""Writes the result of `graph` and `plan`."""

from __future__ import annotations

import argparse
import sys

import tosca_potentials as tp
from tosca_potentials.cli.output import OutputFailed, paint_for, write

RESULT_FORMATS = ("text", "json", "dot", "mermaid", "svg", "png", "html")


def add_view_options(parser: argparse.ArgumentParser) -> None:
    """Adds --focus and --expand."""
    add = parser.add_argument_group("what to show").add_argument
    add("--focus", metavar="NODE", action="append", help="only this node, group or instance, and its neighbours")
    add("--expand", action="store_true", help="show everything one by one, with nothing shared or folded")


def write_result(result: tp.Graph | tp.Plan, chosen: str, arguments: argparse.Namespace) -> None:
    """Exits with a usage error if --focus names nothing."""
    view = {"focus": arguments.focus, "expand": arguments.expand}
    if chosen == "text":
        view["colour"] = paint_for(sys.stdout, arguments.output).colour
    elif chosen == "png" and arguments.output in (None, "-") and sys.stdout.isatty():
        arguments.parser.error("a PNG cannot be shown on a terminal; name a file with -o")
    elif chosen == "json" and arguments.focus and not isinstance(result, tp.Graph):
        arguments.parser.error("--focus: the JSON of a plan is always whole, since other commands read it back")
    try:
        content = getattr(tp, f"to_{chosen}")(result, **view)
    except tp.UnknownName as unknown:
        arguments.parser.error(f"--focus: {unknown}")
    except tp.CannotDraw as failure:
        raise OutputFailed(str(failure)) from None
    write(content, arguments.output)
