"""The private folder in the home through which a waiting hook and a follower on any node reach each other.

    offer~MACHINE~PID~BORN~ID    the hook's, for as long as it waits. It alone holds a request's text
    answer~ID~NONCE              a follower's. The hook renames it to taken~..., and once it has printed to given~...

A rename and a removal of one file cannot both succeed, on NFS too. So a follower that has taken its
answer back knows that it decided nothing. The ordinary hook sweeps here, so only built-in modules are imported.
"""

import time

from ...common import bare_os, home
from ...common.bare_os import native
from ...core.events import Event
from .. import identity

OFFER, ANSWER, TAKEN, GIVEN = "offer", "answer", "taken", "given"
HEARTBEAT_SECONDS = 10.0
_LAPSE_SECONDS = 60.0
_RELIST_SECONDS = 1.0


class Letter:
    """One file of the mailbox, by its name."""

    def __init__(self, name: str) -> None:
        self.name, self.path = name, f"{home.MAILBOX}/{name}"
        self.kind, *self._fields = name.split("~")

    @classmethod
    def for_offer(cls, offer_id: str) -> "Letter":
        """Names this process as the hook that waits."""
        pid = native.getpid()
        return cls(f"{OFFER}~{_machine()}~{pid}~{identity.birth_of(pid)}~{offer_id}")

    @classmethod
    def for_answer(cls, offer_id: str) -> "Letter":
        return cls(f"{ANSWER}~{home.file_name(offer_id)}~{home.new_id()}")

    @property
    def is_draft(self) -> bool:
        """Whether it is still being written."""
        return "." in self.name.rpartition("~")[2]

    def answers(self, offer_id: str) -> bool:
        return self.kind == ANSWER and self._fields[:1] == [offer_id] and not self.is_draft

    def as_kind(self, kind: str) -> "Letter":
        return Letter("~".join([kind, *self._fields]))

    def local_hook(self) -> "Event | None":
        """The process that posted this offer, if that was on this machine."""
        if self.kind != OFFER or len(self._fields) != 4:
            return None
        machine, pid, born, _ = self._fields
        is_local = machine == _machine() and pid.isdecimal() and born.isdecimal()
        return Event(pid=int(pid), born=int(born)) if is_local else None

    def is_orphaned(self) -> bool:
        """Whether it is an offer whose hook is certainly dead. Only the hook's own machine can tell."""
        hook = self.local_hook()
        return hook is not None and not identity.is_running(hook)


class Listing:
    """Lists the mailbox again and again, at the cost of about one request to an NFS server each time."""

    def __init__(self) -> None:
        self._relist_at = 0.0

    def letters(self) -> "list[Letter]":
        if time.monotonic() >= self._relist_at:
            self._relist_at = time.monotonic() + _RELIST_SECONDS
            try:
                # A cached listing lacks a file that was made within the same tick of the server's clock.
                bare_os.revalidate(home.MAILBOX, drop_cache=True)
            except FileNotFoundError:
                # NFS may go on denying a name that it has once missed. Only an attempt to make it asks the server.
                if bare_os.exists(home.JOURNAL):  # or tailbell was removed
                    home.make_folder(home.MAILBOX)
        return _letters()


def sweep(lapsed_too: bool = True) -> None:
    """Removes what killed hooks and followers have left, on this node at once and from others after a minute."""
    try:
        doubtful = []
        for letter in _letters():
            hook = letter.local_hook()
            if letter.is_orphaned():
                bare_os.remove(letter.path)
            elif not (hook and hook.born):
                doubtful.append(letter)
        if doubtful and lapsed_too:
            _remove_lapsed(doubtful)
    except OSError:
        return  # the next sweep tries again


def _remove_lapsed(letters: "list[Letter]") -> None:
    """Ages go by the file server's clock alone. A hook that was only suspended posts its offer again."""
    native.utime(home.MAILBOX)
    now = native.stat(home.MAILBOX).st_mtime
    for letter in letters:
        with open(letter.path, "rb", buffering=0) as file:  # opening makes NFS ask for its time
            age = now - native.fstat(file.fileno()).st_mtime
        if abs(age) > _LAPSE_SECONDS:
            bare_os.remove(letter.path)


def _letters() -> "list[Letter]":
    return list(map(Letter, sorted(home.names_in(home.MAILBOX))))


def _machine() -> str:
    return home.file_name(identity.machine())
