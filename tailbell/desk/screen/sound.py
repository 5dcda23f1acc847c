"""Which sound a notice makes on each system, and playing one where the system does not."""

import os
import shutil
import threading
from pathlib import Path
from typing import NamedTuple

from ...core import events
from ...core.notices import Notice
from ...core.settings import ALL, PREFIX, Settings
from .tools import Call

_LONGEST_SECONDS = 10.0
_SILENCE = ("0", "off", "none")
_WINDOWS_EVENT = "ms-winsoundevent:"


class _Usual(NamedTuple):
    freedesktop: str
    windows: str


# In the freedesktop theme dialog-error, window-question and window-attention are all one sound.
_USUAL = {
    events.DONE: _Usual("complete", "Notification.Default"),
    events.QUESTION: _Usual("message-new-instant", "Notification.IM"),
    events.PERMISSION: _Usual("dialog-warning", "Notification.Reminder"),
    events.ERROR: _Usual("suspend-error", "Notification.Looping.Alarm2"),
    events.IDLE: _Usual("bell", "Notification.SMS"),
    events.INFO: _Usual("message", "Notification.Mail"),
}


def chosen(settings: Settings, notice: Notice) -> str | None:
    """The sound as the settings name it, which by default is as macOS does. None for silence."""
    setting = f"{PREFIX}SOUND_{notice.kind.upper()}"
    name = settings.lookup(setting)[0] if setting in ALL else "Pop"
    return None if notice.silent or not settings.sound or name.lower() in _SILENCE else name


def windows_event(settings: Settings, notice: Notice) -> str | None:
    """The sound as an event of Windows' sound scheme."""
    name = chosen(settings, notice)
    return name and (name if name.startswith("Notification.") else _usual(notice).windows)


def on_windows(settings: Settings, notice: Notice) -> str | None:
    """The sound as a toast names it."""
    name = windows_event(settings, notice)
    return name and _WINDOWS_EVENT + name


def on_linux(settings: Settings, notice: Notice) -> str | None:
    """The sound as a file's absolute path, or as a name in the sound theme."""
    name = chosen(settings, notice)
    if name and os.path.isabs(path := os.path.expanduser(name)) and os.path.isfile(path):
        return path
    return name and (name if _theme_file(name) else _usual(notice).freedesktop)


def players_on_linux(name: str) -> list[Call]:
    """The ways in which this machine can play a sound that `on_linux` named, the best first."""
    file = name if os.path.isabs(name) else _theme_file(name)
    if not file:
        return []
    players = [["pw-play"], ["paplay"], ["canberra-gtk-play", "-f"], ["ffplay", "-nodisp", "-autoexit"]]
    if file.endswith(".wav"):
        players.append(["aplay"])  # it plays any other format as noise
    return [Call([*player, file]) for player in players if shutil.which(player[0])]


def play(players: list[Call]) -> None:
    """Starts the first player that works, and returns at once. This process does not end before the sound has."""
    threading.Thread(target=first_that_works, args=(players, _LONGEST_SECONDS), daemon=False).start()


def first_that_works(calls: list[Call], seconds: float) -> None:
    for call in calls:
        if shutil.which(call.argv[0]) and call.output(seconds) is not None:
            return


def _usual(notice: Notice) -> _Usual:
    return _USUAL.get(notice.kind, _USUAL[events.INFO])


def _theme_file(name: str) -> str | None:
    own = os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share")
    shared = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
    stems = [f"{folder}/sounds/freedesktop/stereo/{name}" for folder in (own, *shared.split(":"))]
    return next(filter(os.path.isfile, (stem + suffix for stem in stems for suffix in (".oga", ".ogg", ".wav"))), None)
