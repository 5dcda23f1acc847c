"""Registering in a YAML file, line by line: a host has no YAML library."""

import json
import re
from typing import Any

from ...common.files import pretty
from ...core.errors import TailbellError
from . import is_ours
from .base import DeclinedError, Registration


class YamlKeys(Registration):
    """Top-level keys at the end of a YAML file of the user's. A key that the user has set is never changed."""

    _MARK = "  # added by tailbell"

    def __init__(self, path: str, values: "dict[str, object]") -> None:
        super().__init__(path)
        self._values = values

    def _with_hooks(self, text: str, memo: "dict[str, Any]") -> "tuple[str, str]":
        theirs = self._without_hooks(text, {}) or ""
        content = [line for line in theirs.lstrip("\ufeff").splitlines() if not re.match(r"\s*(#|$)", line)]
        content = content[1:] if content and re.match(r"---\s*(#|$)", content[0]) else content
        if content and (
            not re.match(r"""["']?[\w-]+["']?\s*:""", content[0]) or any(line[:3] in ("---", "...") for line in content)
        ):
            raise TailbellError(f"{pretty(self.path)} is not one plain mapping of keys to values")
        lines = [self._line(key) for key in self._values if not self._is_set(key, content)]
        change = f"registered in {pretty(self.path)}"
        if lines == [line for line in text.splitlines() if line.endswith(self._MARK)]:
            return text, change
        newline = "\r\n" if "\r\n" in text else "\n"
        if theirs and not theirs.endswith(("\n", "\r")):
            return newline.join([theirs, *lines]), change
        return theirs + newline.join([*lines, ""]), change

    def _is_set(self, key: str, content: "list[str]") -> bool:
        wanted = self._values[key]
        for line in content:
            found = re.match(r"""["']?(?:--)?([\w-]+)["']?\s*:(.*)""", line)
            if found and found.group(1) == key:
                value = found.group(2).partition(" #")[0].strip(" \t'\"").lower()
                if not (value in ("true", "yes", "on") if wanted is True else is_ours(value)):
                    raise DeclinedError(f"{pretty(self.path)} has your own {key}, so it was left as it is")
                return True
        return False

    def _without_hooks(self, text: str, memo: "dict[str, Any]") -> "str | None":
        kept = "".join(line for line in text.splitlines(True) if not line.rstrip("\r\n").endswith(self._MARK))
        if text.endswith(self._MARK):
            kept = re.sub(r"\r?\n\Z", "", kept)  # the file had no last line break
        return kept if kept or not memo.get("created") else None

    def _by_hand(self) -> str:
        return "\n".join(map(self._line, self._values))

    def _line(self, key: str) -> str:
        return f"{key}: {json.dumps(self._values[key])}{self._MARK}"
