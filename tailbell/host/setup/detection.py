"""Tells which agents a machine has, and when each was last used. It runs none, and opens no session's file."""

import contextlib
import glob
import os
import shutil

from ...common import home
from ..agents.base import Agent

_WRAPPER_BYTES = 4096


def is_present(agent: Agent) -> bool:
    """Whether the agent is installed. Its files count as well as its program, since PATH is bare over SSH."""
    programs = (shutil.which(agent.name), f"{home.USER}/.local/bin/{agent.name}")
    return any(map(_matches, agent.traces())) or any(_is_program_of(agent, path) for path in programs if path)


def sessions(agent: Agent) -> "dict[str, float]":
    """The agent's record of each session, by its path, with when that was last written."""
    written = {}
    for path in _matches(agent.session_files()):
        with contextlib.suppress(OSError):  # the agent is tidying up
            written[path] = os.stat(path).st_mtime
    return written


def _matches(pattern: str) -> "list[str]":
    """The paths that fit a pattern in which only * is special."""
    return glob.glob(glob.escape(pattern).replace("[*]", "*"))


def _is_program_of(agent: Agent, path: str) -> bool:
    """Whether the program comes from the agent's package. On a cluster, `gemini` may well be the genome tool."""
    try:
        with open(path, "rb") as program:
            start = program.read(_WRAPPER_BYTES)  # a wrapper names what it runs
    except OSError:
        return False
    clues = (os.path.realpath(path) + start.decode("latin-1")).replace("\\", "/")
    return not agent.packages or any(package in clues for package in agent.packages)
