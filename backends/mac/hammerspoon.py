"""Alerts that Hammerspoon draws, and that stay until they are closed."""

from pathlib import Path

from tailbell.core import events
from tailbell.core.errors import UndeliveredError
from tailbell.core.outlet import Banner
from tailbell.desk.backend import HungError
from tailbell.desk.screen import tools

from .base import token
from .clicks import PIPE, ClickedThroughPipe

_SCRIPT = Path(__file__).with_suffix(".lua")
_FIX = 'Start Hammerspoon, with require("hs.ipc") in ~/.hammerspoon/init.lua'


class Hammerspoon(ClickedThroughPipe):
    def open_settings(self) -> None:
        """Opens nothing, since macOS has no say in its alerts."""

    def probe(self) -> None:
        _call("probe")

    def show(self, banner: Banner) -> str:
        if self.is_do_not_disturb():
            raise UndeliveredError("a Focus is on, which its alerts would ignore")
        _call("show", *_arguments(banner))
        self.play_sound(banner.notice)
        return token(banner.notice)

    def redraw(self, handle: str, banner: Banner) -> str:
        _call("redraw", handle, *_arguments(banner))
        return token(banner.notice)

    def withdraw(self, handle: str) -> None:
        _call("withdraw", handle)


def _arguments(banner: Banner) -> list[str]:
    is_urgent = banner.stays or banner.notice.kind == events.ERROR
    return [token(banner.notice), banner.title, banner.body, "urgent" if is_urgent else "normal", str(PIPE)]


def _call(function: str, *arguments: str) -> None:
    program = tools.find("hs", "To add it, run: brew install --cask hammerspoon")
    code = f"dofile({_literal(str(_SCRIPT))}).{function}({', '.join(map(_literal, arguments))})"
    try:
        tools.Call([program, "-a", "-q", "-c", code]).run()  # without -a it opens a dialog if it is not running
    except HungError:
        raise
    except UndeliveredError as error:
        raise UndeliveredError(f"{error}. {_FIX}") from None


def _literal(text: str) -> str:
    """A Lua string in which every byte is an escape."""
    return '"' + "".join(f"\\x{byte:02x}" for byte in text.encode(errors="replace")) + '"'
