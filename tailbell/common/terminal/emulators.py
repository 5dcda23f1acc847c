"""Which terminal a place is in, and how to write to it."""

import os
import select
import sys
import time

from ...core.errors import UndeliveredError
from .. import processes
from .places import of_process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.place import Place

# A word in what a terminal says of itself, and our name for it.
_NAMES = {
    "iterm": "iterm",
    "apple_terminal": "terminal.app",
    "kitty": "kitty",
    "wezterm": "wezterm",
    "ghostty": "ghostty",
    "warp": "warp",
    "foot": "foot",
    "konsole": "konsole",
    "alacritty": "alacritty",
}
# A part of the path of a macOS application, then its TERM_PROGRAM and bundle id.
_APPLICATIONS = (
    ("/iTerm", "iTerm.app", "com.googlecode.iterm2"),
    ("/Terminal.app/", "Apple_Terminal", "com.apple.Terminal"),
    ("/Ghostty.app/", "ghostty", "com.mitchellh.ghostty"),
    ("/kitty.app/", "kitty", "net.kovidgoyal.kitty"),
    ("/WezTerm.app/", "WezTerm", "com.github.wez.wezterm"),
    ("/Alacritty.app/", "alacritty", "org.alacritty"),
    ("/Warp.app/", "WarpTerminal", "dev.warp.Warp-Stable"),
    ("/Visual Studio Code.app/", "vscode", "com.microsoft.VSCode"),
)
_WRITE_SECONDS = 2.0
_FLAGS = os.O_WRONLY
if sys.platform != "win32":
    _FLAGS |= os.O_NOCTTY | os.O_NONBLOCK


def place_of(pid: int) -> "Place":
    """Another process's place. macOS hides the variables of its own ssh, but not what started its shell."""
    environ = processes.environment(pid)
    if "TERM" not in environ:
        environ = {"TERM": "unknown"}
        path = processes.executable(processes.parent(processes.number(of_process(environ, pid).get("leader"))))
        for part, program, bundle in _APPLICATIONS:
            if part in path:
                environ.update(TERM_PROGRAM=program, __CFBundleIdentifier=bundle)
    return of_process(environ, pid)


def name(place: "Place") -> str:
    """An editor's command, one of the names above, or nothing."""
    if place.get("editor"):
        return place["editor"]
    # The surest first: a terminal inherits the variables of the one that started it, but sets TERM itself.
    for source in ("termtype", "TERM", "TERM_PROGRAM", "LC_TERMINAL"):
        for word, found in _NAMES.items():
            if word in place.get(source, "").lower():
                return found
    return "konsole" if "KONSOLE_VERSION" in place else ""


def device(place: "Place") -> "str | None":
    return processes.terminal(processes.number(place.get("leader")))


def is_opaque(place: "Place") -> bool:
    """Whether it is inside screen or zellij, which are not asked what they show."""
    return "STY" in place or "ZELLIJ" in place


def write(path: str, text: str) -> None:
    """Writes to a terminal, in one piece where it has room, so that it does not land inside a redraw."""
    if not processes.is_mine(path):
        raise UndeliveredError("the session's terminal is gone")
    data, deadline = text.encode("utf-8", "replace"), time.monotonic() + _WRITE_SECONDS
    try:
        with open(os.open(path, _FLAGS), "wb", buffering=0) as terminal:
            if not terminal.isatty():
                raise UndeliveredError("the session's terminal is gone")
            while data:
                if time.monotonic() >= deadline:
                    raise UndeliveredError("the terminal takes no output; was it stopped with Ctrl-S?")
                if select.select([], [terminal], [], 0.1)[1]:
                    data = data[terminal.write(data) or 0 :]
    except OSError as error:
        raise UndeliveredError(f"cannot write to the terminal: {error.strerror}") from None
