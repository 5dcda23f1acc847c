"""The backend, and the permission that it needs."""

import contextlib
import shutil
import sys
from collections.abc import Callable
from typing import Any

from tailbell.common import home
from tailbell.common.files import Changes, pretty
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.core.settings import Settings
from tailbell.desk.backend import DEADLINE_SECONDS
from tailbell.desk.screen import sound
from tailbell.desk.systems import BUNDLE_ID

from ...notifier_calls import RefusedError
from ...replacing import Replacing
from ..base import OWN_SOUNDS, notice_id, remedy_for, sound_file, token
from ..clicks import ClickedThroughPipe
from . import bundle
from .process import Process
from .protocol import Click, Permission

_SOUND_PREFIX = "tailbell-"
_FIRST_START_SECONDS = 30.0  # macOS scans a new application
# A request that is abandoned counts as a refusal. macOS ends it after a minute, which an agent's command can wait.
_AT_A_TERMINAL_SECONDS, _UNATTENDED_SECONDS = 600.0, 90.0
_PANE = "System Settings > Notifications > Tailbell"
_BEFORE_THE_REQUEST = """\
macOS will now ask whether Tailbell may send notifications. It asks once, and waits for one minute.
The request is itself a notification, at the top right of the screen: point at it, open Options, and choose Allow."""


class App(ClickedThroughPipe, Replacing):
    bundle_id = BUNDLE_ID
    remedy = remedy_for("Tailbell")

    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        self._process: Process | None = None
        with contextlib.suppress(UndeliveredError):
            self._running()

    @classmethod
    def install(cls, changes: Changes) -> None:
        name = pretty(str(bundle.APP))
        try:
            if is_new := not bundle.is_current():
                if not changes.dry_run:
                    bundle.build()
                changes.report(f"Built {name}, for native banners")
            if not changes.dry_run:
                with contextlib.closing(cls(home.settings(), on_click=lambda _: None)) as app:
                    was_asked = app._obtain_permission()
                    app._request("test", seconds=_FIRST_START_SECONDS)
                if is_new or was_asked:
                    changes.report(f"{name} passed its self-test")
        except (UndeliveredError, OSError) as error:
            print(f"{name} is not in use: {error}. Until then, banners come from terminal-notifier or osascript.")

    @classmethod
    def uninstall(cls, changes: Changes) -> None:
        super().uninstall(changes)
        for file in OWN_SOUNDS.glob(_SOUND_PREFIX + "*"):
            changes.remove(str(file))
        if bundle.is_ours():
            if not changes.dry_run:
                bundle.remove()
            changes.report(f"Removed {pretty(str(bundle.APP))}")

    def probe(self) -> None:
        """Reads the permission anew each time, so that the app is used from the moment that it is given."""
        permission = self._permission()
        if permission["status"] == "not asked":
            raise UndeliveredError("macOS has not yet asked whether it may send notifications. Run: tailbell install")
        if permission["status"] == "refused":
            raise UndeliveredError(f"macOS does not allow its notifications. Turn them on in {_PANE}")
        if permission["style"] == "none":
            raise UndeliveredError(f"its style is None, which draws nothing. Choose Alerts (or Persistent) in {_PANE}")

    def advice(self) -> list[str]:
        permission, found = self._permission(), []
        if permission["style"] == "banners":
            found.append(f"Banners leave after a few seconds. To keep them, choose Alerts (or Persistent) in {_PANE}")
        if self.settings.sound and not permission["has_sound"]:
            found.append(f"Banners make no sound. Turn it on in {_PANE}")
        return found

    def max_buttons(self) -> int:
        return 4

    def show(self, banner: Banner) -> str:
        self.probe()
        handle, name = token(banner.notice), sound.chosen(self.settings, banner.notice)
        buttons = [(button.key, button.label) for button in banner.buttons]
        self._request("show", handle, banner.title, banner.body, _playable(name) if name else "", buttons)
        return handle

    def is_up(self, handle: str) -> bool:
        return bool(self._request("is_up", handle))

    def withdraw(self, handle: str) -> None:
        self._request("withdraw", handle)

    def close(self) -> None:
        if self._process:
            self._process.close()

    def _obtain_permission(self) -> bool:
        """Returns whether the person was asked. Without the permission, it opens the place to give it, and raises."""
        if must_ask := self._permission(_FIRST_START_SECONDS)["status"] == "not asked":
            print(_BEFORE_THE_REQUEST, flush=True)
            is_attended = sys.stdin and sys.stdin.isatty()
            self._request("ask", seconds=_AT_A_TERMINAL_SECONDS if is_attended else _UNATTENDED_SECONDS)
        try:
            self.probe()
        except UndeliveredError:
            self.open_settings()
            raise
        return must_ask

    def _permission(self, seconds: float = DEADLINE_SECONDS) -> Permission:
        permission: Permission = self._request("permission", seconds=seconds)
        return permission

    def _request(self, name: str, *arguments: object, seconds: float = DEADLINE_SECONDS) -> Any:
        try:
            return self._running().request(name, *arguments, seconds=seconds)
        except RefusedError:
            # Launch Services may have lost the bundle. A process that was refused stays so, whatever is registered.
            bundle.register()
            self.close()
            return self._running().request(name, *arguments, seconds=seconds)

    def _running(self) -> Process:
        if self._process and self._process.is_running():
            return self._process
        if not bundle.is_ours():
            raise UndeliveredError("Tailbell.app is not there. Run: tailbell install")
        if is_outdated := not bundle.is_current():
            bundle.build()
        self._process = Process(self._clicked)
        if is_outdated:
            self._process.request("permission", seconds=_FIRST_START_SECONDS)
        return self._process

    def _clicked(self, click: Click) -> None:
        if click["button"] is None:
            self.on_click(notice_id(click["clicked"]))
        else:
            self.on_press(notice_id(click["clicked"]), click["button"])


def _playable(name: str) -> str:
    """The name by which Notification Center can play a sound: that of a file in ~/Library/Sounds."""
    source = sound_file(name)
    if not source or source.parent == OWN_SOUNDS:
        return source.name if source else name
    copy = OWN_SOUNDS / (_SOUND_PREFIX + source.name)
    with contextlib.suppress(OSError):  # macOS then plays its default sound
        if not copy.exists():
            OWN_SOUNDS.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
    return copy.name
