"""Sends to one channel from the agent's side, tries again, and records what came of it."""

import contextlib
import threading
import time

from ... import channels
from ...channels.retries import persist_briefly
from ...common import fault_log, home
from ...core import delivery, events
from ...core.events import Event
from ...core.notices import Notice
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from ...core.tracker import KEEP_SECONDS
from ..link import presence
from . import receipts
from .claims import Claim, TakenOverError
from .outbox import Outbox, Turn
from .tries import Tries, WithdrawnError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.events import Outcome

_LOOK_SECONDS = 1.0
_OWNERS_FIRST_SECONDS = 2.0  # after a hold: a notice's own courier can take its push back, and a keeper cannot


class Sender:
    def __init__(self, channel: str, settings: Settings, event: Event) -> None:
        self._channel, self._settings, self._event = channel, settings, event
        self._outbox: "Outbox | None" = None
        self.handle = ""  # of what `send_own` sent

    def outbox(self) -> Outbox:
        self._outbox = self._outbox or Outbox(self._channel, self._settings, self._event)
        return self._outbox

    def has_somewhere_to_go(self, notice: Notice) -> bool:
        """Whether the notice is worth a place in an outbox. A session that has no terminal needs none for one."""
        problem = None if self._channel in channels.THIRD_PARTIES else self._load().check()
        if problem:
            receipts.record([notice.id], self._channel, delivery.SILENT, problem)
        return not problem

    def send_own(self, notice: Notice, over: threading.Event, has_rung: bool, claim: "Claim | None" = None) -> None:
        """Sends a courier's own notice, unless it is `over` before a try succeeds."""
        banner = channels.banner_for(self._channel, self._settings, notice)
        banner.has_rung = has_rung
        self.handle = self._show(banner, [notice.id], over, claim)

    def send(self, turn: Turn) -> None:
        """Sends what came out of the outbox. Nobody takes that back."""
        wording = channels.ChannelWording(self._channel, self._settings)
        if len(turn.notices) == 1:
            banner = wording.banner(turn.notices[0])
        else:
            is_silent = turn.is_follow_up or all(notice.silent for notice in turn.notices)
            banner = wording.summary(Notice(id=home.new_id(), kind=events.INFO, silent=is_silent), turn.notices)
        self._show(banner, [notice.id for notice in turn.notices], threading.Event(), turn.claim)

    def withdraw(self) -> None:
        channel = self._load()
        persist_briefly(lambda: channel.withdraw(self.handle))

    def see_out(self) -> None:
        """Stays until the outbox is empty, for up to a week, unless another process on this node does."""
        with contextlib.suppress(OSError):  # the next courier or follower takes over
            outbox = self.outbox()
            deadline = time.monotonic() + KEEP_SECONDS
            # Asked again after resigning, for a deposit that was made meanwhile.
            while outbox.has_waiting() and time.monotonic() < deadline and outbox.become_keeper():
                try:
                    self._keep(outbox, deadline)
                finally:
                    outbox.resign()

    def _keep(self, outbox: Outbox, deadline: float) -> None:
        before, changed_at = None, 0.0
        while outbox.is_keeper() and outbox.has_waiting() and time.monotonic() < deadline:
            outbox.recover()
            person = presence.person(home.settings())  # quiet hours may be edited meanwhile
            if person != before:
                before, changed_at = person, time.monotonic()
            is_free = not person.quiet and time.monotonic() - changed_at >= _OWNERS_FIRST_SECONDS
            turn = outbox.take_turn(person) if is_free else None
            if turn:
                self.send(turn)
            else:
                time.sleep(_LOOK_SECONDS)

    def _show(self, banner: Banner, ids: "list[str]", over: threading.Event, claim: "Claim | None") -> str:
        """Returns the handle, if there is one. FAILED is recorded only once nothing more will be tried here."""
        tries = Tries(self._channel, self.outbox, ids, over, claim)
        outcome: "Outcome" = delivery.RANG if len(ids) == 1 else delivery.SUMMARISED
        handle = reason = ""
        try:
            handle = tries.show(self._load(), banner)
        except TakenOverError:
            return ""
        except (channels.NoTerminalError, WithdrawnError) as error:
            outcome, reason = delivery.SILENT, str(error)
        except Exception as error:
            outcome = delivery.UNCONFIRMED if isinstance(error, channels.UnansweredError) else delivery.FAILED
            reason = fault_log.describe(error)
            if not tries.is_handed_over:  # as expected of a node with no internet
                fault_log.note(self._channel, error)
        receipts.record(ids, self._channel, outcome, reason)
        if claim:
            claim.close()
        return handle

    def _load(self) -> Outlet:
        return channels.load(self._channel, self._settings, self._event)


def see_out_all() -> None:
    """The process that a follower starts for notices whose couriers are gone, as after a batch job's end."""
    settings = home.settings()
    for name in settings.channels:
        if name in channels.THIRD_PARTIES:
            threading.Thread(target=Sender(name, settings, Event()).see_out).start()
