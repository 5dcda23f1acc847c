"""Going to a session on any host, through the listener."""

import argparse
import sys

from ...common import bare_os
from ...host.board import phrases, sessions
from ...host.commands import go as host_go
from ..listener.control import client
from ..listener.control.messages import GO_SECONDS, Go

__doc__, configure = host_go.__doc__, host_go.configure


def run(arguments: argparse.Namespace) -> int:
    wanted, state = " ".join(arguments.session), client.state()
    if state.listener != "running" and not state.sessions:
        return _go_without_listener(wanted)
    within_reach = [row for row in state.sessions if not row.is_stale and sessions.needs_person(row.activity)]
    rows = state.sessions if wanted else within_reach or state.sessions
    row = rows[sessions.pick(sessions.named_apart([each.activity for each in rows]), wanted)]
    # A hotkey or a menu gives it no terminal to explain itself in.
    request = Go(link=row.link, key=row.key, explains_on_screen=not (sys.stderr and sys.stderr.isatty()))
    arrival = client.ask(request, row.link, GO_SECONDS)
    return host_go.report(arrival.was_reached, arrival.remark)


def _go_without_listener(wanted: str) -> int:
    from ..focus import session_window, window_systems
    from ..transport import LOCAL

    session, reply = host_go.select_own(wanted)
    was_raised = session_window.go_to(session, LOCAL, window_systems.current())
    return host_go.report(*phrases.outcome(session, reply, was_raised, bare_os.hostname()))
