"""The ringing rules for one session, numbered as in docs/ringing.md.

Hooks get lost, repeated and reordered, so no event is an error in any state.
"""

from . import events, notices
from .events import Event, Origin
from .notices import Activity, Notice

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FOLLOW_UP_SECONDS = 1.0
QUIET_AFTER_ANSWER_SECONDS = 10.0
_TOGETHER_SECONDS = 2.0  # prompts this close are parallel, not one after the other
_LATE_HOOK_SECONDS = 10.0  # after that, a prompt proves that the session was wrongly given up
_NEVER = float("-inf")
_NO_STOP = Event(time=_NEVER)
_WHEREABOUTS = set(Origin.__annotations__)
_CARRIED = {"id", "time", "guess", "tool", "reason", "seconds", "text", "preview"}  # from an event to its notice


class _Pending:
    """A notice that stands once its wait is over, by the agent's clock or by the reader's."""

    def __init__(self, notice: Notice, wait: float, seen_at: float) -> None:
        self.notice = notice
        self.due = notice.time + wait
        self.due_here = seen_at + wait


class Session:
    def __init__(self, origin: Event) -> None:
        self.origin = origin
        self.last_event_at = origin.time
        self.prompted_at: "float | None" = None
        self.ended = False
        self._ended_at = _NEVER
        self._state: "notices.State" = notices.FINISHED
        self._state_since = origin.time
        self._seen_at = origin.time

        self._prompts: "dict[tuple[str, str], _Pending]" = {}
        self._prompt_banner: "Notice | None" = None
        self._answered_at = _NEVER
        self._reports_permissions = False

        self._pending: "_Pending | None" = None
        self._outcome: "Notice | None" = None
        self._aside: "Notice | None" = None
        self._work_at = origin.time  # when this unbroken stretch of turns began
        self._done_at = _NEVER
        self._last_stop = _NO_STOP
        self._last_note = Event(time=_NEVER)
        self._turn = ""
        self._may_recover = False  # from the latest error

    @property
    def banner(self) -> "Notice | None":
        """Rule 1: at most one."""
        return self._prompt_banner or self._outcome or self._aside

    @property
    def next_due(self) -> "float | None":
        waits = [] if self._prompt_banner else list(self._prompts.values())
        if self._pending:
            waits.append(self._pending)
        return min(wait.due_here for wait in waits) if waits else None

    @property
    def activity(self) -> Activity:
        if self._prompt_banner:
            return Activity(state=notices.WAITING, since=self._prompt_banner.time, **self._whereabouts())
        return Activity(state=self._state, since=self._state_since, **self._whereabouts())

    def awaits(self, event_id: str) -> bool:
        """Whether the event opened a prompt that is unanswered, or caused a notice that is yet to stand."""
        waits = [*self._prompts.values(), self._pending]
        return any(wait and wait.notice.id == event_id for wait in waits)

    def ripen(self, now: float = _NEVER, agents_now: float = _NEVER) -> None:
        """Lets stand each notice whose wait is over by either clock."""
        pending = self._pending
        if pending and (pending.due_here <= now or pending.due <= agents_now):
            self._pending, self._outcome = None, pending.notice
            if pending.notice.kind == events.DONE:
                self._done_at = pending.notice.time
            else:
                self._enter(notices.FAILED, pending.notice.time)
        if self._prompts and not self._prompt_banner:
            ripe = [wait for wait in self._prompts.values() if wait.due_here <= now or wait.due <= agents_now]
            if ripe:
                self._prompt_banner = min(ripe, key=lambda wait: wait.due).notice
                self._outcome = self._aside = None

    def apply(self, event: Event, seen_at: float, min_seconds: float) -> "Notice | None":
        """Takes one event. Returns a withheld notice if it might have rung and did not."""
        if self._pending or self._prompts:
            self.ripen(agents_now=event.time)
        self._seen_at = seen_at
        if event.time > self.last_event_at:
            self.last_event_at = event.time
        if event.project and event.type != events.ENDED:
            self.origin = event
        if event.min_seconds >= 0:
            min_seconds = event.min_seconds

        if self._may_recover and event.type in (events.BLOCKED, events.ANSWERED, events.STOPPED):
            self._recover(event)

        if event.type == events.STARTED:
            self._start(event)
        elif event.type == events.BLOCKED:
            return self._block(event)
        elif event.type == events.ANSWERED:
            self._answer(event, event.call)
        elif event.type == events.STOPPED:
            return self._stop(event, min_seconds)
        elif event.type == events.FAILED:
            return self._fail(event)
        elif event.type == events.INTERRUPTED:
            self._interrupt(event)
        elif event.type == events.IDLED:
            self._idle(event)
        elif event.type == events.ENDED:
            self._end(event, min_seconds)
        elif event.type == events.NOTED:
            self._note(event)
        elif event.type == events.SUBMITTED:
            self._enter(notices.WORKING, event.time)
        elif event.type == events.TOLD:
            self._outcome = self._notice(event, event.kind if event.kind in events.KINDS else events.INFO)
            self.ended = True
        return None

    def _start(self, event: Event) -> None:
        if event.subagent or (event.turn and event.turn == self._turn and self._state == notices.WORKING):
            return
        self._turn = event.turn
        if event.follow_up:
            # Rule 5: turns that background agents cause, or that come back to back, are one piece of work.
            if self._state != notices.WORKING and event.time - self._last_stop.time >= FOLLOW_UP_SECONDS:
                self._work_at = event.time
            self._drop_pending(events.DONE)
        else:
            # Rule 8. Whoever can type a prompt has no dialog in the way either.
            self._close(list(self._prompts))
            self._pending = self._outcome = self._aside = None
            self.prompted_at = self._work_at = self._state_since = event.time
            self._done_at = _NEVER
            self._last_stop = _NO_STOP
        self.ended = False
        self._enter(notices.WORKING, event.time)

    def _block(self, event: Event) -> "Notice | None":
        """Rule 2."""
        kind = event.kind if event.kind in events.PROMPT_KINDS else events.QUESTION
        if event.unattended:
            return self._notice(event, kind, withheld="nobody attends this run")
        if event.supersedes:
            self._supersede(event)
        since_answer = event.time - self._answered_at
        if self.ended and event.pid and event.time - self._ended_at < _LATE_HOOK_SECONDS:
            return None
        if event.reminder and (self._prompts or 0 <= since_answer < 1):
            return None
        if event.guess and self._reports_permissions:
            return None
        key = (event.subagent, event.call)
        known = self._prompts.get(key)
        if known is None or (known.notice.guess and not event.guess):
            notice = self._notice(event, kind, silent=0 <= since_answer < QUIET_AFTER_ANSWER_SECONDS)
            self._prompts[key] = _Pending(notice, event.wait, self._seen_at)
        if kind == events.PERMISSION and not event.guess and not event.reminder:
            self._reports_permissions = True
            self._close([key for key, wait in self._prompts.items() if wait.notice.guess])
        self.ended = False
        self._drop_pending(events.DONE)
        return None

    def _supersede(self, event: Event) -> None:
        """Or a prompt whose answer went unreported would keep the next one from ringing."""
        for key, wait in list(self._prompts.items()):
            if key[0] == event.subagent and event.time - wait.notice.time >= _TOGETHER_SECONDS:
                self._answered_at = max(self._answered_at, wait.notice.time)  # at the earliest
                self._close([key])

    def _answer(self, event: Event, call: str = "") -> None:
        """Rule 3: closes one call's prompt, or all of one thread's."""
        if not self._prompts:
            return
        keys = [key for key in self._prompts if key[0] == event.subagent and (not call or key[1] in ("", call))]
        if keys and self._prompt_banner:
            self._answered_at = event.time
        self._close(keys)

    def _close(self, keys: "list[tuple[str, str]]") -> None:
        for key in keys:
            del self._prompts[key]
        if not self._prompts:
            self._prompt_banner = None

    def _stop(self, event: Event, min_seconds: float) -> "Notice | None":
        """Rules 4 and 5."""
        self._answer(event)
        if event.subagent:
            return None
        self._last_stop = event
        if event.agents:
            self._pending = None
            self._enter(notices.WORKING, event.time)
            return self._notice(event, events.DONE, withheld="background agents still run")
        self._enter(notices.FINISHED, event.time)
        if self._pending:
            return None

        running = event.shells + event.monitors
        began = self.prompted_at
        if began is not None and running:
            began = self._work_at
        took = -1.0 if began is None else max(0.0, event.time - began)
        # A turn whose start went unseen may have been long.
        untold = event.time - max(_NEVER if began is None else began, self._done_at)
        notice = self._notice(event, events.DONE, seconds=took, running=running)
        if 0 <= untold < min_seconds:
            notice.withheld = "short turn"
            return notice
        self._pending = _Pending(notice, FOLLOW_UP_SECONDS, self._seen_at)
        return None

    def _fail(self, event: Event) -> "Notice | None":
        """Rule 6."""
        self._answer(event)
        notice = self._notice(event, events.ERROR)
        if event.subagent:
            return notice.but(withheld="only a subagent failed")
        if self._state != notices.FAILED or not self._outcome:
            self._pending = _Pending(notice, event.wait, self._seen_at)
            self._may_recover = event.wait > 0
            self.ripen(agents_now=event.time)
        return None

    def _recover(self, event: Event) -> None:
        """The agent went on, so an error that it might retry was none."""
        self._drop_pending(events.ERROR)
        if self._state == notices.FAILED and not self.ended:
            self._outcome = None
            self._enter(notices.WORKING, event.time)

    def _interrupt(self, event: Event) -> None:
        # The watcher reports rest late, so this holds only for what began before it.
        if self._prompts:
            self._close([key for key, wait in self._prompts.items() if wait.notice.time <= event.time])
        in_turn = self._state == notices.WORKING and not self._last_stop.agents
        if in_turn and event.time >= self._state_since:
            self._enter(notices.INTERRUPTED, event.time)

    def _note(self, event: Event) -> None:
        self._answer(event, event.call)
        last, self._last_note = self._last_note, event
        is_repeat = (last.subagent, last.call) == (event.subagent, event.call) and abs(event.time - last.time) < 1
        if not (self._prompt_banner or self._outcome or is_repeat):
            self._aside = self._notice(event, events.INFO, silent=True)

    def _idle(self, event: Event) -> None:
        """Rule 7."""
        stop = self._last_stop
        will_wake = stop.agents or stop.monitors or stop.schedules
        announced = self._outcome or self._pending or self._prompts
        if not (will_wake or announced or self.ended or event.unattended or self._state == notices.INTERRUPTED):
            self._outcome = self._notice(event, events.IDLE, running=stop.shells)
            self._enter(notices.FINISHED, event.time)

    def _end(self, event: Event, min_seconds: float) -> None:
        if self.ended or (event.pid and self.origin.pid and event.pid != self.origin.pid):
            return  # or the session has been resumed in another process
        began = self.prompted_at
        was_working = self._state == notices.WORKING and not self._prompt_banner and not self._pending
        self._close(list(self._prompts))
        self._aside = None
        self.ripen(now=float("inf"))  # no follow-up can come now
        if event.killed and was_working and began is not None and event.time - began >= min_seconds:
            self._outcome = self._notice(event, events.ERROR, reason="killed", seconds=event.time - began)
            self._enter(notices.FAILED, event.time)
        if event.cleared:
            self._outcome = None
        self.ended, self._ended_at = True, event.time

    def _drop_pending(self, kind: str) -> None:
        if self._pending and self._pending.notice.kind == kind:
            self._pending = None

    def _enter(self, state: "notices.State", time: float) -> None:
        if state != self._state:
            self._state, self._state_since = state, time

    def _whereabouts(self) -> "dict[str, Any]":
        origin = vars(self.origin)
        return {name: origin[name] for name in _WHEREABOUTS.intersection(origin)}

    def _notice(self, event: Event, kind: str, **details: object) -> Notice:
        """Rule 10."""
        notice, given = Notice(), vars(event)
        notice.__dict__ = fields = self._whereabouts()
        for name in _CARRIED.intersection(given):
            fields[name] = given[name]
        if self.origin.muted:
            notice.withheld = "TAILBELL_MUTE is set"
        fields.update(details, kind=kind)
        return notice
