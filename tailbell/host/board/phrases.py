"""Puts one session into words for a list: its state, what it waits for, where it is, and how to get there."""

import shlex
import time

from ...common import mute
from ...core import events, notices, wire
from ...core.events import Origin
from ...core.notices import Activity
from ...core.place import tmux_node, tmux_socket
from ...core.settings import Settings
from ...core.wording import Wording, plain
from . import sessions

_WORDS = Wording(Settings("", {}), "en")  # commands speak English
_EDITORS = {"code": "VS Code", "cursor": "Cursor"}
duration = _WORDS.duration


def state(session: Activity) -> str:
    """Its state, but "done" for a finish that has not been seen."""
    return "done" if sessions.standing(session) == "done" else plain(session.state)


def what(session: Activity, with_preview: bool = True) -> str:
    """What it waits for, or how its work ended."""
    if session.state == notices.WAITING:
        asks = "question" if session.kind == events.QUESTION else "permission"
        more = f" (+{len(session.prompts) - 1})" if len(session.prompts) > 1 else ""
        parts = [(f"{asks}: {session.tool}" if session.tool else asks) + more]
    elif session.state == notices.FAILED:
        parts = [_WORDS.reasons(session.reason) or "error", "" if session.unseen else "seen"]
    else:
        parts = [f"took {duration(session.seconds)}" if session.seconds >= 0 else "", _WORDS.reasons(session.reason)]
    preview = (session.preview or session.topic) if with_preview else ""
    return plain(" · ".join(filter(None, [*parts, preview])))


def where(session: Origin) -> str:
    """Its node, and its tmux window or its editor."""
    node = tmux_node(session.place, session.host)
    if not node:
        return plain(f"{session.host} {_EDITORS.get(session.place.get('editor', ''), '')}")
    nodes = session.host if node == session.host else f"{session.host} via {node}"
    return plain(f"{nodes} {session.window or 'tmux'}")


def how_to_attach(session: Origin, from_node: str, alias: str = "") -> str:
    """The command that attaches to its tmux. `alias` is the ssh host, if any, that leads to `from_node`."""
    socket, node = tmux_socket(session.place), tmux_node(session.place, session.host)
    folder, _, server = socket.rpartition("/")
    is_in_usual_folder = folder.startswith(("/tmp/tmux-", "/private/tmp/tmux-"))
    options = ["-S", socket] if not is_in_usual_folder else [] if server == "default" else ["-L", server]
    words = ["tmux", *options, "attach", "-t", session.place.get("TMUX_PANE", "")]
    for hop in filter(None, [node if node != from_node else "", alias]):
        # Each ssh hands its words to another shell. A name that starts with a dash would be an option.
        words = ["ssh", "-t", *["--"] * hop.startswith("-"), hop, *map(shlex.quote, words)]
    return plain(" ".join(map(shlex.quote, words)), 2000)


def outcome(
    session: Activity, reply: wire.Reply, was_raised: bool, from_node: str, alias: str = ""
) -> "tuple[bool, str]":
    """Whether going to a session got there, and what the person still has to know.

    `reply` is about its tmux pane, and `was_raised` about its window.
    """
    name, is_in_tmux = plain(session.name or session.project), bool(tmux_node(session.place, session.host))
    attach = f"To attach, run: {how_to_attach(session, from_node, alias)}"
    if reply.outcome == wire.DONE:
        return True, f"No terminal shows the tmux of {name}. {attach}" if "detached" in reply.result else ""
    if was_raised and not is_in_tmux:
        return True, ""
    whereabouts = f"in {plain(session.folder)} on {plain(session.host)}"
    if session.has_ended:
        ending = ", ".join(filter(None, [state(session), what(session, with_preview=False)]))
        return True, f"{name} has ended ({ending}). It ran {whereabouts}."
    if "SLURM_JOB_ID" in session.place:
        whereabouts += f", in Slurm job {plain(session.place['SLURM_JOB_ID'])}"
    if "STY" in session.place:
        attach = f"To attach there, run: screen -x {shlex.quote(plain(session.place['STY']))}"
    elif "gone" in reply.result or not is_in_tmux:
        attach = ""
    has_host_answered = "node" in reply.result
    reason = "it is not in tmux, and its window was not found" if has_host_answered and not is_in_tmux else reply.reason
    return False, f"{name} is out of reach: {reason}. It runs {whereabouts}. {attach}".rstrip()


def quiet(settings: Settings) -> str:
    """Why nothing rings now, or nothing."""
    until = mute.muted_until()
    if until:
        return describe_mute(until)
    return "Quiet hours: nothing rings now." if mute.reason(settings) else ""


def describe_mute(until: float) -> str:
    if until >= mute.UNTIL_UNMUTED:
        return "Muted until you run: tailbell unmute"
    layout = "%H:%M" if until - time.time() < 20 * 3600 else "%Y-%m-%d %H:%M"
    return f"Muted until {time.strftime(layout, time.localtime(until))}."
