"""Where a session runs: its project, and the window that shows it."""

from . import home, system

# What a click needs to find the window, tab and pane again.
_WINDOW_VARIABLES = (
    "TERM_PROGRAM",
    "__CFBundleIdentifier",
    "ITERM_SESSION_ID",
    "KITTY_WINDOW_ID",
    "KITTY_LISTEN_ON",
    "WEZTERM_PANE",
    "WINDOWID",
    "TMUX",
    "TMUX_PANE",
    "CLAUDE_CODE_ENTRYPOINT",
)
_MAX_PATH = 1024


def window() -> "dict[str, str]":
    return {name: _utf8(home.ENVIRON[name][:256]) for name in _WINDOW_VARIABLES if home.ENVIRON.get(name)}


def locate(cwd: str, launched_in: str = "") -> "tuple[str, str]":
    """The project's name, and the folder that an editor would have open."""
    cwd, launched_in = (_utf8(path[:_MAX_PATH]).replace("\\", "/") for path in (cwd, launched_in))
    root = _repository(cwd) or _repository(launched_in) or launched_in or cwd
    return root.rstrip("/").rpartition("/")[2] or "/", launched_in or root


def _repository(folder: str) -> str:
    # A repository of dotfiles in the home folder is nobody's project.
    while folder and folder != home.USER and "\0" not in folder:
        if system.exists(f"{folder}/.git".encode("utf-8", "replace")):
            return folder
        folder = folder.rpartition("/")[0]
    return ""


def _utf8(text: str) -> str:
    """Python 3.6 in the C locale reads every other byte of a path as an escape."""
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    except UnicodeEncodeError:
        return text
