"""Reading the journal as it grows, through NFS's caches, at a cost that does not grow with it.

`stat` can be a minute stale on NFS, but opening a file or folder asks the server. So this opens
what it looks at, and reads where others would trust a size.
"""

import os
import sys
import time

from ..core.events import Event
from ..core.records import from_json
from . import home, journal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

MAX_LINE_BYTES = 64 * 1024
_SECOND_LOOK_SECONDS = 1.1  # some servers' timestamps count whole seconds
_SPOT_CHECK_SECONDS = 5.0
_SPOT_CHECKS = 3


class _Segment:
    def __init__(self) -> None:
        self.offset = 0
        self.modified = float("inf")  # by the file server's clock


class Reader:
    """Yields each event once. With `like`, only those of that event's session and host."""

    def __init__(self, like: "Event | None" = None) -> None:
        self._suffix = journal.suffix(like.host) if like else ".jsonl"
        # A cheap sieve before parsing, where the id is written as it reads.
        self._needle = like.session.encode() if like and home.file_name(like.session) == like.session else b""
        self._like = like
        self._segments: "dict[str, _Segment]" = {}
        self._stamp: "tuple[int, float] | None" = None
        self._second_look: "float | None" = None
        self._next_spot_check = time.monotonic() + _SPOT_CHECK_SECONDS
        self._unchecked: "list[str]" = []
        self._grown: "list[str]" = []

    def poll(self, woken: bool = False) -> "Iterator[Event]":
        """What is new. `woken` says that there is reason to look, whatever the folder says."""
        now, stamp = time.monotonic(), _stamp()
        names: "Iterable[str]" = ()
        if stamp and (woken or stamp != self._stamp):
            self._second_look = now + _SECOND_LOOK_SECONDS
            names = self._live_segments(stamp[1], drop_cache=False)
        elif stamp and self._second_look is not None and now >= self._second_look:
            self._second_look = None
            names = self._live_segments(stamp[1], drop_cache=True)
        elif now >= self._next_spot_check:
            self._next_spot_check = now + _SPOT_CHECK_SECONDS
            names = self._spot_check()
        if stamp and self._stamp and stamp[0] != self._stamp[0]:
            self._segments = {name: _Segment() for name in self._segments}  # deleted and made anew
        self._stamp = stamp
        for name in names:
            yield from self._read(name)

    def _live_segments(self, touched: float, drop_cache: bool) -> "list[str]":
        try:
            if drop_cache and sys.platform == "linux":
                with _Folder(journal.SEGMENTS) as folder:
                    os.posix_fadvise(folder, 0, 0, os.POSIX_FADV_DONTNEED)
            names = sorted(name for name in os.listdir(journal.SEGMENTS) if name.endswith(self._suffix))
        except OSError:
            return []
        self._segments = {name: self._segments.get(name) or _Segment() for name in names}
        # Whatever its clock says, a writer leaves a segment within one slice. Both times are the server's.
        left_before = touched - 1.1 * journal.SLICE_SECONDS
        return [name for name in names if self._segments[name].modified > left_before]

    def _spot_check(self) -> "list[str]":
        """For a writer that was killed before it touched the folder, or whose clock was put back."""
        if not self._unchecked:
            self._unchecked = list(self._segments)
        names = {*self._grown, *self._unchecked[-_SPOT_CHECKS:]}
        del self._unchecked[-_SPOT_CHECKS:]
        return sorted(name for name in names if name in self._segments)

    def _read(self, name: str) -> "Iterator[Event]":
        segment = self._segments[name]
        try:
            with open(f"{journal.SEGMENTS}/{name}", "rb") as file:
                # Each record ends in a newline. Without one here, this is no longer the file that was read.
                if segment.offset:
                    file.seek(segment.offset - 1)
                    if file.read(1) != b"\n":
                        segment.offset = file.seek(0)
                before = consumed = segment.offset
                for line in iter(lambda: file.readline(MAX_LINE_BYTES), b""):
                    consumed += len(line)
                    if line.endswith(b"\n"):
                        segment.offset = consumed
                        event = self._parse(line) if len(line) > 1 and self._needle in line else None
                        if event:
                            yield event
                segment.modified = os.fstat(file.fileno()).st_mtime
        except OSError:  # ESTALE, or pruned just now
            self._second_look = time.monotonic() + _SECOND_LOOK_SECONDS
            return
        if segment.offset > before and name not in self._grown:
            self._grown = [name, *self._grown][:_SPOT_CHECKS]

    def _parse(self, line: bytes) -> "Event | None":
        event = Event.read(from_json(line) or {})
        wanted = self._like is None or event.session == self._like.session
        return event if wanted and event.id and event.type else None


class _Folder:
    def __init__(self, path: str) -> None:
        self._descriptor = os.open(path, os.O_RDONLY)

    def __enter__(self) -> int:
        return self._descriptor

    def __exit__(self, *_: object) -> None:
        os.close(self._descriptor)


def _stamp() -> "tuple[int, float] | None":
    """The folder that writers touch. It has one entry, and listing it is what makes FUSE mounts look again."""
    try:
        os.listdir(home.JOURNAL)
        status = os.stat(home.JOURNAL)
    except OSError:
        return None
    return status.st_ino, status.st_mtime
