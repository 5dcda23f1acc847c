"""Putting tailbell's hooks into an agent's settings, and taking them out again."""

import contextlib
import json
import os
from typing import Any

from ..core.errors import TailbellError
from . import files
from .files import Changes, pretty
from .jsontext import JsonText, Path

OUR_MARK = ".tailbell/hook.sh"
_BASH_TAILBELL_MARK = "tailbell-notify"
_MAX_CHARACTERS = 4 << 20


def hook_command(agent: str, gate: str = "", may_answer: bool = False) -> str:
    """Names no home, interpreter or version, so it survives upgrades and synced settings.

    TERM is ignored because `claude -p` sends it just after an error's hook starts. The script is
    sourced, to save starting a second shell. Whatever happens it exits 0, and only a hook that
    `may_answer` can print.
    """
    arguments = f"{agent} {gate}".strip()
    if may_answer:
        return f"""(set -- {arguments}; . "$HOME/{OUR_MARK}") 2>/dev/null || true"""
    return f"""trap '' TERM; (set -- {arguments}; . "$HOME/{OUR_MARK}") >/dev/null 2>&1 || true"""


def hook_group(command: str, matcher: str = "", **options: object) -> "dict[str, Any]":
    """An entry in the shape that Claude Code introduced."""
    hooks = [dict({"type": "command", "command": command}, **options)]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}


class Registration:
    """`memo` is kept between install and uninstall, for what only install could know."""

    path = ""

    def add(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        """Says what it changed, if anything."""
        raise NotImplementedError

    def remove(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        raise NotImplementedError

    def is_current(self) -> bool:
        return self.add(Changes(dry_run=True), {}) is None


class HookFile(Registration):
    """A JSON file of the user's with a list of entries per event under "hooks"."""

    def __init__(self, path: str, entries: "dict[str, Any]", comments: bool = False) -> None:
        self.path = path
        self._entries = entries
        self._comments = comments  # whether the agent allows them

    def add(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        try:
            return self._add(changes, memo)
        except (TailbellError, OSError) as error:
            cause = f"{pretty(self.path)}: {error.strerror}" if isinstance(error, OSError) else error
            snippet = json.dumps({"hooks": self._entries}, indent=2)
            mend = "Mend it and run tailbell install again."
            advice = mend if isinstance(error, _UnparsableError) else f"Add this to it yourself:\n{snippet}"
            raise TailbellError(f"{cause}. It was left as it is. {advice}") from None

    def _add(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        original = files.read_text(self.path)
        document = self._parse(original)
        if OUR_MARK not in document.text:
            # What is empty now must stay, as it is written, when tailbell goes.
            empty = [path for path in _containers(document) if not _at(document, path)]
            memo["empty"] = {
                "/".join(path): document.source(path) for path in empty if "/" not in document.source(path)
            }
            memo["blank"] = original if original is not None and not original.strip() else None
            memo["created"] = original is None
            memo["made_folder"] = not os.path.isdir(os.path.dirname(self.path))

        replaced = _strip(document, _BASH_TAILBELL_MARK, {})
        _strip(document, OUR_MARK, self._entries)
        if "hooks" not in document.value:
            document.append([], {}, key="hooks")
        for event, entry in self._entries.items():
            if event not in document.value["hooks"]:
                document.append(["hooks"], [entry], key=event)
            elif entry not in document.value["hooks"][event]:
                document.append(["hooks", event], entry)  # last: Codex trusts hooks by their position
        if not changes.write(self.path, document.text):
            return None
        also = f", in place of {replaced} of the bash tailbell's (tailbell-notify)" if replaced else ""
        return f"registered {len(self._entries)} hooks in {pretty(self.path)}{also}"

    def remove(self, changes: Changes, memo: "dict[str, Any]") -> "str | None":
        original = files.read_text(self.path)
        if original is None or OUR_MARK not in original:
            return None
        document, were_empty = self._parse(original), memo.get("empty", {})
        _strip(document, OUR_MARK, {}, were_empty)
        if document.value.get("hooks") == {} and "hooks" not in were_empty:
            document.remove(["hooks"])
        for path in _containers(document):
            if not _at(document, path) and "/".join(path) in were_empty:
                document.overwrite(path, were_empty["/".join(path)])

        if document.value or not (memo.get("created") or memo.get("blank") is not None):
            changes.write(self.path, document.text)
        elif memo.get("created"):
            changes.remove(os.path.realpath(self.path))
            if memo.get("made_folder"):
                with contextlib.suppress(OSError):  # the agent has moved in since
                    os.rmdir(os.path.dirname(self.path))
        else:
            changes.write(self.path, memo["blank"])
        return f"removed the hooks from {pretty(self.path)}"

    def _parse(self, text: "str | None") -> JsonText:
        name = pretty(self.path)
        if text and len(text) > _MAX_CHARACTERS:
            raise TailbellError(f"{name} is over the limit of {_MAX_CHARACTERS >> 20} MB")
        try:
            document = JsonText(text if text and text.strip() else "{}\n", self._comments)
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


class _UnparsableError(TailbellError):
    pass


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


def _strip(document: JsonText, mark: str, keep: "dict[str, Any]", were_empty: "dict[str, str] | None" = None) -> int:
    """Removes the hooks whose command has `mark`, but for one entry per event that is as in `keep`."""
    removed = 0
    for event, entries in list(document.value.get("hooks", {}).items()):
        if not isinstance(entries, list):
            continue
        kept = entries.index(keep[event]) if event in keep and keep[event] in entries else None
        before = removed
        for index, entry in reversed(list(enumerate(entries))):
            grouped = isinstance(entry, dict) and isinstance(entry.get("hooks"), list)
            hooks = entry["hooks"] if grouped else [entry]
            ours = [place for place, hook in enumerate(hooks) if index != kept and _has_mark(hook, mark)]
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


def _has_mark(hook: object, mark: str) -> bool:
    return isinstance(hook, dict) and mark in str(hook.get("command", ""))
