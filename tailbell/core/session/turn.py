"""Whether a session's agent works, and since when."""

from .. import notices
from ..events import Event
from .clock import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Final, Literal

    from ..notices import State

    Phase = Literal["working", "delegated", "stopping", "finished", "failed", "interrupted"]
    Trigger = Literal["start", "delegate", "stop unconfirmed", "stop", "ask", "interrupt", "abandon", "fail", "recover"]

FOLLOW_UP_SECONDS = 1.0

WORKING: "Final" = "working"
DELEGATED: "Final" = "delegated"  # it has stopped, and agents that it started still run
STOPPING: "Final" = "stopping"  # a hook says that it has stopped, and its own state does not yet
FINISHED: "Final" = "finished"
FAILED: "Final" = "failed"
INTERRUPTED: "Final" = "interrupted"

_ANY: "tuple[Phase, ...]" = (WORKING, DELEGATED, STOPPING, FINISHED, FAILED, INTERRUPTED)
# For each trigger, the phase that follows each phase. In a phase that is not listed, it changes nothing.
TRANSITIONS: "dict[Trigger, dict[Phase, Phase]]" = {
    "start": dict.fromkeys(_ANY, WORKING),
    "delegate": dict.fromkeys(_ANY, DELEGATED),
    "stop unconfirmed": dict.fromkeys(_ANY, STOPPING),
    "stop": dict.fromkeys(_ANY, FINISHED),
    "ask": {STOPPING: WORKING},
    "interrupt": {STOPPING: INTERRUPTED, WORKING: INTERRUPTED},
    "abandon": {DELEGATED: INTERRUPTED, WORKING: INTERRUPTED},  # it rests, with no word of its background agents' end
    "fail": dict.fromkeys(_ANY, FAILED),
    "recover": {FAILED: WORKING},
}
_SHOWN_AS: "dict[Phase, State]" = {
    WORKING: notices.WORKING,
    DELEGATED: notices.WORKING,
    STOPPING: notices.WORKING,
    FINISHED: notices.FINISHED,
    FAILED: notices.FAILED,
    INTERRUPTED: notices.INTERRUPTED,
}
_NO_STOP = Event(time=NEVER)


class Turn:
    def __init__(self, time: float) -> None:
        self.phase: "Phase" = FINISHED
        self.since = time  # when `state` last changed
        self.prompt: "Event | None" = None  # the person's latest
        self.last_stop = _NO_STOP
        self.subagents: "set[str]" = set()  # those that run, where the agent reports each one's start and end
        self._name = ""
        self._prompt_before: "Event | None" = None
        self._work_began = time  # of this unbroken stretch of turns

    @property
    def state(self) -> "State":
        return _SHOWN_AS[self.phase]

    def move(self, trigger: "Trigger", time: float) -> None:
        before, self.phase = self.state, TRANSITIONS[trigger].get(self.phase, self.phase)
        if self.state != before:
            self.since = time

    def is_begun_by(self, start: Event) -> bool:
        """Whether the event starts a turn. A subagent's does not, nor one more report or sign of this turn's."""
        may_be_known = start.guess or (start.turn and start.turn == self._name)
        return not (start.subagent or (may_be_known and self.state == notices.WORKING))

    def begin(self, start: Event) -> None:
        """Turns that background agents cause, or that come back to back, are one piece of work."""
        self._name = start.turn
        if not start.follow_up:
            if self.state != notices.WORKING:
                self._prompt_before = self.prompt
            self.prompt, self.last_stop, self.subagents = start, _NO_STOP, set()
            self._work_began = self.since = start.time
        elif self.state != notices.WORKING and start.time - self.last_stop.time >= FOLLOW_UP_SECONDS:
            self._work_began = start.time
        self.move("start", start.time)

    def note_stop(self, stop: Event) -> None:
        """A round that a hook demanded belongs to the prompt before, though its agent reported it as a new one."""
        self.last_stop = stop
        if stop.follow_up:
            self.prompt = self._prompt_before or self.prompt

    def began_at(self) -> "float | None":
        """The time from which the work counts, if its start was seen. Beside a shell, a follow-up counts alone."""
        if self.prompt is None:
            return None
        return self._work_began if self.last_stop.shells or self.last_stop.monitors else self.prompt.time
