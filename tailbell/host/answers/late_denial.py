"""Tells the person if a call that they denied has run all the same.

No agent tells a hook that its dialog was answered a moment before, or that one of several open
dialogs was. It just ignores the hook's decision. Only the call's end gives that away.
"""

import time

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from .. import identity
from ..agents.base import RAN
from ..journal.view import View
from ..recording import markers, recorder
from ..recording.detach import detach

_POLL_SECONDS = 0.5
_TURN_ENDS = (events.STOPPED, events.FAILED, events.INTERRUPTED, events.RESTED, events.RETURNED, events.ENDED)


def look_out_for(prompt: Event) -> None:
    """Leaves a process that watches until the agent has moved on. To be called before the denial is given."""
    markers.put(markers.denial(prompt))
    detach(_watch, prompt)


def _watch(prompt: Event) -> None:
    journal, lifeline = View(like=prompt), markers.Lifeline(markers.denial(prompt))
    since_prompt: "list[Event]" = []

    def note(event: Event) -> None:
        if journal.has_read_like and event.subagent == prompt.subagent and event.may_share_process_with(prompt):
            since_prompt.append(event)

    try:
        while (lifeline.is_there() or not lifeline.is_cut) and (not prompt.pid or identity.is_running(prompt)):
            journal.update(before_each=note)
            for event in since_prompt:
                if (event.reason == RAN or event.type == events.NOTED) and event.call == prompt.call:
                    told = prompt.followed_by(events.TOLD).but(kind=events.INFO, reason="ran_before_denial")
                    recorder.record(told, home.settings())
                    return
                if event.type in _TURN_ENDS or (event.type == events.ANSWERED and not event.call):
                    return
            since_prompt.clear()
            time.sleep(_POLL_SECONDS)
    finally:
        bare_os.remove(markers.denial(prompt))
