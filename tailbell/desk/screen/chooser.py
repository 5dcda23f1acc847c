"""The person's screen: the first backend that delivers."""

import copy
import logging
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
    """The backends to try, the best first.

    The console is never a desktop's last resort: a line that nobody reads would count as delivered.
    """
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
    def __init__(
        self,
        settings: Settings,
        on_click: Callable[[str], None] = lambda notice_id: None,
        on_press: Callable[[str, str], None] = lambda notice_id, key: None,
    ) -> None:
        """`on_click` gets the notice's id, and `on_press` that and the button's key. Any thread may call them."""
        self._settings, self._on_click, self._on_press = settings, on_click, on_press
        self._known = entry_points(group=_GROUP)
        self._backends: dict[str, Backend] = {}
        self._hangs: dict[str, tuple[float, str]] = {}  # when, and in what words
        self._logged: dict[str, str] = {}
        first = candidates(settings)[0]
        try:
            with self.using(first):
                pass  # loaded now, so that the first banner is as quick as the rest
        except UndeliveredError as error:
            self._log_once(first, str(error))

    def reasons(self) -> dict[str, str | None]:
        """Why each backend is passed over, down to the first that works, which has None."""
        found: dict[str, str | None] = {}
        for name in candidates(self._settings):
            try:
                with self.using(name) as backend:
                    found[name] = backend.check()
            except UndeliveredError as error:
                found[name] = str(error)
            if found[name] is None:
                break
        return found

    def check(self) -> str | None:
        """Why no backend works; or why the one that the settings name does not, though another steps in."""
        reasons = self.reasons()
        if None in reasons.values() and not reasons.get(self._settings.renderer):
            return None
        return _in_words({name: reason or "used meanwhile" for name, reason in reasons.items()})

    def max_buttons(self) -> int:
        for name in candidates(self._settings):
            with suppress(UndeliveredError), self.using(name) as backend:
                if backend.check() is None:
                    return backend.max_buttons()
        return 0

    def show(self, banner: Banner) -> str:
        reasons = {}
        for name in sorted(candidates(self._settings), key=lambda each: self._has_hung(each, _DEMOTE_SECONDS)):
            if self._has_hung(name, _SKIP_SECONDS):
                reasons[name] = self._hangs[name][1]
                continue
            try:
                with self.using(name) as backend:
                    handle = backend.show(_fitted(banner, backend))
            except UndeliveredError as error:
                reasons[name] = str(error)
                self._log_once(name, str(error))
                continue
            self._logged.pop(name, None)
            self._note_shortfall(name)
            if self._settings.sound and not banner.notice.silent and banner.notice.kind in self._settings.voice:
                speech.say(banner.title, self._settings.voice_name, backend.may_be_heard)
            return f"{name} {handle}"
        raise UndeliveredError(_in_words(reasons))

    def redraw(self, handle: str, banner: Banner) -> str:
        name, _, own_handle = handle.partition(" ")
        silent = copy.copy(banner)
        silent.notice = banner.notice.but(silent=True)
        with self.using(name) as backend:
            return f"{name} {backend.redraw(own_handle, _fitted(silent, backend))}"

    def doubt(self, handle: str) -> str:
        name, _, own_handle = handle.partition(" ")
        with suppress(UndeliveredError), self.using(name) as backend:
            return backend.doubt(own_handle)
        return ""

    def is_muffled(self, handle: str) -> bool:
        with suppress(UndeliveredError), self.using(handle.partition(" ")[0]) as backend:
            return not backend.may_be_heard()
        return False

    def has_lost(self, handle: str) -> bool:
        name, _, own_handle = handle.partition(" ")
        with suppress(UndeliveredError), self.using(name) as backend:
            return backend.has_lost(own_handle)
        return False

    def withdraw(self, handle: str) -> None:
        name, _, own_handle = handle.partition(" ")
        if name in self._known.names:
            try:
                with self.using(name) as backend:
                    backend.withdraw(own_handle)
            except UndeliveredError as error:
                self._log_once(name, f"a banner was not withdrawn: {error}")

    def close(self) -> None:
        for backend in self._backends.values():
            backend.close()

    @contextmanager
    def using(self, name: str) -> Iterator[Backend]:
        """Yields the backend of that name. Whatever goes wrong in it comes out as an UndeliveredError."""
        if name not in self._known.names:
            raise UndeliveredError(f"no such backend. Set TAILBELL_RENDERER to auto or one of: {self._choices()}")
        try:
            if name not in self._backends:
                self._backends[name] = self._known[name].load()(self._settings, self._on_click)
                self._backends[name].on_press = self._on_press
            yield self._backends[name]
        except HungError as error:
            self._hangs[name] = (time.monotonic(), str(error))
            raise
        except UndeliveredError:
            raise
        except Exception as error:
            raise UndeliveredError(f"{type(error).__name__}: {error}") from error

    def _note_shortfall(self, used: str) -> None:
        names = candidates(self._settings)
        better = {name: self._logged.get(name, "it did not answer") for name in names[: names.index(used)]}
        self.shortfall = f"Banners come from {used}. Not from {_in_words(better)}" if better else ""

    def _has_hung(self, name: str, within_seconds: float) -> bool:
        return name in self._hangs and time.monotonic() - self._hangs[name][0] < within_seconds

    def _log_once(self, name: str, reason: str) -> None:
        if self._logged.get(name) != reason:
            self._logged[name] = reason
            log.info("%s: %s", name, reason)

    def _choices(self) -> str:
        return ", ".join(sorted(self._known.names))


def _fitted(banner: Banner, backend: Backend) -> Banner:
    """The banner without its buttons, unless the backend can draw them all: a part of a choice would mislead."""
    if banner.buttons and len(banner.buttons) > backend.max_buttons():
        banner = copy.copy(banner)
        banner.buttons = ()
    return banner


def _in_words(reasons: dict[str, str]) -> str:
    return "; ".join(f"{name}: {reason}" for name, reason in reasons.items())
