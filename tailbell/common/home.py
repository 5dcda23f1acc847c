"""The folder ~/.tailbell: what lies where, all of it for the user's eyes alone."""

import sys

from ..core.settings import Settings
from . import bare_os
from .bare_os import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

ENVIRON = bare_os.environment()


def _user_home() -> str:
    path = ENVIRON.get("USERPROFILE" if sys.platform == "win32" else "HOME")
    if path:
        return path
    import os

    return os.path.expanduser("~")


USER = _user_home()
ROOT = USER + "/.tailbell"
CONFIG = ROOT + "/config"
JOURNAL = ROOT + "/journal"
FAULTS = ROOT + "/faults.log"
KEY = ROOT + "/key"
MUTE = ROOT + "/mute"
DESKS = ROOT + "/desks"  # what linked listeners report
LIBRARY = ROOT + "/lib"
HOOK_SCRIPT = ROOT + "/hook.sh"
INTERPRETER = ROOT + "/python"
NODE = ROOT + "/node"
MANIFEST = ROOT + "/installed.json"

_KEY_BYTES = 32


def config_text() -> str:
    return bare_os.read(CONFIG).decode("utf-8", "replace")


def settings() -> Settings:
    return Settings(config_text(), ENVIRON)


def make_folder(path: str) -> None:
    """Makes a private folder under ROOT, and those above it."""
    if not bare_os.exists(path):
        if path != ROOT:
            make_folder(path.rpartition("/")[0])
        try:
            native.mkdir(path, 0o700)
        except FileExistsError:
            return


def write(path: str, data: bytes, flags: int = native.O_TRUNC) -> None:
    """Writes a private file in one call. On NFS a full quota shows only when the file is closed."""
    flags |= native.O_WRONLY | native.O_CREAT | bare_os.BINARY
    try:
        descriptor = native.open(path, flags, 0o600)
    except FileNotFoundError:
        make_folder(path.rpartition("/")[0])
        descriptor = native.open(path, flags, 0o600)
    with open(descriptor, "wb") as file:
        if flags & native.O_APPEND:
            bare_os.await_turn_to_append(descriptor)
        file.write(data)


def replace(path: str, data: bytes, before_it_shows: "Callable[[str], None] | None" = None) -> None:
    """Writes a private file so that no reader sees half of it. `before_it_shows` is given the draft's path."""
    draft = f"{path}.{new_id()}"
    try:
        write(draft, data)
        if before_it_shows:
            before_it_shows(draft)
        native.replace(draft, path)
    finally:
        bare_os.remove(draft)


def names_in(folder: str) -> "list[str]":
    try:
        return native.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []


def new_id() -> str:
    return native.urandom(8).hex()


def digest(data: bytes) -> str:
    """Keyed with a secret of this home's, since a plain hash would give away a guessable command."""
    import _blake2  # hashlib loads OpenSSL

    key = bare_os.read(KEY)
    if len(key) != _KEY_BYTES:
        key = native.urandom(_KEY_BYTES)
        replace(KEY, key)
    return _blake2.blake2b(data, key=key, digest_size=8).hexdigest()


def file_name(text: str) -> str:
    """`text` itself if it is safe in a file's name, else its digest."""
    safe = "-_.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return text if 0 < len(text) <= 80 and not text.strip(safe) else digest(text.encode("utf-8", "replace"))
