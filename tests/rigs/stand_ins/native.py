"""Stand-ins for what lies under desktop-notifier and plyer on macOS and Windows, with the faults of the real ones."""

import asyncio
import logging
import os
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

from centre import Centre
from desktop_notifier import Capability, Urgency
from desktop_notifier.backends.base import DesktopNotifierBackend
from packaging.version import Version

__all__ = [
    "CocoaLifecycle",
    "CocoaNotificationCenter",
    "ObjCClass",
    "RubiconEventLoop",
    "WinRTDesktopNotifier",
    "WindowsBalloonTip",
    "is_bundle",
    "is_signed_bundle",
    "load_library",
    "macos_version",
]

centre = Centre()
macos_version = Version("15.0")
_CONTENTS = Path(sys.orig_argv[0]).parent.parent
_loaded = set()
load_library = _loaded.add
CocoaLifecycle = id


def is_bundle():
    return (_CONTENTS / "Info.plist").exists() and not centre.has("no bundle")


def is_signed_bundle():
    return (_CONTENTS / "_CodeSignature").exists()


def ObjCClass(name):  # noqa: N802
    assert "AppKit" in _loaded
    _loaded.add(name)
    return SimpleNamespace(sharedApplication=SimpleNamespace(setActivationPolicy=int, hide=lambda sender: None))


class RubiconEventLoop(asyncio.SelectorEventLoop):
    def run_forever(self, lifecycle):
        assert threading.current_thread() is threading.main_thread()
        super().run_forever()


class _Native(DesktopNotifierBackend):
    async def _get_capabilities(self):
        return frozenset(Capability)

    async def get_current_notifications(self):
        return centre.up()

    async def _clear(self, identifier):
        centre.remove(identifier)

    async def _clear_all(self):
        raise NotImplementedError

    def _post(self, notification):
        sound, urgent = notification.sound and notification.sound.name, notification.urgency == Urgency.Critical
        name = notification.identifier
        centre.post("desktop-notifier", name, notification.title, notification.message, sound, urgent=urgent)
        threading.Thread(target=self._await_click, args=(notification,), daemon=True).start()

    def _await_click(self, notification):
        while not centre.has(f"clicked {notification.identifier}"):
            time.sleep(0.05)
        self.handle_clicked(notification.identifier, notification)


class CocoaNotificationCenter(_Native):
    def __init__(self, *arguments):
        super().__init__(*arguments)
        if centre.has("app aborts"):
            print("NSInternalInconsistencyException: bundleProxyForCurrentProcess is nil", file=sys.stderr, flush=True)
            os._exit(134)

    async def has_authorisation(self):
        is_refused = centre.refuses("desktop-notifier")
        return centre.has("allowed") and is_signed_bundle() and "NSApplication" in _loaded and not is_refused

    async def request_authorisation(self):
        if not centre.has("allowed"):
            centre.note("prompts")
            centre.set("allowed")
        return True

    async def _send(self, notification):
        if centre.has("error in scheduling"):  # it is only logged
            logging.getLogger("desktop_notifier.backends.macos").warning("domain=UNErrorDomain, code=1")
        elif not centre.has("dropped in silence"):
            self._post(notification)


class WinRTDesktopNotifier(_Native):
    async def has_authorisation(self):
        return not centre.refuses("desktop-notifier")

    request_authorisation = has_authorisation

    async def _send(self, notification):
        if len(notification.identifier) > 64:
            raise OSError("The size of the notification content is too large")
        self._post(notification)


class WindowsBalloonTip:
    def __init__(self, title, message, app_name, timeout):
        self._name = os.urandom(4).hex()
        if len(title.encode("utf-16-le")) > 128 or len(message.encode("utf-16-le")) > 512:
            raise ValueError("string too long")
        if centre.refuses("plyer"):
            raise Exception("Shell_NotifyIconW failed.")
        centre.post("plyer", self._name, title, message)

    def remove_notify(self):
        centre.remove(self._name)

    __del__ = remove_notify
