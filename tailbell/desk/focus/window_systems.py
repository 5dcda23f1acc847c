"""What macOS, X11 and Windows each tell of the person and the front window, and how they raise one."""

import ctypes
import math
import os
import re
import shutil
import sys
from typing import TYPE_CHECKING, NamedTuple

from ...common.bare_os import read
from ...common.processes import number, parent
from ...common.programs import output
from .. import systems

if TYPE_CHECKING:
    from ...core.place import Place


class Front(NamedTuple):
    """The window that has the keyboard. What a system does not tell is empty."""

    application: str = ""  # a bundle id, or the name of its process
    window: int = 0


class WindowSystem:
    """One that tells nothing, and raises nothing."""

    def check(self) -> str | None:
        """What the person could install or change to make more of this work."""
        return None

    def idle_seconds(self) -> float:
        return math.inf

    def is_locked(self) -> bool:
        return False

    def front(self) -> Front:
        return Front()

    def title(self, front: Front) -> str:
        return ""

    def activate(self, place: "Place") -> bool:
        """Raises a place's window, or at least its application. Returns whether there was one to raise."""
        return False


class MacOS(WindowSystem):
    _TITLE = 'tell application "System Events" to name of front window of (first process whose frontmost is true)'

    def idle_seconds(self) -> float:
        found = re.search(r'"HIDIdleTime" = (\d+)', output("ioreg", "-c", "IOHIDSystem", "-d", "4") or "")
        return int(found[1]) / 1e9 if found else math.inf

    def is_locked(self) -> bool:
        return '"CGSSessionScreenIsLocked"=Yes' in (output("ioreg", "-n", "Root", "-d", "1") or "")

    def front(self) -> Front:
        serial = (output("lsappinfo", "front") or "").strip()
        info = serial and output("lsappinfo", "info", "-only", "bundleid", serial)
        found = re.search(r'(?:"CFBundleIdentifier"|bundleID)="([^"]+)"', info or "")
        return Front(found[1] if found else "")

    def title(self, front: Front) -> str:
        return (output("osascript", "-e", self._TITLE) or "").strip()

    def activate(self, place: "Place") -> bool:
        bundle = place.get("__CFBundleIdentifier", "")
        return (
            bool(re.fullmatch(r"\w[\w.-]*", bundle, re.ASCII)) and output("open", "-b", bundle, seconds=10) is not None
        )


class Linux(WindowSystem):
    def is_locked(self) -> bool:
        return "=yes" in (output("loginctl", "show-session", "auto", "-p", "LockedHint") or "")


class X11(Linux):
    def check(self) -> str | None:
        missing = " and ".join(name for name in ("xdotool", "xprintidle") if not shutil.which(name))
        return (
            f"install {missing}, to return to a session by a click and have quiet while you watch" if missing else None
        )

    def idle_seconds(self) -> float:
        millis = output("xprintidle")
        return number(millis) / 1000 if millis and millis.strip().isdecimal() else math.inf

    def front(self) -> Front:
        window = number(output("xdotool", "getactivewindow"))
        pid = window and number(output("xdotool", "getwindowpid", str(window)))
        return Front(read(f"/proc/{pid}/comm").decode("utf-8", "replace").strip(), window)

    def title(self, front: Front) -> str:
        return (output("xdotool", "getwindowname", str(front.window)) or "").strip()

    def activate(self, place: "Place") -> bool:
        if window := number(place.get("WINDOWID")):
            return output("xdotool", "windowactivate", str(window)) is not None
        terminal = parent(number(place.get("leader")))
        search = ("search", "--all", "--onlyvisible", "--pid", str(terminal), "")
        return terminal > 1 and output("xdotool", *search, "windowactivate") is not None


class Wayland(Linux):
    """A desktop on which no program may see or raise another's window. GNOME does tell the idle time."""

    def idle_seconds(self) -> float:
        name = "org.gnome.Mutter.IdleMonitor"
        call = (f"--dest={name}", "/org/gnome/Mutter/IdleMonitor/Core", f"{name}.GetIdletime")
        found = re.search(r"uint64 (\d+)", output("dbus-send", "--session", "--print-reply", *call) or "")
        return int(found[1]) / 1000 if found else math.inf


if sys.platform == "win32":

    class Windows(WindowSystem):
        def __init__(self) -> None:
            self._user32 = ctypes.WinDLL("user32")

        def idle_seconds(self) -> float:
            last_input = (ctypes.c_uint32 * 2)(8)  # LASTINPUTINFO: its own size, then a tick count
            if not self._user32.GetLastInputInfo(last_input):
                return math.inf
            millis: int = ctypes.windll.kernel32.GetTickCount() - last_input[1]
            return millis % 2**32 / 1000

        def is_locked(self) -> bool:
            desktop = self._user32.OpenInputDesktop(0, False, 1)  # the lock screen's is not ours to open
            return not (desktop and self._user32.CloseDesktop(desktop))

        def front(self) -> Front:
            return Front(window=self._user32.GetForegroundWindow())

        def title(self, front: Front) -> str:
            text = ctypes.create_unicode_buffer(1024)
            self._user32.GetWindowTextW(front.window, text, len(text))
            return text.value

        def activate(self, place: "Place") -> bool:
            if "WT_SESSION" in place and (window := self._user32.FindWindowW("CASCADIA_HOSTING_WINDOW_CLASS", None)):
                self._user32.SwitchToThisWindow(window, True)
                return True
            return False


def current() -> WindowSystem:
    if sys.platform == "win32":
        return Windows()
    if systems.current() == systems.MACOS:
        return MacOS()
    if systems.current() == systems.WSL:
        return WindowSystem()  # its display knows only the Linux programs' windows
    return Wayland() if os.environ.get("WAYLAND_DISPLAY") else X11() if os.environ.get("DISPLAY") else WindowSystem()
