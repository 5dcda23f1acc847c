"""One detached process per notice. It sees the answer that no hook reports, and serves the channels.

Only the courier of the event that caused a notice delivers it, so couriers need no lock.
"""

import time

from ..core import events
from ..core.events import Event
from ..core.tracker import KEEP_SECONDS, Tracker
from . import agents, home, publisher, system
from .reader import Reader
from .watcher import sequel

_POLL_SECONDS = 0.2
_DIALOG_APPEARS_SECONDS = 0.6  # an agent's status turns to "waiting" a little after its hook


def run(event: Event) -> None:
    try:
        _follow(event)
    finally:
        system.remove(publisher.prompt_marker(event))


def _follow(event: Event) -> None:
    settings = home.settings()
    tracker, reader, dialog = Tracker(settings.min_seconds), Reader(like=event), _Dialog(event)
    while time.time() - event.time < KEEP_SECONDS:
        for new in reader.poll():
            tracker.feed(new, min(new.time, time.time()))
        session = tracker.session_of(event)
        if session is None:
            return
        session.ripen(time.time())
        if not session.awaits(event.id):
            return
        if event.type == events.BLOCKED:
            if not system.exists(publisher.prompt_marker(event)):
                return  # tailbell was removed
            news = dialog.news()
            if news:
                publisher.publish(news, settings)
        time.sleep(_POLL_SECONDS)


class _Dialog:
    """A prompt on the agent's screen."""

    def __init__(self, prompt: Event) -> None:
        self._prompt = prompt
        self._agent = agents.of(prompt)
        self._appears_by = time.monotonic() + _DIALOG_APPEARS_SECONDS

    def news(self) -> "Event | None":
        """The event that says it is gone, once it is."""
        prompt = self._prompt
        if prompt.pid and not system.is_alive(prompt.pid):
            return sequel(prompt, events.ENDED).but(killed=True)
        status = self._agent.status(prompt)
        if status and status.state == agents.WAITING:
            self._appears_by = 0.0
        elif status and time.monotonic() >= self._appears_by:
            return sequel(prompt, events.ANSWERED).but(subagent=prompt.subagent, call=prompt.call)
        return None
