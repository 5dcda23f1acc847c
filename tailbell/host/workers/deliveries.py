"""One notice's way to the channels: which of them want it, when, and how often they are tried."""

import threading
import time

from ... import channels
from ...channels.retries import persist
from ...common import fault_log, mute
from ...core import events
from ...core.events import Event
from ...core.notices import Notice
from ...core.outlet import Outlet
from ...core.settings import Settings
from ..answers import buttons
from ..link import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    pass

_HOLD_CHECK_SECONDS = 1.0
_GRACE_SECONDS = 30.0  # beyond its time limits, for a channel that has to finish


class Dispatch:
    """Starts each channel's delivery once nothing holds it back."""

    def __init__(self, notice: Notice, event: Event, settings: Settings) -> None:
        self._notice, self._settings = notice, settings
        self._event = event.but(place=event.place or notice.place)
        self._unsent = [] if notice.withheld else [name for name in settings.channels if self._wants(name)]
        self._deliveries: "list[_Delivery]" = []
        self._began = time.time()
        self._held_until = 0.0

    def tend(self, delay: float) -> None:
        """Called while the notice stands. Phones and chats wait until it has for `delay` seconds."""
        is_ripe = time.time() - self._began >= delay
        due = [name for name in self._unsent if is_ripe or name not in channels.THIRD_PARTIES]
        if not due or time.monotonic() < self._held_until:
            return
        desk = presence.heard()
        is_quiet = desk.quiet or mute.reason(self._settings)
        if is_quiet and self._notice.kind not in events.PROMPT_KINDS:
            self._unsent = []  # as on the desktop, only a prompt rings after a mute
            return
        self._held_until = 0.0
        for name in due:
            if is_quiet or (desk.present and name in channels.THIRD_PARTIES):
                self._held_until = time.monotonic() + _HOLD_CHECK_SECONDS
            else:
                self._unsent.remove(name)
                self._deliveries.append(_Delivery(name, self._notice, self._event, self._settings))

    @property
    def is_sending(self) -> bool:
        """Whether something is on its way, or will be with no change at the desk."""
        return bool(self._unsent and not self._held_until) or any(each.is_sending for each in self._deliveries)

    @property
    def is_held(self) -> bool:
        return bool(self._unsent and self._held_until)

    @property
    def can_withdraw(self) -> bool:
        return any(each.handle for each in self._deliveries)

    def close(self, withdraw: bool) -> None:
        for delivery in self._deliveries:
            delivery.end(withdraw)
        longest = 5 * self._settings.http_timeout + 20 + _GRACE_SECONDS
        deadline = time.monotonic() + longest
        for delivery in self._deliveries:
            delivery.join(deadline - time.monotonic())

    def _wants(self, name: str) -> bool:
        settings = self._settings
        return self._notice.kind in (settings.phone_kinds if name in channels.THIRD_PARTIES else settings.kinds)


class _Delivery(threading.Thread):
    """A thread per channel, so that one that hangs delays no other."""

    def __init__(self, name: str, notice: Notice, event: Event, settings: Settings) -> None:
        super().__init__(name=name, daemon=True)
        self._notice, self._event, self._settings = notice, event, settings
        self._over, self._must_withdraw = threading.Event(), False
        self.is_sending, self.handle = True, ""
        self.start()

    def end(self, withdraw: bool) -> None:
        self._must_withdraw = withdraw
        self._over.set()

    def run(self) -> None:
        try:
            channel = channels.load(self.name, self._settings, self._event)
            self._serve(channel)
        except channels.NoTerminalError:
            return
        except Exception as error:
            fault_log.note(self.name, error)
        finally:
            self.is_sending = False

    def _serve(self, channel: Outlet) -> None:
        banner = channels.banner_for(self.name, self._settings, self._notice)
        banner.has_rung = self.name == "ntfy" and buttons.have_rung(self._event, self._settings)
        self.handle = persist(lambda: channel.show(banner), stale=self._over) or ""
        self.is_sending = False
        if self.handle and self._over.wait() and self._must_withdraw:
            persist(lambda: channel.withdraw(self.handle))
