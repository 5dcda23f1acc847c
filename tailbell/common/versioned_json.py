"""Small versioned JSON files of tailbell's own."""

import json
from typing import Any

from ..core.errors import TailbellError
from . import files, home

_VERSION = 1


class DamagedError(TailbellError):
    def __init__(self, path: str) -> None:
        super().__init__(f"{files.pretty(path)} is damaged. Delete it and run tailbell install again.")


def load(path: str) -> "dict[str, Any]":
    text = files.read_text(path)
    if text is None:
        return {}
    try:
        content = json.loads(text.lstrip("\ufeff"))
        version, entries = content["version"], dict(content["entries"])
    except (ValueError, KeyError, TypeError):
        raise DamagedError(path) from None
    if version != _VERSION:
        raise TailbellError(f"{files.pretty(path)} was written by a newer tailbell. Upgrade this one.")
    return entries


def save(path: str, entries: "dict[str, Any]") -> None:
    if entries != load(path):
        home.replace(path, json.dumps({"version": _VERSION, "entries": entries}, indent=2).encode() + b"\n")
