"""Putting tailbell's hooks into an agent's settings, and taking them out again."""

import contextlib
import json
import os
import re
import sys
from typing import Any, Callable

from ..core.errors import TailbellError
from . import agents, files
from .agents import is_ours
from .files import Changes, pretty
from .jsontext import JsonText, Path

_SCRIPT = ".tailbell/hook.sh"
_BASH_TAILBELL_MARK = "tailbell-notify"
_MAX_CHARACTERS = 4 << 20


def hook_command(agent: str, gate: str = "") -> str:
    """For Claude Code. Names no home, interpreter or version, so it survives upgrades and synced settings.

    `gate` is a shell test that must pass first. TERM is ignored because `claude -p` sends it just after
    an error's hook starts. The script is sourced, to save starting a second shell. Whatever happens it
    prints nothing and exits 0.
    """
    command = f"""trap '' TERM; (set -- {agent}; . "$HOME/{_SCRIPT}") >/dev/null 2>&1 || true"""
    return f"{gate} || exit 0; {command}" if gate else command


def approval_command(agent: str) -> str:
    """The one hook that may print, and that TERM ends."""
    return f"""(set -- {agent} approve; . "$HOME/{_SCRIPT}") 2>/dev/null || true"""


def posix_command(agent: str, gate: str = "") -> str:
    """For other agents. They end a hook that hangs with TERM, and some paste variables in unescaped."""
    return f"(set -- {agent} {gate}".strip() + f"; . ~/{_SCRIPT}) >/dev/null 2>&1 || true"


def powershell_command(agent: str) -> str:
    """Has no double quotes, so it can be passed on inside them."""
    python = "(Get-Content -Encoding UTF8 -LiteralPath ($HOME + '/.tailbell/python') -ErrorAction Stop)"
    program = "import sys; sys.path.insert(0, sys.argv[1]); from tailbell.host.hook import main; main(sys.argv[2])"
    run = f"& {python} -I -S -c '{program}' ($HOME + '/.tailbell/lib') {agent}"
    return f"try {{ {run} *> $null }} catch {{ }}; exit 0"


def shell_command(agent: str, gate: str = "") -> str:
    """For an agent that runs hooks in bash, or on Windows in PowerShell."""
    return powershell_command(agent) if sys.platform == "win32" else posix_command(agent, gate)


def login_shell_command(agent: str, gate: str = "") -> str:
    """For an agent that uses the user's shell, which may be fish or tcsh. `exec` keeps the agent as the parent."""
    return powershell_command(agent) if sys.platform == "win32" else f"exec /bin/sh -c '{posix_command(agent, gate)}'"


def hook_group(command: str, matcher: str = "", **options: object) -> "dict[str, Any]":
    """An entry in the shape that Claude Code introduced."""
    hooks = [dict({"type": "command", "command": command}, **options)]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}


class DeclinedError(TailbellError):
    """The user has set the agent up in another way, which is no fault."""


class _UnparsableError(TailbellError):
    pass


class Registration:
    """One file's part in it. `memo` is kept between install and uninstall, for what only install could know."""

    def __init__(self, path: str) -> None:
        self.path = path

    def add(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        """Says what it changed, if anything."""
        try:
            original = self._read()
            if not is_ours(original or ""):
                memo.update(created=original is None, made_folders=_missing_folders(self.path))
            text, change = self._with_hooks(original or "", memo)
            return change if changes.write(self.path, text) else None
        except DeclinedError:
            raise
        except (TailbellError, OSError) as error:
            cause = f"{pretty(self.path)}: {error.strerror}" if isinstance(error, OSError) else error
            mend = "Mend it and run tailbell install again."
            advice = mend if isinstance(error, _UnparsableError) else f"Add this to it yourself:\n{self._by_hand()}"
            raise TailbellError(f"{cause}. It was left as it is. {advice}") from None

    def remove(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        original = self._read()
        if original is None or not is_ours(original):
            return None
        text = self._without_hooks(original, memo)
        if text is not None:
            changes.write(self.path, text)
        else:
            changes.remove(os.path.realpath(self.path))
            for folder in memo.get("made_folders", ()):
                with contextlib.suppress(OSError):  # the agent has moved in since
                    os.rmdir(folder)
        return f"removed the hooks from {pretty(self.path)}"

    def is_current(self) -> bool:
        try:
            return self.add(Changes(dry_run=True), {}) is None
        except DeclinedError:
            return False

    def _read(self) -> "str | None":
        text = files.read_text(self.path)
        if text and len(text) > _MAX_CHARACTERS:
            raise TailbellError(f"{pretty(self.path)} is over the limit of {_MAX_CHARACTERS >> 20} MB")
        return text

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        """The new text, and how to report the change."""
        raise NotImplementedError

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        """None if the file is to go."""
        raise NotImplementedError

    def _by_hand(self) -> str:
        """What to paste into a file that cannot be edited."""
        raise NotImplementedError


class OwnFile(Registration):
    """A file of tailbell's, in a folder from which the agent loads every one."""

    def __init__(self, path: str, text: str) -> None:
        super().__init__(path)
        self.text = text

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        if not (memo.get("created") or is_ours(text)):
            raise _UnparsableError(f"{pretty(self.path)} is not tailbell's, and needs another name")
        return self.text, f"registered in {pretty(self.path)}"

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> None:
        return None

    def _by_hand(self) -> str:
        return self.text


class HookFile(Registration):
    """A JSON file of the user's with a list of entries per event under "hooks"."""

    def __init__(self, path: str, entries: "dict[str, Any]", comments: bool = False, version: int = 0) -> None:
        super().__init__(path)
        self._entries = entries
        self._comments = comments  # whether the agent allows them
        self._version = version  # of the format, if the agent wants it stated

    def settings(self) -> "dict[str, Any]":
        """What the file holds; nothing if it cannot be read."""
        try:
            return dict(self._parse(self._read() or "").value)
        except (TailbellError, OSError):
            return {}

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        document = self._parse(text)
        if not is_ours(text):
            # What is empty now must stay, as it is written, when tailbell goes.
            empty = [path for path in _containers(document) if not _at(document, path)]
            memo["empty"] = {
                "/".join(path): document.source(path) for path in empty if "/" not in document.source(path)
            }
            memo["blank"] = None if memo["created"] or text.strip() else text
            memo["versioned"] = bool(self._version) and "version" not in document.value

        replaced = _strip(document, _is_bash_tailbell, {})
        _strip(document, is_ours, self._entries)
        if self._version and "version" not in document.value:
            document.append([], self._version, key="version")
        if "hooks" not in document.value:
            document.append([], {}, key="hooks")
        for event, entry in self._entries.items():
            if event not in document.value["hooks"]:
                document.append(["hooks"], [entry], key=event)
            elif entry not in document.value["hooks"][event]:
                document.append(["hooks", event], entry)  # last: Codex trusts hooks by their position
        also = f", in place of {replaced} of the bash tailbell's (tailbell-notify)" if replaced else ""
        if _BASH_TAILBELL_MARK in document.text:
            also += f". A command of yours there also runs {_BASH_TAILBELL_MARK}: take that part out, or it rings twice"
        return document.text, f"registered {len(self._entries)} hooks in {pretty(self.path)}{also}"

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        document, were_empty = self._parse(text), memo.get("empty", {})
        _strip(document, is_ours, {}, were_empty)
        if document.value.get("hooks") == {} and "hooks" not in were_empty:
            document.remove(["hooks"])
        added_since = memo.get("created") and document.value.get("hooks")
        if memo.get("versioned") and "version" in document.value and not added_since:
            document.remove(["version"])
        for path in _containers(document):
            if not _at(document, path) and "/".join(path) in were_empty:
                document.overwrite(path, were_empty["/".join(path)])
        if not document.value and memo.get("created"):
            return None
        return document.text if document.value or memo.get("blank") is None else str(memo["blank"])

    def _by_hand(self) -> str:
        return json.dumps({"hooks": {event: [entry] for event, entry in self._entries.items()}}, indent=2)

    def _parse(self, text: str) -> JsonText:
        name = pretty(self.path)
        try:
            document = JsonText(text if text.strip() else "{}\n", self._comments)
        except json.JSONDecodeError as error:
            raise _UnparsableError(f"{name}, line {error.lineno}, column {error.colno}: {error.msg}") from None
        if not isinstance(document.value, dict):
            raise _UnparsableError(f"{name}, line 1, column 1: the top level is not an object")
        hooks = document.value.get("hooks", {})
        if not isinstance(hooks, dict):
            raise _UnparsableError(f'{name}: "hooks" is not an object')
        for event in self._entries:
            if not isinstance(hooks.get(event, []), list):
                raise _UnparsableError(f'{name}: "hooks" > "{event}" is not a list')
        return document


def _missing_folders(path: str) -> "list[str]":
    """Innermost first."""
    folder = os.path.dirname(os.path.abspath(path))
    return [] if os.path.lexists(folder) or folder == path else [folder, *_missing_folders(folder)]


def _is_bash_tailbell(command: str) -> bool:
    """And nothing else of the user's."""
    bare = re.sub(r"\d?>&\d|&>|\|\| *(true|:) *$", "", command)
    return _BASH_TAILBELL_MARK in command and not re.search(r"[;&|\n]", bare.strip())


def _containers(document: JsonText) -> "list[list[str]]":
    hooks = document.value.get("hooks")
    if hooks is None:
        return [[]]
    return [[], ["hooks"], *(["hooks", event] for event in hooks if isinstance(hooks[event], list))]


def _at(document: JsonText, path: Path) -> object:
    value = document.value
    for key in path:
        value = value[key]
    return value


def _strip(
    document: JsonText,
    wanted: "Callable[[str], bool]",
    keep: "dict[str, Any]",
    were_empty: "dict[str, str] | None" = None,
) -> int:
    """Removes the hooks whose command is `wanted`, but for one entry per event that is as in `keep`."""
    removed = 0
    for event, entries in list(document.value.get("hooks", {}).items()):
        if not isinstance(entries, list):
            continue
        kept = entries.index(keep[event]) if event in keep and keep[event] in entries else None
        before = removed
        for index, entry in reversed(list(enumerate(entries))):
            grouped = isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
            hooks = entry["hooks"] if grouped else [entry]
            ours = [place for place, hook in enumerate(hooks) if index != kept and wanted(agents.text(hook, "command"))]
            removed += len(ours)
            if ours and len(ours) == len(hooks):
                document.remove(["hooks", event, index])
            else:
                for place in reversed(ours):
                    document.remove(["hooks", event, index, "hooks", place])
        emptied = removed > before and not document.value["hooks"][event]
        if emptied and event not in keep and f"hooks/{event}" not in (were_empty or {}):
            document.remove(["hooks", event])
    return removed
