"""Calls to the desktop's own programs, which fail in the way that a backend must."""

import base64
import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...common import programs
from ...core.errors import TailbellError, UndeliveredError
from ...core.wording import plain
from ..backend import DEADLINE_SECONDS, HungError


class Call(NamedTuple):
    argv: list[str]
    stdin: str = ""
    variables: dict[str, str] | None = None

    def run(self, seconds: float = DEADLINE_SECONDS) -> str:
        """Returns its output. Raises UndeliveredError unless it succeeds."""
        with self._as_undelivered(seconds):
            done = programs.run(*self.argv, seconds=seconds, given=self.stdin.encode(errors="replace"), env=self._env)
        if done.returncode:
            raise self.failure(done.returncode, (done.stderr or done.stdout).decode(errors="replace"))
        return done.stdout.decode(errors="replace").strip()

    def output(self, seconds: float = DEADLINE_SECONDS) -> str | None:
        """Returns its output, or None if it fails."""
        try:
            return self.run(seconds)
        except UndeliveredError:
            return None

    def start(self) -> subprocess.Popen[str]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), programs.PIPE)
        with self._as_undelivered():
            return programs.start(
                *self.argv, attended=False, env=self._env, encoding="utf-8", errors="replace", **pipes
            )

    def failure(self, status: int, message: str) -> UndeliveredError:
        return UndeliveredError(plain(f"{self.name} ended with status {status}: {message}", 200).removesuffix(":"))

    @property
    def name(self) -> str:
        return Path(self.argv[0]).name

    @property
    def _env(self) -> dict[str, str]:
        return os.environ | (self.variables or {})

    @contextlib.contextmanager
    def _as_undelivered(self, seconds: float = DEADLINE_SECONDS) -> Iterator[None]:
        try:
            yield
        except programs.OverdueError:
            raise HungError(self.name, seconds) from None
        except TailbellError as error:
            raise UndeliveredError(str(error)) from None


def find(program: str, fix: str) -> str:
    if path := shutil.which(program):
        return path
    raise UndeliveredError(f"{program} is not on PATH. {fix}")


def powershell(script: str, **values: str) -> Call:
    """A call of a script, which reads each value as $env:TOAST_NAME, so that no text is ever part of its source."""
    variables = {f"TOAST_{name.upper()}": value for name, value in values.items()}
    variables["WSLENV"] = ":".join(variables)  # only these cross from WSL to Windows
    encoded = base64.b64encode(f"$ErrorActionPreference = 'Stop'\n{script}".encode("utf-16-le")).decode()
    return Call(["powershell.exe", "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded], variables=variables)
