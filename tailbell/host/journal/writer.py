"""Appends events to the journal, one per line, in the segments that `names` describes."""

from ...common import bare_os, home
from ...common.bare_os import native
from ...core import events
from ...core.errors import TailbellError
from ...core.events import Event
from ...core.records import to_json
from . import clocks, names
from .names import EXTENSION, SLICE_SECONDS

SEGMENTS = home.JOURNAL + "/v1"  # the format's version
SUMMARY = home.JOURNAL + "/summary-v1"
KEEP_SLICES = 8 * 24
MAX_SEGMENT_BYTES = 32 << 20  # some 80,000 events: a runaway script must not fill the quota
_SUMMARY_SECONDS = 24 * 3600  # it holds events of up to a week before, and none may be kept for over eight days
_PRUNED_AT_ONCE = 100  # the agent waits meanwhile


def append(event: Event) -> None:
    home.make_folder(home.JOURNAL)
    folder = native.stat(home.JOURNAL)
    if event.type in (events.STARTED, events.ENDED):
        event.journal_time = folder.st_mtime
    path = f"{SEGMENTS}/{names.segment(event, folder.st_dev, lambda: home.names_in(SEGMENTS))}"
    fields = {name: value for name, value in vars(event).items() if value != getattr(Event, name, None)}
    is_new = not bare_os.exists(path)
    if not is_new and native.stat(path).st_size > MAX_SEGMENT_BYTES:
        raise TailbellError(f"this node is over the limit of {MAX_SEGMENT_BYTES >> 20} MB of events an hour")
    try:
        # The leading newline keeps this event apart from one that a full disk tore.
        _write(path, b"\n" + to_json(fields).encode() + b"\n")
        if is_new:
            _note_clock()
    finally:
        if is_new:  # after a failure too, since it may make room under a full quota
            _prune(event.time)


def _was_written_since(path: str, time: float) -> bool:
    try:
        return native.stat(path).st_mtime > time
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


def _note_clock() -> None:
    try:
        clocks.note_own_lead()
    except OSError:
        return  # the event is recorded, and the next new segment tries again


def _prune(now: float) -> None:
    try:
        # By the file server's clock too, or one node that is a month ahead would delete everything.
        oldest_kept = names.hour(min(now, native.stat(home.JOURNAL).st_mtime) - KEEP_SLICES * SLICE_SECONDS)
        found = native.listdir(SEGMENTS)
        if not _was_written_since(SUMMARY, now - _SUMMARY_SECONDS):
            bare_os.remove(SUMMARY)
    except OSError:
        return  # the next new segment tries again
    old = sorted(name for name in found if name < oldest_kept and name.endswith(EXTENSION))
    for name in old[:_PRUNED_AT_ONCE]:
        bare_os.remove(f"{SEGMENTS}/{name}")
