"""The tabs and panes of the terminals that can be asked about them. Every place here is one of this machine's."""

import json
import os
import re
import shutil
import sys
from typing import TYPE_CHECKING, Any

from ...common.processes import number
from ...common.programs import output
from ...common.terminal import emulators
from . import ghostty
from .window_systems import Front

if TYPE_CHECKING:
    from ...core.place import Place

# Terminals without tabs, by the name of their process: the window says it all.
_ONE_PER_WINDOW = ("xterm", "urxvt", "urxvtd", "rxvt", "rxvt-unicode", "st", "alacritty")
_APPLICATIONS = {
    "iterm": ("com.googlecode.iterm2",),
    "terminal.app": ("com.apple.Terminal",),
    "ghostty": ("com.mitchellh.ghostty",),
    "kitty": ("net.kovidgoyal.kitty", "kitty"),
    "wezterm": ("com.github.wez.wezterm", "wezterm-gui"),
}
# AppleScript: the device of the tab in front, and going to the tab of the device given.
_FRONT_DEVICE = {
    "ghostty": ghostty.FRONT_DEVICE,
    "iterm": 'tell application id "com.googlecode.iterm2" to tty of current session of current window',
    "terminal.app": 'tell application id "com.apple.Terminal" to tty of selected tab of front window',
}
_SELECT_DEVICE = {
    "iterm": """on run argv
        tell application id "com.googlecode.iterm2"
            repeat with theWindow in windows
                repeat with theTab in tabs of theWindow
                    repeat with theSession in sessions of theTab
                        if tty of theSession is item 1 of argv then
                            select theSession
                            select theTab
                            select theWindow
                            return
                        end if
                    end repeat
                end repeat
            end repeat
        end tell
    end run""",
    "terminal.app": """on run argv
        tell application id "com.apple.Terminal"
            repeat with theWindow in windows
                repeat with theTab in tabs of theWindow
                    if tty of theTab is item 1 of argv then
                        set selected of theTab to true
                        set index of theWindow to 1
                        return
                    end if
                end repeat
            end repeat
        end tell
    end run""",
}


def is_in_front(place: "Place", front: Front) -> bool:
    name, window = emulators.name(place), number(place.get("WINDOWID"))
    if front.window and window and front.window != window:
        return False
    if front.application in _ONE_PER_WINDOW:
        return bool(window)
    if front.application not in _APPLICATIONS.get(name, ()):
        return False
    if name == "kitty":
        focused: list[Any] = _objects(_kitty(place, "ls"))
        for level in ("tabs", "windows"):
            focused = [child for each in focused if each.get("is_focused") for child in each.get(level, [])]
        return any(each.get("is_focused") and str(each.get("id")) == place.get("KITTY_WINDOW_ID") for each in focused)
    if name == "wezterm":
        clients = _objects(_wezterm(place, "list-clients", "--format", "json"))
        return {str(client.get("focused_pane_id")) for client in clients} == {place.get("WEZTERM_PANE")}
    device = emulators.device(place)
    return bool(device) and (output("osascript", "-e", _FRONT_DEVICE[name]) or "").strip() == device


def select(place: "Place") -> bool:
    """Brings a place's tab or split to the front of its terminal. Returns whether the terminal said that it did."""
    name, answer = emulators.name(place), None
    if name == "iterm" and re.fullmatch(r"w\d+t\d+p\d+:[0-9A-F-]{36}", session := place.get("ITERM_SESSION_ID", "")):
        answer = output("open", f"iterm2:reveal?sessionid={session}")  # needs no permission
    elif name in _SELECT_DEVICE and (device := emulators.device(place)):
        answer = output("osascript", "-e", _SELECT_DEVICE[name], device, seconds=30)  # at first, macOS asks the person
    elif name == "ghostty" and (device := emulators.device(place)):
        ghostty.select(device)
    elif name == "kitty" and (window := number(place.get("KITTY_WINDOW_ID"))):
        answer = _kitty(place, "focus-window", "--match", f"id:{window}")
    elif name == "wezterm" and re.fullmatch(r"[0-9]+", pane := place.get("WEZTERM_PANE", "")):
        answer = _wezterm(place, "activate-pane", "--pane-id", pane)
    return answer is not None


def _kitty(place: "Place", *arguments: str) -> str | None:
    socket = place.get("KITTY_LISTEN_ON", "")
    if not socket.startswith("unix:"):
        return None
    return output(_program("kitty", "kitty.app"), "@", "--to", socket, *arguments, seconds=5)


def _wezterm(place: "Place", *arguments: str) -> str | None:
    env = os.environ | {name: place[name] for name in place.keys() & {"WEZTERM_UNIX_SOCKET"}}
    return output(_program("wezterm", "WezTerm.app"), "cli", "--no-auto-start", *arguments, env=env, seconds=5)


def _program(name: str, bundle: str) -> str:
    return shutil.which(name) or (f"/Applications/{bundle}/Contents/MacOS/{name}" if sys.platform == "darwin" else name)


def _objects(text: str | None) -> list[dict[str, Any]]:
    try:
        return [each for each in json.loads(text or "[]") if isinstance(each, dict)]
    except (ValueError, TypeError):
        return []
