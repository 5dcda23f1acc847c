"""The banners that stand with one daemon."""

import asyncio
import hashlib
import html
from typing import NamedTuple

from tailbell.core import events
from tailbell.core.outlet import Banner, Button
from tailbell.core.wording import Wording

from . import desktop_entry
from .bus import AS_THE_DAEMON_LIKES, CRITICAL, NORMAL, UNTIL_CLOSED, Bus, Notification, Server

CLICK = "default"  # the standard's key for a click on the banner itself


def action_of(banner: Banner, button: Button) -> str:
    """The daemon's key for a button. It differs with the notice, so that a press cannot pass to a redraw's."""
    return hashlib.blake2b(repr((banner.notice.id, button.key)).encode(), digest_size=8).hexdigest()


class Standing(NamedTuple):
    banner: Banner
    notification: Notification  # as it is sent when it names no other


class Stack:
    """Keeps every prompt in sight: where the daemon shows only a few banners, the first names the hidden prompts."""

    def __init__(self, bus: Bus, server: Server, wording: Wording) -> None:
        self.server = server
        self._bus, self._wording = bus, wording
        self._standing: dict[int, Standing] = {}  # by the daemon's number, oldest first
        self._sent: dict[int, Notification] = {}
        self._closed: set[int] = set()  # by the person or the daemon, and not yet withdrawn
        self._arranging = asyncio.Lock()

    def plays_sounds(self) -> bool:
        return "sound" in self.server.capabilities

    async def add(self, banner: Banner, sound: str, is_quiet: bool) -> int:
        notification = self._notification(banner, is_quiet)
        number = await self._bus.notify(self.server, notification._replace(sound=sound))
        self._standing[number], self._sent[number] = Standing(banner, notification), notification
        await self.arrange()
        return number

    async def redraw(self, number: int, banner: Banner, is_quiet: bool) -> None:
        """The number may be an earlier process's, whose banner is then this one's from now on."""
        if number not in self._closed:
            self._standing[number] = Standing(banner, self._notification(banner, is_quiet))
            await self.arrange()

    def forget(self, number: int) -> None:
        """Drops a banner that is being withdrawn. Follow it with `arrange`."""
        self._standing.pop(number, None)
        self._sent.pop(number, None)
        self._closed.discard(number)

    def note_closed(self, number: int) -> bool:
        """Returns whether the banner stood, in which case follow it with `arrange`."""
        if number not in self._standing:
            return False
        self.forget(number)
        self._closed.add(number)
        return True

    def banner(self, number: int) -> Banner | None:
        return self._standing[number].banner if number in self._standing else None

    async def arrange(self) -> None:
        """Sends each banner again whose text or buttons are no longer right."""
        async with self._arranging:
            for number in list(self._standing):
                if number in self._standing and (wanted := self._wanted(number)) != self._sent.get(number):
                    await self._replace(number, wanted)

    def note_action(self, number: int) -> int:
        """Notes a click or a press. Returns the number of a further notification that must go with it, or 0."""
        return 0

    async def leave(self) -> None:
        """Prepares the banners for this process's end."""

    def _wanted(self, number: int) -> Notification:
        habits, oldest_first = self.server.habits, list(self._standing)
        in_order = self._prompts(oldest_first) if habits.shows_oldest else oldest_first[::-1]
        hidden = sorted(in_order[habits.in_view :]) if habits.in_view and in_order[:1] == [number] else []
        return self._naming(self._standing[number].notification, hidden)

    async def _replace(self, number: int, notification: Notification) -> None:
        self._sent[number] = notification
        given = await self._bus.notify(self.server, notification, replaces=number)
        if given != number or number not in self._standing:  # it was closed meanwhile, and is back
            self.note_closed(number)
            await self._bus.close(self.server.unique_name, given)

    def _notification(self, banner: Banner, is_quiet: bool) -> Notification:
        actions = [CLICK, self._wording.go_there()]
        for button in banner.buttons:
            actions += [action_of(banner, button), button.label]
        # A daemon without persistence has no list in which an expired banner could still be found.
        may_expire = "persistence" in self.server.capabilities and not banner.stays
        return Notification(
            title=banner.title,
            body=self._as_text(banner.body),
            actions=actions if "actions" in self.server.capabilities else [],
            urgency=CRITICAL if banner.stays and not is_quiet else NORMAL,  # a critical one breaks through
            timeout=AS_THE_DAEMON_LIKES if may_expire else UNTIL_CLOSED,
            desktop_entry=desktop_entry.NAME,
        )

    def _prompts(self, numbers: list[int]) -> list[int]:
        return [number for number in numbers if self._standing[number].banner.notice.kind in events.PROMPT_KINDS]

    def _naming(self, notification: Notification, others: list[int]) -> Notification:
        """Adds a line that names the prompts among the others."""
        prompts = [self._standing[number].banner.notice for number in self._prompts(others)]
        if not prompts:
            return notification
        return notification._replace(body=f"{notification.body}\n{self._as_text(self._wording.also_waiting(prompts))}")

    def _as_text(self, text: str) -> str:
        return html.escape(text, quote=False) if "body-markup" in self.server.capabilities else text
