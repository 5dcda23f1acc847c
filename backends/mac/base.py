"""What the backends for macOS share."""

import json
import platform
from pathlib import Path

from tailbell.core.notices import Notice
from tailbell.desk.backend import Backend
from tailbell.desk.screen import sound
from tailbell.desk.screen.tools import Call

SYSTEM_SOUNDS = Path("/System/Library/Sounds")
OWN_SOUNDS = Path.home() / "Library/Sounds"
_FOCUS = Path.home() / "Library/DoNotDisturb/DB/Assertions.json"


def remedy_for(application: str) -> str:
    return (
        f"In System Settings > Notifications > {application}, allow notifications and choose the style Alerts "
        "(or Persistent). A Focus hides banners too, and so does sharing or mirroring the screen"
    )


class MacBackend(Backend):
    """A sound goes with its banner where that is sure to be drawn, so that macOS applies Focus to both."""

    bundle_id = ""  # of the application as which it posts

    def is_do_not_disturb(self) -> bool:
        """Whether a Focus was turned on by hand. Only a process with Full Disk Access can tell."""
        try:
            return any(each.get("storeAssertionRecords") for each in json.loads(_FOCUS.read_bytes())["data"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return False

    def open_settings(self) -> None:
        is_before_ventura = platform.mac_ver()[0].startswith(("10.", "11.", "12."))
        pane = (
            "com.apple.preference.notifications" if is_before_ventura else "com.apple.Notifications-Settings.extension"
        )
        Call(["open", f"x-apple.systempreferences:{pane}?id={self.bundle_id}"]).output()

    def play_sound(self, notice: Notice) -> None:
        """Plays the notice's sound apart from any banner."""
        name = sound.chosen(self.settings, notice)
        if name and self.may_be_heard() and (file := sound_file(name)):
            sound.play([Call(["afplay", str(file)])])


def token(notice: Notice) -> str:
    """Names a banner. A host chose the id, so it is never passed on as it is: "ALL" would withdraw every banner."""
    return notice.id.encode(errors="replace").hex()


def notice_id(token: str) -> str:
    try:
        return bytes.fromhex(token).decode()
    except ValueError:
        return ""


def sound_file(name: str) -> Path | None:
    """The file that macOS means by a sound's name."""
    files = (folder / (name + suffix) for folder in (OWN_SOUNDS, SYSTEM_SOUNDS) for suffix in (".aiff", ".wav", ""))
    return next(filter(Path.is_file, files), None)
