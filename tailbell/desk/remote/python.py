"""Runs Python source on a host that has only sh and a Python, whatever its login shell says and does."""

import contextlib
import os
import select
import subprocess
import sys
import tempfile
import time
from typing import Self

from ...common import home, programs, pythons
from ...core.errors import TailbellError
from ...core.wording import plain
from .ssh.routes import Login, Route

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


class NoSessionError(TailbellError):
    """ssh gave no session. `verdict` is "stale", "full", "declined", "frozen" or "failed"."""

    def __init__(self, verdict: str, message: str) -> None:
        super().__init__(message)
        self.verdict = verdict


class RemotePython:
    def __init__(self, route: Route) -> None:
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
        return self

    def __exit__(self, *_: object) -> None:
        self.end()
        self._process.wait()
        for file in (self._input, self._output, self._errors):
            file.close()

    def start(self, source: str) -> None:
        """Sends nothing until Python has spoken: an rc file that reads stdin would run it as shell commands."""
        seconds = _LOGIN_SECONDS if self._logs_in else _START_SECONDS
        deadline, greeting, mark = time.monotonic() + seconds, b"", f"\n{self._nonce}\n".encode()
        while mark not in greeting:
            data = self.read(timeout=1.0)
            if data == b"":
                raise self._why_it_ended()
            greeting += data or b""
            if time.monotonic() > deadline or len(greeting) > _MAX_GREETING_BYTES:
                cause = "its connection is frozen, or a login script there waits for input"
                raise NoSessionError("frozen", f"no answer within {seconds:.0f} s: {cause}")
        self._unread = greeting.partition(mark)[2]
        self.write(b"%d\n" % len(source.encode()) + source.encode())

    def read(self, timeout: float) -> bytes | None:
        """None if nothing came in time; empty at the end."""
        if self._unread:
            data, self._unread = self._unread, b""
            return data
        # A frozen master holds the pipe open even after ssh is killed. Windows has neither masters nor select.
        if sys.platform != "win32" and not select.select([self._output], [], [], timeout)[0]:
            return None if self._process.poll() is None else b""
        return os.read(self._output.fileno(), 1 << 16)

    def write(self, data: bytes) -> None:
        """If the far end is gone, `read` says so."""
        with contextlib.suppress(OSError, ValueError):
            for start in range(0, len(data), 512):
                if sys.platform != "win32" and not select.select([], [self._input], [], _START_SECONDS)[1]:
                    self.end()
                    return
                self._input.write(data[start : start + 512])

    def end(self) -> None:
        self._process.kill()

    def status(self) -> int:
        try:
            return self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            return 255

    def errors(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 2000))
        return self._errors.read().decode("utf-8", "replace")

    def _why_it_ended(self) -> NoSessionError:
        status, said = self.status(), self.errors()
        if status == 127:
            return NoSessionError("declined", "found no Python 3.6 or later there")
        if "Session open refused" in said:
            return NoSessionError("full", "its connection has no free session (the server's MaxSessions)")
        if "Master refused session" in said:
            return NoSessionError("declined", "its connection asks before each session, and the answer was no")
        if not self._logs_in and status == 255 and "mux_client" not in said:
            return NoSessionError("stale", "no connection is open")
        return NoSessionError("failed", plain(said[-300:]) or f"ssh ended with status {status}")
