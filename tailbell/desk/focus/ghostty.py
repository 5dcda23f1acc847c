"""Going to one of Ghostty's tabs on macOS, through its AppleScript, which came with 1.3."""

import contextlib
import uuid
from urllib.parse import quote

from ...common.deadlines import within
from ...common.programs import output
from ...common.terminal import emulators
from ...core.errors import UndeliveredError

FRONT_DEVICE = 'tell application id "com.mitchellh.ghostty" to tty of focused terminal of selected tab of front window'
FOCUS = """on run argv
    tell application id "com.mitchellh.ghostty"
        repeat with theTerminal in terminals
            if {} of theTerminal is item 1 of argv then
                focus theTerminal
                return
            end if
        end repeat
    end tell
end run"""
LIST_FOLDERS = """set theList to ""
tell application id "com.mitchellh.ghostty"
    repeat with theTerminal in terminals
        set theList to theList & (id of theTerminal) & " " & (working directory of theTerminal) & linefeed
    end repeat
end tell
return theList"""
_ASKING_SECONDS = 30.0  # the first time, macOS asks the person
_MARKING_SECONDS = 2.0


def select(device: str) -> None:
    if output("osascript", "-e", FOCUS.format("tty"), device, seconds=_ASKING_SECONDS) is None:
        with contextlib.suppress(UndeliveredError):
            _select_by_marking(device)


def _select_by_marking(device: str) -> None:
    """Finds the terminal by giving it, for a moment, a working directory that no other has. 1.3 tells no device."""
    before = _folders()
    if not before:
        return
    mark, found = f"/tailbell-{uuid.uuid4().hex}", ""

    def is_marked() -> bool:
        nonlocal found
        found = next((terminal for terminal, folder in _folders().items() if folder == mark), "")
        return bool(found)

    _report_folder(device, mark)
    try:
        if within(_MARKING_SECONDS, is_marked):
            output("osascript", "-e", FOCUS.format("id"), found)
    finally:
        _report_folder(device, before.get(found, ""))


def _folders() -> dict[str, str]:
    """Each terminal's working directory, by its id."""
    lines = (output("osascript", "-e", LIST_FOLDERS) or "").splitlines()
    return {terminal: folder for terminal, _, folder in (line.partition(" ") for line in lines if line)}


def _report_folder(device: str, folder: str) -> None:
    """Tells the terminal its working directory, as a shell does with OSC 7. An empty one is unknown."""
    emulators.write(device, f"\x1b]7;{'file://localhost' + quote(folder) if folder else ''}\x07")
