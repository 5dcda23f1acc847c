"""macOS: a launch agent."""

import html
import os
import plistlib
from pathlib import Path

from ...common.deadlines import within
from ...common.files import Changes
from .. import paths, systems
from ..screen.tools import Call
from .manager import Manager, command, variables

_LABEL = f"{systems.BUNDLE_ID}.listener"
_DOMAIN = f"gui/{getattr(os, 'getuid', int)()}"  # Windows, which imports this too, has no uid
_SERVICE = f"{_DOMAIN}/{_LABEL}"
_SECONDS = 30.0
# macOS names a login item after its program, which would otherwise be "python". Not Tailbell.app's own: that
# does not start after an upgrade of Python, until the listener has built it again.
_LAUNCHER = str(paths.STATE / "Tailbell")
_LAUNCHER_TEXT = '#!/bin/sh\nexec "$@"\n'


class Launchd(Manager):
    path = Path.home() / f"Library/LaunchAgents/{_LABEL}.plist"

    def is_available(self) -> bool:
        return _launchctl("print", _DOMAIN).output(_SECONDS) is not None

    def definition(self) -> str:
        agent = {
            "Label": _LABEL,
            "ProgramArguments": [_LAUNCHER, *command("listen")],
            "AssociatedBundleIdentifiers": [systems.BUNDLE_ID],  # for its icon, and for Local Network privacy
            "EnvironmentVariables": variables(),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "LimitLoadToSessionType": "Aqua",
            "ProcessType": "Interactive",  # or macOS delays its timers
            "AbandonProcessGroup": True,  # SSH masters, and editors that a click opened, outlive it
        }
        return plistlib.dumps(agent).decode()

    def store(self, changes: Changes) -> bool:
        return changes.write(_LAUNCHER, _LAUNCHER_TEXT, new_mode=0o700) | super().store(changes)

    def remove(self, changes: Changes) -> None:
        changes.remove(_LAUNCHER)
        super().remove(changes)

    def quote(self, word: str) -> str:
        return html.escape(word, quote=False)

    def is_enabled(self) -> bool:
        disabled = _launchctl("print-disabled", _DOMAIN).output(_SECONDS) or ""
        return not any(f'"{_LABEL}" => {word}' in disabled for word in ("disabled", "true"))

    def is_running(self) -> bool:
        return "state = running" in (_launchctl("print", _SERVICE).output(_SECONDS) or "")

    def start(self) -> None:
        _launchctl("enable", _SERVICE).run(_SECONDS)
        _launchctl("bootstrap", _DOMAIN, str(self.path)).run(_SECONDS)

    def stop(self) -> None:
        _launchctl("bootout", _SERVICE).output(_SECONDS)
        # It returns early, and a bootstrap fails until the old service is gone.
        within(_SECONDS, lambda: _launchctl("print", _SERVICE).output(_SECONDS) is None)


def _launchctl(*arguments: str) -> Call:
    return Call(["launchctl", *arguments])
