"""What runs inside Tailbell.app.

It is a process of its own because clicks need Cocoa's loop on the main thread, and because
macOS aborts a bundle that it does not like.
"""

import asyncio
import json
import os
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from rubicon.objc import ObjCClass
from rubicon.objc.eventloop import CocoaLifecycle, RubiconEventLoop
from rubicon.objc.runtime import load_library

from ... import notifier_calls
from .. import clicks
from .protocol import Click, Reply

if TYPE_CHECKING:
    from .centre import Centre

_ACCESSORY = 1  # NSApplicationActivationPolicyAccessory
_CLICK_SECONDS = 10.0


def serve() -> None:
    """Answers the listener's requests until it closes standard input."""
    _run(_answer_requests, _tell)


def pass_on_click() -> None:
    """Hands a click to the listener, when macOS has started the bundle for it. A press is too old to count."""

    def pass_on(click: Click) -> None:
        clicks.report(click["clicked"])
        os._exit(0)

    _run(lambda centre, loop: threading.Event().wait(_CLICK_SECONDS), pass_on)


def _run(work: Callable[["Centre", asyncio.AbstractEventLoop], object], on_click: Callable[[Click], None]) -> None:
    """Runs Cocoa's loop, and ends the process when `work` ends, which has a thread of its own."""
    if not ObjCClass("NSBundle").mainBundle.bundleIdentifier:
        sys.exit("macOS does not take Tailbell.app for an application")
    load_library("AppKit")
    application = ObjCClass("NSApplication").sharedApplication  # before the centre, which refuses a process without
    application.setActivationPolicy(_ACCESSORY)
    notifier_calls.prepare_import()
    from .centre import Centre

    def clicked(click: Click) -> None:
        application.hide(None)  # the click has taken the keyboard from the person's window
        on_click(click)

    def work_and_end() -> None:
        try:
            work(centre, loop)
        finally:
            os._exit(0)

    centre, loop = Centre(clicked), RubiconEventLoop()
    threading.Thread(target=work_and_end, daemon=True).start()
    loop.run_forever(lifecycle=CocoaLifecycle(application))


def _answer_requests(centre: "Centre", loop: asyncio.AbstractEventLoop) -> None:
    for line in sys.stdin.buffer:
        request, arguments = json.loads(line)
        try:
            _tell(Reply(result=asyncio.run_coroutine_threadsafe(getattr(centre, request)(*arguments), loop).result()))
        except Exception as error:
            _tell(Reply(error=str(error) or repr(error), is_refusal=isinstance(error, notifier_calls.RefusedError)))


def _tell(message: Reply | Click) -> None:
    os.write(1, json.dumps(message).encode() + b"\n")
