"""Registering in a TOML file of the user's, as [[hooks]] tables at its end."""

import json
import re
from typing import Any, Mapping, Sequence

from ...common.files import pretty
from . import toml
from .base import Registration, UnparsableError, is_our_command

_BOM = "\ufeff"


class TomlTables(Registration):
    """Tailbell's tables in a TOML file.

    They are known by their command, not by a comment, since the agent may write the file anew without any.
    Every edit is parsed again, and given up unless all that is the user's reads as it did.
    """

    def __init__(self, path: str, tables: "Sequence[Mapping[str, object]]") -> None:
        super().__init__(path)
        self._tables = [{key: value for key, value in table.items() if value != ""} for table in tables]

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        change = f"registered {len(self._tables)} hooks in {pretty(self.path)}"
        if self._split(text)[1] == self._tables:
            return text, change
        theirs, newline = self._without_hooks(text, dict(memo, created=False)) or "", "\r\n" if "\r\n" in text else "\n"
        memo["unended"] = bool(theirs.lstrip(_BOM)) and not theirs.endswith("\n")
        edited = theirs + ("\n" * memo["unended"] + self._by_hand()).replace("\n", newline)
        if self._reading(edited) != (self._split(theirs)[0], self._tables):
            raise self._in_another_form()
        return edited, change

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        theirs = self._split(text)[0]
        lines = re.findall(r".*\n|.+", text.lstrip(_BOM))
        ours, appended = self._find_ours(text, lines)

        def without(numbers: "set[int]") -> str:
            return _BOM * text.startswith(_BOM) + "".join(line for at, line in enumerate(lines) if at not in numbers)

        if self._reading(without(ours | appended)) != (theirs, []):
            raise self._in_another_form()
        kept = without(ours)
        if appended and not self._reading(kept):
            raise self._in_our_table(min(appended))
        if memo.get("unended") and ours and ours == set(range(min(ours), len(lines))):
            kept = re.sub(r"\r?\n\Z", "", kept)
        return None if memo.get("created") and not kept.strip() else kept

    def _find_ours(self, text: str, lines: "list[str]") -> "tuple[set[int], set[int]]":
        """The numbers of tailbell's lines, and of those that the user has appended to its last table.

        Comments are the user's. A blank line just before one of tailbell's goes with it.
        """
        keys = {None, *(key for table in self._tables for key in table)}
        statements = toml.statements(text)
        hooks = {id(each.table) for each in statements if each.key is None and _is_our_table(each.table)}
        ours: "set[int]" = set()
        appended: "set[int]" = set()
        for statement in (each for each in statements if id(each.table) in hooks):
            if statement.key not in keys:
                appended.update(statement.lines)
                continue
            if appended:
                raise self._in_our_table(min(appended))
            ours.update(statement.lines)
            before = statement.lines[0] - 1
            if before >= 0 and not lines[before].strip():
                ours.add(before)
        return ours, appended

    def _by_hand(self) -> str:
        pairs = ("".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items()) for table in self._tables)
        return "".join(f"\n[[hooks]]\n{lines}" for lines in pairs)

    def _in_another_form(self) -> UnparsableError:
        fix = "Write each of them as such a table, or delete `hooks = []`"
        return UnparsableError(f"{pretty(self.path)} has hooks in another form than plain [[hooks]] tables. {fix}")

    def _in_our_table(self, line: int) -> UnparsableError:
        return UnparsableError(f"{pretty(self.path)}, line {line + 1}: move this out of tailbell's [[hooks]] table")

    def _reading(self, edited: str) -> "tuple[dict[str, Any], list[Any]] | None":
        """What an edited text says, unless the edit has broken it."""
        try:
            return self._split(edited)
        except UnparsableError:
            return None

    def _split(self, text: str) -> "tuple[dict[str, Any], list[Any]]":
        """What the file says: all that is the user's, and tailbell's tables."""
        try:
            settings = toml.parse(text)
        except toml.TomlError as error:
            raise UnparsableError(f"{pretty(self.path)}, {error}") from None
        hooks = settings.get("hooks", [])
        if not isinstance(hooks, list):
            return settings, []
        ours = [hook for hook in hooks if _is_our_table(hook)]
        return dict(settings, hooks=[hook for hook in hooks if hook not in ours]), ours


def _is_our_table(hook: object) -> bool:
    return isinstance(hook, dict) and is_our_command(str(hook.get("command")))
