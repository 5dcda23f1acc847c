"""The board of all hosts, from what the listener has stored."""

import argparse
from contextlib import closing

from ...host import board
from ...host.commands import status as host_status
from ..listener import lock
from ..listener.store import Store
from ..transport import DOWN, LINKED, LOCAL

__doc__, configure = host_status.__doc__, host_status.configure


def run(arguments: argparse.Namespace) -> int:
    own_sessions = board.OwnSessions()

    def read() -> board.Board:
        if not lock.is_listening():
            remark = "No listener runs, so nothing rings and other hosts are not shown. Run: tailbell doctor"
            return board.Board(own_sessions(), [], [remark])
        links = store.links().values()
        # What a host last said before its link went down may no longer be true.
        activities = [each for link in links if link.state == LINKED for each in store.activities(link.name)]
        shown = [link for link in links if link.name != LOCAL and (link.state != DOWN or link.fix or not link.over_ssh)]
        rows = [{"name": link.name, "state": link.state, "detail": link.detail, "fix": link.fix} for link in shown]
        return board.Board(activities, rows, [])

    with closing(Store()) as store:
        return board.show(arguments, read)
