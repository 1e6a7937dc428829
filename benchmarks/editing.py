"""The language server: the wait for diagnostics and for completion while a file is typed in, and its memory."""

from __future__ import annotations

import random
import re
import statistics
import sys
import time
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path

import shapes
from processes import print_table

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT))

from tests.editor.client import CURSOR, Editor  # noqa: E402

_TIMED_EDITS = 40
_SECONDS_BETWEEN_EDITS = 0.1
_EDITS_FOR_MEMORY = (100, 500, 1000)
_RETYPED_VALUE = re.compile(r"^ +(?:type(?=: \w+\.)|- \w+): ([\w.]+)$", re.MULTILINE)


def keystrokes(text: str) -> Iterator[str]:
    """Yields the text as a type or a target is typed anew, three letters at a time, in random node templates.

    Each then gets a bracket that is not closed, so that some of the texts are not valid YAML.
    """
    templates, _, _ = text.partition("\n  policies:")
    values = list(_RETYPED_VALUE.finditer(templates, text.index("node_templates:")))
    random.Random(0).shuffle(values)
    for value in cycle(values):
        for end in range(value.start(1), value.end(1) + 1, 3):
            yield text[:end] + CURSOR + text[value.end(1) :]
        yield f"{text[: value.start(1)]}[ {CURSOR}{text[value.end(1) :]}"


def _median_and_worst(seconds: list[float]) -> str:
    return f"{1000 * statistics.median(seconds):.0f} ms, {1000 * statistics.quantiles(seconds, n=20)[-1]:.0f} ms"


def _opened(file: Path) -> Editor:
    editor = Editor(file.parent)
    editor.type(file.name, file.read_text(encoding="utf-8"))
    assert all(found.severity.name != "Error" for found in editor.diagnostics(file.name)), f"{file} has errors"
    return editor


def waits(file: Path) -> list[str]:
    """Times edits up to their diagnostics, and then others up to the completion that is asked for along with them."""
    editor, name = _opened(file), file.name
    text = editor.texts[name]
    to_diagnostics, to_completion, to_hints = [], [], []
    for typed in islice(keystrokes(text), _TIMED_EDITS):
        time.sleep(_SECONDS_BETWEEN_EDITS)
        start = time.perf_counter()
        editor.type(name, typed)
        editor.diagnostics(name)
        to_diagnostics.append(time.perf_counter() - start)
        start = time.perf_counter()
        assert editor.hints(name, last_lines=100) is not None
        to_hints.append(time.perf_counter() - start)
    for typed in islice(keystrokes(text), _TIMED_EDITS):
        time.sleep(_SECONDS_BETWEEN_EDITS)
        start = time.perf_counter()
        assert editor.completions(name, editor.type(name, typed))
        to_completion.append(time.perf_counter() - start)
        editor.diagnostics(name)
    assert (editor.faults, editor.stop()) == ([], 0)
    return [_median_and_worst(seconds) for seconds in (to_diagnostics, to_completion, to_hints)]


def memory(file: Path) -> list[str]:
    """Returns the server's peak memory after so many edits, each with a completion, a hover and hints."""
    editor, name = _opened(file), file.name
    sizes = []
    for number, typed in enumerate(islice(keystrokes(editor.texts[name]), max(_EDITS_FOR_MEMORY)), start=1):
        position = editor.type(name, f"{typed}# edit {number}\n")
        editor.completions(name, position)
        editor.hover(name, position)
        editor.hints(name, last_lines=100)
        editor.diagnostics(name)
        if number in _EDITS_FOR_MEMORY:
            kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{editor.process.pid}/status").read_text())
            sizes.append(f"{int(kilobytes[1]) / 1024:.0f} MB")
    assert (editor.faults, editor.stop()) == ([], 0)
    return sizes


def main(scratch: Path, real_files: Sequence[Path]) -> None:
    real = {f"{file.name}, {len(file.read_bytes().splitlines())} lines": file.resolve() for file in real_files}
    timed = {
        **real,
        "1,000 nodes, hosts named": shapes.named(1000, scratch / "edited-named"),
        "1,000 nodes, each with its own filter": shapes.filtered(1000, scratch / "edited-filtered"),
    }
    head = ["Edited file (median, 95th percentile)", "Diagnostics", "Completion", "Hints"]
    print_table(head, ([title, *waits(file)] for title, file in timed.items()))
    watched = {**real, "200 nodes, each with its own filter": shapes.filtered(200, scratch / "edited-often")}
    head = ["Peak memory", *(f"{count:,} edits" for count in _EDITS_FOR_MEMORY)]
    print_table(head, ([title, *memory(file)] for title, file in watched.items()))
