"""Finds where a cursor is in the structure of YAML text, which may be half typed and not valid."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from attrs import frozen

from tosca_potentials.diagnostics.findings import FindingError
from tosca_potentials.diagnostics.spans import Source
from tosca_potentials.source.parsing import parse
from tosca_potentials.source.repair import repaired
from tosca_potentials.source.tree import Map, Node, Scalar, Seq

TreePath = tuple[str | int, ...]
"""The keys and list indexes that lead from one node of a tree to another."""

MARKER = "TheCursorIsHere"
"""Stands for the word at the cursor, so that it can be found in the parsed text."""

_ENDS_A_WORD = " \t,[]{}\"'"
_REST_OF_WORD = re.compile(r"""(?:[^\s,\[\]{}"':]|:(?=[^\s,\[\]{}]))*""")
_ANCHOR = re.compile(r"(?<![^\s\[{,])&\w")
_MOST_SIBLINGS = 100
_MOST_SIBLING_LINES = 200


@frozen(eq=False)
class Cursor:
    """The word that is being typed, and its place in the tree."""

    root: Node
    """The tree of the text around the cursor, with MARKER for the word. Far parts of a long file are left out."""
    path: TreePath
    """Leads to the value that is being typed, or to the map that gets the key."""
    node: Node
    """What the path leads to."""
    may_be_key: bool
    may_be_value: bool
    """Both hold for a word that is alone in an item of a list."""
    word: str
    """The part before the cursor."""
    start: int
    end: int
    """The columns of the whole word."""
    has_colon: bool
    """A colon follows the word already."""
    lacks_dash: bool
    """The word starts a further item of a list, but the dash is not typed."""

    @property
    def other_keys(self) -> list[str]:
        """The keys that the map has already."""
        entries = self.node.entries if isinstance(self.node, Map) else {}
        return [key for key in entries if MARKER not in key]

    @property
    def text_before_word(self) -> str:
        """In a value of several words, such as `4 GB`, those before the cursor's."""
        return self.node.text.partition(MARKER)[0] if isinstance(self.node, Scalar) else ""


def find_cursor(lines: Sequence[str], line: int, column: int) -> Cursor | None:
    """Returns the cursor at a position, counted from 0. None if it is in a comment, or the text has no structure."""
    text = lines[line]
    start = max(text.rfind(character, 0, column) for character in _ENDS_A_WORD) + 1
    rest = _REST_OF_WORD.match(text, column)
    end = rest.end() if rest else column
    before, word, after = text[:start], text[start:column], text[end:]
    if word.startswith("#") or word == "-":
        return None
    is_alone = not before.strip(" -") and not after.partition("#")[0].strip()
    if is_alone and word.endswith(":"):
        return None
    for marked_line in _ways_to_go_on(before, after, is_alone):
        root = _tree_around([*lines[:line], marked_line, *lines[line + 1 :]], line)
        found = None if root is None else _find_marker(root, ())
        if root is None or found is None:
            continue
        path, node = found
        is_key = isinstance(node, Map)
        is_whole_item = isinstance(node, Map) and len(node.entries) == 1 and bool(path) and isinstance(path[-1], int)
        has_colon = after.lstrip("\"' ").startswith(":")
        may_be_value = not is_key or (is_alone and is_whole_item)
        lacks_dash = not marked_line.startswith(before + MARKER)
        return Cursor(root, path, node, is_key, may_be_value, word, start, end, has_colon, lacks_dash)
    return None


def child(node: Node | None, step: str | int) -> Node | None:
    """Returns the entry of a map or the item of a list, if there is one."""
    if isinstance(node, Map) and isinstance(step, str):
        return node.entries.get(step)
    if isinstance(node, Seq) and isinstance(step, int) and step < len(node.items):
        return node.items[step]
    return None


def child_text(node: Node | None, key: str) -> str | None:
    """Returns the text of a map's entry, if that is a scalar."""
    entry = child(node, key)
    return entry.text if isinstance(entry, Scalar) and not entry.is_null else None


def _ways_to_go_on(before: str, after: str, is_alone: bool) -> list[str]:
    """Returns the cursor's line with the marker for the word, in each way that it could be meant, the likeliest first."""
    if is_alone:
        return [f"{before}{MARKER}: ~", f"{before}- {MARKER}: ~", before + MARKER]
    open_quotes = [quote for quote in "\"'" if (before + after).count(quote) % 2]
    return [before + MARKER + quote + after for quote in (*open_quotes, "")]


def _tree_around(lines: list[str], line: int) -> Node | None:
    # Indentation says nothing in JSON, where only the whole text can be parsed.
    return _parsed(_excerpt(lines, line)) or _parsed(lines)


def _parsed(lines: list[str]) -> Node | None:
    valid_lines = repaired(lines)
    if valid_lines is None:
        return None
    try:
        return parse(Source("<excerpt>", "\n".join(valid_lines).encode(errors="replace"))).root
    except FindingError:
        return None


def _find_marker(node: Node, path: TreePath) -> tuple[TreePath, Node] | None:
    """Returns the scalar that holds the marker, or the map that has it as a key, with the path to it."""
    children: Iterator[tuple[str | int, Node]]
    if isinstance(node, Map):
        if MARKER in node.entries:
            return path, node
        children = iter(node.entries.items())
    elif isinstance(node, Seq):
        children = enumerate(node.items)
    else:
        return (path, node) if isinstance(node, Scalar) and MARKER in node.text else None
    for step, inner in children:
        if found := _find_marker(inner, (*path, step)):
            return found
    return None


def _excerpt(lines: list[str], cursor_line: int) -> list[str]:
    """Returns the lines that enclose the cursor's and, at each level, the nearest of their siblings.

    This keeps the work small in a long file, and leaves out most mistakes elsewhere in it.
    """
    if len(lines) <= _MOST_SIBLING_LINES:
        return lines
    indentations = [_indentation(line) for line in lines]
    has_anchors = "&" in "".join(lines)
    kept = {cursor_line}
    enclosing = range(len(lines))
    while cursor_line in enclosing:
        blocks = sorted(_blocks(indentations, enclosing), key=lambda block: _distance(block, cursor_line))
        if not blocks or cursor_line not in blocks[0]:
            break
        lines_left = _MOST_SIBLING_LINES
        for rank, block in enumerate(blocks):
            is_near = rank < _MOST_SIBLINGS
            if cursor_line in block[1:]:
                kept.add(block.start)
            elif (is_near and len(block) <= lines_left) or (has_anchors and _has_anchor(lines, block)):
                kept.update(block)
                lines_left -= len(block)
            elif is_near:
                kept.add(block.start)
        enclosing = blocks[0][1:]
    return [lines[number] for number in sorted(kept)]


def _indentation(line: str) -> int | None:
    """Returns None for a blank line or a comment. A dash counts, since it may stand right below its list's key."""
    content = line.lstrip(" ")
    if not content or content[0] == "#" or content == "---":
        return None
    return len(line) - len(content) + (1 if content[0] == "-" else 0)


def _blocks(indentations: Sequence[int | None], numbers: range) -> list[range]:
    """Splits lines into blocks: each is a line with those below it that are indented further."""
    starts = []
    level = None
    for number in numbers:
        indentation = indentations[number]
        if indentation is not None and (level is None or indentation <= level):
            starts.append(number)
            level = indentation
    return [range(start, end) for start, end in pairwise([*starts, numbers.stop])]


def _distance(block: range, line: int) -> int:
    return max(block.start - line, line - block.stop + 1, 0)


def _has_anchor(lines: Sequence[str], block: range) -> bool:
    return any("&" in lines[number] and _ANCHOR.search(lines[number]) for number in block)
