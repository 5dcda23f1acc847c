"""Ways to run a command on a host: through a master that is logged in already, or by logging in."""

import contextlib
import hashlib
import os
import re
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ....common import home, programs
from ....core.errors import TailbellError
from ....core.settings import Settings
from ....core.wording import plain
from ..route import NoSessionError, Route
from . import config, key_only
from .key_only import KeyOnly

CAN_SHARE = sys.platform != "win32"  # Windows' ssh has no masters
_MAX_SOCKET_PATH = 104 - 18  # macOS's limit, less the suffix that ssh adds while it binds
_CONTROL_SECONDS = 5
_KEY_LOGIN_SECONDS = 45.0
_PERSON_LOGIN_SECONDS = 300.0  # they may be looking for their phone

# Against what a config may hold for the user's own sessions.
_PLAIN_SESSION = ("RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no", "ForwardAgent=no")
_KEEP_ALIVE = ("ServerAliveInterval=15", "ServerAliveCountMax=4")
# If its master fails, ssh falls back to logging in. These leave it nothing to log in with.
_NEVER_LOG_IN = ("ControlMaster=no", "ProxyCommand=false", "BatchMode=yes", "IdentityFile=none", "IdentityAgent=none")
# ssh's words when a host was reached. A firewall's "Permission denied" has no list of methods after it.
_REFUSAL = re.compile(
    r"Permission denied( \(|, please)|authentication failures|verification failed|Authentication failed"
)


@dataclass(frozen=True)
class Master:
    """A live connection's socket. Riding it can never cause a login."""

    path: str
    identity: tuple[int, int]  # changes when a new master takes the path
    asks: bool = False
    seconds_to_start = 20.0

    @classmethod
    def at(cls, path: str | None, asks: bool = False) -> "Master | None":
        """The master at that path, by a look at the file alone: `ssh -O check` would keep an idle one alive."""
        try:
            status = os.stat(path or "")
        except OSError:
            return None
        return cls(str(path), (status.st_ino, status.st_mtime_ns), asks) if stat.S_ISSOCK(status.st_mode) else None

    def command(self, script: str) -> list[str]:
        return [*self._ssh(), f"sh -c '{script}'"]

    def options(self) -> dict[str, Any]:
        return {}

    def explain(self, status: int, said: str) -> NoSessionError:
        if "Session open refused" in said:
            return NoSessionError("full", "its connection has no free session (the server's MaxSessions)")
        if "Master refused session" in said:
            return NoSessionError("declined", "its connection asks before each session, and the answer was no")
        if status == 255 and "mux_client" not in said:
            return NoSessionError("stale", "no connection is open")
        return NoSessionError("failed", _last_words(status, said))

    def control(self, order: str) -> bool:
        """Sends "check" or "exit". Returns whether the master answered."""
        return programs.output(*self._ssh(), "-O", order, seconds=_CONTROL_SECONDS) is not None

    def _ssh(self) -> list[str]:
        socket = self.path.replace("%", "%%")
        return ["ssh", "-F", os.devnull, "-S", socket, *config.as_arguments(*_NEVER_LOG_IN), "-T", "tailbell.invalid"]


@dataclass(frozen=True)
class Login:
    """A new connection. Unless it is held to a key, ssh may ask the person for more."""

    settings: Settings
    alias: str
    key_only: KeyOnly | None = None

    @property
    def seconds_to_start(self) -> float:
        return _KEY_LOGIN_SECONDS if self.key_only else _PERSON_LOGIN_SECONDS

    def command(self, script: str) -> list[str]:
        return [*self.ssh("ControlMaster=no", "ControlPath=none"), "-T", self.alias, f"sh -c '{script}'"]

    def options(self) -> dict[str, Any]:
        return {"env": self.key_only.environment} if self.key_only else {"attended": True}

    def explain(self, status: int, said: str) -> NoSessionError:
        if self.key_only and self.key_only.was_asked_for_more():
            return NoSessionError("refused", "a jump host on the way wants more than a key")
        return NoSessionError("refused" if _REFUSAL.search(said) else "failed", _last_words(status, said))

    def ssh(self, *options: str) -> list[str]:
        ssh = self.key_only.ssh if self.key_only else config.ssh(self.settings)
        return [*ssh, *config.as_arguments(*_PLAIN_SESSION, *_KEEP_ALIVE, *options)]


def _last_words(status: int, said: str) -> str:
    return plain(said[-300:]) or f"ssh ended with status {status}"


@contextlib.contextmanager
def login(settings: Settings, alias: str, in_background: bool) -> Iterator[Login]:
    """A way to log in. In the background it offers keys alone, and asks nobody."""
    with key_only.prepared(settings, alias) if in_background else contextlib.nullcontext() as keys:
        yield Login(settings, alias, keys)


def own_socket(alias: str) -> Path:
    """Where the master that `connect` starts is to be found."""
    name = hashlib.sha256(f"{home.ROOT}\0{alias}".encode(errors="replace")).hexdigest()[:12]
    path = Path(home.ROOT, "links", name)
    if sys.platform == "win32" or len(bytes(path)) <= _MAX_SOCKET_PATH:
        return path
    return Path(f"/tmp/tailbell-{os.getuid()}", name)


def masters(alias: str, resolved: config.Resolved) -> list[Master]:
    """The host's masters, live or stale: tailbell's own first, since it costs the user no session."""
    own = own_socket(alias)
    found = [Master.at(str(own)) if _is_private(own.parent) else None, Master.at(resolved.control_path, resolved.asks)]
    return [master for master in found if master]


def live_master(settings: Settings, alias: str) -> Master | None:
    return next((each for each in masters(alias, config.resolve(settings, alias)) if each.control("check")), None)


def start_master(settings: Settings, alias: str, in_background: bool = False) -> Master:
    """Logs in, once, or raises NoSessionError."""
    path = own_socket(alias)
    home.make_folder(home.ROOT)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(path.parent):
        raise TailbellError(f"{path.parent} is open to other users. Remove it.")
    path.unlink(missing_ok=True)
    # A file, since the master outlives this call and would hold a pipe open.
    with login(settings, alias, in_background) as route, tempfile.TemporaryFile() as errors:
        command = [*route.ssh("ControlMaster=yes", "ControlPersist=no"), "-S", str(path).replace("%", "%%"), "-N", "-f"]
        process = programs.start(*command, alias, stderr=errors, **route.options())
        try:
            status = process.wait(route.seconds_to_start)
        except subprocess.TimeoutExpired:
            # ConnectTimeout ends a wait for the network, so this one was for a person or a second factor.
            late = f"the login to {alias} did not end within {route.seconds_to_start:.0f} s"
            raise NoSessionError("refused", late) from None
        finally:
            process.kill()
            process.wait()
        if status == 0 and (master := Master.at(str(path))):
            return master
        errors.seek(0)
        error = route.explain(status, errors.read().decode("utf-8", "replace"))
    raise NoSessionError(error.cause, f"cannot log in to {alias}: {error}")


def stop_master(alias: str) -> None:
    if master := Master.at(str(own_socket(alias))):
        master.control("exit")
        Path(master.path).unlink(missing_ok=True)
    for folder in (own_socket(alias).parent, Path(home.ROOT)):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


@contextlib.contextmanager
def for_one_command(settings: Settings, alias: str, keep: bool) -> Iterator[Route]:
    """A route for a command that a person runs. With no master it logs in, and with `keep` stays logged in."""
    if not CAN_SHARE:
        yield Login(settings, alias)
    elif master := live_master(settings, alias):
        yield master
    else:
        print(f"{alias}: no connection is open. Logging in" + (", to hold one of tailbell's own." if keep else "."))
        try:
            yield start_master(settings, alias, in_background=not can_prompt())
        finally:
            if not keep:
                stop_master(alias)


def can_prompt() -> bool:
    return bool(sys.stdin and sys.stdin.isatty()) or os.environ.get("SSH_ASKPASS_REQUIRE") in ("force", "prefer")


def _is_private(folder: Path) -> bool:
    if sys.platform == "win32" or not folder.is_dir():
        return False
    status = folder.lstat()
    return status.st_uid == os.getuid() and not status.st_mode & 0o077
