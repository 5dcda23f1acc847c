"""The backend `desktop-notifier`: the native banners of whichever system this is."""

from tailbell.desk import systems
from tailbell.desk.backend import Backend


def _for_this_system() -> type[Backend]:
    if systems.current() == systems.MACOS:
        from .mac.app.backend import App

        return App
    if systems.current() == systems.WINDOWS:
        from .windows.toast import Toast

        return Toast
    from .linux.daemon import Daemon

    return Daemon


Notifier = _for_this_system()
