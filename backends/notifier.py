"""The backend `desktop-notifier`. That library needs different help on each system."""

from tailbell.desk import systems
from tailbell.desk.backend import Backend


def _for_this_system() -> type[Backend]:
    if systems.current() == systems.MACOS:
        from .mac.app import App

        return App
    if systems.current() == systems.WINDOWS:
        from .windows.toast import Toast

        return Toast
    from .linux.daemon import Daemon

    return Daemon


Notifier = _for_this_system()
