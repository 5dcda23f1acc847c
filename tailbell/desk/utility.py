"""Runs one of the desktop's own programs, with a deadline."""

import base64
import contextlib
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from ..core.errors import UndeliveredError
from ..core.wording import plain
from ..host.processes import NO_WINDOW
from .backend import DEADLINE_SECONDS, HungError


class Call(NamedTuple):
    argv: list[str]
    stdin: str = ""
    variables: dict[str, str] | None = None

    def run(self, seconds: float = DEADLINE_SECONDS) -> str:
        """Returns its output. Raises UndeliveredError unless it succeeds."""
        with self.start() as process:
            try:
                output, errors = process.communicate(self.stdin, seconds)
            except subprocess.TimeoutExpired:
                _kill(process)
                raise HungError(self.name, seconds) from None
        if process.returncode:
            raise self.failure(process.returncode, errors or output)
        return output.strip()

    def output(self, seconds: float = DEADLINE_SECONDS) -> str | None:
        """None unless it succeeds."""
        try:
            return self.run(seconds)
        except UndeliveredError:
            return None

    def start(self) -> subprocess.Popen[str]:
        try:
            return subprocess.Popen(
                self.argv,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=os.environ | (self.variables or {}),
                encoding="utf-8",
                errors="replace",
                start_new_session=True,
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            raise UndeliveredError(f"cannot run {self.name}: {error.strerror}") from None

    def failure(self, status: int, message: str) -> UndeliveredError:
        return UndeliveredError(plain(f"{self.name} ended with status {status}: {message}", 200).removesuffix(":"))

    @property
    def name(self) -> str:
        return Path(self.argv[0]).name


def find(program: str, fix: str) -> str:
    if path := shutil.which(program):
        return path
    raise UndeliveredError(f"{program} is not on PATH. {fix}")


def powershell(script: str, **values: str) -> Call:
    """The script reads each value as $env:TOAST_NAME, so no text is ever part of its source."""
    variables = {f"TOAST_{name.upper()}": value for name, value in values.items()}
    variables["WSLENV"] = ":".join(variables)  # only these cross from WSL to Windows
    encoded = base64.b64encode(f"$ErrorActionPreference = 'Stop'\n{script}".encode("utf-16-le")).decode()
    return Call(["powershell.exe", "-NoProfile", "-NonInteractive", "-EncodedCommand", encoded], variables=variables)


def _kill(process: subprocess.Popen[str]) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)  # it may be a script around the real program
    process.kill()
