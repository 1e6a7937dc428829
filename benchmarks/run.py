"""Runs the benchmarks and prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import tempfile
from pathlib import Path

import planning
import reading
from peers import PEERS, TOSCA_PARSER
from placement.running import FAMILIES, print_family

PARTS = ("peers", "files", "growth", "fan-out", "wide", "pictures", "editing", "deploying", "planning", *FAMILIES)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS, action="append", help="run just these parts")
    parser.add_argument("--corpus", type=Path, help="a folder of real templates, for the part `files`")
    parser.add_argument(
        "--edit", type=Path, action="append", default=[], metavar="FILE", help="a real template, for the part `editing`"
    )
    parser.add_argument("--keep-peers", type=Path, metavar="DIR", help="install the peers here, for the next run too")
    parser.add_argument(
        "--clone",
        type=Path,
        action="append",
        default=[],
        metavar="DIR",
        help="a clone of the repository that a placement family is read from",
    )
    parser.add_argument(
        "--case",
        action="append",
        default=[],
        metavar="WORD",
        help="plan only the problems with this word in their name",
    )
    parser.add_argument(
        "--time-limit", type=float, metavar="S", help="for the placement families, in place of their own"
    )
    options = parser.parse_args()
    print(f"Python {platform.python_version()}, {os.cpu_count()} cores, {platform.machine()}\n")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        peers = (options.keep_peers or scratch / "peers").resolve()
        for part in options.only or PARTS:
            if part == "peers":
                for peer in PEERS:
                    peer.install(peers)
                reading.against_peers(scratch, peers)
            elif part == "files" and options.corpus:
                TOSCA_PARSER.install(peers)
                reading.real_files(options.corpus, peers)
            elif part == "editing":
                importlib.import_module(part).main(scratch, options.edit)
            elif part in ("growth", "fan-out", "wide"):
                getattr(reading, part.replace("-", "_"))(scratch)
            elif part == "planning":
                planning.print_problems(options.case)
            elif part in FAMILIES:
                print_family(FAMILIES[part], options.clone, options.case, options.time_limit)
            elif part != "files":
                importlib.import_module(part).main()


if __name__ == "__main__":
    main()
