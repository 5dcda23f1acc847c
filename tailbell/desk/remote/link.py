"""The listener's end of a link to one follower, over any stream of bytes."""

import threading
import time
from collections.abc import Callable
from typing import NoReturn, Protocol

from ... import __version__
from ...core import wire
from ...core.delivery import SENDING
from ...core.errors import TailbellError
from ...core.notices import DeskState, Notice
from ...core.records import Record
from ...core.wording import plain
from ...host.setup import library
from ..homes import Claimant
from ..lookout import Watch
from ..transport import LINKED, Desk, Feed, LinkStatus
from .requests import Requests

# What to run at the far end. It writes nothing on a host that has no tailbell, and waits for a home that is away.
FOLLOWER_SOURCE = """
import os, sys, time
library = os.path.expanduser("~/.tailbell/lib")
if any(os.path.exists(library + "/tailbell/host/follower.py") or time.sleep(0.2) for _ in range(10)):
    sys.path.insert(0, library)
    from tailbell.host import follower
    follower.serve()
else:
    print('{"absent": true}')
"""


class Stream(Protocol):
    """Bytes to and from a follower."""

    def __enter__(self) -> object:
        """Returns once the far end is there, or raises TailbellError."""

    def __exit__(self, *_: object) -> None: ...

    def read(self) -> bytes:
        """Waits for some. There are none at the end."""

    def write(self, data: bytes) -> None:
        """Sends bytes, and never raises: if the far end is gone, `read` says so."""

    def end(self) -> None:
        """Makes `read` return, from any thread."""

    def last_words(self) -> str:
        """What the far end said as it failed, if it did."""


class UnusableError(TailbellError):
    """The host side is missing or speaks another protocol."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


class SharedHomeError(TailbellError):
    def __init__(self, home: str, other_link: str) -> None:
        super().__init__(f"the same home as {other_link}")
        self.home, self.other_link = home, other_link


class Link:
    """Turns a follower's lines into feeds for the listener, and takes the listener's state and requests to it.

    `follow` calls `receive` in its caller's thread, and `tick` in a thread that does nothing else.
    """

    def __init__(
        self, desk: Desk, name: str, stream: Stream, clock: Callable[[], float] = time.time, over_ssh: bool = False
    ) -> None:
        """`clock` must run on while this machine sleeps, since the follower has given up by then."""
        self._desk, self._name, self._stream, self._clock = desk, name, stream, clock
        self._over_ssh = over_ssh
        self._decoder, self._mirror = wire.Decoder(), wire.Mirror()
        self._watch = Watch(lambda: desk.state)
        self._requests = Requests(self._watch.wake)
        self._follower: wire.Hello | None = None
        self._home = ""
        self._told: DeskState | None = None
        self._told_at = 0.0
        self._heard_at: float | None = None  # none while the stream opens, which may wait for a person
        self._has_ended = self._is_ping_awaited = False
        self.was_linked = self.is_outdated = False

    def follow(self) -> TailbellError:
        """Follows until the link ends, and returns why it did."""
        threading.Thread(target=self._keep_ticking, daemon=True).start()
        try:
            with self._stream:
                self._heard_at = self._clock()
                self._read_to_the_end()
        except TailbellError as error:
            return error
        finally:
            self.close()

    def close(self) -> None:
        """Gives up its requests and its home, once the stream has ended."""
        self._has_ended = True
        self._watch.wake()
        self._requests.close()
        self._desk.homes.release(self._home, self._name)

    @property
    def was_greeted(self) -> bool:
        return self._follower is not None

    def end(self) -> None:
        """Makes `follow` return, from any thread."""
        self._stream.end()

    def receive(self, data: bytes) -> None:
        """Takes in what the follower sent. Raises TailbellError if the link cannot go on."""
        self._heard_at = self._clock()
        latest, after_gap = None, not self.was_linked
        for message in self._decoder.feed(data):
            if not self._follower:
                self._greet(message)
            elif isinstance(message, wire.Change):
                self._mirror.apply(message)
                if message.notice and self._may_be_handed_over(message.notice):
                    self._is_ping_awaited = True
                    self._watch.wake()
            elif isinstance(message, wire.OfferPiece):
                self._mirror.add(message)
            elif isinstance(message, wire.SnapshotEnd):
                after_gap |= message.after_gap
                latest = self._mirror.snapshot(message.but(after_gap=after_gap))
            elif isinstance(message, wire.Reply):
                self._requests.settle(message)
        if latest and self._follower:
            self.was_linked = True
            has_receipts = self._follower.sends_receipts
            self._desk.inbox.put(Feed(self._name, self._home, latest, self._requests.make, has_receipts=has_receipts))

    def tick(self) -> None:
        """Sends what is due, or ends a link that has fallen silent."""
        if self._has_lapsed() or self._desk.stopping.is_set():
            self.end()
        elif follower := self._follower:
            if self._told is None:
                self._send(wire.hello())
            is_ping_due = self._is_ping_awaited or not 0 <= self._clock() - self._told_at < wire.PING_SECONDS
            if is_ping_due or self._desk.state != self._told:
                self._is_ping_awaited = False
                self._told, self._told_at = self._desk.state, self._clock()
                self._send(self._told)
            for request in self._requests.take_unsent():
                self._send_request(request, follower)

    def _may_be_handed_over(self, notice: Notice) -> bool:
        """Whether its courier would leave it to the relay, once it has heard that this listener is awake."""
        relays = self._desk.state.relays.split(",")
        return any(each.outcome == SENDING and each.reason and each.channel in relays for each in notice.receipts)

    def _keep_ticking(self) -> None:
        with self._desk.lookout.keeping(self._watch):
            while not self._has_ended:
                self.tick()
                until_ping = self._told_at + wire.PING_SECONDS - self._clock()
                self._watch.sleep(until_ping if 0 < until_ping < wire.PING_SECONDS else wire.PING_SECONDS)

    def _read_to_the_end(self) -> NoReturn:
        while (data := self._stream.read()) and not self._has_lapsed():
            self.receive(data)
        if self._has_lapsed():
            raise TailbellError("the connection fell silent")
        last_words = self._stream.last_words()
        raise TailbellError(f"its follower failed: {plain(last_words)}" if last_words else "the connection ended")

    def _has_lapsed(self) -> bool:
        return self._heard_at is not None and abs(self._clock() - self._heard_at) > wire.LEASE_SECONDS

    def _greet(self, hello: Record) -> None:
        install = f"tailbell install {self._name}"
        if isinstance(hello, wire.Absent):
            raise UnusableError("tailbell is not installed there", install)
        if not isinstance(hello, wire.Hello):
            return
        versions = f"it has tailbell {plain(hello.version, 20)}, and this machine {__version__}"
        if hello.protocol != wire.PROTOCOL:
            raise UnusableError(versions, install if hello.protocol < wire.PROTOCOL else "python3 install.py")
        home, its_link = self._desk.homes.claim(Claimant(self._name, hello, self._requests.make))
        if its_link != self._name:
            raise SharedHomeError(home, its_link)
        self._home, self._follower = home, hello
        self.is_outdated = library.is_newer(__version__, than=hello.version)
        status = LinkStatus(self._name, LINKED, over_ssh=self._over_ssh)
        self._desk.inbox.put(status._replace(detail=versions, fix=install) if self.is_outdated else status)
        self._watch.wake()

    def _send_request(self, request: wire.Request, follower: wire.Hello) -> None:
        if follower.knows(type(request)):
            self._send(request)
            return
        reason = f"{self._name} has an older tailbell. To upgrade it, run: tailbell install {self._name}"
        if isinstance(request, wire.GoTo) and request.notice:
            self._send(wire.ReturnTo(return_to=request.notice))
            self._requests.settle(wire.unconfirmed(reason).but(id=request.id))
        else:
            self._requests.settle(wire.refused(reason).but(id=request.id))

    def _send(self, message: Record) -> None:
        self._stream.write(wire.line(message))
