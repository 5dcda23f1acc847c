"""One follower at the far end of ssh."""

import threading
import time
from typing import NoReturn

from ... import __version__
from ...core import wire
from ...core.errors import TailbellError
from ...core.notices import DeskState, Notice
from ...core.wording import plain
from ...host.setup import library
from ..transport import LINKED, Desk, Feed, LinkStatus
from .python import RemotePython
from .ssh.routes import Route

# Writes nothing on a host that has no tailbell.
_FOLLOW = """
import os, sys
library = os.path.expanduser("~/.tailbell/lib")
if os.path.exists(library + "/tailbell/host/follower.py"):
    sys.path.insert(0, library)
    from tailbell.host import follower
    follower.serve()
else:
    print('{"absent": true}')
"""


class UnusableError(TailbellError):
    """The host side is missing or speaks another protocol, so trying again is of no use."""

    def __init__(self, message: str, fix: str) -> None:
        super().__init__(message)
        self.fix = fix


class SharedHomeError(TailbellError):
    def __init__(self, home: str, other_link: str) -> None:
        super().__init__(f"the same home as {other_link}")
        self.home = home


class Link:
    """`follow` runs in a thread of its own, and `tend` is called from another, about twice a second."""

    def __init__(self, desk: Desk, alias: str, route: Route) -> None:
        self._desk, self._alias = desk, alias
        self._remote = RemotePython(route)
        self._writing = threading.Lock()
        self._home = ""
        self._told: DeskState | None = None
        self._told_at = self._heard_at = 0.0
        self.was_linked = self.is_outdated = False

    def follow(self) -> TailbellError:
        """Until the link ends. Returns why it did."""
        try:
            with self._remote as remote:
                remote.start(_FOLLOW)
                self._heard_at = time.time()
                self._read(remote)
        except TailbellError as error:
            return error
        finally:
            self._desk.release(self._home, self._alias)

    def tend(self) -> None:
        if self._heard_at and self._has_lapsed():
            self.end()
        elif self._home and (self._desk.state != self._told or time.monotonic() - self._told_at >= wire.PING_SECONDS):
            self._tell()

    def end(self) -> None:
        self._remote.end()

    def _has_lapsed(self) -> bool:
        """By the wall clock, which runs on while this machine sleeps."""
        return abs(time.time() - self._heard_at) > wire.LEASE_SECONDS

    def _read(self, remote: RemotePython) -> NoReturn:
        lines, mirror = wire.Lines(), wire.Mirror()
        while (data := remote.read(timeout=2.0)) != b"" and not self._has_lapsed():
            if data is None:
                continue
            self._heard_at = time.time()
            feeds = []
            for message in lines.feed(data):
                if not self._home:
                    self._greet(message)
                elif snapshot := mirror.feed(message):
                    snapshot.after_gap |= not self.was_linked
                    self.was_linked = True
                    feeds.append(Feed(self._alias, self._home, snapshot, self._return_to))
            if feeds:
                feeds[-1].snapshot.after_gap = any(feed.snapshot.after_gap for feed in feeds)
                self._desk.inbox.put(feeds[-1])
        if self._has_lapsed():
            raise TailbellError("the connection fell silent")
        last_words = remote.errors().strip().rpartition("\n")[2] if remote.status() == 1 else ""
        raise TailbellError(f"its follower failed: {plain(last_words)}" if last_words else "the connection ended")

    def _greet(self, message: dict[str, object]) -> None:
        install = f"tailbell install {self._alias}"
        if message.get("absent"):
            raise UnusableError("tailbell is not installed there", install)
        if not isinstance(raw := message.get("hello"), dict):
            return
        hello = wire.Hello.read(raw)
        versions = f"it has tailbell {plain(hello.version, 20)}, and this machine {__version__}"
        if hello.protocol != wire.PROTOCOL:
            raise UnusableError(versions, install if hello.protocol < wire.PROTOCOL else "python3 install.py")
        home = "home " + plain(hello.home, 100)
        if (other := self._desk.claim(home, self._alias)) != self._alias:
            raise SharedHomeError(home, other)
        self._home = home
        self.is_outdated = library.is_newer(__version__, than=hello.version)
        status = LinkStatus(self._alias, LINKED, over_ssh=True)
        self._desk.inbox.put(status._replace(detail=versions, fix=install) if self.is_outdated else status)
        self._tell()

    def _tell(self) -> None:
        self._told, self._told_at = self._desk.state, time.monotonic()
        self._send(desk=self._told)

    def _return_to(self, notice: Notice) -> None:
        self._send(return_to=notice.id)

    def _send(self, **message: object) -> None:
        with self._writing:
            self._remote.write(wire.line(**message))
