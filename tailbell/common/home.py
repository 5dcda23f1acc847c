"""The folder ~/.tailbell: what lies where, all of it for the user's eyes alone."""

import errno
import sys
import time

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
OUTBOX = ROOT + "/outbox"  # what waits for the channels
MAILBOX = ROOT + "/mailbox-v1"  # requests that can be answered, and their answers
LIBRARY = ROOT + "/lib"
HOOK_SCRIPT = ROOT + "/hook.sh"
INTERPRETER = ROOT + "/python"
NO_PYTHON = ROOT + "/no-python"  # where a hook last found none; hook.sh writes it
NODE = ROOT + "/node"
MANIFEST = ROOT + "/installed.json"

_KEY_BYTES = 32
_KEY_WRITTEN_SECONDS = 0.1
_last_read: "dict[str, bytes]" = {}


def _has_root() -> bool:
    """Whether ROOT is there, by its file server. NFS would go on showing one that another node has just removed."""
    try:
        bare_os.revalidate(ROOT)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return True


_HAD_ROOT = __file__.startswith(ROOT + "/") or _has_root()  # a hook runs from there, and is spared the request


def read(path: str) -> bytes:
    """One of tailbell's small files. While it cannot be read, or the home is away, it holds what it last did."""
    try:
        with open(path, "rb", buffering=0) as file:
            _last_read[path] = file.read()
    except OSError:
        if is_removed(path):
            _last_read[path] = b""
    return _last_read.get(path, b"")


def is_removed(path: str) -> bool:
    """Whether a file under ROOT is certainly gone. It only seems so while all of ROOT is away."""
    return bare_os.exists(ROOT) and bare_os.is_missing(path) and bare_os.exists(ROOT)


def is_away(error: OSError) -> bool:
    """Whether the error may only mean that the home's file server is out of reach for a moment."""
    return error.errno in (errno.ENOENT, errno.ESTALE, errno.EIO)


def config_text() -> str:
    return read(CONFIG).decode("utf-8", "replace")


def settings() -> Settings:
    return Settings(config_text(), ENVIRON)


def make_folder(path: str) -> None:
    """Makes a private folder under ROOT, and those above it."""
    if not bare_os.exists(path):
        if path != ROOT:
            _make_folder_for(path)
        try:
            native.mkdir(path, 0o700)
        except FileExistsError:
            return
        _give_to_owner(path)


def _make_folder_for(path: str) -> None:
    """Makes the folder above a path. Not ROOT, if that has gone since this process began: it is away, or removed."""
    folder = path.rpartition("/")[0]
    if not (folder == ROOT and _HAD_ROOT):
        make_folder(folder)


def write(path: str, data: bytes, flags: int = native.O_TRUNC) -> None:
    """Writes a private file in one call. On NFS a full quota shows only when the file is closed."""
    flags |= native.O_WRONLY | native.O_CREAT | bare_os.BINARY
    try:
        descriptor = native.open(path, flags, 0o600)
    except (FileNotFoundError, PermissionError):
        _set_aside_roots(path)
        _make_folder_for(path)
        descriptor = native.open(path, flags, 0o600)
    with open(descriptor, "wb") as file:
        _give_to_owner(path)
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
    except (FileNotFoundError, NotADirectoryError, PermissionError):  # such as root's, or an administrator's
        return []


def look_afresh(folder: str) -> "tuple[float, list[str]]":
    """The time by the folder's file server, and the names in it. The touch makes NFS list it anew."""
    native.utime(folder)
    return native.stat(folder).st_mtime, native.listdir(folder)


def new_id() -> str:
    return native.urandom(8).hex()


def digest(data: bytes) -> str:
    """A hash that is keyed with a secret of this home's, since a plain one would give away a guessable command."""
    import _blake2  # hashlib loads OpenSSL

    return _blake2.blake2b(data, key=_key(), digest_size=8).hexdigest()


def file_name(text: str) -> str:
    """`text` itself if it is safe in a file's name, else its digest."""
    safe = "-_.0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    return text if 0 < len(text) <= 80 and not text.strip(safe) else digest(text.encode("utf-8", "replace"))


def _key() -> bytes:
    """Makes the secret if there is none. One that cannot be read just now is never replaced: that raises OSError."""
    key = read(KEY)
    if len(key) == _KEY_BYTES:
        return key
    _set_aside_roots(KEY)
    try:
        write(KEY, native.urandom(_KEY_BYTES), native.O_EXCL)
    except FileExistsError:
        time.sleep(_KEY_WRITTEN_SECONDS)  # another hook may have made it just now
        if native.stat(KEY).st_size != _KEY_BYTES:
            replace(KEY, native.urandom(_KEY_BYTES))
    with open(KEY, "rb") as file:
        return file.read()


def _give_to_owner(path: str) -> None:
    """Under sudo, or as a container's root, leaves nothing in the home that its owner cannot use."""
    if sys.platform != "win32" and native.geteuid() == 0:
        try:
            owner = native.stat(USER)
            if owner.st_uid:
                native.chown(path, owner.st_uid, owner.st_gid)
        except OSError:
            return  # the file server does not know this root as one


def _set_aside_roots(path: str) -> None:
    """Renames what root has left in the way of a path under ROOT: the file, or a folder above it."""
    if sys.platform == "win32" or native.geteuid() == 0 or not path.startswith(ROOT + "/"):
        return
    _set_aside_roots(path.rpartition("/")[0])
    if bare_os.exists(path) and native.stat(path).st_uid == 0 and not native.access(path, native.R_OK | native.W_OK):
        native.rename(path, f"{path}.left-by-root-{new_id()}")
