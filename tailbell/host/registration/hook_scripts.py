"""Registering with an agent that runs a script for each hook, named after it."""

import os
import sys
from typing import Any

from ...common import files
from ...common.files import Changes, pretty
from .base import OwnFile, Registration
from .hook_commands import posix_command, powershell_command

_REMARK = "# Written by `tailbell install`, which overwrites any change."


class _Script(OwnFile):
    def has_hooks(self, text: str) -> bool:
        return _REMARK in text


class HookScripts(Registration):
    """Scripts of tailbell's, in the folder of `path`, which is the first of them.

    Where the user has a script of that name, tailbell's takes another extension: the agent runs both.
    """

    def __init__(self, path: str, agent: str, gates: "dict[str, str]") -> None:
        super().__init__(path)
        self._agent, self._gates = agent, gates

    def add(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        scripts = self._scripts()
        for script in scripts:  # so that one that cannot be written leaves none
            script.add(Changes(dry_run=True), {})
        changed = [script.add(changes, memo if script is scripts[0] else {}) for script in scripts]
        return f"registered {len(scripts)} hooks in {self._folder()}" if any(changed) else None

    def remove(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        changed = [script.remove(changes, {}) for script in self._scripts()]
        return f"removed the hooks from {self._folder()}" if any(changed) else None

    def is_current(self) -> bool:
        return all(script.is_current() for script in self._scripts())

    def _folder(self) -> str:
        return pretty(os.path.dirname(self.path))

    def _scripts(self) -> "list[OwnFile]":
        return [_Script(self._path_for(name), self._text(gate), new_mode=0o700) for name, gate in self._gates.items()]

    def _path_for(self, hook: str) -> str:
        """The name that tailbell's script has already, or else the first that is free."""
        extensions = (".ps1",) if sys.platform == "win32" else (".sh", ".bash", "")
        paths = [f"{os.path.dirname(self.path)}/{hook}{extension}" for extension in extensions]
        ours = [path for path in paths if os.path.isfile(path) and _REMARK in (files.read_text(path) or "")]
        return [*ours, *(path for path in paths if not os.path.lexists(path)), *paths][0]

    def _text(self, gate: str) -> str:
        if sys.platform == "win32":
            return f"{_REMARK}\n{powershell_command(self._agent)}\n"
        return f"#!/bin/sh\n{_REMARK}\n{posix_command(self._agent, gate)}\n"
