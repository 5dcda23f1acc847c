"""Finds the hosts that match TAILBELL_HOST_PATTERN and have a master. It connects to nothing."""

import fnmatch
import os
import re
import time
from pathlib import Path

from ....core.errors import TailbellError
from ....core.settings import Settings
from .. import hosts
from . import config, shells
from .routes import CAN_SHARE, Master

_RESOLVE_AGAIN_SECONDS = 120.0  # a ControlPath can depend on this machine's name, and that on the network
_MAX_GUESSES = 100


class Resolver:
    """Remembers what `ssh -G` says, until the config changes. Any thread may call `resolve`."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._config_path = settings.ssh_config
        self.files = config.ConfigFiles(settings)
        self._answers: dict[str, tuple[float, config.Resolved | TailbellError]] = {}

    def refresh(self) -> None:
        if self._config_path != self._settings.ssh_config or self.files.have_changed():
            self._config_path, self.files = self._settings.ssh_config, config.ConfigFiles(self._settings)
            self._answers = {}  # a new one, so that an answer to the old config that is on its way is dropped

    def resolve(self, alias: str, max_age: float = _RESOLVE_AGAIN_SECONDS) -> config.Resolved:
        answers = self._answers
        if alias not in answers or time.monotonic() - answers[alias][0] > max_age:
            try:
                answers[alias] = time.monotonic(), config.resolve(self._settings, alias)
            except TailbellError as error:
                answers[alias] = time.monotonic(), error
        answer = answers[alias][1]
        if isinstance(answer, TailbellError):
            raise TailbellError(str(answer))
        return answer


def matches(name: str, patterns: list[str]) -> bool:
    """Whether a pattern matches: the whole name if it has a wildcard, else any part of it."""
    choices = [choice.lower() for pattern in patterns for choice in pattern.split("|") if choice]
    return any(
        fnmatch.fnmatchcase(name.lower(), each if re.search(r"[*?[]", each) else f"*{each}*") for each in choices
    )


class Discovery:
    """Watches the folders that masters' sockets go in. A socket's name may be a hash, so when one
    appears this guesses at names, and asks ssh which of them leads there."""

    def __init__(self, settings: Settings, resolver: Resolver) -> None:
        self._settings, self._resolver = settings, resolver
        self._basis: object = None
        self._folders: set[Path] = set()
        self._known_hosts: set[str] = set()
        self._stamps: dict[Path, int] = {}
        self._sockets: set[str] | None = None
        self._found: list[str] = []

    def aliases(self) -> list[str]:
        patterns = self._settings.host_pattern
        if not (patterns and CAN_SHARE):
            return []
        if self._basis != (patterns, self._resolver.files):
            self._basis, self._stamps, self._sockets = (patterns, self._resolver.files), {}, None
            self._find_folders(patterns)
        stamps = self.stamps()
        if stamps != self._stamps:
            self._stamps = stamps
            sockets = {entry.path for folder in stamps for entry in os.scandir(folder) if Master.at(entry.path)}
            if sockets != self._sockets:
                # A host stays found when its master goes, so that its open prompts stay too.
                kept = [name for name in self._found if self._is_wanted(name, patterns)]
                self._sockets, self._found = sockets, list(dict.fromkeys(kept + self._search(patterns, sockets)))
        return self._found

    def stamps(self) -> dict[Path, int]:
        """When each of the watched folders last changed. Any thread may ask."""
        return {folder: folder.stat().st_mtime_ns for folder in self._folders if folder.is_dir()}

    def _find_folders(self, patterns: list[str]) -> None:
        samples = (re.sub(r"[*?|]", "0", pattern) for pattern in (*patterns, *self._resolver.files.patterns))
        answers = [answer for name in dict.fromkeys(samples) if (answer := self._resolve(name))]
        self._folders = {Path(answer.control_path).parent for answer in answers if answer.control_path}
        self._known_hosts = {path for answer in answers for path in answer.known_hosts}

    def _search(self, patterns: list[str], sockets: set[str]) -> list[str]:
        found: dict[str, str] = {}
        if sockets:
            guesses = [name for name in self._guesses(sockets) if matches(name, patterns)][:_MAX_GUESSES]
            for name in dict.fromkeys([*self._found, *self._resolver.files.patterns, *guesses]):
                answer = self._resolve(name)
                if answer and answer.control_path in sockets and self._is_wanted(name, patterns):
                    found.setdefault(answer.control_path, name)
                if len(found) == len(sockets):
                    break
        return list(found.values())

    def _is_wanted(self, name: str, patterns: list[str]) -> bool:
        answer = self._resolve(name)
        return answer is not None and (matches(name.rpartition("@")[2], patterns) or matches(answer.hostname, patterns))

    def _guesses(self, sockets: set[str]) -> list[str]:
        """Names that may have a master, from the user's running ssh commands, the sockets' names, and known_hosts."""
        names = [word for command in shells.commands("ssh").values() for word in command[1:]]
        for socket in sockets:
            parts = re.split(r"([-_@:=+])", Path(socket).name.removesuffix(".sock"))
            spans = ((start, end) for start in range(0, len(parts), 2) for end in range(start + 1, len(parts) + 1, 2))
            names += ["".join(parts[start:end]) for start, end in spans]
        for path in (Path(os.path.expanduser(each)) for each in self._known_hosts):
            if path.is_file():
                names += re.findall(r"(?m)(?:^|,)\[?(\w[\w.-]*)", path.read_text("utf-8", "replace"))
        return list(dict.fromkeys(names))

    def _resolve(self, name: str) -> config.Resolved | None:
        try:
            return self._resolver.resolve(name, max_age=float("inf")) if hosts.is_alias(name) else None
        except TailbellError:
            return None
