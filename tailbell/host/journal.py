"""Writing the journal: ~/.tailbell/journal/v1/HOUR.HOST.jsonl, one event per line.

Appends from two NFS clients to one file destroy each other, so each host has segments of its own.
They are never renamed, and pruning is an unlink.
"""

from ..core.events import Event
from ..core.records import to_json
from . import home, system
from .system import bare_os

SEGMENTS = home.JOURNAL + "/v1"  # the format's version
SLICE_SECONDS = 3600
KEEP_SLICES = 8 * 24
_PRUNED_AT_ONCE = 100  # the agent waits meanwhile


def suffix(host: str) -> str:
    return f".{home.file_name(host)}.jsonl"


def append(event: Event) -> None:
    hour = int(event.time // SLICE_SECONDS)
    path = f"{SEGMENTS}/{hour:07d}{suffix(event.host)}"
    is_new = not system.exists(path)
    # The leading newline keeps this event apart from one that a full disk tore.
    home.write(path, b"\n" + to_json(event).encode() + b"\n", bare_os.O_APPEND)
    bare_os.utime(home.JOURNAL)  # all that an idle reader looks at
    if is_new:
        oldest_kept = f"{hour - KEEP_SLICES:07d}"
        for name in sorted(name for name in bare_os.listdir(SEGMENTS) if name < oldest_kept)[:_PRUNED_AT_ONCE]:
            system.remove(f"{SEGMENTS}/{name}")
