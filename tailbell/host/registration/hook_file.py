"""Registering in a JSON file of the user's, in the shape that Claude Code introduced and others took up."""

import json
import re
from typing import Any, Callable

from ...common.files import pretty
from ...core.errors import TailbellError
from . import is_ours
from .base import Registration, UnparsableError, is_our_command
from .json_text import JsonText, Path

_BASH_TAILBELL_MARK = "tailbell-notify"


def hook_group(command: str, matcher: str = "", **options: object) -> "dict[str, Any]":
    hooks = [dict({"type": "command", "command": command}, **options)]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}


class HookFile(Registration):
    """A JSON file that has a list of entries per event under "hooks"."""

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
        self._update_in_place(document)
        _strip(document, is_our_command, self._entries)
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

    def _update_in_place(self, document: JsonText) -> None:
        """Rewrites outdated entries where they stand. Codex would stop trusting the user's hooks if they moved up."""
        for event, wanted in self._entries.items():
            entries = document.value.get("hooks", {}).get(event, [])
            ours = [index for index, entry in enumerate(entries) if _is_wholly_ours(entry)]
            if ours and wanted not in entries:
                document.replace(["hooks", event, ours[0]], wanted)

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        document, were_empty = self._parse(text), memo.get("empty", {})
        _strip(document, is_our_command, {}, were_empty)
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
            raise UnparsableError(f"{name}, line {error.lineno}, column {error.colno}: {error.msg}") from None
        if not isinstance(document.value, dict):
            raise UnparsableError(f"{name}, line 1, column 1: the top level is not an object")
        hooks = document.value.get("hooks", {})
        if not isinstance(hooks, dict):
            raise UnparsableError(f'{name}: "hooks" is not an object')
        for event in self._entries:
            if not isinstance(hooks.get(event, []), list):
                raise UnparsableError(f'{name}: "hooks" > "{event}" is not a list')
        return document


def _is_bash_tailbell(command: str) -> bool:
    """Whether the command runs the bash tailbell, and nothing else of the user's."""
    bare = re.sub(r"\d?>&\d|&>|\|\| *(true|:) *$", "", command)
    return _BASH_TAILBELL_MARK in command and not re.search(r"[;&|\n]", bare.strip())


def _is_group(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("hooks"), list)


def _is_wholly_ours(entry: Any) -> bool:
    hooks = entry["hooks"] if _is_group(entry) else [entry]
    return bool(hooks) and all(is_our_command(_command_of(hook)) for hook in hooks)


def _command_of(hook: object) -> str:
    command = hook.get("command") if isinstance(hook, dict) else None
    return command if isinstance(command, str) else ""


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
            hooks = entry["hooks"] if _is_group(entry) else [entry]
            ours = [place for place, hook in enumerate(hooks) if index != kept and wanted(_command_of(hook))]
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
