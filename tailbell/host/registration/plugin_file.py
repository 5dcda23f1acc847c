"""Registering with an agent that has no hooks, but loads JavaScript from a folder."""

import json
from pathlib import Path

from .base import OwnFile
from .hook_commands import posix_command, powershell_command


def plugin_file(path: str, agent: str, source: Path) -> OwnFile:
    """The plugin in `source`, after the part that all share, which runs the agent's hook."""
    commands = json.dumps({"posix": posix_command(agent), "powershell": powershell_command(agent)}, indent=2)
    start = source.with_name("plugin_start.js").read_text("utf-8").replace("FILLED_IN_BY_INSTALL", commands)
    return OwnFile(path, f"{start}\n{source.read_text('utf-8')}")
