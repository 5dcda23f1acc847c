"""What the backends for Windows share."""

import contextlib
import ctypes
import hashlib
import os
import sys

from tailbell.core.notices import Notice
from tailbell.desk.backend import Backend

_BUSY, _FULL_SCREEN_GAME, _PRESENTING, _QUIET_TIME = 2, 3, 4, 6


class WindowsBackend(Backend):
    remedy = "In Settings > System > Notifications, turn notifications on, and Do not disturb off"

    def open_settings(self) -> None:
        if sys.platform == "win32":
            with contextlib.suppress(OSError):
                os.startfile("ms-settings:notifications")

    def is_do_not_disturb(self) -> bool:
        state = ctypes.c_int()
        if sys.platform == "win32":
            ctypes.windll.shell32.SHQueryUserNotificationState(ctypes.byref(state))
        return state.value in (_BUSY, _FULL_SCREEN_GAME, _PRESENTING, _QUIET_TIME)


def tag(notice: Notice) -> str:
    """A toast's name, which older versions of Windows limit to 16 characters."""
    return hashlib.blake2b(notice.id.encode(errors="replace"), digest_size=8).hexdigest()
