"""Linux and WSL: a unit of the user's own systemd."""

from ...common.files import Changes
from .. import systems
from ..screen.tools import Call
from .manager import Manager, command, config_home, variables

_UNIT = "tailbell.service"
_SECONDS = 30.0
_TEXT = """\
# Written by `tailbell install`.
[Unit]
Description=tailbell: banners for coding agents
{session}
[Service]
ExecStart={command}
Environment={variables}
Restart=on-failure
RestartSec=3
TimeoutStopSec=10
# SSH masters, and editors that a click opened, outlive it.
KillMode=process

[Install]
WantedBy={target}
"""


class Systemd(Manager):
    def __init__(self) -> None:
        self.path = config_home() / "systemd/user" / _UNIT
        self._is_graphical = systems.current() != systems.WSL
        self._target = "graphical-session.target" if self._is_graphical else "default.target"

    def is_available(self) -> bool:
        """Whether the session has reached the unit's target, which a bare window manager never does."""
        return _succeeds("is-active", self._target)

    def definition(self) -> str:
        return _TEXT.format(
            session=f"PartOf={self._target}\nAfter={self._target}\n" if self._is_graphical else "",
            command=" ".join(map(self.quote, command("listen"))),
            variables=" ".join(self.quote(f"{name}={value}") for name, value in variables().items()),
            target=self._target,
        )

    def quote(self, word: str) -> str:
        return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'

    def remove(self, changes: Changes) -> None:
        changes.remove(str(self.path.parent / f"{self._target}.wants" / _UNIT))  # also where systemd is out of reach
        super().remove(changes)
        if not changes.dry_run:
            _succeeds("daemon-reload")

    def is_enabled(self) -> bool:
        return (self.path.parent / f"{self._target}.wants" / _UNIT).is_symlink()

    def is_running(self) -> bool:
        return _succeeds("is-active", _UNIT)

    def start(self) -> None:
        _systemctl("daemon-reload").run(_SECONDS)
        _systemctl("enable", "--now", _UNIT).run(_SECONDS)

    def stop(self) -> None:
        _succeeds("stop", _UNIT)


def _systemctl(*arguments: str) -> Call:
    return Call(["systemctl", "--user", *arguments])


def _succeeds(*arguments: str) -> bool:
    return _systemctl(*arguments).output(_SECONDS) is not None
