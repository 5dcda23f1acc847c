"""A command's side of the control socket. Status bars run it every few seconds, so it imports little.

Beside the main listener, each `connect --foreground` runs one for its own link. These functions
speak to all of them as one.
"""

import time
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from ....core.errors import TailbellError
from ....core.records import from_json, to_json
from . import sockets
from .messages import HOLD_SECONDS, VERSION, Envelope, GetState, Reply, Request, State

DEADLINE_SECONDS = 5.0
_LOOK_AGAIN_SECONDS = 1.0  # for a listener that has started since
BLOCKED = "The listener runs but does not answer, so it may ring nothing. To start it afresh, run: tailbell install"


class NoListenerError(TailbellError):
    def __init__(self) -> None:
        super().__init__("no listener runs. Run: tailbell doctor")


class BlockedError(TailbellError):
    """A listener runs but did not answer: it is stopped, stuck, or of a version without the socket."""

    def __init__(self) -> None:
        super().__init__(BLOCKED)


def ask(request: Request[Reply], link: str | None = None, seconds: float = DEADLINE_SECONDS) -> Reply:
    """Asks the listener that holds `link`, or else the main one. Its refusal is a TailbellError too."""
    if link:
        with suppress(NoListenerError):
            return _exchange(sockets.address(link), request, seconds)
    try:
        return _exchange(sockets.address(), request, seconds)
    except NoListenerError:
        from .. import lock

        if not lock.is_listening():
            raise
    # It is starting or ending just now, or else it has no socket.
    deadline = time.monotonic() + seconds
    while lock.is_listening():
        if time.monotonic() > deadline:
            raise BlockedError
        time.sleep(0.05)
        with suppress(NoListenerError):
            return _exchange(sockets.address(), request, seconds)
    raise NoListenerError


def ask_foreground(request: Request[Reply], seconds: float = DEADLINE_SECONDS) -> Iterator[Reply]:
    """The reply of each `connect --foreground` that answers."""
    for address in sockets.foreground_addresses():
        with suppress(NoListenerError, BlockedError):
            yield _exchange(address, request, seconds)


def state() -> State:
    """The present, by all listeners. Its `listener` says whether the main one is absent or blocked."""
    try:
        main = ask(GetState())
    except NoListenerError:
        main = State(listener="absent")
    except BlockedError:
        main = State(listener="blocked", troubles=[BLOCKED])
    parts = [main, *ask_foreground(GetState())]
    links = {link.name: link for part in parts for link in part.links}
    held = {link.name for part in parts[1:] for link in part.links}
    sessions = [each for part in parts for each in part.sessions if part is not main or each.link not in held]
    return main.but(
        revision=" ".join(part.revision for part in parts),
        links=[links[name] for name in sorted(links)],
        sessions=sessions,
    )


def subscribe() -> Iterator[State]:
    """Yields the state now, and after each change. It never ends, and goes on when a listener restarts."""
    import threading

    changed, ended = threading.Event(), threading.Event()

    def watch(address: Path) -> None:
        known = ""
        with suppress(TailbellError):
            while not ended.is_set():
                known = _exchange(address, GetState(known=known), HOLD_SECONDS + DEADLINE_SECONDS).revision
                changed.set()
        if known:
            changed.set()

    watchers: dict[Path, threading.Thread] = {}
    latest = None
    try:
        while True:
            for address in (sockets.address(), *sockets.foreground_addresses()):
                if not (address in watchers and watchers[address].is_alive()):
                    watchers[address] = threading.Thread(target=watch, args=[address], daemon=True)
                    watchers[address].start()
            if latest is None or changed.wait(_LOOK_AGAIN_SECONDS) or latest.listener != "running":
                changed.clear()
                if (current := state()) != latest:
                    latest = current
                    yield current
    finally:
        ended.set()


def _exchange(address: Path, request: Request[Reply], seconds: float) -> Reply:
    envelope = Envelope(version=VERSION, request=type(request).__name__, expires=time.time() + seconds)
    try:
        connection = sockets.connect(address, seconds)
    except (FileNotFoundError, ConnectionError):
        raise NoListenerError from None
    except (TimeoutError, BlockingIOError):  # so many have asked in vain that no more may
        raise BlockedError from None
    try:
        with closing(connection):
            connection.send(to_json({**vars(envelope), "fields": request}).encode())
            answer = from_json(connection.receive(seconds)) or {}
    except TimeoutError:
        raise BlockedError from None
    except ConnectionError:
        if isinstance(request, GetState):
            raise NoListenerError from None
        # It may have been done, so it must not go to another listener.
        raise TailbellError("the listener ended before it answered") from None
    if "reply" not in answer:
        raise TailbellError(answer.get("error", "the listener's answer cannot be read"))
    return request.read_reply(answer["reply"])
