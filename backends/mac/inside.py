"""What runs inside Tailbell.app: one JSON request per line in, and one answer per line out, or a click.

It is a process of its own because clicks need Cocoa's loop on the main thread, and because
macOS aborts a bundle that it does not like.
"""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Callable

from desktop_notifier import DesktopNotifier, Notification, Sound, Urgency
from rubicon.objc import ObjCClass
from rubicon.objc.eventloop import CocoaLifecycle, RubiconEventLoop
from rubicon.objc.runtime import load_library

from tailbell.core.errors import UndeliveredError

from .. import notifier_calls

_ACCESSORY = 1  # NSApplicationActivationPolicyAccessory
_NOT_ALLOWED = (
    "macOS does not allow its notifications. Run tailbell install in a terminal and choose Allow, "
    "or turn on Tailbell in System Settings > Notifications"
)


class Centre:
    """Its methods are the requests."""

    def __init__(self, step_back: Callable[[], None]) -> None:
        def clicked(token: str) -> None:
            step_back()  # a click makes this the active application, which gets no banners
            _tell(clicked=token)

        self._notifier = DesktopNotifier("Tailbell", app_icon=None)
        self._notifier.on_clicked = clicked  # also for an earlier process's banners

    async def probe(self) -> None:
        if not await self._notifier.get_capabilities():  # the library's stand-in, which drops all
            raise UndeliveredError("macOS does not take Tailbell.app for an application")
        if not await self._notifier.has_authorisation():
            raise UndeliveredError(_NOT_ALLOWED)

    async def ask(self) -> None:
        await self._notifier.request_authorisation()

    async def show(self, token: str, title: str, body: str, sound: str) -> None:
        # Never critical, which would be "time sensitive" and break through a Focus.
        await self._send(Notification(title, body, sound=Sound(name=sound) if sound else None, identifier=token))

    async def withdraw(self, token: str) -> None:
        await self._notifier.clear(token)
        await self._notifier.get_current_notifications()  # a round trip, since this process may be ended next

    async def test(self) -> None:
        await self._send(Notification("Tailbell", "Self-test", urgency=Urgency.Low, identifier="self-test"))
        for _ in range(30):
            if "self-test" in await self._notifier.get_current_notifications():
                return await self.withdraw("self-test")
            await asyncio.sleep(0.1)
        raise UndeliveredError("Notification Center did not take a test notification")

    async def _send(self, notification: Notification) -> None:
        await self.probe()  # or the library would ask for permission
        await notifier_calls.checked(self._notifier.send_notification(notification))


def _tell(**message: object) -> None:
    os.write(1, json.dumps(message).encode() + b"\n")


def _serve(centre: Centre, loop: asyncio.AbstractEventLoop) -> None:
    try:
        for line in sys.stdin.buffer:
            request, arguments = json.loads(line)
            error = asyncio.run_coroutine_threadsafe(getattr(centre, request)(*arguments), loop).exception()
            _tell(error=error and (str(error) or repr(error)))
    finally:
        os._exit(0)


def main() -> None:
    load_library("AppKit")
    application = ObjCClass("NSApplication").sharedApplication  # before the centre, which refuses a process without
    application.setActivationPolicy(_ACCESSORY)
    loop = RubiconEventLoop()
    threading.Thread(target=_serve, args=(Centre(step_back=lambda: application.hide(None)), loop), daemon=True).start()
    loop.run_forever(lifecycle=CocoaLifecycle(application))


if __name__ == "__main__":
    main()
