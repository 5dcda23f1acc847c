"""The empty files by which followers show a listener that they are in one home, and not in copies of one."""

import contextlib
import os

from ...common import bare_os, home

_FOLDER = home.JOURNAL + "/marks-v1"
_KEPT = 32


def leave() -> str:
    """Leaves a new mark and returns it. In a full or read-only home there is none."""
    mark = home.new_id()
    try:
        home.write(f"{_FOLDER}/{mark}", b"")
    except OSError:
        return ""
    with contextlib.suppress(OSError):  # another follower is at it too
        for old in sorted((f"{_FOLDER}/{each}" for each in find()), key=os.path.getmtime)[:-_KEPT]:
            bare_os.remove(old)
    return mark


def find() -> "list[str]":
    try:
        return home.look_afresh(_FOLDER)[1]
    except OSError:
        return []
