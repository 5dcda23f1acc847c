"""The list of sessions, and the rules by which its cursor moves."""

import time
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ...core import notices
from ...core.notices import Activity
from ...core.wording import plain
from ...host.board import phrases, sessions
from ..listener.control.messages import SessionRow
from . import styles

_AGES_SECONDS = 5.0
_STATE_WIDTH, _AGE_WIDTH, _GAP = len(" interrupted "), len("now"), 2
_AGENT_FROM_WIDTH = 100


class SessionList(ScrollView, can_focus=True):
    """The list of sessions. It draws only the lines that show, so its cost does not grow with their number."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "move_page(-1)"),
        Binding("pagedown", "move_page(1)"),
        Binding("home", "move(-1000000)"),
        Binding("end", "move(1000000)"),
    ]

    class Moved(Message):
        """The cursor is on another session, or its session has changed."""

    class Chosen(Message):
        """The session under the cursor was clicked twice."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[SessionRow] = []
        self._position = 0
        self._last: SessionRow | None = None  # under the cursor, and remembered while the list is empty
        self._had_wait = False
        self._ages: list[str] = []
        self._widths: _Widths | None = None
        self._when_empty = ""

    @property
    def current(self) -> SessionRow | None:
        return self.rows[self._position] if self.rows else None

    def on_mount(self) -> None:
        self.set_interval(_AGES_SECONDS, self._redraw_if_aged)

    def show(self, rows: list[SessionRow], when_empty: str) -> None:
        """Takes the rows in their order. The cursor keeps to its session, unless a prompt has a better claim."""
        self.rows, self._when_empty, self._widths = rows, when_empty, None
        self.virtual_size = Size(0, len(rows))
        before = self._position
        if rows:
            self._position = self._next_position()
            self._had_wait = _waits(rows[0])
        self._settle(is_moved=self._position != before)  # else the wheel may have scrolled it away on purpose

    def move_to_next_wait(self) -> None:
        """Moves to the longest wait but the one under the cursor, if there is another."""
        others = (index for index, row in enumerate(self.rows) if _waits(row) and index != self._position)
        self._position = next(others, self._position)
        self._settle()

    def action_move(self, steps: int) -> None:
        self._position = max(0, min(self._position + steps, len(self.rows) - 1))
        self._settle()

    def action_move_page(self, pages: int) -> None:
        self.action_move(pages * self.size.height)

    def on_click(self, event: events.Click) -> None:
        position = event.y + self.scroll_offset.y
        if position < len(self.rows):
            self.action_move(position - self._position)
            if event.chain == 2:
                self.post_message(self.Chosen())

    def on_resize(self) -> None:
        self._widths = None
        self._scroll_to_cursor()

    def render_line(self, y: int) -> Strip:
        index, width = y + self.scroll_offset.y, self.scrollable_content_region.width
        if index >= len(self.rows):
            text = self._when_empty if y == 1 and not self.rows else ""
            return Strip([Segment(_fit(f" {text}", width), styles.PLAIN)])
        self._widths = self._widths or _Widths.of(self.rows, width)
        return Strip(_line(self.rows[index], self._widths, index == self._position)).adjust_cell_length(
            width, styles.PLAIN
        )

    def _next_position(self) -> int:
        last = self._last
        if last is None:
            return 0
        kept = next((index for index, row in enumerate(self.rows) if _key(row) == _key(last)), None)
        was_answered = _waits(last) and (kept is None or not _waits(self.rows[kept]))
        if _waits(self.rows[0]) and (was_answered or not self._had_wait):
            return 0
        # Once a finish is seen the next takes its place under the cursor, so that `x` goes down the list.
        if kept is None or (last.activity.unseen and sessions.standing(self.rows[kept].activity) == "resting"):
            return min(self._position, len(self.rows) - 1)
        return kept

    def _settle(self, is_moved: bool = True) -> None:
        self._last = self.current or self._last
        if is_moved:
            self._scroll_to_cursor()
        self._ages = self._visible_ages()
        self.refresh()
        self.post_message(self.Moved())

    def _scroll_to_cursor(self) -> None:
        self.scroll_to_region(Region(0, self._position, 1, 1), animate=False, force=True, immediate=True)

    def _visible_ages(self) -> list[str]:
        top = self.scroll_offset.y
        return [_age(row) for row in self.rows[top : top + self.size.height]]

    def _redraw_if_aged(self) -> None:
        if (ages := self._visible_ages()) != self._ages:
            self._ages = ages
            self.refresh()


@dataclass(frozen=True)
class _Widths:
    """The widths of the columns that share what the state and the age leave. One of no width is left out."""

    state: int
    name: int
    what: int
    agent: int
    where: int

    @classmethod
    def of(cls, rows: list[SessionRow], width: int) -> "_Widths":
        state = max(len(_state(row)) for row in rows) + 2
        room = width - state - _AGE_WIDTH - 3 * _GAP - 2
        agent = max(cell_len(_agent(row)) for row in rows) if width >= _AGENT_FROM_WIDTH else 0
        agent = min(agent, room // 7)
        name = min(max(cell_len(row.activity.name) for row in rows), room * 2 // 5)
        where = min(max(cell_len(phrases.where(row.activity)) for row in rows), room * 3 // 10)
        return cls(state, name, room - name - where - (agent and agent + _GAP), agent, where)


def _line(row: SessionRow, widths: _Widths, has_cursor: bool) -> list[Segment]:
    session = row.activity
    standing = "resting" if row.is_stale else sessions.standing(session)
    rest = styles.CURSOR if has_cursor else styles.FAINT if standing == "resting" else styles.PLAIN
    name = rest + styles.STRONG if standing not in ("working", "resting") else rest
    gap = " " * _GAP
    others = ((_what(session), widths.what), (_agent(row), widths.agent), (phrases.where(session), widths.where))
    return [
        Segment(_fit(f" {_state(row)}", widths.state), styles.OF_STANDING[standing]),
        Segment(f" {_age(row):>{_AGE_WIDTH}}{gap}", rest),
        Segment(_fit_name(session.name, widths.name), name),
        Segment("".join(gap + _fit(text, width) for text, width in others if width > 0) + " ", rest),
    ]


def _key(row: SessionRow) -> tuple[str, str]:
    return row.link, row.key


def _waits(row: SessionRow) -> bool:
    return row.activity.state == notices.WAITING and not row.is_stale


def _state(row: SessionRow) -> str:
    """A row's state, with a question mark while its link is down."""
    return phrases.state(row.activity)[:_STATE_WIDTH] + "?" * row.is_stale


def _what(session: Activity) -> str:
    """Gives a preview the room, where there is one."""
    if session.state == notices.WAITING and session.preview:
        return plain(": ".join(filter(None, [session.tool, session.preview])))
    return phrases.what(session)


def _agent(row: SessionRow) -> str:
    return "" if row.activity.job else plain(row.activity.label)


def _age(row: SessionRow) -> str:
    """A row's age, in whole minutes at best, so that an idle inbox seldom has to be redrawn."""
    seconds = time.time() - row.activity.since
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{min(99, int(seconds // length))}{unit}"
    return "now"


def _fit(text: str, width: int) -> str:
    width = max(1, width)
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def _fit_name(name: str, width: int) -> str:
    """Shortens in the middle, since what tells a name from its like is at its end."""
    if cell_len(name) <= width or width < 4:
        return _fit(name, width)
    tail = set_cell_size(name[::-1], width // 2)[::-1]
    return _fit(name, width - cell_len(tail)) + tail
