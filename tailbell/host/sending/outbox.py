"""Where finishes, errors and messages wait for a summary, or for quiet to end. Couriers on all nodes share it.

Each destination has a folder, with a file for each notice that waits and a numbered ledger of what
was sent. Whoever creates the next ledger has the turn to send, so no lock is needed, and a courier
that is killed holds up nobody. A notice leaves only at its final outcome, and is in its sender's claim
until then. All times are the file server's.
"""

import contextlib
import os

from ... import channels
from ...common import bare_os, home
from ...core import delivery, events
from ...core.delivery import Candidate, Person
from ...core.events import Event
from ...core.notices import Notice
from ...core.records import Record, from_json, to_json
from ...core.settings import Settings
from ...core.tracker import KEEP_SECONDS
from .. import identity
from ..recording import markers
from . import claims, receipts
from .claims import Claim

BOXES = home.OUTBOX + "/v1"  # the format's version
_WAITING, _LEDGER, _PROMPT = ".waiting", ".ledger", ".prompt"
MOST_WAITING = 5000  # a runaway script must not fill the quota during a mute
_LEDGERS_KEPT = 20  # so that a courier that was slow does not take a number for a second time
_LEDGER_WRITTEN_SECONDS = 3.0
_COLLECTING_SECONDS = 4.0  # for whoever won a summary's turn, to take its notices out
_FOLLOW_UP_SECONDS = 60.0  # a further summary this soon makes no sound


class _Send(Record):
    time: float = 0.0
    count: int = 0  # how many it adds to a burst


class _Ledger(Record):
    sends: "list[_Send]" = []
    summary_at: float = 0.0

    _item_types = {"sends": _Send}


class _Waiting(Candidate):
    """A notice in the box. Its file's name says all that the policy asks, so that a look reads no file."""

    def __init__(self, name: str) -> None:
        came_at, kind, silent, notice_id = name[: -len(_WAITING)].split("~")
        super().__init__(Notice.read({"id": notice_id, "kind": kind, "silent": bool(silent)}), float(came_at))
        self.name, self.is_cleared = name, True


class Turn:
    """The right to send one message: a notice as it is, or a summary of several."""

    def __init__(self, notices: "list[Notice]", claim: "Claim | None" = None, is_follow_up: bool = False) -> None:
        self.notices = notices
        self.claim = claim  # none for what is not in the outbox
        self.is_follow_up = is_follow_up


class Outbox:
    """One destination's folder. Its methods raise OSError where the home cannot be written."""

    def __init__(self, channel: str, settings: Settings, event: Event) -> None:
        self._channel, self._policy = channel, channels.policy_for(channel, settings)
        name = f"{channel}-{home.digest(channels.destination(channel, settings, event))}"
        self._folder, self._keeper = f"{BOXES}/{name}", markers.keeper(name, identity.machine())
        self._request_seconds = settings.http_timeout
        self.is_rationed = False  # as of the latest look: its next turn may be many minutes away

    def deposit(self, notice: Notice) -> str:
        """Leaves a notice to wait, and returns its file. Returns nothing if the box is full."""
        now, names = self._look()
        if len(names) >= MOST_WAITING + _LEDGERS_KEPT:
            return ""
        return self._store(notice, self._folder, now)

    def has_waiting(self) -> bool:
        """Whether any notice has yet to come to its final outcome, also one that is being sent."""
        return any(name.endswith(_WAITING) or claims.is_claim(name) for name in home.names_in(self._folder))

    def recover(self) -> None:
        """Puts back what couriers were sending when they were killed, unless it may have arrived."""
        now, names = self._look()
        for name in names:
            if claims.is_claim(name) and claims.is_abandoned(name, now):
                with contextlib.suppress(FileNotFoundError):  # another was quicker
                    self._recover(name, now)

    def take_turn(self, person: Person, own: "Notice | None" = None, is_deposited: bool = False) -> "Turn | None":
        """Returns what the caller is to send now, with a claim to it.

        With `own`, that is this notice alone or a summary. Without, it may be anyone's notice.
        """
        now, names = self._look()
        waiting = self._without_dropped(_parse(names), person, now)
        own_entry = _Waiting(_name(own, now)) if own and not is_deposited else None
        number, ledger = self._read_ledger(names, now)
        if ledger is None or abs(now - ledger.summary_at) < _COLLECTING_SECONDS:
            return None
        sent_at = [send.time for send in ledger.sends]
        recent = sum(send.count for send in ledger.sends if abs(now - send.time) < delivery.BURST_SECONDS)
        self.is_rationed = self._policy.pause_between_pushes(sent_at, now) > delivery.BURST_SECONDS
        ready = [each for each in filter(None, [*waiting, own_entry]) if not self._policy.hold(each, person, now)]
        singly, together, _ = self._policy.plan(ready, recent, False, now, sent_at)

        chosen = [each for each in singly if not own or each.notice.id == home.file_name(own.id)][:1]
        if not chosen and own_entry not in together and delivery.has_settled(together, now):
            chosen = together
        if not (chosen and self._commit(number, ledger, now, len(chosen))):
            return None
        claim = Claim(self._folder, self._request_seconds)
        claim.open(now)
        if own and chosen == [own_entry]:
            with contextlib.suppress(OSError):  # a full home
                self._store(own, claim.folder, now)
            return Turn([own], claim)
        notices = list(filter(None, (self._take_out(each, claim) for each in chosen)))
        if not notices:
            claim.close()
            return None
        return Turn(notices, claim, abs(now - ledger.summary_at) < _FOLLOW_UP_SECONDS)

    def count_prompt(self) -> None:
        """Enters a prompt's push in the ledger, since it too uses up the service's allowance."""
        now, names = self._look()
        number, ledger = self._read_ledger(names, now)
        if ledger:
            self._commit(number, ledger, now, 0)

    def keep_room_for_prompt(self, seconds: float) -> str:
        """Has other messages wait for that long, or until the file that it returns is removed."""
        path = f"{self._folder}/{self._look()[0] + seconds:.0f}~{home.new_id()}{_PROMPT}"
        home.write(path, b"")
        return path

    def is_room_kept(self) -> bool:
        """Whether a prompt waits for the service's rate limit."""
        now, names = self._look()
        for name in (name for name in names if name.endswith(_PROMPT)):
            until = name.partition("~")[0]
            if until.isdecimal() and now < int(until):
                return True
            bare_os.remove(f"{self._folder}/{name}")  # its courier was killed
        return False

    def has_keeper(self) -> bool:
        """Whether a process on this node sees the box out. Each node has its own, so a pid tells."""
        pid = bare_os.read(self._keeper)
        return pid.isdigit() and bare_os.is_alive(int(pid))

    def become_keeper(self) -> bool:
        if self.has_keeper():
            return False
        home.replace(self._keeper, b"%d" % os.getpid())
        return True

    def is_keeper(self) -> bool:
        """Whether this process keeps the outbox. Of several that began to at once, only the last goes on."""
        return bare_os.read(self._keeper) == b"%d" % os.getpid()

    def resign(self) -> None:
        if self.is_keeper():
            bare_os.remove(self._keeper)

    def _look(self) -> "tuple[float, list[str]]":
        if home.is_removed(home.JOURNAL):
            raise FileNotFoundError("tailbell was removed")
        home.make_folder(self._folder)
        return home.look_afresh(self._folder)

    def _store(self, notice: Notice, folder: str, now: float) -> str:
        path = f"{folder}/{_name(notice, now)}"
        home.replace(path, to_json(channels.as_sent(self._channel, notice)).encode())
        return path

    def _recover(self, name: str, now: float) -> None:
        claim = Claim(self._folder, self._request_seconds)
        claim.take_over(name, now)
        left = _parse(os.listdir(claim.folder))
        ids = [each.notice.id for each in left]
        if claims.is_written(name):
            receipts.record(ids, self._channel, delivery.UNCONFIRMED, "its courier was killed before the reply came")
        else:
            receipts.record(ids, self._channel, delivery.HELD, "its courier was killed")  # so a relay leaves it
            for each in left:
                os.rename(f"{claim.folder}/{each.name}", f"{self._folder}/{each.name}")
        claim.close()

    def _without_dropped(self, waiting: "list[_Waiting]", person: Person, now: float) -> "list[_Waiting]":
        kept = []
        for each in waiting:
            verdict = self._policy.judge(each, person, now)
            if not verdict or verdict.outcome == delivery.HELD:
                kept.append(each)
                continue
            notice = self._take_out(each)
            receipts.record([notice.id] if notice else [], self._channel, verdict.outcome, verdict.reason)
        return kept

    def _take_out(self, waiting: _Waiting, into: "Claim | None" = None) -> "Notice | None":
        """Moves a notice into a claim, or else removes it. Returns it, unless another was quicker."""
        path = f"{self._folder}/{waiting.name}"
        fields = from_json(bare_os.read(path))
        with contextlib.suppress(OSError):
            if into:
                os.rename(path, f"{into.folder}/{waiting.name}")
            else:
                os.unlink(path)
            return Notice.read(fields) if fields else waiting.notice
        return None

    def _read_ledger(self, names: "list[str]", now: float) -> "tuple[int, _Ledger | None]":
        """The latest ledger and its number. None while it is being written."""
        stems = (name[: -len(_LEDGER)] for name in names if name.endswith(_LEDGER))
        number = max(map(int, filter(str.isdecimal, stems)), default=0)
        path = self._ledger(number)
        fields = from_json(bare_os.read(path))
        if number and fields is None and abs(now - os.stat(path).st_mtime) < _LEDGER_WRITTEN_SECONDS:
            return number, None
        return number, _Ledger.read(fields or {})

    def _commit(self, number: int, ledger: _Ledger, now: float, count: int) -> bool:
        """Writes the next ledger, unless another courier has."""
        sends = [*ledger.sends, _Send(time=round(now, 2), count=count)][-delivery.SENDS_REMEMBERED :]
        following = _Ledger(sends=sends, summary_at=now if count > 1 else ledger.summary_at)
        try:
            home.write(self._ledger(number + 1), to_json(following).encode(), os.O_EXCL)
        except FileExistsError:
            return False
        bare_os.remove(self._ledger(number + 1 - _LEDGERS_KEPT))
        if number == 0:
            _sweep(now)
        return True

    def _ledger(self, number: int) -> str:
        return f"{self._folder}/{number}{_LEDGER}"


def _name(notice: Notice, now: float) -> str:
    return f"{now:.2f}~{notice.kind}~{'silent' * notice.silent}~{home.file_name(notice.id)}{_WAITING}"


def _parse(names: "list[str]") -> "list[_Waiting]":
    waiting = []
    for name in sorted(name for name in names if name.endswith(_WAITING)):
        with contextlib.suppress(ValueError):
            waiting.append(_Waiting(name))
    return [each for each in waiting if each.notice.kind in events.KINDS]


def _sweep(now: float) -> None:
    """Removes the boxes of destinations that have not been used for long. Each new box calls for it."""
    import shutil

    for folder in (f"{BOXES}/{name}" for name in home.names_in(BOXES)):
        with contextlib.suppress(OSError):
            if now - os.stat(folder).st_mtime > KEEP_SECONDS:
                shutil.rmtree(folder)
