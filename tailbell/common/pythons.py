"""Finds a Python for the host side, and calls a function in a new one."""

import sys
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

SYSTEM_PYTHONS = ("/usr/libexec/platform-python", "/usr/bin/python3")
# Tried in this order where the interpreter that `install` recorded is gone. hook.sh has the same list.
PYTHONS = (*SYSTEM_PYTHONS, "python3", "python")
_LIBRARY = str(Path(__file__).parents[2])


def command(function: "Callable[..., object]", python: str = sys.executable, library: str = _LIBRARY) -> "list[str]":
    """The command line that calls `function`, with any words that are appended as its arguments."""
    module = function.__module__
    call = f"import {module}; {module}.{function.__name__}(*sys.argv[2:])"
    return [python, "-I", "-S", "-c", f"import sys; sys.path.insert(0, sys.argv[1]); {call}", library]
