"""What the backends for macOS share."""

import json
from pathlib import Path

from tailbell.core.notices import Notice
from tailbell.desk.backend import Backend

SYSTEM_SOUNDS = Path("/System/Library/Sounds")
OWN_SOUNDS = Path.home() / "Library/Sounds"
_FOCUS = Path.home() / "Library/DoNotDisturb/DB/Assertions.json"


class MacBackend(Backend):
    """A sound goes with its banner where it can, so that macOS applies Focus to both."""

    def is_do_not_disturb(self) -> bool:
        """Only a process with Full Disk Access can read this, and it lists no Focus that a schedule turned on."""
        try:
            return any(each.get("storeAssertionRecords") for each in json.loads(_FOCUS.read_bytes())["data"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return False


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
