"""Registering in a TOML file of the user's, as [[hooks]] tables at its end."""

import json
import re
from typing import Any, Mapping, Sequence

from ...common.files import pretty
from ...core.errors import TailbellError
from . import toml
from .base import Registration, UnparsableError, is_our_command

# A blank line, the header, and the lines of key and value that follow it.
_TABLE = re.compile(
    r"(?:^\r?\n)?(?:^|(?<=\ufeff))[ \t]*\[\[ *hooks *\]\].*\n(?:[ \t]*\w+ *=.*(?:\n|\Z))+", re.MULTILINE
)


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
        memo["unended"] = bool(theirs.lstrip("\ufeff")) and not theirs.endswith("\n")
        edited = theirs + ("\n" * memo["unended"] + self._by_hand()).replace("\n", newline)
        self._verify(text, edited, self._tables)
        return edited, change

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        tables = [table for table in _TABLE.finditer(text) if _is_our_table(toml.parse(table.group())["hooks"][0])]
        kept = text
        for table in reversed(tables):
            kept = kept[: table.start()] + kept[table.end() :]
        if memo.get("unended") and tables and tables[-1].end() == len(text):
            kept = re.sub(r"\r?\n\Z", "", kept)
        self._verify(text, kept, [])
        return None if memo.get("created") and not kept.strip() else kept

    def _by_hand(self) -> str:
        pairs = ("".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items()) for table in self._tables)
        return "".join(f"\n[[hooks]]\n{lines}" for lines in pairs)

    def _verify(self, original: str, edited: str, ours: "list[dict[str, object]]") -> None:
        theirs = self._split(original)[0]
        try:
            is_safe = self._split(edited) == (theirs, ours)
        except UnparsableError:
            is_safe = False
        if not is_safe:
            raise TailbellError(f"{pretty(self.path)} has its hooks in another form than [[hooks]] tables")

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
