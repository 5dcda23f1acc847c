"""The waiting hook's own prompt as the journal has it. The ordinary hook records it, and its courier the answer."""

import time

from ...common import home
from ...core import events
from ...core.events import Event
from ...core.notices import Notice
from .. import agents, identity
from ..agents.base import WAITING
from ..journal.view import View
from ..recording import markers

_RECORDED_WITHIN_SECONDS = 5.0  # the ordinary hook's time limit
_LOOK_SECONDS = 0.25  # each look is a request to the file server


class OpenPrompt:
    def __init__(self, asked: Event) -> None:
        """`asked` is what this hook made of the payload. It has no id."""
        self.event = asked
        self.asked_at = asked.time
        self._journal = View(like=asked)
        self._lifeline = markers.Lifeline(home.JOURNAL)
        self._gives_up_at = time.monotonic() + _RECORDED_WITHIN_SECONDS
        self._next_look = 0.0
        self._is_open = True

    @property
    def is_recorded(self) -> bool:
        return bool(self.event.id)

    def is_open(self) -> bool:
        """Whether it is worth waiting for an answer. What it knows may be a moment old."""
        if self._is_open and (time.monotonic() >= self._next_look or not self.is_recorded):
            self._look()
        return self._is_open

    def takes_an_answer(self) -> bool:
        """Whether the agent waits for it at this very moment, by all that can be known."""
        if not (self._is_open and self.is_recorded):
            return False
        self._look(woken=True)
        status = agents.of(self.event).dialog_status(self.event)
        return self._is_open and (status is None or status.state == WAITING)

    def notice(self) -> "Notice | None":
        """Its notice, or None until it may ring: another hook may yet answer it."""
        session = self._journal.tracker.session_of(self.event)
        if not (session and self.is_recorded):
            return None
        session.advance(time.time())
        banner = session.banner
        if not banner or banner.withheld or banner.kind not in events.PROMPT_KINDS:
            return None
        return banner.but(kind=events.PERMISSION, guess=False)

    def _look(self, woken: bool = False) -> None:
        self._next_look = time.monotonic() + _LOOK_SECONDS
        news: "list[Event]" = []
        self._journal.update(woken, before_each=news.append)
        session = self._journal.tracker.session_of(self.event)
        if session and not self.is_recorded:
            own = (events.BLOCKED, self.event.subagent, self.event.call)
            same_calls = (new for new in news if (new.type, new.subagent, new.call) == own)
            self.event = next((each for each in same_calls if session.awaits(each.id)), self.event)
        if not (session and self.is_recorded):
            self._is_open = time.monotonic() < self._gives_up_at
        elif not self._lifeline.is_there() and self._lifeline.is_cut:
            self._is_open = False
        else:
            self._is_open = session.awaits(self.event.id) and (not self.event.pid or identity.is_running(self.event))
