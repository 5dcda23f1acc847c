"""Asks Codex's daemon whether a thread waits for the person.

Its hook for a permission request is the same whoever will answer, and none fires at the answer. The daemon knows
both. It speaks JSON-RPC over a WebSocket, on a Unix socket of the user's own.
"""

import base64
import os
import select
import socket
import struct

from ... import __version__
from ...core.records import from_json, to_json
from .base import RESTING, WAITING, WORKING, Status
from .fields import nested, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .fields import Payload

# Under any name but its own probe's, a client changes how the daemon identifies itself to OpenAI.
_CLIENT = {"name": "codex_app_server_daemon", "title": "tailbell", "version": __version__}
_TIMEOUT_SECONDS = 5.0
_MAX_MESSAGE_BYTES = 1 << 24
_MAX_MESSAGES = 1000  # before an answer
_MAX_GREETING_BYTES = 4096
_TEXT_FRAME, _MASKED, _TWO_BYTE_LENGTH, _EIGHT_BYTE_LENGTH = 0x81, 0x80, 126, 127


class Thread:
    """One thread's state. It asks again only when the daemon has announced some change."""

    def __init__(self, socket_path: str, thread_id: str) -> None:
        self._socket_path, self._id = socket_path, thread_id
        self._connection: "_Connection | None" = None
        self._status: "Status | None" = None

    def status(self) -> "Status | None":
        """A thread's state, or None if the daemon does not answer, or not as expected."""
        if self._connection and not self._connection.has_news():
            return self._status
        # Always on a new connection: the daemon makes one that stays a party to every subagent's conversation.
        self._hang_up()
        try:
            self._connection = _Connection(self._socket_path)
            self._connection.ask("initialize", {"clientInfo": _CLIENT})
            answer = self._connection.ask("thread/read", {"threadId": self._id})
        except (OSError, EOFError, ValueError):
            self._hang_up()
            return None
        self._status = _as_status(nested(answer, "thread", "status"))
        return self._status

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None


def _as_status(status: "Payload") -> "Status | None":
    state, flags = text(status, "type"), status.get("activeFlags")
    if state == "active" and isinstance(flags, list):
        return Status(state=WAITING if "waitingOnApproval" in flags or "waitingOnUserInput" in flags else WORKING)
    return Status(state=RESTING) if state in ("idle", "systemError") else None


def _frame(message: bytes) -> bytes:
    """A client must mask what it sends. A mask of zeros changes nothing."""
    if len(message) < _TWO_BYTE_LENGTH:
        return struct.pack(">BB4x", _TEXT_FRAME, _MASKED | len(message)) + message
    return struct.pack(">BBH4x", _TEXT_FRAME, _MASKED | _TWO_BYTE_LENGTH, len(message)) + message


class _Connection:
    """As much of a WebSocket client as this needs. A host has no library for it."""

    def __init__(self, path: str) -> None:
        self._socket = socket.socket(socket.AddressFamily["AF_UNIX"])
        self._socket.settimeout(_TIMEOUT_SECONDS)
        try:
            self._socket.connect(os.path.realpath(path))  # it is a link to a path that is short enough
            self._greet()
        except BaseException:
            self.close()
            raise

    def ask(self, method: str, parameters: "Payload") -> "Payload":
        request = to_json({"id": method, "method": method, "params": parameters}).encode()
        self._socket.sendall(_frame(request))
        for _ in range(_MAX_MESSAGES):
            message = from_json(self._next_message()) or {}
            if message.get("id") == method:
                return nested(message, "result")
        raise ValueError("no answer")

    def has_news(self) -> bool:
        return bool(select.select([self._socket], [], [], 0)[0])

    def close(self) -> None:
        self._socket.close()

    def _greet(self) -> None:
        self._socket.sendall(
            b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: %s\r\n\r\n" % base64.b64encode(os.urandom(16))
        )
        reply = b""
        while not reply.endswith(b"\r\n\r\n") and len(reply) < _MAX_GREETING_BYTES:
            reply += self._read(1)
        if not reply.startswith(b"HTTP/1.1 101"):
            raise ValueError("not a WebSocket")

    def _next_message(self) -> bytes:
        length = self._read(2)[1]
        if length >= _TWO_BYTE_LENGTH:
            length = int.from_bytes(self._read(8 if length == _EIGHT_BYTE_LENGTH else 2), "big")
        if length > _MAX_MESSAGE_BYTES:
            raise ValueError("too long")
        return self._read(length)

    def _read(self, size: int) -> bytes:
        """Unbuffered, so that `has_news` sees whatever is left."""
        data = b""
        while len(data) < size:
            chunk = self._socket.recv(size - len(data))
            if not chunk:
                raise EOFError
            data += chunk
        return data
