"""A session's place: what it takes to find its window, tab and pane again, and to speak to its terminal."""

from .records import Record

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
        "tmux_node",  # where its tmux runs, if Slurm has carried tmux's variables to another node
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


class PaneInfo(Record):
    """What tmux says of one pane."""

    id: str = ""
    window: str = ""  # "work:3"
    given_name: str = ""  # its window's, if a person gave that
    is_shown: bool = False  # on an attached terminal
    typed_at: int = 0  # the last key on that terminal, or if it is not shown on any


def tmux_node(place: "Place", host: str) -> str:
    """The node on which a session of `host` has its tmux pane, or nothing if it has none."""
    if "TMUX" not in place:
        return ""
    return short_name(place["tmux_node"]) if "tmux_node" in place else host


def tmux_socket(place: "Place") -> str:
    return place.get("TMUX", "").rsplit(",", 2)[0]


def short_name(node: str) -> str:
    """A node's name without its domain. An address stays whole."""
    return node if node.replace(".", "").isdigit() else node.partition(".")[0]
