"""Sees to it that a prompt is withdrawn at its answer even if its courier has died, by a kill or in an upgrade."""

import contextlib
import os
import time

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.tracker import Tracker
from .. import agents
from ..agents.base import WAITING
from ..recording import markers, recorder

_EVERY_SECONDS = 1.5
_SIFTED_EVERY = 200  # prompts, or memory would grow with the journal during a catch-up


class Orphans:
    """Does what a courier has left undone for two looks in a row. One that lives is always quicker than that."""

    def __init__(self) -> None:
        self._prompts: "dict[str, Event]" = {}
        self._neglected: "set[str]" = set()  # at the last look
        self._adopted: "set[str]" = set()  # whose markers this has put back, and so has to remove
        self._next_look = 0.0

    def feed(self, event: Event, tracker: Tracker) -> None:
        """Takes each event just before the tracker does."""
        if recorder.is_prompt(event):
            if len(self._prompts) % _SIFTED_EVERY == 0:
                self._forget_closed(tracker)
            self._prompts[event.id] = event

    def look_after(self, tracker: Tracker) -> None:
        if not self._prompts or time.monotonic() < self._next_look:
            return
        self._next_look = time.monotonic() + _EVERY_SECONDS
        neglected_before, self._neglected = self._neglected, set()
        self._forget_closed(tracker)
        for prompt in list(self._prompts.values()):
            answer = _answer(prompt)
            if answer or not bare_os.exists(markers.prompt(prompt)):
                self._neglected.add(prompt.id)
                if prompt.id in neglected_before:
                    self._stand_in(prompt, answer)

    def _stand_in(self, prompt: Event, answer: "Event | None") -> None:
        marker = markers.prompt(prompt)
        if not bare_os.exists(os.path.dirname(marker)):
            return  # tailbell was removed
        with contextlib.suppress(OSError):  # the next look tries again
            if answer:
                recorder.record(answer, home.settings())
                self._forget(prompt)
            else:
                markers.put(marker)  # without it, the hook that reports the answer does not run
                self._adopted.add(prompt.id)

    def _forget_closed(self, tracker: Tracker) -> None:
        for prompt in list(self._prompts.values()):
            session = tracker.session_of(prompt)
            if not (session and session.awaits(prompt.id)):
                self._forget(prompt)

    def _forget(self, prompt: Event) -> None:
        del self._prompts[prompt.id]
        if prompt.id in self._adopted:
            self._adopted.remove(prompt.id)
            bare_os.remove(markers.prompt(prompt))


def _answer(prompt: Event) -> "Event | None":
    """The event that closes the prompt, if the agent's own state has moved on since it opened."""
    shows_in_state = not (prompt.reminder or prompt.outlasts_turn or prompt.unconfirmed)
    status = agents.of(prompt).dialog_status(prompt) if shows_in_state else None
    if status is None or status.state == WAITING or status.since <= prompt.time:
        return None
    return prompt.about_this_prompt(events.ANSWERED).but(time=status.since, guess=True)
