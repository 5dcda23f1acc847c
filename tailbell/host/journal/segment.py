"""Reading one file of the journal as it grows, and after it was cut short or made anew."""

import os
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO, TypeAlias

    Position: TypeAlias = tuple[int, str, float]

MAX_LINE_BYTES = 64 * 1024
_BUFFER_BYTES = 4096  # by default it is the file system's block, which on NFS and Lustre is megabytes
_TAIL_BYTES = 80  # enough to hold the last event's time


class Segment:
    """Yields each whole line that contains `needle`, once."""

    __slots__ = ("_given", "_needle", "_offset", "_repeats", "_tail", "modified")

    def __init__(self, needle: bytes) -> None:
        self.modified = float("inf")  # by the file server's clock
        self._needle = needle
        self._offset = 0
        self._tail = b""  # the bytes before the offset, by which the file is known again
        self._given = array("q")  # the hash of each line
        self._repeats: "set[int]" = set()

    def read(self, path: str) -> "Iterator[list[bytes]]":
        """Yields the new lines. It trusts no size: `stat` can be a minute stale on NFS, but opening asks the server."""
        with open(path, "rb", buffering=_BUFFER_BYTES) as file:
            if self._tail:
                file.seek(self._offset - len(self._tail))
                if file.read(len(self._tail)) != self._tail:
                    self._offset, self._tail, self._repeats = file.seek(0), b"", set(self._given)
            needle, repeats = self._needle, self._repeats
            for block in self._blocks(file):
                lines = list(filter(None, block.split(b"\n")))
                if needle or repeats:
                    lines = [line for line in lines if needle in line and hash(line) not in repeats]
                self._given.extend(map(hash, lines))
                if lines:
                    yield lines
            self.modified = os.fstat(file.fileno()).st_mtime

    def position(self, is_left: bool) -> "Position":
        """How far it has been read. Unless its writer has left it, whoever resumes there has to open it."""
        return (
            (self._offset, self._tail[-1:].hex(), self.modified) if is_left else (self._offset, self._tail.hex(), 0.0)
        )

    @classmethod
    def resumed(cls, position: "Position") -> "Segment":
        segment, (offset, tail, left_at) = cls(b""), position
        segment._offset, segment._tail, segment.modified = int(offset), bytes.fromhex(tail), float(left_at or "inf")
        return segment

    def retire(self) -> None:
        """Forgets which lines it gave, once its writer has moved on. Memory would else grow with the backlog."""
        del self._given[:]
        self._repeats.clear()

    def _blocks(self, file: "BinaryIO") -> "Iterator[bytes]":
        """Whole lines. An unfinished one is left for the next time, unless it is too long already."""
        while True:
            data = file.read(MAX_LINE_BYTES)
            end = data.rfind(b"\n") + 1
            if not end and len(data) < MAX_LINE_BYTES:
                return
            start = 0 if self._tail[-1:] in (b"", b"\n") else data.find(b"\n") + 1
            consumed = data[: end or None]
            self._tail = (self._tail + consumed[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            self._offset += len(consumed)
            yield data[start:end]
            if len(data) < MAX_LINE_BYTES:
                return
            file.seek(self._offset)
