"""Prints the board: as a table, as a line, as JSON, or for Waybar or SwiftBar."""

import argparse
import os
import sys
import time

from ...common import home, mute, table
from ...core.notices import Activity
from ...core.wording import plain, tag
from . import phrases, sessions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_REFRESH_SECONDS = 0.5
_MAX_WHAT = 48
_MOST_IN_MENU = 40


class Board:
    def __init__(self, activities: "list[Activity]", links: "list[dict[str, str]]", remarks: "list[str]") -> None:
        """Each link has a name, state, detail and fix."""
        self.activities = sorted(sessions.named_apart(activities), key=sessions.urgency)
        self.links, self.remarks = links, remarks


def show(arguments: argparse.Namespace, read: "Callable[[], Board]") -> int:
    draw = _FORMS[arguments.format]
    in_place = arguments.watch and sys.stdout.isatty() and draw is _as_table
    drawn = None
    while True:
        lines = draw(read())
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


def _as_table(board: Board) -> "list[str]":
    now = time.time()
    rows = [
        (
            phrases.state(each),
            phrases.duration(now - each.since),
            each.name,
            "" if each.job else each.label,
            plain(phrases.what(each), _MAX_WHAT),
            phrases.where(each),
            tag(each.session),
        )
        for each in board.activities
    ]
    heading = ("STATE", "FOR", "NAME", "AGENT", "WHAT", "WHERE", "SESSION")
    lines = table.lay_out([heading, *rows], coloured=0) if rows else ["No agent sessions."]
    if board.links:
        links = [(link["name"], link["state"], _link_detail(link)) for link in board.links]
        lines += ["", *table.lay_out([("LINK", "STATE", ""), *links], coloured=1)]
    remarks = [*board.remarks, *filter(None, [phrases.quiet(home.settings())])]
    return [*lines, "", *remarks] if remarks else lines


def _as_line(board: Board) -> "list[str]":
    """One line of counts, with no names: a status bar would read a name as its own markup."""
    parts = [f"{count} {word}" for count, word in _counts(board)]
    return [", ".join(filter(None, [*parts, mute.reason(home.settings())]))]


def _as_json(board: Board) -> "list[str]":
    import json

    fields = ("state", "since", "name", "kind", "project", "agent", "host", "session")
    listed = [
        dict({name: getattr(each, name) for name in fields}, seen=not sessions.needs_person(each))
        for each in board.activities
    ]
    return [json.dumps({"sessions": listed, "links": board.links, "quiet": mute.reason(home.settings())})]


def _for_waybar(board: Board) -> "list[str]":
    """One object of a custom module, whose tooltip is Pango markup."""
    import html
    import json

    lines = [*map(_menu_line, board.activities[:_MOST_IN_MENU]), *_menu_remarks(board)]
    classes = [word for _, word in _counts(board)] or ["calm"]
    tooltip = html.escape("\n".join(lines))
    return [json.dumps({"text": _as_line(board)[0], "alt": classes[0], "class": classes, "tooltip": tooltip})]


def _for_swiftbar(board: Board) -> "list[str]":
    """A title and a menu. SwiftBar takes all after a line's first bar for options, and acts on a backslash."""

    def item(text: str, options: str = "") -> str:
        harmless = text.replace("|", "\u00a6").replace("\\", "\u2216")
        return f"{harmless} | emojize=false symbolize=false {options}".rstrip()

    # The host side's own command runs Python with -c, and so has no path in argv.
    program = os.path.abspath(sys.argv[0]) if os.access(sys.argv[0], os.X_OK) else f"{home.USER}/.local/bin/tailbell"
    go = f'bash="{program}" terminal=false refresh=true param1=go param2='
    listed = board.activities[:_MOST_IN_MENU]
    items = [item(_menu_line(each), go + sessions.handle(each, board.activities)) for each in listed]
    title = f"{_as_line(board)[0]} | sfimage=bell".lstrip()
    return [title, "---", *(items or ["No agent sessions"]), *map(item, _menu_remarks(board))]


def _counts(board: Board) -> "list[tuple[int, str]]":
    unlinked = sum(link["state"] == "down" and bool(link["fix"]) for link in board.links)
    return [*sessions.counts(board.activities), *[(unlinked, "unlinked")] * bool(unlinked)]


def _menu_line(session: Activity) -> str:
    """Starts with tailbell's own word, since a menu takes leading dashes for a level. A bar shows no preview."""
    parts = [session.name, phrases.what(session, with_preview=False), phrases.where(session)]
    return f"{phrases.state(session).lstrip('-')}: " + " · ".join(filter(None, parts))


def _menu_remarks(board: Board) -> "list[str]":
    left_out = len(board.activities) - _MOST_IN_MENU
    down = [f"No link to {link['name']}: {_link_detail(link)}" for link in board.links if link["state"] == "down"]
    return [plain(line) for line in (*[f"and {left_out} more"] * (left_out > 0), *down, *board.remarks)]


def _link_detail(link: "dict[str, str]") -> str:
    return link["detail"] + (f". Run: {link['fix']}" if link["fix"] else "")


_FORMS = {"table": _as_table, "line": _as_line, "json": _as_json, "waybar": _for_waybar, "swiftbar": _for_swiftbar}
