"""What every way to a host has in common."""

from typing import Any, Literal, Protocol

from ...core.errors import TailbellError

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
    """Nothing could be run on a host."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


class Route(Protocol):
    """A way to run a script with a host's `sh`."""

    @property
    def seconds_to_start(self) -> float: ...

    def command(self, script: str) -> list[str]:
        """The script has no single quote, "!" or backslash, so that any shell on the way passes it on alike."""

    def options(self) -> dict[str, Any]:
        """Those to start the command with."""

    def explain(self, status: int, said: str) -> NoSessionError:
        """Why the command ended with that status, and those words on stderr, before the script ran."""
