"""The banners that stand with GNOME Shell, which has one place on the screen and a list behind the clock.

A banner in that place hides all later ones until the person stirs, and a critical one until it is closed. So each
notice goes straight to the list, with low urgency, and one further notification, the front, is the only one of
tailbell's on the screen: a copy of the newest, which also names the other prompts that wait.
"""

import asyncio
import collections
import itertools

from tailbell.core.outlet import Banner
from tailbell.core.wording import Wording

from .bus import CRITICAL, LOW, NORMAL, Bus, Notification, Server
from .stack import Stack, Standing

_KEPT_PER_APPLICATION = 3  # the Shell deletes the oldest of more; later versions keep 10
# So long a prompt holds the place, over a full screen too. After that it leaves as any banner does.
_HOLD_SECONDS, _HOLD_WITH_BUTTONS_SECONDS = 10.0, 60.0
_FRONT_APPLICATION = "Tailbell"


class GnomeStack(Stack):
    def __init__(self, bus: Bus, server: Server, wording: Wording) -> None:
        super().__init__(bus, server, wording)
        self._front = 0  # its number, while the Shell holds it
        self._copied = 0  # the number of the banner that it shows
        self._has_moved_up = False  # that banner took over when the one that the front was shown for went
        self._front_sent: Notification | None = None
        self._holding: asyncio.Task[None] | None = None  # while the front is critical

    def plays_sounds(self) -> bool:
        """Says no, since the Shell plays a sound only once the banner has the place, which another's may hold."""
        return False

    async def add(self, banner: Banner, sound: str, is_quiet: bool) -> int:
        number = await super().add(banner, "", is_quiet)
        if not is_quiet:
            async with self._arranging:
                self._copied, self._has_moved_up = number, False
                self._end_hold()
                if self._prompts(list(self._standing)):  # only a critical banner unfolds to show all its lines
                    self._holding = asyncio.create_task(self._hold())
                if front := self._wanted_front():
                    await self._send_front(front._replace(sound=sound))
        return number

    async def redraw(self, number: int, banner: Banner, is_quiet: bool) -> None:
        if number in self._standing:  # it stays under the name that it was counted for
            name = self._standing[number].notification.application
            self._standing[number] = Standing(banner, self._notification(banner, is_quiet)._replace(application=name))
            await self.arrange()
        else:
            await super().redraw(number, banner, is_quiet)

    def note_closed(self, number: int) -> bool:
        if number == self._front:
            self._front = 0
        return super().note_closed(number)

    def banner(self, number: int) -> Banner | None:
        return super().banner(self._copied if number == self._front else number)

    async def arrange(self) -> None:
        await super().arrange()
        async with self._arranging:
            if not self._front:
                return
            if self._copied not in self._standing:
                self._copied, self._has_moved_up = next(reversed(self._prompts(list(self._standing))), 0), True
            if not (front := self._wanted_front()):
                await self._close_front()
            elif front != self._front_sent:
                await self._send_front(front)

    def note_action(self, number: int) -> int:
        """Takes the notification for closed at once, since Shell 43 reports a click once for each redraw."""
        original = self._copied if number == self._front else 0
        self.note_closed(number)
        return original

    async def leave(self) -> None:
        self._end_hold()
        await self.arrange()

    def _notification(self, banner: Banner, is_quiet: bool) -> Notification:
        """The list's entry. With a desktop entry all would count as one application's, and end with this process."""
        counts = collections.Counter(each.notification.application for each in self._standing.values())
        names = itertools.chain(["tailbell"], (f"tailbell {count}" for count in itertools.count(2)))
        name = next(name for name in names if counts[name] < _KEPT_PER_APPLICATION)
        return super()._notification(banner, is_quiet)._replace(urgency=LOW, application=name, desktop_entry="")

    def _wanted_front(self) -> Notification | None:
        """The front as it should be now. It is transient, so the Shell drops it when it leaves the screen."""
        if self._copied not in self._standing:
            return None
        others = [number for number in self._standing if number != self._copied]
        copy = self._naming(self._standing[self._copied].notification, others)
        return copy._replace(
            application=_FRONT_APPLICATION,
            actions=copy.actions[:2] if self._has_moved_up else copy.actions,  # no button slips under the pointer
            urgency=CRITICAL if self._holding else NORMAL,
            is_transient=True,
        )

    async def _send_front(self, notification: Notification) -> None:
        self._front_sent = notification._replace(sound="")
        if self._front and self._has_buttons():
            await self._close_front()  # Shell 43 drops the buttons of a banner that is changed in place
        self._front = await self._bus.notify(self.server, notification, replaces=self._front)

    async def _close_front(self) -> None:
        number, self._front = self._front, 0
        await self._bus.close(self.server.unique_name, number)

    def _has_buttons(self) -> bool:
        banner = super().banner(self._copied)
        return bool(banner and banner.buttons and not self._has_moved_up)

    async def _hold(self) -> None:
        await asyncio.sleep(_HOLD_SECONDS)
        if self._has_buttons():
            await asyncio.sleep(_HOLD_WITH_BUTTONS_SECONDS - _HOLD_SECONDS)
        self._holding = None
        await self.arrange()

    def _end_hold(self) -> None:
        if self._holding:
            self._holding.cancel()
            self._holding = None
