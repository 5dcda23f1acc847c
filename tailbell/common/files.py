"""Changing files that are someone else's, or that someone may be reading."""

import contextlib
import os
import stat
import sys

from ..core.errors import TailbellError
from . import home


def pretty(path: str) -> str:
    return "~" + path[len(home.USER) :] if path.startswith(home.USER + "/") else path


def read_text(path: str) -> "str | None":
    """A file's text, or None if there is no such file. Whatever the bytes are, `write_text` gives them back."""
    try:
        with open(path, "rb") as file:
            return file.read().decode("utf-8", "surrogateescape")
    except (FileNotFoundError, NotADirectoryError):
        return None


def write_text(path: str, text: str, new_mode: int = 0o600) -> None:
    """Replaces a file in one step. A symlink stays one, and its target keeps its mode and owner."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    old = os.stat(target) if os.path.exists(target) else None
    if old and not (old.st_mode & stat.S_IWUSR and os.access(target, os.W_OK)):
        raise TailbellError(f"{pretty(path)} is read-only")
    os.makedirs(folder, mode=0o700, exist_ok=True)

    def take_after_old(draft: str) -> None:
        if old:
            with open(draft, "ab") as file:
                os.fsync(file.fileno())
        if old and sys.platform != "win32":
            with contextlib.suppress(OSError):  # a group that the user has left
                os.chown(draft, old.st_uid, old.st_gid)
        os.chmod(draft, stat.S_IMODE(old.st_mode) if old else new_mode)

    home.replace(target, text.encode("utf-8", "surrogateescape"), take_after_old)


class Changes:
    """Makes changes and says so, or in a dry run only says so."""

    def __init__(self, dry_run: bool = False) -> None:
        self.dry_run = dry_run

    def write(self, path: str, text: str, new_mode: int = 0o600) -> bool:
        """Returns whether the file had to change."""
        if read_text(path) == text:
            return False
        if not self.dry_run:
            write_text(path, text, new_mode)
        return True

    def remove(self, path: str) -> bool:
        """Returns whether there was such a file."""
        found = os.path.lexists(path)
        if found and not self.dry_run:
            os.unlink(path)
        return found

    def report(self, change: str) -> None:
        print(("(dry run) " if self.dry_run else "") + change)
