"""Answers requests for completion."""

from __future__ import annotations

import re
from functools import partial

from lsprotocol import types as lsp

from tosca_potentials.editor.open_files import FileModel, OpenFile, OpenFiles
from tosca_potentials.editor.quoting import as_scalar
from tosca_potentials.grammar.versions import VERSION_KEYNAME, declares_tosca
from tosca_potentials.model.completion.in_entities import complete, complete_version
from tosca_potentials.model.completion.record import Completion, CompletionKind
from tosca_potentials.potentials.nameable_targets import nameable_targets
from tosca_potentials.source.cursor import Cursor, find_cursor

TRIGGER_CHARACTERS = [" ", "$", "/"]

_KINDS: dict[CompletionKind, lsp.CompletionItemKind] = {
    "keyname": lsp.CompletionItemKind.Keyword,
    "type": lsp.CompletionItemKind.Class,
    "property": lsp.CompletionItemKind.Property,
    "member": lsp.CompletionItemKind.Field,
    "template": lsp.CompletionItemKind.Variable,
    "function": lsp.CompletionItemKind.Function,
    "value": lsp.CompletionItemKind.EnumMember,
    "unit": lsp.CompletionItemKind.Unit,
    "file": lsp.CompletionItemKind.File,
}
_MOST_ITEMS = 200
"""A longer list is cut, and the editor asks again as the word grows."""
_MOST_LINES_ANALYSED_FIRST = 2000
"""In a longer file, completion does not wait for the analysis of the last keystroke."""


def completion_list(
    files: OpenFiles, file: OpenFile, params: lsp.CompletionParams, takes_snippets: bool
) -> lsp.CompletionList | None:
    """Returns what may be written at a position, or None in a file that is not TOSCA."""
    positions = file.positions
    line, column = positions.line_and_column(params.position)
    follows_space = params.context is not None and params.context.trigger_character == " "
    if follows_space and not positions.lines[line][:column].strip():
        # Indenting a line asks for nothing.
        return None
    model = file.last_model if len(positions.lines) > _MOST_LINES_ANALYSED_FIRST else None
    model = model or files.model(file) or file.last_model
    if model is None and not declares_tosca(file.text) and not _is_just_begun(positions.lines):
        return None
    cursor = find_cursor(positions.lines, line, column)
    if cursor is None:
        return None
    completions = _completions(cursor, model)
    if follows_space:
        # Any value could be a function. That is no reason to open a list after every key.
        completions = [found for found in completions if found.kind != "function"]
    is_cut = len(completions) > _MOST_ITEMS
    if is_cut:
        completions = [found for found in completions if _has_letters(found.word, cursor.word)][:_MOST_ITEMS]
    replaced = positions.range((line, cursor.start), (line, cursor.end))
    before, after = positions.lines[line][: cursor.start], positions.lines[line][cursor.end :]
    items = []
    for rank, completion in enumerate(completions):
        written = as_scalar(completion.word, before, after, completion.is_text)
        items.append(_item(completion, written, rank, replaced, takes_snippets))
    return lsp.CompletionList(is_cut, items)


def _is_just_begun(lines: list[str]) -> bool:
    """Whether a file is empty but for comments, and perhaps the start of TOSCA's first keyname."""
    return all(VERSION_KEYNAME.startswith(line.strip()) or line.startswith(("#", "---")) for line in lines)


def _completions(cursor: Cursor, model: FileModel | None) -> list[Completion]:
    if model is None or cursor.path == (VERSION_KEYNAME,):
        return complete_version(cursor)
    analysis = model.analysis
    if analysis is None:
        return complete(cursor, model.module, None, lambda *_: ())
    return complete(cursor, model.module, analysis.service, partial(nameable_targets, analysis.matcher))


def _has_letters(word: str, typed: str) -> bool:
    """Whether a word has the typed letters in their order, which is how editors filter."""
    letters = iter(word.lower())
    return all(letter in letters for letter in typed.lower())


def _item(
    completion: Completion, written: str, rank: int, replaced: lsp.Range, takes_snippets: bool
) -> lsp.CompletionItem:
    """Returns a completion as the protocol has it. `written` is its word as YAML needs it at the cursor."""
    text = completion.opening + written + completion.separator
    is_snippet = takes_snippets and bool(completion.closing)
    if is_snippet:
        text = f"{_snippet_text(text)}$0{_snippet_text(completion.closing)}"
    else:
        text += completion.closing
    return lsp.CompletionItem(
        label=completion.word,
        kind=_KINDS[completion.kind],
        detail=completion.detail,
        documentation=completion.description,
        sort_text=f"{rank:03}",
        filter_text=completion.word,
        insert_text_format=lsp.InsertTextFormat.Snippet if is_snippet else None,
        text_edit=lsp.TextEdit(replaced, text),
    )


def _snippet_text(text: str) -> str:
    return re.sub(r"[$}\\]", r"\\\g<0>", text)
