"""The person's screen: the first backend that delivers."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import entry_points

from ...common.files import Changes
from ...core.errors import UndeliveredError
from ...core.outlet import Banner, Outlet
from ...core.settings import Settings
from .. import systems
from ..backend import Backend, HungError
from . import speech

_GROUP = "tailbell.backends"
_AUTO = "auto"
_NATIVE = {
    systems.MACOS: ["desktop-notifier", "terminal-notifier", "osascript"],
    systems.LINUX: ["desktop-notifier"],
    systems.WINDOWS: ["desktop-notifier", "plyer"],
    systems.WSL: ["wsl", "desktop-notifier"],
}
_SKIP_SECONDS = 2.0  # after a hang, so that several banners cost one wait
_DEMOTE_SECONDS = 120.0  # after a hang, so that it does not hold up those that work

log = logging.getLogger(__name__)


def candidates(settings: Settings) -> list[str]:
    """The console is never a desktop's last resort: a line that nobody reads would count as delivered."""
    system = systems.current()
    native = _NATIVE[system] if system != systems.LINUX or systems.has_display() or systems.has_bus() else []
    if settings.renderer != _AUTO:
        return list(dict.fromkeys([settings.renderer, *native]))
    return [*native, "console"] if not native or (system == systems.LINUX and systems.is_remote()) else native


def install_backends(changes: Changes, settings: Settings) -> None:
    for backend in _classes(candidates(settings)):
        backend.install(changes)


def uninstall_backends(changes: Changes, settings: Settings) -> None:
    for backend in _classes([*candidates(settings), *_NATIVE[systems.current()]]):
        backend.uninstall(changes)


def _classes(names: list[str]) -> list[type[Backend]]:
    return [entry.load() for entry in entry_points(group=_GROUP) if entry.name in names]


class Screen(Outlet):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        self._settings, self._on_click = settings, on_click
        self._known = entry_points(group=_GROUP)
        self._backends: dict[str, Backend] = {}
        self._hangs: dict[str, tuple[float, str]] = {}  # when, and in what words
        self._logged: dict[str, str] = {}
        first = candidates(settings)[0]
        try:
            with self._using(first):
                pass  # loaded now, so that the first banner is as quick as the rest
        except UndeliveredError as error:
            self._log_once(first, str(error))

    def reasons(self) -> dict[str, str | None]:
        """Why each backend is passed over, down to the first that works, which has None."""
        found: dict[str, str | None] = {}
        for name in candidates(self._settings):
            try:
                with self._using(name) as backend:
                    found[name] = backend.check()
            except UndeliveredError as error:
                found[name] = str(error)
            if found[name] is None:
                break
        return found

    def check(self) -> str | None:
        """It is also a fault if the backend that the settings name does not work, though another steps in."""
        reasons = self.reasons()
        if None in reasons.values() and not reasons.get(self._settings.renderer):
            return None
        return _in_words({name: reason or "used meanwhile" for name, reason in reasons.items()})

    def show(self, banner: Banner) -> str:
        reasons = {}
        for name in sorted(candidates(self._settings), key=lambda each: self._has_hung(each, _DEMOTE_SECONDS)):
            if self._has_hung(name, _SKIP_SECONDS):
                reasons[name] = self._hangs[name][1]
                continue
            try:
                with self._using(name) as backend:
                    handle = backend.show(banner)
            except UndeliveredError as error:
                reasons[name] = str(error)
                self._log_once(name, str(error))
                continue
            self._logged.pop(name, None)
            if self._settings.sound and not banner.notice.silent and banner.notice.kind in self._settings.voice:
                speech.say(banner.title, self._settings.voice_name, backend.may_be_heard)
            return f"{name} {handle}"
        raise UndeliveredError(_in_words(reasons))

    def has_lost(self, handle: str) -> bool:
        name, _, own_handle = handle.partition(" ")
        with suppress(UndeliveredError), self._using(name) as backend:
            return backend.has_lost(own_handle)
        return False

    def withdraw(self, handle: str) -> None:
        name, _, own_handle = handle.partition(" ")
        if name in self._known.names:
            try:
                with self._using(name) as backend:
                    backend.withdraw(own_handle)
            except UndeliveredError as error:
                self._log_once(name, f"a banner was not withdrawn: {error}")

    def close(self) -> None:
        for backend in self._backends.values():
            backend.close()

    @contextmanager
    def _using(self, name: str) -> Iterator[Backend]:
        """Whatever goes wrong in one backend, be it a third party's, is only a reason to try the next."""
        if name not in self._known.names:
            raise UndeliveredError(f"no such backend. Set TAILBELL_RENDERER to auto or one of: {self._choices()}")
        try:
            if name not in self._backends:
                self._backends[name] = self._known[name].load()(self._settings, self._clicked)
            yield self._backends[name]
        except HungError as error:
            self._hangs[name] = (time.monotonic(), str(error))
            raise
        except UndeliveredError:
            raise
        except Exception as error:
            raise UndeliveredError(f"{type(error).__name__}: {error}") from error

    def _clicked(self, notice_id: str) -> None:
        """In a thread of its own, since raising a window is slow and the caller's thread also draws."""
        threading.Thread(target=self._on_click, args=(notice_id,), daemon=True).start()

    def _has_hung(self, name: str, within_seconds: float) -> bool:
        return name in self._hangs and time.monotonic() - self._hangs[name][0] < within_seconds

    def _log_once(self, name: str, reason: str) -> None:
        if self._logged.get(name) != reason:
            self._logged[name] = reason
            log.info("%s: %s", name, reason)

    def _choices(self) -> str:
        return ", ".join(sorted(self._known.names))


def _in_words(reasons: dict[str, str]) -> str:
    return "; ".join(f"{name}: {reason}" for name, reason in reasons.items())
