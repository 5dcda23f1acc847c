"""The messages between a follower and a listener: one JSON object per line, described in docs/architecture.md.

A snapshot travels as its difference from the one before. The receiving end trusts none of it, and skips what it
does not know. So a new message needs no new protocol: each end lists in its hello what it can do.
"""

from .. import __version__
from .errors import TailbellError
from .events import INFO, KINDS
from .notices import Activity, DeskState, Notice, Snapshot
from .offers import Answer, Offer
from .records import Record, from_json, to_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any, Final, Literal, Self

    Outcome = Literal["done", "refused", "unconfirmed"]

PROTOCOL = 1
PING_SECONDS = 10.0
LEASE_SECONDS = 30.0  # either end gives up after this much silence
MAX_LINE_BYTES = 64 * 1024
MAX_ITEMS = 10_000
_MAX_OFFERS_BYTES = 64 << 20  # all of one link's together
_PIECE_CHARACTERS = 16_000  # of ASCII, which a second round of JSON at most doubles

DONE: "Final" = "done"
REFUSED: "Final" = "refused"  # certainly not carried out
UNCONFIRMED: "Final" = "unconfirmed"  # it may have been carried out, or not


class Hello(Record):
    """Each end's first message. A listener of 0.1.0 sends none."""

    protocol: int = 0
    version: str = ""
    can: str = ""  # the names of the requests that it knows, with spaces between
    home: str = ""  # a follower's: equal on all nodes that share a home directory, and on their clones
    host: str = ""
    mark: str = ""  # a follower's: the one that it has just left in its home,
    marks: str = ""  # and all that it finds there, with spaces between

    @property
    def sends_receipts(self) -> bool:
        """Whether this follower says what became of each push. 0.1.0, which alone lists no requests, does not."""
        return bool(self.can)

    def knows(self, request: "type[Request]") -> bool:
        return _NAMES[request] in self.can.split()


class Absent(Record):
    """Comes in place of a hello from a host that has no tailbell."""

    absent: bool = False


class Pong(Record):
    """The follower's answer to a `DeskState`, by which the listener knows that it lives."""

    pong: bool = False


class Change(Record):
    """One difference from the last snapshot. It has a `notice` or an `activity`, which is None if that is gone."""

    key: str = ""
    notice: "Notice | None" = None
    activity: "Activity | None" = None


class OfferPiece(Record):
    """Part of an offer's JSON, which may be longer than a line. One without text says that the offer is gone."""

    id: str = ""
    text: str = ""
    is_last: bool = False


class SnapshotEnd(Record):
    now: float = 0.0
    after_gap: bool = False


class Request(Record):
    """Something that a listener asks of a follower, which sends one `Reply`."""

    id: int = 0  # given by the link


class GoTo(Request):
    """Brings a session's tmux pane to the front, and marks its finish as seen.

    The reply's result has the follower's `node`, `detached` if no terminal shows the pane, and `gone` if it has none.
    """

    notice: str = ""  # a key of the snapshot's notices,
    activity: str = ""  # or of its activities


class FindMark(Request):
    """Looks for another follower's mark. The reply's result has it as `mark` if it is in this one's home."""

    mark: str = ""


class MarkSeen(Request):
    """Records that the person has seen a session's finish or error."""

    activity: str = ""
    finish: str = ""  # that activity's `unseen`


class PassOn(Request):
    """Passes the person's answer on to its waiting hook. "Done" means that the hook has given it to the agent."""

    answer: Answer = Answer()

    @classmethod
    def read(cls, raw: "dict[str, Any]") -> "Self":
        given = raw.get("answer")
        return super().read(raw).but(answer=Answer.read(given if isinstance(given, dict) else {}))


class Reply(Record):
    id: int = 0  # the request's
    outcome: "Outcome" = UNCONFIRMED
    reason: str = ""  # for the person, unless it is done
    result: "dict[str, str]" = {}


class ReturnTo(Record):
    """What 0.1.0 has in place of `GoTo`. It gets no reply."""

    return_to: str = ""  # a notice's id


# To add a request: declare it, name it here, and carry it out in `Follower.carry_out`.
_REQUESTS: "dict[str, type[Record]]" = {"go": GoTo, "seen": MarkSeen, "find_mark": FindMark, "answer": PassOn}
# These travel as {NAME: {FIELDS}}.
_NAMED: "dict[str, type[Record]]" = {
    "hello": Hello,
    "desk": DeskState,
    "offer": OfferPiece,
    "reply": Reply,
    **_REQUESTS,
}
_NAMES = {type_: name for name, type_ in _NAMED.items()}
# These travel as their fields alone, and are known by one of them.
_BARE: "dict[str, type[Record]]" = {"now": SnapshotEnd, "pong": Pong, "return_to": ReturnTo, "absent": Absent}


def hello() -> Hello:
    return Hello(protocol=PROTOCOL, version=__version__, can=" ".join(_REQUESTS))


def done(**result: str) -> Reply:
    return Reply(outcome=DONE, result=result)


def refused(reason: str) -> Reply:
    return Reply(outcome=REFUSED, reason=reason)


def unconfirmed(reason: str) -> Reply:
    return Reply(outcome=UNCONFIRMED, reason=reason)


def line(message: Record) -> bytes:
    name = _NAMES.get(type(message))
    return to_json({name: message} if name else message).encode() + b"\n"


def changes(before: Snapshot, after: Snapshot) -> bytes:
    """The lines that turn one snapshot into the next."""
    messages = [
        *(Change(key=key, notice=new) for key, new in _differences(before.notices, after.notices)),
        *(Change(key=key, activity=new) for key, new in _differences(before.activities, after.activities)),
        *(piece for key, new in _differences(before.offers, after.offers) for piece in _pieces(key, new)),
        SnapshotEnd(now=after.now, after_gap=after.after_gap),
    ]
    return b"".join(map(line, messages))


def _pieces(offer_id: str, offer: "Offer | None") -> "Iterator[OfferPiece]":
    text = to_json(offer) if offer else ""
    for start in range(0, len(text) or 1, _PIECE_CHARACTERS):
        end = start + _PIECE_CHARACTERS
        yield OfferPiece(id=offer_id, text=text[start:end], is_last=end >= len(text))


def _differences(before: "Mapping[str, Any]", after: "Mapping[str, Any]") -> "Iterator[tuple[str, Any]]":
    yield from ((key, None) for key in before if key not in after)
    yield from ((key, value) for key, value in after.items() if before.get(key) != value)


class Decoder:
    """Cuts a stream of bytes into messages. Other lines, such as a login script's, are skipped."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, data: bytes) -> "list[Record]":
        *whole, self._rest = pieces = (self._rest + data).split(b"\n")
        if max(map(len, pieces)) > MAX_LINE_BYTES:
            raise TailbellError(f"it sent a line of over {MAX_LINE_BYTES >> 10} KB")
        messages = (_read(raw) for raw in map(from_json, whole) if raw)
        return [message for message in messages if message]


def _read(raw: "dict[str, Any]") -> "Record | None":
    if isinstance(raw.get("key"), str):
        return _read_change(raw)
    for name, value in raw.items():
        if name in _NAMED and isinstance(value, dict):
            return _NAMED[name].read(value)
        if name in _BARE:
            return _BARE[name].read(raw)
    return None


def _read_change(raw: "dict[str, Any]") -> "Change | None":
    key = raw["key"].encode("ascii", "backslashreplace").decode()
    notice, activity = raw.get("notice"), raw.get("activity")
    if isinstance(notice, dict):
        kind = notice["kind"] if notice.get("kind") in KINDS else INFO  # a later version may have more
        return Change(key=key, notice=Notice.read(notice).but(id=key, kind=kind))
    if isinstance(activity, dict):
        return Change(key=key, activity=Activity.read(activity))
    if "notice" in raw:
        return Change(key=key, notice=None)
    return Change(key=key, activity=None) if "activity" in raw else None


class Mirror:
    """Puts snapshots together again."""

    def __init__(self) -> None:
        self._notices: "dict[str, Notice]" = {}
        self._activities: "dict[str, Activity]" = {}
        self._offers: "dict[str, tuple[Offer, int]]" = {}  # each with its size as it came
        self._unfinished = bytearray()  # an offer's pieces come one after another

    def apply(self, change: Change) -> None:
        if change.notice:
            self._notices[change.key] = change.notice
        elif change.activity:
            self._activities[change.key] = change.activity
        elif "notice" in vars(change):
            self._notices.pop(change.key, None)
        else:
            self._activities.pop(change.key, None)
        if len(self._notices) + len(self._activities) > MAX_ITEMS:
            raise TailbellError(f"it sent over {MAX_ITEMS} notices and sessions")

    def add(self, piece: OfferPiece) -> None:
        self._unfinished += piece.text.encode("ascii", "replace")
        held = len(self._unfinished) + sum(size for _, size in self._offers.values())
        if held > _MAX_OFFERS_BYTES or len(self._offers) > MAX_ITEMS:
            raise TailbellError(f"it sent over {_MAX_OFFERS_BYTES >> 20} MB of requests, or over {MAX_ITEMS}")
        if piece.is_last:
            offer = Offer.read(from_json(self._unfinished) or {})
            self._offers.pop(piece.id, None)
            if offer.id and offer.id == piece.id:
                self._offers[offer.id] = offer, len(self._unfinished)
            self._unfinished = bytearray()

    def snapshot(self, end: SnapshotEnd) -> Snapshot:
        snapshot = Snapshot(dict(self._notices), dict(self._activities), end.now, end.after_gap)
        snapshot.offers = {key: offer for key, (offer, _) in self._offers.items()}
        return snapshot
