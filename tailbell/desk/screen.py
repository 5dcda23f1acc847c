"""The person's screen: the first backend that delivers."""

import os
import sys
from collections.abc import Callable
from importlib.metadata import entry_points

from ..core.errors import TailbellError, UndeliveredError
from ..core.outlet import Banner
from ..core.settings import Settings
from .backend import Backend


def has_desktop() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS")
    return sys.platform != "linux" or any(os.environ.get(name) for name in names)


class Screen(Backend):
    def __init__(self, settings: Settings, on_click: Callable[[str], None]) -> None:
        super().__init__(settings, on_click)
        known = entry_points(group="tailbell.backends")
        name = settings.renderer
        if name == "auto":
            name = "desktop-notifier" if has_desktop() else "console"
        if name not in known.names:
            raise TailbellError(
                f"TAILBELL_RENDERER={name} is no backend. Choose from {', '.join(sorted(known.names))}."
            )
        self._name = name
        self._backend: Backend = known[name].load()(settings, on_click)

    def check(self) -> str | None:
        reason = self._backend.check()
        return reason and f"{self._name}: {reason}"

    def show(self, banner: Banner) -> str:
        try:
            return f"{self._name} {self._backend.show(banner)}"
        except UndeliveredError as error:
            raise UndeliveredError(f"{self._name}: {error}") from None

    def withdraw(self, handle: str) -> None:
        name, _, own_handle = handle.partition(" ")
        if name == self._name:
            self._backend.withdraw(own_handle)

    def close(self) -> None:
        self._backend.close()
