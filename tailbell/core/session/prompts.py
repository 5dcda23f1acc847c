"""A session's open prompts, and the one banner that they share.

    opened ──▶ delayed ── its wait is over ──▶ ringing
                  └──────── closed, by CLOSES ◀───┘

The banner comes with the first prompt that rings and goes with the last that closes. It keeps its
id throughout, and names the oldest prompt that is still open.
"""

from .. import events
from ..events import Event
from ..notices import Notice, Prompt
from .clock import NEVER, Delayed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..events import EventType

QUIET_AFTER_ANSWER_SECONDS = 10.0
_TOGETHER_SECONDS = 2.0  # prompts this close are parallel, not one after the other
_STALE_REMINDER_SECONDS = 1.0
_MAX_LISTED = 50


def _of_its_call(prompt: Event, event: Event) -> bool:
    if not event.call:
        return _of_its_thread(prompt, event)
    return prompt.subagent == event.subagent and prompt.call in ("", event.call)


def _of_its_thread(prompt: Event, event: Event) -> bool:
    return prompt.subagent == event.subagent and not prompt.outlasts_turn


def _from_before_the_rest(prompt: Event, event: Event) -> bool:
    """Rest is reported late, so it says nothing of a prompt that has opened since."""
    return prompt.time <= event.rest_began and not (prompt.outlasts_turn or event.guess)


def _all_if_the_person_typed(prompt: Event, event: Event) -> bool:
    """Whoever can type a prompt has no dialog in the way."""
    return not event.follow_up


# Which open prompts each type of event closes.
CLOSES: "dict[EventType, Callable[[Event, Event], bool]]" = {
    events.ANSWERED: _of_its_call,
    events.NOTED: _of_its_call,
    events.STOPPED: _of_its_thread,
    events.FAILED: _of_its_thread,
    events.RETURNED: _of_its_thread,
    events.INTERRUPTED: _from_before_the_rest,
    events.RESTED: _from_before_the_rest,
    events.STARTED: _all_if_the_person_typed,
    events.ENDED: lambda prompt, event: True,
}
_NO_ANSWER = (events.INTERRUPTED, events.RESTED, events.STARTED, events.ENDED)


class OpenPrompts:
    def __init__(self) -> None:
        self.banner: "Notice | None" = None
        self._open: "dict[tuple[str, str], tuple[Event, Delayed]]" = {}  # by thread and call, the oldest first
        self._answered_at = NEVER
        self._agent_reports_permissions = False  # so that none has to be guessed

    def __bool__(self) -> bool:
        return bool(self._open)

    def listed(self) -> "list[Prompt]":
        """Those that a person is known to be asked, the oldest first."""
        notices = [delayed.notice for _, delayed in self._open.values()] if self.banner else []
        return [Prompt(id=each.id, kind=each.kind, tool=each.tool, time=each.time) for each in notices[:_MAX_LISTED]]

    def holds(self, event_id: str) -> bool:
        return any(prompt.id == event_id for prompt, _ in self._open.values())

    def delayed(self) -> "list[Delayed]":
        """Those that may yet bring the banner."""
        return [] if self.banner else [delayed for _, delayed in self._open.values()]

    def open(self, event: Event, notice: Notice, seen_at: float) -> bool:
        """Takes a BLOCKED event. Returns False if it is no sign of a prompt, given what is known."""
        if event.supersedes:
            self._close_unreported(event)
        since_answer = event.time - self._answered_at
        if event.reminder and (self._open or 0 <= since_answer < _STALE_REMINDER_SECONDS):
            return False
        if event.guess and self._agent_reports_permissions:
            return False
        key = (event.subagent, event.call)
        if key not in self._open or (self._open[key][0].guess and not event.guess):
            notice.silent = 0 <= since_answer < QUIET_AFTER_ANSWER_SECONDS
            self._open[key] = event, Delayed(notice, event.time, seen_at, event.wait)
        if notice.kind == events.PERMISSION and not (event.guess or event.reminder):
            self._agent_reports_permissions = True
            self._close(lambda prompt: prompt.guess)
        return True

    def close_for(self, event: Event) -> None:
        closes, was_ringing = CLOSES.get(event.type), self.banner is not None
        if (
            closes
            and self._close(lambda prompt: closes(prompt, event))
            and was_ringing
            and event.type not in _NO_ANSWER
        ):
            self._answered_at = event.time

    def ring_if_due(self, session_time: float, reader_time: "float | None") -> bool:
        """Returns whether the banner has come just now."""
        due = [delayed for delayed in self.delayed() if delayed.is_due(session_time, reader_time)]
        if due:
            first = min(due, key=lambda delayed: delayed.due_at).notice
            self.banner = first.but(prompt=first.id)
        return bool(due)

    def _close_unreported(self, event: Event) -> None:
        """Closes the thread's earlier prompts, which would keep the new one from ringing."""
        closed = self._close(
            lambda prompt: _of_its_thread(prompt, event) and event.time - prompt.time >= _TOGETHER_SECONDS
        )
        self._answered_at = max([self._answered_at, *(prompt.time for prompt in closed)])  # at the earliest

    def _close(self, is_closed: "Callable[[Event], bool]") -> "list[Event]":
        closed = [prompt for prompt, _ in self._open.values() if is_closed(prompt)]
        for prompt in closed:
            del self._open[prompt.subagent, prompt.call]
        if not self._open:
            self.banner = None
        elif self.banner and not self.holds(self.banner.prompt):
            _, oldest = next(iter(self._open.values()))
            kept = {name: getattr(self.banner, name) for name in ("id", "time", "silent")}
            self.banner = oldest.notice.but(prompt=oldest.notice.id, **kept)
        return closed
