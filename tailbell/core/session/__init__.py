"""One session: a conversation within one process. It applies the rules of docs/ringing.md.

A session is three small machines, each with its table: the open `prompts`, the `turn` and the
`outcome`. This module says what each type of event does to them. Hooks get lost, repeated and
reordered, so no event is an error in any state.
"""

from .. import events, notices
from ..events import Event, Origin
from ..notices import Activity, Notice
from . import names
from .clock import NEVER, Delayed, SteadyClock
from .outcome import Outcome
from .prompts import OpenPrompts
from .turn import DELEGATED, FAILED, FOLLOW_UP_SECONDS, INTERRUPTED, STOPPING, WORKING, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..events import EventType, Kind

KEEP_SECONDS = 7 * 24 * 3600
KEEP_UNWATCHED_SECONDS = 24 * 3600  # with no process to watch, nobody would ever report its end
_LATE_HOOK_SECONDS = 10.0  # after that, a prompt proves that the session was wrongly given up
_REPEAT_SECONDS = 1.0
_ROUNDING_SECONDS = 0.001
_OWN_REST_SECONDS = 2.0  # a rest that begins later than this after a stop has another cause
# An end this soon after a stop is no kill. A run with nobody there ends once its Stop hooks have, however slow.
_EXIT_SECONDS, _UNATTENDED_EXIT_SECONDS = 2.0, 600.0
_WHEREABOUTS = set(Origin.__annotations__)
_CARRIED = {"id", "guess", "tool", "reason", "seconds", "text", "preview"}  # from an event to its notice
_SHOWN = {"kind", "tool", "reason", "seconds", "preview"}  # from a notice to the session's activity
_MOST_SEEN = 8  # another node's SEEN may be read before the finish that it names
_SIGNS_OF_WORK = (events.BLOCKED, events.ANSWERED, events.STOPPED)


class Session:
    def __init__(self, first: Event) -> None:
        self.key = f"{first.agent}/{first.session}/{first.id}"
        self.origin = first  # the latest event to say where the session runs
        self.last_event_at = first.time
        self.end: "Event | None" = None
        self.message: "Notice | None" = None  # stands beside the banner, and changes nothing else
        self._has_begun = False
        self._clock = SteadyClock()
        self._prompts, self._turn, self._outcome = OpenPrompts(), Turn(first.time), Outcome()
        self._last_note: "Event | None" = None
        self._may_recover = False  # from the latest error
        self._result: "Notice | None" = None  # the latest finish or error, whether or not it rang
        self._seen: "list[str]" = []

    @property
    def is_open(self) -> bool:
        return self._has_begun and self.end is None

    @property
    def banner(self) -> "Notice | None":
        """The one notice of the session's own that stands."""
        standing = self._outcome.standing
        return self._prompts.banner or (None if standing and standing.id in self._seen else standing)

    @property
    def unseen(self) -> str:
        """The id of the notice by which the work's end is news, until the person has seen it.

        A turn that was too short to ring is news only once it has been left idle.
        """
        news, end = self._outcome.announced, self.end
        if not news or news.withheld or news.id in self._seen or self._prompts.banner:
            return ""
        if end and (end.by_hand or not (end.killed or end.unattended or end.scripted or "headless" in news.place)):
            return ""  # whoever closed it was there
        return news.id if end or self._turn.state in (notices.FINISHED, notices.FAILED) else ""

    @property
    def last_prompt(self) -> "Event | None":
        """The event of the person's latest prompt."""
        return self._turn.prompt

    @property
    def awaits_rest(self) -> bool:
        return self._turn.phase == STOPPING and not self.end

    @property
    def next_due(self) -> "float | None":
        """When, by the reader's clock, a notice will come to stand if no event comes first."""
        delays = filter(None, [*self._prompts.delayed(), self._outcome.delayed])
        return min((delayed.due_for_reader for delayed in delays), default=None)

    @property
    def activity(self) -> Activity:
        banner, state, fields = self._prompts.banner, self._turn.state, self._where()
        about = vars(banner or (state in (notices.FINISHED, notices.FAILED) and self._result) or Notice())
        fields.update((name, about[name]) for name in _SHOWN.intersection(about))
        if banner:
            return Activity(state=notices.WAITING, since=banner.time, prompts=self._prompts.listed(), **fields)
        since = self._turn.since + self._clock.jump
        return Activity(state=state, since=since, unseen=self.unseen, has_ended=self.end is not None, **fields)

    def has_expired(self, now: float) -> bool:
        is_unwatched = self.is_open and not self.origin.pid and self.origin.type != events.SUBMITTED
        return now - self.last_event_at >= (KEEP_UNWATCHED_SECONDS if is_unwatched else KEEP_SECONDS)

    def awaits(self, event_id: str) -> bool:
        """Whether the event opened a prompt that is unanswered, or may yet cause a notice."""
        delayed = self._outcome.delayed
        is_unconfirmed_stop = self.awaits_rest and self._turn.last_stop.id == event_id
        return is_unconfirmed_stop or self._prompts.holds(event_id) or bool(delayed and delayed.notice.id == event_id)

    def standing(self, event_id: str) -> "Notice | None":
        """The notice that the event caused, while it stands."""
        return next((notice for notice in (self.banner, self.message) if notice and notice.id == event_id), None)

    def advance(self, reader_time: "float | None" = None, session_time: float = NEVER) -> None:
        """Lets stand each notice whose wait is over by either clock."""
        stood = self._outcome.stand_if_due(session_time, reader_time)
        if stood and stood.notice.kind == events.ERROR:
            self._result = stood.notice
            self._turn.move("fail", stood.caused_at)
        if self._prompts and self._prompts.ring_if_due(session_time, reader_time):
            self._outcome.withdraw("a prompt rings")

    def apply(self, event: Event, seen_at: float, min_seconds: float) -> "Notice | None":
        """Takes one event. Returns a withheld notice if it might have rung and did not."""
        if event.type == events.SEEN:
            self._seen = [*self._seen, event.call][-_MOST_SEEN:]
            return None
        if event.type == events.RENAMED:
            self.origin = self.origin.but(given_name=event.given_name, topic=event.topic)
            return None
        if not (event.type == events.ENDED and event.guess):
            self.last_event_at = max(self.last_event_at, event.time)
        elif self.last_event_at > event.rest_began + _ROUNDING_SECONDS:
            return None  # it has been heard of since the silence by which another node gave it up
        if event.type == events.TOLD and event.kind not in events.FINISH_KINDS:
            self._take_message(event)
            return None
        event = self._clock.steadied(event)
        self.advance(session_time=event.time)
        if self.end and self.end.guess and not (event.guess or event.killed):
            self._revive(self.end, event)
        if event.project and event.type != events.ENDED:
            self._move_to(event)
        if event.type == events.STARTED and not self._turn.is_begun_by(event):
            return None
        if self._may_recover and event.type in _SIGNS_OF_WORK:
            self._recover(event)
        self._has_begun = True
        if self._prompts:
            self._prompts.close_for(event)
        rule = _RULES.get(event.type)
        return rule(self, event, _Reading(seen_at, min_seconds).with_minimum_of(event)) if rule else None

    def _move_to(self, event: Event) -> None:
        """Takes the event's word for where the session runs. A subagent's folder does not rename it."""
        before = self.origin
        self.origin = event if event.pid or not before.pid else event.in_process_of(before)
        if before.given_name and not event.given_name:
            self.origin = self.origin.but(given_name=before.given_name)
        if event.subagent and before.project:
            self.origin = self.origin.but(repository=before.repository or before.project, branch=before.branch)

    def _take_message(self, event: Event) -> None:
        prompt = self._turn.prompt
        if not self._has_begun:
            self.origin = event
        if not (prompt and prompt.time + self._clock.jump > event.time):  # messages may be read late
            self.message = self._notice(event, events.INFO, time=event.time)

    def _on_started(self, event: Event, reading: "_Reading") -> None:
        self._turn.begin(event)
        self._result = self._result if event.follow_up else None
        self._outcome.withdraw("work goes on" if event.follow_up else "prompted")
        if not event.follow_up:
            self._outcome.last_done_at, self.message = NEVER, None
        self.end = None

    def _on_blocked(self, event: Event, reading: "_Reading") -> "Notice | None":
        notice = self._notice(event, event.kind if event.kind in events.PROMPT_KINDS else events.QUESTION)
        if event.unattended:
            return notice.but(withheld="nobody attends this run")
        is_late_hook = self.end and event.pid and event.time - self.end.time < _LATE_HOOK_SECONDS
        if not is_late_hook and self._prompts.open(event, notice, reading.seen_at):
            self.end = None
            self._outcome.withdraw("work goes on")
            if not (event.subagent or event.outlasts_turn):
                self._turn.move("ask", event.time)
        return None

    def _on_shown(self, event: Event, reading: "_Reading") -> None:
        self._prompts.confirm(event, reading.seen_at)

    def _on_stopped(self, event: Event, reading: "_Reading") -> "Notice | None":
        if event.subagent:
            return None
        self._turn.note_stop(event)
        if event.agents or (self._turn.subagents and not event.unconfirmed):  # its state knows better than a count
            self._outcome.withdraw("agents run")
            self._turn.move("delegate", event.time)
            return self._notice(event, events.DONE, withheld="background agents still run")
        if event.unconfirmed:
            self._turn.move("stop unconfirmed", event.time)
            return None
        return self._finish(event, reading, FOLLOW_UP_SECONDS)

    def _on_delegated(self, event: Event, reading: "_Reading") -> None:
        self._turn.subagents.add(event.subagent)

    def _on_returned(self, event: Event, reading: "_Reading") -> "Notice | None":
        turn = self._turn
        turn.subagents.discard(event.subagent)
        is_the_last = turn.phase == DELEGATED and not (turn.subagents or turn.last_stop.agents)
        return self._finish(event, reading, FOLLOW_UP_SECONDS) if is_the_last else None

    def _on_rested(self, event: Event, reading: "_Reading") -> "Notice | None":
        turn = self._turn
        if self._has_unreported_ending(event):
            return self._take_ending(event, reading)
        if self.awaits_rest and event.guess and turn.subagents:
            turn.move("delegate", event.time)
        elif self.awaits_rest and event.time >= turn.last_stop.time:
            turn.subagents.clear()
            return self._confirm_stop(turn.last_stop.time if event.guess else event.rest_began, reading)
        elif turn.last_stop.agents and not event.guess and event.rest_began > turn.last_stop.time + _OWN_REST_SECONDS:
            turn.move("abandon", event.time)
        return None if event.guess or event.kind or self.awaits_rest else self._on_interrupted(event, reading)

    def _on_interrupted(self, event: Event, reading: "_Reading") -> "Notice | None":
        if self.awaits_rest and not event.project:  # no hook's: the journal's format lets a watcher report rest so
            return self._on_rested(event, reading)
        if event.time >= self._turn.since and not self._turn.last_stop.agents:  # else it is about an earlier turn
            self._turn.move("interrupt", event.time)
        return None

    def _on_failed(self, event: Event, reading: "_Reading") -> "Notice | None":
        notice = self._notice(event, events.ERROR)
        if event.subagent:
            return notice.but(withheld="only a subagent failed")
        if not (self._turn.phase == FAILED and self._outcome.is_standing):
            self._outcome.delayed = Delayed(notice, event.time, reading.seen_at, event.wait)
            self._may_recover = event.wait > 0
            self.advance(session_time=event.time)
        return None

    def _on_idled(self, event: Event, reading: "_Reading") -> "Notice | None":
        turn, stop = self._turn, self._turn.last_stop
        if event.call and (event.call != stop.id or turn.state == notices.WORKING):
            return None  # a timer's, for a stop that the agent has gone on from
        withheld = self._confirm_stop(stop.time, reading) if self.awaits_rest else None
        will_wake = stop.agents or stop.monitors or stop.schedules or turn.subagents
        is_announced = self._outcome.is_announced or self._prompts
        if not (will_wake or is_announced or self.end or event.unattended or turn.phase == INTERRUPTED):
            self._outcome.standing = self._notice(event, events.IDLE, running=stop.shells)
            turn.move("stop", event.time)
        return withheld

    def _on_ended(self, event: Event, reading: "_Reading") -> "Notice | None":
        if self.end:
            return None
        if self.origin.observed:
            self._on_job_ended(event.but(kind=events.DONE, reason="ended", text=self.origin.label), reading)
            return None
        turn, withheld = self._turn, None
        exit_seconds = _UNATTENDED_EXIT_SECONDS if event.unattended else _EXIT_SECONDS
        if self._has_unreported_ending(event):
            withheld = self._take_ending(event, reading)
        elif self.awaits_rest and not (event.killed and event.time - turn.last_stop.time > exit_seconds):
            withheld = self._confirm_stop(event.time, reading)
        was_working = turn.state == notices.WORKING and not self._outcome.delayed
        self.advance(session_time=float("inf"))  # no follow-up can come now
        self._outcome.withdraw("cleared" if event.cleared else "ended")
        if event.killed and was_working and turn.prompt and event.time - turn.prompt.time >= reading.min_seconds:
            seconds = event.time - turn.prompt.time
            self._outcome.standing = self._result = self._notice(event, events.ERROR, reason="killed", seconds=seconds)
            turn.move("fail", event.time)
        self.end = event
        return withheld

    def _on_noted(self, event: Event, reading: "_Reading") -> None:
        last, self._last_note = self._last_note, event
        is_same = last and (last.subagent, last.call) == (event.subagent, event.call)
        is_repeat = last and is_same and abs(event.time - last.time) < _REPEAT_SECONDS
        if not (is_repeat or self._prompts.banner or self._outcome.is_standing):
            self._outcome.standing = self._notice(event, events.INFO, silent=True)

    def _on_submitted(self, event: Event, reading: "_Reading") -> None:
        self._turn.move("start", event.time)

    def _on_job_ended(self, event: Event, reading: "_Reading") -> None:
        self._outcome.standing = self._result = self._notice(event, event.kind)
        self._turn.move("fail" if event.kind == events.ERROR else "stop", event.time)
        self.end = event

    def _has_unreported_ending(self, event: Event) -> bool:
        """Whether the agent's own state says that this turn failed, or ended well with no hook."""
        is_news = event.kind == events.ERROR or (event.kind == events.DONE and self._turn.phase == WORKING)
        return is_news and event.rest_began >= self._turn.since

    def _take_ending(self, event: Event, reading: "_Reading") -> "Notice | None":
        ending = event.but(time=event.rest_began, seconds=-1.0, guess=False)
        self._turn.subagents.clear()
        has_failed = event.kind == events.ERROR
        withheld = self._on_failed(ending, reading) if has_failed else self._finish(ending, reading, wait=0.0)
        self.advance(session_time=event.time)
        return withheld

    def _confirm_stop(self, rested_at: float, reading: "_Reading") -> "Notice | None":
        """The agent has not gone on from its last stop. That stop's id names the notice, so its courier sends it."""
        stop = self._turn.last_stop
        withheld = self._finish(stop.but(time=max(stop.time, rested_at)), reading.with_minimum_of(stop), wait=0.0)
        self.advance(session_time=max(stop.time, rested_at))
        return withheld

    def _finish(self, cause: Event, reading: "_Reading", wait: float) -> "Notice | None":
        """The work is over. "Done" stands after `wait`, unless the turn was short."""
        self._turn.move("stop", cause.time)
        if self._outcome.delayed:
            return None
        began, stop = self._turn.began_at(), self._turn.last_stop
        took = -1.0 if began is None else max(0.0, cause.time - began)
        notice = self._notice(cause, events.DONE, seconds=took, running=stop.shells + stop.monitors)
        if self._prompts.stand_for_the_end(cause.time):
            return notice.but(withheld="its question stands in its place")
        # A turn whose start went unseen may have been long.
        untold_seconds = cause.time - max(NEVER if began is None else began, self._outcome.last_done_at)
        if 0 <= untold_seconds < reading.min_seconds:
            withheld = notice.but(withheld="short turn")
            if not (self._result and self._result.kind == events.DONE):  # a brief follow-up is no news
                self._result = withheld
            return withheld
        self._result = notice
        self._outcome.delayed = Delayed(notice, cause.time, reading.seen_at, wait)
        return None

    def _recover(self, event: Event) -> None:
        """The agent went on, so an error that it might retry was none."""
        if not self.end:
            self._outcome.withdraw("recovered")
            self._turn.move("recover", event.time)

    def _revive(self, end: Event, sign_of_life: Event) -> None:
        """Takes back an end that was only inferred from silence, and the error that it caused."""
        self.end = None
        if self._result and self._result.id == end.id:
            self._result = None
            self._recover(sign_of_life)

    def _where(self) -> "dict[str, Any]":
        origin = vars(self.origin)
        return {**{name: origin[name] for name in _WHEREABOUTS.intersection(origin)}, "name": names.of(self.origin)}

    def _notice(self, event: Event, kind: "Kind", **details: object) -> Notice:
        notice, given = Notice(), vars(event)
        notice.__dict__ = fields = self._where()
        for name in _CARRIED.intersection(given):
            fields[name] = given[name]
        notice.time, notice.kind = event.time + self._clock.jump, kind
        is_delegate = self.origin.nested or (self.origin.teammate and not self._turn.prompt)
        if self.origin.muted or event.muted:
            notice.withheld = "TAILBELL_MUTE is set"
        elif is_delegate and event.type not in (events.BLOCKED, events.TOLD):
            notice.withheld = "another agent started it, and reads its result"
        fields.update(details)
        return notice


class _Reading:
    """What the reader adds to an event: when it saw it by its own clock, and the shortest turn that rings."""

    def __init__(self, seen_at: float, min_seconds: float) -> None:
        self.seen_at, self.min_seconds = seen_at, min_seconds

    def with_minimum_of(self, event: Event) -> "_Reading":
        return _Reading(self.seen_at, event.min_seconds) if event.min_seconds >= 0 else self


_RULES: "dict[EventType, Callable[[Session, Event, _Reading], Notice | None]]" = {
    events.STARTED: Session._on_started,
    events.BLOCKED: Session._on_blocked,
    events.SHOWN: Session._on_shown,
    events.STOPPED: Session._on_stopped,
    events.DELEGATED: Session._on_delegated,
    events.RETURNED: Session._on_returned,
    events.RESTED: Session._on_rested,
    events.INTERRUPTED: Session._on_interrupted,
    events.FAILED: Session._on_failed,
    events.IDLED: Session._on_idled,
    events.ENDED: Session._on_ended,
    events.NOTED: Session._on_noted,
    events.SUBMITTED: Session._on_submitted,
    events.TOLD: Session._on_job_ended,
}
