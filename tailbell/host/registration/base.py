"""Putting tailbell's hooks into an agent's settings, and taking them out again."""

import os
import re
from typing import Any

from ...common import files
from ...common.files import Changes, pretty
from ...core.errors import TailbellError
from . import is_ours

_MAX_CHARACTERS = 4 << 20
_WINDOWS_MARK = "from tailbell.host.hook import main"
_BETWEEN_STEPS = re.compile(r"&&|&(?!\d)|\|\||[;|\n]")
# The steps of the commands in hook_commands.py, in any release.
_OUR_STEP = re.compile(r"""\s*((exec )?/bin/sh -c ')?\(?(trap |set -- |\[ |exit 0|true\b|(\.|sh) \S*/hook\.sh|$)""")


class DeclinedError(TailbellError):
    """The user has set the agent up in another way, which is no fault."""


class UnparsableError(TailbellError):
    """The file is for the user to mend."""


def is_our_command(command: str) -> bool:
    """Whether it runs tailbell's hook and nothing of the user's, so that it may be rewritten or removed."""
    return _WINDOWS_MARK in command or (is_ours(command) and all(map(_OUR_STEP.match, _BETWEEN_STEPS.split(command))))


class Registration:
    """Adds the hooks to one file, and removes them. `memo` keeps for uninstall what only install could know."""

    def __init__(self, path: str, new_mode: int = 0o600) -> None:
        self.path = path
        self._new_mode = new_mode

    def add(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        """Puts the hooks in. Says what it changed, if anything."""
        try:
            original = self._read()
            if not self.has_hooks(original or ""):
                memo.update(created=original is None, made_folders=_missing_folders(self.path))
            text, change = self._with_hooks(original or "", memo)
            return change if changes.write(self.path, text, self._new_mode) else None
        except DeclinedError:
            raise
        except (TailbellError, OSError) as error:
            cause = f"{pretty(self.path)}: {error.strerror}" if isinstance(error, OSError) else error
            mend = "Mend it and run tailbell install again."
            advice = mend if isinstance(error, UnparsableError) else f"Add this to it yourself:\n{self._by_hand()}"
            raise TailbellError(f"{cause}. It was left as it is. {advice}") from None

    def remove(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        original = None if os.path.isdir(self.path) else self._read()
        if original is None or not self.has_hooks(original):
            return None
        text = self._without_hooks(original, memo)
        if text == original:
            return None
        if text is not None:
            changes.write(self.path, text)
        else:
            changes.remove(os.path.realpath(self.path))
        return f"removed the hooks from {pretty(self.path)}"

    def is_current(self) -> bool:
        """Whether `add` would change nothing. Raises TailbellError for a file that it could not edit."""
        try:
            text = self._read()
            return text is not None and self._with_hooks(text, {"created": False})[0] == text
        except DeclinedError:
            return False
        except OSError as error:
            raise TailbellError(f"{pretty(self.path)}: {error.strerror}") from None

    def has_hooks(self, text: str) -> bool:
        """Whether a file with this text may hold hooks that `add` wrote."""
        return is_ours(text)

    def _read(self) -> "str | None":
        text = files.read_text(self.path)
        if text and len(text) > _MAX_CHARACTERS:
            raise TailbellError(f"{pretty(self.path)} is over the limit of {_MAX_CHARACTERS >> 20} MB")
        return text

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        """The new text, and how to report the change."""
        raise NotImplementedError

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        """The text as it was before, or None if the file is to go."""
        raise NotImplementedError

    def _by_hand(self) -> str:
        """What to paste into a file that cannot be edited."""
        raise NotImplementedError


class OwnFile(Registration):
    """A file of tailbell's, in a folder from which the agent loads every one."""

    def __init__(self, path: str, text: str, new_mode: int = 0o600) -> None:
        super().__init__(path, new_mode)
        self.text = text

    def has_hooks(self, text: str) -> bool:
        return is_ours(text) and ("set -- " in text or _WINDOWS_MARK in text)

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        if not (memo.get("created") or self.has_hooks(text)):
            raise UnparsableError(f"{pretty(self.path)} is not tailbell's, and needs another name")
        return self.text, f"registered in {pretty(self.path)}"

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> None:
        return None

    def _by_hand(self) -> str:
        return self.text


def _missing_folders(path: str) -> "list[str]":
    """The folders that would have to be made for the file, innermost first."""
    folder = os.path.dirname(os.path.abspath(path))
    return [] if os.path.lexists(folder) or folder == path else [folder, *_missing_folders(folder)]
