"""What a hook or a script can tell about the agent that runs it, from processes and variables."""

import sys

from ...common import bare_os, home
from ...common.terminal import places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.place import Place


def place() -> "Place":
    """This process's place.

    Claude Code detaches all that it runs from the terminal, scripts and other agents too. So its
    variables count here whoever asks.
    """
    found = places.of_process(home.ENVIRON, claude_pid(), in_panel=in_claude_panel())
    if under_headless_claude():
        found["headless"] = "1"
    return found


def claude_pid() -> int:
    pid = home.ENVIRON.get("CLAUDE_PID", "")
    return int(pid) if pid.isdecimal() else 0


def in_claude_panel() -> bool:
    return home.ENVIRON.get("CLAUDE_CODE_ENTRYPOINT") == "claude-vscode"


def under_headless_claude() -> bool:
    return home.ENVIRON.get("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli"


def arguments_of(pid: int) -> "list[bytes]":
    if sys.platform == "darwin":
        from ...common import processes

        return [word.encode() for word in processes.arguments(pid)]
    return bare_os.read(f"/proc/{pid}/cmdline").split(b"\0")[:-1]
