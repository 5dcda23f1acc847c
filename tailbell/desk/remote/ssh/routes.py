"""Ways to run a command on a host: through a master that is logged in already, or by logging in."""

import hashlib
import os
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ....common import home, programs
from ....core.errors import TailbellError
from ....core.settings import Settings
from ....core.wording import plain
from . import config

CAN_SHARE = sys.platform != "win32"  # Windows' ssh has no masters
_MAX_SOCKET_PATH = 104 - 18  # macOS's limit, less the suffix that ssh adds while it binds
_CONTROL_SECONDS = 5
_KEY_LOGIN_SECONDS = 45

# Against what a config may hold for the user's own sessions.
_PLAIN_SESSION = ("RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no", "ForwardAgent=no")
_KEEP_ALIVE = ("ServerAliveInterval=15", "ServerAliveCountMax=4")
_KEY_ONLY = ("BatchMode=yes", "PreferredAuthentications=publickey,gssapi-with-mic", "ConnectTimeout=15")
# If its master fails, ssh falls back to logging in. These leave it nothing to log in with.
_NEVER_LOG_IN = ("ControlMaster=no", "ProxyCommand=false", "BatchMode=yes", "IdentityFile=none", "IdentityAgent=none")


class RefusedError(TailbellError):
    """The host was reached, and said no."""


def is_refusal(ssh_said: str) -> bool:
    """Whether the host was reached and the login failed, as opposed to the network."""
    refusals = ("Permission denied", "authentication failures", "verification failed", "Authentication failed")
    return any(words in ssh_said for words in refusals)


def _options(*options: str) -> list[str]:
    return [word for option in options for word in ("-o", option)]


@dataclass(frozen=True)
class Master:
    """A live connection's socket. Riding it can never cause a login."""

    path: str
    identity: tuple[int, int]  # changes when a new master takes the path
    asks: bool = False

    @classmethod
    def at(cls, path: str | None, asks: bool = False) -> "Master | None":
        """Only looks at the file: `ssh -O check` would keep an idle master alive."""
        try:
            status = os.stat(path or "")
        except OSError:
            return None
        return cls(str(path), (status.st_ino, status.st_mtime_ns), asks) if stat.S_ISSOCK(status.st_mode) else None

    def command(self, *arguments: str) -> list[str]:
        socket = self.path.replace("%", "%%")
        return ["ssh", "-F", os.devnull, "-S", socket, *_options(*_NEVER_LOG_IN), "-T", "tailbell.invalid", *arguments]

    def control(self, order: str) -> bool:
        """Sends "check" or "exit". Returns whether the master answered."""
        return programs.output(*self.command("-O", order), seconds=_CONTROL_SECONDS) is not None


@dataclass(frozen=True)
class Login:
    """A connection for one command, made while the person is there to answer."""

    settings: Settings
    alias: str
    key_only: bool = False

    def command(self, *arguments: str) -> list[str]:
        options = _options(*_PLAIN_SESSION, *_KEEP_ALIVE, "ControlMaster=no", "ControlPath=none")
        options += _options(*_KEY_ONLY) if self.key_only else []
        return [*config.ssh(self.settings), *options, "-T", self.alias, *arguments]


Route = Master | Login


def own_socket(alias: str) -> Path:
    """Where the master that `connect` starts is to be found."""
    name = hashlib.sha256(f"{home.ROOT}\0{alias}".encode(errors="replace")).hexdigest()[:12]
    path = Path(home.ROOT, "links", name)
    if sys.platform == "win32" or len(bytes(path)) <= _MAX_SOCKET_PATH:
        return path
    return Path(f"/tmp/tailbell-{os.getuid()}", name)


def masters(alias: str, resolved: config.Resolved) -> list[Master]:
    """tailbell's own first, since it costs the user no session."""
    own = own_socket(alias)
    found = [Master.at(str(own)) if _is_private(own.parent) else None, Master.at(resolved.control_path, resolved.asks)]
    return [master for master in found if master]


def live_master(settings: Settings, alias: str) -> Master | None:
    return next((each for each in masters(alias, config.resolve(settings, alias)) if each.control("check")), None)


def start_master(settings: Settings, alias: str, in_background: bool = False) -> Master:
    """Logs in, once. In the background it offers keys alone, and can prompt nobody."""
    path = own_socket(alias)
    home.make_folder(home.ROOT)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    if not _is_private(path.parent):
        raise TailbellError(f"{path.parent} is open to other users. Remove it.")
    path.unlink(missing_ok=True)
    errors = path.with_suffix(".log")  # a file: the master outlives this call, and would hold a pipe open
    options = _options(*_PLAIN_SESSION, *_KEEP_ALIVE, "ControlMaster=yes", "ControlPersist=no")
    command = [*config.ssh(settings), *options, "-S", str(path).replace("%", "%%"), "-N", "-f"]
    with errors.open("w+", encoding="utf-8", errors="replace") as log:
        try:
            status = subprocess.run(
                [*command, *(_options(*_KEY_ONLY) if in_background else ()), alias],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=log,
                # A jump host's ssh does not get BatchMode, so it gets no terminal and no dialog either.
                start_new_session=in_background,
                env=os.environ | {"SSH_ASKPASS_REQUIRE": "never"} if in_background else None,
                timeout=_KEY_LOGIN_SECONDS if in_background else None,
                check=False,
            ).returncode
        except subprocess.TimeoutExpired:
            raise RefusedError(f"the login to {alias} did not end within {_KEY_LOGIN_SECONDS} s") from None
        log.seek(0)
        said = log.read()
    errors.unlink()
    if status == 0 and (master := Master.at(str(path))):
        return master
    kind = RefusedError if is_refusal(said) else TailbellError
    raise kind(f"cannot log in to {alias}: {plain(said[-300:])}")


def stop_master(alias: str) -> None:
    if master := Master.at(str(own_socket(alias))):
        master.control("exit")
        Path(master.path).unlink(missing_ok=True)
    for folder in (own_socket(alias).parent, Path(home.ROOT)):
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


@contextmanager
def for_one_command(settings: Settings, alias: str, keep: bool) -> Iterator[Route]:
    """For a command that a person runs. With no master it logs in, and with `keep` stays logged in."""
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
