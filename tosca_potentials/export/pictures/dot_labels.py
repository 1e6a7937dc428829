"""The labels of a DOT file, in Graphviz's HTML-like markup: headings, tables of ports, and the caption."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest

from tosca_potentials.export.gauges import Gauge
from tosca_potentials.export.pictures import palette
from tosca_potentials.export.pictures.model import Box, BoxPort, BoxStyle, LegendSymbol, Picture
from tosca_potentials.export.terminal import printable
from tosca_potentials.export.wording import shortened

FILLS: dict[BoxStyle, palette.Colour] = {
    "created": palette.BOX,
    "existing": palette.EXISTING,
    "focused": palette.FOCUSED,
    "network": palette.NETWORK,
}

_MAX_TEXT_LENGTH = 56
_MAX_NOTE_LENGTH = 2000
_CAPTION_WIDTH = 110
_LEGEND_COLUMNS = 4
_BAR_WIDTH = 60
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\\": "\\\\"})
_PLAIN_TABLE = '<table border="0" cellspacing="0" cellpadding="1">'


@lru_cache(4096)
def escaped(text: str, max_length: int = _MAX_TEXT_LENGTH) -> str:
    """Makes users' text safe in a label.

    Graphviz reads entities and backslash escapes there, and refuses an element that holds nothing.
    """
    return printable(shortened(text, max_length)).translate(_ESCAPES) or " "


def border_width(box: Box) -> int:
    return 3 if box.is_folded else 1


def heading(box: Box) -> str:
    """Returns a box's name, type and remarks, and a bar for each of its gauges."""
    lines = [f"<b>{escaped(box.title)}</b>"]
    lines += [_small(text) for text in (box.type, *box.remarks) if text]
    if not box.gauges:
        return "<br/>".join(lines)
    text_rows = "".join(f'<tr><td colspan="3">{line}</td></tr>' for line in lines)
    gauge_rows = "".join(map(_gauge_row, box.gauges))
    return f"{_PLAIN_TABLE}{text_rows}{gauge_rows}</table>"


def box_table(box: Box, with_ids: bool) -> str:
    """Returns a box as a table: its heading, then capabilities on the left and requirements on the right.

    A box with children has its heading on its frame, so its table has only its name and its ports.
    """
    if box.children:
        title, border = _small(f"{box.title} itself"), 0
    else:
        title, border = heading(box), border_width(box) - 1
    span = ' colspan="2"' if box.capabilities and box.requirements else ""
    title_id = _cell_id(f"{box.id}head", with_ids)
    rows = [f'<td{span} cellpadding="6" bgcolor="{FILLS[box.style]}"{title_id}>{title}</td>']

    columns = [
        [_port_cell(port, palette.CAPABILITY, with_ids) for port in box.capabilities],
        [_port_cell(port, palette.REQUIREMENT, with_ids) for port in box.requirements],
    ]
    empty_cell = f'<td bgcolor="{palette.BOX}"></td>'
    rows += ["".join(cells) for cells in zip_longest(*filter(None, columns), fillvalue=empty_cell)]

    is_unsatisfied = any(port.state == "unsatisfied" for port in box.requirements)
    frame = palette.ALARM if is_unsatisfied else palette.FRAME
    return (
        f'<table border="{border}" cellborder="1" cellspacing="0" cellpadding="4" color="{frame}">{_rows(rows)}</table>'
    )


def caption(picture: Picture) -> str:
    """Returns the title, the notes and the legend."""
    lines = [f"<b>{escaped(picture.title, _CAPTION_WIDTH)}</b>"]
    for note in picture.notes:
        for line in textwrap.wrap(note[:_MAX_NOTE_LENGTH], _CAPTION_WIDTH):
            lines.append(_small(line, palette.INK, _CAPTION_WIDTH))
    if legend := picture.legend():
        lines.append(_legend_table(legend))
    rows = _rows(f'<td align="left">{line}</td>' for line in lines)
    return f'{_PLAIN_TABLE}<tr><td height="12"></td></tr>{rows}</table>'


def _rows(rows: Iterable[str]) -> str:
    return "".join([f"<tr>{cells}</tr>" for cells in rows])


def _small(text: str, colour: palette.Colour = palette.FAINT, max_length: int = _MAX_TEXT_LENGTH) -> str:
    return f'<font point-size="10" color="{colour}">{escaped(text, max_length)}</font>'


def _cell_id(cell_id: str, with_ids: bool) -> str:
    """Returns the attributes that give a cell an id in SVG. Graphviz does so only for a cell with a tooltip."""
    return f' id="{cell_id}" tooltip="cell"' if with_ids else ""


def _port_cell(port: BoxPort, fill: palette.Colour, with_ids: bool) -> str:
    remark_colour = palette.FAINT
    if port.state == "unsatisfied":
        fill, remark_colour = palette.ALARM_FILL, palette.ALARM
    text = escaped(port.name)
    if port.remarks:
        text += f"<br/>{_small(', '.join(port.remarks), remark_colour)}"
    return f'<td port="{port.id}" bgcolor="{fill}"{_cell_id(port.id, with_ids)}>{text}</td>'


def _gauge_row(gauge: Gauge) -> str:
    used_width = round(gauge.share * _BAR_WIDTH)
    segments = (used_width, palette.USED), (_BAR_WIDTH - used_width, palette.FREE)
    cells = "".join(f'<td width="{width}" height="7" bgcolor="{colour}"></td>' for width, colour in segments if width)
    size = f'fixedsize="true" width="{_BAR_WIDTH}" height="7"'
    bar = f'<table border="0" cellspacing="0" cellpadding="0" {size}><tr>{cells}</tr></table>'
    name, amounts = _small(gauge.name), _small(gauge.text, palette.INK)
    return f'<tr><td align="left">{name} </td><td>{bar}</td><td align="left">{amounts}</td></tr>'


def _swatch(fill: palette.Colour, frame: palette.Colour = palette.FRAME, border: int = 1) -> str:
    """Returns a small coloured rectangle for the legend."""
    cell = f'<td width="18" height="11" fixedsize="true" border="{border}" color="{frame}" bgcolor="{fill}"></td>'
    return f"{_PLAIN_TABLE}<tr>{cell}</tr></table>"


_SYMBOLS: dict[LegendSymbol, str] = {
    "requirement": _swatch(palette.REQUIREMENT),
    "capability": _swatch(palette.CAPABILITY),
    "line": _small("───►", palette.LINE),
    "conditional": _small("- - - -►", palette.CONDITIONAL),
    "junction": _small("(any of n)", palette.INK),
    "open": _small("───○", palette.LINE),
    "unsatisfied": _swatch(palette.ALARM_FILL, palette.ALARM),
    "host": _swatch(palette.HOST),
    "existing": _swatch(palette.EXISTING),
    "network": _swatch(palette.NETWORK),
    "folded": _swatch(palette.BOX, border=3),
}


def _legend_table(legend: dict[LegendSymbol, str]) -> str:
    entries = [
        f'<td>{_SYMBOLS[symbol]}</td><td align="left">{_small(f"{meaning}    ")}</td>'
        for symbol, meaning in legend.items()
    ]
    rows = ("".join(entries[start : start + _LEGEND_COLUMNS]) for start in range(0, len(entries), _LEGEND_COLUMNS))
    return f'<table border="0" cellspacing="0" cellpadding="1" align="left">{_rows(rows)}</table>'
