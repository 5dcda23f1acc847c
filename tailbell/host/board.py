"""The status board: who works and who waits."""

import argparse
import os
import sys
import time

from ..common import home, mute, table
from ..core import notices, wording
from ..core.notices import Activity
from .journal.view import View
from .workers.lost_sessions import LostSessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_REFRESH_SECONDS = 0.5


class Board:
    def __init__(self, activities: "list[Activity]", links: "list[dict[str, str]]", remarks: "list[str]") -> None:
        """Each link has a name, state, detail and fix."""
        self.activities, self.links, self.remarks = activities, links, remarks


class OwnSessions:
    """Of this home, straight from the journal."""

    def __init__(self) -> None:
        self._journal, self._lost = View(), LostSessions()

    def __call__(self) -> "list[Activity]":
        self._journal.update()
        self._lost.end_the_lost(self._journal.tracker)
        return list(self._journal.tracker.snapshot(time.time()).activities.values())


def show(arguments: argparse.Namespace, read: "Callable[[], Board]") -> int:
    draw = _as_json if arguments.json else _as_line if arguments.line else _as_table
    in_place = arguments.watch and sys.stdout.isatty() and draw is _as_table
    drawn = None
    while True:
        board = read()
        board.activities.sort(key=_urgency)
        lines = draw(board)
        if in_place:
            # Without wrapping, and no taller than the screen, or the top would scroll away.
            visible = lines[: os.get_terminal_size().lines - 1]
            print("\033[?7l\033[H" + "\033[K\n".join(visible) + "\033[J\033[?7h", flush=True)
        elif lines != drawn:
            print("\n".join(lines), flush=True)
        if not arguments.watch:
            return 0
        drawn = lines
        time.sleep(_REFRESH_SECONDS)


def _urgency(activity: Activity) -> "tuple[int, float]":
    """Whoever has waited longest, then the latest of each other state."""
    if activity.state == notices.WAITING:
        return 0, activity.since
    return 1 if activity.state == notices.WORKING else 2, -activity.since


def _as_table(board: Board) -> "list[str]":
    words, now = wording.Wording(home.settings(), "en"), time.time()
    rows = [
        (each.state, words.duration(now - each.since), each.project, each.label, each.host, wording.tag(each.session))
        for each in board.activities
    ]
    heading = ("STATE", "FOR", "PROJECT", "AGENT", "NODE", "SESSION")
    lines = table.lay_out([heading, *rows], coloured=0) if rows else ["No agent sessions."]
    if board.links:
        links = [
            (link["name"], link["state"], link["detail"] + (f". Run: {link['fix']}" if link["fix"] else ""))
            for link in board.links
        ]
        lines += ["", *table.lay_out([("LINK", "STATE", ""), *links], coloured=1)]
    remarks = [*board.remarks, *filter(None, [_quiet_remark()])]
    return [*lines, "", *remarks] if remarks else lines


def _as_line(board: Board) -> "list[str]":
    """Only counts: a status bar would read a project's name as its own markup."""
    states = [each.state for each in board.activities]
    counts = [(states.count(state), state) for state in (notices.WAITING, notices.WORKING)]
    counts.append((sum(link["state"] == "down" and bool(link["fix"]) for link in board.links), "unlinked"))
    parts = [f"{count} {word}" for count, word in counts if count]
    return [", ".join(filter(None, [*parts, mute.reason(home.settings())]))]


def _as_json(board: Board) -> "list[str]":
    import json

    names = ("state", "since", "project", "agent", "host", "session")
    sessions = [{name: getattr(each, name) for name in names} for each in board.activities]
    return [json.dumps({"sessions": sessions, "links": board.links, "quiet": mute.reason(home.settings())})]


def _quiet_remark() -> "str | None":
    until = mute.muted_until()
    if until:
        return describe_mute(until)
    return "Quiet hours: nothing rings now." if mute.reason(home.settings()) else None


def describe_mute(until: float) -> str:
    if until >= mute.UNTIL_UNMUTED:
        return "Muted until you run: tailbell unmute"
    layout = "%H:%M" if until - time.time() < 20 * 3600 else "%Y-%m-%d %H:%M"
    return f"Muted until {time.strftime(layout, time.localtime(until))}."
