"""Writing the journal: ~/.tailbell/journal/v1/HOUR.HOST.jsonl, one event per line.

Appends from two NFS clients to one file destroy each other, so each host has segments of its own.
They are never renamed, and pruning is an unlink.
"""

from ...common import bare_os, home
from ...common.bare_os import native
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.records import to_json

SEGMENTS = home.JOURNAL + "/v1"  # the format's version
EXTENSION = ".jsonl"
SLICE_SECONDS = 3600
KEEP_SLICES = 8 * 24
MAX_SEGMENT_BYTES = 32 << 20  # some 80,000 events: a runaway script must not fill the quota
_PRUNED_AT_ONCE = 100  # the agent waits meanwhile


def suffix(host: str) -> str:
    """How the name of every segment with that host's events ends."""
    return f".{home.file_name(host)}{EXTENSION}"


def append(event: Event) -> None:
    # A job's end may be written on another node than its start. That is HOUR~WRITER.HOST.jsonl, and is read later.
    writer = bare_os.hostname()
    proxy = "" if writer == event.host else "~" + home.file_name(writer)
    path, following = (
        f"{SEGMENTS}/{_slice(event.time + ahead)}{proxy}{suffix(event.host)}" for ahead in (0, SLICE_SECONDS)
    )
    if _was_just_written(following):  # the clock was put back, and readers take the order of events from these names
        path = following
    fields = {name: value for name, value in vars(event).items() if value != getattr(Event, name, None)}
    is_new = not bare_os.exists(path)
    if not is_new and native.stat(path).st_size > MAX_SEGMENT_BYTES:
        raise TailbellError(f"this node is over the limit of {MAX_SEGMENT_BYTES >> 20} MB of events an hour")
    try:
        # The leading newline keeps this event apart from one that a full disk tore.
        _write(path, b"\n" + to_json(fields).encode() + b"\n")
    finally:
        if is_new:  # after a failure too, since it may make room under a full quota
            _prune(event.time)


def _was_just_written(path: str) -> bool:
    """By the file server's clock. Readers have left one that is older."""
    try:
        return native.stat(path).st_mtime > native.stat(home.JOURNAL).st_mtime - SLICE_SECONDS
    except OSError:
        return False


def _write(path: str, record: bytes) -> None:
    try:
        home.write(path, record, native.O_APPEND)
    except OSError:
        # Once a full disk has room again, NFS reports the old error to one more writer, whose write did succeed.
        if record not in bare_os.read(path):
            raise
    native.utime(home.JOURNAL)  # all that an idle reader looks at


def _slice(time: float) -> str:
    return f"{int(time // SLICE_SECONDS):07d}"


def _prune(now: float) -> None:
    try:
        # By the file server's clock too, or one node that is a month ahead would delete everything.
        oldest_kept = _slice(min(now, native.stat(home.JOURNAL).st_mtime) - KEEP_SLICES * SLICE_SECONDS)
        names = native.listdir(SEGMENTS)
    except OSError:
        return  # the next new segment tries again
    old = sorted(name for name in names if name < oldest_kept and name.endswith(EXTENSION))
    for name in old[:_PRUNED_AT_ONCE]:
        bare_os.remove(f"{SEGMENTS}/{name}")
