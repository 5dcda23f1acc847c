"""The backend: what is drawn and heard, and where clicks and presses go."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Coroutine
from typing import Any

from dbus_fast import Message

from tailbell.common.files import Changes
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.core.wording import Wording
from tailbell.desk.backend import Backend
from tailbell.desk.screen import sound

from ..event_loop import EventLoop
from . import desktop_entry
from .bus import BRIEFLY_SECONDS, Bus
from .gnome import GnomeStack
from .habits import GNOME
from .stack import CLICK, Stack, action_of


class Daemon(Backend):
    """A handle is the bus's id, the daemon's unique name on it, and the daemon's number for the banner."""

    remedy = "Turn off Do Not Disturb, and allow tailbell in the desktop's settings for notifications"

    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._loop = EventLoop("the notification daemon")
        self._bus = Bus(self._hear)
        self._stack: Stack | None = None
        self._tasks: set[asyncio.Task[None]] = set()

    @classmethod
    def install(cls, changes: Changes) -> None:
        desktop_entry.install(changes)

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        desktop_entry.uninstall(changes)

    def probe(self) -> None:
        self._loop.call(self._current_stack())

    def max_buttons(self) -> int:
        server = self._loop.call(self._current_stack()).server
        return server.habits.max_buttons if "actions" in server.capabilities else 0

    def is_do_not_disturb(self) -> bool:
        try:
            return self._loop.call(self._bus.is_quiet(self._loop.call(self._current_stack()).server))
        except UndeliveredError:
            return False

    def show(self, banner: Banner) -> str:
        return self._loop.call(self._show(banner))

    def redraw(self, handle: str, banner: Banner) -> str:
        self._loop.call(self._redraw(handle, banner))
        return handle

    def has_lost(self, handle: str) -> bool:
        return handle.split(maxsplit=1)[0] != self._loop.call(self._bus.identity())

    def withdraw(self, handle: str) -> None:
        """Waits only briefly, since a frozen daemon finds the request when it thaws."""
        self._loop.call(_to_the_end(self._withdraw(handle)), BRIEFLY_SECONDS)

    def close(self) -> None:
        if self._stack:
            with contextlib.suppress(UndeliveredError):
                self._loop.call(self._stack.leave(), BRIEFLY_SECONDS)

    async def _current_stack(self) -> Stack:
        server = await self._bus.server(self._stack.server if self._stack else None)
        if not self._stack or self._stack.server != server:
            self._stack = (GnomeStack if server.product == GNOME else Stack)(self._bus, server, Wording(self.settings))
        return self._stack

    async def _show(self, banner: Banner) -> str:
        stack = await self._current_stack()  # first, so that a frozen daemon is sent no banner
        is_quiet = await self._bus.is_quiet(stack.server)
        if is_quiet and stack.server.habits.drops_when_quiet:
            raise UndeliveredError("Do Not Disturb is on, during which this desktop keeps no banner for later")
        name = "" if is_quiet and self.settings.respect_focus else sound.on_linux(self.settings, banner.notice) or ""
        daemon_can_play = "sound" in stack.server.capabilities and not is_quiet and not os.path.isabs(name)
        daemon_plays = daemon_can_play and (stack.plays_sounds() or not sound.players_on_linux(name))

        adding = asyncio.ensure_future(stack.add(banner, name if daemon_plays else "", is_quiet))
        try:
            number = await asyncio.shield(adding)
        except asyncio.CancelledError:
            self._start(self._take_back(stack, adding))
            raise
        if name and not daemon_plays:
            sound.play(sound.players_on_linux(name))
        return _handle(stack, number)

    async def _take_back(self, stack: Stack, adding: asyncio.Future[int]) -> None:
        """Withdraws a banner that came after its deadline: it is being shown anew, and nobody holds its handle."""
        await self._withdraw(_handle(stack, await adding))

    async def _redraw(self, handle: str, banner: Banner) -> None:
        stack, number = await self._current_stack(), int(handle.rsplit(maxsplit=1)[-1])
        if handle == _handle(stack, number):
            is_quiet = not stack.server.habits.drops_when_quiet and await self._bus.is_quiet(stack.server)
            await _to_the_end(stack.redraw(number, banner, is_quiet))

    async def _withdraw(self, handle: str) -> None:
        bus_id, unique_name, number = handle.split()
        stack = self._stack if self._stack and handle == _handle(self._stack, int(number)) else None
        if stack:
            stack.forget(int(number))
        if bus_id == await self._bus.identity():
            await self._bus.close(unique_name, int(number))
        if stack:
            await stack.arrange()

    def _hear(self, signal: Message) -> None:
        """Takes signals from the daemon alone, since any program on the bus can send one."""
        stack = self._stack
        if not stack or signal.sender != stack.server.unique_name:
            return
        if signal.member == "NotificationClosed" and stack.note_closed(signal.body[0]):
            self._start(stack.arrange())
        elif signal.member == "ActionInvoked" and (banner := stack.banner(signal.body[0])):
            number, action = signal.body
            if action == CLICK:
                self.on_click(banner.notice.id)
            for button in banner.buttons:
                if action == action_of(banner, button):
                    self.on_press(banner.notice.id, button.key)
            if leftover := stack.note_action(number):
                self._start(self._bus.close(stack.server.unique_name, leftover))
            self._start(stack.arrange())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)  # the loop holds a task only weakly
        task.add_done_callback(self._tasks.discard)


def _handle(stack: Stack, number: int) -> str:
    return f"{stack.server.bus_id} {stack.server.unique_name} {number}"


async def _to_the_end(work: Coroutine[Any, Any, None]) -> None:
    """Lets the work go on after the caller's deadline."""
    await asyncio.shield(work)
