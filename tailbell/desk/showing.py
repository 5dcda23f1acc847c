"""Makes an agent's text safe to judge by: nothing in it may hide, move or act."""

import unicodedata
from collections.abc import Iterator

from ..common.table import columns
from ..core import offers
from ..core.offers import Offer

MAX_LINE, MAX_LABEL = 60, 20  # on a banner, in columns
_NAMED = {"\t": "\\t", "\n": "\\n", "\r": "\\r"}
# Letters, marks and symbols that are drawn as nothing. All else that is hidden is unprintable to Python.
_BLANK_RANGES = (
    (0x034F, 0x034F),
    (0x115F, 0x1160),
    (0x17B4, 0x17B5),
    (0x180B, 0x180F),
    (0x2800, 0x2800),
    (0x3164, 0x3164),
    (0xFE00, 0xFE0F),
    (0xFFA0, 0xFFA0),
    (0xFFFC, 0xFFFC),
    (0x16FE4, 0x16FE4),
    (0x1D159, 0x1D159),
    (0xE0100, 0xE01EF),
)
_BLANK = frozenset(chr(code) for first, last in _BLANK_RANGES for code in range(first, last + 1))
_RIGHT_TO_LEFT = ("R", "AL", "AN")


def pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Each character of a line as it is to be shown, and whether that is an escape."""
    before_spaces = text.rstrip(" ")
    for char in before_spaces:
        if char.isprintable() and char not in _BLANK:
            yield char, False
        else:
            yield _NAMED.get(char) or char.encode("unicode_escape").decode(), True
    yield from [("\\x20", True)] * (len(text) - len(before_spaces))  # after a backslash, one changes what runs


def escaped(text: str) -> str:
    return "".join(piece for piece, _ in pieces(text))


def banner_line(offer: Offer) -> str:
    """The whole request as one short line that any banner shows as it is. Empty if it is more than that."""
    parts = [part for part in offer.parts if part.form != offers.REMARK]
    if offer.questions:
        question = offer.questions[0]
        has_more = parts or offer.questions[1:] or any(note.form != offers.REMARK for note in question.notes)
        are_short = all(_fits(option.label, MAX_LABEL) for option in question.options)
        is_simple = are_short and not (has_more or question.takes_several)
        return question.text if is_simple and _fits(question.text, MAX_LINE) else ""
    if len(parts) != 1:
        return ""
    (part,) = parts
    if part.form == offers.SUBJECT:
        return f"{offer.tool}: {part.text}" if _fits(part.text, MAX_LINE) and _fits(offer.tool, MAX_LABEL) else ""
    line = f"{offer.tool} {part.label}: {part.text}"
    return line if part.form == offers.TEXT and _fits(line, MAX_LINE) else ""


def _fits(text: str, limit: int) -> bool:
    """A banner folds runs of spaces, and reorders what stands beside right-to-left letters."""
    is_plain = 0 < len(text) <= limit and text == escaped(text) == " ".join(text.split())
    return is_plain and columns(text) <= limit and not any(unicodedata.bidirectional(c) in _RIGHT_TO_LEFT for c in text)
