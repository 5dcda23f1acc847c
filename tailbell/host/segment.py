"""Reading one file of the journal as it grows, and after it was cut short or made anew."""

import os
from array import array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

MAX_LINE_BYTES = 64 * 1024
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
        self._repeats: "set[int] | None" = None

    def read(self, path: str) -> "Iterator[bytes]":
        """`stat` can be a minute stale on NFS, but opening asks the server. So this reads, and trusts no size."""
        with open(path, "rb") as file:
            file.seek(self._offset - len(self._tail))
            if file.read(len(self._tail)) != self._tail:
                self._offset, self._tail, self._repeats = file.seek(0), b"", set(self._given)
            for line in self._lines(file):
                if len(line) > 1 and self._needle in line and hash(line) not in (self._repeats or ()):
                    self._given.append(hash(line))
                    yield line
            self.modified = os.fstat(file.fileno()).st_mtime

    def _lines(self, file: "BinaryIO") -> "Iterator[bytes]":
        """An unfinished line is left for the next time, unless it is too long already."""
        while True:
            piece = file.readline(MAX_LINE_BYTES)
            is_finished = piece.endswith(b"\n")
            if not is_finished and len(piece) < MAX_LINE_BYTES:
                return
            starts_line = self._tail[-1:] in (b"", b"\n")
            self._offset += len(piece)
            self._tail = (self._tail + piece[-_TAIL_BYTES:])[-_TAIL_BYTES:]
            if starts_line and is_finished:
                yield piece
