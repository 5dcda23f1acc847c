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
UNCONFIRMED_SECONDS = 600.0  # a prompt that its courier has neither confirmed nor closed by then rings
_OVERTAKEN_SECONDS = 300.0  # work that went on this long after a question did not need its answer
_STALE_REMINDER_SECONDS = 1.0
_MAX_LISTED = 50


def _of_its_call(prompt: Event, event: Event) -> bool:
    if event.guess and event.time < prompt.time:  # another node's word may be read after the same call has asked again
        return False
    if not event.call:
        return _of_its_thread(prompt, event)
    return prompt.subagent == event.subagent and prompt.call in ("", event.call)


def _of_its_thread(prompt: Event, event: Event) -> bool:
    return prompt.subagent == event.subagent and not prompt.outlasts_turn


def _from_before_the_rest(prompt: Event, event: Event) -> bool:
    """Rest is reported late, so it says nothing of a prompt that has opened since."""
    may_stand = prompt.outlasts_turn and event.kind != events.ERROR
    return prompt.time <= event.rest_began and not (may_stand or event.guess)


def _all_if_the_person_typed(prompt: Event, event: Event) -> bool:
    """Closes every prompt at the person's next one.

    Whoever can type a prompt has no dialog in the way. Work that is noticed late may have opened one already.
    """
    if event.behind_dialog and (prompt.subagent or prompt.reminder):  # a schedule's, which waits for no such dialog
        return False
    return not (event.follow_up or (event.guess and event.time - prompt.time < _TOGETHER_SECONDS))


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
            wait = UNCONFIRMED_SECONDS if event.unconfirmed else event.wait
            notice.silent = 0 <= since_answer < QUIET_AFTER_ANSWER_SECONDS
            # The journal's order decides between prompts that open together, or two readers would ring one each.
            opened_at = max([event.time, *(earlier.caused_at for _, earlier in self._open.values())])
            self._open[key] = event, Delayed(notice, opened_at, seen_at, wait)
        if notice.kind == events.PERMISSION and not (event.guess or event.reminder):
            self._agent_reports_permissions = True
            self._close(lambda prompt: prompt.guess)
        return True

    def confirm(self, shown: Event, seen_at: float) -> None:
        """Ends the wait of the prompt that is now on the screen."""
        key = (shown.subagent, shown.call)
        if key in self._open:
            prompt, delayed = self._open[key]
            self._open[key] = prompt, Delayed(delayed.notice, shown.time, seen_at, 0.0)

    def stand_for_the_end(self, ended_at: float) -> bool:
        """Whether a question that outlasts the turn is what it ended on. One that the work has overtaken is closed."""
        self._close(lambda prompt: prompt.outlasts_turn and ended_at - prompt.time >= _OVERTAKEN_SECONDS)
        return any(prompt.outlasts_turn for prompt, _ in self._open.values())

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
