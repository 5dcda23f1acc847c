"""Registering with an agent that has no hooks, but loads JavaScript from a folder."""

import json
from pathlib import Path

from .base import OwnFile
from .hook_commands import approval_command, posix_command, powershell_command


def plugin_file(path: str, agent: str, *sources: Path, waits: bool = False) -> OwnFile:
    """The plugin in `sources`, after the part that all share. With `waits` it may run the waiting hook too."""
    commands = {"posix": posix_command(agent), "powershell": powershell_command(agent)}
    if waits:
        commands["waiting"] = approval_command(agent)
    start, *rest = (source.read_text("utf-8") for source in (sources[0].with_name("plugin_start.js"), *sources))
    return OwnFile(path, "\n".join([start.replace("FILLED_IN_BY_INSTALL", json.dumps(commands, indent=2)), *rest]))
