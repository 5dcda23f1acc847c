"""Runs Python source on a host that has only sh and a Python, whatever its login shell says and does."""

import contextlib
import os
import select
import subprocess
import sys
import tempfile
import time
from typing import Literal, Self

from ...common import home, programs, pythons
from ...core.errors import TailbellError
from ...core.wording import plain
from .ssh.routes import Login, Route, is_refusal

_START_SECONDS = 20.0
_LOGIN_SECONDS = 300.0  # a person may be looking for their phone
_MAX_GREETING_BYTES = 1 << 20

# In single quotes, and with no "!" or backslash, so that bash, zsh, tcsh and fish all pass it on alike.
_BOOTSTRAP = (
    'sh -c \'for p in "$(cat "$HOME/.tailbell/python" 2>/dev/null)" {pythons};'
    ' do command -v "$p" >/dev/null && "$p" -S -c "import sys;sys.exit(sys.version_info<(3,6))"'
    ' && exec "$p" -I -S -c "import sys;print();print(sys.argv.pop(),flush=True);i=sys.stdin.buffer.raw;'
    "n=int(i.readline());s=bytearray();[s.extend(i.read(n-len(s)) or sys.exit()) for _ in iter(lambda:len(s),n)];"
    "exec(bytes(s))\" {nonce}; done; exit 127'"
)


Cause = Literal[
    "stale",  # the master's socket leads nowhere
    "full",  # the master lives, and has no session to spare
    "declined",  # the master's owner said no
    "refused",  # the host was reached, and refused the login
    "no python",
    "frozen",
    "failed",
]


class NoSessionError(TailbellError):
    """Python did not start at the far end."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class RemotePython:
    """A Python at the far end of a route, as a stream of bytes. Entering it waits until that runs `source`."""

    def __init__(self, route: Route, source: str) -> None:
        self._source = source.encode()
        self._nonce = home.new_id()
        self._logs_in = isinstance(route, Login)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self._unread = b""
        self._process = programs.start(
            *route.command(_BOOTSTRAP.format(pythons=" ".join(pythons.PYTHONS), nonce=self._nonce)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            bufsize=0,
            attended=self._logs_in,
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def __enter__(self) -> Self:
        try:
            self._await_python()
        except BaseException:
            self.__exit__()
            raise
        self.write(b"%d\n" % len(self._source) + self._source)
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._process.wait()
        for file in (self._input, self._output, self._errors):
            file.close()

    def _await_python(self) -> None:
        """Waits until Python has spoken. An rc file that reads stdin would run what came earlier as shell commands."""
        seconds = _LOGIN_SECONDS if self._logs_in else _START_SECONDS
        deadline, greeting, mark = time.monotonic() + seconds, b"", f"\n{self._nonce}\n".encode()
        while mark not in greeting:
            data = self.read_within(1.0)
            if data == b"":
                raise self._why_it_ended()
            greeting += data or b""
            if time.monotonic() > deadline or len(greeting) > _MAX_GREETING_BYTES:
                cause = "its connection is frozen, or a login script there waits for input"
                raise NoSessionError("frozen", f"no answer within {seconds:.0f} s: {cause}")
        self._unread = greeting.partition(mark)[2]

    def read(self) -> bytes:
        while (data := self.read_within(2.0)) is None:
            continue
        return data

    def read_within(self, seconds: float) -> bytes | None:
        """Returns what came: None if nothing did in time, and no bytes at the end."""
        if self._unread:
            data, self._unread = self._unread, b""
            return data
        # A frozen master holds the pipe open even after ssh is killed. Windows has neither masters nor select.
        if sys.platform != "win32" and not select.select([self._output], [], [], seconds)[0]:
            return None if self._process.poll() is None else b""
        return os.read(self._output.fileno(), 1 << 16)

    def write(self, data: bytes) -> None:
        """Writes with a deadline, and never raises: if the far end is gone, `read` says so."""
        with contextlib.suppress(OSError, ValueError):
            for start in range(0, len(data), 512):
                if sys.platform != "win32" and not select.select([], [self._input], [], _START_SECONDS)[1]:
                    self.end()
                    return
                self._input.write(data[start : start + 512])

    def end(self) -> None:
        self._process.kill()

    def last_words(self) -> str:
        return self.errors().strip().rpartition("\n")[2] if self._status() == 1 else ""

    def _status(self) -> int:
        try:
            return self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            return 255

    def errors(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 2000))
        return self._errors.read().decode("utf-8", "replace")

    def _why_it_ended(self) -> NoSessionError:
        status, said = self._status(), self.errors()
        if status == 127:
            return NoSessionError("no python", "found no Python 3.6 or later there")
        if "Session open refused" in said:
            return NoSessionError("full", "its connection has no free session (the server's MaxSessions)")
        if "Master refused session" in said:
            return NoSessionError("declined", "its connection asks before each session, and the answer was no")
        if not self._logs_in and status == 255 and "mux_client" not in said:
            return NoSessionError("stale", "no connection is open")
        cause: Cause = "refused" if self._logs_in and is_refusal(said) else "failed"
        return NoSessionError(cause, plain(said[-300:]) or f"ssh ended with status {status}")
