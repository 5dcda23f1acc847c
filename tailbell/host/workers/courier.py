"""One detached process per notice. It sees the answer that no hook reports, and serves the channels.

Only the courier of the event that caused a notice delivers it, so couriers need no lock.
"""

import time
from contextlib import suppress

from ...common import bare_os, home
from ...core import events, notices
from ...core.events import Event
from ...core.notices import Notice
from ...core.session import Session
from ...core.session.prompts import UNCONFIRMED_SECONDS
from ...core.settings import Settings
from .. import agents, identity
from ..agents.base import WAITING
from ..journal.view import View
from ..link import presence
from ..recording import markers, recorder
from . import job_exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .deliveries import Dispatch

_POLL_SECONDS = 0.2
_SWEEP_SECONDS = 2.0
_READ_BACK_SECONDS = 60.0  # for its own event, through a file server's trouble
_DIALOG_APPEARS_SECONDS = 0.6  # an agent's status turns to "waiting" a little after its hook
_LATE_STATUS_SECONDS = 1.5  # and on a busy node, so much later still


def run(event: Event) -> None:
    settings = home.settings()
    courier = _Courier(event, settings)
    try:
        while courier.look():
            time.sleep(_POLL_SECONDS)
    finally:
        bare_os.remove(markers.prompt(event))
        courier.leave()
    if courier.news and courier.news.killed and settings.channels:
        run(courier.news)


class _Courier:
    def __init__(self, event: Event, settings: Settings) -> None:
        self._event, self._settings = event, settings
        self._journal = View(presence.min_seconds(settings) if settings.channels else settings.min_seconds, like=event)
        self._dialog = _Dialog(event) if event.type == events.BLOCKED else None
        self._lifeline = markers.Lifeline(markers.prompt(event) if self._dialog else home.JOURNAL)
        self._dispatch: "Dispatch | None" = None
        self._stands = self._is_superseded = False
        self._is_awaited = job_exit.is_job(event, settings) and not self._dialog
        self._gives_up_at = time.monotonic() + _READ_BACK_SECONDS
        self.news: "Event | None" = None  # what it has recorded of the dialog's end

    def look(self) -> bool:
        """Returns whether there is reason to look again."""
        event = self._event
        if not self._lifeline.is_there():
            if self._lifeline.is_cut:  # the prompt's session has ended, or tailbell was removed
                self._stands = self._stands and not self._dialog
            return not self._lifeline.is_cut
        session = self._journal.session_now(event)
        if session is None or not self._journal.has_read_like:
            return time.monotonic() < self._gives_up_at
        banner, is_open = session.standing(event.id), session.awaits(event.id)
        if self._dialog and is_open and not self.news:  # once: the tracker may have reason to ignore it
            self._dialog.sweep_mailbox(self._settings)
            self.news = self._dialog.record_end(self._settings)
            if self.news:
                return True

        self._stands = banner is not None
        if banner and self._settings.channels:
            return self._serve(self._dispatch_for(banner), session, banner) or is_open
        superseded = _superseded_message(event, session) if self._settings.channels else None
        if superseded:
            self._is_superseded = True
            self._dispatch_for(superseded).update(superseded, self._is_awaited)
            return False
        # A turn's end may lie behind a subagent's prompt, and stand once that is answered.
        may_be_hidden = not (self._dialog or self._dispatch) and session.activity.state == notices.WAITING
        return is_open or may_be_hidden

    def leave(self) -> None:
        self._release_job()
        if self._dispatch:
            self._dispatch.close(withdraw=not self._stands, is_superseded=self._is_superseded)
        if self._dialog:
            self._dialog.sweep_mailbox(self._settings, at_once=True)
        if self._dialog and self._settings.approve:
            from ..answers import buttons

            buttons.clear_left_behind(self._event)

    def _dispatch_for(self, notice: Notice) -> "Dispatch":
        from .deliveries import Dispatch

        self._dispatch = self._dispatch or Dispatch(notice, self._event, self._settings)
        return self._dispatch

    def _serve(self, dispatch: "Dispatch", session: Session, notice: Notice) -> bool:
        event, settings = self._event, self._settings
        job_may_end = self._is_awaited and (not session.is_open or job_exit.seconds_to_wait(event) > 0)
        dispatch.update(notice, job_may_end)
        if dispatch.is_sending:
            return True
        self._release_job()
        if self._dialog or (event.pid and session.is_open and identity.is_running(event)):
            return dispatch.is_held or dispatch.can_withdraw
        # Nothing may ever take this notice back, and a courier must not stay for good.
        is_fresh = time.time() - event.time < settings.phone_delay + settings.max_age
        return is_fresh and (dispatch.is_held or (dispatch.can_withdraw and session.is_open))

    def _release_job(self) -> None:
        if self._is_awaited:
            self._is_awaited = False
            bare_os.remove(markers.sending(self._event))


def _superseded_message(event: Event, session: Session) -> "Notice | None":
    """The event's message, if a later one has taken its place. It is no less true, so it still goes out."""
    if event.type != events.TOLD or not session.message:
        return None
    alone = Session(event)
    alone.apply(event, event.time, 0.0)
    return alone.message


class _Dialog:
    """A prompt on the agent's screen."""

    def __init__(self, prompt: Event) -> None:
        self._prompt = prompt
        self._agent = agents.of(prompt)
        # Another program may think over an unconfirmed one for minutes, and then leave it to the person.
        seconds_to_appear = UNCONFIRMED_SECONDS / 2 if prompt.unconfirmed else _DIALOG_APPEARS_SECONDS
        self._appears_by = time.monotonic() + seconds_to_appear
        self._is_unconfirmed = prompt.unconfirmed
        self._has_appeared = False
        self._next_sweep = 0.0
        self._next_beat = time.monotonic() + markers.HEARTBEAT_SECONDS

    def record_end(self, settings: Settings) -> "Event | None":
        """Records that it is gone, once it is, and returns that event."""
        prompt = self._prompt
        if prompt.pid and not identity.is_running(prompt):
            end = prompt.followed_by(events.ENDED).but(killed=True)
        elif self._is_answered(settings):
            end = prompt.about_this_prompt(events.ANSWERED)
        else:
            self._vouch_for_agent()
            return None
        try:
            recorder.record(end, settings)
        except OSError:
            return None  # it is seen again at the next look
        return end

    def sweep_mailbox(self, settings: Settings, at_once: bool = False) -> None:
        """Takes the request away if its waiting hook was killed, which a follower on another node cannot see."""
        if settings.answer and (at_once or time.monotonic() >= self._next_sweep):
            from ..answers import mailbox

            self._next_sweep = time.monotonic() + _SWEEP_SECONDS
            mailbox.sweep(lapsed_too=False)

    def _is_answered(self, settings: Settings) -> bool:
        prompt = self._prompt
        status = None if prompt.outlasts_turn else self._agent.dialog_status(prompt)
        if self._is_unconfirmed and (status is None or status.state == WAITING):  # with no state, the hook decides
            self._confirm(settings)
        if status is None:
            return False
        if status.state == WAITING:
            self._has_appeared = True
            return False
        if self._has_appeared:
            return True
        # Only a reminder tells of some dialogs, such as the sandbox's, and they never show in the agent's state.
        may_be_late = status.since <= prompt.time and not prompt.wait  # nothing has changed, and no rival would answer
        return not prompt.reminder and time.monotonic() >= self._appears_by + may_be_late * _LATE_STATUS_SECONDS

    def _confirm(self, settings: Settings) -> None:
        prompt = self._prompt
        with suppress(OSError):  # it is seen again at the next look
            recorder.record(prompt.about_this_prompt(events.SHOWN), settings)
            self._is_unconfirmed = False

    def _vouch_for_agent(self) -> None:
        """Keeps up the session's heartbeat too, so that a prompt outlives a watcher that was killed."""
        if time.monotonic() >= self._next_beat:
            self._next_beat = time.monotonic() + markers.HEARTBEAT_SECONDS
            markers.touch(markers.watcher(self._prompt))
