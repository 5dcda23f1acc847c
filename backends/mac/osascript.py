"""AppleScript's notifications. Every Mac has them, but they cannot be withdrawn and a click opens Script Editor."""

from tailbell.core.outlet import Banner
from tailbell.desk.screen import sound, tools

from .base import MacBackend

_DISPLAY = "display notification (item 2 of argv) with title (item 1 of argv)"


class Osascript(MacBackend):
    def probe(self) -> None:
        _run("return")

    def show(self, banner: Banner) -> str:
        if name := sound.chosen(self.settings, banner.notice):
            _run(f"{_DISPLAY} sound name (item 3 of argv)", banner.title, banner.body, name)
        else:
            _run(_DISPLAY, banner.title, banner.body)
        return ""


def _run(statement: str, *arguments: str) -> None:
    program = tools.find("osascript", "It is part of macOS, in /usr/bin")
    tools.Call([program, "-e", "on run argv", "-e", statement, "-e", "end run", "--", *arguments]).run()
