"""Connections between one user's processes, found by a path in the private state folder.

On Windows that path is a file which names a pipe. Elsewhere it is a Unix socket, and not
multiprocessing's, which is slow to import and has no deadline for connecting.
"""

import os
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ... import paths

_SUFFIX = ".sock"
MAX_MESSAGE_BYTES = 64 << 20


def address(link: str | None = None) -> Path:
    """Where the main listener answers, or the `connect --foreground` that holds `link`."""
    return paths.STATE / ((f"link-{zlib.crc32(link.encode()):08x}" if link else "listener") + _SUFFIX)


def foreground_addresses() -> list[Path]:
    return sorted(paths.STATE.glob(f"link-*{_SUFFIX}"))


if sys.platform == "win32":
    from multiprocessing import connection as pipes

    from ....common import bare_os, files, home

    class Connection:
        def __init__(self, pipe: "pipes._ConnectionBase[bytes, bytes]") -> None:
            self._pipe = pipe

        def send(self, message: bytes) -> None:
            self._pipe.send_bytes(message)

        def receive(self, seconds: float) -> bytes:
            if not self._pipe.poll(seconds):
                raise TimeoutError
            try:
                return self._pipe.recv_bytes(MAX_MESSAGE_BYTES)
            except EOFError:
                raise ConnectionResetError from None

        def close(self) -> None:
            self._pipe.close()

    def connect(path: Path, seconds: float) -> Connection:
        pid, _, name = path.read_text().partition(" ")
        if not (pid.isdigit() and bare_os.is_alive(int(pid))):  # anyone may have taken a dead listener's name
            raise ConnectionRefusedError
        return Connection(pipes.PipeClient(name))  # type: ignore[attr-defined]

    class Acceptor:
        """Other users may not write to a pipe, and get nothing unasked. Its name is random, so none has it first."""

        def __init__(self, path: Path) -> None:
            name = rf"\\.\pipe\tailbell-{home.new_id()}"
            self._pipes = pipes.Listener(name)
            files.write_text(str(path), f"{os.getpid()} {name}")

        def accept(self) -> Connection:
            return Connection(self._pipes.accept())

else:
    import socket

    _LONGEST_PATH_BYTES = 100  # macOS allows 103, Linux 107

    class Connection:
        """One end of a connection, on which each message is one line."""

        def __init__(self, stream: socket.socket) -> None:
            self._socket = stream

        def send(self, message: bytes) -> None:
            self._socket.sendall(message + b"\n")

        def receive(self, seconds: float) -> bytes:
            """Reads one message.

            Raises TimeoutError, or ConnectionError. The deadline also holds for what is sent afterwards.
            """
            self._socket.settimeout(seconds)
            with self._socket.makefile("rb") as lines:
                line = lines.readline(MAX_MESSAGE_BYTES)
            if not line.endswith(b"\n"):
                raise ConnectionResetError
            return line

        def close(self) -> None:
            self._socket.close()

    def connect(path: Path, seconds: float) -> Connection:
        stream = socket.socket(socket.AF_UNIX)
        try:
            stream.settimeout(seconds)
            with _short(path) as name:
                stream.connect(name)
        except OSError:
            stream.close()
            raise
        return Connection(stream)

    class Acceptor:
        def __init__(self, path: Path) -> None:
            """The caller holds the lock that goes with `path`, so a socket that is there is a dead listener's."""
            path.unlink(missing_ok=True)
            self._socket = socket.socket(socket.AF_UNIX)
            with _short(path) as name:
                self._socket.bind(name)
            path.chmod(0o600)  # nobody can connect before `listen`
            self._socket.listen()

        def accept(self) -> Connection:
            return Connection(self._socket.accept()[0])

    @contextmanager
    def _short(path: Path) -> Iterator[str]:
        """A name for `path` that fits in a socket's address, through a private symbolic link if need be."""
        if len(bytes(path)) <= _LONGEST_PATH_BYTES:
            yield str(path)
            return
        import tempfile

        with tempfile.TemporaryDirectory(prefix="tailbell-", dir="/tmp") as folder:
            os.symlink(path.parent, f"{folder}/state")
            yield f"{folder}/state/{path.name}"
