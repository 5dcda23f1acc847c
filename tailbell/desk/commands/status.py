"""The board of all hosts, as the listener knows them."""

import argparse
import functools
from collections import Counter
from collections.abc import Iterator

from ...core import notices
from ...host import board
from ...host.commands import status as host_status
from ..listener.control import client
from ..listener.control.messages import LinkRow, State

__doc__, configure = host_status.__doc__, host_status.configure

_NO_LISTENER = "No listener runs, so nothing rings and other hosts are not shown. Run: tailbell doctor"
_BLOCKED = LinkRow(name="listener", state="down", detail="it does not answer", fix="tailbell doctor")


def run(arguments: argparse.Namespace) -> int:
    own_sessions = functools.cache(board.OwnSessions)

    def read() -> board.Board:
        state = client.state()
        activities = [session.activity for session in state.sessions if not session.is_stale]
        if state.listener != "running":
            activities += own_sessions()()
        links = [*filter(_is_worth_a_row, state.links), *[_BLOCKED] * (state.listener == "blocked")]
        rows = [{"name": link.name, "state": link.state, "detail": link.detail, "fix": link.fix} for link in links]
        return board.Board(activities, rows, list(_remarks(state)))

    return board.show(arguments, read)


def _is_worth_a_row(link: LinkRow) -> bool:
    """Leaves out this machine, and a host that only matches the pattern while no connection to it is open."""
    return link.name != "local" and (link.state != "down" or bool(link.fix) or not link.over_ssh)


def _remarks(state: State) -> Iterator[str]:
    if state.listener == "absent":
        yield _NO_LISTENER
    yield from state.troubles
    yield from state.shortfalls
    waited = Counter(each.link for each in state.sessions if each.is_stale and each.activity.state == notices.WAITING)
    for link, count in waited.items():
        yield f"{count} waiting on {link} when its link was lost. That may be stale."
