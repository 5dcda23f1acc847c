"""The little that the hook needs of the operating system.

Importing `os` would add a quarter to the hook's cost, so every module on the hook's path uses
`native`, the built-in module that `os` wraps. It has no `path`, and its `environ` holds bytes.
"""

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    import os as native
elif sys.platform == "win32":
    import nt as native
else:
    import posix as native

__all__ = ["native"]

BINARY: int = getattr(native, "O_BINARY", 0)


def environment() -> "dict[str, str]":
    """The variables that this process started with."""
    if sys.platform == "win32":
        return {name.upper(): value for name, value in native.environ.items()}
    raw: "dict[bytes, bytes]" = vars(native)["environ"]
    codec = (sys.getfilesystemencoding(), "surrogateescape")
    return {name.decode(*codec): value.decode(*codec) for name, value in raw.items()}


def as_utf8(text: str) -> str:
    """A path or an argument as proper text. Python 3.6 in the C locale reads its non-ASCII bytes as escapes."""
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    except UnicodeEncodeError:
        return text


def as_path(text: str) -> str:
    """A path or an argument that came as text, in the form that this Python can hand to the system."""
    codec = sys.getfilesystemencoding()
    try:
        text.encode(codec, "surrogateescape")
    except UnicodeEncodeError:  # Python 3.6 in the C locale knows only ASCII
        return text.encode("utf-8", "replace").decode(codec, "surrogateescape")
    return text


def hostname() -> str:
    if sys.platform == "win32":
        return environment().get("COMPUTERNAME", "windows").lower()
    # A Mac's name changes with its network, which would split each session in two. `install` keeps one.
    kept = read(environment().get("HOME", "") + "/.tailbell/node") if sys.platform == "darwin" else b""
    name = kept.decode("utf-8", "replace").strip() or native.uname().nodename
    return name if name.replace(".", "").isdigit() else name.partition(".")[0]


def read(path: str) -> bytes:
    """A small file's content; nothing if it cannot be read."""
    try:
        with open(as_path(path), "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def await_turn_to_append(descriptor: int) -> None:
    """Windows appends by seeking and then writing, so two hooks would overwrite each other. Closing ends the turn."""
    if sys.platform == "win32":
        import msvcrt

        native.lseek(descriptor, 1 << 30, 0)  # past any data, since a lock also bars readers
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline:
            try:
                return msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            except OSError:
                time.sleep(0.001)
    return None


def exists(path: "str | bytes") -> bool:
    return native.access(path, native.F_OK)


def is_missing(path: str) -> bool:
    """Whether there is certainly no such file. A stale handle or a failed disk says nothing of that."""
    try:
        native.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def revalidate(folder: str, drop_cache: bool = False) -> float:
    """Makes an NFS client ask its server about a folder. Returns when that last changed."""
    if sys.platform == "win32":
        return native.stat(folder).st_mtime
    descriptor = native.open(folder, native.O_RDONLY)
    try:
        if drop_cache and sys.platform == "linux":
            native.posix_fadvise(descriptor, 0, 0, native.POSIX_FADV_DONTNEED)
        return native.fstat(descriptor).st_mtime
    finally:
        native.close(descriptor)


def remove(path: str) -> None:
    try:
        native.unlink(path)
    except OSError:
        return  # someone else was quicker


def is_alive(pid: int) -> bool:
    if sys.platform == "win32":
        import _winapi

        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except (OSError, OverflowError):
            return False
        running = _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_TIMEOUT
        _winapi.CloseHandle(process)
        return running
    try:
        native.kill(pid, 0)
    except (OSError, OverflowError):
        return False
    is_zombie = process_fields(pid)[:1] == [b"Z"]
    return not is_zombie


def process_fields(pid: "int | str") -> "list[bytes]":
    """What Linux's /proc/PID/stat says of a process, from its state on. Nothing elsewhere, or if it is gone."""
    return read(f"/proc/{pid}/stat").rpartition(b") ")[2].split()
