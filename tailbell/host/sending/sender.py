"""Sends to one channel from the agent's side, tries again, and records what came of it."""

import contextlib
import random
import threading
import time

from ... import channels
from ...channels import writing
from ...channels.retries import persist, persist_briefly
from ...common import bare_os, fault_log, home
from ...core import delivery, events
from ...core.errors import PassingError, UndeliveredError
from ...core.events import Event
from ...core.notices import Notice
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from ...core.tracker import KEEP_SECONDS
from ..link import presence
from . import receipts
from .claims import RENEWAL_SECONDS, Claim, TakenOverError
from .outbox import Outbox, Turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...core.events import Outcome

_LOOK_SECONDS, _RELAY_LOOK_SECONDS = 1.0, 0.2
_JITTER_SECONDS = 0.5  # so that prompts which were refused together do not come back together
_ROOM_SECONDS = 15.0  # beyond a prompt's pause, for its next try
_OWNERS_FIRST_SECONDS = 2.0  # after a hold: a notice's own courier can take its push back, and a keeper cannot


class _WithdrawnError(UndeliveredError):
    """The notice no longer stood when its time came. That is no fault."""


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
        tries = _Tries(self._channel, self.outbox, ids, over, claim)
        outcome: "Outcome" = delivery.RANG if len(ids) == 1 else delivery.SUMMARISED
        handle = reason = ""
        try:
            handle = tries.show(self._load(), banner)
        except TakenOverError:
            return ""
        except (channels.NoTerminalError, _WithdrawnError) as error:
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


class _Tries:
    """One message's tries, and the pauses between them."""

    def __init__(
        self,
        channel: str,
        outbox: "Callable[[], Outbox]",
        ids: "list[str]",
        over: threading.Event,
        claim: "Claim | None",
    ) -> None:
        self._outbox = outbox  # raises OSError where the home cannot be written
        self._room = ""  # the file by which a prompt has other messages wait
        self._channel, self._ids, self._over, self._claim = channel, ids, over, claim
        self._renewed_at = time.monotonic()
        self._failures = 0
        self.is_handed_over = False  # to a relay

    def show(self, outlet: Outlet, banner: Banner) -> str:
        is_prompt = banner.notice.kind in events.PROMPT_KINDS
        attempt = self._try_prompt if is_prompt else self._try_after_prompts
        try:
            with writing.announced_to(lambda: self._renew_claim(is_written=True)):
                return persist(lambda: attempt(outlet, banner), self._gives_up, is_prompt)
        finally:
            self._give_up_room()

    def _try_prompt(self, outlet: Outlet, banner: Banner) -> str:
        try:
            return outlet.show(banner)
        except PassingError as error:
            room = ""
            if delivery.is_brief_rate_limit(error):
                with contextlib.suppress(OSError):
                    room = self._outbox().keep_room_for_prompt(error.pause + _ROOM_SECONDS)
            self._give_up_room()
            self._room = room
            raise

    def _try_after_prompts(self, outlet: Outlet, banner: Banner) -> str:
        deadline = time.monotonic() + delivery.LONGEST_PAUSE_SECONDS
        with contextlib.suppress(OSError):
            while time.monotonic() < deadline and self._outbox().is_room_kept():
                if not self._rests(_LOOK_SECONDS):
                    raise _WithdrawnError("it was over while a prompt went first")
        return outlet.show(banner)

    def _give_up_room(self) -> None:
        if self._room:
            bare_os.remove(self._room)

    def _gives_up(self, pause: float) -> bool:
        """Waits out a pause. It ends the tries if a relay is heard from meanwhile: an earlier report proves nothing."""
        self._renew_claim()
        self._failures += 1
        signs_before = presence.signs_of_relays(self._channel)
        # Each receipt differs from the last, so it reaches the listener, which answers at once.
        receipts.record(self._ids, self._channel, delivery.SENDING, f"try {self._failures} failed")
        deadline = time.monotonic() + pause + random.SystemRandom().uniform(0, _JITTER_SECONDS)
        look_seconds = _RELAY_LOOK_SECONDS if signs_before else _LOOK_SECONDS
        while self._rests(min(look_seconds, deadline - time.monotonic())):
            self.is_handed_over = bool(presence.signs_of_relays(self._channel) - signs_before)
            if self.is_handed_over or time.monotonic() >= deadline:
                return self.is_handed_over
        return True

    def _rests(self, seconds: float) -> bool:
        """Waits a moment, and returns whether the message is still wanted."""
        if time.monotonic() - self._renewed_at >= RENEWAL_SECONDS:
            self._renew_claim()
        return not self._over.wait(seconds)

    def _renew_claim(self, is_written: bool = False) -> None:
        self._renewed_at = time.monotonic()
        if self._claim:
            self._claim.renew(is_written)


def see_out_all() -> None:
    """The process that a follower starts for notices whose couriers are gone, as after a batch job's end."""
    settings = home.settings()
    for name in settings.channels:
        if name in channels.THIRD_PARTIES:
            threading.Thread(target=Sender(name, settings, Event()).see_out).start()
