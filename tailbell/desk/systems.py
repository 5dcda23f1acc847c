"""Which kind of desktop this process is on."""

import os
import platform

MACOS, LINUX, WINDOWS, WSL = "macOS", "Linux", "Windows", "WSL"
BUNDLE_ID = "io.github.tailbell"  # by which macOS knows Tailbell.app


def current() -> str:
    system = {"Darwin": MACOS, "Windows": WINDOWS}.get(platform.system(), LINUX)
    return WSL if system == LINUX and _is_set("WSL_DISTRO_NAME") else system


def has_display() -> bool:
    return _is_set("DISPLAY", "WAYLAND_DISPLAY")


def has_bus() -> bool:
    return _is_set("DBUS_SESSION_BUS_ADDRESS")


def is_remote() -> bool:
    """A login over SSH may have a session bus and a forwarded display, and still no desktop."""
    return _is_set("SSH_CONNECTION")


def _is_set(*names: str) -> bool:
    return any(map(os.environ.get, names))
