"""Tries to send one message until it has gone out, is no longer wanted, or a relay takes it."""

import contextlib
import random
import threading
import time

from ...channels import writing
from ...channels.retries import persist
from ...common import bare_os
from ...core import delivery, events
from ...core.errors import PassingError, UndeliveredError
from ...core.outlet import Banner, Outlet
from ..link import presence
from . import receipts
from .claims import RENEWAL_SECONDS, Claim
from .outbox import Outbox

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_LOOK_SECONDS, _RELAY_LOOK_SECONDS = 1.0, 0.2
_JITTER_SECONDS = 0.5  # so that prompts which were refused together do not come back together
_ROOM_SECONDS = 15.0  # beyond a prompt's pause, for its next try


class WithdrawnError(UndeliveredError):
    """The notice no longer stood when its time came. That is no fault."""


class Tries:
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
                    raise WithdrawnError("it was over while a prompt went first")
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
