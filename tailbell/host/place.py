"""Where a session runs: its project, and the window that shows it."""

import sys

from . import home, system

# What it takes to find the window, tab and pane again, and to speak to the terminal.
_WINDOW_VARIABLES = (
    "TERM",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "LC_TERMINAL",
    "KONSOLE_VERSION",
    "WT_SESSION",
    "__CFBundleIdentifier",
    "ITERM_SESSION_ID",
    "KITTY_WINDOW_ID",
    "KITTY_LISTEN_ON",
    "WEZTERM_PANE",
    "WEZTERM_UNIX_SOCKET",
    "WINDOWID",
    "TMUX",
    "TMUX_PANE",
    "STY",
    "ZELLIJ",
    "SSH_CONNECTION",
    "SLURM_JOB_ID",
    "SLURM_PTY_PORT",
    "CLAUDE_CODE_ENTRYPOINT",
)
# Cursor calls itself "vscode", but these hold its own paths.
_EDITOR_PATHS = ("VSCODE_GIT_ASKPASS_NODE", "VSCODE_NLS_CONFIG", "VSCODE_IPC_HOOK", "VSCODE_AGENT_FOLDER")
_MAX_PATH = 1024


def window() -> "dict[str, str]":
    """This process's place. An agent may detach its hooks from the terminal, so its own process says more."""
    agent = home.ENVIRON.get("CLAUDE_PID", "")
    return of_process(home.ENVIRON, int(agent) if agent.isdecimal() else 0)


def of_process(environ: "dict[str, str]", pid: int) -> "dict[str, str]":
    """Some of its variables, and two findings: "editor", and "leader", the pid of its terminal's first process."""
    place = {name: as_utf8(environ[name][:256]) for name in _WINDOW_VARIABLES if environ.get(name)}
    in_panel = place.get("CLAUDE_CODE_ENTRYPOINT") == "claude-vscode" or "VSCODE_HANDLES_UNCAUGHT_ERRORS" in environ
    if in_panel:
        place = {}  # all that is from the terminal in which the editor was once started
    if in_panel or place.get("TERM_PROGRAM") == "vscode":
        is_cursor = any("cursor" in environ.get(name, "").lower() for name in _EDITOR_PATHS)
        place["editor"] = "cursor" if is_cursor or "CURSOR_TRACE_ID" in environ else "code"
        place.pop("WINDOWID", None)  # so is this
        if place.get("TERM", "").startswith("xterm"):
            place.pop("TMUX", None)  # and this, or tmux would have set TERM
    if "TERM" in place and sys.platform != "win32":
        try:
            place["leader"] = str(system.bare_os.getsid(pid))
        except (OSError, OverflowError):
            return place
    return place


def locate(cwd: str, launched_in: str = "") -> "tuple[str, str]":
    """The project's name, and the folder that an editor would have open."""
    cwd, launched_in = (as_utf8(path[:_MAX_PATH]).replace("\\", "/") for path in (cwd, launched_in))
    root = _repository(cwd) or _repository(launched_in) or launched_in or cwd
    return root.rstrip("/").rpartition("/")[2] or "/", launched_in or root


def _repository(folder: str) -> str:
    # A repository of dotfiles in the home folder is nobody's project.
    while folder and folder != home.USER and "\0" not in folder:
        if system.exists(f"{folder}/.git".encode("utf-8", "replace")):
            return folder
        folder = folder.rpartition("/")[0]
    return ""


def as_utf8(text: str) -> str:
    """Python 3.6 in the C locale reads every other byte of a path as an escape."""
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    except UnicodeEncodeError:
        return text
