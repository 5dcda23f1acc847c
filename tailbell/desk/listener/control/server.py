"""The listener's side of the control socket. It does nothing itself, but queue each request and return the reply."""

import logging
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

from ....core.errors import TailbellError
from ....core.records import Record, from_json, to_json
from . import sockets
from .messages import VERSION, Envelope, Request

_REQUESTS = {each.__name__: each for each in Request.__subclasses__()}
_SPEAKS_WITHIN_SECONDS = 5.0
_LONGEST_WAIT_SECONDS = 3600.0

log = logging.getLogger(__name__)


class Call:
    """A request whose sender waits. It may be answered later and from any thread. The first answer counts."""

    def __init__(self, request: Request[Any], expires: float) -> None:
        self.request, self.expires = request, expires
        self._answers: queue.SimpleQueue[dict[str, object]] = queue.SimpleQueue()

    @property
    def is_abandoned(self) -> bool:
        """Whether its sender has said that it failed, so that it must no longer be acted on."""
        return time.time() > self.expires

    def reply(self, reply: Record) -> None:
        self._answers.put({"reply": reply})

    def refuse(self, reason: str) -> None:
        self._answers.put({"error": reason})

    def await_answer(self) -> dict[str, object]:
        """Waits for the listener's answer. Raises queue.Empty once the call is abandoned."""
        return self._answers.get(timeout=min(max(0.0, self.expires - time.time()) + 1, _LONGEST_WAIT_SECONDS))


@contextmanager
def serving(link: str | None, on_call: Callable[[Call], None]) -> Iterator[None]:
    """Answers as the main listener, or as the one that holds `link`. The caller holds that one's lock."""
    address = sockets.address(link)
    try:
        acceptor = sockets.Acceptor(address)
    except OSError as error:  # a full disk is no reason to ring nothing
        log.warning("cannot make %s, so commands cannot reach this listener: %s", address, error)
    else:
        threading.Thread(target=_accept, args=(acceptor, on_call), daemon=True).start()
    try:
        yield
    finally:
        with suppress(OSError):
            address.unlink()


def _accept(acceptor: sockets.Acceptor, on_call: Callable[[Call], None]) -> None:
    while True:
        try:
            threading.Thread(target=_converse, args=(acceptor.accept(), on_call), daemon=True).start()
        except (OSError, RuntimeError) as error:  # out of descriptors or threads, for now
            log.warning("cannot take a command's request: %s", error)
            time.sleep(1)


def _converse(connection: sockets.Connection, on_call: Callable[[Call], None]) -> None:
    """Runs in a thread for each connection, so that a command that is stopped holds up nothing else."""
    with closing(connection), suppress(OSError, queue.Empty):
        try:
            call = _read(from_json(connection.receive(_SPEAKS_WITHIN_SECONDS)) or {})
        except TailbellError as error:
            connection.send(to_json({"error": str(error)}).encode())
            return
        on_call(call)
        connection.send(to_json(call.await_answer()).encode())


def _read(message: dict[str, Any]) -> Call:
    envelope, fields = Envelope.read(message), message.get("fields")
    if envelope.version != VERSION or envelope.request not in _REQUESTS or not isinstance(fields, dict):
        raise TailbellError("the listener is of another version than this command. Run: tailbell install")
    return Call(_REQUESTS[envelope.request].read(fields), envelope.expires)
