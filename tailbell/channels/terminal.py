"""The terminal's own notifications, by an escape sequence, or else its bell. Needs no listener."""

import re

from ..common import home, processes
from ..common.terminal import emulators, tmux
from ..core.errors import UndeliveredError
from ..core.events import Event
from ..core.outlet import Banner, Outlet
from ..core.settings import Settings
from ..core.wording import plain
from . import NoTerminalError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.place import Place

_OSC = {"iterm": 9, "kitty": 99, "code": 99}
_OSC.update((name, 777) for name in ("ghostty", "wezterm", "foot", "konsole", "warp"))
_FIRST_CODE_WITH_OSC = [1, 110]
_BELL, _END = "\a", "\033\\"


class Terminal(Outlet):
    def __init__(self, settings: Settings, event: Event) -> None:
        self._settings, self._event = settings, event

    def check(self) -> "str | None":
        try:
            _, osc, _ = self._find(self._event.place)
        except UndeliveredError as error:
            return str(error)
        return None if osc or self._settings.sound else "this terminal has only its bell: unset TAILBELL_SOUND=0"

    def show(self, banner: Banner) -> str:
        device, osc, tmux_rings = self._find(banner.notice.place or self._event.place)
        title, body, key = plain(banner.title), plain(banner.body), home.file_name(banner.notice.id)
        if osc == 99:
            emulators.write(device, f"\033]99;i={key}:d=0;{title}{_END}\033]99;i={key}:p=body;{body}{_END}")
            return f"{key} {device}"
        if osc == 777:
            # Some terminals cut the body at a semicolon too.
            emulators.write(device, f"\033]777;notify;{title.replace(';', ',')};{body.replace(';', ',')}{_BELL}")
        elif osc == 9:
            # Text that starts with a number would be one of ConEmu's commands.
            text = " · ".join(filter(None, [title, body]))
            emulators.write(device, f"\033]9;{' ' * text[:1].isdigit()}{text}{_BELL}")
        elif self._settings.sound and not (banner.notice.silent or tmux_rings):
            emulators.write(device, _BELL)
        return ""

    def withdraw(self, handle: str) -> None:
        key, _, device = handle.partition(" ")
        if device:
            try:
                emulators.write(device, f"\033]99;i={key}:p=close;{_END}")
            except UndeliveredError:
                return  # it went with its terminal

    def _find(self, place: "Place") -> "tuple[str, int, bool]":
        """Returns the device, the sequence that it takes, and whether the tmux channel rings its bell already."""
        if "TMUX" not in place:
            device = processes.terminal(self._event.pid) or emulators.device(place)
            if not device:
                raise NoTerminalError("the session has no terminal")
            return device, _osc(place), False
        pane = tmux.find(place)
        if not (pane and pane.client):
            raise NoTerminalError("no terminal is attached to the session's tmux")
        # tmux swallows a pane's sequences by default, so they go past it. In control mode it hands them on.
        client = pane.client
        tmux_rings = client.shows_session and "tmux" in self._settings.channels
        return pane.tty if client.is_control else client.tty, _osc(client.place()), tmux_rings


CHANNEL = Terminal


def _osc(place: "Place") -> int:
    """Returns the number of the escape sequence that the terminal takes, or 0 for the bell."""
    name = emulators.name(place)
    version = [int(part) for part in re.findall(r"[0-9]+", place.get("TERM_PROGRAM_VERSION", ""))[:2]]
    is_swallowed = emulators.is_opaque(place) or "TMUX" in place or place.get("TERM", "").startswith(("screen", "tmux"))
    if is_swallowed or (name == "code" and [] < version < _FIRST_CODE_WITH_OSC):
        return 0
    return _OSC.get(name, 0)
