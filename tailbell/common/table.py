"""Columns of text for a terminal."""

import os
import sys
import unicodedata

from ..core.wording import plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

_RED, _GREEN, _YELLOW, _DIM = "31", "32", "1;33", "2"
_COLOURS = {
    "waiting": _YELLOW,
    "failed": _RED,
    "broken": _RED,
    "down": _RED,
    "held": _YELLOW,
    "unconfirmed": _YELLOW,
    "note": _YELLOW,
    "done": _GREEN,
    "ok": _GREEN,
    "linked": _GREEN,
    "rang": _GREEN,
    "silent": _DIM,
    "default": _DIM,
}


def lay_out(rows: "Sequence[Sequence[str]]", coloured: int) -> "list[str]":
    """Cells may come from another machine, so each is made plain. Column `coloured` holds a state."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(columns, column)) for column in zip(*cells)]
    colours = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    lines = []
    for row in cells:
        padding = [" " * (width - columns(cell)) for cell, width in zip(row, widths)]
        if colours and row[coloured] in _COLOURS:
            row[coloured] = f"\033[{_COLOURS[row[coloured]]}m{row[coloured]}\033[0m"
        lines.append("  ".join(cell + pad for cell, pad in zip(row, padding)).rstrip())
    return lines


def columns(text: str) -> int:
    """How wide printable text is. A mark that combines counts too, since not every terminal combines it."""
    return len(text) + sum(char > "\u10ff" and unicodedata.east_asian_width(char) in "WF" for char in text)
