"""What the user's ssh config says. ssh itself is asked wherever it can answer."""

import glob
import os
import shlex
from dataclasses import dataclass
from pathlib import Path

from ....common import programs
from ....core.errors import TailbellError
from ....core.settings import Settings
from ....core.wording import plain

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


def options(settings: Settings, destination: str) -> dict[str, list[str]]:
    """Connects to nothing, but runs the config's `Match exec` commands: keep the result."""
    # No -o here: it would change the hash in a ControlPath with %C.
    done = programs.run(*ssh(settings), "-T", "-G", destination, seconds=_RESOLVE_SECONDS)
    if done.returncode:
        raise TailbellError(
            f"ssh cannot read its config, or the name {destination}: {plain(done.stderr.decode(errors='replace'))}"
        )
    found: dict[str, list[str]] = {}
    for name, _, value in (line.partition(" ") for line in done.stdout.decode(errors="surrogateescape").splitlines()):
        found.setdefault(name, []).append(value)
    return found


def resolve(settings: Settings, alias: str) -> Resolved:
    first = {name: values[0] for name, values in options(settings, alias).items()}
    return Resolved(
        hostname=first.get("hostname", alias),
        control_path=first.get("controlpath"),
        asks=first.get("controlmaster") in ("ask", "autoask"),
        known_hosts=tuple(first.get("userknownhostsfile", "").split()),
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
