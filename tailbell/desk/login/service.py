"""Starts the listener at login."""

import sys
from pathlib import Path

from ... import __version__
from ...common import home
from ...common.files import Changes
from ...core.errors import TailbellError
from .. import paths, systems
from ..screen import chooser
from .autostart import Autostart
from .launchd import Launchd
from .manager import Manager
from .systemd import Systemd

_STAMP = str(paths.STATE / "service-code")  # which code the listener was last started with


def install(changes: Changes) -> bool:
    """Returns whether a listener is now running or starting."""
    manager = _available()
    if not manager:
        print(f"Listener: not started, as {_why_unavailable()}")
        return False
    chooser.install_backends(changes, home.settings())
    _remove([other for other in _managers() if type(other) is not type(manager)], changes)

    is_new = manager.store(changes)
    is_upgrade = changes.write(_STAMP, _code_stamp())
    if not (is_new or is_upgrade) and manager.is_running() and manager.is_enabled():
        changes.report("Listener: already set up")
        return True
    if not changes.dry_run:
        try:
            manager.stop()
            manager.start()
        except TailbellError as error:
            raise TailbellError(f"the hooks are set up, but the listener did not start: {error}") from None
    changes.report(f"Listener: starts now and at login, from {manager.place()}" if is_new else "Listener: restarted")
    return not changes.dry_run


def uninstall(changes: Changes) -> None:
    """Stops the listener that `install` started, and removes all that it added."""
    _remove(_managers(), changes)
    changes.remove(_STAMP)
    chooser.uninstall_backends(changes, home.settings())


def is_installed() -> bool:
    return any(manager.stored() for manager in _managers())


def problem() -> str | None:
    """Why the listener will not start at the next login, with the fix."""
    manager = next((each for each in _managers() if each.stored()), None)
    if not manager:
        return "the listener does not start at login. Run: tailbell install" if _available() else _why_unavailable()
    if not manager.runs_this_python():
        return f"{manager.place()} starts another copy of tailbell, which may be gone. Run: tailbell install"
    if not manager.is_enabled():
        return f"{manager.place()} is turned off. Run: tailbell install"
    return None


def _managers() -> list[Manager]:
    """This system's ways to start the listener, the best first."""
    if sys.platform == "win32":
        from .run_key import RunKey

        return [RunKey()]
    if systems.current() == systems.MACOS:
        return [Launchd()]
    return [Systemd()] if systems.current() == systems.WSL else [Systemd(), Autostart()]


def _available() -> Manager | None:
    """The best way that works. None where there is no desktop session, so that a cluster gets no daemon."""
    if systems.current() == systems.LINUX and (systems.is_remote() or not systems.has_display()):
        return None
    return next((manager for manager in _managers() if manager.is_available()), None)


def _why_unavailable() -> str:
    if systems.current() == systems.WSL:
        return "this WSL has no systemd. Set systemd=true under [boot] in /etc/wsl.conf, and run: tailbell install"
    return "there is no desktop session here. If this machine has a desktop, run there: tailbell install"


def _remove(managers: list[Manager], changes: Changes) -> None:
    for manager in managers:
        if manager.stored():
            if not changes.dry_run:
                manager.stop()
            manager.remove(changes)
            changes.report(f"Listener: stopped, and removed from {manager.place()}")


def _code_stamp() -> str:
    """Names the code and the Python that run now. An upgrade from a clone need not change the version."""
    newest = max(path.stat().st_mtime_ns for path in Path(__file__).parents[1].rglob("*.py"))
    return f"{__version__} {newest} {Path(sys.executable).resolve()}\n"
