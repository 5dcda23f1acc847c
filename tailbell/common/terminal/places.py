"""Notes which window, tab and pane a process runs in. On the hook's path."""

import sys

from ...core.place import VARIABLES
from .. import bare_os
from ..bare_os import as_utf8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...core.place import Place

# Cursor calls itself "vscode", but these hold its own paths.
_EDITOR_PATHS = ("VSCODE_GIT_ASKPASS_NODE", "VSCODE_NLS_CONFIG", "VSCODE_IPC_HOOK", "VSCODE_AGENT_FOLDER")


def of_process(environ: "dict[str, str]", pid: int, in_panel: bool = False) -> "Place":
    """The place of a process, from its variables and its terminal.

    `in_panel` says that it is known to run in an editor's chat panel.
    """
    place: "Place" = {name: as_utf8(environ[name][:256]) for name in VARIABLES if environ.get(name)}
    in_panel = in_panel or "VSCODE_HANDLES_UNCAUGHT_ERRORS" in environ
    if in_panel:
        place = {}  # all that is from the terminal in which the editor was once started
    if in_panel or place.get("TERM_PROGRAM") == "vscode":
        is_cursor = any("cursor" in environ.get(name, "").lower() for name in _EDITOR_PATHS)
        place["editor"] = "cursor" if is_cursor or "CURSOR_TRACE_ID" in environ else "code"
        place.pop("WINDOWID", None)  # so is this
        if place.get("TERM", "").startswith("xterm"):
            place.pop("TMUX", None)  # and this, or tmux would have set TERM
    if "TMUX" in place and "SLURM_JOB_ID" in place and not _is_tmux_here(place["TMUX"]):
        if "SLURM_PTY_PORT" in place:  # `srun --pty`, in a pane of the node that it was run on
            node = environ.get("SLURM_SUBMIT_HOST") or environ.get("SLURM_LAUNCH_NODE_IPADDR")
            place.update({"tmux_node": as_utf8(node[:256])} if node else {})
        else:
            del place["TMUX"]  # a batch job has only inherited it
    if "TERM" in place and sys.platform != "win32":
        try:
            place["leader"] = str(bare_os.native.getsid(pid))
        except (OSError, OverflowError):
            return place
    return place


def _is_tmux_here(variable: str) -> bool:
    """Whether the server that $TMUX names, as SOCKET,PID,SESSION, runs on this node."""
    pid = variable.rpartition(",")[0].rpartition(",")[2]
    return pid.isdecimal() and bare_os.read(f"/proc/{pid}/comm").startswith(b"tmux")
