"""AppleScript's notifications. Every Mac has them, but they cannot be withdrawn and a click opens Script Editor."""

from tailbell.core.outlet import Banner
from tailbell.desk.screen import tools

from .base import MacBackend, remedy_for

DISPLAY = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"


class Osascript(MacBackend):
    bundle_id = "com.apple.ScriptEditor2"
    remedy = (
        f'{remedy_for("Script Editor")}. If it is not listed, run this once in Script Editor: display notification "Hi"'
    )

    def probe(self) -> None:
        _run("return")

    def show(self, banner: Banner) -> str:
        _run(DISPLAY, banner.title, banner.body)
        self.play_sound(banner.notice)
        return ""

    def doubt(self, handle: str) -> str:
        return "osascript reports success even when macOS drops the banner"


def _run(script: str, *arguments: str) -> None:
    tools.Call([tools.find("osascript", "It is part of macOS, in /usr/bin"), "-e", script, "--", *arguments]).run()
