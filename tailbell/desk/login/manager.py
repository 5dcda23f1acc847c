"""What a way of starting the listener at login is."""

import os
import sys
from pathlib import Path

from ...common.files import Changes, pretty, read_text

# A service gets a bare environment. Never SSH_AUTH_SOCK, which changes with each login, nor
# TAILBELL_*, which would win over later edits of the config file.
_CARRIED = ("PATH", "XDG_STATE_HOME", "WSL_DISTRO_NAME")


def command(role: str, python: str = sys.executable) -> list[str]:
    """The command that an entry runs. It has -P since it starts in the home, where a clone named tailbell may lie."""
    return [python, "-P", "-m", str(__package__), role]


def variables() -> dict[str, str]:
    found = {name: os.environ[name] for name in _CARRIED if os.environ.get(name)}
    folders = dict.fromkeys(filter(os.path.isabs, found.get("PATH", os.defpath).split(os.pathsep)))
    return {name: value for name, value in (found | {"PATH": os.pathsep.join(folders)}).items() if value.isprintable()}


def config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


class Manager:
    """A way to start the listener at login. Most keep their entry in one file."""

    path: Path

    def place(self) -> str:
        return pretty(str(self.path))

    def is_available(self) -> bool:
        return True

    def definition(self) -> str:
        raise NotImplementedError

    def stored(self) -> str | None:
        return read_text(str(self.path))

    def store(self, changes: Changes) -> bool:
        """Returns whether the entry had to change."""
        return changes.write(str(self.path), self.definition(), new_mode=0o644)

    def remove(self, changes: Changes) -> None:
        changes.remove(str(self.path))

    def quote(self, word: str) -> str:
        """How a word of the command stands in the entry."""
        raise NotImplementedError

    def runs_this_python(self) -> bool:
        """Whether the entry starts a Python of this one's folder, where python and python3 are the same."""
        return self.quote(os.path.dirname(sys.executable) + os.sep).strip('"') in (self.stored() or "")

    def is_enabled(self) -> bool:
        return True

    def is_running(self) -> bool:
        raise NotImplementedError

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        """Returns once the listener that it started has ended. It need not be running."""
        raise NotImplementedError
