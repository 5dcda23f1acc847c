"""How a session's work ended, for as long as that is news: done, an error, idle, or a quiet note.

    none ──▶ delayed ── its wait is over ──▶ standing
      ▲─────────┴────── by WITHDRAWS ───────────┘

One may be delayed while an earlier one stands, and then takes its place.
"""

from ..events import DONE, ERROR, INFO, KINDS
from ..notices import Notice
from .clock import NEVER, Delayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ..events import Kind

    Cause = Literal["prompted", "work goes on", "agents run", "a prompt rings", "recovered", "ended", "cleared"]

# For each cause, the kinds that it withdraws: those that are delayed, and those that stand.
WITHDRAWS: "dict[Cause, tuple[tuple[Kind, ...], tuple[Kind, ...]]]" = {
    "prompted": (KINDS, KINDS),
    "work goes on": ((DONE,), ()),
    "agents run": (KINDS, ()),
    "a prompt rings": ((), KINDS),
    "recovered": ((ERROR,), (ERROR,)),
    "ended": ((), (INFO,)),
    "cleared": (KINDS, KINDS),
}


class Outcome:
    def __init__(self) -> None:
        self.delayed: "Delayed | None" = None
        self.standing: "Notice | None" = None
        self.last_done_at = NEVER

    @property
    def is_announced(self) -> bool:
        """Whether more than a quiet note stands, or is about to."""
        return self.delayed is not None or self.is_standing

    @property
    def announced(self) -> "Notice | None":
        """A "done" that is about to stand, or else what stands. Never a quiet note."""
        if self.delayed and self.delayed.notice.kind == DONE:
            return self.delayed.notice
        return self.standing if self.is_standing else None

    @property
    def is_standing(self) -> bool:
        return self.standing is not None and self.standing.kind != INFO

    def withdraw(self, cause: "Cause") -> None:
        delayed_kinds, standing_kinds = WITHDRAWS[cause]
        if self.delayed and self.delayed.notice.kind in delayed_kinds:
            self.delayed = None
        if self.standing and self.standing.kind in standing_kinds:
            self.standing = None

    def stand_if_due(self, session_time: float, reader_time: "float | None") -> "Delayed | None":
        """Returns what has come to stand just now."""
        due = self.delayed
        if not (due and due.is_due(session_time, reader_time)):
            return None
        self.delayed, self.standing = None, due.notice
        if due.notice.kind == DONE:
            self.last_done_at = due.caused_at
        return due
