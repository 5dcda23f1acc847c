"""The board of all hosts, as the listener knows them."""

import argparse
import functools
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core import notices
from ...host.board import forms
from ...host.commands import status as host_status
from ..listener.control import client
from ..listener.control.messages import LinkRow, State

if TYPE_CHECKING:
    from ...host.board.own import OwnSessions

__doc__, configure = host_status.__doc__, host_status.configure

_NO_LISTENER = "No listener runs, so nothing rings and other hosts are not shown. Run: tailbell doctor"
_BLOCKED = LinkRow(name="listener", state="down", detail="it does not answer", fix="tailbell doctor")


def run(arguments: argparse.Namespace) -> int:
    @functools.cache
    def own_sessions() -> "OwnSessions":
        from ...host.board.own import OwnSessions  # not before it is needed: status bars run this every few seconds

        return OwnSessions(with_windows=arguments.format != "line")

    def read() -> forms.Board:
        state = client.state()
        activities = [session.activity for session in state.sessions if not session.is_stale]
        if state.listener != "running":
            activities += own_sessions().read().values()
        links = [link for link in state.links if link.is_worth_showing] + [_BLOCKED] * (state.listener == "blocked")
        rows = [{"name": link.name, "state": link.state, "detail": link.detail, "fix": link.fix} for link in links]
        return forms.Board(activities, rows, list(_remarks(state)))

    return forms.show(arguments, read)


def _remarks(state: State) -> Iterator[str]:
    if state.listener == "absent":
        yield _NO_LISTENER
    yield from state.troubles
    yield from state.shortfalls
    waited = Counter(each.link for each in state.sessions if each.is_stale and each.activity.state == notices.WAITING)
    for link, count in waited.items():
        yield f"{count} waiting on {link} when its link was lost. That may be stale."
