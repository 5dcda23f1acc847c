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
from ...core import wire
from ...core.wording import plain
from .route import NoSessionError, Route

_WRITE_SECONDS = 20.0
_BETWEEN_PINGS_SECONDS = wire.PING_SECONDS + 1  # so that a healthy link is never woken for nothing
_MAX_GREETING_BYTES = 1 << 20
_NO_INPUT, _NO_PYTHON = 66, 127  # exit statuses

_BOOTSTRAP = (
    'for p in "$(cat "$HOME/.tailbell/python" 2>/dev/null)" {pythons};'
    ' do command -v "$p" >/dev/null && "$p" -S -c "import sys;sys.exit(sys.version_info<(3,6))"'
    ' && exec "$p" -I -S -c "import sys;print();print(sys.argv.pop(),flush=True);i=sys.stdin.buffer.raw;'
    f"n=int(i.readline() or sys.exit({_NO_INPUT}));"
    "s=bytearray();[s.extend(i.read(n-len(s)) or sys.exit()) for _ in iter(lambda:len(s),n)];"
    'exec(bytes(s))" {nonce}; done; exit 127'
)


class RemotePython:
    """A Python at the far end of a route, as a stream of bytes. Entering it waits until that runs `source`."""

    def __init__(self, route: Route, source: str) -> None:
        self._route, self._source = route, source.encode()
        self._nonce = home.new_id()
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (closed by __exit__)
        self._unread = b""
        self._process = programs.start(
            *route.command(_BOOTSTRAP.format(pythons=" ".join(pythons.PYTHONS), nonce=self._nonce)),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._errors,
            bufsize=0,
            **route.options(),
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
        seconds = self._route.seconds_to_start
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
        while (data := self.read_within(_BETWEEN_PINGS_SECONDS)) is None:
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
                if sys.platform != "win32" and not select.select([], [self._input], [], _WRITE_SECONDS)[1]:
                    self.end()
                    return
                self._input.write(data[start : start + 512])

    def end(self) -> None:
        programs.kill(self._process)

    def last_words(self) -> str:
        status = self._status()
        if status == _NO_INPUT:
            return "its command does not pass on stdin, for which docker and kubectl need -i"
        return self._stderr().strip().rpartition("\n")[2] if status == 1 else ""

    def _status(self) -> int:
        try:
            return self._process.wait(timeout=5)
        except subprocess.TimeoutExpired:
            return 255

    def _stderr(self) -> str:
        self._errors.seek(max(0, self._errors.seek(0, os.SEEK_END) - 2000))
        return self._errors.read().decode("utf-8", "replace")

    def _why_it_ended(self) -> NoSessionError:
        status, said = self._status(), self._stderr()
        if status == _NO_PYTHON:  # which is also what a shell gives for a program on the way that is missing
            its_words = f", or another program is missing: {plain(said[-300:])}" if said.strip() else ""
            return NoSessionError("no python", "found no Python 3.6 or later there" + its_words)
        return self._route.explain(status, said)
