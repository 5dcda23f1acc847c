"""Hosts that a command of the user's reaches, such as `docker exec -i box`."""

import os
import shlex
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...core.errors import TailbellError
from ...core.wording import plain
from ..backoff import Backoff
from ..transport import DOWN, Desk
from .hosts import Host
from .keeper import Keeper
from .link import UnusableError
from .route import NoSessionError

# What docker, podman and kubectl go by. They name places, and hold no secret.
_VARIABLES = (
    "PATH",
    "DOCKER_HOST",
    "DOCKER_CONTEXT",
    "DOCKER_CONFIG",
    "DOCKER_CERT_PATH",
    "DOCKER_TLS_VERIFY",
    "CONTAINER_HOST",
    "CONTAINER_CONNECTION",
    "KUBECONFIG",
)


def host_for(command: str) -> Host:
    """The details with which the listener can later run the command as this shell would."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise TailbellError(f"--via cannot be split into words: {str(error).lower()}") from None
    if not words:
        raise TailbellError("--via needs a command, such as: --via 'docker exec -i box'")
    words[0] = os.path.expanduser(words[0])
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    return Host(via=words, via_folder=os.getcwd(), via_variables=variables)


@dataclass(frozen=True)
class Via:
    host: Host
    seconds_to_start = 45.0  # WSL may have to boot

    def command(self, script: str) -> list[str]:
        return [*self.host.via, "sh", "-c", script]

    def options(self) -> dict[str, Any]:
        folder = self.host.via_folder if os.path.isdir(self.host.via_folder) else None
        return {"cwd": folder, "env": os.environ | self.host.via_variables}

    def explain(self, status: int, said: str) -> NoSessionError:
        program = os.path.basename(self.host.via[0])
        return NoSessionError("failed", plain(said[-300:]) or f"{program} ended with status {status}")


class ViaKeeper(Keeper):
    """Runs the command again and again, with growing pauses. A container that is stopped is no cause for alarm."""

    def __init__(self, desk: Desk, name: str, host: Host, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(desk, name, host, clock)
        self._route = Via(host)
        self.forget_failures()

    def forget_failures(self) -> None:
        self._route = Via(self.host) if self.host else self._route
        self._backoff, self._retry_at = Backoff(), 0.0

    def times_to_try(self) -> list[float]:
        return [self._retry_at]

    def try_to_link(self) -> None:
        if self.clock() < self._retry_at:
            return
        ending, had_worked = self.follow(self._route)
        self._retry_at = self.clock() + self._backoff.next(after_success=had_worked)
        self.report(DOWN, str(ending), self._fix_for(ending))

    def _fix_for(self, ending: TailbellError) -> str:
        """A fix, and so an alarm, only for one that runs without tailbell or Python: its agents go unheard."""
        if isinstance(ending, NoSessionError) and ending.cause == "no python":
            return f"tailbell install {self.name}"
        return ending.fix if isinstance(ending, UnusableError) else ""
