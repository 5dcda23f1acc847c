"""The lines between a follower and a listener: one JSON object each, described in docs/architecture.md.

A snapshot travels as its difference from the one before. The receiving end trusts none of it.
"""

from .errors import TailbellError
from .events import INFO, KINDS
from .notices import Activity, Notice, Snapshot
from .records import Record, from_json, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

PROTOCOL = 1
PING_SECONDS = 5.0
LEASE_SECONDS = 30.0  # either end gives up after this much silence
MAX_LINE_BYTES = 64 * 1024
MAX_ITEMS = 10_000


class Hello(Record):
    protocol: int = 0
    version: str = ""
    home: str = ""  # equal on all nodes that share a home directory
    host: str = ""


def line(**message: object) -> bytes:
    return to_json(message).encode() + b"\n"


def changes(before: Snapshot, after: Snapshot) -> bytes:
    lines = [
        *_differences("notice", before.notices, after.notices),
        *_differences("activity", before.activities, after.activities),
        line(now=after.now, after_gap=after.after_gap),
    ]
    return b"".join(lines)


def _differences(name: str, before: "Mapping[str, Record]", after: "Mapping[str, Record]") -> "Iterator[bytes]":
    yield from (line(key=key, **{name: None}) for key in before if key not in after)
    yield from (line(key=key, **{name: value}) for key, value in after.items() if before.get(key) != value)


class Lines:
    """Cuts a stream of bytes into JSON objects. Other lines, such as a login script's, are skipped."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> "list[dict[str, Any]]":
        *whole, self._rest = pieces = (self._rest + data).split(b"\n")
        if max(map(len, pieces)) > MAX_LINE_BYTES:
            raise TailbellError(f"it sent a line of over {MAX_LINE_BYTES >> 10} KB")
        return [message for message in map(from_json, whole) if message]


class Mirror:
    """Puts snapshots together again."""

    def __init__(self) -> None:
        self._notices: "dict[str, Notice]" = {}
        self._activities: "dict[str, Activity]" = {}

    def feed(self, message: "dict[str, Any]") -> "Snapshot | None":
        key, notice, activity = message.get("key"), message.get("notice"), message.get("activity")
        if isinstance(key, str):
            key = key.encode("ascii", "backslashreplace").decode()
            if isinstance(notice, dict):
                known = notice.get("kind") in KINDS  # a later version may have more
                self._notices[key] = Notice.read(notice).but(id=key, kind=notice["kind"] if known else INFO)
            elif isinstance(activity, dict):
                self._activities[key] = Activity.read(activity)
            elif "notice" in message:
                self._notices.pop(key, None)
            elif "activity" in message:
                self._activities.pop(key, None)
            if len(self._notices) + len(self._activities) > MAX_ITEMS:
                raise TailbellError(f"it sent over {MAX_ITEMS} notices and sessions")
        elif "now" in message:
            end = _End.read(message)
            return Snapshot(dict(self._notices), dict(self._activities), end.now, end.after_gap)
        return None


class _End(Record):
    now: float = 0.0
    after_gap: bool = False
