"""Parsing and matching: against the peers, as the input grows, and over many shapes of input."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path

import shapes
from peers import PEERS, TOSCA_PARSER, TOSCA_PARSER_FILES, TOSCA_PARSER_HOSTS, Peer
from processes import OURS, Run, measure, print_table, shown

import tosca_potentials as tp

_RUNS = 5
_PEER_SECONDS = 30
_LIBRARY = """
import sys, tosca_potentials as tp
for node in tp.load(sys.argv[1], inventory=sys.argv[2:]).nodes.values():
    for requirement in node.requirements.values():
        next(iter(requirement.potentials), None)
"""


def generate(shape: shapes.Shape, size: int, scratch: Path) -> Path:
    return shape(size, scratch / f"{shape.__name__}-{size}")


def ours(command: str, file: Path, *options: object, runs: int = _RUNS, status: int = 0) -> Run:
    run = measure([*OURS, command, file, "--offline", *options], runs)
    assert run.status == status, run.output[:1000] + run.errors[:1000]
    return run


def check_potentials(shape: shapes.Shape, size: int, file: Path) -> None:
    """A sample of the applications, against what the generator knows."""
    graph, hosts = tp.load(file), shapes.host_sizes(size // 2)
    for number in range(0, size // 2, max(1, size // 100)):
        expected = [number]
        if shape is shapes.filtered:
            cpus, memory = shapes.demands(size // 2)[number]
            expected = [each for each, offered in enumerate(hosts) if offered[0] >= cpus and offered[1] >= memory]
        found = [each.node.name for each in graph.nodes[f"app{number}"].requirements["host"].potentials]
        assert found == [f"host{each}" for each in expected]


def peer_result(peer: Peer, peers: Path, shape: shapes.Shape, file: Path) -> Run | str:
    run = peer.validate(peers, file, _RUNS, _PEER_SECONDS)
    if run.status is None:
        return f"over {_PEER_SECONDS} s"
    if run.status:
        return "refuses"
    if peer is TOSCA_PARSER and shape is not shapes.named:
        chosen = peer.run(peers, "python", "-c", TOSCA_PARSER_HOSTS, file).output.splitlines()
        return run if "app1 host1" in chosen else "wrong"
    return run


def against_peers(scratch: Path, peers: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for shape, size, title in (
            (shapes.named, 2, "2 nodes"),
            (shapes.named, 1000, "1,000 nodes, hosts named"),
            (shapes.named, 10_000, "10,000 nodes, hosts named"),
            (shapes.pinpointed, 1000, "1,000 nodes, each with its own filter"),
        ):
            file = generate(shape, size, scratch)
            check_potentials(shape, size, file)
            own, others = ours("validate", file), [peer_result(peer, peers, shape, file) for peer in PEERS]
            best = min((run.cpu for run in others if isinstance(run, Run)), default=_PEER_SECONDS)
            yield [
                title,
                shown(own),
                *(shown(run) if isinstance(run, Run) else run for run in others),
                f"{best / own.cpu:.1f}x",
            ]

    print_table(["`validate`", "tosca-potentials", *(peer.name for peer in PEERS), "Against the best"], rows())


def growth(scratch: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for shape, title in (
            (shapes.pinpointed, "one host passes each"),
            (shapes.filtered, "a quarter of the hosts pass each"),
        ):
            files = [generate(shape, size, scratch) for size in (10_000, 100_000)]
            check_potentials(shape, 10_000, files[0])
            small, large = (ours("validate", file, runs=3) for file in files)
            yield [
                title,
                shown(small),
                shown(large),
                f"{large.cpu / small.cpu:.1f}x",
                f"{large.megabytes / small.megabytes:.1f}x",
            ]

    print_table(["`validate`, two-clause filters", "10,000 nodes", "100,000 nodes", "Time", "Memory"], rows())


def fan_out(scratch: Path) -> None:
    def rows() -> Iterator[list[object]]:
        files = [generate(shape, 10_000, scratch) for shape in (shapes.named, shapes.fan_out)]
        for form in ("json", "dot"):
            named, any_host = (ours("graph", file, "--format", form, runs=3) for file in files)
            cells = [f"{run.cpu:.2f} s, {len(run.output) / 1e6:.1f} MB written" for run in (named, any_host)]
            yield [form, *cells, f"{any_host.cpu / named.cpu:.2f}x", f"{len(any_host.output) / len(named.output):.2f}x"]

    print_table(["`graph`, 5,000 applications and 5,000 hosts", "Hosts named", "Any host", "Time", "Size"], rows())


def wide(scratch: Path) -> None:
    def rows() -> Iterator[list[object]]:
        for shape in shapes.WIDE:
            sizes = (400, 4000) if shape is shapes.many_imports else (1000, 10_000)
            files = [generate(shape, size, scratch) for size in sizes]
            inventories = [list(file.parent.glob("inventory")) for file in files]
            options = [[f"--inventory={folder}" for folder in folders] for folders in inventories]
            status = int(shape is shapes.many_mistakes)
            runs = [
                ours("validate", file, *extra, runs=2, status=status)
                for file, extra in zip(files, options, strict=True)
            ]
            runs += [
                ours("graph", files[1], "--format", form, *options[1], runs=1, status=status)
                for form in ("text", "json", "dot")
            ]
            runs.append(measure([sys.executable, "-c", _LIBRARY, files[1], *inventories[1]]))
            yield [shape.__doc__, f"{sizes[1]:,}", *(f"{run.cpu:.2f}" for run in runs), f"{runs[1].megabytes:.0f}"]

    head = [
        "Shape (CPU seconds)",
        "Size",
        "`validate`, a tenth",
        "`validate`",
        "text",
        "json",
        "dot",
        "`tp.load`",
        "`validate`, MB",
    ]
    print_table(head, rows())


def is_local(path: Path) -> bool:
    """Valid, and with no import that would make a peer use the network."""
    try:
        units = tp.load(path, allow_dangling=True).service.module.closure()
    except tp.InvalidTemplate:
        return False
    imports = [each for unit in units for each in unit.document.syntax.imports]
    return all(each and each.url and not each.repository and ":" not in each.url.text for each in imports)


def real_files(corpus: Path, peers: Path) -> None:
    candidates = [path for path in sorted(corpus.resolve().rglob("*.y*ml")) if is_local(path)]
    files = TOSCA_PARSER.run(peers, "python", "-c", TOSCA_PARSER_FILES, *candidates, limit=600).output.splitlines()[
        :200
    ]
    theirs = TOSCA_PARSER.run(peers, "python", "-c", TOSCA_PARSER_FILES, *files, runs=3, limit=600)
    own = measure([*OURS, "validate", "--offline", "--allow-dangling", *files], _RUNS)
    assert own.status == 0
    row = [f"{len(files)} real files that both accept", shown(own), shown(theirs), f"{theirs.cpu / own.cpu:.1f}x"]
    print_table(["`validate`, in one process", "tosca-potentials", "tosca-parser", "Ratio"], [row])
