"""What the user's ssh config says. ssh itself is asked wherever it can answer."""

import glob
import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from ....common import programs
from ....core.errors import TailbellError
from ....core.settings import Settings
from ....core.wording import plain

_USER_CONFIG = Path(os.path.expanduser("~/.ssh/config"))
_SYSTEM_CONFIG = Path(os.path.expandvars("%PROGRAMDATA%") if sys.platform == "win32" else "/etc", "ssh/ssh_config")
_RESOLVE_SECONDS = 10


@dataclass(frozen=True)
class Resolved:
    hostname: str
    control_path: str | None
    asks: bool  # its master wants each new session confirmed
    known_hosts: tuple[str, ...]
    is_shared: bool = False  # the person's own logins become masters


def ssh(settings: Settings) -> list[str]:
    """ssh with the user's config."""
    return ["ssh", "-F", str(files(settings)[0])] if settings.ssh_config else ["ssh"]


def files(settings: Settings) -> list[Path]:
    """The config files that ssh reads, in its order."""
    return [_expanded(settings.ssh_config).absolute()] if settings.ssh_config else [_USER_CONFIG, _SYSTEM_CONFIG]


def _expanded(path: str) -> Path:
    """A path with `~` expanded. Like ssh, it leaves `~name` as it is if there is no such user."""
    return Path(os.path.expanduser(os.path.expandvars(path)))


def as_arguments(*options: str) -> list[str]:
    return [word for option in options for word in ("-o", option)]


def expand_tokens(settings: Settings, destination: str, path: str) -> str:
    """A path of the config's with `%h` and the like filled in. `ssh -G` does that for a socket's path, not a key's."""
    if "%" not in path:
        return str(_expanded(path))
    return options(settings, destination, "-S", path)["controlpath"][0]


def options(settings: Settings, destination: str, *arguments: str) -> dict[str, list[str]]:
    """All that the config sets for a host. It runs the config's `Match exec` commands, so keep the result."""
    # No -o here: it would change the hash in a ControlPath with %C.
    done = programs.run(*ssh(settings), *arguments, "-T", "-G", destination, seconds=_RESOLVE_SECONDS)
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
        is_shared="controlpath" in first and first.get("controlmaster", "false") != "false",
    )


class ConfigFiles:
    """The patterns of `Host` and `Match` in the config and all that it includes, which ssh cannot list."""

    def __init__(self, settings: Settings) -> None:
        self.patterns: list[str] = []
        self._watched: set[Path] = set()
        for path in files(settings):
            self._read(path, base=(path if path == _SYSTEM_CONFIG else _USER_CONFIG).parent)
        self._stamps = self.stamps()

    def have_changed(self) -> bool:
        return self.stamps() != self._stamps

    def stamps(self) -> list[int]:
        return [path.stat().st_mtime_ns if os.path.exists(path) else 0 for path in self._watched]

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
            if keyword.lower() in ("host", "match"):
                patterns = values if keyword.lower() == "host" else _matched_hosts(values)
                self.patterns += [pattern for pattern in patterns if not pattern.startswith("!")]
            elif keyword.lower() == "include":
                for pattern in (base / _expanded(value) for value in values):
                    if "*" in pattern.name:
                        self._watched.add(pattern.parent)
                    for included in sorted(glob.glob(str(pattern))):
                        self._read(Path(included), base)


def _matched_hosts(criteria: list[str]) -> list[str]:
    """The patterns that a `Match` line gives for `host` and `originalhost`."""
    lists = re.findall(r"(?i)(?:^| )(?:original)?host[ =](\S+)", " ".join(criteria))
    return [pattern for each in lists for pattern in each.split(",")]
