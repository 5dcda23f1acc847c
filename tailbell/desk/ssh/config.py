"""What the user's ssh config says. ssh itself is asked wherever it can answer."""

import glob
import os
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ...core.errors import TailbellError
from ...core.settings import Settings
from ...core.wording import plain
from ...host.processes import NO_WINDOW

_SYSTEM_CONFIG = Path("/etc/ssh/ssh_config")
_RESOLVE_SECONDS = 10


@dataclass(frozen=True)
class Resolved:
    hostname: str
    control_path: str | None
    asks: bool  # its master wants each new session confirmed
    known_hosts: tuple[str, ...]


def ssh(settings: Settings) -> list[str]:
    """ssh with the user's config."""
    return ["ssh", "-F", str(_own_config(settings))] if settings.ssh_config else ["ssh"]


def _own_config(settings: Settings) -> Path:
    return Path(os.path.expandvars(settings.ssh_config)).expanduser()


def resolve(settings: Settings, alias: str) -> Resolved:
    """Connects to nothing, but runs the config's `Match exec` commands: keep the result."""
    try:
        # No -o here: it would change the hash in a ControlPath with %C.
        answer = subprocess.run(
            [*ssh(settings), "-T", "-G", alias],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=_RESOLVE_SECONDS,
            creationflags=NO_WINDOW,
            check=False,
        )
    except FileNotFoundError:
        raise TailbellError("ssh is not installed") from None
    except subprocess.TimeoutExpired:
        raise TailbellError(f"ssh -G {alias} did not answer within {_RESOLVE_SECONDS} s") from None
    if answer.returncode:
        raise TailbellError(f"ssh cannot read its config: {plain(answer.stderr)}")
    options = {name: value for name, _, value in (line.partition(" ") for line in answer.stdout.splitlines())}
    return Resolved(
        hostname=options.get("hostname", alias),
        control_path=options.get("controlpath"),
        asks=options.get("controlmaster") in ("ask", "autoask"),
        known_hosts=tuple(options.get("userknownhostsfile", "").split()),
    )


class ConfigFiles:
    """The `Host` patterns in the config and all that it includes, which ssh cannot list."""

    def __init__(self, settings: Settings) -> None:
        self.patterns: list[str] = []
        self._watched: set[Path] = set()
        user_folder = Path("~/.ssh").expanduser()
        if settings.ssh_config:
            self._read(_own_config(settings), user_folder)
        else:
            self._read(user_folder / "config", user_folder)
            self._read(_SYSTEM_CONFIG, _SYSTEM_CONFIG.parent)
        self._stamps = self._stamp()

    def have_changed(self) -> bool:
        return self._stamp() != self._stamps

    def _stamp(self) -> list[int]:
        return [path.stat().st_mtime_ns if path.exists() else 0 for path in self._watched]

    def _read(self, path: Path, base: Path) -> None:
        if path in self._watched:
            return
        self._watched.add(path)
        try:
            lines = path.read_text("utf-8", "replace").splitlines()
        except OSError:
            return
        for line in lines:
            try:
                keyword, *values = shlex.split(line.replace("=", " ", 1), comments=True)
            except ValueError:
                continue
            if keyword.lower() == "host":
                self.patterns += [value for value in values if not value.startswith("!")]
            elif keyword.lower() == "include":
                for pattern in (base / Path(value).expanduser() for value in values):
                    if "*" in pattern.name:
                        self._watched.add(pattern.parent)
                    for included in sorted(glob.glob(str(pattern))):
                        self._read(Path(included), base)
