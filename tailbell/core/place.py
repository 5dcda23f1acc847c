"""A session's place: what it takes to find its window, tab and pane again, and to speak to its terminal."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal, TypeAlias

    Variable = Literal[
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
    ]
    Finding = Literal[
        "editor",  # "code" or "cursor"
        "headless",  # "1" if the agent shows nothing in its terminal
        "leader",  # the pid of the terminal's first process
        "termtype",  # what the terminal told tmux about itself
    ]
    Place: TypeAlias = dict[Variable | Finding, str]

# Those of the agent's environment variables that a place keeps.
VARIABLES: "tuple[Variable, ...]" = (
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
)
