"""Runs a YAML parser over a source, and words what it refuses."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

import yaml
from yaml._yaml import CParser
from yaml.reader import ReaderError

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source, Span
from tosca_potentials.source.yaml_tree import Tree, TreeBuilder

# libyaml refuses some valid YAML 1.2, such as `[::1]`. The parser that takes it is 40 times slower.
_SECOND_OPINION_BYTES = 500_000
_LINES_RUN_ON = 20


def parse(source: Source) -> Tree:
    try:
        return TreeBuilder(source).build(CParser(source.data).get_event)
    except ReaderError as error:
        raise _undecodable(source, error) from None
    except yaml.MarkedYAMLError as error:
        refusal = _syntax_error(source, error)
    if len(source.data) < _SECOND_OPINION_BYTES or "Unicode character escape" in refusal.finding.message:
        from ruamel.yaml.error import YAMLError

        try:
            return TreeBuilder(source).build(_yaml_1_2_events(source).__next__)
        except (YAMLError, AssertionError, ValueError, OverflowError):
            pass
    raise refusal


def _yaml_1_2_events(source: Source) -> Iterator[Any]:
    """ruamel.yaml's events, as those of PyYAML."""
    from ruamel.yaml import YAML

    for event in YAML(typ="safe", pure=True).parse(io.BytesIO(source.data)):
        twin = object.__new__(getattr(yaml, type(event).__name__))
        for field in ("start_mark", "end_mark", "anchor", "tag", "value", "style"):
            setattr(twin, field, getattr(event, field, None))
        if twin.style == '"':
            # JSON writes a character such as an emoji as two escapes.
            twin.value = twin.value.encode("utf-16", "surrogatepass").decode("utf-16")
        yield twin


def _undecodable(source: Source, error: ReaderError) -> FindingError:
    before = source.data[: error.position]
    at = Span(source, before.count(b"\n"), len(before) - before.rfind(b"\n") - 1)
    if b"\0" in source.data:
        return FindingError(
            "encoding", at, "this is binary data, or UTF-16 without a byte order mark; save it as UTF-8"
        )
    if "control" in error.reason:
        return FindingError("encoding", at, "YAML does not allow the control character here")
    return FindingError(
        "encoding", at, "the file is not UTF-8 or UTF-16, but perhaps in a legacy encoding; save it as UTF-8"
    )


def _syntax_error(source: Source, error: yaml.MarkedYAMLError) -> FindingError:
    mark = error.problem_mark or error.context_mark
    at = Span(source, mark.line, mark.column) if mark else Span(source)
    last = max((number for number, line in enumerate(source.lines) if line), default=0)
    if at.line > last:
        # The file ended too soon, which is shown on its last line and not past it.
        at = Span(source, last, len(source.lines[last]))
    line = source.lines[at.line]
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return FindingError("yaml-syntax", at, "this line is indented with a tab; YAML allows only spaces")
    # Such a blank makes a key into text that runs on, so the parser stumbles only on a later line.
    for number in range(at.line, max(-1, at.line - _LINES_RUN_ON), -1):
        if odd := source.special_space(number):
            return FindingError("yaml-syntax", *odd)
    start = error.context_mark
    notes = [f"{error.context} that starts on line {min(start.line, last) + 1}"] if start else []
    return FindingError("yaml-syntax", at, f"invalid YAML: {error.problem}", *notes)
