"""One detached process per notice. It sees the answer that no hook reports, and serves the channels.

Only the courier of the event that caused a notice delivers it, so couriers need no lock.
"""

import time

from ...common import bare_os, home
from ...core import events
from ...core.events import Event
from ...core.session import Session
from ...core.settings import Settings
from ...core.tracker import KEEP_SECONDS, Tracker
from .. import agents
from ..agents.base import WAITING
from ..journal.reader import Reader
from ..link import presence
from ..recording import markers, recorder
from . import job_exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .deliveries import Dispatch

_POLL_SECONDS = 0.2
_DIALOG_APPEARS_SECONDS = 0.6  # an agent's status turns to "waiting" a little after its hook


def run(event: Event) -> None:
    courier = _Courier(event, home.settings())
    try:
        while time.time() - event.time < KEEP_SECONDS and courier.look():
            time.sleep(_POLL_SECONDS)
    finally:
        bare_os.remove(markers.prompt(event))
        courier.leave()


class _Courier:
    def __init__(self, event: Event, settings: Settings) -> None:
        self._event, self._settings = event, settings
        falls_back = settings.channels and not settings.is_set("TAILBELL_MIN_SECONDS")
        self._tracker = Tracker(presence.heard().min_seconds if falls_back else settings.min_seconds)
        self._reader = Reader(like=event)
        self._dialog = _Dialog(event) if event.type == events.BLOCKED else None
        self._lifeline = markers.prompt(event) if self._dialog else home.JOURNAL
        self._dispatch: "Dispatch | None" = None
        self._stands = self._has_told = False
        self._is_awaited = job_exit.is_job(event, settings) and not self._dialog

    def look(self) -> bool:
        """Returns whether there is reason to look again."""
        event = self._event
        for new in self._reader.poll():
            self._tracker.feed(new, min(new.time, time.time()))
        session = self._tracker.session_of(event)
        if session is None or not bare_os.exists(self._lifeline):
            self._stands = self._stands and not self._dialog
            return False  # the prompt's session has ended, or tailbell was removed
        session.ripen(time.time())
        banner, is_open = session.banner, session.awaits(event.id)
        news = self._dialog.news() if self._dialog and is_open else None
        if news and not self._has_told:  # once: the tracker may have reason to ignore it
            self._has_told = True
            recorder.record(news, self._settings)
            return True

        self._stands = banner is not None and banner.id == event.id
        if banner and self._stands and self._settings.channels:
            from .deliveries import Dispatch

            self._dispatch = self._dispatch or Dispatch(banner, event, self._settings)
            return self._serve(self._dispatch, session) or is_open
        # A turn's end may lie behind a subagent's prompt, and stand once that is answered.
        may_be_hidden = not (self._dialog or self._dispatch) and banner and banner.kind in events.PROMPT_KINDS
        return is_open or bool(may_be_hidden)

    def leave(self) -> None:
        self._release_job()
        if self._dispatch:
            self._dispatch.close(withdraw=not self._stands)
        if self._dialog and self._settings.approve:
            from ..answers import buttons

            buttons.clear_left_behind(self._event)

    def _serve(self, dispatch: "Dispatch", session: Session) -> bool:
        event, settings = self._event, self._settings
        job_may_end = self._is_awaited and (session.ended or job_exit.seconds_to_wait(event) > 0)
        dispatch.tend(0.0 if job_may_end else settings.phone_delay)
        if dispatch.is_sending:
            return True
        self._release_job()
        if self._dialog or (event.pid and not session.ended and bare_os.is_alive(event.pid)):
            return dispatch.is_held or dispatch.can_withdraw
        # Nothing may ever take this notice back, and a courier must not stay for good.
        is_fresh = time.time() - event.time < settings.phone_delay + settings.max_age
        return is_fresh and (dispatch.is_held or (dispatch.can_withdraw and not session.ended))

    def _release_job(self) -> None:
        if self._is_awaited:
            self._is_awaited = False
            bare_os.remove(markers.sending(self._event))


class _Dialog:
    """A prompt on the agent's screen."""

    def __init__(self, prompt: Event) -> None:
        self._prompt = prompt
        self._agent = agents.of(prompt)
        self._appears_by = time.monotonic() + _DIALOG_APPEARS_SECONDS

    def news(self) -> "Event | None":
        """The event that says it is gone, once it is."""
        prompt = self._prompt
        if prompt.pid and not bare_os.is_alive(prompt.pid):
            return prompt.followed_by(events.ENDED).but(killed=True)
        status = self._agent.status(prompt)
        if status and status.state == WAITING:
            self._appears_by = 0.0
        elif status and time.monotonic() >= self._appears_by:
            return prompt.followed_by(events.ANSWERED).but(subagent=prompt.subagent, call=prompt.call)
        return None
